#include "traces/import/torch_collective.h"

#include "traces/import/decimal.h"

#include <string.h>

/* Beyond this many in all, members that a few bytes of the file imply are left unknown. */
enum { MOST_MEMBERS = 1 << 24 };

typedef VECTOR(int64_t) Numbers;

const TorchCollective no_torch_collective = {
    .group = {.size = UNKNOWN, .first_rank = UNKNOWN, .stride = UNKNOWN},
    .input_count = UNKNOWN,
    .output_count = UNKNOWN,
    .local_rank = UNKNOWN,
    .peer = UNKNOWN,
    .sequence = UNKNOWN};

CommunicationKind torch_collective_kind(const TorchCollective *collective) {
    return collective->name ? communication_kind_of(collective->name) : COMMUNICATION_OTHER;
}

static void complete_text(const char **text, const char *more) {
    if (!*text || (more && strstr(*text, "...")))
        *text = more;
}

static void complete_number(int64_t *number, int64_t more) {
    if (*number < 0)
        *number = more;
}

void torch_collective_complete(TorchCollective *collective, const TorchCollective *more) {
    if (!collective->group.name)
        collective->group.is_guessed = more->group.is_guessed;
    if (!collective->type.bytes)
        collective->type = more->type;
    complete_text(&collective->name, more->name);
    complete_text(&collective->group.name, more->group.name);
    complete_text(&collective->group.ranks, more->group.ranks);
    complete_text(&collective->input_splits, more->input_splits);
    complete_text(&collective->output_splits, more->output_splits);
    complete_number(&collective->group.size, more->group.size);
    complete_number(&collective->group.first_rank, more->group.first_rank);
    complete_number(&collective->group.stride, more->group.stride);
    complete_number(&collective->input_count, more->input_count);
    complete_number(&collective->output_count, more->output_count);
    complete_number(&collective->local_rank, more->local_rank);
    complete_number(&collective->peer, more->peer);
    complete_number(&collective->sequence, more->sequence);
}

/* Reads up to the end or to an ellipsis, and returns what follows the numbers. */
static const char *take_numbers(const char *text, int64_t limit, Numbers *numbers) {
    for (text += strspn(text, "[ ");; text += strspn(text, ", ")) {
        Bytes digits = {text, strspn(text, "0123456789")};
        int64_t number = 0;
        if (!decimal_to_integer(digits, &number) || number >= limit)
            return text;
        VECTOR_PUSH(numbers, number);
        text += digits.length;
    }
}

/* Whether a shortened list goes on in equal steps, as far as it shows. */
static bool is_regular(const Numbers *listed, const char *rest, int64_t size) {
    if (listed->count < 2)
        return false;
    int64_t first = listed->items[0], stride = listed->items[1] - first;
    for (size_t i = 2; i < listed->count; i++)
        if (listed->items[i] - listed->items[i - 1] != stride)
            return false;
    Numbers tail = {0};
    take_numbers(rest + strspn(rest, "., "), MOST_RANKS, &tail);
    bool fits = !tail.count || *VECTOR_LAST(&tail) == first + stride * (size - 1);
    VECTOR_FREE(&tail);
    return fits;
}

typedef struct Membership {
    Numbers listed;
    int64_t size, first, stride; /* a stride of 0 or less says nothing of unlisted members */
} Membership;

static Membership membership_of(const TorchGroup *group, int32_t rank, int64_t world_size) {
    Membership members = {.size = group->size, .first = group->first_rank, .stride = group->stride};
    const char *rest = take_numbers(group->ranks ? group->ranks : "", MOST_RANKS, &members.listed);
    if (members.listed.count && *rest == ']')
        members.size = (int64_t)members.listed.count;
    if (members.size < 1 || members.size > MOST_RANKS)
        members.size = UNKNOWN;
    if (members.listed.count) {
        members.first = members.listed.items[0];
        if (members.stride == UNKNOWN && is_regular(&members.listed, rest, members.size))
            members.stride = members.listed.items[1] - members.first;
    } else if (members.size == 1 || (members.size == world_size && members.stride == UNKNOWN)) {
        members.first = members.size == 1 ? rank : 0;
        members.stride = 1;
    }
    if (members.first < 0 || members.first > rank || members.stride < 1 ||
        members.stride >= MOST_RANKS || (rank - members.first) % members.stride ||
        members.first + members.stride * (members.size - 1) >= MOST_RANKS)
        members.stride = 0;
    return members;
}

static const int32_t *list_members(TorchGroups *groups, const Membership *members) {
    size_t size = (size_t)members->size;
    if (members->size < 0 || (!members->listed.count && !members->stride) ||
        (members->listed.count < size && groups->member_count + size > MOST_MEMBERS))
        return NULL;
    groups->member_count += size;
    int32_t *list = pool_allocate(&groups->workload->pool, size, sizeof *list);
    for (size_t i = 0; i < size; i++) {
        list[i] = (int32_t)(i < members->listed.count ? members->listed.items[i]
                            : members->stride ? members->first + members->stride * (int64_t)i
                                              : UNKNOWN);
        if (list[i] >= 0)
            workload_rank(groups->workload, list[i]);
    }
    return list;
}

static int32_t find_or_add(TorchGroups *groups, const TorchGroup *group,
                           const Membership *members) {
    Workload *workload = groups->workload;
    bool is_world = members->size == (int64_t)workload->ranks.count;
    if (!group->name && !is_world)
        return UNKNOWN;
    const char *name = group->name ? group->name : workload_intern(workload, "world", 5);
    int64_t identity[] = {(intptr_t)name, members->size, members->first < 0 ? 0 : members->first};
    bool is_new = false;
    uint64_t *index =
        map_insert(&groups->by_identity, key_of_bytes(identity, sizeof identity), &is_new);
    if (is_new) {
        *index = workload->groups.count;
        VECTOR_PUSH(&workload->groups,
                    (RankGroup){name, (int32_t)members->size, list_members(groups, members),
                                group->is_guessed || !group->name});
    }
    return (int32_t)*index;
}

int32_t torch_group_index(TorchGroups *groups, int32_t rank, const TorchGroup *group) {
    Key key = {(uint64_t)rank, (uintptr_t)group->name};
    const uint64_t *known = group->name ? map_find(&groups->by_name, key) : NULL;
    if (known)
        return (int32_t)*known;
    Membership members = membership_of(group, rank, (int64_t)groups->workload->ranks.count);
    int32_t index = find_or_add(groups, group, &members);
    VECTOR_FREE(&members.listed);
    if (group->name)
        *map_insert(&groups->by_name, key, NULL) = (uint64_t)index;
    return index;
}

void torch_groups_free(TorchGroups *groups) {
    map_free(&groups->by_identity);
    map_free(&groups->by_name);
}

static int64_t bytes_of(int64_t count, ElementType type) {
    int64_t bytes = 0;
    return count < 0 || !type.bytes || __builtin_mul_overflow(count, type.bytes, &bytes) ? UNKNOWN
                                                                                         : bytes;
}

/* PyTorch's splits count rows, so they are scaled to add up to the tensor. */
static const int64_t *splits_of(Workload *workload, const char *text, int64_t bytes, int32_t size) {
    Numbers rows = {0};
    int64_t total = 0, *splits = NULL;
    if (text && *take_numbers(text, INT64_MAX / MOST_RANKS, &rows) == ']' && size > 0 &&
        rows.count == (size_t)size && bytes >= 0) {
        for (size_t i = 0; i < rows.count; i++)
            total += rows.items[i];
        if (total ? bytes % total == 0 : !bytes)
            splits = pool_allocate(&workload->pool, rows.count, sizeof *splits);
        for (size_t i = 0; splits && total && i < rows.count; i++)
            splits[i] = rows.items[i] * (bytes / total);
    }
    VECTOR_FREE(&rows);
    return splits;
}

static int32_t peer_of(const RankGroup *group, CommunicationKind kind, int32_t rank,
                       const TorchCollective *collective) {
    int64_t local = collective->local_rank;
    int32_t named = group && group->members && local >= 0 && local < group->size
                        ? group->members[local]
                        : UNKNOWN;
    if (communication_is_message(kind))
        return collective->peer >= 0 && collective->peer < MOST_RANKS ? (int32_t)collective->peer
               : named == rank                                        ? UNKNOWN
                                                                      : named;
    if (kind == COMMUNICATION_EXCHANGE || kind == COMMUNICATION_OTHER)
        return UNKNOWN;
    /* Older versions give the caller's rank where newer ones give the root's. */
    return !communication_has_root(kind) ? NONE : named == rank ? UNKNOWN : named;
}

Communication torch_communication(TorchGroups *groups, CommunicationKind kind, uint32_t activity,
                                  const TorchCollective *collective) {
    Workload *workload = groups->workload;
    int32_t rank = workload->activities.items[activity].rank;
    Communication part = communication_of(kind, activity);
    part.group = torch_group_index(groups, rank, &collective->group);
    const RankGroup *group = part.group >= 0 ? &workload->groups.items[part.group] : NULL;
    part.peer = peer_of(group, kind, rank, collective);
    if (part.peer >= 0)
        workload_rank(workload, part.peer);
    if (kind != COMMUNICATION_BARRIER) {
        part.input_bytes = bytes_of(collective->input_count, collective->type);
        part.output_bytes = bytes_of(collective->output_count, collective->type);
        part.type = workload_intern_string(workload, collective->type.name);
    }
    if (kind == COMMUNICATION_SEND)
        part.output_bytes = 0;
    if (kind == COMMUNICATION_RECEIVE)
        part.input_bytes = 0;
    if (!communication_is_message(kind) && group && collective->sequence >= 0)
        part.sequence = collective->sequence;
    part.is_uneven = kind == COMMUNICATION_ALL_TO_ALL || kind == COMMUNICATION_EXCHANGE;
    if (kind == COMMUNICATION_ALL_TO_ALL && group) {
        part.input_splits =
            splits_of(workload, collective->input_splits, part.input_bytes, group->size);
        part.output_splits =
            splits_of(workload, collective->output_splits, part.output_bytes, group->size);
    }
    return part;
}
