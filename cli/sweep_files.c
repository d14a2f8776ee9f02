#include "cli/sweep_files.h"

#include "base/memory.h"
#include "base/output_file.h"
#include "base/paths.h"
#include "cli/files.h"
#include "cli/output_path.h"
#include "viz/plot.h"

#include <ctype.h>
#include <math.h>

static const char *const extensions[SWEEP_FORMAT_COUNT] = {".csv", ".svg", ".json"};
static const char *const file_keys[SWEEP_FORMAT_COUNT] = {"csv_file", "svg_file", "json_file"};
static const char *const file_labels[SWEEP_FORMAT_COUNT] = {"table", "plot", "report"};

static bool choose_paths(const char *output, SweepFiles *files, Pool *pool, Error *error) {
    for (SweepFormat format = 0; format < SWEEP_FORMAT_COUNT; format++) {
        if (has_extension(output, extensions[format])) {
            files->paths[format] = output;
            return true;
        }
    }
    bool is_device = file_exists(output) && !is_regular_file(output) && !is_folder(output);
    if (is_device || is_same_file(output, "/dev/stdout")) {
        files->paths[SWEEP_CSV] = output;
        return true;
    }
    if (is_folder(output) || has_extension(output, "/")) {
        output = path_in(pool, output, "sweep");
    } else if (strchr(file_name_of(output), '.') || strcmp(output, "-") == 0) {
        error_set(error, "a sweep cannot write '%s'", output);
        return error_remedy(error, "end the name in .csv, .json or .svg, or leave the extension "
                                   "out for all three");
    }
    for (SweepFormat format = 0; format < SWEEP_FORMAT_COUNT; format++)
        files->paths[format] = pool_format(pool, "%s%s", output, extensions[format]);
    return true;
}

/* Every combination of the axes after the first. */
static size_t count_series(const Axes *axes) {
    size_t count = 1;
    for (size_t i = 1; i < axes->count; i++)
        count *= axes->items[i].count;
    return count;
}

bool sweep_files_plan(const Invocation *invocation, const Axes *axes, SweepFiles *files, Pool *pool,
                      Error *error) {
    *files = (SweepFiles){0};
    if (!invocation->options.output)
        return true;
    if (!choose_paths(invocation->options.output, files, pool, error))
        return false;
    if (files->paths[SWEEP_SVG] && count_series(axes) > PLOT_MOST_SERIES) {
        error_set(error, "the plot would have %zu series, and can tell %d apart",
                  count_series(axes), PLOT_MOST_SERIES);
        return error_remedy(error, "put the longest sweep first, as the x axis, or write only a "
                                   ".csv or .json file");
    }
    for (SweepFormat format = 0; format < SWEEP_FORMAT_COUNT; format++)
        if (!output_path_is_usable(invocation, files->paths[format], error))
            return false;
    return true;
}

static PlotValue value_of(const SweepView *view, size_t point) {
    const PointResult *result = &view->sweep->results[point];
    double amount = result_figure(result, view->metric.key);
    return (PlotValue){result->is_harmed                   ? PLOT_HARMED
                       : !isfinite(amount)                 ? PLOT_MISSING
                       : result->verdict == VERDICT_HAZARD ? PLOT_HAZARD
                                                           : PLOT_SOUND,
                       amount};
}

static PlotSeries series_of(const SweepView *view, size_t first, Pool *pool) {
    const Sweep *sweep = view->sweep;
    const Axis *axis = &sweep->axes.items[0];
    PlotValue *values = pool_allocate(pool, axis->count, sizeof *values);
    for (size_t i = 0; i < axis->count; i++)
        values[i] = value_of(view, first + i * sweep_stride(sweep, 0));
    PlotSeries series = {.name = sweep_describe(sweep, first, 0, pool), .values = values};
    for (size_t i = 0; i < sweep->thresholds.count; i++) {
        const Threshold *threshold = &sweep->thresholds.items[i];
        if (threshold->axis != 0 || threshold->point != first)
            continue;
        series.boundary = threshold->harmful;
        series.boundary_label = pool_format(
            pool, "harm %s %s", threshold->harmful > threshold->harmless ? "from" : "up to",
            axis_shorten(axis, axis_spell(axis, threshold->scale, threshold->harmful, pool)));
        if (sweep->thresholds.count > 1 && series.name[0])
            series.boundary_label =
                pool_format(pool, "%s (%s)", series.boundary_label, series.name);
    }
    return series;
}

/* A what-if's name is too terse for an audience. */
static const char *label_of(const Axis *axis, Pool *pool) {
    static const char *const phrases[][2] = {{"compute", "compute speed"},
                                             {"delay", "delay of"},
                                             {"kernel", "speed of the kernel"},
                                             {"link", "bandwidth of link"},
                                             {"rank", "compute speed of rank"}};
    const char *label = axis_label(axis, pool);
    size_t length = strcspn(label, ": ");
    const char *target = label + length + (label[length] != '\0');
    for (size_t i = 0; i < COUNT_OF(phrases) && axis->kind == AXIS_WHAT_IF; i++) {
        bool is_named = strlen(phrases[i][0]) == length && !strncmp(label, phrases[i][0], length);
        bool is_rank_delay = strcmp(phrases[i][0], "delay") == 0 && isdigit((unsigned char)*target);
        if (is_named && (*target || i == 0))
            return pool_format(pool, "%s%s%s%s", phrases[i][1], is_rank_delay ? " rank" : "",
                               *target ? " " : "", target);
    }
    return label;
}

static void write_plot(const SweepView *view, FILE *stream) {
    Pool pool = {0};
    const Axis *axis = &view->sweep->axes.items[0];
    size_t series_count = count_series(&view->sweep->axes);
    const char **names = pool_allocate(&pool, axis->count, sizeof *names);
    double *positions = pool_allocate(&pool, axis->count, sizeof *positions);
    PlotSeries *series = pool_allocate(&pool, series_count, sizeof *series);
    for (size_t i = 0; i < axis->count; i++)
        names[i] = axis->kind == AXIS_PLATFORM ? file_name_of(axis->values[i])
                                               : axis_shorten(axis, axis->values[i]);
    for (size_t i = 0; i < series_count; i++)
        series[i] = series_of(view, i, &pool);
    const char *x_label = label_of(axis, &pool);
    Plot plot = {.title = view->title ? view->title
                                      : pool_format(&pool, "%c%s by %s",
                                                    toupper((unsigned char)view->metric.label[0]),
                                                    view->metric.label + 1, x_label),
                 .subtitle = view->subtitle,
                 .x_label = x_label,
                 .y_label = view->metric.label,
                 .unit = view->metric.unit,
                 .count = axis->count,
                 .names = names,
                 .positions = axis_amounts(axis, positions) == SCALE_NONE ? NULL : positions,
                 .series = series,
                 .series_count = series_count};
    plot_write_svg(&plot, stream);
    pool_free(&pool);
}

static bool write_file(SweepFormat format, const char *path, const SweepView *view,
                       const Report *report, Error *error) {
    OutputFile *file = output_file_open(path, error);
    if (!file)
        return false;
    if (format == SWEEP_CSV)
        write_table_as_csv(output_file_stream(file), view->points);
    else if (format == SWEEP_SVG)
        write_plot(view, output_file_stream(file));
    else
        report_print_json(report, output_file_stream(file));
    return output_file_commit(file, error);
}

void sweep_files_write(const SweepFiles *files, const SweepView *view, Report *report) {
    for (SweepFormat format = 0; format < SWEEP_FORMAT_COUNT; format++) {
        const char *path = files->paths[format];
        if (!path)
            continue;
        Error error = {0};
        report_add_text(report, file_keys[format], file_labels[format], path); /* JSON shows it */
        if (!write_file(format, path, view, report, &error)) {
            report->figures.count--;
            report_fail(report, &error);
        }
    }
}
