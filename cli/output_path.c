#include "cli/output_path.h"

#include "base/output_file.h"
#include "cli/files.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool is_named_like_input(const char *path) {
    return has_extension(path, ".c") || has_extension(path, ".h") || is_scenario_name(path);
}

bool refuse_overwrite(const char *path, const char *advice, Error *error) {
    error_set(error, "-o '%s' would overwrite an input", path);
    return error_remedy(error, "choose another name%s%s", advice ? ", " : "", advice ? advice : "");
}

bool output_path_can_be_written(const char *path, Error *error) {
    /* Opening and closing a named pipe would tell its reader that the trace has ended. */
    struct stat status;
    if (stat(path, &status) == 0 && S_ISFIFO(status.st_mode) && access(path, W_OK) == 0)
        return true;
    OutputFile *file = output_file_open(path, error);
    if (file)
        output_file_discard(file);
    return file != NULL;
}

static bool is_fit_name(const Invocation *invocation, const char *path, Error *error) {
    if (is_named_like_input(path)) {
        error_set(error, "-o writes a trace, but '%s' is named like an input", path);
        return error_remedy(error, "choose another name, such as trace.jsonl");
    }
    if (strcmp(path, "-") == 0)
        error_set(error, "-o needs a file's name, not '-'");
    else if (wants_json(invocation) && is_same_file(path, "/dev/stdout") &&
             !is_same_file(path, "/dev/null"))
        error_set(error, "-o '%s' is standard output, which --json keeps for the report", path);
    else
        return true;
    return error_remedy(error, "name a file, such as trace.jsonl");
}

bool output_path_is_usable(const Invocation *invocation, const char *path, Error *error) {
    return !path ||
           (is_fit_name(invocation, path, error) && output_path_can_be_written(path, error));
}

bool make_output_folder(Pool *pool, const char *path, Error *error) {
    for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/'))
        (void)mkdir(pool_format(pool, "%.*s", (int)(slash - path), path), 0777);
    if (mkdir(path, 0777) != 0 && errno != EEXIST)
        return error_set(error, "cannot make the folder '%s': %s", path, strerror(errno));
    if (!is_folder(path)) {
        error_set(error, "-o '%s' is not a folder", path);
        return error_remedy(error, "name a new folder, such as run/");
    }
    return access(path, R_OK | W_OK | X_OK) == 0 ||
           error_set(error, "cannot write to the folder '%s': %s", path, strerror(errno));
}
