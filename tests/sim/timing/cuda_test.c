/* Host calls against arithmetic. On `flat`, 1 MB crosses PCIe in 2 + 40 us, and memory in 1 us. */
#include "tests/sim/timing/harness.h"

static const double poll_us = 0.1;
static const double dgx_call_us = 1, dgx_sync_us = 2, dgx_launch_us = 3, dgx_kernel_start_us = 2;

TEST(copies_take_pcie_or_memory_bandwidth_in_their_stream) {
    const char *source = HOST(1, "",
                              "ct_memcpy_async(mb, pinned_mb, 4, s);"
                              "ct_memcpy_async(&mb[1], mb, 4, s);"
                              "ct_memset_async(mb, 0, 12, s);"
                              "ct_memcpy_async(pinned_mb, mb, 8, s);"
                              "ct_compute(30000);"
                              "ct_stream_sync(s);");
    const Outcome *outcome = run_on("flat", source);
    ASSERT_MICROSECONDS(outcome->time_us, (2 + 40) + 1 + 3 + (2 + 80));
    CU_ASSERT_EQUAL(outcome->bytes_moved, 0);
}

TEST(a_blocking_copy_is_charged_once) {
    const char *source = HOST(1, "", "ct_memcpy(pinned_mb, mb, 4);");
    ASSERT_MICROSECONDS(run_on("flat", source)->time_us, 2 + 40);
    ASSERT_MICROSECONDS(run_on(NULL, source)->time_us, 2 * dgx_call_us + 1 + 1e6 / 63e3);
}

TEST(a_copy_from_pageable_memory_returns_before_it_crosses) {
    const char *source = HOST(1, "CT_BUFFER(pageable, int[1], .space = CT_HOST);",
                              "ct_memcpy(mb, pageable, 4);"
                              "ct_compute(30000);"
                              "ct_device_sync();");
    ASSERT_MICROSECONDS(run_on("flat", source)->time_us, 2 + 40);
}

TEST(a_copy_that_returns_early_overlaps_with_the_host) {
    const char *source = HOST(1, "",
                              "ct_memcpy(&mb[8], mb, 32);"
                              "ct_compute(5000);"
                              "ct_device_sync();");
    ASSERT_MICROSECONDS(run_on("flat", source)->time_us, 8);
}

TEST(an_event_joins_streams_at_no_cost_to_them) {
    const char *source = HOST(1, "",
                              "ct_event event = ct_event_create();"
                              "ct_launch(busy, 1, 1, s, 50);"
                              "ct_event_record(event, s);"
                              "ct_stream_wait_event(CT_DEFAULT_STREAM, event);"
                              "ct_launch(busy, 1, 1, CT_DEFAULT_STREAM, 7);"
                              "ct_event_record(event, CT_DEFAULT_STREAM);"
                              "ct_event_sync(event);");
    ASSERT_MICROSECONDS(run_on("flat", source)->time_us, 57);
    ASSERT_MICROSECONDS(run_on(NULL, source)->time_us, 2 * dgx_call_us + dgx_launch_us +
                                                           2 * dgx_kernel_start_us + 57 +
                                                           dgx_sync_us);
}

TEST(a_copy_to_a_peer_is_on_nvlink) {
    const char *source = HOST(
        2, "CT_BUFFER(far, int[1], .stands_for = 1000000);",
        "if (ct_rank() == 0) { ct_memcpy_async(ct_peer(far, 1), far, 4, s); ct_stream_sync(s); }");
    const Outcome *outcome = run_on(NULL, source);
    ASSERT_MICROSECONDS(outcome->time_us, 2 * dgx_call_us + 1e6 / 450e3 + 1 + dgx_sync_us);
    CU_ASSERT_EQUAL(outcome->bytes_moved, 1e6);
}

TEST(a_host_function_holds_its_stream) {
    const char *source = HOST(1, "CT_HOST_FUNCTION(callback) { ct_compute(7000); }",
                              "ct_launch_host(callback, s);"
                              "ct_stream_sync(s);");
    ASSERT_MICROSECONDS(run_on(NULL, source)->time_us,
                        dgx_call_us + dgx_launch_us + dgx_kernel_start_us + 10 + 7 + dgx_sync_us);
}

TEST(an_early_launch_overlaps_with_its_predecessor) {
    const char *source =
        HOST(1,
             "CT_KERNEL(first) { ct_trigger_launch(); ct_compute(10000); }"
             "CT_KERNEL(second) { ct_compute(6000); ct_wait_for_predecessor(); ct_compute(1000); }",
             "ct_launch(first, 1, 1, s);"
             "ct_launch_early(second, 1, 1, s);"
             "ct_stream_sync(s);");
    ASSERT_MICROSECONDS(run_on("flat", source)->time_us, 11);
}

TEST(threads_take_turns_under_a_lock) {
    const char *source =
        HOST(1,
             "CT_BUFFER(mutex, ct_mutex[1], .space = CT_HOST);"
             "CT_HOST_FUNCTION(hold) { ct_lock(mutex); ct_compute(5000); ct_unlock(mutex); }",
             "ct_spawn(hold);"
             "ct_spawn(hold);");
    ASSERT_MICROSECONDS(run_on("flat", source)->time_us, 2 * (poll_us + 5 + poll_us));
}

/* The loop must end at its first or second poll after `ready_us`. */
static void assert_polls_until(const char *source, double ready_us) {
    double time_us = run_on("flat", source)->time_us;
    CU_ASSERT(time_us >= ready_us - 1e-6);
    CU_ASSERT(time_us <= ready_us + 2 * poll_us + 1e-6);
}

TEST(queries_tell_the_truth_while_time_passes) {
    assert_polls_until(HOST(1, "",
                            "ct_launch(busy, 1, 1, s, 20);"
                            "while (!ct_stream_query(s)) {}"),
                       20);
    assert_polls_until(HOST(1, "",
                            "ct_event event = ct_event_create();"
                            "ct_launch(busy, 1, 1, s, 20);"
                            "ct_event_record(event, s);"
                            "for (int i = 0; !ct_event_query(event); i++) {}"),
                       20);
    run_on("flat", HOST(1, "",
                        "ct_launch(busy, 1, 1, s, 20);"
                        "ct_assert(!ct_stream_query(s), \"still busy\");"
                        "ct_compute(20000);"
                        "ct_assert(ct_stream_query(s), \"done\");"));
}

TEST(no_polling_loop_stops_the_clock) {
    assert_polls_until(HOST(2, "",
                            "if (me == 0) ct_send(mb, 4, 1, 0, CT_WORLD);"
                            "else {"
                            "    ct_request request = ct_irecv(mb, 4, 0, 0, CT_WORLD);"
                            "    while (ct_request_test(request) == CT_PENDING) {}"
                            "}"),
                       24);
    assert_polls_until(HOST(1,
                            "CT_BUFFER(queue, ct_queue[1], .space = CT_HOST);"
                            "CT_HOST_FUNCTION(late) { ct_compute(20000); ct_push(queue, 1); }",
                            "ct_spawn(late);"
                            "while (!ct_try_pop(queue, 0)) {}"),
                       20 + poll_us);
    assert_polls_until(KERNEL(2, "if (me == 0) ct_signal(flag, CT_SIGNAL_SET, 1, 1);"
                                 "else while (!ct_load(flag, CT_ACQUIRE, CT_SYS)) {}"),
                       4);
}

TEST(a_loop_that_polls_under_a_lock_lets_the_writer_in) {
    const char *source = HOST(1,
                              "CT_BUFFER(mutex, ct_mutex[1], .space = CT_HOST);"
                              "CT_BUFFER(done, int[1], .space = CT_HOST);"
                              "CT_HOST_FUNCTION(late) {"
                              "    ct_compute(20000);"
                              "    ct_lock(mutex); *done = 1; ct_unlock(mutex);"
                              "}",
                              "ct_spawn(late);"
                              "for (int seen = 0; !seen;) {"
                              "    ct_lock(mutex); seen = *done; ct_unlock(mutex);"
                              "}");
    CU_ASSERT_DOUBLE_EQUAL(run_on("flat", source)->time_us, 20.5, 0.5);
}
