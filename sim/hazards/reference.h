/*
 * The steps that all schedulers are built from, and the reference schedule: ranks in lockstep, and
 * asynchronous work done at once.
 */
#ifndef SIM_HAZARDS_REFERENCE_H
#define SIM_HAZARDS_REFERENCE_H

#include "sim/machine/machine.h"

void schedule_copy(Schedule *copy, const Schedule *schedule);
/* Takes the step and appends it to the trail. */
void take_step(Machine *machine, Schedule *trail, Step step);
/* The same for the actor's natural choice. False if the actor has no step. */
bool take_natural_step(Machine *machine, Schedule *trail, ActorId actor);
/* Puts back in line every actor that a scheduler has been handed and has not moved. */
void requeue_all(Machine *machine);
/* Goes on from the present state until no step is left. */
void run_reference(Machine *machine, Schedule *trail);

bool has_possible_step(Machine *machine);
/* Whether the actor, which has a step, may take it with that choice. */
bool has_alternative(Machine *machine, Step step, Alternatives *scratch);

#endif
