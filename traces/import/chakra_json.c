/* What chakra_jsonizer writes: one object after another, the metadata first. */
#include "traces/import/chakra_graph.h"

#include "base/memory.h"
#include "traces/import/json_stream.h"

enum { OBJECTS_TO_RECOGNISE = 4 };

static const char *const type_spellings[NODE_TYPE_COUNT] = {
    "INVALID_NODE", "METADATA_NODE",  "MEM_LOAD_NODE",  "MEM_STORE_NODE",
    "COMP_NODE",    "COMM_SEND_NODE", "COMM_RECV_NODE", "COMM_COLL_NODE"};

static uint64_t read_type(JsonStream *json) {
    Bytes text;
    bool is_string = json_stream_string(json, &text);
    for (uint64_t i = 0; is_string && i < COUNT_OF(type_spellings); i++)
        if (!strcmp(text.bytes, type_spellings[i]))
            return i;
    return NODE_TYPE_COUNT;
}

bool chakra_json_recognise(Bytes head) {
    JsonStream *json = json_stream_open_bytes(head);
    bool is_typed = false;
    for (int i = 0; i < OBJECTS_TO_RECOGNISE && !is_typed && json_stream_peek(json) == JSON_OBJECT;
         i++) {
        json_stream_enter_object(json);
        for (Bytes key; !is_typed && json_stream_next_key(json, &key);)
            if (BYTES_ARE(key, "type"))
                is_typed = read_type(json) < NODE_TYPE_COUNT;
            else
                json_stream_skip(json);
    }
    json_stream_close(json);
    return is_typed;
}

typedef struct NodeReader {
    ChakraGraph *graph;
    JsonStream *json;
    ChakraNode node;
    Text inputs, name, value; /* the last two of an attribute */
    bool is_node;
} NodeReader;

static Bytes bytes_in(const Text *text) {
    return (Bytes){text_string(text), text->length};
}

static void read_attribute(NodeReader *reader) {
    bool is_bool = false;
    text_clear(&reader->name);
    text_clear(&reader->value);
    if (!json_stream_enter_object(reader->json))
        return;
    for (Bytes key; json_stream_next_key(reader->json, &key);) {
        is_bool |= !strncmp(key.bytes, "bool", strlen("bool"));
        if (BYTES_ARE(key, "name"))
            json_stream_copy_text(reader->json, &reader->name);
        else if (strstr(key.bytes, "Val") || strstr(key.bytes, "_val"))
            json_stream_copy_text(reader->json, &reader->value);
        else
            json_stream_skip(reader->json);
    }
    Bytes name = bytes_in(&reader->name), value = bytes_in(&reader->value);
    if (is_bool)
        chakra_node_set_number(reader->graph, &reader->node, name, BYTES_ARE(value, "true"));
    else
        chakra_node_set_text(reader->graph, &reader->node, name, value);
}

static void read_unsigned(JsonStream *json, uint64_t *value) {
    if (!json_stream_unsigned(json, value))
        json_stream_refuse(json, "a node's ids and times are whole numbers");
}

static void read_edges(NodeReader *reader, bool is_control) {
    ChakraEdge edge = {.is_control = is_control};
    if (!json_stream_enter_array(reader->json))
        return;
    while (json_stream_next_item(reader->json)) {
        read_unsigned(reader->json, &edge.id);
        VECTOR_PUSH(&reader->graph->edges, edge);
    }
}

static void read_inputs(NodeReader *reader) {
    if (!json_stream_enter_object(reader->json))
        return;
    for (Bytes key; json_stream_next_key(reader->json, &key);)
        if (BYTES_ARE(key, "values"))
            json_stream_copy_text(reader->json, &reader->inputs);
        else
            json_stream_skip(reader->json);
}

static void read_member(NodeReader *reader, Bytes key) {
    JsonStream *json = reader->json;
    ChakraNode *node = &reader->node;
    reader->is_node |= !BYTES_ARE(key, "attr") && !BYTES_ARE(key, "version");
    if (BYTES_ARE(key, "id")) {
        read_unsigned(json, &node->id);
    } else if (BYTES_ARE(key, "name")) {
        json_stream_copy_text(json, &reader->name);
        node->name = workload_intern(reader->graph->workload, text_string(&reader->name),
                                     reader->name.length);
    } else if (BYTES_ARE(key, "type")) {
        node->type = read_type(json);
    } else if (BYTES_ARE(key, "ctrlDeps") || BYTES_ARE(key, "ctrl_deps")) {
        read_edges(reader, true);
    } else if (BYTES_ARE(key, "dataDeps") || BYTES_ARE(key, "data_deps")) {
        read_edges(reader, false);
    } else if (BYTES_ARE(key, "startTimeMicros") || BYTES_ARE(key, "start_time_micros")) {
        read_unsigned(json, &node->start_us);
    } else if (BYTES_ARE(key, "durationMicros") || BYTES_ARE(key, "duration_micros")) {
        read_unsigned(json, &node->duration_us);
    } else if (BYTES_ARE(key, "inputs")) {
        read_inputs(reader);
    } else if (BYTES_ARE(key, "attr") && json_stream_peek(json) == JSON_ARRAY) {
        for (json_stream_enter_array(json); json_stream_next_item(json);)
            read_attribute(reader);
    } else {
        json_stream_skip(json);
    }
}

static bool read_object(NodeReader *reader, Input *input, Error *error) {
    reader->node = chakra_node_begin(reader->graph);
    reader->node.line = json_stream_line(reader->json);
    reader->is_node = false;
    text_clear(&reader->inputs);
    if (!json_stream_enter_object(reader->json))
        json_stream_refuse(reader->json, "a node is an object");
    for (Bytes key; json_stream_next_key(reader->json, &key);)
        read_member(reader, key);
    if (json_stream_state(reader->json) != JSON_GOOD || !reader->is_node)
        return true;
    input_count_records(input, 1);
    return chakra_node_add(reader->graph, &reader->node, bytes_in(&reader->inputs), error) ||
           error_locate(error, input_name(input), reader->node.line, 0);
}

bool chakra_json_read(ChakraGraph *graph, Input *input, Capture *capture, Error *error) {
    NodeReader reader = {.graph = graph, .json = json_stream_open(input)};
    bool is_good = true;
    while (is_good && json_stream_peek(reader.json) != JSON_END)
        is_good = read_object(&reader, input, error);
    JsonState state = json_stream_state(reader.json);
    if (is_good && state == JSON_INVALID)
        is_good = json_stream_error(reader.json, error);
    graph->is_cut = is_good && (state == JSON_CUT || input_is_cut(input));
    if (graph->is_cut)
        capture_warn(capture, "%s is cut short at line %d; the %zu nodes before it were read",
                     input_name(input), json_stream_line(reader.json), graph->nodes.count);
    json_stream_close(reader.json);
    text_free(&reader.inputs);
    text_free(&reader.name);
    text_free(&reader.value);
    return is_good;
}
