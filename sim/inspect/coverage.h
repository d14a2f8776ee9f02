/* How much of a job one format's files show. */
#ifndef SIM_INSPECT_COVERAGE_H
#define SIM_INSPECT_COVERAGE_H

#include "sim/inspect/inspect.h"

typedef struct Coverage {
    RankList absent, unselected, cut;
    RankList killed;    /* their files lack no call, but they did not exit */
    bool has_strangers; /* a group that communicates has more members than the job has ranks */
    bool reaches_end;
    bool has_states; /* it says which calls have completed */
} Coverage;

Coverage coverage_of(const Workload *workload, const InspectOptions *options);
void coverage_free(Coverage *coverage);

bool coverage_is_whole(const Coverage *coverage);
/* "rank 3 has no file, and rank 5 has a file that is cut short"; empty if it is whole. */
const char *coverage_gaps(Pool *pool, const Coverage *coverage);

#endif
