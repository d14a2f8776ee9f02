#include "gpu_backend/module/tally.h"

#include "base/sort.h"

#include <inttypes.h>
#include <sched.h>

enum { MOST_FULL_TIMEOUTS = 3 };
/* The dispatcher, the issuer and the copier of ballast. */
enum { OWN_SPINNING_THREADS = 3 };

void tally_add(Tally *tally, const Run *run, bool failed, bool is_counted) {
    tally->runs += is_counted;
    tally->failed_runs += failed;
    if (run->most_threads > tally->most_threads)
        tally->most_threads = run->most_threads;
    VECTOR_PUSH(failed ? &tally->failed : &tally->passed, run->seconds);
    if (run->end == RUN_TIMED_OUT && ++tally->full_timeouts == MOST_FULL_TIMEOUTS)
        tally->cut_short = "each further hang would cost a whole timeout";
    if (run->hold_expired && ++tally->expired_holds >= MOST_FULL_TIMEOUTS)
        tally->cut_short = "each further delay that is in vain would cost a whole timeout";
    else if (!run->hold_expired && run->plan.order == tally->expired_order)
        tally->expired_holds = 0;
    if (run->hold_expired)
        tally->expired_order = run->plan.order;
}

static int compare_durations(const void *left, const void *right) {
    return COMPARE(*(const double *)left, *(const double *)right);
}

static void qualify_times(const Tally *tally, Report *report) {
    if (!tally->passed.count)
        report_note(report, "No run passed, so the times are only those until each was stopped.");
    int threads = tally->most_threads + OWN_SPINNING_THREADS;
    cpu_set_t cores;
    if (!sched_getaffinity(0, sizeof cores, &cores) && CPU_COUNT(&cores) < threads)
        report_assume(report,
                      "The times include waits for a core: up to %d threads spun at once, and "
                      "the process may use %d.",
                      threads, CPU_COUNT(&cores));
}

static void add_figures(Tally *tally, const GpuOptions *options, Report *report) {
    report_add_number(report, "runs", "runs", UNIT_COUNT, (double)tally->runs);
    report_add_number(report, "failed_runs", "failed runs", UNIT_COUNT, (double)tally->failed_runs);
    report_add_number(report, "seed", "seed", UNIT_COUNT, (double)options->seed);
    /* A failed run's time is mostly the wait for its stop. */
    Durations *durations = tally->passed.count ? &tally->passed : &tally->failed;
    VECTOR_SORT(durations, compare_durations);
    if (!durations->count)
        return;
    report_add_number(report, "time_s", "median run", UNIT_SECONDS,
                      durations->items[durations->count / 2]);
    if (!options->is_timed)
        return;
    report_add_number(report, "least_time_s", "fastest run", UNIT_SECONDS, durations->items[0]);
    report_add_number(report, "most_time_s", "slowest run", UNIT_SECONDS, *VECTOR_LAST(durations));
    qualify_times(tally, report);
}

static const char *summary_of(const Tally *tallies, size_t count, const char *device, Pool *pool) {
    Text summary = {0};
    text_append(&summary, "%" PRIu64 " of %" PRIu64 " run%s failed on the %s", tallies->failed_runs,
                tallies->runs, tallies->runs == 1 ? "" : "s", device);
    if (count > 1 || tallies->delays == DELAYS_STEERED)
        text_append(&summary, " %s", delays_in_words(tallies->delays));
    for (size_t i = 1; i < count; i++)
        text_append(&summary, "%s %" PRIu64 " of %" PRIu64 " %s", i + 1 < count ? "," : ", and",
                    tallies[i].failed_runs, tallies[i].runs, delays_in_words(tallies[i].delays));
    return pool_take(pool, &summary);
}

void tallies_report(Tally *tallies, size_t count, const GpuOptions *options, const char *device,
                    Report *report) {
    add_figures(tallies, options, report);
    report->summary = summary_of(tallies, count, device, &report->pool);
    bool is_complete = true;
    for (const Tally *tally = tallies; tally < tallies + count; tally++) {
        if (tally->runs == options->runs)
            continue;
        /* What ends every series is told once. */
        if (is_complete || tally->cut_short != tally[-1].cut_short || tally->runs)
            report_note(report, "Stopped after %" PRIu64 " of %" PRIu64 " runs%s%s: %s.",
                        tally->runs, options->runs, count > 1 ? " " : "",
                        count > 1 ? delays_in_words(tally->delays) : "", tally->cut_short);
        is_complete = false;
    }
    if (report->hazards.count)
        return;
    report->verdict = is_complete ? VERDICT_NO_HAZARD_SEEN : VERDICT_INCONCLUSIVE;
    report_note(report, "A race can pass every run. `crosstalk check` finds it in the protocol, or "
                        "in a trace written with -o.");
}
