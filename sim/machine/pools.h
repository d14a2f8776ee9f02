/* The caching allocator. Reuse orders nothing: races between a block's lives are ordinary races. */
#ifndef SIM_MACHINE_POOLS_H
#define SIM_MACHINE_POOLS_H

#include "sim/machine/state.h"

/* Stops a host thread whose request names a freed block, and returns false. */
bool refuse_freed_memory(Machine *machine, Agent *agent);
/* What the second step of the agent's ct_alloc waits for. */
const Markers *work_before_reuse(const Machine *machine, const Agent *agent);

#endif
