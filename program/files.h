/* Whole small files. On failure these return false or null and leave errno set. */
#ifndef PROGRAM_FILES_H
#define PROGRAM_FILES_H

#include "base/error.h"
#include "base/pool.h"
#include "base/string_list.h"

#include <stdbool.h>

/* Appends the file's bytes. */
bool file_read(const char *path, Text *content);
/* Writes a new file in `folder`, under a name that no other process has, and returns its path. */
const char *file_write_temporary(Pool *pool, const char *folder, const Text *content);
/* Explains errno after a failure to write in the cache. Returns false. */
bool refuse_cache(const char *folder, Error *error);
/* As file_read, but it explains a failure. */
bool read_compiler_output(const char *path, Text *content, Error *error);

#endif
