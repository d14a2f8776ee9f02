/* The JSON report, whose fields docs/reports.md describes. */
#include "report/report.h"

#include "base/json.h"
#include "report/outcomes.h"
#include "report/suite.h"
#include "report/weakenings.h"

#include <errno.h>

static void write_position(Json *json, const char *key, int position) {
    if (position > 0)
        json_integer(json, key, position);
    else
        json_null(json, key);
}

static void write_moments(Json *json, const char *key, const Moments *moments) {
    json_begin_array(json, key);
    for (size_t i = 0; i < moments->count; i++) {
        const Moment *moment = &moments->items[i];
        json_begin_object(json, NULL);
        json_integer(json, "rank", moment->rank);
        json_string(json, "agent", moment->agent);
        json_string(json, "action", moment->action);
        json_string(json, "buffer", moment->buffer);
        json_string(json, "file", moment->line.file);
        write_position(json, "line", moment->line.file ? moment->line.line : 0);
        json_string(json, "function", moment->line.function);
        json_string(json, "code", moment->code);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_ranks(Json *json, const char *key, const RankList *ranks) {
    json_begin_array(json, key);
    for (size_t i = 0; i < ranks->count; i++)
        json_integer(json, NULL, ranks->items[i]);
    json_end_array(json);
}

static void write_hazard(Json *json, const Hazard *hazard, bool is_of_job) {
    json_begin_object(json, NULL);
    json_string(json, "kind", name_of(&hazard_kind_names, hazard->kind));
    json_string(json, "summary", hazard->summary);
    if (is_of_job) {
        json_string(json, "certainty", hazard->is_possible ? "possible" : "certain");
        json_string(json, "doubt", hazard->doubt);
        json_string(json, "rules", hazard->rules);
        if (hazard->reason)
            json_string(json, "reason", hazard->reason);
        write_ranks(json, "culprit_ranks", &hazard->culprit_ranks);
        write_ranks(json, "waiting_ranks", &hazard->waiting_ranks);
    }
    write_moments(json, "accesses", &hazard->accesses);
    write_moments(json, "steps", &hazard->steps);
    json_string(json, "harm", hazard->harm);
    write_moments(json, "consequences", &hazard->consequences);
    json_string(json, "remedy", hazard->remedy);
    if (hazard->occurrences)
        json_integer(json, "occurrences", (int64_t)hazard->occurrences);
    else
        json_null(json, "occurrences");
    json_end_object(json);
}

static void write_hazards(Json *json, const char *key, const Hazards *hazards, bool is_of_job) {
    json_begin_array(json, key);
    for (size_t i = 0; i < hazards->count; i++)
        write_hazard(json, &hazards->items[i], is_of_job);
    json_end_array(json);
}

static void write_parameter(Json *json, const ReportParameter *parameter) {
    if (parameter->is_number) {
        char *end = NULL;
        errno = 0;
        long long number = strtoll(parameter->value, &end, 10);
        if (errno == 0 && end != parameter->value && !*end) {
            json_integer(json, parameter->name, number);
            return;
        }
    }
    json_string(json, parameter->name, parameter->value);
}

static const char *unless_empty(const Text *text) {
    return text->length ? text_string(text) : NULL;
}

static void write_error(Json *json, const Error *error) {
    json_begin_object(json, "error");
    json_string(json, "file", unless_empty(&error->file));
    write_position(json, "line", error->line);
    write_position(json, "column", error->column);
    json_string(json, "cause", text_string(&error->cause));
    json_string(json, "remedy", unless_empty(&error->remedy));
    json_string(json, "detail", unless_empty(&error->detail));
    json_end_object(json);
}

static void write_subject(Json *json, const Report *report) {
    json_string(json, "protocol", report->protocol);
    json_string(json, "source_hash", report->source_hash);
    json_string(json, "fabric", report->fabric);
    json_begin_object(json, "parameters");
    for (size_t i = 0; i < report->parameters.count; i++)
        write_parameter(json, &report->parameters.items[i]);
    json_end_object(json);
}

/* Those of the scenarios that failed. */
static void write_suite_hazards(Json *json, const Suite *suite) {
    json_begin_array(json, "hazards");
    for (size_t i = 0; i < suite->cases.count; i++) {
        const Case *test = &suite->cases.items[i];
        for (size_t k = 0; k < test->report.hazards.count && case_outcome(test) == CASE_FAILED; k++)
            write_hazard(json, &test->report.hazards.items[k], false);
    }
    json_end_array(json);
}

static void write_findings(Json *json, const Report *report) {
    json_string(json, "summary", report->summary);
    write_trace_facts(json, &report->trace);
    if (report->suite)
        write_suite_hazards(json, report->suite);
    else
        write_hazards(json, "hazards", &report->hazards, report->trace.format != NULL);
    if (report->trace.format) {
        write_hazards(json, "possible_hazards", &report->possible_hazards, true);
        write_hazards(json, "suppressed_hazards", &report->suppressed_hazards, true);
    }
    write_outcomes(json, report);
    write_weakenings(json, report);
    for (size_t i = 0; i < report->figures.count; i++) {
        const Figure *figure = &report->figures.items[i];
        write_cell(json, figure->key, figure->unit, (Cell){figure->number, figure->text});
    }
    for (size_t i = 0; i < report->tables.count; i++)
        write_table(json, &report->tables.items[i]);
    json_strings(json, "assumptions", report->assumptions.items, report->assumptions.count);
    json_strings(json, "notes", report->notes.items, report->notes.count);
    json_string(json, "trace_file", report->trace_file);
    json_string(json, "replay", report->replay);
}

/* All the members of a report's object but those of its suite. */
static void write_members(Json *json, const Report *report) {
    json_integer(json, "schema_version", REPORT_SCHEMA_VERSION);
    json_string(json, "command", report->command);
    json_string(json, "verdict", name_of(&verdict_names, report->verdict));
    write_subject(json, report);
    write_findings(json, report);
    if (report->expected) {
        json_string(json, "expected", report->expected);
        json_bool(json, "as_expected", report->as_expected);
    }
    if (report_has_failed(report))
        write_error(json, &report->error);
}

static void write_case(Json *json, const Case *test) {
    Pool pool = {0};
    json_begin_object(json, NULL);
    json_string(json, "file", test->file);
    json_string(json, "description", test->description);
    json_string(json, "outcome", name_of(&case_outcome_names, case_outcome(test)));
    json_string(json, "reason", case_reason(test, &pool));
    json_number(json, "duration_s", test->duration_s);
    json_begin_object(json, "report");
    write_members(json, &test->report);
    json_end_object(json);
    json_end_object(json);
    pool_free(&pool);
}

static void write_suite(Json *json, const Suite *suite) {
    size_t count = suite->cases.count;
    json_bool(json, "as_expected", count_outcomes(suite->cases.items, count, CASE_PASSED) == count);
    json_begin_array(json, "scenarios");
    for (size_t i = 0; i < count; i++)
        write_case(json, &suite->cases.items[i]);
    json_end_array(json);
    json_begin_array(json, "skipped");
    for (size_t i = 0; i < suite->skipped.count; i++) {
        json_begin_object(json, NULL);
        json_string(json, "file", suite->skipped.items[i].file);
        json_string(json, "reason", suite->skipped.items[i].reason);
        json_end_object(json);
    }
    json_end_array(json);
}

void report_print_json(const Report *report, FILE *stream) {
    Text output = {0};
    Json *json = json_create(&output);
    json_begin_object(json, NULL);
    write_members(json, report);
    if (report->suite)
        write_suite(json, report->suite);
    json_end_object(json);
    json_end_line(json);
    (void)fwrite(text_string(&output), 1, output.length, stream);
    json_free(json);
    text_free(&output);
}
