/* The synchronising calls in a protocol's text that no execution made. */
#ifndef SIM_MUTATE_UNREACHED_H
#define SIM_MUTATE_UNREACHED_H

#include "report/report.h"
#include "sim/mutate/census.h"

/* If the text cannot be read again, the report gets a note instead. */
void report_unreached_calls(const Census *census, Report *report);

#endif
