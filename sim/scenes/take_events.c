/* Puts a protocol's events and waits into words. */
#include "sim/scenes/take.h"

static EventRole role_of_event(const Event *event) {
    Operation op = event->op;
    if (op == OP_COMPUTE)
        return EVENT_COMPUTE;
    if (op == OP_READ_SOURCE)
        return event->source.size ? EVENT_READ : EVENT_ROUTINE;
    if (event_is_routine(event) || op == OP_USE_QUEUE || (op == OP_DELIVER && !event->place.size))
        return EVENT_ROUTINE;
    if (op == OP_CHOOSE || op == OP_OUTPUT || op == OP_FAIL)
        return EVENT_CHECK;
    if (op == OP_ISSUE || operation_is_post(op) || operation_is_point_to_point(op) ||
        operation_is_collective(op) || event_is_engine(event) || op == OP_BULK_COPY)
        return EVENT_COMMUNICATE;
    if (event_written_place(event).size)
        return EVENT_WRITE;
    return op == OP_READ || op == OP_LOAD ? EVENT_READ : EVENT_SYNC;
}

static const char *code_of(Take *take, SourceLine line) {
    return words_keep(take->words, program_line_text(take->run->program, line));
}

static const char *launch_of(Take *take, const AgentName *agent, const char *kernel) {
    return kernel && agent_is_launched(agent)
               ? words_format(take->words, "%s #%d", kernel, agent->launch)
               : NULL;
}

static Narrator narrator_of(const Take *take, Pool *pool) {
    return (Narrator){.pool = pool, .places = take->story.narrator.places};
}

SceneEvent take_describe(Take *take, const Event *event, const char *kernel) {
    Pool scratch = {0};
    Narrator narrator = narrator_of(take, &scratch);
    Words *words = take->words;
    bool is_whole_kernel = event->op == OP_KERNEL_END && event->text;
    SceneEvent described = {
        .lane = take_lane(take, event, kernel),
        .previous = NO_INDEX,
        .role = role_of_event(event),
        .name = is_whole_kernel ? words_keep(words, event->text)
                                : name_of(&operation_names, event_subject(event)),
        .action = words_keep(words, narrate_event(&narrator, event, kernel).action),
        .context = launch_of(take, &event->agent, kernel),
        .line = words_keep_line(words, event->line),
        .code = code_of(take, event->line)};
    pool_free(&scratch);
    return described;
}

uint32_t take_add_wait(Take *take, const Event *attempt, const char *kernel, uint32_t since) {
    Pool scratch = {0};
    Narrator narrator = narrator_of(take, &scratch);
    SceneWait wait = {
        .lane = take_lane(take, attempt, kernel),
        .since = since,
        .until = NO_INDEX,
        .action = words_keep(take->words, narrate_blocked(&narrator, attempt, kernel).action),
        .context = launch_of(take, &attempt->agent, kernel),
        .line = words_keep_line(take->words, attempt->line),
        .code = code_of(take, attempt->line)};
    pool_free(&scratch);
    VECTOR_PUSH(&take->execution->waits, wait);
    return (uint32_t)take->execution->waits.count - 1;
}

typedef struct AgentSoFar {
    const char *kernel;
    uint32_t last;
} AgentSoFar;

void take_add_events(Take *take) {
    Map numbers = {0};
    VECTOR(AgentSoFar) agents = {0};
    for (uint32_t i = 0; i < take->story.log.events.count; i++) {
        const Event *event = story_event(&take->story, i);
        if (!take->is_rank_kept[event->agent.rank])
            continue;
        uint64_t *number =
            map_insert(&numbers, key_of_bytes(&event->agent, sizeof event->agent), NULL);
        if (!*number || !agents.items) {
            VECTOR_PUSH(&agents,
                        (AgentSoFar){event->op == OP_START ? event->text : NULL, NO_INDEX});
            *number = agents.count;
        }
        if (!take->is_kept[i])
            continue;
        AgentSoFar *agent = &agents.items[*number - 1];
        SceneEvent described = take_describe(take, event, agent->kernel);
        if (!event_is_engine(event)) {
            described.previous = agent->last;
            agent->last = take->kept_before[i];
        }
        VECTOR_PUSH(&take->execution->events, described);
    }
    map_free(&numbers);
    VECTOR_FREE(&agents);
}
