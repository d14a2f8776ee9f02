/* The order of a trace's lines: a header, events, an end line, or a cut anywhere after the first.
 */
#include "traces/format.h"

#include "traces/decode.h"

#include <inttypes.h>
#include <sys/stat.h>

typedef struct Reader {
    Trace *trace;
    LineReader lines;
    Line line;
    Record record;
    Fields fields;
    Error *error;
} Reader;

/* The allowance grows with what has been found, so a decompression bomb is refused early. */
static uint64_t most_bytes(const EventLog *log) {
    const uint64_t at_first = UINT64_C(64) << 20;
    const uint64_t at_most = UINT64_C(8) << 30;
    uint64_t earned =
        at_first + 2048 * (uint64_t)log->events.count + 16 * (uint64_t)log->edges.count;
    return earned < at_most ? earned : at_most;
}

static bool next_line(Reader *reader) {
    return lines_next(&reader->lines, most_bytes(&reader->trace->log), &reader->line,
                      reader->error);
}

static RecordStatus parse_line(Reader *reader) {
    RecordStatus status =
        record_parse(&reader->record, reader->trace->path, reader->line, reader->error);
    reader->fields.object = reader->record.values.items;
    reader->fields.line = reader->line.number;
    return status;
}

static bool read_header(Reader *reader) {
    if (!next_line(reader))
        return false;
    if (!reader->line.bytes) {
        error_set(reader->error, "the file is empty");
        return error_locate(reader->error, reader->trace->path, 0, 0);
    }
    if (parse_line(reader) != RECORD_WHOLE)
        return false;
    decode_header(&reader->fields, &reader->trace->header);
    return !reader->fields.failed;
}

/* An unfinished line is a cut if it is the last; otherwise its error stands. */
static bool accept_cut(Reader *reader) {
    int number = reader->line.number;
    if (!next_line(reader) || reader->line.bytes)
        return false;
    error_free(reader->error);
    reader->trace->cut_at_line = number;
    return true;
}

static bool read_end(Reader *reader) {
    Fields *fields = &reader->fields;
    const Value *value = field_required(fields, "events");
    int64_t count = as_integer(fields, value, NULL, 0, INT64_MAX);
    if (count != (int64_t)reader->trace->log.events.count)
        fields_fail(fields, value, "the end line counts %" PRId64 " events, but %zu come before it",
                    count, reader->trace->log.events.count);
    return !fields->failed &&
           lines_finish(&reader->lines, most_bytes(&reader->trace->log), reader->error);
}

static bool read_events(Reader *reader) {
    Trace *trace = reader->trace;
    Fields *fields = &reader->fields;
    while (next_line(reader)) {
        if (!reader->line.bytes) {
            trace->cut_at_line = fields->line + 1;
            return true;
        }
        RecordStatus status = parse_line(reader);
        if (status != RECORD_WHOLE)
            return status == RECORD_UNFINISHED && accept_cut(reader);
        if (!field_optional(fields, "op") && as_bool(fields, field_optional(fields, "end")))
            return read_end(reader);
        decode_event(fields, &trace->header, &trace->log);
        if (fields->failed)
            return false;
        VECTOR_PUSH(&trace->lines, reader->line.number);
    }
    return false;
}

bool trace_read(const char *path, Trace *trace, Error *error) {
    *trace = (Trace){0};
    trace->path = pool_copy(&trace->pool, path);
    Reader reader = {
        .trace = trace,
        .lines = {.input = input_open(trace->path, error)},
        .fields = {.path = trace->path, .error = error, .pool = &trace->pool},
        .error = error,
    };
    if (!reader.lines.input)
        return false;
    bool is_read = read_header(&reader) && read_events(&reader);
    input_close(reader.lines.input);
    record_free(&reader.record);
    map_free(&reader.fields.interned);
    return is_read;
}

/* Disregards the layout, so that the reader gets to explain what is wrong with that. */
NativeContent native_content_of(Bytes head) {
    char start[1 << 16];
    size_t length = 0;
    for (size_t i = 0; i < head.length && i < sizeof start - 1; i++) {
        char byte = head.bytes[i];
        if (byte > ' ' && byte < 0x7f)
            start[length++] = byte;
        if (length > 0 && start[0] != '{')
            return NATIVE_NONE;
    }
    start[length] = '\0';
    if (!strstr(start, "\"format\":\"" TRACE_FORMAT_NAME "\""))
        return NATIVE_NONE;
    /* A protocol's header may hold a parameter of any name, but it has a source. */
    bool is_job = strstr(start, "\"origin\":\"import\"") || strstr(start, "\"origin\":\"record\"");
    /* A newer format may have other origins. Among a job's files it is refused, not passed over. */
    const char *version = strstr(start, "\"version\":");
    is_job |= version && strtol(version + strlen("\"version\":"), NULL, 10) > TRACE_FORMAT_VERSION;
    return is_job && !strstr(start, "\"source_hash\":") ? NATIVE_JOB : NATIVE_PROTOCOL;
}

bool trace_recognise(const char *path) {
    /* Looking into a pipe would use its bytes up. */
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    Error error = {0};
    Input *input = input_open(path, &error);
    Bytes head;
    bool is_trace =
        input && input_head(input, &head, &error) && native_content_of(head) == NATIVE_PROTOCOL;
    input_close(input);
    error_free(&error);
    return is_trace;
}

void trace_header_free(TraceHeader *header) {
    VECTOR_FREE(&header->parameters);
    VECTOR_FREE(&header->buffers);
}

void trace_free(Trace *trace) {
    trace_header_free(&trace->header);
    event_log_free(&trace->log);
    VECTOR_FREE(&trace->lines);
    pool_free(&trace->pool);
    *trace = (Trace){0};
}
