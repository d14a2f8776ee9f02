#include "sim/replay/usage.h"

#include "base/memory.h"
#include "base/sort.h"

/* A run starts or ends; or a rank arrives at a meeting. */
typedef struct Mark {
    int32_t rank;
    bool communicates;
    int8_t change; /* in the number of runs */
    double time_s;
} Mark;

typedef VECTOR(Mark) Marks;

static int by_time(const void *left, const void *right) {
    const Mark *first = left;
    const Mark *second = right;
    return COMPARE(first->time_s, second->time_s);
}

static int by_rank_and_time(const void *left, const void *right) {
    const Mark *first = left;
    const Mark *second = right;
    return first->rank != second->rank ? first->rank - second->rank : by_time(left, right);
}

/* When the rank's time begins to count. */
static double counts_from(const TimetablePlan *plan, int32_t rank) {
    return plan->removes_skew ? plan->skew->lead_in_end_s - plan_head_start(plan, rank) : -INFINITY;
}

static void mark_work(const TimetablePlan *plan, const Timetable *timetable, Usage *usage,
                      Marks *marks) {
    const Structure *structure = plan->structure;
    const Workload *workload = structure->workload;
    bool is_timed = structure_is_timed(structure);
    bool only_gpu = is_timed && workload_uses_gpu(workload);
    for (size_t i = 0; i < workload->activities.count; i++) {
        const Activity *activity = &workload->activities.items[i];
        double from_s = counts_from(plan, activity->rank);
        double start_s = fmax(timetable_at(timetable, i, RUN_START), from_s);
        double end_s = timetable_at(timetable, i, RUN_END);
        if (!activity_kind_runs(activity->kind) || (only_gpu && !activity_is_on_gpu(activity)) ||
            (is_timed && !span_is_timed(activity->run)) || !isfinite(start_s) || end_s <= from_s)
            continue;
        RankUsage *rank = &usage->ranks[activity->rank];
        rank->start_s = fmin(rank->start_s, start_s);
        rank->end_s = fmax(rank->end_s, end_s);
        usage->start_s = fmin(usage->start_s, start_s);
        if (end_s > usage->end_s) {
            usage->end_s = end_s;
            usage->last = point_of((uint32_t)i, RUN_END);
        }
        VECTOR_PUSH(marks, (Mark){activity->rank, structure->communicates[i], 1, start_s});
        VECTOR_PUSH(marks, (Mark){activity->rank, structure->communicates[i], -1, end_s});
    }
}

static void add_up_work(Usage *usage, Marks *marks) {
    qsort(marks->items, marks->count, sizeof(Mark), by_rank_and_time);
    int64_t computing = 0;
    int64_t communicating = 0;
    for (size_t i = 0; i < marks->count; i++) {
        const Mark *mark = &marks->items[i];
        RankUsage *rank = &usage->ranks[mark->rank];
        double length_s = i > 0 ? mark->time_s - mark[-1].time_s : 0;
        if (computing > 0)
            rank->compute_s += length_s;
        if (communicating > 0)
            *(computing > 0 ? &rank->overlapped_s : &rank->exposed_s) += length_s;
        *(mark->communicates ? &communicating : &computing) += mark->change;
    }
}

/* Only arrivals that somebody was still there to wait for count as late. */
static void add_up_meeting(const TimetablePlan *plan, const Timetable *timetable,
                           const Meeting *meeting, Usage *usage, Marks *arrivals) {
    const Structure *structure = plan->structure;
    arrivals->count = 0;
    for (uint32_t i = 0; i < meeting->count; i++) {
        uint32_t activity = meeting_part(structure, meeting, i)->activity;
        Mark arrival = {.rank = meeting_rank(structure, meeting, i),
                        .time_s = timetable_at(timetable, activity, RUN_START)};
        if (!isfinite(arrival.time_s) ||
            timetable_at(timetable, activity, RUN_END) <= counts_from(plan, arrival.rank))
            return;
        VECTOR_PUSH(arrivals, arrival);
    }
    qsort(arrivals->items, arrivals->count, sizeof(Mark), by_time);
    double last_s = VECTOR_LAST(arrivals)->time_s;
    double longest_wait_s = 0;
    for (uint32_t i = 0; i < meeting->count; i++) {
        const Communication *part = meeting_part(structure, meeting, i);
        if (timetable_at(timetable, part->activity, RUN_END) < last_s ||
            (i == 0 && meeting_was_buffered(structure, meeting)))
            continue;
        double wait_s = last_s - timetable_at(timetable, part->activity, RUN_START);
        usage->ranks[part_activity(structure, part)->rank].waiting_s += wait_s;
        longest_wait_s = fmax(longest_wait_s, wait_s);
    }
    double median_s = arrivals->items[(arrivals->count - 1) / 2].time_s;
    double since_s = fmax(median_s, last_s - longest_wait_s);
    bool is_message = communication_is_message(meeting_part(structure, meeting, 0)->kind);
    for (size_t i = 0; i < arrivals->count; i++)
        usage->ranks[arrivals->items[i].rank].lateness_s +=
            fmax(arrivals->items[i].time_s - since_s, 0);
    *(is_message ? &usage->late_for_messages_s : &usage->late_for_collectives_s) +=
        last_s - since_s;
}

Usage usage_find(const TimetablePlan *plan, const Timetable *timetable) {
    const Structure *structure = plan->structure;
    size_t ranks = structure->workload->ranks.count;
    Usage usage = {
        .ranks = allocate(ranks, sizeof(RankUsage)), .start_s = INFINITY, .end_s = -INFINITY};
    for (size_t rank = 0; rank < ranks; rank++)
        usage.ranks[rank] = (RankUsage){.start_s = INFINITY, .end_s = -INFINITY};
    Marks marks = {0};
    mark_work(plan, timetable, &usage, &marks);
    if (marks.count)
        add_up_work(&usage, &marks);
    else
        usage.start_s = usage.end_s = 0;
    for (size_t i = 0; i < structure->meetings->all.count; i++)
        if (structure->meetings->all.items[i].count > 1)
            add_up_meeting(plan, timetable, &structure->meetings->all.items[i], &usage, &marks);
    VECTOR_FREE(&marks);
    return usage;
}

void usage_free(Usage *usage) {
    free(usage->ranks);
    *usage = (Usage){0};
}
