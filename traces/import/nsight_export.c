#include "traces/import/nsight_export.h"

#include "base/memory.h"
#include "traces/import/cuda_names.h"

#include <inttypes.h>
#include <strings.h>

enum { ID_BITS = 24, MEMORY_PAGEABLE = 0 };
/* Later times already count from the epoch, as after `nsys export --ts-normalize`. */
#define LONGEST_SESSION_NS INT64_C(100000000000000000)
#define CUPTI(table) "CUPTI_ACTIVITY_KIND_" table
#define WORK_COLUMNS "start end globalPid correlationId deviceId contextId streamId"
enum {
    COLUMN_ID = 2,
    COLUMN_CORRELATION,
    COLUMN_DEVICE,
    COLUMN_CONTEXT,
    COLUMN_STREAM,
    COLUMN_OWN
};

NsightProcess *export_process(ExportReader *reader, int64_t global_id) {
    uint64_t process = reader->has_pids ? (uint64_t)global_id >> ID_BITS : 0;
    NsightRun *run = reader->run;
    bool is_new = false;
    uint64_t *number = map_insert(&reader->process_numbers, key_of_word(process), &is_new);
    if (is_new) {
        *number = run->processes.count;
        VECTOR_PUSH(&run->processes, (NsightProcess){.export = (int32_t)run->exports.count,
                                                     .pid = export_thread((int64_t)process),
                                                     .mpi_rank = UNKNOWN});
    }
    return &run->processes.items[*number];
}

int32_t export_thread(int64_t global_id) {
    return (int32_t)(global_id & ((1 << ID_BITS) - 1));
}

const char *export_string(const ExportReader *reader, Row row, int column) {
    const uint64_t *number =
        map_find(&reader->string_numbers, key_of_word((uint64_t)row_integer(row, column, NONE)));
    return number ? reader->strings.blocks.items[*number] : NULL;
}

static int64_t time_in(const ExportReader *reader, Row row, int column) {
    int64_t time = row_integer(row, column, NO_TIME);
    if (time < -LONGEST_SESSION_NS || time >= LATEST_TIME)
        return NO_TIME;
    int64_t base = reader->export->began_ns;
    return time > LONGEST_SESSION_NS || base == NO_TIME ? time : base + time;
}

bool export_span(const ExportReader *reader, Row row, Span *span) {
    *span = (Span){time_in(reader, row, 0), time_in(reader, row, 1)};
    return span_is_timed(*span) && span->start_ns <= span->end_ns;
}

/* CUPTI writes 2^32 - 1 for none. */
static int32_t number_in(Row row, int column) {
    int64_t number = row_integer(row, column, UNKNOWN);
    return number >= 0 && number < INT32_MAX ? (int32_t)number : UNKNOWN;
}

static int64_t positive_in(Row row, int column) {
    int64_t number = row_integer(row, column, UNKNOWN);
    return number > 0 && number < LATEST_TIME ? number : UNKNOWN;
}

static const char *intern(ExportReader *reader, const char *string) {
    return workload_intern_string(&reader->run->workload, string);
}

static void read_string(void *context, Row row) {
    ExportReader *reader = context;
    int64_t id = row_integer(row, 0, NONE);
    const char *value = row_text(row, 1);
    if (id == NONE || !value)
        return;
    *map_insert(&reader->string_numbers, key_of_word((uint64_t)id), NULL) =
        reader->strings.blocks.count;
    memcpy(pool_allocate(&reader->strings, strlen(value) + 1, 1), value, strlen(value));
}

static void read_session(void *context, Row row) {
    int64_t start = positive_in(row, 0);
    if (start > 0 && start < LATEST_TIME - LONGEST_SESSION_NS)
        ((ExportReader *)context)->export->began_ns = start;
}

/* From the most telling launcher to the least. */
static const char *const launchers[][2] = {
    {"RANK=", "WORLD_SIZE="},         {"OMPI_COMM_WORLD_RANK=", "OMPI_COMM_WORLD_SIZE="},
    {"PMI_RANK=", "PMI_SIZE="},       {"MV2_COMM_WORLD_RANK=", "MV2_COMM_WORLD_SIZE="},
    {"PMIX_RANK=", "PMIX_JOB_SIZE="}, {"SLURM_PROCID=", "SLURM_STEP_NUM_TASKS="},
};

typedef struct Environment {
    ExportReader *reader;
    int32_t values[COUNT_OF(launchers)][2]; /* plus 1 */
} Environment;

static void read_variable(Environment *environment, const char *assignment) {
    for (size_t i = 0; i < COUNT_OF(launchers); i++) {
        for (size_t j = 0; j < 2; j++) {
            size_t length = strlen(launchers[i][j]);
            if (strncmp(assignment, launchers[i][j], length) != 0)
                continue;
            const char *digits = assignment + length + (assignment[length] == '"');
            char *end = NULL;
            long value = strtol(digits, &end, 10);
            if (end > digits && value >= 0 && value < MOST_RANKS)
                environment->values[i][j] = (int32_t)value + 1;
        }
    }
}

static void read_setting(void *context, Row row) {
    Environment *environment = context;
    const char *name = row_text(row, 0), *value = row_text(row, 1);
    if (!name || !value || !*value)
        return;
    if (!strcasecmp(name, "Hostname"))
        environment->reader->export->host = intern(environment->reader, value);
    if (strstr(name, "ENVIRONMENT_VARIABLE"))
        read_variable(environment, value);
    if (!strcmp(name, "DeviceEnvironment"))
        for (; *value; value += strspn(value, ";\n")) {
            read_variable(environment, value);
            value += strcspn(value, ";\n");
        }
}

static void read_environment(ExportReader *reader) {
    Environment environment = {.reader = reader};
    database_scan(&reader->database, "TARGET_INFO_SYSTEM_ENV", "name value", read_setting,
                  &environment);
    database_scan(&reader->database, "META_DATA_CAPTURE", "name value", read_setting, &environment);
    for (size_t i = COUNT_OF(launchers); i-- > 0;) {
        const int32_t *values = environment.values[i];
        if (values[0]) {
            reader->export->rank = values[0] - 1;
            reader->export->rank_count = values[1] ? values[1] - 1 : UNKNOWN;
        }
    }
}

static void note_busy(ExportReader *reader, Span span) {
    Span *busy = &reader->export->busy;
    if (!span_is_timed(*busy) || span.start_ns < busy->start_ns)
        busy->start_ns = span.start_ns;
    if (span.end_ns > busy->end_ns)
        busy->end_ns = span.end_ns;
}

static NsightWork *add_work(ExportReader *reader, Row row, ActivityKind kind, const char *name) {
    NsightWork work = {.correlation = positive_in(row, COLUMN_CORRELATION),
                       .bytes = UNKNOWN,
                       .device = number_in(row, COLUMN_DEVICE),
                       .context = number_in(row, COLUMN_CONTEXT),
                       .stream = number_in(row, COLUMN_STREAM),
                       .kind = (uint8_t)kind};
    if (!export_span(reader, row, &work.run)) {
        reader->bad_rows++;
        return NULL;
    }
    if (kind != ACTIVITY_KERNEL)
        work.bytes = row_integer(row, COLUMN_OWN, UNKNOWN) ? positive_in(row, COLUMN_OWN) : 0;
    work.device = work.device < 0 ? 0 : work.device;
    work.name = intern(reader, name);
    note_busy(reader, work.run);
    NsightProcess *process = export_process(reader, row_integer(row, COLUMN_ID, 0));
    VECTOR_PUSH(&process->work, work);
    return VECTOR_LAST(&process->work);
}

static void read_kernel(void *context, Row row) {
    const char *name = export_string(context, row, COLUMN_OWN);
    if (!name)
        name = export_string(context, row, COLUMN_OWN + 1);
    NsightWork *work = add_work(context, row, ACTIVITY_KERNEL, name ? name : "kernel");
    if (work)
        work->is_nccl = !strncmp(work->name, "nccl", 4) || !strncmp(work->name, "void nccl", 9);
}

static void read_copy(void *context, Row row) {
    static const char *const names[] = {"Memcpy",      "Memcpy HtoD", "Memcpy DtoH", "Memcpy HtoA",
                                        "Memcpy AtoH", "Memcpy AtoA", "Memcpy AtoD", "Memcpy DtoA",
                                        "Memcpy DtoD", "Memcpy HtoH", "Memcpy PtoP"};
    int32_t kind = number_in(row, COLUMN_OWN + 1);
    /* The later kinds are migrations of unified memory, which happen within kernels. */
    if (kind >= (int32_t)COUNT_OF(names))
        return;
    NsightWork *work = add_work(context, row, ACTIVITY_COPY, names[kind < 0 ? 0 : kind]);
    if (work)
        work->is_pageable = number_in(row, COLUMN_OWN + 2) == MEMORY_PAGEABLE ||
                            number_in(row, COLUMN_OWN + 3) == MEMORY_PAGEABLE;
}

static void read_fill(void *context, Row row) {
    add_work(context, row, ACTIVITY_FILL, "Memset");
}

static void read_graph(void *context, Row row) {
    ExportReader *reader = context;
    if (add_work(reader, row, ACTIVITY_KERNEL, "CUDA graph"))
        workload_caveat(&reader->run->workload,
                        "Each CUDA graph counts as one kernel, and communication within it is not "
                        "seen. Profile with --cuda-graph-trace=node to see it.");
}

static void read_call(void *context, Row row) {
    ExportReader *reader = context;
    int64_t id = row_integer(row, COLUMN_ID, 0);
    const char *name = export_string(reader, row, COLUMN_CORRELATION + 1);
    NsightCall call = {.correlation = positive_in(row, COLUMN_CORRELATION),
                       .thread = export_thread(id)};
    if (!export_span(reader, row, &call.span)) {
        reader->bad_rows++;
    } else if (!name || cuda_call_matters(name)) {
        call.name = intern(reader, name ? name : "CUDA call");
        NsightProcess *process = export_process(reader, id);
        VECTOR_PUSH(&process->calls, call);
    }
}

/* The device of these rows is 0 whatever it really was, so the context stands for it. */
#define SYNC_COLUMNS "globalPid correlationId eventId contextId streamId"

static void read_sync(void *context, Row row) {
    NsightProcess *process = export_process(context, row_integer(row, 0, 0));
    VECTOR_PUSH(&process->syncs, (NsightSync){positive_in(row, 1), number_in(row, 2),
                                              number_in(row, 3), number_in(row, 4)});
}

static void read_mpi_rank(void *context, Row row) {
    int32_t rank = number_in(row, 1);
    export_process(context, row_integer(row, 0, 0))->mpi_rank = rank < MOST_RANKS ? rank : UNKNOWN;
}

#define MPI_COLUMNS "start end globalTid textId requestHandle commHandle size tag "

static void read_mpi_call(void *context, Row row) {
    ExportReader *reader = context;
    int64_t id = row_integer(row, COLUMN_ID, 0);
    const char *name = export_string(reader, row, 3);
    MpiCall call = {.request = row_integer(row, 4, UNKNOWN),
                    .communicator = row_integer(row, 5, UNKNOWN),
                    .bytes = row_integer(row, 6, UNKNOWN) ? positive_in(row, 6) : 0,
                    .tag = row_integer(row, 7, UNKNOWN),
                    .peer = row_integer(row, 8, UNKNOWN),
                    .thread = export_thread(id)};
    if (!name || !export_span(reader, row, &call.span))
        return;
    call.name = intern(reader, name);
    call.is_wait = !strncasecmp(name, "MPI_Wait", strlen("MPI_Wait"));
    if (strcasestr(name, "MPI_Start") || strcasestr(name, "_init")) {
        workload_caveat(&reader->run->workload, "Persistent MPI requests are not read.");
    } else if (!strcasestr(name, "probe") && !strcasestr(name, "MPI_Test")) {
        note_busy(reader, call.span);
        NsightProcess *process = export_process(reader, id);
        VECTOR_PUSH(&process->mpi_calls, call);
    }
}

static void read_tables(ExportReader *reader) {
    static const struct {
        const char *name, *columns;
        RowReader *read;
    } tables[] = {
        {"StringIds", "id value", read_string},
        {"TARGET_INFO_SESSION_START_TIME", "utcEpochNs", read_session},
        {CUPTI("KERNEL"), WORK_COLUMNS " demangledName shortName", read_kernel},
        {CUPTI("MEMCPY"), WORK_COLUMNS " bytes copyKind srcKind dstKind", read_copy},
        {CUPTI("MEMSET"), WORK_COLUMNS " bytes", read_fill},
        {CUPTI("GRAPH_TRACE"), WORK_COLUMNS, read_graph},
        {CUPTI("RUNTIME"), "start end globalTid correlationId nameId", read_call},
        {CUPTI("SYNCHRONIZATION"), SYNC_COLUMNS, read_sync},
        {CUPTI("CUDA_EVENT"), SYNC_COLUMNS, read_sync},
        {"MPI_RANKS", "globalTid rank", read_mpi_rank},
        {"MPI_P2P_EVENTS", MPI_COLUMNS "remoteRank", read_mpi_call},
        {"MPI_COLLECTIVES_EVENTS", MPI_COLUMNS "rootRank", read_mpi_call},
        {"MPI_START_WAIT_EVENTS", MPI_COLUMNS, read_mpi_call},
    };
    Database *database = &reader->database;
    reader->has_pids = !database_has_column(database, CUPTI("KERNEL"), "start") ||
                       database_has_column(database, CUPTI("KERNEL"), "globalPid");
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        database_scan(database, tables[i].name, tables[i].columns, tables[i].read, reader);
    read_environment(reader);
    export_read_nvtx(reader);
}

static void describe_damage(const Database *database, Text *text) {
    if (database->bytes < database->stated_bytes)
        text_append(text, "is cut short at byte %" PRIu64 " of %" PRIu64, database->bytes,
                    database->stated_bytes);
    else if (database->damaged_table)
        text_append(text, "is damaged");
    if (database->damaged_table)
        text_append(text, ": %s ends after %" PRIu64 " rows", database->damaged_table,
                    database->rows_before_damage);
}

/* Null if the export is of use. */
static const char *reason_to_skip(ExportReader *reader) {
    const NsightExport *export = reader->export;
    Capture *capture = reader->run->capture;
    if (!database_has_column(&reader->database, "StringIds", "id") && !span_is_timed(export->busy))
        return "an SQLite database, but no export of Nsight Systems";
    if (!span_is_timed(export->busy))
        return "an Nsight export without GPU work or MPI calls; profile with --trace=cuda,nvtx";
    int64_t words[] = {export->busy.start_ns,
                       export->busy.end_ns,
                       export->rank,
                       (intptr_t) export->host,
                       VECTOR_LAST(&reader->run->processes)->pid,
                       VECTOR_LAST(&reader->run->processes)->mpi_rank};
    bool is_new = false;
    uint64_t *twin = map_insert(&reader->run->contents, key_of_bytes(words, sizeof words), &is_new);
    if (!is_new)
        return pool_format(&capture->pool, "repeats %s",
                           capture_file_name(capture, (int32_t)*twin));
    *twin = (uint64_t) export->file;
    return NULL;
}

static bool judge(ExportReader *reader, const char *name, Error *error) {
    Capture *capture = reader->run->capture;
    Text damage = {0};
    describe_damage(&reader->database, &damage);
    reader->export->is_cut = damage.length;
    bool is_good = !damage.length || span_is_timed(reader->export->busy);
    if (!is_good) {
        error_set(error, "no GPU work can be read, since the database %s", text_string(&damage));
        error_remedy(error, "copy the file again, or repeat `nsys export --type sqlite`");
        error_locate(error, name, 0, 0);
    } else if (damage.length) {
        capture_warn(capture, "%s %s; what is whole was read", name, text_string(&damage));
    } else if (reader->bad_rows) {
        capture_warn(capture, "%s: rows without a valid start and end were left out (%" PRIu64 ")",
                     name, reader->bad_rows);
    }
    text_free(&damage);
    capture->files.items[reader->export->file].skipped = reason_to_skip(reader);
    return is_good;
}

bool nsight_read_export(NsightRun *run, Input *input, int32_t file, Error *error) {
    NsightExport export = {NULL, NO_TIME, NO_SPAN, file, UNKNOWN, UNKNOWN, false};
    ExportReader reader = {.run = run, .export = &export};
    size_t first_process = run->processes.count;
    bool is_good = database_open(&reader.database, input, error);
    if (is_good) {
        read_tables(&reader);
        is_good = judge(&reader, input_name(input), error);
    }
    if (is_good && !run->capture->files.items[file].skipped)
        VECTOR_PUSH(&run->exports, export);
    else
        while (run->processes.count > first_process)
            nsight_process_free(&run->processes.items[--run->processes.count]);
    database_close(&reader.database);
    map_free(&reader.process_numbers);
    map_free(&reader.string_numbers);
    map_free(&reader.payload_offsets);
    pool_free(&reader.strings);
    return is_good;
}

void nsight_process_free(NsightProcess *process) {
    VECTOR_FREE(&process->calls);
    VECTOR_FREE(&process->work);
    VECTOR_FREE(&process->syncs);
    VECTOR_FREE(&process->ranges);
    VECTOR_FREE(&process->mpi_calls);
    VECTOR_FREE(&process->steps);
}
