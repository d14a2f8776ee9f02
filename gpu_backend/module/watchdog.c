/*
 * A run has hung when nothing anywhere has got further for the timeout. To keep a broken protocol
 * quick, a much shorter silence also ends an impatient run if every host thread and GPU kept
 * polling through it. That is only a guess, which the records must bear out afterwards.
 *
 * Where a run spans processes, their watchdogs pool what they see in round after round, so all come
 * to the same end. A process that is held up holds the rounds up, and so cannot seem silent.
 */
#include "gpu_backend/module/watchdog.h"

#include "base/stopwatch.h"
#include "gpu_backend/module/processes/processes.h"
#include "gpu_backend/module/prompter.h"
#include "gpu_backend/module/worker.h"

static const double SHORT_SILENCE_S = 0.02;
/* If this thread was held up for longer, the others may have been too. */
static const double LONGEST_TICK_S = 0.005;

typedef struct Watchdog {
    Run *run;
    uint64_t progress;
    double last_tick_s, silence_s, short_silence_s;
    HoldWatch holds;
    /* Taken half-way through a short silence. */
    bool has_snapshot;
    uint64_t device_times_ns[MOST_GPUS], passes;
} Watchdog;

static uint64_t device_time_ns(const Run *run, int gpu) {
    return mailbox_read(&run->storage->mailbox->relayed[gpu].device_time_ns);
}

static uint64_t note_progress(Run *run) {
    uint64_t progress = run->host_progress_in_silence = atomic_load(&run->host_progress);
    for (int gpu = 0; gpu < run->gpus->count; gpu++)
        progress += mailbox_read(&run->storage->mailbox->relayed[gpu].progress);
    return progress;
}

static void take_snapshot(Watchdog *watchdog) {
    const Run *run = watchdog->run;
    for (HostThread *thread = run->threads; thread; thread = thread->next)
        thread->polls_seen = atomic_load(&thread->polls);
    watchdog->passes = atomic_load(&run->passes);
    for (int gpu = 0; gpu < run->gpus->count; gpu++)
        watchdog->device_times_ns[gpu] = device_time_ns(run, gpu);
    watchdog->has_snapshot = true;
}

static bool everyone_has_polled(const Watchdog *watchdog) {
    const Run *run = watchdog->run;
    for (const HostThread *thread = run->threads; thread; thread = thread->next)
        if (!atomic_load(&thread->ended) && atomic_load(&thread->polls) < thread->polls_seen + 2)
            return false;
    for (int gpu = 0; gpu < run->gpus->count; gpu++)
        if (device_time_ns(run, gpu) <= watchdog->device_times_ns[gpu] + HEARTBEAT_NS)
            return false;
    return atomic_load(&run->passes) >= watchdog->passes + 2;
}

static void tick(Watchdog *watchdog) {
    double now_s = seconds_now(), passed_s = now_s - watchdog->last_tick_s;
    uint64_t progress = note_progress(watchdog->run);
    watchdog->last_tick_s = now_s;
    passed_s = passed_s < LONGEST_TICK_S ? passed_s : LONGEST_TICK_S;
    watchdog->silence_s += passed_s;
    if (watch_holds(&watchdog->holds, watchdog->run, passed_s) || progress != watchdog->progress) {
        watchdog->progress = progress;
        watchdog->silence_s = 0;
        watchdog->has_snapshot = false;
    }
    if (!watchdog->has_snapshot && watchdog->silence_s >= watchdog->short_silence_s / 2)
        take_snapshot(watchdog);
}

/* RUN_ENDED while there is no reason to stop. */
static RunEnd reason_to_stop(const Watchdog *watchdog) {
    const RunPlan *plan = &watchdog->run->plan;
    if (plan->deadline_s > 0 && watchdog->last_tick_s > plan->deadline_s)
        return RUN_OUT_OF_TIME;
    if (watchdog->silence_s < watchdog->short_silence_s)
        return RUN_ENDED;
    if (watchdog->silence_s >= plan->timeout_s)
        return RUN_TIMED_OUT;
    bool is_patient = plan->patient || atomic_load(&watchdog->run->long_operations);
    return !is_patient && everyone_has_polled(watchdog) ? RUN_FELL_SILENT : RUN_ENDED;
}

/* What each process says in a round. It holds if any one says so. */
enum { HAS_MOVED, IS_BUSY, IS_STOPPING, IS_OUT_OF_TIME, IS_NOT_SILENT, IS_NOT_TIMED_OUT, CLAIMS };

static RunEnd common_end(const uint64_t *claims) {
    if (claims[IS_OUT_OF_TIME])
        return RUN_OUT_OF_TIME;
    if (claims[HAS_MOVED] || claims[IS_NOT_SILENT] || claims[IS_STOPPING])
        return RUN_ENDED;
    return claims[IS_NOT_TIMED_OUT] ? RUN_FELL_SILENT : RUN_TIMED_OUT;
}

/* Returns once the run is stopped everywhere, or no process is busy. */
static RunEnd watch_together(Watchdog *watchdog, Processes *processes) {
    Run *run = watchdog->run;
    /* Processes that share a GPU have it in turns of some milliseconds. */
    watchdog->short_silence_s *= processes->facts.seats;
    for (uint64_t told = 0;; told = watchdog->progress) {
        rest_briefly();
        tick(watchdog);
        RunEnd own = reason_to_stop(watchdog);
        uint64_t claims[CLAIMS] = {
            [HAS_MOVED] = watchdog->progress != told, [IS_BUSY] = !atomic_load(&run->is_idle),
            [IS_STOPPING] = run_is_stopping(run),     [IS_OUT_OF_TIME] = own == RUN_OUT_OF_TIME,
            [IS_NOT_SILENT] = own == RUN_ENDED,       [IS_NOT_TIMED_OUT] = own != RUN_TIMED_OUT};
        worker_stay_alive(0);
        Error loss = {0}; /* the next meeting reports it */
        if (!processes_reduce(processes, claims, CLAIMS, REDUCE_LARGEST, &loss))
            claims[IS_STOPPING] = true;
        error_free(&loss);
        RunEnd end = common_end(claims);
        if (end != RUN_ENDED || claims[IS_STOPPING]) {
            run_stop(run);
            return end;
        }
        if (!claims[IS_BUSY]) {
            atomic_store(&run->others_are_busy, false);
            return RUN_ENDED;
        }
        if (claims[HAS_MOVED]) {
            watchdog->silence_s = 0;
            watchdog->has_snapshot = false;
        }
    }
}

RunEnd watch_run(Run *run) {
    Watchdog watchdog = {
        .run = run, .last_tick_s = seconds_now(), .short_silence_s = SHORT_SILENCE_S};
    Processes *processes = run->storage->processes;
    RunEnd end = processes ? watch_together(&watchdog, processes) : RUN_ENDED;
    while (end == RUN_ENDED && !atomic_load(&run->dispatcher_ended) && !run_is_stopping(run)) {
        rest_briefly();
        tick(&watchdog);
        worker_stay_alive(0);
        end = reason_to_stop(&watchdog);
    }
    if (end != RUN_ENDED)
        run_stop(run);
    run_end_steering(run);
    worker_stay_alive(2 * run->plan.timeout_s);
    return end;
}
