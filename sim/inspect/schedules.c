#include "sim/inspect/schedules.h"

#include "base/memory.h"
#include "sim/inspect/ranks.h"

/* Had a request taken longer, its test would have failed, and the program might have gone on. */
static void add_stated_links(const Workload *workload, const Dependencies *dependencies,
                             Digraph *graph) {
    for (size_t i = 0; i < dependencies->links.count; i++) {
        const Link *link = &dependencies->links.items[i];
        bool is_poll =
            link->kind == LINK_SYNC && workload->activities.items[point_activity(link->to)].is_poll;
        if (!link->is_inferred)
            digraph_add(graph, link->from, link->to, is_poll ? HARSH_POLLED : 0);
    }
}

/* The activities with which a part begins and ends. */
typedef struct Batch {
    uint32_t first, last;
} Batch;

static int32_t lane_of(const Activity *activity) {
    return activity->stream >= 0 ? activity->stream : activity->thread;
}

/*
 * If the trace does not show batches, the messages that follow each other on a lane count as one.
 * What deadlocks then would also deadlock however they were really grouped.
 */
static Batch *batches_of(const Survey *survey) {
    const Workload *workload = survey->workload;
    size_t count = workload->communications.count;
    Batch *batches = allocate(count, sizeof *batches);
    uint32_t *leaders = allocate(count, sizeof *leaders);
    uint32_t *open = allocate(workload->lanes.count, sizeof *open); /* a leader + 1 */
    for (uint32_t i = 0; i < count; i++) {
        const Communication *part = part_at(survey, i);
        int32_t lane = lane_of(activity_of_part(survey, i));
        leaders[i] = i;
        batches[i].first = part->activity;
        if (lane >= 0 && !(workload->traits & TRAIT_BATCHES)) {
            bool is_message = communication_is_message(part->kind);
            leaders[i] = is_message && open[lane] ? open[lane] - 1 : i;
            open[lane] = is_message ? leaders[i] + 1 : 0;
        }
        batches[leaders[i]].last = part->activity;
    }
    for (size_t i = 0; i < count; i++)
        batches[i] = batches[leaders[i]];
    free(leaders);
    free(open);
    return batches;
}

/* When the others wait for a part, and when it waits for them. */
typedef struct Terms {
    unsigned awaited, waits;
} Terms;

static Terms terms_of(const Communication *part, int32_t rank) {
    if (communication_synchronises(part->kind) || part->kind == COMMUNICATION_SEND)
        return (Terms){0, 0};
    if (part->kind == COMMUNICATION_RECEIVE)
        return (Terms){HARSH_UNBUFFERED, 0};
    if (!communication_has_root(part->kind) || part->peer < 0)
        return (Terms){HARSH_ROOTED, HARSH_ROOTED};
    unsigned unless_root = part->peer == rank ? 0 : HARSH_ROOTED;
    bool spreads = part->kind == COMMUNICATION_BROADCAST || part->kind == COMMUNICATION_SCATTER;
    return spreads ? (Terms){unless_root, 0} : (Terms){0, unless_root};
}

static void add_meetings(const Survey *survey, Digraph *graph) {
    Batch *batches = batches_of(survey);
    for (uint32_t i = 0; i < survey->workload->communications.count; i++) {
        const Communication *part = part_at(survey, i);
        uint32_t index = survey->meetings->meeting_of[i];
        const Meeting *meeting = meeting_at(survey, index);
        if (!part_is_checkable(part) || meeting->count < 2 || survey->explained_by[index] != NONE ||
            survey->footing[index] >= FOOTING_ARBITRARY)
            continue;
        size_t node = survey->inspection->dependencies.point_count + index;
        unsigned doubt =
            meeting->is_proven && survey->footing[index] == FOOTING_FIRM ? 0 : HARSH_UNPROVEN;
        Terms terms = terms_of(part, rank_of_part(survey, i));
        if (part_at(survey, parts_of(survey, meeting)[0])->is_synchronous)
            terms.awaited = 0;
        digraph_add(graph, point_of(batches[i].first, RUN_START), node, terms.awaited | doubt);
        if (!part->is_buffered)
            digraph_add(graph, node, point_of(batches[i].last, RUN_END), terms.waits | doubt);
    }
    free(batches);
}

/* Sends and receives are left out: pipeline schedules rightly run them beside everything. */
static bool takes_turns(const Survey *survey, uint32_t part) {
    const Activity *activity = activity_of_part(survey, part);
    return part_is_checkable(part_at(survey, part)) &&
           !communication_is_message(part_at(survey, part)->kind) && activity->stream >= 0 &&
           activity->thread >= 0;
}

/* The kernels of one graph launch are listed as they happened to run. */
static bool share_launch(const Survey *survey, const Activity *left, const Activity *right) {
    return left == right ||
           ((survey->workload->traits & TRAIT_TIMES) && span_is_timed(left->call) &&
            left->thread == right->thread && left->call.start_ns == right->call.start_ns &&
            left->call.end_ns == right->call.end_ns);
}

/* Makes the part the latest of its `launcher`. Returns the one before if that is to end first. */
static int64_t take_turn(const Survey *survey, Map *latest, uint32_t part, int32_t launcher) {
    const Activity *activity = activity_of_part(survey, part);
    int32_t words[] = {activity->rank, survey->workload->lanes.items[activity->stream].device,
                       launcher};
    uint64_t *slot = map_insert(latest, key_of_bytes(words, sizeof words), NULL);
    int64_t before = (int64_t)*slot - 1;
    *slot = (uint64_t)part + 1;
    if (before < 0 || share_launch(survey, activity_of_part(survey, (uint32_t)before), activity))
        return NONE;
    return before;
}

static void add_turn(const Survey *survey, Digraph *graph, uint32_t first, uint32_t then,
                     unsigned needs) {
    digraph_add(graph, point_of(part_at(survey, first)->activity, RUN_END),
                point_of(part_at(survey, then)->activity, RUN_START), needs);
}

static void assume_thread_order(const Survey *survey, RankList *ranks) {
    ranks_sort(ranks);
    if (ranks->count)
        report_assume(survey->inspection->report,
                      "On %s, several threads launch collectives of different groups. The "
                      "trace does not show what orders them, so only their recorded order was "
                      "checked.",
                      ranks_text(survey->pool, ranks));
}

static void add_launch_order(const Survey *survey, Digraph *graph) {
    Map latest = {0};
    RankList threaded = {0};
    for (uint32_t i = 0; i < survey->workload->communications.count; i++) {
        if (!takes_turns(survey, i))
            continue;
        const Activity *activity = activity_of_part(survey, i);
        int64_t own = take_turn(survey, &latest, i, activity->thread);
        int64_t any = take_turn(survey, &latest, i, NONE);
        if (own != NONE)
            add_turn(survey, graph, (uint32_t)own, i, HARSH_ONE_AT_A_TIME);
        if (any == NONE || any == own)
            continue;
        add_turn(survey, graph, (uint32_t)any, i, HARSH_ONE_AT_A_TIME | HARSH_TWO_THREADS);
        if (part_at(survey, (uint32_t)any)->group != part_at(survey, i)->group)
            VECTOR_PUSH(&threaded, activity->rank);
    }
    assume_thread_order(survey, &threaded);
    VECTOR_FREE(&threaded);
    map_free(&latest);
}

Digraph schedules_of(const Survey *survey) {
    const Dependencies *dependencies = &survey->inspection->dependencies;
    Digraph graph = {.node_count = dependencies->point_count + survey->meetings->all.count};
    add_stated_links(survey->workload, dependencies, &graph);
    add_meetings(survey, &graph);
    add_launch_order(survey, &graph);
    digraph_close(&graph);
    return graph;
}
