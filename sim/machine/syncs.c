#include "sim/machine/syncs.h"

#include "sim/machine/jobs.h"
#include "sim/machine/markers.h"
#include "sim/machine/objects.h"
#include "sim/machine/observe.h"
#include "sim/machine/rules.h"
#include "sim/machine/spin.h"
#include "sim/machine/streams.h"

static void refuse_during_capture(Machine *machine, Agent *agent) {
    stop_agent(machine, agent, FAULT_MISUSE, "captured work does not run until ct_graph_launch",
               "the host waits for work that is being captured");
}

/* The default stream stands for the blocking ones too, even before its first use creates it. */
static void add_stream_markers(Machine *machine, const Rank *rank, uint64_t number,
                               Markers *markers) {
    if (rank->streams.items[number])
        markers_add(machine, markers, rank->streams.items[number]->tail);
    for (uint32_t i = 1; number == CT_DEFAULT_STREAM && i < rank->streams.count; i++)
        if (rank->streams.items[i]->kind == CT_BLOCKING)
            markers_add(machine, markers, rank->streams.items[i]->tail);
}

void await_stream(Machine *machine, Agent *agent, int64_t number, Markers *markers) {
    const Stream *stream = stream_numbered(machine, agent, number);
    if (stream && stream->capture)
        refuse_during_capture(machine, agent);
    else if (stream)
        add_stream_markers(machine, rank_of(machine, agent), (uint64_t)number, markers);
}

static void await_subject(Machine *machine, Agent *agent, Markers *markers) {
    const Rank *rank = rank_of(machine, agent);
    Operation op = agent->request.op;
    if (op == OP_DEVICE_SYNC) {
        for (uint32_t i = 0; i < rank->streams.count && !agent->is_stopped; i++)
            if (rank->streams.items[i])
                await_stream(machine, agent, i, markers);
    } else if (op == OP_STREAM_SYNC || op == OP_STREAM_QUERY) {
        await_stream(machine, agent, agent->request.operand, markers);
    } else {
        const CudaEvent *event = event_numbered(machine, agent, agent->request.operand);
        if (event && event->capture)
            refuse_during_capture(machine, agent);
        else if (event)
            markers_add(machine, markers, event->marker);
    }
}

static Outcome issue_sync(Machine *machine, Agent *agent, int32_t choice) {
    (void)choice;
    note_cuda_call(machine, agent);
    await_subject(machine, agent, &agent->awaited);
    return (Outcome){.changed_nothing = true};
}

const Rule sync_rule = {.issue = &(Rule){.offer = offer_cuda_call, .perform = issue_sync},
                        .perform = perform_nothing};

/* The same markers as await_subject, for looking only. A bad handle has none. */
static Markers peek_subject(Machine *machine, const Agent *agent) {
    const Rank *rank = rank_of(machine, agent);
    uint64_t number = (uint64_t)agent->request.operand;
    Markers markers = {0};
    if (agent->request.op == OP_EVENT_QUERY && number - 1 < rank->events.count)
        markers_add(machine, &markers, rank->events.items[number - 1].marker);
    if (agent->request.op == OP_STREAM_QUERY && number < rank->streams.count)
        add_stream_markers(machine, rank, number, &markers);
    return markers;
}

/* Streams run ahead of choices, so "not yet" stays possible until the agent knows better. */
static void list_answers(Machine *machine, Agent *agent, Alternatives *alternatives) {
    Markers markers = peek_subject(machine, agent);
    Waiters *unused = NULL;
    bool is_done = markers_are_reached(&markers, &unused);
    bool is_known = is_done;
    for (uint32_t i = 0; is_known && i < markers.count; i++)
        is_known = view_covers(&agent->view, markers.items[i]->view.own);
    if (is_done)
        VECTOR_PUSH(alternatives, (Alternative){ANSWER_DONE, true, true});
    if (!is_done || !(is_known || spin_needs_news(machine, agent)))
        VECTOR_PUSH(alternatives, (Alternative){ANSWER_NOT_YET, true, false});
    markers_release(machine, &markers);
}

static void offer_query(Machine *machine, Agent *agent, Offer *offer) {
    Markers markers = peek_subject(machine, agent);
    Waiters *unused = NULL;
    offer->object = OBJECT_ALWAYS_CONTENDED;
    offer->natural_choice = markers_are_reached(&markers, &unused) ? ANSWER_DONE : ANSWER_NOT_YET;
    markers_release(machine, &markers);
}

static Outcome perform_query(Machine *machine, Agent *agent, int32_t choice) {
    note_cuda_call(machine, agent);
    await_subject(machine, agent, &agent->awaited);
    if (choice == ANSWER_DONE) {
        acquire_markers(machine, agent);
    } else {
        markers_release(machine, &agent->awaited);
        spin_note_repeated_poll(machine, agent);
    }
    return (Outcome){.result = choice == ANSWER_DONE, .changed_nothing = true};
}

const Rule query_rule = {
    .offer = offer_query, .alternatives = list_answers, .perform = perform_query};

static Outcome create_event(Machine *machine, Agent *agent, int32_t choice) {
    (void)choice;
    note_cuda_call(machine, agent);
    Rank *rank = rank_of(machine, agent);
    LIST_PUSH(machine->heap, &rank->events, (CudaEvent){0});
    return (Outcome){.result = rank->events.count};
}

const Rule event_create_rule = {.offer = offer_cuda_call, .perform = create_event};
