#include "gpu_backend/module/issuer.h"

#include "gpu_backend/module/ballast.h"

#include <sched.h>

typedef struct Issuer {
    pthread_t handle;
    const Work *queue[MOST_CHANNELS]; /* a ring; a channel holds one piece of work at a time */
    atomic_size_t added;
    atomic_bool is_ready, has_ended;
    Error error;
} Issuer;

static bool serve(Run *run) {
    Issuer *issuer = run->issuer;
    for (size_t issued = 0;;) {
        bool is_over = atomic_load(&run->dispatcher_ended);
        if (issued == atomic_load(&issuer->added)) {
            if (is_over)
                return true;
            (void)sched_yield();
            continue;
        }
        const Work *work = issuer->queue[issued++ % MOST_CHANNELS];
        if (!work->issue(run, work, channel_stream(run, work), &issuer->error))
            return false;
        run_show_progress(run);
        atomic_fetch_sub(&run->long_operations, 1);
    }
}

static void *issuer_main(void *argument) {
    Run *run = argument;
    Issuer *issuer = run->issuer;
    /* A thread's first calls of the driver are slow, so they come before the run's clock starts. */
    bool is_sound = gpu_use(&run->gpus->items[0], &issuer->error) &&
                    ballast_rouse_driver(run->storage, &issuer->error);
    atomic_store(&issuer->is_ready, true);
    if (!is_sound || !serve(run))
        run_stop(run);
    atomic_store(&issuer->has_ended, true);
    return NULL;
}

bool issuer_start(Run *run, Error *error) {
    Issuer *issuer = run->issuer = pool_allocate(&run->pool, 1, sizeof *issuer);
    int failure = pthread_create(&issuer->handle, NULL, issuer_main, run);
    if (failure)
        return error_set(error, "cannot start a thread: %s", strerror(failure));
    while (!atomic_load(&issuer->is_ready))
        rest_briefly();
    return true;
}

/* Until it is issued it counts as long, so that a thread that is held up does not seem a hang. */
void issuer_add(Run *run, const Work *work) {
    Issuer *issuer = run->issuer;
    atomic_fetch_add(&run->long_operations, 1);
    issuer->queue[atomic_load(&issuer->added) % MOST_CHANNELS] = work;
    atomic_fetch_add(&issuer->added, 1);
}

bool issuer_has_ended(const Run *run) {
    return !run->issuer || atomic_load(&run->issuer->has_ended);
}

void issuer_join(Run *run) {
    if (!run->issuer)
        return;
    (void)pthread_join(run->issuer->handle, NULL);
    if (run->issuer->error.cause.length && !run->error.cause.length)
        run->error = run->issuer->error;
}
