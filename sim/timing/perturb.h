/* Applies a what-if's speeds, delays and jitter to the steps of a protocol. */
#ifndef SIM_TIMING_PERTURB_H
#define SIM_TIMING_PERTURB_H

#include "sim/machine/machine.h"
#include "sim/timing/collective.h"

/* A zeroed one can be closed. */
typedef struct Perturbation {
    const WhatIf *what_if;
    Machine *machine;
    uint64_t seed;
    /* Which items of the what-if's lists have applied to a step. */
    bool *delays_applied, *code_delays_applied, *kernels_applied, *rank_speeds_applied;
    bool saw_work, saw_collective, algorithm_applied;
    VECTOR(SourceLine) last_lines; /* by actor */
    VECTOR(const char *) names;    /* of the kernels and functions seen, to suggest one */
} Perturbation;

/* Fails if the what-if cannot apply to this protocol, as far as that shows before a run. */
bool perturbation_open(Perturbation *perturbation, const WhatIf *what_if, Machine *machine,
                       uint64_t seed, Error *error);
/* After a run: fails if a change found nothing to act on. */
bool perturbation_was_applied(const Perturbation *perturbation, Error *error);
void perturbation_close(Perturbation *perturbation);

/* How long the actor is held before its next step. */
double perturb_pause(Perturbation *perturbation, ActorId actor, const Offer *offer);
/* What a step's delay becomes. `work_s` of it depends on the speed of compute. */
double perturb_delay(Perturbation *perturbation, ActorId actor, const Offer *offer, double delay_s,
                     double work_s);
/* The network applies the algorithm; this only notes whether it could. */
void perturb_note_collective(Perturbation *perturbation, const Collective *collective);

#endif
