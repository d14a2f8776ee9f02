#include "base/paths.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *real_path(Pool *pool, const char *path) {
    char resolved[PATH_MAX];
    return realpath(path, resolved) ? pool_copy(pool, resolved) : NULL;
}

const char *path_below(const char *path, const char *folder) {
    size_t length = strlen(folder);
    if (length && folder[length - 1] == '/')
        length--;
    bool is_below = strncmp(path, folder, length) == 0 && path[length] == '/' && path[length + 1];
    return is_below ? path + length + 1 : NULL;
}

const char *executable_path(Pool *pool) {
    static const char link[] = "/proc/self/exe";
    char target[PATH_MAX];
    ssize_t length = readlink(link, target, sizeof target);
    return length > 0 ? pool_format(pool, "%.*s", (int)length, target) : link;
}

static const char *from_executable(Pool *pool, const char *folder, const char *name) {
    const char *executable = executable_path(pool);
    int length = (int)(file_name_of(executable) - executable);
    return pool_format(pool, "%.*s%s/%s", length, executable, folder, name);
}

static const char *resolved_if_present(Pool *pool, const char *path) {
    const char *resolved = real_path(pool, path);
    return resolved ? resolved : path;
}

static char source_root[PATH_MAX];

static void read_source_root(void) {
    Pool pool = {0};
    FILE *file = fopen(from_executable(&pool, ".", "source-folder"), "re");
    if (file) {
        source_root[fread(source_root, 1, sizeof source_root - 1, file)] = '\0';
        (void)fclose(file);
    }
    pool_free(&pool);
}

/* Null unless the executable lies in its build folder. */
static const char *source_folder(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_source_root);
    return source_root[0] ? source_root : NULL;
}

const char *resource_path(Pool *pool, const char *relative) {
    const char *root = source_folder();
    if (!root)
        root = from_executable(pool, "../share", "crosstalk");
    return resolved_if_present(pool, pool_format(pool, "%s/%s", root, relative));
}

const char *manual_path(Pool *pool) {
    const char *root = source_folder();
    return resolved_if_present(pool, root
                                         ? pool_format(pool, "%s/docs", root)
                                         : from_executable(pool, "../share/doc/crosstalk", "docs"));
}

const char *module_path(Pool *pool, const char *file_name) {
    const char *beside = real_path(pool, from_executable(pool, ".", file_name));
    return beside ? beside : real_path(pool, from_executable(pool, "../lib/crosstalk", file_name));
}

static const char *setting_of(const char *variable) {
    const char *value = getenv(variable);
    return value && *value ? value : NULL;
}

const char *temporary_folder(void) {
    const char *chosen = setting_of("TMPDIR");
    return chosen ? chosen : "/tmp";
}

/* Creates the folder and its parents. Null unless it can then be written. */
static const char *writable_folder(Pool *pool, const char *root, const char *name) {
    const char *path = pool_format(pool, "%s/%s/", root, name);
    for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/'))
        (void)mkdir(pool_format(pool, "%.*s", (int)(slash - path), path), S_IRWXU);
    return access(path, W_OK | X_OK) == 0 ? real_path(pool, path) : NULL;
}

/* The cache holds code that we run, so a folder that anyone else controls will not do. */
static bool make_private_folder(const char *path) {
    struct stat status;
    (void)mkdir(path, S_IRWXU);
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           !(status.st_mode & (S_IRWXG | S_IRWXO));
}

static const char *default_cache_folder(Pool *pool, const char *name) {
    const char *folder = NULL;
    const char *xdg = setting_of("XDG_CACHE_HOME");
    if (xdg && xdg[0] == '/')
        folder = writable_folder(pool, pool_format(pool, "%s/crosstalk", xdg), name);
    const char *home = setting_of("HOME");
    if (!folder && home && access(home, F_OK) == 0)
        folder = writable_folder(pool, pool_format(pool, "%s/.cache/crosstalk", home), name);
    if (folder)
        return folder;
    const char *root =
        pool_format(pool, "%s/crosstalk-%u", temporary_folder(), (unsigned)geteuid());
    return make_private_folder(root) ? writable_folder(pool, root, name) : NULL;
}

const char *cache_folder(Pool *pool, const char *name, Error *error) {
    const char *chosen = setting_of("CROSSTALK_CACHE");
    const char *folder =
        chosen ? writable_folder(pool, chosen, name) : default_cache_folder(pool, name);
    if (folder)
        return folder;
    if (chosen)
        error_set(error, "cannot create or write the cache folder '%s'", chosen);
    else
        error_unavailable(error, "no folder for the cache can be written");
    error_remedy(error, "set CROSSTALK_CACHE to a folder that you can write");
    return NULL;
}

const char *display_path(Pool *pool, const char *path) {
    const char *here = real_path(pool, ".");
    const char *relative = here ? path_below(path, here) : NULL;
    if (!relative)
        return pool_copy(pool, path);
    /* It may be pasted into a command, where a leading dash would start an option. */
    return pool_format(pool, "%s%s", relative[0] == '-' ? "./" : "", relative);
}

const char *file_name_of(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}
