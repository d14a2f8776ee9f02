/* One run of a protocol: its host threads, their work, and how it ended. */
#ifndef GPU_BACKEND_MODULE_RUN_H
#define GPU_BACKEND_MODULE_RUN_H

#include "base/map.h"
#include "gpu_backend/module/storage.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct Work Work;
typedef VECTOR(Work *) WorkList;
typedef VECTOR(CallRecord) CallRecords;

typedef struct Mismatch {
    const char *summary; /* null if there is none */
    CallRecord calls[2];
} Mismatch;

typedef enum RunEnd {
    RUN_ENDED,       /* every agent returned, or one of them stopped the run */
    RUN_FELL_SILENT, /* stopped early, because it seemed that every agent was waiting */
    RUN_TIMED_OUT,
    RUN_OUT_OF_TIME, /* the limit for all runs */
} RunEnd;

typedef struct RunPlan {
    DelayPlan delays;
    uint32_t order; /* 1 + the cue sheet that steers it; 0 for none */
    double timeout_s;
    double deadline_s; /* on the clock of seconds_now; 0 for none */
    bool patient;      /* never stop before the timeout */
} RunPlan;

typedef struct ChannelUse {
    bool is_taken[MOST_CHANNELS];
    int most_taken, brief_operations;
    bool is_multiplying;
} ChannelUse;

typedef struct Run {
    const Program *program;
    Gpus *gpus;
    Storage *storage;
    RunPlan plan;

    _Atomic(struct HostThread *) threads; /* the newest first */
    atomic_int live_threads;
    atomic_bool started;
    atomic_uint_fast64_t host_progress;

    pthread_t dispatcher;
    atomic_uint_fast64_t passes;
    atomic_int long_operations; /* see channel_expect_long */
    atomic_bool dispatcher_ended;
    atomic_bool is_idle, others_are_busy; /* the dispatcher serves MPI until no process is busy */
    Error error;                          /* the dispatcher's */
    struct Issuer *issuer;                /* null unless the run is timed */

    /* The lock, and what it guards. */
    atomic_bool is_locked;
    atomic_int contenders;
    struct Rank *ranks;
    WorkList work, active;
    WorkList launches; /* kernels and host functions, by number */
    ChannelUse channel_uses[MOST_GPUS];
    uint64_t transit_bytes;
    int most_threads; /* of the protocol, at once */
    Map meetings, lock_owners, queues_by_address;
    VECTOR(struct ItemQueue *) queues;
    VECTOR(struct Graph *) graphs;
    struct Exchange *exchange; /* null unless the run spans processes */
    Mismatch mismatch;
    Pool pool;

    RunEnd end;
    bool was_moving; /* some process moved late, or MPI had yet to bring a message */
    bool hold_expired;
    bool kernel_is_stuck;              /* it outlasted the stop, so the GPU is of no further use */
    uint64_t left_order_at;            /* 1 + the position at which steering failed; else 0 */
    uint64_t host_progress_in_silence; /* as the watchdog last saw it */
    uint64_t start_ns, end_ns;         /* on the host's clock */
    int64_t device_clocks_ns[MOST_GPUS]; /* add one to its GPU's clock to get the host's */
    double seconds;
} Run;

/* Makes the GPUs and their memory ready for runs. `seat` is as for gpus_open. */
bool runs_prepare(Gpus *gpus, Storage *storage, const Program *program, int seat, Error *error);
/* After a failure, threads and kernels may be running still, and the process must end. */
bool run_execute(Run *run, Storage *storage, RunPlan plan, Error *error);
void run_free(Run *run);

void run_lock(Run *run);
void run_unlock(Run *run);
/* Pinned memory until the run ends. 0, with the run stopped, if the store is full. Needs the lock.
 */
uint64_t run_transit(Run *run, size_t size);

uint64_t host_clock_ns(void);
/* For the loop of a host thread that waits. */
void rest_briefly(void);

static inline bool run_is_stopping(const Run *run) {
    return mailbox_read(&run->storage->mailbox->stop);
}

static inline bool run_is_timed(const Run *run) {
    return run->plan.delays.is_timed;
}

static inline void run_stop(const Run *run) {
    MAILBOX_RAISE(run->storage->mailbox->stop);
}

/* Slow work can end between the watchdog's last look and the stop, and leave others waiting. */
static inline bool run_moved_late(const Run *run) {
    return atomic_load(&run->host_progress) != run->host_progress_in_silence;
}

static inline void run_show_progress(Run *run) {
    atomic_fetch_add_explicit(&run->host_progress, 1, memory_order_relaxed);
}

#endif
