/* All that a pass of a search has established. Another process can carry on from it. */
#ifndef SIM_EXPLORE_LEDGER_H
#define SIM_EXPLORE_LEDGER_H

#include "sim/explore/marks.h"
#include "sim/machine/machine.h"

/* A zeroed one is that of a search which has not begun. */
typedef struct Ledger {
    bool orders_sc_fences;
    VECTOR(uint64_t) contended; /* objects */
    Marks *marks;
    Tally earlier_work;         /* in passes that had to start over */
    VECTOR(Schedule) witnesses; /* an execution for each outcome, in order of discovery */
} Ledger;

typedef VECTOR(uint64_t) Words;

static inline uint64_t word_of_step(Step step) {
    return (uint64_t)step.actor << 32 | (uint32_t)step.choice;
}

static inline Step step_of_word(uint64_t word) {
    return (Step){(ActorId)(word >> 32), (int32_t)(uint32_t)word};
}

/* The packed form includes the machine's reliances. It suits this build and program only. */
void ledger_pack(const Ledger *ledger, const Machine *machine, Words *words);
/* Into a zeroed ledger, which must be freed either way. False if the words are no ledger. */
bool ledger_unpack(Ledger *ledger, Machine *machine, const uint64_t *words, size_t count);

/* Keeps only the contended objects and the count of work. */
void ledger_start_over(Ledger *ledger, Tally open_work);
void ledger_free(Ledger *ledger);

#endif
