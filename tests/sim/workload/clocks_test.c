#include "base/memory.h"
#include "sim/workload/clocks.h"
#include "tests/sim/workload/synthetic.h"
#include "tests/support/test.h"

static const int64_t errors[] = {200 * US, 5 * MS, 3000 * MS, -200 * US, -5 * MS, -3000 * MS};

static ClockOffset *offsets_of(Synthetic *job) {
    Meetings meetings;
    meetings_find(&job->workload, &meetings);
    CU_ASSERT_EQUAL(synthetic_errors(job, &meetings), 0);
    ClockOffset *offsets = clocks_align(&job->workload, &meetings);
    meetings_free(&meetings);
    return offsets;
}

static void barriers(Synthetic *job, Team team) {
    for (int i = 0; i < 12; i++)
        synthetic_collective(job, team, COMMUNICATION_BARRIER, 0);
}

TEST(one_shifted_rank_is_moved_back) {
    for (size_t i = 0; i < 4 * COUNT_OF(errors); i++) {
        Synthetic job = synthetic_start(4, i);
        int64_t error = job.ranks[i % 4].clock_ns = errors[i / 4];
        barriers(&job, synthetic_group(&job, 0, 1, 4));
        int64_t before_ns = job.workload.activities.items[3].run.end_ns;
        ClockOffset *offsets = offsets_of(&job);
        for (size_t rank = 0; rank < 4; rank++) {
            int64_t truth = job.ranks[rank].clock_ns - (i % 4 ? 0 : error);
            CU_ASSERT(llabs(offsets[rank].estimate_ns - truth) <= 3 * US);
            CU_ASSERT(offsets[rank].spread_ns <= 6 * US);
            CU_ASSERT_EQUAL(offsets[rank].applied_ns, truth ? offsets[rank].estimate_ns : 0);
        }
        CU_ASSERT_EQUAL(job.workload.activities.items[3].run.end_ns,
                        before_ns - offsets[3].applied_ns);
        free(offsets);
        synthetic_free(&job);
    }
}

TEST(a_proxy_transfer_moves_with_its_kernel) {
    Synthetic job = synthetic_start(2, 1);
    job.ranks[1].clock_ns = 3000 * MS;
    barriers(&job, synthetic_group(&job, 0, 1, 2));
    const Activity *kernel = &job.workload.activities.items[1];
    VECTOR_PUSH(&job.workload.transfers,
                (ProxyTransfer){.activity = 1, .span = {kernel->run.start_ns, NO_TIME}});
    ClockOffset *offsets = offsets_of(&job);
    CU_ASSERT(offsets[kernel->rank].applied_ns != 0);
    CU_ASSERT_EQUAL(job.workload.transfers.items[0].span.start_ns, kernel->run.start_ns);
    CU_ASSERT_EQUAL(job.workload.transfers.items[0].span.end_ns, NO_TIME);
    free(offsets);
    synthetic_free(&job);
}

TEST(offsets_add_up_through_other_ranks) {
    Synthetic job = synthetic_start(5, 1);
    for (int32_t rank = 0; rank < 4; rank++)
        job.ranks[rank].clock_ns = errors[rank];
    for (int32_t rank = 0; rank < 3; rank++)
        barriers(&job, synthetic_group(&job, rank, 1, 2));
    ClockOffset *offsets = offsets_of(&job);
    for (size_t rank = 0; rank < 4; rank++)
        CU_ASSERT(llabs(offsets[rank].applied_ns - (errors[rank] - errors[0])) <= 9 * US);
    CU_ASSERT(offsets[4].estimate_ns == NO_TIME && offsets[4].applied_ns == 0);
    free(offsets);
    synthetic_free(&job);
}

TEST(ranks_of_one_host_move_together) {
    Synthetic job = synthetic_start(4, 1);
    const int64_t ahead[] = {0, 200 * US, 5 * MS, 5 * MS + 80 * US};
    for (size_t rank = 0; rank < 4; rank++) {
        job.workload.ranks.items[rank].host = rank < 2 ? "first" : "second";
        job.ranks[rank].clock_ns = ahead[rank];
    }
    barriers(&job, synthetic_group(&job, 0, 1, 4));
    ClockOffset *offsets = offsets_of(&job);
    CU_ASSERT(offsets[0].applied_ns == 0 && offsets[1].applied_ns == 0);
    CU_ASSERT(llabs(offsets[2].applied_ns - 5 * MS) < 100 * US);
    CU_ASSERT_EQUAL(offsets[2].applied_ns, offsets[3].applied_ns);
    free(offsets);
    synthetic_free(&job);
}

TEST(scattered_ends_move_no_clock) {
    for (uint64_t seed = 0; seed < 50; seed++) {
        Synthetic job = synthetic_start(4, seed);
        job.noise_ns = 4 * MS;
        barriers(&job, synthetic_group(&job, 0, 1, 4));
        ClockOffset *offsets = offsets_of(&job);
        for (size_t rank = 0; rank < 4; rank++)
            CU_ASSERT_EQUAL(offsets[rank].applied_ns, 0);
        free(offsets);
        synthetic_free(&job);
    }
}

TEST(messages_only_keep_receives_after_their_sends) {
    for (size_t i = 0; i < COUNT_OF(errors); i++) {
        Synthetic job = synthetic_start(3, i);
        int32_t group = synthetic_group(&job, 0, 1, 3).group;
        job.ranks[0].clock_ns = errors[i];
        job.ranks[1].ready_ns += 160 * MS;
        for (int32_t j = 0; j < 16; j++)
            synthetic_message(&job, group, j % 2, j % 2 + 1, 1024, true);
        ClockOffset *offsets = offsets_of(&job);
        CU_ASSERT(offsets[1].estimate_ns == NO_TIME && offsets[0].applied_ns == 0);
        CU_ASSERT_EQUAL(offsets[2].applied_ns != 0, errors[i] > 160 * MS);
        const Activity *all = job.workload.activities.items;
        for (size_t j = 0; j < job.workload.activities.count; j += 2)
            CU_ASSERT(all[j].run.start_ns <= all[j + 1].run.end_ns);
        free(offsets);
        synthetic_free(&job);
    }
}

TEST(messages_both_ways_bracket_the_offset) {
    Synthetic job = synthetic_start(2, 1);
    int32_t group = synthetic_group(&job, 0, 1, 2).group;
    job.ranks[1].clock_ns = 3000 * MS;
    for (int32_t i = 0; i < 16; i++)
        synthetic_message(&job, group, i % 2, 1 - i % 2, 1024, false);
    ClockOffset *offsets = offsets_of(&job);
    CU_ASSERT(llabs(offsets[1].applied_ns - 3000 * MS) <= 5 * US);
    free(offsets);
    synthetic_free(&job);
}
