/* The `collectives` list of a platform file: measured times. */
#ifndef SIM_TIMING_PLATFORM_TIMES_H
#define SIM_TIMING_PLATFORM_TIMES_H

#include "base/yaml_tree.h"
#include "sim/timing/platform.h"

bool platform_read_times(Platform *platform, const YamlNode *list, const char *path, Error *error);
/* Before a file's keys are read. */
void platform_inherit_times(Platform *platform);
/* After they are read; the base holds the figures from before. */
void platform_mark_ignored_changes(Platform *heir, const Platform *base);
void platform_write_times(const Platform *platform, FILE *stream);

#endif
