#include "sim/timing/collective_cost.h"

#include "base/memory.h"

#include <math.h>

/*
 * A measured time is split into that of the smallest size, which counts as latency, and the rest.
 * Each is so many times what the model says. The plan takes these two ratios over, so it takes the
 * measured time on an idle network, and still feels a what-if and other traffic.
 */
static double fit_to_measurement(Plan *plan, Topology *measured_on, const Collective *collective,
                                 const CollectiveTimes *times) {
    Plan model = collective_plan(measured_on, collective, measured_on->platform->algorithm);
    double modelled_s = plan_rated_duration(&model);
    double total_s = collective_times_at(times, collective->bytes);
    if (!collective_times_reach(times, collective->bytes))
        total_s = collective_times_at(times, times->up_to_bytes) +
                  modelled_s * (1 - times->up_to_bytes / collective->bytes);
    double latency_s = total_s;
    if (modelled_s > 0) {
        latency_s = fmin(total_s, collective_times_at(times, times->segments[0].from_bytes));
        plan_scale(plan, (total_s - latency_s) / modelled_s);
    }
    if (model.latency_s > 0)
        latency_s *= plan->latency_s / model.latency_s;
    plan_free(&model);
    return latency_s;
}

static bool spans_nodes(const Platform *platform, const CollectiveTimes *times) {
    return times->nodes ? times->nodes > 1 : times->gpus > platform->gpus_per_node;
}

/* The closest in GPUs, among those that span nodes as the collective does if there are any. */
static const CollectiveTimes *nearest_times(const Platform *platform, const Collective *collective,
                                            int32_t nodes) {
    enum { FURTHER_THAN_ANY = 64 };
    const CollectiveTimes *nearest = NULL;
    double least = INFINITY;
    for (size_t i = 0; i < platform->collectives.count; i++) {
        const CollectiveTimes *times = &platform->collectives.items[i];
        double distance = fabs(log2((double)times->gpus / collective->count)) +
                          (spans_nodes(platform, times) == (nodes > 1) ? 0 : FURTHER_THAN_ANY);
        if (times->kind == collective->kind && times->gpus > 1 && distance < least) {
            nearest = times;
            least = distance;
        }
    }
    return nearest;
}

/* What the model gives the table's GPUs and nodes for no bytes. An XML network is left out. */
static double modelled_latency(const Platform *measured_on, const CollectiveTimes *times) {
    Platform platform = *measured_on;
    platform.simgrid_file = NULL;
    if (times->nodes)
        platform.gpus_per_node = (times->gpus + times->nodes - 1) / times->nodes;
    int32_t *ranks = allocate((size_t)times->gpus, sizeof *ranks);
    for (int32_t i = 0; i < times->gpus; i++)
        ranks[i] = i;
    Topology topology;
    Error never = {0}; /* only files and what-ifs can be at fault */
    topology_open(&topology, &platform, &(WhatIf){0}, times->gpus, &never);
    Collective same = {.kind = times->kind, .ranks = ranks, .count = times->gpus};
    Plan model = collective_plan(&topology, &same, platform.algorithm);
    plan_free(&model);
    topology_close(&topology);
    free(ranks);
    return model.latency_s;
}

/*
 * What a measurement takes beyond its best bandwidth and the model's latency. Without it, GPU
 * counts that were not measured would seem much faster than those that were. A table with a limit
 * shows no bandwidth, so its first segment stands in.
 */
static double overhead_of(const CollectiveTimes *times, double modelled_s,
                          const Collective *collective) {
    const Segment *last = &times->segments[times->up_to_bytes > 0 ? 0 : times->segment_count - 1];
    double bytes = fmin(collective->bytes, last->from_bytes);
    double fixed_s = collective_times_at(times, bytes) - bytes * fmax(last->per_byte_s, 0);
    return fmax(fixed_s - modelled_s - collective->spent_s, 0);
}

CollectiveCost collective_cost(Topology *topology, Topology *measured_on, double *latencies_s,
                               const WhatIf *what_if, const Collective *collective) {
    const Platform *platform = topology->platform;
    Algorithm algorithm = what_if->sets_algorithm ? what_if->algorithm : platform->algorithm;
    Plan plan = collective_plan(topology, collective, algorithm);
    const CollectiveTimes *times =
        platform_times(platform, collective->kind, collective->count, plan.nodes);
    double delay_s =
        times ? fit_to_measurement(&plan, measured_on, collective, times) : plan.latency_s;
    const CollectiveTimes *borrowed =
        times || collective->count <= 1 ? NULL : nearest_times(platform, collective, plan.nodes);
    if (borrowed) {
        double *modelled_s = &latencies_s[borrowed - platform->collectives.items];
        if (*modelled_s == 0)
            *modelled_s = modelled_latency(measured_on->platform, borrowed);
        delay_s += overhead_of(borrowed, *modelled_s, collective);
    }
    if (collective->count > 1)
        delay_s = what_if_latency(what_if, delay_s, plan.hops);
    else if (!times && collective->kind != COLLECTIVE_BARRIER)
        delay_s = collective->bytes / platform->memory_bandwidth;
    return (CollectiveCost){plan, times ? fmax(delay_s - collective->spent_s, 0) : delay_s, times,
                            borrowed};
}
