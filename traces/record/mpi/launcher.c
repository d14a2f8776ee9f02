/*
 * mpirun passes to other nodes only the variables that it is told of. It has two lists:
 * mca_base_env_list, and the one that -x fills. Open MPI 4 stops if both are used. This runs in
 * mpirun itself, however deep in a script, so it can see which the user chose. Open MPI 5's mpirun
 * turns into prterun, which allows both, but takes only the first from the environment.
 */
#include "base/memory.h"
#include "traces/record/journal/journal.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#define LIST "mca_base_env_list"

static bool is_mpirun(const char *name) {
    return strncmp(name, "mpirun", strlen("mpirun")) == 0 ||
           strncmp(name, "mpiexec", strlen("mpiexec")) == 0 || strcmp(name, "orterun") == 0;
}

/* Null if memory is short. */
static char *with_our_variables(const char *list, const char *delimiter) {
    static const char *const names[] = {JOURNAL_FOLDER_VARIABLE, "LD_PRELOAD",
                                        "ASAN_OPTIONS",          "CUDA_INJECTION64_PATH",
                                        "NCCL_PROFILER_PLUGIN",  "CROSSTALK_NCCL_PROXY"};
    char *text = strdup(list ? list : "");
    for (size_t i = 0; text && i < COUNT_OF(names); i++) {
        char *longer = NULL;
        if (!getenv(names[i]))
            continue;
        if (asprintf(&longer, "%s%s%s", text, *text ? delimiter : "", names[i]) < 0)
            longer = NULL;
        free(text);
        text = longer;
    }
    return text;
}

static void extend_variable(const char *name, const char *delimiter) {
    char *list = with_our_variables(getenv(name), delimiter);
    if (list)
        (void)setenv(name, list, 1);
    free(list);
}

static bool file_sets_list(const char *folder, const char *name) {
    char line[PATH_MAX];
    bool is_named = folder && snprintf(line, sizeof line, "%s/%s", folder, name) < (int)sizeof line;
    FILE *file = is_named ? fopen(line, "re") : NULL;
    bool is_set = false;
    while (file && !is_set && fgets(line, sizeof line, file)) {
        char *key = line + strspn(line, " \t");
        key[strcspn(key, " \t=")] = '\0';
        is_set = strcmp(key, LIST) == 0;
    }
    if (file)
        (void)fclose(file);
    return is_set;
}

static bool is_list_configured(void) {
    char folder[PATH_MAX];
    char *slash = realpath("/proc/self/exe", folder) ? strrchr(folder, '/') : NULL;
    if (slash)
        *slash = '\0';
    return file_sets_list(getenv("HOME"), ".openmpi/mca-params.conf") ||
           file_sets_list("/etc/openmpi", "openmpi-mca-params.conf") ||
           file_sets_list(slash ? folder : NULL, "../etc/openmpi-mca-params.conf");
}

/* The place of a parameter's value, as in `--mca NAME VALUE`; else null. */
static char **find_parameter(int argc, char **argv, const char *name) {
    for (int i = 2; i + 1 < argc; i++)
        if (argv[i - 1] && argv[i] && *argv[i - 1] == '-' && strstr(argv[i - 1], "mca") &&
            strcmp(argv[i], name) == 0)
            return &argv[i + 1];
    return NULL;
}

__attribute__((constructor)) static void forward_variables(int argc, char **argv) {
    const char *name = program_invocation_short_name;
    bool is_prterun = strcmp(name, "prterun") == 0;
    if (!(is_prterun || is_mpirun(name)) || !getenv(JOURNAL_FOLDER_VARIABLE))
        return;
    char **given = find_parameter(argc, argv, LIST "_delimiter");
    const char *delimiter = given ? *given : getenv("OMPI_MCA_" LIST "_delimiter");
    delimiter = delimiter && !is_prterun ? delimiter : ";"; /* prterun knows no other */
    char **list = find_parameter(argc, argv, LIST);
    char *longer = list ? with_our_variables(*list, delimiter) : NULL;
    if (longer)
        *list = longer;
    else if (getenv("OMPI_MCA_" LIST) || (is_prterun && !is_list_configured()))
        extend_variable("OMPI_MCA_" LIST, delimiter);
    else if (!list && !is_list_configured())
        extend_variable("OMPI_MCA_" LIST "_internal", ";");
}
