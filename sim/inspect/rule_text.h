/* Lines that a user can paste into a rules file, to settle a finding. */
#ifndef SIM_INSPECT_RULE_TEXT_H
#define SIM_INSPECT_RULE_TEXT_H

#include "report/report.h"
#include "traces/workload/workload.h"

/* Null if no argument is unsure. */
const char *rules_for_accesses(Pool *pool, const Workload *workload, const MemoryAccess *first,
                               const MemoryAccess *second);
const char *rules_for_suppression(Pool *pool, HazardKind kind, const Activity *call);

#endif
