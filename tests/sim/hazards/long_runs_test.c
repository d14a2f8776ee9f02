/*
 * Protocols that never refill a source or reset a counter pile up posts and atomic writes. A step
 * must not go through all of those again, and what it skips must hide no race and raise no alarm.
 */
#include "sim/hazards/findings.h"
#include "sim/hazards/reference.h"
#include "tests/sim/hazards/snippet.h"
#include "tests/support/test.h"

enum { FEW_ROUNDS = 50, GROWTH = 4 };

/* Of a clean run of the reference schedule. The code may use ROUNDS. */
static uint64_t entries_visited(Snippet snippet, int rounds) {
    Text code = {0};
    text_append(&code, "enum { ROUNDS = %d };\n%s", rounds, snippet.code);
    snippet.code = text_string(&code);
    Error error = {0};
    Program *program = load_snippet(&snippet, &error);
    Machine *machine = program ? machine_create(program, &error) : NULL;
    uint64_t count = 0;
    if (machine) {
        Findings findings = {0};
        Schedule trail = {0};
        findings_begin(&findings, machine, &(MachineOptions){0}, NULL);
        run_reference(machine, &trail);
        CU_ASSERT(machine_finished(machine) && !findings.races.count && !findings.faults.count);
        count = machine_entries_visited(machine);
        VECTOR_FREE(&trail);
        findings_free(&findings);
    }
    machine_free(machine);
    program_free(program);
    error_free(&error);
    text_free(&code);
    return count;
}

static bool grows_linearly(Snippet snippet) {
    snippet.ranks = 2;
    uint64_t few = entries_visited(snippet, FEW_ROUNDS);
    uint64_t many = entries_visited(snippet, GROWTH * FEW_ROUNDS);
    return few >= FEW_ROUNDS && many <= (GROWTH + 1) * few;
}

#define LINEAR(...) CU_ASSERT(grows_linearly((Snippet){.code = __VA_ARGS__}))

#define EACH_ROUND(body) "for (int round = 1; round <= ROUNDS; round++) {" body "}"
#define SEND "ct_put_nbi(&data[round % 2], more, 4, 1 - ct_rank());"
#define COUNT "ct_signal(flag, CT_SIGNAL_ADD, 1, 1 - ct_rank());"
#define AWAIT_ROUND(order) "ct_wait(flag, CT_GE, round, " #order ", CT_SYS);"

TEST(the_work_on_posts_grows_with_the_rounds_not_their_square) {
    LINEAR(EACH_ROUND(SEND "ct_quiet();" COUNT AWAIT_ROUND(CT_ACQUIRE)));
    LINEAR(EACH_ROUND(SEND COUNT AWAIT_ROUND(CT_ACQUIRE)), .fabric = CT_ORDERED);
    LINEAR(EACH_ROUND(SEND "ct_net_fence();" COUNT AWAIT_ROUND(CT_ACQUIRE)));
    LINEAR(EACH_ROUND("ct_use_queue(0);" SEND
                      "ct_net_fence(); ct_use_queue(1);" COUNT AWAIT_ROUND(CT_ACQUIRE)),
           .fabric = CT_ORDERED);
    LINEAR("CT_KERNEL(step, int round) {" SEND "ct_quiet();" COUNT AWAIT_ROUND(
        CT_ACQUIRE) "}\n"
                    "CT_MAIN() {" EACH_ROUND(
                        "ct_launch(step, 1, 1, CT_DEFAULT_STREAM, round);") "}");
}

TEST(the_work_on_a_counter_grows_with_the_rounds_not_their_square) {
    LINEAR(EACH_ROUND(COUNT AWAIT_ROUND(CT_RELAXED) "ct_fence(CT_ACQUIRE, CT_SYS);"));
    LINEAR(EACH_ROUND(COUNT AWAIT_ROUND(CT_RELAXED) "ct_load(flag, CT_ACQUIRE, CT_SYS);"));
    LINEAR(EACH_ROUND("ct_add(flag, 1, CT_RELEASE, CT_GPU);"
                      "ct_wait(flag, CT_GE, 3 * round, CT_ACQUIRE, CT_GPU);"),
           .blocks = 3);
}

TEST(the_work_on_messages_grows_with_the_rounds_not_their_square) {
    LINEAR("CT_MAIN() {" EACH_ROUND(
        "ct_request sent = ct_isend(more, 4, 1 - ct_rank(), 0, CT_WORLD);"
        "ct_recv(data, 4, 1 - ct_rank(), 0, CT_WORLD); ct_request_wait(sent);") "}");
}

TEST(an_output_is_compared_only_with_those_that_could_have_its_index) {
    LINEAR(EACH_ROUND("ct_output(\"x\", round, 1); ct_output(\"y\", round, 1);"));
    CHECK("misuse", "ct_output(\"x\", 5, 1); ct_output(\"x\", 0, 1); ct_output(\"x\", 5, 1);",
          .says = "x[5] is declared twice");
}

#define PUT(index) "ct_put_nbi(&data[" #index "], more, 4, 1);"
#define THREE_PUTS PUT(0) PUT(1) PUT(2)
#define SET(index) "ct_store(&flag[" #index "], 1, CT_RELEASE, CT_GPU);"
#define AWAIT(index, count, order) \
    "ct_wait(&flag[" #index "], CT_GE, " #count ", " #order ", CT_SYS);"
#define SEE(index, order) "ct_wait(&flag[" #index "], CT_GE, 1, " #order ", CT_GPU);"
#define ON_RANK_0(first, second) \
    "if (rank == 0 && block == 0) {" first "}\nif (rank == 0 && block == 1) {" second "}"

TEST(an_old_put_still_races_after_many_that_were_completed) {
    CHECK("overwrite",
          ON_RANK_0(PUT(3) SET(0), SEE(0, CT_RELAXED) THREE_PUTS "ct_quiet();\nmore[0] = 1;"),
          .ranks = 2, .blocks = 2, .says = "line 1");
}

TEST(a_quiet_completes_an_old_put_that_an_earlier_quiet_did_not_follow) {
    CHECK("verified",
          ON_RANK_0(PUT(3) SET(0), SEE(0, CT_RELAXED) THREE_PUTS
                    "ct_quiet();" SEE(0, CT_ACQUIRE) "ct_quiet(); more[0] = 1;"),
          .ranks = 2, .blocks = 2);
}

#define AFTER_ANOTHERS_QUIET(own)                     \
    ON_RANK_0(THREE_PUTS SET(0) "ct_quiet();" SET(1), \
              SEE(0, CT_ACQUIRE) SEE(1, CT_RELAXED) own "more[0] = 1;")

TEST(a_quiet_does_not_stand_in_for_another_that_is_not_ordered_after_it) {
    CHECK("overwrite", AFTER_ANOTHERS_QUIET(""), .ranks = 2, .blocks = 2);
    CHECK("verified", AFTER_ANOTHERS_QUIET("ct_quiet();"), .ranks = 2, .blocks = 2);
}

TEST(a_fence_does_not_stand_in_for_a_quiet) {
    CHECK("overwrite", ON_RANK_0(THREE_PUTS "ct_net_fence(); more[0] = 1;", ""), .ranks = 2);
    CHECK("verified", ON_RANK_0(THREE_PUTS "ct_net_fence(); ct_quiet(); more[0] = 1;", ""),
          .ranks = 2);
}

#define THREE_ADDS_THEN(reader)                                                               \
    "if (block < 3) { data[block] = 1; ct_add(flag, 1, CT_RELEASE, CT_SYS); }\n"              \
    "if (block == 3) {" AWAIT(0, 3, CT_ACQUIRE) SET(1) "}\n"                                  \
                                                       "if (block == 4) {" SEE(1, CT_RELAXED) \
                                                           reader                             \
        "more[0] = data[0] + data[1] + data[2]; }"

TEST(a_counter_releases_all_its_adds_to_each_reader_that_acquires) {
    CHECK("stale-read", THREE_ADDS_THEN(AWAIT(0, 3, CT_RELAXED)), .blocks = 5);
    CHECK("verified", THREE_ADDS_THEN(AWAIT(0, 3, CT_ACQUIRE)), .blocks = 5);
    CHECK("verified", THREE_ADDS_THEN(AWAIT(0, 3, CT_RELAXED) AWAIT(0, 3, CT_ACQUIRE)),
          .blocks = 5);
}

TEST(one_narrow_add_still_races_after_many_wide_ones) {
    CHECK("overwrite",
          "if (block == 0) { ct_add(flag, 1, CT_RELAXED, CT_BLOCK);\n"
          "  for (int i = 0; i < 3; i++) ct_add(flag, 1, CT_RELAXED, CT_SYS);" SET(
              1) "}\n"
                 "else {" SEE(1, CT_RELAXED) "ct_add(flag, 1, CT_RELAXED, CT_SYS); }",
          .blocks = 2, .says = "line 1");
}
