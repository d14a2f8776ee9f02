/* Calls as activities, with their sizes and the memory that they touch. */
#include "traces/import/nccl_log_job.h"

#include "base/memory.h"
#include "traces/import/vocabulary.h"

#include <inttypes.h>
#include <stdio.h>

/* How much of a buffer a call uses: `count` elements, or that for each rank. */
typedef enum Share { SHARE_UNKNOWN, SHARE_NONE, SHARE_ONE, SHARE_ALL } Share;

static const struct {
    Share source, target;
    bool only_root_reads, only_root_writes, reduces;
} shapes[COMMUNICATION_KIND_COUNT] = {
    [COMMUNICATION_ALL_REDUCE] = {SHARE_ONE, SHARE_ONE, .reduces = true},
    [COMMUNICATION_ALL_GATHER] = {SHARE_ONE, SHARE_ALL},
    [COMMUNICATION_REDUCE_SCATTER] = {SHARE_ALL, SHARE_ONE, .reduces = true},
    [COMMUNICATION_ALL_TO_ALL] = {SHARE_ALL, SHARE_ALL},
    [COMMUNICATION_BROADCAST] = {SHARE_ONE, SHARE_ONE, .only_root_reads = true},
    [COMMUNICATION_REDUCE] = {SHARE_ONE, SHARE_ONE, .only_root_writes = true, .reduces = true},
    [COMMUNICATION_GATHER] = {SHARE_ONE, SHARE_ALL, .only_root_writes = true},
    [COMMUNICATION_SCATTER] = {SHARE_ALL, SHARE_ONE, .only_root_reads = true},
    [COMMUNICATION_SEND] = {SHARE_ONE, SHARE_NONE},
    [COMMUNICATION_RECEIVE] = {SHARE_NONE, SHARE_ONE},
};

static int64_t bytes_of(const LogCall *call, const LogHandle *handle, Share share) {
    int64_t factor = share == SHARE_ALL ? handle->size : 1, bytes = 0;
    factor *= element_type_of_nccl(call->type).bytes;
    if (share == SHARE_NONE)
        return 0;
    return share == SHARE_UNKNOWN || factor <= 0 ||
                   __builtin_mul_overflow(call->count, factor, &bytes)
               ? UNKNOWN
               : bytes;
}

static void add_access(Workload *workload, AccessKind kind, uint64_t address, int64_t bytes) {
    if (address && bytes > 0 && (uint64_t)bytes <= UINT64_MAX - address)
        VECTOR_PUSH(&workload->accesses,
                    (MemoryAccess){.activity = (uint32_t)workload->activities.count,
                                   .kind = kind,
                                   .address = address,
                                   .bytes = (uint64_t)bytes,
                                   .is_exact = true});
}

/* Where only the root uses a buffer and the log does not say who that is, none is claimed to. */
static void add_buffers(Workload *workload, const LogCall *call, const LogHandle *handle,
                        Communication *part) {
    bool is_root = handle->local_rank >= 0 && handle->local_rank == call->root;
    int64_t of_others = handle->local_rank >= 0 ? 0 : UNKNOWN;
    part->input_bytes = shapes[call->kind].only_root_reads && !is_root
                            ? of_others
                            : bytes_of(call, handle, shapes[call->kind].source);
    part->output_bytes = shapes[call->kind].only_root_writes && !is_root
                             ? of_others
                             : bytes_of(call, handle, shapes[call->kind].target);
    /* RCCL's AllToAllv prints no counts that mean anything. */
    if (call->kind == COMMUNICATION_ALL_TO_ALL && call->name[strlen(call->name) - 1] == 'v') {
        part->input_bytes = part->output_bytes = UNKNOWN;
        part->is_uneven = true;
    }
    /* Versions differ in which of the two a message uses. */
    uint64_t either = call->source ? call->source : call->target;
    bool is_message = communication_is_message(call->kind);
    add_access(workload, ACCESS_READ, is_message ? either : call->source, part->input_bytes);
    add_access(workload, ACCESS_WRITE, is_message ? either : call->target, part->output_bytes);
}

static void add_communication(Workload *workload, const LogCall *call, const LogHandle *handle,
                              int64_t sequence) {
    const RankGroup *group = &workload->groups.items[handle->group];
    Communication part = communication_of(call->kind, (uint32_t)workload->activities.count);
    const char *type = element_type_of_nccl(call->type).name;
    const char *reduction = shapes[call->kind].reduces ? reduction_of_nccl(call->reduction) : NULL;
    part.group = handle->group;
    part.sequence = sequence;
    part.type = workload_intern_string(workload, type);
    part.reduction = workload_intern_string(workload, reduction);
    if (!communication_is_message(call->kind) && !shapes[call->kind].only_root_reads &&
        !shapes[call->kind].only_root_writes)
        part.peer = NONE;
    else if (call->root >= 0 && call->root < group->size)
        part.peer = group->members[call->root];
    add_buffers(workload, call, handle, &part);
    VECTOR_PUSH(&workload->communications, part);
}

static Activity activity_for(LogJob *job, const LogHandle *handle, const char *name, int64_t tid) {
    int32_t rank = job->seats.items[handle->seat].rank;
    Activity activity = activity_of(ACTIVITY_COMMUNICATE, rank, name);
    char thread[24];
    (void)snprintf(thread, sizeof thread, "%" PRId64, tid);
    activity.thread = workload_lane(&job->workload, rank, LANE_THREAD, 0, thread);
    activity.file = log_process_of(job, handle)->file;
    return activity;
}

static void add_call(LogJob *job, const LogCall *call, int64_t sequence) {
    enum { PER_THREAD_STREAM = 2, LEGACY_STREAM = 1 };
    const LogHandle *handle = &job->handles.items[call->handle];
    Activity activity = activity_for(job, handle, call->name, call->tid);
    char stream[48] = "default";
    if (call->stream == PER_THREAD_STREAM)
        (void)snprintf(stream, sizeof stream, "default of thread %d", call->tid);
    else if (call->stream > LEGACY_STREAM)
        (void)snprintf(stream, sizeof stream, "0x%" PRIx64, call->stream);
    activity.stream = workload_lane(&job->workload, activity.rank, LANE_STREAM,
                                    job->seats.items[handle->seat].device, stream);
    if (!job->unstamped_calls)
        activity.call = (Span){call->time_ns, call->time_ns};
    activity.line = call->line;
    activity.completion = COMPLETION_ISSUED;
    add_communication(&job->workload, call, handle, sequence);
    VECTOR_PUSH(&job->workload.activities, activity);
}

/* Creating a communicator waits for all its members, and PyTorch does it in their first call. */
static void add_unfinished_creations(LogJob *job) {
    static const char name[] = "ncclCommInitRank";
    Workload *workload = &job->workload;
    bool *is_finished = allocate(workload->groups.count + 1, sizeof *is_finished);
    for (size_t i = 0; i < job->handles.count; i++)
        if (!job->handles.items[i].is_dropped)
            is_finished[job->handles.items[i].group] |= job->handles.items[i].is_complete;
    for (size_t i = 0; i < job->handles.count; i++) {
        const LogHandle *handle = &job->handles.items[i];
        if (handle->is_dropped || is_finished[handle->group] || log_process_of(job, handle)->is_cut)
            continue;
        Activity activity = activity_for(
            job, handle, workload_intern(workload, name, sizeof name - 1), handle->tid);
        activity.line = handle->line;
        activity.completion = COMPLETION_STARTED;
        activity.blocks = true;
        Communication part =
            communication_of(COMMUNICATION_BARRIER, (uint32_t)workload->activities.count);
        part.group = handle->group;
        part.peer = NONE;
        part.sequence = 1;
        VECTOR_PUSH(&workload->communications, part);
        VECTOR_PUSH(&workload->activities, activity);
        workload_caveat(workload, "A communicator whose creation began and never ended is shown as "
                                  "a barrier of its members.");
    }
    free(is_finished);
}

void log_add_activities(LogJob *job) {
    int64_t *sequences = allocate(job->handles.count + 1, sizeof *sequences);
    for (size_t i = 0; i < job->calls.count; i++) {
        const LogCall *call = &job->calls.items[i];
        const LogHandle *handle = &job->handles.items[call->handle];
        if (handle->is_dropped)
            continue;
        bool is_numbered = !communication_is_message(call->kind) &&
                           log_has_first_call(job, handle) &&
                           i < log_process_of(job, handle)->first_doubtful;
        add_call(job, call, is_numbered ? ++sequences[call->handle] : UNKNOWN);
    }
    free(sequences);
    if (!job->workload.activities.count)
        workload_caveat(&job->workload,
                        "The logs show communicators but no calls. Run the job with "
                        "NCCL_DEBUG=INFO NCCL_DEBUG_SUBSYS=INIT,COLL to log them.");
    add_unfinished_creations(job);
}
