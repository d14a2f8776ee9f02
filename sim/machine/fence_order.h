/*
 * Fence-SC order is the order of execution, and the search tries each. But a fence that leads to
 * this one through reads always runs first. Across one read PTX agrees, or that read would precede
 * its write. Across more it lets the fence come second, so such a fence is not followed.
 */
#ifndef SIM_MACHINE_FENCE_ORDER_H
#define SIM_MACHINE_FENCE_ORDER_H

#include "sim/machine/state.h"

/* The agent's request is a sequentially consistent fence, which comes last in that order. */
void follow_earlier_fences(Machine *machine, Agent *agent);
/* The agent has read write `index`, so the fences that led to that write now lead to the agent. */
void relay_fences(Machine *machine, const Agent *agent, const Word *word, uint32_t index);

#endif
