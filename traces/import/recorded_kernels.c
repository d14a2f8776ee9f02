#include "traces/import/recorded_kernels.h"

#include "traces/import/kernel_accesses.h"
#include "traces/import/kernel_names.h"
#include "traces/import/native_workload.h"

/* A kernel that the NCCL plugin did not describe still communicates. */
static void add_parts_by_name(Workload *workload) {
    Map roles = {0};
    size_t described = workload->communications.count, next = 0;
    for (uint32_t i = 0; i < workload->activities.count; i++) {
        const Activity *activity = &workload->activities.items[i];
        while (next < described && workload->communications.items[next].activity < i)
            next++;
        if (activity->kind != ACTIVITY_KERNEL ||
            (next < described && workload->communications.items[next].activity == i))
            continue;
        KernelRole role = kernel_role_cached(&roles, activity->name);
        if (role.origin == KERNEL_COMPUTES)
            continue;
        VECTOR_PUSH(&workload->communications, kernel_communication(role.kind, i));
        VECTOR_LAST(&workload->communications)->is_custom = role.origin == KERNEL_CUSTOM;
    }
    if (workload->communications.count > described)
        sort_native_workload(workload, false);
    map_free(&roles);
}

void recorded_kernels_complete(Workload *workload) {
    kernel_accesses_infer(workload);
    add_parts_by_name(workload);
}
