/* Visits the executions that the sampler draws, in the order of their indices. */
#include "sim/explore/sampler.h"
#include "sim/explore/worker.h"

typedef struct Sampling {
    Worker worker;
    Sampler *sampler;
    uint64_t next_in_order; /* the leader has seen or skipped all before it */
} Sampling;

static bool draw(Sampling *sampling, uint64_t index) {
    Worker *worker = &sampling->worker;
    worker_restart(worker, NULL);
    sampler_begin(sampling->sampler, worker->plan->seed, index);
    for (Step step; sampler_next(sampling->sampler, &step);)
        if (!worker_take(worker, step))
            return false;
    return true;
}

static Mark mark_of(const Sampling *sampling, uint64_t index) {
    return marks_find(sampling->worker.ledger->marks, key_of_word(index));
}

static bool close_sample(Worker *worker, uint64_t index, Mark mark) {
    Tally work = worker->open;
    worker->open = (Tally){0};
    return worker_mark(worker, key_of_word(index), mark, work, NULL);
}

/* Out of order, so nothing is judged. */
static bool scout(Sampling *sampling, uint64_t index) {
    Worker *worker = &sampling->worker;
    if (mark_of(sampling, index) != MARK_NONE)
        return true;
    if (!draw(sampling, index))
        return false;
    bool is_old = worker_saw_nothing_new(worker);
    is_old &= !worker_relied_on_more(worker);
    return close_sample(worker, index, is_old ? MARK_DONE : MARK_NOTABLE);
}

static bool visit_next(Sampling *sampling) {
    uint64_t index = sampling->next_in_order++;
    return mark_of(sampling, index) == MARK_DONE ||
           (draw(sampling, index) && worker_visit(&sampling->worker) &&
            close_sample(&sampling->worker, index, MARK_DONE));
}

/* Each worker has every so-manyth index. The leader scouts its own until the next in order is in.
 */
static void lead(Sampling *sampling) {
    Worker *worker = &sampling->worker;
    uint64_t samples = worker->plan->samples;
    uint64_t own = 0;
    for (bool goes_on = true; goes_on && sampling->next_in_order < samples;) {
        uint64_t workers = worker->crew ? worker->crew->size : 1;
        while (own < sampling->next_in_order || own % workers != 0)
            own++;
        if (workers == 1 || own == sampling->next_in_order || own >= samples ||
            mark_of(sampling, sampling->next_in_order) >= MARK_NOTABLE)
            goes_on = visit_next(sampling);
        else
            goes_on = scout(sampling, own++);
    }
}

SearchResult search_samples(Machine *machine, const SearchPlan *plan) {
    Sampling sampling = {.sampler = sampler_create(machine)};
    worker_lead(&sampling.worker, machine, plan);
    lead(&sampling);
    sampler_free(sampling.sampler);
    return worker_leave(&sampling.worker);
}

void search_help_with_samples(Machine *machine, const SearchPlan *plan, Ledger *ledger,
                              uint32_t number) {
    Sampling sampling = {.sampler = sampler_create(machine)};
    worker_help(&sampling.worker, machine, plan, ledger, number);
    for (uint64_t index = number; index < plan->samples && scout(&sampling, index);)
        index += plan->crew->size;
    sampler_free(sampling.sampler);
    worker_leave(&sampling.worker);
}
