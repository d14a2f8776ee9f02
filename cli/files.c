#include "cli/files.h"

#include "base/paths.h"
#include "traces/import/import.h"
#include "traces/trace.h"

#include <string.h>

bool is_scenario_name(const char *path) {
    return has_extension(path, ".yaml") || has_extension(path, ".yml");
}

bool is_trace_file(const char *path) {
    return import_finds_trace(path) || trace_recognise(path);
}

/* These have YAML files of other kinds. */
static bool holds_no_scenarios(const char *name) {
    return strcmp(name, "lessons") == 0 || strcmp(name, "platforms") == 0;
}

/* A file that is no scenario lists as an empty folder. */
static void list_scenarios_in(Pool *pool, const char *folder, int depth, Strings *paths) {
    Strings names = {0};
    list_folder(pool, folder, &names);
    for (size_t i = 0; i < names.count; i++) {
        const char *path = pool_format(pool, "%s/%s", folder, names.items[i]);
        if (is_scenario_name(path))
            VECTOR_PUSH(paths, display_path(pool, path));
        else if (depth > 0 && !holds_no_scenarios(names.items[i]))
            list_scenarios_in(pool, path, depth - 1, paths);
    }
    VECTOR_FREE(&names);
}

void list_shipped_scenarios(Pool *pool, Strings *paths) {
    enum { DEEPEST = 2 }; /* scenarios/bugs/NAME/ */
    list_scenarios_in(pool, resource_path(pool, "scenarios"), DEEPEST, paths);
}
