#include "sim/hardware/performance.h"

#include "sim/hazards/reference.h"

typedef struct Candidate {
    ActorId actor;
    double due;
    const Event *logged;
    bool is_passed_over; /* for the step that is being picked */
} Candidate;

typedef struct Stage {
    Machine *machine;
    Lineup *lineup;
    VECTOR(Candidate) candidates;
    Alternatives alternatives;
} Stage;

static void drop_candidate(Stage *stage, Candidate *candidate) {
    *candidate = stage->candidates.items[--stage->candidates.count];
}

static void forget_actor(Stage *stage, ActorId actor) {
    for (size_t i = stage->candidates.count; i-- > 0;)
        if (stage->candidates.items[i].actor == actor)
            drop_candidate(stage, &stage->candidates.items[i]);
}

static void gather_candidates(Stage *stage) {
    Offer offer;
    for (Candidate next = {0}; (next.actor = machine_next_ready(stage->machine));) {
        forget_actor(stage, next.actor);
        machine_offer(stage->machine, next.actor, &offer);
        next.due = lineup_due(stage->lineup, &offer, &next.logged);
        VECTOR_PUSH(&stage->candidates, next);
    }
}

static Candidate *earliest_candidate(const Stage *stage) {
    Candidate *earliest = NULL;
    for (size_t i = 0; i < stage->candidates.count; i++) {
        Candidate *candidate = &stage->candidates.items[i];
        if (!candidate->is_passed_over && (!earliest || candidate->due < earliest->due))
            earliest = candidate;
    }
    return earliest;
}

/* An atomic's choice 0 is the newest value. A wait that this does not satisfy has to wait on. */
static bool choose(Stage *stage, const Candidate *candidate, const Offer *offer, bool insists,
                   Step *step) {
    bool is_atomic = operation_is_atomic(offer->op) || offer->op == OP_DELIVER_SIGNAL;
    bool is_logged = candidate->logged && candidate->logged->op == offer->op;
    *step = (Step){candidate->actor, is_logged ? candidate->logged->choice : offer->natural_choice};
    if (is_atomic)
        step->choice = 0;
    if (has_alternative(stage->machine, *step, &stage->alternatives))
        return true;
    step->choice = offer->natural_choice;
    return !is_atomic && !insists;
}

static bool pick_step(Stage *stage, bool insists, Step *step) {
    for (size_t i = 0; i < stage->candidates.count; i++)
        stage->candidates.items[i].is_passed_over = false;
    Offer offer;
    for (Candidate *candidate = NULL; (candidate = earliest_candidate(stage));) {
        if (!machine_offer(stage->machine, candidate->actor, &offer))
            drop_candidate(stage, candidate);
        else if (choose(stage, candidate, &offer, insists, step))
            return true;
        else
            candidate->is_passed_over = true;
    }
    return false;
}

static bool goes_on_with_piece(const Offer *taken, const Offer *next) {
    if (!agent_name_equal(&taken->agent, &next->agent) || taken->call != next->call)
        return false;
    if (operation_is_plain(taken->op))
        return operation_is_plain(next->op);
    return operation_is_engine(taken->op) && taken->engine != ENGINE_MESSAGES &&
           operation_is_engine(next->op);
}

static void take_piece(Stage *stage, Step step) {
    Offer taken, next;
    machine_offer(stage->machine, step.actor, &taken);
    lineup_note_taken(stage->lineup, &taken);
    forget_actor(stage, step.actor);
    machine_take(stage->machine, step);
    while (machine_offer(stage->machine, step.actor, &next) && goes_on_with_piece(&taken, &next))
        machine_take(stage->machine, (Step){step.actor, 0});
}

static void log_what_never_happens(Machine *machine, EventLog *log) {
    for (ActorId actor = 1; actor < machine_actor_limit(machine); actor++) {
        Event event;
        if (!machine_peek(machine, actor, &event, NULL))
            continue;
        event.timed_out = true;
        VECTOR_PUSH(&log->events, event);
    }
}

void perform_by_lineup(Performance *performance, Machine *machine, const MachineOptions *options,
                       Lineup *lineup) {
    Stage stage = {.machine = machine, .lineup = lineup};
    findings_begin(&performance->findings, machine, options, &performance->log);
    for (Step step;;) {
        gather_candidates(&stage);
        if (!pick_step(&stage, true, &step) && !pick_step(&stage, false, &step))
            break;
        take_piece(&stage, step);
    }
    findings_end(&performance->findings, machine);
    performance->hangs = !machine_finished(machine) && !machine_halted(machine);
    if (performance->hangs)
        log_what_never_happens(machine, &performance->log);
    VECTOR_FREE(&stage.candidates);
    VECTOR_FREE(&stage.alternatives);
}

void perform_schedule(Performance *performance, Machine *machine, const MachineOptions *options,
                      const Schedule *schedule) {
    findings_of_schedule(&performance->findings, machine, options, schedule, &performance->log);
    performance->hangs = performance->findings.waiters.count > 0;
}

void performance_free(Performance *performance) {
    event_log_free(&performance->log);
    findings_free(&performance->findings);
}
