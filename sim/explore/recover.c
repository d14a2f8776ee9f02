#include "sim/explore/recover.h"

#include "sim/explore/follow.h"
#include "sim/hazards/reference.h"

#include <float.h>

typedef struct Recording {
    Machine *machine;
    const Trace *trace;
    Map calls; /* agent and call -> event number */
    Recovery *recovery;
} Recording;

static Key call_key(const AgentName *agent, uint32_t call) {
    Key key = key_of_bytes(agent, sizeof *agent);
    key.low += call;
    return key;
}

static bool index_calls(Recording *recording, Error *error) {
    const Trace *trace = recording->trace;
    for (size_t i = 0; i < trace->log.events.count; i++) {
        const Event *event = &trace->log.events.items[i];
        if (!operation_is_call(event->op) || event->agent.kind == AGENT_STREAM)
            continue;
        bool is_new = false;
        *map_insert(&recording->calls, call_key(&event->agent, event->call), &is_new) = i;
        if (!is_new) {
            error_set(error, "call %u of this agent is recorded twice", event->call);
            return error_locate(error, trace->path, trace->lines.items[i], 0);
        }
        recording->recovery->calls += !event->timed_out;
        recording->recovery->run_failed |= event->timed_out || event->op == OP_FAIL;
    }
    return true;
}

/* Such a step can be taken as soon as its result fits, and may not fit any more afterwards. */
static bool changes_nothing(const Event *event) {
    if (event->op == OP_FETCH_ADD)
        return event->operand == 0;
    return operation_is_atomic(event->op) && !event_written_place(event).size;
}

static bool fits(const Recording *recording, ActorId actor, const Offer *offer,
                 const Alternative *alternative, const Event *recorded) {
    bool has_begun = offer->op == OP_ISSUE && recorded->timed_out;
    if (!has_begun && recorded->timed_out != (alternative->choice == CHOICE_MISS))
        return false;
    if (offer->chooses_send_mode && !recorded->timed_out && alternative->choice != recorded->choice)
        return false;
    Event step;
    const char *kernel = NULL;
    return machine_peek(recording->machine, actor, &step, &kernel) &&
           is_same_request(&step, recorded) &&
           (!alternative->has_result || !recorded->has_result ||
            alternative->result == recorded->result);
}

/* A match is not recorded, but a blocking receive's status is. */
static bool match_fits(const Alternative *alternative, const Event *recorded) {
    return !recorded || recorded->op != OP_RECV ||
           (!recorded->timed_out && ct_source_of(recorded->result) == alternative->choice);
}

static bool allows(void *context, ActorId actor, const Offer *offer, const Alternative *alternative,
                   double *priority) {
    const Recording *recording = context;
    const uint64_t *number = map_find(&recording->calls, call_key(&offer->agent, offer->call));
    const Event *recorded = number ? &recording->trace->log.events.items[*number] : NULL;
    *priority = recorded && !changes_nothing(recorded) ? recorded->time_s : -DBL_MAX;
    /* An eager send holds nothing up, so it explains any run that finished. */
    if (offer->chooses_send_mode && alternative->choice != CHOICE_EAGER)
        *priority = DBL_MAX;
    if (offer->op == OP_MATCH)
        return match_fits(alternative, recorded);
    if (offer->agent.kind == AGENT_STREAM ||
        (!operation_is_call(offer->op) && offer->op != OP_ISSUE))
        return true;
    return recorded && fits(recording, actor, offer, alternative, recorded);
}

static bool visit(void *context, const Execution *execution) {
    Recovery *recovery = ((Recording *)context)->recovery;
    if (execution->calls > recovery->most_calls_explained)
        recovery->most_calls_explained = execution->calls;
    if (!execution->has_fault && execution->calls < recovery->calls)
        return true;
    recovery->is_complete = execution->calls == recovery->calls;
    schedule_copy(&recovery->schedule, execution->trail);
    /* Agents that the hardware stopped early go on, so that a real hang ends as a deadlock. */
    machine_allow_futile_polls(execution->machine, false);
    run_reference(execution->machine, &recovery->schedule);
    machine_allow_futile_polls(execution->machine, true);
    recovery->has_hazard = execution->has_fault || !machine_finished(execution->machine);
    return !recovery->has_hazard && recovery->run_failed;
}

bool recover_schedule(Machine *machine, const Trace *trace, const MachineOptions *options,
                      SearchLimits limits, Recovery *recovery, Error *error) {
    *recovery = (Recovery){0};
    Recording recording = {.machine = machine, .trace = trace, .recovery = recovery};
    SearchPlan plan = {.machine = *options,
                       .limits = limits,
                       .guide = &(Guide){&recording, allows},
                       .context = &recording,
                       .visit = visit};
    bool is_valid = index_calls(&recording, error);
    if (is_valid)
        recovery->search = search_all(machine, &plan);
    map_free(&recording.calls);
    return is_valid;
}
