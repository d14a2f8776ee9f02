/* What the checks of one workload share. */
#ifndef SIM_INSPECT_INSPECTION_H
#define SIM_INSPECT_INSPECTION_H

#include "sim/inspect/inspect.h"
#include "sim/workload/dependencies.h"
#include "sim/workload/matching.h"

/* The check that made a finding. Each format of a run may show the same one again. */
typedef enum Cause { CAUSE_MISMATCH, CAUSE_STALL, CAUSE_LUCK, CAUSE_RACE, CAUSE_WILDCARD } Cause;

typedef struct Finding {
    Hazard hazard; /* its strings are in the report's pool */
    Cause cause;
    int variety; /* within the cause; equal where two formats show the same thing */
    bool is_certain;
    bool shows_stall;  /* the job is stuck because of it */
    const char *doubt; /* why a stall is only possible; the verdict is then inconclusive */
    const Workload *workload;
} Finding;

typedef VECTOR(Finding) FindingList;

typedef struct Inspection {
    const Capture *capture;
    const Workload *workload;
    const InspectOptions *options;
    Meetings meetings;
    Dependencies dependencies;
    Report *report;
    FindingList *findings; /* of all the capture's workloads */
    double deadline_s;     /* by seconds_now(); 0 for none */
    bool ran_out_of_time;
    int64_t executions; /* schedules that were run */
} Inspection;

/* The pointer lasts until the next finding is added. */
Finding *inspection_add(Inspection *inspection, Cause cause, HazardKind kind, bool is_certain);
/* For a check that has gathered its culprits in any order, in the findings from `first` on. */
void inspection_sort_culprits(Inspection *inspection, size_t first);
/* A check that is told so must stop; the verdict is then inconclusive at best. It reads a clock. */
bool inspection_is_out_of_time(Inspection *inspection);

/* Equal for the calls of one line, or, where that is unknown, of one name. */
Key site_key(const Activity *activity);
/* At the application's line if the trace has it, or else at the trace's own. */
Moment inspection_moment(const Inspection *inspection, uint32_t activity, const char *format, ...)
    PRINTF_LIKE(3, 4);

#endif
