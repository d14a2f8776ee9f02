/*
 * Rings and trees join *units*: the nodes, or in a group within one node, the members. As NCCL's
 * channels do, the members of a node each carry a share of its traffic to the next, on their own
 * NICs, and pass the rest around over NVLink.
 */
#include "sim/timing/collective.h"

#include "base/memory.h"
#include "base/sort.h"
#include "sim/timing/all_pairs.h"

#include <math.h>
#include <stddef.h>
#include <string.h>

typedef struct Planner {
    Topology *topology;
    const Collective *collective;
    Plan plan;
    int32_t *ranks;       /* ascending */
    int32_t *unit_starts; /* positions in `ranks`, and then their count */
    int32_t units;
    int32_t root_unit, largest_unit;
    double *loads;        /* of this phase, by link */
    double slowest_hop_s; /* of this phase */
} Planner;

static int rank_order(const void *left, const void *right) {
    return COMPARE(*(const int32_t *)left, *(const int32_t *)right);
}

static int32_t root_of(const Planner *planner) {
    const Collective *collective = planner->collective;
    bool is_member = collective->root >= 0 && collective->root < collective->count;
    return collective->ranks[is_member ? collective->root : 0];
}

static int32_t size_of_unit(const Planner *planner, int32_t unit) {
    return planner->unit_starts[unit + 1] - planner->unit_starts[unit];
}

static void find_units(Planner *planner) {
    const Platform *platform = planner->topology->platform;
    int32_t count = planner->collective->count;
    int32_t *ranks = planner->ranks;
    memcpy(ranks, planner->collective->ranks, (size_t)count * sizeof *ranks);
    qsort(ranks, (size_t)count, sizeof *ranks, rank_order);
    bool is_one_node = platform_shares_node(platform, ranks[0], ranks[count - 1]);
    for (int32_t i = 0; i < count; i++) {
        if (i == 0 || is_one_node || !platform_shares_node(platform, ranks[i - 1], ranks[i]))
            planner->unit_starts[planner->units++] = i;
        if (ranks[i] == root_of(planner))
            planner->root_unit = planner->units - 1;
    }
    planner->unit_starts[planner->units] = count;
    for (int32_t unit = 0; unit < planner->units; unit++)
        if (size_of_unit(planner, unit) > planner->largest_unit)
            planner->largest_unit = size_of_unit(planner, unit);
    planner->plan.nodes = is_one_node ? 1 : planner->units;
}

/* Counts the bytes against each link on their way. */
static Route load_route(Planner *planner, int32_t from_rank, int32_t to_rank, double bytes) {
    Topology *topology = planner->topology;
    Route route = topology_route(topology, nearest_medium(topology->platform, from_rank, to_rank),
                                 from_rank, to_rank);
    for (size_t i = 0; i < route.count; i++) {
        double *load = &planner->loads[route.links[i]];
        *load =
            topology->links.items[route.links[i]].is_fat_pipe ? fmax(*load, bytes) : *load + bytes;
    }
    planner->plan.bytes_moved += bytes;
    if (route.latency_s > planner->slowest_hop_s)
        planner->slowest_hop_s = route.latency_s;
    return route;
}

static void add_flow_over(Plan *plan, const LinkId *links, size_t count, double bytes) {
    if (bytes <= 0)
        return;
    VECTOR_PUSH(&plan->flows, (PlannedFlow){plan->links.count, count, bytes});
    for (size_t i = 0; i < count; i++)
        VECTOR_PUSH(&plan->links, links[i]);
}

/* Returns the latency. */
static double add_flow(Planner *planner, int32_t from_rank, int32_t to_rank, double bytes) {
    Route route = load_route(planner, from_rank, to_rank, bytes);
    add_flow_over(&planner->plan, route.links, route.count, bytes);
    return route.latency_s;
}

static void add_hops(Planner *planner, double hops, double each_s) {
    planner->plan.hops += hops;
    planner->plan.latency_s += hops * each_s;
}

static void end_phase(Planner *planner) {
    PlannedPhase phase = {.end_flow = planner->plan.flows.count};
    for (size_t i = 0; i < planner->topology->links.count; i++) {
        const NetworkLink *link = &planner->topology->links.items[i];
        if (planner->loads[i] == 0)
            continue;
        phase.duration_s = fmax(phase.duration_s, planner->loads[i] / link->bandwidth);
        phase.rated_duration_s =
            fmax(phase.rated_duration_s, planner->loads[i] / link->rated_bandwidth);
        planner->loads[i] = 0;
    }
    planner->plan.phases[planner->plan.phase_count++] = phase;
    planner->slowest_hop_s = 0;
}

/* Returns the latency. */
static double join_units(Planner *planner, int32_t from, int32_t to, double bytes) {
    const int32_t *senders = &planner->ranks[planner->unit_starts[from]];
    const int32_t *receivers = &planner->ranks[planner->unit_starts[to]];
    int32_t sender_count = size_of_unit(planner, from);
    int32_t receiver_count = size_of_unit(planner, to);
    double latency_s = 0;
    for (int32_t i = 0; i < sender_count; i++)
        latency_s = fmax(latency_s, add_flow(planner, senders[i], receivers[i % receiver_count],
                                             bytes / sender_count));
    return latency_s;
}

/* `bytes` pass through every member of each node. */
static void chain_within_units(Planner *planner, double bytes) {
    for (int32_t unit = 0; unit < planner->units; unit++) {
        const int32_t *members = &planner->ranks[planner->unit_starts[unit]];
        int32_t count = size_of_unit(planner, unit);
        for (int32_t i = 0; count > 1 && i < count; i++)
            add_flow(planner, members[i], members[(i + 1) % count], bytes * (count - 1) / count);
    }
}

static bool has_root(CollectiveKind kind) {
    return kind == COLLECTIVE_BROADCAST || kind == COLLECTIVE_REDUCE;
}

static double bytes_of_call(const Planner *planner) {
    return planner->collective->kind == COLLECTIVE_BARRIER ? 0 : planner->collective->bytes;
}

static void plan_ring(Planner *planner) {
    CollectiveKind kind = planner->collective->kind;
    double members = planner->collective->count;
    double laps = kind == COLLECTIVE_ALL_REDUCE ? 2 : 1;
    double bytes = bytes_of_call(planner);
    if (!has_root(kind))
        bytes = laps * bytes * (members - 1) / members;
    /* A lap ends one edge short of its start, and a rooted ring never uses that edge. */
    int32_t first = planner->root_unit + (kind == COLLECTIVE_REDUCE);
    for (int32_t i = 0; i < planner->units - has_root(kind); i++) {
        int32_t from = (first + i) % planner->units;
        double latency_s = join_units(planner, from, (from + 1) % planner->units, bytes);
        if (i < planner->units - 1)
            add_hops(planner, laps, latency_s);
    }
    chain_within_units(planner, bytes);
    add_hops(planner, laps * (members - planner->units),
             planner->topology->platform->nvlink.latency_s);
    end_phase(planner);
}

/* In a binary tree of 1 to `count` in order, whose odd numbers are leaves. 0 for the root. */
static int32_t parent_of(int32_t number, int32_t count) {
    for (int32_t bit = number & -number; 2 * bit <= count; bit *= 2) {
        number = (number ^ bit) | 2 * bit;
        if (number <= count)
            return number;
    }
    return 0;
}

/*
 * Two trees, each with half the bytes. The second is the first shifted by one, so that no unit has
 * children in both. With a root, they span the other units, and hang from it.
 */
static void add_tree_phase(Planner *planner, bool is_upward) {
    bool is_rooted = has_root(planner->collective->kind);
    int32_t count = planner->units - is_rooted;
    int32_t first = is_rooted ? planner->root_unit + 1 : 0;
    double bytes = bytes_of_call(planner);
    for (int32_t shift = 0; shift < 2; shift++) {
        for (int32_t number = 1; number <= count; number++) {
            int32_t above = parent_of(number, count);
            int32_t child = (first + (number - 1 + shift) % count) % planner->units;
            int32_t parent =
                above ? (first + (above - 1 + shift) % count) % planner->units : planner->root_unit;
            if (above || is_rooted)
                join_units(planner, is_upward ? child : parent, is_upward ? parent : child,
                           bytes / 2);
        }
    }
    add_hops(planner, floor(log2(count)) + is_rooted, planner->slowest_hop_s);
    chain_within_units(planner, bytes);
    add_hops(planner, planner->largest_unit - 1, planner->topology->platform->nvlink.latency_s);
    end_phase(planner);
}

static void plan_tree(Planner *planner) {
    if (planner->collective->kind != COLLECTIVE_BROADCAST)
        add_tree_phase(planner, true);
    if (planner->collective->kind != COLLECTIVE_REDUCE)
        add_tree_phase(planner, false);
}

static double even_split(const Planner *planner, int32_t from) {
    const Collective *collective = planner->collective;
    return (collective->bytes_of ? collective->bytes_of[from] : bytes_of_call(planner)) /
           collective->count;
}

static void load_each_pair(Planner *planner) {
    const Collective *collective = planner->collective;
    for (int32_t from = 0; from < collective->count; from++)
        for (int32_t to = 0; to < collective->count; to++)
            if (to != from)
                load_route(planner, collective->ranks[from], collective->ranks[to],
                           collective->splits
                               ? collective->splits[(ptrdiff_t)from * collective->count + to]
                               : even_split(planner, from));
}

static void load_pairs_at_once(Planner *planner) {
    const Collective *collective = planner->collective;
    double *bytes_each = allocate((size_t)collective->count, sizeof *bytes_each);
    for (int32_t from = 0; from < collective->count; from++) {
        bytes_each[from] = even_split(planner, from);
        planner->plan.bytes_moved += bytes_each[from] * (collective->count - 1);
    }
    planner->slowest_hop_s = all_pairs_load(planner->topology, collective->ranks, bytes_each,
                                            collective->count, planner->loads);
    free(bytes_each);
}

/* A flow for every pair would be a million at 1,024 members. Each link carries their sum as one. */
static void add_all_pairs_phase(Planner *planner, double steps) {
    if (planner->collective->splits || planner->topology->platform->simgrid_file)
        load_each_pair(planner);
    else
        load_pairs_at_once(planner);
    for (LinkId link = 0; link < planner->topology->links.count; link++)
        add_flow_over(&planner->plan, &link, 1, planner->loads[link]);
    add_hops(planner, steps, planner->slowest_hop_s);
    end_phase(planner);
}

static void add_star_phase(Planner *planner, bool is_to_root, double bytes) {
    int32_t root = root_of(planner);
    for (int32_t i = 0; i < planner->collective->count; i++) {
        int32_t rank = planner->ranks[i];
        if (rank != root)
            add_flow(planner, is_to_root ? rank : root, is_to_root ? root : rank, bytes);
    }
    add_hops(planner, 1, planner->slowest_hop_s);
    end_phase(planner);
}

static void plan_direct(Planner *planner) {
    const Collective *collective = planner->collective;
    CollectiveKind kind = collective->kind;
    if (has_root(kind)) {
        add_star_phase(planner, kind == COLLECTIVE_REDUCE, collective->bytes);
    } else if (kind == COLLECTIVE_GATHER || kind == COLLECTIVE_SCATTER) {
        add_star_phase(planner, kind == COLLECTIVE_GATHER, collective->bytes / collective->count);
    } else {
        add_all_pairs_phase(planner, 1);
        if (kind == COLLECTIVE_ALL_REDUCE)
            add_all_pairs_phase(planner, 1);
    }
}

Algorithm nearest_algorithm(CollectiveKind kind, Algorithm wanted) {
    if (kind == COLLECTIVE_GATHER || kind == COLLECTIVE_SCATTER)
        return ALGORITHM_DIRECT;
    if (kind == COLLECTIVE_ALL_TO_ALL)
        return wanted == ALGORITHM_RING ? ALGORITHM_RING : ALGORITHM_DIRECT;
    if (kind == COLLECTIVE_ALL_GATHER || kind == COLLECTIVE_REDUCE_SCATTER)
        return wanted == ALGORITHM_DIRECT ? ALGORITHM_DIRECT : ALGORITHM_RING;
    return wanted;
}

static Plan plan_with(Topology *topology, const Collective *collective, Algorithm algorithm) {
    size_t count = (size_t)collective->count;
    Planner planner = {.topology = topology,
                       .collective = collective,
                       .ranks = allocate(count, sizeof(int32_t)),
                       .unit_starts = allocate(count + 1, sizeof(int32_t)),
                       .loads = allocate(topology->links.count, sizeof(double))};
    find_units(&planner);
    if (algorithm == ALGORITHM_DIRECT)
        plan_direct(&planner);
    else if (algorithm == ALGORITHM_TREE)
        plan_tree(&planner);
    else if (collective->kind == COLLECTIVE_ALL_TO_ALL)
        add_all_pairs_phase(&planner, collective->count - 1);
    else
        plan_ring(&planner);
    free(planner.ranks);
    free(planner.unit_starts);
    free(planner.loads);
    return planner.plan;
}

Plan collective_plan(Topology *topology, const Collective *collective, Algorithm algorithm) {
    if (collective->count <= 1)
        return (Plan){.nodes = 1};
    algorithm = nearest_algorithm(collective->kind, algorithm);
    if (algorithm != ALGORITHM_AUTO)
        return plan_with(topology, collective, algorithm);
    Plan ring = plan_with(topology, collective, ALGORITHM_RING);
    Plan tree = plan_with(topology, collective, ALGORITHM_TREE);
    bool tree_wins =
        tree.latency_s + plan_rated_duration(&tree) < ring.latency_s + plan_rated_duration(&ring);
    plan_free(tree_wins ? &ring : &tree);
    return tree_wins ? tree : ring;
}

double plan_rated_duration(const Plan *plan) {
    double duration_s = 0;
    for (size_t i = 0; i < plan->phase_count; i++)
        duration_s += plan->phases[i].rated_duration_s;
    return duration_s;
}

void plan_scale(Plan *plan, double factor) {
    for (size_t i = 0; i < plan->flows.count; i++)
        plan->flows.items[i].bytes *= factor;
    for (size_t i = 0; i < plan->phase_count; i++) {
        plan->phases[i].duration_s *= factor;
        plan->phases[i].rated_duration_s *= factor;
    }
}

void plan_free(Plan *plan) {
    VECTOR_FREE(&plan->flows);
    VECTOR_FREE(&plan->links);
}
