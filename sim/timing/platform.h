/* The cluster that `sim` runs on. Times are in seconds, bandwidths in bytes a second. */
#ifndef SIM_TIMING_PLATFORM_H
#define SIM_TIMING_PLATFORM_H

#include "sim/timing/what_if.h"

#include <stdio.h>

#define DEFAULT_PLATFORM "dgx-h100"

/* One kind of full-duplex port. */
typedef struct Interconnect {
    double bandwidth; /* of one port, each way */
    double latency_s; /* from one GPU's memory to another's */
} Interconnect;

typedef struct StepCosts {
    double launch_s;       /* of the host's call */
    double kernel_start_s; /* from when the stream is free until the warps run */
    double stream_sync_s;  /* from when the work is done until the host knows */
    double host_barrier_s;
    double enqueue_s;       /* of any other CUDA call that does not wait */
    double host_function_s; /* from when the stream is free until it runs */
    double message_s;       /* of starting a send, a receive or a collective */
    double spawn_s;
    /* These three are positive, or a polling loop would stop the clock. */
    double atomic_s;
    double query_s;       /* of asking whether a stream, event or request is done */
    double thread_sync_s; /* of an operation on a lock or queue, or a join */
    double fence_s;
    double block_barrier_s, grid_barrier_s;
    double post_s;
    double quiet_s; /* from the last delivery until the poster knows */
} StepCosts;

typedef enum Placement { PLACEMENT_OWN_GPUS, PLACEMENT_ONE_GPU } Placement;

/* What a run of the GPU backend pays besides. docs/gpu-timing.md says what each one is. */
typedef struct OneGpuCosts {
    double dispatch_s, launch_s, changeover_s, kernel_end_s, errand_s, errand_return_s;
    double upload_s, upload_per_mb_s, duplex_bandwidth, copy_ramp_s;
    double device_copy_s, host_copy_s, host_bandwidth, message_leg_s;
    double host_call_s, host_atomic_s, thread_start_s, warp_call_s, address_check_s, fetch_s;
    double read_s, pinned_read_s, acquire_s, release_s, system_release_s, arrival_s;
    double nic_post_s, nic_payload_s, nic_signal_s, put_return_s;
    double poll_s; /* counts for nothing, but files that have it must open */
} OneGpuCosts;

typedef enum Shape {
    SHAPE_SWITCH,   /* one switch that never blocks */
    SHAPE_FAT_TREE, /* a leaf has all the NICs of its nodes */
    SHAPE_RAIL,     /* a leaf has the same NIC of each of its nodes */
} Shape;

/* What joins the NICs. Leaves hang on a spine that never blocks. */
typedef struct Switches {
    Shape shape;
    int32_t nodes_per_leaf;
    double oversubscription; /* a leaf's bandwidth to its NICs over that to the spine */
    double spine_latency_s;  /* more than within a leaf */
} Switches;

enum { MOST_SEGMENTS = 8 };

/* A size from `from_bytes` up to the next segment's takes base_s + size * per_byte_s. */
typedef struct Segment {
    double from_bytes;
    double base_s, per_byte_s; /* either may be negative */
} Segment;

/*
 * The measured time of one collective on an idle network. Sizes are those of nccl-tests: a member's
 * largest buffer. Segments ascend, and the first also covers smaller sizes.
 */
typedef struct CollectiveTimes {
    CollectiveKind kind;
    int32_t gpus;
    int32_t nodes; /* that they were spread over; 0 for any number */
    int32_t segment_count;
    Segment segments[MOST_SEGMENTS];
    double up_to_bytes; /* unless 0, further bytes go at the links' pace */
    const char *origin; /* where it comes from and how well it fits; may be null */
    bool is_inherited;  /* by the file that is being read, or was read last */
    bool ignores_nvlink, ignores_nics, ignores_algorithm; /* which an heir has changed */
} CollectiveTimes;

/* Ranks fill the nodes in order. The strings belong to the pool. */
typedef struct Platform {
    const char *name;
    const char *description;     /* may be null */
    const char *calibrated_from; /* the measurements that it was fitted to; null if none */
    int32_t gpus_per_node;
    int32_t nics_per_node; /* neighbouring GPUs share one; 0 for one each */
    double memory_bandwidth;
    double host_flops;   /* a second, for traces that count their compute */
    Interconnect nvlink; /* within a node; unused with one GPU per node */
    Interconnect nic;
    Interconnect pcie;         /* between a GPU and its host; copies do not share it */
    int64_t eager_bytes;       /* a larger message waits for its receive */
    double loopback_latency_s; /* of a rank's post to itself */
    StepCosts costs;
    Placement placement;
    OneGpuCosts one_gpu; /* unused unless the ranks share one */
    Switches network;
    const char *simgrid_file; /* XML whose hosts are the nodes, in place of NICs and switches */
    Algorithm algorithm;
    VECTOR(CollectiveTimes) collectives;
    VECTOR(const char *) files; /* all that it was read from */
    /* The platform that these were measured on, if settings have made this one differ. */
    struct Platform *measured_on;
    Pool pool;
} Platform;

static inline bool platform_shares_node(const Platform *platform, int32_t left, int32_t right) {
    return left / platform->gpus_per_node == right / platform->gpus_per_node;
}

static inline bool collective_times_reach(const CollectiveTimes *times, double bytes) {
    return times->up_to_bytes == 0 || bytes <= times->up_to_bytes;
}

/* A preset's name, a YAML file or a SimGrid XML file; the default preset for null. */
Platform *platform_load(const char *name, Error *error);
/* The same, unless the what-if names another, with the what-if's `platform.KEY` settings. */
Platform *platform_load_for(const char *name, const WhatIf *what_if, Error *error);
void platform_free(Platform *platform);
/* With every key: loading it gives the same platform, to 15 digits. */
void platform_write_yaml(const Platform *platform, FILE *stream);

/* The presets' names, the default first. They belong to the pool. */
Names platform_presets(Pool *pool);

/* Replaces the table for the same kind, GPUs and nodes, if there is one. */
void platform_put_times(Platform *platform, const CollectiveTimes *times);
/* Null if there is no table for these. */
const CollectiveTimes *platform_times(const Platform *platform, CollectiveKind kind, int32_t gpus,
                                      int32_t nodes);
/* Never negative. */
double collective_times_at(const CollectiveTimes *times, double bytes);

#endif
