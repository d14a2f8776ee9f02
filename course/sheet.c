#include "course/sheet.h"

#include "base/memory.h"

enum { WIDEST_NAME = 30, GRADE_WIDTH = 6 };

static Table table_of(const Roster *roster) {
    static const Column columns[] = {{"student", NULL, UNIT_TEXT},  {"lesson", NULL, UNIT_TEXT},
                                     {"grade", NULL, UNIT_TEXT},    {"reason", NULL, UNIT_TEXT},
                                     {"feedback", NULL, UNIT_TEXT}, {"file", NULL, UNIT_TEXT}};
    Table table = {.key = "submissions", .columns = columns, .column_count = COUNT_OF(columns)};
    for (size_t i = 0; i < roster->submissions.count; i++) {
        const Submission *submission = &roster->submissions.items[i];
        table_add_text(&table, submission->student);
        table_add_text(&table, roster->lesson->name);
        table_add_text(&table, grade_word(submission->grade));
        table_add_text(&table, submission->grade.reason);
        table_add_text(&table, submission->grade.feedback);
        table_add_text(&table, submission->path);
    }
    return table;
}

static size_t count_passes(const Roster *roster) {
    size_t passes = 0;
    for (size_t i = 0; i < roster->submissions.count; i++)
        passes += !roster->submissions.items[i].grade.reason;
    return passes;
}

void sheet_write_csv(const Roster *roster, FILE *stream) {
    Table table = table_of(roster);
    write_table_as_csv(stream, &table);
    VECTOR_FREE(&table.cells);
}

void sheet_write_json(const Roster *roster, Json *json) {
    Table table = table_of(roster);
    json_integer(json, "passed", (int64_t)count_passes(roster));
    write_table(json, &table);
    VECTOR_FREE(&table.cells);
    json_strings(json, "skipped", roster->skipped.items, roster->skipped.count);
}

void sheet_print(const Roster *roster) {
    Page page = page_open(stdout);
    size_t name_width = 0;
    for (size_t i = 0; i < roster->submissions.count; i++) {
        size_t width = page_width_of(roster->submissions.items[i].student);
        name_width = width > name_width && width <= WIDEST_NAME ? width : name_width;
    }
    for (size_t i = 0; i < roster->submissions.count; i++) {
        Grade grade = roster->submissions.items[i].grade;
        page_put(&page, grade.reason ? STYLE_BAD : STYLE_GOOD, grade_word(grade));
        page_pad_to(&page, GRADE_WIDTH);
        page_put(&page, STYLE_BOLD, roster->submissions.items[i].student);
        if (grade.reason) {
            page_pad_to(&page, GRADE_WIDTH + name_width);
            page_wrap(&page, GRADE_WIDTH + name_width + 2,
                      pool_format(&page.pool, "  %s: %s", grade.reason, grade.feedback));
        }
        page_end_line(&page);
    }
    for (size_t i = 0; i < roster->skipped.count; i++) {
        page_put(&page, STYLE_UNSURE, "skipped: ");
        page_put(&page, STYLE_PLAIN, roster->skipped.items[i]);
        page_put(&page, STYLE_PLAIN, ", which is neither a .c file nor a folder");
        page_end_line(&page);
    }
    page_end_line(&page);
    page_put(&page, STYLE_PLAIN,
             pool_format(&page.pool, "%zu of %zu pass %s.", count_passes(roster),
                         roster->submissions.count, roster->lesson->name));
    page_end_line(&page);
    page_close(&page);
}
