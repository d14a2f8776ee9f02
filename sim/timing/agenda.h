/*
 * What is due and when. Equal times come out in the order they went in. Ranks in step make many of
 * those, so the binary heap holds batches: lists of appointments for one time.
 */
#ifndef SIM_TIMING_AGENDA_H
#define SIM_TIMING_AGENDA_H

#include "base/vector.h"

#include <stdint.h>

typedef struct Appointment {
    double time_s;
    uint64_t tag;
} Appointment;

typedef struct AgendaEntry {
    uint64_t tag;
    size_t next; /* in its batch, or among the unused. Entries are numbered from 1. */
} AgendaEntry;

typedef struct AgendaBatch {
    double time_s;
    uint64_t sequence;
    size_t first;
} AgendaBatch;

/* The end of the newest batch for a time. */
typedef struct AgendaTail {
    double time_s;
    size_t last;
} AgendaTail;

enum { AGENDA_TAIL_BITS = 8 };

/* A zeroed Agenda is empty. */
typedef struct Agenda {
    VECTOR(AgendaBatch) heap;
    VECTOR(AgendaEntry) entries;
    size_t first_unused;
    uint64_t batches;
    AgendaTail tails[1 << AGENDA_TAIL_BITS]; /* by hash; a collision only starts a new batch */
} Agenda;

void agenda_add(Agenda *agenda, double time_s, uint64_t tag);
/* Infinite when the agenda is empty. */
double agenda_next_time(const Agenda *agenda);
/* The agenda must not be empty. */
Appointment agenda_take(Agenda *agenda);
void agenda_free(Agenda *agenda);

#endif
