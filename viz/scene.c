#include "viz/scene.h"

#include "base/memory.h"
#include "base/sort.h"

bool indices_have(const Indices *indices, uint32_t index) {
    for (size_t i = 0; i < indices->count; i++)
        if (indices->items[i] == index)
            return true;
    return false;
}

static int compare_indices(const void *left, const void *right) {
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

void indices_sort(Indices *indices) {
    VECTOR_SORT(indices, compare_indices);
}

void scene_set_hazard(Scene *scene, const Hazard *hazard) {
    scene->has_hazard = true;
    scene->hazard = (SceneHazard){.kind = hazard->kind,
                                  .is_possible = hazard->is_possible,
                                  .summary = pool_copy(&scene->pool, hazard->summary),
                                  .harm = pool_copy(&scene->pool, hazard->harm),
                                  .remedy = pool_copy(&scene->pool, hazard->remedy),
                                  .clash = {{.event = NO_INDEX}, {.event = NO_INDEX}},
                                  .missing_from = NO_INDEX,
                                  .missing_to = NO_INDEX,
                                  .early_event = NO_INDEX,
                                  .exposed = {NO_INDEX, NO_INDEX},
                                  .cell = NO_INDEX,
                                  .harm_event = NO_INDEX,
                                  .harm_wait = NO_INDEX,
                                  .parting = NO_INDEX};
    for (size_t i = 0; i < hazard->culprit_ranks.count; i++)
        VECTOR_PUSH(&scene->hazard.culprit_ranks, hazard->culprit_ranks.items[i]);
    if (hazard->doubt)
        VECTOR_PUSH(&scene->notes, pool_copy(&scene->pool, hazard->doubt));
}

static int compare_ranks(const void *left, const void *right) {
    return COMPARE(*(const int32_t *)left, *(const int32_t *)right);
}

bool scene_blames(const Scene *scene, int32_t rank) {
    const RankList *culprits = &scene->hazard.culprit_ranks;
    return culprits->count &&
           bsearch(&rank, culprits->items, culprits->count, sizeof rank, compare_ranks);
}

static int compare_lanes(const void *left, const void *right, void *context) {
    uint32_t indices[] = {*(const uint32_t *)left, *(const uint32_t *)right};
    const SceneLane *lanes = context, *one = &lanes[indices[0]], *other = &lanes[indices[1]];
    if (one->rank != other->rank) /* those of no rank come last */
        return COMPARE((uint32_t)one->rank, (uint32_t)other->rank);
    return one->role != other->role ? COMPARE(one->role, other->role)
                                    : COMPARE(indices[0], indices[1]);
}

void scene_sort_lanes(SceneExecution *execution) {
    size_t count = execution->lanes.count;
    uint32_t *order = allocate(count + 1, sizeof *order);
    uint32_t *new_index = allocate(count + 1, sizeof *new_index);
    SceneLane *unsorted = allocate(count + 1, sizeof *unsorted);
    for (uint32_t i = 0; i < count; i++) {
        order[i] = i;
        unsorted[i] = execution->lanes.items[i];
    }
    qsort_r(order, count, sizeof *order, compare_lanes, unsorted);
    for (uint32_t i = 0; i < count; i++) {
        new_index[order[i]] = i;
        execution->lanes.items[i] = unsorted[order[i]];
    }
    for (size_t i = 0; i < execution->events.count; i++)
        execution->events.items[i].lane = new_index[execution->events.items[i].lane];
    for (size_t i = 0; i < execution->waits.count; i++)
        execution->waits.items[i].lane = new_index[execution->waits.items[i].lane];
    free(order);
    free(new_index);
    free(unsorted);
}

/* Of two that end together, the later one in the order. */
static uint32_t last_to_end(const SceneExecution *execution, uint32_t one, uint32_t other) {
    if (one == NO_INDEX || other == NO_INDEX)
        return one == NO_INDEX ? other : one;
    double ends_s[] = {execution->events.items[one].end_s, execution->events.items[other].end_s};
    return ends_s[0] > ends_s[1] || (ends_s[0] == ends_s[1] && one > other) ? one : other;
}

void scene_find_critical_path(SceneExecution *execution) {
    Indices *path = &execution->critical_path;
    uint32_t event = NO_INDEX;
    for (uint32_t i = 0; i < execution->events.count; i++)
        event = last_to_end(execution, event, i);
    for (size_t link = execution->links.count; event != NO_INDEX;) {
        VECTOR_PUSH(path, event);
        uint32_t cause = execution->events.items[event].previous;
        for (; link > 0 && execution->links.items[link - 1].to >= event; link--)
            if (execution->links.items[link - 1].to == event)
                cause = last_to_end(execution, cause, execution->links.items[link - 1].from);
        event = cause;
    }
    for (size_t i = 0; i < path->count / 2; i++) {
        uint32_t early = path->items[path->count - 1 - i];
        path->items[path->count - 1 - i] = path->items[i];
        path->items[i] = early;
    }
}

static void execution_free(SceneExecution *execution) {
    VECTOR_FREE(&execution->lanes);
    VECTOR_FREE(&execution->events);
    VECTOR_FREE(&execution->links);
    VECTOR_FREE(&execution->cells);
    VECTOR_FREE(&execution->writes);
    VECTOR_FREE(&execution->flights);
    VECTOR_FREE(&execution->waits);
    VECTOR_FREE(&execution->waits_for);
    VECTOR_FREE(&execution->absences);
    VECTOR_FREE(&execution->flow);
    VECTOR_FREE(&execution->critical_path);
}

void scene_free(Scene *scene) {
    execution_free(&scene->executions[0]);
    execution_free(&scene->executions[1]);
    VECTOR_FREE(&scene->hazard.steps);
    VECTOR_FREE(&scene->hazard.cycle);
    VECTOR_FREE(&scene->hazard.culprit_ranks);
    VECTOR_FREE(&scene->sources);
    VECTOR_FREE(&scene->notes);
    pool_free(&scene->pool);
}
