#include "traces/import/execution_trace.h"

#include "base/sort.h"
#include "traces/import/execution_trace_node.h"
#include "traces/import/kineto_event.h"
#include "traces/import/rank_names.h"

typedef struct Reader {
    JsonStream *json;
    Workload *workload;
    ExecutionTrace *trace;
    NodeValues inputs, outputs;
    JsonTree attribute;
    VECTOR(CommsRecord) records;
} Reader;

static JsonTree *tree_named(NodeValues *side, const char *key) {
    return !strcmp(key, "values")    ? &side->values
           : !strcmp(key, "shapes")  ? &side->shapes
           : !strcmp(key, "strides") ? &side->strides
           : !strcmp(key, "types")   ? &side->types
                                     : NULL;
}

static void read_tree(Reader *reader, JsonTree *tree) {
    if (tree)
        json_tree_read(reader->json, reader->workload, tree);
    else
        json_stream_skip(reader->json);
}

/* The first schema has "inputs", "input_shapes" and so on; the second, an object of them. */
static void read_side(Reader *reader, NodeValues *side, const char *rest_of_key) {
    if (*rest_of_key == '_')
        read_tree(reader, tree_named(side, rest_of_key + 1));
    else if (json_stream_peek(reader->json) != JSON_OBJECT)
        read_tree(reader, &side->values);
    else if (json_stream_enter_object(reader->json))
        for (Bytes key; json_stream_next_key(reader->json, &key);)
            read_tree(reader, tree_named(side, key.bytes));
}

static void set_attribute(TraceNode *node, const char *name, const TreeValue *value) {
    if (!name || !value)
        return;
    if (!strcmp(name, "id"))
        node->id = value->number;
    else if (!strcmp(name, "parent") || !strcmp(name, "ctrl_deps"))
        node->parent = value->number;
    else if (!strcmp(name, "rf_id"))
        node->record_id = value->number;
    else if (!strcmp(name, "tid"))
        node->thread = value->number;
    else if (!strcmp(name, "name"))
        node->name = value->text;
    else if (!strcmp(name, "op_schema") && value->text && *value->text)
        node->schema = value->text;
}

static void read_attribute(Reader *reader, TraceNode *node) {
    const char *name = NULL;
    reader->attribute.count = 0;
    if (!json_stream_enter_object(reader->json))
        return;
    for (Bytes key; json_stream_next_key(reader->json, &key);)
        if (BYTES_ARE(key, "name"))
            name = kineto_read_name(reader->json, reader->workload);
        else
            read_tree(reader, BYTES_ARE(key, "value") ? &reader->attribute : NULL);
    set_attribute(node, name, tree_root(&reader->attribute));
}

static void read_member(Reader *reader, Bytes key, TraceNode *node) {
    if (!strncmp(key.bytes, "input", 5)) {
        read_side(reader, &reader->inputs, key.bytes + 5);
    } else if (!strncmp(key.bytes, "output", 6)) {
        read_side(reader, &reader->outputs, key.bytes + 6);
    } else if (!BYTES_ARE(key, "attrs")) {
        const char *name = workload_intern(reader->workload, key.bytes, key.length);
        read_tree(reader, &reader->attribute);
        set_attribute(node, name, tree_root(&reader->attribute));
    } else if (json_stream_enter_array(reader->json)) {
        while (json_stream_next_item(reader->json))
            read_attribute(reader, node);
    }
}

static void clear_side(NodeValues *side) {
    side->values.count = side->shapes.count = side->strides.count = side->types.count = 0;
}

static void free_side(NodeValues *side) {
    VECTOR_FREE(&side->values);
    VECTOR_FREE(&side->shapes);
    VECTOR_FREE(&side->strides);
    VECTOR_FREE(&side->types);
}

static void read_node(Reader *reader) {
    JsonStream *json = reader->json;
    ExecutionTrace *trace = reader->trace;
    TraceNode node = {.id = UNKNOWN, .parent = UNKNOWN, .collective = NONE};
    clear_side(&reader->inputs);
    clear_side(&reader->outputs);
    json_stream_peek(json);
    node.line = json_stream_line(json);
    if (json_stream_enter_object(json))
        for (Bytes key; json_stream_next_key(json, &key);)
            read_member(reader, key, &node);
    if (node.id < 0 || !node.name)
        json_stream_refuse(json, "a node lacks its id or its name");
    if (trace->nodes.count + trace->tensors.count >= MOST_ACTIVITIES)
        json_stream_refuse(json, "the file has more than %d nodes and tensors", MOST_ACTIVITIES);
    if (!node.name || json_stream_state(json) != JSON_GOOD || !strncmp(node.name, "[pytorch|", 9))
        return;
    node.first_tensor = (uint32_t)trace->tensors.count;
    node_add_tensors(&reader->inputs, false, trace);
    node_add_tensors(&reader->outputs, true, trace);
    node.tensor_count = (uint32_t)trace->tensors.count - node.first_tensor;
    if (!strcmp(node.name, "record_param_comms")) {
        node.collective = (int32_t)reader->records.count;
        VECTOR_PUSH(&reader->records,
                    node_comms_record(&reader->inputs, &reader->outputs, reader->workload));
    }
    VECTOR_PUSH(&trace->nodes, node);
}

/* A collective without a root gives the caller's rank in its group. */
static int32_t rank_shown_by(const TorchCollective *collective) {
    const TorchGroup *group = &collective->group;
    if (torch_collective_kind(collective) > COMMUNICATION_ALL_TO_ALL ||
        collective->local_rank < 0 || collective->local_rank >= MOST_RANKS ||
        group->first_rank < 0 || group->first_rank >= MOST_RANKS || group->stride < 1 ||
        group->stride >= MOST_RANKS)
        return UNKNOWN;
    int64_t rank = group->first_rank + group->stride * collective->local_rank;
    return rank < MOST_RANKS ? (int32_t)rank : UNKNOWN;
}

/* Addresses differ between ranks, so such groups are named by the order of their first use. */
static void name_groups_by_address(Reader *reader) {
    CommsRecord *records = reader->records.items;
    Map first_uses = {0};
    Text name = {0};
    for (size_t i = 0; i < reader->records.count; i++) {
        if (records[i].group_address <= 0)
            continue;
        bool is_new = false;
        uint64_t *first =
            map_insert(&first_uses, key_of_word((uint64_t)records[i].group_address), &is_new);
        if (is_new)
            *first = i;
        TorchGroup *group = &records[*first].collective.group;
        if (is_new) {
            text_clear(&name);
            text_append(&name, "unnamed %zu", first_uses.count);
            group->name = workload_intern(reader->workload, name.bytes, name.length);
            group->is_guessed = true;
        }
        if (group->size < 0)
            group->size = records[i].collective.group.size;
    }
    for (size_t i = 0; i < reader->records.count; i++) {
        const uint64_t *first =
            map_find(&first_uses, key_of_word((uint64_t)records[i].group_address));
        if (first)
            records[i].collective.group = records[*first].collective.group;
    }
    text_free(&name);
    map_free(&first_uses);
}

static void keep_collectives(Reader *reader) {
    ExecutionTrace *trace = reader->trace;
    bool has_messages = false;
    name_groups_by_address(reader);
    for (size_t i = 0; i < reader->records.count; i++)
        has_messages |=
            communication_is_message(torch_collective_kind(&reader->records.items[i].collective));
    for (size_t i = 0; i < reader->records.count; i++) {
        CommsRecord *record = &reader->records.items[i];
        if (has_messages && record->counts_messages)
            record->collective.sequence = UNKNOWN;
        if (trace->rank == UNKNOWN)
            trace->rank = rank_shown_by(&record->collective);
        VECTOR_PUSH(&trace->collectives, record->collective);
    }
}

static int by_id(const void *left, const void *right) {
    return COMPARE(((const TraceNode *)left)->id, ((const TraceNode *)right)->id);
}

void execution_trace_read(JsonStream *json, Input *input, Workload *workload,
                          ExecutionTrace *trace) {
    *trace = (ExecutionTrace){.rank = UNKNOWN};
    Reader reader = {.json = json, .workload = workload, .trace = trace};
    json_stream_enter_object(json);
    for (Bytes key; json_stream_next_key(json, &key);)
        if (BYTES_ARE(key, "pid"))
            trace->process = kineto_read_name(json, workload);
        else if (!BYTES_ARE(key, "nodes"))
            json_stream_skip(json);
        else if (json_stream_enter_array(json))
            for (; json_stream_next_item(json); input_count_records(input, 1))
                read_node(&reader);
        else
            json_stream_refuse(json, "\"nodes\" is not a list");
    VECTOR_SORT(&trace->nodes, by_id);
    keep_collectives(&reader);
    if (trace->rank == UNKNOWN)
        trace->rank = rank_in_path(input_name(input));
    free_side(&reader.inputs);
    free_side(&reader.outputs);
    VECTOR_FREE(&reader.attribute);
    VECTOR_FREE(&reader.records);
}

int32_t execution_trace_find(const ExecutionTrace *trace, int64_t id) {
    const TraceNode *node = trace->nodes.count ? bsearch(&(TraceNode){.id = id}, trace->nodes.items,
                                                         trace->nodes.count, sizeof *node, by_id)
                                               : NULL;
    return node ? (int32_t)(node - trace->nodes.items) : NONE;
}

void execution_trace_free(ExecutionTrace *trace) {
    VECTOR_FREE(&trace->nodes);
    VECTOR_FREE(&trace->tensors);
    VECTOR_FREE(&trace->collectives);
}
