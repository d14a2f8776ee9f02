/* A workload whose ranks have been joined, and put on one clock. */
#ifndef SIM_WORKLOAD_JOINED_H
#define SIM_WORKLOAD_JOINED_H

#include "sim/workload/clocks.h"

typedef struct JoinedWorkload {
    const Workload *workload;
    Meetings meetings;
    ClockOffset *clocks;
} JoinedWorkload;

JoinedWorkload workload_join(Workload *workload);
void joined_workload_free(JoinedWorkload *joined);

#endif
