#include "gpu_backend/module/products.h"

#include "gpu_backend/module/cublas.h"
#include "gpu_backend/module/host_thread.h"
#include "gpu_backend/module/worker.h"
#include "program/matmul.h"

/* What cuBLAS recommends for the largest GPUs. With less, it would pick other kernels. */
enum { WORKSPACE_BYTES = 32 << 20, MATRIX_ALIGNMENT = 256 };
enum { MOST_KINDS = 1024, MOST_MOVERS = 64, WARMED_CHANNELS = 8, LONGEST_LOAD_S = 600 };

/* Fewer multiplications take a few milliseconds at most. */
enum { LONG_PRODUCT = 1 << 30 };

/* All that the library's choice of a kernel depends on. */
typedef struct Kind {
    ct_shape shape;
    int64_t precision;
    int gpu;
} Kind;

/* A GPU makes one product at a time. Its memory holds the workspace, then the three matrices. */
typedef struct Multiplier {
    BlasHandle handle;
    uint64_t memory, size;
} Multiplier;

typedef struct Products {
    Multiplier multipliers[MOST_GPUS];
    VECTOR(Kind) kinds;
    size_t ready; /* of the kinds, the first so many */
} Products;

/* Offsets in a multiplier's memory. */
typedef struct Places {
    uint64_t left, right, target, end;
} Places;

static uint64_t aligned(uint64_t size) {
    return (size + MATRIX_ALIGNMENT - 1) / MATRIX_ALIGNMENT * MATRIX_ALIGNMENT;
}

static Places places_for(ProductShape full) {
    Places places = {.left = WORKSPACE_BYTES};
    places.right = places.left + aligned(product_left_size(full));
    places.target = places.right + aligned(product_right_size(full));
    places.end = places.target + product_target_size(full);
    return places;
}

static bool clear_operands(const Multiplier *multiplier, Places places, CUstream stream,
                           Error *error) {
    return CUDA_CALL(error, cuMemsetD8Async, multiplier->memory + places.left, 0,
                     places.target - places.left, stream);
}

/* To the library each matrix is its own transpose, so the operands change sides. */
static bool call_library(const Multiplier *multiplier, Kind kind, CUstream stream, Error *error) {
    const float one = 1, zero = 0;
    ProductShape full = product_shape(kind.shape);
    Places places = places_for(full);
    char *memory = (char *)multiplier->memory;
    int rows = (int)full.rows, inner = (int)full.inner, columns = (int)full.columns;
    /* Setting the stream drops the workspace. */
    return BLAS_CALL(error, set_stream, multiplier->handle, stream) &&
           BLAS_CALL(error, set_workspace, multiplier->handle, memory, WORKSPACE_BYTES) &&
           BLAS_CALL(error, gemm, multiplier->handle, BLAS_NOT_TRANSPOSED, BLAS_NOT_TRANSPOSED,
                     columns, rows, inner, &one, memory + places.right, BLAS_FLOAT, columns,
                     memory + places.left, BLAS_FLOAT, inner, &zero, memory + places.target,
                     BLAS_FLOAT, columns,
                     kind.precision == CT_TF32 ? BLAS_COMPUTE_TF32 : BLAS_COMPUTE_F32,
                     BLAS_DEFAULT_ALGORITHM);
}

static bool move_matrix(const Gpu *gpu, MatrixMove move, CUstream stream, Error *error) {
    unsigned blocks = move.rows < MOST_MOVERS ? (unsigned)move.rows : MOST_MOVERS;
    void *parameters[] = {&move};
    return CUDA_CALL(error, cuLaunchKernel, gpu->move_matrix, blocks, 1, 1, 1, 1, 1, 0, stream,
                     parameters, NULL);
}

/* ---- Between runs ---- */

static bool open_multiplier(Multiplier *multiplier, Error *error) {
    if (multiplier->handle || BLAS_CALL(error, create, &multiplier->handle))
        return true;
    error->unavailable = true;
    return error_remedy(error, "use a cuBLAS that is no newer than the driver, and a free GPU");
}

static bool make_room(Multiplier *multiplier, uint64_t size, Error *error) {
    if (size <= multiplier->size)
        return true;
    if (multiplier->size && !CUDA_CALL(error, cuMemFree, multiplier->memory))
        return false;
    multiplier->size = size;
    return allocate_on_device(&multiplier->memory, size, error);
}

static bool prepare(Storage *storage, Kind kind, Error *error) {
    const Gpu *gpu = &storage->gpus->items[kind.gpu];
    Multiplier *multiplier = &storage->products->multipliers[kind.gpu];
    Places places = places_for(product_shape(kind.shape));
    bool is_ready = gpu_use(gpu, error) && load_cublas(error) &&
                    open_multiplier(multiplier, error) && make_room(multiplier, places.end, error);
    for (int i = 0; is_ready && i < WARMED_CHANNELS; i++) {
        CUstream stream = gpu->channels[i];
        is_ready = clear_operands(multiplier, places, stream, error) &&
                   move_matrix(gpu, (MatrixMove){.rows = 1}, stream, error) &&
                   call_library(multiplier, kind, stream, error) &&
                   CUDA_CALL(error, cuStreamSynchronize, stream);
    }
    return is_ready;
}

bool products_prepare(Storage *storage, Error *error) {
    Products *products = storage->products;
    worker_stay_alive(LONGEST_LOAD_S);
    if (products && products->kinds.count > MOST_KINDS) {
        error_set(error, "ct_matmul stands for more than %d different products", MOST_KINDS);
        return error_remedy(error, "use fewer shapes: each one costs an attempt");
    }
    for (; products && products->ready < products->kinds.count; products->ready++)
        if (!prepare(storage, products->kinds.items[products->ready], error))
            return false;
    return true;
}

/* ---- In a run ---- */

static Kind kind_of(const Run *run, const CallRecord *call, const Request *request) {
    return (Kind){request->expected, request->value, call->rank % run->gpus->count};
}

/* Odd if there is a choice, so that a kernel which deals the terms out in turn parts them too. */
static uint64_t distance_of_terms(ProductShape real, ProductShape full) {
    return (full.inner / real.inner - 1) | 1;
}

static bool enqueue_product(const Run *run, const Work *work, CUstream stream, Error *error) {
    const Request *request = &work->request;
    Kind kind = kind_of(run, &work->call, request);
    const Gpu *gpu = &run->gpus->items[kind.gpu];
    const Multiplier *multiplier = &run->storage->products->multipliers[kind.gpu];
    ProductShape real = product_shape(request->operand), full = product_shape(kind.shape);
    Places places = places_for(full);
    uint64_t distance = distance_of_terms(real, full);
    MatrixMove left = {.target = multiplier->memory + places.left,
                       .source = request->source,
                       .rows = real.rows,
                       .columns = real.inner,
                       .source_row_pitch = real.inner,
                       .target_row_pitch = full.inner,
                       .target_column_pitch = distance};
    MatrixMove right = {.target = multiplier->memory + places.right,
                        .source = request->word,
                        .rows = real.inner,
                        .columns = real.columns,
                        .source_row_pitch = real.columns,
                        .target_row_pitch = distance * full.columns,
                        .target_column_pitch = 1};
    MatrixMove result = {.target = request->address,
                         .source = multiplier->memory + places.target,
                         .rows = real.rows,
                         .columns = real.columns,
                         .source_row_pitch = full.columns,
                         .target_row_pitch = real.columns,
                         .target_column_pitch = 1};
    uint64_t notice = channel_end_notice(run, work);
    return clear_operands(multiplier, places, stream, error) &&
           move_matrix(gpu, left, stream, error) && move_matrix(gpu, right, stream, error) &&
           call_library(multiplier, kind, stream, error) &&
           move_matrix(gpu, result, stream, error) &&
           (!notice || gpu_finish_copy(gpu, stream, (Copy){0}, notice, error));
}

/* A product waits for no agent, so taking turns cannot invent a deadlock. */
static bool multiply(Run *run, Work *work) {
    bool *is_busy = &run->channel_uses[work->call.rank % run->gpus->count].is_multiplying;
    if (work->channel != NO_CHANNEL) {
        *is_busy = !channel_has_drained(run, work);
        return !*is_busy;
    }
    if (*is_busy || !channel_start(run, work, true, enqueue_product))
        return false;
    *is_busy = true;
    ProductShape full = product_shape(work->request.expected);
    if ((uint64_t)full.rows * full.inner * full.columns >= LONG_PRODUCT)
        channel_expect_long(run, work);
    return false;
}

/* A new kind is noted, for products_prepare. */
static bool is_ready_for(Storage *storage, Kind kind) {
    if (!storage->products)
        storage->products = pool_allocate(&storage->gpus->pool, 1, sizeof *storage->products);
    Products *products = storage->products;
    for (size_t i = 0; i < products->kinds.count; i++) {
        const Kind *known = &products->kinds.items[i];
        if (known->shape == kind.shape && known->precision == kind.precision &&
            known->gpu == kind.gpu)
            return i < products->ready;
    }
    VECTOR_PUSH(&products->kinds, kind);
    return false;
}

void host_matmul(HostThread *thread, CallRecord *call, const Request *request) {
    if (!is_ready_for(thread->run->storage, kind_of(thread->run, call, request)))
        host_store_is_full(thread, STORE_PRODUCTS);
    host_enqueue(thread, request->stream, host_work(thread, call, request, multiply));
}
