#include "sim/explore/follow.h"

#include "sim/hazards/reference.h"

typedef struct Follower {
    Machine *machine;
    Map actors; /* by what they work as; an entry may be out of date */
    EventLog made;
    Alternatives alternatives;
} Follower;

static Key actor_key(const AgentName *agent, Operation op, uint32_t call) {
    Key key = key_of_bytes(agent, sizeof *agent);
    if (operation_is_engine(op))
        key.low += 1 + (uint64_t)call;
    return key;
}

/* 0 if nobody is ready to make that event. */
static ActorId find_actor(Follower *follower, const Event *event) {
    Offer offer;
    for (ActorId actor = 0; (actor = machine_next_ready(follower->machine));)
        if (machine_offer(follower->machine, actor, &offer))
            *map_insert(&follower->actors, actor_key(&offer.agent, offer.op, offer.call), NULL) =
                actor;
    Key key = actor_key(&event->agent, event->op, event->call);
    const uint64_t *actor = map_find(&follower->actors, key);
    if (!actor || !machine_offer(follower->machine, (ActorId)*actor, &offer) ||
        !key_equal(actor_key(&offer.agent, offer.op, offer.call), key))
        return 0;
    Step step = {(ActorId)*actor, event->choice};
    return has_alternative(follower->machine, step, &follower->alternatives) ? step.actor : 0;
}

bool is_same_request(const Event *left, const Event *right) {
    return event_subject(left) == event_subject(right) && places_equal(left->place, right->place) &&
           places_equal(left->source, right->source) && places_equal(left->word, right->word) &&
           left->operand == right->operand && left->expected == right->expected;
}

static bool is_same_event(const Event *made, const Event *recorded) {
    return is_same_request(made, recorded) &&
           (!made->has_result || !recorded->has_result || made->result == recorded->result);
}

static bool diverge(const Trace *trace, size_t position, const char *cause, Error *error) {
    error_set(error, "the protocol does not follow this trace: %s", cause);
    error_locate(error, trace->path, trace->lines.items[position], 0);
    return error_remedy(error, "use the trace unedited, and the compiler that it was made with");
}

static bool follow_step(Follower *follower, const Trace *trace, size_t *position,
                        Schedule *schedule, Error *error) {
    const Event *recorded = trace->log.events.items;
    ActorId actor = find_actor(follower, &recorded[*position]);
    if (!actor)
        return diverge(trace, *position, "the agent cannot take this step here", error);
    follower->made.events.count = follower->made.edges.count = 0;
    take_step(follower->machine, schedule, (Step){actor, recorded[*position].choice});
    for (size_t i = 0; i < follower->made.events.count && *position < trace->log.events.count;
         i++) {
        if (!is_same_event(&follower->made.events.items[i], &recorded[*position]))
            return diverge(trace, *position, "it does something else at this step", error);
        ++*position;
    }
    return true;
}

bool follow_trace(Machine *machine, const MachineOptions *options, const Trace *trace,
                  size_t *position, Schedule *schedule, Error *error) {
    Follower follower = {.machine = machine};
    Observer observer = {.log = &follower.made};
    machine_restart(machine, options, &observer);
    machine_allow_futile_polls(machine, true);
    bool follows = true;
    while (follows && *position < trace->log.events.count) {
        if (trace->log.events.items[*position].op == OP_RESTART) {
            ++*position;
            break;
        }
        follows = follow_step(&follower, trace, position, schedule, error);
    }
    map_free(&follower.actors);
    event_log_free(&follower.made);
    VECTOR_FREE(&follower.alternatives);
    return follows;
}
