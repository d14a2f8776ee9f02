/*
 * The data that the host and the device both see, compiled as C there and as C++ here. Addresses
 * are numbers, since most of them mean nothing on one side.
 */
#ifndef GPU_BACKEND_DEVICE_SHARED_H
#define GPU_BACKEND_DEVICE_SHARED_H

#include "cues.h"
#include "delays.h"
#include "memory_map.h"

enum { WARP_LANES = 32, LONGEST_STRING = 4096, KERNEL_ARGUMENTS = 8 };

/* A GPU runs at most 128 kernels at once, and one of them is the services. */
enum { MOST_CHANNELS = 127 };

/* An agent in a long delay, copy or computation shows this often that it is alive. */
enum { HEARTBEAT_NS = 1000000 };

/* In a timed run, a NIC's block has a crew besides its first warp. */
enum { CREW_THREADS = 256, NIC_BALLAST_BYTES = 512 << 10 };

typedef enum CallState {
    CALL_DONE,
    CALL_BLOCKED,      /* still waiting when the run was stopped */
    CALL_INTERRUPTED,  /* not carried out, because the run had been stopped */
    CALL_REFUSED,      /* a warp's call had bad arguments */
    CALL_OUT_OF_REACH, /* it needs the memory of another process; OP_START stands for ct_peer */
    /* The rest are no calls. */
    CALL_BAD_PEER,  /* ct_peer had bad arguments */
    CALL_FAULTED,   /* a host thread did something illegal, which `text` describes */
    CALL_LOOPING,   /* a host thread had to be pulled out of the protocol's code */
    CALL_LATE_EXIT, /* the agent returned after the run had been stopped */
} CallState;

/* One call, start or exit. The operands are those of Request. */
typedef struct CallRecord {
    int32_t op, state;
    int32_t rank, launch; /* `launch` numbers the run's launches; -1 for a host thread */
    int32_t thread, block, warp;
    uint32_t call;
    int32_t line;
    int32_t type, order, scope, compare, signal_op, peer, blocks, warps;
    int32_t stream, tag, choice;
    bool on_host, is_enqueued;
    uint64_t file, function, text; /* strings; on the host, `file` is a return address */
    uint64_t address, source, word, size;
    int64_t group, operand, expected, result;
    uint64_t time_ns; /* on the clock of the side that made it */
} CallRecord;

/* What a run appends to. A full store stops the run, which starts again with a larger one. */
typedef enum Store {
    STORE_RECORDS,  /* CallRecord */
    STORE_POSTS,    /* Post; the capacity is per rank */
    STORE_STAGING,  /* bytes of warps' blocking puts and gets */
    STORE_LAUNCHES, /* LaunchCounters */
    STORE_TRANSIT,  /* pinned bytes of messages, and of the host's local variables */
    STORE_PRODUCTS, /* no memory, but the shapes that cuBLAS is ready for: see products.h */
    STORE_COUNT
} Store;

typedef enum PostState { POST_EMPTY, POST_READY, POST_DELIVERED } PostState;

/* In place of a peer. */
enum { POST_IS_FENCE = -1, POST_IS_BULK_COPY = -2 };

typedef struct Post {
    uint64_t state; /* written last */
    uint64_t target, source, size, word;
    int64_t operand;
    int32_t type, signal_op, peer, queue;
    uint64_t cue; /* of its delivery, or of a host thread's ct_quiet; 0 for none */
} Post;

typedef struct NicCounters {
    uint64_t posted;
    uint64_t delivered; /* every post before this one has been delivered */
} NicCounters;

typedef struct LaunchCounters {
    uint64_t arrivals; /* at its grid barrier */
    uint64_t triggered_blocks, ended_blocks;
} LaunchCounters;

/* How often a rank has reached ct_sync_all. No word is changed from both sides of the bus. */
typedef struct Arrivals {
    uint64_t by_host, by_warps;
} Arrivals;

/* What the dispatcher and the kernel on one channel tell each other. */
typedef struct Notices {
    uint64_t triggered, predecessor_ended;
    uint64_t drained; /* see channel_end_notice and Gpus.avoids_queries */
    uint64_t gave_up; /* a wait for a value was stopped, after it saw `last_value` */
    int64_t last_value;
} Notices;

/* In each GPU's memory. Every call reads `stop`, so it has a cache line to itself. */
typedef struct DeviceCounters {
    uint64_t stop, padding[15];
    uint64_t finish, nics_started;
    uint64_t progress; /* changes whenever anything gets further */
    uint64_t records, staged_bytes;
} DeviceCounters;

/* What one GPU's relay agent tells the host. */
typedef struct Relayed {
    uint64_t progress, nics_started, device_time_ns, padding[13];
} Relayed;

/* In pinned memory, for all GPUs. Their relay agents keep it and DeviceCounters in step. */
typedef struct Mailbox {
    uint64_t stop;   /* every agent gives up */
    uint64_t finish; /* the NICs deliver what is left and end */
    uint64_t full[STORE_COUNT], padding[9];
    Relayed relayed[MOST_GPUS];
    Notices notices[MOST_GPUS * MOST_CHANNELS]; /* the channels are numbered GPU by GPU */
    char string[LONGEST_STRING];
    uint64_t marks[MOST_MARKS];
} Mailbox;

enum { NEAR_SLOTS = 32 };

/*
 * Constant during a run. Each GPU has its own, which points at its own counters and stores, so that
 * keeping the books needs no scope wider than the GPU.
 */
typedef struct World {
    MemoryMap map;
    int32_t gpu, first_rank; /* its further ranks follow at distances of `map.gpus` */
    uint64_t is_apart;       /* each rank has a process of its own, so there are no further ones */
    DelayPlan delays;
    CueTable cues;
    uint64_t slots, counters, nics, mailbox;
    uint64_t arrivals;       /* in pinned memory, by rank */
    uint64_t resident_warps; /* by rank and multiprocessor */
    int32_t multiprocessors, warps_per_multiprocessor;
    uint64_t stores[STORE_COUNT], capacities[STORE_COUNT];
    uint64_t ordered_fabric;
    uint64_t narrows_host_adds; /* see scope_for_host_add */
    uint64_t nic_ballast;       /* in a timed run: NIC_BALLAST_BYTES for each rank */
    /* The slots again, if they fit: every call scans them, and every acquire empties the L1 cache.
     */
    BufferSlot near_slots[NEAR_SLOTS];
} World;

typedef struct KernelArgument {
    int64_t integer;
    double real;
} KernelArgument;

typedef struct KernelLaunch {
    int32_t rank;   /* -1 for a launch that only warms the kernel up */
    int32_t number; /* in the run */
    uint64_t key;   /* the same in every run, unlike `number` */
    uint64_t name;  /* see launch_name */
    int32_t channel;
    KernelArgument arguments[KERNEL_ARGUMENTS];
} KernelLaunch;

/* What a one-thread kernel does for a stream or a host thread. */
typedef struct Errand {
    int32_t op, rank, channel; /* OP_START does nothing */
    int32_t compare;
    Post post;        /* a stream's wait or write uses `word`, `type` and `operand` */
    uint64_t staging; /* unless 0, the source is copied there first */
    uint64_t notice;  /* unless 0, a word of pinned memory that is set to 1 at the end */
} Errand;

/* ct_finish_copy has a warp for each word. */
enum { FINISHING_WORD_BYTES = 4, LARGEST_FINISHING_COPY = 32 * FINISHING_WORD_BYTES };

typedef struct Copy {
    uint64_t target, source, size; /* the source of a fill is 0 */
    uint8_t byte;
} Copy;

/* Of floats. Pitches count them, and the source's columns are adjacent. */
typedef struct MatrixMove {
    uint64_t target, source, rows, columns;
    uint64_t source_row_pitch, target_row_pitch, target_column_pitch;
} MatrixMove;

static inline bool is_in_process(const World *world, int32_t rank) {
    return !world->is_apart || rank == world->first_rank;
}

/* Whether the call only saw again what the agent's previous one saw, as in a spin loop. */
static inline bool call_is_idle(const CallRecord *call, uint64_t last_address,
                                int64_t last_result) {
    bool only_read =
        call->op == OP_LOAD || (call->op == OP_COMPARE_EXCHANGE && call->result != call->expected);
    return only_read && call->address == last_address && call->result == last_result;
}

#endif
