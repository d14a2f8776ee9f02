#include "sim/scenes/protocol_scene.h"

#include "base/memory.h"
#include "program/files.h"
#include "sim/explore/follow.h"
#include "sim/hazards/reference.h"
#include "sim/scenes/take.h"

enum { REFERENCE_EVENTS_PER_KEPT = 4 };

static void add_execution(Take *take) {
    Pool scratch = {0};
    story_of_schedule(&take->story, take->machine, &take->options, &take->schedule, &scratch);
    take_choose_events(take);
    take_add_events(take);
    take_add_standstill(take);
    take_rerun(take);
    if (take->run->timed)
        take_add_times(take);
    if (take->run->hazard)
        take_add_hazard(take);
    take_name_lanes(take);
    scene_sort_lanes(take->execution);
    story_free(&take->story);
    pool_free(&scratch);
}

static void take_free(Take *take) {
    VECTOR_FREE(&take->schedule);
    VECTOR_FREE(&take->waits_of_waiters);
    map_free(&take->lanes);
    free(take->is_kept);
    free(take->kept_before);
    free(take->is_rank_kept);
}

static void add_source(Scene *scene, const char *file) {
    for (size_t i = 0; i < scene->sources.count; i++)
        if (scene->sources.items[i].file == file)
            return;
    Text text = {0};
    if (file_read(file, &text))
        VECTOR_PUSH(&scene->sources, (SceneSource){file, pool_take(&scene->pool, &text)});
    text_free(&text);
}

static void add_sources(Scene *scene) {
    for (size_t run = 0; run < scene->execution_count; run++) {
        const SceneExecution *execution = &scene->executions[run];
        for (size_t i = 0; i < execution->events.count; i++)
            if (execution->events.items[i].code)
                add_source(scene, execution->events.items[i].line.file);
        for (size_t i = 0; i < execution->waits.count; i++)
            if (execution->waits.items[i].code)
                add_source(scene, execution->waits.items[i].line.file);
    }
}

/* Taken to its end, that of a thousand ranks would fill the memory. */
static void follow_reference(Take *take) {
    size_t most = REFERENCE_EVENTS_PER_KEPT * take->run->most_events;
    machine_restart(take->machine, &take->options, NULL);
    for (ActorId actor = 0;
         machine_event_count(take->machine) < most && (actor = machine_next_ready(take->machine));)
        take_natural_step(take->machine, &take->schedule, actor);
    if (has_possible_step(take->machine))
        VECTOR_PUSH(&take->scene->notes, "The run is long, and was stopped before its end.");
}

bool protocol_scene_build(Scene *scene, const ProtocolRun *run, Error *error) {
    Machine *machine = machine_create(run->program, error);
    if (!machine)
        return false;
    Words words = {.pool = &scene->pool};
    Trace trace = {.path = run->program->path, .log = *run->log};
    trace.lines.items = allocate(run->log->events.count + 1, sizeof *trace.lines.items);
    size_t position = 0;
    bool follows = true;
    do {
        Take take = {.run = run,
                     .scene = scene,
                     .execution = &scene->executions[scene->execution_count++],
                     .words = &words,
                     .machine = machine,
                     .options = {.orders_sc_fences = true, .max_steps = run->max_steps},
                     .first_in_log = (uint32_t)position};
        if (run->log->events.count)
            follows =
                follow_trace(machine, &take.options, &trace, &position, &take.schedule, error);
        else
            follow_reference(&take);
        if (follows)
            add_execution(&take);
        take_free(&take);
    } while (follows && position < run->log->events.count && scene->execution_count < 2);
    add_sources(scene);
    VECTOR_FREE(&trace.lines);
    words_free(&words);
    machine_free(machine);
    return follows;
}
