/*
 * What is known of each state of a search, by 125 bits of its fingerprint. Several processes may
 * use a shared table at once, and any of them may be killed at any moment.
 */
#ifndef SIM_EXPLORE_MARKS_H
#define SIM_EXPLORE_MARKS_H

#include "base/map.h"

/* A state's mark only ever rises. */
typedef enum Mark {
    MARK_NONE,
    MARK_BUSY,    /* somebody has begun on it; only a hint */
    MARK_NOTABLE, /* it leads to something that the leader must see for itself */
    MARK_DONE,    /* everything that follows it has been searched, and holds nothing new */
} Mark;

typedef struct Tally {
    uint64_t executions, states, steps;
} Tally;

static inline Tally tally_add(Tally left, Tally right) {
    return (Tally){left.executions + right.executions, left.states + right.states,
                   left.steps + right.steps};
}

static inline Tally tally_since(Tally now, Tally then) {
    return (Tally){now.executions - then.executions, now.states - then.states,
                   now.steps - then.steps};
}

typedef struct Marks Marks;

Marks *marks_create(void);
void marks_free(Marks *marks);

/* Nothing may be added to a crowded table. Growing replaces it, so nobody else may be using it. */
bool marks_are_crowded(const Marks *marks);
void marks_grow(Marks **marks);
/* Replaces the table with one that processes forked from now on share. */
void marks_share(Marks **marks);
size_t marks_bytes(const Marks *marks);

Mark marks_find(const Marks *marks, Key key);
/* Returns the mark from before. `work` is credited to whoever first marks a state as done. */
Mark marks_raise(Marks *marks, Key key, Mark mark, Tally work);
Tally marks_credit(const Marks *marks);
void marks_add_credit(Marks *marks, Tally work);

/* Lists the keys that are done. `cursor` starts at 0. */
bool marks_next_done(const Marks *marks, size_t *cursor, Key *key);

#endif
