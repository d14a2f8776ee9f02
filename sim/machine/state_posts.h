/* Transfers that are under way, or still matter. */
#ifndef SIM_MACHINE_STATE_POSTS_H
#define SIM_MACHINE_STATE_POSTS_H

#include "program/request.h"
#include "sim/machine/state_basics.h"

typedef enum Evidence {
    SAW_SIGNAL,
    SAW_COMPLETION,
    SAW_BULK_WAIT, /* frees the source for all, but shows the data only to that agent */
} Evidence;

/* A step of an agent that is ordered after everything that was done for a post. */
typedef struct Witness {
    Epoch epoch;
    Evidence evidence;
} Witness;

/* A put or signal that a fence keeps behind a post, on another queue of an ordered fabric. */
typedef struct Follower {
    Epoch epoch;
    int32_t queue;
} Follower;

/*
 * A put, get, signal, bulk copy, send or receive. It outlives its delivery for as long as an access
 * or a request refers to it.
 */
struct Post {
    Post **list; /* its head, the newest */
    Post *earlier, *later;
    Horizons horizons; /* the list's, which its head keeps; below a post's number */
    bool is_past;      /* it and all earlier ones are matched if messages, or else delivered */
    uint32_t owners;
    Operation op; /* that posted it */
    Engine engine;
    ActorId actor;       /* 0 once its engine is done with it */
    Operation next_step; /* while there is an actor */
    uint32_t number;
    AgentName agent;
    uint32_t call;
    uintptr_t site;
    uint32_t first_event, event; /* and its latest */
    int32_t peer, queue;
    Epoch epoch;
    View view;
    Place source, target, word; /* the first two are empty for a local variable */
    unsigned char *payload;
    uint32_t size;
    ct_type type;
    ct_signal_op signal_op;
    int64_t operand;
    View fenced; /* of a bulk copy: the ordinary accesses that it follows */
    LIST(Witness) witnesses;
    LIST(Epoch) fences; /* ct_net_fence calls that it was ordered before */
    LIST(Follower) followers;
    Waiters waiters;

    /* Messages. An unmatched send is kept alive by a count of its own. */
    int32_t tag;
    ct_group group;
    bool is_eager, is_matched;
    Post *sender; /* counted; of a receive between its match and its delivery */
    View reply;   /* what completing it acquires */
    ct_status status;
};

/* What a ct_request stands for. An enqueued one has no post until its stream gets there. */
typedef struct RequestSlot {
    Post *post; /* counted */
    bool is_spent;
    Waiters waiters;
} RequestSlot;

/* One collective operation, from its first member's arrival until its last has left. */
typedef struct Collective {
    Key group;
    int64_t position;
    Request first;
    Access first_arrival;
    uint32_t members, arrived, left;
    unsigned char **sources;
    uint32_t source_size;
    Gathering contributors;
    Waiters waiters;
} Collective;

#endif
