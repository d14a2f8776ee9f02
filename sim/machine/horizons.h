/*
 * A list of posts or of atomic writes grows for as long as nothing overwrites its place. An agent
 * that has gone through one leaves a horizon: "whoever is ordered after this step of mine has
 * nothing to do for the entries up to here". The next such agent stops there.
 *
 * No entry is forgotten, so no race can be lost. And only steps that would change nothing are
 * skipped, as long as having nothing to do depends only on what a view covers, and stays true of
 * any larger view. Fingerprints therefore leave horizons out.
 */
#ifndef SIM_MACHINE_HORIZONS_H
#define SIM_MACHINE_HORIZONS_H

#include "sim/machine/clock.h"

/* A horizon is not worth keeping for fewer entries. */
enum { HORIZON_LEAST_GAIN = 2 };

typedef struct Horizon {
    Epoch epoch;
    int64_t topic; /* the kind of work, where a list has several */
    uint32_t position;
} Horizon;

/* The latest of each slot and topic. */
typedef LIST(Horizon) Horizons;

/* The furthest that holds for the view; 0 if none does. */
uint32_t horizon_for(const Horizons *horizons, int64_t topic, const View *view);
void horizon_set(Heap *heap, Horizons *horizons, Horizon horizon);

#endif
