/* A finished sweep as a report. docs/what-if.md describes the fields. */
#ifndef SIM_SWEEP_SUMMARY_H
#define SIM_SWEEP_SUMMARY_H

#include "sim/sweep/tables.h"

/* Adds the tables, and the gravest verdict of any run. Returns the table of points. */
const Table *sweep_summarise(const Sweep *sweep, const Figure *metric, Report *report);

#endif
