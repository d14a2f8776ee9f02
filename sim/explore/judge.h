/* Picks, among the executions that a search visits, the one to report. */
#ifndef SIM_EXPLORE_JUDGE_H
#define SIM_EXPLORE_JUDGE_H

#include "sim/explore/outcomes.h"
#include "sim/explore/search.h"

/* What is wrong with an execution, mildest first. */
typedef enum Suspicion {
    SUSPECT_NOTHING,
    SUSPECT_OUTPUTS, /* they differ from those of `first` */
    SUSPECT_FAULT,   /* or a hang */
    SUSPECT_RACE,
} Suspicion;

typedef struct Judge {
    SearchLimits *limits;
    bool lists_outcomes; /* then no hazard ends the search */

    Suspicion suspicion;
    Schedule first, suspect;
    Key first_outcome;
    uint64_t first_pass; /* 0 before there is a first */
    Outcomes outcomes;
    bool saw_plain_race;
} Judge;

/* A SearchPlan's `visit`. */
bool judge_execution(void *judge, const Execution *execution);
/* Forgets every execution, and frees what was kept of them. */
void judge_clear(Judge *judge);

#endif
