/* One execution drawn at random, with the machine's races held against the naive ones. */
#ifndef TESTS_SIM_EXPLORE_RANDOM_WALK_H
#define TESTS_SIM_EXPLORE_RANDOM_WALK_H

#include "base/random.h"
#include "sim/machine/machine.h"

typedef struct Walk {
    EventLog log;
    bool has_race;
    bool has_hazard;  /* a fault of any kind, or agents left waiting */
    bool is_finished; /* or else a loop may have polled until the walk gave up */
} Walk;

/* False, with the reason appended, if the two disagree. The caller frees the log. */
bool walk_agrees(Machine *machine, Random *random, Walk *walk, Text *reason);

#endif
