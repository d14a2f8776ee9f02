/*
 * Two writes are an overwrite. For a read and a write the question is which was meant to come
 * first, and the first such race in the reference schedule answers it. In a loop, a reader that has
 * been handed a round's data and has not read it yet is being overwritten, and one that has is
 * stale. Work that one agent issued goes by the order of issue, and a transfer comes before what
 * its post led to. Otherwise the access that came first was meant to, unless it read bytes that
 * nobody had written.
 */
#include "sim/hazards/race_kind.h"

#include "base/memory.h"
#include "sim/hazards/reference.h"

static HazardKind kind_by_order(const Race *race) {
    if (race->earlier.is_write)
        return race->later.is_write ? HAZARD_OVERWRITE : HAZARD_STALE_READ;
    return race->nothing_written ? HAZARD_STALE_READ : HAZARD_OVERWRITE;
}

static bool has_same_role(const AgentName *left, const AgentName *right) {
    AgentName other = *right;
    other.launch = left->launch;
    return agent_name_equal(left, &other);
}

/* Reads with no call between them count as one. */
static size_t count_earlier_reads(const Story *story, uint32_t read_number, Place place) {
    const Event *read = story_event(story, read_number);
    const Event *counted = read;
    size_t count = 0;
    for (uint32_t i = read_number; i-- > 0;) {
        const Event *event = story_event(story, i);
        if (!places_overlap(event_read_place_at(event, place), place) ||
            !lines_equal(event->line, read->line) || !has_same_role(&event->agent, &read->agent))
            continue;
        count += event->call != counted->call || event->agent.launch != counted->agent.launch;
        counted = event;
    }
    return count;
}

static size_t count_writes_handed_over(const Story *story, uint32_t read_number,
                                       uint32_t write_number, Place place) {
    bool *is_cause = allocate(story->log.events.count, sizeof *is_cause);
    is_cause[read_number] = true;
    causality_mark_causes(&story->causality, is_cause);
    size_t count = 0;
    for (uint32_t i = 0; i < write_number; i++) {
        const Event *event = story_event(story, i);
        count += is_cause[i] && event->op == story_event(story, write_number)->op &&
                 event->agent.kind == story_event(story, write_number)->agent.kind &&
                 places_overlap(event_written_place(event), place) &&
                 lines_equal(event->line, story_event(story, write_number)->line);
    }
    free(is_cause);
    return count;
}

/* Follows two events back to steps of one agent that issued them. False if there is none. */
static bool find_common_issuer(const Story *story, uint32_t events[2]) {
    for (int level = 0; level < 2; level++) {
        for (int i = 0; i < 2; i++)
            if (level == 1 || event_is_engine(story_event(story, events[i])))
                events[i] = story_issuing_event(story, events[i]);
        if (agent_name_equal(&story_event(story, events[0])->agent,
                             &story_event(story, events[1])->agent))
            return events[0] != events[1];
    }
    return false;
}

/* What one agent issued is meant in that order, unless a read that comes first goes wrong. */
static HazardKind kind_without_loop(const Story *story, const Race *race, uint32_t read,
                                    uint32_t write) {
    uint32_t issued[2] = {read, write};
    if (write < read && operation_is_wait(story_event(story, read)->op))
        return HAZARD_STALE_READ;
    if (!find_common_issuer(story, issued)) {
        bool is_posted_before =
            event_is_engine(story_event(story, read)) && story_issued_before(story, read, write);
        return is_posted_before ? HAZARD_OVERWRITE : kind_by_order(race);
    }
    if (issued[1] < issued[0])
        return HAZARD_STALE_READ;
    return findings_first_damage(&story->findings) ? kind_by_order(race) : HAZARD_OVERWRITE;
}

static HazardKind kind_in_reference(const Story *story, const Race *race) {
    if (race->earlier.is_write == race->later.is_write)
        return HAZARD_OVERWRITE;
    uint32_t read = race->earlier.is_write ? race->later.event : race->earlier.event;
    uint32_t write = race->earlier.is_write ? race->earlier.event : race->later.event;
    Place other = event_written_place(story_event(story, write));
    Place one = event_read_place_at(story_event(story, read), other);
    Place shared = {one.rank, one.buffer, one.offset > other.offset ? one.offset : other.offset, 1};
    size_t writes = count_writes_handed_over(story, read, write, shared);
    if (writes == 0)
        return kind_without_loop(story, race, read, write);
    return writes > count_earlier_reads(story, read, shared) ? HAZARD_OVERWRITE : HAZARD_STALE_READ;
}

static bool has_read(const RaceGroup *group) {
    return !group->races.items[0].earlier.is_write || !group->races.items[0].later.is_write;
}

void classify_races(Machine *machine, const MachineOptions *options, const Findings *findings,
                    HazardKind *kinds) {
    bool needs_reference = false;
    for (size_t i = 0; i < findings->races.count; i++) {
        kinds[i] = kind_by_order(&findings->races.items[i].races.items[0]);
        needs_reference |= has_read(&findings->races.items[i]);
    }
    if (!needs_reference)
        return;
    Schedule schedule = {0};
    machine_restart(machine, options, NULL);
    run_reference(machine, &schedule);
    Story story;
    story_of_schedule(&story, machine, options, &schedule, NULL);
    for (size_t i = 0; i < findings->races.count; i++) {
        const RaceGroup *twin =
            findings_race_between(&story.findings, findings->races.items[i].lines);
        if (twin && has_read(&findings->races.items[i]))
            kinds[i] = kind_in_reference(&story, &twin->races.items[0]);
    }
    story_free(&story);
    VECTOR_FREE(&schedule);
}
