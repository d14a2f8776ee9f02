/* A barrier's event is the leaving. A member arrived right after its step before that. */
#include "tests/sim/explore/naive/rules.h"

/* The members of ct_sync_all are ranks. */
static bool same_member(Operation barrier, const Event *left, const Event *right) {
    return barrier == OP_SYNC_ALL ? same_rank(left, right) : same_agent(left, right);
}

static int barriers_left_before(const Relation *relation, int leaving) {
    const Event *events = relation->events;
    int count = 0;
    for (int i = 0; i < leaving; i++)
        count += events[i].op == events[leaving].op &&
                 same_member(events[i].op, &events[i], &events[leaving]);
    return count;
}

static bool starts_member(const Event *event, const Event *barrier) {
    if (event->op != OP_START)
        return false;
    if (barrier->op == OP_SYNC_ALL)
        return event->agent.kind == AGENT_HOST && event->agent.launch == 0;
    return same_launch(event, barrier) &&
           (barrier->op == OP_SYNC_GRID || event->agent.block == barrier->agent.block);
}

/* A warp that has returned holds nobody up at ct_sync_block, but takes no part in it. */
static void follow_member(Relation *relation, const Event *member, int now) {
    Operation barrier = relation->events[now].op;
    int round = barriers_left_before(relation, now);
    for (int i = 0; i < relation->count; i++) {
        const Event *event = &relation->events[i];
        if (!same_member(barrier, event, member))
            continue;
        if (event->op == barrier && round-- == 0) {
            relate(relation, relation->previous[i], now);
            return;
        }
        if (event->op == OP_EXIT && barrier == OP_SYNC_BLOCK)
            return;
    }
    relation->lacks_events = true;
}

void relate_barriers(Relation *relation, int now) {
    const Event *event = &relation->events[now];
    if (event->op != OP_SYNC_ALL && event->op != OP_SYNC_BLOCK && event->op != OP_SYNC_GRID)
        return;
    for (int i = 0; i < relation->count; i++)
        if (starts_member(&relation->events[i], event))
            follow_member(relation, &relation->events[i], now);
}
