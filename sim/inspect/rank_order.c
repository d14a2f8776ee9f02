#include "sim/inspect/rank_order.h"

#include "base/bisect.h"
#include "base/memory.h"

typedef struct ActivityFacts {
    int32_t target; /* the record that it names, or the last work of the stream that it queries;
                       NONE for an event that was never recorded */
    bool is_adrift; /* the streams that it follows and precedes are unknown, as in a graph */
} ActivityFacts;

/* What may have ended, at this place in the order of the calls. */
typedef struct Sweep {
    RankOrder *order;
    const ActivityList *chain; /* may be null */
    uint32_t queued;           /* when all streams have drained */
    uint32_t any_stream;       /* before the next work of whichever stream */
    uint32_t any_thread;       /* as some thread knows, and could tell the others */
} Sweep;

static void raise_to(uint32_t *value, uint32_t least) {
    if (*value < least)
        *value = least;
}

static void find_targets(RankOrder *order) {
    const Workload *workload = order->workload;
    Map latest = {0};
    for (uint32_t i = 0; i < workload->activities.count; i++) {
        const Activity *activity = &workload->activities.items[i];
        Key event = {(uint64_t)activity->rank, (uint64_t)activity->amount};
        Key stream = {UINT64_MAX, (uint64_t)activity->stream};
        bool names_event = activity->amount != UNKNOWN && !activity_kind_runs(activity->kind);
        const uint64_t *target = NULL;
        if (names_event || (activity->kind == ACTIVITY_QUERY && activity->stream >= 0))
            target = map_find(&latest, names_event ? event : stream);
        bool is_empty = names_event && shows_all_records(workload, activity->rank);
        order->facts[i].target = target ? (int32_t)*target : is_empty ? NONE : UNKNOWN;
        if (names_event && activity->kind == ACTIVITY_RECORD)
            *map_insert(&latest, event, NULL) = i;
        if (takes_turn_in_stream(activity))
            *map_insert(&latest, stream, NULL) = i;
        order->facts[i].is_adrift =
            activity->stream == UNKNOWN && activity_kind_runs(activity->kind);
        order->has_unknowns |= activity->kind == ACTIVITY_QUERY || order->facts[i].is_adrift;
    }
    map_free(&latest);
}

static bool has_several_threads(const Workload *workload) {
    bool *has_thread = allocate(workload->ranks.count, sizeof *has_thread), has_several = false;
    for (size_t i = 0; i < workload->lanes.count; i++) {
        const Lane *lane = &workload->lanes.items[i];
        if (lane->kind == LANE_THREAD && (size_t)lane->rank < workload->ranks.count) {
            has_several |= has_thread[lane->rank];
            has_thread[lane->rank] = true;
        }
    }
    free(has_thread);
    return has_several;
}

void rank_order_start(RankOrder *order, const Workload *workload,
                      const Dependencies *dependencies) {
    size_t points = dependencies->point_count, activities = workload->activities.count;
    *order =
        (RankOrder){.workload = workload,
                    .dependencies = dependencies,
                    .reach = allocate(points, sizeof(Reach)),
                    .first_link = allocate(points, sizeof(uint32_t)),
                    .facts = allocate(activities, sizeof(ActivityFacts)),
                    .has_unknowns = dependencies->unnamed_waits || has_several_threads(workload)};
    find_targets(order);
    for (size_t i = dependencies->links.count; i-- > 0;) {
        const Link *link = &dependencies->links.items[i];
        uint32_t from = point_activity(link->from), to = point_activity(link->to);
        order->first_link[link->to] = (uint32_t)i;
        if (link->kind == LINK_CALL && from != to)
            order->has_unknowns = order->facts[from].is_adrift = order->facts[to].is_adrift = true;
    }
}

void rank_order_free(RankOrder *order) {
    free(order->reach);
    free(order->first_link);
    free(order->facts);
}

static Reach *follow_links(RankOrder *order, uint32_t activity, Phase phase) {
    Point point = point_of(activity, phase);
    const Link *links = order->dependencies->links.items;
    Reach reach = {0};
    for (size_t i = order->first_link[point];
         i < order->dependencies->links.count && links[i].to == point; i++)
        if (!links[i].is_inferred) {
            raise_to(&reach.surely, order->reach[links[i].from].surely);
            raise_to(&reach.maybe, order->reach[links[i].from].maybe);
        }
    order->reach[point] = reach;
    return &order->reach[point];
}

/* An event that is not named may stand for anything so far: not all records are traced. */
static uint32_t target_of(const Sweep *sweep, uint32_t activity) {
    int32_t target = sweep->order->facts[activity].target;
    if (target == NONE)
        return 0;
    return target >= 0 ? sweep->order->reach[point_of((uint32_t)target, RUN_END)].maybe
                       : sweep->queued;
}

/* A call cannot have seen the end of what was still running when it returned. */
static uint32_t ended_by_return(const Sweep *sweep, const Activity *call, uint32_t most) {
    const Workload *workload = sweep->order->workload;
    if (!sweep->chain || !(workload->traits & TRAIT_TIMES) || call->call.end_ns == NO_TIME)
        return most;
    size_t count = 0;
    const uint32_t *chain = sweep->chain->items;
    int64_t latest_ns = call->call.end_ns + TIMESTAMP_SLACK_NS;
    BISECT_PAST(count, sweep->chain->count, i,
                chain[i] < most && workload->activities.items[chain[i]].run.end_ns <= latest_ns);
    return count ? chain[count - 1] + 1 : 0;
}

static uint32_t may_learn(const Sweep *sweep, uint32_t index) {
    const Activity *activity = &sweep->order->workload->activities.items[index];
    switch (activity->kind) {
    case ACTIVITY_QUERY:
        return ended_by_return(sweep, activity,
                               target_of(sweep, index) > sweep->any_stream ? target_of(sweep, index)
                                                                           : sweep->any_stream);
    case ACTIVITY_SYNC_EVENT:
        return ended_by_return(sweep, activity, target_of(sweep, index));
    case ACTIVITY_SYNC_STREAM:
    case ACTIVITY_SYNC_DEVICE:
        return ended_by_return(sweep, activity,
                               activity->stream >= 0 ? sweep->any_stream : sweep->queued);
    default:
        return 0;
    }
}

static void follow_run(Sweep *sweep, uint32_t index, bool is_chosen) {
    const Activity *activity = &sweep->order->workload->activities.items[index];
    const ActivityFacts *facts = &sweep->order->facts[index];
    bool is_queued = takes_turn_in_stream(activity) ||
                     (activity->stream == UNKNOWN && activity->kind <= ACTIVITY_WAIT);
    Reach *start = follow_links(sweep->order, index, RUN_START);
    if (is_queued)
        raise_to(&start->maybe, sweep->any_stream);
    if (facts->is_adrift || (activity->kind == ACTIVITY_RECORD && activity->stream < 0))
        raise_to(&start->maybe, sweep->queued);
    if (activity->kind == ACTIVITY_WAIT)
        raise_to(&start->maybe, target_of(sweep, index));
    Reach *end = follow_links(sweep->order, index, RUN_END);
    if (is_chosen)
        *end = (Reach){index + 1, index + 1};
    if (is_queued)
        raise_to(&sweep->queued, end->maybe);
    if (facts->is_adrift || (activity->kind == ACTIVITY_WAIT && activity->stream < 0))
        raise_to(&sweep->any_stream, end->maybe);
}

void rank_order_follow(RankOrder *order, const ActivityList *all, const ActivityList *chosen,
                       bool is_chain) {
    Sweep sweep = {.order = order, .chain = is_chain ? chosen : NULL};
    for (size_t i = 0, next = 0; i < all->count; i++) {
        uint32_t index = all->items[i];
        bool is_chosen = next < chosen->count && chosen->items[next] == index;
        next += is_chosen;
        raise_to(&follow_links(order, index, CALL_START)->maybe, sweep.any_thread);
        follow_run(&sweep, index, is_chosen);
        Reach *returned = follow_links(order, index, CALL_END);
        raise_to(&returned->maybe, may_learn(&sweep, index));
        raise_to(&sweep.any_thread, returned->maybe);
    }
}
