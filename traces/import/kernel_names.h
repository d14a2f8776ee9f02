/* Which kernels communicate, by their names. */
#ifndef TRACES_IMPORT_KERNEL_NAMES_H
#define TRACES_IMPORT_KERNEL_NAMES_H

#include "traces/workload/workload.h"

typedef enum KernelOrigin { KERNEL_COMPUTES, KERNEL_OF_NCCL, KERNEL_CUSTOM } KernelOrigin;

typedef struct KernelRole {
    KernelOrigin origin;
    CommunicationKind kind; /* what the name suggests, unless the kernel only computes */
} KernelRole;

KernelRole kernel_role(const char *name);
/* The same for an interned name, worked out once. `known` starts empty, and the caller frees it. */
KernelRole kernel_role_cached(Map *known, const char *name);

/* The part of a kernel of which only this kind is known. */
Communication kernel_communication(CommunicationKind kind, uint32_t activity);

#endif
