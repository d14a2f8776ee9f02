#include "sim/workload/inference.h"

#include "base/bisect.h"

enum {
    ROUNDING_NS = 2000,      /* older traces have whole microseconds */
    REACTION_NS = 30000,     /* what follows an end this soon is taken to have waited for it */
    LONG_LAUNCH_NS = 100000, /* a launch takes some microseconds unless something holds it up */
    SLOW_LAUNCH_NS = 15000,  /* enough to suspect a deep queue */
};

/* In runs on one stream. CUDA blocks a launch at about a thousand on all of them. */
enum { SHALLOW_QUEUE = 16, DEEP_QUEUE = 128 };

static int64_t end_of(const Linker *linker, int32_t index) {
    return linker_activity(linker, index)->run.end_ns;
}

/* How many of the stream's runs are below `before` and had ended by then. */
static size_t count_ended(const Linker *linker, int32_t stream, int32_t before, int64_t time_ns) {
    const Indexes *runs = &linker->lanes[stream].timed_runs;
    size_t count = 0;
    BISECT_PAST(count, runs->count, i,
                runs->items[i] < before && end_of(linker, runs->items[i]) <= time_ns + ROUNDING_NS);
    return count;
}

/* The last of those, or NONE. */
static int32_t last_ended(const Linker *linker, int32_t stream, int32_t before, int64_t time_ns) {
    size_t count = count_ended(linker, stream, before, time_ns);
    return count ? linker->lanes[stream].timed_runs.items[count - 1] : NONE;
}

/* The same among all streams of the rank but one. */
static int32_t last_ended_elsewhere(const Linker *linker, int32_t rank, int32_t except,
                                    int32_t before, int64_t time_ns) {
    const Indexes *streams = &linker->ranks[rank].streams;
    int32_t latest = NONE;
    for (size_t i = 0; i < streams->count; i++) {
        int32_t stream = streams->items[i];
        int32_t run = stream == except ? NONE : last_ended(linker, stream, before, time_ns);
        if (run != NONE && (latest == NONE || end_of(linker, run) > end_of(linker, latest)))
            latest = run;
    }
    return latest;
}

static Key pair_of(const Linker *linker, int32_t lane, int32_t run) {
    return (Key){(uint64_t)lane, (uint64_t)linker_activity(linker, run)->stream};
}

static bool is_awaited(const Linker *linker, int32_t lane, int32_t run) {
    const uint64_t *past_latest = map_find(&linker->last_awaited, pair_of(linker, lane, run));
    return past_latest && *past_latest > (uint64_t)run;
}

static void await_run(Linker *linker, int32_t lane, int32_t run, Point to, LinkKind kind) {
    if (is_awaited(linker, lane, run))
        return;
    *map_insert(&linker->last_awaited, pair_of(linker, lane, run), NULL) = (uint64_t)run + 1;
    linker_add(linker, point_of((uint32_t)run, RUN_END), to, kind, true);
}

void infer_handover(Linker *linker, int32_t index) {
    const Activity *activity = linker_activity(linker, index);
    int32_t launch = linker->ranks[activity->rank].last_launch;
    if (launch <= linker->lanes[activity->thread].last)
        return;
    int32_t last = linker->lanes[linker_activity(linker, launch)->thread].last;
    int32_t candidates[] = {last, launch};
    for (size_t i = 0; i < 2; i++) {
        int64_t end_ns = linker_activity(linker, candidates[i])->call.end_ns;
        if (end_ns != NO_TIME && end_ns <= activity->call.start_ns) {
            linker_add(linker, point_of((uint32_t)candidates[i], CALL_END),
                       point_of((uint32_t)index, CALL_START), LINK_HANDOVER, true);
            return;
        }
    }
}

/*
 * What a wait that cost nothing was most likely for. Communication waits for the compute that made
 * its input, and compute for communication before anything else; the latest issued is preferred.
 */
static int32_t likely_target(const Linker *linker, int32_t index, int32_t before) {
    const Activity *activity = linker_activity(linker, index);
    const Indexes *streams = &linker->ranks[activity->rank].streams;
    const bool *communicates = linker->communicates;
    int32_t best = NONE;
    for (size_t i = 0; i < streams->count; i++) {
        if (streams->items[i] == activity->stream)
            continue;
        int32_t run = last_ended(linker, streams->items[i], before, activity->run.start_ns);
        if (run == NONE || (communicates[index] && communicates[run]) ||
            is_awaited(linker, activity->stream, run))
            continue;
        if (best == NONE ||
            (communicates[run] == communicates[best] ? run > best : communicates[run]))
            best = run;
    }
    return best;
}

void infer_waits(Linker *linker, int32_t index, int64_t ready_ns, OpenWaits waits) {
    const Activity *activity = linker_activity(linker, index);
    int64_t start_ns = activity->run.start_ns;
    Point start = point_of((uint32_t)index, RUN_START);
    if (ready_ns == NO_TIME || start_ns - ready_ns > ROUNDING_NS) {
        int32_t run =
            last_ended_elsewhere(linker, activity->rank, activity->stream, index, start_ns);
        if (run != NONE && end_of(linker, run) > ready_ns) {
            bool is_named = waits.count > 0 && run < waits.before;
            bool was_held = ready_ns == NO_TIME || start_ns - ready_ns > REACTION_NS;
            if (is_named || (was_held && start_ns - end_of(linker, run) <= REACTION_NS))
                await_run(linker, activity->stream, run, start, LINK_WAIT);
            waits.count -= is_named;
        }
    }
    for (; waits.count > 0; waits.count--) {
        int32_t run = likely_target(linker, index, waits.before);
        if (run == NONE)
            return;
        await_run(linker, activity->stream, run, start, LINK_WAIT);
    }
}

/* A call's times as the GPU's clock shows them. */
static Span on_gpu_clock(const Linker *linker, const Activity *activity) {
    int64_t lead_ns = linker->ranks[activity->rank].gpu_lead_ns;
    return (Span){activity->call.start_ns + lead_ns, activity->call.end_ns + lead_ns};
}

void infer_gpu_leads(Linker *linker) {
    const Workload *workload = linker->workload;
    for (size_t rank = 0; rank < workload->ranks.count; rank++)
        linker->ranks[rank].gpu_lead_ns = INT64_MAX;
    for (size_t i = 0; i < workload->activities.count; i++) {
        const Activity *activity = &workload->activities.items[i];
        int64_t *lead_ns = &linker->ranks[activity->rank].gpu_lead_ns;
        if (activity_is_on_gpu(activity) && !activity->blocks && span_is_timed(activity->call) &&
            span_is_timed(activity->run) &&
            activity->run.start_ns - activity->call.end_ns < *lead_ns)
            *lead_ns = activity->run.start_ns - activity->call.end_ns;
    }
    for (size_t rank = 0; rank < workload->ranks.count; rank++) {
        int64_t *lead_ns = &linker->ranks[rank].gpu_lead_ns;
        if (*lead_ns <= ROUNDING_NS || *lead_ns > LONGEST_GPU_LEAD_NS)
            *lead_ns = 0;
    }
}

void infer_sync(Linker *linker, int32_t index, int32_t before) {
    const Activity *activity = linker_activity(linker, index);
    Span call = on_gpu_clock(linker, activity);
    Point end = point_of((uint32_t)index, CALL_END);
    int32_t run = last_ended_elsewhere(linker, activity->rank, NONE, before, call.end_ns);
    if (run != NONE && end_of(linker, run) > call.start_ns)
        await_run(linker, activity->thread, run, end, LINK_SYNC);
    /* Whether or not it had to wait, a thread mostly syncs with the stream that it just used. */
    int32_t stream = linker->lanes[activity->thread].last_stream;
    run = stream == NONE ? NONE : last_ended(linker, stream, before, call.end_ns);
    if (run != NONE)
        await_run(linker, activity->thread, run, end, LINK_SYNC);
}

/* How many runs of its stream have been launched after this one. */
static size_t queued_behind(const Linker *linker, int32_t run) {
    int32_t stream = linker_activity(linker, run)->stream;
    return linker->lanes[stream].timed_runs.count -
           count_ended(linker, stream, run + 1, end_of(linker, run));
}

/*
 * A call waits for room in the queue, or for it to drain. While a few short kernels run, one is
 * bound to end just before any call does.
 */
static bool can_hold_up(size_t queued, int64_t call_ns) {
    if (call_ns < LONG_LAUNCH_NS)
        return queued >= DEEP_QUEUE;
    return queued == 0 || queued >= SHALLOW_QUEUE;
}

void infer_backlog(Linker *linker, int32_t index) {
    const Activity *activity = linker_activity(linker, index);
    Span call = on_gpu_clock(linker, activity);
    int64_t length_ns = call.end_ns - call.start_ns;
    if (length_ns < SLOW_LAUNCH_NS)
        return;
    int32_t run = last_ended_elsewhere(linker, activity->rank, NONE, index, call.end_ns);
    if (run == NONE || call.end_ns - end_of(linker, run) > REACTION_NS ||
        end_of(linker, run) <= call.start_ns || !can_hold_up(queued_behind(linker, run), length_ns))
        return;
    /* A long call can also outlast work that it started itself, as a graph launch does. */
    if (linker_activity(linker, run)->call.start_ns != activity->call.start_ns)
        await_run(linker, activity->thread, run, point_of((uint32_t)index, CALL_END), LINK_SYNC);
}
