#include "sim/sweep/summary.h"

#include <string.h>

enum { MOST_LOSSES_TOLD = 3, MOST_NOTES = 8 };

static const char *run_name(const Sweep *sweep, size_t point, Pool *pool) {
    const char *values = sweep_describe(sweep, point, MOST_AXES, pool);
    return point < sweep->count
               ? values
               : pool_format(pool, "the baseline%s%s", values[0] ? " of " : "", values);
}

static void add_hazards(const Sweep *sweep, Report *report) {
    for (size_t point = 0; point < sweep->points.count; point++) {
        const PointResult *result = &sweep->results[point];
        if (result->verdict != VERDICT_HAZARD || report_has_hazard(report, result->kind))
            continue;
        Hazard *hazard = report_add_hazard(report, result->kind);
        hazard->summary = pool_format(&report->pool, "%s, first at %s", result->detail,
                                      run_name(sweep, point, &report->pool));
        hazard->remedy = result->remedy[0] ? pool_copy(&report->pool, result->remedy) : NULL;
    }
    if (report->protocol && report->hazards.count)
        report_note(report, "to see a hazard's steps, run its point alone, with -p and --what-if");
}

/* A failure outranks a hazard, which a sweep often expects, and a hazard outranks a limit. */
static size_t add_losses(const Sweep *sweep, Report *report) {
    size_t losses = 0, lost_points = 0;
    for (size_t point = 0; point < sweep->points.count; point++) {
        const PointResult *result = &sweep->results[point];
        if (result->verdict == VERDICT_HAZARD || result->verdict == VERDICT_NO_HAZARD_SEEN)
            continue;
        const char *name = run_name(sweep, point, &report->pool);
        lost_points += point < sweep->count;
        if (result->verdict != VERDICT_INCONCLUSIVE && !report_has_failed(report)) {
            error_set(&report->error, "at %s: %s", name, result->detail);
            if (result->remedy[0])
                error_remedy(&report->error, "%s", result->remedy);
            report->verdict = result->verdict;
        } else if (losses++ < MOST_LOSSES_TOLD) {
            report_note(report, "at %s: %s", name, result->detail);
        }
        if (report->verdict == VERDICT_NO_HAZARD_SEEN)
            report->verdict = VERDICT_INCONCLUSIVE;
    }
    return lost_points;
}

static bool has_note(const PointResult *result, const char *note) {
    for (size_t i = 0; i < result->notes.count; i++)
        if (strcmp(result->notes.items[i], note) == 0)
            return true;
    return false;
}

static void add_note(const Sweep *sweep, size_t first, const char *note, Report *report) {
    size_t others = 0;
    for (size_t point = first + 1; point < sweep->count; point++)
        others += has_note(&sweep->results[point], note);
    const char *name = run_name(sweep, first, &report->pool);
    if (others + 1 == sweep->count)
        report_note(report, "%s", note);
    else if (others)
        report_note(report, "at %s and %zu more: %s", name, others, note);
    else
        report_note(report, "at %s: %s", name, note);
}

/* Each once, with the points that have it. */
static void add_notes(const Sweep *sweep, Report *report) {
    const char *told[MOST_NOTES];
    PointResult so_far = {.notes = {told, 0}};
    for (size_t point = 0; point < sweep->count; point++) {
        const Sentences *notes = &sweep->results[point].notes;
        for (size_t i = 0; i < notes->count; i++) {
            if (has_note(&so_far, notes->items[i]))
                continue;
            if (so_far.notes.count == MOST_NOTES) {
                report_note(report, "other points have more notes; run one alone to see them");
                return;
            }
            told[so_far.notes.count++] = notes->items[i];
            add_note(sweep, point, notes->items[i], report);
        }
    }
}

static void add_summary(const Sweep *sweep, size_t lost, Report *report) {
    size_t hazards = 0, harmed = 0;
    for (size_t i = 0; i < sweep->count; i++) {
        hazards += sweep->results[i].verdict == VERDICT_HAZARD;
        harmed += sweep->results[i].is_harmed;
    }
    Text text = {0};
    text_append(&text, "a sweep of %zu point%s", sweep->count, sweep->count == 1 ? "" : "s");
    if (hazards)
        text_append(&text, "; %zu with a hazard", hazards);
    if (hazards && report->protocol)
        text_append(&text, ", which does harm in %zu", harmed);
    if (lost)
        text_append(&text, "; %zu without a result", lost);
    report->summary = pool_take(&report->pool, &text);
}

static const char *describe_baseline(const Sweep *sweep, Pool *pool) {
    if (sweep->baseline_axis == MOST_AXES)
        return "the same point without what-ifs";
    const Axis *axis = &sweep->axes.items[sweep->baseline_axis];
    return pool_format(pool, "%s=%s", axis->name, axis->values[sweep->baseline_position]);
}

const Table *sweep_summarise(const Sweep *sweep, const Figure *metric, Report *report) {
    if (report->verdict != VERDICT_HAZARD)
        report->verdict = VERDICT_NO_HAZARD_SEEN;
    add_hazards(sweep, report);
    add_summary(sweep, add_losses(sweep, report), report);
    add_notes(sweep, report);
    report_add_text(report, "metric", NULL, metric->key);
    report_add_text(report, "baseline", "baseline", describe_baseline(sweep, &report->pool));
    for (size_t point = 0; point < sweep->count; point++)
        for (size_t i = 0; i < sweep->results[point].assumptions.count; i++)
            report_assume(report, "%s", sweep->results[point].assumptions.items[i]);
    return sweep_add_tables(sweep, metric, report);
}
