/* Numbers the things that steps can conflict over, and finds the conflicts that are not on words.
 */
#ifndef SIM_MACHINE_OBJECTS_H
#define SIM_MACHINE_OBJECTS_H

#include "sim/machine/state.h"

/* A rank's streams, events, graphs and pools count as one object, and its messages as another. */
typedef enum UseKind {
    USE_CUDA,
    USE_SEND,
    USE_RECEIVE,
    USE_GROUP,
    USE_SYNC_ALL,
    USE_PUSH,
    USE_POP,
    USE_ANY_SOURCE, /* and upwards: plus the receive's tag, counted from CT_ANY_TAG */
} UseKind;

uint64_t cuda_object(const Agent *agent);
uint64_t message_object(const Agent *agent);
uint64_t word_object(const Machine *machine, Place place);
/* Taking from a lock or queue. Giving is its word_object. */
uint64_t taking_object(const Machine *machine, Place place);

/* Valid until the rank's next use of something new. */
Use *find_use(Machine *machine, const Agent *agent, Key what);
/* Reports a conflict over `object` unless the last use is ordered before. Returns the uses so far.
 */
int64_t note_use(Machine *machine, const Agent *agent, Key what, uint64_t object);

/* For every CUDA call: a Rule's `offer`, and what its `perform` does first. */
void offer_cuda_call(Machine *machine, Agent *agent, Offer *offer);
void note_cuda_call(Machine *machine, const Agent *agent);

#endif
