/* What led to what in a logged execution: each agent's own order, and the log's edges. */
#ifndef SIM_HAZARDS_CAUSALITY_H
#define SIM_HAZARDS_CAUSALITY_H

#include "base/map.h"
#include "traces/event.h"

static const uint32_t NO_EVENT = UINT32_MAX;

typedef struct Causality {
    const EventLog *log;
    uint32_t *previous;    /* the same agent's event before; none for a NIC's */
    uint32_t *first_edges; /* event i's causes are edges first_edges[i] up to first_edges[i + 1] */
    Map latest;            /* agent -> 1 + its last event */
} Causality;

typedef VECTOR(Edge) Path;

void causality_build(Causality *causality, const EventLog *log);
void causality_free(Causality *causality);

uint32_t causality_last_event(const Causality *causality, const AgentName *agent);
/* The kernel of the warp that the event belongs to; null for any other agent. */
const char *causality_kernel(const Causality *causality, uint32_t event);

/* `marks` has one entry per event. These add what follows from, or leads to, the marked ones. */
void causality_mark_effects(const Causality *causality, bool *marks);
void causality_mark_causes(const Causality *causality, bool *marks);
/* An event also leads to itself. */
bool causality_leads_to(const Causality *causality, uint32_t cause, uint32_t event);

/*
 * The fewest hand-overs by which something that `agent` did led to `event`, earliest first. False
 * if it had no part in it.
 */
bool causality_path(const Causality *causality, const AgentName *agent, uint32_t event, Path *path);

#endif
