#include "traces/workload/workload.h"

#include "base/memory.h"
#include "traces/workload/words.h"

static const char *const formats[FORMAT_COUNT] = {
    [FORMAT_RECORDING] = "recording", [FORMAT_KINETO] = "kineto",
    [FORMAT_NSIGHT] = "nsight",       [FORMAT_CHAKRA] = "chakra",
    [FORMAT_SIMGRID] = "simgrid",     [FORMAT_FLIGHT_RECORDER] = "flight-recorder",
    [FORMAT_NCCL_LOG] = "nccl-log",   [FORMAT_EXECUTION_TRACE] = "execution-trace",
    [FORMAT_REQUESTS] = "requests",   [FORMAT_NATIVE] = "native",
};

const Names format_names = {formats, FORMAT_COUNT};
const Names activity_kind_names = {activity_kind_words, ACTIVITY_KIND_COUNT};
const Names completion_names = {completion_words, COUNT_OF(completion_words)};
const Names transfer_state_names = {transfer_state_words, TRANSFER_STATE_COUNT};
const Names communication_kind_names = {communication_kind_words, COMMUNICATION_KIND_COUNT};

const char *workload_intern(Workload *workload, const char *bytes, size_t length) {
    bool is_new = false;
    uint64_t *block = map_insert(&workload->interned, key_of_bytes(bytes, length), &is_new);
    if (is_new) {
        *block = workload->pool.blocks.count;
        char *copy = pool_allocate(&workload->pool, length + 1, 1);
        if (length)
            memcpy(copy, bytes, length);
    }
    return workload->pool.blocks.items[*block];
}

const char *workload_intern_string(Workload *workload, const char *string) {
    return string ? workload_intern(workload, string, strlen(string)) : NULL;
}

RankTrace *workload_rank(Workload *workload, int32_t rank) {
    while (workload->ranks.count <= (size_t)rank)
        VECTOR_PUSH(&workload->ranks, (RankTrace){.began_ns = NO_TIME});
    return &workload->ranks.items[rank];
}

int32_t workload_lane(Workload *workload, int32_t rank, LaneKind kind, int32_t device,
                      const char *name) {
    const char *interned = workload_intern_string(workload, name);
    Key key = {(uint64_t)rank << 33 | (uint64_t)kind << 32 | (uint32_t)device, (uintptr_t)interned};
    bool is_new = false;
    uint64_t *number = map_insert(&workload->lane_numbers, key, &is_new);
    if (is_new) {
        *number = workload->lanes.count;
        VECTOR_PUSH(&workload->lanes,
                    (Lane){.rank = rank, .kind = kind, .device = device, .name = interned});
    }
    return (int32_t)*number;
}

void workload_caveat(Workload *workload, const char *format, ...) {
    Text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_append_list(&text, format, arguments);
    va_end(arguments);
    const char *sentence = workload_intern(workload, text_string(&text), text.length);
    text_free(&text);
    for (size_t i = 0; i < workload->caveats.count; i++)
        if (workload->caveats.items[i] == sentence)
            return;
    VECTOR_PUSH(&workload->caveats, sentence);
}

void workload_free(Workload *workload) {
    VECTOR_FREE(&workload->ranks);
    VECTOR_FREE(&workload->lanes);
    VECTOR_FREE(&workload->groups);
    VECTOR_FREE(&workload->activities);
    VECTOR_FREE(&workload->communications);
    VECTOR_FREE(&workload->accesses);
    VECTOR_FREE(&workload->prerequisites);
    VECTOR_FREE(&workload->transfers);
    VECTOR_FREE(&workload->counters);
    VECTOR_FREE(&workload->steps);
    VECTOR_FREE(&workload->unmodelled);
    VECTOR_FREE(&workload->caveats);
    map_free(&workload->interned);
    map_free(&workload->lane_numbers);
    pool_free(&workload->pool);
    *workload = (Workload){0};
}

Activity activity_of(ActivityKind kind, int32_t rank, const char *name) {
    return (Activity){.call = NO_SPAN,
                      .run = NO_SPAN,
                      .amount = UNKNOWN,
                      .name = name,
                      .rank = rank,
                      .thread = NONE,
                      .stream = NONE,
                      .file = NONE,
                      .kind = kind};
}

Communication communication_of(CommunicationKind kind, uint32_t activity) {
    return (Communication){.activity = activity,
                           .kind = kind,
                           .group = UNKNOWN,
                           .peer = UNKNOWN,
                           .sequence = UNKNOWN,
                           .input_bytes = UNKNOWN,
                           .output_bytes = UNKNOWN};
}

/* The first row whose activity is not before this one. Each row starts with its activity. */
static size_t first_row(const void *rows, size_t count, size_t size, uint32_t activity) {
    size_t first = 0;
    for (size_t end = count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (*(const uint32_t *)((const char *)rows + middle * size) < activity)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

#define FIRST_ROW(table, activity) \
    first_row((table).items, (table).count, sizeof *(table).items, activity)

size_t workload_communications_of(const Workload *workload, uint32_t activity, size_t *count) {
    size_t first = FIRST_ROW(workload->communications, activity), end = first;
    while (end < workload->communications.count &&
           workload->communications.items[end].activity == activity)
        end++;
    *count = end - first;
    return first;
}

size_t workload_transfers_of(const Workload *workload, uint32_t activity, size_t *count) {
    size_t first = FIRST_ROW(workload->transfers, activity);
    *count = FIRST_ROW(workload->transfers, activity + 1) - first;
    return first;
}

static Span span_of_runs(const Workload *workload, bool only_gpu) {
    Span span = {INT64_MAX, NO_TIME};
    for (size_t i = 0; i < workload->activities.count; i++) {
        const Activity *activity = &workload->activities.items[i];
        if (!span_is_timed(activity->run) || (only_gpu && !activity_is_on_gpu(activity)))
            continue;
        if (activity->run.start_ns < span.start_ns)
            span.start_ns = activity->run.start_ns;
        if (activity->run.end_ns > span.end_ns)
            span.end_ns = activity->run.end_ns;
    }
    return span.end_ns == NO_TIME ? NO_SPAN : span;
}

bool workload_uses_gpu(const Workload *workload) {
    return span_is_timed(span_of_runs(workload, true));
}

Span workload_span(const Workload *workload) {
    if (!(workload->traits & TRAIT_TIMES))
        return NO_SPAN;
    return span_of_runs(workload, workload_uses_gpu(workload));
}
