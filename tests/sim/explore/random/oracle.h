/* All that a program can do, found by the explorer or by brute force. */
#ifndef TESTS_SIM_EXPLORE_RANDOM_ORACLE_H
#define TESTS_SIM_EXPLORE_RANDOM_ORACLE_H

#include "sim/machine/machine.h"

typedef struct Behaviour {
    bool has_hazard; /* the search stops there, so the outcomes then say nothing */
    bool is_too_large;
    bool used_symmetry, is_refused;
    bool parks_wrongly; /* a spin loop was taken for stuck, and more polls would have ended it */
    Map outcomes;
    Key outcome_sum;
    uint64_t executions;
} Behaviour;

/* Stands for the set of outputs that the execution has declared. */
Key outcome_of(const Machine *machine);

Behaviour behaviour_by_explorer(Machine *machine, bool orders_sc_fences);

typedef struct BruteForce {
    bool permutes_hosts; /* or else only the steps of warps and engines are */
    bool skips_known_states;
    uint64_t most_steps;
} BruteForce;

/* Every order of the steps, with every alternative. */
Behaviour behaviour_by_brute_force(Machine *machine, BruteForce how);

#endif
