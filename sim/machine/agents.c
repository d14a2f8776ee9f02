#include "sim/machine/agents.h"

#include "sim/machine/actors.h"
#include "sim/machine/gathering.h"
#include "sim/machine/markers.h"
#include "sim/machine/observe.h"
#include "sim/machine/ordering.h"
#include "sim/machine/pauses.h"
#include "sim/machine/pointers.h"
#include "sim/machine/pools.h"
#include "sim/machine/rules.h"
#include "sim/machine/spin.h"
#include "sim/machine/streams.h"
#include "sim/machine/weakening.h"

/* Plain accesses run back to back, but not so many that a loop of them starves the others. */
enum { LONGEST_PLAIN_STREAK = 1024 };

uint32_t new_slot(Machine *machine) {
    return ++machine->state->slots;
}

Agent *agent_create(Machine *machine, AgentName name, Epoch epoch) {
    Agent *agent = HEAP_NEW(machine->heap, Agent);
    agent->name = name;
    agent->where.rank = name.rank;
    agent->view.own = epoch;
    agent->first_tick = agent->last_shared = epoch.tick;
    agent->request.op = OP_START;
    agent->actor = actor_create(machine, agent, NULL);
    return agent;
}

static void destroy(Machine *machine, Agent *agent) {
    spin_forget(machine, agent);
    ordering_forget(machine, agent);
    view_release(machine->heap, &agent->view);
    coroutine_release(&agent->coroutine);
    actor_retire(machine, agent->actor);
    heap_release(machine->heap, agent, sizeof *agent);
}

static bool is_literal(const Program *program, const char *text) {
    return (uintptr_t)text >= program->image_begin && (uintptr_t)text < program->image_end;
}

static Caller caller_of(const Machine *machine, const Agent *agent) {
    CallerKind kind = agent->kernel ? CALLER_THREAD : CALLER_MAIN_THREAD;
    if (agent->name.kind != AGENT_HOST)
        kind = agent->name.kind == AGENT_WARP ? CALLER_KERNEL : CALLER_HOST_FUNCTION;
    return (Caller){kind, agent->name.rank, machine->program->ranks};
}

static void admit(Machine *machine, Agent *agent, const Request *submitted) {
    Request *request = &agent->request;
    text_clear(&machine->reason);
    if ((request->op == OP_FAIL || request->op == OP_OUTPUT) &&
        !is_literal(machine->program, request->text)) {
        request->text = NULL;
        stop_agent(machine, agent, FAULT_MISUSE, NULL, "the text must be a string literal");
    } else if (!request_is_valid(request, caller_of(machine, agent), &machine->reason)) {
        /* Whatever describes the fault looks these up by number. */
        *request = (Request){.op = OP_FAIL, .site = request->site};
        stop_agent(machine, agent, FAULT_MISUSE, NULL, "%s", text_string(&machine->reason));
    } else {
        if (machine->program->mutation)
            mutate_request(machine->program, request, submitted, agent->name.kind == AGENT_WARP);
        if (rule_for(request->op)->admit)
            rule_for(request->op)->admit(machine, agent);
    }
}

static Role role_of(const Agent *agent) {
    const Kernel *kernel = agent->kernel;
    Role role = {.rank = agent->name.rank};
    if (!kernel)
        return role;
    role.kernel = kernel->launch.kernel;
    role.arguments = kernel->launch.arguments;
    if (agent->name.kind == AGENT_WARP) {
        role.block = agent->name.block;
        role.blocks = (int)kernel->launch.blocks;
        role.warp = agent->name.warp;
        role.warps = (int)kernel->launch.warps;
    }
    return role;
}

/* Runs protocol code up to its next request. Returns whether that one belongs to this step. */
static bool run_on(Machine *machine, Agent *agent, int64_t result) {
    Role role = role_of(agent);
    Place written = agent->place;
    address_space_bind(&machine->space, agent->name.rank);
    Pause pause = coroutine_run(&agent->coroutine, &role, result);
    agent->place = agent->source = agent->word = (Place){0};
    if (pause.kind == PAUSE_REQUEST) {
        agent->request = *pause.request;
        if (agent->request.launch) {
            agent->blocks = (int32_t)agent->request.launch->blocks;
            agent->warps = (int32_t)agent->request.launch->warps;
        }
        admit(machine, agent, pause.request);
        spin_before_step(machine, agent);
    } else if (pause.kind == PAUSE_RETURNED) {
        agent->request = (Request){
            .op = OP_EXIT, .site = pause.site, .text = role.kernel ? role.kernel->name : NULL};
    } else {
        agent->request = (Request){.op = OP_FAIL, .site = pause.site};
        report_abandoned(machine, agent, &pause);
    }
    /* A waived read is a choice, so it needs a step of its own. */
    bool is_split = pause.completes_copy && is_waived(machine, agent->place);
    agent->unlanded = is_split ? written : (Place){0};
    return pause.completes_copy && !is_split && !agent->is_stopped;
}

static bool returns_result(Operation op) {
    switch (op) {
    case OP_STREAM_CREATE:
    case OP_STREAM_QUERY:
    case OP_EVENT_CREATE:
    case OP_EVENT_QUERY:
    case OP_END_CAPTURE:
    case OP_ALLOC:
    case OP_SPAWN:
    case OP_POP:
    case OP_TRY_POP:
    case OP_CHOOSE:
    case OP_OUTPUT:
        return true;
    default:
        return (operation_is_atomic(op) && op != OP_STORE && op != OP_ADD) ||
               (operation_is_point_to_point(op) && op != OP_SEND && op != OP_SSEND);
    }
}

static void log_outcome(Event *event, const Outcome *outcome) {
    bool makes_request =
        event->op == OP_ENQUEUE && (event->work == OP_ISEND || event->work == OP_IRECV);
    event->has_result = returns_result(event->op) || makes_request;
    event->result = event->has_result ? outcome->result : 0;
    if (outcome->must_retry)
        event->op = OP_MISS;
}

/* Takes the step itself: one event. */
static Outcome perform(Machine *machine, Agent *agent, int32_t choice) {
    Operation op = next_operation(agent);
    const Rule *rule = next_rule(agent);
    agent->view.own.tick++;
    agent->last_event = machine->state->events;
    acquire_gathering(machine, agent, &agent->granted);
    gathering_release(machine, &agent->granted);
    acquire_markers(machine, agent);
    Outcome outcome = {0};
    if (agent->is_issued || refuse_freed_memory(machine, agent))
        outcome = rule->perform(machine, agent, choice);
    Event *event = finish_event(machine, &(Actor){.agent = agent}, choice);
    if (event)
        log_outcome(event, &outcome);
    agent->is_issued = op == OP_ISSUE;
    outcome.must_retry |= agent->is_issued;
    agent->calls += operation_is_call(op) && !outcome.must_retry;
    agent->effects += !outcome.changed_nothing;
    machine->state->progress.effects += !outcome.changed_nothing;
    if (!outcome.must_retry || !outcome.changed_nothing)
        spin_after_step(machine, agent, outcome.changed_nothing);
    return outcome;
}

static void log_plain_value(Machine *machine, size_t number) {
    if (!machine->observer->log)
        return;
    Event *event = &machine->observer->log->events.items[number];
    event->has_result = program_place_type(machine->program, event->place, &event->type);
    if (event->has_result)
        event->result = place_load(&machine->space, event->place, event->type);
}

/* All agents share one stack, so another agent would find its own variables at that address. */
static void refuse_escaped_local(Machine *machine, Agent *agent, Place written, uintptr_t site) {
    const uint32_t size = sizeof(uintptr_t);
    Place place = {written.rank, written.buffer, (written.offset + size - 1) / size * size, size};
    for (; place.offset + size <= written.offset + written.size; place.offset += size) {
        if (!is_on_agent_stack((uintptr_t)place_load(&machine->space, place, CT_U64_), 1))
            continue;
        agent->request = (Request){.op = OP_FAIL, .site = site};
        stop_agent(machine, agent, FAULT_UNSUPPORTED, "share a buffer instead",
                   "the address of a local variable is stored in a buffer");
        return;
    }
}

/* A plain write lands only when the protocol runs on, so its value is known only after that. */
static void step_protocol(Machine *machine, Agent *agent, int32_t choice) {
    Request request = agent->request;
    Place place = agent->place;
    size_t number = machine->observer->log ? machine->observer->log->events.count : 0;
    coroutine_enter(&agent->coroutine);
    Outcome outcome = perform(machine, agent, choice);
    if (request.op == OP_READ)
        log_plain_value(machine, number);
    if (outcome.must_retry || agent->is_stopped || request.op == OP_EXIT)
        return;
    while (run_on(machine, agent, outcome.result))
        outcome = perform(machine, agent, 0);
    if (request.op == OP_WRITE) {
        log_plain_value(machine, number);
        refuse_escaped_local(machine, agent, place, request.site);
    }
}

void agent_step(Machine *machine, Agent *agent, int32_t choice) {
    bool is_last = agent->request.op == OP_EXIT;
    if (agent->stream) {
        if (!perform(machine, agent, choice).must_retry && !agent->is_stopped)
            stream_finish_work(machine, agent->stream);
    } else {
        step_protocol(machine, agent, choice);
    }
    if (is_last) {
        destroy(machine, agent);
        return;
    }
    bool keeps_turn =
        operation_is_plain(agent->request.op) && agent->plain_streak < LONGEST_PLAIN_STREAK;
    agent->plain_streak = keeps_turn ? agent->plain_streak + 1 : 0;
    actor_join_line(machine, agent->actor, keeps_turn);
}

void agent_skip(Machine *machine, Agent *agent, int64_t result) {
    agent->is_issued = false;
    agent->post = NULL;
    if (agent->stream)
        stream_finish_work(machine, agent->stream);
    else
        run_on(machine, agent, result);
    actor_join_line(machine, agent->actor, false);
}
