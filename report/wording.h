/* Phrases that the sentences of many reports share. They belong to the pool. */
#ifndef REPORT_WORDING_H
#define REPORT_WORDING_H

#include "report/report.h"

/* "1 pair", or "1,024 pairs" */
const char *count_text(Pool *pool, uint64_t count, const char *one, const char *several);
/* "ranks 0-7 and 9" */
const char *ranks_text(Pool *pool, const RankList *ranks);

#endif
