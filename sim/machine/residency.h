/*
 * With a limit on multiprocessors, a block's first warp places the block when it starts, on any
 * multiprocessor with room. The first five do nothing for other agents, or without a limit.
 */
#ifndef SIM_MACHINE_RESIDENCY_H
#define SIM_MACHINE_RESIDENCY_H

#include "sim/machine/state.h"

bool has_room_to_start(Machine *machine, Agent *agent, Waiters **waiters);
void offer_placement(Machine *machine, Agent *agent, Offer *offer);
void list_placements(Machine *machine, Agent *agent, Alternatives *alternatives);
void take_multiprocessor(Machine *machine, Agent *agent, int32_t multiprocessor);
void leave_multiprocessor(Machine *machine, Agent *last_warp);

/* A stream's collective or message has a multiprocessor to itself. */
bool has_empty_multiprocessor(const Machine *machine, const Agent *agent);
void fill_multiprocessor(Machine *machine, Stream *stream);
/* If the stream fills one. */
void vacate_multiprocessor(Machine *machine, Stream *stream);

#endif
