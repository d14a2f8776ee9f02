/* What a collective costs under a what-if, by the model or by the platform's measurements. */
#ifndef SIM_TIMING_COLLECTIVE_COST_H
#define SIM_TIMING_COLLECTIVE_COST_H

#include "sim/timing/collective.h"

/* The plan's flows pass, and then the delay. */
typedef struct CollectiveCost {
    Plan plan;
    double delay_s;
    const CollectiveTimes *measured; /* the platform's table for it, if any */
    const CollectiveTimes *borrowed; /* else that for other counts which gave its overhead */
} CollectiveCost;

/*
 * `measured_on` is the topology that the platform's tables of times belong to. `latencies_s` has an
 * element for each table, zeroed at first, and keeps what is costly to work out again.
 */
CollectiveCost collective_cost(Topology *topology, Topology *measured_on, double *latencies_s,
                               const WhatIf *what_if, const Collective *collective);

#endif
