#include "cli/capture_work.h"

#include "cli/files.h"
#include "cli/sweep.h"
#include "sim/inspect/inspect.h"

static ServingOptions serving_of(const Options *options, bool is_check, Pool *pool) {
    size_t count = options->settings.count;
    ServingSetting *settings = pool_allocate(pool, count, sizeof *settings);
    for (size_t i = 0; i < count; i++)
        settings[i] =
            (ServingSetting){options->settings.items[i].name, options->settings.items[i].value};
    return (ServingOptions){settings, count, is_check};
}

ServingOptions capture_job_serving(const CaptureJob *job, bool is_check) {
    return serving_of(&job->invocation->options, is_check, &job->report->pool);
}

static void select_for_inspection(const CaptureJob *job, InspectOptions *how) {
    const Selection *selection = &job->invocation->options.selection;
    if (selection->ranks.count == 0)
        return;
    for (size_t i = 0; i < job->capture.workloads.count; i++)
        if (job->capture.workloads.items[i].ranks.count > how->selected_count)
            how->selected_count = job->capture.workloads.items[i].ranks.count;
    bool *is_selected = pool_allocate(&job->report->pool, how->selected_count, sizeof(bool));
    for (size_t i = 0; i < selection->ranks.count; i++) {
        RankRange range = selection->ranks.items[i];
        for (int32_t rank = range.first; rank <= range.last && (size_t)rank < how->selected_count;
             rank++)
            is_selected[rank] = true;
    }
    how->is_selected = is_selected;
}

static void inspect(const CaptureJob *job, Report *report) {
    const Options *options = &job->invocation->options;
    InspectOptions how = {.is_running = options_have(options, FLAG_RUNNING),
                          .time_limit_s = options->time_limit_s,
                          .is_strict = options_have(options, FLAG_STRICT),
                          .rules = job->rules.path ? &job->rules : NULL};
    select_for_inspection(job, &how);
    inspect_capture(&job->capture, &how, report);
    rules_note_unused(&job->rules, report);
}

void capture_job_check(CaptureJob *job) {
    ServingOptions serving = capture_job_serving(job, true);
    if (capture_job_has_arrivals(job))
        serving_run(&job->capture, &serving, job->report);
    else
        inspect(job, job->report);
}

/* A replay's exit code must not say that all is well with a job that `check` faults. */
static void take_findings(const CaptureJob *job) {
    Report *report = job->report;
    inspect(job, report);
    report->figures.count = 0;
    if (report->verdict == VERDICT_HAZARD)
        return;
    if (report->verdict == VERDICT_INCONCLUSIVE || report->possible_hazards.count)
        report_note(report, "`check` has more to say: %s", report->summary);
    report->assumptions.count = 0;
    report->verdict = VERDICT_NO_HAZARD_SEEN;
}

/* Only the best format is replayed, since the others show the same operations. */
static void note_formats_left_out(const CaptureJob *job) {
    const char *best = job->report->trace.format;
    Text others = {0};
    for (size_t i = 1; i < job->capture.workloads.count; i++)
        text_append(&others, "%s%s", i > 1 ? ", " : "",
                    name_of(&format_names, job->capture.workloads.items[i].format));
    if (others.length)
        report_assume(job->report,
                      "The times and counts come from the %s files. The others (%s) were only "
                      "checked for hazards.",
                      best, text_string(&others));
    text_free(&others);
}

static void replay_with(const CaptureJob *job, const Options *options, Report *report) {
    if (capture_job_has_arrivals(job)) {
        ServingOptions serving = serving_of(options, false, &report->pool);
        serving_run(&job->capture, &serving, report);
        return;
    }
    ReplayOptions how = {.platform = options->platform,
                         .what_if = &options->what_if,
                         .time_limit_s = options->time_limit_s,
                         .seed = options->seed};
    replay_workload(&job->joined, &how, report);
}

/* The traces were read and checked once, before the points' processes began. */
static void replay_point(const void *context, const Options *options, Report *report) {
    const CaptureJob *job = context;
    report->verdict = VERDICT_NO_HAZARD_SEEN;
    report->trace = job->report->trace;
    replay_with(job, options, report);
    report->trace = (TraceFacts){0};
}

static bool reads(const void *context, const char *path) {
    const CaptureJob *job = context;
    bool is_input = job->rules.path && is_same_file(path, job->rules.path);
    for (size_t i = 0; i < job->invocation->operands.count; i++)
        is_input |= is_same_file(path, job->invocation->operands.items[i]);
    for (size_t i = 0; i < job->capture.files.count; i++)
        is_input |= job->capture.files.items[i].format != FORMAT_COUNT &&
                    is_same_file(path, job->capture.files.items[i].name);
    return is_input;
}

static void replay(CaptureJob *job) {
    const Options *options = &job->invocation->options;
    if (!capture_job_has_arrivals(job)) {
        take_findings(job);
        note_formats_left_out(job);
    }
    if (!options_have(options, FLAG_SWEEP)) {
        replay_with(job, options, job->report);
        return;
    }
    sweep_perform(&(SweepPlan){.invocation = job->invocation,
                               .options = options,
                               .subject = job->invocation->operand,
                               .expectation = &(Expectation){0},
                               .takes_any_parameter = capture_job_has_arrivals(job),
                               .run = replay_point,
                               .reads = reads,
                               .context = job},
                  job->report);
}

const CapturePlan replay_plan = {.workload_flags = CAPTURE_FLAGS | FLAG_BIT(FLAG_PLATFORM) |
                                                   SWEEP_FLAGS | LIMIT_FLAGS | FLAG_BIT(FLAG_SEED),
                                 .arrival_flags = FLAG_BIT(FLAG_PARAM) | SWEEP_FLAGS | LIMIT_FLAGS,
                                 .work = replay};
