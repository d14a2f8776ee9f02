/* Visits the executions that the sampler draws. */
#include "sim/explore/sampler.h"
#include "sim/explore/search.h"
#include "sim/hazards/reference.h"

typedef struct Sampling {
    Machine *machine;
    Sampler *sampler;
    uint64_t seed;
    Execution execution;
    Schedule trail;
} Sampling;

static void on_fault(void *context, const Fault *fault) {
    execution_note_fault(&((Sampling *)context)->execution, fault);
}

static SearchEnd run_sample(Sampling *sampler, const SearchPlan *plan, SearchResult *result) {
    Observer observer = {.context = sampler, .fault = on_fault};
    machine_restart(sampler->machine, &plan->machine, &observer);
    sampler->trail.count = 0;
    sampler->execution = (Execution){.machine = sampler->machine, .trail = &sampler->trail};
    sampler_begin(sampler->sampler, sampler->seed, result->executions);
    for (Step step; sampler_next(sampler->sampler, &step);) {
        take_step(sampler->machine, &sampler->trail, step);
        if (search_is_late(&plan->limits, ++result->steps))
            return SEARCH_OUT_OF_TIME;
    }
    result->executions++;
    sampler->execution.steps = result->steps;
    return plan->visit(plan->context, &sampler->execution) ? SEARCH_EXHAUSTED : SEARCH_STOPPED;
}

SearchResult search_samples(Machine *machine, const SearchPlan *plan, uint64_t samples,
                            uint64_t seed) {
    Sampling sampler = {.machine = machine, .sampler = sampler_create(machine), .seed = seed};
    SearchResult result = {0};
    while (result.end == SEARCH_EXHAUSTED && result.executions < samples) {
        bool is_spent = plan->limits.executions && result.executions >= plan->limits.executions;
        result.end = is_spent ? SEARCH_OUT_OF_EXECUTIONS : run_sample(&sampler, plan, &result);
    }
    VECTOR_FREE(&sampler.trail);
    sampler_free(sampler.sampler);
    return result;
}
