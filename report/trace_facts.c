#include "report/trace_facts.h"

#include "base/paths.h"
#include "base/units.h"
#include "traces/workload/capture.h"

#include <math.h>

enum {
    MOST_FILES_SHOWN = 3,
    MOST_REASONS_SHOWN = 3,
    MOST_WARNINGS_SHOWN = 8,
    INDENT = 2,
    HANGING_INDENT = 4
};

static void count_operations(const Workload *workload, TraceFacts *facts) {
    facts->world_size = (int64_t)workload->ranks.count;
    for (size_t i = 0; i < workload->ranks.count; i++)
        facts->ranks += workload->ranks.items[i].is_present;
    for (size_t i = 0; i < workload->activities.count; i++) {
        facts->kernels += workload->activities.items[i].kind == ACTIVITY_KERNEL;
        facts->copies += workload->activities.items[i].kind == ACTIVITY_COPY;
    }
    for (size_t i = 0; i < workload->communications.count; i++) {
        const Communication *communication = &workload->communications.items[i];
        facts->custom_collectives += communication->is_custom;
        facts->collectives += !communication->is_custom;
        facts->messages += communication_is_message(communication->kind);
    }
}

TraceFacts trace_facts_of(const Capture *capture, Pool *pool) {
    TraceFacts facts = {.format = name_of(&format_names, FORMAT_REQUESTS),
                        .requests = (int64_t)capture->arrivals.count,
                        .recorded_time_s = NAN};
    Span span = NO_SPAN;
    if (capture->workloads.count) {
        const Workload *workload = &capture->workloads.items[0];
        facts.format = name_of(&format_names, workload->format);
        count_operations(workload, &facts);
        span = workload_span(workload);
    } else if (capture->arrivals.count) {
        span = (Span){capture->arrivals.items[0].time_ns, VECTOR_LAST(&capture->arrivals)->time_ns};
    }
    if (span_is_timed(span))
        facts.recorded_time_s = (double)(span.end_ns - span.start_ns) / 1e9;
    for (size_t i = 0; i < capture->files.count; i++) {
        const CapturedFile *file = &capture->files.items[i];
        const char *format =
            file->format == FORMAT_COUNT ? NULL : name_of(&format_names, file->format);
        VECTOR_PUSH(&facts.files, (TraceFile){pool_copy(pool, file->name), format,
                                              pool_copy(pool, file->skipped)});
    }
    for (size_t i = 0; i < capture->warnings.count; i++)
        VECTOR_PUSH(&facts.warnings, pool_copy(pool, capture->warnings.items[i]));
    return facts;
}

void trace_facts_free(TraceFacts *facts) {
    VECTOR_FREE(&facts->files);
    VECTOR_FREE(&facts->warnings);
}

static void append_count(Text *text, int64_t count, const char *noun) {
    if (count == 0)
        return;
    text_append(text, ", ");
    format_count(text, count);
    text_append(text, " %s%s", noun, count == 1 ? "" : "s");
}

const char *trace_facts_heading(const TraceFacts *facts, Pool *pool) {
    Text text = {0};
    text_append(&text, "%s trace", facts->format);
    if (facts->ranks < facts->world_size)
        text_append(&text, ", %lld of %lld ranks", (long long)facts->ranks,
                    (long long)facts->world_size);
    else
        append_count(&text, facts->ranks, "rank");
    append_count(&text, facts->kernels, "kernel");
    append_count(&text, facts->collectives - facts->messages, "collective call");
    append_count(&text, facts->custom_collectives, "custom collective");
    if (facts->messages) {
        text_append(&text, ", ");
        format_count(&text, facts->messages);
        text_append(&text, facts->messages == 1 ? " send or receive" : " sends and receives");
    }
    append_count(&text, facts->requests, "arrival");
    return pool_take(pool, &text);
}

static bool share_fate(const TraceFile *left, const TraceFile *right) {
    if (left->skipped && right->skipped)
        return strcmp(left->skipped, right->skipped) == 0;
    return !left->skipped && !right->skipped && left->format == right->format;
}

/* Those from `first` on that were used, or skipped, like it. */
static void print_like(Page *page, const TraceFacts *facts, size_t first, bool *is_printed) {
    const TraceFile *model = &facts->files.items[first];
    Text text = {0};
    if (model->skipped)
        text_append(&text, "not used (%s):", model->skipped);
    else
        text_append(&text, "used (%s):", model->format);
    size_t count = 0;
    for (size_t i = first; i < facts->files.count; i++) {
        if (is_printed[i] || !share_fate(model, &facts->files.items[i]))
            continue;
        is_printed[i] = true;
        if (++count <= MOST_FILES_SHOWN)
            text_append(&text, "%s %s", count > 1 ? "," : "",
                        file_name_of(facts->files.items[i].name));
    }
    if (count > MOST_FILES_SHOWN)
        text_append(&text, " and %zu more", count - MOST_FILES_SHOWN);
    page_pad_to(page, INDENT);
    page_wrap(page, HANGING_INDENT, pool_take(&page->pool, &text));
    page_end_line(page);
}

/* Each rank's file can have a reason of its own. */
static void print_unused(Page *page, const TraceFacts *facts, bool *is_printed) {
    size_t reasons = 0, others = 0;
    for (size_t i = 0; i < facts->files.count; i++) {
        if (is_printed[i])
            continue;
        if (reasons++ < MOST_REASONS_SHOWN)
            print_like(page, facts, i, is_printed);
        else
            others++;
    }
    if (others == 0)
        return;
    page_pad_to(page, INDENT);
    page_put(page, STYLE_PLAIN,
             pool_format(&page->pool, "not used: %zu more (--json says why)", others));
    page_end_line(page);
}

static void print_warnings(Page *page, const TraceFacts *facts) {
    for (size_t i = 0; i < facts->warnings.count && i <= MOST_WARNINGS_SHOWN; i++) {
        page_put(page, STYLE_UNSURE, "warning: ");
        page_wrap(page, INDENT,
                  i < MOST_WARNINGS_SHOWN ? facts->warnings.items[i]
                                          : pool_format(&page->pool, "%zu more (--json lists all)",
                                                        facts->warnings.count - i));
        page_end_line(page);
    }
}

void print_trace_files(Page *page, const TraceFacts *facts) {
    if (!facts->format)
        return;
    page_end_line(page);
    page_put(page, STYLE_BOLD, "Files:");
    page_end_line(page);
    bool *is_printed = pool_allocate(&page->pool, facts->files.count + 1, sizeof *is_printed);
    for (size_t i = 0; i < facts->files.count; i++)
        if (!is_printed[i] && !facts->files.items[i].skipped)
            print_like(page, facts, i, is_printed);
    print_unused(page, facts, is_printed);
    print_warnings(page, facts);
}

static void write_file(Json *json, const TraceFile *file) {
    json_begin_object(json, NULL);
    json_string(json, "file", file->name);
    json_string(json, "format", file->format);
    json_bool(json, "used", !file->skipped);
    json_string(json, "reason", file->skipped);
    json_end_object(json);
}

void write_trace_facts(Json *json, const TraceFacts *facts) {
    if (!facts->format)
        return;
    json_begin_object(json, "trace");
    json_string(json, "format", facts->format);
    json_integer(json, "ranks", facts->ranks);
    json_integer(json, "world_size", facts->world_size);
    json_integer(json, "kernels", facts->kernels);
    json_integer(json, "copies", facts->copies);
    json_integer(json, "collectives", facts->collectives);
    json_integer(json, "messages", facts->messages);
    json_integer(json, "custom_collectives", facts->custom_collectives);
    json_integer(json, "requests", facts->requests);
    json_number(json, "recorded_time_s", facts->recorded_time_s);
    json_begin_array(json, "files");
    for (size_t i = 0; i < facts->files.count; i++)
        write_file(json, &facts->files.items[i]);
    json_end_array(json);
    json_end_object(json);
    json_strings(json, "warnings", facts->warnings.items, facts->warnings.count);
}
