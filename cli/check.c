#include "sim/explore/check.h"
#include "base/stopwatch.h"
#include "cli/capture_work.h"
#include "cli/ci_files.h"
#include "cli/output.h"
#include "cli/suite.h"

/* Those that mean nothing where a recording fixes the execution. */
#define SEARCH_FLAGS (FLAG_BIT(FLAG_SAMPLE) | FLAG_BIT(FLAG_OUTCOMES) | FLAG_BIT(FLAG_CHECKPOINT))

static void check(Job *job) {
    const Options *given = &job->options;
    if (job->target.kind == TARGET_TRACE && job->trace.header.origin == ORIGIN_GPU &&
        !options_refuse(given, SEARCH_FLAGS, "a trace from gpu", &job->report->error)) {
        report_fail(job->report, &job->report->error);
        return;
    }
    CheckOptions options = job_check_options(job);
    options.checkpoint = given->checkpoint;
    options.is_attended = true;
    options.lists_outcomes = options_have(given, FLAG_OUTCOMES);
    options.wants_clean_log = given->output != NULL;
    if (job->target.kind == TARGET_TRACE)
        check_trace(job->program, &job->trace, &options, job->report, &job->log);
    else
        check_program(job->program, &options, job->report, &job->log);
    if (job->report->is_anothers)
        return;
    expectation_judge(&job->scenario.expectation, given->samples == 0, job->report);
    output_write(job, ORIGIN_CHECK);
    output_keep_counterexample(job);
}

/* One of several, which leaves progress and Ctrl-C to their parent. -o is for a counterexample. */
static void check_in_suite(Job *job) {
    CheckOptions options = job_check_options(job);
    check_program(job->program, &options, job->report, &job->log);
    expectation_judge(&job->scenario.expectation, options.samples == 0, job->report);
    if (job->report->verdict == VERDICT_HAZARD)
        output_write(job, ORIGIN_CHECK);
    output_keep_counterexample(job);
}

static void check_operands(const Invocation *invocation, Report *report) {
    static const JobPlan plan = {
        .takes = TAKES_PROTOCOL | TAKES_TRACE, .build = BUILD_MODEL, .work = check};
    static const JobPlan suite_plan = {
        .takes = TAKES_PROTOCOL, .build = BUILD_MODEL, .work = check_in_suite};
    static const CapturePlan capture_plan = {.workload_flags =
                                                 SELECTION_FLAGS | INSPECTION_FLAGS | LIMIT_FLAGS,
                                             .arrival_flags = FLAG_BIT(FLAG_PARAM) | LIMIT_FLAGS,
                                             .work = capture_job_check};
    ScenarioSearch search = suite_search(invocation, &report->pool);
    if (is_suite(invocation, &search)) {
        suite_run(invocation, &search, &suite_plan, report);
    } else if (names_capture(invocation)) {
        capture_job_run(invocation, &capture_plan, report);
        suite_note_left_out(&search, report);
    } else {
        job_run(invocation, &plan, report);
    }
    scenario_search_free(&search);
}

static Outcome run(const Invocation *invocation, Report *report) {
    Error error = {0};
    if (!ci_files_are_usable(invocation, &error))
        return command_fail(report, &error);
    double start_s = seconds_now();
    check_operands(invocation, report);
    if (report->is_anothers)
        return OUTCOME_PRINTED;
    ci_files_write(invocation, seconds_now() - start_s, report);
    return OUTCOME_REPORT;
}

const Command check_command = {
    .name = "check",
    .operand = "TARGET",
    .needs_operand = true,
    .takes_many = true,
    .summary = "explore every schedule and report hazards",
    .description =
        "TARGET is a bundled protocol's name, a .c file, a scenario (.yaml) or traces.\n"
        "A .c file is code, and runs with your rights, also when a scenario names it.\n"
        "A folder of scenarios, or several, passes if each gets the verdict that it expects;\n"
        "limits then hold for each, and -o names a folder for the counterexamples.\n"
        "A job's traces (see `help import`) are checked for mismatches, stalls, deadlocks that\n"
        "the run escaped, and races where the format has addresses.\n"
        "A trace from `gpu` is checked by running the protocol against the recorded results,\n"
        "which finds a race even in a run that happened to pass.\n"
        "A trace from `check` or `sim` stands for its protocol, with its parameters and fabric.\n",
    .examples = {{"check finish-counter -p variant=early-notify", "find a race"},
                 {"check finish-counter -p ranks=8", "prove that the fix has none"},
                 {"check my_protocol.c --fabric ordered", "your own file, on another fabric"},
                 {"check scenarios/ -j 4 --junit junit.xml", "a folder of scenarios, for CI"},
                 {"check finish-counter -p ranks=16 --sample 10", "try some schedules, not all"},
                 {"check traces/samples/hang-skip-3", "find the rank that hung a job"}},
    .flags = RUN_FLAGS | SETUP_FLAGS | SEARCH_FLAGS | FLAG_BIT(FLAG_PROTOCOL) | SELECTION_FLAGS |
             INSPECTION_FLAGS | FLAG_BIT(FLAG_SEED) | FLAG_BIT(FLAG_MAX_EXECUTIONS) |
             FLAG_BIT(FLAG_MAX_STEPS) | FLAG_BIT(FLAG_SCENARIOS) | CI_FLAGS,
    .run = run,
};
