#include "sim/inspect/accesses.h"

#include "base/units.h"
#include "sim/inspect/phrases.h"

#include <inttypes.h>

static Strides strides_of(const MemoryAccess *access) {
    return access->strides ? *access->strides
                           : (Strides){.block = access_end(access) - access->address};
}

Overlap accesses_overlap(const MemoryAccess *left, const MemoryAccess *right, int64_t *steps_left) {
    enum { MOST_STEPS = 1 << 14 };
    Strides lefts = strides_of(left), rights = strides_of(right);
    int64_t steps = MOST_STEPS;
    Overlap overlap = strides_overlap(left->address, &lefts, right->address, &rights, &steps);
    *steps_left -= MOST_STEPS - steps;
    return overlap;
}

static int64_t clamped(uint64_t count) {
    return count > INT64_MAX ? INT64_MAX : (int64_t)count;
}

const char *access_size(Pool *pool, const MemoryAccess *access) {
    const Strides *strides = access->strides;
    if (!strides)
        return phrase_bytes(pool, clamped(access->bytes));
    Text text = {0};
    for (unsigned i = strides->depth; i--;) {
        format_count(&text, clamped(strides->levels[i].count));
        text_append(&text, i ? " x " : " blocks of ");
    }
    text_append(&text, "%s", phrase_bytes(pool, clamped(strides->block)));
    return pool_take(pool, &text);
}

const char *access_text(Pool *pool, const MemoryAccess *access) {
    const char *size = access_size(pool, access);
    if (!access->storage)
        return pool_format(pool, "%s at 0x%" PRIx64, size, access->address);
    return pool_format(pool, "%s at offset %" PRIu64 " of tensor storage %" PRIu64, size,
                       access->address, access->storage);
}

Moment access_moment(const Inspection *inspection, const MemoryAccess *access, const char *call) {
    return inspection_moment(inspection, access->activity, "%s %s %s", call,
                             access->kind == ACCESS_READ ? "sends" : "receives into",
                             access_text(&inspection->report->pool, access));
}
