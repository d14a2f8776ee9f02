#include "sim/replay/critical_path.h"

#include "base/sort.h"

#define ROUNDING_S 1e-11

static const char *const expenses[EXPENSE_COUNT] = {
    [EXPENSE_COMPUTE] = "compute",
    [EXPENSE_COMMUNICATION] = "communication",
    [EXPENSE_HOST] = "host",
    [EXPENSE_LATENCY] = "latency",
    [EXPENSE_UNEXPLAINED] = "unexplained",
    [EXPENSE_DELAY] = "delay",
};

const Names expense_names = {expenses, EXPENSE_COUNT};

typedef struct Walk {
    const Workload *workload;
    CriticalPath path;
    Map numbers;   /* of the shares, from 1 */
    double left_s; /* of the path, which may begin before the work does */
    double owed_s; /* where clocks disagree, an arc goes back in time; earlier ones repay that */
} Walk;

static const char *name_for(const Workload *workload, uint32_t activity, Expense expense) {
    size_t count = 0;
    size_t first = workload_communications_of(workload, activity, &count);
    if (expense == EXPENSE_COMMUNICATION && count == 1)
        return name_of(&communication_kind_names, workload->communications.items[first].kind);
    if (expense == EXPENSE_COMMUNICATION)
        return "batch";
    return expense == EXPENSE_COMPUTE ? workload->activities.items[activity].name : NULL;
}

static void spend(Walk *walk, uint32_t activity, Expense expense, double time_s) {
    time_s = fmin(time_s - walk->owed_s, walk->left_s);
    walk->owed_s = fmax(-time_s, 0);
    if (time_s < ROUNDING_S)
        return;
    walk->left_s -= time_s;
    PathShare share = {.rank = walk->workload->activities.items[activity].rank,
                       .expense = expense,
                       .name = name_for(walk->workload, activity, expense)};
    Key key = {(uint64_t)share.rank * EXPENSE_COUNT + expense, (uintptr_t)share.name};
    uint64_t *number = map_insert(&walk->numbers, key, NULL);
    if (*number == 0) {
        VECTOR_PUSH(&walk->path.shares, share);
        *number = walk->path.shares.count;
    }
    walk->path.shares.items[*number - 1].time_s += time_s;
    walk->path.shares.items[*number - 1].count++;
    walk->path.time_s[expense] += time_s;
}

static int longest_first(const void *left, const void *right) {
    const PathShare *first = left;
    const PathShare *second = right;
    if (first->time_s != second->time_s)
        return first->time_s < second->time_s ? 1 : -1;
    return first->rank - second->rank;
}

CriticalPath critical_path_find(const TimetablePlan *plan, const Timetable *timetable,
                                const Usage *usage) {
    Walk walk = {.workload = plan->structure->workload, .left_s = usage->end_s - usage->start_s};
    for (Node node = usage->last; walk.left_s >= ROUNDING_S;) {
        uint32_t activity = graph_activity_of(plan->graph, node);
        double delay_s = graph_delay_of(plan->graph, node);
        if (node < plan->graph->point_count)
            VECTOR_PUSH(&walk.path.points, node);
        spend(&walk, activity, EXPENSE_DELAY, delay_s);
        if (timetable->cause[node] == NO_ARC) {
            /* The rank was busy with something before its first call. */
            spend(&walk, activity, EXPENSE_HOST, walk.left_s + walk.owed_s);
            break;
        }
        const Arc *arc = &plan->graph->arcs.items[timetable->cause[node]];
        double time_s = timetable->time_s[node] - timetable->time_s[arc->from] - delay_s;
        spend(&walk, activity, EXPENSE_UNEXPLAINED, arc->unexplained_s);
        spend(&walk, activity, arc->expense, time_s - arc->unexplained_s);
        node = arc->from;
    }
    map_free(&walk.numbers);
    VECTOR_SORT(&walk.path.shares, longest_first);
    return walk.path;
}

void critical_path_free(CriticalPath *path) {
    VECTOR_FREE(&path->points);
    VECTOR_FREE(&path->shares);
}
