/* A bulk copy is in another proxy, so its first step does not simply follow its call. */
#include "tests/sim/explore/naive/rules.h"

/* The ct_bulk_wait that completes the copy; NONE if there is none. */
static int wait_for(const Relation *relation, int copy) {
    for (int i = copy; i < relation->count; i++)
        if (relation->events[i].op == OP_BULK_WAIT &&
            same_agent(&relation->events[i], &relation->events[copy]))
            return i;
    return NONE;
}

static void enter_proxy(Relation *relation, const Streams *streams, int now) {
    int copy = relation->origin[now];
    for (int i = 0; i < copy; i++) {
        const Event *event = &relation->events[i];
        bool is_own = same_agent(event, &relation->events[copy]);
        if ((event->op == OP_START && is_own) ||
            (event->op == OP_PROXY_FENCE && same_launch(event, &relation->events[copy]) &&
             precedes(relation, i, copy)))
            relate(relation, i, now);
        if (event->op == OP_WAIT_FOR_PREDECESSOR && is_own &&
            predecessor_end(relation, streams, i) != NONE)
            relate(relation, predecessor_end(relation, streams, i), now);
    }
}

static void leave_proxy(Relation *relation, int copy, int now) {
    const Event *event = &relation->events[now];
    int wait = wait_for(relation, copy);
    bool is_fenced = event->op == OP_PROXY_FENCE && same_rank(event, &relation->events[copy]) &&
                     wait != NONE && precedes(relation, wait, now);
    if (wait == now)
        relate(relation, step_of_post(relation, copy, OP_READ_SOURCE), now);
    if (is_fenced ||
        (event->op == OP_EXIT && wait != NONE && same_agent(event, &relation->events[copy])))
        relate(relation, step_of_post(relation, copy, OP_DELIVER), now);
}

void relate_bulk_copies(Relation *relation, const Streams *streams, int now) {
    const Event *event = &relation->events[now];
    if (is_bulk_step(event) && event->op == OP_READ_SOURCE)
        enter_proxy(relation, streams, now);
    for (int i = 0; i < now; i++)
        if (relation->events[i].op == OP_BULK_COPY)
            leave_proxy(relation, i, now);
}

/* Two bulk copies need no proxy fence, and a warp sees its own copies once it has waited. */
bool bulk_step_is_seen(const Relation *relation, int step, int access) {
    int call = relation->origin[access];
    int wait = wait_for(relation, relation->origin[step]);
    return precedes(relation, step, call) ||
           (wait != NONE && wait < call &&
            same_agent(&relation->events[wait], &relation->events[call]));
}
