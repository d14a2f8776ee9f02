/* The `check` and `replay` commands' work: each fills in the verdict, findings and figures. */
#ifndef SIM_EXPLORE_CHECK_H
#define SIM_EXPLORE_CHECK_H

#include "program/program.h"
#include "report/report.h"
#include "traces/trace.h"

/* What tells two clean checks apart. */
typedef struct Proof {
    Key outcome;
    uint64_t states, contended_objects;
} Proof;

/* Zero means no limit, or the default. */
typedef struct CheckOptions {
    double time_limit_s;
    uint64_t max_executions;
    uint64_t max_steps; /* in one execution */
    uint64_t samples;   /* run this many random schedules instead of all */
    uint64_t seed;
    uint64_t jobs;          /* cores to use */
    const char *checkpoint; /* a file to carry on from, and to keep an unfinished search in */
    /* This is the user's own command: it shows progress, heeds Ctrl-C and joins an MPI job. */
    bool is_attended;
    Proof *proof; /* unless null, filled in if no hazard is found */
    bool lists_outcomes;
    bool wants_clean_log; /* log an execution even when there is no hazard */
} CheckOptions;

/* `log` receives the counterexample. Its strings belong to the program. */
void check_program(const Program *program, const CheckOptions *options, Report *report,
                   EventLog *log);

/* The program must have been loaded as the trace's header says. */
void check_trace(const Program *program, const Trace *trace, const CheckOptions *options,
                 Report *report, EventLog *log);
void replay_trace(const Program *program, const Trace *trace, const CheckOptions *options,
                  Report *report, EventLog *log);

#endif
