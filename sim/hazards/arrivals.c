#include "sim/hazards/arrivals.h"

static Key key_of_arrival(int32_t rank, const Event *call) {
    return (Key){2 * (uint64_t)rank + (call->op == OP_SYNC_ALL), (uint64_t)call->group};
}

/* Collectives match by their position. Nobody leaves a ct_sync_all early, so its waiters are all.
 */
MemberArrivals member_arrivals_of(const Story *story) {
    MemberArrivals arrivals = {0};
    for (uint32_t i = 0; i < story->log.events.count; i++) {
        const Event *event = story_event(story, i);
        if (event->op == OP_ISSUE && operation_is_collective(event->work))
            ++*map_insert(&arrivals.counts, key_of_arrival(event->agent.rank, event), NULL);
    }
    for (size_t i = 0; i < story->findings.waiters.count; i++) {
        const Event *wait = &story->findings.waiters.items[i].attempt;
        if (wait->op == OP_SYNC_ALL)
            *map_insert(&arrivals.counts, key_of_arrival(wait->agent.rank, wait), NULL) = 1;
    }
    return arrivals;
}

bool member_has_arrived(const MemberArrivals *arrivals, int32_t rank, const Event *wait) {
    const uint64_t *own = map_find(&arrivals->counts, key_of_arrival(wait->agent.rank, wait));
    const uint64_t *other = map_find(&arrivals->counts, key_of_arrival(rank, wait));
    return own && other && *other >= *own;
}

void member_arrivals_free(MemberArrivals *arrivals) {
    map_free(&arrivals->counts);
}
