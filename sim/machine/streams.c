#include "sim/machine/streams.h"

#include "sim/machine/actors.h"
#include "sim/machine/agents.h"
#include "sim/machine/gathering.h"
#include "sim/machine/markers.h"
#include "sim/machine/objects.h"
#include "sim/machine/observe.h"
#include "sim/machine/residency.h"
#include "sim/machine/rules.h"

#include <inttypes.h>

Stream *stream_create(Machine *machine, AgentName name, ct_stream_kind kind) {
    Stream *stream = HEAP_NEW(machine->heap, Stream);
    stream->kind = kind;
    stream->agent = agent_create(machine, name, (Epoch){.slot = new_slot(machine)});
    stream->agent->where.block = stream->agent->view.own.slot;
    stream->agent->stream = stream;
    stream->agent->is_stopped = true;
    return stream;
}

int32_t stream_add(Machine *machine, int32_t rank, ct_stream_kind kind) {
    Rank *owner = &machine->state->ranks[rank];
    int32_t number = (int32_t)owner->streams.count;
    Stream *stream = stream_create(
        machine, (AgentName){.rank = rank, .kind = AGENT_STREAM, .stream = number}, kind);
    LIST_PUSH(machine->heap, &owner->streams, stream);
    return number;
}

Stream *stream_numbered(Machine *machine, Agent *agent, int64_t number) {
    Rank *rank = rank_of(machine, agent);
    if (number < 0 || number >= rank->streams.count) {
        stop_agent(machine, agent, FAULT_MISUSE,
                   "pass CT_DEFAULT_STREAM or what ct_stream_create returned",
                   "this rank has no stream %" PRId64, number);
        return NULL;
    }
    for (uint32_t i = 1; number == CT_DEFAULT_STREAM && i < rank->streams.count; i++) {
        if (rank->streams.items[i]->capture && rank->streams.items[i]->kind == CT_BLOCKING) {
            stop_agent(machine, agent, FAULT_MISUSE, "capture a non-blocking stream",
                       "the default stream is used while a blocking stream is being captured");
            return NULL;
        }
    }
    if (!rank->streams.items[number])
        rank->streams.items[number] = stream_create(
            machine, (AgentName){.rank = agent->name.rank, .kind = AGENT_STREAM}, CT_BLOCKING);
    return rank->streams.items[number];
}

uint32_t capture_of(const Machine *machine, const Agent *agent) {
    const Rank *rank = rank_of(machine, agent);
    uint32_t number = (uint32_t)agent->request.stream;
    const Stream *stream = number < rank->streams.count ? rank->streams.items[number] : NULL;
    return stream && stream->capture ? stream->capture->number : 0;
}

/* The legacy default stream and the blocking streams wait for each other's earlier work. */
static void await_implicit_order(Machine *machine, Markers *markers, const Stream *stream) {
    const Rank *rank = rank_of(machine, stream->agent);
    bool is_default = stream->agent->name.stream == CT_DEFAULT_STREAM;
    for (uint32_t i = 0; stream->kind == CT_BLOCKING && i < rank->streams.count; i++) {
        const Stream *other = rank->streams.items[i];
        if (other && other->kind == CT_BLOCKING && (i == CT_DEFAULT_STREAM) != is_default)
            markers_add(machine, markers, other->tail);
    }
}

static void begin_work(Machine *machine, Stream *stream) {
    Agent *agent = stream->agent;
    Work *work = stream->first;
    agent->is_stopped = !work;
    if (!work)
        return;
    agent->request = work->job.request;
    agent->request.is_enqueued = false;
    agent->request.stream = 0;
    agent->place = work->job.place;
    agent->source = work->job.source;
    agent->word = work->job.word;
    agent->granted = work->issued;
    agent->awaited = work->awaited;
    work->issued = (Gathering){0};
    work->awaited = (Markers){0};
    actor_wake(machine, agent->actor);
}

static void append(Machine *machine, Stream *stream, Work work) {
    Work *added = HEAP_NEW(machine->heap, Work);
    *added = work;
    *(stream->first ? &stream->last->next : &stream->first) = added;
    stream->last = added;
    machine->state->unfinished++;
    if (stream->first == added)
        begin_work(machine, stream);
}

void stream_begin_job(Machine *machine, Stream *stream, Agent *caller, uintptr_t site,
                      Markers awaited) {
    Work work = {.job.request = {.op = OP_STREAM_JOIN, .site = site}, .awaited = awaited};
    gather(machine, &work.issued, caller);
    await_implicit_order(machine, &work.awaited, stream);
    marker_assign(machine, &stream->last_trigger, NULL);
    markers_release(machine, &stream->later_waits);
    append(machine, stream, work);
}

static bool communicates(Operation op) {
    return operation_is_collective(op) || operation_is_send(op) || operation_is_receive(op) ||
           op == OP_REQUEST_WAIT;
}

/* NCCL's calls are kernels, which need room like any other. */
static bool takes_turn(const Machine *machine, Operation op) {
    return op != OP_STREAM_JOIN && (machine->program->serial_streams ||
                                    (machine->program->multiprocessors && communicates(op)));
}

void stream_add_step(Machine *machine, Stream *stream, const Job *job, Kernel *kernel) {
    bool is_first = stream->last->job.request.op == OP_STREAM_JOIN;
    machine->reliances.enqueues_messages |= communicates(job->request.op);
    if (is_first && takes_turn(machine, job->request.op))
        append(machine, stream,
               (Work){.job.request = {.op = OP_OCCUPY, .site = job->request.site}});
    append(machine, stream, (Work){.job = *job, .kernel = kernel});
}

void stream_end_job(Machine *machine, Stream *stream) {
    Work *last = stream->last;
    last->ends_turn = takes_turn(machine, last->job.request.op);
    last->done = marker_create(machine, stream->agent, stream->markers++);
    marker_assign(machine, &stream->tail, last->done);
    const Rank *rank = rank_of(machine, stream->agent);
    for (uint32_t i = 0; i < rank->streams.count; i++)
        if (rank->streams.items[i] && rank->streams.items[i] != stream &&
            rank->streams.items[i]->tail)
            machine->reliances.uses_several_streams = true;
}

void stream_finish_work(Machine *machine, Stream *stream) {
    Work *work = stream->first;
    marker_reach(machine, work->done, stream->agent, share_view(stream->agent));
    marker_release(machine, work->done);
    if (work->ends_turn) {
        rank_of(machine, stream->agent)->turn_holder = 0;
        vacate_multiprocessor(machine, stream);
        wake_all(machine, &rank_of(machine, stream->agent)->gpu_waiters);
    }
    stream->first = work->next;
    heap_release(machine->heap, work->job.payload, work->job.request.size);
    heap_release(machine->heap, work, sizeof *work);
    machine->state->unfinished--;
    begin_work(machine, stream);
}

static Outcome perform_create(Machine *machine, Agent *agent, int32_t choice) {
    (void)choice;
    note_cuda_call(machine, agent);
    return (Outcome){
        .result = stream_add(machine, agent->name.rank, (ct_stream_kind)agent->request.operand)};
}

const Rule stream_create_rule = {.offer = offer_cuda_call, .perform = perform_create};
const Rule stream_join_rule = {.perform = perform_nothing};

static bool turn_is_free(Machine *machine, Agent *agent, Waiters **waiters) {
    *waiters = &rank_of(machine, agent)->gpu_waiters;
    return machine->program->serial_streams ? !rank_of(machine, agent)->turn_holder
                                            : has_empty_multiprocessor(machine, agent);
}

static void offer_turn(Machine *machine, Agent *agent, Offer *offer) {
    (void)machine, (void)agent;
    offer->object = OBJECT_ALWAYS_CONTENDED;
}

/* Taking turns is something that may happen, not a promise, so it orders nothing. */
static Outcome take_turn(Machine *machine, Agent *agent, int32_t choice) {
    (void)choice;
    if (machine->program->serial_streams)
        rank_of(machine, agent)->turn_holder = agent->actor;
    else
        fill_multiprocessor(machine, agent->stream);
    return (Outcome){0};
}

const Rule occupy_rule = {.is_possible = turn_is_free, .offer = offer_turn, .perform = take_turn};
