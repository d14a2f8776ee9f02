/* Finds the execution of a protocol that is worth seeing, as check, sim or replay would. */
#include "cli/files.h"
#include "cli/view_output.h"
#include "cli/view_targets.h"
#include "sim/explore/check.h"
#include "sim/scenes/protocol_scene.h"
#include "sim/timing/simulate.h"

#define SEARCH_FLAGS (FLAG_BIT(FLAG_SAMPLE) | FLAG_BIT(FLAG_MAX_EXECUTIONS))

static bool is_simulated(const Job *job) {
    return job->options.platform || options_have(&job->options, FLAG_WHAT_IF);
}

/* A GPU records no plain accesses. To show a race's harm, `check` may put them in another order. */
static bool seeks_harm(const Job *job) {
    return job->target.kind == TARGET_TRACE && job->trace.header.origin == ORIGIN_GPU &&
           !has_extension(job->options.output, ".json");
}

static void search(Job *job) {
    CheckOptions options = job_check_options(job);
    options.wants_clean_log = job->target.kind == TARGET_TRACE;
    if (seeks_harm(job))
        check_trace(job->program, &job->trace, &options, job->report, &job->log);
    else if (job->target.kind == TARGET_TRACE)
        replay_trace(job->program, &job->trace, &options, job->report, &job->log);
    else
        check_program(job->program, &options, job->report, &job->log);
}

static void simulate(Job *job) {
    SimulateOptions options = job_simulate_options(job);
    simulate_program(job->program, &options, job->report, &job->log);
}

/* The ranks, and whatever is not at its default. */
static const char *settings_text(const Job *job, Pool *pool) {
    Text text = {0};
    text_append(&text, "ranks=%d", job->program->ranks);
    for (size_t i = 0; i < job->program->parameters.count; i++) {
        const Parameter *parameter = &job->program->parameters.items[i];
        if (parameter->value != parameter->fallback && strcmp(parameter->name, "ranks") != 0)
            text_append(&text, " %s=%s", parameter->name, parameter->spelling);
    }
    if (options_have(&job->options, FLAG_FABRIC))
        text_append(&text, " fabric=%s", name_of(&fabric_names, job->program->fabric));
    return pool_take(pool, &text);
}

static void describe(const Job *job, Scene *scene) {
    const Report *report = job->report;
    scene->title = job->program->name;
    scene->subtitle = settings_text(job, &scene->pool);
    scene->about = job->program->summary;
    scene->verdict =
        pool_format(&scene->pool, "%s%s%s", name_of(&verdict_names, report->verdict),
                    report->summary ? ": " : "", report->summary ? report->summary : "");
    if (report->hazards.count > 1)
        VECTOR_PUSH(&scene->notes, pool_format(&scene->pool, "This is the first of %zu hazards.",
                                               report->hazards.count));
    for (size_t i = 0; i < report->notes.count; i++)
        VECTOR_PUSH(&scene->notes, report->notes.items[i]);
}

static bool draw(Job *job, Error *error) {
    bool is_trace = job->target.kind == TARGET_TRACE;
    TraceOrigin origin = is_trace            ? job->trace.header.origin
                         : is_simulated(job) ? ORIGIN_SIM
                                             : ORIGIN_CHECK;
    if (seeks_harm(job) && job->report->hazards.count)
        origin = ORIGIN_CHECK;
    static const char *const times[] = {
        [ORIGIN_CHECK] = "steps", [ORIGIN_SIM] = "simulated", [ORIGIN_GPU] = "recorded"};
    ProtocolRun run = {.program = job->program,
                       .log = &job->log,
                       .hazard = job->report->hazards.count ? job->report->hazards.items : NULL,
                       .times_only_calls = origin == ORIGIN_GPU,
                       .max_steps = job->options.max_steps,
                       .most_events = MOST_VIEWED_EVENTS};
    if (origin != ORIGIN_CHECK)
        run.timed = is_trace ? &job->trace.log : &job->log;
    /* `learn` shows a lesson's picture before its answer. */
    if (run.hazard && getenv("CROSSTALK_NO_REMEDY"))
        job->report->hazards.items[0].remedy = NULL;
    Scene scene = {0};
    describe(job, &scene);
    static const char *const timings[] = {[ORIGIN_CHECK] = NULL,
                                          [ORIGIN_SIM] = "The times are simulated.",
                                          [ORIGIN_GPU] =
                                              "A GPU times only ct_ calls. Other events are drawn "
                                              "as soon as they could have happened."};
    scene.timing = timings[origin];
    if (scene.timing)
        VECTOR_PUSH(&scene.notes, scene.timing);
    bool is_drawn = protocol_scene_build(&scene, &run, error) &&
                    view_publish(&(View){job->invocation, job->report, times[origin], &scene, NULL,
                                         &scene.notes},
                                 error);
    scene_free(&scene);
    return is_drawn;
}

void view_protocol(Job *job) {
    Report *report = job->report;
    Error error = {0};
    bool is_trace = job->target.kind == TARGET_TRACE, is_timed = !is_trace && is_simulated(job);
    if ((is_trace || is_timed) &&
        !options_refuse(&job->invocation->options, SEARCH_FLAGS,
                        is_trace ? "a trace" : "a simulated run", &error)) {
        report_fail(report, &error);
        return;
    }
    if (is_timed)
        simulate(job);
    else
        search(job);
    if (report_has_failed(report))
        return;
    if (!job->log.events.count && (is_trace || is_timed)) {
        report->verdict = VERDICT_INCONCLUSIVE;
        report_note(report, "there is no execution to draw, so no file was written");
        return;
    }
    if (draw(job, &error))
        report->verdict = VERDICT_NO_HAZARD_SEEN;
    else
        report_fail(report, &error);
}
