/* Only work that is free to start is active, and that is little, so each pass looks at all of it.
 */
#include "gpu_backend/module/dispatcher.h"

#include "gpu_backend/module/prompter.h"

#include <sched.h>

/* How long the dispatcher stands back for host threads that want the lock. */
enum { MOST_YIELDS = 16 };

static bool needs_turn(const Run *run, const Work *work) {
    return run->program->serial_streams && work->stream != CT_NO_STREAM && work->advance;
}

/* Whenever the GPU falls free, those who waited draw new delays, which decides who is next. */
static bool take_turn(Run *run, Work *work) {
    Rank *rank = &run->ranks[work->call.rank];
    if (rank->occupant) {
        work->lacks_turn = rank->occupant != work;
        return !work->lacks_turn;
    }
    if (work->lacks_turn) {
        work->lacks_turn = false;
        work->due_ns =
            host_clock_ns() + contest_delay(&run->plan.delays, work->key, work->pauses++);
        return false;
    }
    rank->occupant = work;
    work_mark_past(run, work, STEP_TURN);
    return true;
}

/* Whether the work got further, or is only in a delay or a hold. */
static bool attend_to(Run *run, Work *work) {
    if (work->due_ns && host_clock_ns() < work->due_ns)
        return true;
    work->due_ns = 0;
    work->is_held = false;
    if (needs_turn(run, work) && !(work_may_go(run, work, STEP_TURN) && take_turn(run, work)))
        return work->is_held || !work->lacks_turn;
    if (!work_may_go(run, work, STEP_CALL))
        return true;
    int stage = work->stage;
    bool is_complete = !work->advance || work->advance(run, work);
    work_mark_call(run, work, is_complete);
    if (!is_complete)
        return work->stage != stage || work->is_held;
    if (needs_turn(run, work))
        run->ranks[work->call.rank].occupant = NULL;
    work_complete(run, work);
    return true;
}

/* False once all that is left is messages that nobody waits for. */
static bool make_pass(Run *run) {
    bool goes_on = atomic_load(&run->live_threads) > 0;
    size_t kept = 0;
    for (size_t i = 0; i < run->active.count; i++) {
        Work *work = run->active.items[i];
        bool moved = !run_is_stopping(run) && attend_to(run, work);
        if (moved)
            run_show_progress(run);
        goes_on |= moved || work->stream != CT_NO_STREAM || work->channel != NO_CHANNEL;
        if (!work_is_done(work))
            run->active.items[kept++] = work;
    }
    run->active.count = kept;
    return goes_on;
}

static void *dispatch(void *argument) {
    Run *run = argument;
    if (!gpu_use(&run->gpus->items[0], &run->error))
        run_stop(run);
    for (bool goes_on = true; goes_on && !run_is_stopping(run);) {
        run_lock(run);
        goes_on = make_pass(run);
        run_unlock(run);
        atomic_store(&run->is_idle, !goes_on);
        goes_on |= atomic_load(&run->others_are_busy);
        atomic_fetch_add(&run->passes, 1);
        int yields = 0;
        do
            (void)sched_yield();
        while (atomic_load(&run->contenders) && ++yields < MOST_YIELDS);
    }
    run->end_ns = host_clock_ns();
    atomic_store(&run->dispatcher_ended, true);
    return NULL;
}

bool dispatcher_start(Run *run, Error *error) {
    int failure = pthread_create(&run->dispatcher, NULL, dispatch, run);
    return !failure || error_set(error, "cannot start a thread: %s", strerror(failure));
}
