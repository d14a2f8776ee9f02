#include "traces/import/chakra.h"

#include "base/memory.h"
#include "traces/import/chakra_graph.h"
#include "traces/import/rank_names.h"

typedef struct Reader {
    Capture *capture;
    Workload workload;
    VECTOR(ChakraGraph) graphs;
    Map graph_of_rank;
} Reader;

static Format recognise(Bytes head) {
    return chakra_wire_recognise(head) || chakra_json_recognise(head) ? FORMAT_CHAKRA
                                                                      : FORMAT_COUNT;
}

static void *open_reader(Capture *capture) {
    Reader *reader = allocate(1, sizeof *reader);
    reader->capture = capture;
    return reader;
}

/* Some generators name both ends of a message. */
static int32_t rank_in_messages(const ChakraGraph *graph) {
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const ChakraNode *node = &graph->nodes.items[i];
        if (node->type == NODE_SEND && node->attributes[ATTRIBUTE_COMM_SRC] >= 0)
            return (int32_t)node->attributes[ATTRIBUTE_COMM_SRC];
        if (node->type == NODE_RECEIVE && node->attributes[ATTRIBUTE_COMM_DST] >= 0)
            return (int32_t)node->attributes[ATTRIBUTE_COMM_DST];
    }
    return UNKNOWN;
}

/* Drops the newest graph if it repeats the one that has its rank. */
static bool claim_rank(Reader *reader, Error *error) {
    ChakraGraph *graph = VECTOR_LAST(&reader->graphs);
    bool is_new = false;
    uint64_t *owner =
        map_insert(&reader->graph_of_rank, key_of_word((uint64_t)graph->rank), &is_new);
    if (is_new) {
        *owner = reader->graphs.count - 1;
        return true;
    }
    const ChakraGraph *earlier = &reader->graphs.items[*owner];
    const char *other = capture_file_name(reader->capture, earlier->file);
    if (!key_equal(earlier->content, graph->content)) {
        error_set(error, "rank %d is also in %s", graph->rank, other);
        error_remedy(error, "name the files of one run only, as PREFIX.RANK.et");
        return error_locate(error, capture_file_name(reader->capture, graph->file), 0, 0);
    }
    reader->capture->files.items[graph->file].skipped =
        pool_format(&reader->capture->pool, "repeats %s", other);
    chakra_graph_free(graph);
    reader->graphs.count--;
    return true;
}

static bool read_file(void *context, Input *input, int32_t file, Error *error) {
    Reader *reader = context;
    Bytes head;
    if (!input_head(input, &head, error))
        return false;
    VECTOR_PUSH(&reader->graphs, (ChakraGraph){.workload = &reader->workload, .file = file});
    ChakraGraph *graph = VECTOR_LAST(&reader->graphs);
    if (!(chakra_wire_recognise(head) ? chakra_wire_read
                                      : chakra_json_read)(graph, input, reader->capture, error))
        return false;
    graph->rank = rank_in_path(input_name(input));
    if (graph->rank == UNKNOWN)
        graph->rank = rank_in_messages(graph);
    return graph->rank == UNKNOWN || claim_rank(reader, error);
}

static int compare_ranks(const void *left, const void *right) {
    return ((const ChakraGraph *)left)->rank - ((const ChakraGraph *)right)->rank;
}

static bool finish(void *context, Error *error) {
    Reader *reader = context;
    int32_t next = 0;
    for (size_t i = 0; i < reader->graphs.count; i++) {
        ChakraGraph *graph = &reader->graphs.items[i];
        if (graph->rank != UNKNOWN)
            continue;
        while (map_find(&reader->graph_of_rank, key_of_word((uint64_t)next)))
            next++;
        graph->rank = next++;
        capture_warn(reader->capture, "%s has no rank in its name, and was taken for rank %d",
                     capture_file_name(reader->capture, graph->file), graph->rank);
    }
    if (!reader->graphs.count)
        return true;
    qsort(reader->graphs.items, reader->graphs.count, sizeof(ChakraGraph), compare_ranks);
    if (!chakra_translate(reader->graphs.items, reader->graphs.count, reader->capture, error))
        return false;
    VECTOR_PUSH(&reader->capture->workloads, reader->workload);
    reader->workload = (Workload){0};
    return true;
}

static void close_reader(void *context) {
    Reader *reader = context;
    for (size_t i = 0; i < reader->graphs.count; i++)
        chakra_graph_free(&reader->graphs.items[i]);
    VECTOR_FREE(&reader->graphs);
    map_free(&reader->graph_of_rank);
    workload_free(&reader->workload);
    free(reader);
}

const Importer chakra_importer = {recognise, open_reader, read_file, finish, close_reader};
