#include "cli/job.h"

#include "cli/arguments.h"
#include "cli/output.h"
#include "cli/sweep.h"
#include "cli/trace_program.h"
#include "cli/traffic.h"
#include "sim/hazards/subject.h"

static bool accepts_target(const Job *job, const JobPlan *plan, Error *error) {
    const Invocation *invocation = job->invocation;
    const char *command = invocation->command->name;
    bool is_trace = job->target.kind == TARGET_TRACE;
    if (!(plan->takes & (is_trace ? TAKES_TRACE : TAKES_PROTOCOL))) {
        const char *what = is_trace                              ? "a trace"
                           : job->target.kind == TARGET_SCENARIO ? "a scenario"
                                                                 : "a protocol";
        error_set(error, "%s takes %s, and '%s' is %s", command,
                  is_trace ? "a protocol or a scenario" : "a trace", invocation->operand, what);
        return error_remedy(error, is_trace ? "use `check` or `replay` on a trace"
                                            : "write a trace first, with -o on check, sim or gpu");
    }
    const Options *options = &invocation->options;
    if (!options_refuse(options, SELECTION_FLAGS | INSPECTION_FLAGS,
                        is_trace ? "a protocol's trace" : "a protocol", error))
        return error_remedy(error, options_have(options, FLAG_RANKS) && !is_trace
                                       ? "to set a protocol's size, write -p ranks=N"
                                       : "it is for the traces of a recorded job; leave it out");
    FlagSet changes = SETUP_FLAGS | SWEEP_FLAGS | FLAG_BIT(FLAG_PLATFORM) | FLAG_BIT(FLAG_WHAT_IF) |
                      FLAG_BIT(FLAG_PAYLOAD) | FLAG_BIT(FLAG_TIMED);
    if (is_trace)
        return options_refuse(options, changes, "a trace", error) ||
               error_remedy(error, "a trace fixes the parameters and the fabric; to change them, "
                                   "name the protocol instead");
    return options_refuse(options, FLAG_BIT(FLAG_PROTOCOL), "a protocol or scenario", error) ||
           error_remedy(error, "it names the source of a trace; leave it out");
}

static bool read_target(Job *job, Error *error) {
    const char *path = job->target.path;
    if (job->target.kind == TARGET_SCENARIO && !scenario_read(path, &job->scenario, error))
        return false;
    job->options = scenario_merge(&job->scenario, &job->invocation->options);
    if (job->target.kind != TARGET_TRACE) {
        job->protocol_path =
            job->target.kind == TARGET_SCENARIO ? job->scenario.protocol_path : path;
        return true;
    }
    if (!trace_read(path, &job->trace, error))
        return false;
    job->protocol_path =
        trace_program_find(&job->trace, job->options.protocol, &job->report->pool, error);
    return job->protocol_path != NULL;
}

static bool load_program(Job *job, BuildKind build, Error *error) {
    if (job->target.kind == TARGET_TRACE) {
        job->program = trace_program_load(&job->trace, job->protocol_path, build, error);
        return job->program != NULL;
    }
    const Options *given = &job->options;
    ProgramOptions options = {.path = job->protocol_path,
                              .kind = build,
                              .settings = given->settings.items,
                              .setting_count = given->settings.count};
    job->program = given->traffic ? traffic_program_load(&options, given->traffic, given->output,
                                                         job->report, error)
                                  : program_load(&options, error);
    if (job->program && options_have(&job->options, FLAG_FABRIC))
        job->program->fabric = job->options.fabric;
    if (!job->program || !options_have(given, FLAG_PAYLOAD))
        return job->program != NULL;
    report_add_number(job->report, "payload", "payload", UNIT_FACTOR, given->payload_factor);
    return program_scale_payloads(job->program, given->payload_factor, error);
}

Program *job_load_again(const Job *job, BuildKind build, Error *error) {
    if (job->target.kind == TARGET_TRACE)
        return trace_program_load(&job->trace, job->protocol_path, build, error);
    const Options *given = &job->options;
    Program *program =
        program_load(&(ProgramOptions){job->protocol_path, build, given->settings.items,
                                       given->settings.count, &job->program->traffic},
                     error);
    if (program)
        program->fabric = job->program->fabric;
    return program;
}

CheckOptions job_check_options(const Job *job) {
    const Options *given = &job->options;
    return (CheckOptions){.time_limit_s = given->time_limit_s,
                          .max_executions = given->max_executions,
                          .max_steps = given->max_steps,
                          .samples = given->samples,
                          .seed = given->seed,
                          .jobs = given->jobs};
}

SimulateOptions job_simulate_options(const Job *job) {
    const Options *given = &job->options;
    return (SimulateOptions){.platform = given->platform,
                             .what_if = &given->what_if,
                             .time_limit_s = given->time_limit_s,
                             .max_steps = given->max_steps,
                             .seed = given->seed};
}

static bool load_and_work(Job *job, const JobPlan *plan, Error *error) {
    if (!load_program(job, plan->build, error))
        return false;
    report_set_subject(job->report, job->program);
    traffic_describe(job->program, job->report);
    plan->work(job);
    event_log_free(&job->log);
    program_free(job->program);
    return true;
}

void job_run_point(const Job *sweep, const JobPlan *plan, const Options *options, Report *report) {
    Job job = *sweep;
    job.options = *options;
    job.report = report;
    Error error = {0};
    if (!load_and_work(&job, plan, &error))
        report_fail(report, &error);
}

Outcome job_run(const Invocation *invocation, const JobPlan *plan, Report *report) {
    Job job = {.invocation = invocation, .report = report};
    Error error = {0};
    bool is_read = has_one_operand(invocation, &error) &&
                   target_find(invocation->operand, &report->pool, &job.target, &error) &&
                   accepts_target(&job, plan, &error) && read_target(&job, &error) &&
                   sweep_flags_fit(invocation, &job.options, &error);
    if (is_read && plan->sweep && job.options.sweep.count)
        plan->sweep(&job);
    else if (!is_read || !output_is_usable(&job, &error) || !load_and_work(&job, plan, &error))
        report_fail(report, &error);
    options_free(&job.options);
    trace_free(&job.trace);
    scenario_free(&job.scenario);
    return OUTCOME_REPORT;
}
