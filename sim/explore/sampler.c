#include "sim/explore/sampler.h"

#include "base/memory.h"
#include "sim/explore/habits.h"
#include "sim/explore/run_queue.h"

/* Samples take these in turn. In the three forms of PCT an actor keeps its turn until demoted. */
typedef enum Strategy {
    PCT_BY_ACTOR,
    PRIORITY_PER_STEP, /* POS, without its redrawing of the steps that race */
    PCT_BY_RANK,       /* so that whole ranks run ahead or fall behind */
    PCT_BY_ROLE,       /* the same warp, stream or engine is slow on every rank */
    UNIFORM,           /* relies on nothing that the machine says about which steps commute */
    STRATEGY_COUNT
} Strategy;

/* Random turns are below this, and the turns of demoted actors count up from it. */
static const uint64_t FIRST_DEMOTED = (uint64_t)1 << 63;

/* The length of an execution is not known beforehand, so the odds of a demotion span all scales. */
enum { LEAST_DEMOTION_BITS = 2, MOST_DEMOTION_BITS = 12 };

/*
 * Priorities are unfair, and an actor may be looping until another one runs. So each step costs
 * credit, a poll far more, and an actor that has none left is demoted and gets half as much again.
 */
enum { FIRST_CREDIT = 4096, LEAST_CREDIT = 16, LEAST_POLL_BITS = 4, MOST_POLL_BITS = 9 };

typedef struct Runner {
    uint64_t identity; /* tells apart the actors that have had this number; never 0 */
    uint64_t turn;
    int32_t credit, allowance;
    bool is_queued;
} Runner;

struct Sampler {
    Machine *machine;
    Random random;
    Strategy strategy;
    uint64_t salt, demotion_odds, demotions;
    int32_t poll_cost;
    VECTOR(Runner) runners; /* by actor */
    RunQueue queue;
    Habits habits;
};

Sampler *sampler_create(Machine *machine) {
    Sampler *sampler = allocate(1, sizeof *sampler);
    sampler->machine = machine;
    return sampler;
}

void sampler_free(Sampler *sampler) {
    VECTOR_FREE(&sampler->runners);
    VECTOR_FREE(&sampler->queue);
    VECTOR_FREE(&sampler->habits.alternatives);
    free(sampler);
}

static uint64_t draw_power_of_two(Random *random, unsigned least_bits, unsigned most_bits) {
    return (uint64_t)1 << (least_bits + random_below(random, most_bits - least_bits + 1));
}

void sampler_begin(Sampler *sampler, uint64_t seed, uint64_t index) {
    Random *random = &sampler->random;
    *random = (Random){mix_bits(mix_bits(seed) + index)};
    sampler->strategy = (Strategy)(index % STRATEGY_COUNT);
    sampler->salt = random_next(random);
    sampler->demotion_odds = draw_power_of_two(random, LEAST_DEMOTION_BITS, MOST_DEMOTION_BITS);
    sampler->poll_cost = (int32_t)draw_power_of_two(random, LEAST_POLL_BITS, MOST_POLL_BITS);
    habits_draw(&sampler->habits, random);
    sampler->demotions = sampler->runners.count = sampler->queue.count = 0;
}

static uint64_t combine(uint64_t hash, int64_t value) {
    return mix_bits(hash + 1) + (uint64_t)value;
}

static uint64_t role_of(const Offer *offer) {
    const AgentName *name = &offer->agent;
    uint64_t role = combine(name->kind, operation_is_engine(offer->op) ? 1 + offer->engine : 0);
    role = combine(role, name->kind == AGENT_HOST ? name->launch : name->stream);
    return combine(role, name->block * ((int64_t)1 << 32) + name->warp);
}

static uint64_t identity_of(const Offer *offer) {
    uint64_t agent = combine(combine(role_of(offer), offer->agent.rank), offer->agent.launch);
    return mix_bits(combine(agent, operation_is_engine(offer->op) ? offer->post : 0)) | 1;
}

/* The group decides the high half, and chance the order within the group. */
static uint64_t draw_turn(Sampler *sampler, const Offer *offer) {
    uint64_t turn = random_next(&sampler->random);
    if (sampler->strategy == PCT_BY_RANK || sampler->strategy == PCT_BY_ROLE) {
        uint64_t group =
            sampler->strategy == PCT_BY_RANK ? (uint64_t)offer->agent.rank : role_of(offer);
        turn = mix_bits(sampler->salt + group) << 32 | turn >> 32;
    }
    return turn % FIRST_DEMOTED;
}

static Runner *runner_of(Sampler *sampler, ActorId actor, const Offer *offer) {
    while (sampler->runners.count <= actor)
        VECTOR_PUSH(&sampler->runners, (Runner){0});
    Runner *runner = &sampler->runners.items[actor];
    uint64_t identity = identity_of(offer);
    if (runner->identity != identity)
        *runner = (Runner){.identity = identity,
                           .turn = draw_turn(sampler, offer),
                           .credit = FIRST_CREDIT,
                           .allowance = FIRST_CREDIT,
                           .is_queued = runner->is_queued};
    return runner;
}

static void demote(Sampler *sampler, Runner *runner) {
    runner->turn = FIRST_DEMOTED + sampler->demotions++;
}

static void enqueue(Sampler *sampler, ActorId actor, Runner *runner, const Offer *offer) {
    if (runner->credit <= 0) {
        runner->allowance = runner->allowance > LEAST_CREDIT ? runner->allowance / 2 : LEAST_CREDIT;
        runner->credit = runner->allowance;
        demote(sampler, runner);
    } else if (sampler->strategy == PRIORITY_PER_STEP) {
        runner->turn = draw_turn(sampler, offer);
    } else if (random_below(&sampler->random, sampler->demotion_odds) == 0) {
        demote(sampler, runner);
    }
    runner->is_queued = true;
    run_queue_push(&sampler->queue,
                   (Ticket){sampler->strategy == UNIFORM ? 0 : runner->turn, actor});
}

/* Whether the step tells its agent something that a loop could be waiting for. */
static bool may_be_poll(const Offer *offer) {
    switch (offer->op) {
    case OP_LOAD:
    case OP_FETCH_ADD:
    case OP_EXCHANGE:
    case OP_COMPARE_EXCHANGE:
    case OP_WAIT_FETCH:
    case OP_STREAM_QUERY:
    case OP_EVENT_QUERY:
    case OP_REQUEST_TEST:
    case OP_LOCK:
    case OP_TRY_POP:
    case OP_CHOOSE:
        return true;
    default:
        return offer->op == OP_READ && offer->object;
    }
}

static Step step_of(Sampler *sampler, ActorId actor, Runner *runner, const Offer *offer) {
    runner->credit -= may_be_poll(offer) ? sampler->poll_cost : 1;
    return (Step){actor, habits_choose(&sampler->habits, &sampler->random, sampler->machine, actor,
                                       offer, runner->allowance < FIRST_CREDIT)};
}

bool sampler_next(Sampler *sampler, Step *step) {
    Machine *machine = sampler->machine;
    bool is_uniform = sampler->strategy == UNIFORM;
    Offer offer;
    for (ActorId actor = 0; (actor = machine_next_ready(machine));) {
        if (!machine_offer(machine, actor, &offer))
            continue;
        Runner *runner = runner_of(sampler, actor, &offer);
        if (runner->is_queued)
            continue;
        /* A step with no object commutes with all others, so a priority would be wasted on it. */
        if (!offer.object && runner->credit > 0 && !is_uniform) {
            *step = step_of(sampler, actor, runner, &offer);
            return true;
        }
        enqueue(sampler, actor, runner, &offer);
    }
    while (sampler->queue.count) {
        size_t position = is_uniform ? random_below(&sampler->random, sampler->queue.count) : 0;
        ActorId actor = run_queue_take(&sampler->queue, position);
        Runner *runner = &sampler->runners.items[actor];
        runner->is_queued = false;
        if (machine_offer(machine, actor, &offer)) {
            *step = step_of(sampler, actor, runner, &offer);
            return true;
        }
    }
    return false;
}
