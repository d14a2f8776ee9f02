/*
 * What `calibrate --gpu` times. A probe is a short stretch of work between two outputs of its name
 * on rank 0. Each stresses one or two of a platform's costs, and `sim` runs the same file to fit
 * them. Kernels are short and launched often, as in protocols.
 */
#include <crosstalk/protocol.h>

CT_PROTOCOL("Probes of launch, copy, sync and signal costs, for calibrate", .fabric = CT_ORDERED);

CT_PARAM(ranks, 4, 4, 4, "a probe uses one, two or all of them");
CT_PARAM(rounds, 100, 1, 1000, "times that each probe runs");

enum { CALLS = 16, LAUNCHES = 3, STEPS = 6, POSTERS = 3, TRIPS = 4, PAUSE_NS = 8000 };
enum { LINGER_NS = 240000, LONG_ROW = 10 };
enum { WORDS = 2, BYTES = WORDS * sizeof(int), LINE_WORDS = 4, TAG = 0 };

/* Payloads of 1 KiB, 192 KiB and 6 MiB. */
enum { SMALL, MEDIUM, LARGE };
#define PAYLOAD(name, kind, bytes) \
    CT_BUFFER(name, int[1 + POSTERS * STEPS][WORDS], .space = (kind), .stands_for = (bytes) / WORDS)
PAYLOAD(small, CT_DEVICE, 1 << 10);
PAYLOAD(medium, CT_DEVICE, 192 << 10);
PAYLOAD(large, CT_DEVICE, 6 << 20);
CT_BUFFER(flag, int[1]); /* only ever grows */
CT_BUFFER(sink, int[1]); /* nobody waits for it */
CT_BUFFER(table, int[2 * STEPS][LINE_WORDS]);
CT_BUFFER(pinned_table, int[2 * STEPS][LINE_WORDS], .space = CT_PINNED);
CT_BUFFER(pinned_flag, int[2], .space = CT_PINNED); /* [TO_HOST or TO_WARP] */
CT_BUFFER(lock, ct_mutex[1], .space = CT_HOST);
PAYLOAD(pinned_small, CT_PINNED, 1 << 10);
PAYLOAD(pinned_medium, CT_PINNED, 192 << 10);
PAYLOAD(pinned_large, CT_PINNED, 6 << 20);

enum { TO_HOST, TO_WARP };

/* Row 0 is a source, and the others are targets. */
static int *payload(int size, int row) {
    return size == SMALL ? small[row] : size == MEDIUM ? medium[row] : large[row];
}

static int *pinned_payload(int size, int row) {
    return size == SMALL    ? pinned_small[row]
           : size == MEDIUM ? pinned_medium[row]
                            : pinned_large[row];
}

static int partner(void) {
    return ct_rank() ^ 1;
}

/* ---- A warp's steps ---- */

typedef enum {
    NOTHING,
    COMPUTE,
    ADD,
    FETCH_ADD,
    RELEASE,
    SYSTEM_RELEASE,
    ACQUIRE,
    PINNED_LOAD,
    FENCE,
    READ,
    PINNED_READ,
    PEER_WRITE,
    BLOCK_BARRIER,
    GRID_BARRIER,
    RANKS_BARRIER,
    SPACED_PUT,
    SPACED_SIGNAL,
    SPACED_PUT_SIGNAL,
    NET_FENCE,
    PUT,
    BLOCKING_PUT,
    BLOCKING_PUT_SIGNAL,
    QUIET_PUT,
    SIGNAL
} step_kind;

static void take_local_step(int kind, int step) {
    if (kind == COMPUTE)
        ct_compute(1000);
    else if (kind == ADD)
        ct_add(sink, 1, CT_RELAXED, CT_GPU);
    else if (kind == FETCH_ADD)
        (void)ct_fetch_add(sink, 1, CT_RELAXED, CT_GPU);
    else if (kind == RELEASE || kind == SYSTEM_RELEASE)
        ct_add(sink, 1, CT_RELEASE, kind == RELEASE ? CT_GPU : CT_SYS);
    else if (kind == ACQUIRE)
        ct_wait(flag, CT_GE, 0, CT_ACQUIRE, CT_SYS);
    else if (kind == PINNED_LOAD)
        ct_wait(&pinned_flag[TO_WARP], CT_GE, 0, CT_RELAXED, CT_SYS);
    else if (kind == FENCE)
        ct_fence(CT_ACQ_REL, CT_GPU);
    else if (kind == READ || kind == PINNED_READ)
        for (int row = 2 * step; row < 2 * step + 2; row++)
            ct_assert((kind == READ ? table : pinned_table)[row][0] == 0, "nothing wrote it");
    else if (kind == PEER_WRITE)
        ct_peer(table[step], partner())[1] = step;
    else if (kind == BLOCK_BARRIER)
        ct_sync_block();
    else if (kind == GRID_BARRIER)
        ct_sync_grid();
    else if (kind == RANKS_BARRIER)
        ct_sync_all();
}

static void post(int kind, int size, int step) {
    int row = 1 + ct_block() * STEPS + step;
    if (kind == SIGNAL || kind == SPACED_SIGNAL)
        ct_signal(sink, CT_SIGNAL_ADD, 1, partner());
    else if (kind == SPACED_PUT_SIGNAL)
        ct_put_signal_nbi(payload(size, row), payload(size, 0), BYTES, sink, CT_SIGNAL_ADD, 1,
                          partner());
    else if (kind == NET_FENCE)
        ct_net_fence();
    else if (kind == BLOCKING_PUT)
        ct_put(payload(size, row), payload(size, 0), BYTES, partner());
    else if (kind == BLOCKING_PUT_SIGNAL)
        ct_put_signal(payload(size, row), payload(size, 0), BYTES, sink, CT_SIGNAL_ADD, 1,
                      partner());
    else
        ct_put_nbi(payload(size, row), payload(size, 0), BYTES, partner());
    if (kind <= SPACED_PUT_SIGNAL)
        ct_compute(PAUSE_NS);
    if (kind == QUIET_PUT || step == STEPS - 1)
        ct_quiet();
}

CT_KERNEL(take_steps, int kind, int size) {
    for (int step = 0; kind != NOTHING && step < STEPS; step++)
        if (kind >= SPACED_PUT)
            post(kind, size, step);
        else
            take_local_step(kind, step);
}

/* ---- Two agents that take turns. `turn` is above every value that a flag has had. ---- */

typedef enum { BY_SIGNAL, BY_PUT_SIGNAL, BY_STORE } pass_kind;

static void pass(int kind, int size, int value) {
    if (kind == BY_SIGNAL)
        ct_signal(flag, CT_SIGNAL_SET, value, partner());
    else if (kind == BY_PUT_SIGNAL)
        ct_put_signal_nbi(payload(size, 1), payload(size, 0), BYTES, flag, CT_SIGNAL_SET, value,
                          partner());
    else
        ct_store(ct_peer(flag, partner()), value, CT_RELEASE, CT_SYS);
}

CT_KERNEL(ping_pong, int kind, int size, int turn) {
    for (int value = turn; value < turn + TRIPS; value++) {
        if (ct_rank() == 0)
            pass(kind, size, value);
        ct_wait(flag, CT_GE, value, CT_ACQUIRE, CT_SYS);
        if (ct_rank() != 0)
            pass(kind, size, value);
    }
}

CT_KERNEL(answer_host, int turn, int trips) {
    for (int value = turn; value < turn + trips; value++) {
        ct_wait(&pinned_flag[TO_WARP], CT_GE, value, CT_ACQUIRE, CT_SYS);
        ct_store(&pinned_flag[TO_HOST], value, CT_RELEASE, CT_SYS);
    }
}

CT_KERNEL(linger) {
    ct_compute(LINGER_NS);
}

CT_HOST_FUNCTION(do_nothing) {}

/* ---- The host's side ---- */

typedef struct {
    ct_stream stream;
    ct_event event;
    int lap, turn;
} context;

static void mark(const char *name, int index) {
    ct_sync_all();
    if (ct_rank() == 0)
        ct_output(name, index, 0);
}

/* The first `users` ranks do the work `times` times. What it leaves queued is not timed. */
#define PROBE(name, users, times, work)                                   \
    do {                                                                  \
        mark(name, 2 * at->lap);                                          \
        for (int time = 0; ct_rank() < (users) && time < (times); time++) \
            (void)(work);                                                 \
        mark(name, 2 * at->lap + 1);                                      \
        ct_stream_sync(at->stream);                                       \
        at->turn += CALLS;                                                \
    } while (0)

static void launch_steps(const context *at, int blocks, int warps, int kind, int size) {
    for (int i = 0; i < LAUNCHES; i++)
        ct_launch(take_steps, blocks, warps, at->stream, kind, size);
    ct_stream_sync(at->stream);
}

/* On these ranks a kernel runs through the next probe, and the dispatcher keeps asking after it. */
static void keep_busy(const context *at, int first_rank, int last_rank) {
    if (ct_rank() >= first_rank && ct_rank() <= last_rank)
        ct_launch(linger, 1, 1, at->stream);
    ct_compute(LINGER_NS / 4);
}

static void launch_together(const context *at, int kind, int count) {
    for (int i = 0; i < count; i++)
        ct_launch(take_steps, 1, 1, at->stream, kind, 0);
    ct_stream_sync(at->stream);
    ct_sync_all();
}

static void launch_and_sync(const context *at) {
    ct_launch(take_steps, 1, 1, at->stream, NOTHING, 0);
    ct_stream_sync(at->stream);
}

static void play(const context *at, int kind, int size) {
    ct_launch(ping_pong, 1, 1, at->stream, kind, size, at->turn);
    ct_stream_sync(at->stream);
}

static void play_with_warp(const context *at, int trips) {
    ct_launch(answer_host, 1, 1, at->stream, at->turn, trips);
    for (int value = at->turn; value < at->turn + trips; value++) {
        ct_store(&pinned_flag[TO_WARP], value, CT_RELEASE, CT_SYS);
        ct_wait(&pinned_flag[TO_HOST], CT_GE, value, CT_ACQUIRE, CT_SYS);
    }
}

static void signal_host_to_host(int value) {
    if (ct_rank() == 0)
        ct_signal(&pinned_flag[TO_HOST], CT_SIGNAL_SET, value, partner());
    ct_wait(&pinned_flag[TO_HOST], CT_GE, value, CT_ACQUIRE, CT_SYS);
    if (ct_rank() != 0)
        ct_signal(&pinned_flag[TO_HOST], CT_SIGNAL_SET, value, partner());
}

static void copy(const context *at, int *target, const int *source) {
    ct_memcpy_async(target, source, BYTES, at->stream);
    ct_stream_sync(at->stream);
}

static void copy_both_ways(const context *at) {
    for (int i = 0; i < LAUNCHES; i++)
        if (ct_rank() == 0)
            copy(at, large[1], pinned_large[0]);
        else
            copy(at, pinned_large[1], large[0]);
    if (ct_rank() == 0)
        ct_recv(pinned_small[1], 0, partner(), TAG, CT_WORLD);
    else
        ct_send(pinned_small[0], 0, partner(), TAG, CT_WORLD);
}

static void send_and_return(int *target, const int *source, size_t bytes) {
    if (ct_rank() == 0)
        ct_send(source, bytes, partner(), TAG, CT_WORLD);
    ct_recv(target, bytes, partner(), TAG, CT_WORLD);
    if (ct_rank() != 0)
        ct_send(source, bytes, partner(), TAG, CT_WORLD);
}

static void swap(int *target, const int *source) {
    ct_request receive = ct_irecv(target, BYTES, partner(), TAG, CT_WORLD);
    ct_send(source, BYTES, partner(), TAG, CT_WORLD);
    ct_request_wait(receive);
}

/* Each kernel finds the driver busy with copies, and each copy with kernels. */
static void alternate(const context *at) {
    for (int i = 0; i < LAUNCHES; i++) {
        ct_launch(take_steps, 1, 1, at->stream, NOTHING, 0);
        ct_memcpy_async(i % 2 ? small[1] : pinned_small[1], i % 2 ? pinned_small[0] : small[0],
                        BYTES, at->stream);
    }
    ct_stream_sync(at->stream);
}

static void swap_many_empty(void) {
    ct_request receives[STEPS], sends[STEPS];
    for (int i = 0; i < STEPS; i++) {
        receives[i] = ct_irecv(pinned_small[1], 0, partner(), TAG, CT_WORLD);
        sends[i] = ct_isend(pinned_small[0], 0, partner(), TAG, CT_WORLD);
    }
    for (int i = 0; i < STEPS; i++) {
        ct_request_wait(receives[i]);
        ct_request_wait(sends[i]);
    }
}

static void probe_host_calls(context *at) {
    PROBE("host call", 1, CALLS, ct_compute(0));
    PROBE("host atomic", 1, CALLS, ct_wait(&pinned_flag[TO_HOST], CT_GE, 0, CT_ACQUIRE, CT_SYS));
    PROBE("host barrier", ranks, CALLS, ct_sync_all());
    PROBE("lock", 1, CALLS, (ct_lock(lock), ct_unlock(lock)));
    PROBE("spawn and join", 1, 2, ct_join(ct_spawn(do_nothing)));
    PROBE("spawn and join, 4 ranks", ranks, 1, (ct_join(ct_spawn(do_nothing)), ct_sync_all()));
    PROBE("event record", 1, CALLS, ct_event_record(at->event, at->stream));
    PROBE("idle query", 1, CALLS, ct_stream_query(at->stream));
    PROBE("idle sync", 1, CALLS, ct_stream_sync(at->stream));
}

static void probe_launches(context *at) {
    ct_stream stream = at->stream;
    keep_busy(at, 0, 0); /* or the launches would race with the dispatcher for its lock */
    PROBE("launch call", 1, STEPS, ct_launch(take_steps, 1, 1, stream, NOTHING, 0));
    PROBE("kernels in a row", 1, 1, launch_steps(at, 1, 1, NOTHING, 0));
    PROBE("kernels in a row, 4 ranks", ranks, 1, launch_together(at, NOTHING, LAUNCHES));
    PROBE("longer kernels, 4 ranks", ranks, 1, launch_together(at, COMPUTE, LONG_ROW));
    PROBE("longer kernels, 2 ranks", ranks, 1,
          launch_together(at, COMPUTE, ct_rank() < 2 ? LONG_ROW : 0));
    keep_busy(at, 1, ranks - 1);
    PROBE("kernels beside others", 1, 1, launch_steps(at, 1, 1, COMPUTE, 0));
    PROBE("kernel and sync", 1, LAUNCHES, launch_and_sync(at));
    PROBE("kernel and sync, 2 ranks", 2, LAUNCHES, launch_and_sync(at));
    PROBE("kernel and sync, 4 ranks", ranks, LAUNCHES, (launch_and_sync(at), ct_sync_all()));
    PROBE("kernel to host flag", 1, 1, play_with_warp(at, 1));
    PROBE("kernel to host flag, 4 ranks", ranks, 1, (play_with_warp(at, 1), ct_sync_all()));
    PROBE("host function", 1, 2, (ct_launch_host(do_nothing, stream), ct_stream_sync(stream)));
    PROBE("stream write", 1, LAUNCHES,
          (ct_stream_write_value(stream, sink, 0), ct_stream_sync(stream)));
    PROBE("stream wait", 1, LAUNCHES,
          (ct_stream_wait_value(stream, flag, CT_GE, 0), ct_stream_sync(stream)));
}

static void probe_warps(context *at) {
    PROBE("warp call", 1, 1, launch_steps(at, 1, 1, COMPUTE, 0));
    PROBE("atomic", 1, 1, launch_steps(at, 1, 1, ADD, 0));
    PROBE("fetching atomic", 1, 1, launch_steps(at, 1, 1, FETCH_ADD, 0));
    PROBE("release", 1, 1, launch_steps(at, 1, 1, RELEASE, 0));
    PROBE("system release", 1, 1, launch_steps(at, 1, 1, SYSTEM_RELEASE, 0));
    PROBE("acquire", 1, 1, launch_steps(at, 1, 1, ACQUIRE, 0));
    PROBE("pinned load", 1, 1, launch_steps(at, 1, 1, PINNED_LOAD, 0));
    PROBE("fence", 1, 1, launch_steps(at, 1, 1, FENCE, 0));
    PROBE("read", 1, 1, launch_steps(at, 1, 1, READ, 0));
    PROBE("pinned read", 1, 1, launch_steps(at, 1, 1, PINNED_READ, 0));
    PROBE("peer write", 1, 1, launch_steps(at, 1, 1, PEER_WRITE, 0));
    PROBE("block barrier", 1, 1, launch_steps(at, 1, 3, BLOCK_BARRIER, 0));
    PROBE("grid barrier", 1, 1, launch_steps(at, 3, 1, GRID_BARRIER, 0));
    PROBE("barrier of 4 ranks", ranks, 1, launch_together(at, RANKS_BARRIER, 1));
    PROBE("peer flag trips", 2, 1, play(at, BY_STORE, 0));
    PROBE("host flag trips", 1, 1, play_with_warp(at, STEPS));
}

static void probe_posts(context *at) {
    PROBE("spaced puts", 1, 1, launch_steps(at, 1, 1, SPACED_PUT, SMALL));
    PROBE("spaced signals", 1, 1, launch_steps(at, 1, 1, SPACED_SIGNAL, SMALL));
    PROBE("spaced puts with signals", 1, 1, launch_steps(at, 1, 1, SPACED_PUT_SIGNAL, SMALL));
    PROBE("network fences", 1, 1, launch_steps(at, 1, 1, NET_FENCE, SMALL));
    PROBE("puts, 1 KiB", 1, 1, launch_steps(at, 1, 1, PUT, SMALL));
    PROBE("puts, 192 KiB", 1, 1, launch_steps(at, 1, 1, PUT, MEDIUM));
    PROBE("puts of 3 warps", 1, 1, launch_steps(at, POSTERS, 1, PUT, SMALL));
    PROBE("blocking puts", 1, 1, launch_steps(at, 1, 1, BLOCKING_PUT, SMALL));
    PROBE("blocking puts with signals", 1, 1, launch_steps(at, 1, 1, BLOCKING_PUT_SIGNAL, SMALL));
    PROBE("put and quiet", 1, 1, launch_steps(at, 1, 1, QUIET_PUT, SMALL));
    PROBE("signals", 1, 1, launch_steps(at, 1, 1, SIGNAL, 0));
    PROBE("signals of 3 warps", 1, 1, launch_steps(at, POSTERS, 1, SIGNAL, 0));
    PROBE("signal trips", 2, 1, play(at, BY_SIGNAL, 0));
    PROBE("put trips, 1 KiB", 2, 1, play(at, BY_PUT_SIGNAL, SMALL));
    PROBE("put trips, 6 MiB", 2, 1, play(at, BY_PUT_SIGNAL, LARGE));
    PROBE("host signal and quiet", 1, LAUNCHES,
          (ct_signal(sink, CT_SIGNAL_ADD, 1, partner()), ct_quiet()));
    PROBE("host signal and quiet, 4 ranks", ranks, LAUNCHES,
          (ct_signal(sink, CT_SIGNAL_ADD, 1, partner()), ct_quiet(), ct_sync_all()));
    PROBE("host signal trips", 2, LAUNCHES, signal_host_to_host(at->turn + time));
}

#define SIZED_PROBES(size, bytes)                                                           \
    do {                                                                                    \
        int *source = payload(size, 0), *target = payload(size, 1);                         \
        int *on_host = pinned_payload(size, 0), *to_host = pinned_payload(size, 1);         \
        PROBE("upload, " bytes, 1, 2, copy(at, target, on_host));                           \
        PROBE("download, " bytes, 1, 2, copy(at, to_host, source));                         \
        PROBE("device copy, " bytes, 1, 2, copy(at, target, source));                       \
        PROBE("host message trip, " bytes, 2, 1, send_and_return(to_host, on_host, BYTES)); \
        PROBE("device message trip, " bytes, 2, 1, send_and_return(target, source, BYTES)); \
        PROBE("device message swap, " bytes, 2, 1, swap(target, source));                   \
    } while (0)

static void probe_copies(context *at) {
    PROBE("empty message trips", 2, TRIPS, send_and_return(pinned_small[1], pinned_small[0], 0));
    PROBE("empty messages at once", 2, 1, swap_many_empty());
    PROBE("kernels and copies", 1, 1, alternate(at));
    PROBE("kernels and copies, 4 ranks", ranks, 1, (alternate(at), ct_sync_all()));
    PROBE("device message swaps, 4 ranks", ranks, 2, (swap(medium[1], medium[0]), ct_sync_all()));
    keep_busy(at, 1, ranks - 1);
    PROBE("copies beside kernels", 1, LAUNCHES, copy(at, pinned_small[1], small[0]));
    PROBE("copies both ways", 2, 1, copy_both_ways(at));
    SIZED_PROBES(SMALL, "1 KiB");
    SIZED_PROBES(MEDIUM, "192 KiB");
    SIZED_PROBES(LARGE, "6 MiB");
}

CT_MAIN() {
    context at;
    at.stream = ct_stream_create(CT_NON_BLOCKING);
    at.event = ct_event_create();
    at.turn = 1;
    for (at.lap = 0; at.lap < rounds; at.lap++) {
        probe_host_calls(&at);
        probe_launches(&at);
        probe_warps(&at);
        probe_posts(&at);
        probe_copies(&at);
    }
}
