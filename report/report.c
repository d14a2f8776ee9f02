#include "report/report.h"

#include "base/memory.h"
#include "report/suite.h"

#include <math.h>

static const char *const verdicts[] = {
    [VERDICT_VERIFIED] = "verified",
    [VERDICT_NO_HAZARD_SEEN] = "no-hazard-seen",
    [VERDICT_HAZARD] = "hazard",
    [VERDICT_ERROR] = "error",
    [VERDICT_INCONCLUSIVE] = "inconclusive",
    [VERDICT_UNAVAILABLE] = "unavailable",
};
static const char *const hazard_kinds[] = {
    [HAZARD_OVERWRITE] = "overwrite",
    [HAZARD_STALE_READ] = "stale-read",
    [HAZARD_UNINITIALIZED] = "uninitialized",
    [HAZARD_DEADLOCK] = "deadlock",
    [HAZARD_NONDETERMINISM] = "nondeterminism",
    [HAZARD_MISMATCH] = "mismatch",
    [HAZARD_MISUSE] = "misuse",
    [HAZARD_ASSERTION] = "assertion",
};

const Names verdict_names = {verdicts, COUNT_OF(verdicts)};
const Names hazard_kind_names = {hazard_kinds, COUNT_OF(hazard_kinds)};

Hazard *report_add_hazard(Report *report, HazardKind kind) {
    report->verdict = VERDICT_HAZARD;
    VECTOR_PUSH(&report->hazards, (Hazard){.kind = kind});
    return VECTOR_LAST(&report->hazards);
}

Hazard *report_add_possible_hazard(Report *report, HazardKind kind) {
    VECTOR_PUSH(&report->possible_hazards, (Hazard){.kind = kind, .is_possible = true});
    return VECTOR_LAST(&report->possible_hazards);
}

bool report_has_hazard(const Report *report, HazardKind kind) {
    for (size_t i = 0; i < report->hazards.count; i++)
        if (report->hazards.items[i].kind == kind)
            return true;
    return false;
}

static Figure *find_figure(const Report *report, const char *key) {
    for (size_t i = 0; i < report->figures.count; i++)
        if (report->figures.items[i].key && strcmp(report->figures.items[i].key, key) == 0)
            return &report->figures.items[i];
    return NULL;
}

static void set_figure(Report *report, Figure figure) {
    Figure *earlier = figure.key ? find_figure(report, figure.key) : NULL;
    if (earlier)
        *earlier = figure;
    else
        VECTOR_PUSH(&report->figures, figure);
}

void report_add_number(Report *report, const char *key, const char *label, FigureUnit unit,
                       double number) {
    set_figure(report, (Figure){.key = key, .label = label, .unit = unit, .number = number});
}

void report_add_text(Report *report, const char *key, const char *label, const char *text) {
    const char *copy = pool_copy(&report->pool, text);
    set_figure(report, (Figure){.key = key, .label = label, .unit = UNIT_TEXT, .text = copy});
}

double report_number(const Report *report, const char *key) {
    const Figure *figure = find_figure(report, key);
    return figure ? figure->number : NAN;
}

const char *report_text(const Report *report, const char *key) {
    const Figure *figure = find_figure(report, key);
    return figure ? figure->text : NULL;
}

Table *report_add_table(Report *report, const char *key, const char *title, const Column *columns,
                        size_t column_count) {
    VECTOR_PUSH(&report->tables, (Table){key, title, columns, column_count, .cells = {0}});
    return VECTOR_LAST(&report->tables);
}

void report_assume(Report *report, const char *format, ...) {
    Text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_append_list(&text, format, arguments);
    va_end(arguments);
    const char *sentence = pool_take(&report->pool, &text);
    for (size_t i = 0; i < report->assumptions.count; i++)
        if (strcmp(report->assumptions.items[i], sentence) == 0)
            return;
    VECTOR_PUSH(&report->assumptions, sentence);
}

void report_note(Report *report, const char *format, ...) {
    Text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_append_list(&text, format, arguments);
    va_end(arguments);
    VECTOR_PUSH(&report->notes, pool_take(&report->pool, &text));
}

void report_note_of_baseline(Report *report, const char *note) {
    for (size_t i = 0; i < report->notes.count; i++)
        if (strcmp(report->notes.items[i], note) == 0)
            return;
    report_note(report, "in the baseline, %s", note);
}

void report_fail(Report *report, Error *error) {
    report->verdict = error->unavailable ? VERDICT_UNAVAILABLE : VERDICT_ERROR;
    if (error == &report->error)
        return;
    error_take(&report->error, error);
}

bool report_is_whole_run(const Report *report) {
    return !report_has_failed(report) && report->verdict != VERDICT_INCONCLUSIVE &&
           report_number(report, "harm_done") != 1;
}

int report_exit_code(const Report *report) {
    switch (report->verdict) {
    case VERDICT_VERIFIED:
    case VERDICT_NO_HAZARD_SEEN:
        return 0;
    case VERDICT_HAZARD:
        return 1;
    case VERDICT_INCONCLUSIVE:
        return 3;
    case VERDICT_UNAVAILABLE:
        return 4;
    case VERDICT_ERROR:
        break;
    }
    return 2;
}

void hazard_free(Hazard *hazard) {
    VECTOR_FREE(&hazard->accesses);
    VECTOR_FREE(&hazard->steps);
    VECTOR_FREE(&hazard->consequences);
    VECTOR_FREE(&hazard->culprit_ranks);
    VECTOR_FREE(&hazard->waiting_ranks);
}

static void hazards_free(Hazards *hazards) {
    for (size_t i = 0; i < hazards->count; i++)
        hazard_free(&hazards->items[i]);
    VECTOR_FREE(hazards);
}

void report_free(Report *report) {
    hazards_free(&report->hazards);
    hazards_free(&report->possible_hazards);
    hazards_free(&report->suppressed_hazards);
    trace_facts_free(&report->trace);
    for (size_t i = 0; i < report->tables.count; i++)
        VECTOR_FREE(&report->tables.items[i].cells);
    VECTOR_FREE(&report->tables);
    for (size_t i = 0; i < report->outcomes.count; i++)
        VECTOR_FREE(&report->outcomes.items[i]);
    VECTOR_FREE(&report->outcomes);
    VECTOR_FREE(&report->parameters);
    VECTOR_FREE(&report->weakenings);
    VECTOR_FREE(&report->unreached);
    VECTOR_FREE(&report->figures);
    VECTOR_FREE(&report->assumptions);
    VECTOR_FREE(&report->notes);
    suite_free(report->suite);
    error_free(&report->error);
    pool_free(&report->pool);
    *report = (Report){0};
}
