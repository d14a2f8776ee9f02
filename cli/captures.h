/* What import, check, replay, sim and view share: from the operands to a job's traces. */
#ifndef CLI_CAPTURES_H
#define CLI_CAPTURES_H

#include "cli/command.h"
#include "sim/inspect/rules.h"
#include "sim/replay/replay.h"

typedef struct CaptureJob {
    const Invocation *invocation;
    Report *report;
    Capture capture;       /* the part that --step and --ranks select */
    JoinedWorkload joined; /* of its first workload; zeroed for arrivals, and when not asked for */
    Rules rules;           /* already applied to the capture's accesses */
} CaptureJob;

typedef struct CapturePlan {
    /* The command's flags that apply to a job's traces, and those that apply to arrivals. */
    FlagSet workload_flags, arrival_flags;
    bool keeps_clocks; /* the times stay as they were recorded */
    void (*work)(CaptureJob *job);
} CapturePlan;

/* Whether the operands are traces of a job or of requests, and not a protocol or its trace. */
bool names_capture(const Invocation *invocation);
/* Reads the traces, fills in the report's facts and does the work; or reports why not. */
Outcome capture_job_run(const Invocation *invocation, const CapturePlan *plan, Report *report);

static inline bool capture_job_has_arrivals(const CaptureJob *job) {
    return job->capture.workloads.count == 0;
}

#endif
