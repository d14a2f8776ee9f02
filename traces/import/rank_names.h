/* Ranks as the names of files and printed lists give them. */
#ifndef TRACES_IMPORT_RANK_NAMES_H
#define TRACES_IMPORT_RANK_NAMES_H

#include "traces/workload/workload.h"

/*
 * The rank in a path such as "rank3.json", "_dump_3", "worker3_step_12.1694.json", "trace.3.et" or
 * "rank3/trace.json", or UNKNOWN. A number after the word "rank" wins over any other.
 */
int32_t rank_in_path(const char *path);
/* Only a number after the word "rank", for files whose other numbers are pids or job ids. */
int32_t rank_spelt_in_path(const char *path);

typedef VECTOR(int32_t) ListedRanks;

/*
 * Appends the ranks of "[1, 9]", "(0,)" or "0 1". False, with nothing appended, for anything else,
 * such as a list that was shortened with "...".
 */
bool rank_list_parse(const char *text, ListedRanks *ranks);

#endif
