#include "gpu_backend/module/run.h"

#include "base/memory.h"
#include "base/stopwatch.h"
#include "gpu_backend/module/dispatcher.h"
#include "gpu_backend/module/host_thread.h"
#include "gpu_backend/module/issuer.h"
#include "gpu_backend/module/processes/exchange.h"
#include "gpu_backend/module/processes/joint_run.h"
#include "gpu_backend/module/services.h"
#include "gpu_backend/module/watchdog.h"

#include <sched.h>

enum { REST_NS = 20000, TRANSIT_ALIGNMENT = 16 };

/* How long stopped agents get to end by themselves. */
static const double HOST_GRACE_S = 0.05, LEAST_GRACE_S = 1;

uint64_t host_clock_ns(void) {
    struct timespec now;
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

void rest_briefly(void) {
    (void)nanosleep(&(struct timespec){.tv_nsec = REST_NS}, NULL);
}

/* It is held for microseconds, and a sleeper would take longer than that to wake. */
void run_lock(Run *run) {
    atomic_fetch_add(&run->contenders, 1);
    while (atomic_exchange(&run->is_locked, true))
        (void)sched_yield();
    atomic_fetch_sub(&run->contenders, 1);
}

void run_unlock(Run *run) {
    atomic_store(&run->is_locked, false);
}

uint64_t run_transit(Run *run, size_t size) {
    const World *world = &run->storage->world;
    uint64_t start = run->transit_bytes;
    run->transit_bytes += (size + TRANSIT_ALIGNMENT - 1) / TRANSIT_ALIGNMENT * TRANSIT_ALIGNMENT;
    if (run->transit_bytes <= world->capacities[STORE_TRANSIT])
        return world->stores[STORE_TRANSIT] + start;
    MAILBOX_RAISE(run->storage->mailbox->full[STORE_TRANSIT]);
    run_stop(run);
    return 0;
}

static bool start_threads(Run *run, Error *error) {
    for (int rank = 0; rank < run->program->ranks; rank++) {
        if (!is_in_process(&run->storage->world, rank))
            continue;
        VECTOR_PUSH(&run->ranks[rank].streams, (Stream){.kind = CT_BLOCKING});
        if (!host_thread_start(run, rank, NULL, error))
            return false;
    }
    if ((run_is_timed(run) && !issuer_start(run, error)) || !dispatcher_start(run, error))
        return false;
    for (const HostThread *thread = run->threads; thread; thread = thread->next)
        while (!atomic_load(&thread->ready))
            rest_briefly();
    while (!atomic_load(&run->passes) && !atomic_load(&run->dispatcher_ended))
        rest_briefly();
    run->start_ns = host_clock_ns();
    if (run->exchange && !joint_start(run, error))
        return false;
    atomic_store(&run->started, true);
    return true;
}

static double grace_s(const Run *run) {
    return run->plan.timeout_s > LEAST_GRACE_S ? run->plan.timeout_s : LEAST_GRACE_S;
}

static bool calls_driver(const Run *run) {
    return !atomic_load(&run->dispatcher_ended) || !issuer_has_ended(run);
}

static bool await_threads(Run *run, Error *error) {
    double start_s = seconds_now();
    while (calls_driver(run) || atomic_load(&run->live_threads)) {
        double waited_s = seconds_now() - start_s;
        if (waited_s > HOST_GRACE_S + grace_s(run)) {
            error_set(error, "the run hung, and %s cannot be stopped",
                      calls_driver(run) ? "a CUDA call" : "a host thread");
            return error_remedy(error, "look for a kernel that never ends or host code that "
                                       "blocks; `crosstalk check` gives the line");
        }
        if (waited_s > HOST_GRACE_S)
            for (const HostThread *thread = run->threads; thread; thread = thread->next)
                host_guard_interrupt(thread);
        rest_briefly();
    }
    return true;
}

static bool join_threads(Run *run, Error *error) {
    if (!await_threads(run, error))
        return false;
    (void)pthread_join(run->dispatcher, NULL);
    issuer_join(run);
    const Error *failure = &run->error;
    for (HostThread *thread = run->threads; thread; thread = thread->next) {
        host_thread_join(thread);
        if (thread->error.cause.length)
            failure = &thread->error;
    }
    if (failure->cause.length)
        *error = *failure;
    return !failure->cause.length;
}

static bool await_kernels_on(Run *run, int index, double deadline_s, Error *error) {
    const Gpu *gpu = &run->gpus->items[index];
    if (!gpu_use(gpu, error))
        return false;
    for (int i = 0; i < run->channel_uses[index].most_taken && !run->kernel_is_stuck; i++)
        if (!stream_poll(gpu->channels[i], deadline_s, &run->kernel_is_stuck, error))
            return false;
    return true;
}

static bool await_kernels(Run *run, Error *error) {
    double deadline_s = seconds_now() + grace_s(run);
    bool sound = true;
    for (int i = 0; sound && i < run->gpus->count; i++)
        sound = await_kernels_on(run, i, deadline_s, error);
    return sound;
}

bool runs_prepare(Gpus *gpus, Storage *storage, const Program *program, int seat, Error *error) {
    return gpus_open(gpus, program, seat, error) && storage_create(storage, gpus, error) &&
           services_probe(storage, error);
}

bool run_execute(Run *run, Storage *storage, RunPlan plan, Error *error) {
    const Program *program = storage->gpus->program;
    *run = (Run){.program = program, .gpus = storage->gpus, .storage = storage, .plan = plan};
    run->ranks = allocate((size_t)program->ranks, sizeof *run->ranks);
    if (storage->processes) {
        run->exchange = exchange_create(run, storage->processes);
        run->others_are_busy = true;
    }
    if (!storage_reset(storage, plan.delays, plan.order, error) || !services_start(run, error) ||
        !start_threads(run, error)) {
        run_stop(run);
        return false;
    }
    run->end = watch_run(run);
    bool is_serial = run->gpus->is_serial;
    if (is_serial && (run->end == RUN_FELL_SILENT || run->end == RUN_TIMED_OUT))
        return services_explain_absence(error);
    if (!join_threads(run, error))
        return false;
    services_dismiss(run);
    if (!await_kernels(run, error))
        return false;
    if (is_serial && run->kernel_is_stuck)
        return services_explain_absence(error);
    run->seconds = (double)(run->end_ns - run->start_ns) * 1e-9;
    return services_await(run, error) && channels_take_stock(run, error);
}

static void rank_free(Rank *rank) {
    VECTOR_FREE(&rank->streams);
    VECTOR_FREE(&rank->events);
    VECTOR_FREE(&rank->graphs);
    VECTOR_FREE(&rank->requests);
    VECTOR_FREE(&rank->threads);
    for (size_t i = 0; i < rank->pools.count; i++)
        for (size_t k = 0; k < rank->pools.items[i].count; k++)
            VECTOR_FREE(&rank->pools.items[i].blocks[k].other_streams);
    VECTOR_FREE(&rank->pools);
    VECTOR_FREE(&rank->unmatched_sends);
    VECTOR_FREE(&rank->unmatched_receives);
    map_free(&rank->collective_counts);
}

void run_free(Run *run) {
    for (HostThread *thread = run->threads, *next = NULL; thread; thread = next) {
        next = thread->next;
        host_thread_free(thread);
    }
    for (int rank = 0; rank < run->program->ranks; rank++)
        rank_free(&run->ranks[rank]);
    for (size_t i = 0; i < run->work.count; i++)
        work_free(run->work.items[i]);
    for (size_t i = 0; i < run->queues.count; i++)
        VECTOR_FREE(&run->queues.items[i]->items);
    for (size_t i = 0; i < run->graphs.count; i++)
        VECTOR_FREE(&run->graphs.items[i]->nodes);
    if (run->exchange)
        exchange_free(run->exchange);
    free(run->ranks);
    VECTOR_FREE(&run->work);
    VECTOR_FREE(&run->active);
    VECTOR_FREE(&run->launches);
    VECTOR_FREE(&run->queues);
    VECTOR_FREE(&run->graphs);
    map_free(&run->meetings);
    map_free(&run->lock_owners);
    map_free(&run->queues_by_address);
    pool_free(&run->pool);
}
