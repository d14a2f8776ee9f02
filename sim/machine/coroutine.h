/*
 * Runs protocol code. All agents take turns on one stack, and a suspended agent's few hundred bytes
 * are kept in the state heap. So thousands of agents cost no mappings, and snapshots and
 * fingerprints cover their local variables. No machine code ever runs on that stack.
 */
#ifndef SIM_MACHINE_COROUTINE_H
#define SIM_MACHINE_COROUTINE_H

#include "base/map.h"
#include "program/program.h"
#include "program/request.h"
#include "sim/machine/heap.h"

typedef struct Coroutine {
    void *context; /* its stack pointer; null until it first runs */
    unsigned char *saved;
    uint32_t saved_size;
    bool has_saved_hash;
    Key saved_hash;
} Coroutine;

/* Where the ranks' buffers are, for ct_peer. */
typedef struct RankSpacing {
    uintptr_t base, stride;
    int32_t ranks;
} RankSpacing;

typedef enum PauseKind {
    PAUSE_REQUEST,
    PAUSE_RETURNED,
    /* The rest cannot be resumed. */
    PAUSE_SIGNAL,
    PAUSE_STACK_OVERFLOW,
    PAUSE_ENDLESS_LOOP,
    PAUSE_BAD_INDEX,
    PAUSE_BAD_PEER,
    PAUSE_BAD_PEER_POINTER,
    PAUSE_NOT_A_KERNEL,
    PAUSE_VOLATILE,
} PauseKind;

/* Why protocol code gave control back. */
typedef struct Pause {
    PauseKind kind;
    const Request *request; /* on the agent's stack */
    /* The request is the read of a struct copy whose write came just before and has yet to land. */
    bool completes_copy;
    uintptr_t site;
    int64_t number;        /* the signal, index or rank */
    const char *type_name; /* of the array */
} Pause;

/* What a coroutine is told about itself, and what it runs when it starts. */
typedef struct Role {
    int rank, block, blocks, warp, warps;
    const ct_kernel_descriptor *kernel; /* null on a host thread */
    const ct_argument *arguments;
} Role;

enum { STACK_BYTES = 256 * 1024, MOST_BLOCKS_BETWEEN_PAUSES = 50 * 1000 * 1000 };

bool coroutines_open(const Program *program, RankSpacing spacing, Heap *heap, Error *error);
void coroutines_close(void);
/* Saves the agent that is on the stack, so that the heap holds the whole state. */
void coroutines_flush(void);
/* Forgets the agent that is on the stack, because the heap is being replaced. */
void coroutines_forget(void);

/* Makes pointers to the coroutine's local variables valid. */
void coroutine_enter(Coroutine *coroutine);
/* Hands over the result of the last request and runs to the next pause. */
Pause coroutine_run(Coroutine *coroutine, const Role *role, int64_t result);
void coroutine_release(Coroutine *coroutine);
Key coroutine_hash(Coroutine *coroutine);

bool is_on_agent_stack(uintptr_t address, size_t size);

#endif
