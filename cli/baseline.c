#include "cli/baseline.h"

#include "base/memory.h"
#include "sim/sweep/point_forks.h"

#include <math.h>

typedef struct Baseline {
    const Program *program;
    SimulateOptions options;
} Baseline;

static void simulate_baseline(const void *context, const SweepPoint *point, Report *report) {
    (void)point;
    const Baseline *baseline = context;
    simulate_program(baseline->program, &baseline->options, report, NULL);
}

/* Each time that both runs have. It leaves the list of figures for this table. */
static void add_rows(const PointResult *baseline, Report *report) {
    static const Column columns[] = {{"figure", NULL, UNIT_TEXT},
                                     {NULL, "", UNIT_TEXT},
                                     {"baseline_s", "baseline", UNIT_SECONDS},
                                     {"what_if_s", "what-if", UNIT_SECONDS},
                                     {"difference_s", "difference", UNIT_SECONDS},
                                     {"change", "change", UNIT_CHANGE}};
    Table *table =
        report_add_table(report, "comparison", "Against the baseline", columns, COUNT_OF(columns));
    for (size_t i = 0; i < report->figures.count; i++) {
        Figure *figure = &report->figures.items[i];
        if (figure->unit != UNIT_SECONDS || !figure->key || !figure->label)
            continue;
        double before = result_figure(baseline, figure->key);
        if (isnan(before))
            continue;
        double difference = difference_of(figure->number, before);
        table_add_text(table, figure->key);
        table_add_text(table, figure->label);
        table_add_number(table, before);
        table_add_number(table, figure->number);
        table_add_number(table, difference);
        table_add_number(table, before > 0 ? difference / before : NAN);
        figure->label = NULL;
    }
}

static void compare(const PointResult *baseline, const WhatIf *what_if, Report *report) {
    Text changes = {0};
    what_if_describe(what_if, &changes);
    report_add_text(report, "what_if", "what-if", text_string(&changes));
    text_free(&changes);
    double before = result_figure(baseline, "time_s");
    double after = report_is_whole_run(report) ? report_number(report, "time_s") : NAN;
    if (!isnan(before) && !isnan(after))
        add_rows(baseline, report);
    report_add_text(report, "baseline_verdict", NULL, name_of(&verdict_names, baseline->verdict));
    report_add_number(report, "baseline_time_s", isnan(after) ? "baseline" : NULL, UNIT_SECONDS,
                      before);
    report_add_number(report, "difference_s", NULL, UNIT_SECONDS, difference_of(after, before));
    report_add_number(report, "speedup", "speed-up", UNIT_FACTOR, after > 0 ? before / after : NAN);
    if (isnan(before))
        report_note(report, "the baseline has no time to compare with: %s", baseline->detail);
    else if (baseline->verdict == VERDICT_HAZARD && report->verdict != VERDICT_HAZARD)
        report_note(report, "the baseline has a hazard: %s", baseline->detail);
    else if (baseline->verdict != VERDICT_HAZARD && report->verdict == VERDICT_HAZARD)
        report_note(report, "the baseline shows no hazard");
    for (size_t i = 0; !isnan(before) && i < baseline->notes.count; i++)
        report_note_of_baseline(report, baseline->notes.items[i]);
}

void simulate_with_baseline(const Program *program, const SimulateOptions *options, Report *report,
                            EventLog *log) {
    if (what_if_is_empty(options->what_if)) {
        simulate_program(program, options, report, log);
        return;
    }
    Baseline unchanged = {program, *options};
    unchanged.options.what_if = NULL;
    PointResult baseline =
        run_in_fork(&(PointWork){simulate_baseline, &unchanged}, &(SweepPoint){0}, &report->pool);
    simulate_program(program, options, report, log);
    if (!report_has_failed(report))
        compare(&baseline, options->what_if, report);
}
