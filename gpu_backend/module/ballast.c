#include "gpu_backend/module/ballast.h"

#include "base/memory.h"
#include "base/stopwatch.h"

#include <sched.h>

/* Longer copies go in several pieces. */
enum { STRETCH_BYTES = 32 << 20 };
/*
 * It stays in the core's own cache. In a longer stretch the speed varies twofold with how much of
 * it the cache that all cores share happens to hold.
 */
enum { HOST_PIECE_BYTES = 128 << 10 };
/* An idle copier goes through its pieces in slices, or the next copy would find them evicted. */
enum { IDLE_SLICE_BYTES = 1 << 10 };
enum { LARGEST_BUFFER_GIB = 32, WARMED_CHANNELS = 8, SMALL_WARM_UP_BYTES = 1024 };
/* The NICs are running by then, and the driver may hold work back until they end. */
static const double LONGEST_ROUSING_S = 0.001;

typedef struct Ballast {
    uint64_t on_device, pinned; /* two stretches each: a source, then a target */
    char *on_host;              /* two pieces, likewise */
    /* One thread makes the copies within host memory, in order. Both count bytes. */
    atomic_uint_fast64_t asked, moved;
} Ballast;

static void *haul(void *argument) {
    Ballast *ballast = argument;
    char *pieces = ballast->on_host;
    for (uint64_t moved = 0, idle = 0;;) {
        uint64_t left = atomic_load(&ballast->asked) - moved;
        if (!left) {
            idle = (idle + IDLE_SLICE_BYTES) % HOST_PIECE_BYTES;
            memcpy(pieces + HOST_PIECE_BYTES + idle, pieces + idle, IDLE_SLICE_BYTES);
            (void)sched_yield();
            continue;
        }
        size_t size = left < HOST_PIECE_BYTES ? left : HOST_PIECE_BYTES;
        memcpy(pieces + HOST_PIECE_BYTES, pieces, size);
        moved += size;
        atomic_store(&ballast->moved, moved);
    }
    return NULL;
}

typedef enum Way { WAY_UP, WAY_DOWN, WAY_WITHIN, WAY_FILL, WAY_COUNT } Way;

static bool enqueue(const Ballast *ballast, Way way, uint64_t bytes, CUstream stream,
                    Error *error) {
    uint64_t target = (way == WAY_DOWN ? ballast->pinned : ballast->on_device) + STRETCH_BYTES;
    uint64_t source = way == WAY_UP ? ballast->pinned : ballast->on_device;
    bool is_queued = true;
    for (size_t size = 0; is_queued && bytes; bytes -= size) {
        size = bytes < STRETCH_BYTES ? bytes : STRETCH_BYTES;
        is_queued = way == WAY_FILL ? CUDA_CALL(error, cuMemsetD8Async, target, 0, size, stream)
                                    : CUDA_CALL(error, cuMemcpyAsync, target, source, size, stream);
    }
    return is_queued;
}

/* As for a run's copy, but the notice goes into the ballast. */
static bool enqueue_idly(const Ballast *ballast, const Gpu *gpu, Way way, uint64_t bytes,
                         CUstream stream, Error *error) {
    return enqueue(ballast, way, bytes, stream, error) &&
           gpu_finish_copy(gpu, stream, (Copy){0}, ballast->pinned, error);
}

/* The driver has other means for large copies, which it must not set up during a run. */
static bool warm_up(const Ballast *ballast, const Gpu *gpu, Error *error) {
    bool is_warm = true;
    for (int i = 0; is_warm && i < WARMED_CHANNELS; i++) {
        CUstream stream = gpu->channels[i];
        uint64_t large = i ? HOST_PIECE_BYTES : STRETCH_BYTES;
        for (Way way = 0; is_warm && way < WAY_COUNT; way++)
            is_warm = enqueue_idly(ballast, gpu, way, SMALL_WARM_UP_BYTES, stream, error) &&
                      enqueue_idly(ballast, gpu, way, large, stream, error);
        is_warm = is_warm && CUDA_CALL(error, cuStreamSynchronize, stream);
    }
    return is_warm;
}

bool ballast_rouse_driver(const Storage *storage, Error *error) {
    const Gpu *gpu = &storage->gpus->items[0];
    if (storage->gpus->avoids_queries)
        return true;
    bool is_awake = true;
    for (int i = 0; is_awake && i < WARMED_CHANNELS; i++) {
        CUstream stream = gpu->channels[i];
        for (Way way = 0; is_awake && way < WAY_COUNT; way++)
            is_awake = enqueue_idly(storage->ballast, gpu, way, SMALL_WARM_UP_BYTES, stream, error);
        is_awake = is_awake && gpu_run_idle_errand(gpu, stream, error) &&
                   stream_poll(stream, seconds_now() + LONGEST_ROUSING_S, NULL, error);
    }
    return is_awake;
}

static bool payloads_are_bearable(const Program *program, Error *error) {
    for (size_t i = 0; i < program->buffers.count; i++) {
        const Buffer *buffer = &program->buffers.items[i];
        int64_t elements = buffer->size / buffer->element_size;
        if (buffer->element_bytes > ((int64_t)LARGEST_BUFFER_GIB << 30) / elements) {
            error_set(error, "the buffer '%s' stands for more than %d GiB, too much to move",
                      buffer->name, LARGEST_BUFFER_GIB);
            return error_remedy(error, "scale the payloads down, as with --payload 0.01x");
        }
    }
    return true;
}

bool ballast_create(Storage *storage, Error *error) {
    const Gpu *gpu = &storage->gpus->items[0];
    Ballast *ballast = storage->ballast = pool_allocate(&storage->gpus->pool, 1, sizeof *ballast);
    size_t own_bytes = 2 * (size_t)STRETCH_BYTES;
    size_t bytes = own_bytes + (size_t)storage->world.map.ranks * NIC_BALLAST_BYTES;
    if (!payloads_are_bearable(storage->gpus->program, error) || !gpu_use(gpu, error) ||
        !allocate_on_device(&ballast->on_device, bytes, error) ||
        !allocate_pinned(storage, &ballast->pinned, own_bytes, error) ||
        !CUDA_CALL(error, cuMemsetD8, ballast->on_device, 0, bytes))
        return false;
    memset((void *)ballast->pinned, 0, own_bytes);
    ballast->on_host = pool_allocate(&storage->gpus->pool, 2, HOST_PIECE_BYTES);
    storage->world.nic_ballast = ballast->on_device + own_bytes;
    if (!warm_up(ballast, gpu, error))
        return false;
    pthread_t haulier;
    int failure = pthread_create(&haulier, NULL, haul, ballast);
    return !failure || error_set(error, "cannot start a thread: %s", strerror(failure));
}

/* As under `sim`: a message has its sender's size, and a copy that of its target's buffer. */
uint64_t ballast_bytes_of(const Run *run, const Work *work) {
    const Copy *copy = &work->copy;
    uint64_t address = storage_is_local(run->storage, copy->target) ? copy->source : copy->target;
    if (operation_is_receive(work->request.op))
        address = work->partner->request.source;
    return storage_declared_size(run->storage, address, copy->size);
}

bool ballast_move_on_host(Run *run, Work *work) {
    Ballast *ballast = run->storage->ballast;
    if (!work->hauled_at) {
        uint64_t bytes = ballast_bytes_of(run, work);
        work->hauled_at = atomic_fetch_add(&ballast->asked, bytes) + bytes;
    }
    run_show_progress(run);
    if (atomic_load(&ballast->moved) < work->hauled_at)
        return false;
    work->hauled_at = 0;
    return true;
}

bool ballast_enqueue(const Run *run, const Work *work, CUstream stream, Error *error) {
    const Storage *storage = run->storage;
    Way way = storage_is_on_device(storage, work->copy.target) ? WAY_WITHIN : WAY_DOWN;
    if (!storage_is_on_device(storage, work->copy.source))
        way = work->copy.source ? WAY_UP : WAY_FILL;
    return enqueue(storage->ballast, way, ballast_bytes_of(run, work), stream, error);
}
