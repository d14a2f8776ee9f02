#include "sim/hazards/causality.h"

#include "base/memory.h"

static Key key_of_agent(const AgentName *agent) {
    return key_of_bytes(agent, sizeof *agent);
}

void causality_build(Causality *causality, const EventLog *log) {
    size_t count = log->events.count;
    *causality = (Causality){.log = log,
                             .previous = allocate(count, sizeof(uint32_t)),
                             .first_edges = allocate(count + 1, sizeof(uint32_t))};
    uint32_t edge = 0;
    for (uint32_t i = 0; i < count; i++) {
        const Event *event = &log->events.items[i];
        causality->previous[i] = NO_EVENT;
        if (!event_is_engine(event)) {
            uint64_t *latest = map_insert(&causality->latest, key_of_agent(&event->agent), NULL);
            causality->previous[i] = (uint32_t)(*latest - 1);
            *latest = i + 1;
        }
        while (edge < log->edges.count && log->edges.items[edge].to <= i)
            edge++;
        causality->first_edges[i + 1] = edge;
    }
}

void causality_free(Causality *causality) {
    free(causality->previous);
    free(causality->first_edges);
    map_free(&causality->latest);
}

uint32_t causality_last_event(const Causality *causality, const AgentName *agent) {
    const uint64_t *latest = map_find(&causality->latest, key_of_agent(agent));
    return latest ? (uint32_t)(*latest - 1) : NO_EVENT;
}

const char *causality_kernel(const Causality *causality, uint32_t event) {
    while (causality->previous[event] != NO_EVENT)
        event = causality->previous[event];
    const Event *first = &causality->log->events.items[event];
    return first->op == OP_START ? first->text : NULL;
}

void causality_mark_effects(const Causality *causality, bool *marks) {
    for (uint32_t i = 0; i < causality->log->events.count; i++) {
        marks[i] |= causality->previous[i] != NO_EVENT && marks[causality->previous[i]];
        for (uint32_t e = causality->first_edges[i]; e < causality->first_edges[i + 1]; e++)
            marks[i] |= marks[causality->log->edges.items[e].from];
    }
}

void causality_mark_causes(const Causality *causality, bool *marks) {
    for (size_t i = causality->log->events.count; i-- > 0;) {
        if (!marks[i])
            continue;
        if (causality->previous[i] != NO_EVENT)
            marks[causality->previous[i]] = true;
        for (uint32_t e = causality->first_edges[i]; e < causality->first_edges[i + 1]; e++)
            marks[causality->log->edges.items[e].from] = true;
    }
}

bool causality_leads_to(const Causality *causality, uint32_t cause, uint32_t event) {
    bool *marks = allocate(causality->log->events.count, sizeof *marks);
    marks[event] = true;
    causality_mark_causes(causality, marks);
    bool leads = marks[cause];
    free(marks);
    return leads;
}

/* An edge that the search has crossed backwards, and the crossing that came before it. */
typedef struct Crossing {
    Edge edge;
    size_t parent;
} Crossing;

typedef VECTOR(Crossing) Crossings;

static void cross_all_edges(const Causality *causality, Crossings *crossings, size_t index,
                            bool *visited) {
    uint32_t event = crossings->items[index].edge.from;
    for (; event != NO_EVENT && !visited[event]; event = causality->previous[event]) {
        visited[event] = true;
        for (uint32_t e = causality->first_edges[event]; e < causality->first_edges[event + 1]; e++)
            VECTOR_PUSH(crossings, (Crossing){causality->log->edges.items[e], index});
    }
}

bool causality_path(const Causality *causality, const AgentName *agent, uint32_t event,
                    Path *path) {
    bool *visited = allocate(causality->log->events.count, sizeof *visited);
    Crossings crossings = {0};
    VECTOR_PUSH(&crossings, (Crossing){.edge.from = event});
    path->count = 0;
    for (size_t i = 0; i < crossings.count && !path->count; i++) {
        const Event *reached = &causality->log->events.items[crossings.items[i].edge.from];
        if (i == 0 || event_is_engine(reached) || !agent_name_equal(&reached->agent, agent)) {
            cross_all_edges(causality, &crossings, i, visited);
            continue;
        }
        for (size_t k = i; k != 0; k = crossings.items[k].parent)
            VECTOR_PUSH(path, crossings.items[k].edge);
    }
    VECTOR_FREE(&crossings);
    free(visited);
    return path->count > 0;
}
