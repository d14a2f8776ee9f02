#include "sim/explore/recorded_calls.h"

#include "sim/explore/follow.h"

#include <float.h>

Key key_of_call(const AgentName *agent, uint32_t call) {
    Key key = key_of_bytes(agent, sizeof *agent);
    key.low += call;
    return key;
}

/* A host thread waits for the kernel that posts for it, so a stop can come after the post. */
static bool has_taken_effect(const Event *call) {
    return !call->timed_out ||
           (call->agent.kind != AGENT_WARP && operation_is_post(call->op) && call->op != OP_GET);
}

bool recorded_calls_index(RecordedCalls *calls, Machine *machine, const EventLog *log,
                          size_t *repeated) {
    *calls = (RecordedCalls){.machine = machine, .log = log};
    for (size_t i = 0; i < log->events.count; i++) {
        const Event *event = &log->events.items[i];
        if (!operation_is_call(event->op) || event->agent.kind == AGENT_STREAM)
            continue;
        bool is_new = false;
        *map_insert(&calls->numbers, key_of_call(&event->agent, event->call), &is_new) = i;
        if (!is_new) {
            *repeated = i;
            return false;
        }
        calls->count += has_taken_effect(event);
        calls->run_failed |= event->timed_out || event->op == OP_FAIL;
    }
    return true;
}

void recorded_calls_free(RecordedCalls *calls) {
    map_free(&calls->numbers);
}

const Event *recorded_call(const RecordedCalls *calls, const AgentName *agent, uint32_t call) {
    const uint64_t *number = map_find(&calls->numbers, key_of_call(agent, call));
    return number ? &calls->log->events.items[*number] : NULL;
}

/* Such a step can be taken as soon as its result fits, and may not fit any more afterwards. */
static bool changes_nothing(const Event *event) {
    if (event->op == OP_FETCH_ADD)
        return event->operand == 0;
    return operation_is_atomic(event->op) && !event_written_place(event).size;
}

static bool fits(const RecordedCalls *calls, ActorId actor, const Offer *offer,
                 const Alternative *alternative, const Event *recorded) {
    bool has_begun = offer->op == OP_ISSUE && recorded->timed_out;
    if (!has_begun && has_taken_effect(recorded) == (alternative->choice == CHOICE_MISS))
        return false;
    if (offer->chooses_send_mode && !recorded->timed_out && alternative->choice != recorded->choice)
        return false;
    Event step;
    return machine_peek(calls->machine, actor, &step, NULL) && is_same_request(&step, recorded) &&
           (!alternative->has_result || !recorded->has_result ||
            alternative->result == recorded->result);
}

/* A match is not recorded, but a blocking receive's status is, unless a stop came between. */
static bool match_fits(const Alternative *alternative, const Event *recorded) {
    return !recorded || recorded->op != OP_RECV || recorded->timed_out ||
           ct_source_of(recorded->result) == alternative->choice;
}

bool recorded_calls_allow(void *context, ActorId actor, const Offer *offer,
                          const Alternative *alternative, double *priority) {
    const RecordedCalls *calls = context;
    const Event *recorded = recorded_call(calls, &offer->agent, offer->call);
    *priority = recorded && !changes_nothing(recorded) ? recorded->time_s : -DBL_MAX;
    /* An eager send holds nothing up, so it explains any run that finished. */
    if (offer->chooses_send_mode && alternative->choice != CHOICE_EAGER)
        *priority = DBL_MAX;
    if (offer->op == OP_MATCH)
        return match_fits(alternative, recorded);
    if (offer->agent.kind == AGENT_STREAM ||
        (!operation_is_call(offer->op) && offer->op != OP_ISSUE))
        return true;
    return recorded && fits(calls, actor, offer, alternative, recorded);
}
