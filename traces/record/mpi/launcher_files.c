#include "traces/record/mpi/launcher_files.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r\n"

/* Makes `NAME = VALUE` one word. */
static void close_up_assignments(char *line) {
    char *end = line;
    for (const char *next = line; *next;) {
        const char *after_blanks = next + strspn(next, BLANKS);
        if (*after_blanks == '=') {
            *end++ = '=';
            next = after_blanks + 1 + strspn(after_blanks + 1, BLANKS);
        } else {
            *end++ = *next++;
        }
    }
    *end = '\0';
}

static void take_parameter(LauncherFiles *files, const char *name, const char *value) {
    files->sets_list |= strcmp(name, LIST) == 0;
    if (value && strcmp(name, LIST "_delimiter") == 0)
        files->delimiter[0] = value[0];
}

static void take_export(LauncherFiles *files, const char *export) {
    const char *earlier = files->exports ? files->exports : "";
    char *longer = NULL;
    if (asprintf(&longer, "%s%s%s", earlier, *earlier ? ";" : "", export) < 0)
        return;
    free(files->exports);
    files->exports = longer;
}

/* `NAME = VALUE`, or any number of `--mca NAME VALUE` and `-x NAME[=VALUE]`. */
static void take_line(LauncherFiles *files, char *line) {
    close_up_assignments(line);
    char *rest = NULL, *word = strtok_r(line, BLANKS, &rest);
    char *equals = word && *word != '-' ? strchr(word, '=') : NULL;
    if (equals) {
        *equals = '\0';
        take_parameter(files, word, equals[1] ? equals + 1 : NULL);
        return;
    }
    for (; word && *word != '#'; word = strtok_r(NULL, BLANKS, &rest)) {
        const char *option = word + strspn(word, "-");
        const char *operand = option > word ? strtok_r(NULL, BLANKS, &rest) : NULL;
        if (operand && strcmp(option, "x") == 0)
            take_export(files, operand);
        else if (operand && strcmp(option, "mca") == 0)
            take_parameter(files, operand, strtok_r(NULL, BLANKS, &rest));
    }
}

static void take_file(LauncherFiles *files, const char *path) {
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    char *line = NULL;
    size_t room = 0;
    while (getline(&line, &room, file) >= 0)
        take_line(files, line);
    free(line);
    (void)fclose(file);
}

static void take_file_in(LauncherFiles *files, const char *folder, const char *name) {
    char path[PATH_MAX];
    if (folder && snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path)
        take_file(files, path);
}

/* The later file overrules the earlier. */
LauncherFiles launcher_files_read(const char *tuning_paths) {
    LauncherFiles files = {.delimiter = ";"};
    char folder[PATH_MAX];
    char *slash = realpath("/proc/self/exe", folder) ? strrchr(folder, '/') : NULL;
    if (slash)
        *slash = '\0';
    take_file(&files, "/etc/openmpi/openmpi-mca-params.conf");
    take_file_in(&files, slash ? folder : NULL, "../etc/openmpi-mca-params.conf");
    take_file_in(&files, getenv("HOME"), ".openmpi/mca-params.conf");
    char *paths = tuning_paths ? strdup(tuning_paths) : NULL, *rest = NULL;
    for (char *path = paths ? strtok_r(paths, ",", &rest) : NULL; path;
         path = strtok_r(NULL, ",", &rest))
        take_file(&files, path);
    free(paths);
    return files;
}
