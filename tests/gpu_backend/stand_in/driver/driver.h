/*
 * A CUDA driver without a GPU, so that the backend and its device code can be tested anywhere. Each
 * context is a thread, which gives the warps of its resident blocks turns. Only the first lane of
 * a warp runs. It is stricter than the real driver where that finds faults in the caller.
 *
 * STAND_IN_GPUS        how many devices there are (default 1)
 * STAND_IN_PEERS       a digit for each device; those with equal digits are peers (default: all)
 * STAND_IN_PCIE        if set, peers have access but no native atomics
 * STAND_IN_SMALL       if set, a device has 4 multiprocessors, which are cheap to fill
 * STAND_IN_SERIAL      if set, a launch returns only when its kernel has ended
 * STAND_IN_SANITIZER   if set, a query that finds its stream drained waits for the whole device,
 *                      and a read-modify-write of host memory with sys scope aborts
 * STAND_IN_SHARERS     N: the device works for only one time slice in N
 * STAND_IN_LATE        N: the first N launches of over 132 blocks, or copies of 8 MiB, start late
 * STAND_IN_FAIL        FUNCTION:N makes the Nth call of a function that needs a context fail
 */
#ifndef STAND_IN_DRIVER_DRIVER_H
#define STAND_IN_DRIVER_DRIVER_H

#include "tests/gpu_backend/stand_in/kernel/warp.h"

#include <cuda.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

/* An H100's. */
enum { MULTIPROCESSORS = 132, WARPS_PER_MULTIPROCESSOR = 64, MOST_KERNELS = 128, LANES = 32 };
enum { MOST_DEVICES = 8 };

struct CUmod_st {
    CUcontext context;
    void *library;
    RunningWarp *warp;
    char *shared; /* its thread-local bytes on the context's thread; null until the first launch */
    size_t shared_size;
};

struct CUfunc_st {
    CUmodule module;
    const KernelEntry *entry;
};

typedef struct Grid {
    CUfunction function;
    unsigned blocks, threads;
    void *parameters[MOST_KERNEL_PARAMETERS];
    unsigned admitted, ended; /* blocks */
} Grid;

/* A launch if it has a function, or else a call that the context's thread makes. */
typedef struct Task {
    struct Task *next;
    Grid grid;
    void (*act)(const struct Task *task);
    void *target;
    const void *source;
    size_t size;
    int byte;
    double due_s;
} Task;

struct CUstream_st {
    CUcontext context;
    CUstream next;
    Task *first, *last; /* under the context's lock */
    atomic_int unfinished;
};

struct CUctx_st {
    CUdevice device;
    int memory_key;        /* the protection key of its allocations, or -1 */
    atomic_uint peers;     /* a bit for each memory key that its kernels may use too */
    unsigned peer_devices; /* the same by device */
    size_t stack_limit;
    pthread_mutex_t lock;
    pthread_cond_t has_tasks;
    CUstream streams; /* the last is the default stream */
    CUstream default_stream;
    atomic_int unfinished;
    /* These belong to its thread. */
    struct Block *blocks;
    unsigned resident_warps, resident_kernels;
};

int multiprocessor_count(void);
/* Null if this thread has none. */
CUcontext current_context(void);
bool is_asked_to_fail(const char *function);
#define REQUIRE_CONTEXT(name)           \
    if (is_asked_to_fail(__func__))     \
        return CUDA_ERROR_UNKNOWN;      \
    CUcontext name = current_context(); \
    if (!(name))                        \
    return CUDA_ERROR_INVALID_CONTEXT

/* The context's thread. */
void *run_context(void *argument);
/* Queues a copy of the task on a stream of the current context; null is the default stream. */
CUresult submit(CUstream stream, Task task);
/* What the real driver may do in any call that changes memory or code. */
void await_idle(CUcontext context);

/* Makes as many of the grid's blocks resident as there is room for. */
void admit_blocks(CUcontext context, Grid *grid);
/* Gives each resident warp one turn. */
void run_blocks(CUcontext context);
/* Finds the module's shared memory. It must be called on its context's thread. */
void attach_module(CUmodule module);

/* Lets this thread touch the device memory of the keys in `keys`, a bit each, and of no other. */
void allow_memory(unsigned keys);
/* For a kernel's read-modify-write of sys scope. */
void check_system_atomic(const void *word);
/* -1 where the processor has no protection keys; device memory is then open to everyone. */
int new_memory_key(void);

#endif
