#include "sim/sweep/tables.h"

#include "base/memory.h"
#include "base/suggest.h"

#include <math.h>
#include <string.h>

enum { MOST_ROWS_SHOWN = 256 };

typedef VECTOR(Figure) Figures;

static const Figure *find_figure(const Figures *figures, const char *key) {
    for (size_t i = 0; i < figures->count; i++)
        if (strcmp(figures->items[i].key, key) == 0)
            return &figures->items[i];
    return NULL;
}

/* Those that any point has, in the order that they first appear. */
static Figures all_figures(const Sweep *sweep) {
    Figures figures = {0};
    for (size_t point = 0; point < sweep->count; point++)
        for (size_t i = 0; i < sweep->results[point].figure_count; i++)
            if (!find_figure(&figures, sweep->results[point].figures[i].key))
                VECTOR_PUSH(&figures, sweep->results[point].figures[i]);
    return figures;
}

/* "latency_p99_s" gives "latency p99". */
static const char *label_of_key(const char *key, Pool *pool) {
    size_t length = strlen(key);
    bool has_unit = length > 2 && strcmp(key + length - 2, "_s") == 0 && !strstr(key, "_per_s");
    Text label = {0};
    for (size_t i = 0; i < (has_unit ? length - 2 : length); i++)
        text_append(&label, "%c", key[i] == '_' ? ' ' : key[i]);
    return pool_take(pool, &label);
}

bool sweep_metric(const Sweep *sweep, const char *name, Figure *metric, Pool *pool, Error *error) {
    Figures figures = all_figures(sweep);
    bool has_steps = find_figure(&figures, "step_time_s");
    *metric = (Figure){has_steps ? "step_time_s" : "time_s", has_steps ? "step time" : "time",
                       .unit = UNIT_SECONDS};
    const Figure *steps = find_figure(&figures, "training_steps");
    if (has_steps && steps && steps->number > 1)
        metric->label = pool_format(pool, "time of %.0f steps", steps->number);
    const Figure *named = name ? find_figure(&figures, name) : NULL;
    if (named && strcmp(name, metric->key) != 0)
        *metric = (Figure){named->key, named->label ? named->label : label_of_key(named->key, pool),
                           .unit = named->unit};
    bool is_known = !name || named || figures.count == 0;
    if (!is_known) {
        const char **keys = allocate(figures.count, sizeof *keys);
        for (size_t i = 0; i < figures.count; i++)
            keys[i] = figures.items[i].key;
        error_set(error, "no point has the metric '%s', so the %s is shown", name, metric->label);
        error_suggest(error, name, keys, figures.count);
        free((void *)keys);
    }
    VECTOR_FREE(&figures);
    return is_known;
}

/* ---- The tables ---- */

typedef VECTOR(Column) Columns;

static bool has_key(const Columns *columns, const char *key) {
    for (size_t i = 0; i < columns->count; i++)
        if (columns->items[i].key && strcmp(columns->items[i].key, key) == 0)
            return true;
    return false;
}

static bool is_integral(const Axis *axis) {
    enum { MOST_DIGITS = 15 };
    for (size_t i = 0; i < axis->count; i++) {
        size_t digits = strspn(axis->values[i], "0123456789");
        if (axis->values[i][digits] || digits > MOST_DIGITS)
            return false;
    }
    return true;
}

/* Each axis has two columns, of which the text's leaves the target to the heading. */
static Table *add_table(const Sweep *sweep, const char *key, const char *title, Columns *rest,
                        Report *report) {
    size_t count = 2 * sweep->axes.count + rest->count;
    Column *columns = pool_allocate(&report->pool, count, sizeof *columns);
    memcpy(columns + 2 * sweep->axes.count, rest->items, rest->count * sizeof *columns);
    for (size_t i = 0; i < sweep->axes.count; i++) {
        const Axis *axis = &sweep->axes.items[i];
        const char *name = pool_copy(&report->pool, axis->name);
        while (has_key(rest, name))
            name = pool_format(&report->pool, "%s_", name);
        columns[2 * i] = (Column){name, NULL, is_integral(axis) ? UNIT_INDEX : UNIT_TEXT};
        columns[2 * i + 1] = (Column){NULL, axis_label(axis, &report->pool), UNIT_TEXT};
        VECTOR_PUSH(rest, columns[2 * i]);
    }
    VECTOR_FREE(rest);
    Table *table = report_add_table(report, key, title, columns, count);
    table->most_shown = MOST_ROWS_SHOWN;
    return table;
}

static void add_axis_cells(const Sweep *sweep, const SweepPoint *point, Table *table, Pool *pool) {
    for (size_t i = 0; i < sweep->axes.count; i++) {
        const Axis *axis = &sweep->axes.items[i];
        const char *value = pool_copy(pool, point->values[i]);
        if (table->columns[2 * i].unit == UNIT_INDEX)
            table_add_number(table, strtod(value, NULL));
        else
            table_add_text(table, value);
        table_add_text(table, axis_shorten(axis, value));
    }
}

static const char *outcome_of(const PointResult *result, const Report *report, Pool *pool) {
    if (result->verdict == VERDICT_NO_HAZARD_SEEN)
        return "";
    if (result->verdict != VERDICT_HAZARD)
        return name_of(&verdict_names, result->verdict);
    return pool_format(pool, "%s%s", name_of(&hazard_kind_names, result->kind),
                       !report->protocol   ? ""
                       : result->is_harmed ? ", with harm"
                                           : ", no harm in this run");
}

/* A replay has its own comparison, for which the sweep's stands. */
static bool is_comparison(const char *key) {
    return strncmp(key, "baseline_", strlen("baseline_")) == 0 || strcmp(key, "speedup") == 0 ||
           strcmp(key, "difference_s") == 0;
}

static Figures figures_beside(const Sweep *sweep, const Figure *metric) {
    Figures figures = all_figures(sweep);
    size_t kept = 0;
    for (size_t i = 0; i < figures.count; i++)
        if (strcmp(figures.items[i].key, metric->key) != 0 && !is_comparison(figures.items[i].key))
            figures.items[kept++] = figures.items[i];
    figures.count = kept;
    return figures;
}

static void add_outcome_cells(const PointResult *result, Table *table, Report *report) {
    bool is_hazard = result->verdict == VERDICT_HAZARD;
    table_add_text(table, outcome_of(result, report, &report->pool));
    table_add_text(table, name_of(&verdict_names, result->verdict));
    table_add_text(table, is_hazard ? name_of(&hazard_kind_names, result->kind) : NULL);
    table_add_number(table, is_hazard && report->protocol ? (double)result->is_harmed : NAN);
    table_add_text(table, result->detail[0] ? pool_copy(&report->pool, result->detail) : NULL);
}

static void add_points(const Sweep *sweep, const Figure *metric, Report *report) {
    Pool *pool = &report->pool;
    const Column fixed[] = {
        {pool_copy(pool, metric->key), pool_copy(pool, metric->label), metric->unit},
        {"baseline", "baseline", metric->unit},
        {"difference", "difference", metric->unit},
        {"change", "change", UNIT_CHANGE},
        {NULL, "", UNIT_TEXT},
        {"verdict", NULL, UNIT_TEXT},
        {"hazard", NULL, UNIT_TEXT},
        {"harmed", NULL, UNIT_TRUTH},
        {"detail", NULL, UNIT_TEXT}};
    Figures others = figures_beside(sweep, metric);
    Columns columns = {0};
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        VECTOR_PUSH(&columns, fixed[i]);
    for (size_t i = 0; i < others.count; i++)
        VECTOR_PUSH(&columns,
                    (Column){pool_copy(pool, others.items[i].key), NULL, others.items[i].unit});
    Table *table = add_table(sweep, "points", "Points", &columns, report);
    for (size_t point = 0; point < sweep->count; point++) {
        const PointResult *result = &sweep->results[point];
        double value = result_figure(result, metric->key);
        double baseline = result_figure(&sweep->results[sweep->baselines[point]], metric->key);
        double difference = difference_of(value, baseline);
        add_axis_cells(sweep, &sweep->points.items[point], table, pool);
        table_add_number(table, value);
        table_add_number(table, baseline);
        table_add_number(table, difference);
        table_add_number(table, baseline == 0 ? NAN : difference / baseline);
        add_outcome_cells(result, table, report);
        for (size_t i = 0; i < others.count; i++)
            table_add_number(table, result_figure(result, others.items[i].key));
    }
    VECTOR_FREE(&others);
}

/* A row is the point that is just harmed. */
static void add_thresholds(const Sweep *sweep, Report *report) {
    static const Column fixed[] = {{"along", NULL, UNIT_TEXT},
                                   {"harmless", NULL, UNIT_NUMBER},
                                   {"harmful", NULL, UNIT_NUMBER},
                                   {NULL, "still no harm at", UNIT_TEXT}};
    Columns columns = {0};
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        VECTOR_PUSH(&columns, fixed[i]);
    Pool *pool = &report->pool;
    Table *table = add_table(sweep, "thresholds", "Where harm begins", &columns, report);
    for (size_t i = 0; i < sweep->thresholds.count; i++) {
        const Threshold *threshold = &sweep->thresholds.items[i];
        const Axis *axis = &sweep->axes.items[threshold->axis];
        SweepPoint point = sweep->points.items[threshold->point];
        point.values[threshold->axis] =
            axis_spell(axis, threshold->scale, threshold->harmful, pool);
        add_axis_cells(sweep, &point, table, pool);
        table_add_text(table, table->columns[2 * threshold->axis].key);
        table_add_number(table, threshold->harmless);
        table_add_number(table, threshold->harmful);
        table_add_text(table, axis_shorten(axis, axis_spell(axis, threshold->scale,
                                                            threshold->harmless, pool)));
    }
}

const Table *sweep_add_tables(const Sweep *sweep, const Figure *metric, Report *report) {
    size_t points = report->tables.count;
    add_points(sweep, metric, report);
    add_thresholds(sweep, report);
    return &report->tables.items[points];
}
