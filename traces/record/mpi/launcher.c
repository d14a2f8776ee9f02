/*
 * mpirun passes to other nodes only the variables that it is told of. It has two lists:
 * mca_base_env_list, and the one that -x fills. Open MPI 4 stops if both are used. This runs in
 * mpirun itself, however deep in a script, so it can see which the user chose. Open MPI 5's mpirun
 * turns into prterun, which allows both, but takes only the first from the environment.
 */
#include "base/memory.h"
#include "traces/record/journal/journal.h"
#include "traces/record/mpi/launcher_files.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#define EXPORTS_VARIABLE "OMPI_MCA_" LIST "_internal"

static bool is_mpirun(const char *name) {
    return strncmp(name, "mpirun", strlen("mpirun")) == 0 ||
           strncmp(name, "mpiexec", strlen("mpiexec")) == 0 || strcmp(name, "orterun") == 0;
}

/* Open MPI 4's runtime. Release 5 has another, which knows no delimiter but the semicolon. */
static bool runs_on_orte(void) {
    return dlsym(RTLD_DEFAULT, "orte_init") != NULL;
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

static const char *tuning_paths(int argc, char **argv) {
    for (int i = 1; i + 1 < argc; i++)
        if (argv[i] && (strcmp(argv[i], "--tune") == 0 || strcmp(argv[i], "-tune") == 0))
            return argv[i + 1];
    return getenv("OMPI_MCA_mca_base_envar_file_prefix");
}

/* The variable hides what the files' -x name, so it must start with that. */
static void extend_exports(const LauncherFiles *files) {
    if (files->exports)
        (void)setenv(EXPORTS_VARIABLE, files->exports, 0);
    extend_variable(EXPORTS_VARIABLE, ";");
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
    LauncherFiles files = launcher_files_read(tuning_paths(argc, argv));
    char **given = find_parameter(argc, argv, LIST "_delimiter");
    const char *delimiter = given ? *given : getenv("OMPI_MCA_" LIST "_delimiter");
    if (!runs_on_orte())
        delimiter = ";";
    else if (!delimiter)
        delimiter = files.delimiter;
    char **list = find_parameter(argc, argv, LIST);
    char *longer = list ? with_our_variables(*list, delimiter) : NULL;
    if (longer)
        *list = longer;
    else if (getenv("OMPI_MCA_" LIST) || (is_prterun && !files.sets_list))
        extend_variable("OMPI_MCA_" LIST, delimiter);
    else if (!list && !files.sets_list)
        extend_exports(&files);
    free(files.exports);
}
