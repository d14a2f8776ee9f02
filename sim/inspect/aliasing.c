#include "sim/inspect/aliasing.h"

#include "sim/inspect/accesses.h"

/* The recorder writes no more for one call. */
enum { MOST_ACCESSES = 16 };

typedef enum Aliasing { ALIASING_NONE, ALIASING_AS_IN_PLACE, ALIASING_HARMFUL } Aliasing;

typedef struct Pair {
    const MemoryAccess *first, *second;
    Aliasing aliasing;
} Pair;

/* Of two that overlap. What works in place is recorded as a read and a write, or as a write. */
static Aliasing aliasing_of(const Workload *workload, const MemoryAccess *first,
                            const MemoryAccess *second) {
    size_t count = 0, index = workload_communications_of(workload, first->activity, &count);
    if (!count || !strcmp(workload->activities.items[first->activity].name, "MPI_Sendrecv_replace"))
        return ALIASING_NONE;
    const Communication *part = &workload->communications.items[index];
    if (first->kind == second->kind || communication_is_message(part->kind))
        return ALIASING_HARMFUL;
    bool starts_alike = first->address == second->address;
    switch (part->kind) {
    case COMMUNICATION_REDUCE_SCATTER:
        return starts_alike ? ALIASING_NONE : ALIASING_HARMFUL;
    case COMMUNICATION_ALL_GATHER:
    case COMMUNICATION_GATHER:
    case COMMUNICATION_SCATTER:
        return ALIASING_AS_IN_PLACE;
    case COMMUNICATION_ALL_TO_ALL:
        starts_alike &= part->group >= 0 && workload->groups.items[part->group].size == 1;
        break;
    default:
        break;
    }
    return starts_alike ? ALIASING_AS_IN_PLACE : ALIASING_HARMFUL;
}

static Pair worst_pair(const Workload *workload, const MemoryAccess *accesses, size_t count) {
    Pair worst = {0};
    int64_t steps = 0;
    for (const MemoryAccess *second = accesses; second < accesses + count; second++) {
        for (const MemoryAccess *first = accesses; first < second; first++) {
            if ((first->kind != ACCESS_WRITE && second->kind != ACCESS_WRITE) ||
                !access_is_known(first) || !access_is_known(second) || !first->bytes ||
                !second->bytes || accesses_overlap(first, second, &steps) != OVERLAP_SOME)
                continue;
            Aliasing aliasing = aliasing_of(workload, first, second);
            if (aliasing > worst.aliasing)
                worst = (Pair){first, second, aliasing};
        }
    }
    return worst;
}

static void add_finding(Inspection *inspection, const Activity *call, Pair pair) {
    bool is_certain = pair.aliasing == ALIASING_HARMFUL;
    bool writes_twice = pair.first->kind == pair.second->kind;
    Hazard *hazard = &inspection_add(inspection, CAUSE_RACE, HAZARD_MISUSE, is_certain)->hazard;
    hazard->summary = pool_format(&inspection->report->pool,
                                  writes_twice ? "the blocks that %s receives overlap"
                                               : "the send and receive buffers of %s overlap",
                                  call->name);
    hazard->remedy =
        writes_twice ? "Correct the counts or displacements: MPI may write the blocks in any order."
                     : "Pass buffers that do not overlap. To work in place, use MPI_IN_PLACE or "
                       "MPI_Sendrecv_replace.";
    if (!is_certain)
        hazard->doubt =
            "MPI forbids it, but if the call was meant to work in place, Open MPI may let it.";
    VECTOR_PUSH(&hazard->accesses, access_moment(inspection, pair.first, call->name));
    VECTOR_PUSH(&hazard->accesses, access_moment(inspection, pair.second, call->name));
}

static void count_finding(Inspection *inspection, Map *numbers, const Activity *call, Pair pair) {
    uint64_t *number =
        map_insert(numbers, key_add(site_key(call), key_of_word(pair.aliasing)), NULL);
    if (!*number) {
        add_finding(inspection, call, pair);
        *number = inspection->findings->count;
    }
    Hazard *hazard = &inspection->findings->items[*number - 1].hazard;
    hazard->occurrences++;
    bool is_new = false;
    (void)map_insert(numbers, (Key){*number, (uint64_t)call->rank}, &is_new);
    if (is_new)
        VECTOR_PUSH(&hazard->culprit_ranks, call->rank);
}

void aliasing_check(Inspection *inspection) {
    const Workload *workload = inspection->workload;
    const MemoryAccess *accesses = workload->accesses.items;
    size_t first_finding = inspection->findings->count;
    Map numbers = {0}; /* of findings, from 1; and the ranks that each lists */
    for (size_t first = 0, end = 0; first < workload->accesses.count; first = end) {
        while (end < workload->accesses.count && accesses[end].activity == accesses[first].activity)
            end++;
        const Activity *call = &workload->activities.items[accesses[first].activity];
        if (call->kind != ACTIVITY_COMMUNICATE || call->stream != NONE ||
            end - first > MOST_ACCESSES)
            continue;
        Pair pair = worst_pair(workload, accesses + first, end - first);
        if (pair.aliasing != ALIASING_NONE)
            count_finding(inspection, &numbers, call, pair);
    }
    inspection_sort_culprits(inspection, first_finding);
    map_free(&numbers);
}
