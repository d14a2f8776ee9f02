/* The NIC. A post's own steps follow each other and the call, as an agent's do. */
#include "tests/sim/explore/naive/rules.h"

static bool is_one_sided_post(const Event *event) {
    return event->op == OP_ISSUE ? event->work == OP_GET
                                 : operation_is_post(event->op) && event->op != OP_GET;
}

static int last_step_of(const Relation *relation, int post) {
    bool has_signal = operation_has_signal(event_subject(&relation->events[post]));
    return step_of_post(relation, post, has_signal ? OP_DELIVER_SIGNAL : OP_DELIVER);
}

static int64_t queue_of(const Relation *relation, int post) {
    for (int i = post; i != NONE; i = relation->previous[i])
        if (relation->events[i].op == OP_USE_QUEUE)
            return relation->events[i].operand;
    return 0;
}

static bool has_net_fence_between(const Relation *relation, int earlier, int later) {
    for (int i = earlier; i < later; i++)
        if (relation->events[i].op == OP_NET_FENCE &&
            same_rank(&relation->events[i], &relation->events[earlier]) &&
            precedes(relation, earlier, i) && precedes(relation, i, later))
            return true;
    return false;
}

/* Nothing waits for a get, and ct_net_fence speaks of puts and signals only. */
static bool is_delivered_first(const Relation *relation, int earlier, int later) {
    const Event *first = &relation->events[earlier];
    const Event *second = &relation->events[later];
    if (!is_one_sided_post(first) || operation_is_get(event_subject(first)) ||
        !same_rank(first, second) || first->peer != second->peer ||
        !precedes(relation, earlier, later))
        return false;
    if (relation->program->fabric == CT_ORDERED &&
        queue_of(relation, earlier) == queue_of(relation, later))
        return true;
    return !operation_is_get(event_subject(second)) &&
           has_net_fence_between(relation, earlier, later);
}

static bool acts_on_peer(const Relation *relation, int now) {
    const Event *event = &relation->events[now];
    if (!event_is_engine(event) || event->engine != ENGINE_NIC)
        return event->op == OP_FOLLOW_POSTS;
    return event->op != OP_READ_SOURCE ||
           operation_is_get(event_subject(&relation->events[relation->origin[now]]));
}

void relate_fabric(Relation *relation, int now) {
    const Event *event = &relation->events[now];
    if (event->op == OP_GET)
        relate(relation, last_step_of(relation, relation->previous[now]), now);
    for (int i = 0; acts_on_peer(relation, now) && i < relation->origin[now]; i++)
        if (is_delivered_first(relation, i, relation->origin[now]))
            relate(relation, last_step_of(relation, i), now);
    for (int i = 0; event->op == OP_QUIET && i < now; i++)
        if (is_one_sided_post(&relation->events[i]) && same_rank(&relation->events[i], event) &&
            precedes(relation, i, now))
            relate(relation, last_step_of(relation, i), now);
}
