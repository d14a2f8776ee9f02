/* A job's traces or request arrivals: whole for Perfetto, and else as a scene with its hazard. */
#include "base/range.h"
#include "cli/capture_work.h"
#include "cli/drawings.h"
#include "cli/view_output.h"
#include "cli/view_targets.h"
#include "sim/scenes/job_scene.h"
#include "viz/request_scene.h"

static const struct {
    const char *key, *sentence;
} timings[] = {
    [TIMING_RECORDED] = {"recorded", "The times are the recorded ones."},
    [TIMING_CALLS] = {"calls", "Work is drawn from when it was called: this format does not say "
                               "when it ran."},
    [TIMING_REPLAYED] = {"replayed", "The times come from a replay, since this format has none."},
    [TIMING_SERVED] = {"served", "The batches are those that batch-padding's server would form."},
};

static void add_notes(const CaptureJob *job, Notes *notes, Pool *pool) {
    VECTOR_PUSH(notes, timings[timing_of(job)].sentence);
    const Workload *workload = job->joined.workload;
    if (!workload)
        return;
    if (job->capture.workloads.count > 1)
        VECTOR_PUSH(notes, pool_format(pool, "Only the %s files are drawn.",
                                       name_of(&format_names, workload->format)));
    size_t moved = 0;
    for (size_t rank = 0; rank < workload->ranks.count; rank++)
        moved += job->joined.clocks[rank].applied_ns != 0;
    if (moved)
        VECTOR_PUSH(notes, "The ranks were moved to one clock; `replay` prints the offsets.");
    for (size_t i = 0; i < job->joined.meetings.assumptions.count; i++)
        VECTOR_PUSH(notes, job->joined.meetings.assumptions.items[i]);
    for (size_t i = 0; i < workload->caveats.count; i++)
        VECTOR_PUSH(notes, workload->caveats.items[i]);
}

/* Null if the traces show none. */
static const Hazard *find_hazard(CaptureJob *job, Scene *scene) {
    const Report *report = job->report;
    capture_job_check(job);
    scene->verdict = pool_format(&scene->pool, "%s: %s", name_of(&verdict_names, report->verdict),
                                 report->summary);
    size_t count = report->hazards.count + report->possible_hazards.count;
    if (count > 1)
        VECTOR_PUSH(&scene->notes,
                    pool_format(&scene->pool, "This is the first of %zu hazards.", count));
    return report->hazards.count ? report->hazards.items
           : count               ? report->possible_hazards.items
                                 : NULL;
}

/* Of several formats that hold one run, a lesser one may be the one that shows the hazard. */
static void turn_to_witness(CaptureJob *job, const Hazard *hazard) {
    for (size_t i = 1; i < job->capture.workloads.count; i++) {
        Workload *workload = &job->capture.workloads.items[i];
        uintptr_t begin = (uintptr_t)workload->activities.items;
        uintptr_t end = begin + workload->activities.count * sizeof(Activity);
        for (size_t k = 0; k < hazard->accesses.count && job->joined.workload != workload; k++) {
            const Activity *activity = hazard->accesses.items[k].activity;
            if (!activity || !bytes_lie_within((uintptr_t)activity, sizeof *activity, begin, end))
                continue;
            joined_workload_free(&job->joined);
            job->joined = workload_join(workload);
        }
    }
}

static bool build_job_scene(CaptureJob *job, JobDrawing *ranks, Scene *scene, Error *error) {
    const Hazard *hazard = find_hazard(job, scene);
    if (hazard)
        turn_to_witness(job, hazard);
    CriticalPath path = {0};
    bool has_hung = hazard && (hazard->kind == HAZARD_DEADLOCK || hazard->kind == HAZARD_MISMATCH);
    bool is_made = job_drawing_make(job, ranks, has_hung ? NULL : &path, error);
    if (is_made)
        job_scene_build(scene, &(JobRun){ranks, &job->joined.meetings, path.points.items,
                                         path.points.count, hazard, MOST_VIEWED_EVENTS});
    critical_path_free(&path);
    return is_made;
}

static bool view_scene(CaptureJob *job, JobDrawing *ranks, RequestDrawing *requests, Error *error) {
    Scene scene = {0};
    scene.title = trace_facts_heading(&job->report->trace, &scene.pool);
    bool is_made = false;
    if (capture_job_has_arrivals(job)) {
        is_made = request_drawing_make(job, requests, error);
        if (is_made)
            request_scene_build(&scene, requests, MOST_VIEWED_EVENTS);
    } else {
        is_made = build_job_scene(job, ranks, &scene, error);
    }
    scene.timing = timings[timing_of(job)].sentence;
    add_notes(job, &scene.notes, &scene.pool);
    View view = {job->invocation, job->report, timings[timing_of(job)].key,
                 &scene,          NULL,        &scene.notes};
    bool is_drawn = is_made && view_publish(&view, error);
    scene_free(&scene);
    return is_drawn;
}

static bool view_timeline(const CaptureJob *job, JobDrawing *ranks, RequestDrawing *requests,
                          Error *error) {
    bool has_arrivals = capture_job_has_arrivals(job);
    if (has_arrivals ? !request_drawing_make(job, requests, error)
                     : !job_drawing_make(job, ranks, NULL, error))
        return false;
    Picture picture = {0};
    if (has_arrivals)
        request_picture_draw(&picture, requests);
    else
        job_picture_draw(&picture, ranks);
    add_notes(job, &picture.notes, &picture.pool);
    bool is_drawn = view_publish(&(View){job->invocation, job->report, timings[timing_of(job)].key,
                                         NULL, &picture, &picture.notes},
                                 error);
    picture_free(&picture);
    return is_drawn;
}

void view_capture(CaptureJob *job) {
    Error error = {0};
    JobDrawing ranks = {0};
    RequestDrawing requests = {0};
    ViewFormat format;
    if (view_format_of(job->invocation, &format, &error) &&
        (format == VIEW_PERFETTO ? view_timeline(job, &ranks, &requests, &error)
                                 : view_scene(job, &ranks, &requests, &error)))
        job->report->verdict = VERDICT_NO_HAZARD_SEEN;
    else
        report_fail(job->report, &error);
    job_drawing_free(&ranks);
    request_drawing_free(&requests);
}
