/* The grammar of what-ifs, and what each does to a protocol on `flat`. */
#include "base/memory.h"
#include "tests/sim/timing/harness.h"

#include <math.h>

/* Such as "compute=2x jitter=5%". */
static bool read_changes(WhatIf *what_if, const char *changes, Error *error) {
    char words[256];
    (void)snprintf(words, sizeof words, "%s", changes);
    char *position = NULL;
    for (char *name = strtok_r(words, "=", &position); name; name = strtok_r(NULL, "=", &position))
        if (!what_if_add(what_if, name, strtok_r(NULL, " ", &position), error))
            return false;
    return true;
}

TEST(changes_are_described_as_they_were_understood) {
    const char *const cases[][2] = {
        {"bandwidth=2 bandwidth=0.5x", "bandwidth 0.5x"},
        {"latency=2x latency=+5us", "latency 2x, latency +5 us"},
        {"kernel=at::gemm:2x kernel:at::gemm=3x", "kernel at::gemm at 3x"},
        {"rank:3=0.5x link=3:0.5x", "links of rank 3 at 0.5x, rank 3 at 0.5x"},
        {"delay=3:1ms delay=3:20ms", "rank 3 delayed by 20 ms"},
        {"delay:cleaner@0=5us", "cleaner on rank 0 delayed by 5 us"},
        {"delay=a.c:40@2:0", "a.c:40 on rank 2 delayed by 0 s"},
        {"jitter=5%:7 ranks=64", "64 ranks, jitter 5% with seed 7"},
        {"jitter=0", "jitter 0"},
        {"platform.nic.latency=2us algorithm=tree", "nic.latency 2us, tree collectives"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        WhatIf what_if = {0};
        WhatIf copy = {0};
        Text text = {0};
        CU_ASSERT(read_changes(&what_if, cases[i][0], &(Error){0}));
        what_if_add_all(&copy, &what_if);
        what_if_free(&what_if);
        what_if_describe(&copy, &text);
        ASSERT_TEXT(text_string(&text), cases[i][1]);
        what_if_free(&copy);
        text_free(&text);
    }
}

TEST(a_change_replaces_only_one_for_the_same_thing_even_if_either_is_zero) {
    static const struct {
        const char *name, *value;
        int thing;
    } changes[] = {{"bandwidth", "2x", 0},
                   {"bandwidth", "1", 0},
                   {"jitter", "0%", 1},
                   {"jitter", "5%:7", 1},
                   {"latency", "2x", 2},
                   {"latency", "+0us", 3},
                   {"latency", "+5us", 3},
                   {"delay", "3:0", 4},
                   {"delay:3", "1ms", 4},
                   {"delay", "2:1ms", 5},
                   {"delay", "f@3:1ms", 6},
                   {"rank", "3:2x", 7},
                   {"link", "3:2x", 8},
                   {"link", "nic3:2x", 9},
                   {"kernel", "f:2x", 10},
                   {"kernel", "g:2x", 11},
                   {"platform", "flat", 12},
                   {"platform.nic.latency", "2us", 13},
                   {"platform.gpus_per_node", "2", 14},
                   {"platform.gpus-per-node", "4", 14}};
    for (size_t i = 0; i < COUNT_OF(changes); i++)
        for (size_t j = 0; j < COUNT_OF(changes); j++)
            CU_ASSERT_EQUAL(what_if_replaces(changes[i].name, changes[i].value, changes[j].name,
                                             changes[j].value),
                            changes[i].thing == changes[j].thing);
    CU_ASSERT_FALSE(what_if_replaces("bandwidth", "2x", "bandwidth", "fast"));
    CU_ASSERT_FALSE(what_if_replaces("bandwidth", "fast", "bandwidth", "2x"));
}

TEST(malformed_changes_are_refused) {
    const char *const cases[] = {
        "bandwidth=0x10", "bandwidth=400Gbps", "latency=5us",   "latency=+5",  "algorithm=star",
        "kernel=gemm",    "kernel=:2x",        "rank=a:2x",     "rank=-1:2x",  "rank=9999999999:2x",
        "link=3",         "jitter=5",          "jitter=101%",   "jitter=5%:x", "ranks=0",
        "ranks=1e9",      "delay=-1:5us",      "delay=f@x:5us", "delay=f:5",   "delay=:5us",
        "speed=2x"};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        WhatIf what_if = {0};
        Error error = {0};
        CU_ASSERT(!read_changes(&what_if, cases[i], &error) && error.cause.length > 0);
        what_if_free(&what_if);
        error_free(&error);
    }
}

static const Outcome *run_under(const char *changes, Trial trial) {
    WhatIf what_if = {0};
    CU_ASSERT(read_changes(&what_if, changes, &(Error){0}));
    trial.options.what_if = &what_if;
    trial.options.platform = "flat";
    const Outcome *outcome = run_trial(&trial);
    what_if_free(&what_if);
    return outcome;
}

/* Rank 0 takes 10 + 30 us, and its put 24 more. Rank 1 takes 10 + 30 us. */
static const Trial TWO_KERNELS = {.source =
                                      HOST(2,
                                           "static void twice(void) {\n"
                                           "    for (int i = 0; i < 3; i++) ct_compute(5000);\n"
                                           "    ct_compute(15000);\n"
                                           "}\n"
                                           "CT_KERNEL(second) {\n"
                                           "    twice();\n"
                                           "    if (ct_rank() == 0) ct_put_nbi(&mb[1], mb, 4, 1);\n"
                                           "}\n"
                                           "CT_KERNEL(unused) { ct_compute(1); }\n",
                                           "ct_launch(busy, 1, 1, s, 10);"
                                           "ct_launch(second, 1, 1, s);"
                                           "ct_stream_sync(s);")};

TEST(each_change_moves_the_time_by_what_arithmetic_says) {
    static const struct {
        const char *changes;
        double time_us;
    } cases[] = {{"compute=1x", 64},
                 {"compute=2x", 20 + 24},
                 {"kernel=busy:10x", 1 + 30 + 24},
                 {"kernel=second:2x", 10 + 15 + 24},
                 {"kernel=twice:2x compute=2x", 5 + 7.5 + 24},
                 {"rank=0:0.5x", 80 + 24},
                 {"rank=1:0.5x", 80},
                 {"bandwidth=0.5x", 40 + 44},
                 {"link=1:0.1x", 40 + 204},
                 {"latency=3x", 40 + 32},
                 {"latency=+1us", 65},
                 {"platform.nic.bandwidth=100Gbps", 40 + 84},
                 {"delay=0:7us", 71},
                 {"delay=1:7us", 64},
                 {"delay=second:7us", 71},
                 {"delay=second@1:100us", 140},
                 {"delay=twice:7us", 64 + 2 * 7},
                 {"delay=trial.c:9@0:7us", 71}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ASSERT_MICROSECONDS(run_under(cases[i].changes, TWO_KERNELS)->time_us, cases[i].time_us);
}

TEST(a_change_that_cannot_apply_is_an_error) {
    const char *const cases[][2] = {{"kernel=bussy:2x", "did you mean 'busy'?"},
                                    {"kernel=unused:2x", "no kernel or function 'unused'"},
                                    {"delay=twise:1us", "did you mean 'twice'?"},
                                    {"delay=trial.c:1:1us", "no step to delay at trial.c:1"},
                                    {"delay=other.c:9:1us", "no step to delay at other.c:9"},
                                    {"delay=twice@2:1us", "names rank 2"},
                                    {"delay=2:1us", "names rank 2"},
                                    {"rank=2:2x", "names rank 2"},
                                    {"link=2:2x", "names rank 2"},
                                    {"link=nvlink0:2x", "no link 'nvlink0'"},
                                    {"link=leaf0:2x", "no link 'leaf0'"},
                                    {"algorithm=tree", "no collective"},
                                    {"ranks=8", "-p ranks=8"},
                                    {"platform=flatt", "did you mean 'flat'?"},
                                    {"platform.nic.latncy=1us", "did you mean 'nic.latency'?"},
                                    {"platform.network.oversubscription=2", "fat-tree and rail"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Outcome *outcome = run_under(cases[i][0], TWO_KERNELS);
        CU_ASSERT_EQUAL(outcome->verdict, VERDICT_ERROR);
        ASSERT_CONTAINS(outcome->json, cases[i][1]);
    }
}

TEST(jitter_is_bounded_and_follows_its_seeds) {
    double first_us = run_under("jitter=10%", TWO_KERNELS)->time_us;
    CU_ASSERT(first_us != 64 && fabs(first_us - 64) <= 4.4);
    CU_ASSERT(run_under("jitter=10%", TWO_KERNELS)->time_us == first_us);
    CU_ASSERT(run_under("jitter=10%:1", TWO_KERNELS)->time_us != first_us);
    Trial reseeded = TWO_KERNELS;
    reseeded.options.seed = 1;
    CU_ASSERT(run_under("jitter=10%", reseeded)->time_us != first_us);
}

TEST(the_algorithm_applies_to_a_protocols_collectives) {
    Trial trial = {.source = HOST(8, "", "ct_all_reduce(mb, mb, 1, CT_WORLD, CT_NO_STREAM);")};
    ASSERT_MICROSECONDS(run_under("algorithm=tree", trial)->time_us, 2 * (3 * 4 + 20));
    ASSERT_MICROSECONDS(run_under("algorithm=tree delay=5:9us", trial)->time_us, 9 + 64);
    trial.source = HOST(8, "", "ct_all_gather(&mb[8], mb, 4, CT_WORLD, CT_NO_STREAM);");
    ASSERT_CONTAINS(run_under("algorithm=tree", trial)->json, "no collective with the algorithm");
    ASSERT_CONTAINS(run_under("algorithm=tree", trial)->json, "barrier have tree");
    trial.source = HOST(8, "", "");
    ASSERT_CONTAINS(run_under("algorithm=direct", trial)->json, "so no algorithm applies");
}

TEST(a_measured_time_includes_the_cost_of_the_call) {
    const char *platform =
        test_file("measured.yaml", "collectives:\n- {kind: all-gather, gpus: 4, segments: "
                                   "[{from: 0, base: 30us, per_gb: 10ms}]}\n");
    const char *source = "CT_PROTOCOL(\"trial\"); CT_PARAM(ranks, 4, 4, 4, \"ranks\");"
                         "CT_BUFFER(mb, int[5], .stands_for = 1500000);"
                         "CT_MAIN() { ct_all_gather(&mb[1], mb, 4, CT_WORLD, CT_NO_STREAM); }";
    ASSERT_MICROSECONDS(run_on(platform, source)->time_us, 30 + 60);
}

TEST(the_early_cleaner_does_harm_only_when_it_is_slow) {
    Trial trial = {.bundled = "finish-counter", .settings = {{"variant", "early-notify"}}};
    ASSERT_CONTAINS(run_under("delay=cleaner@0:1us", trial)->json, "\"harm_done\":0");
    ASSERT_CONTAINS(run_under("delay=cleaner@0:100us", trial)->json, "\"harm_done\":1");
    trial.settings[0].value = "safe";
    CU_ASSERT_EQUAL(run_under("delay=cleaner@0:100us", trial)->verdict, VERDICT_NO_HAZARD_SEEN);
}
