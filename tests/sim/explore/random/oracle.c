#include "tests/sim/explore/random/oracle.h"

#include "sim/explore/search.h"

Key outcome_of(const Machine *machine) {
    size_t count = 0;
    const Output *outputs = machine_outputs(machine, &count);
    Key outcome = {0};
    for (size_t i = 0; i < count; i++) {
        int64_t facts[] = {outputs[i].name[0], outputs[i].rank, outputs[i].index, outputs[i].value};
        outcome.low += key_of_bytes(facts, sizeof facts).low;
    }
    return outcome;
}

static bool note_execution(Behaviour *behaviour, const Machine *machine, bool has_fault) {
    behaviour->executions++;
    behaviour->has_hazard |= has_fault || !machine_finished(machine);
    Key outcome = outcome_of(machine);
    bool is_new = false;
    map_insert(&behaviour->outcomes, outcome, &is_new);
    if (is_new)
        behaviour->outcome_sum.low += key_of_bytes(&outcome, sizeof outcome).low;
    return !behaviour->has_hazard;
}

static bool visit(void *context, const Execution *execution) {
    return note_execution(context, execution->machine, execution->has_fault);
}

Behaviour behaviour_by_explorer(Machine *machine, bool orders_sc_fences) {
    Behaviour behaviour = {0};
    SearchResult result =
        search_all(machine, &(SearchPlan){.machine.orders_sc_fences = orders_sc_fences,
                                          .context = &behaviour,
                                          .visit = visit});
    behaviour.used_symmetry = result.branching.fan_in.kind == FAN_IN_ROTATES;
    behaviour.is_refused = result.end == SEARCH_REFUSED;
    return behaviour;
}

typedef struct Enumeration {
    Machine *machine;
    BruteForce how;
    Behaviour behaviour;
    Map visited;
    uint64_t steps;
    bool has_fault;
} Enumeration;

static void on_fault(void *context, const Fault *fault) {
    (void)fault;
    ((Enumeration *)context)->has_fault = true;
}

/* These touch nothing that another agent could race for. */
static bool is_bookkeeping(const Enumeration *enumeration, const Offer *offer) {
    bool is_main_thread = offer->agent.kind == AGENT_HOST && offer->agent.launch == 0;
    return ((offer->op == OP_START || offer->op == OP_EXIT) &&
            !machine_program(enumeration->machine)->multiprocessors) ||
           offer->op == OP_OUTPUT || offer->op == OP_COMPUTE || is_main_thread ||
           (offer->agent.kind == AGENT_STREAM && !enumeration->how.permutes_hosts);
}

static void list_steps(Enumeration *enumeration, Schedule *steps) {
    Machine *machine = enumeration->machine;
    Alternatives alternatives = {0};
    Offer offer;
    for (ActorId actor = 1; actor < machine_actor_limit(machine); actor++) {
        if (!machine_offer(machine, actor, &offer))
            continue;
        if (is_bookkeeping(enumeration, &offer)) {
            machine_take(machine, (Step){actor, 0});
            steps->count = actor = 0;
            continue;
        }
        machine_alternatives(machine, actor, &alternatives);
        for (size_t i = 0; i < alternatives.count; i++)
            VECTOR_PUSH(steps, (Step){actor, alternatives.items[i].choice});
    }
    VECTOR_FREE(&alternatives);
}

/* Brute force shares the parking of spin loops, so it lets them poll on at what looks like a hang.
 */
static bool more_polls_get_anywhere(Machine *machine) {
    enum { POLLS = 16 };
    uint64_t effects = machine_progress(machine).effects;
    Offer offer;
    machine_allow_futile_polls(machine, true);
    for (ActorId actor = 1; actor < machine_actor_limit(machine); actor++)
        for (int i = 0; i < POLLS && machine_offer(machine, actor, &offer); i++)
            machine_take(machine, (Step){actor, offer.natural_choice});
    return machine_progress(machine).effects > effects;
}

static bool is_known(Enumeration *enumeration) {
    bool is_new = true;
    if (enumeration->how.skips_known_states && !enumeration->has_fault)
        map_insert(&enumeration->visited, machine_fingerprint(enumeration->machine), &is_new);
    return !is_new;
}

static bool enumerate(Enumeration *enumeration) {
    Machine *machine = enumeration->machine;
    Behaviour *behaviour = &enumeration->behaviour;
    Schedule steps = {0};
    Snapshot snapshot = {0};
    list_steps(enumeration, &steps);
    behaviour->is_too_large = ++enumeration->steps > enumeration->how.most_steps;
    bool goes_on = (steps.count || note_execution(behaviour, machine, enumeration->has_fault)) &&
                   !behaviour->is_too_large;
    if (!steps.count && behaviour->has_hazard && !enumeration->has_fault)
        behaviour->parks_wrongly = more_polls_get_anywhere(machine);
    if (steps.count > 1 && is_known(enumeration))
        steps.count = 0;
    if (steps.count > 1)
        machine_save(machine, &snapshot);
    for (size_t i = 0; i < steps.count && goes_on; i++) {
        if (i > 0)
            machine_restore(machine, &snapshot);
        machine_take(machine, steps.items[i]);
        goes_on = enumerate(enumeration);
    }
    free(snapshot.bytes);
    VECTOR_FREE(&steps);
    return goes_on;
}

Behaviour behaviour_by_brute_force(Machine *machine, BruteForce how) {
    Enumeration enumeration = {.machine = machine, .how = how};
    Observer observer = {.context = &enumeration, .fault = on_fault};
    machine_restart(machine, &(MachineOptions){.orders_sc_fences = true}, &observer);
    enumerate(&enumeration);
    map_free(&enumeration.visited);
    return enumeration.behaviour;
}
