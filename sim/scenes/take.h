/* One execution of a protocol on its way into a scene: what the files of that work share. */
#ifndef SIM_SCENES_TAKE_H
#define SIM_SCENES_TAKE_H

#include "sim/hazards/story.h"
#include "sim/scenes/protocol_scene.h"
#include "sim/scenes/words.h"

typedef struct Take {
    const ProtocolRun *run;
    Scene *scene;
    SceneExecution *execution;
    Words *words;
    Machine *machine;
    MachineOptions options;
    Schedule schedule;
    Story story;
    uint32_t first_in_log; /* where its events begin in the run's log */

    /* By event of the story. */
    bool *is_kept;
    uint32_t *kept_before; /* one more entry; for a kept event, this is its index in the scene */
    bool *is_rank_kept;
    bool keeps_start; /* every event up to some point is kept, so the buffers can be followed */

    Map lanes;
    uint32_t clash_cell;
    Indices waits_of_waiters; /* by Findings.waiters; NO_INDEX for one that is left out */
} Take;

static inline bool agent_is_launched(const AgentName *agent) {
    return agent->kind == AGENT_WARP || agent->kind == AGENT_HOST_FUNCTION;
}

static inline uint32_t take_index(const Take *take, uint32_t event) {
    return event != NO_EVENT && take->is_kept[event] ? take->kept_before[event] : NO_INDEX;
}

/* The story's event that a moment of the hazard tells of; NO_EVENT if it is none of this take's. */
static inline uint32_t take_event_of(const Take *take, const Moment *moment) {
    uint32_t event = moment->event - 1 - take->first_in_log;
    return moment->event > take->first_in_log && event < take->story.log.events.count ? event
                                                                                      : NO_EVENT;
}

/* take_excerpt.c: decides what is kept. */
void take_choose_events(Take *take);

/* take_lanes.c. `kernel` is that of the event's agent, or null. The lane is added if it is new. */
uint32_t take_lane(Take *take, const Event *event, const char *kernel);
void take_name_lanes(Take *take);

/* take_events.c */
SceneEvent take_describe(Take *take, const Event *event, const char *kernel);
void take_add_events(Take *take);
uint32_t take_add_wait(Take *take, const Event *attempt, const char *kernel, uint32_t since);

/* take_rerun.c: runs the schedule again, for the links, contents, flights and waits that end. */
void take_rerun(Take *take);

/* take_flow.c: the events from which the value of an output comes. */
void take_add_flow(Take *take, uint32_t output);

/* take_times.c */
void take_add_times(Take *take);

/* take_standstill.c. It needs the machine at the end of the story. */
void take_add_standstill(Take *take);

/* take_hazard.c */
void take_add_hazard(Take *take);
/* The memory that the hazard is about; empty if there is none. */
Place take_clash_place(const Take *take);

#endif
