/* Which of a scenario's options the command line replaces. */
#include "cli/scenario.h"

#include <string.h>

/* Also if it is spelt otherwise: delay=3:1ms pins the axis delay:3. */
static void pin_what_if(Axes *axes, const char *name, const char *value) {
    size_t kept = 0;
    for (size_t i = 0; i < axes->count; i++) {
        const Axis *axis = &axes->items[i];
        bool is_pinned = true;
        for (size_t k = 0; is_pinned && k < axis->count; k++)
            is_pinned = what_if_replaces(name, value, axis->name, axis->values[k]);
        if (!is_pinned)
            axes->items[kept++] = *axis;
    }
    axes->count = kept;
}

/* A value on the command line pins what the scenario would sweep. */
static Axes unpinned_axes(const Options *file, const Options *command_line) {
    Axes axes = file->sweep;
    for (size_t i = 0; i < command_line->settings.count; i++)
        axes_remove(&axes, command_line->settings.items[i].name);
    for (size_t i = 0; i < command_line->what_if.given.count; i += 2)
        pin_what_if(&axes, command_line->what_if.given.items[i],
                    command_line->what_if.given.items[i + 1]);
    if (options_have(command_line, FLAG_SEED))
        axes_remove(&axes, "seed");
    if (options_have(command_line, FLAG_PLATFORM))
        axes_remove(&axes, "platform");
    return axes;
}

/* Null if its axis has been pinned. */
static const char *unpinned_baseline(const Options *file, const Axes *axes) {
    bool is_pinned = file->baseline && axes_find_set_by(&file->sweep, file->baseline) &&
                     !axes_find_set_by(axes, file->baseline);
    return is_pinned ? NULL : file->baseline;
}

Options scenario_merge(const Scenario *scenario, const Options *command_line) {
    const Options *file = &scenario->options;
    Options merged = *command_line;
    merged.given |= file->given;
    if (!options_have(command_line, FLAG_FABRIC))
        merged.fabric = file->fabric;
    if (!options_have(command_line, FLAG_TRAFFIC))
        merged.traffic = file->traffic;
    if (!options_have(command_line, FLAG_PLATFORM))
        merged.platform = file->platform;
    if (!options_have(command_line, FLAG_TIME_LIMIT))
        merged.time_limit_s = file->time_limit_s;
    if (!options_have(command_line, FLAG_MAX_EXECUTIONS))
        merged.max_executions = file->max_executions;
    if (!options_have(command_line, FLAG_MAX_STEPS))
        merged.max_steps = file->max_steps;
    if (!options_have(command_line, FLAG_METRIC))
        merged.metric = file->metric;
    if (!options_have(command_line, FLAG_SWEEP))
        merged.sweep = unpinned_axes(file, command_line);
    if (!options_have(command_line, FLAG_BASELINE) && !options_have(command_line, FLAG_SWEEP))
        merged.baseline = unpinned_baseline(file, &merged.sweep);

    merged.what_if = (WhatIf){0};
    what_if_add_all(&merged.what_if, &file->what_if);
    what_if_add_all(&merged.what_if, &command_line->what_if);
    memset(&merged.settings, 0, sizeof merged.settings);
    for (size_t i = 0; i < file->settings.count; i++)
        VECTOR_PUSH(&merged.settings, file->settings.items[i]);
    for (size_t i = 0; i < command_line->settings.count; i++)
        VECTOR_PUSH(&merged.settings, command_line->settings.items[i]);
    return merged;
}
