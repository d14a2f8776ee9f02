/*
 * Each pair of clocks that share meetings is an edge. The most telling edges form a tree, along
 * which offsets add up. Trees that only messages connect are then moved as little as causality
 * needs.
 */
#include "sim/workload/clocks.h"

#include "base/memory.h"
#include "base/sets.h"
#include "base/sort.h"
#include "sim/workload/roles.h"

enum {
    SLACK_NS = 10000,   /* timestamps of two GPUs err by less */
    NOTABLE_NS = 50000, /* the parts of a collective can steadily end this far apart */
    BEYOND_SPREAD = 8,  /* an offset is this many spreads before agreement alone proves it */
    ENOUGH_SAMPLES = 3,
    MOST_SWEEPS = 64
};

/* From the most telling to the least. */
typedef enum Evidence {
    EVIDENCE_SHARP,      /* the ends agree on the offset */
    EVIDENCE_CONSISTENT, /* they do not, and the clocks can be right as they are */
    EVIDENCE_BROKEN,     /* they do not, but the clocks cannot be right */
    EVIDENCE_BRACKETED,  /* no collectives; messages both ways rule out the clocks as they are */
    EVIDENCE_BOUNDS      /* no part of a tree */
} Evidence;

/* Offsets say how far the right clock is ahead of the left one. */
typedef struct Edge {
    uint32_t left, right;
    VECTOR(int64_t) ends;
    int64_t low, high; /* the offsets that keep causes before effects */
    ClockOffset offset;
    Evidence evidence;
    bool is_direct; /* one of the two is the first of some meeting */
} Edge;

typedef struct Clocks {
    const Workload *workload;
    int32_t *owners;
    VECTOR(Edge) edges;
    Map edge_numbers;
    uint32_t *trees;      /* disjoint sets of clocks */
    ClockOffset *offsets; /* of each clock, at its owner */
} Clocks;

static int64_t clamp(int64_t value, int64_t low, int64_t high) {
    return value < low ? low : value > high ? high : value;
}

static int64_t limited(int64_t time) {
    return clamp(time, 1 - LATEST_TIME, LATEST_TIME - 1);
}

static Edge *edge_of(Clocks *clocks, uint32_t left, uint32_t right) {
    uint64_t *number = map_insert(&clocks->edge_numbers, (Key){left, right}, NULL);
    if (!*number) {
        VECTOR_PUSH(&clocks->edges,
                    (Edge){.left = left, .right = right, .low = -LATEST_TIME, .high = LATEST_TIME});
        *number = clocks->edges.count;
    }
    return &clocks->edges.items[*number - 1];
}

typedef struct Part {
    uint32_t clock;
    Span run;
    Role role;
} Part;

static void compare_parts(Clocks *clocks, const Part *left, const Part *right, bool is_direct) {
    if (left->clock > right->clock)
        compare_parts(clocks, right, left, is_direct);
    if (left->clock >= right->clock)
        return;
    Edge *edge = edge_of(clocks, left->clock, right->clock);
    edge->is_direct |= is_direct;
    if (left->role.needs_all || right->role.is_needed)
        edge->low = clamp(right->run.start_ns - left->run.end_ns, edge->low, LATEST_TIME - 1);
    if (right->role.needs_all || left->role.is_needed)
        edge->high = clamp(right->run.end_ns - left->run.start_ns, 1 - LATEST_TIME, edge->high);
    if (role_is_mutual(left->role) && role_is_mutual(right->role))
        VECTOR_PUSH(&edge->ends, limited(right->run.end_ns - left->run.end_ns));
}

static Part part_of(const Clocks *clocks, const Meeting *meeting, uint32_t index) {
    const Workload *workload = clocks->workload;
    const Communication *part = &workload->communications.items[index];
    const Activity *activity = &workload->activities.items[part->activity];
    /* Exchanges were only joined because they end together. */
    bool is_inferred = part->kind == COMMUNICATION_EXCHANGE && !meeting->is_proven;
    return (Part){(uint32_t)clocks->owners[activity->rank], activity->run,
                  is_inferred ? (Role){true, true} : role_of(workload, part)};
}

/* Each part is compared with the first, or the root, and with the one before it. */
static void add_meeting(Clocks *clocks, const Meetings *meetings, const Meeting *meeting) {
    const uint32_t *parts = &meetings->parts.items[meeting->first];
    Part first = {.run = NO_SPAN};
    for (uint32_t i = 0; i < meeting->count && !first.role.needs_all && !first.role.is_needed; i++)
        if (span_is_timed(activity_of_communication(clocks->workload, parts[i])->run))
            first = part_of(clocks, meeting, parts[i]);
    Part previous = first;
    for (uint32_t i = 0; i < meeting->count; i++) {
        Part part = part_of(clocks, meeting, parts[i]);
        if (!span_is_timed(part.run))
            continue;
        compare_parts(clocks, &first, &part, true);
        if (previous.clock != first.clock)
            compare_parts(clocks, &previous, &part, false);
        previous = part;
    }
}

static int compare_times(const void *left, const void *right) {
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return COMPARE(a, b);
}

static void judge_bounds(Edge *edge, bool is_broken) {
    int64_t nearest = edge->low > 0 ? edge->low : -edge->high;
    bool is_narrow = edge->high / 2 - edge->low / 2 < nearest / 2 && edge->low > -LATEST_TIME &&
                     edge->high < LATEST_TIME;
    edge->evidence = is_broken && is_narrow ? EVIDENCE_BRACKETED : EVIDENCE_BOUNDS;
    edge->offset = (ClockOffset){NO_TIME, 0, edge->low / 2 + edge->high / 2};
}

static void judge(Edge *edge) {
    bool is_broken = edge->low > SLACK_NS || edge->high < -SLACK_NS;
    size_t count = edge->ends.count;
    if (!count) {
        judge_bounds(edge, is_broken);
        return;
    }
    int64_t *ends = edge->ends.items;
    qsort(ends, count, sizeof *ends, compare_times);
    int64_t median = ends[count / 2];
    int64_t spread = limited(ends[count - 1 - count / 10] - ends[count / 10]);
    bool is_evident = count >= ENOUGH_SAMPLES && llabs(median) > NOTABLE_NS &&
                      llabs(median) / BEYOND_SPREAD > spread;
    int64_t causal = edge->low <= edge->high ? clamp(median, edge->low, edge->high) : median;
    edge->offset = (ClockOffset){median, spread, is_broken || is_evident ? causal : 0};
    if (edge->is_direct && count >= ENOUGH_SAMPLES &&
        (spread <= NOTABLE_NS || (is_evident && !is_broken)))
        edge->evidence = EVIDENCE_SHARP;
    else
        edge->evidence = edge->offset.applied_ns ? EVIDENCE_BROKEN : EVIDENCE_CONSISTENT;
    VECTOR_FREE(&edge->ends);
}

static int compare_edges(const void *left, const void *right) {
    const Edge *a = left, *b = right;
    const int64_t keys[][2] = {{a->evidence, b->evidence},
                               {b->is_direct, a->is_direct},
                               {a->offset.spread_ns, b->offset.spread_ns},
                               {a->left, b->left},
                               {a->right, b->right}};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    return 0;
}

static ClockOffset across(ClockOffset from, const Edge *edge, int64_t sign) {
    ClockOffset step = edge->offset;
    bool is_known = from.estimate_ns != NO_TIME && step.estimate_ns != NO_TIME;
    return (ClockOffset){is_known ? limited(from.estimate_ns + sign * step.estimate_ns) : NO_TIME,
                         from.spread_ns > step.spread_ns ? from.spread_ns : step.spread_ns,
                         limited(from.applied_ns + sign * step.applied_ns)};
}

typedef VECTOR(const Edge *) Branches;

/* Gives offsets to the root's tree, and empties the tree's branches. */
static void spread_from(Clocks *clocks, Branches *branches, uint32_t root) {
    VECTOR(uint32_t) reached = {0};
    VECTOR_PUSH(&reached, root);
    while (reached.count) {
        uint32_t clock = reached.items[--reached.count];
        for (size_t i = 0; i < branches[clock].count; i++) {
            const Edge *edge = branches[clock].items[i];
            uint32_t other = edge->left == clock ? edge->right : edge->left;
            if (!branches[other].count)
                continue;
            clocks->offsets[other] =
                across(clocks->offsets[clock], edge, edge->left == clock ? 1 : -1);
            VECTOR_PUSH(&reached, other);
        }
        VECTOR_FREE(&branches[clock]);
    }
    VECTOR_FREE(&reached);
}

static void grow_trees(Clocks *clocks, uint32_t first) {
    size_t count = clocks->workload->ranks.count;
    Branches *branches = allocate(count, sizeof *branches);
    for (size_t i = 0; i < clocks->edges.count; i++) {
        const Edge *edge = &clocks->edges.items[i];
        uint32_t left = set_leader(clocks->trees, edge->left);
        uint32_t right = set_leader(clocks->trees, edge->right);
        if (edge->evidence == EVIDENCE_BOUNDS || left == right)
            continue;
        clocks->trees[right] = left;
        VECTOR_PUSH(&branches[edge->left], edge);
        VECTOR_PUSH(&branches[edge->right], edge);
    }
    spread_from(clocks, branches, first);
    for (uint32_t clock = 0; clock < count; clock++)
        if (branches[clock].count)
            spread_from(clocks, branches, clock);
    free(branches);
}

/* Delays the tree whose effects come before their causes; whether it had to. */
static bool repair(Clocks *clocks, const Edge *edge, int64_t *delays) {
    uint32_t left = set_leader(clocks->trees, edge->left);
    uint32_t right = set_leader(clocks->trees, edge->right);
    int64_t offset = limited(limited(clocks->offsets[edge->right].applied_ns - delays[right]) -
                             limited(clocks->offsets[edge->left].applied_ns - delays[left]));
    int64_t excess = limited(offset - clamp(offset, edge->low, edge->high));
    if (left == right || llabs(excess) <= SLACK_NS)
        return false;
    uint32_t early = excess > 0 ? right : left;
    delays[early] = limited(delays[early] + llabs(excess));
    return true;
}

/* If no delays satisfy all bounds, the clocks drift or a match is wrong, and none is applied. */
static void keep_causality(Clocks *clocks, uint32_t first) {
    size_t count = clocks->workload->ranks.count, edges = clocks->edges.count;
    int64_t *delays = allocate(count, sizeof *delays);
    bool has_moved = true;
    for (size_t sweep = 0; sweep < MOST_SWEEPS && has_moved; sweep++) {
        has_moved = false;
        for (size_t i = 0; i < edges; i++)
            has_moved |=
                repair(clocks, &clocks->edges.items[sweep % 2 ? edges - 1 - i : i], delays);
    }
    int64_t common = delays[set_leader(clocks->trees, first)];
    for (uint32_t clock = 0; clock < count && !has_moved; clock++)
        clocks->offsets[clock].applied_ns =
            limited(clocks->offsets[clock].applied_ns -
                    (delays[set_leader(clocks->trees, clock)] - common));
    free(delays);
}

static void move_time(int64_t *time, int64_t offset) {
    if (*time != NO_TIME)
        *time = limited(*time - offset);
}

static void move_span(Span *span, int64_t offset) {
    move_time(&span->start_ns, offset);
    move_time(&span->end_ns, offset);
}

static void move_times(Workload *workload, const ClockOffset *offsets) {
    for (size_t i = 0; i < workload->activities.count; i++) {
        Activity *activity = &workload->activities.items[i];
        move_span(&activity->call, offsets[activity->rank].applied_ns);
        move_span(&activity->run, offsets[activity->rank].applied_ns);
    }
    for (size_t i = 0; i < workload->transfers.count; i++) {
        ProxyTransfer *transfer = &workload->transfers.items[i];
        move_span(&transfer->span,
                  offsets[workload->activities.items[transfer->activity].rank].applied_ns);
    }
    for (size_t i = 0; i < workload->steps.count; i++)
        move_span(&workload->steps.items[i].span,
                  offsets[workload->steps.items[i].rank].applied_ns);
    for (size_t rank = 0; rank < workload->ranks.count; rank++)
        move_time(&workload->ranks.items[rank].began_ns, offsets[rank].applied_ns);
}

static void estimate(Clocks *clocks, const Meetings *meetings, uint32_t first) {
    for (size_t i = 0; i < meetings->all.count; i++)
        add_meeting(clocks, meetings, &meetings->all.items[i]);
    for (size_t i = 0; i < clocks->edges.count; i++)
        judge(&clocks->edges.items[i]);
    VECTOR_SORT(&clocks->edges, compare_edges);
    clocks->offsets[first].estimate_ns = 0;
    grow_trees(clocks, first);
    keep_causality(clocks, first);
    for (size_t rank = 0; rank < clocks->workload->ranks.count; rank++)
        clocks->offsets[rank] = clocks->offsets[clocks->owners[rank]];
}

ClockOffset *clocks_align(Workload *workload, const Meetings *meetings) {
    size_t count = workload->ranks.count, first = 0;
    Clocks clocks = {.workload = workload,
                     .owners = clock_owners(workload),
                     .trees = allocate(count, sizeof(uint32_t)),
                     .offsets = allocate(count, sizeof(ClockOffset))};
    for (uint32_t rank = 0; rank < count; rank++) {
        clocks.trees[rank] = rank;
        clocks.offsets[rank].estimate_ns = NO_TIME;
    }
    while (first < count && !workload->ranks.items[first].is_present)
        first++;
    if (first < count && (workload->traits & TRAIT_TIMES)) {
        estimate(&clocks, meetings, (uint32_t)clocks.owners[first]);
        move_times(workload, clocks.offsets);
    }
    free(clocks.owners);
    free(clocks.trees);
    VECTOR_FREE(&clocks.edges);
    map_free(&clocks.edge_numbers);
    return clocks.offsets;
}
