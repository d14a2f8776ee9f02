/*
 * Checks a few lines of protocol. Unless it brings its own CT_MAIN, a snippet is the body of a
 * kernel that runs as `blocks` one-warp blocks on each of `ranks` ranks. It may use `rank`, `block`
 * and the int buffers `data[4]`, `more[4]` and `flag[4]`. Its first line is line 1.
 */
#ifndef TESTS_SIM_HAZARDS_SNIPPET_H
#define TESTS_SIM_HAZARDS_SNIPPET_H

#include "program/program.h"
#include "report/report.h"

/* Zero means 1, or the default. */
typedef struct Snippet {
    const char *code;
    int ranks, blocks, warps;
    ct_fabric fabric;
    /* The verdict or, for a hazard, the kinds found, joined by spaces. */
    const char *expected;
    /* Parts of the text report, with its lines joined. */
    const char *says, *also_says;
} Snippet;

/* Null after an error. The caller frees it. */
Program *load_snippet(const Snippet *snippet, Error *error);
void check_snippet(const Snippet *snippet, const char *file, int line);

#define CHECK(expectation, ...) \
    check_snippet(&(Snippet){.expected = (expectation), .code = __VA_ARGS__}, __FILE__, __LINE__)

#endif
