/* Whether a job's traces have something for each of a what-if's changes to act on. */
#ifndef SIM_REPLAY_CHANGES_FIT_H
#define SIM_REPLAY_CHANGES_FIT_H

#include "report/report.h"
#include "sim/replay/structure.h"
#include "sim/timing/what_if.h"

/* Fails if a change finds nothing to act on. */
bool changes_fit(const Structure *structure, const WhatIf *what_if, Error *error);
/* `compute` and `bandwidth` name nothing that could be mistyped, so they fit any trace. */
void changes_note_idle(const Structure *structure, const WhatIf *what_if, Report *report);

#endif
