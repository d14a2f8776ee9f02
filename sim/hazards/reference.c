#include "sim/hazards/reference.h"

void schedule_copy(Schedule *copy, const Schedule *schedule) {
    copy->count = 0;
    for (size_t i = 0; i < schedule->count; i++)
        VECTOR_PUSH(copy, schedule->items[i]);
}

void take_step(Machine *machine, Schedule *trail, Step step) {
    VECTOR_PUSH(trail, step);
    machine_take(machine, step);
}

bool take_natural_step(Machine *machine, Schedule *trail, ActorId actor) {
    Offer offer;
    if (!machine_offer(machine, actor, &offer))
        return false;
    take_step(machine, trail, (Step){actor, offer.natural_choice});
    return true;
}

void requeue_all(Machine *machine) {
    Offer offer;
    for (ActorId actor = 1; actor < machine_actor_limit(machine); actor++)
        if (machine_offer(machine, actor, &offer))
            machine_requeue(machine, actor);
}

void run_reference(Machine *machine, Schedule *trail) {
    requeue_all(machine);
    for (ActorId actor = 0; (actor = machine_next_ready(machine));)
        take_natural_step(machine, trail, actor);
}

bool has_possible_step(Machine *machine) {
    Offer offer;
    for (ActorId actor = 1; actor < machine_actor_limit(machine); actor++)
        if (machine_offer(machine, actor, &offer))
            return true;
    return false;
}

bool has_alternative(Machine *machine, Step step, Alternatives *scratch) {
    machine_alternatives(machine, step.actor, scratch);
    for (size_t i = 0; i < scratch->count; i++)
        if (scratch->items[i].choice == step.choice)
            return true;
    return false;
}
