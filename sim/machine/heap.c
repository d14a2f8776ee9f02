#include "sim/machine/heap.h"

#include "base/fixed_addresses.h"
#include "base/memory.h"

#include <sys/mman.h>
#include <sys/resource.h>

/* Small blocks come in steps of GRAIN, and larger ones in powers of two. */
enum { GRAIN = 16, SMALL_CLASSES = 32, LARGEST_SMALL = GRAIN * SMALL_CLASSES };

static const size_t MOST_RESERVED = (size_t)16 << 30;
static const size_t LEAST_RESERVED = (size_t)16 << 20;
static const size_t SMALL_PAGED = (size_t)2 << 20;

static size_t size_class(size_t *size) {
    if (*size <= LARGEST_SMALL) {
        *size = (*size + GRAIN - 1) / GRAIN * GRAIN;
        return *size / GRAIN - 1;
    }
    size_t index = SMALL_CLASSES;
    size_t rounded = (size_t)2 * LARGEST_SMALL;
    for (; rounded < *size; rounded *= 2)
        index++;
    *size = rounded;
    return index;
}

Heap *heap_create(void) {
    size_t size = MOST_RESERVED;
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur / 2 < size)
        size = limit.rlim_cur / 2;
    for (; size >= LEAST_RESERVED; size /= 2) {
        Heap *heap = mmap(STATE_HEAP_ADDRESS, size, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (heap != MAP_FAILED) {
            /* A large state is visited all over. A small one is cheaper to fork in small pages. */
            (void)madvise((char *)heap + SMALL_PAGED, size - SMALL_PAGED, MADV_HUGEPAGE);
            heap->reserved = size;
            heap_clear(heap);
            return heap;
        }
    }
    return NULL;
}

void heap_destroy(Heap *heap) {
    if (heap)
        munmap(heap, heap->reserved);
}

void heap_clear(Heap *heap) {
    *heap = (Heap){.used = (sizeof *heap + GRAIN - 1) / GRAIN * GRAIN, .reserved = heap->reserved};
}

void *heap_allocate(Heap *heap, size_t size) {
    if (!size)
        return NULL;
    if (size > heap->reserved)
        out_of_memory();
    size_t rounded = size;
    void **first_free = &heap->free_blocks[size_class(&rounded)];
    void *block = *first_free;
    if (block) {
        *first_free = *(void **)block;
    } else {
        if (rounded > heap->reserved - heap->used)
            out_of_memory();
        block = (char *)heap + heap->used;
        heap->used += rounded;
    }
    return memset(block, 0, size);
}

void heap_release(Heap *heap, void *block, size_t size) {
    if (!block)
        return;
    void **first_free = &heap->free_blocks[size_class(&size)];
    *(void **)block = *first_free;
    *first_free = block;
}

void *heap_grow(Heap *heap, void *items, uint32_t *capacity, size_t item_size) {
    size_t old_size = *capacity * item_size;
    *capacity = *capacity ? 2 * *capacity : 1;
    void *grown = heap_allocate(heap, *capacity * item_size);
    if (items)
        memcpy(grown, items, old_size);
    heap_release(heap, items, old_size);
    return grown;
}
