/* The NIC's rules. Rank 0 sends, and the last rank reads. */
#include "tests/sim/hazards/snippet.h"
#include "tests/support/test.h"

#define PUT "ct_put_nbi(data, more, 4, 1);"
#define SIGNAL "ct_signal(flag, CT_SIGNAL_ADD, 1, 1);"
#define AWAIT(count) "ct_wait(flag, CT_GE, " #count ", CT_ACQUIRE, CT_SYS);"
#define READ "ct_assert(data[0] == 7, \"fresh\");"
#define SENDS(sender) "if (rank == 0) { more[0] = 7;\n" sender " }\nelse { " AWAIT(1) "\n" READ " }"

TEST(a_signal_follows_a_put_only_when_something_orders_them) {
    CHECK("stale-read", SENDS(PUT SIGNAL), .ranks = 2, .says = "may still be in flight",
          .also_says = "fails the check");
    CHECK("verified", SENDS(PUT SIGNAL), .ranks = 2, .fabric = CT_ORDERED);
    CHECK("stale-read", SENDS(PUT "ct_use_queue(1);" SIGNAL), .ranks = 2, .fabric = CT_ORDERED);
    CHECK("verified", SENDS(PUT "ct_net_fence();" SIGNAL), .ranks = 2);
    CHECK("verified", SENDS(PUT "ct_quiet();" SIGNAL), .ranks = 2);
    CHECK("verified", SENDS("ct_put_signal_nbi(data, more, 4, flag, CT_SIGNAL_SET, 1, 1);"),
          .ranks = 2);
    CHECK("stale-read", SENDS(PUT "ct_put_signal(&data[1], more, 4, flag, CT_SIGNAL_SET, 1, 1);"),
          .ranks = 2);
    CHECK("stale-read", SENDS(SIGNAL "\n" PUT), .ranks = 2, .fabric = CT_ORDERED,
          .says = "line 2 lets the other side go on before the write at line 3");
}

TEST(an_empty_put_still_carries_its_signal) {
    CHECK("verified",
          "if (rank == 0) { ct_put(data, more, 0, 1); ct_put_signal(data, more, 0, flag, "
          "CT_SIGNAL_SET, 1, 1); } else " AWAIT(1),
          .ranks = 2);
}

#define BY_WAY_OF_A_THIRD(ordering)                                                            \
    "if (rank == 0) { more[0] = 7; " PUT ordering " ct_signal(flag, CT_SIGNAL_SET, 1, 2); }\n" \
    "if (rank == 2) { " AWAIT(1) " more[0] = *ct_peer(data, 1); }"

TEST(a_net_fence_orders_posts_to_one_peer_only) {
    CHECK("stale-read", BY_WAY_OF_A_THIRD("ct_net_fence();"), .ranks = 3);
    CHECK("verified", BY_WAY_OF_A_THIRD("ct_quiet();"), .ranks = 3);
}

#define TWO_POSTERS(between)                                                   \
    "if (rank == 0) { if (block == 0) { more[0] = 7; " PUT " }\n" between "\n" \
    "  if (block == 1) { ct_quiet(); " SIGNAL " } }\n"                         \
    "else if (block == 0) { " AWAIT(1) READ " }"

TEST(two_agents_posts_are_ordered_only_if_the_agents_are) {
    CHECK("stale-read", TWO_POSTERS(""), .ranks = 2, .blocks = 2, .fabric = CT_ORDERED);
    CHECK("verified", TWO_POSTERS("ct_sync_grid();"), .ranks = 2, .blocks = 2);
}

TEST(a_source_is_in_use_until_its_put_is_known_to_be_done) {
    CHECK("overwrite", "if (rank == 0) { more[0] = 7; " PUT "\nct_net_fence(); more[0] = 8; }",
          .ranks = 2, .says = "call ct_quiet before line 2");
    CHECK("verified", "if (rank == 0) { " PUT " ct_quiet(); more[0] = 8; }", .ranks = 2);
    CHECK("verified", "if (rank == 0) { ct_put(data, more, 4, 1); more[0] = 8; }", .ranks = 2);
    CHECK("verified",
          "if (rank == 0) { " PUT SIGNAL AWAIT(1) " more[0] = 8; }\n"
                                                  "else { " AWAIT(
                                                      1) " ct_signal(flag, CT_SIGNAL_SET, 1, 0); }",
          .ranks = 2, .fabric = CT_ORDERED, .says = "line 1 is reused without ct_quiet");
}

TEST(the_end_of_a_kernel_completes_no_put) {
    CHECK("stale-read",
          "CT_KERNEL(send) { " PUT " }\n"
          "CT_KERNEL(use) { more[1] = data[0]; }\n"
          "CT_MAIN() { if (ct_rank() == 0) ct_launch(send, 1, 1, 0);\n"
          "  ct_device_sync(); ct_sync_all(); ct_launch(use, 1, 1, 0); }",
          .ranks = 2);
}

#define ROUNDS(slow_reader, acknowledgement)                                        \
    "for (int i = 1; i < 3; i++)\n"                                                 \
    "  if (rank == 0) { ct_put_signal(data, &i, 4, flag, CT_SIGNAL_SET, i, 1);\n"   \
    "    if (" acknowledgement ") ct_wait(flag, CT_GE, i, CT_ACQUIRE, CT_SYS); }\n" \
    "  else { ct_wait(flag, CT_GE, i, CT_ACQUIRE, CT_SYS);" slow_reader "\n"        \
    "    ct_assert(data[0] == i, \"this round's\"); ct_signal(flag, CT_SIGNAL_SET, i, 0); }"

TEST(reusing_a_slot_needs_an_acknowledgement_however_slow_the_reader) {
    CHECK("verified", ROUNDS("", "1"), .ranks = 2, .fabric = CT_ORDERED);
    CHECK("overwrite", ROUNDS("", "0"), .ranks = 2, .fabric = CT_ORDERED,
          .says = "acknowledgement");
    CHECK("overwrite", ROUNDS("ct_compute(1); ct_compute(2); ct_compute(3);", "0"), .ranks = 2,
          .fabric = CT_ORDERED);
}

#define TWO_SIGNALS(count)                                                               \
    "if (rank == 0) for (int i = 0; i < 2; i++) ct_put_signal(&data[i], more, 4, flag, " \
    "CT_SIGNAL_ADD, 1, 1);\nelse { " AWAIT(count) " more[0] = data[0]; }"

TEST(a_count_of_unordered_signals_does_not_say_which_arrived) {
    CHECK("stale-read", TWO_SIGNALS(1), .ranks = 2);
    CHECK("verified", TWO_SIGNALS(2), .ranks = 2);
    CHECK("verified", TWO_SIGNALS(1), .ranks = 2, .fabric = CT_ORDERED);
}

#define POLLS(wait) "if (rank == 0) { more[0] = 7; " PUT SIGNAL " }\nelse { " wait READ " }"

TEST(a_signal_must_be_acquired_at_system_scope) {
    CHECK("stale-read", POLLS("ct_wait(flag, CT_NE, 0, CT_ACQUIRE, CT_GPU);"), .ranks = 2,
          .fabric = CT_ORDERED, .says = "use CT_SYS");
    CHECK("stale-read", POLLS("ct_wait(flag, CT_NE, 0, CT_RELAXED, CT_SYS);"), .ranks = 2,
          .fabric = CT_ORDERED, .says = "acquires nothing");
    CHECK("verified",
          POLLS("ct_wait(flag, CT_NE, 0, CT_RELAXED, CT_SYS); ct_fence(CT_ACQUIRE, CT_SYS);"),
          .ranks = 2, .fabric = CT_ORDERED);
}

TEST(a_get_is_done_at_its_return_or_at_a_quiet) {
    CHECK("verified",
          "int local = 5; ct_get(&local, data, 4, 1 - rank); ct_assert(local == 0, \"got\");",
          .ranks = 2);
    CHECK("stale-read", "ct_get_nbi(more, data, 4, 1 - rank); ct_net_fence();\nflag[0] = more[0];",
          .ranks = 2);
    CHECK("verified", "ct_get_nbi(more, data, 4, 1 - rank); ct_quiet(); flag[0] = more[0];",
          .ranks = 2);
}

#define READ_BACK                                                                   \
    "if (rank == 0) { int local = 7; ct_put(data, &local, 4, 1); ct_net_fence();\n" \
    "ct_get(&local, data, 4, 1); ct_assert(local == 7, \"back\"); }"

TEST(a_get_follows_a_put_only_on_an_ordered_queue) {
    CHECK("verified", READ_BACK, .ranks = 2, .fabric = CT_ORDERED);
    CHECK("stale-read", READ_BACK, .ranks = 2);
}

#define READ_BACK_ON_ANOTHER_QUEUE(between)                                       \
    "if (rank == 0) { int local = 7; ct_put(data, &local, 4, 1); ct_net_fence();" \
    "ct_use_queue(1);" between "\nct_get(&local, data, 4, 1); }"

TEST(a_get_follows_what_a_fence_keeps_ahead_of_the_signal_before_it) {
    CHECK("verified", READ_BACK_ON_ANOTHER_QUEUE(SIGNAL), .ranks = 2, .fabric = CT_ORDERED);
    CHECK("stale-read", READ_BACK_ON_ANOTHER_QUEUE(""), .ranks = 2, .fabric = CT_ORDERED);
}

TEST(a_fetching_atomic_follows_puts_as_a_signal_does) {
    CHECK("verified", SENDS(PUT "ct_net_fence(); ct_remote_fetch_add(flag, 1, 1);"), .ranks = 2);
    CHECK("stale-read", SENDS(PUT "ct_remote_fetch_add(flag, 1, 1);"), .ranks = 2);
}

#define ACROSS(barrier) "if (rank == 0) { more[0] = 7; " PUT " }\n" barrier "\nif (rank == 1) " READ

TEST(only_the_full_barrier_completes_puts) {
    CHECK("verified", ACROSS("ct_barrier_all();"), .ranks = 2);
    CHECK("stale-read", ACROSS("ct_sync_all();"), .ranks = 2);
    CHECK("misuse", "ct_sync_all();", .ranks = 2, .blocks = 2);
}
