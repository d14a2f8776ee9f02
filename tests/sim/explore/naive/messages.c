/* Point-to-point messages and collectives. */
#include "base/group.h"
#include "tests/sim/explore/naive/rules.h"

static bool posts_send(const Event *event) {
    return event->op == OP_ISEND || (event->op == OP_ISSUE && operation_is_send(event->work));
}

/* Messages do not overtake, so among those of one kind the nth match takes the nth send. */
static bool is_of_its_kind(const Event *send, const Event *match) {
    return send->agent.rank == match->peer && send->peer == match->agent.rank &&
           send->tag == match->tag && send->group == match->group;
}

static int send_of(const Relation *relation, int match) {
    const Event *events = relation->events;
    int earlier = 0;
    for (int i = 0; i < match; i++)
        earlier += events[i].op == OP_MATCH && same_rank(&events[i], &events[match]) &&
                   events[i].peer == events[match].peer && events[i].tag == events[match].tag &&
                   events[i].group == events[match].group;
    for (int i = 0; i < match; i++)
        if (posts_send(&events[i]) && is_of_its_kind(&events[i], &events[match]) && earlier-- == 0)
            return i;
    return NONE;
}

static int receive_of(const Relation *relation, int send) {
    for (int i = send; i < relation->count; i++)
        if (relation->events[i].op == OP_MATCH && send_of(relation, i) == send)
            return relation->origin[i];
    return NONE;
}

static int last_step_of_request(const Relation *relation, const Event *wait) {
    for (int i = 0; i < relation->count; i++) {
        const Event *post = &relation->events[i];
        if ((post->op == OP_ISEND || post->op == OP_IRECV) && same_rank(post, wait) &&
            post->result == wait->operand)
            return step_of_post(relation, i, post->op == OP_ISEND ? OP_READ_SOURCE : OP_DELIVER);
    }
    return NONE;
}

static bool is_arrival(const Event *event) {
    return event->op == OP_ISSUE && operation_is_collective(event->work);
}

/* Among the calls of its rank's hosts on the group. */
static int position_of(const Relation *relation, const Streams *streams, int arrival) {
    const Event *events = relation->events;
    bool is_enqueued = events[arrival].agent.kind == AGENT_STREAM;
    int position = 0;
    for (int i = is_enqueued ? call_behind(relation, streams, arrival) : arrival; i-- > 0;)
        position += events[i].agent.kind != AGENT_STREAM &&
                    (events[i].op == OP_ISSUE || events[i].op == OP_ENQUEUE) &&
                    operation_is_collective(events[i].work) &&
                    same_rank(&events[i], &events[arrival]) &&
                    events[i].group == events[arrival].group;
    return position;
}

static int arrival_of(const Relation *relation, const Streams *streams, int rank, int now) {
    int position = position_of(relation, streams, relation->previous[now]);
    for (int i = 0; i < now; i++) {
        const Event *event = &relation->events[i];
        if (is_arrival(event) && event->agent.rank == rank &&
            event->group == relation->events[now].group &&
            position_of(relation, streams, i) == position)
            return i;
    }
    return NONE;
}

static void follow_contributors(Relation *relation, const Streams *streams, int now) {
    const Event *event = &relation->events[now];
    Group group = group_unpack(event->group, relation->program->ranks);
    for (int i = 0; i < group.count; i++)
        if (event->op != OP_BROADCAST || group_rank_at(group, i) == event->peer)
            relate(relation, arrival_of(relation, streams, group_rank_at(group, i), now), now);
}

/* A standard send may have been eager, so it says nothing of its receiver. */
void relate_messages(Relation *relation, const Streams *streams, int now) {
    const Event *event = &relation->events[now];
    int previous = relation->previous[now];
    bool ends_request = event->op == OP_REQUEST_WAIT ||
                        (event->op == OP_REQUEST_TEST && event->result != CT_PENDING);
    if (event->op == OP_MATCH)
        relate(relation, send_of(relation, now), now);
    else if (event->op == OP_RECV)
        relate(relation, step_of_post(relation, previous, OP_DELIVER), now);
    else if (event->op == OP_SSEND)
        relate(relation, receive_of(relation, previous), now);
    else if (ends_request && event->operand)
        relate(relation, last_step_of_request(relation, event), now);
    else if (operation_is_collective(event->op))
        follow_contributors(relation, streams, now);
}
