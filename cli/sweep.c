#include "cli/sweep.h"

#include "base/suggest.h"
#include "cli/output_path.h"
#include "cli/platform_inputs.h"
#include "cli/sweep_files.h"
#include "cli/values.h"
#include "sim/replay/changes.h"
#include "sim/sweep/summary.h"
#include "sim/timing/platform_keys.h"

#define SEED_NAME "seed"

typedef struct Sweeper {
    const SweepPlan *plan;
    const char *platform; /* of the points and baselines alike, unless it is swept */
    WhatIf fixed;         /* the what-ifs that hold at every point */
    Sweep sweep;
    SweepFiles files;
} Sweeper;

bool sweep_flags_fit(const Invocation *invocation, const Options *options, Error *error) {
    return options->sweep.count ||
           options_refuse(&invocation->options, SWEEP_FLAGS, "a run without a sweep", error) ||
           error_remedy(error, "add one, such as --sweep bandwidth=0.5x,1x,2x");
}

static bool is_parameter(const SweepPlan *plan, const char *name) {
    for (int i = 0; i < plan->parameters.count; i++)
        if (names_alike(plan->parameters.names[i], name))
            return true;
    return plan->takes_any_parameter;
}

static bool refuse_name(const SweepPlan *plan, const char *name, Error *error) {
    VECTOR(const char *) names = {0};
    for (int i = 0; i < plan->parameters.count; i++)
        VECTOR_PUSH(&names, plan->parameters.names[i]);
    for (int i = 0; i < what_if_names.count; i++)
        if (!is_parameter(plan, what_if_names.names[i]))
            VECTOR_PUSH(&names, what_if_names.names[i]);
    if (!is_parameter(plan, SEED_NAME))
        VECTOR_PUSH(&names, SEED_NAME);
    error_set(error, "cannot sweep '%s': it is no %swhat-if", name,
              plan->parameters.count ? "parameter and no " : "");
    error_suggest(error, name, names.items, names.count);
    VECTOR_FREE(&names);
    return false;
}

/* A trace that must be timed on a platform for a what-if is timed there for its baseline too. */
static void settle_platform(Sweeper *sweeper, const WhatIf *what_if) {
    if (!sweeper->platform && changes_need_platform(what_if))
        sweeper->platform = DEFAULT_PLATFORM;
}

static bool can_load(const char *name, Error *error) {
    Platform *platform = name ? platform_load(name, error) : NULL;
    bool is_loaded = !name || platform;
    platform_free(platform);
    return is_loaded;
}

/* Whether they fit together depends on the point, so only its run can judge that. */
static bool admit_settings(const WhatIf *what_if, Error *error) {
    Platform scratch = {0};
    bool is_valid = can_load(what_if->platform, error);
    for (size_t i = 0; is_valid && i < what_if->settings.count; i++)
        is_valid = platform_set(&scratch, what_if->settings.items[i].key,
                                what_if->settings.items[i].value, error);
    pool_free(&scratch.pool);
    return is_valid;
}

static bool admit_value(Sweeper *sweeper, const Axis *axis, const char *value, Error *error) {
    uint64_t seed = 0;
    if (axis->kind == AXIS_SEED)
        return read_count(SEED_NAME, value, 0, &seed, error);
    WhatIf what_if = {0};
    bool is_valid =
        what_if_add(&what_if, axis->name, value, error) && admit_settings(&what_if, error);
    settle_platform(sweeper, &what_if);
    what_if_free(&what_if);
    return is_valid;
}

/* A parameter's range can depend on the others, so only its run can judge a value. */
static bool classify(Sweeper *sweeper, Axis *axis, Error *error) {
    const SweepPlan *plan = sweeper->plan;
    if (is_parameter(plan, axis->name)) {
        axis->kind = AXIS_PARAMETER;
        return true;
    }
    bool is_seed = strcmp(axis->name, SEED_NAME) == 0;
    if (!is_seed && !what_if_is_name(axis->name))
        return refuse_name(plan, axis->name, error);
    axis->kind = is_seed                               ? AXIS_SEED
                 : strcmp(axis->name, "platform") == 0 ? AXIS_PLATFORM
                                                       : AXIS_WHAT_IF;
    for (size_t i = 0; i < axis->count; i++)
        if (!admit_value(sweeper, axis, axis->values[i], error))
            return false;
    return true;
}

static bool choose_baseline(Sweep *sweep, const char *given, Error *error) {
    sweep_default_baseline(sweep);
    if (!given)
        return true;
    const char *value = strchr(given, '=') + 1;
    const Axis *axis = axes_find_set_by(&sweep->axes, given);
    /* Two axes can share a name, as the delays of two ranks do. */
    for (size_t next = 0; axis && next < sweep->axes.count; next++) {
        const Axis *own = &sweep->axes.items[next];
        for (size_t i = 0; names_alike(own->name, axis->name) && i < own->count; i++) {
            if (names_alike(own->values[i], value)) {
                sweep->baseline_axis = next;
                sweep->baseline_position = i;
                return true;
            }
        }
    }
    error_set(error, "the baseline %s is not among the values that are swept", given);
    axis = axis ? axis : &sweep->axes.items[0];
    return error_remedy(error, "name one, such as %s=%s", axis->name, axis->values[0]);
}

static bool is_swept(const Axes *axes, const char *name, const char *value) {
    for (const Axis *axis = axes->items; axis < axes->items + axes->count; axis++) {
        bool replaces = axis->kind == AXIS_WHAT_IF || axis->kind == AXIS_PLATFORM;
        for (size_t i = 0; replaces && i < axis->count; i++)
            replaces = what_if_replaces(axis->name, axis->values[i], name, value);
        if (replaces)
            return true;
    }
    return false;
}

/* A sweep replaces a what-if for the same thing, as it does a parameter's setting. */
static bool fix_what_ifs(Sweeper *sweeper, Error *error) {
    const WhatIf *what_if = &sweeper->plan->options->what_if;
    for (size_t i = 0; i < what_if->given.count; i += 2) {
        const char *name = what_if->given.items[i], *value = what_if->given.items[i + 1];
        if (!is_swept(&sweeper->sweep.axes, name, value))
            what_if_add(&sweeper->fixed, name, value, error);
    }
    sweeper->sweep.has_what_ifs = !what_if_is_empty(&sweeper->fixed);
    settle_platform(sweeper, &sweeper->fixed);
    return admit_settings(&sweeper->fixed, error);
}

static bool spares_inputs(const SweepPlan *plan, const char *path, Error *error) {
    bool is_input = plan->reads(plan->context, path) || is_platform_input(plan->options, path);
    return !is_input || refuse_overwrite(path, NULL, error);
}

static bool prepare(Sweeper *sweeper, Pool *pool, Error *error) {
    const SweepPlan *plan = sweeper->plan;
    Axes *axes = &sweeper->sweep.axes;
    for (size_t i = 0; i < axes->count; i++)
        if (!classify(sweeper, &axes->items[i], error))
            return !error->file.length && axis_blame(&axes->items[i], error);
    if (!can_load(plan->options->platform, error) || !fix_what_ifs(sweeper, error) ||
        !choose_baseline(&sweeper->sweep, plan->options->baseline, error) ||
        !sweep_files_plan(plan->invocation, axes, &sweeper->files, pool, error))
        return false;
    for (SweepFormat format = 0; format < SWEEP_FORMAT_COUNT; format++) {
        const char *path = sweeper->files.paths[format];
        if (path && !spares_inputs(plan, path, error))
            return false;
    }
    return true;
}

static void run_point(const void *context, const SweepPoint *point, Report *report) {
    const Sweeper *sweeper = context;
    Options options = options_copy(sweeper->plan->options);
    options.platform = sweeper->platform;
    options.output = NULL;
    options.sweep.count = 0;
    what_if_free(&options.what_if);
    if (!point->drops_what_ifs)
        what_if_add_all(&options.what_if, &sweeper->fixed);
    for (size_t i = 0; i < sweeper->sweep.axes.count; i++) {
        const Axis *axis = &sweeper->sweep.axes.items[i];
        const char *value = point->values[i];
        if (axis->kind == AXIS_PARAMETER)
            VECTOR_PUSH(&options.settings, (Setting){.name = axis->name, .value = value});
        else if (axis->kind == AXIS_PLATFORM)
            options.platform = value;
        else if (axis->kind == AXIS_SEED)
            read_count(SEED_NAME, value, 0, &options.seed, &report->error);
        else if (value) /* which was found valid */
            what_if_add(&options.what_if, axis->name, value, &report->error);
    }
    sweeper->plan->run(sweeper->plan->context, &options, report);
    options_free(&options);
}

/* Ranks that were asked different things must not mix their answers. */
static Key question_of(const Sweeper *sweeper, const Report *report) {
    const SweepPlan *plan = sweeper->plan;
    Text text = {0};
    text_append(&text, "%s %s", CROSSTALK_VERSION, report->source_hash ? report->source_hash : "");
    for (size_t i = 0; i < plan->invocation->word_count; i++)
        text_append(&text, "\n%s", plan->invocation->words[i]);
    for (size_t i = 0; i < plan->options->settings.count; i++)
        text_append(&text, "\n%s", plan->options->settings.items[i].value);
    for (size_t i = 0; i < sweeper->sweep.axes.count; i++)
        text_append(&text, "\n%s", sweeper->sweep.axes.items[i].name);
    what_if_describe(&plan->options->what_if, &text);
    Key key = key_of_bytes(text.bytes, text.length);
    text_free(&text);
    return key;
}

static const char *describe_setup(const Sweeper *sweeper, Report *report) {
    const SweepPlan *plan = sweeper->plan;
    const Options *options = plan->options;
    Text text = {0}, what_if = {0};
    text_append(&text, "%s", plan->subject);
    for (size_t i = 0; i < report->parameters.count; i++)
        text_append(&text, "%s%s=%s", i ? " " : ", ", report->parameters.items[i].name,
                    report->parameters.items[i].value);
    if (options->traffic) {
        report_add_text(report, "traffic", "traffic", options->traffic);
        text_append(&text, ", driven by %s", options->traffic);
    }
    if (!axes_find(&options->sweep, "platform") && (sweeper->platform || report->protocol)) {
        const char *platform = sweeper->platform ? sweeper->platform : DEFAULT_PLATFORM;
        report_add_text(report, "platform", "platform", platform);
        text_append(&text, ", on %s", platform);
    }
    what_if_describe(&sweeper->fixed, &what_if);
    if (what_if.length) {
        report_add_text(report, "what_if", "what-if", text_string(&what_if));
        text_append(&text, ", with %s", text_string(&what_if));
    }
    text_free(&what_if);
    return pool_take(&report->pool, &text);
}

/* Defaults can follow the swept values, so only what was set is the same at every point. */
static void list_fixed_parameters(const Options *options, Report *report) {
    for (size_t i = 0; i < options->settings.count; i++) {
        const Setting *setting = &options->settings.items[i];
        bool is_replaced = axes_find(&options->sweep, setting->name);
        for (size_t later = i + 1; later < options->settings.count; later++)
            is_replaced |= names_alike(options->settings.items[later].name, setting->name);
        if (!is_replaced)
            VECTOR_PUSH(&report->parameters,
                        (ReportParameter){pool_copy(&report->pool, setting->name),
                                          pool_copy(&report->pool, setting->value), true});
    }
}

static void present(const Sweeper *sweeper, Report *report) {
    const SweepPlan *plan = sweeper->plan;
    Error error = {0};
    list_fixed_parameters(plan->options, report);
    SweepView view = {.sweep = &sweeper->sweep,
                      .title = plan->title,
                      .subtitle = describe_setup(sweeper, report)};
    bool has_metric =
        sweep_metric(view.sweep, plan->options->metric, &view.metric, &report->pool, &error);
    view.points = sweep_summarise(view.sweep, &view.metric, report);
    if (!has_metric)
        report_fail(report, &error);
    expectation_judge(plan->expectation, false, report);
    sweep_files_write(&sweeper->files, &view, report);
}

void sweep_perform(const SweepPlan *plan, Report *report) {
    Sweeper sweeper = {
        .plan = plan, .platform = plan->options->platform, .sweep = {.axes = plan->options->sweep}};
    Error error = {0};
    PointWork work = {run_point, &sweeper};
    Team *team = prepare(&sweeper, &report->pool, &error)
                     ? team_join(&work, plan->options->jobs, question_of(&sweeper, report), &error)
                     : NULL;
    if (team) {
        report->is_anothers = !team_leads(team);
        if (team_leads(team)) {
            sweep_run(&sweeper.sweep, team);
            present(&sweeper, report);
        }
        team_leave(team);
    } else {
        report_fail(report, &error);
    }
    what_if_free(&sweeper.fixed);
    sweep_free(&sweeper.sweep);
}
