/* A collective or message as PyTorch's profiler and its execution traces describe it. */
#ifndef TRACES_IMPORT_TORCH_COLLECTIVE_H
#define TRACES_IMPORT_TORCH_COLLECTIVE_H

#include "traces/import/vocabulary.h"

/* Strings are interned, or null; numbers may be UNKNOWN. Lists are as printed: "[0, 1, ...]". */
typedef struct TorchGroup {
    const char *name, *ranks;
    int64_t size, first_rank, stride;
    bool is_guessed;
} TorchGroup;

typedef struct TorchCollective {
    const char *name; /* "allreduce", "send", "wait" */
    TorchGroup group;
    ElementType type;
    int64_t input_count, output_count;
    const char *input_splits, *output_splits;
    int64_t local_rank; /* within the group: a message's peer, a root, or else the caller */
    int64_t peer;       /* global */
    int64_t sequence;
} TorchCollective;

extern const TorchCollective no_torch_collective;

/* By its name. */
CommunicationKind torch_collective_kind(const TorchCollective *collective);
/* Takes from `more` what `collective` does not say. */
void torch_collective_complete(TorchCollective *collective, const TorchCollective *more);

/* Gives the groups of all ranks' files one index each. Zeroed but for the workload, it is empty. */
typedef struct TorchGroups {
    Workload *workload;
    Map by_identity, by_name; /* names are a rank's own: disjoint groups can share one */
    size_t member_count;
} TorchGroups;

/* The index of a group that the rank is in, or UNKNOWN. The first description of a name counts. */
int32_t torch_group_index(TorchGroups *groups, int32_t rank, const TorchGroup *group);
void torch_groups_free(TorchGroups *groups);

/* Of the activity, which must be in the workload. */
Communication torch_communication(TorchGroups *groups, CommunicationKind kind, uint32_t activity,
                                  const TorchCollective *collective);

#endif
