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

TEST(captures_follow_cudas_rules_for_other_work) {
    CHECK("misuse", HOST("ct_begin_capture(blocking);" PRODUCE("0")),
          .says = "default stream is used");
    CHECK(
        "verified",
        HOST(
            "shared[1] = 7; ct_begin_capture(apart); ct_memcpy_async(shared, &shared[1], 4, apart);"
            "ct_graph_launch(ct_end_capture(apart), apart); ct_stream_sync(apart);" HOST_READS));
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
