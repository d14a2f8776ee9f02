/* Shares the cores and the time among the mutants. */
#ifndef SIM_MUTATE_DOCKET_H
#define SIM_MUTATE_DOCKET_H

#include "sim/mutate/mutants.h"

typedef struct Docket {
    const Program *program;
    Proof proof;
    const Report *original;
    CheckOptions check; /* but for its time limit */
    size_t jobs;
    double budget_s;   /* for each mutant, unless there is a deadline */
    double deadline_s; /* for all; 0 if there is none */
} Docket;

/* Rules on every mutant, and on those that it appends for each route to a needed call. */
void try_mutants(const Docket *docket, Mutants *mutants);

#endif
