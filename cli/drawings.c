#include "cli/drawings.h"

#include "base/memory.h"
#include "cli/capture_work.h"
#include "sim/serving/settings.h"

#include <math.h>

Timing timing_of(const CaptureJob *job) {
    if (capture_job_has_arrivals(job))
        return TIMING_SERVED;
    const Workload *workload = job->joined.workload;
    if (workload->traits & TRAIT_TIMES)
        return TIMING_RECORDED;
    for (size_t i = 0; i < workload->activities.count; i++)
        if (workload->activities.items[i].call.start_ns == NO_TIME)
            return TIMING_REPLAYED;
    return TIMING_CALLS;
}

static void place_as_recorded(JobDrawing *drawing) {
    for (size_t i = 0; i < drawing->workload->activities.count; i++) {
        drawing->calls[i] = drawing->workload->activities.items[i].call;
        drawing->runs[i] = drawing->workload->activities.items[i].run;
    }
}

/* Work starts when it is called and its stream is free, and lasts as long as the trace says. */
static void place_at_calls(JobDrawing *drawing) {
    const Workload *workload = drawing->workload;
    int64_t *free_ns = allocate(workload->lanes.count + 1, sizeof *free_ns);
    for (size_t i = 0; i < workload->lanes.count; i++)
        free_ns[i] = NO_TIME;
    for (size_t i = 0; i < workload->activities.count; i++) {
        const Activity *activity = &workload->activities.items[i];
        int64_t start = activity->call.start_ns;
        if (activity->stream >= 0 && free_ns[activity->stream] > start)
            start = free_ns[activity->stream];
        int64_t length =
            span_is_timed(activity->run) ? activity->run.end_ns - activity->run.start_ns : 0;
        int64_t end = length < LATEST_TIME - start ? start + length : LATEST_TIME;
        drawing->calls[i] = activity->call;
        drawing->runs[i] = (Span){start, end};
        if (activity->stream >= 0)
            free_ns[activity->stream] = end;
    }
    free(free_ns);
}

static int64_t arrival_ns(const JobDrawing *drawing, uint32_t activity) {
    int64_t start = drawing->runs[activity].start_ns;
    return start != NO_TIME ? start : drawing->calls[activity].start_ns;
}

/* From a send to its receive, and from the part of a collective that arrives last to the others. */
static void add_arrows(JobDrawing *drawing, const uint32_t *parts, size_t count) {
    const Communication *all = drawing->workload->communications.items;
    bool is_message = communication_is_message(all[parts[0]].kind);
    uint32_t from = all[parts[0]].activity;
    for (size_t i = 1; i < count && !is_message; i++)
        if (arrival_ns(drawing, all[parts[i]].activity) > arrival_ns(drawing, from))
            from = all[parts[i]].activity;
    for (size_t i = 0; i < count; i++)
        if (all[parts[i]].activity != from)
            VECTOR_PUSH(&drawing->meetings, (Arrow){from, all[parts[i]].activity,
                                                    is_message ? "message" : "collective"});
}

bool job_drawing_make(const CaptureJob *job, JobDrawing *drawing, CriticalPath *path,
                      Error *error) {
    const Workload *workload = job->joined.workload;
    Timing timing = timing_of(job);
    *drawing = (JobDrawing){.capture = &job->capture,
                            .workload = workload,
                            .calls = allocate(workload->activities.count + 1, sizeof(Span)),
                            .runs = allocate(workload->activities.count + 1, sizeof(Span)),
                            .shows_steps = timing != TIMING_REPLAYED};
    if (timing == TIMING_RECORDED)
        place_as_recorded(drawing);
    else if (timing == TIMING_CALLS)
        place_at_calls(drawing);
    else if (!replay_sketch(&job->joined, (ReplaySketch){drawing->calls, drawing->runs, path},
                            error))
        return false;
    /* A job that cannot be replayed is still drawn, without a path. */
    Error ignored = {0};
    if (path && timing != TIMING_REPLAYED)
        (void)replay_sketch(&job->joined, (ReplaySketch){.path = path}, &ignored);
    error_free(&ignored);
    const Meetings *meetings = &job->joined.meetings;
    for (size_t i = 0; i < meetings->all.count; i++)
        add_arrows(drawing, meetings->parts.items + meetings->all.items[i].first,
                   meetings->all.items[i].count);
    return true;
}

void job_drawing_free(JobDrawing *drawing) {
    free(drawing->calls);
    free(drawing->runs);
    VECTOR_FREE(&drawing->meetings);
}

/* A slow enough rate puts a time beyond any integer. */
static int64_t nanoseconds_of(double seconds) {
    return llround(fmin(seconds * 1e9, (double)LATEST_TIME));
}

static DrawnBatch drawn_batch_of(const ServedBatch *batch) {
    return (DrawnBatch){.span = {nanoseconds_of(batch->start_s), nanoseconds_of(batch->end_s)},
                        .size = batch->size,
                        .rows = batch->rows,
                        .load_dependent = batch->load_dependent,
                        .first_request = batch->first_request,
                        .requests = (size_t)batch->requests};
}

bool request_drawing_make(const CaptureJob *job, RequestDrawing *drawing, Error *error) {
    const Capture *capture = &job->capture;
    *drawing = (RequestDrawing){
        .capture = capture, .arrivals_ns = allocate(capture->arrivals.count + 1, sizeof(int64_t))};
    ServingOptions options = capture_job_serving(job, false);
    Server server;
    ServedBatches served = {0};
    if (!server_configure(&options, &server, NULL, error) ||
        !serving_batches(capture, &options, &served, error))
        return false;
    for (size_t i = 0; i < capture->arrivals.count; i++)
        drawing->arrivals_ns[i] = nanoseconds_of(server_arrival_s(&server, capture, i));
    for (size_t i = 0; i < served.count; i++)
        VECTOR_PUSH(&drawing->batches, drawn_batch_of(&served.items[i]));
    VECTOR_FREE(&served);
    return true;
}

void request_drawing_free(RequestDrawing *drawing) {
    free(drawing->arrivals_ns);
    VECTOR_FREE(&drawing->batches);
}
