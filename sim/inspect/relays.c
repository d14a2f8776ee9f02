#include "sim/inspect/relays.h"

#include "base/bisect.h"
#include "base/memory.h"
#include "base/sort.h"

typedef struct Talk {
    int64_t time_ns; /* NO_TIME, which sorts first, if it could be at any time */
    Point point;     /* up to which the peers learn of the rank's work */
    uint32_t told;   /* how much of the chain this and the earlier ones may pass on */
} Talk;

void relays_start(Relays *relays, RankOrder *order, const Meetings *meetings) {
    *relays = (Relays){.order = order,
                       .are_possible = order->has_unknowns,
                       .has_heard = allocate(order->workload->activities.count, sizeof(bool))};
    for (size_t i = 0; i < meetings->all.count; i++)
        relays->are_possible |=
            (int64_t)meetings->all.items[i].count != meetings->all.items[i].size;
}

void relays_free(Relays *relays) {
    free(relays->has_heard);
    VECTOR_FREE(&relays->starts);
    VECTOR_FREE(&relays->ends);
}

static Span run_of(const Relays *relays, uint32_t activity) {
    const Workload *workload = relays->order->workload;
    Span run = workload->activities.items[activity].run;
    return (workload->traits & TRAIT_TIMES) && span_is_timed(run) ? run : NO_SPAN;
}

static int by_time(const void *left, const void *right) {
    return COMPARE(((const Talk *)left)->time_ns, ((const Talk *)right)->time_ns);
}

void relays_take_rank(Relays *relays, const ActivityList *activities) {
    const Workload *workload = relays->order->workload;
    ActivityList talkers = {0};
    relays->starts.count = relays->ends.count = 0;
    for (size_t i = 0; i < activities->count && relays->are_possible; i++) {
        uint32_t index = activities->items[i];
        size_t count = 0, first = workload_communications_of(workload, index, &count);
        if (!count)
            continue;
        bool only_sends =
            count == 1 && workload->communications.items[first].kind == COMMUNICATION_SEND;
        Span run = run_of(relays, index);
        relays->last_talker = index;
        VECTOR_PUSH(&relays->starts,
                    (Talk){run.start_ns, point_of(index, only_sends ? RUN_END : RUN_START), 0});
        if (only_sends)
            continue;
        VECTOR_PUSH(&relays->ends, (Talk){run.end_ns, point_of(index, RUN_END), 0});
        VECTOR_PUSH(&talkers, index);
    }
    VECTOR_SORT(&relays->starts, by_time);
    VECTOR_SORT(&relays->ends, by_time);
    if (talkers.count)
        rank_order_follow(relays->order, activities, &talkers, false);
    for (size_t i = 0; i < activities->count && talkers.count; i++)
        relays->has_heard[activities->items[i]] =
            relays->order->reach[point_of(activities->items[i], RUN_START)].maybe > 0;
    VECTOR_FREE(&talkers);
}

void relays_follow(Relays *relays) {
    uint32_t told = 0;
    for (size_t i = 0; i < relays->starts.count; i++) {
        uint32_t own = relays->order->reach[relays->starts.items[i].point].maybe;
        relays->starts.items[i].told = told = own > told ? own : told;
    }
}

/* How many are no later than the start of the activity. */
static size_t count_before(const Relays *relays, const Talks *talks, uint32_t activity) {
    int64_t start_ns = run_of(relays, activity).start_ns;
    size_t count = start_ns == NO_TIME ? talks->count : 0;
    BISECT_PAST(count, talks->count, i, talks->items[i].time_ns <= start_ns + TIMESTAMP_SLACK_NS);
    return count;
}

/* Whether some other communication can have ended between the two, and before the later one. */
static bool may_hear_of(const Relays *relays, uint32_t later, uint32_t earlier) {
    if (!relays->has_heard[later])
        return false;
    const Talk *ends = relays->ends.items;
    size_t count = count_before(relays, &relays->ends, later);
    count -= count && point_activity(ends[count - 1].point) == earlier;
    int64_t end_ns = run_of(relays, earlier).end_ns;
    return count && (end_ns == NO_TIME || ends[0].time_ns == NO_TIME ||
                     ends[count - 1].time_ns >= end_ns - TIMESTAMP_SLACK_NS);
}

bool relays_may_order(const Relays *relays, uint32_t first, uint32_t second) {
    size_t count = count_before(relays, &relays->starts, second);
    return (count && relays->starts.items[count - 1].told > first &&
            may_hear_of(relays, second, first)) ||
           (relays->last_talker >= second && may_hear_of(relays, first, second));
}
