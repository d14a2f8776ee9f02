/* Communications in their order, with all that tells which of another rank's they meet. */
#ifndef SIM_WORKLOAD_SERIES_H
#define SIM_WORKLOAD_SERIES_H

#include "sim/workload/matcher.h"

/* One communication, and those that have been joined to it. */
typedef struct Mark {
    double start, end; /* in microseconds on the series' clock; NAN if not known */
    int64_t bytes;     /* UNKNOWN unless all parts should agree on it */
    int64_t step;      /* the training step's number, or UNKNOWN */
    uint32_t communication, parts;
    CommunicationKind kind;
    Role role;
} Mark;

typedef struct Series {
    VECTOR(Mark) marks;
    int32_t rank; /* whose clock it uses */
} Series;

/* Indexes into two series. */
typedef struct Pair {
    uint32_t left, right;
} Pair;

typedef VECTOR(Pair) Pairs;
/* Of one rank's communications. Release it with VECTOR_FREE of its marks. */
Series series_of(const Matcher *matcher, const Indexes *communications);
/* The first mark that ends at `time` or later. */
size_t series_search(const Series *series, double time);

/*
 * Joins the pairs. The right series' other marks go to their places in the left one, unless that is
 * far longer already. The right clock is `offset` ahead.
 */
void series_join(Matcher *matcher, Series *left, const Series *right, const Pairs *pairs,
                 double offset);

/* A send only meets one receive, and a collective no message. */
static inline bool marks_can_meet(const Mark *left, const Mark *right) {
    if (!communication_is_message(left->kind) && !communication_is_message(right->kind))
        return true;
    return communication_is_message(left->kind) && communication_is_message(right->kind) &&
           left->kind != right->kind && left->parts + right->parts == 2;
}

static inline bool marks_agree(const Mark *left, const Mark *right) {
    return marks_can_meet(left, right) &&
           (left->kind == right->kind || communication_is_message(left->kind)) &&
           (left->bytes == right->bytes || left->bytes == UNKNOWN || right->bytes == UNKNOWN);
}

#endif
