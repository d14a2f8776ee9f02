/* A warp's bulk copies. */
#ifndef SIM_MACHINE_BULK_H
#define SIM_MACHINE_BULK_H

#include "sim/machine/state.h"

/* A warp that returns passes on the copies that it has waited for. The others stay in flight. */
void publish_bulk_copies(Machine *machine, Agent *agent);

#endif
