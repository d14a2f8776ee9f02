/* What the writers of findings share: one logged execution, and the means to tell of it. */
#ifndef SIM_HAZARDS_STORY_H
#define SIM_HAZARDS_STORY_H

#include "report/narrate.h"
#include "sim/hazards/causality.h"
#include "sim/hazards/findings.h"

typedef struct Story {
    Findings findings;
    EventLog log;
    Causality causality;
    Narrator narrator;
} Story;

/* The story must not move afterwards. Its words go to `pool`. */
void story_of_schedule(Story *story, Machine *machine, const MachineOptions *options,
                       const Schedule *schedule, Pool *pool);
void story_free(Story *story);

static inline const Event *story_event(const Story *story, uint32_t number) {
    return &story->log.events.items[number];
}

Moment story_moment(const Story *story, uint32_t event);
/* "line 12", with the file's name if that is not the protocol's. */
const char *story_line(const Story *story, SourceLine line);
/* The last event of the agent at fault: the faulty step itself, or the one before it. */
uint32_t story_fault_event(const Story *story, const Fault *fault);
/* The step at fault, which may never have been taken. */
Moment story_attempt(const Story *story, const Fault *fault);
/* The post behind an engine's event, or the host's call behind a warp's or a stream's. */
uint32_t story_issuing_event(const Story *story, uint32_t event);
/* Whether that post or call of `event` led to `other`. */
bool story_issued_before(const Story *story, uint32_t event, uint32_t other);

/*
 * Before `event`: its agent's last wait or atomic load, and the last write to its place. NO_EVENT
 * if there is none.
 */
uint32_t story_last_wait(const Story *story, uint32_t event);
uint32_t story_last_write(const Story *story, uint32_t event);

/* Starts, exits and the like, which say nothing about a protocol's logic. */
bool event_is_routine(const Event *event);
/* Appends the last few things that an agent did, up to and including `event`. */
void story_tell_lead_up(const Story *story, uint32_t event, size_t most, Moments *moments);

#endif
