#include "sim/hardware/conformance.h"

#include "sim/explore/recorded_calls.h"
#include "sim/hazards/findings.h"
#include "sim/hazards/reference.h"

#include <math.h>

static const MachineOptions MACHINE_OPTIONS = {.orders_sc_fences = true};

typedef struct Trial {
    RecordedCalls calls;
    bool hung, has_failed_check;
    Map exits, outputs; /* -> event */
    Conformance verdict;
    Schedule closest;
    uint64_t most_calls;
    bool has_closest;
} Trial;

static const Event *recorded_event(const Trial *trial, size_t number) {
    return &trial->calls.log->events.items[number];
}

static Key key_of_output(const char *name, int32_t rank, int64_t index) {
    Key key = key_of_bytes(name, strlen(name));
    return (Key){key.high + (uint64_t)rank, key.low + (uint64_t)index};
}

static void index_the_rest(Trial *trial) {
    for (size_t i = 0; i < trial->calls.log->events.count; i++) {
        const Event *event = recorded_event(trial, i);
        trial->has_failed_check |= event->op == OP_FAIL;
        if (event->op == OP_EXIT)
            *map_insert(&trial->exits, key_of_call(&event->agent, event->call), NULL) = i;
        if (event->op == OP_OUTPUT && event->text && !event->timed_out)
            *map_insert(&trial->outputs,
                        key_of_output(event->text, event->agent.rank, event->operand), NULL) = i;
    }
}

/* A GPU and its host make different NaNs, and a library adds a product's terms in its own order. */
static bool output_fits(const Machine *machine, const Output *output, const Event *recorded) {
    if (machine_reliances(machine)->multiplies &&
        (output->type == CT_F32_ || output->type == CT_F64_))
        return true;
    return output->value == recorded->result ||
           (isnan(value_as_real(output->type, output->value)) &&
            isnan(value_as_real(output->type, recorded->result)));
}

static bool finds_other_output(const Trial *trial, Misfit *misfit) {
    size_t count = 0;
    const Output *outputs = machine_outputs(trial->calls.machine, &count);
    for (const Output *output = outputs; output < outputs + count; output++) {
        const uint64_t *number =
            map_find(&trial->outputs, key_of_output(output->name, output->rank, output->index));
        if (!number || output_fits(trial->calls.machine, output, recorded_event(trial, *number)))
            continue;
        *misfit = (Misfit){*number, true, *recorded_event(trial, *number)};
        misfit->model.result = output->value;
        return true;
    }
    return false;
}

static bool peek_agent(Machine *machine, ActorId actor, Event *next) {
    Offer offer;
    if (!machine_peek(machine, actor, next, NULL) || event_is_engine(next) ||
        next->agent.kind == AGENT_STREAM)
        return false;
    next->timed_out = !machine_offer(machine, actor, &offer);
    return true;
}

static bool finds_early_exit(const Trial *trial, Misfit *misfit) {
    Machine *machine = trial->calls.machine;
    Event next;
    for (ActorId actor = 1; actor < machine_actor_limit(machine); actor++) {
        if (!peek_agent(machine, actor, &next) || !operation_is_call(event_subject(&next)))
            continue;
        const uint64_t *number = map_find(&trial->exits, key_of_call(&next.agent, next.call));
        if (number) {
            *misfit = (Misfit){*number, true, next};
            return true;
        }
    }
    return false;
}

/* The agents that the hardware stopped go on, which must not end the hang. */
static bool hangs_too(Machine *machine) {
    Schedule trail = {0};
    machine_allow_futile_polls(machine, false);
    run_reference(machine, &trail);
    machine_allow_futile_polls(machine, true);
    VECTOR_FREE(&trail);
    return !machine_finished(machine);
}

static Conformance conformance_of(const Trial *trial, const Execution *execution) {
    Misfit unused;
    if (execution->calls == trial->calls.count && !finds_other_output(trial, &unused) &&
        !finds_early_exit(trial, &unused) && (!trial->hung || hangs_too(execution->machine)))
        return CONFORMS;
    if (machine_halted(execution->machine))
        return CONFORMANCE_UNDECIDED;
    bool is_excused = execution->has_race || (execution->has_fault && !trial->has_failed_check);
    return is_excused ? CONFORMS_UNTIL_FAULT : DISAGREES;
}

static bool visit(void *context, const Execution *execution) {
    Trial *trial = context;
    if (!trial->has_closest || execution->calls > trial->most_calls) {
        schedule_copy(&trial->closest, execution->trail);
        trial->most_calls = execution->calls;
        trial->has_closest = true;
    }
    trial->verdict = conformance_of(trial, execution);
    return trial->verdict == DISAGREES;
}

/* A step that the model would take otherwise is a cause; one that it waits in may be an effect. */
static bool is_better_misfit(const Misfit *one, const Misfit *other) {
    bool acts[2] = {one->has_model && !one->model.timed_out,
                    other->has_model && !other->model.timed_out};
    return acts[0] != acts[1] ? acts[0] : one->event < other->event;
}

static Misfit first_unexplained(const Trial *trial, const EventLog *explained) {
    Machine *machine = trial->calls.machine;
    Map made = {0};
    for (size_t i = 0; i < explained->events.count; i++) {
        const Event *event = &explained->events.items[i];
        if (operation_is_call(event->op))
            map_insert(&made, key_of_call(&event->agent, event->call), NULL);
    }
    bool is_complete = trial->most_calls == trial->calls.count;
    Misfit best = {.event = trial->calls.log->events.count - 1};
    for (size_t i = trial->calls.log->events.count; i-- > 0;) {
        const Event *event = recorded_event(trial, i);
        if (operation_is_call(event->op) && event->timed_out == is_complete &&
            !map_find(&made, key_of_call(&event->agent, event->call)))
            best.event = i;
    }
    map_free(&made);
    Misfit next = {.has_model = true};
    for (ActorId actor = 1; actor < machine_actor_limit(machine); actor++) {
        const Event *recorded =
            peek_agent(machine, actor, &next.model)
                ? recorded_call(&trial->calls, &next.model.agent, next.model.call)
                : NULL;
        if (!recorded || recorded->timed_out != is_complete)
            continue;
        next.event = (size_t)(recorded - recorded_event(trial, 0));
        if (next.event == best.event || is_better_misfit(&next, &best))
            best = next;
    }
    return best;
}

static bool has_other_fault(const Findings *findings) {
    for (size_t i = 0; i < findings->faults.count; i++)
        if (findings->faults.items[i].first.kind != FAULT_ASSERTION)
            return true;
    return false;
}

static Conformance explain_disagreement(Trial *trial, Misfit *misfit) {
    Machine *machine = trial->calls.machine;
    Findings findings = {0};
    EventLog explained = {0};
    findings_begin(&findings, machine, &MACHINE_OPTIONS, &explained);
    machine_allow_futile_polls(machine, true);
    for (size_t i = 0; i < trial->closest.count; i++)
        machine_take(machine, trial->closest.items[i]);
    if (!finds_other_output(trial, misfit) && !finds_early_exit(trial, misfit))
        *misfit = first_unexplained(trial, &explained);
    Conformance verdict = has_other_fault(&findings) ? CONFORMS_UNTIL_FAULT : DISAGREES;
    machine_restart(machine, &MACHINE_OPTIONS, NULL);
    event_log_free(&explained);
    findings_free(&findings);
    return verdict;
}

/* On the GPU a stream's messages and collectives take no multiprocessor, as they do in the model.
 */
static bool is_known_to_differ(const Machine *machine) {
    return machine_program(machine)->multiprocessors &&
           machine_reliances(machine)->enqueues_messages;
}

Conformance judge_conformance(Machine *machine, const EventLog *recording, bool hung,
                              SearchLimits limits, Misfit *misfit) {
    Trial trial = {.hung = hung, .verdict = DISAGREES};
    *misfit = (Misfit){0};
    if (!recording->events.count)
        return CONFORMANCE_UNDECIDED;
    if (recorded_calls_index(&trial.calls, machine, recording, &misfit->event)) {
        index_the_rest(&trial);
        SearchPlan plan = {.machine = MACHINE_OPTIONS,
                           .limits = limits,
                           .guide = &(Guide){&trial.calls, recorded_calls_allow},
                           .context = &trial,
                           .visit = visit};
        SearchEnd end = search_all(machine, &plan).end;
        if (trial.verdict == DISAGREES)
            trial.verdict = end == SEARCH_EXHAUSTED && !is_known_to_differ(machine)
                                ? explain_disagreement(&trial, misfit)
                                : CONFORMANCE_UNDECIDED;
    }
    recorded_calls_free(&trial.calls);
    map_free(&trial.exits);
    map_free(&trial.outputs);
    VECTOR_FREE(&trial.closest);
    return trial.verdict;
}

Key recording_key(const EventLog *recording) {
    Key sum = {0};
    for (size_t i = 0; i < recording->events.count; i++) {
        const Event *event = &recording->events.items[i];
        const Place places[] = {event->place, event->source, event->word};
        const int64_t numbers[] = {event->op,       event->work,     event->call,
                                   event->choice,   event->result,   event->operand,
                                   event->expected, event->timed_out};
        const Key parts[] = {key_of_bytes(&event->agent, sizeof event->agent),
                             key_of_bytes(places, sizeof places),
                             key_of_bytes(numbers, sizeof numbers)};
        sum = key_add(sum, key_of_bytes(parts, sizeof parts));
    }
    return sum;
}
