/* What a replay's figures rest on. */
#include "sim/replay/results.h"

#include "report/wording.h"
#include "sim/replay/changes.h"
#include "sim/replay/changes_fit.h"

static const char *take_ranks(Report *report, RankList *ranks) {
    const char *text = ranks_text(&report->pool, ranks);
    VECTOR_FREE(ranks);
    return text;
}

static void add_absent_ranks(const Results *results, Report *report) {
    const Workload *workload = results->structure->workload;
    RankList absent = {0};
    for (size_t rank = 0; rank < workload->ranks.count; rank++)
        if (!workload->ranks.items[rank].is_present)
            VECTOR_PUSH(&absent, (int32_t)rank);
    if (absent.count == 0 || results->scaled) {
        VECTOR_FREE(&absent);
        return;
    }
    report_assume(report,
                  "Not replayed: %s. A missing rank cannot be the straggler, and is assumed never "
                  "to arrive last%s.",
                  take_ranks(report, &absent),
                  results->latest->transfers.recorded
                      ? ", so any wait for them counts as transfer time"
                      : "");
}

static void add_clocks(const Results *results, Report *report) {
    RankList moved = {0};
    RankList unknown = {0};
    bool has_estimate = false;
    for (size_t rank = 0; rank < results->structure->workload->ranks.count; rank++) {
        const ClockOffset *clock = &results->clocks[rank];
        has_estimate |= clock->estimate_ns != NO_TIME && clock->estimate_ns != 0;
        if (clock->applied_ns != 0)
            VECTOR_PUSH(&moved, (int32_t)rank);
        else if (clock->estimate_ns == NO_TIME && structure_is_timed(results->structure) &&
                 results->structure->workload->ranks.items[rank].is_present)
            VECTOR_PUSH(&unknown, (int32_t)rank);
    }
    if (moved.count)
        report_assume(report,
                      "The clocks of %s were corrected by their offsets, as estimated from when "
                      "collectives and messages end.",
                      take_ranks(report, &moved));
    else if (has_estimate)
        report_assume(report, "All clocks are taken to agree: the offsets, estimated from when "
                              "collectives end, do not rule that out.");
    if (unknown.count)
        report_assume(report,
                      "No collective shows the clock offset of %s. It is taken to be 0, and may "
                      "pass for start skew.",
                      take_ranks(report, &unknown));
}

static void add_inferences(const Results *results, Report *report) {
    const Dependencies *dependencies = &results->structure->dependencies;
    size_t inferred = 0;
    for (size_t i = 0; i < dependencies->links.count; i++)
        inferred += dependencies->links.items[i].is_inferred;
    if (inferred)
        report_assume(report, "%s inferred from the recorded times.",
                      count_text(&report->pool, inferred,
                                 "dependency between streams or threads was",
                                 "dependencies between streams or threads were"));
    if (results->latest->path.time_s[EXPENSE_UNEXPLAINED] > 0)
        report_assume(report,
                      "Unexplained time is a gap for which the trace shows no cause, such as "
                      "another process on the GPU. It keeps its recorded length.");
}

static bool counts_flops(const Workload *workload) {
    for (size_t i = 0; i < workload->activities.count; i++) {
        const Activity *activity = &workload->activities.items[i];
        if (activity->kind == ACTIVITY_COMPUTE && !span_is_timed(activity->run) &&
            activity->amount > 0)
            return true;
    }
    return false;
}

static void add_pricing(const Results *results, Report *report) {
    const Prediction *latest = results->latest;
    const TransferCounts *counts = &latest->transfers;
    const Platform *platform = latest->conditions.platform;
    const WhatIf *what_if = latest->conditions.what_if;
    Algorithm algorithm = what_if->sets_algorithm ? what_if->algorithm : platform->algorithm;
    if (counts->priced)
        report_assume(
            report, "%s timed by size on the platform %s, with the algorithm '%s'. It is %s%s.",
            count_text(&report->pool, counts->priced, "transfer is", "transfers are"),
            platform->name, name_of(&algorithm_names, algorithm),
            platform->calibrated_from ? "calibrated from " : "not calibrated against measurements",
            platform->calibrated_from ? platform->calibrated_from : "");
    else if (latest->conditions.prefers_platform && counts->recorded)
        report_note(report, "The platform %s changes nothing: no transfer in the trace has a size.",
                    platform->name);
    if (counts->priced && platform->placement == PLACEMENT_ONE_GPU)
        report_assume(report, "It describes one GPU, and calibrating that fits no link between "
                              "GPUs. For those, calibrate from timings of collectives.");
    /* A change that the platform's traffic does not meet may still act on recorded transfers. */
    for (size_t i = 0; !counts->recorded && i < latest->remarks.lines.count; i++)
        report_note(report, "%s", latest->remarks.lines.items[i]);
    const Prediction *baseline = results->baseline;
    for (size_t i = 0; !baseline->transfers.recorded && i < baseline->remarks.lines.count; i++)
        report_note_of_baseline(report, baseline->remarks.lines.items[i]);
    if (results->baseline == &results->priced && counts->priced)
        report_assume(report,
                      "The baseline is timed on the platform %s too, so the difference is the "
                      "what-if's alone. --platform names another.",
                      results->priced.conditions.platform->name);
    if (counts->unshared)
        report_assume(
            report,
            "%s timed as if alone on the network: there are too many untraced members to "
            "follow their flows.",
            count_text(&report->pool, counts->unshared, "collective is", "collectives are"));
    if (counts->unsized)
        report_assume(report, "%s neither a size nor a duration, so only latency counts there.",
                      count_text(&report->pool, counts->unsized, "transfer has", "transfers have"));
    if (counts->priced && counts->recorded)
        report_assume(
            report, "%s the recorded time.",
            count_text(&report->pool, counts->recorded, "transfer keeps", "transfers keep"));
    if (counts->buffered)
        report_assume(report, "%s buffered, and did not wait for the receive.",
                      count_text(&report->pool, counts->buffered, "send was", "sends were"));
    if (latest->forced)
        report_assume(
            report,
            "%s for each other in a circle, and had to be let go early. The job may have "
            "grouped them; `check` looks for deadlocks.",
            count_text(&report->pool, latest->forced, "operation waited", "operations waited"));
    if (counts_flops(results->structure->workload))
        report_assume(report, "A host computes %g Gflop/s; --what-if compute=FACTOR changes that.",
                      platform->host_flops / 1e9);
}

static void add_scaling(const Results *results, Report *report) {
    if (!results->scaled)
        return;
    report_assume(report,
                  "The job is taken to be data-parallel: each rank repeats the work of %s, so "
                  "the global batch grows with the ranks. Tensor parallelism over all ranks would "
                  "look the same in a trace.",
                  results->scaled->origin_count == 1
                      ? "the traced rank"
                      : pool_format(&report->pool, "one of the %d traced ranks",
                                    results->scaled->origin_count));
    report_assume(report, "A collective keeps the size of its whole buffer, so shards shrink. The "
                          "kernels that work on them keep their times.");
    if (results->latest->conditions.what_if->jitter == 0)
        report_assume(report, "No rank is slower than the slowest traced one; among many, some "
                              "will be. --what-if jitter=5%% shows the effect.");
}

static void add_kernel_matches(const Structure *structure, const char *name, Report *report) {
    const Workload *workload = structure->workload;
    Map names = {0};
    size_t runs = 0;
    for (uint32_t i = 0; i < workload->activities.count; i++) {
        const Activity *activity = &workload->activities.items[i];
        if (activity_computes(structure, i) && activity_is_named(activity, name)) {
            map_insert(&names, key_of_word((uintptr_t)activity->name), NULL);
            runs++;
        }
    }
    report_assume(report, "'%s' is in the name of %s, with %s in the trace.", name,
                  count_text(&report->pool, names.count, "kernel", "kernels"),
                  count_text(&report->pool, runs, "run", "runs"));
    map_free(&names);
}

static void add_changes(const Results *results, Report *report) {
    const WhatIf *what_if = results->latest->conditions.what_if;
    bool keeps_recorded = results->latest->transfers.recorded > 0;
    changes_note_idle(results->structure, what_if, report);
    for (size_t i = 0; i < what_if->kernels.count; i++)
        add_kernel_matches(results->structure, what_if->kernels.items[i].name, report);
    if (keeps_recorded && what_if->links.count)
        report_assume(report, "A recorded transfer has the bandwidth of its slowest member.");
    if (keeps_recorded && (what_if->latency_factor > 0 || what_if->added_latency_s > 0))
        report_assume(report, "A recorded transfer's latency is the time of the quickest small "
                              "one, or else that of the platform. Its hops are those of a tree.");
    if (what_if->jitter > 0)
        report_assume(report, "Jitter varies the length of each kernel that computes on its own, "
                              "on top of what the recording had.");
}

static void add_incomplete_meetings(const Results *results, Report *report) {
    const Structure *structure = results->structure;
    if (isfinite(results->skew->lead_in_end_s))
        report_assume(
            report,
            "In the first %s, ranks met others that were not traced yet. That part keeps "
            "its recorded times, and is left out of the diagnosis.",
            cell_text(&report->pool, UNIT_SECONDS, (Cell){.number = results->skew->lead_in_end_s}));
    size_t count = 0;
    for (size_t i = 0; i < structure->meetings->all.count; i++)
        count += meeting_lacks_traced_rank(structure, &structure->meetings->all.items[i]);
    if (count)
        report_assume(report, "%s a member's part in the trace, and ran without waiting for it.",
                      count_text(&report->pool, count, "operation lacks", "operations lack"));
}

void results_add_assumptions(const Results *results, Report *report) {
    const Structure *structure = results->structure;
    add_absent_ranks(results, report);
    add_incomplete_meetings(results, report);
    add_clocks(results, report);
    add_inferences(results, report);
    add_pricing(results, report);
    add_scaling(results, report);
    add_changes(results, report);
    if (!structure_is_timed(structure) && results->baseline->path.time_s[EXPENSE_COMPUTE] == 0)
        report_assume(report, "The trace shows no compute, so this is the time of the "
                              "communication alone, issued without a pause.");
    for (size_t i = 0; i < structure->meetings->assumptions.count; i++)
        report_assume(report, "%s", structure->meetings->assumptions.items[i]);
    for (size_t i = 0; i < structure->workload->caveats.count; i++)
        report_assume(report, "%s", structure->workload->caveats.items[i]);
}
