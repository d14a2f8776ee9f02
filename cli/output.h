/* The trace that a job writes, and the command that takes it further. */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include "cli/job.h"

/* Refuses an -o that cannot be written, or would replace an input. It changes no file. */
bool output_is_usable(const Job *job, Error *error);

/* Writes the job's log to -o, if that was given. After a hazard, it suggests the next command. */
void output_write(Job *job, TraceOrigin origin);

/* Keeps the counterexample of a check without -o, so that the report can say how to replay it. */
void output_keep_counterexample(Job *job);

/* Keeps a run of the GPU in the cache. Null, after a note, if it cannot. */
const char *output_keep_disagreement(Job *job, const EventLog *log);

#endif
