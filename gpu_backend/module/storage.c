#include "gpu_backend/module/storage.h"

#include "gpu_backend/module/products.h"

#include <inttypes.h>

enum { POISON = 0xa5, ALIGNMENT = 256, LEAST_GUARD = 4096, MOST_GUARD = 1 << 20, GROWTH = 8 };

/* The limits are for all ranks together, and keep a runaway protocol within a gigabyte or so. */
static const struct {
    const char *what;
    uint64_t item_size, first_capacity, limit;
} stores[STORE_COUNT] = {
    [STORE_RECORDS] = {"calls", sizeof(CallRecord), 1 << 16, 1 << 22},
    [STORE_POSTS] = {"posts", sizeof(Post), 1 << 10, 1 << 24},
    [STORE_STAGING] = {"bytes in blocking puts and gets", 1, 1 << 18, 1 << 30},
    [STORE_LAUNCHES] = {"launches", sizeof(LaunchCounters), 1 << 11, 1 << 20},
    [STORE_TRANSIT] = {"bytes in messages and copies", 1, 1 << 18, 1 << 30},
};

static void lay_out_buffers(Storage *storage) {
    const Program *program = storage->gpus->program;
    MemoryMap *map = &storage->world.map;
    *map = (MemoryMap){.stride = {ALIGNMENT, ALIGNMENT, ALIGNMENT},
                       .ranks = program->ranks,
                       .gpus = storage->gpus->count,
                       .buffer_count = (int32_t)program->buffers.count};
    storage->slots =
        pool_allocate(&storage->gpus->pool, program->buffers.count + 1, sizeof(BufferSlot));
    for (size_t i = 0; i < program->buffers.count; i++) {
        const Buffer *buffer = &program->buffers.items[i];
        uint64_t padded = ((uint64_t)buffer->size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
        uint64_t guard = LEAST_GUARD + (padded < MOST_GUARD ? padded : MOST_GUARD);
        uint64_t offset = map->stride[buffer->space] + guard;
        map->stride[buffer->space] = offset + padded + guard;
        storage->slots[i] =
            (BufferSlot){.guard_end = map->stride[buffer->space],
                         .offset = offset,
                         .size = buffer->size,
                         .space = buffer->space,
                         .weight = (double)buffer->element_bytes / buffer->element_size};
    }
}

bool allocate_on_device(uint64_t *address, uint64_t size, Error *error) {
    CUdeviceptr memory = 0;
    if (!CUDA_CALL(error, cuMemAlloc, &memory, size))
        return error_remedy(error, "use fewer ranks or smaller buffers, or a GPU that is free");
    *address = memory;
    return true;
}

bool allocate_pinned(const Storage *storage, uint64_t *address, uint64_t size, Error *error) {
    const Gpus *gpus = storage->gpus;
    unsigned flags = CU_MEMHOSTALLOC_DEVICEMAP | (gpus->count > 1 ? CU_MEMHOSTALLOC_PORTABLE : 0);
    void *memory = NULL;
    if (!gpu_use(&gpus->items[0], error) || !CUDA_CALL(error, cuMemHostAlloc, &memory, size, flags))
        return false;
    *address = (uintptr_t)memory;
    for (int i = 0; i < gpus->count; i++) {
        CUdeviceptr mapped = 0;
        if (!gpu_use(&gpus->items[i], error) ||
            !CUDA_CALL(error, cuMemHostGetDevicePointer, &mapped, memory, 0))
            return false;
        if (mapped != *address)
            return error_unavailable(error, "this GPU and its host do not share one address space");
    }
    return true;
}

static uint64_t store_copies(const Storage *storage, Store store) {
    return store == STORE_POSTS ? (uint64_t)storage->world.map.ranks : 1;
}

static uint64_t store_bytes(const Storage *storage, Store store) {
    return storage->world.capacities[store] * stores[store].item_size *
           store_copies(storage, store);
}

static bool allocate_store(Storage *storage, Store store, uint64_t capacity, Error *error) {
    storage->world.capacities[store] = capacity;
    uint64_t bytes = store_bytes(storage, store);
    if (store == STORE_TRANSIT)
        return allocate_pinned(storage, &storage->world.stores[store], bytes, error);
    bool done = true;
    for (int i = 0; done && i < storage->gpus->count; i++)
        done = gpu_use(&storage->gpus->items[i], error) &&
               allocate_on_device(&storage->books[i].stores[store], bytes, error);
    return done;
}

static bool free_store(const Storage *storage, Store store, Error *error) {
    const Gpus *gpus = storage->gpus;
    if (store == STORE_TRANSIT)
        return gpu_use(&gpus->items[0], error) &&
               CUDA_CALL(error, cuMemFreeHost, (void *)storage->world.stores[store]);
    bool done = true;
    for (int i = 0; done && i < gpus->count; i++)
        done = gpu_use(&gpus->items[i], error) &&
               CUDA_CALL(error, cuMemFree, storage->books[i].stores[store]);
    return done;
}

static size_t seat_bytes(const World *world) {
    return ((size_t)world->map.ranks * (size_t)world->multiprocessors + 1) * sizeof(uint64_t);
}

/* A stream's first copy may make the driver set something up, which must not happen in a run. */
static bool warm_up_copies(const Storage *storage, int gpu, Error *error) {
    uint64_t device = storage->books[gpu].stores[STORE_STAGING],
             host = storage->world.stores[STORE_TRANSIT];
    bool done = gpu_use(&storage->gpus->items[gpu], error);
    for (int i = 0; done && i < HARDWARE_QUEUES; i++) {
        CUstream stream = storage->gpus->items[gpu].channels[i];
        done = CUDA_CALL(error, cuMemsetD8Async, device, 0, ALIGNMENT - 1, stream) &&
               CUDA_CALL(error, cuMemcpyAsync, host, device, ALIGNMENT, stream) &&
               CUDA_CALL(error, cuMemcpyAsync, device, host, ALIGNMENT, stream);
        for (int peer = 0; done && peer < storage->gpus->count; peer++) {
            uint64_t other = storage->books[peer].stores[STORE_STAGING] + ALIGNMENT;
            done =
                CUDA_CALL(error, cuMemcpyAsync, other, device, ALIGNMENT, stream) &&
                (peer == gpu || CUDA_CALL(error, cuMemcpyAsync, device, other, ALIGNMENT, stream));
        }
        done = done && CUDA_CALL(error, cuStreamSynchronize, stream);
    }
    return done;
}

static size_t nic_bytes(const World *world) {
    return (size_t)world->map.ranks * sizeof(NicCounters);
}

static bool allocate_for_gpu(Storage *storage, int gpu, Error *error) {
    MemoryMap *map = &storage->world.map;
    Books *books = &storage->books[gpu];
    size_t slot_bytes = ((size_t)map->buffer_count + 1) * sizeof(BufferSlot);
    return gpu_use(&storage->gpus->items[gpu], error) &&
           allocate_on_device(&map->base[CT_DEVICE][gpu], part_bytes(map, CT_DEVICE, gpu), error) &&
           allocate_on_device(&books->resident_warps, seat_bytes(&storage->world), error) &&
           allocate_on_device(&books->counters, sizeof(DeviceCounters), error) &&
           allocate_on_device(&books->nics, nic_bytes(&storage->world), error) &&
           allocate_on_device(&books->slots, slot_bytes, error) &&
           CUDA_CALL(error, cuMemcpyHtoD, books->slots, storage->slots, slot_bytes);
}

bool storage_create(Storage *storage, Gpus *gpus, Error *error) {
    const Program *program = gpus->program;
    *storage = (Storage){.gpus = gpus, .world.ordered_fabric = program->fabric == CT_ORDERED};
    lay_out_buffers(storage);
    World *world = &storage->world;
    MemoryMap *map = &world->map;
    world->multiprocessors = program->multiprocessors;
    world->warps_per_multiprocessor = program->warps_per_multiprocessor;
    bool created = true;
    for (int gpu = 0; created && gpu < gpus->count; gpu++)
        created = allocate_for_gpu(storage, gpu, error);
    created =
        created &&
        allocate_pinned(storage, &map->base[CT_PINNED][0], part_bytes(map, CT_PINNED, 0), error) &&
        allocate_pinned(storage, &map->base[CT_HOST][0], part_bytes(map, CT_HOST, 0), error) &&
        allocate_pinned(storage, &world->arrivals, (size_t)map->ranks * sizeof(Arrivals), error) &&
        allocate_pinned(storage, &world->mailbox, sizeof(Mailbox), error);
    for (Store store = 0; created && store < STORE_PRODUCTS; store++)
        created = allocate_store(storage, store, stores[store].first_capacity, error);
    storage->mailbox = (Mailbox *)world->mailbox;
    for (int gpu = 0; created && gpu < gpus->count; gpu++)
        created = warm_up_copies(storage, gpu, error);
    return created;
}

static bool copy_to_pinned(const Storage *storage, uint64_t *address, const void *bytes,
                           size_t size, Error *error) {
    if (!allocate_pinned(storage, address, size + 1, error))
        return false;
    if (size)
        memcpy((void *)*address, bytes, size);
    return true;
}

bool storage_add_cues(Storage *storage, const Steering *steering, Error *error) {
    storage->steering = steering;
    bool done = true;
    for (size_t i = 0; done && steering && i < steering->sheet_count; i++) {
        const CueSheet *sheet = &steering->sheets[i];
        CueTable *table = &storage->cue_tables[1 + i];
        table->slot_count = sheet->slot_count;
        done = copy_to_pinned(storage, &table->slots, sheet->slots, sheet->slot_count * sizeof(Cue),
                              error) &&
               copy_to_pinned(storage, &table->awaited, sheet->awaited.items,
                              sheet->awaited.count * sizeof(uint32_t), error);
    }
    return done;
}

bool storage_grow(Storage *storage, Store store, Error *error) {
    if (store == STORE_PRODUCTS)
        return products_prepare(storage, error);
    uint64_t capacity = storage->world.capacities[store];
    if (capacity * GROWTH * store_copies(storage, store) > stores[store].limit) {
        error_set(error, "one run has more than %" PRIu64 " %s%s, too many to keep", capacity,
                  stores[store].what, store == STORE_POSTS ? " from one rank" : "");
        return error_remedy(error, "use fewer ranks or rounds, or look for a loop that never ends");
    }
    return free_store(storage, store, error) &&
           allocate_store(storage, store, capacity * GROWTH, error);
}

static bool fill(uint64_t space, uint64_t address, unsigned char byte, size_t size, Error *error) {
    if (space == CT_DEVICE)
        return CUDA_CALL(error, cuMemsetD8, address, byte, size);
    memset((void *)address, byte, size);
    return true;
}

static bool reset_part(const Storage *storage, uint64_t space, int32_t part, Error *error) {
    const MemoryMap *map = &storage->world.map;
    bool done = fill(space, map->base[space][part], 0, part_bytes(map, space, part), error);
    for (int32_t i = 0; i < map->buffer_count; i++) {
        const BufferSlot *slot = &storage->slots[i];
        if (slot->space == space && storage->gpus->program->buffers.items[i].uninitialized)
            for (int32_t rank = part; done && rank < map->ranks; rank += parts_of(map, space))
                done = fill(space, buffer_address(map, slot, rank), POISON, slot->size, error);
    }
    return done;
}

static World world_of(const Storage *storage, int gpu) {
    const Books *books = &storage->books[gpu];
    World world = storage->world;
    world.gpu = gpu;
    world.first_rank += gpu;
    const Gpus *gpus = storage->gpus;
    world.narrows_host_adds =
        (gpus->avoids_queries || gpus->is_serial) && !gpus->items[gpu].identity.has_host_atomics;
    world.slots = books->slots;
    for (int32_t i = 0; i < world.map.buffer_count && i < NEAR_SLOTS; i++)
        world.near_slots[i] = storage->slots[i];
    world.counters = books->counters;
    world.nics = books->nics;
    world.resident_warps = books->resident_warps;
    for (Store store = 0; store < STORE_COUNT; store++)
        if (store != STORE_TRANSIT)
            world.stores[store] = books->stores[store];
    return world;
}

static bool reset_gpu(const Storage *storage, int index, Error *error) {
    const Gpu *gpu = &storage->gpus->items[index];
    World world = world_of(storage, index);
    return gpu_use(gpu, error) && reset_part(storage, CT_DEVICE, index, error) &&
           fill(CT_DEVICE, world.resident_warps, 0, seat_bytes(&world), error) &&
           fill(CT_DEVICE, world.stores[STORE_POSTS], 0, store_bytes(storage, STORE_POSTS),
                error) &&
           fill(CT_DEVICE, world.stores[STORE_LAUNCHES], 0, store_bytes(storage, STORE_LAUNCHES),
                error) &&
           fill(CT_DEVICE, world.counters, 0, sizeof(DeviceCounters), error) &&
           fill(CT_DEVICE, world.nics, 0, nic_bytes(&world), error) &&
           CUDA_CALL(error, cuMemcpyHtoD, gpu->world, &world, sizeof world) &&
           driver_succeeded(cuda.cuCtxSynchronize(), "cuCtxSynchronize", error);
}

bool storage_reset(Storage *storage, DelayPlan delays, uint32_t order, Error *error) {
    World *world = &storage->world;
    world->delays = delays;
    storage->world.cues = storage->cue_tables[order];
    memset(storage->mailbox, 0, sizeof *storage->mailbox);
    memset((void *)world->arrivals, 0, (size_t)world->map.ranks * sizeof(Arrivals));
    bool done = reset_part(storage, CT_PINNED, 0, error) && reset_part(storage, CT_HOST, 0, error);
    for (int gpu = 0; done && gpu < storage->gpus->count; gpu++)
        done = reset_gpu(storage, gpu, error);
    return done;
}

bool storage_read(const Gpu *gpu, void *target, uint64_t address, size_t size, Error *error) {
    CUstream stream = gpu->service_stream;
    return !size || (gpu_use(gpu, error) &&
                     CUDA_CALL(error, cuMemcpyDtoHAsync, target, address, size, stream) &&
                     CUDA_CALL(error, cuStreamSynchronize, stream));
}
