/* The figures of a finished sweep: the one that it compares, and the tables of them all. */
#ifndef SIM_SWEEP_TABLES_H
#define SIM_SWEEP_TABLES_H

#include "sim/sweep/sweep.h"

/*
 * The figure to compare: that with the key `name`, or the time if that is null. If no point has
 * it, this sets the error and gives the time, so that the runs are not lost.
 */
bool sweep_metric(const Sweep *sweep, const char *name, Figure *metric, Pool *pool, Error *error);

/* Those of the points and of the thresholds. Returns the first. */
const Table *sweep_add_tables(const Sweep *sweep, const Figure *metric, Report *report);

#endif
