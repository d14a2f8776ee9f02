/* Ranks that share one GPU, against arithmetic. On `flat`, 1 MB crosses PCIe in 2 + 40 us. */
#include "base/text.h"
#include "tests/sim/timing/harness.h"

static double time_with(const char *costs, const char *source) {
    Text text = {0};
    text_append(&text,
                "base: flat\nplacement: one-gpu\ngpus_per_node: 8\nnvlink.bandwidth: 1GB/s\n"
                "one_gpu: {host_bandwidth: 10GB/s, %s}\n",
                costs);
    const char *platform = test_file("one_gpu.yaml", text_string(&text));
    text_free(&text);
    return run_on(platform, source)->time_us;
}

TEST(one_thread_launches_for_all_ranks) {
    ASSERT_MICROSECONDS(time_with("launch: 3us, kernel_end: 5us",
                                  HOST(4, "", "ct_launch(busy, 1, 1, s, 100); ct_stream_sync(s);")),
                        4 * 3 + 100 + 5);
}

TEST(a_cuda_call_does_not_wait_for_the_driver) {
    const char *source = HOST(1, "",
                              "ct_launch(busy, 1, 1, s, 1); ct_compute(1000);"
                              "ct_stream_query(s); ct_compute(100000);");
    ASSERT_MICROSECONDS(time_with("launch: 30us", source), time_with("launch: 10us", source));
}

TEST(threads_are_made_in_turn_and_start_side_by_side) {
    const char *source = HOST(3, "CT_HOST_FUNCTION(idle) {}", "ct_join(ct_spawn(idle));");
    ASSERT_MICROSECONDS(time_with("thread_start: 50us}\ncosts: {spawn: 20us", source),
                        3 * 20 + 50 + 0.1);
}

TEST(a_streams_wait_is_launched_before_its_value_comes) {
#define WAIT_AFTER(nanoseconds)                                                 \
    HOST(1, "CT_BUFFER(go, int[1], .space = CT_PINNED);",                       \
         "ct_stream_wait_value(s, go, CT_GE, 1); ct_compute(" #nanoseconds ");" \
         "ct_store(go, 1, CT_RELEASE, CT_SYS); ct_stream_sync(s);")
    ASSERT_MICROSECONDS(time_with("launch: 5us, errand: 7us", WAIT_AFTER(2000)), 5 + 7);
    ASSERT_MICROSECONDS(time_with("launch: 5us, errand: 7us", WAIT_AFTER(50000)), 50);
}

TEST(a_warps_barrier_over_ranks_reads_each_ranks_count) {
    const char *source = KERNEL(3, "ct_sync_all();");
    ASSERT_MICROSECONDS(time_with("arrival: 2us", source), 3 * 3 * 2);
}

TEST(the_driver_changes_over_between_kernels_and_copies) {
    const char *source = HOST(1, "",
                              "ct_memcpy(pinned_mb, mb, 4); ct_memcpy(pinned_mb, mb, 4);"
                              "ct_launch(busy, 1, 1, s, 100); ct_stream_sync(s);");
    ASSERT_MICROSECONDS(time_with("dispatch: 1us, launch: 3us, changeover: 7us", source),
                        7 + 2 * (2 + 40 + 2) + 7 + 3 + 100);
}

TEST(uploads_and_downloads_share_the_bus) {
    const char *source = HOST(2, "", "ct_memcpy(me ? mb : pinned_mb, me ? pinned_mb : mb, 4);");
    ASSERT_MICROSECONDS(time_with("duplex_bandwidth: 40GB/s", source), 2 * 25 + 2);
    ASSERT_MICROSECONDS(time_with("upload: 5us", source), 40 + 2 + 5);
}

TEST(uploads_may_be_slower_than_downloads) {
    const char *costs = "upload_per_mb: 15us";
    ASSERT_MICROSECONDS(time_with(costs, HOST(1, "", "ct_memcpy(mb, pinned_mb, 8);")), 2 * 55 + 2);
    ASSERT_MICROSECONDS(time_with(costs, HOST(1, "", "ct_memcpy(pinned_mb, mb, 8);")), 2 * 40 + 2);
}

TEST(a_copy_starts_at_half_its_speed) {
    const char *source = HOST(2, "", "ct_memcpy(pinned_mb, mb, 4);");
    ASSERT_MICROSECONDS(time_with("copy_ramp: 5us", source), 2 * (40 + 5) + 2);
    ASSERT_MICROSECONDS(time_with("copy_ramp: 500us", source), 2 * (40 + 40) + 2);
}

TEST(copies_take_turns_in_each_direction) {
    ASSERT_MICROSECONDS(time_with("", HOST(3, "", "ct_memcpy(pinned_mb, mb, 4);")), 3 * 40 + 2);
    ASSERT_MICROSECONDS(
        time_with("", HOST(2, "", "ct_memcpy(me ? mb : pinned_mb, me ? pinned_mb : mb, 4);")),
        40 + 2);
}

#define MESSAGE(source, target)                            \
    HOST(2, "",                                            \
         "if (me) ct_recv(" target ", 4, 0, 0, CT_WORLD);" \
         "else ct_send(" source ", 4, 1, 0, CT_WORLD);")

TEST(a_message_is_copied_to_the_host_and_from_it) {
    ASSERT_MICROSECONDS(time_with("", MESSAGE("mb", "mb")), 2 * (40 + 2));
    ASSERT_MICROSECONDS(
        time_with("", HOST(2, "",
                           "ct_request_wait(me ? ct_irecv(mb, 4, 0, 0, CT_WORLD)"
                           "                   : ct_isend(mb, 4, 1, 0, CT_WORLD));")),
        2 * (40 + 2));
    ASSERT_MICROSECONDS(time_with("host_copy: 1us", MESSAGE("pinned_mb", "mb")), 101 + 42);
    ASSERT_MICROSECONDS(time_with("host_copy: 1us", MESSAGE("pinned_mb", "pinned_mb")), 2 * 101);
    ASSERT_MICROSECONDS(time_with("message_leg: 3us", MESSAGE("mb", "mb")), 2 * (40 + 2 + 3));
}

TEST(a_plain_access_costs_the_same_at_any_size) {
    ASSERT_MICROSECONDS(
        time_with("read: 7us", KERNEL(2, "if (!me) ct_peer(mb, 1)[0] = mb[1] + small[0];")), 2 * 7);
}

TEST(a_call_is_recorded_after_it_has_taken_effect) {
    const char *source = KERNEL(2, "if (me) { ct_wait(flag, CT_EQ, 1, CT_ACQUIRE, CT_SYS); }"
                                   "else ct_store(ct_peer(flag, 1), 1, CT_RELEASE, CT_SYS);");
    ASSERT_MICROSECONDS(
        time_with("warp_call: 10us, system_release: 2us, release: 50us, acquire: 1us", source),
        (0.1 + 2) + (0.1 + 1) + 10);
}

TEST(a_wait_checks_its_address_while_the_signal_is_still_to_come) {
    const char *source = KERNEL(2, "if (me) { ct_wait(flag, CT_EQ, 1, CT_ACQUIRE, CT_SYS); }"
                                   "else ct_store(ct_peer(flag, 1), 1, CT_RELEASE, CT_SYS);");
    ASSERT_MICROSECONDS(time_with("address_check: 10us, fetch: 3us", source),
                        (10 + 0.1) + (0.1 + 3));
}

TEST(a_nic_handles_one_post_at_a_time) {
    const char *source = KERNEL(2, "if (me) return;"
                                   "for (int i = 0; i < 5; i++) ct_put_nbi(&mb[i], mb, 4, 1);"
                                   "ct_quiet();");
    ASSERT_MICROSECONDS(time_with("nic_post: 3us", source), 5 * (3 + 20) + 4);
    ASSERT_MICROSECONDS(time_with("nic_payload: 2us, nic_signal: 9us", source), 5 * (2 + 20) + 4);
}

TEST(a_signal_alone_has_no_payload_to_handle) {
    const char *source =
        KERNEL(2, "if (!me) { ct_signal(flag, CT_SIGNAL_ADD, 1, 1); ct_quiet(); }");
    ASSERT_MICROSECONDS(
        time_with("nic_payload: 2us, nic_signal: 9us", source) - time_with("", source), 9);
}
