/* The YAML tree, and on it scenarios, platforms, rules and lessons. The first file's name says
 * which. */
#include "base/memory.h"
#include "cli/rules_file.h"
#include "cli/scenario.h"
#include "course/lesson.h"
#include "sim/timing/platform.h"
#include "tests/fuzz/scenario_folder.h"
#include "tests/fuzz/targets.h"

static void read_scenario(Case *input, const char *path) {
    Scenario scenario;
    Error error = {0};
    if (case_take_error(input, scenario_read(path, &scenario, &error), &error)) {
        Options options = scenario_merge(&scenario, &(Options){0});
        options_free(&options);
    }
    scenario_free(&scenario);
}

static void read_platform(Case *input, const char *path) {
    Error error = {0};
    Platform *platform = platform_load(path, &error);
    if (!case_take_error(input, platform, &error))
        return;
    const char *copy_path = "./.copy.yaml";
    FILE *stream = fopen(copy_path, "we");
    if (!stream)
        case_abort(input, "the working folder can be written");
    platform_write_yaml(platform, stream);
    (void)fclose(stream);
    platform_free(platform);
    platform = platform_load(copy_path, &error);
    if (!case_take_error(input, platform, &error))
        case_abort(input, "a platform that was written can be read");
    platform_free(platform);
}

static void read_rules(Case *input, const char *path) {
    Rules rules = {0};
    Error error = {0};
    case_take_error(input, rules_read(path, &input->pool, &rules, &error), &error);
    rules_free(&rules);
}

static void read_lesson(Case *input) {
    const char *const others[] = {LESSON_TEXT, LESSON_GIVEN, LESSON_EXERCISE, LESSON_SOLUTION};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        case_write(others[i], (Bytes){"", 0});
    Lesson lesson;
    Error error = {0};
    case_take_error(input, lesson_read(".", &lesson, &error), &error);
    lesson_free(&lesson);
}

void fuzz_yaml(Case *input) {
    case_unpack(input, "scenario.yaml");
    if (input->is_thorough)
        search_working_folder();
    const char *name = input->files.items[0];
    if (strcmp(name, LESSON_RULES) == 0)
        read_lesson(input);
    else if (strcmp(name, "platform.yaml") == 0)
        read_platform(input, name);
    else if (strcmp(name, RULES_FILE_NAME) == 0)
        read_rules(input, name);
    else
        read_scenario(input, name);
}
