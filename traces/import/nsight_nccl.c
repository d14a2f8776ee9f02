#include "traces/import/nsight_nccl.h"

#include "base/sort.h"
#include "traces/import/kernel_names.h"
#include "traces/import/vocabulary.h"

static int by_thread_and_start(const void *left, const void *right) {
    const NcclRange *a = left, *b = right;
    if (a->thread != b->thread)
        return COMPARE(a->thread, b->thread);
    return a->span.start_ns != b->span.start_ns ? COMPARE(a->span.start_ns, b->span.start_ns)
                                                : COMPARE(b->span.end_ns, a->span.end_ns);
}

static NcclBatch batch_from(const NcclLaunches *launches, const NcclRange *range) {
    return (NcclBatch){range->span, range->thread, launches->operations.count, .is_uniform = true};
}

static void add_operation(NcclLaunches *launches, NcclBatch *batch, const NcclRange *range) {
    VECTOR_PUSH(&launches->operations, range);
    const NcclRange *first = launches->operations.items[batch->first];
    batch->is_uniform &= !communication_is_message(range->kind) && range->kind == first->kind &&
                         !memcmp(range->payload, first->payload, sizeof range->payload);
    batch->count++;
}

static void find_batches(NcclLaunches *launches) {
    const NcclRange *last = NULL;
    size_t depth = 0;
    for (size_t i = 0; i < launches->process->ranges.count; i++) {
        const NcclRange *range = &launches->process->ranges.items[i];
        bool follows = last && last->thread == range->thread;
        /* Old releases open a group of their own within each call. */
        if (range->role > RANGE_GROUP_END || (follows && range->span.start_ns < last->span.end_ns))
            continue;
        last = range;
        depth = follows ? depth : 0;
        if (!depth)
            VECTOR_PUSH(&launches->batches, batch_from(launches, range));
        NcclBatch *batch = VECTOR_LAST(&launches->batches);
        batch->span.end_ns = range->span.end_ns;
        if (range->role == RANGE_OPERATION)
            add_operation(launches, batch, range);
        else if (range->role == RANGE_GROUP_START)
            depth++;
        else if (depth)
            depth--;
    }
}

/* The last that starts on the call's thread before it, if it still lasts. */
static NcclBatch *batch_around(NcclBatch *batches, size_t count, const NsightCall *call) {
    size_t after = 0;
    for (size_t end = call ? count : 0; after < end;) {
        size_t middle = after + (end - after) / 2;
        const NcclBatch *batch = &batches[middle];
        if (batch->thread != call->thread ? batch->thread < call->thread
                                          : batch->span.start_ns <= call->span.start_ns)
            after = middle + 1;
        else
            end = middle;
    }
    NcclBatch *batch = after ? &batches[after - 1] : NULL;
    return batch && batch->thread == call->thread && call->span.start_ns <= batch->span.end_ns
               ? batch
               : NULL;
}

static const NsightCall *launch_of(const NcclLaunches *launches, const NsightWork *kernel) {
    const uint64_t *call = map_find(&launches->call_of, key_of_word((uint64_t)kernel->correlation));
    return call && *call ? &launches->process->calls.items[*call - 1] : NULL;
}

static NcclBatch *batch_of(const NcclLaunches *launches, const NsightCall *call) {
    return batch_around(launches->batches.items, launches->batches.count, call);
}

static void count_kernels(NcclLaunches *launches) {
    const NsightProcess *process = launches->process;
    const NsightWork *work = process->work.items;
    for (size_t i = 0; i < process->work.count; i++)
        if (work[i].is_nccl && work[i].correlation != UNKNOWN)
            map_insert(&launches->call_of, key_of_word((uint64_t)work[i].correlation), NULL);
    for (size_t i = 0; i < process->calls.count; i++) {
        uint64_t *call = map_find(&launches->call_of,
                                  key_of_word((uint64_t)process->calls.items[i].correlation));
        if (call)
            *call = i + 1;
    }
    for (size_t i = 0; i < process->work.count; i++) {
        NcclBatch *batch =
            work[i].is_nccl ? batch_of(launches, launch_of(launches, &work[i])) : NULL;
        if (batch)
            batch->kernel_count++;
    }
}

void nccl_launches_find(NcclLaunches *launches, NsightProcess *process) {
    VECTOR_SORT(&process->ranges, by_thread_and_start);
    *launches = (NcclLaunches){.process = process};
    find_batches(launches);
    for (size_t i = 0; i < process->ranges.count; i++) {
        const NcclRange *range = &process->ranges.items[i];
        if (range->role == RANGE_FRAMEWORK) {
            VECTOR_PUSH(&launches->labels, batch_from(launches, range));
            VECTOR_PUSH(&launches->operations, range);
        }
    }
    count_kernels(launches);
}

bool nccl_launches_hold(const NcclLaunches *launches, const NsightCall *call) {
    return batch_of(launches, call);
}

static Communication part_of(const NcclGroups *groups, const NcclRange *range, uint32_t activity) {
    Communication part = kernel_communication(range->kind, activity);
    part.group = nccl_group_of(groups, range);
    part.reduction = workload_intern_string(groups->workload,
                                            reduction_of_nccl(range->payload[PAYLOAD_REDUCTION]));
    RankGroup group =
        part.group >= 0 ? groups->workload->groups.items[part.group] : (RankGroup){.size = UNKNOWN};
    int64_t peer =
        range->payload[communication_is_message(part.kind) ? PAYLOAD_PEER : PAYLOAD_ROOT];
    if (group.members && peer >= 0 && peer < group.size)
        part.peer = group.members[peer];
    /* The payload has the bytes of one member. */
    int64_t one = range->payload[PAYLOAD_BYTES];
    int64_t all = one >= 0 && group.size > 0 ? one * group.size : UNKNOWN;
    part.input_bytes = part.output_bytes = one;
    if (part.kind == COMMUNICATION_REDUCE_SCATTER || part.kind == COMMUNICATION_ALL_TO_ALL)
        part.input_bytes = all;
    if (part.kind == COMMUNICATION_ALL_GATHER || part.kind == COMMUNICATION_ALL_TO_ALL)
        part.output_bytes = all;
    if (part.kind == COMMUNICATION_SCATTER || part.kind == COMMUNICATION_RECEIVE)
        part.input_bytes = part.kind == COMMUNICATION_RECEIVE ? 0 : UNKNOWN;
    if (part.kind == COMMUNICATION_GATHER || part.kind == COMMUNICATION_SEND)
        part.output_bytes = part.kind == COMMUNICATION_SEND ? 0 : UNKNOWN;
    return part;
}

static int64_t add_bytes(int64_t sum, int64_t more) {
    return sum < 0 || more < 0 || more >= LATEST_TIME - sum ? UNKNOWN : sum + more;
}

/* Messages become one part if they are a collective of PyTorch's, or if a peer is unknown. */
static void merge_messages(Workload *workload, size_t first, CommunicationKind label) {
    const Communication *parts = &workload->communications.items[first];
    size_t count = workload->communications.count - first;
    bool is_collective = label == COMMUNICATION_ALL_TO_ALL || label == COMMUNICATION_GATHER ||
                         label == COMMUNICATION_SCATTER;
    Communication whole =
        kernel_communication(is_collective ? label : COMMUNICATION_EXCHANGE, parts->activity);
    whole.group = parts->group;
    whole.input_bytes = whole.output_bytes = 0;
    whole.is_uneven = true;
    bool lacks_peer = false;
    for (size_t i = 0; i < count; i++) {
        if (!communication_is_message(parts[i].kind))
            return;
        lacks_peer |= parts[i].peer < 0;
        whole.group = parts[i].group == whole.group ? whole.group : UNKNOWN;
        whole.input_bytes = add_bytes(whole.input_bytes, parts[i].input_bytes);
        whole.output_bytes = add_bytes(whole.output_bytes, parts[i].output_bytes);
    }
    if (is_collective || (lacks_peer && count > 1)) {
        workload->communications.count = first;
        VECTOR_PUSH(&workload->communications, whole);
    }
}

/* The label says what a generic kernel or one of sends and receives is for. */
static CommunicationKind kind_by_names(const NsightWork *kernel, CommunicationKind label) {
    CommunicationKind named = communication_kind_of(kernel->name);
    bool is_vague = named == COMMUNICATION_OTHER || named == COMMUNICATION_EXCHANGE;
    return is_vague && label != COMMUNICATION_OTHER ? label : named;
}

void nccl_describe_kernel(const NcclLaunches *launches, const NcclGroups *groups,
                          const NsightWork *kernel, uint32_t activity) {
    Workload *workload = groups->workload;
    const NsightCall *call = launch_of(launches, kernel);
    const NcclBatch *range = batch_around(launches->labels.items, launches->labels.count, call);
    CommunicationKind label =
        range ? launches->operations.items[range->first]->kind : COMMUNICATION_OTHER;
    const NcclBatch *batch = batch_of(launches, call);
    /* A batch with several kernels does not say which has which operation, unless all are equal. */
    bool is_known = batch && batch->count &&
                    (batch->kernel_count == 1 ||
                     (batch->is_uniform && batch->count % batch->kernel_count == 0));
    if (!is_known) {
        VECTOR_PUSH(&workload->communications,
                    kernel_communication(kind_by_names(kernel, label), activity));
        return;
    }
    size_t first = workload->communications.count;
    for (size_t i = 0; i < batch->count / batch->kernel_count; i++)
        VECTOR_PUSH(&workload->communications,
                    part_of(groups, launches->operations.items[batch->first + i], activity));
    merge_messages(workload, first, label);
}

void nccl_launches_free(NcclLaunches *launches) {
    VECTOR_FREE(&launches->batches);
    VECTOR_FREE(&launches->labels);
    VECTOR_FREE(&launches->operations);
    map_free(&launches->call_of);
}
