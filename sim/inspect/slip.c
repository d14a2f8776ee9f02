#include "sim/inspect/slip.h"

#include "base/sort.h"
#include "sim/inspect/ranks.h"

enum { MOST_DISTANCE = 8, MOST_COMPARED = 64 };

/* A member's collectives, from one of them on. */
typedef struct Tail {
    const uint32_t *calls;
    size_t count;
} Tail;

static int compare_calls(const void *left, const void *right) {
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return COMPARE(a, b);
}

static Tail tail_from(const Survey *survey, uint32_t part) {
    const IndexList *calls =
        &survey_member(survey, part_at(survey, part)->group, rank_of_part(survey, part))->calls;
    const uint32_t *first = bsearch(&part, calls->items, calls->count, sizeof part, compare_calls);
    return (Tail){first, calls->count - (size_t)(first - calls->items)};
}

static Tail after(Tail tail, size_t count) {
    return count < tail.count ? (Tail){tail.calls + count, tail.count - count} : (Tail){0};
}

static bool agree_at(const Survey *survey, Tail left, size_t i, Tail right, size_t j) {
    return i < left.count && j < right.count &&
           could_meet(part_at(survey, left.calls[i]), part_at(survey, right.calls[j]));
}

/* As far as both go, which may be nowhere. */
static bool run_alike(const Survey *survey, Tail left, Tail right) {
    for (size_t i = 0; i < left.count && i < right.count && i < MOST_COMPARED; i++)
        if (!agree_at(survey, left, i, right, i))
            return false;
    return true;
}

static bool is_swap(const Survey *survey, Tail odd, Tail model, size_t distance) {
    for (size_t i = 1; i < distance; i++)
        if (!agree_at(survey, odd, i, model, i))
            return false;
    return agree_at(survey, odd, 0, model, distance) && agree_at(survey, odd, distance, model, 0) &&
           (distance + 1 == odd.count || distance + 1 == model.count ||
            agree_at(survey, odd, distance + 1, model, distance + 1));
}

/* The more it claims, the more calls must bear it out. A wrong argument is the simpler story. */
static bool lacks(const Survey *survey, Tail shorter, Tail longer, size_t distance) {
    Tail rest = after(longer, distance);
    size_t needed = distance + (part_at(survey, shorter.calls[0])->kind ==
                                part_at(survey, longer.calls[0])->kind);
    return shorter.count >= needed && rest.count >= needed && run_alike(survey, shorter, rest);
}

static Slip find_shift(const Survey *survey, Tail odd, Tail model) {
    for (size_t distance = 1; distance <= MOST_DISTANCE; distance++) {
        if (lacks(survey, odd, model, distance))
            return (Slip){.kind = SLIP_SKIPPED, .distance = distance};
        if (lacks(survey, model, odd, distance))
            return (Slip){.kind = SLIP_ADDED, .distance = distance};
    }
    return (Slip){.kind = SLIP_NONE};
}

/* Of the rank that got furthest. */
static Tail tail_of_side(const Survey *survey, const Side *side) {
    const Meeting *meeting = meeting_of_part(survey, side->part);
    Tail longest = tail_from(survey, side->part);
    for (uint32_t i = 0; i < meeting->count; i++) {
        uint32_t part = parts_of(survey, meeting)[i];
        Tail tail = ranks_have(&side->ranks, rank_of_part(survey, part)) ? tail_from(survey, part)
                                                                         : longest;
        longest = tail.count > longest.count ? tail : longest;
    }
    return longest;
}

Slip slip_find(const Survey *survey, const Side *odd, const Side *model) {
    Tail its = tail_of_side(survey, odd), theirs = tail_of_side(survey, model);
    /* Loops repeat their calls, so several slips may fit; the number of calls then decides. */
    bool is_shorter = its.count < theirs.count;
    size_t surplus = is_shorter ? theirs.count - its.count : its.count - theirs.count;
    if (surplus && surplus <= MOST_DISTANCE &&
        (is_shorter ? lacks(survey, its, theirs, surplus) : lacks(survey, theirs, its, surplus)))
        return (Slip){.kind = is_shorter ? SLIP_SKIPPED : SLIP_ADDED, .distance = surplus};
    for (size_t distance = 1; distance <= MOST_DISTANCE; distance++)
        if (is_swap(survey, its, theirs, distance))
            return (Slip){SLIP_SWAPPED, distance, theirs.calls[distance]};
    if (its.count > 1 && theirs.count > 1 && run_alike(survey, after(its, 1), after(theirs, 1)))
        return (Slip){.kind = SLIP_NONE};
    return find_shift(survey, its, theirs);
}
