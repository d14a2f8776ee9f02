#include "sim/explore/verdict.h"

#include "base/stopwatch.h"
#include "base/units.h"

SearchLimits limits_of(const CheckOptions *options) {
    return (SearchLimits){.deadline_s =
                              options->time_limit_s > 0 ? seconds_now() + options->time_limit_s : 0,
                          .executions = options->max_executions};
}

const char *counted(Report *report, uint64_t count, const char *noun) {
    Text text = {0};
    format_count(&text, (int64_t)count);
    text_append(&text, " %s%s", noun, count == 1 ? "" : "s");
    return pool_take(&report->pool, &text);
}

void report_search_figures(Report *report, const SearchResult *result) {
    report_add_number(report, "executions", NULL, UNIT_COUNT, (double)result->executions);
    report_add_number(report, "states", NULL, UNIT_COUNT, (double)result->states);
    report_add_number(report, "steps", NULL, UNIT_COUNT, (double)result->steps);
}

static const char *cheaper_form(Operation op) {
    if (op == OP_LOAD)
        return "a loop of loads is a choice, and ct_wait mostly is not";
    if (op == OP_FETCH_ADD)
        return "where its result is unused, ct_add commutes";
    return operation_is_send(op) ? "the protocol's .sends can fix eager or rendezvous" : NULL;
}

static void advise_on_branching(Report *report, const Branching *branching) {
    Text lines = {0};
    for (size_t i = 0; i < branching->line_count; i++)
        text_append(&lines, "%s%d (%s)", i ? ", " : "", branching->lines[i].line.line,
                    name_of(&operation_names, branching->lines[i].op));
    report_note(report, "the search branches at line %s; try smaller parameters, or --sample N",
                text_string(&lines));
    text_free(&lines);
    for (size_t i = 0; i < branching->line_count; i++)
        if (cheaper_form(branching->lines[i].op))
            report_note(report, "line %d: %s", branching->lines[i].line.line,
                        cheaper_form(branching->lines[i].op));
}

void report_clean(Report *report, const CheckOptions *options, const SearchResult *result) {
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

static const char *cause_of_end(Report *report, SearchEnd end) {
    switch (end) {
    case SEARCH_OUT_OF_TIME:
        return "the time limit";
    case SEARCH_OUT_OF_EXECUTIONS:
        return "the limit on executions";
    case SEARCH_INTERRUPTED:
        return "an interrupt";
    case SEARCH_LOST_HELPER:
        return "the death of a worker";
    default:
        return pool_format(&report->pool, "the memory limit of %d GiB", SEARCH_MOST_GIB);
    }
}

void report_cut_short(Report *report, const CheckOptions *options, const SearchResult *result) {
    report->verdict = VERDICT_INCONCLUSIVE;
    report->summary = pool_format(
        &report->pool, "%s ended the search after %s, %s and %s, with no hazard so far",
        cause_of_end(report, result->end), counted(report, result->executions, "execution"),
        counted(report, result->states, "state"), counted(report, result->steps, "step"));
    if (result->branching.line_count)
        advise_on_branching(report, &result->branching);
    if (!options->checkpoint && result->executions && result->end != SEARCH_OUT_OF_MEMORY)
        report_note(report, "with --checkpoint FILE, the same command would carry on from here");
}

void report_asymmetry(Report *report, const Program *program, const FanIn *fan_in) {
    Error error = {0};
    error_set(&error, "ranks %d and %d are declared symmetric, but send different messages here",
              fan_in->ranks[0], fan_in->ranks[1]);
    error_locate(&error, fan_in->line.file ? fan_in->line.file : program->path, fan_in->line.line,
                 0);
    error_remedy(&error, "give them identical payloads, or leave them out of .symmetric");
    report_fail(report, &error);
}

void note_use_of_symmetry(Report *report, const Program *program, const CheckOptions *options,
                          const SearchResult *result) {
    const FanIn *fan_in = &result->branching.fan_in;
    bool is_too_early = fan_in->kind == FAN_IN_NONE && result->end != SEARCH_EXHAUSTED;
    if (!program->symmetric_count || options->samples || is_too_early)
        return;
    if (fan_in->kind == FAN_IN_NONE)
        report_note(report, "the declared symmetry saved nothing: it helps where a thread can "
                            "ct_recv from any of three or more of those ranks");
    else if (fan_in->kind == FAN_IN_ROTATES)
        report_note(report, "the declared symmetry was checked wherever it was used");
    else
        report_note(
            report, "the declared symmetry did not always help at line %d, because %s",
            fan_in->line.line,
            fan_in->kind == FAN_IN_TELLS_APART
                ? "the receiver keeps or uses the sender's rank, if only in a local variable"
                : "more than receiving happens while those messages wait");
}
