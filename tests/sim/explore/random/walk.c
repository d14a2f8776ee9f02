#include "tests/sim/explore/random/walk.h"

#include "tests/sim/explore/naive/judge.h"

/* A step is up to this many events. */
enum { EVENTS_PER_STEP = 2, MOST_IDLE_STEPS = 24 };

typedef struct Walker {
    Machine *machine;
    Walk *walk;
    Races races;
    int last_event; /* before the first fault that is no race */
    uint64_t offered[MOST_EVENTS];
    Alternatives alternatives;
} Walker;

static void on_fault(void *context, const Fault *fault) {
    Walker *walker = context;
    int now = (int)machine_event_count(walker->machine);
    walker->walk->has_hazard = true;
    if (fault->kind == FAULT_RACE)
        VECTOR_PUSH(&walker->races, (Race){(int)fault->earlier.event, now, fault->place});
    else if (now < walker->last_event)
        walker->last_event = now;
}

/* Staying with one actor for a while gives the lopsided schedules that a fair draw rarely does. */
static ActorId draw_actor(Machine *machine, Random *random, ActorId last, uint64_t stickiness) {
    Offer offer;
    if (last && random_below(random, stickiness) && machine_offer(machine, last, &offer))
        return last;
    ActorId drawn = 0;
    uint64_t candidates = 0;
    for (ActorId actor = 1; actor < machine_actor_limit(machine); actor++)
        if (machine_offer(machine, actor, &offer) && random_below(random, ++candidates) == 0)
            drawn = actor;
    return drawn;
}

static void take_any_alternative(Walker *walker, Random *random, ActorId actor) {
    Alternatives *alternatives = &walker->alternatives;
    machine_alternatives(walker->machine, actor, alternatives);
    for (size_t i = 0; i < alternatives->count; i++)
        walker->offered[walker->walk->log.events.count] |=
            choice_bit(alternatives->items[i].choice);
    if (!alternatives->count)
        abort(); /* the step was offered */
    int32_t choice = alternatives->items[random_below(random, alternatives->count)].choice;
    machine_take(walker->machine, (Step){actor, choice});
}

/* Spin loops poll on as they would on hardware, so that nothing narrows their alternatives. */
static void take_steps(Walker *walker, Random *random) {
    Machine *machine = walker->machine;
    uint64_t stickiness = 1 + random_below(random, 8);
    machine_allow_futile_polls(machine, true);
    ActorId actor = 0;
    for (int idle = 0;
         idle < MOST_IDLE_STEPS &&
         (int)walker->walk->log.events.count + EVENTS_PER_STEP <= walker->last_event;) {
        actor = draw_actor(machine, random, actor, stickiness);
        if (!actor) {
            walker->walk->has_hazard |= !machine_finished(machine);
            break;
        }
        uint64_t effects = machine_progress(machine).effects;
        take_any_alternative(walker, random, actor);
        idle = machine_progress(machine).effects == effects ? idle + 1 : 0;
    }
    walker->walk->is_finished = machine_finished(machine);
}

static bool same_buffer(const Race *left, const Race *right) {
    return left->place.rank == right->place.rank && left->place.buffer == right->place.buffer;
}

/* After a race the machine may forget accesses, so only each buffer's first is compared. */
static const Race *first_missed(const Races *naive, const Races *found, int judged) {
    for (size_t k = 0; k < naive->count; k++) {
        const Race *race = &naive->items[k];
        bool is_covered = race->later >= judged;
        for (size_t i = 0; i < found->count; i++)
            is_covered |=
                same_buffer(&found->items[i], race) && found->items[i].later <= race->later;
        if (!is_covered)
            return race;
    }
    return NULL;
}

static const Race *first_invented(const Races *naive, const Races *found, int judged) {
    for (size_t k = 0; k < found->count; k++) {
        const Race *race = &found->items[k];
        bool is_real = race->later >= judged;
        for (size_t i = 0; i < k; i++)
            is_real |= same_buffer(&found->items[i], race) && found->items[i].later < race->later;
        for (size_t i = 0; i < naive->count; i++)
            is_real |= same_buffer(&naive->items[i], race) &&
                       naive->items[i].later == race->later &&
                       naive->items[i].earlier == race->earlier;
        if (!is_real)
            return race;
    }
    return NULL;
}

static void describe_events(const EventLog *log, int last, Text *text) {
    static const char *const KINDS[] = {"thread", "stream", "warp", "host function"};
    for (int i = 0; i <= last; i++) {
        const Event *event = &log->events.items[i];
        const AgentName *agent = &event->agent;
        text_append(text, "  %3d  rank %d %s %d.%d.%d.%d: %s", i, agent->rank, KINDS[agent->kind],
                    agent->stream, agent->launch, agent->block, agent->warp,
                    name_of(&operation_names, event->op));
        if (event_subject(event) != event->op)
            text_append(text, " %s", name_of(&operation_names, event->work));
        if (event->choice)
            text_append(text, ", choice %d", event->choice);
        if (event->has_result)
            text_append(text, " = %lld", (long long)event->result);
        text_append(text, "\n");
    }
}

static bool judgement_agrees(const Walker *walker, const Judgement *naive, Text *reason) {
    const Race *missed = first_missed(&naive->races, &walker->races, naive->judged);
    const Race *invented = first_invented(&naive->races, &walker->races, naive->judged);
    const Race *race = missed ? missed : invented;
    if (race)
        text_append(reason, "naive order: the machine %s between events %d and %d\n",
                    missed ? "misses a race" : "reports a false race", race->earlier, race->later);
    else if (naive->objection)
        text_append(reason, "naive order: event %d: %s\n", naive->judged, naive->objection);
    else
        return true;
    describe_events(&walker->walk->log, race ? race->later : naive->judged, reason);
    return false;
}

bool walk_agrees(Machine *machine, Random *random, Walk *walk, Text *reason) {
    Walker walker = {.machine = machine, .walk = walk, .last_event = MOST_EVENTS};
    Observer observer = {.context = &walker, .log = &walk->log, .fault = on_fault};
    machine_restart(machine, &(MachineOptions){.orders_sc_fences = true}, &observer);
    take_steps(&walker, random);
    int count = (int)walk->log.events.count;
    Judgement naive =
        judge_naively(machine_program(machine), walk->log.events.items,
                      count < walker.last_event ? count : walker.last_event, walker.offered);
    bool agrees = judgement_agrees(&walker, &naive, reason);
    walk->has_race = naive.races.count > 0;
    VECTOR_FREE(&naive.races);
    VECTOR_FREE(&walker.races);
    VECTOR_FREE(&walker.alternatives);
    return agrees;
}
