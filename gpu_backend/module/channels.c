#include "gpu_backend/module/issuer.h"

/* A burst of copies must leave the hardware queues to the kernels. */
enum { MOST_BRIEF_OPERATIONS = 4, MOST_BRIEF_WHEN_TIMED = HARDWARE_QUEUES / 2 };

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

CUstream channel_stream(const Run *run, const Work *work) {
    return gpu_of_rank(run->gpus, work->call.rank)->channels[work->channel % MOST_CHANNELS];
}

Notices *channel_notices(const Run *run, const Work *work) {
    return &run->storage->mailbox->notices[work->channel];
}

uint64_t channel_end_notice(const Run *run, const Work *work) {
    return run_is_timed(run) ? (uintptr_t)&channel_notices(run, work)->drained : 0;
}

/* The lowest is taken, so that few are ever used and they need not share hardware queues. */
static bool take_channel(Run *run, Work *work, bool is_brief) {
    ChannelUse *use = &run->channel_uses[gpu_index(run, work)];
    int lowest = 0;
    while (lowest < MOST_CHANNELS && use->is_taken[lowest])
        lowest++;
    int most_brief = run_is_timed(run) ? MOST_BRIEF_WHEN_TIMED : MOST_BRIEF_OPERATIONS;
    work->lacks_channel =
        lowest == MOST_CHANNELS || (is_brief && use->brief_operations == most_brief);
    if (work->lacks_channel)
        return false;
    use->is_taken[lowest] = true;
    use->brief_operations += is_brief;
    if (lowest >= use->most_taken)
        use->most_taken = lowest + 1;
    work->channel = gpu_index(run, work) * MOST_CHANNELS + lowest;
    work->is_brief = is_brief;
    *channel_notices(run, work) = (Notices){0};
    run_show_progress(run);
    return true;
}

bool channel_start(Run *run, Work *work, bool is_brief, Issue *issue) {
    if (!take_channel(run, work, is_brief))
        return false;
    work->issue = issue;
    if (run_is_timed(run))
        issuer_add(run, work);
    else if (enter_gpu(run, work) && !issue(run, work, channel_stream(run, work), &run->error))
        run_stop(run);
    return true;
}

void channel_expect_long(Run *run, Work *work) {
    work->standstill.is_long = true;
    atomic_fetch_add(&run->long_operations, 1);
}

static bool has_notice(const Run *run, const Work *work) {
    return __atomic_load_n(&channel_notices(run, work)->drained, __ATOMIC_ACQUIRE);
}

static bool is_drained_by_query(Run *run, const Work *work) {
    bool is_busy = true;
    if (enter_gpu(run, work) && !stream_poll(channel_stream(run, work), 0, &is_busy, &run->error))
        run_stop(run);
    return !is_busy;
}

static bool is_drained_by_errand(Run *run, Work *work) {
    const Gpu *gpu = work->awaits_notice ? NULL : enter_gpu(run, work);
    uint64_t *notice = &channel_notices(run, work)->drained;
    if (gpu && !gpu_raise_after(gpu, channel_stream(run, work), notice, &run->error))
        run_stop(run);
    work->awaits_notice = !has_notice(run, work);
    return !work->awaits_notice;
}

static bool is_drained(Run *run, Work *work) {
    if (run_is_timed(run))
        return has_notice(run, work);
    return run->gpus->avoids_queries ? is_drained_by_errand(run, work)
                                     : is_drained_by_query(run, work);
}

/* After a stop, a channel empties because its kernel gave up, which completes nothing. */
bool channel_has_drained(Run *run, Work *work) {
    if (!is_drained(run, work) || run_is_stopping(run))
        return false;
    ChannelUse *use = &run->channel_uses[gpu_index(run, work)];
    use->is_taken[work->channel % MOST_CHANNELS] = false;
    use->brief_operations -= work->is_brief;
    atomic_fetch_sub(&run->long_operations, work->standstill.is_long);
    work->standstill.is_long = false;
    work->channel = NO_CHANNEL;
    return true;
}

static bool issue_errand(const Run *run, const Work *work, CUstream stream, Error *error) {
    Errand errand = work->errand;
    errand.rank = work->call.rank;
    errand.channel = work->channel;
    errand.notice = channel_end_notice(run, work);
    return gpu_run_errand(gpu_of_rank(run->gpus, errand.rank), stream, errand, error);
}

bool channel_run_errand(Run *run, Work *work, Errand errand) {
    if (work->channel != NO_CHANNEL)
        return channel_has_drained(run, work);
    work->errand = errand;
    (void)channel_start(run, work, errand.op != OP_WAIT, issue_errand);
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
