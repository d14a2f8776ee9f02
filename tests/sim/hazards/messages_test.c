/* MPI's rules, collectives, and host threads. */
#include "tests/sim/hazards/host_snippet.h"
#include "tests/support/test.h"

#define SEND(buffer, peer, tag) "ct_send(" buffer ", 4, " peer ", " tag ", CT_WORLD);"
#define RECV(buffer, peer, tag) "ct_recv(" buffer ", 4, " peer ", " tag ", CT_WORLD);"
#define ISEND(buffer) "ct_request request = ct_isend(" buffer ", 4, 1, 0, CT_WORLD);"
#define IRECV(buffer) "ct_request request = ct_irecv(" buffer ", 4, 0, 0, CT_WORLD);"
#define COMPLETE "ct_request_wait(request);"
#define PAIR(sender, receiver) \
    HOST("if (rank == 0) { " sender " }\nelse { " receiver " }"), .ranks = 2

TEST(mpi_knows_no_stream) {
    CHECK("stale-read", PAIR(PRODUCE_IN("data", "0") ISEND("data") COMPLETE,
                             RECV("shared", "0", "0") HOST_READS));
    CHECK("verified", PAIR(PRODUCE_IN("data", "0") "ct_stream_sync(0);" ISEND("data") COMPLETE,
                           RECV("shared", "0", "0") HOST_READS));
    CHECK("verified",
          PAIR(PRODUCE_IN(
                   "data",
                   "apart") "ct_send_enqueue(data, 4, 1, 0, CT_WORLD, apart);" PRODUCE_IN("data",
                                                                                          "apart"),
               "ct_request_wait_enqueue(ct_irecv_enqueue(data, 4, 0, 0, CT_WORLD, apart), "
               "apart);" CONSUME_IN("data", "apart")));
}

TEST(a_buffer_is_the_librarys_until_its_wait) {
    CHECK("overwrite", PAIR(ISEND("shared") "*shared = 8;" COMPLETE, RECV("shared", "0", "0")),
          .says = "call ct_request_wait");
    CHECK("stale-read",
          PAIR("*shared = 7;" SEND("shared", "1", "0"), IRECV("shared") CONSUME("apart") COMPLETE));
    CHECK("verified",
          PAIR("*shared = 7;" SEND("shared", "1", "0"),
               IRECV("shared") "while (ct_request_test(request) == CT_PENDING) {}" HOST_READS));
    CHECK("misuse", PAIR(ISEND("shared") COMPLETE COMPLETE, RECV("shared", "0", "0")),
          .says = "not open");
}

#define HEAD_TO_HEAD SEND("shared", "1 - rank", "0") RECV("paged", "1 - rank", "0")

TEST(a_send_may_wait_for_its_receive) {
    CHECK("deadlock", HOST(HEAD_TO_HEAD), .ranks = 2, .says = "wait in a cycle",
          .also_says = "post the receives first");
    CHECK("verified", HOST_WITH("CT_PROTOCOL(\"\", .sends = CT_EAGER);", HEAD_TO_HEAD), .ranks = 2,
          .says = "is eager");
}

TEST(messages_match_by_tag_and_do_not_overtake) {
    CHECK("verified",
          PAIR("for (int i = 0; i < 3; i++) ct_isend(&shared[i], (size_t)i, 1, i / 2, CT_WORLD);",
               "ct_assert(ct_bytes_of(ct_recv(paged, 4, 0, 1, CT_WORLD)) == 2, \"by tag\");"
               "for (int i = 0; i < 2; i++) ct_assert(ct_bytes_of(ct_recv(paged, 4, CT_ANY_SOURCE, "
               "CT_ANY_TAG, CT_WORLD)) == i, \"in order\");"));
    CHECK("mismatch", PAIR("ct_send(shared, 8, 1, 0, CT_WORLD);", RECV("shared", "0", "0")),
          .says = "8 bytes meets a receive of 4");
    CHECK("deadlock",
          PAIR("ct_send(shared, 4, 1, 0, ct_group_of(0, 2, 1, 1));", RECV("shared", "0", "0")));
}

/* Rank 2 can get ahead of rank 1 only if rank 1's first send returns before it is received. */
#define RELAYED(first_send)                                                                     \
    HOST("if (rank == 1) { " first_send "(shared, 4, 0, 0, CT_WORLD);" SEND(                    \
        "shared", "2",                                                                          \
        "0") " }\n"                                                                             \
             "if (rank == 2) { " RECV("shared", "1", "0")                                       \
                 SEND("shared", "0",                                                            \
                      "0") " }\n"                                                               \
                           "if (rank == 0) for (int i = 0; i < 2; i++) ct_output(\"from\", i, " \
                           "ct_source_of(ct_recv(shared, 4, CT_ANY_SOURCE, 0, CT_WORLD)));"),   \
        .ranks = 3

TEST(an_eager_send_allows_more_matches) {
    CHECK("nondeterminism", RELAYED("ct_send"));
    CHECK("verified", RELAYED("ct_ssend"));
}

TEST(collectives_compute_what_they_say) {
    CHECK(
        "verified",
        HOST("int parts[3] = {rank, 10 + rank, 20 + rank}, got[3], one = rank + 1;"
             "ct_all_reduce(got, &one, 1, CT_WORLD, CT_NO_STREAM); ct_assert(got[0] == 6, \"sum\");"
             "ct_reduce_scatter(got, parts, 1, CT_WORLD, CT_NO_STREAM); ct_assert(got[0] == 30 * "
             "rank + 3, \"scatter\");"
             "ct_all_gather(got, &one, 4, CT_WORLD, CT_NO_STREAM); ct_assert(got[2] == 3, "
             "\"gather\");"
             "ct_all_to_all(got, parts, 4, CT_WORLD, CT_NO_STREAM); ct_assert(got[2] == 10 * rank "
             "+ 2, \"exchange\");"
             "if (rank != 1) ct_broadcast(&one, 4, 2, ct_group_of(0, 2, 2, 0), CT_NO_STREAM);"
             "ct_assert(one == (rank == 1 ? 2 : 3), \"broadcast\");"),
        .ranks = 3);
    CHECK("verified",
          HOST(PRODUCE("apart") "ct_broadcast(shared, 4, 0, CT_WORLD, apart);" CONSUME("apart")),
          .ranks = 2);
    CHECK("stale-read", HOST(PRODUCE("other") "ct_all_reduce(data, shared, 1, CT_WORLD, apart);"),
          .ranks = 2);
}

TEST(a_collectives_buffers_are_in_use_until_it_is_done) {
    CHECK(
        "overwrite",
        HOST("ct_broadcast(shared, 4, 0, CT_WORLD, apart);"
             "if (rank == 1) { ct_stream_sync(apart);" SEND(
                 "paged", "0", "0") " }\n"
                                    "if (rank == 0) { " RECV("paged", "1", "0") " *shared = 8; }"),
        .ranks = 3);
}

TEST(a_broadcasts_root_need_not_wait) {
    CHECK("nondeterminism",
          HOST_WITH(
              "CT_PROTOCOL(\"\", .sends = CT_EAGER);",
              "int got = 0; if (rank == 2) " SEND(
                  "paged", "1",
                  "0") "if (rank == 1) got = ct_source_of(ct_recv(paged, 4, CT_ANY_SOURCE, 0, "
                       "CT_WORLD));"
                       "ct_broadcast(shared, 4, 0, CT_WORLD, CT_NO_STREAM); if (rank == 0) " SEND(
                           "paged", "1",
                           "0") "if (rank == 1) { " RECV("paged", "CT_ANY_SOURCE",
                                                         "0") " ct_output(\"first\", 0, got); }"),
          .ranks = 3);
}

TEST(an_unmatched_message_is_named) {
    CHECK("mismatch", PAIR(ISEND("shared"), ""), .says = "never received");
    CHECK("deadlock",
          PAIR("ct_request_wait(ct_isend(shared, 4, 1, 5, CT_WORLD));", IRECV("shared") COMPLETE),
          .says = "to rank 1 (tag 5)", .also_says = "posts a receive into shared[0] from rank 0");
    CHECK("deadlock",
          HOST("if (rank != 2 || ct_choose(2) == 0) ct_barrier(CT_WORLD, CT_NO_STREAM);"),
          .ranks = 4, .says = "never reached by rank 2", .also_says = "gives rank 2 the value 1");
}

TEST(collectives_must_agree) {
    CHECK("mismatch", HOST("ct_all_reduce(data, data, 1 + rank, CT_WORLD, apart);"), .ranks = 2,
          .says = "4 bytes meet parts of 8");
    CHECK("mismatch", PAIR("ct_barrier(CT_WORLD, CT_NO_STREAM);",
                           "ct_broadcast(data, 4, 0, CT_WORLD, CT_NO_STREAM);"));
    CHECK("deadlock", PAIR("ct_barrier(CT_WORLD, CT_NO_STREAM);", ""), .says = "never reached");
    CHECK("misuse", HOST("ct_barrier(ct_group_of(1, 1, 1, 0), CT_NO_STREAM);"), .ranks = 2,
          .says = "not in the group");
}

#define CROSSED(between)                                                                           \
    HOST("for (int i = 0; i < 2; i++) { int which = i ^ rank; ct_stream stream = which ? other : " \
         "apart;"                                                                                  \
         "ct_barrier(ct_group_of(0, 2, 1, which), stream); " between " }"),                        \
        .ranks = 2

TEST(groups_entered_in_opposite_orders_hang_only_if_something_waits) {
    CHECK("verified", CROSSED(""));
    CHECK("deadlock", CROSSED("ct_stream_sync(stream);"), .says = "4 agents wait in a cycle");
}

#define SMALL_GPU(count, body)                                                                   \
    HOST_WITH("CT_PROTOCOL(\"\", .multiprocessors = " #count ", .warps_per_multiprocessor = 2);" \
              "CT_KERNEL(persist) { ct_wait(flag, CT_EQ, 1, CT_ACQUIRE, CT_SYS); }",             \
              body),                                                                             \
        .ranks = 2
#define BEHIND_A_KERNEL(work) \
    "ct_launch(persist, 1, 1, apart);" work "ct_stream_write_value(other, flag, 1);"
#define REDUCE "ct_all_reduce(data, data, 1, CT_WORLD, other);"
#define HAND_OVER                                                                                  \
    "if (rank) ct_recv_enqueue(data, 4, 0, 0, CT_WORLD, other); else ct_send_enqueue(data, 4, 1, " \
    "0, CT_WORLD, other);"
#define TWO_GROUPS                                                                               \
    "ct_barrier(ct_group_of(0, 2, 1, rank), apart); ct_barrier(ct_group_of(0, 2, 1, 1 - rank), " \
    "other);"

TEST(enqueued_collectives_and_messages_need_a_multiprocessor) {
    CHECK("deadlock", SMALL_GPU(1, BEHIND_A_KERNEL(REDUCE)), .says = "wait in a cycle");
    CHECK("deadlock", SMALL_GPU(1, BEHIND_A_KERNEL(HAND_OVER)));
    CHECK("deadlock", SMALL_GPU(1, TWO_GROUPS));
    CHECK("verified", SMALL_GPU(2, BEHIND_A_KERNEL(REDUCE HAND_OVER)),
          .says = "fills one multiprocessor");
    CHECK("verified", SMALL_GPU(2, TWO_GROUPS), .says = "do not wait for each other");
    CHECK("verified", SMALL_GPU(1, REDUCE HAND_OVER PRODUCE("other")));
    CHECK("verified", SMALL_GPU(1, BEHIND_A_KERNEL("ct_barrier(CT_WORLD, CT_NO_STREAM);")));
}

#define BOTH(call) HOST(call), .ranks = 2

TEST(a_collectives_buffers_overlap_only_in_place) {
    CHECK("verified", BOTH("ct_all_gather(data, data + rank, 4, CT_WORLD, apart);"));
    CHECK("misuse", BOTH("ct_all_gather(data, data, 4, CT_WORLD, apart);"), .says = "not in place");
    CHECK("verified", BOTH("ct_reduce_scatter(data + rank, data, 1, CT_WORLD, apart);"));
    CHECK("verified", BOTH("ct_reduce_scatter(data, data, 1, CT_WORLD, CT_NO_STREAM);"));
    CHECK("misuse", BOTH("ct_reduce_scatter(data, data, 1, CT_WORLD, apart);"));
    CHECK("misuse", BOTH("ct_all_reduce(data + 1, data, 2, CT_WORLD, apart);"));
    CHECK("verified", BOTH("ct_all_reduce(data + 2, data, 2, CT_WORLD, apart);"));
    CHECK("misuse", BOTH("ct_all_to_all(data + 1, data, 4, CT_WORLD, apart);"));
}

#define THREADS(body)                                                                             \
    HOST_WITH("CT_BUFFER(locks, ct_mutex[2], .space = CT_HOST); CT_BUFFER(queue, ct_queue[1], "   \
              ".space = CT_HOST);"                                                                \
              "CT_HOST_FUNCTION(work, int me) { " body " }",                                      \
              "ct_thread first = ct_spawn(work, 0), second = ct_spawn(work, 1); ct_join(first); " \
              "ct_join(second); ct_output(\"result\", 0, *paged);")

TEST(a_host_that_waits_for_an_enqueued_request_follows_its_stream) {
    CHECK("verified",
          HOST(PRODUCE(
              "other") "ct_request_wait(rank ? ct_irecv_enqueue(data, 4, 0, 0, CT_WORLD, other) : "
                       "ct_isend_enqueue(data, 4, 1, 0, CT_WORLD, other));" HOST_READS),
          .ranks = 2);
}

TEST(locks_exclude_and_order) {
    CHECK("verified", THREADS("ct_lock(locks); ++*paged; ct_unlock(locks);"));
    CHECK("overwrite", THREADS("ct_lock(&locks[me]); *paged = 1; ct_unlock(&locks[me]);"));
    CHECK("nondeterminism", THREADS("ct_lock(locks); *paged = me; ct_unlock(locks);"));
    CHECK("deadlock",
          THREADS("ct_lock(&locks[me]); ct_lock(&locks[1 - me]); ct_unlock(locks); "
                  "ct_unlock(&locks[1]);"),
          .says = "one order everywhere");
    CHECK("misuse", THREADS("ct_unlock(locks);"));
    CHECK("verified", THREADS("for (int seen = 0; !seen;) { ct_lock(locks); if (me) *paged = 1; "
                              "seen = *paged; ct_unlock(locks); }"));
}

TEST(a_queue_hands_items_over_in_order) {
    CHECK("verified",
          THREADS("if (me) { *paged = 1; ct_push(queue, 4); ct_push(queue, 5); } else { "
                  "ct_assert(ct_pop(queue) == 4, \"first\"); ++*paged; }"),
          .says = "1 execution ");
    CHECK("nondeterminism",
          THREADS("if (me) ct_push(queue, 4); else *paged = (int)ct_try_pop(queue, 0);"));
    CHECK("verified", THREADS("if (me) ct_push(queue, 4); else while (!ct_try_pop(queue, 0)) {}"));
    CHECK("deadlock", THREADS("ct_pop(queue);"), .says = "stays empty");
}
