/* The mutants of a protocol: each has one call weakened by one notch. */
#ifndef SIM_MUTATE_MUTANTS_H
#define SIM_MUTATE_MUTANTS_H

#include "sim/mutate/census.h"
#include "sim/mutate/trial.h"

typedef struct Mutant {
    const Call *call;
    Weakening weakening;
    size_t whole;    /* for one that concerns one route, the index of the one for all routes */
    double budget_s; /* of its latest trial; 0 before the first */
    Ruling ruling;
} Mutant;

typedef VECTOR(Mutant) Mutants;

/* Appends those that weaken a call however it is reached, in the order of the source. */
void add_mutants(const Census *census, Mutants *mutants);
/* If the mutant's call is reached by several routes, appends the same weakening for each alone. */
void add_route_mutants(Mutants *mutants, size_t whole);

#endif
