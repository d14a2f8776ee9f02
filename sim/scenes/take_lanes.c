/* Puts a protocol's agents into lanes, and names those. */
#include "base/memory.h"
#include "sim/scenes/take.h"

/* One lane holds the same warp of every launch of a kernel. */
static Key lane_key(const Event *event, const char *kernel) {
    const AgentName *agent = &event->agent;
    if (event_is_engine(event))
        return (Key){(uint64_t)agent->rank, event->engine};
    AgentName name = *agent;
    name.launch = kernel ? 0 : name.launch;
    return key_add(key_of_bytes(&name, sizeof name), key_of_word((uintptr_t)kernel));
}

static SceneLane warp_lane(Words *words, const AgentName *agent, const char *kernel) {
    Text detail = {0};
    text_append(&detail, "block %d", agent->block);
    if (agent->warp)
        text_append(&detail, ", warp %d", agent->warp);
    if (agent->stream > CT_DEFAULT_STREAM + 1)
        text_append(&detail, ", stream %d", agent->stream);
    SceneLane lane = {agent->rank, LANE_OF_WARP, kernel, words_keep(words, text_string(&detail))};
    text_free(&detail);
    return lane;
}

static SceneLane lane_of(Words *words, const Event *event, const char *kernel) {
    static const char *const engines[] = {
        [ENGINE_NIC] = "NIC", [ENGINE_BULK] = "copy engine", [ENGINE_MESSAGES] = "MPI library"};
    const AgentName *agent = &event->agent;
    if (event_is_engine(event))
        return (SceneLane){agent->rank, LANE_OF_ENGINE, engines[event->engine], NULL};
    switch (agent->kind) {
    case AGENT_HOST:
        return (SceneLane){agent->rank, LANE_OF_HOST, kernel ? kernel : "host",
                           agent->launch ? words_format(words, "thread %d", agent->launch) : NULL};
    case AGENT_STREAM:
        return (SceneLane){agent->rank, LANE_OF_STREAM,
                           agent->stream == CT_DEFAULT_STREAM
                               ? "default stream"
                               : words_format(words, "stream %d", agent->stream),
                           agent->launch ? "early launch" : NULL};
    case AGENT_HOST_FUNCTION:
        return (SceneLane){agent->rank, LANE_OF_STREAM, kernel ? kernel : "host function",
                           words_format(words, "host function, stream %d", agent->stream)};
    default:
        return warp_lane(words, agent, kernel ? kernel : "kernel");
    }
}

uint32_t take_lane(Take *take, const Event *event, const char *kernel) {
    kernel = words_keep(take->words, kernel);
    bool is_new = false;
    uint64_t *lane = map_insert(
        &take->lanes, lane_key(event, agent_is_launched(&event->agent) ? kernel : NULL), &is_new);
    if (is_new) {
        *lane = take->execution->lanes.count;
        VECTOR_PUSH(&take->execution->lanes, lane_of(take->words, event, kernel));
    }
    return (uint32_t)*lane;
}

/* How the events of one lane divide over the functions that its kernel calls. */
typedef struct Tally {
    const char *leader;
    uint64_t leader_count, count;
} Tally;

/* The function that has a third of the lane's events, or null. */
static const char *role_in(const Tally *tally) {
    return 3 * tally->leader_count >= tally->count ? tally->leader : NULL;
}

static const uint64_t SEVERAL_ROLES = UINT64_MAX;

/* By a kernel's name: the role that all of its warps have, or SEVERAL_ROLES. */
static Map roles_of_kernels(const SceneExecution *execution, const Tally *tallies) {
    Map roles = {0};
    for (size_t i = 0; i < execution->lanes.count; i++) {
        const SceneLane *lane = &execution->lanes.items[i];
        if (lane->role != LANE_OF_WARP)
            continue;
        bool is_new = false;
        uint64_t own = (uintptr_t)role_in(&tallies[i]);
        uint64_t *role = map_insert(&roles, key_of_word((uintptr_t)lane->name), &is_new);
        *role = is_new || *role == own ? own : SEVERAL_ROLES;
    }
    return roles;
}

/* A warp goes by its role, such as `cleaner`. A function that all warps call is only a helper. */
void take_name_lanes(Take *take) {
    SceneExecution *execution = take->execution;
    Tally *tallies = allocate(execution->lanes.count + 1, sizeof *tallies);
    Map counts = {0};
    for (size_t i = 0; i < execution->events.count; i++) {
        const SceneEvent *event = &execution->events.items[i];
        const char *function = event->line.function;
        Tally *tally = &tallies[event->lane];
        tally->count += event->role != EVENT_ROUTINE;
        if (event->role == EVENT_ROUTINE || !function ||
            function == execution->lanes.items[event->lane].name)
            continue;
        uint64_t count = ++*map_insert(&counts, (Key){event->lane, (uintptr_t)function}, NULL);
        if (count > tally->leader_count)
            *tally = (Tally){function, count, tally->count};
    }
    Map roles = roles_of_kernels(execution, tallies);
    for (size_t i = 0; i < execution->lanes.count; i++) {
        SceneLane *lane = &execution->lanes.items[i];
        if (lane->role != LANE_OF_WARP || !role_in(&tallies[i]) ||
            *map_find(&roles, key_of_word((uintptr_t)lane->name)) != SEVERAL_ROLES)
            continue;
        lane->detail = words_format(take->words, "%s, %s", lane->name, lane->detail);
        lane->name = tallies[i].leader;
    }
    map_free(&counts);
    map_free(&roles);
    free(tallies);
}
