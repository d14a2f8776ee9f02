/* Holds the machine and the search against their oracles, on one numbered random program. */
#ifndef TESTS_SIM_EXPLORE_RANDOM_COMPARE_H
#define TESTS_SIM_EXPLORE_RANDOM_COMPARE_H

#include "tests/sim/explore/random/author.h"

enum { FAMILIES = 9 };

typedef enum TallyFigure {
    WITH_HAZARD,
    CLEAN,
    WITH_SEVERAL_OUTCOMES, /* of the clean ones */
    TOO_LARGE,             /* for brute force; the other oracles still apply */
    NEEDED_FINGERPRINTS,   /* brute force ended only by skipping known states */
    USED_SYMMETRY,
    WALKS,
    WALKS_WITH_RACE,
    BRUTE_FORCE_EXECUTIONS,
    EXPLORER_EXECUTIONS,
    FIGURES
} TallyFigure;

typedef struct Tally {
    uint64_t figures[FIGURES];
    bool has_run[OPERATION_COUNT], has_enqueued[OPERATION_COUNT];
} Tally;

/* The loaded interpreters. A zeroed one has none yet. */
typedef struct Bench {
    Program *loaded[FAMILIES];
} Bench;

const Family *family_of(uint64_t seed);
/* False, with the disagreement and the program appended to `reason`, if an oracle objects. */
bool program_agrees(Bench *bench, uint64_t seed, Tally *tally, Text *reason);
void bench_free(Bench *bench);

void tally_describe(const Tally *tally, Text *text);

#endif
