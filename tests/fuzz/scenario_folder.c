#include "tests/fuzz/scenario_folder.h"

#include "cli/scenario_search.h"

void search_working_folder(void) {
    Pool pool = {0};
    ScenarioSearch search = scenario_search(&(const char *){"."}, 1, &(Options){0}, &pool);
    scenario_search_free(&search);
    pool_free(&pool);
}
