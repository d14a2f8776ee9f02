#include "course/vetting.h"

#include "course/grade.h"
#include "program/program.h"

/* `expected` is the reason to fail for, or null for a pass. */
static bool gets_grade(const Lesson *lesson, const char *name, const char *expected,
                       double time_limit_s, Error *error) {
    Report report = {0};
    const char *path = lesson_file(lesson, &report.pool, name);
    Grade grade = grade_attempt(lesson, path, time_limit_s, &report);
    bool is_met =
        expected && grade.reason ? strcmp(expected, grade.reason) == 0 : expected == grade.reason;
    if (report_has_failed(&report)) {
        error_take(error, &report.error);
    } else if (!is_met) {
        if (!expected)
            error_set(error, "the solution fails with %s: %s", grade.reason, grade.feedback);
        else if (!grade.reason)
            error_set(error, "the exercise passes as it is");
        else
            error_set(error, "the exercise fails with %s, and not %s as expected: %s", grade.reason,
                      expected, grade.feedback);
        error_remedy(error, "`learn check` of this file gives the whole report");
        error_locate(error, path, 0, 0);
    }
    report_free(&report);
    return is_met;
}

/* As `check` and the pictures build it, with no SECRET from the grader. */
static bool builds_alone(const Lesson *lesson, Error *error) {
    Pool pool = {0};
    Program *program =
        program_load(&(ProgramOptions){.path = lesson_file(lesson, &pool, LESSON_EXERCISE)}, error);
    bool builds = program != NULL;
    if (!builds && strstr(text_string(&error->cause), "SECRET"))
        error_remedy(error, "only the grader defines it; put `#define SECRET(n) (n)` between "
                            "`#ifndef SECRET` and `#endif`");
    program_free(program);
    pool_free(&pool);
    return builds;
}

bool lesson_works(const Lesson *lesson, double time_limit_s, Error *error) {
    return gets_grade(lesson, LESSON_EXERCISE, lesson->expected, time_limit_s, error) &&
           gets_grade(lesson, LESSON_SOLUTION, NULL, time_limit_s, error) &&
           builds_alone(lesson, error);
}

bool lesson_can_grade(const Lesson *lesson, Error *error) {
    Pool pool = {0};
    bool has_solution = file_exists(lesson_file(lesson, &pool, LESSON_SOLUTION));
    pool_free(&pool);
    return has_solution ? gets_grade(lesson, LESSON_SOLUTION, NULL, 0, error)
                        : gets_grade(lesson, LESSON_EXERCISE, lesson->expected, 0, error);
}

/* Its definition, for a plain `check`, is no use. */
static bool uses_secrets(const Lesson *lesson) {
    Pool pool = {0};
    Text given = {0};
    bool uses = false;
    file_read(lesson_file(lesson, &pool, LESSON_GIVEN), &given);
    const char *text = text_string(&given);
    for (const char *call = text; (call = strstr(call, "SECRET(")); call++) {
        size_t before = strlen("define ");
        uses |= (size_t)(call - text) < before || strncmp(call - before, "define ", before) != 0;
    }
    text_free(&given);
    pool_free(&pool);
    return uses;
}

const char *lesson_weakness(const Lesson *lesson) {
    if (uses_secrets(lesson) || lesson->received.count)
        return NULL;
    return "with no SECRET in " LESSON_GIVEN " and nothing under `received`, an attempt may pass "
           "without communicating";
}
