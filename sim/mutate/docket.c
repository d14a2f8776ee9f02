#include "sim/mutate/docket.h"

#include "base/interrupt.h"
#include "base/process.h"
#include "base/stopwatch.h"

#include <math.h>
#include <poll.h>
#include <unistd.h>

enum { MOST_JOBS = 256, POLL_MILLISECONDS = 200 };

/* A mutant starts afresh, so a further trial is worth it only with much more time. */
static const double LEAST_GROWTH = 1.5;

typedef struct Running {
    Trial trial;
    size_t mutant;
} Running;

typedef struct Round {
    const Docket *docket;
    Mutants *mutants;
    size_t jobs;
    Running running[MOST_JOBS];
    size_t running_count;
    bool shows_progress;
} Round;

static size_t count_open(const Mutants *mutants, size_t first) {
    size_t count = 0;
    for (size_t i = first; i < mutants->count; i++)
        count += mutants->items[i].ruling.is_out_of_time;
    return count;
}

/* What one mutant leaves of its share goes to the later ones. */
static double budget_for(const Round *round, size_t mutant) {
    if (round->docket->deadline_s == 0)
        return round->docket->budget_s;
    double turns = ceil((double)count_open(round->mutants, mutant) / (double)round->jobs);
    return (round->docket->deadline_s - seconds_now()) / turns;
}

static bool start(Round *round, size_t index) {
    Mutant *mutant = &round->mutants->items[index];
    if (!mutant->ruling.is_out_of_time || interrupt_is_pending())
        return false;
    double budget_s = budget_for(round, index);
    if (budget_s <= LEAST_GROWTH * mutant->budget_s)
        return false;
    const Docket *docket = round->docket;
    Charge charge = {.program = docket->program,
                     .original = docket->original,
                     .proof = docket->proof,
                     .weakening = &mutant->weakening,
                     .orders_memory = mutant->weakening.kind != WEAKENING_DROP ||
                                      mutant->call->primitive->op == OP_FENCE,
                     .options = docket->check};
    mutant->budget_s = charge.options.time_limit_s = budget_s;
    Running *running = &round->running[round->running_count];
    running->mutant = index;
    round->running_count += trial_start(&charge, &running->trial, &mutant->ruling);
    return true;
}

static void finish(Round *round, size_t position, bool has_ended) {
    Running running = round->running[position];
    round->running[position] = round->running[--round->running_count];
    Mutant *mutant = &round->mutants->items[running.mutant];
    trial_finish(&running.trial, has_ended, &mutant->ruling);
    if (mutant->ruling.need == NEED_NEEDED && !mutant->weakening.has_callers)
        add_route_mutants(round->mutants, running.mutant);
}

static void wait_a_while(Round *round) {
    struct pollfd pipes[MOST_JOBS];
    for (size_t i = 0; i < round->running_count; i++)
        pipes[i] = (struct pollfd){.fd = round->running[i].trial.pipe, .events = POLLIN};
    (void)poll(pipes, round->running_count, POLL_MILLISECONDS);
    for (size_t i = round->running_count; i-- > 0;)
        if (pipes[i].revents || interrupt_is_pending() ||
            seconds_now() > round->running[i].trial.deadline_s)
            finish(round, i, pipes[i].revents != 0);
    if (round->shows_progress)
        (void)fprintf(stderr, "\rmutate: %zu of %zu weakenings done\033[K",
                      round->mutants->count - count_open(round->mutants, 0), round->mutants->count);
}

/* Returns whether any mutant was tried. */
static bool run_round(Round *round) {
    bool has_tried = false;
    for (size_t next = 0; next < round->mutants->count || round->running_count;) {
        if (next < round->mutants->count && round->running_count < round->jobs)
            has_tried |= start(round, next++);
        else
            wait_a_while(round);
    }
    return has_tried;
}

void try_mutants(const Docket *docket, Mutants *mutants) {
    Round round = {.docket = docket,
                   .mutants = mutants,
                   .jobs = docket->jobs < MOST_JOBS ? docket->jobs : MOST_JOBS,
                   .shows_progress = process_can_show_progress()};
    while (run_round(&round))
        continue;
    for (size_t i = 0; interrupt_is_pending() && i < mutants->count; i++)
        if (mutants->items[i].ruling.is_out_of_time)
            mutants->items[i].ruling = ruling_interrupted();
    if (round.shows_progress)
        (void)fputs("\r\033[K", stderr);
}
