#include "gpu_backend/module/series.h"

#include "base/stopwatch.h"
#include "gpu_backend/module/ballast.h"
#include "gpu_backend/module/compile.h"
#include "gpu_backend/module/judge.h"
#include "gpu_backend/module/processes/joint_run.h"
#include "gpu_backend/module/prompter.h"
#include "gpu_backend/module/tally.h"
#include "gpu_backend/module/transfer.h"
#include "gpu_backend/module/worker.h"

#include <inttypes.h>

enum { MOST_HASTY_STOPS = 10 };
/*
 * The driver does not promise to start a launch promptly, even if there is room. So only many
 * starved attempts in a row, the last of them patient, mean that the protocol does not fit.
 */
enum { QUICK_STARVED_ATTEMPTS = 32, PATIENT_STARVED_ATTEMPTS = 5 };

typedef struct Series {
    const GpuOptions *options;
    Report *report;
    EventLog *log;
    FILE *parent;
    Processes *processes; /* null in a worker that is alone */
    Gpus gpus;
    Storage storage;
    Run run; /* here, not on a stack, because its threads can outlive a failure */
    DeviceStrings strings;
    Judge judge;
    double deadline_s;
    bool was_hasty; /* the last attempt was stopped too early */
    uint64_t hasty_stops;
    uint64_t starved_attempts, starved_timeouts; /* in a row */
    uint64_t held_back;                          /* starved attempts in all */
    Tally tallies[DELAYS_COUNT], *tally; /* of each series in turn, and of the current one */
    size_t tally_count;
    uint32_t order; /* the cue sheet that is next */
    bool has_failed;
    const char *cut_short; /* why no series can go on */
    bool out_of_time;
} Series;

static RunPlan next_plan(const Series *series) {
    const GpuOptions *options = series->options;
    double longest_ns = options->max_delay_s < 1e9 ? options->max_delay_s * 1e9 : 1e18;
    if (series->tally->delays != DELAYS_RANDOM)
        longest_ns = 0;
    DelayPlan delays = delay_plan(scramble(scramble(0, options->seed), series->tally->runs),
                                  (uint64_t)longest_ns, series->gpus.program->ranks);
    delays.is_timed = options->is_timed;
    return (RunPlan){.delays = delays,
                     .order = series->tally->delays == DELAYS_STEERED ? 1 + series->order : 0,
                     .timeout_s = options->timeout_s,
                     .deadline_s = series->deadline_s,
                     .patient = series->was_hasty || series->hasty_stops >= MOST_HASTY_STOPS ||
                                series->starved_attempts >= QUICK_STARVED_ATTEMPTS};
}

static bool is_past_deadline(const Series *series) {
    return series->deadline_s > 0 && seconds_now() > series->deadline_s;
}

static uint32_t orders_per_run(const Series *series) {
    bool is_steered = series->tally->delays == DELAYS_STEERED;
    return is_steered ? (uint32_t)series->options->steering->sheet_count : 1;
}

static void show_to_watcher(const Series *series, const Recording *recording, bool failed,
                            bool is_counted) {
    const Run *run = recording->run;
    GpuRun shown = {.delays = series->tally->delays,
                    .number = series->tally->runs + 1,
                    .order = series->order,
                    .is_counted = is_counted,
                    .failed = failed,
                    .hung = run->end != RUN_ENDED,
                    .left_order_at = run->left_order_at,
                    .hold_expired = run->hold_expired};
    if (!shown.left_order_at && !run_is_stopping(run))
        shown.left_order_at = run_first_step_missed(run);
    if (recording->records.count <= MOST_WATCHED_CALLS)
        recording_write_log(recording, &shown.log);
    worker_stay_alive(LONGEST_BUILD_S);
    (void)run_send(series->parent, &shown);
    event_log_free(&shown.log);
}

/* Where two orders are to differ, a run is both, and its outputs are held against no other run's.
 */
static void count_run(Series *series, const Recording *recording, bool failed) {
    Tally *tally = series->tally;
    bool is_counted = failed || series->order + 1 == orders_per_run(series);
    if (series->options->watcher)
        show_to_watcher(series, recording, failed, is_counted);
    tally_add(tally, recording->run, failed, is_counted);
    series->order = is_counted ? 0 : series->order + 1;
    if (is_counted && orders_per_run(series) > 1)
        judge_forget_outputs(&series->judge);
    series->out_of_time = is_past_deadline(series);
    bool may_be_last = tally == series->tallies && (tally->runs == series->options->runs ||
                                                    tally->cut_short || series->deadline_s > 0);
    if (series->log && !series->has_failed && (failed || may_be_last))
        recording_write_log(recording, series->log);
    series->has_failed |= failed;
}

static bool starvation_lasts(Series *series, Judgement judgement, Error *error) {
    if (judgement != JUDGED_STARVED) {
        series->starved_attempts = series->starved_timeouts = 0;
        return false;
    }
    series->starved_attempts++;
    series->held_back++;
    series->starved_timeouts += series->run.end == RUN_TIMED_OUT;
    if (series->starved_timeouts == PATIENT_STARVED_ATTEMPTS)
        return true;
    error_free(error);
    return false;
}

static bool judge_and_count(Series *series, Error *error) {
    Recording recording;
    series->judge.run_number = series->tally->runs * orders_per_run(series) + series->order + 1;
    bool is_collected = recording_collect(&recording, &series->run, &series->strings, error) &&
                        joint_gather(&series->run, &recording, error);
    if (processes_follows(series->processes)) {
        recording_free(&recording);
        return is_collected;
    }
    Judgement judgement =
        is_collected ? judge_run(&series->judge, &recording, error) : JUDGED_ERROR;
    if (judgement == JUDGED_CLEAN || judgement == JUDGED_FAILED)
        count_run(series, &recording, judgement == JUDGED_FAILED);
    series->was_hasty = judgement == JUDGED_TOO_HASTY;
    series->hasty_stops += series->was_hasty;
    series->out_of_time |= judgement == JUDGED_OUT_OF_TIME;
    if (series->run.kernel_is_stuck)
        series->cut_short = atomic_load(&series->run.long_operations)
                                ? "a large copy or product outlasted --timeout"
                                : "a kernel never ended";
    recording_free(&recording);
    return judgement != JUDGED_ERROR && !starvation_lasts(series, judgement, error);
}

/* The first store that the run filled, or STORE_COUNT. */
static Store full_store(const Series *series) {
    Store store = 0;
    while (store < STORE_COUNT && !mailbox_read(&series->storage.mailbox->full[store]))
        store++;
    return store;
}

/* An attempt that proves nothing is not counted, so the next one has the same seed. */
static bool attempt_run(Series *series, Error *error) {
    worker_stay_alive(0);
    if (!joint_execute(&series->run, &series->storage, next_plan(series), error))
        return false;
    Store full = full_store(series);
    bool sound = false;
    if (full == STORE_COUNT)
        sound = judge_and_count(series, error);
    else if (series->run.kernel_is_stuck)
        error_set(error, "a kernel never ended, and the run's calls outgrew their record");
    else
        sound = storage_grow(&series->storage, full, error);
    run_free(&series->run);
    return sound;
}

static const char *kernel_fault(const Series *series) {
    if (series->processes && series->processes->fault)
        return series->processes->fault;
    return series->storage.mailbox ? gpus_fault(&series->gpus) : NULL;
}

/* A fault takes the device's memory with it, so there is no line and no trace. */
static bool report_device_fault(Series *series) {
    const char *fault = kernel_fault(series);
    if (!fault)
        return false;
    Hazard *hazard = report_add_hazard(series->report, HAZARD_MISUSE);
    hazard->summary = pool_format(&series->report->pool, "a kernel crashed: %s", fault);
    hazard->remedy = "find the line with `crosstalk check`";
    if (series->log && !series->has_failed) {
        series->log->events.count = 0;
        report_note(series->report,
                    "The crash destroyed the run's records, so the trace is empty.");
    }
    if (series->options->watcher)
        (void)run_send(series->parent, &(GpuRun){.delays = series->tally->delays,
                                                 .number = series->tally->runs + 1,
                                                 .is_counted = true,
                                                 .failed = true});
    series->tally->runs++;
    series->tally->failed_runs++;
    series->has_failed = true;
    series->cut_short = "a kernel crashed";
    return true;
}

static void sum_up(Series *series) {
    Report *report = series->report;
    report_add_text(report, "device", "device", series->gpus.name);
    joint_describe(series->processes, report);
    if (series->gpus.is_serial)
        report_note(report, "Only one kernel could run at a time, which hides most races.");
    if (series->gpus.avoids_queries)
        report_note(report, "A tool held back the driver's answers, so each piece of stream work "
                            "was followed by a kernel that told of its end.");
    if (series->gpus.left_out.length)
        report_note(report, "Not used: %s.", text_string(&series->gpus.left_out));
    const char *cut_short = series->out_of_time ? "the time limit was reached" : series->cut_short;
    for (size_t i = 0; i < series->tally_count; i++)
        if (!series->tallies[i].cut_short)
            series->tallies[i].cut_short = cut_short;
    tallies_report(series->tallies, series->tally_count, series->options, series->gpus.name,
                   report);
    if (series->held_back)
        report_note(report, "Attempts repeated because the GPU held work back: %" PRIu64 ".",
                    series->held_back);
}

static bool run_one_series(Series *series, Tally *tally, Error *error) {
    series->tally = tally;
    series->order = 0;
    judge_forget_outputs(&series->judge);
    while (tally->runs < series->options->runs && !tally->cut_short && !series->cut_short &&
           !series->out_of_time)
        if (!attempt_run(series, error) && !report_device_fault(series))
            return false;
    return true;
}

/* The leader plans and judges, until it parts or some process fails. */
static bool follow_leader(Series *series, Error *error) {
    series->tally = series->tallies;
    while (attempt_run(series, error))
        continue;
    return false;
}

static bool open_hardware(Series *series, const Program *program, Error *error) {
    if (!series->options->is_timed)
        return joint_open(&series->processes, &series->gpus, &series->storage, program, error);
    return runs_prepare(&series->gpus, &series->storage, program, 0, error) &&
           ballast_create(&series->storage, error);
}

static bool run_on_gpu(Series *series, const Program *program, Error *error) {
    if (!open_hardware(series, program, error) ||
        !storage_add_cues(&series->storage, series->options->steering, error) ||
        !host_guard_install(error))
        return false;
    if (processes_follows(series->processes))
        return follow_leader(series, error);
    if (series->options->time_limit_s > 0)
        series->deadline_s = seconds_now() + series->options->time_limit_s;
    for (size_t i = 0; i < series->tally_count; i++)
        if (!run_one_series(series, &series->tallies[i], error))
            return false;
    sum_up(series);
    return true;
}

static bool compile_only(Series *series, const Program *program, Error *error) {
    if (!compile_for_device(program, USUAL_ARCHITECTURE, &series->gpus.pool, error))
        return false;
    Report *report = series->report;
    report->verdict = VERDICT_NO_HAZARD_SEEN;
    report->summary = "the protocol compiles for the GPU; nothing was run";
    report_add_number(report, "runs", NULL, UNIT_COUNT, 0);
    report_add_number(report, "failed_runs", NULL, UNIT_COUNT, 0);
    return true;
}

void run_series(const Program *program, const GpuOptions *options, FILE *parent, Report *report,
                EventLog *log) {
    static Series series;
    series = (Series){
        .options = options, .report = report, .log = log, .parent = parent, .judge.report = report};
    series.tally_count = options->series.count ? options->series.count : 1;
    for (size_t i = 0; i < options->series.count; i++)
        series.tallies[i].delays = options->series.items[i];
    Error error = {0};
    worker_stay_alive(LONGEST_BUILD_S);
    bool is_done = options->compile_only ? compile_only(&series, program, &error)
                                         : run_on_gpu(&series, program, &error);
    processes_part(series.processes, &error, kernel_fault(&series));
    report->is_anothers = processes_follows(series.processes) && !series.processes->one_is_lost;
    if (is_done)
        return;
    if (!series.has_failed) {
        report_fail(report, &error);
        return;
    }
    /* A later run's trouble must not cost the hazard already seen. */
    series.cut_short = text_string(&error.cause);
    sum_up(&series);
}
