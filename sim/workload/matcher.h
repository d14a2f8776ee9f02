/* The state of the search for meetings: what is joined, and how far clocks are apart. */
#ifndef SIM_WORKLOAD_MATCHER_H
#define SIM_WORKLOAD_MATCHER_H

#include "sim/workload/matching.h"
#include "sim/workload/roles.h"

typedef VECTOR(uint32_t) Indexes;

/* This clock is `ahead` of its parent's, in microseconds. */
typedef struct ClockLink {
    int32_t parent;
    double ahead;
} ClockLink;

/* What has been joined and learnt so far. */
typedef struct Matcher {
    const Workload *workload;
    Meetings *meetings;
    uint32_t *joined_to; /* for each communication; the leader of a meeting has itself */
    Meeting *facts;      /* for each communication; those of leaders count */
    bool *is_settled;    /* for each communication: it looks for no more peers by its times */
    ClockLink *clocks;   /* for each rank */
    TrainingStep *steps; /* by rank and start */
    size_t step_count;
    int64_t origin_ns;
} Matcher;

void matcher_start(Matcher *matcher, const Workload *workload, Meetings *meetings);
void matcher_free(Matcher *matcher);
uint32_t matcher_leader(Matcher *matcher, uint32_t communication);
/* The sentence is a literal. It is listed once. */
void matcher_assume(Matcher *matcher, const char *sentence);

/* Whether it is known how far the right rank's clock is ahead of the left's; if not, 0. */
bool matcher_offset(Matcher *matcher, int32_t left, int32_t right, double *offset);
/* What was known before stays. */
void matcher_learn_offset(Matcher *matcher, int32_t left, int32_t right, double offset);

/* The training step in which the activity was called, or UNKNOWN. */
int64_t matcher_step_of(const Matcher *matcher, const Activity *activity);

#endif
