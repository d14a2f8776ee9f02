/* What a file's name suggests. No name decides how a file is read, only what is said about it. */
#ifndef TRACES_IMPORT_FILE_NAMES_H
#define TRACES_IMPORT_FILE_NAMES_H

#include "base/map.h"

/* Equal for the names that copies of one file would have, packed or not. */
Key key_of_copies(const char *name);
/* Equal for names that differ only in their numbers and their packing, as those of ranks do. */
Key key_of_siblings(const char *name);

bool is_named_like_trace(const char *name, bool is_empty);
/* The length without a last .gz, .zst, .xz or .bz2. */
size_t unpacked_length(const char *name);
/* Disregards that too. */
bool name_ends_with(const char *name, const char *ending);
/* The length without the extension, and without that of the compression. */
int stem_length(const char *name);

#endif
