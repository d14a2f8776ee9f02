/* Which memory an operator touches, and how, by its tensors and its schema. */
#include "base/memory.h"
#include "traces/import/execution_trace.h"

static bool is_built_in(const TraceNode *node) {
    return node->schema && !strncmp(node->name, "aten::", 6);
}

/* A result that aliases an argument is marked like "Tensor(a)". */
static bool returns_new_memory(const TraceNode *node) {
    const char *results = node->schema ? strstr(node->schema, "->") : NULL;
    while (results && strstr(results + 2, "->"))
        results = strstr(results + 2, "->");
    return results && !strstr(results, "Tensor(");
}

typedef struct Allocation {
    uint64_t number;
    size_t maker_end;  /* the index after the last descendant of the operator that made it */
    size_t last_input; /* 1 more than the index of the last node that took it */
} Allocation;

static size_t *find_subtree_ends(const ExecutionTrace *trace) {
    size_t *ends = allocate(trace->nodes.count + 1, sizeof *ends);
    for (size_t i = trace->nodes.count; i--;) {
        int32_t parent = execution_trace_find(trace, trace->nodes.items[i].parent);
        if (!ends[i])
            ends[i] = i + 1;
        if (parent != NONE && ends[parent] < ends[i])
            ends[parent] = ends[i];
    }
    return ends;
}

void execution_trace_number_storages(ExecutionTrace *trace, uint64_t *last) {
    size_t *ends = find_subtree_ends(trace);
    Allocation *allocations = allocate(trace->tensors.count + 1, sizeof *allocations);
    Map indexes = {0};
    for (size_t i = 0; i < trace->nodes.count; i++) {
        const TraceNode *node = &trace->nodes.items[i];
        bool allocates = returns_new_memory(node);
        for (uint32_t k = 0; k < node->tensor_count; k++) {
            TensorUse *use = &trace->tensors.items[node->first_tensor + k];
            bool is_new = false;
            uint64_t *index = map_insert(&indexes, key_of_word(use->storage), &is_new);
            if (is_new)
                *index = indexes.count - 1;
            Allocation *allocation = &allocations[*index];
            /* The operators inside the one that made it return the same allocation. */
            if (use->is_output && allocates && allocation->last_input != i + 1 &&
                allocation->maker_end <= i)
                *allocation = (Allocation){.number = ++*last, .maker_end = ends[i]};
            else if (is_new)
                allocation->number = ++*last;
            if (!use->is_output)
                allocation->last_input = i + 1;
            use->storage = allocation->number;
        }
    }
    map_free(&indexes);
    free(allocations);
    free(ends);
}

enum { MOST_MARKED_ARGUMENTS = 64 };

/* One bit for each argument with a mark like "Tensor(a!)". */
static uint64_t written_arguments(const char *schema) {
    uint64_t written = 0;
    int depth = 0, position = 0;
    for (const char *at = strchr(schema, '('); at && *at && position < MOST_MARKED_ARGUMENTS;
         at++) {
        depth += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
        if (!depth)
            break;
        if (*at == '!')
            written |= UINT64_C(1) << position;
        else if (*at == ',' && depth == 1 && at[-1] != '*') /* a lone * is no argument */
            position++;
    }
    return written;
}

static bool touches_all_of_its_tensors(const TraceNode *node) {
    static const char *const partial[] = {"index", "embedding", "gather", "scatter",   "mask",
                                          "take",  "put",       "sparse", "loss",      "search",
                                          "where", "tri",       "sample", "attention", "conv",
                                          "pool",  "backward",  "_like"};
    for (size_t i = 0; i < COUNT_OF(partial); i++)
        if (strstr(node->name, partial[i]))
            return false;
    return is_built_in(node);
}

static void add_access(Workload *workload, uint32_t activity, const TensorUse *use, AccessKind kind,
                       bool is_certain) {
    VECTOR_PUSH(&workload->accesses,
                (MemoryAccess){activity, kind, use->storage, use->offset, use->bytes,
                               .is_exact = is_certain && use->is_dense && kind != ACCESS_UNKNOWN});
}

static Key range_key(const TensorUse *use) {
    return key_of_bytes((uint64_t[]){use->storage, use->offset, use->bytes}, 3 * sizeof(uint64_t));
}

void execution_trace_add_accesses(const ExecutionTrace *trace, const TraceNode *node,
                                  uint32_t activity, Share share, Workload *workload) {
    uint64_t written = node->schema ? written_arguments(node->schema) : 0;
    bool is_dense = touches_all_of_its_tensors(node);
    Map listed = {0};
    for (uint32_t i = 0; i < node->tensor_count; i++) {
        const TensorUse *use = &trace->tensors.items[node->first_tensor + i];
        bool is_new = false;
        map_insert(&listed, range_key(use), &is_new);
        bool is_marked = use->position < MOST_MARKED_ARGUMENTS && written >> use->position & 1;
        AccessKind kind = use->is_output || is_marked ? ACCESS_WRITE : ACCESS_READ;
        /* The results are whole only once the last kernel has run. */
        bool is_certain = is_dense && share >= (kind == ACCESS_WRITE ? SHARE_LAST : SHARE_ALL);
        if (!use->is_output || is_new)
            add_access(workload, activity, use, node->schema ? kind : ACCESS_UNKNOWN, is_certain);
    }
    map_free(&listed);
}

void execution_trace_add_buffers(const ExecutionTrace *trace, const TraceNode *node,
                                 const Communication *part, Workload *workload) {
    CommunicationKind kind = part->kind;
    /* A root is known only to the ranks that are not it. */
    bool is_leaf = part->peer >= 0;
    bool has_root = communication_has_root(kind);
    bool reads = kind != COMMUNICATION_RECEIVE && !(is_leaf && kind == COMMUNICATION_BROADCAST);
    bool writes = kind != COMMUNICATION_SEND && !(is_leaf && kind == COMMUNICATION_REDUCE);
    /* Lists of tensors may pass through a flat copy. */
    bool is_certain = node->tensor_count <= 2;
    for (uint32_t i = 0; i < node->tensor_count && kind != COMMUNICATION_BARRIER; i++) {
        const TensorUse *use = &trace->tensors.items[node->first_tensor + i];
        AccessKind access = !use->is_output        ? ACCESS_READ
                            : has_root && !is_leaf ? ACCESS_UNKNOWN
                                                   : ACCESS_WRITE;
        if (use->is_output ? writes : reads)
            add_access(workload, part->activity, use, access, is_certain);
    }
}
