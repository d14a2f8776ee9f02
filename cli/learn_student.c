#include "cli/learn.h"

#include "cli/shell.h"
#include "course/catalogue.h"
#include "course/copy.h"
#include "course/grade.h"

#include <errno.h>

enum { NAME_COLUMN = 5, SUMMARY_COLUMN = 27 };

/* Either of `word` and `path` may be null. */
static const char *spell(const Invocation *invocation, Pool *pool, const char *command,
                         const char *word, const char *path) {
    Text line = {0};
    shell_append(&line, invocation->tool);
    text_append(&line, " %s", command);
    if (word)
        shell_append(&line, word);
    if (path)
        shell_append_path(&line, path);
    return pool_take(pool, &line);
}

static void print_lessons(const Invocation *invocation, const Lessons *lessons) {
    Page page = page_open(stdout);
    for (size_t i = 0; i < lessons->count; i++) {
        const Lesson *lesson = &lessons->items[i];
        if (lesson->number)
            page_put(&page, STYLE_PLAIN, pool_format(&page.pool, "%3d", lesson->number));
        page_pad_to(&page, NAME_COLUMN);
        page_put(&page, STYLE_BOLD, pool_format(&page.pool, "%s ", lesson->name));
        page_pad_to(&page, SUMMARY_COLUMN);
        page_wrap(&page, SUMMARY_COLUMN, lesson->summary ? lesson->summary : lesson->title);
        page_end_line(&page);
    }
    page_end_line(&page);
    answer_line("Start with: %s",
                spell(invocation, &page.pool, "learn", lessons->items[0].name, NULL));
    page_close(&page);
}

static void write_lessons(const Invocation *invocation, const Lessons *lessons) {
    Answer answer;
    Json *json = answer_begin(&answer, invocation->command->name);
    json_begin_array(json, "lessons");
    for (size_t i = 0; i < lessons->count; i++) {
        const Lesson *lesson = &lessons->items[i];
        json_begin_object(json, NULL);
        json_string(json, "name", lesson->name);
        json_integer(json, "number", lesson->number);
        json_string(json, "title", lesson->title);
        json_string(json, "summary", lesson->summary);
        json_string(json, "expected", lesson->expected);
        json_string(json, "folder", lesson->folder);
        json_end_object(json);
    }
    json_end_array(json);
    answer_end(&answer);
}

Outcome learn_list(const Invocation *invocation, Report *report) {
    Lessons lessons = {0};
    Error error = {0};
    bool is_read = lessons_read_bundled(&lessons, &error);
    if (is_read && wants_json(invocation))
        write_lessons(invocation, &lessons);
    else if (is_read)
        print_lessons(invocation, &lessons);
    lessons_free(&lessons);
    return is_read ? OUTCOME_PRINTED : command_fail(report, &error);
}

static void write_copy(const Study *study, const char *folder, const Copy *copy) {
    Answer answer;
    Json *json = study_answer(study, &answer);
    json_string(json, "folder", folder);
    json_strings(json, "files", copy->written.items, copy->written.count);
    json_strings(json, "kept", copy->kept.items, copy->kept.count);
    json_strings(json, "notes", copy->notes.items, copy->notes.count);
    answer_end(&answer);
}

static void print_copy(const Study *study, const char *folder, const Copy *copy) {
    Pool *pool = &study->report->pool;
    /* With its slash, no folder reads as a bundled lesson's name. */
    const char *place = path_in(pool, folder, "");
    answer_line("%s", study->lesson.title);
    for (size_t i = 0; i < copy->written.count; i++)
        answer_line("  wrote %s", copy->written.items[i]);
    for (size_t i = 0; i < copy->kept.count; i++)
        answer_line("  kept  %s", copy->kept.items[i]);
    for (size_t i = 0; i < copy->notes.count; i++)
        answer_line("  note: %s", copy->notes.items[i]);
    (void)putchar('\n');
    answer_line("Read " LESSON_TEXT ", and edit " LESSON_EXERCISE " until it passes:");
    answer_line("  %s", spell(study->invocation, pool, "learn check", NULL, place));
    if (study->lesson.hint)
        answer_line("  %s", spell(study->invocation, pool, "learn hint", NULL, place));
}

Outcome learn_start(Study *study) {
    const char *output = study->invocation->options.output;
    const char *folder = output ? output : study->lesson.name;
    Copy copy;
    Error error = {0};
    bool is_copied = lesson_copy(&study->lesson, folder, &copy, &error);
    if (is_copied && wants_json(study->invocation))
        write_copy(study, folder, &copy);
    else if (is_copied)
        print_copy(study, folder, &copy);
    copy_free(&copy);
    return is_copied ? OUTCOME_PRINTED : command_fail(study->report, &error);
}

/* Where the lesson was named and no file, the student's copy is here or has the lesson's name. */
static const char *find_attempt(Study *study, Error *error) {
    const Lesson *lesson = &study->lesson;
    Pool *pool = &study->report->pool;
    const char *path = study->operand;
    bool names_lesson = lesson->is_bundled ? !strpbrk(study->word, "/.") && !is_folder(study->word)
                                           : is_same_file(study->word, lesson->folder);
    if (!path && names_lesson) {
        const char *here = origin_of_copy(pool, ".");
        path = here && strcmp(here, lesson_origin(lesson)) == 0 ? "." : lesson->name;
        if (!is_folder(path)) {
            error_set(error, "there is no copy of '%s' here", lesson->name);
            error_remedy(error, "make one with `%s`, or name your file after the lesson",
                         spell(study->invocation, pool, "learn", study->word, NULL));
            return NULL;
        }
    }
    path = path ? path : study->word;
    if (is_folder(path))
        path = path_in(pool, path, LESSON_EXERCISE);
    return require_file(path, error) ? path : NULL;
}

static void suggest_next_lesson(Study *study) {
    Lessons lessons = {0};
    Error error = {0};
    bool is_read = study->lesson.is_bundled && lessons_read_bundled(&lessons, &error);
    for (size_t i = 1; is_read && i < lessons.count; i++)
        if (strcmp(lessons.items[i - 1].name, study->lesson.name) == 0)
            report_add_text(study->report, NULL, "next lesson",
                            spell(study->invocation, &study->report->pool, "learn",
                                  lessons.items[i].name, NULL));
    error_free(&error);
    lessons_free(&lessons);
}

static void suggest_help(Study *study, Grade grade) {
    Report *report = study->report;
    /* The checker's remedy for the lesson's own hazard is the answer. */
    for (size_t i = 0; i < report->hazards.count; i++)
        if (strcmp(name_of(&hazard_kind_names, report->hazards.items[i].kind),
                   study->lesson.expected) == 0 &&
            strcmp(grade.reason, study->lesson.expected) == 0)
            report->hazards.items[i].remedy = NULL;
    if (value_named(&hazard_kind_names, grade.reason) >= 0)
        report_add_text(report, NULL, "meaning",
                        spell(study->invocation, &report->pool, "explain", grade.reason, NULL));
    if (study->lesson.hint)
        report_add_text(report, NULL, "hint",
                        spell(study->invocation, &report->pool, "learn hint", study->word, NULL));
}

Outcome learn_check(Study *study) {
    Report *report = study->report;
    Error error = {0};
    const char *path = find_attempt(study, &error);
    if (!path)
        return command_fail(report, &error);
    Grade grade = grade_attempt(&study->lesson, path, study->time_limit_s, report);
    report_add_text(report, "lesson", NULL, study->lesson.name);
    report_add_text(report, "file", NULL, path);
    report_add_text(report, "grade", "grade", grade_word(grade));
    report_add_text(report, "reason", "reason", grade.reason);
    report_add_text(report, "feedback", NULL, grade.feedback);
    if (!grade.reason) {
        report->summary = grade.feedback;
        suggest_next_lesson(study);
    } else if (report->verdict == VERDICT_HAZARD) {
        if (value_named(&hazard_kind_names, grade.reason) < 0)
            report->summary =
                "no schedule has a race or a hang, but a rule of the lesson is broken";
        suggest_help(study, grade);
    }
    return OUTCOME_REPORT;
}

static void show(const Study *study, const char *key, const char *text, bool is_prose) {
    if (wants_json(study->invocation)) {
        Answer answer;
        json_string(study_answer(study, &answer), key, text);
        answer_end(&answer);
        return;
    }
    Page page = page_open(stdout);
    if (is_prose && !strchr(text, '\n')) {
        page_wrap(&page, 0, text);
        page_end_line(&page);
    } else {
        page_put_lines(&page, text);
    }
    page_close(&page);
}

Outcome learn_hint(Study *study) {
    if (!study->lesson.hint) {
        Error error = {0};
        error_set(&error, "the lesson '%s' comes without a hint", study->lesson.name);
        return command_fail(study->report, &error);
    }
    show(study, "hint", study->lesson.hint, true);
    return OUTCOME_PRINTED;
}

Outcome learn_solution(Study *study) {
    const char *path = lesson_file(&study->lesson, &study->report->pool, LESSON_SOLUTION);
    Text source = {0};
    Error error = {0};
    if (!is_regular_file(path))
        error_set(&error, "the lesson '%s' comes without a solution", study->lesson.name);
    else if (!file_read(path, &source))
        error_set(&error, "cannot read '%s': %s", path, strerror(errno));
    else
        show(study, "solution", text_string(&source), false);
    text_free(&source);
    return error.cause.length ? command_fail(study->report, &error) : OUTCOME_PRINTED;
}
