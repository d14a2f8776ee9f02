/*
 * The machine knows whom a barrier or a sync waits for, but not who would have written a word or
 * sent a message. So each waiter in turn is pushed past its wait, to see whom it would then serve.
 */
#include "sim/hazards/wait_cycle.h"

#include "base/group.h"
#include "base/memory.h"
#include "sim/hazards/arrivals.h"
#include "sim/hazards/reference.h"

enum { MOST_WAITERS = 512, MOST_FORCED_WAITS = 3, MOST_FORCED_STEPS = 20000 };

typedef struct WaitGraph {
    Machine *machine;
    const Waiter *waiters;
    size_t count;
    bool *edges; /* [waiter * count + awaited] */
    MemberArrivals arrivals;
    EventLog log;
    Schedule trail;
} WaitGraph;

/* The count if the actor is no waiting agent. */
static size_t index_of(const WaitGraph *graph, ActorId actor) {
    size_t index = 0;
    while (index < graph->count && (graph->waiters[index].actor != actor ||
                                    event_is_engine(&graph->waiters[index].attempt)))
        index++;
    return index;
}

static void add_known_edges(WaitGraph *graph, size_t waiter) {
    ActorList awaited = {0};
    machine_waits_for(graph->machine, graph->waiters[waiter].actor, &awaited);
    for (size_t i = 0; i < awaited.count; i++)
        if (index_of(graph, awaited.items[i]) < graph->count)
            graph->edges[waiter * graph->count + index_of(graph, awaited.items[i])] = true;
    VECTOR_FREE(&awaited);
}

static bool waits_for_data(Operation op) {
    return op == OP_READ || operation_is_atomic(op) || op == OP_SYNC_ALL || op == OP_POP ||
           op == OP_TRY_POP || operation_is_point_to_point(op) || operation_is_collective(op);
}

static bool serves(const Event *event, const Event *wait) {
    if (operation_is_collective(wait->op))
        return event->op == OP_ISSUE && operation_is_collective(event->work) &&
               event->group == wait->group && event->agent.rank != wait->agent.rank;
    return (wait->op == OP_READ || operation_is_atomic(wait->op)) &&
           places_overlap(event_written_place(event), wait->place);
}

static bool is_served(WaitGraph *graph, size_t waiter, size_t forced) {
    const Waiter *candidate = &graph->waiters[waiter];
    Offer offer;
    if (!waits_for_data(candidate->attempt.op))
        return false;
    /* Its next call on the group is of no use to those who wait in this one. */
    if (waits_for_members(&candidate->attempt) &&
        member_has_arrived(&graph->arrivals, graph->waiters[forced].attempt.agent.rank,
                           &candidate->attempt))
        return false;
    if (waiter != forced && machine_offer(graph->machine, candidate->actor, &offer))
        return true;
    for (size_t i = 0; i < graph->log.events.count; i++)
        if (serves(&graph->log.events.items[i], &candidate->attempt))
            return true;
    return false;
}

static void run_without_the_others(WaitGraph *graph, size_t forced) {
    Machine *machine = graph->machine;
    graph->trail.count = 0;
    for (ActorId actor = 0;
         graph->trail.count < MOST_FORCED_STEPS && (actor = machine_next_ready(machine));)
        if (index_of(graph, actor) == forced || index_of(graph, actor) == graph->count)
            take_natural_step(machine, &graph->trail, actor);
}

static void add_forced_edges(WaitGraph *graph, size_t forced) {
    const Waiter *waiter = &graph->waiters[forced];
    graph->log.events.count = graph->log.edges.count = 0;
    bool has_served = false;
    for (int round = 0; round < MOST_FORCED_WAITS && !has_served; round++) {
        Event next;
        Offer offer;
        if (!machine_peek(graph->machine, waiter->actor, &next, NULL) ||
            !agent_name_equal(&next.agent, &waiter->attempt.agent) ||
            machine_offer(graph->machine, waiter->actor, &offer))
            return;
        machine_force(graph->machine, waiter->actor);
        run_without_the_others(graph, forced);
        for (size_t i = 0; i < graph->count; i++) {
            if (is_served(graph, i, forced))
                has_served = graph->edges[i * graph->count + forced] = true;
        }
    }
}

/* A member that is pushed past its collective lacks the result, and may fail before its next. */
static void add_absent_members(WaitGraph *graph, size_t waiter, int32_t ranks) {
    const Event *collective = &graph->waiters[waiter].attempt;
    bool *edges = &graph->edges[waiter * graph->count];
    if (!operation_is_collective(collective->op) || memchr(edges, true, graph->count))
        return;
    Group group = group_unpack(collective->group, ranks);
    for (size_t i = 0; i < graph->count; i++) {
        const Event *other = &graph->waiters[i].attempt;
        edges[i] = operation_is_collective(other->op) && other->group != collective->group &&
                   group_position(group, other->agent.rank) >= 0 &&
                   !member_has_arrived(&graph->arrivals, other->agent.rank, collective);
    }
}

/* Waiting for oneself explains least, so that edge counts only when `allows_loop`. */
static bool cycle_through(const WaitGraph *graph, size_t start, bool allows_loop, Cycle *cycle) {
    size_t *queue = allocate(graph->count + 1, sizeof *queue);
    size_t *next = allocate(graph->count, sizeof *next); /* plus 1: the way back to the start */
    size_t length = 1;
    queue[0] = start;
    for (size_t head = 0; head < length && !next[start]; head++) {
        for (size_t waiter = 0; waiter < graph->count; waiter++) {
            if (next[waiter] || !graph->edges[waiter * graph->count + queue[head]] ||
                (waiter == queue[head] && !allows_loop))
                continue;
            next[waiter] = queue[head] + 1;
            queue[length++] = waiter;
        }
    }
    for (size_t member = start; next[start] && (member != start || !cycle->count);
         member = next[member] - 1)
        VECTOR_PUSH(cycle, &graph->waiters[member]);
    free(queue);
    free(next);
    return cycle->count > 0;
}

bool *find_wait_edges(Machine *machine, const Story *story) {
    const Findings *findings = &story->findings;
    size_t count = findings->waiters.count;
    if (count > MOST_WAITERS)
        return NULL;
    WaitGraph graph = {machine, findings->waiters.items, count,
                       allocate(count * count, sizeof(bool)),
                       .arrivals = member_arrivals_of(story)};
    Observer observer = {.log = &graph.log};
    Snapshot standstill = {0};
    machine_observe(machine, &observer);
    machine_save(machine, &standstill);
    for (size_t i = 0; i < count; i++) {
        machine_restore(machine, &standstill);
        add_known_edges(&graph, i);
        if (!event_is_engine(&graph.waiters[i].attempt))
            add_forced_edges(&graph, i);
    }
    for (size_t i = 0; i < count; i++)
        add_absent_members(&graph, i, findings->program->ranks);
    free(standstill.bytes);
    member_arrivals_free(&graph.arrivals);
    event_log_free(&graph.log);
    VECTOR_FREE(&graph.trail);
    return graph.edges;
}

bool find_wait_cycle(Machine *machine, const Story *story, const Waiter *root, Cycle *cycle) {
    const Findings *findings = &story->findings;
    size_t count = findings->waiters.count;
    WaitGraph graph = {.waiters = findings->waiters.items,
                       .count = count,
                       .edges = find_wait_edges(machine, story)};
    if (!graph.edges)
        return false;
    size_t first = (size_t)(root - graph.waiters);
    for (size_t i = 0; i < count && !cycle->count; i++)
        cycle_through(&graph, (first + i) % count, false, cycle);
    if (!cycle->count)
        cycle_through(&graph, first, true, cycle);
    free(graph.edges);
    return cycle->count > 0;
}
