/* Finds the races of one execution by comparing every pair of accesses. */
#ifndef TESTS_SIM_EXPLORE_NAIVE_JUDGE_H
#define TESTS_SIM_EXPLORE_NAIVE_JUDGE_H

#include "tests/sim/explore/naive/rules.h"

typedef struct Race {
    int earlier, later;
    Place place;
} Race;

typedef VECTOR(Race) Races;

typedef struct Judgement {
    int judged;            /* events; it stops at a race on an atomic word, or in a cut barrier */
    const char *objection; /* to the event after those, or null */
    Races races;           /* in order of their later access */
} Judgement;

/* `offered` has, for each event, the choice_bit of every alternative that the step had. */
Judgement judge_naively(const Program *program, const Event *events, int count,
                        const uint64_t *offered);

#endif
