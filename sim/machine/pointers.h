/* Finds the buffer behind a pointer that an agent passes, and checks who may touch it. */
#ifndef SIM_MACHINE_POINTERS_H
#define SIM_MACHINE_POINTERS_H

#include "sim/machine/state.h"

/* Who will make the access. Only the GPU and CUDA's copies reach a peer's copy of a buffer. */
typedef enum Reach {
    BY_AGENT,
    BY_GPU,              /* a stream */
    BY_ENGINE,           /* reaches every kind of memory */
    BY_ENGINE_NOW_READ,  /* the same during the call, so a local variable or constant will do */
    BY_ENGINE_NOW_WRITE, /* or a local variable */
} Reach;

/*
 * On failure these stop the agent and return false. The place is left empty for a local variable,
 * or a size of 0.
 */
bool resolve(Machine *machine, Agent *agent, uintptr_t address, size_t size, Reach reach,
             Place *place);
/* For a word of the request's type, which must be aligned too. */
bool resolve_word(Machine *machine, Agent *agent, uintptr_t address, Reach reach, Place *place);
/* For the arguments of a launch or a spawn. */
bool check_arguments(Machine *machine, Agent *agent);

static inline bool ranges_overlap(uintptr_t left, size_t left_size, uintptr_t right,
                                  size_t right_size) {
    return left_size && right_size && left < right + right_size && right < left + left_size;
}

/* A local variable counts as pageable host memory. */
static inline ct_space space_of(const Machine *machine, Place place) {
    return place.size ? machine->program->buffers.items[place.buffer].space : CT_HOST;
}

static inline bool is_waived(const Machine *machine, Place place) {
    return place.size && machine->program->buffers.items[place.buffer].waived;
}

/* Checked accesses that move the bytes too. `address` is used where the place is empty. */
void read_bytes(Machine *machine, const Accessor *accessor, Place place, uintptr_t address,
                void *bytes, size_t size);
void write_bytes(Machine *machine, const Accessor *accessor, Place place, uintptr_t address,
                 const void *bytes, size_t size);

#endif
