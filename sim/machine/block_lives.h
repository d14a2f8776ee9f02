/*
 * A pool's block is a new tensor each time that it is handed out. An access belongs to the latest
 * life whose ct_alloc it is ordered after, so work that was queued earlier keeps its own.
 */
#ifndef SIM_MACHINE_BLOCK_LIVES_H
#define SIM_MACHINE_BLOCK_LIVES_H

#include "sim/machine/state.h"

/* Null if the place is in no block that has ever been handed out. */
PoolBlock *block_at(const Rank *rank, Place place);

/* For a block that is handed out again, once the work that it waited for is done. */
void begin_block_life(Machine *machine, Agent *agent, PoolBlock *block);

/* Joins in the work that the allocator waited for. It counts for accesses to that place only. */
void join_former_users(const Machine *machine, Place place, const View *accessor, View *view);

void note_write_in_life(const Machine *machine, Place place, const View *writer);
/* Whether the place, in an `.uninitialized` pool, holds bytes that only an earlier life wrote. */
bool is_left_from_earlier_life(const Machine *machine, Place place, const View *reader);

#endif
