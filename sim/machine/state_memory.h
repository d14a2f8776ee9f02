/* What the machine remembers of accesses to memory. */
#ifndef SIM_MACHINE_STATE_MEMORY_H
#define SIM_MACHINE_STATE_MEMORY_H

#include "sim/machine/state_basics.h"

/* When an access happened: at an agent's step, or some time during the work on a post. */
typedef struct Stamp {
    Epoch epoch;
    Post *post; /* counted */
    bool is_source_read;
} Stamp;

/* A plain access that no later one has made irrelevant. */
typedef struct Record {
    struct Record *next;
    Stamp stamp;
    uintptr_t site;
    uint32_t event;
    uint8_t bytes; /* mask within the cell */
    bool is_write;
} Record;

typedef enum WriteKind {
    WRITE_INITIAL, /* what the word held when its history began */
    WRITE_STORE,
    WRITE_ADD,    /* tells its agent nothing, so it commutes with its like */
    WRITE_UPDATE, /* any other read-modify-write */
} WriteKind;

/* An atomic write. */
typedef struct Write {
    WriteKind kind;
    ct_scope scope;
    Locality where;
    bool was_read;
    int64_t value;
    Post *post;            /* counted; for a delivered signal */
    View view;             /* its agent's, or its post's */
    View released[SCOPES]; /* what an acquirer gains, by the scope that holds them both */
    uintptr_t site;
    uint32_t event;
} Write;

/* What a read asked for. Anything but ct_wait tells its agent the value. */
typedef struct Demand {
    bool returns_value;
    bool is_wait;
    ct_type type;
    ct_compare compare;
    int64_t operand;
} Demand;

__extension__ typedef __int128 Wide; /* holds any word's value, and sums of them, unwrapped */

/* An atomic read. */
typedef struct Read {
    Epoch epoch;
    Locality where;
    ct_scope scope;
    bool acquires;
    bool is_part_of_write;  /* then the write stands for it in races and conflicts */
    uint32_t source;        /* the write it read */
    uint32_t newest_source; /* of this read and those before it in the list */
    uint32_t first_unknown; /* the first write up to `source` that was not ordered before it */
    Demand demand;
    Wide least, most; /* what it could have seen instead, had it waited for later writes */
    uintptr_t site;
    uint32_t event;
} Read;

/* The history of a word since the last plain write to it. Writes are in coherence order. */
typedef struct Word {
    Place place;
    bool starts_unwritten;
    bool has_release;
    /* Of its accesses: where the first was, the scope that holds all, and the narrowest given. */
    Locality origin;
    ct_scope spread, narrowest;
    LIST(Write) writes;
    LIST(Read) reads;
    Horizons absorbed; /* a write, which like the chain before it has nothing more to release */
    Waiters waiters;
} Word;

typedef struct Cell {
    Record *records; /* newest first, except that reads by posts come after all others */
    Word *word;      /* an 8-byte word is in two cells */
    uint8_t written;
} Cell;

enum { PAGE_CELLS = 16 };

/* The ticks, or 0, of an agent's first reads that a fence led to without being ordered before. */
typedef struct Relay {
    uint32_t direct;   /* the fence is ordered before the write that was read */
    uint32_t indirect; /* only another such read is */
} Relay;

/* The latest sequentially consistent fence of one agent and scope. */
typedef struct OrderedFence {
    View view;
    Locality where;
    ct_scope scope;
    uint32_t event;
    LIST(Relay) relays; /* by slot */
} OrderedFence;

#endif
