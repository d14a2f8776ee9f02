/* The files that commands are given, and which of them are scenarios. */
#ifndef CLI_FILES_H
#define CLI_FILES_H

#include "base/user_files.h"
#include "program/files.h"

/* The shipped protocol that `new` copies. */
#define STARTER_FILE "cli/starter/put_signal.c"

bool is_scenario_name(const char *path);
/* Whether it is an ordinary file with a trace of any kind, or an archive. */
bool is_trace_file(const char *path);
/* Appends the paths of the scenarios that ship with the tool, sorted. */
void list_shipped_scenarios(Pool *pool, Strings *paths);

#endif
