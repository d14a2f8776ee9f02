#include "sim/machine/graphs.h"

#include "base/memory.h"
#include "sim/machine/jobs.h"
#include "sim/machine/markers.h"
#include "sim/machine/messages.h"
#include "sim/machine/objects.h"
#include "sim/machine/observe.h"
#include "sim/machine/rules.h"
#include "sim/machine/streams.h"

#include <inttypes.h>

static Outcome refuse(Machine *machine, Agent *agent, const char *cause) {
    stop_agent(machine, agent, FAULT_MISUSE, NULL, "%s", cause);
    return (Outcome){0};
}

static void join_capture(Machine *machine, Graph *graph, Stream *stream) {
    stream->capture = graph;
    LIST_PUSH(machine->heap, &graph->branches, stream->agent->name.stream);
}

static Node *add_node(Machine *machine, const Stream *stream, const Job *job) {
    Graph *graph = stream->capture;
    Node node = {.job = *job};
    while (graph->branches.items[node.branch] != stream->agent->name.stream)
        node.branch++;
    if (job->launch) {
        node.job.launch = HEAP_NEW(machine->heap, ct_launch_request);
        *node.job.launch = *job->launch;
    }
    LIST_PUSH(machine->heap, &graph->nodes, node);
    return &graph->nodes.items[graph->nodes.count - 1];
}

/* -1 if no node of the graph made the request. */
static int64_t node_of_request(const Graph *graph, int64_t request) {
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        const Request *made = &graph->nodes.items[i].job.request;
        if ((made->op == OP_ISEND || made->op == OP_IRECV) && made->value == request)
            return i;
    }
    return -1;
}

int64_t capture_job(Machine *machine, Agent *agent, Stream *stream, const Job *job) {
    bool waits = job->request.op == OP_REQUEST_WAIT;
    int64_t awaited = waits ? node_of_request(stream->capture, job->request.operand) : 0;
    if (awaited < 0) {
        refuse(machine, agent, "a capture waits for a request that it did not make");
        return 0;
    }
    Request *request = &add_node(machine, stream, job)->job.request;
    if (request->op == OP_ISEND || request->op == OP_IRECV)
        return request->value = request_reserve(machine, agent);
    if (waits)
        request->operand = awaited;
    return 0;
}

void capture_event_job(Machine *machine, Agent *agent, Stream *stream, CudaEvent *event,
                       const Job *job) {
    if (job->request.op == OP_EVENT_RECORD) {
        marker_assign(machine, &event->marker, NULL);
        event->capture = stream->capture;
        event->node = stream->capture->nodes.count;
        add_node(machine, stream, job);
        return;
    }
    if (!stream->capture && stream->agent->name.stream != CT_DEFAULT_STREAM)
        join_capture(machine, event->capture, stream);
    if (event->capture && event->capture == stream->capture)
        add_node(machine, stream, job)->job.request.operand = event->node;
    else if (event->capture || event->marker)
        refuse(machine, agent, "an event wait crosses the boundary of a capture");
}

static Outcome begin_capture(Machine *machine, Agent *agent, int32_t choice) {
    (void)choice;
    note_cuda_call(machine, agent);
    Stream *stream = stream_numbered(machine, agent, agent->request.operand);
    if (!stream)
        return (Outcome){0};
    if (agent->request.operand == CT_DEFAULT_STREAM)
        return refuse(machine, agent, "the default stream cannot be captured");
    if (stream->capture)
        return refuse(machine, agent, "the stream is being captured already");
    machine->reliances.captures = true;
    Graph *graph = HEAP_NEW(machine->heap, Graph);
    graph->number = ++rank_of(machine, agent)->captures;
    join_capture(machine, graph, stream);
    return (Outcome){0};
}

const Rule begin_capture_rule = {.offer = offer_cuda_call, .perform = begin_capture};

/* Whether the last node of every branch leads to the end of the first. */
static bool branches_rejoin(const Graph *graph) {
    int64_t *needed_up_to = allocate(graph->branches.count, sizeof *needed_up_to);
    needed_up_to[0] = graph->nodes.count;
    bool rejoin = true;
    for (uint32_t i = graph->nodes.count; i-- > 0;) {
        const Node *node = &graph->nodes.items[i];
        int64_t record = node->job.request.operand;
        rejoin &= i < needed_up_to[node->branch];
        if (node->job.request.op == OP_EVENT_WAIT &&
            record >= needed_up_to[graph->nodes.items[record].branch])
            needed_up_to[graph->nodes.items[record].branch] = record + 1;
    }
    free(needed_up_to);
    return rejoin;
}

static Outcome end_capture(Machine *machine, Agent *agent, int32_t choice) {
    (void)choice;
    note_cuda_call(machine, agent);
    const Stream *stream = stream_numbered(machine, agent, agent->request.operand);
    if (!stream)
        return (Outcome){0};
    Graph *graph = stream->capture;
    if (!graph || graph->branches.items[0] != agent->request.operand)
        return refuse(machine, agent, "no capture was begun on this stream");
    if (!branches_rejoin(graph))
        return refuse(machine, agent,
                      "a stream has joined the capture, and its work is not waited for");
    Rank *rank = rank_of(machine, agent);
    for (uint32_t i = 0; i < graph->branches.count; i++) {
        rank->streams.items[graph->branches.items[i]]->capture = NULL;
        graph->branches.items[i] = i ? stream_add(machine, agent->name.rank, CT_NON_BLOCKING) : 0;
    }
    for (uint32_t i = 0; i < rank->events.count; i++)
        if (rank->events.items[i].capture == graph)
            rank->events.items[i].capture = NULL;
    LIST_PUSH(machine->heap, &rank->graphs, graph);
    return (Outcome){.result = rank->graphs.count};
}

const Rule end_capture_rule = {.offer = offer_cuda_call, .perform = end_capture};

/* What a node came to in one launch. */
typedef struct Replayed {
    Marker *marker;
    int64_t request;
} Replayed;

static void replay(Machine *machine, Agent *agent, const Graph *graph, Stream *origin) {
    Replayed *replayed = allocate(graph->nodes.count, sizeof *replayed);
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        const Node *node = &graph->nodes.items[i];
        Stream *stream = node->branch
                             ? stream_numbered(machine, agent, graph->branches.items[node->branch])
                             : origin;
        Job job = node->job;
        Operation op = job.request.op;
        if (op == OP_REQUEST_WAIT)
            job.request.operand = replayed[job.request.operand].request;
        if (op == OP_EVENT_RECORD || op == OP_EVENT_WAIT)
            queue_event_step(machine, agent, stream, job.request.site,
                             op == OP_EVENT_WAIT ? replayed[job.request.operand].marker : NULL);
        else
            replayed[i].request = queue_job(machine, agent, stream, &job);
        replayed[i].marker = marker_share(stream->tail);
    }
    for (uint32_t i = 0; i < graph->nodes.count; i++)
        marker_release(machine, replayed[i].marker);
    free(replayed);
}

static Outcome launch_graph(Machine *machine, Agent *agent, int32_t choice) {
    (void)choice;
    note_cuda_call(machine, agent);
    const Rank *rank = rank_of(machine, agent);
    int64_t number = agent->request.operand;
    Stream *stream = stream_numbered(machine, agent, agent->request.stream);
    if (!stream)
        return (Outcome){0};
    if (stream->capture)
        return refuse(machine, agent, "a graph cannot be launched into a capture");
    if (number < 1 || number > rank->graphs.count) {
        stop_agent(machine, agent, FAULT_MISUSE, "pass what ct_end_capture returned",
                   "this rank has no graph %" PRId64, number);
        return (Outcome){0};
    }
    Graph *graph = rank->graphs.items[number - 1];
    if (graph->names_freed_block) {
        stop_agent(machine, agent, FAULT_MISUSE,
                   "keep the block until the graph's last launch, or allocate it in the capture",
                   "use after free: the graph names a block that has been given back to its pool");
        return (Outcome){0};
    }
    queue_wait(machine, agent, stream, agent->request.site, graph->last_launch);
    replay(machine, agent, graph, stream);
    marker_assign(machine, &graph->last_launch, stream->tail);
    return (Outcome){0};
}

const Rule graph_launch_rule = {.offer = offer_cuda_call, .perform = launch_graph};
