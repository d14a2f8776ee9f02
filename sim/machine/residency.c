#include "sim/machine/residency.h"

#include "sim/machine/actors.h"

static bool is_limited(const Machine *machine, const Agent *agent) {
    return machine->program->multiprocessors && agent->name.kind == AGENT_WARP;
}

static bool places_block(const Machine *machine, const Agent *agent) {
    return is_limited(machine, agent) && agent->name.warp == 0;
}

static Block *block_of(const Agent *warp) {
    return &warp->kernel->blocks[warp->name.block];
}

/* Multiprocessors with equal loads are alike, so only the first of them counts. -1 for no more. */
static int32_t next_with_room(const Machine *machine, const Agent *agent, int32_t from) {
    const int32_t *loads = rank_of(machine, agent)->resident_warps;
    for (int32_t i = from; i < machine->program->multiprocessors; i++) {
        int32_t twin = 0;
        while (loads[twin] != loads[i])
            twin++;
        if (twin == i &&
            loads[i] + agent->kernel->launch.warps <= machine->program->warps_per_multiprocessor)
            return i;
    }
    return -1;
}

bool has_room_to_start(Machine *machine, Agent *agent, Waiters **waiters) {
    if (!is_limited(machine, agent))
        return true;
    if (agent->name.warp > 0) {
        *waiters = &block_of(agent)->waiters;
        return block_of(agent)->is_placed;
    }
    *waiters = &rank_of(machine, agent)->gpu_waiters;
    return next_with_room(machine, agent, 0) >= 0;
}

void offer_placement(Machine *machine, Agent *agent, Offer *offer) {
    if (!places_block(machine, agent))
        return;
    offer->object = OBJECT_ALWAYS_CONTENDED;
    offer->natural_choice = next_with_room(machine, agent, 0);
}

void list_placements(Machine *machine, Agent *agent, Alternatives *alternatives) {
    if (!places_block(machine, agent)) {
        VECTOR_PUSH(alternatives, (Alternative){0});
        return;
    }
    for (int32_t i = -1; (i = next_with_room(machine, agent, i + 1)) >= 0;)
        VECTOR_PUSH(alternatives, (Alternative){.choice = i});
}

void take_multiprocessor(Machine *machine, Agent *agent, int32_t multiprocessor) {
    if (!places_block(machine, agent))
        return;
    Block *block = block_of(agent);
    block->is_placed = true;
    block->multiprocessor = multiprocessor;
    rank_of(machine, agent)->resident_warps[multiprocessor] += (int32_t)agent->kernel->launch.warps;
    wake_all(machine, &block->waiters);
}

void leave_multiprocessor(Machine *machine, Agent *last_warp) {
    Block *block = block_of(last_warp);
    if (!block->is_placed)
        return;
    Rank *rank = rank_of(machine, last_warp);
    rank->resident_warps[block->multiprocessor] -= (int32_t)last_warp->kernel->launch.warps;
    block->multiprocessor = 0;
    wake_all(machine, &rank->gpu_waiters);
}

/* Their number if none is empty. */
static int32_t first_empty(const Machine *machine, const Agent *agent) {
    int32_t index = 0;
    while (index < machine->program->multiprocessors &&
           rank_of(machine, agent)->resident_warps[index])
        index++;
    return index;
}

bool has_empty_multiprocessor(const Machine *machine, const Agent *agent) {
    return first_empty(machine, agent) < machine->program->multiprocessors;
}

void fill_multiprocessor(Machine *machine, Stream *stream) {
    int32_t index = first_empty(machine, stream->agent);
    rank_of(machine, stream->agent)->resident_warps[index] =
        machine->program->warps_per_multiprocessor;
    stream->filled_multiprocessor = index + 1;
}

void vacate_multiprocessor(Machine *machine, Stream *stream) {
    if (stream->filled_multiprocessor)
        rank_of(machine, stream->agent)->resident_warps[stream->filled_multiprocessor - 1] = 0;
    stream->filled_multiprocessor = 0;
}
