#include "sim/explore/sampler.h"

#include "base/memory.h"
#include "base/random.h"

struct Sampler {
    Machine *machine;
    Random random;
    VECTOR(ActorId) ready;
    Alternatives alternatives;
};

Sampler *sampler_create(Machine *machine) {
    Sampler *sampler = allocate(1, sizeof *sampler);
    sampler->machine = machine;
    return sampler;
}

void sampler_free(Sampler *sampler) {
    VECTOR_FREE(&sampler->ready);
    VECTOR_FREE(&sampler->alternatives);
    free(sampler);
}

void sampler_begin(Sampler *sampler, uint64_t seed, uint64_t index) {
    sampler->random = (Random){mix_bits(mix_bits(seed) + index)};
    sampler->ready.count = 0;
}

bool sampler_next(Sampler *sampler, Step *step) {
    Machine *machine = sampler->machine;
    for (ActorId actor = 0; (actor = machine_next_ready(machine));)
        VECTOR_PUSH(&sampler->ready, actor);
    while (sampler->ready.count) {
        ActorId *drawn =
            &sampler->ready.items[random_below(&sampler->random, sampler->ready.count)];
        ActorId actor = *drawn;
        *drawn = sampler->ready.items[--sampler->ready.count];
        Offer offer;
        if (!machine_offer(machine, actor, &offer))
            continue;
        machine_alternatives(machine, actor, &sampler->alternatives);
        size_t pick = random_below(&sampler->random, sampler->alternatives.count);
        *step = (Step){actor, sampler->alternatives.items[pick].choice};
        return true;
    }
    return false;
}
