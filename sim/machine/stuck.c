/* Questions about an execution that has come to a standstill. */
#include "sim/machine/agents.h"
#include "sim/machine/barriers.h"
#include "sim/machine/markers.h"
#include "sim/machine/monitors.h"
#include "sim/machine/pools.h"

static bool is_resident(const Agent *agent) {
    if (agent->stream)
        return agent->stream->filled_multiprocessor;
    return agent->name.kind == AGENT_WARP && agent->kernel->blocks[agent->name.block].is_placed;
}

static bool holds_up(Machine *machine, const Agent *other, const Agent *agent) {
    switch (agent->request.op) {
    case OP_KERNEL_END:
        return other->kernel == agent->stream->first->kernel;
    case OP_SYNC_BLOCK:
    case OP_SYNC_GRID:
        return other->kernel == agent->kernel &&
               (agent->request.op == OP_SYNC_GRID || other->name.block == agent->name.block) &&
               !(other->is_held && other->request.op == agent->request.op);
    case OP_START:
        if (agent->name.warp > 0)
            return other->kernel == agent->kernel && other->name.block == agent->name.block &&
                   other->name.warp == 0;
        return other->name.rank == agent->name.rank && is_resident(other);
    case OP_OCCUPY:
        if (!machine->program->serial_streams)
            return other->name.rank == agent->name.rank && is_resident(other);
        return other->actor == rank_of(machine, agent)->turn_holder;
    case OP_LOCK:
        return other->actor == monitor_of(machine, agent)->holder;
    default:
        return false;
    }
}

void machine_waits_for(Machine *machine, ActorId actor, ActorList *awaited) {
    const State *state = machine->state;
    const Agent *agent = state->actors.items[actor].agent;
    if (!agent)
        return;
    bool allocates = agent->request.op == OP_ALLOC && agent->is_issued && !agent->is_stopped;
    const Markers *markers = allocates ? work_before_reuse(machine, agent) : &agent->awaited;
    for (uint32_t i = 0; i < markers->count; i++)
        if (!markers->items[i]->is_reached)
            VECTOR_PUSH(awaited, markers->items[i]->reacher);
    for (ActorId other = 1; other < state->actors.count; other++)
        if (state->actors.items[other].agent &&
            holds_up(machine, state->actors.items[other].agent, agent))
            VECTOR_PUSH(awaited, other);
}

static void leave_barrier(Machine *machine, Agent *agent) {
    Barrier *barrier = barrier_of(machine, agent);
    uint32_t index = 0;
    while (barrier->arrived.items[index] != agent)
        index++;
    barrier->arrived.items[index] = barrier->arrived.items[--barrier->arrived.count];
    agent->is_held = false;
}

static int64_t likely_result(const Request *request) {
    if (request->op == OP_RECV)
        return request->peer > 0 ? request->peer : 0;
    if (request->op != OP_WAIT_FETCH)
        return 0;
    int64_t value = request->operand;
    if (!value_satisfies(request->type, value, request->compare, request->operand))
        value = value_add(request->type, value, request->compare == CT_LT ? -1 : 1);
    return value;
}

void machine_force(Machine *machine, ActorId actor) {
    Agent *agent = machine->state->actors.items[actor].agent;
    if (!agent || agent->is_stopped || agent->spin.is_parked || agent->request.op == OP_EXIT)
        return;
    if (agent->is_held)
        leave_barrier(machine, agent);
    markers_release(machine, &agent->awaited);
    machine->acting = actor;
    agent_skip(machine, agent, likely_result(&agent->request));
}
