/* Release and acquire patterns, as in the PTX memory model. */
#ifndef SIM_MACHINE_ORDERING_H
#define SIM_MACHINE_ORDERING_H

#include "sim/machine/state.h"

static inline bool order_acquires(ct_order order) {
    return order == CT_ACQUIRE || order >= CT_ACQ_REL;
}

static inline bool order_releases(ct_order order) {
    return order >= CT_RELEASE;
}

/* The agent's request reads write `index`: it acquires what that releases, now or at a fence. */
void acquire_through(Machine *machine, Agent *agent, Word *word, uint32_t index);
/* Fills in what the agent's request releases through a new write to the word. */
void release_through(Machine *machine, Agent *agent, const Word *word, Write *write);
/*
 * The hardware flushes a kernel's writes before its successor starts, and finishes its reads. So a
 * kernel's start acts as a release fence, and its end as an acquire fence, at system scope.
 */
void fence_at_kernel_start(Machine *machine, Agent *agent);
void fence_after_predecessor(Machine *machine, Agent *agent, const View *predecessor);
void fence_at_kernel_end(Machine *machine, Agent *agent);
void ordering_forget(Machine *machine, Agent *agent);

#endif
