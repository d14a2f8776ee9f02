/*
 * Whatever goes on behind a host thread's back: the pieces of a stream, messages and collectives.
 *
 * Ranks may share a GPU, whose queues, copy engines and callback thread could make one rank's
 * work wait behind another's and so invent deadlocks. Hence the order is kept here, and the
 * dispatcher hands the driver only work that is free to run. What changes a run or its work
 * needs the run's lock.
 */
#ifndef GPU_BACKEND_MODULE_WORK_H
#define GPU_BACKEND_MODULE_WORK_H

#include "gpu_backend/module/run.h"
#include "program/request.h"

/* Takes the work as far as it can go without waiting. True once it is complete. */
typedef bool Advance(Run *run, Work *work);

/* Hands the work to the driver. It needs no lock, so it reads only what is settled by then. */
typedef bool Issue(const Run *run, const Work *work, CUstream stream, Error *error);

enum { NO_CHANNEL = -1 };

/* How things stood for work that was active when its run ended. */
typedef struct Standstill {
    int gpu;               /* equal for work that competed for room */
    int64_t room;          /* of a launched kernel: the blocks that its GPU holds at once */
    bool channels_ran_out; /* on that GPU, at some time */
    bool is_long;          /* see channel_expect_long */
    Notices notices;       /* of its channel */
} Standstill;

struct Work {
    Advance *advance; /* null for a marker, which only passes order on */
    Request request;
    ct_launch_request launch;
    CallRecord call;          /* that asked for it */
    uint64_t key;             /* seeds its delays and choices */
    uint64_t name, turn_name; /* by which its cues are found */

    ct_stream stream; /* or CT_NO_STREAM */
    int32_t number;   /* among the run's launches */
    int32_t position; /* among the stream's launches */
    Work *previous;   /* in the stream */
    /* An early launch's predecessor, an event wait's record, or a stream's or a matched message. */
    Work *partner;
    struct Meeting *meeting;   /* of a collective */
    struct Passage *passage;   /* of a message or collective that MPI carries */
    struct HostThread *thread; /* of a host function */

    /* Captured work never runs. Each launch of the graph runs a clone. */
    struct Graph *graph;
    Work *clone;
    int32_t branch; /* 0 in the stream that began the capture, then in the order of joining */

    uint32_t blockers;
    WorkList followers;
    uint64_t due_ns, pauses;
    int stage; /* for `advance`; a change counts as progress */
    int channel;
    Issue *issue;
    union {
        Errand errand;
        Copy copy;
    };
    bool is_brief, lacks_channel, lacks_turn, is_held, was_waited_for;
    bool awaits_notice; /* that its channel has drained */
    uint64_t transit;   /* where its bytes rest on the way */
    uint64_t hauled_at; /* unless 0, the host's count of ballast that ends its copy */
    ct_status status;
    atomic_bool done;
    Standstill standstill;
};

/* The run owns it. It does nothing until it is released. */
Work *work_create(Run *run, const CallRecord *call, const Request *request, uint64_t key,
                  Advance *advance);
/* `leader` may be null. */
void work_follow(Work *work, Work *leader);
/* Lets the work start, once all that it follows is complete. */
void work_release(Run *run, Work *work);
void work_complete(Run *run, Work *work);
/* Goes on to the next stage, after a random delay. */
void work_pause(Run *run, Work *work);
void work_free(Work *work);

static inline bool work_is_done(const Work *work) {
    return !work || atomic_load(&work->done);
}

static inline bool work_is_kernel(const Work *work) {
    return work->request.op == OP_LAUNCH || work->request.op == OP_LAUNCH_EARLY;
}

/* If the receive is too short, appends by how much. */
bool message_fits(const Work *send, const Work *receive, Text *reason);
/* Stops the run with a `mismatch` between the two calls. */
void work_mismatch(Run *run, const Work *first, const Work *second, Text *reason);

/* channels.c: the real streams. A channel holds one operation at a time. */

/*
 * Starts the work on a channel of its rank's GPU; false if none is free now. A brief operation is
 * one that waits for no agent of the protocol.
 */
bool channel_start(Run *run, Work *work, bool is_brief, Issue *issue);
CUstream channel_stream(const Run *run, const Work *work);
Notices *channel_notices(const Run *run, const Work *work);
/*
 * A timed run does not ask the driver whether work has ended, since each question would hold up
 * the launches. The work's last kernel sets this word to 1 instead. It is 0 in any other run.
 */
uint64_t channel_end_notice(const Run *run, const Work *work);
/* The channel's operation shows no progress, and may outlast the watchdog's short silence. */
void channel_expect_long(Run *run, Work *work);
/* Gives the channel back if its operation has ended. */
bool channel_has_drained(Run *run, Work *work);
/* It is called with the same arguments until it is true. */
bool channel_run_errand(Run *run, Work *work, Errand errand);
CUfunction work_function(const Run *run, const Work *kernel);
/* Fills in each active work's standstill, after the run. */
bool channels_take_stock(Run *run, Error *error);

/* copies.c. Each of these is called with the same arguments until it is true. */
bool channel_copy(Run *run, Work *work, uint64_t target, uint64_t source, size_t size);
bool channel_fill(Run *run, Work *work, uint64_t target, unsigned char byte, size_t size);

#endif
