/* Where the tool's own files are. */
#ifndef BASE_PATHS_H
#define BASE_PATHS_H

#include "base/error.h"
#include "base/pool.h"

/*
 * A file or folder that ships with the tool, named as in the source tree ("include", "protocols").
 * It is under ../share/crosstalk from the executable. In a build folder, the file `source-folder`
 * beside the executable names the source tree instead.
 */
const char *resource_path(Pool *pool, const char *relative);
/* The folder of the manual's pages. */
const char *manual_path(Pool *pool);
const char *executable_path(Pool *pool);

/* A loadable module or helper, beside the executable or in ../lib/crosstalk. Null if absent. */
const char *module_path(Pool *pool, const char *file_name);

/*
 * A folder of this user's cache, created if need be: $CROSSTALK_CACHE, $XDG_CACHE_HOME/crosstalk,
 * ~/.cache/crosstalk, or failing those a private folder in the temporary directory.
 */
const char *cache_folder(Pool *pool, const char *name, Error *error);

/* $TMPDIR, or else /tmp. */
const char *temporary_folder(void);
/* The part after the last slash. */
const char *file_name_of(const char *path);

/* `path` relative to the working directory if it lies below it, else as it is. */
const char *display_path(Pool *pool, const char *path);

/* Absolute and free of links. Null, with errno set, if there is no such file. */
const char *real_path(Pool *pool, const char *path);
/* The part of `path` that follows `folder` and a slash; null if it does not begin so. */
const char *path_below(const char *path, const char *folder);

#endif
