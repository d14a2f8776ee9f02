#include "report/weakenings.h"

#include "base/paths.h"

#include <ctype.h>

enum { INDENT = 2, TEXT_COLUMN = 14 };

static const char *value_name(const ReportWeakening *row, unsigned value) {
    if (row->change == CHANGE_DROP)
        return NULL;
    return name_of(row->change == CHANGE_RELAX ? &order_names : &scope_names, value);
}

/* As the source spells it. */
static const char *constant(Page *page, const ReportWeakening *row, unsigned value) {
    Text text = {0};
    text_append(&text, "CT_");
    for (const char *next = value_name(row, value); *next; next++)
        text_append(&text, "%c", toupper((unsigned char)*next));
    return pool_take(&page->pool, &text);
}

static const char *location(Page *page, SourceLine line) {
    return pool_format(&page->pool, "%s:%d", line.file ? file_name_of(line.file) : "?", line.line);
}

static bool share_file(SourceLine left, SourceLine right) {
    left.line = right.line;
    return lines_equal(left, right);
}

/* What the weakening takes away. The call is named where the line has others. */
static void append_subject(Page *page, const ReportWeakening *row, bool names_call, Text *text) {
    if (row->change == CHANGE_DROP && row->op == OP_WAIT_FETCH)
        text_append(text, "the waiting of ");
    else if (row->change == CHANGE_RELAX && row->from == CT_ACQ_REL)
        text_append(text, "the %s half%s", row->to == CT_RELEASE ? "acquire" : "release",
                    names_call ? " of " : "");
    else if (row->change != CHANGE_DROP)
        text_append(text, "%s%s", constant(page, row, row->from), names_call ? " of " : "");
    if (row->change == CHANGE_DROP || names_call)
        text_append(text, "%s", row->call);
    if (row->position)
        text_append(text, " #%d", row->position);
}

static void append_route(Page *page, const ReportWeakening *row, Text *text) {
    text_append(text, row->caller_count ? " when called" : " when no function calls this one");
    for (size_t i = 0; i < row->caller_count; i++) {
        text_append(text, "%s from ", i ? "," : "");
        if (share_file(row->callers[i], row->line))
            text_append(text, "line %d", row->callers[i].line);
        else
            text_append(text, "%s", location(page, row->callers[i]));
    }
}

static void append_result(Page *page, const ReportWeakening *row, Text *text) {
    if (row->need == NEED_NOT_NEEDED) {
        if (row->change != CHANGE_DROP)
            text_append(text, "; %s is enough", constant(page, row, row->to));
        if (row->reason)
            text_append(text, "; but then: %s", row->reason);
        return;
    }
    if (row->change == CHANGE_DROP)
        text_append(text, "; without it, ");
    else
        text_append(text, "; with %s, ", constant(page, row, row->to));
    if (row->need == NEED_NEEDED)
        text_append(text, "%s: ", name_of(&hazard_kind_names, row->hazard));
    text_append(text, "%s", row->reason);
}

static void print_row(Page *page, const ReportWeakening *row, bool names_call) {
    static const char *const LABELS[] = {
        [NEED_UNDECIDED] = "undecided", [NEED_NEEDED] = "needed", [NEED_NOT_NEEDED] = "not needed"};
    static const Style STYLES[] = {[NEED_UNDECIDED] = STYLE_UNSURE,
                                   [NEED_NEEDED] = STYLE_PLAIN,
                                   [NEED_NOT_NEEDED] = STYLE_GOOD};
    Text text = {0};
    append_subject(page, row, names_call, &text);
    if (row->is_for_one_route)
        append_route(page, row, &text);
    append_result(page, row, &text);
    page_pad_to(page, INDENT);
    page_put(page, STYLES[row->need], LABELS[row->need]);
    page_pad_to(page, TEXT_COLUMN);
    page_wrap(page, TEXT_COLUMN, pool_take(&page->pool, &text));
    page_end_line(page);
}

static void print_line(Page *page, const ReportWeakening *rows, size_t count) {
    page_put(page, STYLE_BOLD, location(page, rows->line));
    Text code = {0};
    for (const char *next = rows->code; next && *next; next++)
        text_append(&code, "%s%c", code.length ? "" : "  ", *next == '\t' ? ' ' : *next);
    page_put(page, STYLE_PLAIN, pool_take(&page->pool, &code));
    page_end_line(page);
    bool has_several_calls = rows->position != 0;
    for (size_t i = 1; i < count; i++)
        has_several_calls |= strcmp(rows[i].call, rows->call) != 0;
    /* A route that needs the call says no more than the row for all routes. */
    for (size_t i = 0; i < count; i++)
        if (!rows[i].is_for_one_route || rows[i].need != NEED_NEEDED)
            print_row(page, &rows[i], has_several_calls);
}

static void print_unreached(Page *page, const Report *report) {
    if (!report->unreached.count)
        return;
    Text text = {0};
    for (size_t i = 0; i < report->unreached.count; i++) {
        SourceLine line = report->unreached.items[i].line;
        if (i == 0 || !share_file(line, report->unreached.items[i - 1].line))
            text_append(&text, "%s %s", i ? ";" : "", location(page, line));
        else if (line.line != report->unreached.items[i - 1].line.line)
            text_append(&text, ", %d", line.line);
    }
    page_end_line(page);
    page_put(page, STYLE_BOLD, "Not tried, since they never ran with these parameters:");
    page_wrap(page, INDENT, pool_take(&page->pool, &text));
    page_end_line(page);
}

void print_weakenings(Page *page, const Report *report) {
    const ReportWeakening *rows = report->weakenings.items;
    if (report->weakenings.count)
        page_end_line(page);
    for (size_t first = 0, end = 0; first < report->weakenings.count; first = end) {
        while (end < report->weakenings.count && lines_equal(rows[end].line, rows[first].line))
            end++;
        print_line(page, rows + first, end - first);
    }
    print_unreached(page, report);
}

static void write_line(Json *json, SourceLine line) {
    json_string(json, "file", line.file);
    json_integer(json, "line", line.line);
}

static void write_callers(Json *json, const ReportWeakening *row) {
    if (!row->is_for_one_route) {
        json_null(json, "called_from");
        return;
    }
    json_begin_array(json, "called_from");
    for (size_t i = 0; i < row->caller_count; i++) {
        json_begin_object(json, NULL);
        write_line(json, row->callers[i]);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_row(Json *json, const ReportWeakening *row) {
    static const char *const CHANGES[] = {
        [CHANGE_DROP] = "drop", [CHANGE_RELAX] = "relax", [CHANGE_NARROW] = "narrow"};
    static const char *const RESULTS[] = {
        [NEED_UNDECIDED] = "undecided", [NEED_NEEDED] = "needed", [NEED_NOT_NEEDED] = "not-needed"};
    json_begin_object(json, NULL);
    write_line(json, row->line);
    json_string(json, "function", row->line.function);
    json_string(json, "code", row->code);
    json_string(json, "call", row->call);
    json_integer(json, "position", row->position ? row->position : 1);
    write_callers(json, row);
    json_string(json, "change", CHANGES[row->change]);
    json_string(json, "from", value_name(row, row->from));
    json_string(json, "to", value_name(row, row->to));
    json_string(json, "result", RESULTS[row->need]);
    json_string(json, "hazard",
                row->need == NEED_NEEDED ? name_of(&hazard_kind_names, row->hazard) : NULL);
    json_string(json, "reason", row->reason);
    json_end_object(json);
}

void write_weakenings(Json *json, const Report *report) {
    if (!report->lists_weakenings)
        return;
    json_begin_array(json, "weakenings");
    for (size_t i = 0; i < report->weakenings.count; i++)
        write_row(json, &report->weakenings.items[i]);
    json_end_array(json);
    json_begin_array(json, "unreached");
    for (size_t i = 0; i < report->unreached.count; i++) {
        json_begin_object(json, NULL);
        write_line(json, report->unreached.items[i].line);
        json_string(json, "call", report->unreached.items[i].call);
        json_end_object(json);
    }
    json_end_array(json);
}
