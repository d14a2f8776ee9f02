/*
 * Allocations, copies and fills. Protection keys keep host threads, and kernels without peer
 * access, out of device memory.
 */
#include "tests/gpu_backend/stand_in/driver/driver.h"

#include "base/vector.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { STALE_BYTE = 0xcd, STALE_BYTES = 1 << 16, MOST_KEYS = 16 };

typedef struct Allocation {
    char *begin;
    size_t size;
    bool is_on_device;
    CUcontext owner; /* null if it is portable */
} Allocation;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static VECTOR(Allocation) allocations;
static atomic_uint keys_in_use;

int new_memory_key(void) {
    int key = pkey_alloc(0, PKEY_DISABLE_ACCESS);
    if (key >= 0)
        atomic_fetch_or(&keys_in_use, 1U << key);
    return key;
}

void allow_memory(unsigned keys) {
    unsigned in_use = atomic_load(&keys_in_use);
    for (int key = 0; key < MOST_KEYS; key++)
        if (in_use >> key & 1)
            (void)pkey_set(key, keys >> key & 1 ? 0 : PKEY_DISABLE_ACCESS);
}

static CUresult reserve(void **address, size_t size, bool is_on_device, bool is_portable) {
    REQUIRE_CONTEXT(context);
    if (!size)
        return CUDA_ERROR_INVALID_VALUE;
    await_idle(context);
    int access = PROT_READ | PROT_WRITE;
    char *begin = mmap(NULL, size, access, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (begin == MAP_FAILED)
        return CUDA_ERROR_OUT_OF_MEMORY;
    memset(begin, STALE_BYTE, size < STALE_BYTES ? size : STALE_BYTES);
    if (is_on_device && context->memory_key >= 0)
        (void)pkey_mprotect(begin, size, access, context->memory_key);
    (void)pthread_mutex_lock(&lock);
    VECTOR_PUSH(&allocations,
                (Allocation){begin, size, is_on_device, is_portable ? NULL : context});
    (void)pthread_mutex_unlock(&lock);
    *address = begin;
    return CUDA_SUCCESS;
}

static CUresult release(void *address, bool is_on_device) {
    REQUIRE_CONTEXT(context);
    await_idle(context);
    CUresult result = CUDA_ERROR_INVALID_VALUE;
    (void)pthread_mutex_lock(&lock);
    for (size_t i = 0; i < allocations.count && result; i++) {
        Allocation *found = &allocations.items[i];
        if (found->begin != address || found->is_on_device != is_on_device)
            continue;
        (void)munmap(found->begin, found->size);
        *found = allocations.items[--allocations.count];
        result = CUDA_SUCCESS;
    }
    (void)pthread_mutex_unlock(&lock);
    return result;
}

/* Memory that the driver did not allocate, such as a module's variable, always fits. */
static bool fits(const void *address, size_t size) {
    bool result = address != NULL;
    (void)pthread_mutex_lock(&lock);
    for (size_t i = 0; i < allocations.count; i++) {
        size_t offset = (uintptr_t)address - (uintptr_t)allocations.items[i].begin;
        if (offset < allocations.items[i].size)
            result = size <= allocations.items[i].size - offset;
    }
    (void)pthread_mutex_unlock(&lock);
    return result;
}

void check_system_atomic(const void *word) {
    if (!getenv("STAND_IN_SANITIZER"))
        return;
    (void)pthread_mutex_lock(&lock);
    for (size_t i = 0; i < allocations.count; i++) {
        const Allocation *each = &allocations.items[i];
        if (!each->is_on_device && (uintptr_t)word - (uintptr_t)each->begin < each->size)
            abort();
    }
    (void)pthread_mutex_unlock(&lock);
}

CUresult cuMemAlloc(CUdeviceptr *dptr, size_t bytesize) {
    void *address = NULL;
    CUresult result = reserve(&address, bytesize, true, false);
    *dptr = (uintptr_t)address;
    return result;
}

CUresult cuMemHostAlloc(void **pp, size_t bytesize, unsigned Flags) {
    return reserve(pp, bytesize, false, Flags & CU_MEMHOSTALLOC_PORTABLE);
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr *pdptr, void *p, unsigned Flags) {
    REQUIRE_CONTEXT(context);
    bool is_mapped = false;
    (void)pthread_mutex_lock(&lock);
    for (size_t i = 0; i < allocations.count; i++)
        if (allocations.items[i].begin == p)
            is_mapped = !allocations.items[i].owner || allocations.items[i].owner == context;
    (void)pthread_mutex_unlock(&lock);
    *pdptr = (uintptr_t)p;
    return Flags || !is_mapped ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr dptr) {
    return release((void *)dptr, true);
}

CUresult cuMemFreeHost(void *p) {
    return release(p, false);
}

static void copy_bytes(const Task *task) {
    memmove(task->target, task->source, task->size);
}

static void fill_bytes(const Task *task) {
    memset(task->target, task->byte, task->size);
}

static CUresult copy(void *target, const void *source, size_t size, CUstream stream) {
    if (!fits(target, size) || !fits(source, size))
        return CUDA_ERROR_INVALID_VALUE;
    return submit(stream,
                  (Task){.act = copy_bytes, .target = target, .source = source, .size = size});
}

static CUresult then_wait(CUresult submitted) {
    return submitted ? submitted : cuStreamSynchronize(NULL);
}

CUresult cuMemcpyAsync(CUdeviceptr dst, CUdeviceptr src, size_t ByteCount, CUstream hStream) {
    return copy((void *)dst, (const void *)src, ByteCount, hStream);
}

CUresult cuMemcpyDtoHAsync(void *dstHost, CUdeviceptr srcDevice, size_t ByteCount,
                           CUstream hStream) {
    return copy(dstHost, (const void *)srcDevice, ByteCount, hStream);
}

CUresult cuMemcpyHtoD(CUdeviceptr dstDevice, const void *srcHost, size_t ByteCount) {
    return then_wait(copy((void *)dstDevice, srcHost, ByteCount, NULL));
}

CUresult cuMemcpyDtoH(void *dstHost, CUdeviceptr srcDevice, size_t ByteCount) {
    return then_wait(copy(dstHost, (const void *)srcDevice, ByteCount, NULL));
}

CUresult cuMemsetD8Async(CUdeviceptr dstDevice, unsigned char uc, size_t N, CUstream hStream) {
    if (!fits((void *)dstDevice, N))
        return CUDA_ERROR_INVALID_VALUE;
    return submit(hStream,
                  (Task){.act = fill_bytes, .target = (void *)dstDevice, .byte = uc, .size = N});
}

/* As in the real driver, it returns before the fill is done. */
CUresult cuMemsetD8(CUdeviceptr dstDevice, unsigned char uc, size_t N) {
    return cuMemsetD8Async(dstDevice, uc, N, NULL);
}
