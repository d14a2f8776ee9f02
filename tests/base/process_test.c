#include "base/process.h"
#include "tests/support/test.h"

#include <pthread.h>

static int forks_seen;

static void count_fork(void) {
    forks_seen++;
}

/* compute-sanitizer follows children in this way, and crashes on one that it missed. */
TEST(a_child_starts_with_a_fork_that_tools_can_see) {
    static const char *const command[] = {"true", NULL};
    Janitor *janitor = janitor_start(NULL);
    ProcessResult result;
    Error error = {0};
    CU_ASSERT(pthread_atfork(count_fork, NULL, NULL) == 0);
    CU_ASSERT(process_run_under(&(Confinement){.janitor = janitor}, command, &result, &error));
    CU_ASSERT(result.status == 0 && forks_seen == 1);
    text_free(&result.output);
    janitor_finish(janitor);
}
