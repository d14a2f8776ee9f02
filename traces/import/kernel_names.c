#include "traces/import/kernel_names.h"

#include "base/memory.h"
#include "traces/import/vocabulary.h"

#include <string.h>

/* The name without its return type, template arguments and parameters. */
static void take_function(const char *name, Text *function) {
    static const char anonymous[] = "(anonymous namespace)::";
    if (!strncmp(name, "void ", 5))
        name += 5;
    for (;; name += strlen(anonymous)) {
        size_t length = strcspn(name, "(<");
        text_append_bytes(function, name, length);
        name += length;
        if (strncmp(name, anonymous, strlen(anonymous)) != 0)
            return;
    }
}

static bool is_of_nccl(const char *function) {
    return !strncmp(function, "nccl", 4) || !strncmp(function, "rccl", 4) ||
           !strncmp(function, "mscclKernel", 11) || strstr(function, "ncclDevKernel") ||
           strstr(function, "ncclKernel");
}

static KernelRole role_of_function(const char *function) {
    /* Symmetric memory, vLLM, TensorRT-LLM and FlashInfer, QuickReduce, MSCCL++ and NVSHMEM. */
    static const char *const marks[] = {"multimem_",
                                        "one_shot_all_reduce",
                                        "two_shot_all_reduce",
                                        "cross_device_reduce",
                                        "shotAllReduce",
                                        "allreduce_fusion",
                                        "allreduce_prototype",
                                        "quickreduce",
                                        "mscclpp",
                                        "nvshmem",
                                        "on_stream_kernel"};
    CommunicationKind kind = communication_kind_of(function);
    if (is_of_nccl(function))
        return (KernelRole){KERNEL_OF_NCCL, kind};
    if (!strncmp(function, "triton_", 7)) /* named after the operators around it */
        return (KernelRole){KERNEL_COMPUTES, kind};
    if (strstr(function, "deep_ep::")) {
        const char *last = strrchr(function, ':') + 1;
        if (!strcmp(last, "dispatch") || !strcmp(last, "combine"))
            return (KernelRole){KERNEL_CUSTOM, COMMUNICATION_ALL_TO_ALL};
        if (strstr(last, "notify") || !strcmp(last, "barrier"))
            return (KernelRole){KERNEL_CUSTOM, COMMUNICATION_BARRIER};
    }
    for (size_t i = 0; i < COUNT_OF(marks) && kind < COMMUNICATION_OTHER; i++)
        if (strcasestr(function, marks[i]))
            return (KernelRole){KERNEL_CUSTOM,
                                strstr(function, "quickreduce") ? COMMUNICATION_ALL_REDUCE : kind};
    return (KernelRole){KERNEL_COMPUTES, kind};
}

KernelRole kernel_role(const char *name) {
    Text function = {0};
    take_function(name, &function);
    KernelRole role = role_of_function(text_string(&function));
    text_free(&function);
    return role;
}

KernelRole kernel_role_cached(Map *known, const char *name) {
    bool is_new = false;
    uint64_t *packed = map_insert(known, key_of_word((uintptr_t)name), &is_new);
    if (is_new) {
        KernelRole role = kernel_role(name);
        *packed = (uint64_t)role.origin << 32 | role.kind;
    }
    return (KernelRole){(KernelOrigin)(*packed >> 32), (CommunicationKind)(uint32_t)*packed};
}

Communication kernel_communication(CommunicationKind kind, uint32_t activity) {
    Communication part = communication_of(kind, activity);
    if (communication_synchronises(kind))
        part.peer = NONE;
    part.is_uneven = kind == COMMUNICATION_ALL_TO_ALL || kind == COMMUNICATION_EXCHANGE;
    return part;
}
