#include "traces/import/native.h"

#include "base/memory.h"
#include "traces/decode.h"
#include "traces/import/native_workload.h"
#include "traces/import/recorded_kernels.h"

/* The workloads of one origin, by Format. */
typedef struct Shelf {
    Workload workloads[FORMAT_REQUESTS];
    Map shared[FORMAT_REQUESTS];
    Amendments amendments[FORMAT_REQUESTS];
    bool has[FORMAT_REQUESTS];
} Shelf;

typedef struct Native {
    Capture *capture;
    Shelf recorded, imported;
    Shelf local; /* recorded by processes that leave their ranks to the reader */
    Processes local_processes;
    Sites sites;
    Map processes; /* to the file that each recorded */
    /* What the first imported file lists. Its strings are in the capture's pool. */
    Capture listed;
    VECTOR(int32_t) imported_files;
} Native;

typedef struct Reader {
    Native *native;
    int32_t file;
    bool is_recorded;
    LineReader lines;
    Line line;
    Record record;
    Fields fields;
    Section section; /* without a workload before the first */
} Reader;

static Format recognise(Bytes head) {
    return native_content_of(head) == NATIVE_JOB ? FORMAT_NATIVE : FORMAT_COUNT;
}

static void *open_native(Capture *capture) {
    Native *native = allocate(1, sizeof *native);
    native->capture = capture;
    return native;
}

static unsigned read_traits(Fields *fields) {
    const Value *list = field_optional(fields, "traits");
    unsigned traits = 0;
    if (!has_kind(fields, list, VALUE_ARRAY))
        return 0;
    for (const Value *item = first_member(list); item; item = next_member(list, item)) {
        int bit = value_named(&trait_names, item->text);
        traits |= bit >= 0 ? 1U << bit : 0;
    }
    return traits;
}

static void begin_workload(Reader *reader) {
    Fields *fields = &reader->fields;
    Shelf *shelf = reader->is_recorded ? &reader->native->recorded : &reader->native->imported;
    Format format = required_name(fields, "format", &(Names){format_names.names, FORMAT_REQUESTS});
    bool is_local = as_bool(fields, field_optional(fields, "local"));
    if (is_local && (!reader->is_recorded || format != FORMAT_RECORDING))
        fields_fail(fields, NULL, "only a recorder's 'recording' can be 'local'");
    if (is_local)
        shelf = &reader->native->local;
    if (reader->is_recorded ? reader->section.workload != NULL : shelf->has[format])
        fields_fail(fields, NULL, "the file already has such a workload");
    Workload *workload = &shelf->workloads[format];
    workload->format = format;
    /* Of several files, all must show a thing for the workload to show it. */
    workload->traits = read_traits(fields) & (shelf->has[format] ? workload->traits : ~0U);
    shelf->has[format] = true;
    int32_t ranks = (int32_t)optional_integer(fields, "ranks", 0, MOST_RANKS, 0);
    if (ranks && !is_local)
        (void)workload_rank(workload, ranks - 1);
    section_free(&reader->section);
    reader->section = (Section){
        .fields = fields,
        .workload = workload,
        .shared = &shelf->shared[format],
        .amendments = &shelf->amendments[format],
        .sites = &reader->native->sites,
        .processes = is_local ? &reader->native->local_processes : NULL,
        .base_ns = optional_integer(fields, "base_ns", 1 - LATEST_TIME, LATEST_TIME - 1, 0),
        .is_recorded = reader->is_recorded,
        .file = reader->file,
        .file_count = (int32_t)reader->native->listed.files.count,
        .first_activity = workload->activities.count,
    };
    if (is_local)
        VECTOR_PUSH(&reader->section.ranks,
                    processes_add(reader->section.processes, workload, reader->file));
}

static void add_file(Fields *fields, Capture *listed) {
    CapturedFile file = {.name = as_string(fields, field_required(fields, "name"))};
    const Value *format = field_optional(fields, "format");
    file.format = format ? as_name(fields, format, &format_names) : FORMAT_COUNT;
    file.skipped = as_string(fields, field_optional(fields, "skipped"));
    if (!format && !file.skipped)
        fields_fail(fields, NULL, "a file needs a 'format' or a reason in 'skipped'");
    VECTOR_PUSH(&listed->files, file);
}

static void add_arrival(Fields *fields, Capture *listed) {
    int64_t earliest =
        listed->arrivals.count ? VECTOR_LAST(&listed->arrivals)->time_ns : 1 - LATEST_TIME;
    Arrival arrival = {.time_ns = required_integer(fields, "time_ns", earliest, LATEST_TIME - 1)};
    arrival.input_tokens = optional_integer(fields, "input_tokens", 0, INT64_MAX, UNKNOWN);
    arrival.output_tokens = optional_integer(fields, "output_tokens", 0, INT64_MAX, UNKNOWN);
    VECTOR_PUSH(&listed->arrivals, arrival);
}

static void add_warning(Reader *reader) {
    Fields *fields = &reader->fields;
    const char *text = as_string(fields, field_required(fields, "text"));
    if (text && reader->is_recorded)
        capture_warn(reader->native->capture, "%s: %s", fields->path, text);
    else if (text)
        VECTOR_PUSH(&reader->native->listed.warnings, text);
}

static void add_line(Reader *reader, unsigned kind) {
    Fields *fields = &reader->fields;
    if (kind == LINE_WORKLOAD)
        begin_workload(reader);
    else if (kind == LINE_WARNING)
        add_warning(reader);
    else if (kind == LINE_FRAME)
        sites_read_frame(&reader->native->sites, fields);
    else if (kind > LINE_WORKLOAD && reader->is_recorded)
        fields_fail(fields, NULL, "a recording has no '%s' lines", line_kind_name(kind));
    else if (kind == LINE_FILE)
        add_file(fields, &reader->native->listed);
    else if (kind == LINE_REQUEST)
        add_arrival(fields, &reader->native->listed);
    else if (!reader->section.workload)
        fields_fail(fields, NULL, "no 'workload' line comes before this one");
    else
        section_add_line(&reader->section, kind);
}

static bool next_line(Reader *reader) {
    return lines_next(&reader->lines, UINT64_MAX, &reader->line, reader->fields.error);
}

static RecordStatus parse_line(Reader *reader) {
    Fields *fields = &reader->fields;
    RecordStatus status = record_parse(&reader->record, fields->path, reader->line, fields->error);
    fields->object = reader->record.values.items;
    fields->line = reader->line.number;
    return status;
}

static const char *cause_of_cut(Section *section, bool is_killed) {
    if (!section->processes)
        return "";
    if (VECTOR_LAST(&section->processes->all)->is_full)
        return ", where the disk was full";
    section->workload->ranks.items[read_rank(section)].is_killed = is_killed;
    return is_killed ? ", where its process was killed or still ran" : "";
}

static bool accept_cut(Reader *reader, int line, bool is_killed) {
    error_free(reader->fields.error);
    Section *section = &reader->section;
    capture_warn(reader->native->capture, "%s: ends early, at line %d%s; what comes before is used",
                 reader->fields.path, line, cause_of_cut(section, is_killed));
    if (!section->workload)
        return true;
    size_t count = reader->is_recorded ? section->ranks.count : section->workload->ranks.count;
    for (size_t i = 0; i < count; i++)
        section->workload->ranks.items[reader->is_recorded ? (size_t)section->ranks.items[i] : i]
            .is_cut = true;
    return true;
}

static bool read_body(Reader *reader) {
    Fields *fields = &reader->fields;
    while (!fields->failed && next_line(reader)) {
        if (!reader->line.bytes)
            return accept_cut(reader, reader->line.number, false);
        RecordStatus status = parse_line(reader);
        /* Zeros are the room that the journal had set aside. */
        if (status != RECORD_WHOLE && reader->section.processes &&
            memchr(reader->line.bytes, 0, reader->line.length))
            return accept_cut(reader, fields->line, true);
        if (status != RECORD_WHOLE)
            return (status == RECORD_UNFINISHED || reader->line.is_unfinished) &&
                   next_line(reader) && !reader->line.bytes &&
                   accept_cut(reader, fields->line, false);
        input_count_records(reader->lines.input, 1);
        const Value *name = field_required(fields, "is");
        int kind = has_kind(fields, name, VALUE_STRING) ? line_kind_named(name->text) : NONE;
        if (kind == LINE_END && as_bool(fields, field_optional(fields, "killed")))
            return accept_cut(reader, fields->line, true);
        if (kind == LINE_END)
            return lines_finish(&reader->lines, UINT64_MAX, fields->error);
        if (kind >= 0)
            add_line(reader, (unsigned)kind);
        else if (name)
            fields_fail(fields, name, "unknown kind of line '%.40s'", name->text);
    }
    return false;
}

static bool is_repeated_process(Reader *reader) {
    const char *process = as_string(&reader->fields, field_optional(&reader->fields, "process"));
    if (!process)
        return false;
    Capture *capture = reader->native->capture;
    bool is_new = false;
    uint64_t *file =
        map_insert(&reader->native->processes, key_of_bytes(process, strlen(process)), &is_new);
    if (is_new)
        *file = (uint64_t)reader->file;
    else
        capture->files.items[reader->file].skipped =
            pool_format(&capture->pool, "records the same process as %s",
                        capture_file_name(capture, (int32_t)*file));
    return !is_new;
}

/* One process that wrote next to nothing must not keep the others from being read. */
static bool accept_cut_header(Reader *reader) {
    error_free(reader->fields.error);
    reader->native->capture->files.items[reader->file].skipped = "ends within its first line";
    return true;
}

static bool read_lines(Reader *reader) {
    static const char *const origins[] = {"import", "record"};
    Fields *fields = &reader->fields;
    static const char recorded[] = "\"origin\":\"record\",\"process\"";
    if (!next_line(reader))
        return false;
    bool may_be_cut = reader->line.is_unfinished && memmem(reader->line.bytes, reader->line.length,
                                                           recorded, sizeof recorded - 1);
    if (parse_line(reader) != RECORD_WHOLE)
        return may_be_cut && accept_cut_header(reader);
    decode_format(fields);
    reader->is_recorded =
        required_name(fields, "origin", &(Names){origins, COUNT_OF(origins)}) == 1;
    if (reader->is_recorded ? is_repeated_process(reader) : fields->failed)
        return !fields->failed;
    if (!reader->is_recorded) {
        VECTOR_PUSH(&reader->native->imported_files, reader->file);
        if (reader->native->imported_files.count > 1)
            return true;
    }
    return read_body(reader);
}

static bool read_native(void *state, Input *input, int32_t file, Error *error) {
    Native *native = state;
    Reader reader = {
        .native = native,
        .file = file,
        .lines = {.input = input},
        .fields = {.path = input_name(input), .error = error, .pool = &native->capture->pool},
    };
    bool is_read = read_lines(&reader);
    section_free(&reader.section);
    record_free(&reader.record);
    map_free(&reader.fields.interned);
    return is_read;
}

static bool has_format(const Capture *capture, Format format) {
    for (size_t i = 0; i < capture->workloads.count; i++)
        if (capture->workloads.items[i].format == format)
            return true;
    return false;
}

static void amend(Shelf *shelf) {
    for (Format format = 0; format < FORMAT_REQUESTS; format++)
        amend_native_workload(&shelf->workloads[format], &shelf->amendments[format]);
}

static void hand_over(Shelf *shelf, Capture *capture, bool is_recorded) {
    for (Format format = 0; format < FORMAT_REQUESTS; format++) {
        Workload *workload = &shelf->workloads[format];
        if (!workload->ranks.count && !workload->activities.count)
            continue;
        if (has_format(capture, format)) {
            capture_warn(capture,
                         "the recorded '%s' workload is not used, since other files hold one",
                         name_of(&format_names, format));
            continue;
        }
        sort_native_workload(workload, is_recorded);
        if (is_recorded && format == FORMAT_RECORDING)
            recorded_kernels_complete(workload);
        VECTOR_PUSH(&capture->workloads, *workload);
        *workload = (Workload){0};
    }
}

static void adopt_imported(Native *native) {
    Capture *capture = native->capture;
    Capture *listed = &native->listed;
    for (Format format = 0; format < FORMAT_REQUESTS; format++) {
        Workload *workload = &native->imported.workloads[format];
        for (size_t i = 0; i < workload->activities.count; i++)
            if (workload->activities.items[i].file != NONE)
                workload->activities.items[i].file += (int32_t)capture->files.count;
    }
    hand_over(&native->imported, capture, false);
    for (size_t i = 0; i < listed->files.count; i++)
        VECTOR_PUSH(&capture->files, listed->files.items[i]);
    for (size_t i = 0; i < listed->warnings.count; i++)
        VECTOR_PUSH(&capture->warnings, listed->warnings.items[i]);
    for (size_t i = 0; i < listed->arrivals.count; i++)
        VECTOR_PUSH(&capture->arrivals, listed->arrivals.items[i]);
}

static bool finish_native(void *state, Error *error) {
    Native *native = state;
    Capture *capture = native->capture;
    const int32_t *files = native->imported_files.items;
    Workload *local = &native->local.workloads[FORMAT_RECORDING];
    amend(&native->local);
    amend(&native->recorded);
    amend(&native->imported);
    if (!processes_number(&native->local_processes, local, capture, error))
        return false;
    sites_resolve(&native->sites, local);
    hand_over(&native->local, capture, true);
    hand_over(&native->recorded, capture, true);
    if (capture->workloads.count || (capture->arrivals.count && native->listed.arrivals.count)) {
        for (size_t i = 0; i < native->imported_files.count; i++)
            capture->files.items[files[i]].skipped =
                "written by `import`, and original traces are given too";
        return true;
    }
    if (native->imported_files.count > 1) {
        error_set(error, "files written by `import` cannot be combined, and %s is one too",
                  capture_file_name(capture, files[0]));
        error_remedy(error, "give one of them, or import their originals together");
        return error_locate(error, capture_file_name(capture, files[1]), 0, 0);
    }
    adopt_imported(native);
    return true;
}

static void shelf_free(Shelf *shelf) {
    for (Format format = 0; format < FORMAT_REQUESTS; format++) {
        workload_free(&shelf->workloads[format]);
        map_free(&shelf->shared[format]);
        VECTOR_FREE(&shelf->amendments[format]);
    }
}

static void close_native(void *state) {
    Native *native = state;
    shelf_free(&native->recorded);
    shelf_free(&native->imported);
    shelf_free(&native->local);
    processes_free(&native->local_processes);
    sites_free(&native->sites);
    map_free(&native->processes);
    capture_free(&native->listed);
    VECTOR_FREE(&native->imported_files);
    free(native);
}

const Importer native_importer = {recognise, open_native, read_native, finish_native, close_native};
