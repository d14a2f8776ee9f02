/* How a host thread waits, and how it gives up. */
#include "gpu_backend/module/prompter.h"

#include <inttypes.h>
#include <sched.h>

enum { EAGER_POLLS = 200 };

void host_abandon(HostThread *thread) {
    run_stop(thread->run);
    siglongjmp(thread->escape, 1);
}

void host_give_up(HostThread *thread, CallRecord *call, CallState state) {
    host_keep_last_record(thread, call, state);
    siglongjmp(thread->escape, 1);
}

void host_misuse(HostThread *thread, uintptr_t site, const char *format, ...) {
    Text reason = {0};
    va_list arguments;
    va_start(arguments, format);
    text_append_list(&reason, format, arguments);
    va_end(arguments);
    CallRecord fault = {.file = site, .text = (uintptr_t)pool_take(&thread->pool, &reason)};
    host_keep_last_record(thread, &fault, CALL_FAULTED);
    host_abandon(thread);
}

void host_store_is_full(HostThread *thread, Store store) {
    MAILBOX_RAISE(thread->run->storage->mailbox->full[store]);
    host_abandon(thread);
}

void host_check_handle(HostThread *thread, const Request *request, const char *kind, int64_t handle,
                       int64_t first, size_t count) {
    if (handle < first || (uint64_t)(handle - first) >= count)
        host_misuse(thread, request->site, "this rank has no %s %" PRId64, kind, handle);
}

uint64_t host_transit(HostThread *thread, size_t size) {
    uint64_t transit = run_transit(thread->run, size);
    if (!transit)
        host_abandon(thread);
    return transit;
}

bool host_spin_for(HostThread *thread, uint64_t nanoseconds) {
    uint64_t start = host_clock_ns(), last_beat = start;
    for (uint64_t now = start; now - start < nanoseconds; now = host_clock_ns()) {
        if (run_is_timed(thread->run)) /* the kernel may have put the dispatcher on this core */
            (void)sched_yield();
        if (now - last_beat < HEARTBEAT_NS)
            continue;
        if (run_is_stopping(thread->run))
            return false;
        run_show_progress(thread->run);
        last_beat = now;
    }
    return true;
}

void host_rest_after_poll(HostThread *thread, uint64_t polls) {
    atomic_fetch_add_explicit(&thread->polls, 1, memory_order_relaxed);
    if (polls < EAGER_POLLS || run_is_timed(thread->run))
        (void)sched_yield();
    else
        rest_briefly();
}

/* The stop flag is read first, so a blocked call was still unsatisfied after the stop. */
void host_block_until(HostThread *thread, CallRecord *call, Condition *holds) {
    for (uint64_t polls = 0;; polls++) {
        bool stopped = run_is_stopping(thread->run);
        if (holds(thread, call))
            break;
        if (stopped)
            host_give_up(thread, call, CALL_BLOCKED);
        if (thread->holds_lock)
            run_unlock(thread->run);
        host_rest_after_poll(thread, polls);
        if (thread->holds_lock)
            run_lock(thread->run);
    }
    call->time_ns = host_clock_ns();
}

/* It gives up only under the lock, when the dispatcher has let go of its local variables. */
void host_await(HostThread *thread, CallRecord *call, const Work *work) {
    if (thread->cue && thread->cue->only_issues)
        cue_mark(thread->run, thread->cue, MARK_PAST);
    run_unlock(thread->run);
    for (uint64_t polls = 0; !work_is_done(work) && !run_is_stopping(thread->run); polls++)
        host_rest_after_poll(thread, polls);
    run_lock(thread->run);
    if (!work_is_done(work))
        host_give_up(thread, call, CALL_BLOCKED);
    call->time_ns = host_clock_ns();
}
