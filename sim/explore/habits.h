/*
 * How one sample chooses among a step's alternatives. A fair coin at every step would never have
 * all of 256 sends wait for their receives, nor just one read be stale. So for each kind of choice
 * a sample has a favourite, and its own odds of straying from it.
 */
#ifndef SIM_EXPLORE_HABITS_H
#define SIM_EXPLORE_HABITS_H

#include "base/random.h"
#include "sim/machine/machine.h"

typedef enum Topic {
    TOPIC_READ,  /* which value a load or wait sees */
    TOPIC_WRITE, /* where in a word's history a write goes */
    TOPIC_SEND_MODE,
    TOPIC_CHOOSE,
    TOPIC_OTHER, /* the sender of an any-source receive, a query's answer, a block's place */
    TOPIC_COUNT
} Topic;

typedef struct Habit {
    bool is_natural;     /* the favourite is the machine's natural choice */
    uint32_t position;   /* or else this far along the alternatives, in parts of 2^32 */
    uint64_t stray_odds; /* one step in so many draws uniformly instead; 0 for none */
} Habit;

typedef struct Habits {
    Habit by_topic[TOPIC_COUNT];
    Alternatives alternatives; /* the owner frees it */
} Habits;

void habits_draw(Habits *habits, Random *random);
/* An actor that may be looping gets no habit, since one could keep it in its loop for ever. */
int32_t habits_choose(Habits *habits, Random *random, Machine *machine, ActorId actor,
                      const Offer *offer, bool may_be_looping);

#endif
