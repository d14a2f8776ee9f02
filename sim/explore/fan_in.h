/*
 * Puts declared symmetry to use, without trusting it.
 *
 * At a fan-in, all that can happen is that one thread receives from any of n symmetric ranks. The
 * n rotations of their order put every sender in every position. If the thread does the same in all
 * of them, up to the last receive, then by induction it does so in all n! orders, and the rotations
 * stand for those.
 */
#ifndef SIM_EXPLORE_FAN_IN_H
#define SIM_EXPLORE_FAN_IN_H

#include "sim/explore/menu.h"

/*
 * `options` are those of the machine's state, and `snapshot` holds it. The machine is left in that
 * state, with `observer`. The answer means nothing if the worker runs out of time.
 */
FanIn examine_fan_in(Worker *worker, Menu *menu, const StepOptions *options,
                     const Snapshot *snapshot, const Observer *observer);

/* The option that follows `sender` in a rotation. */
Step next_in_rotation(const StepOptions *options, int32_t sender);

#endif
