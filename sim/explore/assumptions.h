/* What a clean verdict rests on. */
#ifndef SIM_EXPLORE_ASSUMPTIONS_H
#define SIM_EXPLORE_ASSUMPTIONS_H

#include "report/report.h"
#include "sim/machine/machine.h"

/* Those that the machine's executions so far have relied on. */
void report_assumptions(Report *report, const Machine *machine);

#endif
