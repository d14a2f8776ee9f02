#include "traces/import/nsight_nccl.h"

#include "base/memory.h"
#include "base/sort.h"
#include "traces/import/rank_names.h"

#include <inttypes.h>

typedef struct Member {
    int32_t rank, local_rank;
} Member;

typedef struct Sighting {
    int64_t id, size, highest_peer;
    ListedRanks users;
    VECTOR(Member) members; /* those whose local rank was stated */
} Sighting;

typedef struct Census {
    NcclGroups *groups;
    VECTOR(Sighting) sightings;
    Map uses;
} Census;

static void note_use(Census *census, const NcclRange *range, int32_t rank, bool is_only_seat) {
    const int64_t *payload = range->payload;
    int64_t id = payload[PAYLOAD_COMMUNICATOR];
    bool is_new = false;
    uint64_t *index = map_insert(&census->groups->index_of, key_of_word((uint64_t)id), &is_new);
    if (is_new)
        *index = census->sightings.count;
    if (*index >= census->sightings.count)
        VECTOR_PUSH(&census->sightings, (Sighting){.id = id, .size = UNKNOWN});
    Sighting *sighting = &census->sightings.items[*index];
    int64_t words[] = {id, rank};
    map_insert(&census->uses, key_of_bytes(words, sizeof words), &is_new);
    if (is_new)
        VECTOR_PUSH(&sighting->users, rank);
    for (PayloadField field = PAYLOAD_PEER; field <= PAYLOAD_ROOT; field++)
        if (payload[field] > sighting->highest_peer)
            sighting->highest_peer = payload[field];
    if (range->role != RANGE_MEMBERSHIP || payload[PAYLOAD_SIZE] <= 0)
        return;
    sighting->size = payload[PAYLOAD_SIZE];
    if (is_only_seat && payload[PAYLOAD_RANK] >= 0)
        VECTOR_PUSH(&sighting->members, (Member){rank, (int32_t)payload[PAYLOAD_RANK]});
}

static int by_rank(const void *left, const void *right) {
    return COMPARE(*(const int32_t *)left, *(const int32_t *)right);
}

static const int32_t *stated_members(Workload *workload, const Sighting *sighting) {
    int32_t *members = pool_allocate(&workload->pool, (size_t)sighting->size, sizeof *members);
    for (int64_t i = 0; i < sighting->size; i++)
        members[i] = UNKNOWN;
    for (size_t i = 0; i < sighting->members.count; i++)
        if (sighting->members.items[i].local_rank < sighting->size)
            members[sighting->members.items[i].local_rank] = sighting->members.items[i].rank;
    return members;
}

static RankGroup group_of(Workload *workload, Sighting *sighting, bool has_all_ranks) {
    RankGroup group = {.name = pool_format(&workload->pool, "0x%" PRIx64, (uint64_t)sighting->id),
                       .size = (int32_t)sighting->size};
    int64_t users = (int64_t)sighting->users.count;
    if (sighting->members.count && (size_t)sighting->size <= workload->ranks.count) {
        group.members = stated_members(workload, sighting);
    } else if (sighting->size == UNKNOWN
                   ? has_all_ranks && users > 1 && sighting->highest_peer < users
                   : sighting->size == users) {
        VECTOR_SORT(&sighting->users, by_rank);
        int32_t *members = pool_allocate(&workload->pool, (size_t)users, sizeof *members);
        memcpy(members, sighting->users.items, (size_t)users * sizeof *members);
        group = (RankGroup){group.name, (int32_t)users, members, true};
        workload_caveat(workload,
                        "An NCCL communicator that was made before the recording is taken "
                        "to hold the ranks that use it, in their order.");
    }
    return group;
}

void nccl_groups_find(NcclGroups *groups, const NsightRun *run, const Seating *seating) {
    Census census = {.groups = groups};
    const Seat *seats = seating->seats.items;
    for (size_t i = 0; i < seating->seats.count; i++) {
        const NsightProcess *process = &run->processes.items[seats[i].process];
        bool is_only_seat =
            (i == 0 || seats[i - 1].process != seats[i].process) &&
            (i + 1 == seating->seats.count || seats[i + 1].process != seats[i].process);
        for (size_t j = 0; j < process->ranges.count; j++)
            if (process->ranges.items[j].payload[PAYLOAD_COMMUNICATOR] != UNKNOWN)
                note_use(&census, &process->ranges.items[j], seats[i].rank, is_only_seat);
    }
    bool has_all_ranks = seating->seats.count == groups->workload->ranks.count;
    for (size_t i = 0; i < census.sightings.count; i++) {
        Sighting *sighting = &census.sightings.items[i];
        VECTOR_PUSH(&groups->workload->groups, group_of(groups->workload, sighting, has_all_ranks));
        VECTOR_FREE(&sighting->users);
        VECTOR_FREE(&sighting->members);
    }
    VECTOR_FREE(&census.sightings);
    map_free(&census.uses);
}

int32_t nccl_group_of(const NcclGroups *groups, const NcclRange *range) {
    const uint64_t *index =
        map_find(&groups->index_of, key_of_word((uint64_t)range->payload[PAYLOAD_COMMUNICATOR]));
    return index ? (int32_t)*index : UNKNOWN;
}
