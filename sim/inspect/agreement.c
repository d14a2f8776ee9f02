#include "sim/inspect/agreement.h"

#include "base/sort.h"
#include "sim/inspect/phrases.h"

static int64_t name_value(const char *interned) {
    return interned ? (int64_t)(uintptr_t)interned : UNKNOWN;
}

/* A member of a rooted collective may give no buffer on the side that it does not use. */
static int64_t if_positive(int64_t bytes) {
    return bytes > 0 ? bytes : UNKNOWN;
}

static int64_t size_value(const Communication *part, bool is_input) {
    if (part->is_uneven)
        return UNKNOWN;
    int64_t input = part->input_bytes, output = part->output_bytes;
    switch (part->kind) {
    case COMMUNICATION_ALL_REDUCE:
    case COMMUNICATION_ALL_GATHER:
    case COMMUNICATION_REDUCE_SCATTER:
    case COMMUNICATION_SCAN:
        return is_input ? input : output;
    case COMMUNICATION_BROADCAST:
        return is_input ? if_positive(input > output ? input : output) : UNKNOWN;
    case COMMUNICATION_REDUCE:
    case COMMUNICATION_GATHER:
        return is_input ? if_positive(input) : UNKNOWN;
    case COMMUNICATION_SCATTER:
        return is_input ? UNKNOWN : if_positive(output);
    default:
        return UNKNOWN;
    }
}

static bool has_data(const Communication *part) {
    bool is_empty = part->input_bytes <= 0 && part->output_bytes <= 0 &&
                    (part->input_bytes == 0 || part->output_bytes == 0);
    return part->kind != COMMUNICATION_BARRIER && !is_empty;
}

static bool reduces(CommunicationKind kind) {
    return kind == COMMUNICATION_ALL_REDUCE || kind == COMMUNICATION_REDUCE_SCATTER ||
           kind == COMMUNICATION_REDUCE || kind == COMMUNICATION_SCAN;
}

int64_t aspect_value(const Communication *part, Aspect aspect) {
    if (!part_is_checkable(part) || part->kind == COMMUNICATION_OTHER)
        return UNKNOWN;
    switch (aspect) {
    case ASPECT_KIND:
        return part->kind;
    case ASPECT_TYPE:
        return has_data(part) ? name_value(part->type) : UNKNOWN;
    case ASPECT_ROOT:
        return communication_has_root(part->kind) && part->peer >= 0 ? part->peer : UNKNOWN;
    case ASPECT_REDUCTION:
        return reduces(part->kind) ? name_value(part->reduction) : UNKNOWN;
    default:
        return size_value(part, aspect == ASPECT_INPUT);
    }
}

const char *aspect_text(Pool *pool, const Communication *part, Aspect aspect) {
    switch (aspect) {
    case ASPECT_KIND:
        return name_of(&communication_kind_names, part->kind);
    case ASPECT_TYPE:
        return pool_copy(pool, part->type);
    case ASPECT_ROOT:
        return pool_format(pool, "root %d", part->peer);
    case ASPECT_REDUCTION:
        return pool_copy(pool, part->reduction);
    default:
        return phrase_bytes(pool, aspect_value(part, aspect));
    }
}

static bool values_differ(int64_t left, int64_t right) {
    return left != UNKNOWN && right != UNKNOWN && left != right;
}

bool could_meet(const Communication *left, const Communication *right) {
    for (Aspect aspect = 0; aspect < ASPECT_COUNT; aspect++)
        if (values_differ(aspect_value(left, aspect), aspect_value(right, aspect)))
            return false;
    return true;
}

Aspect message_difference(const Communication *send, const Communication *receive) {
    if (values_differ(aspect_value(send, ASPECT_TYPE), aspect_value(receive, ASPECT_TYPE)))
        return ASPECT_TYPE;
    int64_t sent = send->input_bytes, room = receive->output_bytes;
    bool fits = !values_differ(sent, room) || (receive->is_capacity && sent < room);
    return fits ? ASPECT_COUNT : ASPECT_INPUT;
}

static bool is_disputed(const Survey *survey, const Meeting *meeting, Aspect aspect) {
    int64_t agreed = UNKNOWN;
    for (uint32_t i = 0; i < meeting->count; i++) {
        int64_t value = aspect_value(part_at(survey, parts_of(survey, meeting)[i]), aspect);
        if (values_differ(agreed, value))
            return true;
        agreed = agreed == UNKNOWN ? value : agreed;
    }
    return false;
}

/* One member that knows of uneven sizes speaks for all. */
static bool is_uneven(const Survey *survey, const Meeting *meeting) {
    for (uint32_t i = 0; i < meeting->count; i++)
        if (part_at(survey, parts_of(survey, meeting)[i])->is_uneven)
            return true;
    return false;
}

static int compare_sides(const void *left, const void *right) {
    const RankList *a = &((const Side *)left)->ranks, *b = &((const Side *)right)->ranks;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    return COMPARE(a->items[0], b->items[0]);
}

static void take_sides(const Survey *survey, const Meeting *meeting, Dispute *dispute) {
    Map numbers = {0};
    size_t voters = 0;
    for (uint32_t i = 0; i < meeting->count; i++) {
        uint32_t part = parts_of(survey, meeting)[i];
        int64_t value = aspect_value(part_at(survey, part), dispute->aspect);
        if (value == UNKNOWN)
            continue;
        uint64_t *number = map_insert(&numbers, key_of_word((uint64_t)value), NULL);
        if (*number == 0) {
            VECTOR_PUSH(&dispute->sides, (Side){.part = part});
            *number = dispute->sides.count;
        }
        VECTOR_PUSH(&dispute->sides.items[*number - 1].ranks, rank_of_part(survey, part));
        voters++;
    }
    map_free(&numbers);
    if (!dispute->sides.items)
        return;
    qsort(dispute->sides.items, dispute->sides.count, sizeof(Side), compare_sides);
    dispute->has_majority = 2 * dispute->sides.items[0].ranks.count > voters;
}

bool dispute_find(const Survey *survey, const Meeting *meeting, Dispute *dispute) {
    for (Aspect aspect = 0; aspect < ASPECT_COUNT; aspect++) {
        bool is_size = aspect == ASPECT_INPUT || aspect == ASPECT_OUTPUT;
        if (!is_disputed(survey, meeting, aspect) || (is_size && is_uneven(survey, meeting)))
            continue;
        *dispute = (Dispute){.aspect = aspect};
        take_sides(survey, meeting, dispute);
        return true;
    }
    return false;
}

void dispute_free(Dispute *dispute) {
    for (size_t i = 0; i < dispute->sides.count; i++)
        VECTOR_FREE(&dispute->sides.items[i].ranks);
    VECTOR_FREE(&dispute->sides);
}
