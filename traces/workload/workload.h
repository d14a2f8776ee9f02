/*
 * What a real job did, as one trace format shows it. Importers only translate into this; the
 * dependencies are rebuilt from it later. Ranks are global, and times are integer nanoseconds on
 * the clock of the rank's host: since the Unix epoch where the format allows.
 */
#ifndef TRACES_WORKLOAD_WORKLOAD_H
#define TRACES_WORKLOAD_WORKLOAD_H

#include "base/map.h"
#include "base/operation.h"
#include "base/pool.h"
#include "base/source.h"
#include "traces/workload/strides.h"

/* For any rank, index, size or count. NONE: there is no such thing. UNKNOWN: the trace is silent.
 */
enum { NONE = -1, UNKNOWN = -2 };
enum { MOST_RANKS = 1 << 20, MOST_ACTIVITIES = 1 << 28 };
#define NO_TIME INT64_MIN
/* Times are nearer to 0 than this, so that the difference of two cannot overflow. */
#define LATEST_TIME (INT64_C(1) << 62)
/* A profiler's GPU times can be this far ahead of its host times. */
enum { LONGEST_GPU_LEAD_NS = 500000 };

/* Of several formats that hold one run, the first here describes it best. */
typedef enum Format {
    FORMAT_RECORDING,
    FORMAT_KINETO,
    FORMAT_NSIGHT,
    FORMAT_CHAKRA,
    FORMAT_SIMGRID,
    FORMAT_FLIGHT_RECORDER,
    FORMAT_NCCL_LOG,
    FORMAT_EXECUTION_TRACE,
    FORMAT_REQUESTS,
    FORMAT_NATIVE, /* only of a file; each workload in it keeps the format that it came from */
    FORMAT_COUNT
} Format;

typedef struct Span {
    int64_t start_ns, end_ns; /* either may be NO_TIME */
} Span;

#define NO_SPAN ((Span){NO_TIME, NO_TIME})

static inline bool span_is_timed(Span span) {
    return span.start_ns != NO_TIME && span.end_ns != NO_TIME;
}

typedef enum LaneKind { LANE_THREAD, LANE_STREAM } LaneKind;

/* A host thread or a stream: it does one thing at a time, in the order of the activities. */
typedef struct Lane {
    int32_t rank;
    LaneKind kind;
    int32_t device;   /* of a stream; 0 for a thread */
    const char *name; /* as the trace numbers it: "7", "0x383be4e0" */
    bool is_legacy;   /* the legacy default stream of its device */
    bool is_blocking; /* a stream that synchronises with that one */
} Lane;

typedef enum ActivityKind {
    /* These run: on a stream, on their thread if they block it, or else beside everything. */
    ACTIVITY_KERNEL,      /* also one that communicates */
    ACTIVITY_COPY,        /* amount: bytes */
    ACTIVITY_FILL,        /* amount: bytes */
    ACTIVITY_COMPUTE,     /* on the host; amount: flops, where there is no duration */
    ACTIVITY_COMMUNICATE, /* communication that is not seen as a kernel */
    /* These only order. amount: the event, any number unique in the rank, or UNKNOWN. */
    ACTIVITY_RECORD,      /* the event now stands for the stream's work so far */
    ACTIVITY_WAIT,        /* the stream waits for the event, as last recorded before this call */
    ACTIVITY_QUERY,       /* the thread asks about the event or stream; the answer is not known */
    ACTIVITY_SYNC_EVENT,  /* the thread waits for the event; a query that succeeded is one too */
    ACTIVITY_SYNC_STREAM, /* the thread waits for the stream */
    ACTIVITY_SYNC_DEVICE, /* for every stream of the rank; of one device if `stream` names one */
    ACTIVITY_AWAIT,       /* for the activities that its prerequisites name, like MPI_Wait */
    /* Its one access is the range, which it does not touch. With a stream, in that one's order. */
    ACTIVITY_ALLOCATE,
    ACTIVITY_FREE,
    ACTIVITY_UNMODELLED, /* a call whose effect is not known, and that might synchronise */
    ACTIVITY_KIND_COUNT
} ActivityKind;

static inline bool activity_kind_runs(ActivityKind kind) {
    return kind <= ACTIVITY_COMMUNICATE;
}

typedef enum Completion {
    COMPLETION_DONE,
    COMPLETION_ISSUED,  /* the format does not say what became of it */
    COMPLETION_PENDING, /* not completed when the trace was taken; it may have started */
    COMPLETION_STARTED, /* likewise, and known to have started */
} Completion;

enum { LAUNCH_VALUES = 12 };
#define LARGEST_LAUNCH_VALUE (INT64_C(1) << 48)

/* What a recorder saw of a kernel's launch, besides its pointers. */
typedef struct LaunchShape {
    int64_t blocks, threads;       /* `threads` of one block */
    int64_t values[LAUNCH_VALUES]; /* by argument: the bits of a small number; else 0 */
} LaunchShape;

/* One call of a host thread, and the work that it starts. */
typedef struct Activity {
    /*
     * `call` is the host's time in the call, and `run` the work's own. The kernels of one graph
     * launch all have the same call. Without real times, a `run` that starts at 0 is a duration.
     */
    Span call, run;
    int64_t amount;         /* see ActivityKind; else UNKNOWN */
    const char *name;       /* interned; never null */
    const SourceLine *site; /* in the application; usually null */
    /* Of a kernel that was read from its recorder's own file; else null. */
    const LaunchShape *launch;
    int32_t rank;
    int32_t thread;     /* a lane; NONE if the call was not seen */
    int32_t stream;     /* a lane, NONE or UNKNOWN */
    int32_t file, line; /* where the trace has it: an index into Capture.files; 0 for no line */
    ActivityKind kind;
    Completion completion;
    bool blocks;      /* the call returns only when the run has ended */
    bool is_internal; /* MPI or NCCL made the call, within one of the application's */
    bool is_poll;     /* an await that can also return without them, like MPI_Test or MPI_Waitany */
} Activity;

typedef enum CommunicationKind {
    COMMUNICATION_ALL_REDUCE,
    COMMUNICATION_ALL_GATHER,
    COMMUNICATION_REDUCE_SCATTER,
    COMMUNICATION_ALL_TO_ALL,
    COMMUNICATION_BROADCAST,
    COMMUNICATION_REDUCE,
    COMMUNICATION_GATHER,
    COMMUNICATION_SCATTER,
    COMMUNICATION_SCAN,
    COMMUNICATION_BARRIER,
    COMMUNICATION_OTHER,    /* a collective of unknown kind */
    COMMUNICATION_EXCHANGE, /* sends and receives whose peers are unknown; maybe an all-to-all */
    COMMUNICATION_SEND,
    COMMUNICATION_RECEIVE,
    COMMUNICATION_KIND_COUNT
} CommunicationKind;

static inline bool communication_is_message(CommunicationKind kind) {
    return kind == COMMUNICATION_SEND || kind == COMMUNICATION_RECEIVE;
}

static inline bool communication_has_root(CommunicationKind kind) {
    return kind >= COMMUNICATION_BROADCAST && kind <= COMMUNICATION_SCATTER;
}

/* A collective that no member can leave before all have joined it. */
static inline bool communication_synchronises(CommunicationKind kind) {
    return kind <= COMMUNICATION_ALL_TO_ALL || kind == COMMUNICATION_BARRIER;
}

/* One rank's part in a collective or message. A batch is several of them in one activity. */
typedef struct Communication {
    uint32_t activity;
    CommunicationKind kind;
    int32_t group;    /* an index, or UNKNOWN */
    int32_t peer;     /* of a message, or the root; NONE or UNKNOWN */
    int32_t tag;      /* 0 where there are no tags */
    int64_t sequence; /* in the group, equal on all members of a collective; else UNKNOWN */
    /* All that this rank passes in, and all that it gets out; UNKNOWN if not given. */
    int64_t input_bytes, output_bytes;
    /* An all-to-all's bytes for each member of the group; null if not given. In the pool. */
    const int64_t *input_splits, *output_splits;
    const char *type;      /* interned, such as "f32", "bf16" or "i64"; null if not given */
    const char *reduction; /* interned, such as "sum"; null if not given */
    bool is_uneven;        /* members may rightly pass different sizes */
    bool is_capacity;      /* a receive that also takes a shorter message, as in MPI */
    bool is_custom;        /* a kernel that only its name marks as communication */
    bool is_buffered;      /* a send that ends without waiting for its receive, like MPI_Bsend */
    bool is_synchronous;   /* a send that never ends before its receive has begun, like MPI_Ssend */
    /* A receive's wildcards. `peer` and `tag` are what it took; UNKNOWN if it has taken nothing. */
    bool is_any_source, is_any_tag;
} Communication;

/* A communicator. */
typedef struct RankGroup {
    const char *name; /* as the user knows it */
    int32_t size;     /* UNKNOWN if not given */
    /* By local rank, `size` of them, UNKNOWN where the trace is silent. Null if all are. */
    const int32_t *members;
    bool is_guessed; /* the trace does not prove that these ranks mean the same communicator */
} RankGroup;

/* A rank's counters for a group, which outlast the entries that they count. */
typedef struct GroupCounters {
    int32_t rank, group;
    int64_t last_issued, last_completed; /* sequences; NONE if there was none */
} GroupCounters;

typedef enum AccessKind { ACCESS_READ, ACCESS_WRITE, ACCESS_UNKNOWN } AccessKind;

/* Memory of the activity's rank that its run touches. */
typedef struct MemoryAccess {
    uint32_t activity;
    AccessKind kind;
    uint64_t storage; /* 0 if `address` is a real one; else it is an offset in this storage */
    uint64_t address, bytes;
    bool is_exact;    /* all of the range is touched; else some part of it may be */
    int32_t argument; /* the kernel's argument that points here, from 1; else 0 */
    /* If the pointer was found within a larger argument: in which of its words, from 1; else 0. */
    int32_t member;
    /*
     * Of a range that is not exact: so many of its first bytes are taken to be touched, and the
     * rest may be. A race is certain only on such bytes, and only if one side surely writes.
     */
    uint64_t sure_bytes;
    /* Of a range that is not exact: which of its bytes are touched; usually null. In the pool. */
    const Strides *strides;
} MemoryAccess;

/* `activity` runs after `first` has run, or, if it is an await, returns after. Of one rank. */
typedef struct Prerequisite {
    uint32_t activity, first; /* first < activity */
} Prerequisite;

/* What a transfer waits for. Those before TRANSFER_QUEUED share out its time. */
typedef enum TransferState {
    TRANSFER_AT_GPU,     /* its own GPU, to fill a buffer or to empty it */
    TRANSFER_AT_PEER,    /* the peer, to make room or to send */
    TRANSFER_AT_NETWORK, /* the network, to complete a send or to flush a receive */
    TRANSFER_QUEUED,     /* it has not begun, or is between two steps */
    TRANSFER_DONE,
    TRANSFER_STATE_COUNT
} TransferState;

/* What a network proxy moves for an activity, on one channel and in steps: or one of those steps.
 */
typedef struct ProxyTransfer {
    uint32_t activity;
    int32_t group, peer; /* either may be UNKNOWN */
    int32_t channel;
    int32_t step; /* from 0, if this is one step; else NONE */
    int32_t steps, steps_done;
    TransferState state; /* of its oldest open step */
    int64_t bytes;       /* of the steps that are done, or UNKNOWN */
    Span span;
    int64_t waited_ns[TRANSFER_QUEUED];
    bool is_send;
} ProxyTransfer;

/* A training step. It holds the activities whose calls start within the span. */
typedef struct TrainingStep {
    int32_t rank;
    int64_t number;
    Span span;
} TrainingStep;

typedef struct RankTrace {
    bool is_present;  /* a file covers the rank, even if it shows no activity */
    bool has_start;   /* nothing that the rank did before its first activity is missing */
    bool is_cut;      /* its file visibly ends early */
    bool is_killed;   /* it is cut only because the process had not exited: no call is missing */
    const char *host; /* null if not given */
    int64_t began_ns; /* when tracing began, or NO_TIME */
    int64_t dropped;  /* events that its recorders lost */
    bool has_mpi, has_cuda, has_nccl; /* the recorders that were at work in it */
} RankTrace;

/* Calls that a recorder saw but does not model. A rank has one entry for each name. */
typedef struct UnmodelledCalls {
    int32_t rank;
    const char *name; /* interned */
    int64_t count;
    bool might_synchronise; /* then each is an ACTIVITY_UNMODELLED too */
} UnmodelledCalls;

/* What the format shows. */
typedef enum Trait {
    TRAIT_TIMES = 1 << 0,   /* runs have real start and end times */
    TRAIT_WAITS = 1 << 1,   /* every call that orders streams is there, if not what it names */
    TRAIT_BATCHES = 1 << 2, /* sends and receives in separate activities were not grouped */
    TRAIT_END = 1 << 3,     /* it reaches the end of the job, or the moment of the dump */
    TRAIT_STREAMS = 1 << 4, /* its streams are the job's, and no stand-ins */
} Trait;

/*
 * The activities of a rank are in the order of their calls; ranks may be interleaved. The four
 * tables that refer to them are sorted by `activity`. A zeroed Workload is empty.
 */
typedef struct Workload {
    Format format;
    unsigned traits;
    VECTOR(RankTrace) ranks; /* one for each rank of the job, as far as that is known */
    VECTOR(Lane) lanes;
    VECTOR(RankGroup) groups;
    VECTOR(Activity) activities;
    VECTOR(Communication) communications;
    VECTOR(MemoryAccess) accesses;
    VECTOR(Prerequisite) prerequisites;
    VECTOR(ProxyTransfer) transfers;
    VECTOR(GroupCounters) counters;
    VECTOR(TrainingStep) steps;
    VECTOR(UnmodelledCalls) unmodelled;
    VECTOR(const char *)
    caveats; /* sentences: what this format cannot show, and what was guessed */
    Map interned, lane_numbers;
    Pool pool;
} Workload;

extern const Names format_names, activity_kind_names, completion_names, communication_kind_names,
    transfer_state_names;

/* Equal strings give one pointer, which lasts as long as the workload. */
const char *workload_intern(Workload *workload, const char *bytes, size_t length);
/* Null for null. */
const char *workload_intern_string(Workload *workload, const char *string);
/* Adds absent ranks up to this one, which is below MOST_RANKS. Valid until the next call. */
RankTrace *workload_rank(Workload *workload, int32_t rank);
/* The lane's index; it is added if it is new. */
int32_t workload_lane(Workload *workload, int32_t rank, LaneKind kind, int32_t device,
                      const char *name);
/* A sentence that is already there is not added again. */
void workload_caveat(Workload *workload, const char *format, ...) PRINTF_LIKE(2, 3);
void workload_free(Workload *workload);

/* With every other field saying that nothing is known. */
Activity activity_of(ActivityKind kind, int32_t rank, const char *name);
Communication communication_of(CommunicationKind kind, uint32_t activity);

/* Whether the activity is work that a GPU does. */
static inline bool activity_is_on_gpu(const Activity *activity) {
    return activity_kind_runs(activity->kind) && activity->stream != NONE;
}

static inline bool activity_changes_lifetime(const Activity *activity) {
    return activity->kind == ACTIVITY_ALLOCATE || activity->kind == ACTIVITY_FREE;
}

/* Whether any run on a GPU has times. */
bool workload_uses_gpu(const Workload *workload);
/* From the first GPU start to the last GPU end; of all runs if there is no GPU. Needs real times.
 */
Span workload_span(const Workload *workload);

/* The activity's communications are the `*count` that start at the returned index. */
size_t workload_communications_of(const Workload *workload, uint32_t activity, size_t *count);
/* Likewise. */
size_t workload_transfers_of(const Workload *workload, uint32_t activity, size_t *count);

#endif
