/* The machine's data. Everything that State reaches lives in the state heap. */
#ifndef SIM_MACHINE_STATE_H
#define SIM_MACHINE_STATE_H

#include "sim/machine/address_space.h"
#include "sim/machine/coroutine.h"
#include "sim/machine/state_memory.h"
#include "sim/machine/state_posts.h"
#include "sim/machine/state_streams.h"

/* ---- Host threads ---- */

/* What a lock or a queue's item hands to whoever takes it next. */
typedef struct Handover {
    int64_t item;
    View view;
    uint32_t event;
} Handover;

/* A lock or a queue. An unlock pushes one item, and the next lock takes it. */
typedef struct Monitor {
    Place place;
    ActorId holder;
    Epoch held_since;
    LIST(Handover) items;
    Waiters waiters;
} Monitor;

/* The latest use of something by a rank's agents, where the order of uses matters. */
typedef struct Use {
    Key what;
    Epoch epoch;
    int64_t count;
} Use;

/* ---- Agents ---- */

/* Finds the loop in a run of steps that change nothing. See spin.c. */
typedef struct Spin {
    uint32_t lap_limit, lap_length;
    uint32_t repeated_polls, fewest_locks;
    Key anchor;
    bool is_idle, is_spinning, is_disturbed, is_parked;
    bool polls_progress; /* with a query, a test or a pop, not only in memory */
    LIST(Place) polled;
} Spin;

struct Agent {
    ActorId actor;
    AgentName name;
    Locality where;
    Kernel *kernel; /* what it runs; null for a main thread or a stream */
    Stream *stream; /* that a stream's agent works for */
    Coroutine coroutine;
    bool is_stopped; /* by a fault, or a stream with no work */

    /* Its next step. */
    Request request;
    Place place, source, word;
    Place unlanded;        /* the target of a struct copy whose read is this step */
    int32_t blocks, warps; /* of a launch */
    bool returns_early;    /* from the broadcast that it is in */
    bool is_issued;        /* the first half of the call is done */
    Post *post;            /* counted; that the call waits for */
    Markers awaited;       /* the step waits for these, and acquires them */
    bool is_held;          /* at a barrier that others have yet to reach */
    Gathering granted;     /* what the step will acquire */

    View view;
    View fenced[SCOPES];   /* the view at its last release fence that reaches each scope */
    View observed[SCOPES]; /* what an acquire fence of each scope would gain */
    View inherited;        /* what earlier kernels and the host did */
    LIST(Post *) signals;  /* counted; observed, but not yet acquired */
    uint32_t first_tick;   /* earlier ticks of its slot were another agent's */
    uint32_t last_shared;  /* its tick when its view last went anywhere */
    int32_t queue;
    uint32_t calls, effects; /* an effect is a step that changes something */
    uint32_t plain_streak, locks_held;
    uint32_t last_event; /* or the one in progress */
    Spin spin;
};

/* One of a rank's outputs. Indices mostly rise, so the search for an equal one can end early. */
typedef struct OwnOutput {
    uint32_t position;     /* among all outputs */
    int32_t highest_index; /* of this one and the rank's earlier ones */
} OwnOutput;

typedef struct Rank {
    /* A handle is its index plus 1, but a stream's is its index. */
    LIST(Stream *) streams; /* the default stream is null until it is used */
    LIST(CudaEvent) events;
    LIST(Graph *) graphs;
    LIST(RequestSlot *) requests;
    Markers threads;

    bool has_chosen; /* so it may differ from a symmetric rank; only a refusal depends on this */
    uint32_t captures;
    LIST(PoolBlock) pool_blocks;
    LIST(Monitor *) monitors;
    LIST(Use) uses;
    LIST(OwnOutput) outputs;
    Post *latest_receive, *latest_bulk_copy;
    Waiters receivers;
    uint32_t open_any_source_receives; /* matched, but not yet completed */

    int32_t *resident_warps; /* per multiprocessor */
    ActorId turn_holder;     /* with serial streams */
    Waiters gpu_waiters;     /* for either */
} Rank;

/* ---- The whole ---- */

typedef enum Urgency { URGENCY_ENGINE, URGENCY_DEVICE, URGENCY_HOST, URGENCIES } Urgency;

/* Exactly one of `agent` and `post` is set while the number is in use. */
typedef struct Actor {
    Agent *agent;
    Post *post;
    ActorId next_in_line;
    bool is_in_line, is_blocked;
} Actor;

typedef struct Line {
    ActorId first, last;
} Line;

enum { PAIRS_PER_WORD = 64 };

typedef struct State {
    LIST(Actor) actors;
    LIST(ActorId) unused_actors;
    Line lines[URGENCIES];
    uint32_t slots, events, posts;
    uint64_t steps;
    uint64_t entries_visited;
    uint32_t unfinished; /* host threads, stream work and posts */
    uint32_t unmatched_sends;
    Progress progress;
    bool is_halted;
    bool has_net_fence;
    Rank *ranks;
    Cell **pages;
    Post **latest_posts; /* [from * ranks + to] */
    uint64_t *nic_pairs; /* a bit for each of those that has had a one-sided post */
    Barrier all_ranks;
    LIST(Collective *) collectives;
    LIST(OrderedFence) ordered_fences;
    LIST(Agent *) spinners;
    LIST(Output) outputs;
} State;

struct Machine {
    const Program *program;
    Heap *heap;
    State *state;
    AddressSpace space;
    MachineOptions options;
    const Observer *observer;
    bool allows_futile_polls;
    const AgentName *uninformed_receiver; /* see senders.h */
    Reliances reliances;
    ActorId acting;
    Text reason;
    struct Digest *digest;
};

/* Whoever is making an access right now. */
typedef struct Accessor {
    const View *view;
    Post *post;
    bool is_delivery; /* the fabric orders these, and a get's read, but no other source read */
    Locality where;
    uintptr_t site;
    Place place; /* may be empty; a pool's block orders some accesses that nothing else does */
} Accessor;

static inline Rank *rank_of(const Machine *machine, const Agent *agent) {
    return &machine->state->ranks[agent->name.rank];
}

static inline Accessor accessor_of(const Agent *agent) {
    return (Accessor){.view = &agent->view,
                      .where = agent->where,
                      .site = agent->request.site,
                      .place = agent->place};
}

/* A step that goes through a long list counts as several, so that an endless loop still ends soon.
 */
static inline void charge_for_list(const Machine *machine, uint32_t length) {
    machine->state->steps += length / 32;
}

static inline void note_entry_visited(const Machine *machine) {
    machine->state->entries_visited++;
}

/* The agent's view, for keeping somewhere that others may acquire it from. */
static inline const View *share_view(Agent *agent) {
    agent->last_shared = agent->view.own.tick;
    return &agent->view;
}

/* The narrowest scope that holds both. */
static inline ct_scope scope_between(Locality left, Locality right) {
    if (left.rank != right.rank || !left.block || !right.block)
        return CT_SYS;
    return left.block == right.block ? CT_BLOCK : CT_GPU;
}

/* PTX's "morally strong": each one's scope holds the other. */
static inline bool scopes_agree(Locality left, ct_scope left_scope, Locality right,
                                ct_scope right_scope) {
    ct_scope needed = scope_between(left, right);
    return left_scope >= needed && right_scope >= needed;
}

#endif
