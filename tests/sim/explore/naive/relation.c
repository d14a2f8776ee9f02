#include "tests/sim/explore/naive/relation.h"

static int call_served(const Relation *relation, const Event *step) {
    for (int i = 0; i < relation->count; i++) {
        const Event *call = &relation->events[i];
        if (same_agent(call, step) && call->call == step->call &&
            (call->op == OP_ISSUE || operation_is_call(call->op)))
            return i;
    }
    return NONE;
}

static int step_before(const Relation *relation, int now) {
    const Event *events = relation->events;
    for (int i = now - 1; i >= 0; i--)
        if (event_is_engine(&events[now])
                ? relation->origin[i] == relation->origin[now]
                : !event_is_engine(&events[i]) && same_agent(&events[i], &events[now]))
            return i;
    return NONE;
}

void relation_open(Relation *relation, const Program *program, const Event *events, int count) {
    *relation = (Relation){.program = program, .events = events, .count = count};
    for (int i = 0; i < count; i++) {
        relation->origin[i] = event_is_engine(&events[i]) ? call_served(relation, &events[i]) : i;
        relation->previous[i] = step_before(relation, i);
    }
}

void relate(Relation *relation, int from, int to) {
    if (from == NONE || from > to) {
        relation->objection = "it ran before something that it must follow";
        return;
    }
    for (int i = 0; i < MOST_EVENTS / 64; i++)
        relation->before[to][i] |= relation->before[from][i];
    if (from != to)
        relation->before[to][from / 64] |= (uint64_t)1 << from % 64;
}

int step_of_post(const Relation *relation, int post, Operation step) {
    for (int i = 0; i < relation->count; i++)
        if (relation->origin[i] == post && relation->events[i].op == step)
            return i;
    return NONE;
}
