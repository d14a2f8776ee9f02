#include "sim/timing/simulate.h"

#include "base/units.h"
#include "sim/hazards/diagnose.h"
#include "sim/hazards/findings.h"
#include "sim/timing/timeline.h"

static void add_figures(Report *report, const Program *program, const Platform *platform,
                        const Timeline *timeline, bool finished) {
    const Parameter *rounds = program_parameter(program, "rounds");
    report_add_text(report, "platform", "platform", platform->name);
    report_add_number(report, "time_s", finished ? "time" : "stopped at", UNIT_SECONDS,
                      timeline->time_s);
    if (finished && rounds && !rounds->choices && rounds->value > 0)
        report_add_number(report, "time_per_round_s", "time per round", UNIT_SECONDS,
                          timeline->time_s / (double)rounds->value);
    if (finished)
        report_add_number(report, "median_rank_time_s", NULL, UNIT_SECONDS,
                          timeline->median_rank_time_s);
    report_add_number(report, "bytes_moved", "bytes moved", UNIT_BYTES, timeline->bytes_moved);
    report_add_number(report, "messages", "messages", UNIT_COUNT, (double)timeline->messages);
}

static void add_summary(Report *report, const Program *program, const Platform *platform,
                        const Timeline *timeline, bool finished) {
    Text text = {0};
    format_count(&text, program->ranks);
    text_append(&text, " rank%s on %s %s ", program->ranks == 1 ? "" : "s", platform->name,
                finished ? "finished in" : "stopped after");
    format_seconds(&text, timeline->time_s);
    text_append(&text, " of simulated time");
    if (timeline->out_of_time)
        text_append(&text, ", at the wall-clock time limit");
    report->summary = pool_take(&report->pool, &text);
}

static void add_assumptions(Report *report, const Platform *platform, const WhatIf *what_if) {
    report_assume(report,
                  "One schedule was run: the one that these timings give. `check` tries them all.");
    if (platform->calibrated_from)
        report_assume(report, "The platform %s is calibrated only as far as this goes: %s.",
                      platform->name, platform->calibrated_from);
    else
        report_assume(report, "The platform %s is not calibrated against measurements.",
                      platform->name);
    if (platform->placement == PLACEMENT_ONE_GPU && platform->one_gpu.poll_s > 0)
        report_note(report, "The platform has one_gpu.poll, a cost that timed runs do not have. "
                            "It is ignored; calibrate again.");
    Text change = {0};
    what_if_describe(what_if, &change);
    if (change.length)
        report_add_text(report, "what_if", NULL, text_string(&change));
    text_free(&change);
}

/* A race is harmless in a run that ends well, and has its accesses in the intended order. */
static bool did_harm(const Findings *findings, HazardKind first_kind, bool is_stuck) {
    if (is_stuck || findings->races.count == 0 || findings_first_damage(findings))
        return true;
    const RaceGroup *group = &findings->races.items[0];
    for (size_t i = 0; i < group->races.count; i++)
        if (race_is_in_wrong_order(&group->races.items[i], first_kind))
            return true;
    return false;
}

static void add_harm(Report *report, const Findings *findings, bool is_stuck) {
    const Hazard *first = &report->hazards.items[0];
    bool harmed = did_harm(findings, first->kind, is_stuck);
    const char *harm = first->harm ? first->harm : first->summary;
    report_add_number(report, "harm_done", NULL, UNIT_COUNT, harmed);
    report_add_text(report, "harm", NULL, harmed ? harm : "none in this timing");
}

/* A run that stopped early may not have come to what a change names. */
static bool applied_all(const Perturbation *perturbation, bool finished, Report *report) {
    Error error = {0};
    if (perturbation_was_applied(perturbation, &error))
        return true;
    if (finished) {
        report_fail(report, &error);
        return false;
    }
    report_note(report, "as far as the run got, %s", text_string(&error.cause));
    error_free(&error);
    return true;
}

static void simulate_on(Machine *machine, const TimelineOptions *options, uint64_t max_steps,
                        Report *report, EventLog *log) {
    MachineOptions machine_options = {.orders_sc_fences = true, .max_steps = max_steps};
    Findings findings = {0};
    findings_begin(&findings, machine, &machine_options, NULL);
    Timeline timeline = {0};
    Error error = {0};
    bool has_run = timeline_run(&timeline, machine, options, &error);
    bool finished = machine_finished(machine) && !machine_halted(machine);
    bool is_stuck = !finished && !machine_halted(machine) && !timeline.out_of_time;
    if (!has_run) {
        report_fail(report, &error);
    } else if (applied_all(options->perturbation, finished, report)) {
        report->verdict = finished ? VERDICT_NO_HAZARD_SEEN : VERDICT_INCONCLUSIVE;
        add_summary(report, machine_program(machine), options->platform, &timeline, finished);
        add_figures(report, machine_program(machine), options->platform, &timeline, finished);
        add_assumptions(report, options->platform, options->perturbation->what_if);
        for (size_t i = 0; finished && i < timeline.remarks.lines.count; i++)
            report_note(report, "%s", timeline.remarks.lines.items[i]);
        bool has_fault = findings.races.count || findings.faults.count;
        if (has_fault || log || (!finished && !timeline.out_of_time))
            diagnose(machine, &timeline.schedule, &(DiagnoseOptions){.machine = machine_options},
                     report, log);
        if (report->hazards.count)
            add_harm(report, &findings, is_stuck);
        if (log)
            timeline_stamp(&timeline, log);
    }
    timeline_free(&timeline);
    findings_free(&findings);
}

void simulate_program(const Program *program, const SimulateOptions *options, Report *report,
                      EventLog *log) {
    static const WhatIf no_change = {0};
    const WhatIf *what_if = options->what_if ? options->what_if : &no_change;
    Error error = {0};
    Perturbation perturbation = {0};
    Platform *platform = platform_load_for(options->platform, what_if, &error);
    Machine *machine = platform ? machine_create(program, &error) : NULL;
    if (machine && perturbation_open(&perturbation, what_if, machine, options->seed, &error))
        simulate_on(machine,
                    &(TimelineOptions){.platform = platform,
                                       .perturbation = &perturbation,
                                       .time_limit_s = options->time_limit_s,
                                       .seed = options->seed,
                                       .wants_stamps = log != NULL},
                    options->max_steps, report, log);
    else
        report_fail(report, &error);
    perturbation_close(&perturbation);
    if (machine)
        machine_free(machine);
    platform_free(platform);
}
