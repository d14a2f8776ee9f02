#include "viz/perfetto.h"

#include "base/json.h"
#include "viz/rows.h"

#include <inttypes.h>

typedef struct Writer {
    const Picture *picture;
    Rows rows;
    int64_t origin_ns; /* a double has no room for nanoseconds since the epoch */
    Text text;
    Json *json;
    FILE *stream;
} Writer;

static void flush(Writer *writer) {
    (void)fwrite(text_string(&writer->text), 1, writer->text.length, writer->stream);
    text_clear(&writer->text);
}

/* Viewers take the numbers for an operating system's: 0 is special, and none is used twice. */
static void begin_event(Writer *writer, const char *phase, const char *name, size_t process) {
    json_begin_object(writer->json, NULL);
    json_string(writer->json, "ph", phase);
    json_string(writer->json, "name", name);
    json_integer(writer->json, "pid", (int64_t)process + 1);
}

static void begin_row_event(Writer *writer, const char *phase, const char *name, size_t row) {
    const Picture *picture = writer->picture;
    begin_event(writer, phase, name,
                picture->tracks.items[writer->rows.all.items[row].track].process);
    json_integer(writer->json, "tid", (int64_t)(picture->processes.count + 1 + row));
}

static void end_event(Writer *writer) {
    json_end_object(writer->json);
    text_append_bytes(&writer->text, "\n", 1);
    flush(writer);
}

static void end_event_with(Writer *writer, const Fact *facts, size_t count) {
    json_begin_object(writer->json, "args");
    for (size_t i = 0; i < count; i++) {
        if (facts[i].text)
            json_string(writer->json, facts[i].name, facts[i].text);
        else
            json_integer(writer->json, facts[i].name, facts[i].number);
    }
    json_end_object(writer->json);
    end_event(writer);
}

static void write_microseconds(Writer *writer, const char *key, int64_t from_ns, int64_t to_ns) {
    json_number(writer->json, key, (double)((uint64_t)to_ns - (uint64_t)from_ns) / 1e3);
}

static void write_processes(Writer *writer) {
    for (size_t i = 0; i < writer->picture->processes.count; i++) {
        const char *name = writer->picture->processes.items[i];
        if (!name)
            continue;
        begin_event(writer, "M", "process_name", i);
        end_event_with(writer, &(Fact){.name = "name", .text = name}, 1);
        begin_event(writer, "M", "process_sort_index", i);
        end_event_with(writer, &(Fact){.name = "sort_index", .number = (int64_t)i}, 1);
    }
}

static void write_rows(Writer *writer) {
    Text name = {0};
    for (size_t i = 0; i < writer->rows.all.count; i++) {
        Row row = writer->rows.all.items[i];
        text_clear(&name);
        text_append(&name, "%s", writer->picture->tracks.items[row.track].name);
        if (row.depth)
            text_append(&name, ", row %" PRIu32, row.depth + 1);
        begin_row_event(writer, "M", "thread_name", i);
        end_event_with(writer, &(Fact){.name = "name", .text = text_string(&name)}, 1);
        begin_row_event(writer, "M", "thread_sort_index", i);
        end_event_with(writer, &(Fact){.name = "sort_index", .number = (int64_t)i}, 1);
    }
    text_free(&name);
}

static void write_slice(Writer *writer, uint32_t index) {
    const Slice *slice = &writer->picture->slices.items[index];
    Label label = {0};
    writer->picture->describe(writer->picture->context, slice, &label);
    begin_row_event(writer, "X", label.name, writer->rows.row_of[index]);
    json_string(writer->json, "cat", label.category);
    write_microseconds(writer, "ts", writer->origin_ns, slice->span.start_ns);
    write_microseconds(writer, "dur", slice->span.start_ns, slice->span.end_ns);
    if (label.is_alarming)
        json_string(writer->json, "cname", "terrible");
    end_event_with(writer, label.facts.items, label.facts.count);
    label_free(&label);
}

/* It binds to the slice that the row has at that time. */
static void write_arrow_end(Writer *writer, const char *phase, size_t arrow, const char *name,
                            uint32_t slice, int64_t time_ns) {
    begin_row_event(writer, phase, name, writer->rows.row_of[slice]);
    json_string(writer->json, "cat", name);
    json_integer(writer->json, "id", (int64_t)arrow + 1);
    write_microseconds(writer, "ts", writer->origin_ns, time_ns);
    json_string(writer->json, "bp", "e");
    end_event(writer);
}

/* Viewers drop an arrow that goes back in time, so one whose target is over is turned round. */
static void write_arrow(Writer *writer, size_t index) {
    Arrow arrow = writer->picture->arrows.items[index];
    Span from = writer->picture->slices.items[arrow.from].span;
    Span to = writer->picture->slices.items[arrow.to].span;
    int64_t later_ns = from.start_ns > to.start_ns ? from.start_ns : to.start_ns;
    if (later_ns == to.start_ns || later_ns < to.end_ns) {
        write_arrow_end(writer, "s", index, arrow.name, arrow.from, from.start_ns);
        write_arrow_end(writer, "f", index, arrow.name, arrow.to, later_ns);
        return;
    }
    Text name = {0};
    text_append(&name, "%s, reversed", arrow.name);
    write_arrow_end(writer, "s", index, text_string(&name), arrow.to, to.start_ns);
    write_arrow_end(writer, "f", index, text_string(&name), arrow.from, later_ns);
    text_free(&name);
}

static void write_other_data(Writer *writer) {
    char origin[24];
    (void)snprintf(origin, sizeof origin, "%" PRId64, writer->origin_ns);
    json_begin_object(writer->json, "otherData");
    json_string(writer->json, "generator", "crosstalk view");
    json_string(writer->json, "origin_ns", origin);
    json_strings(writer->json, "notes", writer->picture->notes.items, writer->picture->notes.count);
    json_end_object(writer->json);
}

void perfetto_write(const Picture *picture, FILE *stream) {
    Writer writer = {.picture = picture,
                     .rows = rows_arrange(picture),
                     .origin_ns = picture->slices.count ? picture_span(picture).start_ns : 0,
                     .stream = stream};
    writer.json = json_create(&writer.text);
    json_begin_object(writer.json, NULL);
    write_other_data(&writer);
    json_string(writer.json, "displayTimeUnit", "ns");
    json_begin_array(writer.json, "traceEvents");
    write_processes(&writer);
    write_rows(&writer);
    for (size_t i = 0; i < picture->slices.count; i++)
        write_slice(&writer, writer.rows.order[i]);
    for (size_t i = 0; i < picture->arrows.count; i++)
        write_arrow(&writer, i);
    json_end_array(writer.json);
    end_event(&writer);
    json_free(writer.json);
    text_free(&writer.text);
    rows_free(&writer.rows);
}
