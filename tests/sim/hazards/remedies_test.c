/* Reports whose first guess at the kind or the fix would mislead. */
#include "tests/sim/hazards/host_snippet.h"
#include "tests/support/test.h"

#define SIGNAL(peer) "ct_signal(flag, CT_SIGNAL_SET, 1, " peer ");"
#define WAIT "ct_wait(flag, CT_EQ, 1, CT_ACQUIRE, CT_SYS);"

TEST(a_get_that_its_own_signal_overtakes_is_overwritten) {
    CHECK("overwrite",
          "if (rank == 0) { " WAIT
          " *data = 2; } else { ct_get_nbi(more, data, 4, 0);\n" SIGNAL("0") " ct_quiet(); }",
          .ranks = 2, .fabric = CT_ORDERED, .says = "call ct_quiet before line 2");
}

TEST(a_flag_that_a_transfer_sets_needs_a_signal) {
    CHECK("stale-read", "int one = 1; if (rank == 0) ct_put(flag, &one, 4, 1); else " WAIT,
          .ranks = 2, .says = "set a flag with ct_signal");
    CHECK("stale-read",
          HOST_WITH("CT_KERNEL(await) { " WAIT " }", "*shared = 1; ct_launch(await, 1, 1, apart);"
                                                     "ct_memcpy_async(flag, shared, 4, other);"),
          .says = "set a flag with ct_stream_write_value");
}

TEST(a_net_fence_is_not_advised_across_peers) {
    CHECK("stale-read",
          "int x = 5; if (rank == 0) { ct_put(data, &x, 4, 2); ct_net_fence(); " SIGNAL(
              "1") " } if (rank == 1) { " WAIT " ct_get(&x, data, 4, 2); }",
          .ranks = 3, .says = "orders only the posts to one peer");
}

TEST(a_hang_on_a_send_shows_the_receive_that_it_missed) {
    CHECK("deadlock",
          HOST("ct_irecv(paged, 4, 1 - rank, 3, CT_WORLD);"
               "ct_request_wait(ct_isend(shared, 4, 1 - rank, 4, CT_WORLD));"),
          .ranks = 2, .says = "from rank 1 (tag 3)", .also_says = "to rank 0 (tag 4)");
}
