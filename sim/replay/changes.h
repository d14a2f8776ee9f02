/* What a what-if does to a job's own work and to its recorded transfers. */
#ifndef SIM_REPLAY_CHANGES_H
#define SIM_REPLAY_CHANGES_H

#include "sim/replay/conditions.h"
#include "sim/replay/members.h"
#include "sim/replay/skew.h"

/* Whether a change means nothing to a recorded time, and so needs transfers timed by size. */
bool changes_need_platform(const WhatIf *what_if);

bool activity_is_named(const Activity *activity, const char *part_of_name);
bool activity_is_delayed(const Activity *activity, const CodeDelay *delay);
/* Whether the speed of compute decides how long the activity runs. */
bool activity_computes(const Structure *structure, uint32_t activity);
/* What to multiply the duration of such an activity by. */
double changes_stretch(const Structure *structure, const Conditions *conditions, uint32_t activity);
/* The factor of a recorded transfer's bandwidth: that of its slowest member. */
double changes_bandwidth(const Structure *structure, const WhatIf *what_if, const Meeting *meeting,
                         Members *scratch);
void changes_add_delays(Graph *graph, const Structure *structure, const Skew *skew,
                        const WhatIf *what_if);

#endif
