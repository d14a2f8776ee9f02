#include "sim/machine/address_space.h"

#include "base/fixed_addresses.h"
#include "base/memory.h"
#include "program/image.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum { PAGE = 4096, CACHE_LINE = 64, STAGGERS = 61 };

static const size_t MOST_BYTES = (size_t)256 << 20;
static const size_t PREFERRED_SPAN = (size_t)512 << 20;

/* Staggered, so that buffers neither share cache sets nor lie a round distance apart. */
static uintptr_t start_within_stride(const AddressSpace *space, size_t buffer) {
    return space->buffer_stride / 4 + buffer % STAGGERS * CACHE_LINE;
}

static size_t mapped_bytes(const AddressSpace *space) {
    return space->spacing.stride * (size_t)space->spacing.ranks;
}

/* The gaps cost no memory, but they count against `ulimit -v`. */
static size_t affordable_span(void) {
    struct rlimit limit;
    bool is_tight = getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur / 8 < PREFERRED_SPAN;
    return is_tight ? limit.rlim_cur / 8 : PREFERRED_SPAN;
}

bool address_space_open(AddressSpace *space, const Program *program, Error *error) {
    size_t count = program->buffers.count;
    size_t ranks = (size_t)program->ranks;
    *space = (AddressSpace){.program = program,
                            .sites = allocate(count, sizeof(BufferSite)),
                            .buffer_stride = (uintptr_t)4 * PAGE,
                            .bound_rank = -1};
    for (size_t i = 0; i < count; i++) {
        size_t size = program->buffers.items[i].size;
        space->sites[i].first_cell = space->cells_per_rank;
        space->sites[i].name = image_variable(program->image, program->buffers.items[i].name);
        space->cells_per_rank += (size + CELL_BYTES - 1) / CELL_BYTES;
        while (space->buffer_stride < 2 * size)
            space->buffer_stride *= 2;
    }
    if (space->cells_per_rank * CELL_BYTES > MOST_BYTES / ranks) {
        error_set(error, "the buffers of all ranks take more than %zu MiB", MOST_BYTES >> 20);
        return error_remedy(error, "let a few words stand for a payload, with .stands_for = BYTES");
    }
    size_t span = affordable_span();
    while (2 * space->buffer_stride * (count + 1) * ranks <= span)
        space->buffer_stride *= 2;
    for (size_t i = 0; i < count; i++)
        space->sites[i].start = i * space->buffer_stride + start_within_stride(space, i);
    space->spacing =
        (RankSpacing){.stride = count * space->buffer_stride + PAGE + (size_t)4 * CACHE_LINE,
                      .ranks = program->ranks};
    void *mapping = mmap(BUFFERS_ADDRESS, mapped_bytes(space), PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED) {
        error_set(error, "cannot reserve memory for the buffers of %zu ranks", ranks);
        return error_remedy(error, "use smaller parameters, or raise `ulimit -v`");
    }
    (void)madvise(mapping, mapped_bytes(space), MADV_NOHUGEPAGE); /* it is mostly gaps */
    space->spacing.base = (uintptr_t)mapping;
    return true;
}

void address_space_close(AddressSpace *space) {
    if (space->spacing.base)
        munmap((void *)space->spacing.base, mapped_bytes(space));
    free(space->sites);
}

unsigned char *place_memory(const AddressSpace *space, Place place) {
    return (unsigned char *)(space->spacing.base + (uintptr_t)place.rank * space->spacing.stride +
                             space->sites[place.buffer].start + place.offset);
}

size_t place_cell(const AddressSpace *space, Place place) {
    return (size_t)place.rank * space->cells_per_rank + space->sites[place.buffer].first_cell +
           place.offset / CELL_BYTES;
}

void address_space_bind(AddressSpace *space, int32_t rank) {
    if (space->bound_rank == rank)
        return;
    space->bound_rank = rank;
    /* Most steps change the rank, and a call of `bind` would run the protocol's hooks. */
    const BufferSite *sites = space->sites;
    size_t count = space->program->buffers.count;
    uintptr_t start = space->spacing.base + (uintptr_t)rank * space->spacing.stride;
    for (size_t i = 0; i < count; i++) {
        void *copy = (void *)(start + sites[i].start);
        if (sites[i].name)
            memcpy(sites[i].name, (void *)&copy, sizeof copy);
        else
            space->program->buffers.items[i].bind(copy);
    }
}

static void describe_overrun(const Buffer *buffer, int64_t offset, size_t size, Text *reason) {
    int64_t element = buffer->element_size;
    int64_t count = buffer->size / element;
    if (offset >= 0 && offset < buffer->size)
        text_append(reason, "%zu bytes from byte %" PRId64 " run past the end of %s (%u bytes)",
                    size, offset, buffer->name, buffer->size);
    else
        text_append(reason, "element %" PRId64 " is out of bounds for %s, which has %" PRId64,
                    (offset < 0 ? offset - element + 1 : offset) / element, buffer->name, count);
}

static const char *describe_stray(const Program *program, uintptr_t address) {
    if (address < PAGE)
        return "the pointer is null";
    if (is_on_agent_stack(address, 1))
        return "the pointer is to a local variable, not into a buffer";
    if (address >= program->image_begin && address < program->image_end)
        return "the pointer is to a constant or to a buffer's name, not into a buffer";
    return "the pointer is out of bounds of every buffer";
}

bool place_at(const AddressSpace *space, uintptr_t address, size_t size, Place *place,
              Text *reason) {
    uintptr_t distance = address - space->spacing.base;
    uintptr_t within_rank = distance % space->spacing.stride;
    uintptr_t index = within_rank / space->buffer_stride;
    if (distance >= mapped_bytes(space) || index >= space->program->buffers.count) {
        text_append(reason, "%s", describe_stray(space->program, address));
        return false;
    }
    const Buffer *buffer = &space->program->buffers.items[index];
    int64_t offset = (int64_t)within_rank - (int64_t)space->sites[index].start;
    if (offset < 0 || offset > buffer->size || size > buffer->size - (uint64_t)offset) {
        describe_overrun(buffer, offset, size, reason);
        return false;
    }
    *place = (Place){(int32_t)(distance / space->spacing.stride), (uint32_t)index, (uint32_t)offset,
                     (uint32_t)size};
    return true;
}

int64_t place_load(const AddressSpace *space, Place place, ct_type type) {
    int32_t narrow = 0;
    int64_t wide = 0;
    if (place.size == sizeof narrow) {
        memcpy(&narrow, place_memory(space, place), sizeof narrow);
        return value_wrap(type, narrow);
    }
    memcpy(&wide, place_memory(space, place), sizeof wide);
    return wide;
}

void place_store(const AddressSpace *space, Place place, int64_t value) {
    int32_t narrow = (int32_t)value;
    if (place.size == sizeof narrow)
        memcpy(place_memory(space, place), &narrow, sizeof narrow);
    else
        memcpy(place_memory(space, place), &value, sizeof value);
}

size_t address_space_bytes(const AddressSpace *space) {
    size_t bytes = 0;
    for (size_t i = 0; i < space->program->buffers.count; i++)
        bytes += space->program->buffers.items[i].size;
    return bytes * (size_t)space->spacing.ranks;
}

void address_space_save(const AddressSpace *space, unsigned char *bytes) {
    for (Place place = {0}; place.rank < space->spacing.ranks; place.rank++) {
        for (place.buffer = 0; place.buffer < space->program->buffers.count; place.buffer++) {
            size_t size = space->program->buffers.items[place.buffer].size;
            memcpy(bytes, place_memory(space, place), size);
            bytes += size;
        }
    }
}

void address_space_load(const AddressSpace *space, const unsigned char *bytes) {
    for (Place place = {0}; place.rank < space->spacing.ranks; place.rank++) {
        for (place.buffer = 0; place.buffer < space->program->buffers.count; place.buffer++) {
            size_t size = space->program->buffers.items[place.buffer].size;
            if (bytes) {
                memcpy(place_memory(space, place), bytes, size);
                bytes += size;
            } else {
                memset(place_memory(space, place), 0, size);
            }
        }
    }
}
