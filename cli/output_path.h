/* Judges the place that -o or another flag names for a result, before any work is spent on it. */
#ifndef CLI_OUTPUT_PATH_H
#define CLI_OUTPUT_PATH_H

#include "cli/command.h"

/* Like a protocol, its header or a scenario. */
bool is_named_like_input(const char *path);
/* Sets the error for an -o that is one of the inputs. `advice` on a better name may be null. */
bool refuse_overwrite(const char *path, const char *advice, Error *error);

/* These two change no file. */
bool output_path_can_be_written(const char *path, Error *error);
/* Also refuses a name that does not suit a result. It accepts null. */
bool output_path_is_usable(const Invocation *invocation, const char *path, Error *error);

/* Makes the folder and its parents, and fails unless it can be written to. */
bool make_output_folder(Pool *pool, const char *path, Error *error);

#endif
