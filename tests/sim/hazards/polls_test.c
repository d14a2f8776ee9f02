/* Polling loops whose vain laps do something else as well. */
#include "tests/sim/hazards/host_snippet.h"
#include "tests/support/test.h"

/* The reads before the loop shift the point at which it is recognised as one. */
#define POLLER(reads, in_vain, after_push)                                                 \
    HOST_WITH("CT_BUFFER(queue, ct_queue[1], .space = CT_HOST);"                           \
              "static int look(int i) { return ct_load(&shared[i], CT_ACQUIRE, CT_SYS); }" \
              "static void expect_zero(const int *word) { ct_assert(!*word, \"zero\"); }"  \
              "CT_HOST_FUNCTION(poller) { for (int i = 0; i < " #reads "; i++) look(1);"   \
              "while (ct_try_pop(queue, -1) < 0) " in_vain " }",                           \
              "ct_spawn(poller); ct_push(queue, 1);" after_push)

#define LOST_ITEM(reads)                                                    \
    CHECK("assertion", POLLER(reads, "ct_assert(!look(0), \"item lost\");", \
                              "ct_store(shared, 1, CT_RELEASE, CT_SYS);"))
#define RACE(reads) CHECK("stale-read", POLLER(reads, "expect_zero(paged);", "*paged = 1;"))

TEST(a_vain_lap_still_conflicts_with_later_writes) {
    LOST_ITEM(0);
    LOST_ITEM(1);
    LOST_ITEM(2);
}

TEST(a_vain_lap_still_races_with_later_writes) {
    RACE(1);
    RACE(2);
}
