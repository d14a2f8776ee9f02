/*
 * Draws random executions, by priorities: see docs/sampling.md. Each depends on the program, the
 * seed and its index, and nothing else.
 */
#ifndef SIM_EXPLORE_SAMPLER_H
#define SIM_EXPLORE_SAMPLER_H

#include "sim/machine/machine.h"

typedef struct Sampler Sampler;

Sampler *sampler_create(Machine *machine);
void sampler_free(Sampler *sampler);

/* The machine has just been restarted. */
void sampler_begin(Sampler *sampler, uint64_t seed, uint64_t index);
/* The step that the caller is to take. False when the execution has none left. */
bool sampler_next(Sampler *sampler, Step *step);

#endif
