#include "sim/workload/joined.h"

JoinedWorkload workload_join(Workload *workload) {
    JoinedWorkload joined = {.workload = workload};
    meetings_find(workload, &joined.meetings);
    joined.clocks = clocks_align(workload, &joined.meetings);
    return joined;
}

void joined_workload_free(JoinedWorkload *joined) {
    meetings_free(&joined->meetings);
    free(joined->clocks);
    *joined = (JoinedWorkload){0};
}
