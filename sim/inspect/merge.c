#include "sim/inspect/merge.h"

#include "base/memory.h"
#include "base/sort.h"
#include "sim/inspect/ranks.h"

static const Coverage *coverage_for(const Tally *tally, const Workload *workload) {
    return &tally->coverages[workload - tally->capture->workloads.items];
}

/* How well a format tells where the job stood at its end. */
static int authority_of(const Coverage *coverage) {
    return coverage->reaches_end ? 1 + 2 * coverage_is_whole(coverage) + coverage->has_states : 0;
}

/* Proof first, then a root cause over its stall, then the better format. */
static int weight_of(const Tally *tally, const Finding *finding) {
    return 16 * finding->is_certain + 8 * (finding->cause != CAUSE_STALL) +
           authority_of(coverage_for(tally, finding->workload));
}

static int compare_findings(const void *left, const void *right, void *context) {
    const Tally *tally = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int difference =
        weight_of(tally, &tally->findings.items[b]) - weight_of(tally, &tally->findings.items[a]);
    return difference ? difference : COMPARE(a, b);
}

/* `kept` weighs at least as much. */
static bool repeats(const Finding *finding, const Finding *kept) {
    const RankList *culprits = &finding->hazard.culprit_ranks;
    size_t shared = ranks_shared(culprits, &kept->hazard.culprit_ranks);
    bool is_other_format = finding->workload != kept->workload;
    if (finding->cause == CAUSE_WILDCARD || kept->cause == CAUSE_WILDCARD)
        return false;
    if (finding->cause == CAUSE_RACE || kept->cause == CAUSE_RACE)
        return finding->cause == kept->cause &&
               (is_other_format || (finding->is_certain != kept->is_certain &&
                                    finding->workload->format != FORMAT_RECORDING)) &&
               !strcmp(finding->hazard.summary, kept->hazard.summary);
    if (!is_other_format)
        return false;
    if (finding->cause == CAUSE_STALL && kept->cause == CAUSE_STALL)
        return true;
    if (finding->cause == CAUSE_STALL)
        return kept->shows_stall || (kept->is_certain && shared == culprits->count);
    if (!finding->is_certain && kept->is_certain)
        return shared > 0;
    return finding->cause == kept->cause && finding->variety == kept->variety && shared > 0;
}

static void inherit_stall(Finding *kept, const Finding *stall) {
    if (kept->shows_stall)
        return;
    kept->shows_stall = true;
    ranks_append(&kept->hazard.waiting_ranks, &stall->hazard.waiting_ranks);
    ranks_remove(&kept->hazard.waiting_ranks, &kept->hazard.culprit_ranks);
}

/* A whole trace with states in which nothing is stuck; null if there is none. */
static const Workload *witness_of_health(const Tally *tally) {
    for (size_t i = 0; i < tally->capture->workloads.count; i++) {
        const Workload *workload = &tally->capture->workloads.items[i];
        const Coverage *coverage = &tally->coverages[i];
        bool is_witness = coverage->reaches_end && coverage->has_states &&
                          coverage_is_whole(coverage) && workload->communications.count;
        for (size_t j = 0; is_witness && j < tally->findings.count; j++)
            is_witness = tally->findings.items[j].workload != workload ||
                         !tally->findings.items[j].shows_stall;
        if (is_witness)
            return workload;
    }
    return NULL;
}

/* States outrank a log even where they prove less: a log cannot see that its culprit is waiting. */
static bool is_outranked(const Tally *tally, const Finding *stall) {
    if (coverage_for(tally, stall->workload)->has_states)
        return false;
    for (size_t i = 0; i < tally->findings.count; i++) {
        const Finding *other = &tally->findings.items[i];
        const Coverage *coverage = coverage_for(tally, other->workload);
        if (other->shows_stall && coverage->has_states && coverage_is_whole(coverage))
            return true;
    }
    return false;
}

static bool is_repeat(const Tally *tally, FindingList *kept, const Finding *finding) {
    /* Beyond these, a repeat costs less than comparing all with all. */
    enum { MOST_COMPARED = 256 };
    for (size_t i = 0; i < kept->count && i < MOST_COMPARED; i++) {
        if (!repeats(finding, &kept->items[i]))
            continue;
        if (finding->shows_stall && !tally->options->is_running)
            inherit_stall(&kept->items[i], finding);
        return true;
    }
    return false;
}

/* Moves it to the report if the user has suppressed it. */
static bool suppress(const Tally *tally, const Finding *finding, Report *report) {
    const Moments *moments = &finding->hazard.accesses;
    VECTOR(const Activity *) calls = {0};
    for (size_t i = 0; i < moments->count; i++)
        if (moments->items[i].activity)
            VECTOR_PUSH(&calls, moments->items[i].activity);
    Suppression *suppression =
        rules_suppression(tally->options->rules, finding->hazard.kind, calls.items, calls.count);
    VECTOR_FREE(&calls);
    if (!suppression)
        return false;
    suppression->was_used = true;
    VECTOR_PUSH(&report->suppressed_hazards, finding->hazard);
    VECTOR_LAST(&report->suppressed_hazards)->is_possible = !finding->is_certain;
    VECTOR_LAST(&report->suppressed_hazards)->reason = suppression->reason;
    return true;
}

void findings_merge(Tally *tally, Report *report) {
    FindingList *findings = &tally->findings;
    uint32_t *order = allocate(findings->count, sizeof *order);
    for (uint32_t i = 0; i < findings->count; i++)
        order[i] = i;
    qsort_r(order, findings->count, sizeof *order, compare_findings, tally);
    const Workload *witness = witness_of_health(tally);
    FindingList kept = {0};
    for (size_t i = 0; i < findings->count; i++) {
        Finding *finding = &findings->items[order[i]];
        bool is_stall = finding->cause == CAUSE_STALL;
        if (is_stall && witness)
            report_note(report,
                        "The %s trace suggests that %s, but in the %s trace nothing is stuck.",
                        name_of(&format_names, finding->workload->format), finding->hazard.summary,
                        name_of(&format_names, witness->format));
        if ((is_stall && (witness || is_outranked(tally, finding))) ||
            is_repeat(tally, &kept, finding))
            hazard_free(&finding->hazard);
        else if (!suppress(tally, finding, report))
            VECTOR_PUSH(&kept, *finding);
    }
    free(order);
    VECTOR_FREE(findings);
    *findings = kept;
}
