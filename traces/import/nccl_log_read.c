/* From the lines of one file to its processes, their communicators and their calls. */
#include "traces/import/nccl_log_job.h"
#include "traces/import/nccl_log_line.h"
#include "traces/import/rank_names.h"
#include "traces/import/vocabulary.h"

#include <ctype.h>

enum { MOST_WARNINGS = 5, LONGEST_WARNING = 240, LONGEST_CALL_NAME = 63 };

typedef struct LogReader {
    LogJob *job;
    Input *input;
    int32_t file, line;
    size_t first_process;
    Map processes; /* by host and pid */
    Map handles;   /* by process and pointer: the index plus 1, or 0 after a destroy */
    Map streams;
    size_t first_doubtful; /* for all of the file's processes */
    size_t broken_calls, unclaimed_heads;
    int32_t first_broken_line, first_repeat_line, first_oversized_line;
    bool is_unfinished, ends_whole; /* of the current line */
} LogReader;

/* A frame with its process. */
typedef struct Speaker {
    LogFrame frame;
    int32_t process;
} Speaker;

static Bytes bytes_between(const char *start, const char *end) {
    return (Bytes){start, end > start ? (size_t)(end - start) : 0};
}

static Key process_key(Bytes host, int64_t pid) {
    return key_add(key_of_bytes(host.bytes, host.length), key_of_word((uint64_t)pid));
}

/* Also takes from the frame's host whatever other output was stuck to it. */
static int32_t find_process(LogReader *reader, LogFrame *frame, const char *line_end) {
    LogJob *job = reader->job;
    const uint64_t *number = map_find(&reader->processes, process_key(frame->host, frame->pid));
    if (number)
        return (int32_t)*number;
    Bytes message = bytes_between(frame->message, line_end);
    message.length = message.length < LONGEST_CALL_NAME ? message.length : LONGEST_CALL_NAME;
    MessageKind kind = log_parse_message(message).kind;
    bool is_opening = kind == MESSAGE_VERSION || kind == MESSAGE_BOOTSTRAP;
    for (size_t cut = 1; cut < frame->host.length && !is_opening; cut++) {
        Bytes host = {frame->host.bytes + cut, frame->host.length - cut};
        number = map_find(&reader->processes, process_key(host, frame->pid));
        if (number) {
            frame->host = host;
            return (int32_t)*number;
        }
    }
    int32_t index = (int32_t)job->processes.count;
    *map_insert(&reader->processes, process_key(frame->host, frame->pid), NULL) = (uint64_t)index;
    const char *host = workload_intern(&job->workload, frame->host.bytes, frame->host.length);
    VECTOR_PUSH(&job->processes, (LogProcess){.host = host,
                                              .pid = frame->pid,
                                              .file = reader->file,
                                              .first_line = reader->line,
                                              .label = UNKNOWN,
                                              .linked = index,
                                              .first_doubtful = SIZE_MAX});
    return index;
}

static void pass_on_warning(LogReader *reader, const char *source, Bytes text) {
    LogJob *job = reader->job;
    if (job->warnings.count >= MOST_WARNINGS)
        return;
    size_t length = text.length < LONGEST_WARNING ? text.length : LONGEST_WARNING;
    while (length && length < text.length && ((uint8_t)text.bytes[length] & 0xc0) == 0x80)
        length--;
    char letters[LONGEST_WARNING / 6] = {0};
    for (size_t i = 0, count = 0; i < length && count < sizeof letters; i++)
        if (isalpha((unsigned char)text.bytes[i]) && !isxdigit((unsigned char)text.bytes[i]))
            letters[count++] = text.bytes[i];
    bool is_new = false;
    (void)map_insert(&job->warnings, key_of_bytes(letters, sizeof letters), &is_new);
    if (is_new)
        capture_warn(job->capture, "%s:%d: %s: %.*s", input_name(reader->input), reader->line,
                     source, (int)length, text.bytes);
}

static void doubt_from_here(const LogReader *reader, size_t *first_doubtful) {
    if (*first_doubtful > reader->job->calls.count)
        *first_doubtful = reader->job->calls.count;
}

/* A call that other output split has a head, which names its process, and later a tail. */
static void note_broken_call(LogReader *reader, LogProcess *process) {
    if (!process && reader->unclaimed_heads) {
        reader->unclaimed_heads--;
        return;
    }
    /* The remains of a line that was cut at the top hide nothing but the missing beginning. */
    if (reader->is_unfinished || (!process && reader->line == 1))
        return;
    reader->unclaimed_heads += process != NULL;
    doubt_from_here(reader, process ? &process->first_doubtful : &reader->first_doubtful);
    if (!reader->broken_calls++)
        reader->first_broken_line = reader->line;
}

static uint64_t *live_handle(LogReader *reader, int32_t process, uint64_t pointer) {
    return map_insert(&reader->handles, (Key){(uint64_t)process, pointer}, NULL);
}

static int32_t small_field(const LogMessage *message, Field field) {
    return message_has(message, field) && message->values[field] <= INT32_MAX
               ? (int32_t)message->values[field]
               : UNKNOWN;
}

static bool agree(int32_t left, int32_t right) {
    return left == right || left == UNKNOWN || right == UNKNOWN;
}

static bool may_be_about(const LogMessage *message, const LogHandle *handle) {
    bool creates = message->kind == MESSAGE_INIT_START ||
                   (message->kind == MESSAGE_INIT_COMPLETE && handle->is_complete);
    return !creates && agree(handle->size, small_field(message, FIELD_NRANKS)) &&
           agree(handle->local_rank, small_field(message, FIELD_RANK));
}

/* A new handle if the message cannot be about the one that has its pointer. */
static LogHandle *find_handle(LogReader *reader, const Speaker *speaker,
                              const LogMessage *message) {
    LogJob *job = reader->job;
    uint64_t *position = live_handle(reader, speaker->process, message->values[FIELD_COMM]);
    int32_t size = small_field(message, FIELD_NRANKS), rank = small_field(message, FIELD_RANK);
    if (!*position || !may_be_about(message, &job->handles.items[*position - 1])) {
        VECTOR_PUSH(&job->handles, (LogHandle){.process = speaker->process,
                                               .pointer = message->values[FIELD_COMM],
                                               .local_rank = UNKNOWN,
                                               .size = UNKNOWN,
                                               .device = speaker->frame.device,
                                               .parent = NONE,
                                               .line = reader->line,
                                               .tid = speaker->frame.tid,
                                               .identity = NONE});
        *position = job->handles.count;
    }
    LogHandle *handle = &job->handles.items[*position - 1];
    handle->size = size == UNKNOWN ? handle->size : size;
    handle->local_rank = rank == UNKNOWN ? handle->local_rank : rank;
    if (handle->size != UNKNOWN && handle->local_rank >= handle->size)
        handle->local_rank = UNKNOWN;
    return handle;
}

static void read_init(LogReader *reader, const Speaker *speaker, const LogMessage *message) {
    int32_t parent = NONE;
    if (message_has(message, FIELD_PARENT)) {
        uint64_t position = *live_handle(reader, speaker->process, message->values[FIELD_PARENT]);
        parent = position ? (int32_t)position - 1 : UNKNOWN;
    }
    LogHandle *handle = find_handle(reader, speaker, message);
    log_process_of(reader->job, handle)->has_init_lines = true;
    handle->is_created = true;
    handle->is_complete = message->kind == MESSAGE_INIT_COMPLETE;
    if (small_field(message, FIELD_DEVICE) != UNKNOWN)
        handle->device = small_field(message, FIELD_DEVICE);
    if (handle->parent == NONE)
        handle->parent = parent < handle - reader->job->handles.items ? parent : UNKNOWN;
    handle->color = message->values[FIELD_COLOR];
    handle->bus = message->values[FIELD_BUS];
    handle->has_bus = message_has(message, FIELD_BUS);
    handle->split = message->values[FIELD_SPLIT];
    handle->has_split = message_has(message, FIELD_SPLIT);
    if (message_has(message, FIELD_ID)) {
        handle->id = message->values[FIELD_ID];
        handle->has_id = true;
    }
}

static void read_destroy(LogReader *reader, const Speaker *speaker, const LogMessage *message) {
    if (*live_handle(reader, speaker->process, message->values[FIELD_COMM]))
        (void)find_handle(reader, speaker, message);
    *live_handle(reader, speaker->process, message->values[FIELD_COMM]) = 0;
}

static void read_call(LogReader *reader, const Speaker *speaker, const LogMessage *message,
                      int64_t time_ns) {
    LogJob *job = reader->job;
    const uint64_t *values = message->values;
    bool is_new_stream = false;
    (void)map_insert(&reader->streams, (Key){(uint64_t)speaker->process, values[FIELD_STREAM]},
                     &is_new_stream);
    /* At a cut, the stream's address may have lost digits. */
    if (reader->is_unfinished && is_new_stream && values[FIELD_STREAM])
        return;
    reader->ends_whole = true;
    size_t length = message->name.length;
    const char *name = workload_intern(&job->workload, message->name.bytes,
                                       length < LONGEST_CALL_NAME ? length : LONGEST_CALL_NAME);
    if (strstr(name, "Signal")) {
        workload_caveat(&job->workload, "NCCL's one-sided puts and signals are left out.");
        return;
    }
    LogHandle *handle = find_handle(reader, speaker, message);
    LogProcess *process = log_process_of(job, handle);
    int32_t index = (int32_t)(handle - job->handles.items);
    /* So the second start was a second copy of the library, not of the process. */
    if (index < process->restart)
        process->restart = 0;
    handle->is_complete = true;
    if (!handle->call_count++)
        handle->first_call = job->calls.count;
    process->call_count++;
    job->unstamped_calls += time_ns == NO_TIME;
    VECTOR_PUSH(&job->calls,
                (LogCall){name, values[FIELD_SENDBUFF], values[FIELD_RECVBUFF], values[FIELD_COUNT],
                          values[FIELD_STREAM], time_ns, index, (int32_t)speaker->frame.tid,
                          reader->line, small_field(message, FIELD_DATATYPE),
                          small_field(message, FIELD_OP), small_field(message, FIELD_ROOT),
                          communication_kind_of(name)});
}

static void read_message(LogReader *reader, const Speaker *speaker, Bytes prefix, Bytes text) {
    LogJob *job = reader->job;
    LogProcess *process = &job->processes.items[speaker->process];
    process->last_line = reader->line;
    if (speaker->frame.is_warning) {
        pass_on_warning(reader, "NCCL warned", text);
        return;
    }
    LogMessage message = log_parse_message(text);
    if (message.values[FIELD_NRANKS] > MOST_RANKS && !reader->first_oversized_line)
        reader->first_oversized_line = reader->line;
    reader->ends_whole = message.kind >= MESSAGE_INIT_START && message.kind <= MESSAGE_DESTROY;
    reader->ends_whole |= log_contains(text, " Bytes -> Algo ") && log_contains(text, "}={") &&
                          text.bytes[text.length - 1] == '}';
    if (message.kind == MESSAGE_BOOTSTRAP && process->has_init_lines)
        process->restart = (int32_t)job->handles.count;
    if (message.kind == MESSAGE_BOOTSTRAP || message.kind == MESSAGE_VERSION)
        process->has_beginning |= !process->call_count;
    else if (message.kind == MESSAGE_INIT_START || message.kind == MESSAGE_INIT_COMPLETE)
        read_init(reader, speaker, &message);
    else if (message.kind == MESSAGE_DESTROY)
        read_destroy(reader, speaker, &message);
    else if (message.kind == MESSAGE_CALL)
        read_call(reader, speaker, &message, log_prefix_time(prefix));
    else if (message.kind == MESSAGE_BROKEN_CALL)
        note_broken_call(reader, process);
}

static void read_other_output(LogReader *reader, Bytes text) {
    static const char timeout[] = "Watchdog caught collective operation timeout";
    const char *start =
        text.length ? memmem(text.bytes, text.length, timeout, strlen(timeout)) : NULL;
    if (start)
        pass_on_warning(reader, "PyTorch reported", bytes_between(start, text.bytes + text.length));
    else if (log_has_piece_of_call(text))
        note_broken_call(reader, NULL);
}

static bool next_speaker(LogReader *reader, Bytes text, Speaker *speaker) {
    if (!log_find_frame(text, &speaker->frame))
        return false;
    speaker->process = find_process(reader, &speaker->frame, text.bytes + text.length);
    return true;
}

static void read_line(LogReader *reader, Bytes line) {
    const char *end = line.bytes + line.length;
    Speaker speaker;
    reader->ends_whole = false;
    bool is_found = next_speaker(reader, line, &speaker);
    Bytes prefix = bytes_between(line.bytes, is_found ? speaker.frame.host.bytes : end);
    read_other_output(reader, prefix);
    if (!is_found)
        return;
    input_count_records(reader->input, 1);
    LogProcess *process = &reader->job->processes.items[speaker.process];
    if (process->label == UNKNOWN)
        process->label = log_prefix_rank(prefix);
    if (!reader->first_repeat_line && log_contains(line, "x across cluster]"))
        reader->first_repeat_line = reader->line;
    while (is_found) {
        Speaker next;
        const char *start = speaker.frame.message;
        is_found = next_speaker(reader, bytes_between(start, end), &next);
        Bytes text = bytes_between(start, is_found ? next.frame.host.bytes : end);
        read_message(reader, &speaker, prefix, text);
        prefix = text; /* the next message's stamp is at its end */
        if (is_found)
            speaker = next;
    }
}

static void warn_of_losses(LogReader *reader) {
    Capture *capture = reader->job->capture;
    const char *name = input_name(reader->input);
    if (reader->broken_calls)
        capture_warn(capture,
                     "%s:%d: a call is broken up by other output, and left out (%zu in all); "
                     "NCCL_DEBUG_FILE=nccl.%%h.%%p.log avoids that",
                     name, reader->first_broken_line, reader->broken_calls);
    if (reader->first_repeat_line) {
        reader->first_doubtful = 0;
        capture_warn(capture,
                     "%s:%d: Ray left out lines that looked alike, so calls and ranks are missing; "
                     "run with RAY_DEDUP_LOGS=0",
                     name, reader->first_repeat_line);
    }
}

static void end_file(LogReader *reader, bool is_cut) {
    LogJob *job = reader->job;
    if (reader->first_process == job->processes.count) {
        job->capture->files.items[reader->file].skipped = "no line of it is NCCL's";
        return;
    }
    warn_of_losses(reader);
    int32_t named_rank = rank_spelt_in_path(input_name(reader->input));
    if (is_cut)
        capture_warn(job->capture, "%s: cut off at line %d; what came before was read",
                     input_name(reader->input), reader->line);
    for (size_t i = reader->first_process; i < job->processes.count; i++) {
        LogProcess *process = &job->processes.items[i];
        if (reader->first_doubtful < process->first_doubtful)
            process->first_doubtful = reader->first_doubtful;
        if (process->label == UNKNOWN)
            process->label = named_rank;
        process->is_cut = is_cut;
    }
}

bool log_read(LogJob *job, Input *input, int32_t file, Error *error) {
    LogReader reader = {.job = job,
                        .input = input,
                        .file = file,
                        .first_process = job->processes.count,
                        .first_doubtful = SIZE_MAX};
    size_t handles_before = job->handles.count;
    Text clean = {0};
    Line line;
    bool is_read = false;
    while ((is_read = input_read_line(input, &line, error)) && line.bytes) {
        if (job->calls.count >= MOST_ACTIVITIES || job->handles.count >= MOST_ACTIVITIES ||
            job->processes.count >= MOST_ACTIVITIES) {
            error_set(error, "the logs have more than the limit of %d calls", MOST_ACTIVITIES);
            is_read = error_locate(error, input_name(input), line.number, 0);
            break;
        }
        reader.line = line.number;
        reader.is_unfinished = line.is_unfinished;
        log_clean_line((Bytes){line.bytes, line.length}, &clean);
        read_line(&reader, (Bytes){text_string(&clean), clean.length});
    }
    /* Among sound lines, such a number is only other output that has run into one. */
    if (is_read && reader.first_oversized_line && job->handles.count == handles_before) {
        error_set(error, "a communicator has more than the limit of %d ranks", MOST_RANKS);
        is_read = error_locate(error, input_name(input), reader.first_oversized_line, 0);
    }
    if (is_read)
        end_file(&reader, input_is_cut(input) || (reader.is_unfinished && !reader.ends_whole));
    text_free(&clean);
    map_free(&reader.processes);
    map_free(&reader.handles);
    map_free(&reader.streams);
    return is_read;
}
