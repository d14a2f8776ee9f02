/* The stream work that runs code: kernels, host functions, and waits and writes of a value. */
#include "gpu_backend/module/host_thread.h"

enum { NOT_LAUNCHED, RUNNING, ENDED };

static bool lets_successor_start(const Run *run, const Work *kernel) {
    return kernel->stage == ENDED ||
           (kernel->stage == RUNNING && mailbox_read(&channel_notices(run, kernel)->triggered));
}

static bool issue_kernel(const Run *run, const Work *work, CUstream stream, Error *error) {
    _Static_assert((int)KERNEL_ARGUMENTS == (int)CT_MAX_ARGUMENTS_, "every argument has a place");
    const ct_launch_request *launch = &work->launch;
    KernelLaunch parameter = {
        .rank = work->call.rank,
        .number = work->number,
        .key = work->key,
        .name = launch_name(work->call.rank, AGENT_WARP, work->stream, work->position),
        .channel = work->channel};
    for (int i = 0; i < launch->kernel->argument_count; i++)
        parameter.arguments[i] =
            (KernelArgument){launch->arguments[i].integer, launch->arguments[i].real};
    void *parameters[] = {&parameter};
    return CUDA_CALL(error, cuLaunchKernel, work_function(run, work), (unsigned)launch->blocks, 1,
                     1, (unsigned)launch->warps * WARP_LANES, 1, 1, 0, stream, parameters, NULL);
}

/* An early kernel is complete only once its predecessor is, whether it waited for that or not. */
static bool run_kernel(Run *run, Work *work) {
    if (work->stage == NOT_LAUNCHED) {
        if (work->partner && !lets_successor_start(run, work->partner))
            return false;
        if (!channel_start(run, work, false, issue_kernel))
            return false;
        work->stage = RUNNING;
    }
    bool predecessor_ended = work_is_done(work->partner);
    if (work->stage == RUNNING && predecessor_ended)
        __atomic_store_n(&channel_notices(run, work)->predecessor_ended, 1, __ATOMIC_RELEASE);
    if (work->stage == RUNNING && channel_has_drained(run, work))
        work->stage = ENDED;
    return work->stage == ENDED && predecessor_ended;
}

static bool run_host_function(Run *run, Work *work) {
    if (work->stage == NOT_LAUNCHED) {
        work->stage = RUNNING;
        work->thread = host_thread_start(run, work->call.rank, work, &run->error);
    }
    if (!work->thread || !atomic_load(&work->thread->ended) || run_is_stopping(run))
        return false;
    host_thread_join(work->thread);
    return true;
}

void host_number_launch(HostThread *thread, Stream *stream, Work *work) {
    Run *run = thread->run;
    if (run->launches.count == run->storage->world.capacities[STORE_LAUNCHES])
        host_store_is_full(thread, STORE_LAUNCHES);
    work->number = (int32_t)run->launches.count;
    work->position = stream->launch_count++;
    VECTOR_PUSH(&run->launches, work);
}

void host_launch(HostThread *thread, CallRecord *call, const Request *request) {
    Advance *advance = request->op == OP_LAUNCH_HOST ? run_host_function : run_kernel;
    host_enqueue(thread, request->operand, host_work(thread, call, request, advance));
}

static bool access_value(Run *run, Work *work) {
    const CallRecord *call = &work->call;
    Post access = {.word = call->address, .type = call->type, .operand = call->operand};
    return channel_run_errand(run, work,
                              (Errand){.op = call->op, .compare = call->compare, .post = access});
}

void host_stream_value(HostThread *thread, CallRecord *call, const Request *request) {
    host_enqueue(thread, request->stream, host_work(thread, call, request, access_value));
}
