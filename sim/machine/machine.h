/*
 * The meaning of a protocol: memory, streams, the fabric and happens-before. The machine offers the
 * steps that can happen next and takes the one chosen. It knows nothing of exploring or of time.
 *
 * An actor is whatever takes steps: an agent, or an engine's work on one post. The same steps in
 * the same order give the same actor numbers and events. One machine exists at a time.
 */
#ifndef SIM_MACHINE_MACHINE_H
#define SIM_MACHINE_MACHINE_H

#include "base/map.h"
#include "program/program.h"
#include "traces/event.h"

typedef struct Machine Machine;
typedef uint32_t ActorId; /* small, reused once an actor is done, never 0 */

/* A wait's choice to poll only after the values it wanted are gone. It is offered last. */
enum { CHOICE_MISS = -1 };

typedef struct Step {
    ActorId actor;
    int32_t choice;
} Step;

typedef VECTOR(Step) Schedule;

/* An actor's next step, before it is taken. */
typedef struct Offer {
    Operation op, work; /* as in Event */
    AgentName agent;    /* for an engine's step, the poster */
    uint32_t call;      /* as in Event */
    /* Other actors' steps can conflict with this one only if they have the same object. 0: none. */
    uint64_t object;
    bool is_free_choice;    /* the alternatives concern this agent alone */
    bool chooses_send_mode; /* the same, between CHOICE_RENDEZVOUS and CHOICE_EAGER */
    int32_t natural_choice; /* the one to take when not branching */
    /* What it moves: `bytes` as declared, from one rank's memory or agent to another's. */
    int32_t from_rank, to_rank;
    int64_t bytes;
    bool crosses_pcie;   /* a copy between host and device */
    int64_t nanoseconds; /* of OP_COMPUTE */
    int32_t members;     /* of a collective, whose `bytes` are one member's part */
    /*
     * Posts are numbered within an execution. A put, get, signal, bulk copy or send starts one, and
     * an engine's steps carry its number. A receive's OP_DELIVER carries the matched send's.
     */
    bool starts_post;
    Engine engine;
    uint32_t post;
    int32_t queue;
} Offer;

/* A step with this object depends on timing by its nature, such as a query. */
enum { OBJECT_ALWAYS_CONTENDED = 1 };
/* The choices of a step that starts a send. */
enum { CHOICE_RENDEZVOUS, CHOICE_EAGER };

/*
 * One way to take a step, and what the agent would then be told. For OP_MATCH the choice is the
 * sender's rank, and `result` the number of its post.
 */
typedef struct Alternative {
    int32_t choice;
    bool has_result;
    int64_t result;
} Alternative;

typedef VECTOR(Alternative) Alternatives;

typedef enum FaultKind {
    FAULT_RACE,
    FAULT_UNINITIALIZED,
    FAULT_MISMATCH,
    FAULT_MISUSE,
    FAULT_ASSERTION,
    FAULT_UNSUPPORTED, /* the protocol does something that cannot be modelled */
    FAULT_LIMIT,       /* the execution is too long or too large to finish */
} FaultKind;

typedef struct Access {
    uint32_t event;
    uintptr_t site;
    bool is_write;
    bool is_atomic;
} Access;

/*
 * A broken rule. A misuse or failed assertion stops its agent only, so that the race behind it can
 * still show. An endless loop, and the last two kinds, halt the machine.
 */
typedef struct Fault {
    FaultKind kind;
    Access earlier; /* races and mismatches */
    Access access;
    Place place;
    bool nothing_written; /* races: the read came first and saw the buffer's initial contents */
    Event attempt;        /* the step at fault */
    const char *kernel;   /* of the agent in `attempt`; may be null */
    const char *cause;    /* valid during the callback; null for races and uninitialized reads */
    const char *remedy;   /* a literal, or null */
} Fault;

/* Any member may be null. Events cost time, so they are built only for a log. */
typedef struct Observer {
    void *context;
    EventLog *log;
    struct OrderLog *order; /* see order_log.h */
    void (*fault)(void *context, const Fault *fault);
    /* Two steps on this object were unordered, and their order could have changed the outcome. */
    void (*conflict)(void *context, uint64_t object);
} Observer;

typedef struct MachineOptions {
    /* Whether sequentially consistent fences are ordered as they ran, or act as acq_rel only. */
    bool orders_sc_fences;
    uint64_t max_steps; /* in one execution; 0 for the default */
} MachineOptions;

Machine *machine_create(const Program *program, Error *error);
void machine_free(Machine *machine);
const Program *machine_program(const Machine *machine);

/* Goes back to before the first step. The observer must last until the next restart. */
void machine_restart(Machine *machine, const MachineOptions *options, const Observer *observer);

/*
 * A spinning agent is normally held back once more polls could show nothing new. Hardware polls on,
 * so following a recording lifts that. A restart puts it back.
 */
void machine_allow_futile_polls(Machine *machine, bool allowed);

/* Replaces the observer until the next restart. */
void machine_observe(Machine *machine, const Observer *observer);

/*
 * Hands out, once each, the actors whose next step has become possible; 0 when there is none left.
 * Engines come first, then streams and warps, then hosts, each in order of arrival: taking steps
 * in this order is the reference schedule. A step may become impossible again before it is taken;
 * its actor is then handed out anew when that changes.
 */
ActorId machine_next_ready(Machine *machine);
/* Puts an actor that was handed out back in line. */
void machine_requeue(Machine *machine, ActorId actor);
/* False if the actor has no step to take now. */
bool machine_offer(Machine *machine, ActorId actor, Offer *offer);
void machine_alternatives(Machine *machine, ActorId actor, Alternatives *alternatives);
void machine_take(Machine *machine, Step step);
/* Actors are numbered below this. */
ActorId machine_actor_limit(const Machine *machine);

/* True after a fault that ends the execution. No step is offered then. */
bool machine_halted(const Machine *machine);
/* True once every agent has returned and every post has been delivered. */
bool machine_finished(const Machine *machine);
uint32_t machine_event_count(const Machine *machine);

/* Counts of this execution: steps that changed something, and laps of a loop that did not. */
typedef struct Progress {
    uint64_t effects, idle_laps;
} Progress;

Progress machine_progress(const Machine *machine);
/* Earlier accesses, posts and outputs that this execution has looked at: its cost, as a count. */
uint64_t machine_entries_visited(const Machine *machine);

/*
 * What an actor's next step would be, whether or not it is possible, and, unless `kernel` is null,
 * the kernel it is in. False for an unused number, an idle stream or an agent stopped by a fault.
 */
bool machine_peek(Machine *machine, ActorId actor, Event *event, const char **kernel);

/* The bytes of a place, as its last write left them. */
const unsigned char *machine_memory(const Machine *machine, Place place);

typedef VECTOR(ActorId) ActorList;

/* Appends the actors that a blocked agent is known to wait for. Memory and messages name none. */
void machine_waits_for(Machine *machine, ActorId actor, ActorList *awaited);
/*
 * Lets a blocked agent go on as if its wait had ended, to see what it would do. The execution is no
 * real one from then on.
 */
void machine_force(Machine *machine, ActorId actor);

typedef struct Output {
    const char *name;
    int32_t rank, index;
    ct_type type;
    int64_t value;
    uint32_t event;
} Output;

const Output *machine_outputs(const Machine *machine, size_t *count);
/* Compares which outputs they are, not their values. */
int output_order(const Output *left, const Output *right);

/* What any execution since the machine was created has relied on or used. */
typedef struct Reliances {
    bool uses_fabric;
    bool uses_sc_fences;
    bool uses_spin_loops;
    bool copies_pageable_memory_async;
    bool uses_messages, uses_collectives, uses_several_streams;
    bool enqueues_messages; /* or collectives */
    bool launches_early, captures, exhausts_pool, multiplies;
    /* The site of a put whose source was rewritten with no ct_quiet in between; 0 if none. */
    uintptr_t source_freed_by_causality;
} Reliances;

const Reliances *machine_reliances(const Machine *machine);
void machine_set_reliances(Machine *machine, const Reliances *reliances);
bool reliances_equal(const Reliances *left, const Reliances *right);

/* A copy of the whole state. A zeroed one is empty, and saving into an old one reuses its space. */
typedef struct Snapshot {
    unsigned char *bytes;
    size_t size, capacity;
} Snapshot;

void machine_save(Machine *machine, Snapshot *snapshot);
void machine_restore(Machine *machine, const Snapshot *snapshot);
/* States with equal fingerprints have the same futures, barring a collision of 128-bit hashes. */
Key machine_fingerprint(Machine *machine);

#endif
