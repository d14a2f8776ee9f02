#include "sim/mutate/mutate.h"
#include "cli/output.h"

static void mutate(Job *job) {
    const Options *given = &job->options;
    MutateOptions options = {.check = {.time_limit_s = given->time_limit_s,
                                       .max_executions = given->max_executions,
                                       .max_steps = given->max_steps,
                                       .wants_clean_log = given->output != NULL},
                             .jobs = given->jobs};
    Report *report = job->report;
    Verdict unweakened = mutate_program(job->program, &options, report, &job->log);
    /* A scenario states the verdict of the protocol as it is. */
    Verdict verdict = report->verdict;
    report->verdict = unweakened;
    expectation_judge(&job->scenario.expectation, true, report);
    report->verdict = verdict;
    output_write(job, ORIGIN_CHECK);
    output_keep_counterexample(job);
}

static Outcome run(const Invocation *invocation, Report *report) {
    static const JobPlan plan = {.takes = TAKES_PROTOCOL, .build = BUILD_MODEL, .work = mutate};
    return job_run(invocation, &plan, report);
}

const Command mutate_command = {
    .name = "mutate",
    .operand = "TARGET",
    .needs_operand = true,
    .summary = "weaken each ordering in turn and say which are needed",
    .description =
        "TARGET is a bundled protocol's name, a .c file or a scenario (.yaml), and must verify.\n"
        "Each fence, barrier, sync and wait is dropped, each order relaxed and each scope\n"
        "narrowed, one at a time, and the result is checked. `not needed` holds for that one\n"
        "change and these parameters. --time-limit covers the whole run.\n",
    .examples = {{"mutate bugs/nccl-relaxed-chain", "see why each link of a chain is there"},
                 {"mutate my_protocol.c -p ranks=3 -j 4", "what can go from your own file"},
                 {"mutate my_protocol.c --fabric ordered", "what an ordered fabric would save"}},
    .flags = RUN_FLAGS | SETUP_FLAGS | FLAG_BIT(FLAG_MAX_EXECUTIONS) | FLAG_BIT(FLAG_MAX_STEPS),
    .run = run,
};
