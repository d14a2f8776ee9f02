#include "sim/replay/lags.h"

#include "base/memory.h"
#include "base/sort.h"
#include "sim/replay/changes.h"

/* A median above this is no latency, but a sign that most gaps of that kind have a hidden cause. */
#define LONGEST_USUAL_S 20e-6
/* What a gap may exceed its usual length by, and still count as latency. */
#define JITTER_S 30e-6

typedef struct Lags {
    const Structure *structure;
    const Conditions *conditions;
    double *recorded_s; /* by point; for one without a time, that of its latest predecessor */
    double usual_s[LINK_KIND_COUNT];
    double usual_launch_call_s; /* of those that nothing held up */
} Lags;

/* The links into one point. */
typedef struct Fan {
    const Link *links;
    size_t count;
} Fan;

static Fan fan_at(const Dependencies *dependencies, size_t first) {
    Fan fan = {&dependencies->links.items[first], 1};
    while (first + fan.count < dependencies->links.count &&
           fan.links[fan.count].to == fan.links[0].to)
        fan.count++;
    return fan;
}

static const Activity *activity_at(const Lags *lags, Point point) {
    return &lags->structure->workload->activities.items[point_activity(point)];
}

static void find_recorded_times(Lags *lags) {
    const Dependencies *dependencies = &lags->structure->dependencies;
    lags->recorded_s = allocate(dependencies->point_count, sizeof(double));
    for (Point point = 0; point < dependencies->point_count; point++)
        lags->recorded_s[point] = recorded_at(lags->structure, point);
    for (size_t i = 0; i < dependencies->links.count; i++) {
        const Link *link = &dependencies->links.items[i];
        if (isinf(recorded_at(lags->structure, link->to)))
            lags->recorded_s[link->to] =
                fmax(lags->recorded_s[link->to], lags->recorded_s[link->from]);
    }
}

/* The host's own work along the link, which no latency or waiting replaces. */
static double busy_time(const Lags *lags, const Link *link, Fan fan) {
    const Activity *activity = activity_at(lags, link->to);
    if (link->kind != LINK_LAUNCH || activity->blocks || !span_is_timed(activity->call))
        return 0;
    /* Where the stream was still busy during the call, the call's length says nothing. */
    double call_end_s = recorded_seconds(lags->structure, activity->call.end_ns);
    for (size_t i = 0; i < fan.count; i++)
        if (lags->recorded_s[fan.links[i].from] > lags->recorded_s[link->from])
            return fmin(span_seconds(activity->call), JITTER_S);
    return fmin(call_end_s, lags->recorded_s[link->to]) - lags->recorded_s[link->from];
}

static bool is_launch_call(const Lags *lags, const Link *link) {
    const Activity *activity = activity_at(lags, link->to);
    return link->kind == LINK_CALL && point_phase(link->to) == CALL_END &&
           activity_is_on_gpu(activity) && !activity->blocks;
}

static double natural_lag(const Lags *lags, const Link *link, Fan fan) {
    if (is_launch_call(lags, link))
        return lags->usual_launch_call_s;
    return fmax(busy_time(lags, link, fan), 0) + lags->usual_s[link->kind];
}

/* Null if no link comes from a known time. */
static const Link *last_link(const Lags *lags, Fan fan) {
    const Link *last = NULL;
    double last_s = -INFINITY;
    for (size_t i = 0; i < fan.count; i++) {
        const Link *link = &fan.links[i];
        double time_s = lags->recorded_s[link->from];
        if (link->kind == LINK_LAUNCH && isfinite(time_s))
            time_s += natural_lag(lags, link, fan);
        if (time_s > last_s) {
            last = link;
            last_s = time_s;
        }
    }
    return last;
}

static bool is_sync(const Activity *activity) {
    return activity->kind >= ACTIVITY_SYNC_EVENT || activity->blocks;
}

/* Whether the link's gap is the machine's reaction time, and not work of the program. */
static bool is_latency(const Lags *lags, const Link *link) {
    if (link->kind == LINK_CALL)
        return point_phase(link->to) == CALL_END && is_sync(activity_at(lags, link->to));
    return link->kind != LINK_RUN && link->kind != LINK_THREAD && link->kind != LINK_HANDOVER;
}

static int compare_doubles(const void *left, const void *right) {
    return COMPARE(*(const double *)left, *(const double *)right);
}

typedef VECTOR(double) Gaps;

/* Releases the gaps. */
static double usual_of(Gaps *gaps) {
    if (gaps->count == 0)
        return 0;
    qsort(gaps->items, gaps->count, sizeof(double), compare_doubles);
    double median_s = gaps->items[(gaps->count - 1) / 2];
    VECTOR_FREE(gaps);
    return fmin(fmax(median_s, 0), LONGEST_USUAL_S);
}

static void find_usual_lags(Lags *lags) {
    const Dependencies *dependencies = &lags->structure->dependencies;
    Gaps gaps[LINK_KIND_COUNT] = {0};
    Gaps launch_calls = {0};
    for (size_t first = 0; first < dependencies->links.count;) {
        Fan fan = fan_at(dependencies, first);
        first += fan.count;
        double time_s = recorded_at(lags->structure, fan.links[0].to);
        const Link *last = isfinite(time_s) ? last_link(lags, fan) : NULL;
        if (last && is_latency(lags, last))
            VECTOR_PUSH(&gaps[last->kind],
                        time_s - lags->recorded_s[last->from] - busy_time(lags, last, fan));
        else if (last && fan.count == 1 && is_launch_call(lags, last))
            VECTOR_PUSH(&launch_calls, time_s - lags->recorded_s[last->from]);
    }
    for (LinkKind kind = 0; kind < LINK_KIND_COUNT; kind++)
        lags->usual_s[kind] = usual_of(&gaps[kind]);
    lags->usual_launch_call_s = usual_of(&launch_calls);
}

static double run_time(const Lags *lags, uint32_t index) {
    const Activity *activity = &lags->structure->workload->activities.items[index];
    if (lags->structure->communicates[index] || !activity_kind_runs(activity->kind))
        return 0;
    double amount = activity->amount > 0 ? (double)activity->amount : 0;
    double duration_s = 0;
    if (span_is_timed(activity->run))
        duration_s = span_seconds(activity->run);
    else if (activity->kind == ACTIVITY_COMPUTE)
        duration_s = amount / lags->conditions->platform->host_flops;
    else if (activity->kind != ACTIVITY_KERNEL && !structure_is_timed(lags->structure))
        duration_s = amount / lags->conditions->platform->memory_bandwidth;
    if (activity_computes(lags->structure, index))
        duration_s *= changes_stretch(lags->structure, lags->conditions, index);
    return duration_s;
}

static Arc arc_of(const Lags *lags, const Link *link, Fan fan, const Link *last) {
    Arc arc = {.from = link->from,
               .to = link->to,
               .expense = is_latency(lags, link) ? EXPENSE_LATENCY : EXPENSE_HOST};
    double gap_s = recorded_at(lags->structure, link->to) - lags->recorded_s[link->from];
    if (link->kind == LINK_RUN) {
        arc.lag_s = run_time(lags, point_activity(link->to));
        arc.expense = lags->structure->communicates[point_activity(link->to)]
                          ? EXPENSE_COMMUNICATION
                          : EXPENSE_COMPUTE;
    } else if (isfinite(gap_s)) {
        double natural_s = natural_lag(lags, link, fan);
        arc.lag_s = link == last ? gap_s : fmin(gap_s, natural_s);
        if (arc.expense == EXPENSE_LATENCY && arc.lag_s > natural_s + JITTER_S)
            arc.unexplained_s = (float)(arc.lag_s - natural_s);
    }
    return arc;
}

static void add_fan(Graph *graph, const Lags *lags, Fan fan) {
    const Link *last = last_link(lags, fan);
    for (size_t i = 0; i < fan.count; i++)
        VECTOR_PUSH(&graph->arcs, arc_of(lags, &fan.links[i], fan, last));
    double time_s = recorded_at(lags->structure, fan.links[0].to);
    if (!last && isfinite(time_s))
        VECTOR_PUSH(&graph->sources, (Source){fan.links[0].to, time_s});
}

void lags_add(Graph *graph, const Structure *structure, const Conditions *conditions) {
    const Dependencies *dependencies = &structure->dependencies;
    Lags lags = {.structure = structure, .conditions = conditions};
    find_recorded_times(&lags);
    find_usual_lags(&lags);
    graph->point_count = dependencies->point_count;
    size_t first = 0;
    for (Point start = 0; start < dependencies->point_count; start += PHASE_COUNT) {
        if (dependencies->links.items[first].to != start)
            VECTOR_PUSH(
                &graph->sources,
                (Source){start, structure_is_timed(structure) ? recorded_at(structure, start) : 0});
        while (first < dependencies->links.count &&
               point_activity(dependencies->links.items[first].to) == point_activity(start)) {
            Fan fan = fan_at(dependencies, first);
            add_fan(graph, &lags, fan);
            first += fan.count;
        }
    }
    free(lags.recorded_s);
}
