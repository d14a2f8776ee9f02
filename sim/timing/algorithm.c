#include "sim/timing/algorithm.h"

static const char *const kinds[COLLECTIVE_KIND_COUNT] = {[COLLECTIVE_ALL_REDUCE] = "all-reduce",
                                                         [COLLECTIVE_ALL_GATHER] = "all-gather",
                                                         [COLLECTIVE_REDUCE_SCATTER] =
                                                             "reduce-scatter",
                                                         [COLLECTIVE_ALL_TO_ALL] = "all-to-all",
                                                         [COLLECTIVE_BROADCAST] = "broadcast",
                                                         [COLLECTIVE_REDUCE] = "reduce",
                                                         [COLLECTIVE_GATHER] = "gather",
                                                         [COLLECTIVE_SCATTER] = "scatter",
                                                         [COLLECTIVE_BARRIER] = "barrier"};

static const char *const algorithms[ALGORITHM_COUNT] = {[ALGORITHM_RING] = "ring",
                                                        [ALGORITHM_TREE] = "tree",
                                                        [ALGORITHM_DIRECT] = "direct",
                                                        [ALGORITHM_AUTO] = "auto"};

const Names collective_kind_names = {kinds, COLLECTIVE_KIND_COUNT};
const Names algorithm_names = {algorithms, ALGORITHM_COUNT};

const char *algorithm_remedy(Algorithm algorithm) {
    return algorithm == ALGORITHM_TREE
               ? "try another; only all-reduce, broadcast, reduce and barrier have tree"
               : "try direct; gather and scatter have no other";
}
