/* The workload of execution traces that come without profiles. */
#include "base/memory.h"
#include "base/sort.h"
#include "traces/import/execution_trace.h"

static int by_rank_and_ids(const void *left, const void *right) {
    const ExecutionTrace *a = left, *b = right;
    if (a->rank != b->rank)
        return COMPARE(a->rank, b->rank);
    int64_t a_first = a->nodes.count ? a->nodes.items[0].id : INT64_MAX;
    int64_t b_first = b->nodes.count ? b->nodes.items[0].id : INT64_MAX;
    if (a_first != b_first)
        return COMPARE(a_first, b_first);
    return a->nodes.count != b->nodes.count ? COMPARE(b->nodes.count, a->nodes.count)
                                            : COMPARE(a->file, b->file);
}

static Key key_of_content(const ExecutionTrace *trace) {
    return (Key){(uintptr_t)trace->process, trace->nodes.count};
}

/* A copy may have lost its rank with its name. */
static void rank_copies(ExecutionTraces *traces) {
    Map ranks = {0};
    for (size_t i = 0; i < traces->count; i++)
        if (traces->items[i].rank != UNKNOWN && traces->items[i].process)
            *map_insert(&ranks, key_of_content(&traces->items[i]), NULL) =
                (uint64_t)traces->items[i].rank;
    for (size_t i = 0; i < traces->count; i++) {
        const uint64_t *rank = map_find(&ranks, key_of_content(&traces->items[i]));
        if (rank && traces->items[i].rank == UNKNOWN)
            traces->items[i].rank = (int32_t)*rank;
    }
    map_free(&ranks);
}

static void guess_ranks(ExecutionTraces *traces, Workload *workload) {
    Map taken = {0};
    for (size_t i = 0; i < traces->count; i++)
        map_insert(&taken, key_of_word((uint64_t)traces->items[i].rank), NULL);
    int32_t next = 0;
    for (size_t i = 0; i < traces->count; i++) {
        if (traces->items[i].rank != UNKNOWN)
            continue;
        while (map_find(&taken, key_of_word((uint64_t)next)))
            next++;
        traces->items[i].rank = next < MOST_RANKS ? next++ : 0;
        if (traces->count > 1)
            workload_caveat(workload,
                            "Files that name no rank were given the free ranks in order.");
    }
    map_free(&taken);
}

static void add_rank(const ExecutionTrace *trace, Workload *workload) {
    for (size_t i = 0; i < trace->collectives.count; i++) {
        int64_t size = trace->collectives.items[i].group.size;
        if (size > 0 && size <= MOST_RANKS)
            workload_rank(workload, (int32_t)size - 1);
    }
    RankTrace *rank = workload_rank(workload, trace->rank);
    rank->is_present = true;
    rank->is_cut |= trace->is_cut;
}

static void add_collective(const ExecutionTrace *trace, const TraceNode *node,
                           CommunicationKind kind, TorchGroups *groups) {
    Workload *workload = groups->workload;
    TorchCollective collective = trace->collectives.items[node->collective];
    Text name = {0};
    text_append(&name, "%lld", (long long)node->thread);
    Activity activity = activity_of(ACTIVITY_COMMUNICATE, trace->rank, collective.name);
    activity.thread = workload_lane(workload, trace->rank, LANE_THREAD, 0, name.bytes);
    text_clear(&name);
    text_append(&name, "group %s", collective.group.name ? collective.group.name : "unknown");
    activity.stream = workload_lane(workload, trace->rank, LANE_STREAM, 0, name.bytes);
    text_free(&name);
    activity.completion = COMPLETION_ISSUED;
    activity.file = trace->file;
    activity.line = node->line;
    VECTOR_PUSH(&workload->activities, activity);
    Communication part =
        torch_communication(groups, kind, (uint32_t)workload->activities.count - 1, &collective);
    /* Lists of unequal tensors are gathered and scattered under the same names. */
    part.is_uneven |= node->tensor_count > 2;
    VECTOR_PUSH(&workload->communications, part);
}

static void add_collectives(const ExecutionTrace *trace, TorchGroups *groups) {
    bool *is_covered = allocate(trace->nodes.count + 1, sizeof *is_covered);
    for (size_t i = 0; i < trace->nodes.count; i++) {
        const TraceNode *node = &trace->nodes.items[i];
        int32_t parent = execution_trace_find(trace, node->parent);
        /* A barrier's record holds that of the all-reduce which it runs as. */
        is_covered[i] = parent != NONE && is_covered[parent];
        if (node->collective == NONE)
            continue;
        CommunicationKind kind = torch_collective_kind(&trace->collectives.items[node->collective]);
        if (kind != COMMUNICATION_OTHER && !is_covered[i]) {
            is_covered[i] = true;
            add_collective(trace, node, kind, groups);
        }
    }
    free(is_covered);
}

static bool repeats(const ExecutionTrace *trace, const ExecutionTrace *before) {
    return !trace->nodes.count || !before->nodes.count ||
           trace->nodes.items[0].id <= VECTOR_LAST(&before->nodes)->id;
}

bool execution_traces_translate(ExecutionTraces *traces, Capture *capture, Workload *workload,
                                Error *error) {
    rank_copies(traces);
    guess_ranks(traces, workload);
    VECTOR_SORT(traces, by_rank_and_ids);
    const ExecutionTrace *before = NULL;
    for (size_t i = 0; i < traces->count; i++) {
        const ExecutionTrace *trace = &traces->items[i];
        bool is_same_rank = before && before->rank == trace->rank;
        if (is_same_rank && before->process != trace->process) {
            error_set(error,
                      "this file and %s both seem to be of rank %d, but are of two processes",
                      capture_file_name(capture, before->file), trace->rank);
            error_remedy(error, "give the files of one run, with names like rank0.json");
            return error_locate(error, capture_file_name(capture, trace->file), 0, 0);
        }
        if (is_same_rank && repeats(trace, before)) {
            capture->files.items[trace->file].skipped = pool_format(
                &capture->pool, "it repeats %s", capture_file_name(capture, before->file));
            continue;
        }
        add_rank(trace, workload);
        before = trace;
    }
    TorchGroups groups = {.workload = workload};
    for (size_t i = 0; i < traces->count; i++)
        if (!capture->files.items[traces->items[i].file].skipped)
            add_collectives(&traces->items[i], &groups);
    torch_groups_free(&groups);
    workload->format = FORMAT_EXECUTION_TRACE;
    workload_caveat(workload, "An execution trace has no times, kernels or streams. Without the "
                              "Kineto file of the same run, only its collectives are used.");
    return true;
}
