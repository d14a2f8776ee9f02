#include "base/process.h"

#include "base/string_list.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_executable(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

const char *process_find(Pool *pool, const char *name) {
    if (strchr(name, '/'))
        return is_executable(name) ? pool_copy(pool, name) : NULL;
    const char *folders = getenv("PATH");
    if (!folders)
        folders = "/usr/bin:/bin";
    while (*folders) {
        size_t length = strcspn(folders, ":");
        const char *path = pool_format(pool, "%.*s/%s", (int)length, folders, name);
        if (length && is_executable(path))
            return path;
        folders += length + (folders[length] == ':');
    }
    return NULL;
}

static void set_variable(Strings *environment, const char *setting) {
    size_t name_length = strcspn(setting, "=") + 1;
    for (size_t i = environment->count; i-- > 0;)
        if (strncmp(environment->items[i], setting, name_length) == 0)
            environment->items[i] = environment->items[--environment->count];
    VECTOR_PUSH(environment, setting);
}

static Strings environment_under(const Janitor *janitor, Pool *pool) {
    Strings environment = {0};
    for (char **entry = environ; entry && *entry; entry++)
        VECTOR_PUSH(&environment, *entry);
    set_variable(&environment, "LC_ALL=C");
    if (*janitor_path(janitor))
        set_variable(&environment, pool_format(pool, "TMPDIR=%s", janitor_path(janitor)));
    VECTOR_PUSH(&environment, NULL);
    return environment;
}

static bool cap_memory(size_t most_bytes) {
    struct rlimit limit;
    if (!most_bytes || getrlimit(RLIMIT_DATA, &limit) != 0 || limit.rlim_cur <= most_bytes)
        return true;
    limit.rlim_cur = most_bytes;
    return setrlimit(RLIMIT_DATA, &limit) == 0;
}

/* In the child, which may not allocate: another thread could have held that lock. */
static bool settle(const Confinement *confinement, int output) {
    pid_t group = janitor_group(confinement->janitor);
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    return (!group || setpgid(0, group) == 0) && cap_memory(confinement->most_bytes) &&
           dup2(nothing, STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0 &&
           dup2(output, STDERR_FILENO) >= 0;
}

/*
 * Returns 0 or an error number. posix_spawn cannot set a limit, and compute-sanitizer crashes on a
 * child that it did not see fork.
 */
static int start(const Confinement *confinement, const char *const *arguments, int output,
                 pid_t *child) {
    int failure[2]; /* exec closes it, or else it carries errno */
    if (pipe2(failure, O_CLOEXEC) != 0)
        return errno;
    Pool pool = {0};
    Strings environment = environment_under(confinement->janitor, &pool);
    const char *path = process_find(&pool, arguments[0]);
    *child = fork();
    if (*child == 0) {
        errno = ENOENT;
        if (path && settle(confinement, output))
            execve(path, (char *const *)arguments, (char *const *)environment.items);
        _exit(write(failure[1], &errno, sizeof errno) < 0 ? 2 : 1);
    }
    int cause = *child < 0 ? errno : 0;
    close(failure[1]);
    while (read(failure[0], &cause, sizeof cause) < 0 && errno == EINTR)
        continue;
    close(failure[0]);
    if (cause && *child > 0)
        waitpid(*child, NULL, 0);
    VECTOR_FREE(&environment);
    pool_free(&pool);
    return cause;
}

/* Returns 0 or an error number. */
static int finish(pid_t child, int *result) {
    int status = 0;
    while (waitpid(child, &status, 0) < 0)
        if (errno != EINTR)
            return errno;
    *result = WIFEXITED(status) ? WEXITSTATUS(status) : SIGNAL_STATUS_BASE + WTERMSIG(status);
    return 0;
}

static void drain(int descriptor, Text *output) {
    char chunk[4096];
    for (;;) {
        ssize_t length = read(descriptor, chunk, sizeof chunk);
        if (length > 0)
            text_append_bytes(output, chunk, (size_t)length);
        else if (length == 0 || errno != EINTR)
            return;
    }
}

bool process_run_under(const Confinement *confinement, const char *const *arguments,
                       ProcessResult *result, Error *error) {
    *result = (ProcessResult){0};
    (void)signal(SIGCHLD, SIG_DFL); /* if it was inherited as ignored, the status would be lost */
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_unavailable(error, "cannot run '%s': %s", arguments[0], strerror(errno));
    pid_t child = 0;
    int failure = start(confinement, arguments, ends[1], &child);
    close(ends[1]);
    if (!failure) {
        drain(ends[0], &result->output);
        failure = finish(child, &result->status);
    }
    close(ends[0]);
    if (!failure)
        return true;
    text_free(&result->output);
    return error_unavailable(error, "cannot run '%s': %s", arguments[0], strerror(failure));
}

bool process_run(const char *const *arguments, ProcessResult *result, Error *error) {
    Janitor *janitor = janitor_start(NULL);
    bool has_run = process_run_under(&(Confinement){.janitor = janitor}, arguments, result, error);
    janitor_finish(janitor);
    return has_run;
}

bool process_end_with(pid_t parent) {
    return prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent;
}

bool process_can_show_progress(void) {
    const char *terminal = getenv("TERM");
    return isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
}
