/*
 * Any rank may load, store and add in any other's memory, so the GPUs of one process need peer
 * access and native atomics between every two of them. A node has few, so a greedy search from each
 * in turn is enough to find its islands.
 */
#include "gpu_backend/module/gpu_choice.h"

#include "gpu_backend/module/compile.h"

#include <ctype.h>
#include <stdio.h>

typedef struct Candidate {
    GpuIdentity identity;
    const char *flaw; /* why it is not used, if that is known */
} Candidate;

typedef VECTOR(Candidate) Candidates;

static bool no_usable_gpu(Gpus *gpus, Error *error) {
    error_unavailable(error, "there is no usable GPU: %s", pool_take(&gpus->pool, &error->cause));
    return error_remedy(error, "see what nvidia-smi says, and check CUDA_VISIBLE_DEVICES");
}

bool driver_set_environment(Error *error) {
    static bool is_set;
    char queues[16];
    (void)snprintf(queues, sizeof queues, "%d", HARDWARE_QUEUES);
    is_set =
        is_set || (!setenv("CUDA_DEVICE_MAX_CONNECTIONS", queues, 1) &&
                   !setenv("CUDA_MODULE_LOADING", "EAGER", 1) && !unsetenv("CUDA_LAUNCH_BLOCKING"));
    return is_set || error_set(error, "cannot set the CUDA driver's environment");
}

static bool start_driver(Gpus *gpus, int *visible, Error *error) {
    if (!driver_set_environment(error) || !load_driver(error))
        return false;
    return (CUDA_CALL(error, cuInit, 0) && CUDA_CALL(error, cuDeviceGetCount, visible) &&
            (*visible > 0 || error_set(error, "the driver lists none"))) ||
           no_usable_gpu(gpus, error);
}

static bool add_candidate(Gpus *gpus, Candidates *candidates, int ordinal, Error *error) {
    GpuIdentity gpu = {.ordinal = ordinal};
    int major = 0, minor = 0, mode = 0;
    if (!CUDA_CALL(error, cuDeviceGet, &gpu.device, ordinal) ||
        !CUDA_CALL(error, cuDeviceGetName, gpu.name, sizeof gpu.name, gpu.device) ||
        !CUDA_CALL(error, cuDeviceGetAttribute, &major,
                   CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, gpu.device) ||
        !CUDA_CALL(error, cuDeviceGetAttribute, &minor,
                   CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, gpu.device) ||
        !CUDA_CALL(error, cuDeviceGetAttribute, &gpu.has_host_atomics,
                   CU_DEVICE_ATTRIBUTE_HOST_NATIVE_ATOMIC_SUPPORTED, gpu.device) ||
        !CUDA_CALL(error, cuDeviceGetAttribute, &mode, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE,
                   gpu.device))
        return no_usable_gpu(gpus, error);
    gpu.architecture = major * 10 + minor;
    Candidate candidate = {.identity = gpu};
    if (gpu.architecture < OLDEST_ARCHITECTURE)
        candidate.flaw = "has no atomics with an order and a scope";
    else if (mode == CU_COMPUTEMODE_PROHIBITED)
        candidate.flaw = "is in a compute mode that prohibits its use";
    VECTOR_PUSH(candidates, candidate);
    return true;
}

static bool list_wished(Gpus *gpus, const char *wish, int visible, Candidates *candidates,
                        Error *error) {
    for (const char *next = wish;; next++) {
        char *end = NULL;
        long ordinal = isdigit((unsigned char)*next) ? strtol(next, &end, 10) : -1;
        if (ordinal < 0 || (*end && *end != ','))
            error_set(error, "CROSSTALK_GPUS is '%s', which is not a list of numbers", wish);
        else if (ordinal >= visible)
            error_set(error, "CROSSTALK_GPUS names GPU %.*s, but the last visible one is %d",
                      (int)(end - next), next, visible - 1);
        else if (candidates->count == MOST_GPUS)
            error_set(error, "CROSSTALK_GPUS names more than %d GPUs", MOST_GPUS);
        else if (!add_candidate(gpus, candidates, (int)ordinal, error))
            return false;
        else if (!*(next = end))
            return true;
        else
            continue;
        return error_remedy(error, "list visible GPUs, counted from 0, as in CROSSTALK_GPUS=0,1");
    }
}

static bool list_visible(Gpus *gpus, int visible, Candidates *candidates, Error *error) {
    bool listed = true;
    for (int ordinal = 0; listed && ordinal < visible; ordinal++)
        listed = add_candidate(gpus, candidates, ordinal, error);
    return listed;
}

/* Leaves `lack` as it is if `from` can use all of the memory of `to`. */
static bool find_lack(const GpuIdentity *from, const GpuIdentity *to, const char **lack,
                      Error *error) {
    if (from->device == to->device)
        return true;
    int has_access = 0, has_atomics = 0;
    if (!CUDA_CALL(error, cuDeviceCanAccessPeer, &has_access, from->device, to->device))
        return false;
    if (!has_access || from->architecture / 10 != to->architecture / 10) {
        *lack = "peer access";
        return true;
    }
    if (!CUDA_CALL(error, cuDeviceGetP2PAttribute, &has_atomics,
                   CU_DEVICE_P2P_ATTRIBUTE_NATIVE_ATOMIC_SUPPORTED, from->device, to->device))
        return false;
    if (!has_atomics)
        *lack = "native peer atomics";
    return true;
}

/* Sets the flaw of a candidate that cannot join those chosen so far. */
static bool find_flaw(Gpus *gpus, Candidate *candidate, Error *error) {
    for (int i = 0; i < gpus->count && !candidate->flaw; i++) {
        const GpuIdentity *member = &gpus->items[i].identity;
        const char *lack = NULL;
        if (!find_lack(member, &candidate->identity, &lack, error) ||
            !find_lack(&candidate->identity, member, &lack, error))
            return false;
        if (lack)
            candidate->flaw =
                pool_format(&gpus->pool, "has no %s with GPU %d", lack, member->ordinal);
    }
    return true;
}

/* Chooses up to `wanted` GPUs, from the `first` candidate on, and says why not the others. */
static bool gather_island(Gpus *gpus, const Candidates *candidates, size_t first, int wanted,
                          Error *error) {
    gpus->count = 0;
    text_clear(&gpus->left_out);
    for (size_t i = 0; i < candidates->count && (wanted > 1 || !gpus->count); i++) {
        Candidate candidate = candidates->items[(first + i) % candidates->count];
        if (!find_flaw(gpus, &candidate, error))
            return false;
        if (candidate.flaw)
            text_append(&gpus->left_out, "%sGPU %d (%s) %s", gpus->left_out.length ? "; " : "",
                        candidate.identity.ordinal, candidate.identity.name, candidate.flaw);
        else if (gpus->count < wanted)
            gpus->items[gpus->count++].identity = candidate.identity;
    }
    return true;
}

static bool gather_largest_island(Gpus *gpus, const Candidates *candidates, Error *error) {
    int wanted = gpus->program->ranks < MOST_GPUS ? gpus->program->ranks : MOST_GPUS, most = 0;
    size_t best = 0;
    for (size_t first = 0; first < candidates->count && most < wanted; first++) {
        if (!gather_island(gpus, candidates, first, wanted, error))
            return false;
        if (gpus->count > most) {
            most = gpus->count;
            best = first;
        }
    }
    return gather_island(gpus, candidates, best, wanted, error);
}

/* The processes of a node take the usable GPUs in turn. */
static size_t candidate_for_seat(const Candidates *candidates, int seat) {
    size_t usable = 0, index = 0;
    for (size_t i = 0; i < candidates->count; i++)
        usable += !candidates->items[i].flaw;
    if (!usable)
        return 0;
    for (size_t turn = (size_t)seat % usable; candidates->items[index].flaw || turn--;)
        index++;
    return index;
}

bool gpus_choose(Gpus *gpus, int seat, Error *error) {
    const char *wish = getenv("CROSSTALK_GPUS");
    Candidates candidates = {0};
    int visible = 0;
    bool chosen =
        start_driver(gpus, &visible, error) &&
        (wish && *wish ? list_wished(gpus, wish, visible, &candidates, error)
                       : list_visible(gpus, visible, &candidates, error)) &&
        (seat == NO_SEAT
             ? gather_largest_island(gpus, &candidates, error)
             : gather_island(gpus, &candidates, candidate_for_seat(&candidates, seat), 1, error));
    VECTOR_FREE(&candidates);
    if (!chosen || gpus->count)
        return chosen;
    error_unavailable(error, "there is no usable GPU: %s", text_string(&gpus->left_out));
    return error_remedy(error, "use a GPU of compute capability 7.0 or newer that admits programs");
}

const char *gpu_labels_join(const GpuLabel *labels, size_t count, Pool *pool) {
    if (count == 1)
        return labels[0].name;
    Text text = {0};
    for (size_t i = 0; i < count; i++) {
        bool is_first = !i || strcmp(labels[i - 1].name, labels[i].name) != 0;
        bool is_last = i + 1 == count || strcmp(labels[i + 1].name, labels[i].name) != 0;
        text_append(&text, "%s", i ? ", " : "");
        if (is_first)
            text_append(&text, "%s (GPU%s ", labels[i].name, is_last ? "" : "s");
        text_append(&text, "%s%s", labels[i].place, is_last ? ")" : "");
    }
    return pool_take(pool, &text);
}
