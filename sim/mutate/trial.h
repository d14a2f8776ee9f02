/* Checks one mutant in a process of its own, so that nothing it does can harm the others. */
#ifndef SIM_MUTATE_TRIAL_H
#define SIM_MUTATE_TRIAL_H

#include "sim/explore/check.h"
#include "sim/machine/weakening.h"

#include <sys/types.h>

/* Small enough to cross a pipe in one piece. */
typedef struct Ruling {
    Need need;
    HazardKind hazard;
    bool is_out_of_time;
    char reason[2048]; /* as in ReportWeakening, or empty */
} Ruling;

typedef struct Charge {
    const Program *program;
    const Report *original; /* of the check of the program as it is */
    Proof proof;            /* likewise */
    const Weakening *weakening;
    bool orders_memory;   /* the change is to an order, a scope or a fence */
    CheckOptions options; /* with a time limit */
} Charge;

typedef struct Trial {
    pid_t process;
    int pipe;          /* readable once the trial has ended */
    double deadline_s; /* by which it should have stopped itself, with time to spare */
} Trial;

/* If no process can be started, returns false with the ruling. */
bool trial_start(const Charge *charge, Trial *trial, Ruling *ruling);
/* Ends the process, if it has not ended, and takes its ruling. */
void trial_finish(const Trial *trial, bool has_ended, Ruling *ruling);

/* For a mutant whose time ran out, or that got none. */
Ruling ruling_out_of_time(void);
Ruling ruling_interrupted(void);

#endif
