/* What a what-if means for a run: the ranks that it needs, and their speeds and jitter. */
#include "sim/timing/what_if.h"

#include "base/random.h"

static bool has_rank(const char *name, int32_t rank, int32_t ranks, Error *error) {
    if (rank < ranks)
        return true;
    error_set(error, "the what-if '%s' names rank %d, which does not exist", name, rank);
    return error_remedy(error, "name a rank from 0 to %d", ranks - 1);
}

bool what_if_fits_ranks(const WhatIf *what_if, int32_t ranks, Error *error) {
    bool fits = true;
    for (size_t i = 0; fits && i < what_if->delays.count; i++)
        fits = has_rank("delay", what_if->delays.items[i].rank, ranks, error);
    for (size_t i = 0; fits && i < what_if->code_delays.count; i++)
        fits = has_rank("delay", what_if->code_delays.items[i].rank, ranks, error);
    for (size_t i = 0; fits && i < what_if->rank_speeds.count; i++)
        fits = has_rank("rank", what_if->rank_speeds.items[i].rank, ranks, error);
    for (size_t i = 0; fits && i < what_if->links.count; i++)
        fits = has_rank("link", what_if->links.items[i].rank, ranks, error);
    return fits;
}

double what_if_speed_of_rank(const WhatIf *what_if, int32_t rank) {
    double speed = scaled_by(1, what_if->compute_factor);
    for (size_t i = 0; i < what_if->rank_speeds.count; i++)
        if (what_if->rank_speeds.items[i].rank == rank)
            speed *= what_if->rank_speeds.items[i].factor;
    return speed;
}

double what_if_jitter(const WhatIf *what_if, uint64_t seed, uint64_t key) {
    Random random = {mix_bits(mix_bits(mix_bits(seed + 1) + what_if->jitter_seed) + key)};
    double from_0_to_2 = (double)(random_next(&random) >> 11) * 0x1p-52;
    return 1 + what_if->jitter * (from_0_to_2 - 1);
}
