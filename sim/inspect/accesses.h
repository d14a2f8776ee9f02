/* Ranges of memory. */
#ifndef SIM_INSPECT_ACCESSES_H
#define SIM_INSPECT_ACCESSES_H

#include "sim/inspect/inspection.h"

static inline uint64_t access_end(const MemoryAccess *access) {
    return access->bytes > UINT64_MAX - access->address ? UINT64_MAX
                                                        : access->address + access->bytes;
}

/* Whether the trace says just which bytes are touched. */
static inline bool access_is_known(const MemoryAccess *access) {
    return access->is_exact || access->strides;
}

/* Of the bytes that the two may touch. It takes from `*steps_left`, and is quick to give up. */
Overlap accesses_overlap(const MemoryAccess *left, const MemoryAccess *right, int64_t *steps_left);

/* "4,096 bytes", or "64 blocks of 8 bytes" */
const char *access_size(Pool *pool, const MemoryAccess *access);
/* "4,096 bytes at 0x7f0000", or "4,096 bytes at offset 0 of tensor storage 3" */
const char *access_text(Pool *pool, const MemoryAccess *access);

/* Of a buffer of a collective or message: "CALL sends BYTES", or "CALL receives into BYTES". */
Moment access_moment(const Inspection *inspection, const MemoryAccess *access, const char *call);

#endif
