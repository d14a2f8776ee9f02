/* The actors that are ready, as a binary heap: the lowest turn goes first. */
#ifndef SIM_EXPLORE_RUN_QUEUE_H
#define SIM_EXPLORE_RUN_QUEUE_H

#include "sim/machine/machine.h"

typedef struct Ticket {
    uint64_t turn;
    ActorId actor;
} Ticket;

typedef VECTOR(Ticket) RunQueue;

void run_queue_push(RunQueue *queue, Ticket ticket);
/* Position 0 holds the lowest turn. Any other may be taken only while all turns are equal. */
ActorId run_queue_take(RunQueue *queue, size_t position);

#endif
