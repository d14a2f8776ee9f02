#include "sim/machine/machine.h"

#include "base/memory.h"
#include "sim/machine/actors.h"
#include "sim/machine/agents.h"
#include "sim/machine/digest.h"
#include "sim/machine/engines.h"
#include "sim/machine/markers.h"
#include "sim/machine/matching.h"
#include "sim/machine/observe.h"
#include "sim/machine/pointers.h"
#include "sim/machine/rules.h"
#include "sim/machine/shadow.h"
#include "sim/machine/spin.h"

#include <inttypes.h>

enum { MOST_RANKS = 4096 };

/* Room for a few dozen all-to-all rounds, yet an endless loop is cut off within seconds. */
enum { DEFAULT_STEPS = 2 * 1000 * 1000, DEFAULT_STEPS_PER_PAIR = 512 };

static const uint64_t MOST_STEPS = UINT32_MAX / 2;
static const size_t MOST_STATE_BYTES = (size_t)8 << 30;

static bool reserve_memory(Machine *machine, Error *error) {
    if (machine->program->ranks > MOST_RANKS)
        return error_set(error, "%d ranks are more than the %d that can be modelled",
                         machine->program->ranks, MOST_RANKS);
    if (!address_space_open(&machine->space, machine->program, error))
        return false;
    machine->heap = heap_create();
    if (!machine->heap)
        return error_set(error, "cannot reserve memory for the machine's state");
    return coroutines_open(machine->program, machine->space.spacing, machine->heap, error);
}

static void release_memory(Machine *machine) {
    digest_free(machine->digest);
    heap_destroy(machine->heap);
    address_space_close(&machine->space);
    text_free(&machine->reason);
    free(machine);
}

Machine *machine_create(const Program *program, Error *error) {
    Machine *machine = allocate(1, sizeof *machine);
    machine->program = program;
    if (reserve_memory(machine, error))
        return machine;
    release_memory(machine);
    return NULL;
}

void machine_free(Machine *machine) {
    if (!machine)
        return;
    coroutines_close();
    release_memory(machine);
}

const Program *machine_program(const Machine *machine) {
    return machine->program;
}

void machine_restart(Machine *machine, const MachineOptions *options, const Observer *observer) {
    static const Observer NOBODY = {0};
    size_t ranks = (size_t)machine->program->ranks;
    machine->options = *options;
    machine->allows_futile_polls = false;
    if (!options->max_steps)
        machine->options.max_steps = DEFAULT_STEPS + DEFAULT_STEPS_PER_PAIR * ranks * ranks;
    if (machine->options.max_steps > MOST_STEPS)
        machine->options.max_steps = MOST_STEPS;
    machine->observer = observer ? observer : &NOBODY;

    Heap *heap = machine->heap;
    coroutines_forget();
    heap_clear(heap);
    address_space_load(&machine->space, NULL);
    State *state = machine->state = HEAP_NEW(heap, State);
    state->ranks = heap_allocate(heap, ranks * sizeof(Rank));
    state->pages = heap_allocate(heap, shadow_page_count(machine) * sizeof(Cell *));
    state->latest_posts = heap_allocate(heap, ranks * ranks * sizeof(Post *));
    state->nic_pairs = heap_allocate(heap, (ranks * ranks / PAIRS_PER_WORD + 1) * sizeof(uint64_t));
    state->unfinished = state->all_ranks.expected = (uint32_t)ranks;
    LIST_PUSH(heap, &state->actors, (Actor){0});
    for (int32_t rank = 0; rank < machine->program->ranks; rank++) {
        LIST_PUSH(heap, &state->ranks[rank].streams, NULL);
        state->ranks[rank].resident_warps =
            heap_allocate(heap, (size_t)machine->program->multiprocessors * sizeof(int32_t));
        agent_create(machine, (AgentName){.rank = rank, .kind = AGENT_HOST},
                     (Epoch){.slot = new_slot(machine)});
    }
}

void machine_allow_futile_polls(Machine *machine, bool allowed) {
    machine->allows_futile_polls = allowed;
}

void machine_observe(Machine *machine, const Observer *observer) {
    machine->observer = observer;
}

/* An actor that cannot go on is left waiting for whatever will change that. */
static bool can_step(Machine *machine, ActorId id) {
    if (machine->state->is_halted || id >= machine->state->actors.count)
        return false;
    Actor actor = machine->state->actors.items[id];
    Waiters *waiters = NULL;
    bool possible = false;
    if (actor.post) {
        possible = engine_is_possible(machine, actor.post, &waiters);
    } else if (!actor.agent) {
        return false;
    } else if (!actor.agent->is_stopped && !spin_holds_back(machine, actor.agent)) {
        const Rule *rule = next_rule(actor.agent);
        possible = markers_are_reached(&actor.agent->awaited, &waiters) &&
                   (!rule->is_possible || rule->is_possible(machine, actor.agent, &waiters));
    }
    if (!possible)
        actor_block(machine, id, waiters);
    return possible;
}

ActorId machine_next_ready(Machine *machine) {
    for (ActorId actor = 0; (actor = actor_leave_line(machine));)
        if (can_step(machine, actor))
            return actor;
    return 0;
}

void machine_requeue(Machine *machine, ActorId actor) {
    actor_join_line(machine, actor, false);
}

static void offer_agent_step(Machine *machine, Agent *agent, Offer *offer) {
    *offer = (Offer){.op = next_operation(agent),
                     .agent = agent->name,
                     .call = agent->calls,
                     .from_rank = agent->name.rank,
                     .to_rank = agent->name.rank};
    if (offer->op != agent->request.op)
        offer->work = agent->request.op;
    if (next_rule(agent)->offer)
        next_rule(agent)->offer(machine, agent, offer);
    if (is_waived(machine, agent->place) || is_waived(machine, agent->source))
        offer->object = OBJECT_ALWAYS_CONTENDED;
}

bool machine_offer(Machine *machine, ActorId actor, Offer *offer) {
    if (!can_step(machine, actor))
        return false;
    Actor entry = machine->state->actors.items[actor];
    if (entry.agent)
        offer_agent_step(machine, entry.agent, offer);
    else
        engine_offer(machine, entry.post, offer);
    return true;
}

void machine_alternatives(Machine *machine, ActorId actor, Alternatives *alternatives) {
    Actor entry = machine->state->actors.items[actor];
    alternatives->count = 0;
    if (entry.post)
        engine_alternatives(machine, entry.post, alternatives);
    else if (next_rule(entry.agent)->alternatives)
        next_rule(entry.agent)->alternatives(machine, entry.agent, alternatives);
    else
        VECTOR_PUSH(alternatives, (Alternative){0});
}

/* Checked at agents' steps only, so that the report can name a line that keeps running. */
static bool is_within_limits(Machine *machine, Agent *agent) {
    if (machine->state->steps > machine->options.max_steps)
        stop_agent(machine, agent, FAULT_LIMIT, "if no loop is endless, raise --max-steps",
                   "one execution took more than %" PRIu64 " steps", machine->options.max_steps);
    else if (machine->heap->used > MOST_STATE_BYTES)
        stop_agent(machine, agent, FAULT_LIMIT, "try smaller parameters",
                   "one execution needed more than %zu GiB", MOST_STATE_BYTES >> 30);
    return !machine->state->is_halted;
}

void machine_take(Machine *machine, Step step) {
    Actor actor = machine->state->actors.items[step.actor];
    machine->acting = step.actor;
    machine->state->steps++;
    if (actor.post)
        engine_step(machine, actor.post, step.choice);
    else if (actor.agent->stream || is_within_limits(machine, actor.agent))
        agent_step(machine, actor.agent, step.choice);
    if (machine_finished(machine))
        report_lost_messages(machine);
}

ActorId machine_actor_limit(const Machine *machine) {
    return machine->state->actors.count;
}

bool machine_halted(const Machine *machine) {
    return machine->state->is_halted;
}

bool machine_finished(const Machine *machine) {
    return machine->state->unfinished == 0;
}

uint32_t machine_event_count(const Machine *machine) {
    return machine->state->events;
}

Progress machine_progress(const Machine *machine) {
    return machine->state->progress;
}

uint64_t machine_entries_visited(const Machine *machine) {
    return machine->state->entries_visited;
}

bool machine_peek(Machine *machine, ActorId actor, Event *event, const char **kernel) {
    const Actor *entry = &machine->state->actors.items[actor];
    if (entry->agent ? entry->agent->is_stopped : !entry->post)
        return false;
    *event = describe_step(machine, entry);
    if (kernel)
        *kernel = kernel_name_of(entry);
    if (!entry->agent)
        return true;
    event->has_result =
        operation_is_atomic(event->op) ||
        (event->op == OP_READ && program_place_type(machine->program, event->place, &event->type));
    if (event->has_result)
        event->result = place_load(&machine->space, event->place, event->type);
    return true;
}

const unsigned char *machine_memory(const Machine *machine, Place place) {
    return place_memory(&machine->space, place);
}

const Output *machine_outputs(const Machine *machine, size_t *count) {
    *count = machine->state->outputs.count;
    return machine->state->outputs.items;
}

const Reliances *machine_reliances(const Machine *machine) {
    return &machine->reliances;
}

void machine_set_reliances(Machine *machine, const Reliances *reliances) {
    machine->reliances = *reliances;
}

bool reliances_equal(const Reliances *left, const Reliances *right) {
    return left->uses_fabric == right->uses_fabric &&
           left->uses_sc_fences == right->uses_sc_fences &&
           left->uses_spin_loops == right->uses_spin_loops &&
           left->copies_pageable_memory_async == right->copies_pageable_memory_async &&
           left->uses_messages == right->uses_messages &&
           left->uses_collectives == right->uses_collectives &&
           left->uses_several_streams == right->uses_several_streams &&
           left->enqueues_messages == right->enqueues_messages &&
           left->launches_early == right->launches_early && left->captures == right->captures &&
           left->exhausts_pool == right->exhausts_pool && left->multiplies == right->multiplies &&
           left->source_freed_by_causality == right->source_freed_by_causality;
}

void machine_save(Machine *machine, Snapshot *snapshot) {
    coroutines_flush();
    size_t heap_bytes = machine->heap->used;
    snapshot->size = heap_bytes + address_space_bytes(&machine->space);
    if (snapshot->size > snapshot->capacity) {
        snapshot->capacity = snapshot->size + snapshot->size / 8;
        snapshot->bytes = reallocate(snapshot->bytes, snapshot->capacity, 1);
    }
    memcpy(snapshot->bytes, machine->heap, heap_bytes);
    address_space_save(&machine->space, snapshot->bytes + heap_bytes);
}

void machine_restore(Machine *machine, const Snapshot *snapshot) {
    size_t heap_bytes = snapshot->size - address_space_bytes(&machine->space);
    coroutines_forget();
    memcpy(machine->heap, snapshot->bytes, heap_bytes);
    address_space_load(&machine->space, snapshot->bytes + heap_bytes);
}
