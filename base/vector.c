#include "base/vector.h"

#include "base/memory.h"

static size_t next_capacity(size_t capacity) {
#ifdef CROSSTALK_FUZZ
    /* Spare items would hide from ASan a read past the end, and a pointer kept over a push. */
    enum { MOST_EXACT_ITEMS = 64 };
    if (capacity < MOST_EXACT_ITEMS)
        return capacity + 1;
#endif
    return capacity ? 2 * capacity : 8;
}

void *vector_grow(void *items, size_t *capacity, size_t item_size) {
    *capacity = next_capacity(*capacity);
    return reallocate(items, *capacity, item_size);
}
