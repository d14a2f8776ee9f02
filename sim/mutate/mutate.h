/* The `mutate` command's work: checks a protocol, and then each weakening of it. */
#ifndef SIM_MUTATE_MUTATE_H
#define SIM_MUTATE_MUTATE_H

#include "sim/explore/check.h"

typedef struct MutateOptions {
    CheckOptions check; /* its time limit covers everything; the others apply to each check */
    size_t jobs;        /* 0 for one */
} MutateOptions;

/*
 * Returns the verdict of the protocol as it is. Unless that is verified, nothing is weakened, and
 * the report and the log are those of check_program.
 */
Verdict mutate_program(const Program *program, const MutateOptions *options, Report *report,
                       EventLog *log);

#endif
