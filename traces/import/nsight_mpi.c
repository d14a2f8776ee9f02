#include "traces/import/nsight_mpi.h"

#include "base/sort.h"
#include "traces/import/vocabulary.h"

#include <stdio.h>
#include <strings.h>

static int by_start(const void *left, const void *right) {
    const MpiCall *a = left, *b = right;
    return a->span.start_ns != b->span.start_ns ? COMPARE(a->span.start_ns, b->span.start_ns)
                                                : COMPARE(a->thread, b->thread);
}

static bool has_one_communicator(const NsightProcess *process) {
    const MpiCall *first = NULL;
    for (size_t i = 0; i < process->mpi_calls.count; i++) {
        const MpiCall *call = &process->mpi_calls.items[i];
        if (!call->is_wait && !first)
            first = call;
        if (!call->is_wait && call->communicator != first->communicator)
            return false;
    }
    return true;
}

int32_t mpi_prepare(NsightRun *run, const Seating *seating) {
    Workload *workload = &run->workload;
    bool has_calls = false, is_world = seating->is_by_mpi;
    for (size_t i = 0; i < run->processes.count; i++) {
        NsightProcess *process = &run->processes.items[i];
        VECTOR_SORT(&process->mpi_calls, by_start);
        has_calls |= process->mpi_calls.count > 0;
        is_world &= has_one_communicator(process);
    }
    if (!has_calls)
        return UNKNOWN;
    if (!is_world) {
        workload_caveat(workload, "MPI's communicators cannot be told apart across processes, so "
                                  "the groups and peers of MPI calls are not known.");
        return UNKNOWN;
    }
    workload_caveat(workload, "The one MPI communicator in use is taken to be MPI_COMM_WORLD.");
    VECTOR_PUSH(&workload->groups, (RankGroup){"MPI_COMM_WORLD", UNKNOWN, NULL, true});
    return (int32_t)workload->groups.count - 1;
}

static bool is_nonblocking(const MpiCall *call) {
    return !strncasecmp(call->name, "MPI_I", strlen("MPI_I"));
}

static uint32_t add_activity(MpiCursor *cursor, const MpiCall *call) {
    char thread[16];
    (void)snprintf(thread, sizeof thread, "%d", call->thread);
    Activity activity = activity_of(call->is_wait ? ACTIVITY_AWAIT : ACTIVITY_COMMUNICATE,
                                    cursor->rank, call->name);
    activity.thread = workload_lane(cursor->workload, cursor->rank, LANE_THREAD, 0, thread);
    activity.file = cursor->file;
    activity.call = call->span;
    activity.run = call->is_wait ? NO_SPAN : call->span;
    activity.blocks = !call->is_wait && !is_nonblocking(call);
    VECTOR_PUSH(&cursor->workload->activities, activity);
    return (uint32_t)cursor->workload->activities.count - 1;
}

/* The export does not say when a request ended, only that it had by the end of its wait. */
static void await_request(MpiCursor *cursor, const MpiCall *call, uint32_t await) {
    uint64_t *request = map_find(&cursor->requests, key_of_word((uint64_t)call->request));
    if (!request || !*request)
        return;
    uint32_t first = (uint32_t)*request - 1;
    *request = 0;
    Span *run = &cursor->workload->activities.items[first].run;
    run->end_ns = call->span.end_ns > run->end_ns ? call->span.end_ns : run->end_ns;
    VECTOR_PUSH(&cursor->workload->prerequisites, (Prerequisite){await, first});
    workload_caveat(cursor->workload, "An MPI request is taken to last until its wait returns.");
}

static void add_communication(MpiCursor *cursor, const MpiCall *call, uint32_t activity) {
    Communication part = communication_of(communication_kind_of(call->name), activity);
    bool is_message = communication_is_message(part.kind);
    part.group = cursor->world;
    if (!is_message && !communication_has_root(part.kind) && part.kind != COMMUNICATION_EXCHANGE)
        part.peer = NONE;
    else if (part.kind != COMMUNICATION_EXCHANGE && cursor->world != UNKNOWN && call->peer >= 0 &&
             call->peer < MOST_RANKS)
        part.peer = (int32_t)call->peer;
    if (is_message)
        part.tag = call->tag >= 0 && call->tag <= INT32_MAX ? (int32_t)call->tag : UNKNOWN;
    part.is_capacity = part.kind == COMMUNICATION_RECEIVE;
    part.is_synchronous = strcasestr(call->name, "ssend");
    part.is_buffered = strcasestr(call->name, "bsend");
    part.is_uneven = !is_message && part.kind != COMMUNICATION_ALL_REDUCE;
    part.input_bytes = part.is_capacity ? 0 : call->bytes;
    if (part.is_capacity || part.kind == COMMUNICATION_ALL_REDUCE)
        part.output_bytes = call->bytes;
    VECTOR_PUSH(&cursor->workload->communications, part);
    if (is_nonblocking(call) && call->request != UNKNOWN)
        *map_insert(&cursor->requests, key_of_word((uint64_t)call->request), NULL) = activity + 1;
}

void mpi_add_until(MpiCursor *cursor, int64_t time_ns) {
    const MpiCall *calls = cursor->process->mpi_calls.items;
    uint32_t activity = 0;
    for (size_t first = cursor->next; cursor->next < cursor->process->mpi_calls.count &&
                                      calls[cursor->next].span.start_ns < time_ns;
         cursor->next++) {
        const MpiCall *call = &calls[cursor->next];
        /* MPI_Waitall has a row for each request, and MPI_Sendrecv one for each direction. */
        bool is_new =
            cursor->next == first || by_start(call - 1, call) || call[-1].name != call->name;
        if (is_new)
            activity = add_activity(cursor, call);
        if (call->is_wait)
            await_request(cursor, call, activity);
        else if (is_new)
            add_communication(cursor, call, activity);
    }
}
