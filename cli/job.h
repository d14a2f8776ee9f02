/* What check, sim, gpu and replay share: from a TARGET to a loaded protocol, and back to a trace.
 */
#ifndef CLI_JOB_H
#define CLI_JOB_H

#include "cli/command.h"
#include "cli/scenario.h"
#include "cli/target.h"
#include "sim/explore/check.h"
#include "sim/timing/simulate.h"
#include "traces/trace.h"

typedef struct Job {
    const Invocation *invocation;
    Report *report;
    Target target;
    Scenario scenario; /* zeroed for another kind of target */
    Trace trace;       /* likewise */
    Options options;   /* the command line's, over the scenario's */
    const char *protocol_path;
    Program *program;
    EventLog log; /* for the engine to fill */
} Job;

enum { TAKES_PROTOCOL = 1, TAKES_TRACE = 2 };

/* How a command runs its target. */
typedef struct JobPlan {
    unsigned takes; /* a scenario counts as a protocol */
    BuildKind build;
    void (*work)(Job *job);
    void (*sweep)(Job *job); /* in place of loading and work, if there is a sweep; may be null */
} JobPlan;

/* Another build of the job's loaded program, which the caller frees. */
Program *job_load_again(const Job *job, BuildKind build, Error *error);

/* With the limits and the sampling that the job's options ask for. */
CheckOptions job_check_options(const Job *job);
/* With their platform, what-ifs and limits. It borrows from the job. */
SimulateOptions job_simulate_options(const Job *job);

/* Loads the target, fills in the report's subject and does the work; or reports why not. */
Outcome job_run(const Invocation *invocation, const JobPlan *plan, Report *report);
/* The same for one point of a sweep, with its own options and report. */
void job_run_point(const Job *sweep, const JobPlan *plan, const Options *options, Report *report);

#endif
