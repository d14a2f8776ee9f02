#include "tests/sim/hazards/host_snippet.h"
#include "tests/support/test.h"

TEST(kernels_are_ordered_by_their_stream) {
    CHECK("verified", HOST(PRODUCE("apart") CONSUME("apart")));
    CHECK("stale-read", HOST(PRODUCE("blocking") CONSUME("other")), .says = "two streams");
    CHECK("verified", HOST(PRODUCE("blocking") "ct_stream_sync(blocking);" CONSUME("other")));
}

TEST(the_default_stream_orders_blocking_streams_only) {
    CHECK("verified", HOST(PRODUCE("blocking") CONSUME("CT_DEFAULT_STREAM")));
    CHECK("verified", HOST(PRODUCE("CT_DEFAULT_STREAM") CONSUME("blocking")));
    CHECK("stale-read", HOST(PRODUCE("apart") CONSUME("CT_DEFAULT_STREAM")));
    CHECK("stale-read", HOST(PRODUCE("CT_DEFAULT_STREAM") CONSUME("apart")));
}

TEST(the_host_needs_a_sync_to_see_a_kernels_writes) {
    CHECK("stale-read", HOST(PRODUCE("apart") "ct_assert(*shared == 7, \"7\");"),
          .says = "synchronise the stream");
    CHECK("stale-read",
          HOST(PRODUCE("apart") "ct_stream_sync(other); ct_assert(*shared == 7, \"7\");"));
    CHECK("verified", HOST(PRODUCE("apart") "ct_device_sync(); ct_assert(*shared == 7, \"7\");"));
    CHECK("verified", HOST("*shared = 7;" CONSUME("apart")));
    CHECK("overwrite", HOST("*shared = 7;" CONSUME("apart") "\n*shared = 8;"));
}

TEST(an_event_wait_binds_to_the_record_before_it) {
    CHECK("verified",
          HOST(PRODUCE("apart") "ct_event_record(event, apart); ct_stream_wait_event(other, "
                                "event);" CONSUME("other")));
    CHECK("stale-read", HOST("ct_event_record(event, apart);" PRODUCE(
                            "apart") "ct_stream_wait_event(other, event);" CONSUME("other")));
    CHECK("stale-read", HOST(PRODUCE("apart") "ct_stream_wait_event(other, event); "
                                              "ct_event_record(event, apart);" CONSUME("other")));
    CHECK("verified",
          HOST(PRODUCE("apart") "ct_event_record(event, apart); ct_event_sync(event);" HOST_READS));
}

TEST(a_query_may_fail_and_orders_when_it_succeeds) {
    CHECK("verified", HOST(PRODUCE("apart") "if (ct_stream_query(apart)) " HOST_READS));
    CHECK("stale-read", HOST(PRODUCE("apart") "ct_stream_query(apart);" HOST_READS));
    CHECK("verified", HOST(PRODUCE("apart") "ct_event_record(event, apart); while "
                                            "(!ct_event_query(event)) {}" HOST_READS));
    CHECK("verified",
          HOST(PRODUCE("apart") "ct_device_sync(); ct_assert(ct_stream_query(apart), \"done\");"));
}

TEST(a_query_of_the_unused_default_stream_covers_the_blocking_streams) {
    CHECK("verified",
          HOST(PRODUCE("blocking") "if (ct_stream_query(CT_DEFAULT_STREAM)) " HOST_READS));
    CHECK("assertion",
          HOST(PRODUCE("blocking") "ct_assert(ct_stream_query(CT_DEFAULT_STREAM), \"done\");"));
}

TEST(copies_return_by_cudas_rules) {
    CHECK("verified",
          HOST(PRODUCE_IN(
              "data",
              "blocking") "int local; ct_memcpy(&local, data, 4); ct_assert(local == 7, \"7\");"));
    CHECK("stale-read", HOST(PRODUCE_IN("data", "apart") "ct_memcpy(shared, data, 4);" HOST_READS));
    CHECK("verified", HOST("*shared = 7; ct_memcpy(data, shared, 4);" CONSUME_IN("data", "apart")));
    CHECK("stale-read", HOST("*paged = 7; ct_memcpy(data, paged, 4);" CONSUME_IN("data", "apart")));
    CHECK("verified",
          HOST("*paged = 7; ct_memcpy(data, paged, 4); *paged = 8;" CONSUME_IN("data", "other")));
    CHECK("stale-read",
          HOST(PRODUCE_IN("more", "0") "ct_device_sync(); ct_memcpy(data, more, 4);" CONSUME_IN(
              "data", "apart")));
    CHECK("overwrite", HOST("ct_memset(data, 0, 4);" PRODUCE_IN("data", "apart")));
    CHECK("verified", HOST("ct_memset(shared, 0, 4);" PRODUCE("apart")));
    CHECK("overwrite", HOST("*shared = 7; ct_memcpy_async(data, shared, 4, apart); *shared = 8;"));
    CHECK("verified", HOST("*paged = 7; ct_memcpy_async(shared, paged, 4, apart);" HOST_READS));
    CHECK("misuse", HOST(PRODUCE_IN("paged", "0")), .says = "pageable");
}

#define BY_VALUE                                                    \
    "ct_stream_wait_value(other, flag, CT_GE, 1);" CONSUME("other") \
        PRODUCE("apart") "ct_stream_write_value(apart, flag, 1);"

TEST(streams_can_wait_for_a_value_unless_they_are_serialised) {
    CHECK("verified", HOST(BY_VALUE), .says = "side by side");
    CHECK("deadlock", HOST_WITH("CT_PROTOCOL(\"\", .serial_streams = true);", BY_VALUE),
          .says = "one after the other");
}

TEST(a_host_function_runs_in_stream_order_and_stays_out_of_cuda) {
    CHECK("verified", HOST_WITH("CT_HOST_FUNCTION(look) { " HOST_READS " }",
                                PRODUCE("apart") "ct_launch_host(look, apart);" PRODUCE("apart")));
    CHECK("misuse",
          HOST_WITH("CT_HOST_FUNCTION(sync) { ct_device_sync(); }", "ct_launch_host(sync, apart);"),
          .says = "is a CUDA call");
    CHECK("misuse",
          HOST_WITH("CT_HOST_FUNCTION(send) { ct_send(data, 4, 0, 0, CT_WORLD); }",
                    "ct_launch_host(send, apart);"),
          .says = "device memory");
}

#define FORKED(rejoin)                                                                         \
    "ct_begin_capture(apart);" PRODUCE("apart") "ct_event_record(event, apart); "              \
                                                "ct_stream_wait_event(other, event);" CONSUME( \
                                                    "other") rejoin                            \
        "ct_graph graph = ct_end_capture(apart); ct_graph_launch(graph, apart); "              \
        "ct_graph_launch(graph, blocking);"

TEST(a_graph_replays_what_was_captured) {
    CHECK("assertion", HOST("ct_begin_capture(apart);" PRODUCE(
                           "apart") "ct_end_capture(apart); ct_device_sync();" HOST_READS));
    CHECK("verified",
          HOST(FORKED("ct_event_record(event, other); ct_stream_wait_event(apart, event);")));
    CHECK("misuse", HOST(FORKED("")), .says = "not waited for");
    CHECK("misuse", HOST("ct_begin_capture(apart); ct_stream_sync(apart);"),
          .says = "being captured");
    CHECK("misuse", HOST("ct_begin_capture(0);"), .says = "default stream");
}

#define EARLY(first, second)                                                                    \
    HOST_WITH("CT_KERNEL(first) { ct_trigger_launch(); " first " } CT_KERNEL(second) { " second \
              " }",                                                                             \
              "ct_launch(first, 1, 1, apart); ct_launch_early(second, 1, 1, apart); "           \
              "ct_stream_sync(apart);" HOST_READS)

TEST(an_early_kernel_is_ordered_only_from_its_wait) {
    CHECK("verified", EARLY("*data = 7;", "ct_wait_for_predecessor(); *shared = *data;"));
    CHECK("stale-read", EARLY("*data = 7;", "*shared = *data; ct_wait_for_predecessor();"),
          .says = "launched early");
    CHECK("overwrite", EARLY("*shared = 7 + *data;", "*data = 1;"));
}

#define AROUND(between, body)                                                                  \
    HOST_WITH("CT_KERNEL(first) { ct_trigger_launch(); *data = 7; } CT_KERNEL(second) { " body \
              " }",                                                                            \
              "ct_event joined = ct_event_create();" between)
#define FIRST "ct_launch(first, 1, 1, apart);"
#define SECOND "ct_launch_early(second, 1, 1, apart);"
#define RECORD "ct_event_record(event, apart);"
#define JOIN "ct_event_record(joined, other); ct_stream_wait_event(apart, joined);"

TEST(an_event_between_two_kernels_does_not_cancel_the_early_launch) {
    CHECK("stale-read", AROUND(FIRST RECORD SECOND, "*more = *data;"));
    CHECK("stale-read",
          AROUND(FIRST "ct_stream_wait_event(apart, event);" SECOND, "*more = *data;"));
    CHECK("stale-read", AROUND(FIRST PRODUCE("other") JOIN SECOND, "*more = *data;"));
    CHECK("verified", AROUND(FIRST PRODUCE("other") JOIN RECORD SECOND, HOST_READS));
    CHECK("verified", AROUND(FIRST RECORD SECOND, "ct_wait_for_predecessor(); *more = *data;"));
    CHECK("verified",
          AROUND(FIRST "ct_memset_async(flag, 0, 4, apart);" RECORD SECOND, "*more = *data;"));
    CHECK("stale-read", AROUND("ct_begin_capture(apart);" FIRST RECORD SECOND
                               "ct_graph_launch(ct_end_capture(apart), apart);",
                               "*more = *data;"));
}

#define CHAIN(blocks, warps, middle, last)                                                       \
    HOST_WITH("CT_KERNEL(first) { ct_trigger_launch(); *data = 7; } CT_KERNEL(middle) { " middle \
              " } CT_KERNEL(last) { " last " }",                                                 \
              FIRST "ct_launch_early(middle, " #blocks ", " #warps                               \
                    ", apart); ct_launch_early(last, 1, 1, apart);")
#define AWAIT "ct_wait_for_predecessor();"
#define TRIGGER "ct_trigger_launch();"
#define PREFETCH "*more = *data;"

TEST(a_trigger_after_the_wait_passes_the_predecessor_on) {
    CHECK("verified", CHAIN(1, 1, AWAIT TRIGGER, PREFETCH));
    CHECK("verified", CHAIN(1, 2, AWAIT TRIGGER, PREFETCH));
    CHECK("verified", CHAIN(1, 2, "if (ct_warp()) " AWAIT, PREFETCH));
    CHECK("verified", CHAIN(2, 1, "if (ct_block()) " AWAIT TRIGGER, PREFETCH));
    CHECK("stale-read", CHAIN(1, 1, TRIGGER AWAIT, PREFETCH));
    CHECK("stale-read", CHAIN(1, 1, "", PREFETCH));
    CHECK("stale-read", CHAIN(1, 1, AWAIT "*shared = 7;" TRIGGER, HOST_READS));
    CHECK("stale-read",
          CHAIN(1, 2,
                "if (ct_warp()) for (int i = 0; i < 40; i++) ct_compute(1); else " AWAIT TRIGGER,
                PREFETCH));
}

TEST(the_verdict_says_that_an_early_kernel_ends_after_its_predecessor) {
    CHECK("verified", CHAIN(1, 1, TRIGGER, AWAIT PREFETCH),
          .says = "counts as ended only after it");
}

#define REUSED(before_free)                                                                      \
    HOST_WITH("CT_BUFFER(pool, int[1][2]);",                                                     \
              "int *block = ct_alloc(pool, other);" PRODUCE_IN(                                  \
                  "block", "other") "ct_device_sync();" CONSUME_IN("block", "apart") before_free \
              " ct_free(block); ct_launch(produce, 1, 1, other, ct_alloc(pool, other), 8);")

TEST(the_allocator_reuses_a_block_in_stream_order) {
    CHECK("overwrite", REUSED(""), .says = "call ct_record_stream");
    CHECK("verified", REUSED("ct_record_stream(block, apart);"));
    CHECK("misuse", REUSED("ct_free(block);"), .says = "use after free");
    CHECK("misuse", REUSED("ct_alloc(pool, other);"), .says = "every block");
}

TEST(a_recorded_block_comes_back_even_if_the_pool_has_others) {
    CHECK("overwrite",
          HOST_WITH(
              "CT_BUFFER(pool, int[3][2]);",
              "int *block = ct_alloc(pool, other);" PRODUCE_IN(
                  "block", "other") "ct_device_sync();" CONSUME_IN("block", "apart")
                  CONSUME_IN(
                      "block",
                      "blocking") "ct_record_stream(block, blocking); ct_free(block);"
                                  "ct_launch(produce, 1, 1, other, ct_alloc(pool, other), 8);"));
}

#define ONE_BLOCK(options, body)                                                                \
    HOST_WITH("CT_BUFFER(pool, int[1][2]" options                                               \
              "); CT_KERNEL(count, int *word) { ct_add(word, 1, CT_RELAXED, CT_GPU); }"         \
              "CT_KERNEL(raise, int *word) { ct_store(word, 7, CT_RELAXED, CT_GPU); }"          \
              "CT_KERNEL(look, int *word) { ct_assert(ct_load(word, CT_RELAXED, CT_GPU) == 7, " \
              "\"7\"); }",                                                                      \
              "int *block = ct_alloc(pool, apart);" body)
#define AGAIN(stream) "ct_free(block); block = ct_alloc(pool, " stream ");"
#define ON_BLOCK(kernel, stream) "ct_launch(" kernel ", 1, 1, " stream ", block);"

TEST(waiting_for_a_block_orders_only_that_block) {
    CHECK("stale-read", ONE_BLOCK("", PRODUCE("apart") AGAIN("other") CONSUME("other")));
    CHECK("stale-read", ONE_BLOCK("", PRODUCE("other") "ct_record_stream(block, other);" AGAIN(
                                          "apart") HOST_READS));
    CHECK("verified",
          ONE_BLOCK("", PRODUCE_IN("block", "apart") AGAIN("other") PRODUCE_IN("block", "other")),
          .says = "ran out of blocks");
    CHECK("verified", ONE_BLOCK("", PRODUCE_IN("block", "apart") AGAIN("other") AGAIN("blocking")
                                        PRODUCE_IN("block", "blocking")));
    CHECK("verified", ONE_BLOCK("", ON_BLOCK("raise", "apart") ON_BLOCK("look", "apart")
                                        AGAIN("other") PRODUCE_IN("block", "other")));
    CHECK("verified", ONE_BLOCK("", ON_BLOCK("count", "apart") AGAIN("other")
                                        ON_BLOCK("raise", "other") ON_BLOCK("look", "other")));
}

#define FILLED PRODUCE_IN("block", "apart")
#define EMPTY(body) ONE_BLOCK(", .uninitialized = true", FILLED body)

TEST(a_recycled_block_is_uninitialized_again) {
    CHECK("uninitialized", EMPTY(AGAIN("apart") CONSUME_IN("block", "apart")));
    CHECK("uninitialized", EMPTY(AGAIN("other") CONSUME_IN("block", "other")));
    CHECK("uninitialized", EMPTY(AGAIN("apart") ON_BLOCK("count", "apart")));
    CHECK("uninitialized",
          EMPTY(AGAIN("apart") PRODUCE_IN("block + 1", "apart") CONSUME_IN("block", "apart")));
    CHECK("verified",
          EMPTY(AGAIN("apart") PRODUCE_IN("block", "apart") CONSUME_IN("block", "apart")));
    CHECK("verified", EMPTY(AGAIN("apart") ON_BLOCK("raise", "apart") ON_BLOCK("look", "apart")));
}

#define HELD_UNTIL_AFTER(call)                                                         \
    "ct_stream_wait_value(apart, shared, CT_EQ, 1);" CONSUME_IN("block", "apart") call \
        "ct_store(shared, 1, CT_RELEASE, CT_SYS);"

TEST(work_that_was_queued_before_the_free_still_has_its_data) {
    CHECK("verified", EMPTY(HELD_UNTIL_AFTER(AGAIN("apart"))));
    CHECK("uninitialized", EMPTY(HELD_UNTIL_AFTER(AGAIN("apart")) CONSUME_IN("block", "apart")));
}

#define WITH_GRAPH(blocks, before, during, after)                    \
    HOST_WITH("CT_BUFFER(pool, int[" #blocks "][2]);",               \
              "int *block;" before "ct_begin_capture(apart);" during \
              "ct_graph graph = ct_end_capture(apart);" after "ct_graph_launch(graph, other);")
#define TAKE "block = ct_alloc(pool, apart);"
#define FILL PRODUCE_IN("block", "apart")
#define DROP "ct_free(block);"

TEST(a_graph_must_not_outlive_a_block_from_before_its_capture) {
    CHECK("verified", WITH_GRAPH(1, TAKE, FILL, ""), .says = "relaxed mode");
    CHECK("misuse", WITH_GRAPH(1, TAKE, FILL, DROP), .says = "the graph names a block");
    CHECK("misuse", WITH_GRAPH(1, TAKE, FILL DROP, ""));
    CHECK("misuse", WITH_GRAPH(1, TAKE, "ct_memset_async(block, 0, 4, apart);", DROP TAKE));
    CHECK("verified", WITH_GRAPH(1, TAKE, PRODUCE("apart"), DROP));
}

TEST(a_graph_keeps_the_blocks_of_its_capture) {
    CHECK("verified", WITH_GRAPH(2, "", TAKE FILL DROP, TAKE FILL));
    CHECK("verified", WITH_GRAPH(1, "", TAKE FILL DROP TAKE FILL DROP, ""));
    CHECK("verified", WITH_GRAPH(1, TAKE FILL DROP, TAKE FILL DROP, ""));
    CHECK("misuse", WITH_GRAPH(1, "", TAKE FILL DROP, TAKE), .says = "kept for a graph");
}

TEST(a_copy_must_not_overlap_itself) {
    CHECK("misuse", HOST("ct_memcpy_async(data + 1, data, 8, apart);"), .says = "overlap");
    CHECK("misuse", HOST("int local[3] = {0}; ct_memcpy(local, local + 1, 8);"), .says = "overlap");
    CHECK("verified", HOST("ct_memcpy_async(data + 2, data, 8, apart);"));
}

#define TO_PEER(copy, wait)                                       \
    HOST("if (rank == 0) {" PRODUCE_IN("more", "apart") copy      \
         "ct_stream_write_value(apart, ct_peer(flag, 1), 1); }\n" \
         "else { " wait CONSUME_IN("data", "apart") "}"),         \
        .ranks = 2
#define PUSH(stream) "ct_memcpy_async(ct_peer(data, 1), more, 4, " stream ");"
#define ARRIVED "ct_stream_wait_value(apart, flag, CT_EQ, 1);"

TEST(copies_and_stream_values_reach_a_peer) {
    CHECK("verified", TO_PEER(PUSH("apart"), ARRIVED));
    CHECK("verified", TO_PEER("", ARRIVED "ct_memcpy_async(data, ct_peer(more, 0), 4, apart);"));
    CHECK("verified", TO_PEER(PUSH("apart") "ct_stream_write_value(apart, flag, 1);",
                              "ct_stream_wait_value(apart, ct_peer(flag, 0), CT_EQ, 1);"));
    CHECK("stale-read", TO_PEER("ct_stream_sync(apart);" PUSH("other"), ARRIVED));
    CHECK("misuse", TO_PEER("ct_memcpy_async(ct_peer(shared, 1), more, 4, apart);", ARRIVED),
          .says = "copies more[0] to shared[0] on rank 1");
}

#define BULK_STORE(wait)                                                                           \
    HOST_WITH("CT_KERNEL(store) { *more = 7; ct_proxy_fence(); ct_bulk_copy(data, more, 4); " wait \
              " }",                                                                                \
              "ct_launch(store, 1, 1, apart);" CONSUME_IN("data", "apart"))

TEST(a_kernels_end_passes_on_only_the_bulk_copies_that_were_waited_for) {
    CHECK("verified", BULK_STORE("ct_bulk_wait();"));
    CHECK("stale-read", BULK_STORE(""), .says = "ct_bulk_wait");
}

TEST(captures_follow_cudas_rules_for_other_work) {
    CHECK("misuse", HOST("ct_begin_capture(blocking);" PRODUCE("0")),
          .says = "default stream is used");
    CHECK(
        "verified",
        HOST(
            "shared[1] = 7; ct_begin_capture(apart); ct_memcpy_async(shared, &shared[1], 4, apart);"
            "ct_graph_launch(ct_end_capture(apart), apart); ct_stream_sync(apart);" HOST_READS));
}

/* Another thread can still launch the graph, and the misuse would then count twice. */
TEST(a_refused_wait_leaves_no_node_in_the_graph) {
    CHECK(
        "misuse",
        HOST_WITH("CT_HOST_FUNCTION(stray, ct_stream stream) {"
                  "ct_store(shared, 1, CT_RELEASE, CT_SYS); ct_request_wait_enqueue(5, stream); }",
                  "ct_begin_capture(apart); ct_spawn(stray, apart);"
                  "ct_wait(shared, CT_EQ, 1, CT_ACQUIRE, CT_SYS); ct_compute(1);\n"
                  "ct_graph_launch(ct_end_capture(apart), apart);"),
        .says = "did not make rank 0 thread 1");
}

#define RESIDENT(count)                                                                         \
    "CT_PROTOCOL(\"\", .multiprocessors = " #count ", .warps_per_multiprocessor = 1);\n"        \
    "CT_KERNEL(k) { if (ct_block() == 0) ct_store(flag, 1, CT_RELAXED, CT_GPU); ct_wait(flag, " \
    "CT_EQ, 1, CT_RELAXED, CT_GPU); }\n"                                                        \
    "CT_MAIN() { ct_launch(k, 3, 1, 0); }"

TEST(blocks_start_in_any_order_and_are_never_evicted) {
    CHECK("verified", RESIDENT(3));
    CHECK("deadlock", RESIDENT(2), .says = "a block never starts");
}
