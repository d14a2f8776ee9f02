#include "traces/import/vocabulary.h"

#include "base/memory.h"
#include "tests/support/test.h"
#include "traces/import/rank_names.h"

static const char *kind_of(const char *name) {
    return name_of(&communication_kind_names, communication_kind_of(name));
}

TEST(every_spelling_of_a_collective_gives_its_kind) {
    static const char *const cases[][2] = {
        {"nccl:all_reduce", "all_reduce"},
        {"c10d::allreduce_", "all_reduce"},
        {"ncclKernel_AllReduce_RING_LL_Sum_float(ncclWorkElem)", "all_reduce"},
        {"void (anonymous namespace)::multimem_all_reduce_kernel<float>(float*)", "all_reduce"},
        {"vllm::cross_device_reduce_1stage<half, 2>(int)", "all_reduce"},
        {"nccl:all_reduce_barrier", "barrier"},
        {"nccl:_all_gather_base", "all_gather"},
        {"allgather_into_tensor_coalesced", "all_gather"},
        {"_reduce_scatter_base", "reduce_scatter"},
        {"ncclDevKernel_Reduce_Sum_f32_RING_LL(ncclDevComm*)", "reduce"},
        {"all_to_allv", "all_to_all"},
        {"AllToAllPivot", "all_to_all"},
        {"MPI_Bcast", "broadcast"},
        {"gloo:gather", "gather"},
        {"Scatter", "scatter"},
        {"MPI_Exscan", "scan"},
        {"ncclDevKernel_SendRecv(ncclDevKernelArgsStorage<4096ul>)", "exchange"},
        {"batch_isend_irecv", "exchange"},
        {"nccl:send 0->1", "send"},
        {"irecv", "receive"},
        {"ncclDevKernel_Generic(ReduceArguments)", "collective"},
        {"", "collective"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ASSERT_TEXT(kind_of(cases[i][0]), cases[i][1]);
}

TEST(every_spelling_of_a_type_gives_its_name_and_size) {
    static const struct {
        const char *spelling, *name;
        int bytes;
    } cases[] = {
        {"Float", "f32", 4},
        {"torch.float32", "f32", 4},
        {"Tensor(float)", "f32", 4},
        {"c10::BFloat16", "bf16", 2},
        {"Tensor(c10::Half)", "f16", 2},
        {"long int", "i64", 8},
        {"Byte", "u8", 1},
        {"Char", "i8", 1},
        {"Bool", "bool", 1},
        {"ncclFloat64", "f64", 8},
        {"MPI_INT", "i32", 4},
        {"Float8_e4m3fn", "f8e4m3", 1},
        {"c10::complex<float>", "c64", 8},
        {"bf16", "bf16", 2},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ElementType type = element_type_named(cases[i].spelling);
        ASSERT_TEXT(type.name ? type.name : "", cases[i].name);
        CU_ASSERT_EQUAL(type.bytes, cases[i].bytes);
    }
    CU_ASSERT_PTR_NULL(element_type_named("").name);
    CU_ASSERT_PTR_NULL(element_type_named("loat").name);
    ASSERT_TEXT(element_type_of_nccl(7).name, "f32");
    ASSERT_TEXT(element_type_of_nccl(9).name, "bf16");
    CU_ASSERT_EQUAL(element_type_of_nccl(12).bytes, 0);
    CU_ASSERT_EQUAL(element_type_of_nccl(-1).bytes, 0);
    ASSERT_TEXT(reduction_of_nccl(2), "max");
    CU_ASSERT_PTR_NULL(reduction_of_nccl(5));
}

TEST(a_path_gives_its_rank) {
    static const struct {
        const char *path;
        int32_t rank;
    } cases[] = {
        {"run7/flight.rank3.json", 3},
        {"hang-16rank-moe/_dump_14", 14},
        {"/tmp/nccl_trace_rank_12", 12},
        {"worker3_step_12.1694128201557.pt.trace.json", 3},
        {"trace.3.et", 3},
        {"trace_3_pid4412.pkl", 3},
        {"dump_3.v2.pkl", 3},
        {"dump-v2.pkl", UNKNOWN},
        {"dump_dev3", 3},
        {"ti_trace31.txt.gz", 31},
        {"run.tar.gz:5.json", 5},
        {"run4.tar.gz:trace.json", UNKNOWN},
        {"rank4.tar.gz:5", 5},
        {"job/rank_6/step_100.json", 6},
        {"rank9/job/dump_2", 2},
        {"ddp-rank0of2-a100-2024.json.gz", 0},
        {"rank11_local_rank3.json", 11},
        {"globalRank-4.pkl", 4},
        {"rank2_12:30:01.json", 2},
        {"job-16rank-2024x.json", UNKNOWN},
        {"host.1694128201557.pt.trace.json", UNKNOWN},
        {"rank99999999999999999999", UNKNOWN},
        {"", UNKNOWN},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (rank_in_path(cases[i].path) != cases[i].rank)
            ASSERT_TEXT(cases[i].path, "a path with the expected rank");
    CU_ASSERT_EQUAL(rank_in_path("3"), 3);
}

TEST(a_rank_list_is_read_whole_or_not_at_all) {
    ListedRanks ranks = {0};
    CU_ASSERT(rank_list_parse("[]", &ranks) && ranks.count == 0);
    CU_ASSERT(rank_list_parse("[1, 9]", &ranks) && ranks.count == 2 && ranks.items[1] == 9);
    CU_ASSERT(rank_list_parse("(4,)", &ranks) && ranks.count == 3 && ranks.items[2] == 4);
    static const char *const bad[] = {"[0, 1, ..., 7]", "[0, 1", "[-1]", "[99999999999]", "x"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        CU_ASSERT(!rank_list_parse(bad[i], &ranks) && ranks.count == 3);
    VECTOR_FREE(&ranks);
}

TEST(a_spelt_rank_needs_the_word) {
    CU_ASSERT_EQUAL(rank_spelt_in_path("rank_2/nccl.rank5.log"), 5);
    CU_ASSERT_EQUAL(rank_spelt_in_path("rank_2/stdout.log"), 2);
    CU_ASSERT_EQUAL(rank_spelt_in_path("16rank/slurm-4567.out"), UNKNOWN);
}
