/* The `collectives` list of a platform file: measured times. */
#ifndef SIM_TIMING_PLATFORM_TIMES_H
#define SIM_TIMING_PLATFORM_TIMES_H

#include "base/yaml_tree.h"
#include "sim/timing/platform.h"

bool platform_read_times(Platform *platform, const YamlNode *list, const char *path, Error *error);
/* Marks the tables so far with the links that the file sets, before its keys are read. */
void platform_inherit_times(Platform *platform, const YamlNode *heir);
void platform_write_times(const Platform *platform, FILE *stream);

#endif
