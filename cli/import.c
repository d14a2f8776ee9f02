#include "cli/captures.h"
#include "traces/workload/capture_file.h"

static void write_capture(CaptureJob *job) {
    Report *report = job->report;
    const char *path = job->invocation->options.output;
    Error error = {0};
    if (path && !capture_write(path, &job->capture, &error)) {
        report_fail(report, &error);
        return;
    }
    report->verdict = VERDICT_NO_HAZARD_SEEN;
    report->is_conversion = true;
    report->summary = path ? "nothing was checked; `check` and `replay` take the new file"
                           : "nothing was checked, and without -o nothing was written";
    report->trace_file = pool_copy(&report->pool, path);
    report_add_number(report, NULL, "recorded time", UNIT_SECONDS, report->trace.recorded_time_s);
}

static Outcome run(const Invocation *invocation, Report *report) {
    static const CapturePlan plan = {.workload_flags = SELECTION_FLAGS | FLAG_BIT(FLAG_OUTPUT),
                                     .arrival_flags = FLAG_BIT(FLAG_OUTPUT),
                                     .keeps_clocks = true,
                                     .work = write_capture};
    return capture_job_run(invocation, &plan, report);
}

const Command import_command = {
    .name = "import",
    .operand = "TRACE...",
    .needs_operand = true,
    .takes_many = true,
    .summary = "convert a job's traces to one native file",
    .description =
        "A TRACE is a file, a folder or an archive, compressed or not. It is known by content:\n"
        "  PyTorch profiler (Kineto) JSON, with execution traces if there are any\n"
        "  PyTorch flight recorder dumps, as JSON or pickle\n"
        "  NCCL and RCCL debug logs\n"
        "  Nsight Systems SQLite exports\n"
        "  Chakra execution traces, and SimGrid time-independent traces\n"
        "  request arrivals, as CSV or JSON Lines\n"
        "check, replay, sim and view read these by themselves. Without -o it only says what is "
        "there.\n",
    .examples = {{"import traces/samples/ddp-2 -o job.jsonl.gz", "one file for a whole run"},
                 {"import traces/samples/moe-4 --ranks 0,1 -o part.jsonl", "only a part of it"}},
    .flags = SELECTION_FLAGS | FLAG_BIT(FLAG_OUTPUT),
    .run = run,
};
