/* Sets of ranks. A list is ascending and without repeats once it is sorted. */
#ifndef SIM_INSPECT_RANKS_H
#define SIM_INSPECT_RANKS_H

#include "report/wording.h"

void ranks_sort(RankList *ranks);
/* Leaves `ranks` unsorted. */
void ranks_append(RankList *ranks, const RankList *more);

/* These need sorted lists. */
bool ranks_have(const RankList *ranks, int32_t rank);
size_t ranks_shared(const RankList *left, const RankList *right);
void ranks_remove(RankList *ranks, const RankList *unwanted);
/* The word that agrees with the list. */
static inline const char *ranks_verb(const RankList *ranks, const char *one, const char *several) {
    return ranks->count == 1 ? one : several;
}

#endif
