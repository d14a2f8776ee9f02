#include "sim/machine/pools.h"

#include "sim/machine/block_lives.h"
#include "sim/machine/markers.h"
#include "sim/machine/objects.h"
#include "sim/machine/observe.h"
#include "sim/machine/pointers.h"
#include "sim/machine/rules.h"
#include "sim/machine/streams.h"

static bool launch_names(Machine *machine, const ct_launch_request *launch,
                         const PoolBlock *block) {
    for (int i = 0; launch && i < launch->kernel->argument_count; i++) {
        Place place;
        text_clear(&machine->reason);
        if (launch->arguments[i].is_pointer &&
            place_at(&machine->space, (uintptr_t)launch->arguments[i].integer, 1, &place,
                     &machine->reason) &&
            places_overlap(block->place, place))
            return true;
    }
    return false;
}

static bool names_block(Machine *machine, Place place, Place source, Place word,
                        const ct_launch_request *launch, const PoolBlock *block) {
    return places_overlap(block->place, place) || places_overlap(block->place, source) ||
           places_overlap(block->place, word) || launch_names(machine, launch, block);
}

bool refuse_freed_memory(Machine *machine, Agent *agent) {
    const Rank *rank = rank_of(machine, agent);
    if (!rank->pool_blocks.count || agent->name.kind != AGENT_HOST || agent->request.op == OP_ALLOC)
        return true;
    for (uint32_t i = 0; i < rank->pool_blocks.count && !agent->is_stopped; i++) {
        const PoolBlock *block = &rank->pool_blocks.items[i];
        if (block->is_free && names_block(machine, agent->place, agent->source, agent->word,
                                          agent->request.launch, block))
            stop_agent(machine, agent, FAULT_MISUSE,
                       "free the block after the last call that names it",
                       "use after free: the block has been given back to its pool");
    }
    return !agent->is_stopped;
}

static void admit(Machine *machine, Agent *agent) {
    resolve(machine, agent, agent->request.address, agent->request.size, BY_ENGINE, &agent->place);
}

static int32_t block_count(const Machine *machine, Place first) {
    return (int32_t)((machine->program->buffers.items[first.buffer].size - first.offset) /
                     first.size);
}

static Place block_place(Place first, int32_t index) {
    first.offset += (uint32_t)index * first.size;
    return first;
}

typedef enum Availability { REUSABLE, FRESH, AFTER_WAITING, TAKEN } Availability;

static bool is_cached_for(const Machine *machine, const Agent *agent, const PoolBlock *block) {
    return block->stream == agent->request.stream && block->capture == capture_of(machine, agent);
}

/* As in PyTorch, a graph has blocks of its own, since every launch uses them again. */
static Availability availability(const Machine *machine, const Agent *agent, int32_t index) {
    const PoolBlock *block = block_at(rank_of(machine, agent), block_place(agent->place, index));
    if (!block)
        return FRESH;
    if (!block->is_free || (block->capture && block->capture != capture_of(machine, agent)))
        return TAKEN;
    return is_cached_for(machine, agent, block) && !block->other_streams.count ? REUSABLE
                                                                               : AFTER_WAITING;
}

static int32_t best_block(const Machine *machine, const Agent *agent) {
    int32_t best = 0;
    for (int32_t i = 1; i < block_count(machine, agent->place); i++)
        if (availability(machine, agent, i) < availability(machine, agent, best))
            best = i;
    return best;
}

/* A freed block of the request's stream that is held back for other streams; else null. */
static const PoolBlock *held_back(const Machine *machine, const Agent *agent, int32_t index) {
    const PoolBlock *block = block_at(rank_of(machine, agent), block_place(agent->place, index));
    bool is_held = availability(machine, agent, index) == AFTER_WAITING &&
                   is_cached_for(machine, agent, block);
    return is_held ? block : NULL;
}

/* The allocator may notice at any time that the other streams are done with such a block. */
static void offer_alloc(Machine *machine, Agent *agent, Offer *offer) {
    offer_cuda_call(machine, agent, offer);
    offer->is_free_choice = true;
    offer->natural_choice = best_block(machine, agent);
    for (int32_t i = 0; i < block_count(machine, agent->place); i++)
        if (held_back(machine, agent, i))
            offer->object = OBJECT_ALWAYS_CONTENDED;
}

static void list_blocks(Machine *machine, Agent *agent, Alternatives *alternatives) {
    int32_t best = best_block(machine, agent);
    for (int32_t i = 0; i < block_count(machine, agent->place); i++) {
        const PoolBlock *block = held_back(machine, agent, i);
        Waiters *unused = NULL;
        if (i == best || availability(machine, agent, i) == REUSABLE ||
            (block && markers_are_reached(&block->other_work, &unused)))
            VECTOR_PUSH(alternatives, (Alternative){i, true, i});
    }
}

static Outcome pick_block(Machine *machine, Agent *agent, int32_t choice) {
    note_cuda_call(machine, agent);
    Rank *rank = rank_of(machine, agent);
    Availability found = availability(machine, agent, choice);
    int32_t best = best_block(machine, agent);
    if (found == TAKEN)
        stop_agent(machine, agent, FAULT_MISUSE, "give the pool more blocks, or free one",
                   "every block of the pool is in use, or kept for a graph");
    if (agent->is_stopped || !stream_numbered(machine, agent, agent->request.stream))
        return (Outcome){0};
    Place place = block_place(agent->place, choice);
    if (found == FRESH)
        LIST_PUSH(machine->heap, &rank->pool_blocks, (PoolBlock){.place = place});
    PoolBlock *block = block_at(rank, place);
    machine->reliances.exhausts_pool |= found == AFTER_WAITING && choice == best;
    if (!is_cached_for(machine, agent, block))
        markers_add(machine, &block->other_work, block->own_work);
    LIST_FREE(machine->heap, &block->other_streams);
    block->is_free = false;
    block->stream = agent->request.stream;
    block->capture = capture_of(machine, agent);
    agent->request.value = choice;
    return (Outcome){0};
}

static PoolBlock *picked_block(const Machine *machine, const Agent *agent) {
    return block_at(rank_of(machine, agent),
                    block_place(agent->place, (int32_t)agent->request.value));
}

const Markers *work_before_reuse(const Machine *machine, const Agent *agent) {
    return &picked_block(machine, agent)->other_work;
}

static bool block_is_ready(Machine *machine, Agent *agent, Waiters **waiters) {
    return markers_are_reached(work_before_reuse(machine, agent), waiters);
}

/* PyTorch would rather take new memory than wait, so the caller acquires nothing. */
static Outcome hand_out(Machine *machine, Agent *agent, int32_t choice) {
    (void)choice;
    PoolBlock *block = picked_block(machine, agent);
    if (block->was_freed)
        begin_block_life(machine, agent, block);
    return (Outcome){.result = agent->request.value};
}

const Rule alloc_rule = {
    .admit = admit,
    .issue = &(Rule){.offer = offer_alloc, .alternatives = list_blocks, .perform = pick_block},
    .is_possible = block_is_ready,
    .perform = hand_out};

static void spoil_graph(Machine *machine, Graph *graph, const PoolBlock *block) {
    for (uint32_t i = 0; graph && i < graph->nodes.count; i++) {
        const Job *job = &graph->nodes.items[i].job;
        graph->names_freed_block |=
            names_block(machine, job->place, job->source, job->word, job->launch, block);
    }
}

static void spoil_graphs(Machine *machine, const Rank *rank, const PoolBlock *block) {
    for (uint32_t i = 0; i < rank->graphs.count; i++)
        spoil_graph(machine, rank->graphs.items[i], block);
    for (uint32_t i = 1; i < rank->streams.count; i++)
        spoil_graph(machine, rank->streams.items[i]->capture, block);
}

static void free_block(Machine *machine, const Rank *rank, PoolBlock *block) {
    block->is_free = block->was_freed = true;
    if (!block->capture)
        spoil_graphs(machine, rank, block);
    marker_assign(machine, &block->own_work, rank->streams.items[block->stream]->tail);
    for (uint32_t i = 0; i < block->other_streams.count; i++)
        markers_add(machine, &block->other_work,
                    rank->streams.items[block->other_streams.items[i]]->tail);
}

static Outcome release_or_record(Machine *machine, Agent *agent, int32_t choice) {
    (void)choice;
    note_cuda_call(machine, agent);
    const Request *request = &agent->request;
    PoolBlock *block = block_at(rank_of(machine, agent), agent->place);
    if (!block || (request->op == OP_FREE && block->place.offset != agent->place.offset))
        stop_agent(machine, agent, FAULT_MISUSE, NULL,
                   "the pointer is not one that ct_alloc returned");
    else if (request->op == OP_FREE)
        free_block(machine, rank_of(machine, agent), block);
    else if (stream_numbered(machine, agent, request->stream) && request->stream != block->stream)
        LIST_PUSH(machine->heap, &block->other_streams, request->stream);
    return (Outcome){0};
}

const Rule release_block_rule = {
    .admit = admit, .offer = offer_cuda_call, .perform = release_or_record};
