/*
 * What a user should know of a run's network before trusting its time: a change that no traffic
 * met, or a collective that a calibrated platform has no fitting measurement of.
 */
#ifndef SIM_TIMING_REMARKS_H
#define SIM_TIMING_REMARKS_H

#include "sim/timing/collective_cost.h"

/* A zeroed one is empty. */
typedef struct Remarks {
    VECTOR(const char *) lines; /* no two alike */
    Pool pool;
} Remarks;

/* `topology` has routed all the traffic of a run. */
void remark_on_idle_changes(Remarks *remarks, const Topology *topology, const WhatIf *what_if);
void remark_on_estimate(Remarks *remarks, const Platform *platform, const Collective *collective,
                        const CollectiveCost *cost);
void remarks_free(Remarks *remarks);

#endif
