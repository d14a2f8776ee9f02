#include "base/memory.h"
#include "base/paths.h"
#include "base/suggest.h"
#include "cli/calibrate.h"
#include "cli/files.h"
#include "cli/values.h"
#include "sim/calibrate/collectives.h"
#include "sim/calibrate/headings.h"

typedef enum Hint {
    HINT_COLLECTIVE,
    HINT_GPUS,
    HINT_NODES,
    HINT_TIME_UNIT,
    HINT_TIME_COLUMN,
    HINT_SIZE_COLUMN,
    HINT_SEGMENTS,
    HINT_COUNT
} Hint;

static const char *const hint_names[HINT_COUNT] = {
    "collective", "gpus", "nodes", "time-unit", "time-column", "size-column", "segments"};

static bool read_small_count(const Setting *setting, int32_t most, int32_t *count, Error *error) {
    uint64_t value = 0;
    if (!read_count_up_to(setting->name, setting->value, (uint64_t)most, &value, error))
        return false;
    *count = (int32_t)value;
    return true;
}

static bool read_hint(const Setting *setting, TimingHints *hints, int32_t *segments, Error *error) {
    Hint hint = 0;
    while (hint < HINT_COUNT && !names_alike(hint_names[hint], setting->name))
        hint++;
    switch (hint) {
    case HINT_COLLECTIVE:
        hints->setup.kind = collective_spelt(setting->value);
        return hints->setup.kind != COLLECTIVE_KIND_COUNT ||
               read_choice("collective", setting->value, &collective_kind_names, error) >= 0;
    case HINT_GPUS:
        return read_small_count(setting, MOST_TIMED_GPUS, &hints->setup.gpus, error);
    case HINT_NODES:
        return read_small_count(setting, MOST_TIMED_GPUS, &hints->setup.nodes, error);
    case HINT_TIME_UNIT:
        hints->time_unit_s = seconds_in_unit(setting->value);
        return hints->time_unit_s > 0 ||
               error_set(error, "time-unit must be ns, us, ms or s, not '%s'", setting->value);
    case HINT_TIME_COLUMN:
        hints->time_column = setting->value;
        return true;
    case HINT_SIZE_COLUMN:
        hints->size_column = setting->value;
        return true;
    case HINT_SEGMENTS:
        return read_small_count(setting, MOST_SEGMENTS, segments, error);
    case HINT_COUNT:
        break;
    }
    error_set(error, "calibrate has no parameter '%s'", setting->name);
    return error_suggest(error, setting->name, hint_names, HINT_COUNT);
}

static bool has_files(const Invocation *invocation) {
    return invocation->operands.count > 0;
}

static void describe_files(const Invocation *invocation, size_t timings, Text *origin) {
    enum { MOST_NAMED = 4 };
    size_t count = invocation->operands.count;
    text_append(origin, "%zu timings in", timings);
    for (size_t i = 0; i < count && i < MOST_NAMED; i++)
        text_append(origin, "%s %s", i ? "," : "", file_name_of(invocation->operands.items[i]));
    if (count > MOST_NAMED)
        text_append(origin, " and %zu more", count - MOST_NAMED);
}

static bool fit_files(const Invocation *invocation, Platform *platform, Text *origin,
                      Report *report, Error *error) {
    TimingHints hints = {.setup = {.kind = COLLECTIVE_KIND_COUNT}};
    int32_t segments = MOST_SEGMENTS;
    for (size_t i = 0; i < invocation->options.settings.count; i++)
        if (!read_hint(&invocation->options.settings.items[i], &hints, &segments, error))
            return false;
    Timings timings = {0};
    bool is_fitted = true;
    for (size_t i = 0; i < invocation->operands.count && is_fitted; i++) {
        TimingFile file = {invocation->operands.items[i], &hints, &timings, report};
        is_fitted = require_file(file.path, error) && timings_read(&file, error);
    }
    is_fitted = is_fitted && calibrate_collectives(platform, &timings, segments, report, error);
    describe_files(invocation, timings.count, origin);
    VECTOR_FREE(&timings);
    return is_fitted;
}

const CalibrationSource timing_files_source = {has_files, fit_files};
