/*
 * The durations of probes, in a timed run of a protocol. A probe is the stretch between rank 0's
 * outputs `name[2 * round]` and `name[2 * round + 1]`.
 */
#ifndef SIM_CALIBRATE_PROBES_H
#define SIM_CALIBRATE_PROBES_H

#include "sim/machine/machine.h"
#include "sim/timing/platform.h"

typedef struct Probe {
    const char *name;                /* the log's */
    double usual_s, least_s, most_s; /* over the rounds */
    size_t rounds;
} Probe;

typedef VECTOR(Probe) Probes;

/* In the order of their first rounds. The caller frees the vector. */
Probes probes_in_log(const EventLog *log);
/* The same for one execution of the machine on the platform. */
bool probes_simulate(Machine *machine, const Platform *platform, Probes *probes, Error *error);

#endif
