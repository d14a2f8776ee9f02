/* Remembers the accesses to each byte that a later one could still race with, and finds the races.
 */
#ifndef SIM_MACHINE_SHADOW_H
#define SIM_MACHINE_SHADOW_H

#include "sim/machine/state.h"

Cell *cell_at(Machine *machine, size_t number);
size_t shadow_page_count(const Machine *machine);

/* Happens-before, and for a pool's block the work that ct_alloc waited for. */
bool is_ordered_before(const Machine *machine, Stamp stamp, const Accessor *accessor);

/* Checks and records a plain access. The caller moves the bytes. */
void shadow_access(Machine *machine, const Accessor *accessor, Place place, bool is_write);
/* Checks an atomic access against the plain ones. Its word's history is what records it. */
void shadow_check_atomic(Machine *machine, const Accessor *accessor, Place place, bool is_write);
/* Whether the place holds bytes that an `.uninitialized` buffer started with. */
bool shadow_is_uninitialized(Machine *machine, Place place);

#endif
