/* Streams, and the context's thread, which works through them. */
#include "tests/gpu_backend/stand_in/driver/driver.h"

#include "base/memory.h"
#include "base/stopwatch.h"

#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

/* On a busy machine, a thread that rests now and then gets the processor back sooner. */
static const double SHIFT_S = 100e-6;
static const double SLICE_S = 5e-3, LATENESS_S = 0.1;
enum { REST_NS = 10000, LARGE_BYTES = 8 << 20 };

static void rest(void) {
    (void)nanosleep(&(struct timespec){.tv_nsec = REST_NS}, NULL);
}

CUresult cuStreamCreate(CUstream *phStream, unsigned Flags) {
    REQUIRE_CONTEXT(context);
    if (Flags != CU_STREAM_NON_BLOCKING)
        return CUDA_ERROR_NOT_SUPPORTED;
    CUstream stream = *phStream = allocate(1, sizeof *stream);
    stream->context = context;
    (void)pthread_mutex_lock(&context->lock);
    stream->next = context->streams;
    context->streams = stream;
    (void)pthread_mutex_unlock(&context->lock);
    return CUDA_SUCCESS;
}

static bool is_late(const Task *task) {
    static atomic_long large_tasks;
    const char *count = getenv("STAND_IN_LATE");
    return count && (task->grid.blocks > MULTIPROCESSORS || task->size >= LARGE_BYTES) &&
           atomic_fetch_add(&large_tasks, 1) < strtol(count, NULL, 10);
}

CUresult submit(CUstream stream, Task task) {
    REQUIRE_CONTEXT(context);
    if (!stream)
        stream = context->default_stream;
    if (stream->context != context)
        return CUDA_ERROR_INVALID_HANDLE;
    Task *queued = allocate(1, sizeof *queued);
    *queued = task;
    queued->due_s = is_late(&task) ? seconds_now() + LATENESS_S : 0;
    (void)pthread_mutex_lock(&context->lock);
    *(stream->first ? &stream->last->next : &stream->first) = queued;
    stream->last = queued;
    atomic_fetch_add(&stream->unfinished, 1);
    atomic_fetch_add(&context->unfinished, 1);
    (void)pthread_cond_signal(&context->has_tasks);
    (void)pthread_mutex_unlock(&context->lock);
    return CUDA_SUCCESS;
}

CUresult cuStreamQuery(CUstream hStream) {
    REQUIRE_CONTEXT(context);
    CUstream stream = hStream ? hStream : context->default_stream;
    if (atomic_load(&stream->unfinished))
        return CUDA_ERROR_NOT_READY;
    if (getenv("STAND_IN_SANITIZER"))
        await_idle(context);
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream hStream) {
    CUresult result;
    while ((result = cuStreamQuery(hStream)) == CUDA_ERROR_NOT_READY)
        rest();
    return result;
}

void await_idle(CUcontext context) {
    while (atomic_load(&context->unfinished))
        rest();
}

/* Whether the task is done. */
static bool advance(CUcontext context, Task *task) {
    if (task->due_s > 0 && seconds_now() < task->due_s)
        return false;
    if (task->grid.function) {
        admit_blocks(context, &task->grid);
        return task->grid.ended == task->grid.blocks;
    }
    allow_memory(~0U);
    task->act(task);
    return true;
}

static void advance_stream(CUstream stream) {
    CUcontext context = stream->context;
    (void)pthread_mutex_lock(&context->lock);
    Task *task = stream->first;
    (void)pthread_mutex_unlock(&context->lock);
    if (!advance(context, task))
        return;
    (void)pthread_mutex_lock(&context->lock);
    stream->first = task->next;
    (void)pthread_mutex_unlock(&context->lock);
    for (size_t i = 0; i < COUNT_OF(task->grid.parameters); i++)
        free(task->grid.parameters[i]);
    free(task);
    atomic_fetch_sub(&stream->unfinished, 1);
    atomic_fetch_sub(&context->unfinished, 1);
}

static CUstream await_tasks(CUcontext context) {
    (void)pthread_mutex_lock(&context->lock);
    while (!atomic_load(&context->unfinished))
        (void)pthread_cond_wait(&context->has_tasks, &context->lock);
    CUstream streams = context->streams;
    (void)pthread_mutex_unlock(&context->lock);
    return streams;
}

/* Processes that share a GPU have it in turns. */
static void await_slice(long sharers) {
    while (sharers > 1 && ((long)(seconds_now() / SLICE_S) + getpid()) % sharers)
        (void)nanosleep(&(struct timespec){.tv_nsec = (long)(SLICE_S * 1e9 / 4)}, NULL);
}

void *run_context(void *argument) {
    CUcontext context = argument;
    (void)prctl(PR_SET_TIMERSLACK, 1);
    const char *sharers = getenv("STAND_IN_SHARERS");
    for (double shift_began_s = seconds_now();;) {
        for (CUstream stream = await_tasks(context); stream; stream = stream->next)
            if (atomic_load(&stream->unfinished))
                advance_stream(stream);
        unsigned own_key = context->memory_key >= 0 ? 1U << context->memory_key : 0;
        allow_memory(own_key | atomic_load(&context->peers));
        run_blocks(context);
        if (seconds_now() - shift_began_s > SHIFT_S) {
            rest();
            await_slice(sharers ? strtol(sharers, NULL, 10) : 1);
            shift_began_s = seconds_now();
        }
    }
    return NULL;
}
