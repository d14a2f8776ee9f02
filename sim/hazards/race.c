#include "sim/hazards/race.h"

#include "sim/hazards/deadlock.h"

ct_scope scope_between_agents(const AgentName *one, const AgentName *other) {
    if (one->rank != other->rank || one->kind != AGENT_WARP || other->kind != AGENT_WARP)
        return CT_SYS;
    return one->stream == other->stream && one->launch == other->launch &&
                   one->block == other->block
               ? CT_BLOCK
               : CT_GPU;
}

static bool is_awaited(const Findings *findings, Place place) {
    for (size_t i = 0; i < findings->waiters.count; i++)
        if (places_overlap(findings->waiters.items[i].attempt.place, place))
            return true;
    return false;
}

/* Of all the times that the two lines raced, prefers the one that did the damage. */
static int interest_of(const Story *story, const Race *race, HazardKind kind) {
    const FaultGroup *damage = findings_first_damage(&story->findings);
    const Access *read = race->earlier.is_write ? &race->later : &race->earlier;
    bool reader_fails = damage && agent_name_equal(&story_event(story, read->event)->agent,
                                                   &damage->first.attempt.agent);
    bool loses_signal =
        !damage && !race->later.is_atomic && is_awaited(&story->findings, race->place);
    return 4 * loses_signal + 2 * race_is_in_wrong_order(race, kind) + reader_fails;
}

static const Race *most_telling(const Story *story, const RaceGroup *group, HazardKind kind) {
    const Race *best = group->races.items;
    int best_interest = interest_of(story, best, kind);
    for (size_t i = 1; i < group->races.count; i++) {
        int interest = interest_of(story, &group->races.items[i], kind);
        if (interest > best_interest) {
            best = &group->races.items[i];
            best_interest = interest;
        }
    }
    return best;
}

static bool trace_path(Encounter *encounter, const Access *origin, const Access *destination) {
    const Story *story = encounter->story;
    encounter->origin = origin;
    encounter->destination = destination;
    return causality_path(&story->causality, &story_event(story, origin->event)->agent,
                          destination->event, &encounter->path);
}

typedef VECTOR(uint32_t) Numbers;

static void add_in_order(Numbers *numbers, uint32_t number) {
    size_t position = 0;
    while (position < numbers->count && numbers->items[position] < number)
        position++;
    if (position < numbers->count && numbers->items[position] == number)
        return;
    VECTOR_PUSH(numbers, number);
    memmove(&numbers->items[position + 1], &numbers->items[position],
            (numbers->count - 1 - position) * sizeof number);
    numbers->items[position] = number;
}

uint32_t vain_wait(const Encounter *encounter) {
    const Race *race = encounter->race;
    if (encounter->kind != HAZARD_STALE_READ)
        return NO_EVENT;
    return story_last_wait(encounter->story,
                           race->earlier.is_write ? race->later.event : race->earlier.event);
}

uint32_t freeing_between(const Encounter *encounter) {
    const Story *story = encounter->story;
    uint32_t one = story_issuing_event(story, encounter->race->earlier.event);
    uint32_t other = story_issuing_event(story, encounter->race->later.event);
    for (uint32_t i = one < other ? one : other; i < (one < other ? other : one); i++) {
        const Event *event = story_event(story, i);
        if (event->op == OP_FREE && event->place.rank == encounter->race->place.rank &&
            event->place.buffer == encounter->race->place.buffer)
            return i;
    }
    return NO_EVENT;
}

static void tell_steps(const Encounter *encounter, Moments *steps) {
    const Story *story = encounter->story;
    Numbers numbers = {0};
    for (size_t i = 0; i < encounter->path.count; i++) {
        Edge edge = encounter->path.items[i];
        if (!event_is_routine(story_event(story, edge.from)))
            add_in_order(&numbers, edge.from);
        if (!event_is_routine(story_event(story, edge.to)))
            add_in_order(&numbers, edge.to);
    }
    uint32_t accesses[] = {encounter->race->earlier.event, encounter->race->later.event};
    for (size_t i = 0; i < 2; i++) {
        add_in_order(&numbers, accesses[i]);
        if (!encounter->path.count || event_is_engine(story_event(story, accesses[i])))
            add_in_order(&numbers, story_issuing_event(story, accesses[i]));
    }
    uint32_t wait = encounter->path.count ? NO_EVENT : vain_wait(encounter);
    if (wait != NO_EVENT) {
        add_in_order(&numbers, wait);
        if (story_last_write(story, wait) != NO_EVENT)
            add_in_order(&numbers, story_last_write(story, wait));
    }
    uint32_t freeing = freeing_between(encounter);
    if (freeing != NO_EVENT)
        add_in_order(&numbers, freeing);
    for (size_t i = 0; i < numbers.count; i++)
        VECTOR_PUSH(steps, story_moment(story, numbers.items[i]));
    VECTOR_FREE(&numbers);
}

static void tell_harm(const Encounter *encounter, Hazard *hazard) {
    const Story *story = encounter->story;
    const FaultGroup *damage = findings_first_damage(&story->findings);
    if (damage) {
        const Fault *fault = &damage->first;
        hazard->harm = fault->kind == FAULT_ASSERTION ? "the protocol's own check then fails"
                       : fault->kind == FAULT_UNINITIALIZED
                           ? "bytes that nothing has written are read"
                           : pool_copy(story->narrator.pool, fault->cause);
        VECTOR_PUSH(&hazard->consequences, story_attempt(story, fault));
    } else if (story->findings.waiters.count) {
        tell_hang(story, encounter->race->place, hazard);
    } else if (!race_is_in_wrong_order(encounter->race, encounter->kind)) {
        hazard->harm =
            encounter->kind == HAZARD_STALE_READ
                ? "none in the schedules tried, but the hardware may return the old contents"
                : "none in the schedules tried, but the hardware may reorder the two";
    } else {
        hazard->harm = encounter->kind == HAZARD_STALE_READ
                           ? "the read comes first and gets the old contents; no check notices"
                           : "the write comes first and the data is lost unread; no check notices";
    }
}

static const char *summarise(const Encounter *encounter) {
    const Story *story = encounter->story;
    const Race *race = encounter->race;
    const char *place = narrate_place(&story->narrator, race->place);
    Pool *pool = story->narrator.pool;
    if (race->earlier.is_atomic && race->later.is_atomic)
        return pool_format(
            pool, "two atomics on %s order nothing: the scope of one leaves the other out", place);
    if (race->earlier.is_write && race->later.is_write)
        return pool_format(pool, "nothing orders two writes to %s", place);
    if (encounter->kind == HAZARD_STALE_READ)
        return pool_format(pool, "a read of %s is not ordered after the write it needs", place);
    return pool_format(pool, "a write to %s is not ordered after the read of its old contents",
                       place);
}

static Encounter encounter_of(const Story *story, const Race *race, HazardKind kind) {
    Encounter encounter = {.story = story, .race = race, .kind = kind};
    if (!trace_path(&encounter, &race->later, &race->earlier))
        trace_path(&encounter, &race->earlier, &race->later);
    return encounter;
}

static bool later_write_was_meant_first(const Story *story, const Race *race) {
    Encounter encounter = encounter_of(story, race, HAZARD_OVERWRITE);
    bool has_path = encounter.path.count > 0;
    VECTOR_FREE(&encounter.path);
    if (has_path)
        return encounter.origin == &race->later;
    uint32_t earlier = race->earlier.event, later = race->later.event;
    return story_issued_before(story, later, earlier) &&
           (!story_issued_before(story, earlier, later) ||
            story_issuing_event(story, later) < story_issuing_event(story, earlier));
}

Edge missing_edge(const Story *story, const Race *race, HazardKind kind) {
    bool is_reversed = race->earlier.is_write == race->later.is_write
                           ? later_write_was_meant_first(story, race)
                           : race_is_in_wrong_order(race, kind);
    return is_reversed ? (Edge){race->later.event, race->earlier.event}
                       : (Edge){race->earlier.event, race->later.event};
}

void tell_race(const Story *story, const RaceGroup *group, bool with_harm, Hazard *hazard) {
    const Race *race = most_telling(story, group, hazard->kind);
    Encounter encounter = encounter_of(story, race, hazard->kind);
    hazard->summary = summarise(&encounter);
    hazard->occurrences = group->occurrences;
    VECTOR_PUSH(&hazard->accesses, story_moment(story, race->earlier.event));
    VECTOR_PUSH(&hazard->accesses, story_moment(story, race->later.event));
    tell_steps(&encounter, &hazard->steps);
    if (with_harm)
        tell_harm(&encounter, hazard);
    hazard->remedy = suggest_remedy(&encounter);
    VECTOR_FREE(&encounter.path);
}
