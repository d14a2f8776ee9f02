/* What each operation of an agent means. The file named beside a group of rules implements them. */
#ifndef SIM_MACHINE_RULES_H
#define SIM_MACHINE_RULES_H

#include "sim/machine/state.h"

typedef struct Outcome {
    int64_t result;
    bool changed_nothing; /* so the agent may be spinning */
    bool must_retry;      /* the call has not returned */
} Outcome;

/* The choices of a query or a test. */
enum { ANSWER_DONE, ANSWER_NOT_YET };

/* Only `perform` is required. */
typedef struct Rule {
    /* The agent has just reached the operation. A bad one stops the agent. */
    void (*admit)(Machine *machine, Agent *agent);
    /* False if the step cannot be taken yet; `waiters` is then set to the list that will tell. */
    bool (*is_possible)(Machine *machine, Agent *agent, Waiters **waiters);
    /* Fills in what is particular to the operation. */
    void (*offer)(Machine *machine, Agent *agent, Offer *offer);
    void (*alternatives)(Machine *machine, Agent *agent, Alternatives *alternatives);
    Outcome (*perform)(Machine *machine, Agent *agent, int32_t choice);
    /* For a call of two steps, the first: OP_ISSUE. */
    const struct Rule *issue;
} Rule;

const Rule *rule_for(Operation op);
/* The rule and operation of the agent's next step. */
const Rule *next_rule(const Agent *agent);
Operation next_operation(const Agent *agent);

/* A `perform` for steps that only wait for markers. */
Outcome perform_nothing(Machine *machine, Agent *agent, int32_t choice);

extern const Rule start_rule, exit_rule;                                   /* lifetime.c */
extern const Rule plain_rule;                                              /* plain.c */
extern const Rule atomic_rule;                                             /* atomics.c */
extern const Rule fence_rule;                                              /* ordering.c */
extern const Rule barrier_rule;                                            /* barriers.c */
extern const Rule post_rule, get_rule, use_queue_rule, net_fence_rule;     /* fabric.c */
extern const Rule quiet_rule, follow_posts_rule;                           /* fabric.c */
extern const Rule bulk_copy_rule, bulk_wait_rule, proxy_fence_rule;        /* bulk.c */
extern const Rule stream_create_rule, stream_join_rule, occupy_rule;       /* streams.c */
extern const Rule enqueue_rule, launch_rule;                               /* jobs.c */
extern const Rule event_create_rule, sync_rule, query_rule;                /* syncs.c */
extern const Rule kernel_begin_rule, kernel_end_rule;                      /* kernels.c */
extern const Rule trigger_rule, predecessor_rule;                          /* kernels.c */
extern const Rule copy_rule, stream_copy_rule;                             /* copies.c */
extern const Rule matmul_rule;                                             /* matmul.c */
extern const Rule begin_capture_rule, end_capture_rule, graph_launch_rule; /* graphs.c */
extern const Rule alloc_rule, release_block_rule;                          /* pools.c */
extern const Rule blocking_message_rule, message_rule;                     /* messages.c */
extern const Rule request_wait_rule, request_test_rule;                    /* messages.c */
extern const Rule collective_rule;                                         /* collectives.c */
extern const Rule spawn_rule, join_rule;                                   /* lifetime.c */
extern const Rule lock_rule, unlock_rule, push_rule, pop_rule;             /* monitors.c */
extern const Rule compute_rule, choose_rule, output_rule, fail_rule;       /* checks.c */

#endif
