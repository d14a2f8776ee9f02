/*
 * The GPUs, each with the protocol loaded. Whatever could make the driver wait for an idle GPU
 * (loading a kernel, growing its stack, making a stream) is done here, before any kernel spins. The
 * end of the worker process releases all of it.
 */
#ifndef GPU_BACKEND_MODULE_CONTEXT_H
#define GPU_BACKEND_MODULE_CONTEXT_H

#include "gpu_backend/module/libraries.h"
#include "program/program.h"

#include "gpu_backend/device/shared.h"

enum { HARDWARE_QUEUES = 32, NO_SEAT = -1 };

typedef struct GpuIdentity {
    CUdevice device;
    int ordinal;          /* among the visible GPUs */
    int architecture;     /* as in sm_90 */
    int has_host_atomics; /* its read-modify-writes of host memory are atomic with the host's */
    char name[256];
} GpuIdentity;

/* A device that is listed twice is two of these, which share only their context. */
typedef struct Gpu {
    GpuIdentity identity;
    CUcontext context;
    CUfunction *kernels; /* as in Program.kernels; null for a host function */
    CUfunction services, linger, errand, finish_copy, fetch_string, move_matrix;
    CUdeviceptr world;
    CUstream service_stream;
    CUstream channels[MOST_CHANNELS];
} Gpu;

/* Rank r is on GPU r % count. */
typedef struct Gpus {
    const Program *program;
    Gpu items[MOST_GPUS];
    int count;
    const char *name;        /* of them all, for the report */
    Text left_out;           /* the GPUs that would have been used, and why they are not */
    bool host_atomics_clash; /* two of them can lose each other's updates of pinned memory */
    bool is_serial;          /* a tool such as a profiler lets only one kernel run at a time */
    /*
     * Under compute-sanitizer, a query that finds its stream drained waits for every other kernel,
     * the NICs' included. During a run, a further kernel then tells of the end of each piece of
     * work.
     */
    bool avoids_queries;
    Pool pool;
} Gpus;

/*
 * With NO_SEAT it opens a GPU for each rank, as far as they reach each other's memory. Otherwise it
 * opens one, for the process that is number `seat` on its node.
 */
bool gpus_open(Gpus *gpus, const Program *program, int seat, Error *error);
/* What a kernel did to ruin a context, or null if all are sound. */
const char *gpus_fault(const Gpus *gpus);

/* Makes the GPU's context current on this thread. */
bool gpu_use(const Gpu *gpu, Error *error);
/* Waits for the stream's work, or until the deadline. `is_late`, which may be null, tells which. */
bool stream_poll(CUstream stream, double deadline_s, bool *is_late, Error *error);
bool gpu_run_errand(const Gpu *gpu, CUstream stream, Errand errand, Error *error);
/* Launches one that makes a small copy, which may be empty, and then sets the pinned word to 1. */
bool gpu_finish_copy(const Gpu *gpu, CUstream stream, Copy copy, uint64_t notice, Error *error);
/* Launches a kernel that does nothing. */
bool gpu_run_idle_errand(const Gpu *gpu, CUstream stream, Error *error);
/* Launches one that sets a word of pinned memory to 1, after the stream's earlier work. */
bool gpu_raise_after(const Gpu *gpu, CUstream stream, uint64_t *word, Error *error);
/* How many blocks of that many threads the GPU holds at once, if it holds nothing else. */
bool gpu_room_for(const Gpu *gpu, CUfunction kernel, int threads, int64_t *blocks, Error *error);

static inline const Gpu *gpu_of_rank(const Gpus *gpus, int32_t rank) {
    return &gpus->items[rank % gpus->count];
}

#endif
