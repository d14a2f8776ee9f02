/* Helpers on this machine's cores. They are forked for each shift. */
#ifndef SIM_EXPLORE_LOCAL_CREW_H
#define SIM_EXPLORE_LOCAL_CREW_H

#include "sim/explore/crew.h"

/* Null if `jobs`, or the cores that this process may use, leave no room for a helper. */
Crew *local_crew_create(uint64_t jobs);
void local_crew_free(Crew *crew);

#endif
