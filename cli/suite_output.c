#include "cli/suite_output.h"

#include "base/map.h"
#include "base/paths.h"
#include "cli/files.h"
#include "cli/output_path.h"

#include <ctype.h>

enum { LONGEST_STEM = 120 };

/* "scenarios-ring-safe" for ./scenarios/ring/safe.yaml; the end of it, if it is long. */
static const char *stem_of(const char *scenario, Pool *pool) {
    const char *path = display_path(pool, scenario);
    const char *dot = strrchr(file_name_of(path), '.');
    const char *end = dot ? dot : path + strlen(path);
    Text stem = {0};
    for (const char *next = end - path > LONGEST_STEM ? end - LONGEST_STEM : path; next < end;
         next++)
        if (isalnum((unsigned char)*next) || *next == '_')
            text_append_bytes(&stem, next, 1);
        else if (stem.length && stem.bytes[stem.length - 1] != '-')
            text_append(&stem, "-");
    if (stem.length == 0)
        text_append(&stem, "scenario");
    return pool_take(pool, &stem);
}

const char **suite_output_paths(const char *folder, const ScenarioSearch *search, Pool *pool,
                                Error *error) {
    if (!make_output_folder(pool, folder, error))
        return NULL;
    const char **paths = pool_allocate(pool, search->scenarios.count + 1, sizeof *paths);
    Map counts = {0};
    for (size_t i = 0; i < search->scenarios.count; i++) {
        const char *stem = stem_of(search->scenarios.items[i].path, pool);
        size_t count = (size_t)++ * map_insert(&counts, key_of_bytes(stem, strlen(stem)), NULL);
        paths[i] = path_in(pool, folder,
                           count == 1 ? pool_format(pool, "%s.jsonl", stem)
                                      : pool_format(pool, "%s.%zu.jsonl", stem, count));
    }
    map_free(&counts);
    return paths;
}
