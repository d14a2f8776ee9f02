#include "sim/explore/check.h"

#include "sim/explore/judge.h"
#include "sim/explore/verdict.h"
#include "sim/hazards/diagnose.h"
#include "sim/hazards/findings.h"
#include "sim/hazards/reference.h"

/*
 * Sequentially consistent fences all conflict with each other. Treated as acq_rel they do not, and
 * allow no fewer executions, so their order is explored only if that finds something.
 */
static SearchResult search(Machine *machine, const CheckOptions *options, SearchPlan *plan) {
    plan->machine.orders_sc_fences = options->samples || options->lists_outcomes;
    if (options->samples)
        return search_samples(machine, plan, options->samples, options->seed);
    SearchResult result = search_all(machine, plan);
    const Judge *judge = plan->context;
    bool may_be_spurious = !plan->machine.orders_sc_fences && judge->suspicion &&
                           machine_reliances(machine)->uses_sc_fences;
    plan->machine.orders_sc_fences = true;
    if (!may_be_spurious)
        return result;
    judge_clear(plan->context);
    return search_all(machine, plan);
}

static void report_clean(Report *report, const CheckOptions *options, const SearchResult *result) {
    const char *executions = counted(report, result->executions, "execution");
    const char *steps = counted(report, result->steps, "step");
    if (options->samples) {
        report->verdict = VERDICT_NO_HAZARD_SEEN;
        report->summary =
            pool_format(&report->pool, "no hazard in %s drawn at random (%s); this is no proof",
                        executions, steps);
        report_add_number(report, "seed", NULL, UNIT_COUNT, (double)options->seed);
        return;
    }
    report->verdict = VERDICT_VERIFIED;
    report->summary =
        pool_format(&report->pool, "every schedule is free of hazards; %s (%s) stood for them all",
                    executions, steps);
}

static void list_outcomes(Report *report, const CheckOptions *options, const SearchResult *result,
                          Judge *judge) {
    bool saw_all = result->end == SEARCH_EXHAUSTED && !options->samples;
    outcomes_report(&judge->outcomes, saw_all && !judge->saw_plain_race, report);
    if (saw_all && judge->saw_plain_race)
        report_note(report, "racing plain accesses are not tried in every order; declare their "
                            "buffer .waived to list those outcomes too");
}

static void log_reference(Machine *machine, const MachineOptions *options, EventLog *log) {
    Schedule trail = {0};
    machine_restart(machine, options, &(Observer){.log = log});
    run_reference(machine, &trail);
    VECTOR_FREE(&trail);
}

static void check_machine(Machine *machine, const CheckOptions *options, Report *report,
                          EventLog *log) {
    Judge judge = {.lists_outcomes = options->lists_outcomes};
    SearchPlan plan = {.machine.max_steps = options->max_steps,
                       .limits = limits_of(options),
                       .context = &judge,
                       .visit = judge_execution};
    judge.limits = &plan.limits;
    SearchResult result = search(machine, options, &plan);
    bool is_clean = result.end == SEARCH_EXHAUSTED && !judge.suspicion;
    report_search_figures(report, &result);
    if (is_clean)
        report_clean(report, options, &result);
    else if (!judge.suspicion)
        report_cut_short(report, &result);
    else if (judge.suspicion == SUSPECT_OUTPUTS)
        diagnose_difference(machine, &judge.first, &judge.suspect, &plan.machine, report, log);
    else
        diagnose(machine, &judge.suspect, &(DiagnoseOptions){plan.machine, .seek_harm = true},
                 report, log);
    if (is_clean && options->wants_clean_log && log)
        log_reference(machine, &plan.machine, log);
    if (report->verdict != VERDICT_HAZARD)
        report_assumptions(report, machine);
    if (options->lists_outcomes && !report_has_failed(report))
        list_outcomes(report, options, &result, &judge);
    judge_clear(&judge);
}

void check_program(const Program *program, const CheckOptions *options, Report *report,
                   EventLog *log) {
    Error error = {0};
    Machine *machine = machine_create(program, &error);
    if (!machine) {
        report_fail(report, &error);
        return;
    }
    /* Nothing is verified until the search says so. */
    report->verdict = VERDICT_INCONCLUSIVE;
    check_machine(machine, options, report, log);
    if (report->verdict == VERDICT_INCONCLUSIVE && !report->summary)
        report->summary =
            "the search met a bad execution that did not recur; this is a fault of Crosstalk";
    machine_free(machine);
}
