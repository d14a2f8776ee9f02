/*
 * What is to differ from a baseline, for protocols and traces alike. docs/what-if.md has the
 * grammar. Whoever runs the simulation applies every change, or refuses it.
 */
#ifndef SIM_TIMING_WHAT_IF_H
#define SIM_TIMING_WHAT_IF_H

#include "base/error.h"
#include "base/operation.h"
#include "base/pool.h"
#include "sim/timing/algorithm.h"

enum { EVERY_RANK = -1 };

/* `delay=3:20ms` */
typedef struct RankDelay {
    int32_t rank;
    double delay_s; /* on the host, before the rank's first collective or message */
} RankDelay;

/* `delay=cleaner@0:5us`, `delay=ring.c:40:5us` */
typedef struct CodeDelay {
    const char *name; /* a kernel or function; with a line, a file */
    int line;         /* 0 for none */
    int32_t rank;     /* or EVERY_RANK */
    double delay_s;
} CodeDelay;

/* `kernel=gemm:2x` */
typedef struct KernelSpeed {
    const char *name;
    double factor;
} KernelSpeed;

/* `rank=3:0.5x`: the speed of its compute. */
typedef struct RankSpeed {
    int32_t rank;
    double factor;
} RankSpeed;

/* `link=3:0.5x` for all the ports of a rank, `link=leaf0:0.5x` for one link of the platform. */
typedef struct LinkSpeed {
    const char *name; /* as written */
    int32_t rank;     /* -1 unless the name is a number */
    double factor;
} LinkSpeed;

/* `platform.nic.bandwidth=200Gbps` has the key "nic.bandwidth". */
typedef struct PlatformSetting {
    const char *key, *value;
} PlatformSetting;

/* A zeroed WhatIf changes nothing. A factor of 0 stands for 1. Speeds above 1 are faster. */
typedef struct WhatIf {
    double bandwidth_factor, compute_factor;
    double latency_factor;  /* `latency=2x`: above 1 is longer */
    double added_latency_s; /* `latency=+5us`, for each hop between two ranks */
    const char *platform;   /* a name or file; null for the baseline's */
    VECTOR(PlatformSetting) settings;
    bool sets_algorithm;
    Algorithm algorithm;
    double jitter; /* `jitter=5%` is 0.05 */
    uint64_t jitter_seed;
    int32_t ranks; /* to scale a trace to; 0 for as many as it has */
    VECTOR(RankDelay) delays;
    VECTOR(CodeDelay) code_delays;
    VECTOR(KernelSpeed) kernels;
    VECTOR(RankSpeed) rank_speeds;
    VECTOR(LinkSpeed) links;
    VECTOR(const char *) given; /* names and values in turn, as they were added */
    Pool pool;
} WhatIf;

extern const Names what_if_names;

/* Whether `name`, the part before '=', belongs to a what-if. */
bool what_if_is_name(const char *name);
/*
 * One change, as in `bandwidth=0.5x`. A later one for the same thing replaces the earlier. The
 * start of a value may go with the name, which suits a sweep: `delay:3=20ms` is `delay=3:20ms`.
 */
bool what_if_add(WhatIf *what_if, const char *name, const char *value, Error *error);
/* Adds all the changes of `from`. */
void what_if_add_all(WhatIf *what_if, const WhatIf *from);
/* Whether a change with this name and value would replace `other_name=other_value`. */
bool what_if_replaces(const char *name, const char *value, const char *other_name,
                      const char *other_value);
bool what_if_is_empty(const WhatIf *what_if);
void what_if_describe(const WhatIf *what_if, Text *text);
void what_if_free(WhatIf *what_if);

/* Fails if a change names a rank from `ranks` up. */
bool what_if_fits_ranks(const WhatIf *what_if, int32_t ranks, Error *error);
/* The speed of a rank's compute under `compute` and `rank`; never 0. */
double what_if_speed_of_rank(const WhatIf *what_if, int32_t rank);
/* What to multiply a duration by: uniform within the jitter, and fixed by the seeds and `key`. */
double what_if_jitter(const WhatIf *what_if, uint64_t seed, uint64_t key);

/* What a latency or a bandwidth becomes under a factor. */
static inline double scaled_by(double amount, double factor) {
    return factor > 0 ? amount * factor : amount;
}

/* What the latency of so many hops becomes. */
static inline double what_if_latency(const WhatIf *what_if, double latency_s, double hops) {
    return scaled_by(latency_s, what_if->latency_factor) + hops * what_if->added_latency_s;
}

/* Such as 0.5x or 2. `name` is what an error calls the value. */
bool parse_factor(const char *name, const char *value, double *factor, Error *error);

#endif
