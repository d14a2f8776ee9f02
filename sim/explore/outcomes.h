/* The distinct sets of outputs that executions end with. */
#ifndef SIM_EXPLORE_OUTCOMES_H
#define SIM_EXPLORE_OUTCOMES_H

#include "sim/hazards/findings.h"

/* A zeroed one is empty. */
typedef struct Outcomes {
    Map known;
    VECTOR(Outputs) sets;
} Outcomes;

/* Equal for equal sets of outputs, in whatever order they were declared. */
Key outcome_key(const Machine *machine);

void outcomes_add(Outcomes *outcomes, const Machine *machine);
/* Lists them in order of their values, which no schedule or seed changes. */
void outcomes_report(Outcomes *outcomes, bool are_complete, Report *report);
void outcomes_free(Outcomes *outcomes);

#endif
