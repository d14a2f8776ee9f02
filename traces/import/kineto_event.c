#include "traces/import/kineto_event.h"

#include "base/memory.h"

#include <stddef.h>
#include <strings.h>

enum { MICROSECOND_DECIMALS = 3 };

typedef enum ArgumentKind {
    NUMBER,
    NAME,
    LIST,
    TYPE,
    ADDRESS,
    INPUT_SHAPES,
    INPUT_TYPES
} ArgumentKind;

#define ARGUMENT(key, kind, field) \
    { key, sizeof(key) - 1, kind, offsetof(KinetoArguments, field) }

static const struct {
    const char *key;
    size_t length;
    ArgumentKind kind;
    size_t offset;
} known_arguments[] = {
    ARGUMENT("External id", NUMBER, external_id),
    ARGUMENT("correlation", NUMBER, correlation),
    ARGUMENT("Record function id", NUMBER, record_id),
    ARGUMENT("device", NUMBER, device),
    ARGUMENT("stream", NUMBER, stream),
    ARGUMENT("Input Dims", INPUT_SHAPES, input_count),
    ARGUMENT("Input dims", INPUT_SHAPES, input_count),
    ARGUMENT("Input type", INPUT_TYPES, input_type),
    ARGUMENT("bytes", NUMBER, bytes),
    ARGUMENT("size", NUMBER, bytes),
    ARGUMENT("src", ADDRESS, source),
    ARGUMENT("dst", ADDRESS, destination),
    ARGUMENT("wait_on_stream", NUMBER, awaited_stream),
    ARGUMENT("wait_on_cuda_event_record_corr_id", NUMBER, awaited_correlation),
    ARGUMENT("wait_on_cuda_event_id", NUMBER, event),
    ARGUMENT("event_id", NUMBER, event),
    ARGUMENT("Collective name", NAME, collective.name),
    ARGUMENT("In msg nelems", NUMBER, collective.input_count),
    ARGUMENT("Out msg nelems", NUMBER, collective.output_count),
    ARGUMENT("dtype", TYPE, collective.type),
    ARGUMENT("In split size", LIST, collective.input_splits),
    ARGUMENT("Out split size", LIST, collective.output_splits),
    ARGUMENT("Group size", NUMBER, collective.group.size),
    ARGUMENT("Process Group Name", NAME, collective.group.name),
    ARGUMENT("Process Group Ranks", LIST, collective.group.ranks),
    ARGUMENT("Global rank start", NUMBER, collective.group.first_rank),
    ARGUMENT("Global rank stride", NUMBER, collective.group.stride),
    ARGUMENT("Rank", NUMBER, collective.local_rank),
    ARGUMENT("Src Rank", NUMBER, collective.peer),
    ARGUMENT("Dst Rank", NUMBER, collective.peer),
    ARGUMENT("Seq", NUMBER, collective.sequence),
};

static KinetoCategory category_named(Bytes name) {
    static const struct {
        const char *name;
        KinetoCategory category;
    } categories[] = {
        {"cpu_op", KINETO_OPERATOR},   {"ac2g", KINETO_IGNORED},
        {"cuda_runtime", KINETO_CALL}, {"kernel", KINETO_KERNEL},
        {"cuda_driver", KINETO_CALL},  {"user_annotation", KINETO_ANNOTATION},
        {"gpu_memcpy", KINETO_COPY},   {"gpu_memset", KINETO_FILL},
        {"cuda_sync", KINETO_SYNC},    {"cuda_event", KINETO_SYNC},
        {"operator", KINETO_OPERATOR}, {"runtime", KINETO_CALL},
        {"memcpy", KINETO_COPY},       {"memset", KINETO_FILL},
        {"trace", KINETO_WINDOW},
    };
    for (size_t i = 0; i < COUNT_OF(categories); i++)
        if ((*name.bytes | 0x20) == *categories[i].name &&
            !strcasecmp(name.bytes, categories[i].name))
            return categories[i].category;
    const char *suffix = strrchr(name.bytes, '_'); /* other accelerators: "xpu_runtime" */
    return suffix && (!strcmp(suffix, "_runtime") || !strcmp(suffix, "_driver")) ? KINETO_CALL
                                                                                 : KINETO_IGNORED;
}

bool kineto_names_collective(const char *name) {
    static const char *const backends[] = {"nccl:", "gloo:", "rccl:"};
    for (size_t i = 0; i < COUNT_OF(backends); i++)
        if (*name == *backends[i] && !strncmp(name, backends[i], strlen(backends[i])))
            return name[strlen(backends[i])] != ':';
    return false;
}

const char *kineto_read_name(JsonStream *json, Workload *workload) {
    Bytes text;
    return json_stream_text(json, &text) && text.length
               ? workload_intern(workload, text.bytes, text.length)
               : NULL;
}

const char *kineto_read_list(JsonStream *json, Workload *workload) {
    if (json_stream_peek(json) != JSON_ARRAY)
        return kineto_read_name(json, workload);
    Text text = {0};
    text_append(&text, "[");
    for (json_stream_enter_array(json); json_stream_next_item(json);) {
        int64_t number = 0;
        if (json_stream_integer(json, &number))
            text_append(&text, "%lld,", (long long)number);
        else
            text_append(&text, "...,");
        if (text.length > JSON_LONGEST_STRING)
            json_stream_refuse(json, "a list is longer than %d MiB", JSON_LONGEST_STRING >> 20);
    }
    text_append(&text, "]");
    const char *list = workload_intern(workload, text.bytes, text.length);
    text_free(&text);
    return list;
}

static int64_t read_element_count(JsonStream *json) {
    if (!json_stream_enter_array(json))
        return UNKNOWN;
    int64_t count = 1;
    while (json_stream_next_item(json)) {
        int64_t size = 0;
        if (!json_stream_integer(json, &size) || size < 0 || count < 0 ||
            __builtin_mul_overflow(count, size, &count))
            count = UNKNOWN;
    }
    return count;
}

/* The sum over the inputs of an annotation, which are all tensors of one type. */
static void read_inputs(JsonStream *json, ArgumentKind kind, KinetoArguments *arguments) {
    if (!json_stream_enter_array(json))
        return;
    for (bool is_first = true; json_stream_next_item(json); is_first = false) {
        Bytes text;
        if (kind == INPUT_SHAPES) {
            int64_t count = read_element_count(json), *total = &arguments->input_count;
            if (is_first)
                *total = count;
            else if (count < 0 || *total < 0 || __builtin_add_overflow(*total, count, total))
                *total = UNKNOWN;
        } else if (json_stream_string(json, &text) && is_first) {
            arguments->input_type = element_type_named(text.bytes);
        }
    }
}

static void read_argument(JsonStream *json, Workload *workload, ArgumentKind kind, void *field) {
    Bytes text;
    if (kind == NUMBER)
        json_stream_integer(json, field);
    else if (kind == NAME)
        *(const char **)field = kineto_read_name(json, workload);
    else if (kind == LIST)
        *(const char **)field = kineto_read_list(json, workload);
    else if (!json_stream_text(json, &text))
        return;
    else if (kind == TYPE)
        *(ElementType *)field = element_type_named(text.bytes);
    else
        *(uint64_t *)field = strtoull(text.bytes, NULL, 0);
}

static void read_arguments(JsonStream *json, Workload *workload, KinetoEvent *event) {
    bool wants_inputs = !event->name.length || kineto_names_collective(event->name.bytes);
    if (!json_stream_enter_object(json))
        return;
    for (Bytes key; json_stream_next_key(json, &key);) {
        size_t i = 0;
        while (i < COUNT_OF(known_arguments) &&
               (key.length != known_arguments[i].length || *key.bytes != *known_arguments[i].key ||
                memcmp(key.bytes, known_arguments[i].key, key.length) != 0))
            i++;
        if (i < COUNT_OF(known_arguments) && known_arguments[i].kind < INPUT_SHAPES)
            read_argument(json, workload, known_arguments[i].kind,
                          (char *)&event->arguments + known_arguments[i].offset);
        else if (i < COUNT_OF(known_arguments) && wants_inputs)
            read_inputs(json, known_arguments[i].kind, &event->arguments);
        else
            json_stream_skip(json);
    }
}

static void reset(KinetoEvent *event) {
    event->category = KINETO_IGNORED;
    event->is_opening = false;
    text_clear(&event->name);
    text_clear(&event->process);
    text_clear(&event->thread);
    event->arguments = (KinetoArguments){.device = UNKNOWN,
                                         .stream = UNKNOWN,
                                         .correlation = UNKNOWN,
                                         .bytes = UNKNOWN,
                                         .external_id = UNKNOWN,
                                         .record_id = UNKNOWN,
                                         .awaited_stream = UNKNOWN,
                                         .awaited_correlation = UNKNOWN,
                                         .event = UNKNOWN,
                                         .input_count = UNKNOWN,
                                         .collective = no_torch_collective};
}

static bool set_span(JsonStream *json, KinetoEvent *event, int64_t start_ns, int64_t duration_ns) {
    if (start_ns <= -LATEST_TIME || start_ns >= LATEST_TIME)
        return json_stream_refuse(json, "the event's \"ts\" is missing, no number or out of range");
    if (duration_ns == NO_TIME || duration_ns >= LATEST_TIME - start_ns)
        return json_stream_refuse(json,
                                  "the event's \"dur\" is missing, no number or out of range");
    /* What was still running when the profiler stopped can have a negative duration. */
    event->span = (Span){start_ns, start_ns + (duration_ns > 0 ? duration_ns : 0)};
    return true;
}

bool kineto_event_read(JsonStream *json, Workload *workload, KinetoEvent *event) {
    reset(event);
    if (json_stream_peek(json) != JSON_OBJECT)
        return json_stream_refuse(json, "an item of traceEvents is not an object");
    event->line = json_stream_line(json);
    json_stream_enter_object(json);
    int64_t start_ns = NO_TIME, duration_ns = NO_TIME;
    bool is_ignored = false;
    int phase = 0;
    for (Bytes key, text; json_stream_next_key(json, &key);) {
        if (is_ignored)
            key.length = 0; /* so that the rest is skipped */
        if (BYTES_ARE(key, "ph")) {
            phase = json_stream_string(json, &text) && text.length == 1 ? *text.bytes : 0;
        } else if (BYTES_ARE(key, "cat")) {
            event->category =
                json_stream_string(json, &text) ? category_named(text) : KINETO_IGNORED;
            is_ignored = event->category == KINETO_IGNORED;
        } else if (BYTES_ARE(key, "name")) {
            json_stream_copy_text(json, &event->name);
        } else if (BYTES_ARE(key, "pid") || BYTES_ARE(key, "tid")) {
            json_stream_copy_text(json, *key.bytes == 'p' ? &event->process : &event->thread);
        } else if (BYTES_ARE(key, "ts") || BYTES_ARE(key, "dur")) {
            json_stream_fixed(json, MICROSECOND_DECIMALS,
                              *key.bytes == 't' ? &start_ns : &duration_ns);
        } else if (BYTES_ARE(key, "args")) {
            read_arguments(json, workload, event);
        } else {
            json_stream_skip(json);
        }
    }
    if (json_stream_state(json) != JSON_GOOD)
        return false;
    /* The autograd profiler, which came before Kineto, names no categories. */
    if (event->category == KINETO_IGNORED && !is_ignored &&
        !strcmp(text_string(&event->process), "CPU functions"))
        event->category = KINETO_OPERATOR;
    event->is_opening = phase == 'B' && event->category != KINETO_IGNORED;
    if (phase != 'X' && event->category != KINETO_SYNC)
        event->category = KINETO_IGNORED;
    /* Only its start is used. Where it was never closed, its duration has wrapped around. */
    if (event->category == KINETO_WINDOW)
        duration_ns = 0;
    return event->category == KINETO_IGNORED || event->category == KINETO_SYNC ||
           set_span(json, event, start_ns, duration_ns);
}

void kineto_event_free(KinetoEvent *event) {
    text_free(&event->name);
    text_free(&event->process);
    text_free(&event->thread);
}
