/* `replay` and `sim` of a job's traces. docs/replay.md describes the method. */
#ifndef SIM_REPLAY_REPLAY_H
#define SIM_REPLAY_REPLAY_H

#include "report/report.h"
#include "sim/replay/critical_path.h"
#include "sim/timing/what_if.h"
#include "sim/workload/joined.h"

typedef struct ReplayOptions {
    /* Times transfers by their sizes there. If null, only those that have no recorded time. */
    const char *platform;
    const WhatIf *what_if;
    double time_limit_s; /* 0 for none */
    uint64_t seed;       /* of the what-if's jitter */
} ReplayOptions;

/* Adds figures and assumptions, and changes the verdict only if it cannot finish. */
void replay_workload(const JoinedWorkload *joined, const ReplayOptions *options, Report *report);

/* What a picture wants of a replay, in which the ranks start as they did. Null is not wanted. */
typedef struct ReplaySketch {
    Span *calls, *runs; /* both or neither; by activity, its replayed times from 0 */
    CriticalPath *path;
} ReplaySketch;

bool replay_sketch(const JoinedWorkload *joined, ReplaySketch sketch, Error *error);

#endif
