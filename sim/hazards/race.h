/* Tells the story of a race: the two accesses, how they came to meet, the harm and the remedy. */
#ifndef SIM_HAZARDS_RACE_H
#define SIM_HAZARDS_RACE_H

#include "sim/hazards/story.h"

/* One race, and the chain of hand-overs that connects its two agents, if there is one. */
typedef struct Encounter {
    const Story *story;
    const Race *race;
    HazardKind kind;
    Path path;
    /* The path leads from the agent of this access to the other access. */
    const Access *origin, *destination;
} Encounter;

void tell_race(const Story *story, const RaceGroup *group, bool with_harm, Hazard *hazard);
/* Which access was meant to come first. Of two writes, the one whose agent, or whose launch or
 * post, led to the other. */
Edge missing_edge(const Story *story, const Race *race, HazardKind kind);

/* The wait that a stale read trusted, and a ct_free between the two accesses. Else NO_EVENT. */
uint32_t vain_wait(const Encounter *encounter);
uint32_t freeing_between(const Encounter *encounter);

/* The narrowest scope that holds both. */
ct_scope scope_between_agents(const AgentName *one, const AgentName *other);

/* remedy.c */
const char *suggest_remedy(const Encounter *encounter);

#endif
