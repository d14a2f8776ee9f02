#include "sim/inspect/conclusion.h"

#include "report/wording.h"
#include "sim/inspect/races.h"
#include "sim/inspect/ranks.h"
#include "sim/inspect/recording.h"
#include "sim/inspect/rule_text.h"

static const Workload *workload_at(const Tally *tally, size_t index) {
    return &tally->capture->workloads.items[index];
}

/* The first workload for which the test holds, or NONE. */
static int64_t find_workload(const Tally *tally, bool (*test)(const Workload *, const Coverage *)) {
    for (size_t i = 0; i < tally->capture->workloads.count; i++)
        if (test(workload_at(tally, i), &tally->coverages[i]))
            return (int64_t)i;
    return NONE;
}

static bool communicates(const Workload *workload, const Coverage *coverage) {
    (void)coverage;
    return workload->communications.count > 0;
}

static bool has_addresses(const Workload *workload, const Coverage *coverage) {
    (void)coverage;
    return workload->accesses.count > 0;
}

static bool shows_races(const Workload *workload, const Coverage *coverage) {
    (void)coverage;
    return races_can_show(workload);
}

static bool shows_end(const Workload *workload, const Coverage *coverage) {
    return coverage->reaches_end && communicates(workload, coverage);
}

static bool shows_whole_end(const Workload *workload, const Coverage *coverage) {
    return shows_end(workload, coverage) && coverage_is_whole(coverage);
}

/* A cut file lacks just the calls that matter. Without states, so does a missing one. */
static bool may_hide_stall(const Workload *workload, const Coverage *coverage) {
    bool lacks_files = coverage->absent.count || coverage->has_strangers;
    return coverage->reaches_end && (coverage->cut.count || (lacks_files && !coverage->has_states &&
                                                             communicates(workload, coverage)));
}

static bool lacks_ranks(const Workload *workload, const Coverage *coverage) {
    (void)workload;
    return !coverage_is_whole(coverage);
}

static bool has_all_ranks(const Workload *workload, const Coverage *coverage) {
    return communicates(workload, coverage) && coverage_is_whole(coverage);
}

static const char *gaps_of(const Tally *tally, int64_t index, Report *report) {
    return coverage_gaps(&report->pool, &tally->coverages[index]);
}

static bool is_recording(const Workload *workload, const Coverage *coverage) {
    (void)coverage;
    return workload->format == FORMAT_RECORDING;
}

/* A recording stands for the whole run, so any gap in it may hide a hazard. */
static const char *gap_in_recording(const Tally *tally, Report *report) {
    int64_t index = find_workload(tally, is_recording);
    if (index == NONE)
        return NULL;
    const Coverage *coverage = &tally->coverages[index];
    int64_t dropped = dropped_events(workload_at(tally, (size_t)index));
    const char *gap = NULL;
    if (dropped)
        gap = pool_format(&report->pool, "the recorders dropped %s",
                          count_text(&report->pool, (size_t)dropped, "event", "events"));
    else if (coverage->absent.count || coverage->cut.count)
        gap = gaps_of(tally, index, report);
    else if (coverage->killed.count)
        gap = pool_format(&report->pool, "%s did not reach %s end",
                          ranks_text(&report->pool, &coverage->killed),
                          ranks_verb(&coverage->killed, "its", "their"));
    return gap ? pool_format(&report->pool, "No hazard is certain in what was recorded, but %s.",
                             gap)
               : NULL;
}

/* Why the verdict stays open; null if it does not. */
static const char *open_question(const Tally *tally, Report *report) {
    Pool *pool = &report->pool;
    for (size_t i = 0; i < tally->findings.count; i++)
        if (tally->findings.items[i].doubt)
            return pool_format(pool, "The job may have stalled, but %s.",
                               tally->findings.items[i].doubt);
    if (tally->ran_out_of_time)
        return "A limit on time or work ended the check before all of the trace was looked at.";
    const char *gap = gap_in_recording(tally, report);
    if (gap)
        return gap;
    int64_t partial = find_workload(tally, may_hide_stall);
    if (partial == NONE || find_workload(tally, shows_whole_end) != NONE)
        return NULL;
    return pool_format(pool, "No hazard shows in these files, but a stall cannot be ruled out: %s.",
                       gaps_of(tally, partial, report));
}

static void say_what_was_compared(const Tally *tally, Report *report, Text *text) {
    Pool *pool = &report->pool;
    if (find_workload(tally, communicates) == NONE) {
        text_append(text, "The trace has no collectives or messages, so there was nothing to check "
                          "between ranks.");
    } else if (tally->compared == 0) {
        text_append(text, "No call in the trace meets one of another rank, so there was nothing to "
                          "check between ranks.");
    } else {
        text_append(
            text, "No mismatch or deadlock %s in %s",
            report->possible_hazards.count ? "is certain" : "shows",
            count_text(pool, tally->compared, "collective or message", "collectives and messages"));
        /* The report's heading counts the calls of the first. */
        if (tally->compared_in != tally->capture->workloads.items)
            text_append(text, " of the %s files",
                        name_of(&format_names, tally->compared_in->format));
        if (tally->guessed == tally->compared)
            text_append(text, ", matched only by their order and times");
        else if (tally->guessed)
            text_append(text, ", of which %s matched only by order and times",
                        count_text(pool, tally->guessed, "was", "were"));
        text_append(text, ".");
    }
}

static const char *clean_summary(const Tally *tally, Report *report) {
    Text text = {0};
    say_what_was_compared(tally, report, &text);
    int64_t partial = find_workload(tally, lacks_ranks);
    if (partial != NONE && find_workload(tally, has_all_ranks) == NONE)
        text_append(&text, " Not all of the job was seen: %s.", gaps_of(tally, partial, report));
    if (find_workload(tally, shows_races) == NONE)
        text_append(&text, " Races were not checked.");
    else
        text_append(&text, " No race is proven among the buffers that the trace shows.");
    if (tally->capture->workloads.count)
        text_append(&text, "%s", recording_blind_spots(workload_at(tally, 0), &report->pool));
    if (report->possible_hazards.count)
        text_append(&text, " See the %s below.",
                    count_text(&report->pool, report->possible_hazards.count, "possible hazard",
                               "possible hazards"));
    return pool_take(&report->pool, &text);
}

static const char *hazard_summary(const Tally *tally, Report *report) {
    Pool *pool = &report->pool;
    RankList culprits = {0};
    bool has_stalled = false;
    for (size_t i = 0; i < tally->findings.count; i++) {
        const Finding *finding = &tally->findings.items[i];
        if (finding->is_certain && finding->shows_stall) {
            has_stalled = true;
            ranks_append(&culprits, &finding->hazard.culprit_ranks);
        }
    }
    ranks_sort(&culprits);
    Text text = {0};
    if (has_stalled)
        text_append(&text, "The job has stalled%s%s. ", culprits.count ? " because of " : "",
                    culprits.count ? ranks_text(pool, &culprits) : "");
    text_append(&text, "%s found.",
                count_text(pool, report->hazards.count, "hazard was", "hazards were"));
    size_t possible = 0;
    for (size_t i = 0; i < report->hazards.count; i++)
        possible += report->hazards.items[i].is_possible;
    if (possible)
        text_append(&text, " With --strict, that includes %s.",
                    count_text(pool, possible, "possible one", "possible ones"));
    if (tally->ran_out_of_time)
        text_append(&text, " A limit ended the search for more.");
    VECTOR_FREE(&culprits);
    return pool_take(pool, &text);
}

static void state_limits(const Tally *tally, Report *report) {
    int64_t recording = find_workload(tally, is_recording);
    if (recording != NONE)
        recording_state_limits(workload_at(tally, (size_t)recording), report);
    if (find_workload(tally, shows_end) == NONE && tally->compared)
        report_assume(report, "The trace is a window of the run, so it cannot show a stall. Calls "
                              "that lack a partner at its edges were taken to be normal.");
    if (find_workload(tally, has_addresses) == NONE)
        report_assume(report, "The trace has no buffer addresses, so it says nothing about races.");
    for (size_t i = 0; i < tally->capture->workloads.count; i++)
        if (!coverage_is_whole(&tally->coverages[i]))
            report_assume(report, "In the %s trace, %s. What is not there was not checked.",
                          name_of(&format_names, workload_at(tally, i)->format),
                          gaps_of(tally, (int64_t)i, report));
}

/* It comes first, because the verdict stands or falls with it. */
static void assume_stopped(const Tally *tally, Report *report) {
    bool has_stall = false;
    for (size_t i = 0; i < tally->findings.count; i++)
        has_stall |= tally->findings.items[i].shows_stall;
    if (!has_stall || tally->options->is_running)
        return;
    report_assume(report, "The job had stopped when the trace was taken. If it was still running, "
                          "pass --running.");
    const char **all = report->assumptions.items, *stopped = *VECTOR_LAST(&report->assumptions);
    for (size_t i = report->assumptions.count - 1; i > 0; i--)
        all[i] = all[i - 1];
    all[0] = stopped;
}

static void add_finding(const Tally *tally, const Finding *finding, Report *report) {
    Hazard *hazard = finding->is_certain || tally->options->is_strict
                         ? report_add_hazard(report, finding->hazard.kind)
                         : report_add_possible_hazard(report, finding->hazard.kind);
    *hazard = finding->hazard;
    hazard->is_possible = !finding->is_certain;
    const Activity *call = hazard->accesses.count ? VECTOR_LAST(&hazard->accesses)->activity : NULL;
    if (hazard->is_possible && !hazard->rules && call && !finding->shows_stall &&
        finding->workload->format == FORMAT_RECORDING)
        hazard->rules = rules_for_suppression(&report->pool, hazard->kind, call);
}

void conclude(const Tally *tally, Report *report) {
    for (size_t i = 0; i < tally->findings.count; i++)
        add_finding(tally, &tally->findings.items[i], report);
    size_t suppressed = report->suppressed_hazards.count;
    if (tally->options->rules)
        report_add_number(report, "suppressed", suppressed ? "suppressed findings" : NULL,
                          UNIT_COUNT, (double)suppressed);
    assume_stopped(tally, report);
    state_limits(tally, report);
    if (report->hazards.count) {
        report->summary = hazard_summary(tally, report);
        return;
    }
    const char *question = open_question(tally, report);
    report->verdict = question ? VERDICT_INCONCLUSIVE : VERDICT_NO_HAZARD_SEEN;
    report->summary = question ? question : clean_summary(tally, report);
}
