#include "base/memory.h"
#include "tests/support/test.h"
#include "traces/import/cuda_calls.h"

#include <string.h>

enum { MAIN, SECOND, WATCHDOG, STREAM, SIDE };

static Workload workload;
static CudaCalls calls;

static void call(const char *name, int32_t thread, int64_t start, int64_t end,
                 int64_t correlation) {
    VECTOR_PUSH(&calls.calls, (CudaCall){.span = {start, end},
                                         .correlation = correlation,
                                         .name = name,
                                         .thread = thread,
                                         .stream = UNKNOWN});
}

static void work(const char *name, int32_t stream, int64_t start, int64_t end,
                 int64_t correlation) {
    VECTOR_PUSH(&calls.work,
                (CudaWork){.run = {start, end},
                           .correlation = correlation,
                           .name = name,
                           .stream = stream,
                           .is_pageable = strstr(name, "pageable"),
                           .kind = strstr(name, "copy") ? ACTIVITY_COPY : ACTIVITY_KERNEL});
}

static void translate(bool keeps_idle_queries) {
    workload_free(&workload);
    for (char name[] = "0"; *name <= '0' + SIDE; ++*name)
        workload_lane(&workload, 0, *name < '0' + STREAM ? LANE_THREAD : LANE_STREAM, 0, name);
    CudaTags tags = {0};
    cuda_calls_translate(&calls, (CudaRank){.keeps_idle_queries = keeps_idle_queries}, &workload,
                         &tags);
    VECTOR_FREE(&tags);
}

/* Each activity, then "@" and its call's start, "/" and its stream, "#" and its event, "!" if it
 * blocks. */
static const char *outline(bool keeps_idle_queries) {
    static Text text;
    translate(keeps_idle_queries);
    text_clear(&text);
    for (size_t i = 0; i < workload.activities.count; i++) {
        const Activity *activity = &workload.activities.items[i];
        bool runs = activity_kind_runs(activity->kind);
        text_append(&text, "%s%s", i ? " " : "",
                    runs ? activity->name : activity_kind_names.names[activity->kind]);
        if (activity->thread != NONE)
            text_append(&text, "@%d", (int)activity->call.start_ns);
        if (!runs && activity->stream >= 0)
            text_append(&text, "/%d", activity->stream);
        if (!runs && activity->amount != UNKNOWN)
            text_append(&text, "#%d", (int)activity->amount);
        text_append(&text, "%s", activity->blocks ? "!" : "");
    }
    return text_string(&text);
}

TEST(names_are_known_in_every_api) {
    CU_ASSERT_EQUAL(cuda_call_meaning("cudaEventRecord_ptsz_v7000").kind, ACTIVITY_RECORD);
    CU_ASSERT_EQUAL(cuda_call_meaning("cuStreamWaitEvent").kind, ACTIVITY_WAIT);
    CU_ASSERT_EQUAL(cuda_call_meaning("hipStreamSynchronize_spt").kind, ACTIVITY_SYNC_STREAM);
    CU_ASSERT_EQUAL(cuda_call_meaning("cuCtxSynchronize_v2").kind, ACTIVITY_SYNC_DEVICE);
    CU_ASSERT_EQUAL(cuda_call_meaning("cudaGraphEventRecordNodeSetEvent").kind,
                    ACTIVITY_KIND_COUNT);
    CU_ASSERT(cuda_call_matters("INVALID"));
    CU_ASSERT_FALSE(cuda_call_matters("cudaDeviceGetAttribute"));
}

TEST(a_driver_call_in_a_runtime_call_counts_once) {
    call("cuLaunchKernel", MAIN, 11, 15, 2);
    call("cudaLaunchKernel", MAIN, 10, 20, 1);
    call("cudaMalloc", MAIN, 21, 22, 3);
    call("cudaStreamSynchronize", MAIN, 30, 50, 4);
    call("cuStreamSynchronize", MAIN, 31, 49, 4);
    work("k", STREAM, 25, 40, 2);
    ASSERT_TEXT(outline(false), "k@10 sync_stream@30");
}

TEST(a_graph_shares_its_call_and_work_without_a_call_stays) {
    call("cudaDeviceSynchronize", MAIN, 1, 9, 7);
    call("cudaGraphLaunch", MAIN, 10, 20, 8);
    work("c", STREAM, 50, 60, 8);
    work("b", SIDE, 40, 60, 8);
    work("a", STREAM, 30, 40, 8);
    work("early", STREAM, 5, 8, 3);
    work("stray", STREAM, 42, 43, UNKNOWN);
    ASSERT_TEXT(outline(false), "early sync_device@1 a@10 b@10 stray c@10");
}

TEST(copies_and_frees_block_only_where_the_times_agree) {
    call("cudaMemcpy", MAIN, 10, 20, 1);
    work("copy", STREAM, 12, 18, 1);
    call("cudaMemcpyAsync", MAIN, 20, 30, 2);
    work("copy", STREAM, 22, 28, 2);
    call("cudaMemcpyAsync", MAIN, 30, 40, 3);
    work("pageable-copy", STREAM, 32, 38, 3);
    call("cudaMemcpyAsync", MAIN, 40, 50, 4);
    work("pageable-copy", STREAM, 45, 70, 4);
    call("cudaFree", MAIN, 51, 52, 5);
    call("cudaFree", MAIN, 60, 71, 6);
    ASSERT_TEXT(outline(false),
                "copy@10! copy@20 pageable-copy@30! pageable-copy@40 sync_device@60");
}

TEST(sync_records_name_streams_and_events) {
    call("cudaEventRecord", MAIN, 10, 11, 1);
    call("cudaStreamWaitEvent", MAIN, 20, 21, 2);
    VECTOR_PUSH(&calls.syncs, (CudaSync){2, SIDE, STREAM, 1, UNKNOWN});
    call("cudaEventSynchronize", MAIN, 30, 31, 4); /* its record call was left out */
    VECTOR_PUSH(&calls.syncs, (CudaSync){4, UNKNOWN, SIDE, 3, UNKNOWN});
    call("cudaStreamWaitEvent", MAIN, 40, 41, 5);
    ASSERT_TEXT(outline(false), "record@10/3#0 wait@20/4#0 record/4#2 sync_event@30#2 wait@40");
}

TEST(an_event_stands_for_its_latest_record) {
    for (int64_t i = 0; i < 5; i++) {
        call(i % 2 ? "cudaEventRecord" : "cudaStreamWaitEvent", MAIN, i, i, i);
        VECTOR_PUSH(&calls.syncs, (CudaSync){i, i % 2 ? STREAM : SIDE, UNKNOWN, UNKNOWN, 9});
    }
    ASSERT_TEXT(outline(false), "wait@0/4 record@1/3#1 wait@2/4#1 record@3/3#3 wait@4/4#3");
}

TEST(captured_and_internal_waits_are_dropped) {
    call("cudaStreamBeginCapture", MAIN, 1, 2, 1);
    call("cudaStreamWaitEvent", MAIN, 3, 4, 2);
    call("cudaStreamEndCapture", MAIN, 5, 6, 3);
    call("cudaStreamWaitEvent", MAIN, 7, 8, 4);
    VECTOR_LAST(&calls.calls)->is_internal = true;
    call("cudaStreamWaitEvent", MAIN, 9, 10, 5);
    ASSERT_TEXT(outline(false), "wait@9");
}

TEST(queries_collapse_and_a_watchdogs_are_dropped) {
    for (int keeps = 0; keeps < 2; keeps++) {
        call("cudaLaunchKernel", MAIN, 1, 2, 1);
        work("k", STREAM, 3, 4, 1);
        for (int64_t i = 2; i < 8; i++)
            call("cudaEventQuery", i < 5 ? MAIN : WATCHDOG, 10 * i, 10 * i + 1, i);
        ASSERT_TEXT(outline(keeps), keeps ? "k@1 query@20 query@50" : "k@1 query@20");
        CU_ASSERT_EQUAL(workload.activities.items[1].call.end_ns, 41);
    }
}

TEST(a_stream_orders_the_calls_of_two_threads) {
    call("cudaLaunchKernel", MAIN, 10, 30, 1);
    call("cudaLaunchKernel", SECOND, 15, 20, 2);
    work("late", STREAM, 50, 60, 1);
    work("early", STREAM, 40, 50, 2);
    ASSERT_TEXT(outline(false), "early@15 late@10");
}

TEST(threads_and_streams_keep_their_order_whatever_the_times) {
    enum { COUNT = 40 };
    for (uint64_t seed = 0, draw = 0; seed < 500; seed++) {
        for (int64_t i = 0; i < COUNT; i++) {
            int64_t start = 100 * i + (int64_t)(mix_bits(++draw) % (50 + 2 * seed));
            if (mix_bits(++draw) % 8)
                call("cudaLaunchKernel", (int32_t)(mix_bits(++draw) % 3), 100 * i, 100 * i + 50, i);
            work("k", STREAM + (int32_t)(mix_bits(++draw) % 2), start, start + 1, i);
        }
        translate(false);
        CU_ASSERT_EQUAL(workload.activities.count, COUNT);
        int64_t latest[SIDE + 1] = {0};
        for (size_t i = 0; i < workload.activities.count; i++) {
            const Activity *activity = &workload.activities.items[i];
            CU_ASSERT(activity->run.start_ns >= latest[activity->stream]);
            latest[activity->stream] = activity->run.start_ns;
            if (activity->thread == NONE)
                continue;
            CU_ASSERT(activity->call.start_ns >= latest[activity->thread]);
            latest[activity->thread] = activity->call.start_ns;
        }
    }
}
