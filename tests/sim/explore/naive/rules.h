/* Each topic's edges into the event in hand. Events are taken in the order of the log. */
#ifndef TESTS_SIM_EXPLORE_NAIVE_RULES_H
#define TESTS_SIM_EXPLORE_NAIVE_RULES_H

#include "tests/sim/explore/naive/relation.h"

/* ---- streams.c ---- */

/* One thing asked of a stream. In the log each begins with an OP_STREAM_JOIN of its `runner`. */
typedef struct StreamJob {
    AgentName runner;
    int call;             /* that queued it */
    const Event *request; /* the same, or for a graph's node the call that was captured */
    int launch;           /* of a kernel or host function: its number in the stream */
    int awaited;          /* a job of another stream */
    int predecessor;      /* of a kernel that may start early */
} StreamJob;

typedef struct CapturedCall {
    int call, begin; /* the latter began the capture */
} CapturedCall;

typedef struct Streams {
    VECTOR(StreamJob) jobs;
    VECTOR(CapturedCall) captured;
} Streams;

void relate_streams(Relation *relation, Streams *streams, int now);
/* A ct_memcpy that only reads its source, and leaves the rest to the default stream. */
bool is_staged_copy(const Relation *relation, const Event *event);
/* The host's call that a stream's step carries out. */
int call_behind(const Relation *relation, const Streams *streams, int step);
/* The end of the kernel that a warp's ct_wait_for_predecessor waits for; NONE if there is none. */
int predecessor_end(const Relation *relation, const Streams *streams, int wait);
/* Whether a ct_alloc of the place's block, which precedes `later`, waited for `earlier`. */
bool block_changes_hands(const Relation *relation, const Streams *streams, Place place, int earlier,
                         int later);

/* ---- The other topics, each in the file of its name ---- */

void relate_threads(Relation *relation, int now);
void relate_barriers(Relation *relation, int now);
void relate_fabric(Relation *relation, int now);
void relate_messages(Relation *relation, const Streams *streams, int now);
void relate_bulk_copies(Relation *relation, const Streams *streams, int now);

static inline bool is_bulk_step(const Event *event) {
    return event_is_engine(event) && event->engine == ENGINE_BULK;
}

/* Whether a bulk copy's step precedes an access in a way that others cannot inherit. */
bool bulk_step_is_seen(const Relation *relation, int step, int access);

/* ---- atomics.c ---- */

/* For a write, the atomic write just before it in coherence order; for a read, the one it read. */
typedef struct Coherence {
    int source[MOST_EVENTS]; /* NONE for what the last plain write left */
} Coherence;

static inline bool is_atomic_access(const Event *event) {
    return operation_is_atomic(event->op) || event->op == OP_MISS || event->op == OP_DELIVER_SIGNAL;
}

/* A set of a step's choices. */
static inline uint64_t choice_bit(int32_t choice) {
    return (uint64_t)1 << (choice + 1);
}

bool is_atomic_write(const Event *event);
bool are_morally_strong(const Event *left, const Event *right);
/* Whether a read that precedes `access` saw that write, or a later one in coherence order. */
bool write_is_observed(const Relation *relation, const Coherence *coherence, int write, int access);
/* Gives an atomic access its place. Objects unless `offered` is exactly what coherence allows. */
void place_in_coherence(Relation *relation, Coherence *coherence, int now, uint64_t offered);
void relate_acquires(Relation *relation, const Streams *streams, const Coherence *coherence,
                     int now);

#endif
