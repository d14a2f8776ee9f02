#include "traces/import/nsight_ranks.h"

#include "base/memory.h"
#include "base/paths.h"
#include "base/sort.h"
#include "traces/import/rank_names.h"

#include <ctype.h>

/* From the surest to the least sure. */
typedef enum RankSource { BY_MPI, BY_ENVIRONMENT, BY_NAME, BY_NCCL, BY_ORDER } RankSource;

typedef struct Claim {
    int32_t rank, rank_count; /* either may be UNKNOWN */
} Claim;

/* A GPU that only takes a few copies or kernels from another's process is no rank. */
static void seat_process(const NsightProcess *process, int32_t index, Seating *seating) {
    bool has_nccl = false, has_kernels = false;
    for (size_t i = 0; i < process->work.count; i++) {
        has_nccl |= process->work.items[i].is_nccl;
        has_kernels |= process->work.items[i].kind == ACTIVITY_KERNEL;
    }
    Map seated = {0};
    bool is_one = !has_kernels || process->mpi_calls.count;
    for (size_t i = 0; i < process->work.count && !(is_one && seated.count); i++) {
        const NsightWork *work = &process->work.items[i];
        bool is_new = false;
        if (has_nccl ? work->is_nccl : !has_kernels || work->kind == ACTIVITY_KERNEL)
            map_insert(&seated, key_of_word((uint64_t)work->device), &is_new);
        if (is_new)
            VECTOR_PUSH(&seating->seats, (Seat){index, work->device, UNKNOWN, has_nccl});
    }
    if (!seated.count && process->mpi_calls.count)
        VECTOR_PUSH(&seating->seats, (Seat){index, 0, UNKNOWN, false});
    map_free(&seated);
}

static const NsightExport *export_of(const NsightRun *run, const Seat *seat) {
    return &run->exports.items[run->processes.items[seat->process].export];
}

static const char *file_of(const NsightRun *run, const Seat *seat) {
    return capture_file_name(run->capture, export_of(run, seat)->file);
}

/* The largest communicator is taken to be the whole job. */
static Claim claim_by_nccl(const NsightProcess *process) {
    Claim claim = {UNKNOWN, UNKNOWN};
    for (size_t i = 0; i < process->ranges.count; i++) {
        const NcclRange *range = &process->ranges.items[i];
        if (range->role == RANGE_MEMBERSHIP && range->payload[PAYLOAD_SIZE] > claim.rank_count)
            claim = (Claim){(int32_t)range->payload[PAYLOAD_RANK],
                            (int32_t)range->payload[PAYLOAD_SIZE]};
    }
    return claim;
}

/* A bare number, as in report1.sqlite, counts runs or is a process id. */
static int32_t rank_named_in_path(const char *path) {
    const char *name = file_name_of(path), *folder = name - (name > path);
    while (folder > path && folder[-1] != '/')
        folder--;
    for (const char *at = folder; (at = strcasestr(at, "rank")); at++)
        if (isdigit((unsigned char)at[4 + strspn(at + 4, "_-.=")]))
            return rank_in_path(path);
    return UNKNOWN;
}

static Claim claim_of(const NsightRun *run, const Seat *seat, RankSource source) {
    const NsightProcess *process = &run->processes.items[seat->process];
    const char *path = file_of(run, seat);
    switch (source) {
    case BY_MPI:
        return (Claim){process->mpi_rank, UNKNOWN};
    case BY_ENVIRONMENT:
        return (Claim){export_of(run, seat)->rank, export_of(run, seat)->rank_count};
    case BY_NAME:
        return (Claim){rank_named_in_path(path), UNKNOWN};
    default:
        return claim_by_nccl(process);
    }
}

/* Only if the source gives every seat a rank of its own. */
static bool assign_by(NsightRun *run, Seating *seating, RankSource source) {
    Map taken = {0};
    bool is_new = true;
    int32_t rank_count = 1;
    for (size_t i = 0; is_new && i < seating->seats.count; i++) {
        Seat *seat = &seating->seats.items[i];
        Claim claim = claim_of(run, seat, source);
        seat->rank = claim.rank;
        rank_count = claim.rank_count > rank_count ? claim.rank_count : rank_count;
        map_insert(&taken, key_of_word((uint64_t)claim.rank), &is_new);
        is_new &= claim.rank >= 0;
    }
    map_free(&taken);
    if (is_new)
        workload_rank(&run->workload, rank_count - 1);
    return is_new;
}

static int compare_places(const void *left, const void *right, void *context) {
    const NsightRun *run = context;
    const Seat *a = *(Seat *const *)left, *b = *(Seat *const *)right;
    const NsightExport *first = export_of(run, a), *second = export_of(run, b);
    int by_file = strverscmp(file_of(run, a), file_of(run, b));
    int keys[] = {
        COMPARE(b->uses_nccl, a->uses_nccl),
        COMPARE(first->rank, second->rank),
        COMPARE(!first->host, !second->host),
        first->host && second->host ? strverscmp(first->host, second->host) : by_file,
        COMPARE(a->device, b->device),
        by_file,
        COMPARE(run->processes.items[a->process].pid, run->processes.items[b->process].pid)};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i])
            return keys[i];
    return 0;
}

static void assign_by_order(NsightRun *run, Seating *seating) {
    size_t count = seating->seats.count;
    Seat **order = allocate(count, sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[i] = &seating->seats.items[i];
    qsort_r((void *)order, count, sizeof *order, compare_places, run);
    for (size_t i = 0; i < count; i++)
        order[i]->rank = (int32_t)i;
    free((void *)order);
    if (count > 1)
        workload_caveat(&run->workload, "The Nsight export names no ranks, so they are numbered in "
                                        "the order of hosts and GPUs.");
}

bool nsight_seat_ranks(NsightRun *run, Seating *seating, Error *error) {
    for (size_t i = 0; i < run->processes.count; i++)
        seat_process(&run->processes.items[i], (int32_t)i, seating);
    if (seating->seats.count > MOST_RANKS)
        return error_set(error, "there are more than %d ranks", MOST_RANKS) ||
               error_locate(error, file_of(run, VECTOR_LAST(&seating->seats)), 0, 0);
    RankSource source = BY_MPI;
    while (source < BY_ORDER && !assign_by(run, seating, source))
        source++;
    if (source == BY_ORDER)
        assign_by_order(run, seating);
    seating->is_by_mpi = source == BY_MPI;
    for (size_t i = 0; i < seating->seats.count; i++) {
        const NsightExport *export = export_of(run, &seating->seats.items[i]);
        *workload_rank(&run->workload, seating->seats.items[i].rank) =
            (RankTrace){.is_present = true,
                        .is_cut = export->is_cut,
                        .host = export->host,
                        .began_ns = export->began_ns};
    }
    return true;
}
