#include "traces/import/kineto_work.h"

#include "base/memory.h"
#include "traces/import/kernel_names.h"

/* Every piece of an operator's work gets all its tensors, so their product must be bounded. */
enum { MOST_ACCESSES_PER_OPERATOR = 1 << 16 };

typedef struct Launches {
    uint32_t kernels, transfers, accesses, last_kernel;
    int32_t collective_stream; /* of a record: 1 more than the stream of its NCCL kernel, or 0 */
} Launches;

typedef struct Annotator {
    Profile *profile;
    const JoinedNode *joined;
    ProfileContext *context;
    Workload *workload;
    Launches *launches; /* for each operator */
    Map roles;          /* by kernel name */
    Map batch_starts;   /* by thread: the operator after its last NCCL launch */
} Annotator;

static KernelRole role_of(Annotator *annotator, const Activity *activity) {
    if (activity->kind != ACTIVITY_KERNEL)
        return (KernelRole){KERNEL_COMPUTES, COMMUNICATION_OTHER};
    return kernel_role_cached(&annotator->roles, activity->name);
}

static const Operator *operator_at(const Annotator *annotator, int32_t index) {
    return index == NONE ? NULL : &annotator->profile->operators.items[index];
}

static JoinedNode node_of(const Annotator *annotator, int32_t index) {
    return annotator->joined && index != NONE ? annotator->joined[index] : (JoinedNode){0};
}

static void complete_from_node(const Annotator *annotator, JoinedNode joined, int64_t input_count,
                               TorchCollective *collective) {
    if (!joined.node || joined.node->collective == NONE)
        return;
    TorchCollective more = joined.trace->collectives.items[joined.node->collective];
    if (input_count >= 0 && more.input_count != input_count && more.group.is_guessed)
        return; /* joined by name, to another step's sizes */
    if (!annotator->context->all_are_joined) {
        more.sequence = UNKNOWN;
        more.group = no_torch_collective.group;
    }
    torch_collective_complete(collective, &more);
}

/* All that the kernel's arguments, the record, its node and the annotation say, best first. */
static TorchCollective describe(const Annotator *annotator, uint32_t of_kernel, int32_t record,
                                int32_t annotation) {
    const Profile *profile = annotator->profile;
    TorchCollective collective = profile->collectives.items[of_kernel];
    TorchCollective annotated =
        annotation == NONE
            ? no_torch_collective
            : profile_annotated(profile, operator_at(annotator, annotation), annotator->context);
    if (record != NONE)
        torch_collective_complete(
            &collective, &profile->collectives.items[operator_at(annotator, record)->described]);
    complete_from_node(annotator, node_of(annotator, record), annotated.input_count, &collective);
    if (collective.group.name)
        annotated.peer = UNKNOWN; /* the group's members tell better */
    torch_collective_complete(&collective, &annotated);
    if (!collective.group.name && profile->groups.count == 1 && collective.name)
        collective.group = profile->groups.items[0];
    return collective;
}

static void add_part(Annotator *annotator, Communication part, int32_t record) {
    Workload *workload = annotator->workload;
    JoinedNode joined = node_of(annotator, record);
    if (record != NONE && annotator->launches[record].collective_stream) {
        part.sequence = UNKNOWN; /* a further kernel of one call */
    } else if (record != NONE) {
        annotator->launches[record].collective_stream =
            workload->activities.items[part.activity].stream + 1;
        if (joined.node)
            execution_trace_add_buffers(joined.trace, joined.node, &part, workload);
    }
    VECTOR_PUSH(&workload->communications, part);
}

/* The first operator of the thread that starts after the time, or the next thread's first. */
static int32_t operator_after(const Profile *profile, int32_t thread, int64_t time_ns) {
    size_t first = 0;
    for (size_t end = profile->operators.count; first < end;) {
        size_t middle = first + (end - first) / 2;
        const Operator *probe = &profile->operators.items[middle];
        if (probe->thread < thread || (probe->thread == thread && probe->span.start_ns <= time_ns))
            first = middle + 1;
        else
            end = middle;
    }
    return (int32_t)first;
}

/* The sends and receives that launched nothing themselves were grouped into this kernel. */
static bool add_batch(Annotator *annotator, uint32_t index, int32_t first, int32_t end) {
    size_t count_before = annotator->workload->communications.count;
    for (int32_t i = first; i < end; i++) {
        const Operator *candidate = operator_at(annotator, i);
        if (candidate->kind != OPERATOR_RECORD && candidate->kind != OPERATOR_COLLECTIVE)
            continue;
        int32_t record = candidate->record;
        if (record != NONE && annotator->launches[record].collective_stream)
            continue;
        TorchCollective collective = describe(annotator, 0, record, candidate->annotation);
        CommunicationKind kind = torch_collective_kind(&collective);
        if (communication_is_message(kind))
            add_part(annotator,
                     torch_communication(&annotator->context->groups, kind, index, &collective),
                     record);
    }
    return annotator->workload->communications.count > count_before;
}

static bool was_batch(Annotator *annotator, uint32_t index, bool may_be) {
    const Activity *kernel = &annotator->workload->activities.items[index];
    if (kernel->thread < 0)
        return false;
    bool is_new = false;
    uint64_t *start =
        map_insert(&annotator->batch_starts, key_of_word((uint64_t)kernel->thread), &is_new);
    int32_t first =
        is_new ? operator_after(annotator->profile, kernel->thread, NO_TIME) : (int32_t)*start;
    int32_t end = operator_after(annotator->profile, kernel->thread, kernel->call.start_ns);
    *start = (uint64_t)end;
    return may_be && add_batch(annotator, index, first, end);
}

static void add_nccl_kernel(Annotator *annotator, CudaTagged tagged, CommunicationKind by_name) {
    const Operator *caller = operator_at(annotator, (int32_t)tagged.call_tag - 1);
    int32_t record = caller ? caller->record : NONE,
            annotation = caller ? caller->annotation : NONE;
    TorchCollective collective = describe(annotator, tagged.work_tag, record, annotation);
    CommunicationKind kind = torch_collective_kind(&collective);
    bool may_be_batch = kind == COMMUNICATION_OTHER && by_name >= COMMUNICATION_OTHER;
    if (was_batch(annotator, tagged.activity, may_be_batch))
        return;
    if (kind == COMMUNICATION_OTHER)
        kind = by_name;
    Communication part =
        torch_communication(&annotator->context->groups, kind, tagged.activity, &collective);
    /* Unequal tensors are gathered by broadcasts, and scattered by reductions. */
    part.is_uneven |= (kind == COMMUNICATION_ALL_GATHER || kind == COMMUNICATION_REDUCE_SCATTER) &&
                      (by_name == COMMUNICATION_BROADCAST || by_name == COMMUNICATION_REDUCE ||
                       (annotation != NONE &&
                        !strcmp(operator_at(annotator, annotation)->name, "nccl:coalesced")));
    add_part(annotator, part, record);
}

static void add_custom_kernel(Annotator *annotator, uint32_t index, CommunicationKind kind) {
    Communication part =
        torch_communication(&annotator->context->groups, kind, index, &no_torch_collective);
    part.is_custom = true;
    VECTOR_PUSH(&annotator->workload->communications, part);
    workload_caveat(annotator->workload, "Some kernels outside NCCL are taken for communication by "
                                         "their names. Their sizes and groups are not known.");
}

static void add_copy_accesses(Annotator *annotator, uint32_t index, const CopyAddresses *copy) {
    uint64_t bytes = (uint64_t)copy->bytes;
    if (copy->source > UINT64_MAX - bytes || copy->destination > UINT64_MAX - bytes)
        return;
    VECTOR_PUSH(&annotator->workload->accesses,
                (MemoryAccess){index, ACCESS_READ, 0, copy->source, bytes, .is_exact = true});
    VECTOR_PUSH(&annotator->workload->accesses,
                (MemoryAccess){index, ACCESS_WRITE, 0, copy->destination, bytes, .is_exact = true});
}

static void add_operator_accesses(Annotator *annotator, CudaTagged tagged, ActivityKind kind) {
    JoinedNode joined = node_of(annotator, (int32_t)tagged.call_tag - 1);
    if (!joined.node)
        return;
    Launches *launches = &annotator->launches[tagged.call_tag - 1];
    /* A fill beside a kernel clears the kernel's workspace. */
    if ((kind == ACTIVITY_FILL && launches->kernels) ||
        launches->accesses > MOST_ACCESSES_PER_OPERATOR)
        return;
    launches->accesses += joined.node->tensor_count;
    bool is_whole = kind == ACTIVITY_KERNEL ? launches->kernels == 1
                                            : !launches->kernels && launches->transfers == 1;
    bool is_last = kind == ACTIVITY_KERNEL && launches->last_kernel == tagged.activity;
    execution_trace_add_accesses(joined.trace, joined.node, tagged.activity,
                                 is_whole  ? SHARE_ALL
                                 : is_last ? SHARE_LAST
                                           : SHARE_SOME,
                                 annotator->workload);
}

static void annotate(Annotator *annotator, CudaTagged tagged) {
    const Activity *activity = &annotator->workload->activities.items[tagged.activity];
    if (!activity_kind_runs(activity->kind))
        return;
    KernelRole role = role_of(annotator, activity);
    if (role.origin == KERNEL_OF_NCCL) {
        add_nccl_kernel(annotator, tagged, role.kind);
        return;
    }
    if (role.origin == KERNEL_CUSTOM)
        add_custom_kernel(annotator, tagged.activity, role.kind);
    if (activity->kind == ACTIVITY_COPY && tagged.work_tag)
        add_copy_accesses(annotator, tagged.activity,
                          &annotator->profile->addresses.items[tagged.work_tag - 1]);
    add_operator_accesses(annotator, tagged, activity->kind);
}

static void count_launches(Annotator *annotator, const CudaTags *tags) {
    for (size_t i = 0; i < tags->count; i++) {
        ActivityKind kind = annotator->workload->activities.items[tags->items[i].activity].kind;
        if (!tags->items[i].call_tag)
            continue;
        Launches *launches = &annotator->launches[tags->items[i].call_tag - 1];
        launches->kernels += kind == ACTIVITY_KERNEL;
        if (kind == ACTIVITY_KERNEL)
            launches->last_kernel = tags->items[i].activity;
        launches->transfers += kind == ACTIVITY_COPY || kind == ACTIVITY_FILL;
    }
}

/* A wait's node repeats the group and sequence of the collective that it is for. */
static bool find_collective_key(const Annotator *annotator, int32_t record, Key *key) {
    JoinedNode joined = node_of(annotator, record);
    if (!joined.node || joined.node->collective == NONE)
        return false;
    const TorchCollective *collective = &joined.trace->collectives.items[joined.node->collective];
    *key = (Key){(uintptr_t)collective->group.name, (uint64_t)collective->sequence};
    return collective->group.name && collective->sequence >= 0;
}

/* Before it launches a collective, PyTorch makes the collective's stream wait for the caller's. */
static void attribute_waits(Annotator *annotator, const CudaTags *tags) {
    Workload *workload = annotator->workload;
    Map launched = {0}, kernels = {0};
    for (size_t i = 0; i < tags->count; i++) {
        uint32_t index = tags->items[i].activity;
        Activity *activity = &workload->activities.items[index];
        const Operator *caller = operator_at(annotator, (int32_t)tags->items[i].call_tag - 1);
        if (!caller || caller->record == NONE)
            continue;
        Key record = key_of_word((uint64_t)caller->record), collective = {0};
        bool is_numbered = find_collective_key(annotator, caller->record, &collective);
        int32_t stream = annotator->launches[caller->record].collective_stream - 1;
        if (role_of(annotator, activity).origin == KERNEL_OF_NCCL) {
            map_insert(&launched, record, NULL);
            if (is_numbered)
                *map_insert(&kernels, collective, NULL) = index;
        }
        if (activity->kind != ACTIVITY_WAIT)
            continue;
        const uint64_t *kernel = is_numbered && stream < 0 ? map_find(&kernels, collective) : NULL;
        if (kernel && activity->stream >= 0 && activity->amount == UNKNOWN)
            VECTOR_PUSH(&workload->prerequisites, (Prerequisite){index, (uint32_t)*kernel});
        if (activity->stream == UNKNOWN && stream >= 0 && !map_find(&launched, record))
            activity->stream = stream;
    }
    map_free(&launched);
    map_free(&kernels);
}

void profile_add_gpu_work(Profile *profile, const JoinedNode *joined, ProfileContext *context) {
    Workload *workload = context->groups.workload;
    Annotator annotator = {.profile = profile,
                           .joined = joined,
                           .context = context,
                           .workload = workload,
                           .launches = allocate(profile->operators.count + 1, sizeof(Launches))};
    uint32_t first = (uint32_t)workload->activities.count;
    CudaTags tags = {0};
    CudaRank rank = {profile->rank, profile->file, joined || profile->addresses.count};
    cuda_calls_translate(&profile->cuda, rank, workload, &tags);
    count_launches(&annotator, &tags);
    size_t next = 0;
    for (uint32_t i = first; i < workload->activities.count; i++) {
        bool is_tagged = next < tags.count && tags.items[next].activity == i;
        annotate(&annotator, is_tagged ? tags.items[next++] : (CudaTagged){.activity = i});
    }
    attribute_waits(&annotator, &tags);
    VECTOR_FREE(&tags);
    free(annotator.launches);
    map_free(&annotator.roles);
    map_free(&annotator.batch_starts);
}
