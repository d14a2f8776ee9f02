#include "gpu_backend/module/host_thread.h"

#include "base/memory.h"
#include "gpu_backend/module/prompter.h"
#include "gpu_backend/module/validate.h"

#include <sched.h>

enum { STRAGGLER_ODDS = 5 };

static void sign(const HostThread *thread, CallRecord *call) {
    call->on_host = true;
    call->rank = thread->runtime.rank;
    call->launch = thread->kind == CALLER_HOST_FUNCTION ? thread->number : -1;
    call->thread = thread->kind == CALLER_THREAD ? thread->number : 0;
    call->call = thread->call_count;
}

static void keep_record(HostThread *thread, CallRecord *call, CallState state) {
    call->state = (int32_t)state;
    sign(thread, call);
    VECTOR_PUSH(&thread->records, *call);
}

void host_keep_last_record(HostThread *thread, CallRecord *call, CallState state) {
    call->time_ns = host_clock_ns();
    keep_record(thread, call, state);
}

Work *host_work(HostThread *thread, const CallRecord *call, const Request *request,
                Advance *advance) {
    uint64_t key = scramble(scramble(thread->key, UINT32_MAX), thread->call_count);
    Work *work = work_create(thread->run, call, request, key, advance);
    work->name = host_call_name(thread);
    return work;
}

/* A delay counts as progress, so a stuck loop of polls must have none. */
static void pause_at(HostThread *thread, uintptr_t site, uint64_t point) {
    if (thread->was_idle)
        return;
    const Run *run = thread->run;
    uint64_t line = site - run->program->image_begin;
    bool straggles =
        is_straggler(&run->plan.delays, thread->runtime.rank, thread->key, 0, STRAGGLER_ODDS);
    (void)host_spin_for(thread, delay_at(&run->plan.delays, thread->key, straggles, line, point));
}

static CallRecord record_of(const Request *request) {
    bool is_typed = operation_is_atomic(request->op) || operation_is_post(request->op);
    bool has_shape = operation_is_launch(request->op);
    return (CallRecord){
        .op = (int32_t)request->op,
        .is_enqueued = request->is_enqueued,
        .type = (int32_t)request->type,
        .order = (int32_t)request->order,
        .scope = (int32_t)request->scope,
        .compare = (int32_t)request->compare,
        .signal_op = (int32_t)request->signal_op,
        .peer = request->peer,
        .blocks = has_shape ? (int32_t)request->launch->blocks : 0,
        .warps = has_shape ? (int32_t)request->launch->warps : 0,
        .stream = request->stream,
        .tag = request->tag,
        .file = request->site,
        .text = (uintptr_t)request->text,
        .address = request->address,
        .source = request->source,
        .word = request->word,
        .size = request->size,
        .group = request->group,
        .operand = is_typed ? value_wrap(request->type, request->operand) : request->operand,
        .expected = is_typed ? value_wrap(request->type, request->expected) : request->expected,
    };
}

static HostThread *enter_runtime(Runtime *runtime) {
    HostThread *thread = (HostThread *)runtime;
    thread->in_protocol = false;
    return thread;
}

static _Noreturn void refuse(HostThread *thread, uintptr_t site, Text *reason) {
    host_misuse(thread, site, "%s", pool_take(&thread->pool, reason));
}

static _Noreturn void reach_too_far(HostThread *thread, CallRecord call) {
    host_keep_last_record(thread, &call, CALL_OUT_OF_REACH);
    host_abandon(thread);
}

static bool stays_in_process(const World *world, const Request *request) {
    return operation_is_post(request->op) ? is_in_process(world, request->peer)
                                          : request->op != OP_SYNC_ALL || !world->is_apart;
}

static bool found_nothing(const CallRecord *call) {
    if (call->op == OP_STREAM_QUERY || call->op == OP_EVENT_QUERY)
        return !call->result;
    return (call->op == OP_REQUEST_TEST && call->result == CT_PENDING) ||
           (call->op == OP_TRY_POP && call->result == call->operand);
}

/* A loop of fruitless polls is slowed down, so that it does not flood the trace. */
static void finish_call(HostThread *thread, CallRecord *call) {
    const CallRecords *earlier = &thread->records;
    cue_mark(thread->run, thread->cue, MARK_PAST);
    thread->was_idle =
        found_nothing(call) || (earlier->count && call_is_idle(call, VECTOR_LAST(earlier)->address,
                                                               VECTOR_LAST(earlier)->result));
    if (!thread->was_idle)
        run_show_progress(thread->run);
    else if (run_is_timed(thread->run))
        (void)sched_yield();
    else
        rest_briefly();
    if (thread->records.count >= thread->run->storage->world.capacities[STORE_RECORDS])
        host_store_is_full(thread, STORE_RECORDS);
    keep_record(thread, call, CALL_DONE);
    pause_at(thread, call->file, 2 * (uint64_t)thread->call_count++ + 1);
    host_hold(thread, STEP_CODE);
}

static void let_go_of_lock(HostThread *thread) {
    if (thread->holds_lock)
        run_unlock(thread->run);
    thread->holds_lock = false;
}

static void carry_out(HostThread *thread, CallRecord *call, const Request *request) {
    if (handler_needs_lock(request)) {
        run_lock(thread->run);
        thread->holds_lock = true;
    }
    if (run_is_stopping(thread->run)) {
        if (operation_is_atomic(request->op) && !request->is_enqueued)
            call->result = host_peek(call);
        host_give_up(thread, call, CALL_INTERRUPTED);
    }
    call->time_ns = host_clock_ns();
    if (operation_is_query(request->op) && cue_pins(thread->run, thread->cue))
        host_answer_as_pinned(thread, call, request);
    else
        handler_of(request)(thread, call, request);
    let_go_of_lock(thread);
}

static int64_t submit(Runtime *runtime, const Request *request) {
    HostThread *thread = enter_runtime(runtime);
    Text reason = {0};
    Origin origin = {thread->kind, runtime->rank, (uintptr_t)__builtin_frame_address(0),
                     thread->stack_end};
    if (!validate_request(thread->run->storage, request, origin, &reason))
        refuse(thread, request->site, &reason);
    Request settled = *request;
    if (request->op == OP_MEMCPY || request->op == OP_MEMSET)
        settle_copy(thread->run->storage, &settled);
    CallRecord call = record_of(&settled);
    if (!stays_in_process(&thread->run->storage->world, request))
        reach_too_far(thread, call);
    sign(thread, &call);
    host_reach_call(thread, request->op);
    pause_at(thread, request->site, 2 * (uint64_t)thread->call_count);
    carry_out(thread, &call, &settled);
    finish_call(thread, &call);
    thread->in_protocol = true;
    return call.result;
}

static void *peer_address(Runtime *runtime, const void *pointer, int rank, uintptr_t site) {
    HostThread *thread = enter_runtime(runtime);
    const Storage *storage = thread->run->storage;
    uint64_t address = (uintptr_t)pointer;
    Text reason = {0};
    if (!validate_peer(storage, address, rank, &reason))
        refuse(thread, site, &reason);
    if (!is_in_process(&storage->world, rank))
        reach_too_far(thread, (CallRecord){.op = OP_START, .file = site});
    Location location = storage_locate(storage, address, 0);
    thread->in_protocol = true;
    return (void *)address_on_rank(&storage->world.map, address, location, rank);
}

static void not_a_kernel(Runtime *runtime, uintptr_t site) {
    host_misuse(enter_runtime(runtime), site,
                "ct_block, ct_blocks, ct_warp and ct_warps are for kernels, not host threads");
}

static void run_protocol(HostThread *thread) {
    Run *run = thread->run;
    const Storage *storage = run->storage;
    for (size_t i = 0; i < run->program->buffers.count; i++)
        run->program->buffers.items[i].bind(
            (void *)buffer_address(&storage->world.map, &storage->slots[i], thread->runtime.rank));
    atomic_store(&thread->ready, true);
    while (!atomic_load(&run->started) && !run_is_stopping(run))
        (void)sched_yield();
    host_hold(thread, STEP_CODE);

    thread->in_protocol = true;
    if (thread->origin)
        thread->origin->launch.kernel->enter(thread->origin->launch.arguments);
    else
        run->program->main();
    thread->in_protocol = false;

    host_reach_call(thread, OP_EXIT);
    CallRecord end = {.op = OP_EXIT, .text = thread->origin ? thread->origin->call.text : 0};
    host_keep_last_record(thread, &end, run_is_stopping(run) ? CALL_LATE_EXIT : CALL_DONE);
    run_show_progress(run);
}

static void *thread_main(void *argument) {
    HostThread *thread = argument;
    current_runtime = &thread->runtime;
    thread->stack_end = (uintptr_t)__builtin_frame_address(0);
    if (!sigsetjmp(thread->escape, 1)) {
        if (!host_guard_thread(thread))
            host_abandon(thread);
        run_protocol(thread);
    } else if (thread->signal) {
        CallRecord last = host_guard_explain(thread);
        host_keep_last_record(thread, &last, (CallState)last.state);
        run_stop(thread->run);
    }
    let_go_of_lock(thread);
    atomic_store(&thread->ready, true);
    atomic_fetch_sub(&thread->run->live_threads, 1);
    atomic_store(&thread->ended, true);
    return NULL;
}

static CallerKind kind_started_by(const Work *origin) {
    if (!origin)
        return CALLER_MAIN_THREAD;
    return origin->request.op == OP_SPAWN ? CALLER_THREAD : CALLER_HOST_FUNCTION;
}

static uint64_t name_of_thread(int rank, const Work *origin) {
    AgentName name = {.rank = rank, .kind = AGENT_HOST, .launch = origin ? origin->number : 0};
    if (kind_started_by(origin) == CALLER_HOST_FUNCTION)
        name = (AgentName){rank, AGENT_HOST_FUNCTION, origin->stream, .launch = origin->position};
    return name_of_agent(&name);
}

HostThread *host_thread_start(Run *run, int rank, const Work *origin, Error *error) {
    HostThread *thread = allocate(1, sizeof *thread);
    thread->runtime = (Runtime){
        .submit = submit, .peer_address = peer_address, .not_a_kernel = not_a_kernel, .rank = rank};
    thread->run = run;
    thread->rank = &run->ranks[rank];
    thread->next = atomic_load(&run->threads);
    thread->kind = kind_started_by(origin);
    thread->origin = origin;
    thread->name = name_of_thread(rank, origin);
    thread->number = origin ? origin->number : 0;
    thread->key = origin ? scramble(origin->key, UINT32_MAX)
                         : scramble(scramble(run->plan.delays.seed, UINT32_MAX), (uint64_t)rank);
    int threads = atomic_fetch_add(&run->live_threads, 1) + 1;
    run->most_threads = threads > run->most_threads ? threads : run->most_threads;
    int failure = pthread_create(&thread->handle, NULL, thread_main, thread);
    if (!failure) {
        atomic_store(&run->threads, thread);
        return thread;
    }
    atomic_fetch_sub(&run->live_threads, 1);
    free(thread);
    error_set(error, "cannot start a host thread for rank %d: %s", rank, strerror(failure));
    run_stop(run);
    return NULL;
}

void host_thread_join(HostThread *thread) {
    if (!thread->is_joined)
        (void)pthread_join(thread->handle, NULL);
    thread->is_joined = true;
}

void host_thread_free(HostThread *thread) {
    VECTOR_FREE(&thread->records);
    pool_free(&thread->pool);
    free(thread);
}
