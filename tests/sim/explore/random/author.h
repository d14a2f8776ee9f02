/* What the writers of random programs share. */
#ifndef TESTS_SIM_EXPLORE_RANDOM_AUTHOR_H
#define TESTS_SIM_EXPLORE_RANDOM_AUTHOR_H

#include "base/memory.h"
#include "base/random.h"
#include "program/program.h"

/* What runs a family's programs: a protocol in protocols/, and the code that feeds it. */
typedef struct Interpreter {
    const char *file;
    void (*print)(Text *text); /* the program that was written last */
    bool permutes_hosts;       /* or else hosts and streams only start and end kernels */
} Interpreter;

/* Seeded random programs on one theme. Uniformly random ones would nearly all race or hang. */
typedef struct Family {
    const char *name;
    const Interpreter *interpreter;
    /* Makes the loaded interpreter run a new program from now on. */
    void (*write)(Program *loaded, Random *random);
} Family;

/* warp_programs.c */
extern const Family mixed_warps, counters, relays, litmus_shapes;
/* host_programs.c */
extern const Family host_threads, host_messages, host_streams, handovers, fan_ins;

static inline int below(Random *random, int bound) {
    return (int)random_below(random, (uint64_t)bound);
}

static inline bool one_in(Random *random, int odds) {
    return below(random, odds) == 0;
}

#define PICK(random, ...) \
    ((const int[]){__VA_ARGS__})[below(random, (int)COUNT_OF(((const int[]){__VA_ARGS__})))]

/* For code that runs on the agents' stack, which the sanitizers know nothing of. */
#define ON_AGENT_STACK __attribute__((no_sanitize("address", "undefined")))

#endif
