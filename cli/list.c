#include "base/paths.h"
#include "cli/answer.h"
#include "cli/command.h"
#include "cli/files.h"
#include "cli/scenario.h"
#include "cli/target.h"
#include "program/bundled.h"
#include "sim/timing/platform.h"

#include <inttypes.h>

/* Everything is loaded before anything is printed, so that an error comes alone. */
typedef struct Catalogue {
    VECTOR(Program *) programs;
    BundledList bugs; /* those that are only named, which saves compiling them */
    VECTOR(Scenario) scenarios;
    VECTOR(Platform *) platforms; /* the default first */
    Pool pool;
} Catalogue;

static bool add_program(Catalogue *catalogue, const char *path, Error *error) {
    Program *program = program_load(&(ProgramOptions){.path = path}, error);
    if (program)
        VECTOR_PUSH(&catalogue->programs, program);
    return program != NULL;
}

static bool add_bundled_programs(Catalogue *catalogue, bool loads_bugs, Error *error) {
    BundledList bundled = {0};
    bundled_list(&catalogue->pool, &bundled);
    bool loaded = true;
    for (size_t i = 0; loaded && i < bundled.count; i++)
        if (loads_bugs || !is_bug_name(bundled.items[i].name))
            loaded = add_program(catalogue, bundled.items[i].path, error);
        else
            VECTOR_PUSH(&catalogue->bugs, bundled.items[i]);
    VECTOR_FREE(&bundled);
    return loaded;
}

static bool add_named_program(Catalogue *catalogue, const char *name, Error *error) {
    Target target;
    if (!target_find(name, &catalogue->pool, &target, error))
        return false;
    if (target.kind == TARGET_PROTOCOL)
        return add_program(catalogue, target.path, error);
    error_set(error, "list takes a protocol, and '%s' is a %s", name,
              target.kind == TARGET_TRACE ? "trace" : "scenario");
    return error_remedy(error, "give a bundled name or a .c file");
}

static bool add_scenarios(Catalogue *catalogue, Error *error) {
    Strings paths = {0};
    list_shipped_scenarios(&catalogue->pool, &paths);
    bool read = true;
    for (size_t i = 0; read && i < paths.count; i++) {
        VECTOR_PUSH(&catalogue->scenarios, (Scenario){0});
        read = scenario_read(paths.items[i], VECTOR_LAST(&catalogue->scenarios), error);
    }
    VECTOR_FREE(&paths);
    return read;
}

static bool add_platforms(Catalogue *catalogue, Error *error) {
    Names presets = platform_presets(&catalogue->pool);
    for (int i = 0; i < presets.count; i++) {
        Platform *platform = platform_load(presets.names[i], error);
        if (!platform)
            return false;
        VECTOR_PUSH(&catalogue->platforms, platform);
    }
    return true;
}

static void catalogue_free(Catalogue *catalogue) {
    for (size_t i = 0; i < catalogue->platforms.count; i++)
        platform_free(catalogue->platforms.items[i]);
    VECTOR_FREE(&catalogue->platforms);
    for (size_t i = 0; i < catalogue->programs.count; i++)
        program_free(catalogue->programs.items[i]);
    for (size_t i = 0; i < catalogue->scenarios.count; i++)
        scenario_free(&catalogue->scenarios.items[i]);
    VECTOR_FREE(&catalogue->programs);
    VECTOR_FREE(&catalogue->bugs);
    VECTOR_FREE(&catalogue->scenarios);
    pool_free(&catalogue->pool);
}

static void print_parameter(const Parameter *parameter, Pool *pool) {
    Text range = {0};
    if (parameter->choices)
        for (int64_t i = 0; i <= parameter->most; i++)
            text_append(&range, "%s%s", i ? ", " : "", parameter->choices[i]);
    else
        text_append(&range, "%" PRId64 " to %" PRId64, parameter->least, parameter->most);
    answer_line("    %-16s %s (%s)",
                pool_format(pool, "%s=%s", parameter->name, parameter->spelling), parameter->help,
                pool_take(pool, &range));
}

static void print_scenarios(const Catalogue *catalogue, const Program *program) {
    bool has_heading = false;
    for (size_t i = 0; i < catalogue->scenarios.count; i++) {
        const Scenario *scenario = &catalogue->scenarios.items[i];
        if (!is_same_file(scenario->protocol_path, program->path))
            continue;
        if (!has_heading)
            answer_line("  scenarios:");
        has_heading = true;
        const char *expected = expectation_name(&scenario->expectation);
        answer_line("    %s%s%s", scenario->path, expected ? ": " : "", expected ? expected : "");
        if (scenario->description)
            answer_line("      %s", scenario->description);
    }
}

static void print_program(Catalogue *catalogue, const Program *program) {
    Pool *pool = &catalogue->pool;
    answer_line("%s: %s", program->name, program->summary ? program->summary : "");
    answer_line("  file: %s", display_path(pool, program->path));
    answer_line("  fabric: %s", name_of(&fabric_names, program->fabric));
    answer_line("  parameters, with their defaults:");
    for (size_t i = 0; i < program->parameters.count; i++)
        print_parameter(&program->parameters.items[i], pool);
    print_scenarios(catalogue, program);
}

static size_t count_scenarios(const Catalogue *catalogue, const char *protocol_path) {
    size_t count = 0;
    for (size_t i = 0; i < catalogue->scenarios.count; i++)
        count += is_same_file(catalogue->scenarios.items[i].protocol_path, protocol_path);
    return count;
}

static void print_protocols(const Catalogue *catalogue) {
    answer_line("%-18s %9s", "protocols:", "scenarios");
    for (size_t i = 0; i < catalogue->programs.count; i++) {
        const Program *program = catalogue->programs.items[i];
        answer_line("  %-16s %9zu  %s", program->name, count_scenarios(catalogue, program->path),
                    program->summary ? program->summary : "");
    }
}

static void print_bugs(const Catalogue *catalogue) {
    enum { COLUMN_WIDTH = 44 };
    const BundledList *bugs = &catalogue->bugs;
    if (bugs->count == 0)
        return;
    answer_line("%zu known bugs, with -p variant=broken; the default is the fix:", bugs->count);
    size_t rows = (bugs->count + 1) / 2;
    for (size_t row = 0; row < rows; row++)
        if (row + rows < bugs->count)
            answer_line("  %-*s  %s", COLUMN_WIDTH, bugs->items[row].name,
                        bugs->items[row + rows].name);
        else
            answer_line("  %s", bugs->items[row].name);
    answer_line("%s", "");
}

static void print_overview(const Catalogue *catalogue) {
    print_protocols(catalogue);
    answer_line("%s", "");
    print_bugs(catalogue);
    answer_line("platforms for sim:");
    for (size_t i = 0; i < catalogue->platforms.count; i++) {
        const Platform *platform = catalogue->platforms.items[i];
        answer_line("  %-16s %s%s", platform->name,
                    platform->description ? platform->description : "", i == 0 ? " (default)" : "");
    }
    answer_line("%s", "");
    answer_line("`list NAME` shows the parameters and scenarios of a protocol or a bug.");
}

static void write_parameter(Json *json, const Parameter *parameter) {
    json_begin_object(json, NULL);
    json_string(json, "name", parameter->name);
    json_string(json, "help", parameter->help);
    if (parameter->choices) {
        json_string(json, "default", parameter->spelling);
        json_strings(json, "choices", parameter->choices, (size_t)parameter->most + 1);
    } else {
        json_integer(json, "default", parameter->value);
        json_integer(json, "least", parameter->least);
        json_integer(json, "most", parameter->most);
    }
    json_end_object(json);
}

static void write_scenario(Json *json, const Scenario *scenario) {
    json_begin_object(json, NULL);
    json_string(json, "file", scenario->path);
    json_string(json, "description", scenario->description);
    json_string(json, "expected", expectation_name(&scenario->expectation));
    json_end_object(json);
}

static void write_program(Json *json, const Catalogue *catalogue, const Program *program) {
    json_begin_object(json, NULL);
    json_string(json, "name", program->name);
    json_string(json, "summary", program->summary);
    json_string(json, "file", program->path);
    json_string(json, "source_hash", program->source_hash);
    json_string(json, "fabric", name_of(&fabric_names, program->fabric));
    json_begin_array(json, "parameters");
    for (size_t i = 0; i < program->parameters.count; i++)
        write_parameter(json, &program->parameters.items[i]);
    json_end_array(json);
    json_begin_array(json, "scenarios");
    for (size_t i = 0; i < catalogue->scenarios.count; i++)
        if (is_same_file(catalogue->scenarios.items[i].protocol_path, program->path))
            write_scenario(json, &catalogue->scenarios.items[i]);
    json_end_array(json);
    json_end_object(json);
}

static void print_json(const Catalogue *catalogue) {
    Answer answer;
    Json *json = answer_begin(&answer, list_command.name);
    json_begin_array(json, "protocols");
    for (size_t i = 0; i < catalogue->programs.count; i++)
        write_program(json, catalogue, catalogue->programs.items[i]);
    json_end_array(json);
    json_begin_array(json, "platforms");
    for (size_t i = 0; i < catalogue->platforms.count; i++)
        json_string(json, NULL, catalogue->platforms.items[i]->name);
    json_end_array(json);
    answer_end(&answer);
}

static Outcome run(const Invocation *invocation, Report *report) {
    const char *name = invocation->operand;
    Catalogue catalogue = {0};
    Error error = {0};
    bool loaded = (name ? add_named_program(&catalogue, name, &error)
                        : add_bundled_programs(&catalogue, wants_json(invocation), &error)) &&
                  add_scenarios(&catalogue, &error) && add_platforms(&catalogue, &error);
    if (loaded && wants_json(invocation))
        print_json(&catalogue);
    else if (loaded && name)
        print_program(&catalogue, catalogue.programs.items[0]);
    else if (loaded)
        print_overview(&catalogue);
    catalogue_free(&catalogue);
    return loaded ? OUTCOME_PRINTED : command_fail(report, &error);
}

const Command list_command = {
    .name = "list",
    .operand = "[NAME]",
    .summary = "show the bundled protocols and known bugs, or the details of one",
    .description =
        "NAME is a bundled protocol's name or a .c file, which is compiled and loaded.\n",
    .examples = {{"list", "everything that is bundled"},
                 {"list finish-counter", "its parameters and scenarios"},
                 {"list my_protocol.c", "the parameters of your own file"}},
    .run = run,
};
