/* Carries out a copy or fill: on a channel if it involves device memory, and else on the spot. */
#include "gpu_backend/module/ballast.h"

/* A shorter copy takes a few milliseconds at most. */
enum { LONG_COPY_BYTES = 8 << 20 };

static bool issue_copy(const Run *run, const Work *work, CUstream stream, Error *error) {
    (void)run;
    const Copy *copy = &work->copy;
    if (copy->source)
        return CUDA_CALL(error, cuMemcpyAsync, copy->target, copy->source, copy->size, stream);
    return CUDA_CALL(error, cuMemsetD8Async, copy->target, copy->byte, copy->size, stream);
}

/*
 * The real bytes land last. If they can, they go by the kernel: for the copy engine they would
 * queue behind the ballast of other streams, so that copies which start together all end with the
 * last.
 */
static bool issue_timed_copy(const Run *run, const Work *work, CUstream stream, Error *error) {
    Copy rest = work->copy.size <= LARGEST_FINISHING_COPY ? work->copy : (Copy){0};
    uint64_t notice = channel_end_notice(run, work);
    return ballast_enqueue(run, work, stream, error) &&
           (rest.size || issue_copy(run, work, stream, error)) &&
           gpu_finish_copy(&run->gpus->items[0], stream, rest, notice, error);
}

static bool move_on_host(Run *run, Work *work) {
    const Copy *copy = &work->copy;
    if (run_is_timed(run) && !ballast_move_on_host(run, work))
        return false;
    if (copy->source)
        memmove((void *)copy->target, (const void *)copy->source, copy->size);
    else
        memset((void *)copy->target, copy->byte, copy->size);
    return true;
}

static bool move_bytes(Run *run, Work *work, Copy copy) {
    if (!copy.size)
        return true;
    if (work->channel != NO_CHANNEL)
        return channel_has_drained(run, work);
    work->copy = copy;
    if (!storage_is_on_device(run->storage, copy.target) &&
        !storage_is_on_device(run->storage, copy.source))
        return move_on_host(run, work);
    bool is_timed = run_is_timed(run);
    if (channel_start(run, work, true, is_timed ? issue_timed_copy : issue_copy) && is_timed &&
        ballast_bytes_of(run, work) >= LONG_COPY_BYTES)
        channel_expect_long(run, work);
    return false;
}

bool channel_copy(Run *run, Work *work, uint64_t target, uint64_t source, size_t size) {
    return move_bytes(run, work, (Copy){.target = target, .source = source, .size = size});
}

bool channel_fill(Run *run, Work *work, uint64_t target, unsigned char byte, size_t size) {
    return move_bytes(run, work, (Copy){.target = target, .size = size, .byte = byte});
}
