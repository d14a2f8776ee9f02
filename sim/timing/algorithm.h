/* The kinds of collective that can be timed, and the ways to carry them out. */
#ifndef SIM_TIMING_ALGORITHM_H
#define SIM_TIMING_ALGORITHM_H

#include "base/operation.h"

typedef enum CollectiveKind {
    COLLECTIVE_ALL_REDUCE,
    COLLECTIVE_ALL_GATHER,
    COLLECTIVE_REDUCE_SCATTER,
    COLLECTIVE_ALL_TO_ALL,
    COLLECTIVE_BROADCAST,
    COLLECTIVE_REDUCE,
    COLLECTIVE_GATHER,
    COLLECTIVE_SCATTER,
    COLLECTIVE_BARRIER,
    COLLECTIVE_KIND_COUNT
} CollectiveKind;

typedef enum Algorithm {
    ALGORITHM_RING,
    ALGORITHM_TREE,
    ALGORITHM_DIRECT, /* every member sends straight to every other */
    ALGORITHM_AUTO,   /* the faster of ring and tree on an idle network; direct for an all-to-all */
    ALGORITHM_COUNT
} Algorithm;

/* For a ring or a tree, which not every collective has. */
const char *algorithm_remedy(Algorithm algorithm);

/* "all-reduce"; "ring". */
extern const Names collective_kind_names, algorithm_names;

#endif
