#include "sim/replay/replay.h"

#include "base/stopwatch.h"
#include "sim/replay/changes.h"
#include "sim/replay/changes_fit.h"
#include "sim/replay/lags.h"
#include "sim/replay/results.h"

static const WhatIf no_change = {0};

/* What all replays of one workload share. A zeroed one can be closed. */
typedef struct Stage {
    Structure structure;
    Skew skew;
} Stage;

/* One question, and all that its answer is made from. */
typedef struct Inquiry {
    const ReplayOptions *options;
    double deadline_s;
    Stage traced, scaled;
    ScaledJob scaled_job;
    Platform *platform, *changed_platform;
    Results results;
} Inquiry;

static void stage_open(Stage *stage, const JoinedWorkload *joined) {
    stage->structure = structure_of(joined->workload, &joined->meetings);
    stage->skew = skew_find(&stage->structure);
}

static void stage_close(Stage *stage) {
    skew_free(&stage->skew);
    structure_free(&stage->structure);
}

static TransferCounts build_graph(const Stage *stage, const Conditions *conditions, Graph *graph) {
    lags_add(graph, &stage->structure, conditions);
    TransferCounts counts = transfers_add(graph, &(TransferPlan){&stage->structure, conditions});
    skew_freeze_lead_in(&stage->skew, &stage->structure, graph);
    changes_add_delays(graph, &stage->structure, &stage->skew, conditions->what_if);
    return counts;
}

/* False at the deadline too, which sets no error. */
static bool predict(const Stage *stage, Conditions conditions, double deadline_s,
                    Prediction *prediction, Error *error) {
    Graph graph = {0};
    prediction->conditions = conditions;
    prediction->transfers = build_graph(stage, &conditions, &graph);
    TimetablePlan plan = {&stage->structure, &graph, &conditions, &stage->skew, false, deadline_s};
    Timetable timetable;
    bool has_ended = timetable_run(&timetable, &plan, error);
    if (has_ended)
        prediction->as_begun = usage_find(&plan, &timetable);
    if (has_ended && stage->skew.largest_s > 0) {
        timetable_free(&timetable);
        plan.removes_skew = true;
        has_ended = timetable_run(&timetable, &plan, error);
    }
    if (has_ended) {
        prediction->together = usage_find(&plan, &timetable);
        prediction->path = critical_path_find(&plan, &timetable, &prediction->together);
        prediction->forced = timetable.forced;
        prediction->remarks = timetable.remarks;
        timetable.remarks = (Remarks){0};
    }
    timetable_free(&timetable);
    graph_free(&graph);
    return has_ended;
}

static void prediction_free(Prediction *prediction) {
    usage_free(&prediction->as_begun);
    usage_free(&prediction->together);
    critical_path_free(&prediction->path);
    remarks_free(&prediction->remarks);
}

static bool scale_stage(Inquiry *inquiry, Error *error) {
    ScaledJob *job = &inquiry->scaled_job;
    if (!scaled_job_make(job, &inquiry->traced.structure, inquiry->options->what_if, error))
        return false;
    Stage *stage = &inquiry->scaled;
    stage->structure = structure_of(&job->workload, &job->meetings);
    stage->structure.origin_ns = inquiry->traced.structure.origin_ns;
    stage->skew = skew_find(&stage->structure);
    inquiry->results.scaled = job;
    return true;
}

static const Stage *changed_stage(const Inquiry *inquiry) {
    return inquiry->results.scaled ? &inquiry->scaled : &inquiry->traced;
}

static bool prepare(Inquiry *inquiry, Error *error) {
    const ReplayOptions *options = inquiry->options;
    inquiry->platform = platform_load(options->platform, error);
    if (inquiry->platform)
        inquiry->changed_platform = platform_load_for(options->platform, options->what_if, error);
    return inquiry->changed_platform && (!options->what_if->ranks || scale_stage(inquiry, error)) &&
           changes_fit(&changed_stage(inquiry)->structure, options->what_if, error);
}

/* Ranks that were not replayed have the times of those that stood in for them. */
static void complete_scaled(const ScaledJob *job, Usage *usage) {
    for (size_t rank = 0; rank < job->workload.ranks.count; rank++)
        usage->ranks[rank] = usage->ranks[job->stand_in_of[rank]];
}

/*
 * A what-if is held against the same way of timing transfers, so that the difference is its own.
 * A platform alone is held against the recording, unless it timed every transfer there too.
 */
static bool run_replays(Inquiry *inquiry, Pool *pool, Error *error) {
    const ReplayOptions *options = inquiry->options;
    Results *results = &inquiry->results;
    double deadline_s = inquiry->deadline_s;
    Conditions conditions = {inquiry->platform, inquiry->platform, false, &no_change,
                             options->seed};
    if (!predict(&inquiry->traced, conditions, deadline_s, &results->recorded, error))
        return false;
    results->baseline = results->latest = &results->recorded;
    conditions.prefers_platform = options->platform || changes_need_platform(options->what_if);
    if (conditions.prefers_platform && results->recorded.transfers.recorded) {
        if (!predict(&inquiry->traced, conditions, deadline_s, &results->priced, error))
            return false;
        results->latest = &results->priced;
        results->change = pool_format(pool, "the platform %s", inquiry->platform->name);
    }
    if (what_if_is_empty(options->what_if))
        return true;
    Text change = {0};
    what_if_describe(options->what_if, &change);
    results->change = pool_take(pool, &change);
    results->baseline = results->latest;
    results->latest = &results->changed;
    conditions.platform = inquiry->changed_platform;
    conditions.what_if = options->what_if;
    conditions.prefers_platform |= options->what_if->platform != NULL;
    if (!predict(changed_stage(inquiry), conditions, deadline_s, &results->changed, error))
        return false;
    if (results->scaled) {
        complete_scaled(results->scaled, &results->changed.as_begun);
        complete_scaled(results->scaled, &results->changed.together);
    }
    return true;
}

static void inquiry_close(Inquiry *inquiry) {
    prediction_free(&inquiry->results.recorded);
    prediction_free(&inquiry->results.priced);
    prediction_free(&inquiry->results.changed);
    stage_close(&inquiry->traced);
    stage_close(&inquiry->scaled);
    scaled_job_free(&inquiry->scaled_job);
    platform_free(inquiry->platform);
    platform_free(inquiry->changed_platform);
}

void replay_workload(const JoinedWorkload *joined, const ReplayOptions *options, Report *report) {
    Inquiry inquiry = {.options = options,
                       .deadline_s =
                           options->time_limit_s > 0 ? seconds_now() + options->time_limit_s : 0};
    stage_open(&inquiry.traced, joined);
    inquiry.results = (Results){.structure = &inquiry.traced.structure,
                                .clocks = joined->clocks,
                                .skew = &inquiry.traced.skew};
    Error error = {0};
    if (prepare(&inquiry, &error) && run_replays(&inquiry, &report->pool, &error)) {
        results_add_figures(&inquiry.results, report);
        results_add_assumptions(&inquiry.results, report);
    } else if (error.cause.length) {
        report_fail(report, &error);
    } else {
        report->verdict = report->hazards.count ? VERDICT_HAZARD : VERDICT_INCONCLUSIVE;
        report->summary = "the replay stopped at the time limit";
        report_add_number(report, "time_s", NULL, UNIT_SECONDS, NAN);
    }
    inquiry_close(&inquiry);
}

static int64_t nanoseconds_at(const Timetable *timetable, size_t activity, Phase phase) {
    double time_ns = 1e9 * timetable_at(timetable, activity, phase);
    return fabs(time_ns) < (double)LATEST_TIME ? llround(time_ns) : NO_TIME;
}

bool replay_sketch(const JoinedWorkload *joined, ReplaySketch sketch, Error *error) {
    Platform *platform = platform_load(NULL, error);
    if (!platform)
        return false;
    Conditions conditions = {platform, platform, false, &no_change, 0};
    Stage stage;
    Graph graph = {0};
    Timetable table;
    stage_open(&stage, joined);
    build_graph(&stage, &conditions, &graph);
    TimetablePlan plan = {&stage.structure, &graph, &conditions, &stage.skew, false, 0};
    bool has_run = timetable_run(&table, &plan, error);
    for (size_t i = 0; has_run && sketch.calls && i < joined->workload->activities.count; i++) {
        sketch.calls[i] =
            (Span){nanoseconds_at(&table, i, CALL_START), nanoseconds_at(&table, i, CALL_END)};
        sketch.runs[i] =
            (Span){nanoseconds_at(&table, i, RUN_START), nanoseconds_at(&table, i, RUN_END)};
    }
    if (has_run && sketch.path) {
        Usage usage = usage_find(&plan, &table);
        *sketch.path = critical_path_find(&plan, &table, &usage);
        usage_free(&usage);
    }
    timetable_free(&table);
    graph_free(&graph);
    stage_close(&stage);
    platform_free(platform);
    return has_run;
}
