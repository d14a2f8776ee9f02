/* Checks, replays and serves a job's traces, once cli/captures.h has read them. */
#ifndef CLI_CAPTURE_WORK_H
#define CLI_CAPTURE_WORK_H

#include "cli/captures.h"
#include "sim/serving/serving.h"

/* From -p. It lasts as long as the report. */
ServingOptions capture_job_serving(const CaptureJob *job, bool is_check);

void capture_job_check(CaptureJob *job);
/* `replay` and `sim` do the same with a job's traces. */
extern const CapturePlan replay_plan;

#endif
