#include "sim/machine/collectives.h"

#include "base/group.h"
#include "program/collective.h"
#include "sim/machine/actors.h"
#include "sim/machine/gathering.h"
#include "sim/machine/matching.h"
#include "sim/machine/messages.h"
#include "sim/machine/objects.h"
#include "sim/machine/observe.h"
#include "sim/machine/pointers.h"
#include "sim/machine/rules.h"
#include "sim/machine/shadow.h"

/* Blocking and enqueued collectives share the count, so both are steps on the CUDA object. */
int64_t collective_position(Machine *machine, const Agent *caller, ct_group group) {
    return note_use(machine, caller, (Key){USE_GROUP, group_key(machine, group).low},
                    cuda_object(caller));
}

static size_t source_size(const Machine *machine, const Agent *agent) {
    return collective_source_size(&agent->request, agent->name.rank, machine->program->ranks);
}

static size_t target_size(const Machine *machine, const Agent *agent) {
    return collective_target_size(&agent->request, agent->name.rank, machine->program->ranks);
}

/* NCCL's layouts, and those that MPI_IN_PLACE stands for. */
static bool is_in_place(const Machine *machine, const Agent *agent) {
    const Request *request = &agent->request;
    Group group = group_unpack(request->group, machine->program->ranks);
    size_t own_part = (size_t)group_position(group, agent->name.rank) * request->size;
    if (request->op == OP_ALL_GATHER)
        return request->source == request->address + own_part;
    if (request->op == OP_REDUCE_SCATTER)
        return request->address == request->source + own_part ||
               (!request->is_enqueued && request->address == request->source);
    return request->address == request->source;
}

static void admit(Machine *machine, Agent *agent) {
    const Request *request = &agent->request;
    size_t read = source_size(machine, agent);
    size_t written = target_size(machine, agent);
    admit_message_buffers(machine, agent, read, written);
    if (!agent->is_stopped && ranges_overlap(request->source, read, request->address, written) &&
        !is_in_place(machine, agent))
        stop_agent(machine, agent, FAULT_MISUSE,
                   "use two buffers; or else the same one, where the smaller is the caller's own "
                   "part of the larger",
                   "the source and the target of the collective overlap, but it is not in place");
}

/* The index of the agent's collective, or the count if it has not begun. */
static uint32_t find(const Machine *machine, const Agent *agent) {
    Key group = group_key(machine, agent->request.group);
    uint32_t index = 0;
    for (; index < machine->state->collectives.count; index++) {
        const Collective *collective = machine->state->collectives.items[index];
        if (collective->position == agent->request.value && key_equal(collective->group, group))
            break;
    }
    return index;
}

static Collective *find_or_begin(Machine *machine, const Agent *agent, Group group) {
    State *state = machine->state;
    uint32_t index = find(machine, agent);
    if (index < state->collectives.count)
        return state->collectives.items[index];
    Collective *collective = HEAP_NEW(machine->heap, Collective);
    *collective =
        (Collective){.group = group_key(machine, agent->request.group),
                     .position = agent->request.value,
                     .first = agent->request,
                     .first_arrival = {.event = state->events, .site = agent->request.site},
                     .members = (uint32_t)group.count,
                     .sources = heap_allocate(machine->heap, (size_t)group.count * sizeof(void *))};
    LIST_PUSH(machine->heap, &state->collectives, collective);
    return collective;
}

static bool agrees(Machine *machine, Agent *agent, const Collective *collective) {
    text_clear(&machine->reason);
    text_append(&machine->reason, "collective %lld of the group differs between ranks: ",
                (long long)collective->position);
    if (collectives_agree(&collective->first, &agent->request, &machine->reason))
        return true;
    agent->is_stopped = true;
    observe_fault(
        machine,
        &(Fault){.kind = FAULT_MISMATCH,
                 .earlier = collective->first_arrival,
                 .cause = text_string(&machine->reason),
                 .remedy = "every member must make the same calls on a group, in the same order"});
    return false;
}

static void offer_arrival(Machine *machine, Agent *agent, Offer *offer) {
    if (!agent->stream)
        offer_cuda_call(machine, agent, offer);
    offer->chooses_send_mode = agent->request.op == OP_BROADCAST;
}

/* A broadcast's member needs only the root, and may or may not wait for the others. */
static void list_modes(Machine *machine, Agent *agent, Alternatives *alternatives) {
    (void)machine;
    VECTOR_PUSH(alternatives, (Alternative){.choice = CHOICE_RENDEZVOUS});
    if (agent->request.op == OP_BROADCAST)
        VECTOR_PUSH(alternatives, (Alternative){.choice = CHOICE_EAGER});
}

/* Only a member whose data is used is sure to have arrived, so only such a one is acquired from. */
static Outcome arrive(Machine *machine, Agent *agent, int32_t choice) {
    Request *request = &agent->request;
    machine->reliances.uses_collectives = true;
    if (!request->value)
        request->value = collective_position(machine, agent, request->group);
    Group group = group_unpack(request->group, machine->program->ranks);
    Collective *collective = find_or_begin(machine, agent, group);
    if (!agrees(machine, agent, collective))
        return (Outcome){0};
    size_t size = source_size(machine, agent);
    unsigned char *part = heap_allocate(machine->heap, size);
    Accessor accessor = accessor_of(agent);
    read_bytes(machine, &accessor, agent->source, request->source, part, size);
    if (agent->place.size)
        shadow_access(machine, &accessor, agent->place, true);
    agent->returns_early = choice == CHOICE_EAGER;
    collective->sources[group_position(group, agent->name.rank)] = part;
    if (size)
        collective->source_size = (uint32_t)size;
    if (size || request->op == OP_BARRIER)
        gather(machine, &collective->contributors, agent);
    if (++collective->arrived == collective->members || (size && request->op == OP_BROADCAST))
        wake_all(machine, &collective->waiters);
    return (Outcome){0};
}

static bool all_have_arrived(Machine *machine, Agent *agent, Waiters **waiters) {
    Collective *collective = machine->state->collectives.items[find(machine, agent)];
    *waiters = &collective->waiters;
    return collective->arrived == collective->members ||
           (agent->returns_early && collective->source_size);
}

static void offer_result(Machine *machine, Agent *agent, Offer *offer) {
    offer->members = group_unpack(agent->request.group, machine->program->ranks).count;
    offer->bytes = declared_bytes(machine, agent->place.size ? agent->place : agent->source,
                                  agent->request.size);
}

static void end_collective(Machine *machine, uint32_t index) {
    State *state = machine->state;
    Collective *collective = state->collectives.items[index];
    state->collectives.items[index] = state->collectives.items[--state->collectives.count];
    for (uint32_t i = 0; i < collective->members; i++)
        heap_release(machine->heap, collective->sources[i], collective->source_size);
    heap_release(machine->heap, (void *)collective->sources, collective->members * sizeof(void *));
    gathering_release(machine, &collective->contributors);
    heap_release(machine->heap, collective, sizeof *collective);
}

static Outcome take_result(Machine *machine, Agent *agent, int32_t choice) {
    (void)choice;
    uint32_t index = find(machine, agent);
    Collective *collective = machine->state->collectives.items[index];
    acquire_gathering(machine, agent, &collective->contributors);
    size_t size = target_size(machine, agent);
    unsigned char *result = heap_allocate(machine->heap, size);
    collective_combine(&agent->request, agent->name.rank, machine->program->ranks,
                       collective->sources, result);
    Accessor accessor = accessor_of(agent);
    if (agent->source.size)
        shadow_access(machine, &accessor, agent->source, false);
    agent->returns_early = false;
    write_bytes(machine, &accessor, agent->place, agent->request.address, result, size);
    heap_release(machine->heap, result, size);
    if (++collective->left == collective->members)
        end_collective(machine, index);
    return (Outcome){0};
}

const Rule collective_rule = {
    .admit = admit,
    .issue = &(Rule){.offer = offer_arrival, .alternatives = list_modes, .perform = arrive},
    .is_possible = all_have_arrived,
    .offer = offer_result,
    .perform = take_result};
