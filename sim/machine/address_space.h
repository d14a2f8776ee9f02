/*
 * Where each rank's copy of each buffer lives. The copies are far apart, so that a stray index
 * lands in a gap and can be blamed on the buffer it left.
 */
#ifndef SIM_MACHINE_ADDRESS_SPACE_H
#define SIM_MACHINE_ADDRESS_SPACE_H

#include "program/program.h"
#include "sim/machine/coroutine.h"

/* Memory is watched in cells of this many bytes. */
enum { CELL_BYTES = 4 };

/* Where a buffer lies within a rank. */
typedef struct BufferSite {
    uintptr_t start;
    size_t first_cell;
    void *name; /* the protocol's pointer to it, if that could be found */
} BufferSite;

typedef struct AddressSpace {
    const Program *program;
    RankSpacing spacing;
    uintptr_t buffer_stride;
    BufferSite *sites;
    size_t cells_per_rank;
    int32_t bound_rank; /* whose copies the protocol's buffer names point at */
} AddressSpace;

bool address_space_open(AddressSpace *space, const Program *program, Error *error);
void address_space_close(AddressSpace *space);
void address_space_bind(AddressSpace *space, int32_t rank);

unsigned char *place_memory(const AddressSpace *space, Place place);
/* The number, across all ranks, of the cell that holds the place's first byte. */
size_t place_cell(const AddressSpace *space, Place place);
/* False, with the reason appended, unless the bytes lie within one copy of one buffer. */
bool place_at(const AddressSpace *space, uintptr_t address, size_t size, Place *place,
              Text *reason);

int64_t place_load(const AddressSpace *space, Place place, ct_type type);
void place_store(const AddressSpace *space, Place place, int64_t value);

/* All buffers of all ranks, end to end. */
size_t address_space_bytes(const AddressSpace *space);
void address_space_save(const AddressSpace *space, unsigned char *bytes);
/* Null zeroes them. */
void address_space_load(const AddressSpace *space, const unsigned char *bytes);

#endif
