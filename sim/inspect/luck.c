#include "sim/inspect/luck.h"

#include "base/memory.h"
#include "sim/inspect/circle.h"
#include "sim/inspect/ranks.h"
#include "sim/inspect/schedules.h"

/* The mildest first, so that a finding blames no more than it needs. */
static const unsigned passes[] = {
    0,
    HARSH_ONE_AT_A_TIME,
    HARSH_UNBUFFERED,
    HARSH_ROOTED,
    HARSH_LEGAL,
    HARSH_POLLED | HARSH_UNBUFFERED,
    HARSH_UNPROVEN,
    HARSH_UNPROVEN | HARSH_ONE_AT_A_TIME | HARSH_TWO_THREADS,
    HARSH_UNPROVEN | HARSH_UNBUFFERED,
    HARSH_ANY,
};

typedef struct Hunt {
    Survey *survey;
    Digraph graph;
    size_t point_count;
    Map findings;     /* by shape */
    bool *is_settled; /* for each meeting: it is on a cycle that has been looked at */
} Hunt;

static Key shape_of(const Survey *survey, const Circle *circle) {
    Key shape = key_of_word(~(uint64_t)circle->needs);
    for (size_t i = 0; i < circle->hops.count; i++)
        shape = key_add(shape, key_of_word(part_at(survey, circle->hops.items[i].waits)->kind));
    return shape;
}

/* The finding, or NONE if the run itself shows that the cycle is not real. */
static int32_t record(Hunt *hunt, const Circle *circle) {
    Survey *survey = hunt->survey;
    if (!(circle->needs & HARSH_LEGAL) && circle_has_completed(survey, circle)) {
        report_assume(survey->inspection->report,
                      "Some calls of the %s trace completed in an order that their matching "
                      "rules out. They were not checked for deadlocks.",
                      name_of(&format_names, survey->workload->format));
        return NONE;
    }
    bool is_new = false;
    uint64_t *index = map_insert(&hunt->findings, shape_of(survey, circle), &is_new);
    if (is_new) {
        Finding *added = inspection_add(survey->inspection, CAUSE_LUCK, HAZARD_DEADLOCK,
                                        !(circle->needs & ~(unsigned)HARSH_LEGAL));
        added->variety = (int)(circle->needs & HARSH_LEGAL);
        circle_describe(survey, circle, &added->hazard);
        *index = (uint64_t)last_finding(survey);
    }
    Hazard *hazard = &finding_at(survey, (int32_t)*index)->hazard;
    hazard->occurrences++;
    ranks_append(&hazard->culprit_ranks, &circle->culprits);
    return (int32_t)*index;
}

static void examine(Hunt *hunt, const Components *components, size_t component) {
    IndexList meetings = {0};
    uint32_t start = UINT32_MAX;
    bool is_known = false;
    for (size_t i = components->first_node[component]; i < components->first_node[component + 1];
         i++) {
        uint32_t node = components->nodes[i];
        if (node < hunt->point_count)
            continue;
        VECTOR_PUSH(&meetings, node - (uint32_t)hunt->point_count);
        is_known |= hunt->is_settled[*VECTOR_LAST(&meetings)];
        start = node < start ? node : start;
    }
    if (meetings.count && !is_known) {
        Edges cycle = digraph_cycle(&hunt->graph, components, start);
        Circle circle = circle_of(hunt->survey, &cycle);
        int32_t finding = record(hunt, &circle);
        for (size_t i = 0; i < meetings.count; i++) {
            hunt->is_settled[meetings.items[i]] = true;
            hunt->survey->explained_by[meetings.items[i]] = finding;
        }
        circle_free(&circle);
        VECTOR_FREE(&cycle);
    }
    VECTOR_FREE(&meetings);
}

static void run_pass(Hunt *hunt, unsigned harshness) {
    Components components;
    components_find(&hunt->graph, harshness, &components);
    hunt->survey->inspection->executions++;
    for (size_t component = components.count; component-- > 0;)
        if (component_is_cyclic(&components, component))
            examine(hunt, &components, component);
    components_free(&components);
}

static bool can_deadlock(Hunt *hunt) {
    Components components;
    components_find(&hunt->graph, HARSH_ANY, &components);
    hunt->survey->inspection->executions++;
    bool has_cycle = components.count < hunt->graph.node_count;
    components_free(&components);
    return has_cycle;
}

void luck_find(Survey *survey) {
    size_t meeting_count = survey->meetings->all.count;
    bool nothing_meets = meeting_count == survey->workload->communications.count;
    if (nothing_meets || inspection_is_out_of_time(survey->inspection))
        return;
    Hunt hunt = {.survey = survey,
                 .graph = schedules_of(survey),
                 .point_count = survey->inspection->dependencies.point_count,
                 .is_settled = allocate(meeting_count, sizeof(bool))};
    size_t first = survey->inspection->findings->count;
    size_t pass_count = can_deadlock(&hunt) ? COUNT_OF(passes) : 0;
    for (size_t i = 0; i < pass_count && !inspection_is_out_of_time(survey->inspection); i++)
        run_pass(&hunt, passes[i]);
    inspection_sort_culprits(survey->inspection, first);
    digraph_free(&hunt.graph);
    map_free(&hunt.findings);
    free(hunt.is_settled);
}
