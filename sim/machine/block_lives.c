#include "sim/machine/block_lives.h"

#include "sim/machine/markers.h"
#include "sim/machine/observe.h"

PoolBlock *block_at(const Rank *rank, Place place) {
    for (uint32_t i = 0; i < rank->pool_blocks.count; i++)
        if (places_overlap(rank->pool_blocks.items[i].place, place))
            return &rank->pool_blocks.items[i];
    return NULL;
}

void begin_block_life(Machine *machine, Agent *agent, PoolBlock *block) {
    bool starts_empty = machine->program->buffers.items[block->place.buffer].uninitialized;
    if (starts_empty && !block->written_in)
        block->written_in = heap_allocate(machine->heap, block->place.size * sizeof(uint32_t));
    if (starts_empty || block->other_work.count) {
        BlockLife life = {.began = agent->view.own, .earlier_work = marker_share(block->own_work)};
        for (uint32_t i = 0; i < block->other_work.count; i++) {
            view_join(machine->heap, &life.former_users, &block->other_work.items[i]->view);
            observe_cause(machine, block->other_work.items[i]->event);
        }
        LIST_PUSH(machine->heap, &block->lives, life);
    }
    markers_release(machine, &block->other_work);
    marker_assign(machine, &block->own_work, NULL);
}

void join_former_users(const Machine *machine, Place place, const View *accessor, View *view) {
    const PoolBlock *block = block_at(&machine->state->ranks[place.rank], place);
    if (!block || place.offset < block->place.offset ||
        place.offset + place.size > block->place.offset + block->place.size)
        return;
    for (uint32_t i = 0; i < block->lives.count; i++)
        if (view_covers(accessor, block->lives.items[i].began))
            view_join(machine->heap, view, &block->lives.items[i].former_users);
}

/* Old work may hear from the host while it runs, so in doubt a read is old and a write is new. */
static uint32_t life_of(const PoolBlock *block, const View *view, bool is_write) {
    uint32_t number = block->lives.count;
    for (; number > 0; number--) {
        const BlockLife *life = &block->lives.items[number - 1];
        if (view_covers(view, life->began) &&
            (is_write || !life->earlier_work || life->earlier_work->is_reached))
            break;
    }
    return number;
}

/* The part of the place in a block that keeps track of writes; else empty. */
static Place tracked_part(const PoolBlock *block, Place place) {
    if (!block->written_in || !places_overlap(block->place, place))
        return (Place){0};
    uint32_t end = place.offset + place.size;
    uint32_t block_end = block->place.offset + block->place.size;
    place.offset = place.offset > block->place.offset ? place.offset : block->place.offset;
    place.size = (end < block_end ? end : block_end) - place.offset;
    return place;
}

void note_write_in_life(const Machine *machine, Place place, const View *writer) {
    const Rank *rank = &machine->state->ranks[place.rank];
    for (uint32_t i = 0; i < rank->pool_blocks.count; i++) {
        const PoolBlock *block = &rank->pool_blocks.items[i];
        Place part = tracked_part(block, place);
        uint32_t life = part.size ? life_of(block, writer, true) : 0;
        for (uint32_t byte = 0; byte < part.size; byte++)
            block->written_in[part.offset - block->place.offset + byte] = life;
    }
}

bool is_left_from_earlier_life(const Machine *machine, Place place, const View *reader) {
    const Rank *rank = &machine->state->ranks[place.rank];
    for (uint32_t i = 0; i < rank->pool_blocks.count; i++) {
        const PoolBlock *block = &rank->pool_blocks.items[i];
        Place part = tracked_part(block, place);
        uint32_t life = part.size ? life_of(block, reader, false) : 0;
        for (uint32_t offset = part.offset; offset < part.offset + part.size; offset++)
            if (block->written_in[offset - block->place.offset] < life &&
                !program_is_padding(machine->program, (Place){part.rank, part.buffer, offset, 1}))
                return true;
    }
    return false;
}
