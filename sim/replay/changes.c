#include "sim/replay/changes.h"

#include <string.h>

static const char *named_link(const WhatIf *what_if) {
    for (size_t i = 0; i < what_if->links.count; i++)
        if (what_if->links.items[i].rank < 0)
            return what_if->links.items[i].name;
    return NULL;
}

bool changes_need_platform(const WhatIf *what_if) {
    return what_if->settings.count || what_if->sets_algorithm || what_if->ranks ||
           named_link(what_if);
}

bool activity_computes(const Structure *structure, uint32_t activity) {
    const Activity *own = &structure->workload->activities.items[activity];
    bool has_length = span_is_timed(own->run) || (own->kind == ACTIVITY_COMPUTE && own->amount > 0);
    return (own->kind == ACTIVITY_KERNEL || own->kind == ACTIVITY_COMPUTE) && has_length &&
           !structure->communicates[activity];
}

bool activity_is_named(const Activity *activity, const char *part_of_name) {
    return strcasestr(activity->name, part_of_name) != NULL;
}

double changes_stretch(const Structure *structure, const Conditions *conditions,
                       uint32_t activity) {
    const WhatIf *what_if = conditions->what_if;
    const Activity *own = &structure->workload->activities.items[activity];
    double speed = what_if_speed_of_rank(what_if, own->rank);
    for (size_t i = 0; i < what_if->kernels.count; i++)
        if (activity_is_named(own, what_if->kernels.items[i].name))
            speed *= what_if->kernels.items[i].factor;
    return what_if_jitter(what_if, conditions->seed, activity) / speed;
}

double changes_bandwidth(const Structure *structure, const WhatIf *what_if, const Meeting *meeting,
                         Members *scratch) {
    double slowest = 1;
    if (what_if->links.count) {
        members_find(scratch, structure, meeting);
        slowest = INFINITY;
    }
    for (size_t member = 0; what_if->links.count && member < scratch->ranks.count; member++) {
        double speed = 1;
        for (size_t i = 0; i < what_if->links.count; i++)
            if (what_if->links.items[i].rank == scratch->ranks.items[member])
                speed *= what_if->links.items[i].factor;
        slowest = fmin(slowest, speed);
    }
    return scaled_by(slowest, what_if->bandwidth_factor);
}

static bool add_delay(Graph *graph, const Structure *structure, const Skew *skew, Point point,
                      double delay_s) {
    if (skew_is_in_lead_in(skew, recorded_at(structure, point)))
        return false;
    uint64_t *number = map_insert(&graph->delay_numbers, key_of_word(point), NULL);
    if (*number == 0) {
        VECTOR_PUSH(&graph->delays_s, 0);
        *number = graph->delays_s.count;
    }
    graph->delays_s.items[*number - 1] += delay_s;
    return true;
}

bool activity_is_delayed(const Activity *activity, const CodeDelay *delay) {
    return activity_kind_runs(activity->kind) &&
           (delay->rank == EVERY_RANK || delay->rank == activity->rank) &&
           activity_is_named(activity, delay->name);
}

/* A rank's delay holds up the call of its first communication, or its run if no call was seen. */
void changes_add_delays(Graph *graph, const Structure *structure, const Skew *skew,
                        const WhatIf *what_if) {
    const Workload *workload = structure->workload;
    for (size_t next = 0; next < what_if->delays.count; next++) {
        const RankDelay *delay = &what_if->delays.items[next];
        for (size_t i = 0; i < workload->communications.count; i++) {
            uint32_t index = workload->communications.items[i].activity;
            const Activity *activity = &workload->activities.items[index];
            Point point = point_of(index, activity->thread >= 0 ? CALL_START : RUN_START);
            if (activity->rank == delay->rank &&
                add_delay(graph, structure, skew, point, delay->delay_s))
                break;
        }
    }
    for (size_t next = 0; next < what_if->code_delays.count; next++) {
        const CodeDelay *delay = &what_if->code_delays.items[next];
        for (uint32_t i = 0; i < workload->activities.count; i++)
            if (activity_is_delayed(&workload->activities.items[i], delay))
                add_delay(graph, structure, skew, point_of(i, RUN_START), delay->delay_s);
    }
}
