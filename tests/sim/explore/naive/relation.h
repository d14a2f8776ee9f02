/*
 * Happens-before of one execution as an explicit graph, closed under transitivity. It is built from
 * the logged events and the manual's rules alone: nothing here may use sim/machine, or a log's
 * edges. Each question is answered by reading the log again, so that there is little to get wrong.
 */
#ifndef TESTS_SIM_EXPLORE_NAIVE_RELATION_H
#define TESTS_SIM_EXPLORE_NAIVE_RELATION_H

#include "program/program.h"
#include "traces/event.h"

enum { MOST_EVENTS = 320, NONE = -1 };

typedef struct Relation {
    const Program *program;
    const Event *events;
    int count;
    uint64_t before[MOST_EVENTS][MOST_EVENTS / 64];
    int previous[MOST_EVENTS]; /* the agent's step before; for an engine, the post's */
    int origin[MOST_EVENTS];   /* for an engine's step the call that posted it, else the event */
    const char *objection;     /* why no execution could have the event in hand */
    bool lacks_events;         /* the log ends too soon to tell what that event follows */
} Relation;

void relation_open(Relation *relation, const Program *program, const Event *events, int count);
/* `to` is the event in hand. It is an objection if `from` is NONE, or comes later. */
void relate(Relation *relation, int from, int to);

static inline bool precedes(const Relation *relation, int earlier, int later) {
    return relation->before[later][earlier / 64] >> earlier % 64 & 1;
}

static inline bool same_agent(const Event *left, const Event *right) {
    return agent_name_equal(&left->agent, &right->agent);
}

static inline bool same_rank(const Event *left, const Event *right) {
    return left->agent.rank == right->agent.rank;
}

static inline bool is_launched(const Event *event) {
    return event->agent.kind == AGENT_WARP || event->agent.kind == AGENT_HOST_FUNCTION;
}

static inline bool same_launch(const Event *left, const Event *right) {
    return is_launched(left) && is_launched(right) && same_rank(left, right) &&
           left->agent.stream == right->agent.stream && left->agent.launch == right->agent.launch;
}

static inline bool same_place(Place left, Place right) {
    return memcmp(&left, &right, sizeof left) == 0;
}

/* An engine's step for the post, or NONE. */
int step_of_post(const Relation *relation, int post, Operation step);

#endif
