#include "sim/inspect/in_place.h"

#include "sim/inspect/accesses.h"

typedef enum Layout {
    LAYOUT_ANY,
    LAYOUT_SAME,
    LAYOUT_GATHERED,
    LAYOUT_SCATTERED,
    LAYOUT_APART
} Layout;

static const Layout layouts[COMMUNICATION_KIND_COUNT] = {
    [COMMUNICATION_ALL_REDUCE] = LAYOUT_SAME,   [COMMUNICATION_BROADCAST] = LAYOUT_SAME,
    [COMMUNICATION_REDUCE] = LAYOUT_SAME,       [COMMUNICATION_ALL_GATHER] = LAYOUT_GATHERED,
    [COMMUNICATION_GATHER] = LAYOUT_GATHERED,   [COMMUNICATION_REDUCE_SCATTER] = LAYOUT_SCATTERED,
    [COMMUNICATION_SCATTER] = LAYOUT_SCATTERED, [COMMUNICATION_ALL_TO_ALL] = LAYOUT_APART,
};

static const char *const remedies[] = {
    [LAYOUT_SAME] = "Pass one address for both, or buffers that do not overlap.",
    [LAYOUT_GATHERED] = "In place, sendbuff must be recvbuff + rank * count, with the rank in the "
                        "communicator. Else pass buffers that do not overlap.",
    [LAYOUT_SCATTERED] = "In place, recvbuff must be sendbuff + rank * count, with the rank in the "
                         "communicator. Else pass buffers that do not overlap.",
    [LAYOUT_APART] = "NCCL has no all-to-all in place: pass buffers that do not overlap.",
};

typedef struct CallBuffers {
    const Communication *part;
    const MemoryAccess *sent, *received;
} CallBuffers;

/* Whether the piece is the rank's own in the whole, as far as its place in the group is known. */
static bool is_own_piece(const Workload *workload, const Communication *part,
                         const MemoryAccess *piece, const MemoryAccess *whole) {
    uint64_t offset = piece->address - whole->address;
    if (piece->address < whole->address || offset % piece->bytes)
        return false;
    const RankGroup *group = part->group >= 0 ? &workload->groups.items[part->group] : NULL;
    uint64_t place = offset / piece->bytes;
    if (!group || !group->members || group->is_guessed || place >= (uint64_t)group->size)
        return true;
    return group->members[place] == workload->activities.items[part->activity].rank;
}

static bool is_allowed(const Workload *workload, CallBuffers buffers) {
    const MemoryAccess *sent = buffers.sent, *received = buffers.received;
    if (access_end(sent) <= received->address || access_end(received) <= sent->address)
        return true;
    switch (layouts[buffers.part->kind]) {
    case LAYOUT_SAME:
        return sent->address == received->address;
    case LAYOUT_GATHERED:
        return is_own_piece(workload, buffers.part, sent, received);
    case LAYOUT_SCATTERED:
        return is_own_piece(workload, buffers.part, received, sent);
    case LAYOUT_APART:
        return buffers.part->group >= 0 && workload->groups.items[buffers.part->group].size == 1;
    default:
        return true;
    }
}

static void add_finding(Inspection *inspection, CallBuffers buffers, bool is_certain) {
    const char *kind = name_of(&communication_kind_names, buffers.part->kind);
    Hazard *hazard = &inspection_add(inspection, CAUSE_RACE, HAZARD_MISUSE, is_certain)->hazard;
    hazard->summary = pool_format(
        &inspection->report->pool,
        "the send and receive buffers of %s overlap in a way that NCCL does not allow", kind);
    hazard->remedy = remedies[layouts[buffers.part->kind]];
    VECTOR_PUSH(&hazard->accesses, access_moment(inspection, buffers.sent, kind));
    VECTOR_PUSH(&hazard->accesses, access_moment(inspection, buffers.received, kind));
}

/* A recording also has MPI's calls, and does not say whose buffers are which in a batch. */
static bool is_lone_nccl_call(const Workload *workload, const Communication *part) {
    size_t count = 0;
    (void)workload_communications_of(workload, part->activity, &count);
    return workload->format != FORMAT_RECORDING ||
           (count == 1 && !part->is_custom &&
            workload->activities.items[part->activity].kind == ACTIVITY_KERNEL);
}

void in_place_check(Inspection *inspection) {
    const Workload *workload = inspection->workload;
    size_t findings[COMMUNICATION_KIND_COUNT][2] = {{0}}; /* numbered from 1 */
    size_t next = 0;
    for (size_t i = 0; i < workload->communications.count; i++) {
        CallBuffers buffers = {.part = &workload->communications.items[i]};
        for (; next < workload->accesses.count &&
               workload->accesses.items[next].activity <= buffers.part->activity;
             next++) {
            const MemoryAccess *access = &workload->accesses.items[next];
            if (access->activity == buffers.part->activity && access->is_exact && access->bytes &&
                access->kind != ACCESS_UNKNOWN)
                *(access->kind == ACCESS_READ ? &buffers.sent : &buffers.received) = access;
        }
        if (!buffers.sent || !buffers.received || !is_lone_nccl_call(workload, buffers.part) ||
            is_allowed(workload, buffers))
            continue;
        /* Benchmarks time an all-to-all in place, and ignore its result. */
        bool is_certain = buffers.sent->address != buffers.received->address ||
                          layouts[buffers.part->kind] != LAYOUT_APART;
        size_t *number = &findings[buffers.part->kind][is_certain];
        if (!*number) {
            add_finding(inspection, buffers, is_certain);
            *number = inspection->findings->count;
        }
        inspection->findings->items[*number - 1].hazard.occurrences++;
    }
}
