/*
 * A word's atomic history. A read may return any write from the newest one it is ordered after,
 * its floor, onwards. A write may take any place in the order above its floor that changes no
 * value which has been read; adds that follow it then build on it. A choice counts such places back
 * from the newest.
 */
#ifndef SIM_MACHINE_HISTORY_H
#define SIM_MACHINE_HISTORY_H

#include "sim/machine/state.h"

/* Which of a word's writes an accessor is ordered after. */
typedef struct Knowledge {
    const Machine *machine;
    const Word *word;
    Accessor accessor;
    uint32_t seen; /* the newest write that a read ordered before the accessor returned */
} Knowledge;

/* Starts the history if need be. Null if the bytes are part of a word of another size. */
Word *word_at(Machine *machine, Place place, ct_type type);
void word_destroy(Machine *machine, Word *word);

static inline uint32_t word_newest(const Word *word) {
    return word->writes.count - 1;
}

/* The store, or the initial value, that began the run of read-modify-writes up to `index`. */
uint32_t word_chain_start(const Word *word, uint32_t index);
/* Whether any write above `first` and up to `last` is a store. */
bool word_has_store_between(const Word *word, uint32_t first, uint32_t last);
bool word_has_room_after(const Word *word, uint32_t index);

Knowledge knowledge_of(const Machine *machine, const Word *word, const Accessor *accessor);
/* What the write's author knew when it wrote. */
Knowledge knowledge_of_write(const Machine *machine, const Word *word, const Write *write);
bool knows_write(const Knowledge *knowledge, uint32_t index);
uint32_t knowledge_floor(const Knowledge *knowledge);

/* These report the races of an access with the history. */
void word_check_plain(Machine *machine, const Word *word, const Accessor *accessor, bool is_write);
void word_check_atomic(Machine *machine, const Knowledge *knowledge, ct_scope scope, bool is_write);

/* `index` is that of the read to replace, or the count of reads. */
void word_put_read(Machine *machine, Word *word, uint32_t index, const Read *read);
/* Takes over the write's views, puts it after write `index`, and updates memory and waiters. */
void word_insert(Machine *machine, Word *word, uint32_t index, const Write *write);

static inline Stamp write_stamp(const Write *write) {
    return (Stamp){.epoch = write->view.own, .post = write->post};
}

#endif
