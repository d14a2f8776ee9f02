#include "gpu_backend/module/context.h"

#include "base/stopwatch.h"
#include "gpu_backend/module/compile.h"
#include "gpu_backend/module/gpu_choice.h"

#include <sched.h>

/* Kernels share a multiprocessor only if they divide its cache and shared memory alike. */
enum { SHARED_MEMORY_PERCENT = 50 };
/* The driver cannot know the depth of a recursion. */
enum { SPARE_STACK_BYTES = 2048 };
enum { LINGER_NS = 4000000 };

bool gpu_use(const Gpu *gpu, Error *error) {
    static _Thread_local CUcontext current;
    if (current != gpu->context && !CUDA_CALL(error, cuCtxSetCurrent, gpu->context))
        return false;
    current = gpu->context;
    return true;
}

bool stream_poll(CUstream stream, double deadline_s, bool *is_late, Error *error) {
    CUresult result;
    while ((result = cuda.cuStreamQuery(stream)) == CUDA_ERROR_NOT_READY &&
           seconds_now() < deadline_s)
        (void)sched_yield();
    if (is_late)
        *is_late = result == CUDA_ERROR_NOT_READY;
    return result == CUDA_ERROR_NOT_READY || driver_succeeded(result, "cuStreamQuery", error);
}

static bool load_function(CUmodule module, const char *name, CUfunction *function, Error *error) {
    int frame = 0;
    size_t stack = 0;
    if (!CUDA_CALL(error, cuModuleGetFunction, function, module, name) ||
        !CUDA_CALL(error, cuFuncSetAttribute, *function,
                   CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, SHARED_MEMORY_PERCENT) ||
        !CUDA_CALL(error, cuFuncGetAttribute, &frame, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES,
                   *function) ||
        !CUDA_CALL(error, cuCtxGetLimit, &stack, CU_LIMIT_STACK_SIZE))
        return false;
    size_t needed = (size_t)frame + SPARE_STACK_BYTES;
    return needed <= stack || CUDA_CALL(error, cuCtxSetLimit, CU_LIMIT_STACK_SIZE, needed);
}

static bool launch_idly(CUfunction kernel, CUstream stream, Error *error) {
    KernelLaunch launch = {.rank = -1};
    void *parameters[] = {&launch};
    return CUDA_CALL(error, cuLaunchKernel, kernel, 1, 1, 1, WARP_LANES, 1, 1, 0, stream,
                     parameters, NULL);
}

bool gpu_run_errand(const Gpu *gpu, CUstream stream, Errand errand, Error *error) {
    void *parameters[] = {&errand};
    return CUDA_CALL(error, cuLaunchKernel, gpu->errand, 1, 1, 1, 1, 1, 1, 0, stream, parameters,
                     NULL);
}

bool gpu_finish_copy(const Gpu *gpu, CUstream stream, Copy copy, uint64_t notice, Error *error) {
    void *parameters[] = {&copy, &notice};
    unsigned warps = copy.size ? 1 + ((unsigned)copy.size - 1) / FINISHING_WORD_BYTES : 1;
    return CUDA_CALL(error, cuLaunchKernel, gpu->finish_copy, 1, 1, 1, warps * WARP_LANES, 1, 1, 0,
                     stream, parameters, NULL);
}

bool gpu_run_idle_errand(const Gpu *gpu, CUstream stream, Error *error) {
    return gpu_run_errand(gpu, stream, (Errand){.op = OP_START}, error);
}

bool gpu_raise_after(const Gpu *gpu, CUstream stream, uint64_t *word, Error *error) {
    *word = 0;
    return gpu_run_errand(gpu, stream, (Errand){.op = OP_START, .notice = (uintptr_t)word}, error);
}

/* Whatever the driver sets up for a first launch, or for many busy streams, is set up now. */
static bool warm_up(const Gpu *gpu, const Program *program, Error *error) {
    uint64_t nanoseconds = LINGER_NS, no_dismissal = 0;
    void *parameters[] = {&nanoseconds, &no_dismissal};
    bool launched = CUDA_CALL(error, cuLaunchKernel, gpu->linger, 1, 1, 1, 1, 1, 1, 0,
                              gpu->service_stream, parameters, NULL);
    for (int i = 0; launched && i < MOST_CHANNELS; i++) {
        CUstream stream = gpu->channels[i];
        launched = CUDA_CALL(error, cuLaunchKernel, gpu->linger, 1, 1, 1, 1, 1, 1, 0, stream,
                             parameters, NULL) &&
                   gpu_run_idle_errand(gpu, stream, error);
        for (size_t k = 0; launched && k < program->kernels.count; k++)
            launched = !gpu->kernels[k] || launch_idly(gpu->kernels[k], stream, error);
    }
    return launched && driver_succeeded(cuda.cuCtxSynchronize(), "cuCtxSynchronize", error);
}

static bool load_image(Gpus *gpus, Gpu *gpu, const void *image, Error *error) {
    const Program *program = gpus->program;
    CUmodule module = NULL;
    if (!CUDA_CALL(error, cuModuleLoadData, &module, image)) {
        error->unavailable = true;
        return error_remedy(error, "use a CUDA Toolkit that is no newer than the driver");
    }
    if (!CUDA_CALL(error, cuModuleGetGlobal, &gpu->world, NULL, module, "ct_world") ||
        !load_function(module, "ct_linger", &gpu->linger, error) ||
        !load_function(module, "ct_services", &gpu->services, error) ||
        !load_function(module, "ct_errand", &gpu->errand, error) ||
        !load_function(module, "ct_finish_copy", &gpu->finish_copy, error) ||
        !load_function(module, "ct_move_matrix", &gpu->move_matrix, error) ||
        !load_function(module, "ct_fetch_string", &gpu->fetch_string, error))
        return false;
    size_t count = program->kernels.count;
    gpu->kernels = pool_allocate(&gpus->pool, count, sizeof(CUfunction));
    for (size_t i = 0; i < count; i++) {
        const char *name =
            pool_format(&gpus->pool, "ct_kernel_%s", program->kernels.items[i]->name);
        if (!program->kernels.items[i]->is_host_function &&
            !load_function(module, name, &gpu->kernels[i], error))
            return false;
    }
    return warm_up(gpu, program, error);
}

/* It is non-blocking: the real default stream would tie the ranks together. */
static bool create_stream(const Gpu *gpu, CUstream *stream, Error *error) {
    return gpu_use(gpu, error) && CUDA_CALL(error, cuStreamCreate, stream, CU_STREAM_NON_BLOCKING);
}

/*
 * A context deals its streams out to the hardware queues in turn. In this order, the first streams
 * of a device that is listed twice get queues of their own too.
 */
static bool create_streams(Gpus *gpus, Error *error) {
    bool created = true;
    Gpu *end = gpus->items + gpus->count;
    for (Gpu *gpu = gpus->items; created && gpu < end; gpu++)
        created = create_stream(gpu, &gpu->service_stream, error);
    for (int i = 0; i < MOST_CHANNELS; i++)
        for (Gpu *gpu = gpus->items; created && gpu < end; gpu++)
            created = create_stream(gpu, &gpu->channels[i], error);
    return created;
}

static bool create_context(Gpus *gpus, Gpu *gpu, Error *error) {
    if (CUDA_CALL(error, cuDevicePrimaryCtxRetain, &gpu->context, gpu->identity.device) &&
        gpu_use(gpu, error))
        return true;
    error_unavailable(error, "GPU %d (%s) is not usable: %s", gpu->identity.ordinal,
                      gpu->identity.name, pool_take(&gpus->pool, &error->cause));
    return error_remedy(error, "see what nvidia-smi says, and check CUDA_VISIBLE_DEVICES");
}

static bool load_protocol(Gpus *gpus, Error *error) {
    const void *image = NULL;
    for (int i = 0; i < gpus->count; i++) {
        Gpu *gpu = &gpus->items[i];
        int architecture = gpu->identity.architecture;
        if (!i || architecture != gpus->items[i - 1].identity.architecture)
            image = compile_for_device(gpus->program, architecture, &gpus->pool, error);
        if (!image || !gpu_use(gpu, error) || !load_image(gpus, gpu, image, error))
            return false;
    }
    return true;
}

static bool is_listed_earlier(const Gpus *gpus, int index) {
    for (int i = 0; i < index; i++)
        if (gpus->items[i].context == gpus->items[index].context)
            return true;
    return false;
}

/* Access goes one way, and must be asked for once only. */
static bool connect_to_peers(Gpus *gpus, int index, Error *error) {
    const Gpu *gpu = &gpus->items[index];
    for (int i = 0; i < gpus->count; i++) {
        if (i == index || is_listed_earlier(gpus, i))
            continue;
        if (!gpu_use(gpu, error) ||
            !CUDA_CALL(error, cuCtxEnablePeerAccess, gpus->items[i].context, 0))
            return error_remedy(error, "name fewer GPUs in CROSSTALK_GPUS");
        gpus->host_atomics_clash |= !gpu->identity.has_host_atomics;
    }
    return true;
}

static const char *name_of_all(Gpus *gpus) {
    GpuLabel labels[MOST_GPUS];
    for (int i = 0; i < gpus->count; i++) {
        const GpuIdentity *identity = &gpus->items[i].identity;
        labels[i] = (GpuLabel){identity->name, pool_format(&gpus->pool, "%d", identity->ordinal)};
    }
    return gpu_labels_join(labels, (size_t)gpus->count, &gpus->pool);
}

bool gpus_open(Gpus *gpus, const Program *program, int seat, Error *error) {
    gpus->program = program;
    if (!gpus_choose(gpus, seat, error))
        return false;
    for (int i = 0; i < gpus->count; i++)
        if (!create_context(gpus, &gpus->items[i], error))
            return false;
    if (!create_streams(gpus, error) || !load_protocol(gpus, error))
        return false;
    for (int i = 0; i < gpus->count; i++)
        if (!is_listed_earlier(gpus, i) && !connect_to_peers(gpus, i, error))
            return false;
    gpus->name = name_of_all(gpus);
    return true;
}

bool gpu_room_for(const Gpu *gpu, CUfunction kernel, int threads, int64_t *blocks, Error *error) {
    int each = 0, multiprocessors = 0;
    bool known =
        gpu_use(gpu, error) &&
        CUDA_CALL(error, cuOccupancyMaxActiveBlocksPerMultiprocessor, &each, kernel, threads, 0) &&
        CUDA_CALL(error, cuDeviceGetAttribute, &multiprocessors,
                  CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, gpu->identity.device);
    *blocks = (int64_t)each * multiprocessors;
    return known;
}

static const char *fault_of(const Gpu *gpu) {
    Error error = {0};
    /* A ruined context may refuse even this, and the query then says why. */
    if (!gpu_use(gpu, &error))
        error_free(&error);
    CUresult result = cuda.cuStreamQuery(gpu->service_stream);
    switch (result) {
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
    case CUDA_ERROR_ASSERT:
    case CUDA_ERROR_LAUNCH_FAILED:
        return driver_explanation(result);
    default:
        return NULL;
    }
}

const char *gpus_fault(const Gpus *gpus) {
    const char *fault = NULL;
    for (int i = 0; i < gpus->count && !fault; i++)
        fault = fault_of(&gpus->items[i]);
    return fault;
}
