#include "cli/capture_work.h"
#include "cli/output.h"
#include "cli/sweep.h"
#include "sim/explore/check.h"

static void replay(Job *job) {
    CheckOptions options = {.time_limit_s = job->options.time_limit_s,
                            .max_steps = job->options.max_steps,
                            .wants_clean_log = job->options.output != NULL};
    replay_trace(job->program, &job->trace, &options, job->report, &job->log);
    output_write(job, ORIGIN_CHECK);
}

static Outcome run(const Invocation *invocation, Report *report) {
    static const JobPlan plan = {.takes = TAKES_TRACE, .build = BUILD_MODEL, .work = replay};
    if (names_capture(invocation))
        return capture_job_run(invocation, &replay_plan, report);
    return job_run(invocation, &plan, report);
}

const Command replay_command = {
    .name = "replay",
    .operand = "TRACE...",
    .needs_operand = true,
    .takes_many = true,
    .summary = "run a counterexample or a recorded trace again, in its order",
    .description = "A job's traces (see `help import`) are replayed on SimGrid from their "
                   "dependencies. That gives\n"
                   "the step time, the critical path and the straggler, also under a --what-if.\n"
                   "Request arrivals are served under each batching policy of batch-padding, which "
                   "-p adjusts.\n"
                   "A file that -o wrote for a protocol names it, with its parameters and fabric.\n"
                   "The protocol's source must not have changed since.\n",
    .examples = {{"replay traces/samples/ddp-2", "where a training step's time went"},
                 {"replay traces/samples/ddp-2 --what-if bandwidth=0.5x",
                  "the same on a slower network"},
                 {"replay traces/samples/ddp-2 --sweep bandwidth=0.25x,0.5x,2x -o network",
                  "a table and a plot"},
                 {"replay race.jsonl", "a bundled protocol's trace"},
                 {"replay run.jsonl --protocol my_protocol.c", "a trace of your own file"}},
    .flags = RUN_FLAGS | CAPTURE_FLAGS | FLAG_BIT(FLAG_PARAM) | FLAG_BIT(FLAG_PLATFORM) |
             SWEEP_FLAGS | FLAG_BIT(FLAG_SEED) | FLAG_BIT(FLAG_PROTOCOL) | FLAG_BIT(FLAG_MAX_STEPS),
    .run = run,
};
