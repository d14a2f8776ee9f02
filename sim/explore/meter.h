/* One line on standard error that shows how far a long search has got. */
#ifndef SIM_EXPLORE_METER_H
#define SIM_EXPLORE_METER_H

#include "sim/explore/marks.h"

/* A zeroed one shows nothing. */
typedef struct Meter {
    double started_s, due_s;
    bool is_on, is_shown;
} Meter;

/* It stays off unless standard error is a terminal. */
void meter_start(Meter *meter);
bool meter_is_due(const Meter *meter);
/* `samples` is how many were asked for, or 0. */
void meter_show(Meter *meter, Tally work, uint64_t samples, uint32_t workers);
void meter_stop(Meter *meter);

#endif
