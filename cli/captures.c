#include "cli/captures.h"

#include "cli/files.h"
#include "cli/output_path.h"
#include "cli/rules_file.h"
#include "cli/sweep.h"
#include "cli/target.h"
#include "traces/import/import.h"

bool names_capture(const Invocation *invocation) {
    for (size_t i = 0; i < invocation->operands.count; i++) {
        const char *word = invocation->operands.items[i];
        bool is_source = has_extension(word, ".c") || is_scenario_name(word);
        if (is_bundled_name(word) || (is_source && !is_folder(word)))
            return false;
        if (import_recognises(word))
            return true;
        if (file_exists(word) && !is_regular_file(word)) /* only one pipe can be looked into */
            return false;
    }
    return false;
}

static bool is_sweep(const CaptureJob *job) {
    return options_have(&job->invocation->options, FLAG_SWEEP);
}

static bool accepts_flags(const CaptureJob *job, FlagSet flags, const char *what, Error *error) {
    const Invocation *invocation = job->invocation;
    if (is_sweep(job))
        flags |= FLAG_BIT(FLAG_OUTPUT);
    return options_refuse(&invocation->options, ~(flags | COMMON_FLAGS | CI_FLAGS), what, error) ||
           error_remedy(error, "leave it out; `%s help %s` says what it is for", invocation->tool,
                        invocation->command->name);
}

/* A sweep makes its files' names from -o, and checks those. */
static bool output_spares(const CaptureJob *job, const char *input, Error *error) {
    const char *output = job->invocation->options.output;
    return !output || is_sweep(job) || !is_same_file(output, input) ||
           refuse_overwrite(output, "outside the traces' folder", error);
}

static bool read_capture(CaptureJob *job, const CapturePlan *plan, Error *error) {
    const Invocation *invocation = job->invocation;
    if (!accepts_flags(job, plan->workload_flags | plan->arrival_flags, "a recorded job's traces",
                       error))
        return false;
    for (size_t i = 0; i < invocation->operands.count; i++)
        if (!output_spares(job, invocation->operands.items[i], error) ||
            !require_path(invocation->operands.items[i], error))
            return false;
    const char *output = is_sweep(job) ? NULL : invocation->options.output;
    if (!output_path_is_usable(invocation, output, error) ||
        !sweep_flags_fit(invocation, &invocation->options, error) ||
        !import_paths(invocation->operands.items, invocation->operands.count, &job->capture, error))
        return false;
    for (size_t i = 0; i < job->capture.files.count; i++) {
        const CapturedFile *file = &job->capture.files.items[i];
        bool is_earlier_import = file->format == FORMAT_NATIVE && file->skipped;
        if (file->format != FORMAT_COUNT && !is_earlier_import &&
            !output_spares(job, file->name, error))
            return false;
    }
    if (capture_job_has_arrivals(job))
        return accepts_flags(job, plan->arrival_flags, "request arrivals", error);
    return accepts_flags(job, plan->workload_flags, "a recorded job's traces", error) &&
           capture_select(&job->capture, &invocation->options.selection, error);
}

/* Without --rules, a file in the first of the traces' folders that has one. */
static const char *find_rules(const CaptureJob *job) {
    const Invocation *invocation = job->invocation;
    if (invocation->options.rules)
        return pool_copy(&job->report->pool, invocation->options.rules);
    for (size_t i = 0; i < invocation->operands.count; i++) {
        const char *path =
            path_in(&job->report->pool, invocation->operands.items[i], RULES_FILE_NAME);
        if (is_regular_file(path)) {
            report_note(job->report, "The rules in %s were applied.", path);
            return path;
        }
    }
    return NULL;
}

static bool read_rules(CaptureJob *job, const CapturePlan *plan, Error *error) {
    const char *path = plan->workload_flags & FLAG_BIT(FLAG_RULES) ? find_rules(job) : NULL;
    return !path || (output_spares(job, path, error) &&
                     rules_read(path, &job->report->pool, &job->rules, error));
}

Outcome capture_job_run(const Invocation *invocation, const CapturePlan *plan, Report *report) {
    CaptureJob job = {.invocation = invocation, .report = report};
    Error error = {0};
    if (read_rules(&job, plan, &error) && read_capture(&job, plan, &error)) {
        rules_declare(&job.rules, &job.capture, report);
        if (!capture_job_has_arrivals(&job) && !plan->keeps_clocks)
            job.joined = workload_join(&job.capture.workloads.items[0]);
        report->trace = trace_facts_of(&job.capture, &report->pool);
        plan->work(&job);
    } else {
        report_fail(report, &error);
    }
    rules_free(&job.rules);
    joined_workload_free(&job.joined);
    capture_free(&job.capture);
    return OUTCOME_REPORT;
}
