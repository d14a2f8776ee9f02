#include "gpu_backend/module/ballast.h"

/* A burst of copies must leave the hardware queues to the kernels. */
enum { MOST_BRIEF_OPERATIONS = 4 };

static int gpu_index(const Run *run, const Work *work) {
    return work->call.rank % run->gpus->count;
}

/* The work's GPU, with its context current. Null, with the run stopped, on failure. */
static const Gpu *enter_gpu(Run *run, const Work *work) {
    const Gpu *gpu = gpu_of_rank(run->gpus, work->call.rank);
    if (gpu_use(gpu, &run->error))
        return gpu;
    run_stop(run);
    return NULL;
}

/* The lowest is taken, so that few are ever used and they need not share hardware queues. */
CUstream channel_take(Run *run, Work *work, bool is_brief) {
    ChannelUse *use = &run->channel_uses[gpu_index(run, work)];
    int lowest = 0;
    while (lowest < MOST_CHANNELS && use->is_taken[lowest])
        lowest++;
    work->lacks_channel =
        lowest == MOST_CHANNELS || (is_brief && use->brief_operations == MOST_BRIEF_OPERATIONS);
    const Gpu *gpu = work->lacks_channel ? NULL : enter_gpu(run, work);
    if (!gpu)
        return NULL;
    use->is_taken[lowest] = true;
    use->brief_operations += is_brief;
    if (lowest >= use->most_taken)
        use->most_taken = lowest + 1;
    work->channel = gpu_index(run, work) * MOST_CHANNELS + lowest;
    work->is_brief = is_brief;
    run->storage->mailbox->notices[work->channel] = (Notices){0};
    run_show_progress(run);
    return gpu->channels[lowest];
}

void channel_expect_long(Run *run, Work *work) {
    work->standstill.is_long = true;
    atomic_fetch_add(&run->long_operations, 1);
}

static bool is_drained_by_query(Run *run, CUstream stream) {
    CUresult result = cuda.cuStreamQuery(stream);
    if (result != CUDA_ERROR_NOT_READY && !driver_succeeded(result, "cuStreamQuery", &run->error))
        run_stop(run);
    return result == CUDA_SUCCESS;
}

static bool is_drained_by_notice(Run *run, Work *work, const Gpu *gpu, CUstream stream) {
    uint64_t *drained = &run->storage->mailbox->notices[work->channel].drained;
    if (!work->awaits_notice && !gpu_raise_after(gpu, stream, drained, &run->error))
        run_stop(run);
    work->awaits_notice = !__atomic_load_n(drained, __ATOMIC_ACQUIRE);
    return !work->awaits_notice;
}

/* After a stop, a channel empties because its kernel gave up, which completes nothing. */
bool channel_has_drained(Run *run, Work *work) {
    const Gpu *gpu = enter_gpu(run, work);
    if (!gpu)
        return false;
    CUstream stream = gpu->channels[work->channel % MOST_CHANNELS];
    bool is_drained = run->gpus->avoids_queries ? is_drained_by_notice(run, work, gpu, stream)
                                                : is_drained_by_query(run, stream);
    if (!is_drained || run_is_stopping(run))
        return false;
    ChannelUse *use = &run->channel_uses[gpu_index(run, work)];
    use->is_taken[work->channel % MOST_CHANNELS] = false;
    use->brief_operations -= work->is_brief;
    atomic_fetch_sub(&run->long_operations, work->standstill.is_long);
    work->standstill.is_long = false;
    work->channel = NO_CHANNEL;
    return true;
}

bool channel_copy(Run *run, Work *work, uint64_t target, uint64_t source, size_t size) {
    if (!size)
        return true;
    if (work->channel != NO_CHANNEL)
        return channel_has_drained(run, work);
    if (!storage_is_on_device(run->storage, target) &&
        !storage_is_on_device(run->storage, source)) {
        if (!ballast_move_on_host(run, work, target, source, size))
            return false;
        memmove((void *)target, (const void *)source, size);
        return true;
    }
    CUstream stream = channel_take(run, work, true);
    if (!stream)
        return false;
    ballast_enqueue(run, work, stream, target, source, size);
    DISPATCH_CALL(run, cuMemcpyAsync, target, source, size, stream);
    return false;
}

bool channel_fill(Run *run, Work *work, uint64_t target, unsigned char byte, size_t size) {
    if (!size)
        return true;
    if (work->channel != NO_CHANNEL)
        return channel_has_drained(run, work);
    if (!storage_is_on_device(run->storage, target)) {
        if (!ballast_move_on_host(run, work, target, 0, size))
            return false;
        memset((void *)target, byte, size);
        return true;
    }
    CUstream stream = channel_take(run, work, true);
    if (!stream)
        return false;
    ballast_enqueue(run, work, stream, target, 0, size);
    DISPATCH_CALL(run, cuMemsetD8Async, target, byte, size, stream);
    return false;
}

bool channel_run_errand(Run *run, Work *work, Errand errand) {
    if (work->channel != NO_CHANNEL)
        return channel_has_drained(run, work);
    CUstream stream = channel_take(run, work, errand.op != OP_WAIT);
    errand.rank = work->call.rank;
    errand.channel = work->channel;
    void *parameters[] = {&errand};
    if (stream)
        DISPATCH_CALL(run, cuLaunchKernel, gpu_of_rank(run->gpus, errand.rank)->errand, 1, 1, 1, 1,
                      1, 1, 0, stream, parameters, NULL);
    return false;
}

CUfunction work_function(const Run *run, const Work *kernel) {
    size_t i = 0;
    while (run->program->kernels.items[i] != kernel->launch.kernel)
        i++;
    return gpu_of_rank(run->gpus, kernel->call.rank)->kernels[i];
}

bool channels_take_stock(Run *run, Error *error) {
    for (size_t i = 0; i < run->active.count; i++) {
        Work *work = run->active.items[i];
        Standstill *standstill = &work->standstill;
        standstill->gpu = gpu_index(run, work);
        standstill->channels_ran_out =
            run->channel_uses[standstill->gpu].most_taken == MOST_CHANNELS;
        if (work->channel == NO_CHANNEL)
            continue;
        standstill->notices = run->storage->mailbox->notices[work->channel];
        if (work_is_kernel(work) &&
            !gpu_room_for(&run->gpus->items[standstill->gpu], work_function(run, work),
                          (int)work->launch.warps * WARP_LANES, &standstill->room, error))
            return false;
    }
    return true;
}
