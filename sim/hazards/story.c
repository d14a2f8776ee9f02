#include "sim/hazards/story.h"

#include "base/paths.h"

void story_of_schedule(Story *story, Machine *machine, const MachineOptions *options,
                       const Schedule *schedule, Pool *pool) {
    *story = (Story){
        .narrator = {pool, program_place_namer(machine_program(machine)), program_quote_line}};
    findings_of_schedule(&story->findings, machine, options, schedule, &story->log);
    causality_build(&story->causality, &story->log);
}

void story_free(Story *story) {
    findings_free(&story->findings);
    causality_free(&story->causality);
    event_log_free(&story->log);
}

Moment story_moment(const Story *story, uint32_t event) {
    Moment moment = narrate_event(&story->narrator, story_event(story, event),
                                  causality_kernel(&story->causality, event));
    moment.event = event + 1;
    return moment;
}

const char *story_line(const Story *story, SourceLine line) {
    Pool *pool = story->narrator.pool;
    if (!line.file || strcmp(line.file, story->findings.program->path) == 0)
        return pool_format(pool, "line %d", line.line);
    return pool_format(pool, "%s:%d", file_name_of(line.file), line.line);
}

uint32_t story_fault_event(const Story *story, const Fault *fault) {
    if (fault->kind == FAULT_MISUSE)
        return causality_last_event(&story->causality, &fault->attempt.agent);
    return fault->access.event;
}

static uint32_t first_cause(const Story *story, uint32_t event) {
    return story->log.edges.items[story->causality.first_edges[event]].from;
}

uint32_t story_issuing_event(const Story *story, uint32_t event) {
    if (event_is_engine(story_event(story, event))) {
        while (event_is_engine(story_event(story, event)))
            event = first_cause(story, event);
        return event;
    }
    while (story_event(story, event)->agent.kind != AGENT_HOST) {
        Operation op = story_event(story, event)->op;
        event = op == OP_START || op == OP_STREAM_JOIN ? first_cause(story, event)
                                                       : story->causality.previous[event];
    }
    return event;
}

bool story_issued_before(const Story *story, uint32_t event, uint32_t other) {
    return causality_leads_to(&story->causality, story_issuing_event(story, event), other);
}

uint32_t story_last_wait(const Story *story, uint32_t event) {
    if (event_is_engine(story_event(story, event)))
        event = story_issuing_event(story, event);
    do
        event = story->causality.previous[event];
    while (event != NO_EVENT && !operation_is_wait(story_event(story, event)->op) &&
           story_event(story, event)->op != OP_LOAD);
    return event;
}

uint32_t story_last_write(const Story *story, uint32_t event) {
    Place word = story_event(story, event)->place;
    while (event-- > 0)
        if (places_overlap(event_written_place(story_event(story, event)), word))
            return event;
    return NO_EVENT;
}

Moment story_attempt(const Story *story, const Fault *fault) {
    if (fault->kind != FAULT_MISUSE)
        return story_moment(story, fault->access.event);
    Moment moment = narrate_event(&story->narrator, &fault->attempt, fault->kernel);
    if (fault->attempt.op == OP_FAIL || !moment.buffer)
        moment.action = "cannot go on";
    return moment;
}

bool event_is_routine(const Event *event) {
    Operation op = event->op;
    return op == OP_START || op == OP_EXIT || op == OP_KERNEL_BEGIN || op == OP_KERNEL_END ||
           op == OP_STREAM_JOIN || op == OP_OCCUPY || op == OP_STREAM_CREATE ||
           op == OP_EVENT_CREATE || op == OP_MATCH || op == OP_READ_SOURCE || op == OP_COMPUTE;
}

void story_tell_lead_up(const Story *story, uint32_t event, size_t most, Moments *moments) {
    while (event != NO_EVENT && event_is_routine(story_event(story, event)))
        event = story->causality.previous[event];
    if (event == NO_EVENT || most == 0)
        return;
    story_tell_lead_up(story, story->causality.previous[event], most - 1, moments);
    VECTOR_PUSH(moments, story_moment(story, event));
}
