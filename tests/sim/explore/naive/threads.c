/* Host threads, locks and queues. */
#include "tests/sim/explore/naive/rules.h"

static int spawn_of(const Relation *relation, const Event *start) {
    for (int i = 0; i < relation->count; i++) {
        const Event *event = &relation->events[i];
        if (event->op == OP_SPAWN && same_rank(event, start) &&
            event->result == start->agent.launch)
            return i;
    }
    return NONE;
}

static int exit_of(const Relation *relation, const Event *join) {
    for (int i = 0; i < relation->count; i++) {
        const Event *event = &relation->events[i];
        if (event->op == OP_EXIT && event->agent.kind == AGENT_HOST && same_rank(event, join) &&
            event->agent.launch == join->operand)
            return i;
    }
    return NONE;
}

/* NONE if the queue was empty. */
static int push_taken(const Relation *relation, int pop) {
    int pushes[MOST_EVENTS];
    int pushed = 0;
    int popped = 0;
    for (int i = 0; i < pop; i++) {
        const Event *event = &relation->events[i];
        if (!same_place(event->place, relation->events[pop].place))
            continue;
        if (event->op == OP_PUSH)
            pushes[pushed++] = i;
        else if ((event->op == OP_POP || event->op == OP_TRY_POP) && popped < pushed)
            popped++;
    }
    return popped < pushed ? pushes[popped] : NONE;
}

void relate_threads(Relation *relation, int now) {
    const Event *event = &relation->events[now];
    if (event->op == OP_START && event->agent.kind == AGENT_HOST && event->agent.launch)
        relate(relation, spawn_of(relation, event), now);
    if (event->op == OP_JOIN)
        relate(relation, exit_of(relation, event), now);
    if (event->op == OP_POP || (event->op == OP_TRY_POP && push_taken(relation, now) != NONE))
        relate(relation, push_taken(relation, now), now);
    for (int i = 0; event->op == OP_LOCK && i < now; i++)
        if (relation->events[i].op == OP_UNLOCK &&
            same_place(relation->events[i].place, event->place))
            relate(relation, i, now);
}
