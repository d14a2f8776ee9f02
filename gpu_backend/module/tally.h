/* The counts of a series of runs, and what the report says of them. */
#ifndef GPU_BACKEND_MODULE_TALLY_H
#define GPU_BACKEND_MODULE_TALLY_H

#include "gpu_backend/gpu.h"
#include "gpu_backend/module/run.h"

typedef VECTOR(double) Durations;

typedef struct Tally {
    Delays delays;
    uint64_t runs, failed_runs, full_timeouts;
    uint64_t expired_holds; /* runs in a row */
    uint32_t expired_order; /* that the last of those was steered into */
    Durations passed, failed;
    const char *cut_short; /* why there are fewer runs than asked for */
    int most_threads;
} Tally;

void tally_add(Tally *tally, const Run *run, bool failed, bool is_counted);
/* Sets the summary, the figures of the first series, and the verdict unless there is a hazard. */
void tallies_report(Tally *tallies, size_t count, const GpuOptions *options, const char *device,
                    Report *report);

#endif
