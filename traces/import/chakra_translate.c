#include "traces/import/chakra_graph.h"

#include "base/memory.h"
#include "traces/import/chakra_groups.h"
#include "traces/import/vocabulary.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct Translator {
    Workload *workload;
    ChakraGroups groups;
    const ChakraGraph *graph;
    bool gpu_communicates; /* in this graph */
} Translator;

static bool is_on_host(const ChakraNode *node) {
    return node->attributes[ATTRIBUTE_IS_CPU_OP] > 0;
}

static bool starts_with(const char *string, const char *prefix) {
    return !strncmp(string, prefix, strlen(prefix));
}

/* Old converters also give the type to the operators that only launch a communication kernel. */
static bool communicates(const Translator *translator, const ChakraNode *node) {
    bool only_launches = is_on_host(node) && translator->gpu_communicates &&
                         (node->attributes[ATTRIBUTE_COMM_SIZE] == UNKNOWN ||
                          starts_with(node->name, "c10d::") || starts_with(node->name, "nccl:"));
    return node->type >= NODE_SEND && !only_launches;
}

static CommunicationKind kind_of(const ChakraNode *node) {
    static const CommunicationKind by_comm_type[] = {
        COMMUNICATION_ALL_REDUCE, COMMUNICATION_REDUCE,         COMMUNICATION_ALL_GATHER,
        COMMUNICATION_GATHER,     COMMUNICATION_SCATTER,        COMMUNICATION_BROADCAST,
        COMMUNICATION_ALL_TO_ALL, COMMUNICATION_REDUCE_SCATTER, COMMUNICATION_REDUCE_SCATTER,
        COMMUNICATION_BARRIER};
    if (node->type != NODE_COLLECTIVE)
        return node->type == NODE_SEND ? COMMUNICATION_SEND : COMMUNICATION_RECEIVE;
    CommunicationKind named = communication_kind_of(node->name);
    int64_t type = node->attributes[ATTRIBUTE_COMM_TYPE];
    /* The converter calls every batch of sends and receives an all-to-all. */
    if (named == COMMUNICATION_EXCHANGE || communication_is_message(named))
        named = COMMUNICATION_EXCHANGE;
    bool is_batch = named == COMMUNICATION_EXCHANGE && starts_with(node->name, "nccl");
    return type >= 0 && type < (int64_t)COUNT_OF(by_comm_type) && !is_batch ? by_comm_type[type]
                                                                            : named;
}

static int32_t group_of(Translator *translator, const ChakraNode *node) {
    /* A generated message names global ranks, and is matched whatever its group. */
    bool is_generated = !translator->graph->is_converted;
    if (node->group && (node->type == NODE_COLLECTIVE || !is_generated))
        return chakra_group_named(&translator->groups, node->group);
    if (!is_generated)
        return UNKNOWN;
    if (node->type == NODE_COLLECTIVE)
        workload_caveat(translator->workload,
                        "A generated collective without a pg_name is taken to span all ranks.");
    return chakra_group_of_all(&translator->groups);
}

static void add_communication(Translator *translator, const ChakraNode *node, uint32_t activity) {
    Communication part = communication_of(kind_of(node), activity);
    int64_t bytes = node->attributes[ATTRIBUTE_COMM_SIZE];
    int64_t tag = node->attributes[ATTRIBUTE_COMM_TAG];
    part.group = group_of(translator, node);
    part.input_bytes = bytes;
    switch (part.kind) {
    case COMMUNICATION_SEND:
        part.peer = (int32_t)node->attributes[ATTRIBUTE_COMM_DST];
        part.output_bytes = 0;
        /* Generators rely on it: their rings send first, and receive after the send. */
        part.is_buffered = !translator->graph->is_converted;
        break;
    case COMMUNICATION_RECEIVE:
        part.peer = (int32_t)node->attributes[ATTRIBUTE_COMM_SRC];
        part.input_bytes = 0;
        part.output_bytes = bytes;
        break;
    case COMMUNICATION_ALL_REDUCE:
        part.peer = NONE;
        part.output_bytes = bytes;
        break;
    case COMMUNICATION_BROADCAST:
    case COMMUNICATION_REDUCE:
        part.output_bytes = bytes;
        break;
    case COMMUNICATION_ALL_GATHER:
    case COMMUNICATION_REDUCE_SCATTER:
    case COMMUNICATION_BARRIER:
        part.peer = NONE;
        break;
    default:
        part.is_uneven = true;
    }
    if (communication_is_message(part.kind) && tag > 0)
        part.tag = (int32_t)(tag & INT32_MAX);
    VECTOR_PUSH(&translator->workload->communications, part);
}

static ActivityKind activity_kind_of(const Translator *translator, const ChakraNode *node) {
    if (communicates(translator, node))
        return translator->graph->is_converted && !is_on_host(node) ? ACTIVITY_KERNEL
                                                                    : ACTIVITY_COMMUNICATE;
    if (node->type == NODE_LOAD || node->type == NODE_STORE)
        return ACTIVITY_COPY;
    bool is_only_flops = !node->duration_us && node->attributes[ATTRIBUTE_NUM_OPS] > 0;
    if (node->type <= NODE_METADATA || is_on_host(node) || is_only_flops)
        return ACTIVITY_COMPUTE;
    if (starts_with(node->name, "Memcpy"))
        return ACTIVITY_COPY;
    return starts_with(node->name, "Memset") ? ACTIVITY_FILL : ACTIVITY_KERNEL;
}

static int32_t lane_numbered(const Translator *translator, LaneKind kind, int64_t number) {
    char name[24];
    (void)snprintf(name, sizeof name, "%" PRId64, number);
    return number < 0 ? NONE
                      : workload_lane(translator->workload, translator->graph->rank, kind, 0, name);
}

static Activity activity_of_node(const Translator *translator, const ChakraNode *node) {
    Activity activity = activity_of(activity_kind_of(translator, node), translator->graph->rank,
                                    workload_intern_string(translator->workload, node->name));
    activity.file = translator->graph->file;
    activity.line = node->line;
    activity.completion = translator->graph->is_converted ? COMPLETION_DONE : COMPLETION_ISSUED;
    int64_t thread = node->attributes[ATTRIBUTE_TID], stream = node->attributes[ATTRIBUTE_STREAM];
    if (is_on_host(node) || node->type <= NODE_METADATA) {
        activity.thread = lane_numbered(translator, LANE_THREAD, thread);
        activity.blocks = activity.thread != NONE;
    } else {
        activity.stream = lane_numbered(translator, LANE_STREAM, stream >= 0 ? stream : thread);
    }
    if (activity.kind == ACTIVITY_COPY || activity.kind == ACTIVITY_FILL)
        activity.amount = node->attributes[ATTRIBUTE_TENSOR_SIZE];
    if (activity.kind == ACTIVITY_COMPUTE && !node->duration_us)
        activity.amount = node->attributes[ATTRIBUTE_NUM_OPS];
    /* With no duration, the platform decides how long flops and bytes take. */
    if (node->duration_us || (activity.amount <= 0 && !communicates(translator, node)))
        activity.run = (Span){(int64_t)node->start_us * 1000,
                              (int64_t)(node->start_us + node->duration_us) * 1000};
    return activity;
}

static void add_nodes(Translator *translator, const ChakraOrder *order) {
    const ChakraGraph *graph = translator->graph;
    Workload *workload = translator->workload;
    uint32_t base = (uint32_t)workload->activities.count;
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        const ChakraNode *node = &graph->nodes.items[order->nodes[i]];
        VECTOR_PUSH(&workload->activities, activity_of_node(translator, node));
        if (communicates(translator, node))
            add_communication(translator, node, base + i);
        for (size_t edge = node->first_edge; edge < node->first_edge + node->edge_count; edge++)
            if (order->edge_positions[edge] != NO_POSITION)
                VECTOR_PUSH(&workload->prerequisites,
                            (Prerequisite){base + i, base + order->edge_positions[edge]});
    }
}

static bool add_graph(Translator *translator, Capture *capture, Error *error) {
    const ChakraGraph *graph = translator->graph;
    const char *name = capture_file_name(capture, graph->file);
    translator->gpu_communicates = false;
    for (size_t i = 0; i < graph->nodes.count; i++)
        translator->gpu_communicates |=
            graph->nodes.items[i].type >= NODE_SEND && !is_on_host(&graph->nodes.items[i]);
    if (translator->workload->activities.count + graph->nodes.count > MOST_ACTIVITIES)
        return error_set(error, "there are more than %d nodes", MOST_ACTIVITIES) ||
               error_locate(error, name, 0, 0);
    ChakraOrder order;
    bool is_good = chakra_graph_sort(graph, &order, error) || error_locate(error, name, 0, 0);
    if (is_good)
        add_nodes(translator, &order);
    if (is_good && order.missing_count)
        capture_warn(capture, "%s: dependencies on nodes that it lacks were ignored (%zu)", name,
                     order.missing_count);
    chakra_order_free(&order);
    return is_good;
}

/* Sets the number of ranks, and the groups that are described. */
static void survey(Translator *translator, const ChakraGraph *graph) {
    RankTrace *rank = workload_rank(translator->workload, graph->rank);
    rank->is_present = true;
    rank->has_start = !graph->is_converted;
    rank->is_cut = graph->is_cut;
    for (size_t i = 0; i < graph->group_tables.count; i++)
        chakra_groups_describe(&translator->groups, graph->group_tables.items[i]);
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const ChakraNode *node = &graph->nodes.items[i];
        int64_t peer =
            node->attributes[node->type == NODE_SEND ? ATTRIBUTE_COMM_DST : ATTRIBUTE_COMM_SRC];
        if ((node->type == NODE_SEND || node->type == NODE_RECEIVE) && peer >= 0)
            workload_rank(translator->workload, (int32_t)peer);
    }
}

/* Whether the runs form a timeline: nested operators and absent start times do not. */
static bool has_real_times(const Workload *workload) {
    const Activity *all = workload->activities.items;
    int64_t *free_at = allocate(workload->lanes.count, sizeof *free_at);
    bool is_real = true, has_starts = false;
    for (size_t i = 0; is_real && i < workload->activities.count; i++) {
        int32_t lane = all[i].stream >= 0 ? all[i].stream : all[i].thread;
        is_real = span_is_timed(all[i].run) && (lane < 0 || all[i].run.start_ns >= free_at[lane]);
        has_starts |= all[i].run.start_ns > 0;
        if (lane >= 0)
            free_at[lane] = all[i].run.end_ns;
    }
    for (size_t i = 0; is_real && i < workload->prerequisites.count; i++) {
        Prerequisite edge = workload->prerequisites.items[i];
        is_real = all[edge.first].run.end_ns <= all[edge.activity].run.start_ns;
    }
    free(free_at);
    return is_real && has_starts;
}

static void settle_times(Workload *workload) {
    bool is_real = has_real_times(workload);
    for (size_t i = 0; i < workload->activities.count; i++) {
        Activity *activity = &workload->activities.items[i];
        if (is_real && activity->blocks)
            activity->call = activity->run;
        if (!is_real && span_is_timed(activity->run))
            activity->run = (Span){0, activity->run.end_ns - activity->run.start_ns};
    }
    if (is_real)
        workload->traits |= TRAIT_TIMES;
    else
        workload_caveat(workload, "The Chakra nodes have durations but no timeline: each starts as "
                                  "soon as its dependencies, thread and stream allow.");
}

bool chakra_translate(const ChakraGraph *graphs, size_t count, Capture *capture, Error *error) {
    Workload *workload = graphs[0].workload;
    Translator translator = {.workload = workload, .groups = {.workload = workload}};
    bool is_converted = false, is_good = true;
    for (size_t i = 0; i < count; i++) {
        survey(&translator, &graphs[i]);
        is_converted |= graphs[i].is_converted;
    }
    workload->format = FORMAT_CHAKRA;
    workload->traits = is_converted ? TRAIT_STREAMS : TRAIT_WAITS | TRAIT_BATCHES | TRAIT_END;
    workload_caveat(workload, "A Chakra trace has no addresses or element types, and shows only "
                              "the dependencies that its writer found.");
    for (size_t i = 0; is_good && i < count; i++) {
        translator.graph = &graphs[i];
        is_good = add_graph(&translator, capture, error);
    }
    settle_times(workload);
    map_free(&translator.groups.index_of);
    return is_good;
}
