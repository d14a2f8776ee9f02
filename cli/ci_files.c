#include "cli/ci_files.h"

#include "base/memory.h"
#include "base/output_file.h"
#include "cli/files.h"
#include "cli/output_path.h"
#include "cli/scenario_search.h"
#include "report/junit.h"
#include "report/sarif.h"

static const Flag ci_flags[] = {FLAG_JUNIT, FLAG_SARIF};

static const char *path_for(const Options *options, Flag flag) {
    return flag == FLAG_JUNIT ? options->junit : options->sarif;
}

static bool refuse(Flag flag, const char *path, const char *fault, Error *error) {
    error_set(error, "%s '%s' %s", flag_table[flag].name, path, fault);
    return error_remedy(error, "name a file of its own, such as %s",
                        flag == FLAG_JUNIT ? "junit.xml" : "crosstalk.sarif");
}

static bool is_named_otherwise(const Invocation *invocation, Flag flag, const char *path) {
    const Options *options = &invocation->options;
    const char *const others[] = {options->output,  options->checkpoint,
                                  options->rules,   options->protocol,
                                  options->traffic, flag == FLAG_SARIF ? options->junit : NULL};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (others[i] && is_same_place(path, others[i]))
            return true;
    for (size_t i = 0; i < invocation->operands.count; i++)
        if (is_same_file(path, invocation->operands.items[i]))
            return true;
    return false;
}

/* Inputs that are only found later, in a folder or through a scenario, are known by their kind. */
static bool is_usable(const Invocation *invocation, Flag flag, const char *path, Error *error) {
    if (strcmp(path, "/dev/null") == 0)
        return true;
    if (is_named_like_input(path))
        return refuse(flag, path, "is named like an input", error);
    if (strcmp(path, "-") == 0 || is_same_file(path, "/dev/stdout"))
        return refuse(flag, path, "is standard output, which has the report", error);
    if (is_named_otherwise(invocation, flag, path))
        return refuse(flag, path, "is also another file of this command", error);
    if (is_trace_file(path))
        return refuse(flag, path, "would overwrite a trace", error);
    return output_path_is_usable(invocation, path, error);
}

bool ci_files_are_usable(const Invocation *invocation, Error *error) {
    for (size_t i = 0; i < COUNT_OF(ci_flags); i++) {
        const char *path = path_for(&invocation->options, ci_flags[i]);
        if (path && !is_usable(invocation, ci_flags[i], path, error))
            return false;
    }
    return true;
}

/* It borrows all that it holds. */
static Case single_case(const Invocation *invocation, double duration_s, Report *report) {
    Case test = {.file = invocation->operand, .duration_s = duration_s};
    if (is_scenario_name(test.file) && is_regular_file(test.file)) {
        ScenarioSearch search =
            scenario_search(&invocation->operand, 1, &invocation->options, &report->pool);
        test.is_scenario = true;
        test.description = search.scenarios.items[0].description;
        test.expectation_line = search.scenarios.items[0].expectation_line;
        scenario_search_free(&search);
    }
    test.report = *report;
    return test;
}

static bool write_file(Flag flag, const char *path, const Suite *suite, const Case *single,
                       Error *error) {
    OutputFile *file = output_file_open(path, error);
    if (!file)
        return false;
    const Case *cases = suite ? suite->cases.items : single;
    size_t count = suite ? suite->cases.count : 1;
    if (flag == FLAG_JUNIT)
        junit_write(cases, count, output_file_stream(file));
    else
        sarif_write(cases, count, suite != NULL, output_file_stream(file));
    return output_file_commit(file, error);
}

void ci_files_write(const Invocation *invocation, double duration_s, Report *report) {
    if (!(invocation->options.given & CI_FLAGS))
        return;
    Case single = single_case(invocation, duration_s, report);
    Error error = {0};
    bool is_written = true;
    for (size_t i = 0; i < COUNT_OF(ci_flags); i++) {
        const char *path = path_for(&invocation->options, ci_flags[i]);
        if (path)
            is_written &= write_file(ci_flags[i], path, report->suite, &single, &error);
    }
    if (!is_written)
        report_fail(report, &error);
}
