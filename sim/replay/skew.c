#include "sim/replay/skew.h"

#include "base/memory.h"
#include "base/sort.h"

typedef struct Beginning {
    double traced_s;
    double worked_s; /* the first work that it was seen to launch */
} Beginning;

static void lower(double *time_s, double other_s) {
    if (isfinite(other_s) && other_s < *time_s)
        *time_s = other_s;
}

static Beginning *find_beginnings(const Structure *structure) {
    const Workload *workload = structure->workload;
    Beginning *beginnings = allocate(workload->ranks.count, sizeof *beginnings);
    double *any_work_s = allocate(workload->ranks.count, sizeof *any_work_s);
    for (size_t rank = 0; rank < workload->ranks.count; rank++) {
        beginnings[rank] = (Beginning){INFINITY, INFINITY};
        any_work_s[rank] = INFINITY;
    }
    bool has_gpu = workload_uses_gpu(workload);
    for (uint32_t i = 0; i < workload->activities.count; i++) {
        const Activity *activity = &workload->activities.items[i];
        Beginning *beginning = &beginnings[activity->rank];
        double call_s = recorded_at(structure, point_of(i, CALL_START));
        double run_s = recorded_at(structure, point_of(i, RUN_START));
        int64_t began_ns = workload->ranks.items[activity->rank].began_ns;
        lower(&beginning->traced_s, recorded_seconds(structure, began_ns));
        lower(&beginning->traced_s, call_s);
        if (!has_gpu || activity_is_on_gpu(activity))
            lower(isfinite(call_s) ? &beginning->worked_s : &any_work_s[activity->rank], run_s);
    }
    for (size_t rank = 0; rank < workload->ranks.count; rank++) {
        if (isinf(beginnings[rank].worked_s))
            beginnings[rank].worked_s = any_work_s[rank];
        lower(&beginnings[rank].traced_s, beginnings[rank].worked_s);
    }
    free(any_work_s);
    return beginnings;
}

/*
 * A rank is late by the lesser of two amounts. If only its profiler started late, the ranks met
 * before the work began. If only its work started late, it is a straggler.
 */
static void find_lateness(Skew *skew, const Beginning *beginnings, size_t ranks) {
    Beginning first = {INFINITY, INFINITY};
    for (size_t rank = 0; rank < ranks; rank++) {
        lower(&first.traced_s, beginnings[rank].traced_s);
        lower(&first.worked_s, beginnings[rank].worked_s);
    }
    for (size_t rank = 0; rank < ranks; rank++) {
        if (isfinite(beginnings[rank].worked_s))
            skew->late_s[rank] = fmin(beginnings[rank].traced_s - first.traced_s,
                                      beginnings[rank].worked_s - first.worked_s);
        skew->largest_s = fmax(skew->largest_s, skew->late_s[rank]);
    }
}

static double part_time(const Structure *structure, const Communication *part, Phase phase) {
    return recorded_at(structure, point_of(part->activity, phase));
}

static void find_lead_in(Skew *skew, const Structure *structure, const Beginning *beginnings) {
    double all_traced_s = -INFINITY;
    for (size_t rank = 0; rank < structure->workload->ranks.count; rank++)
        if (isfinite(beginnings[rank].worked_s))
            all_traced_s = fmax(all_traced_s, beginnings[rank].traced_s);
    for (size_t i = 0; i < structure->meetings->all.count; i++) {
        const Meeting *meeting = &structure->meetings->all.items[i];
        const Communication *first = meeting_part(structure, meeting, 0);
        if (part_time(structure, first, RUN_START) >= all_traced_s ||
            !meeting_lacks_traced_rank(structure, meeting))
            continue;
        for (uint32_t part = 0; part < meeting->count; part++)
            skew->lead_in_end_s =
                fmax(skew->lead_in_end_s,
                     part_time(structure, meeting_part(structure, meeting, part), RUN_END));
    }
}

/* A rank's first meeting with one that began earlier. */
typedef struct Encounter {
    int32_t rank;
    double late_s, arrival_s;
    const Meeting *meeting; /* null if there is none */
} Encounter;

static Encounter *find_encounters(const Skew *skew, const Structure *structure) {
    Encounter *encounters = allocate(structure->workload->ranks.count, sizeof *encounters);
    for (size_t rank = 0; rank < structure->workload->ranks.count; rank++)
        encounters[rank] = (Encounter){(int32_t)rank, skew->late_s[rank], INFINITY, NULL};
    for (size_t i = 0; i < structure->meetings->all.count; i++) {
        const Meeting *meeting = &structure->meetings->all.items[i];
        double least_s = INFINITY;
        for (uint32_t part = 0; part < meeting->count; part++)
            least_s = fmin(least_s, skew->late_s[meeting_rank(structure, meeting, part)]);
        for (uint32_t index = 0; index < meeting->count; index++) {
            const Communication *part = meeting_part(structure, meeting, index);
            Encounter *encounter = &encounters[meeting_rank(structure, meeting, index)];
            double arrival_s = part_time(structure, part, RUN_START);
            if (encounter->late_s > least_s && arrival_s < encounter->arrival_s &&
                part_time(structure, part, RUN_END) > skew->lead_in_end_s) {
                encounter->arrival_s = arrival_s;
                encounter->meeting = meeting;
            }
        }
    }
    return encounters;
}

static int by_lateness(const void *left, const void *right) {
    const Encounter *first = left;
    const Encounter *second = right;
    return COMPARE(first->late_s, second->late_s);
}

/* By communication: how long its rank had waited for others before it, since the lead-in. */
static double *find_earlier_waits(const Skew *skew, const Structure *structure) {
    const Workload *workload = structure->workload;
    const Meetings *meetings = structure->meetings;
    double *last_s = allocate(meetings->all.count, sizeof *last_s);
    for (size_t i = 0; i < workload->communications.count; i++) {
        double *time_s = &last_s[meetings->meeting_of[i]];
        *time_s =
            fmax(*time_s, part_time(structure, &workload->communications.items[i], RUN_START));
    }
    double *waited_s = allocate(workload->ranks.count, sizeof *waited_s);
    double *earlier_s = allocate(workload->communications.count, sizeof *earlier_s);
    for (size_t i = 0; i < workload->communications.count; i++) {
        const Communication *part = &workload->communications.items[i];
        double *sum_s = &waited_s[part_activity(structure, part)->rank];
        double end_s = part_time(structure, part, RUN_END);
        earlier_s[i] = *sum_s;
        if (end_s > skew->lead_in_end_s && end_s >= last_s[meetings->meeting_of[i]])
            *sum_s += last_s[meetings->meeting_of[i]] - part_time(structure, part, RUN_START);
    }
    free(last_s);
    free(waited_s);
    return earlier_s;
}

/*
 * A rank whose profiler started late in a job that was already in step has no lost time to gain.
 * But one that seems on time may have met a rank that a still later one had held up.
 */
static void find_head_starts(Skew *skew, const Structure *structure) {
    size_t ranks = structure->workload->ranks.count;
    Encounter *encounters = find_encounters(skew, structure);
    double *earlier_waits_s = find_earlier_waits(skew, structure);
    qsort(encounters, ranks, sizeof *encounters, by_lateness);
    for (const Encounter *own = encounters; own < encounters + ranks; own++) {
        double behind_s = own->meeting ? 0 : INFINITY;
        for (uint32_t i = 0; own->meeting && i < own->meeting->count; i++) {
            int32_t other = meeting_rank(structure, own->meeting, i);
            const Communication *part = meeting_part(structure, own->meeting, i);
            double earliest_s = part_time(structure, part, RUN_START) - skew->head_start_s[other] -
                                earlier_waits_s[part - structure->workload->communications.items];
            if (skew->late_s[other] < own->late_s)
                behind_s = fmax(behind_s, own->arrival_s - earliest_s);
        }
        skew->head_start_s[own->rank] = fmin(own->late_s, behind_s);
    }
    free(encounters);
    free(earlier_waits_s);
}

Skew skew_find(const Structure *structure) {
    size_t ranks = structure->workload->ranks.count;
    Skew skew = {.late_s = allocate(ranks, sizeof(double)),
                 .head_start_s = allocate(ranks, sizeof(double)),
                 .lead_in_end_s = -INFINITY};
    if (!structure_is_timed(structure))
        return skew;
    Beginning *beginnings = find_beginnings(structure);
    find_lateness(&skew, beginnings, ranks);
    if (skew.largest_s > 0) {
        find_lead_in(&skew, structure, beginnings);
        find_head_starts(&skew, structure);
    }
    free(beginnings);
    return skew;
}

void skew_free(Skew *skew) {
    free(skew->late_s);
    free(skew->head_start_s);
    *skew = (Skew){0};
}

static bool is_frozen(const Skew *skew, const Structure *structure, const Graph *graph, Node node) {
    return node < graph->point_count && skew_is_in_lead_in(skew, recorded_at(structure, node));
}

#define KEEP_UNFROZEN(vector, field)                                         \
    do {                                                                     \
        size_t kept = 0;                                                     \
        for (size_t i = 0; i < (vector).count; i++)                          \
            if (!is_frozen(skew, structure, graph, (vector).items[i].field)) \
                (vector).items[kept++] = (vector).items[i];                  \
        (vector).count = kept;                                               \
    } while (0)

void skew_freeze_lead_in(const Skew *skew, const Structure *structure, Graph *graph) {
    if (isinf(skew->lead_in_end_s))
        return;
    KEEP_UNFROZEN(graph->arcs, to);
    KEEP_UNFROZEN(graph->flows, node);
    KEEP_UNFROZEN(graph->sources, node);
    for (Point point = 0; point < graph->point_count; point++)
        if (is_frozen(skew, structure, graph, point))
            VECTOR_PUSH(&graph->sources, (Source){point, recorded_at(structure, point)});
}
