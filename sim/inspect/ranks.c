#include "sim/inspect/ranks.h"

#include "base/sort.h"

static int compare_ranks(const void *left, const void *right) {
    int32_t a = *(const int32_t *)left, b = *(const int32_t *)right;
    return COMPARE(a, b);
}

void ranks_sort(RankList *ranks) {
    if (ranks->count == 0)
        return;
    qsort(ranks->items, ranks->count, sizeof(int32_t), compare_ranks);
    size_t kept = 1;
    for (size_t i = 1; i < ranks->count; i++)
        if (ranks->items[i] != ranks->items[kept - 1])
            ranks->items[kept++] = ranks->items[i];
    ranks->count = kept;
}

void ranks_append(RankList *ranks, const RankList *more) {
    for (size_t i = 0; i < more->count; i++)
        VECTOR_PUSH(ranks, more->items[i]);
}

bool ranks_have(const RankList *ranks, int32_t rank) {
    return ranks->count && bsearch(&rank, ranks->items, ranks->count, sizeof rank, compare_ranks);
}

size_t ranks_shared(const RankList *left, const RankList *right) {
    size_t count = 0;
    for (size_t i = 0; i < left->count; i++)
        count += ranks_have(right, left->items[i]);
    return count;
}

void ranks_remove(RankList *ranks, const RankList *unwanted) {
    size_t kept = 0;
    for (size_t i = 0; i < ranks->count; i++)
        if (!ranks_have(unwanted, ranks->items[i]))
            ranks->items[kept++] = ranks->items[i];
    ranks->count = kept;
}
