/*
 * Where the buffers are, for host and device. Each rank has a stretch in each space. A space is one
 * allocation, except that device memory has a part on each GPU, to which the ranks are dealt in
 * turn. Unused guard bytes surround each buffer, so that a near miss is known for what it is.
 */
#ifndef GPU_BACKEND_DEVICE_MEMORY_MAP_H
#define GPU_BACKEND_DEVICE_MEMORY_MAP_H

enum { SPACE_COUNT = CT_HOST + 1, MOST_GPUS = 16 };

/* Offsets within a rank's stretch. */
typedef struct BufferSlot {
    uint64_t guard_end, offset, size, space;
    double weight; /* the declared bytes that each of its bytes stands for */
} BufferSlot;

typedef struct MemoryMap {
    uint64_t base[SPACE_COUNT][MOST_GPUS], stride[SPACE_COUNT];
    int32_t ranks, gpus, buffer_count;
} MemoryMap;

typedef struct Location {
    int32_t rank, buffer; /* `buffer` is -1 away from all buffers and their guards */
    int64_t offset;
    uint64_t space;
    bool inside; /* all the bytes lie in the buffer */
} Location;

static inline int32_t parts_of(const MemoryMap *map, uint64_t space) {
    return space == CT_DEVICE ? map->gpus : 1;
}

static inline int32_t ranks_in_part(const MemoryMap *map, uint64_t space, int32_t part) {
    return (map->ranks - part - 1) / parts_of(map, space) + 1;
}

static inline uint64_t part_bytes(const MemoryMap *map, uint64_t space, int32_t part) {
    return (uint64_t)ranks_in_part(map, space, part) * map->stride[space];
}

static inline uint64_t stretch_of(const MemoryMap *map, uint64_t space, int32_t rank) {
    int32_t parts = parts_of(map, space);
    return map->base[space][rank % parts] + (uint64_t)(rank / parts) * map->stride[space];
}

static inline uint64_t buffer_address(const MemoryMap *map, const BufferSlot *slot, int32_t rank) {
    return stretch_of(map, slot->space, rank) + slot->offset;
}

/* Sets the space and rank, unless the address is in no stretch. */
static inline bool find_stretch(const MemoryMap *map, uint64_t address, Location *found) {
    for (uint64_t space = 0; space < SPACE_COUNT; space++)
        for (int32_t part = 0; part < parts_of(map, space); part++) {
            uint64_t offset = address - map->base[space][part];
            if (offset >= part_bytes(map, space, part))
                continue;
            found->space = space;
            found->rank = (int32_t)(offset / map->stride[space]) * parts_of(map, space) + part;
            return true;
        }
    return false;
}

static inline bool is_on_host(const MemoryMap *map, uint64_t address) {
    return address - map->base[CT_PINNED][0] < part_bytes(map, CT_PINNED, 0) ||
           address - map->base[CT_HOST][0] < part_bytes(map, CT_HOST, 0);
}

/* A protocol has a handful of buffers, so a scan is enough. */
static inline Location locate(const MemoryMap *map, const BufferSlot *slots, uint64_t address,
                              uint64_t size) {
    Location found = {0, -1, 0, 0, false};
    if (!find_stretch(map, address, &found))
        return found;
    uint64_t space = found.space, offset = address - stretch_of(map, space, found.rank);
    for (int32_t i = 0; i < map->buffer_count && found.buffer < 0; i++) {
        if (slots[i].space != space || offset >= slots[i].guard_end)
            continue;
        offset -= slots[i].offset;
        found.buffer = i;
        found.offset = (int64_t)offset;
        found.inside = offset <= slots[i].size && size <= slots[i].size - offset;
    }
    return found;
}

/* What lies in no buffer stands for no more than it is. */
static inline uint64_t declared_size(const MemoryMap *map, const BufferSlot *slots,
                                     uint64_t address, uint64_t size) {
    Location location = locate(map, slots, address, size);
    uint64_t declared =
        location.inside ? (uint64_t)((double)size * slots[location.buffer].weight) : 0;
    return declared > size ? declared : size;
}

static inline uint64_t address_on_rank(const MemoryMap *map, uint64_t address, Location location,
                                       int32_t rank) {
    return address - stretch_of(map, location.space, location.rank) +
           stretch_of(map, location.space, rank);
}

#endif
