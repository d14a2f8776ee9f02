/* PTX's coherence, observation order, release and acquire patterns, and order of fences. */
#include "tests/sim/explore/naive/rules.h"

bool is_atomic_write(const Event *event) {
    if (event->op == OP_COMPARE_EXCHANGE)
        return event->result == event->expected;
    return (event->op >= OP_STORE && event->op <= OP_EXCHANGE) || event->op == OP_DELIVER_SIGNAL;
}

/* ct_add and a signal tell nobody what they found. */
static bool is_atomic_read(const Event *event) {
    return is_atomic_access(event) && event->op != OP_STORE && event->op != OP_ADD &&
           event->op != OP_DELIVER_SIGNAL;
}

static bool is_store(const Event *event) {
    return event->op == OP_STORE ||
           (event->op == OP_DELIVER_SIGNAL && event->signal_op == CT_SIGNAL_SET);
}

static bool is_kernel_edge(const Event *event, Operation edge) {
    return event->op == edge && event->agent.kind == AGENT_WARP;
}

static ct_scope scope_of(const Event *event) {
    bool names_scope =
        event->op == OP_FENCE || (is_atomic_access(event) && !event_is_engine(event));
    return names_scope ? event->scope : CT_SYS;
}

static bool is_on_gpu(const Event *event) {
    return !event_is_engine(event) &&
           (event->agent.kind == AGENT_WARP || event->agent.kind == AGENT_STREAM);
}

static bool scope_includes(const Event *event, const Event *other) {
    if (scope_of(event) == CT_SYS)
        return true;
    if (!is_on_gpu(other) || !same_rank(event, other))
        return false;
    return scope_of(event) == CT_GPU ||
           (same_launch(event, other) && event->agent.block == other->agent.block);
}

bool are_morally_strong(const Event *left, const Event *right) {
    return scope_includes(left, right) && scope_includes(right, left);
}

/* ---- Coherence ---- */

bool write_is_observed(const Relation *relation, const Coherence *coherence, int write,
                       int access) {
    for (int read = 0; read < access; read++) {
        if (!is_atomic_read(&relation->events[read]) || !precedes(relation, read, access))
            continue;
        for (int i = coherence->source[read]; i != NONE; i = coherence->source[i])
            if (i == write)
                return true;
    }
    return false;
}

/* A word's writes since the last plain one, which comes first and is NONE. */
typedef struct History {
    int writes[MOST_EVENTS];
    int64_t values[MOST_EVENTS];
    int count;
} History;

static int64_t value_after(const Event *write, int64_t found) {
    bool adds = write->op == OP_ADD || write->op == OP_FETCH_ADD ||
                (write->op == OP_DELIVER_SIGNAL && write->signal_op == CT_SIGNAL_ADD);
    return value_wrap(write->type,
                      adds ? value_add(write->type, found, write->operand) : write->operand);
}

/* The random programs reset a word only by assigning to it, which logs the value. */
static void read_history(const Relation *relation, const Coherence *coherence, int now,
                         History *history) {
    const Event *events = relation->events;
    int plain = now - 1;
    while (plain >= 0 &&
           !(events[plain].op == OP_WRITE && same_place(events[plain].place, events[now].place)))
        plain--;
    history->writes[0] = NONE;
    history->values[0] = plain == NONE ? 0 : events[plain].result;
    history->count = 1;
    for (int i = plain + 1; i < now; i++) {
        if (!is_atomic_write(&events[i]) || !same_place(events[i].place, events[now].place) ||
            coherence->source[i] != history->writes[history->count - 1])
            continue;
        history->values[history->count] =
            value_after(&events[i], history->values[history->count - 1]);
        history->writes[history->count++] = i;
        i = plain;
    }
}

/* Whether a write put in after that position would change a value that somebody was told. */
static bool would_change_the_past(const Relation *relation, const Coherence *coherence,
                                  const History *history, int position, int now) {
    for (int i = position + 1; i < history->count; i++) {
        int write = history->writes[i];
        if (is_store(&relation->events[write]))
            break;
        for (int read = write; read < now; read++)
            if (is_atomic_read(&relation->events[read]) &&
                (read == write || coherence->source[read] == write))
                return true;
    }
    return false;
}

/* A choice counts writes back from the newest. A wait's -1 is a poll that sees the newest. */
static uint64_t allowed_choices(const Relation *relation, const Coherence *coherence,
                                const History *history, int now) {
    Event attempt = relation->events[now];
    bool waits = operation_is_wait(attempt.op) || attempt.op == OP_MISS;
    uint64_t allowed = 0;
    for (int choice = 0, i = history->count - 1; i >= 0; choice++, i--) {
        attempt.result = history->values[i];
        if (is_atomic_write(&attempt) ? !would_change_the_past(relation, coherence, history, i, now)
                                      : !waits || value_satisfies(attempt.type, attempt.result,
                                                                  attempt.compare, attempt.operand))
            allowed |= choice_bit(choice);
        else if (waits && choice == 0)
            allowed |= choice_bit(-1);
        if (i > 0 && (precedes(relation, history->writes[i], now) ||
                      write_is_observed(relation, coherence, history->writes[i], now)))
            break;
    }
    return allowed;
}

void place_in_coherence(Relation *relation, Coherence *coherence, int now, uint64_t offered) {
    const Event *event = &relation->events[now];
    History history;
    read_history(relation, coherence, now, &history);
    if (offered != allowed_choices(relation, coherence, &history, now)) {
        relation->objection = "its alternatives are not those that coherence allows";
        return;
    }
    int position = history.count - 1 - (event->op == OP_MISS ? 0 : event->choice);
    coherence->source[now] = history.writes[position];
    if (is_atomic_write(event) && position + 1 < history.count)
        coherence->source[history.writes[position + 1]] = now;
    if (is_atomic_read(event) && event->has_result && event->result != history.values[position])
        relation->objection = "it returned another value than that of the write it read";
}

/* ---- Synchronisation ---- */

static bool releases(ct_order order) {
    return order == CT_RELEASE || order == CT_ACQ_REL || order == CT_SEQ_CST;
}

static bool acquires(ct_order order) {
    return order == CT_ACQUIRE || order == CT_ACQ_REL || order == CT_SEQ_CST;
}

static bool begins_release_pattern(const Event *event, const Event *write) {
    if (is_atomic_write(event))
        return releases(event->order) && same_place(event->place, write->place);
    return (event->op == OP_FENCE && releases(event->order)) || is_kernel_edge(event, OP_START);
}

/* For a kernel that started early, its start releases the predecessor once that is waited for. */
static void follow_releases(Relation *relation, const Streams *streams, int write, int now) {
    const Event *events = relation->events;
    if (events[write].op == OP_DELIVER_SIGNAL) {
        if (are_morally_strong(&events[write], &events[now]))
            relate(relation, write, now);
        return;
    }
    for (int i = write; i != NONE; i = relation->previous[i]) {
        if (!are_morally_strong(&events[i], &events[now]))
            continue;
        if (begins_release_pattern(&events[i], &events[write]))
            relate(relation, i, now);
        if (events[i].op == OP_WAIT_FOR_PREDECESSOR &&
            predecessor_end(relation, streams, i) != NONE)
            relate(relation, predecessor_end(relation, streams, i), now);
    }
}

static void follow_observed(Relation *relation, const Streams *streams, const Coherence *coherence,
                            int read, int now) {
    const Event *events = relation->events;
    for (int link = read, write = 0; (write = coherence->source[link]) != NONE; link = write) {
        if (!are_morally_strong(&events[write], &events[link]))
            return;
        /* Stricter than PTX, and for a race that another order of the adds would show. */
        for (int later = coherence->source[read]; later != write; later = coherence->source[later])
            if (!are_morally_strong(&events[write], &events[later]))
                return;
        follow_releases(relation, streams, write, now);
        if (is_store(&events[write]))
            return;
    }
}

static bool is_sc_fence(const Event *event) {
    return event->op == OP_FENCE && event->order == CT_SEQ_CST;
}

/* The fewest reads that order nothing on a way from the fence to the event; MOST_EVENTS for none.
 */
static int reads_between(const Relation *relation, const Coherence *coherence, int fence, int now) {
    const Event *events = relation->events;
    int fewest[MOST_EVENTS];
    for (int i = fence; i <= now; i++) {
        fewest[i] = i == fence ? 0 : MOST_EVENTS;
        for (int k = fence; k < i; k++)
            if (precedes(relation, k, i) && fewest[k] < fewest[i])
                fewest[i] = fewest[k];
        if (!is_atomic_read(&events[i]) || events[i].op == OP_MISS)
            continue;
        for (int write = coherence->source[i]; write != NONE;
             write = is_store(&events[write]) ? NONE : coherence->source[write])
            if (write > fence && write < i && fewest[write] + 1 < fewest[i])
                fewest[i] = fewest[write] + 1;
    }
    return fewest[now];
}

/* Fences are ordered as they ran, except where only two or more such reads made one run first. */
static void follow_sc_fences(Relation *relation, const Coherence *coherence, int now) {
    bool follows[MOST_EVENTS] = {0};
    for (int i = 0; i < now; i++) {
        if (!is_sc_fence(&relation->events[i]) ||
            !are_morally_strong(&relation->events[i], &relation->events[now]))
            continue;
        int reads = reads_between(relation, coherence, i, now);
        follows[i] = reads < 2 || reads == MOST_EVENTS;
    }
    for (int i = 0; i < now; i++)
        if (follows[i])
            relate(relation, i, now);
}

/* A wait need not have made the poll that missed, so no fence can count on it. */
void relate_acquires(Relation *relation, const Streams *streams, const Coherence *coherence,
                     int now) {
    const Event *events = relation->events;
    const Event *event = &events[now];
    bool is_fence =
        (event->op == OP_FENCE && acquires(event->order)) || is_kernel_edge(event, OP_EXIT);
    bool is_read = is_atomic_read(event) && event->op != OP_MISS && acquires(event->order);
    for (int i = now; (is_fence || is_read) && i != NONE; i = relation->previous[i])
        if (is_atomic_read(&events[i]) &&
            (is_fence ? events[i].op != OP_MISS : same_place(events[i].place, event->place)))
            follow_observed(relation, streams, coherence, i, now);
    if (is_sc_fence(event))
        follow_sc_fences(relation, coherence, now);
}
