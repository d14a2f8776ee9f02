/* The small types that all parts of the machine's state use. */
#ifndef SIM_MACHINE_STATE_BASICS_H
#define SIM_MACHINE_STATE_BASICS_H

#include "sim/machine/clock.h"
#include "sim/machine/horizons.h"
#include "sim/machine/machine.h"

enum { SCOPES = CT_SYS + 1 };

/* Offer.object: the order of sequentially consistent fences, then those that objects.h numbers. */
enum { FENCE_ORDER_OBJECT = OBJECT_ALWAYS_CONTENDED + 1, FIRST_NUMBERED_OBJECT };

typedef struct Agent Agent;
typedef struct Post Post;
typedef struct Stream Stream;

/* Actors to look at again when something changes. One that no longer cares is harmless. */
typedef LIST(ActorId) Waiters;
typedef LIST(uint32_t) EventNumbers;

/* Where code runs, as far as scopes care. `block` is 0 off the GPU: on a host or a NIC. */
typedef struct Locality {
    int32_t rank;
    uint32_t block;
} Locality;

/* The union of what several actors knew when they reached some point, and their events there. */
typedef struct Gathering {
    View view;
    EventNumbers events;
} Gathering;

#endif
