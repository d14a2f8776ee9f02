/* The PTX rules: orders, scopes, fences, chains and coherence. */
#include "tests/sim/hazards/snippet.h"
#include "tests/support/test.h"

#define PASSING(publish, consume)                      \
    "if (block == 0) { data[0] = 1;\n" publish "; }\n" \
    "else { " consume ";\n"                            \
    "ct_assert(data[0] == 1, \"fresh\"); }"
#define STORE(order, scope) "ct_store(flag, 1, " order ", " scope ")"
#define WAIT(order, scope) "ct_wait(flag, CT_EQ, 1, " order ", " scope ")"

TEST(message_passing_needs_a_release_and_an_acquire) {
    CHECK("verified", PASSING(STORE("CT_RELEASE", "CT_GPU"), WAIT("CT_ACQUIRE", "CT_GPU")),
          .blocks = 2);
    CHECK("stale-read", PASSING(STORE("CT_RELAXED", "CT_GPU"), WAIT("CT_ACQUIRE", "CT_GPU")),
          .blocks = 2, .says = "line 2 releases nothing");
    CHECK("stale-read", PASSING(STORE("CT_RELEASE", "CT_GPU"), WAIT("CT_RELAXED", "CT_GPU")),
          .blocks = 2, .says = "line 3 acquires nothing");
}

TEST(fences_stand_in_for_orders_within_their_scope) {
    CHECK("verified",
          PASSING("ct_fence(CT_RELEASE, CT_GPU);" STORE("CT_RELAXED", "CT_GPU"),
                  WAIT("CT_RELAXED", "CT_GPU") "; ct_fence(CT_ACQUIRE, CT_GPU)"),
          .blocks = 2);
    CHECK("stale-read",
          PASSING("ct_fence(CT_SEQ_CST, CT_BLOCK);" STORE("CT_RELAXED", "CT_GPU"),
                  WAIT("CT_ACQUIRE", "CT_GPU")),
          .blocks = 2);
    CHECK("stale-read",
          PASSING(STORE("CT_RELEASE", "CT_GPU"),
                  WAIT("CT_RELAXED", "CT_GPU") "; ct_fence(CT_ACQ_REL, CT_BLOCK)"),
          .blocks = 2);
    CHECK("stale-read",
          PASSING(STORE("CT_RELEASE", "CT_GPU"),
                  "ct_fence(CT_ACQ_REL, CT_GPU);" WAIT("CT_RELAXED", "CT_GPU")),
          .blocks = 2);
}

TEST(each_scope_must_hold_the_other_agent) {
    CHECK("stale-read", PASSING(STORE("CT_RELEASE", "CT_BLOCK"), WAIT("CT_ACQUIRE", "CT_SYS")),
          .blocks = 2, .says = "the scope at line 2 does not include the other agent: use CT_GPU");
    CHECK("verified",
          "block = ct_warp();" PASSING(STORE("CT_RELEASE", "CT_BLOCK"),
                                       WAIT("CT_ACQUIRE", "CT_BLOCK")),
          .warps = 2);
    CHECK("stale-read",
          "if (rank == 0) { *ct_peer(data, 1) = 1; ct_store(ct_peer(flag, 1), 1, CT_RELEASE, "
          "CT_SYS); }\n"
          "else { " WAIT("CT_ACQUIRE", "CT_GPU") "; more[0] = data[0]; }",
          .ranks = 2, .says = "use CT_SYS");
}

#define RELAY(order)                                                                    \
    "if (rank == 0 && block < 2) { ct_peer(data, 1)[block] = 1; ct_add(flag, 1, " order \
    ", CT_GPU); }\n"                                                                    \
    "if (rank == 0 && block == 2) { ct_wait(flag, CT_EQ, 2, CT_ACQUIRE, CT_GPU);\n"     \
    "  ct_store(ct_peer(flag, 1), 1, CT_RELEASE, CT_SYS); }\n"                          \
    "if (rank == 1 && block == 0) { " WAIT("CT_ACQUIRE",                                \
                                           "CT_SYS") "; more[0] = data[0] + data[1]; }"

TEST(causality_crosses_scopes_and_adds_extend_a_release) {
    CHECK("verified", RELAY("CT_RELEASE"), .ranks = 2, .blocks = 3, .says = "1 execution ");
    CHECK("stale-read", RELAY("CT_RELAXED"), .ranks = 2, .blocks = 3);
}

#define THIRD_PARTY(operation)                                                                     \
    "if (block == 0) { data[0] = 1; " STORE(                                                       \
        "CT_RELEASE",                                                                              \
        "CT_GPU") "; }\n"                                                                          \
                  "if (block == 1) { " WAIT("CT_RELAXED",                                          \
                                            "CT_GPU") "; " operation "; }\n"                       \
                                                      "if (block == 2) { ct_wait(flag, CT_EQ, 2, " \
                                                      "CT_ACQUIRE, CT_GPU); more[0] = data[0]; }"

TEST(another_agents_store_ends_a_release_chain) {
    CHECK("verified", THIRD_PARTY("ct_add(flag, 1, CT_RELAXED, CT_GPU)") "", .blocks = 3);
    CHECK("stale-read", THIRD_PARTY("ct_store(flag, 2, CT_RELAXED, CT_GPU)"), .blocks = 3);
    CHECK("verified",
          PASSING("ct_store(flag, 2, CT_RELEASE, CT_GPU);" STORE("CT_RELAXED", "CT_GPU"),
                  WAIT("CT_ACQUIRE", "CT_GPU")),
          .blocks = 2);
}

TEST(a_kernel_boundary_orders_relaxed_handovers) {
    CHECK(
        "verified",
        "CT_KERNEL(fill) { data[0] = 1; }\n"
        "CT_KERNEL(tell) { ct_store(ct_peer(flag, 1), 1, CT_RELAXED, CT_SYS); }\n"
        "CT_KERNEL(poll) { ct_wait(flag, CT_EQ, 1, CT_RELAXED, CT_SYS); }\n"
        "CT_KERNEL(use) { more[0] = *ct_peer(data, 0); }\n"
        "CT_MAIN() { if (ct_rank() == 0) { ct_launch(fill, 1, 1, 0); ct_launch(tell, 1, 1, 0); }\n"
        "  else { ct_launch(poll, 1, 1, 0); ct_launch(use, 1, 1, 0); } }",
        .ranks = 2);
}

#define BULK(before, after)                                                                  \
    "if (block == 0) { more[0] = 1; " before "\nct_bulk_copy(data, more, 4);\n" after STORE( \
        "CT_RELEASE",                                                                        \
        "CT_GPU") "; }\n"                                                                    \
                  "else { " WAIT("CT_ACQUIRE",                                               \
                                 "CT_GPU") "; ct_assert(data[0] == 1, \"copied\"); }"

TEST(a_bulk_copy_needs_its_wait_and_proxy_fences) {
    CHECK("verified", BULK("ct_proxy_fence();", "ct_bulk_wait(); ct_proxy_fence();"), .blocks = 2);
    CHECK("stale-read", BULK("ct_proxy_fence();", "ct_bulk_wait();"), .blocks = 2,
          .says = "only after ct_bulk_wait and ct_proxy_fence");
    CHECK("stale-read", BULK("ct_proxy_fence();", "ct_proxy_fence();"), .blocks = 2);
    CHECK("stale-read", BULK("", "ct_bulk_wait(); ct_proxy_fence();"), .blocks = 2);
    CHECK("verified", "ct_bulk_copy(data, more, 4); ct_bulk_wait(); more[0] = data[0]; "
                      "ct_bulk_copy(flag, data, 4);");
    CHECK("overwrite", "ct_bulk_copy(data, more, 4);\nmore[0] = 1;",
          .says = "call ct_bulk_wait before line 2");
}

TEST(a_waived_race_is_explored_in_every_order) {
#define WAIVED(body)                                                            \
    "CT_BUFFER(hint, int[1], .waived = \"only a hint\");\nCT_KERNEL(k) { " body \
    " }\nCT_MAIN() { ct_launch(k, 2, 1, 0); }"
    CHECK("verified", WAIVED("*hint = 1; ct_assert(*hint == 1, \"set\");"), .says = "only a hint");
    CHECK("assertion", WAIVED("*hint = ct_block(); ct_assert(*hint == ct_block(), \"mine\");"));
}

TEST(float_adds_round_in_the_order_they_happen) {
#define FLOAT_SUM(count)                                                                       \
    "CT_BUFFER(sum, float[1]); static const float PARTS[] = {16777216.f, 1.f, -16777216.f};\n" \
    "CT_KERNEL(add) { ct_add_float(sum, PARTS[ct_block()], CT_RELAXED, CT_GPU); }\n"           \
    "CT_KERNEL(show) { ct_output(\"sum\", 0, *sum); }\n"                                       \
    "CT_MAIN() { ct_launch(add, " #count ", 1, 0); ct_launch(show, 1, 1, 0); }"
    CHECK("verified", FLOAT_SUM(2));
    CHECK("nondeterminism", FLOAT_SUM(3), .says = "1 (0x3f800000)");
}

TEST(a_threshold_acquires_only_what_every_order_provides) {
    CHECK("stale-read",
          "if (block < 2) { data[block] = 1; ct_add(flag, 1, CT_RELEASE, CT_GPU); }\n"
          "else { ct_wait(flag, CT_GE, 1, CT_ACQUIRE, CT_GPU); more[0] = data[0]; }",
          .blocks = 3);
    CHECK("verified",
          "for (int i = 0; i < 4; i++)\n"
          "  if (block == 0) { data[i] = 1; ct_store(flag, i + 1, CT_RELEASE, CT_GPU); }\n"
          "  else { ct_wait(flag, CT_GE, i + 1, CT_ACQUIRE, CT_GPU); more[i] = data[i]; }",
          .blocks = 2, .says = "1 execution ");
}

TEST(a_threshold_can_end_on_a_later_store_that_releases_less) {
    CHECK("stale-read",
          "if (block == 0) { data[0] = 1; " STORE(
              "CT_RELEASE", "CT_GPU") "; }\n"
                                      "if (block == 1) { " WAIT(
                                          "CT_RELAXED",
                                          "CT_GPU") "; ct_store(flag, 2, CT_RELAXED, CT_GPU); }\n"
                                                    "if (block == 2) { ct_wait(flag, CT_GE, 1, "
                                                    "CT_ACQUIRE, CT_GPU); more[0] = data[0]; }",
          .blocks = 3);
}

TEST(sequentially_consistent_fences_can_run_in_either_order) {
    CHECK("stale-read",
          "if (block == 0) data[0] = 1;\nct_fence(CT_SEQ_CST, CT_GPU);\nif (block == 1) more[0] = "
          "data[0];",
          .blocks = 2);
}

TEST(a_flag_left_over_from_the_last_round_is_named) {
    CHECK("stale-read",
          "CT_KERNEL(k) { if (ct_block() == 0) { data[0]++; " STORE(
              "CT_RELEASE", "CT_GPU") "; }\n"
                                      "else { " WAIT("CT_ACQUIRE",
                                                     "CT_GPU") ";\nmore[0] = data[0]; } }\n"
                                                               "CT_MAIN() { for (int i = 0; i < 2; "
                                                               "i++) ct_launch(k, 2, 1, 0); }",
          .says = "the wait at line 2 can end on an older signal");
}

TEST(a_gate_that_counts_itself_back_needs_one_execution) {
    CHECK("verified",
          "if (block == 0) { data[0] = 1; ct_add(flag, 3, CT_RELEASE, CT_GPU); }\n"
          "else { ct_wait(flag, CT_NE, 0, CT_ACQUIRE, CT_GPU); more[block] = data[0];\n"
          "  ct_add(flag, -1, CT_RELEASE, CT_GPU); }",
          .blocks = 4, .says = "1 execution ");
}

TEST(an_equality_that_holds_in_passing_can_be_missed) {
    CHECK("deadlock",
          "if (block < 2) ct_add(flag, 1, CT_RELEASE, CT_GPU);\n"
          "else " WAIT("CT_ACQUIRE", "CT_GPU") ";",
          .blocks = 3, .says = "overwritten before it is seen", .also_says = "it holds 2");
}

#define STORE_BUFFERING(order)                                                      \
    "ct_store(&flag[block], 1, CT_RELAXED, CT_GPU); ct_fence(" order ", CT_GPU);\n" \
    "if (ct_load(&flag[1 - block], CT_RELAXED, CT_GPU) == 0) data[0] = block;"

TEST(only_sequentially_consistent_fences_forbid_store_buffering) {
    CHECK("verified", STORE_BUFFERING("CT_SEQ_CST"), .blocks = 2);
    CHECK("overwrite", STORE_BUFFERING("CT_ACQ_REL"), .blocks = 2);
}

#define FENCED_ENDS(relay)                                                        \
    "if (block == 0) { data[0] = 1; ct_fence(CT_SEQ_CST, CT_GPU);\n"              \
    "  ct_store(flag, 1, CT_RELAXED, CT_GPU); }\n"                                \
    "if (block == 1) { ct_wait(flag, CT_EQ, 1, CT_RELAXED, CT_GPU); " relay ";\n" \
    "  ct_store(&flag[1], 1, CT_RELAXED, CT_GPU); }\n"                            \
    "if (block == 2) { ct_wait(&flag[1], CT_EQ, 1, CT_RELAXED, CT_GPU);\n"        \
    "  ct_fence(CT_SEQ_CST, CT_GPU); more[0] = data[0]; }"

TEST(a_relaxed_relay_does_not_order_sequentially_consistent_fences) {
    CHECK("verified", FENCED_ENDS("ct_fence(CT_ACQ_REL, CT_GPU)"), .blocks = 3);
    CHECK("stale-read", FENCED_ENDS(""), .blocks = 3);
    CHECK("stale-read", FENCED_ENDS("flag[0] = 0"), .blocks = 3);
    CHECK("stale-read", FENCED_ENDS("ct_fence(CT_SEQ_CST, CT_BLOCK)"), .blocks = 3);
}

TEST(one_relaxed_read_orders_sequentially_consistent_fences) {
    CHECK("verified",
          "if (block == 0 && ct_warp() == 0) { data[0] = 1; ct_fence(CT_SEQ_CST, CT_GPU);\n"
          "  ct_store(flag, 1, CT_RELAXED, CT_GPU); }\n"
          "if (block == 1 && ct_warp() == 0) ct_wait(flag, CT_EQ, 1, CT_RELAXED, CT_GPU);\n"
          "ct_sync_block();\n"
          "if (block == 1 && ct_warp() == 1) { ct_fence(CT_SEQ_CST, CT_GPU); more[0] = data[0]; }",
          .blocks = 2, .warps = 2);
}

#define LATE_CLEAN(order)                                                         \
    "if (block == 0) { ct_store(&flag[1], 0, CT_RELAXED, CT_GPU);" STORE(         \
        order, "CT_GPU") ";\n"                                                    \
                         "  ct_wait(&flag[1], CT_EQ, 1, CT_RELAXED, CT_GPU); }\n" \
                         "else { " WAIT("CT_ACQUIRE",                             \
                                        "CT_GPU") "; ct_store(&flag[1], 1, CT_RELAXED, CT_GPU); }"

TEST(an_unordered_store_can_take_effect_after_a_later_one) {
    CHECK("verified", LATE_CLEAN("CT_RELEASE"), .blocks = 2);
    CHECK("deadlock", LATE_CLEAN("CT_RELAXED"), .blocks = 2);
}

#define LATE_RESET(order)                                                                 \
    "if (block == 0) { ct_add(&flag[1], 1, CT_RELAXED, CT_GPU);" STORE(                   \
        order, "CT_GPU") "; }\n"                                                          \
                         "else { " WAIT("CT_ACQUIRE",                                     \
                                        "CT_GPU") "; ct_assert(ct_exchange(&flag[1], 0, " \
                                                  "CT_RELAXED, CT_GPU) == 1, \"counted\"); }"

TEST(an_unordered_add_can_take_effect_after_a_later_exchange) {
    CHECK("verified", LATE_RESET("CT_RELEASE"), .blocks = 2);
    CHECK("assertion", LATE_RESET("CT_RELAXED"), .blocks = 2);
}

TEST(a_loop_of_waits_sees_the_latest_value_in_the_end) {
    CHECK("verified",
          "if (block == 0) for (int i = 1; i < 3; i++) ct_store(flag, i, CT_RELAXED, CT_GPU);\n"
          "else while (ct_wait_fetch(flag, CT_GE, 1, CT_RELAXED, CT_GPU) != 2) {}",
          .blocks = 2);
}

TEST(a_waived_struct_copy_wakes_whoever_polls_its_target) {
    CHECK("verified",
          "typedef struct { int a[8]; } row; CT_BUFFER(rows, row[2], .waived = \"a test\");\n"
          "CT_KERNEL(k) { if (ct_block()) while (!rows[0].a[0]) {} else { rows[1].a[0] = 1; "
          "rows[0] = rows[1]; } }\n"
          "CT_MAIN() { ct_launch(k, 2, 1, 0); }");
}

TEST(reads_of_one_word_never_go_back) {
    CHECK("verified",
          "if (block == 0) for (int i = 1; i < 3; i++) ct_store(flag, i, CT_RELAXED, CT_GPU);\n"
          "else { int first = ct_load(flag, CT_RELAXED, CT_GPU);\n"
          "  ct_assert(first <= ct_load(flag, CT_RELAXED, CT_GPU), \"coherent\"); }",
          .blocks = 2);
}

TEST(an_observed_write_precedes_the_observers_clean) {
    CHECK("verified",
          "if (block == 0) " STORE(
              "CT_RELAXED", "CT_GPU") ";\n"
                                      "else { " WAIT("CT_RELAXED", "CT_GPU") "; flag[0] = 0; }",
          .blocks = 2);
}

TEST(plain_accesses_race_byte_by_byte) {
    CHECK("verified", "((char *)data)[block] = 1;", .blocks = 4);
    CHECK("overwrite", "if (block) ((char *)data)[5] = 1; else memset(data, 0, 8);", .blocks = 2);
    CHECK("stale-read", "if (block) memcpy(more, data, 8); else data[1] = 1;", .blocks = 2);
    CHECK("overwrite", "data[0] = block;\nmore[0] = block;", .blocks = 2, .says = "1 more pair");
    CHECK("overwrite overwrite", "if (block < 2) data[0] = 1;\nelse more[0] = 1;", .blocks = 4);
}

TEST(barriers_order_their_members_only) {
    CHECK("verified",
          "data[ct_warp()] = 1; ct_sync_block(); more[ct_warp()] = data[1 - ct_warp()];",
          .warps = 2);
    CHECK("stale-read", "data[block] = 1;\nct_sync_block();\nmore[block] = data[1 - block];",
          .blocks = 2);
    CHECK("verified", "data[block] = 1; ct_sync_grid(); more[block] = data[1 - block];",
          .blocks = 2);
    CHECK("verified", "if (ct_warp()) ct_sync_block();", .warps = 3);
    CHECK("deadlock", "if (block) ct_sync_grid();", .blocks = 2, .says = "never reached by all");
}

TEST(a_hand_written_spin_loop_is_a_wait) {
    CHECK("verified",
          PASSING(STORE("CT_RELEASE", "CT_GPU"),
                  "while (!ct_load(flag, CT_ACQUIRE, CT_GPU)) ct_compute(10)"),
          .blocks = 2, .says = "is a wait");
    CHECK("deadlock",
          "while (!ct_load(flag, CT_ACQUIRE, CT_GPU) && !ct_load(&flag[1], CT_ACQUIRE, CT_GPU)) {}",
          .says = "spins on flag[");
    CHECK("stale-read", PASSING("flag[0] = 1", "while (!flag[0]) {}"), .blocks = 2);
    CHECK("verified",
          "while (ct_compare_exchange(flag, 0, 1, CT_ACQUIRE, CT_GPU) != 0) {}\n"
          "data[0]++; ct_store(flag, 0, CT_RELEASE, CT_GPU);",
          .blocks = 3);
    CHECK("verified",
          "while (ct_exchange(flag, 1, CT_ACQUIRE, CT_GPU)) {}\n"
          "data[0]++; ct_store(flag, 0, CT_RELEASE, CT_GPU);",
          .blocks = 2);
    CHECK("error", "\nfor (int spins = 0; !ct_load(flag, CT_ACQUIRE, CT_GPU); spins++) {}",
          .says = "snippet.c:2: error");
    CHECK("error", "\nwhile (!*(volatile int *)flag) {}", .says = "snippet.c:2: error: a volatile");
}

TEST(a_spin_loop_can_miss_a_value_that_is_overwritten) {
    CHECK("deadlock",
          "if (block == 0) for (int i = 1; i >= 0; i--) ct_store(flag, i, CT_RELEASE, CT_GPU);\n"
          "else while (!ct_load(flag, CT_ACQUIRE, CT_GPU)) {}",
          .blocks = 2);
}

TEST(a_load_can_lead_into_a_loop_that_never_ends) {
    CHECK("deadlock",
          "if (block == 0) ct_store(flag, 1, CT_RELEASE, CT_GPU);\n"
          "else if (!ct_load(flag, CT_ACQUIRE, CT_GPU))\n"
          "  while (!ct_load(&flag[1], CT_ACQUIRE, CT_GPU)) {}",
          .blocks = 2);
}

TEST(observing_an_update_does_not_order_the_loads_before_it) {
    CHECK("overwrite",
          "if (block == 0) { ct_load(flag, CT_RELAXED, CT_GPU);\n"
          "  ct_exchange(flag, 1, CT_RELAXED, CT_GPU); }\n"
          "else { ct_wait(flag, CT_EQ, 1, CT_RELAXED, CT_GPU); flag[0] = 0; }",
          .blocks = 2);
}

TEST(outputs_must_not_depend_on_the_schedule) {
    CHECK("nondeterminism",
          "ct_output(\"ticket\", block, ct_fetch_add(flag, 1, CT_RELAXED, CT_GPU));", .blocks = 2,
          .says = "ticket[0] of rank 0 is 0 in one run and 1 in another");
    CHECK("nondeterminism", "if (ct_choose(2)) ct_output(\"x\", 0, 1.5f);",
          .says = "missing in one run");
    CHECK("verified", "ct_fetch_add(flag, 1, CT_RELAXED, CT_GPU); ct_output(\"x\", block, 0.5);",
          .blocks = 3);
}
