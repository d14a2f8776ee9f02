#include "gpu_backend/module/services.h"

#include "base/stopwatch.h"

#include <inttypes.h>

enum { CLOCK_SAMPLES = 32 };
/* The driver holds a launch back now and then, so one miss proves nothing. */
enum { PROBES = 8, PROBE_NS = 250000000 };

static const double SERVICE_START_S = 10;

static bool await_passing_kernel(const Storage *storage, double deadline_s, Error *error) {
    const Gpu *gpu = &storage->gpus->items[0];
    if (!storage->gpus->avoids_queries)
        return stream_poll(gpu->channels[0], deadline_s, NULL, error);
    uint64_t *drained = &storage->mailbox->notices[0].drained;
    if (!gpu_raise_after(gpu, gpu->channels[0], drained, error))
        return false;
    while (!mailbox_read(drained) && seconds_now() < deadline_s)
        rest_briefly();
    return true;
}

/* Whether one kernel is seen to end before the time is up for which another stays. */
static bool probe_once(const Storage *storage, bool *overlaps, Error *error) {
    const Gpu *gpu = &storage->gpus->items[0];
    uint64_t nanoseconds = PROBE_NS, no_time = 0, *dismissed = &storage->mailbox->finish;
    void *staying[] = {&nanoseconds, (void *)&dismissed},
         *passing[] = {&no_time, (void *)&dismissed};
    *dismissed = 0;
    double deadline_s = seconds_now() + PROBE_NS * 0.9e-9;
    if (!gpu_use(gpu, error) ||
        !CUDA_CALL(error, cuLaunchKernel, gpu->linger, 1, 1, 1, 1, 1, 1, 0, gpu->service_stream,
                   staying, NULL) ||
        !CUDA_CALL(error, cuLaunchKernel, gpu->linger, 1, 1, 1, 1, 1, 1, 0, gpu->channels[0],
                   passing, NULL) ||
        !await_passing_kernel(storage, deadline_s, error))
        return false;
    *overlaps = seconds_now() < deadline_s;
    MAILBOX_RAISE(*dismissed);
    return CUDA_CALL(error, cuStreamSynchronize, gpu->service_stream) &&
           CUDA_CALL(error, cuStreamSynchronize, gpu->channels[0]);
}

bool services_probe(const Storage *storage, Error *error) {
    bool overlaps = false;
    for (int i = 0; i < PROBES && !overlaps; i++) {
        storage->gpus->avoids_queries = i >= PROBES / 2;
        if (!probe_once(storage, &overlaps, error))
            return false;
    }
    storage->gpus->is_serial = !overlaps;
    storage->gpus->avoids_queries &= overlaps;
    return true;
}

bool services_explain_absence(Error *error) {
    error_set(error, "the run got no further, but only one kernel can run at a time here");
    return error_remedy(error,
                        "run it without the tool that serialises kernels; if no kernel waits "
                        "for another or for a NIC, raise --timeout");
}

static int32_t nics_on(const Run *run, int gpu) {
    const World *world = &run->storage->world;
    return world->is_apart ? 1 : ranks_in_part(&world->map, CT_DEVICE, gpu);
}

/* Each sample is late by the trip across the bus, so the smallest difference is the best. */
static bool await_services(Run *run, int gpu) {
    const Relayed *relayed = &run->storage->mailbox->relayed[gpu];
    double deadline_s = seconds_now() + SERVICE_START_S;
    uint64_t previous = 0;
    int64_t *clock_ns = &run->device_clocks_ns[gpu];
    *clock_ns = INT64_MAX;
    for (int samples = 0; samples < CLOCK_SAMPLES ||
                          mailbox_read(&relayed->nics_started) < (uint64_t)nics_on(run, gpu);) {
        uint64_t device_ns = mailbox_read(&relayed->device_time_ns);
        int64_t difference = (int64_t)(host_clock_ns() - device_ns);
        if (device_ns && difference < *clock_ns)
            *clock_ns = difference;
        samples += device_ns != previous;
        previous = device_ns;
        if (seconds_now() > deadline_s)
            return false;
    }
    return true;
}

static bool read_clock_once(Run *run, int index, Error *error) {
    if (!CUDA_CALL(error, cuStreamSynchronize, run->gpus->items[index].service_stream))
        return false;
    uint64_t device_ns = mailbox_read(&run->storage->mailbox->relayed[index].device_time_ns);
    run->device_clocks_ns[index] = (int64_t)(host_clock_ns() - device_ns);
    return true;
}

static bool start_on(Run *run, int index, Error *error) {
    const Gpu *gpu = &run->gpus->items[index];
    int32_t nics = nics_on(run, index);
    int threads = run_is_timed(run) ? WARP_LANES + CREW_THREADS : 1;
    int64_t room = 0;
    if (!gpu_room_for(gpu, gpu->services, threads, &room, error))
        return false;
    if (1 + nics > room) {
        error_set(error,
                  "the protocol does not fit on the GPU at once: the NICs of %d ranks need %d "
                  "blocks, and the %s holds %" PRId64,
                  nics, 1 + nics, gpu->identity.name, room);
        return error_remedy(error, "use fewer ranks; `check` and `sim` have no such limit");
    }
    if (!CUDA_CALL(error, cuLaunchKernel, gpu->services, 1 + (unsigned)nics, 1, 1,
                   (unsigned)threads, 1, 1, 0, gpu->service_stream, NULL, NULL))
        return false;
    if (run->gpus->is_serial)
        return read_clock_once(run, index, error);
    if (await_services(run, index))
        return true;
    error_set(error, "the NIC agents of %d ranks did not all become resident on the GPU", nics);
    return error_remedy(error, "use fewer ranks, or a GPU that is free");
}

bool services_start(Run *run, Error *error) {
    if (run->gpus->is_serial)
        MAILBOX_RAISE(run->storage->mailbox->finish);
    bool started = true;
    for (int i = 0; started && i < run->gpus->count; i++)
        started = start_on(run, i, error);
    return started;
}

void services_dismiss(Run *run) {
    if (!run_is_stopping(run))
        MAILBOX_RAISE(run->storage->mailbox->finish);
}

bool services_await(const Run *run, Error *error) {
    bool ended = true;
    for (int i = 0; ended && i < run->gpus->count; i++) {
        const Gpu *gpu = &run->gpus->items[i];
        ended = gpu_use(gpu, error) && CUDA_CALL(error, cuStreamSynchronize, gpu->service_stream);
    }
    return ended;
}
