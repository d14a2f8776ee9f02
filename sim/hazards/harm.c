/*
 * A directed search, not an exhaustive one: follow the schedule up to the earlier access, hold that
 * actor back while the others run, and let it go at one of three moments.
 */
#include "sim/hazards/harm.h"

#include "sim/hazards/reference.h"

enum { MOST_RACES_TRIED = 8, STEP_BUDGET = 20 * 1000 * 1000 };

typedef enum Release { AFTER_RIVAL, AT_STANDSTILL, BEFORE_RIVAL, RELEASES } Release;

typedef struct Attempt {
    Machine *machine;
    const MachineOptions *options;
    const Schedule *original;
    Schedule trail;
    Findings findings;
} Attempt;

/* Follows the original up to the step that makes the event, and returns that step's actor. */
static ActorId follow_until(Attempt *attempt, uint32_t event) {
    findings_begin(&attempt->findings, attempt->machine, attempt->options, NULL);
    attempt->trail.count = 0;
    for (size_t i = 0; i < attempt->original->count; i++) {
        if (machine_event_count(attempt->machine) >= event)
            return attempt->original->items[i].actor;
        take_step(attempt->machine, &attempt->trail, attempt->original->items[i]);
    }
    return 0;
}

static bool is_rival(Machine *machine, ActorId actor, const Race *race) {
    Event step;
    if (!machine_peek(machine, actor, &step, NULL))
        return false;
    Place touched =
        race->later.is_write ? event_written_place(&step) : event_read_place_at(&step, race->place);
    return places_overlap(touched, race->place) &&
           lines_equal(step.line, program_line(machine_program(machine), race->later.site));
}

static void run_held(Attempt *attempt, const Race *race, Release release) {
    Machine *machine = attempt->machine;
    ActorId held = follow_until(attempt, race->earlier.event);
    requeue_all(machine);
    for (ActorId actor = 0; (actor = machine_next_ready(machine));) {
        if (actor == held)
            continue;
        bool is_last = release != AT_STANDSTILL && is_rival(machine, actor, race);
        if (is_last && release == BEFORE_RIVAL) {
            take_natural_step(machine, &attempt->trail, held);
            held = actor;
            break;
        }
        take_natural_step(machine, &attempt->trail, actor);
        if (is_last)
            break;
    }
    take_natural_step(machine, &attempt->trail, held);
    run_reference(machine, &attempt->trail);
    findings_end(&attempt->findings, machine);
}

static bool ends_badly(const Findings *findings) {
    return findings->waiters.count || findings_first_damage(findings);
}

static bool shows_same_race(const Findings *attempt, const Findings *original) {
    return findings_race_between(attempt, original->races.items[0].lines) == attempt->races.items &&
           attempt->races.count && !findings_fault_of_kind(attempt, FAULT_LIMIT) &&
           !findings_fault_of_kind(attempt, FAULT_UNSUPPORTED);
}

static void keep(Attempt *attempt, Schedule *shown) {
    Schedule spare = *shown;
    *shown = attempt->trail;
    attempt->trail = spare;
}

bool seek_harm(Machine *machine, const MachineOptions *options, const Schedule *schedule,
               const Findings *findings, HazardKind kind, Schedule *shown) {
    if (ends_badly(findings))
        return false;
    const RaceGroup *group = &findings->races.items[0];
    size_t tried = group->races.count < MOST_RACES_TRIED ? group->races.count : MOST_RACES_TRIED;
    bool has_wrong_order = race_is_in_wrong_order(&group->races.items[0], kind);
    bool has_harm = false;
    Attempt attempt = {.machine = machine, .options = options, .original = schedule};
    size_t steps = 0;
    shown->count = 0;
    for (size_t i = 0; i < tried * RELEASES && steps < STEP_BUDGET && !has_harm; i++) {
        run_held(&attempt, &group->races.items[i / RELEASES * group->races.count / tried],
                 (Release)(i % RELEASES));
        steps += attempt.trail.count;
        if (!shows_same_race(&attempt.findings, findings))
            continue;
        has_harm = ends_badly(&attempt.findings);
        const Race *first = &attempt.findings.races.items[0].races.items[0];
        if (has_harm || (!has_wrong_order && race_is_in_wrong_order(first, kind))) {
            has_wrong_order = true;
            keep(&attempt, shown);
        }
    }
    findings_free(&attempt.findings);
    VECTOR_FREE(&attempt.trail);
    return shown->count > 0;
}
