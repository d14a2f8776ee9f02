#include "cli/child.h"

#include "base/memory.h"
#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct SignalState {
    sigset_t mask;
    struct sigaction on_child;
} SignalState;

static void hold_signals(sigset_t *held, SignalState *before) {
    static const int signals[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT,
                                  SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};
    sigemptyset(held);
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaddset(held, signals[i]);
    sigprocmask(SIG_BLOCK, held, &before->mask);
    /* If it were ignored, the status would be lost. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &before->on_child);
}

static void restore_signals(const SignalState *before) {
    sigaction(SIGCHLD, &before->on_child, NULL);
    sigprocmask(SIG_SETMASK, &before->mask, NULL);
}

/* The terminal sends its keys' signals to the command too, and mpirun counts them. */
static int wait_and_forward(pid_t child, const sigset_t *held) {
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        siginfo_t info;
        int number = sigwaitinfo(held, &info);
        bool is_key = (number == SIGINT || number == SIGQUIT) && info.si_code == SI_KERNEL;
        if (number > 0 && number != SIGCHLD && !is_key && info.si_pid != child)
            kill(child, number);
    }
    while (sigtimedwait(held, NULL, &(struct timespec){0}) > 0)
        continue;
    return status;
}

static bool fail_to_start(const char *name, int cause, Error *error) {
    if (cause != ENOENT || strchr(name, '/'))
        return error_set(error, "cannot run '%s': %s", name, strerror(cause));
    error_set(error, "cannot run '%s': there is no such program in PATH", name);
    if (access(name, X_OK) == 0)
        return error_remedy(error, "write ./%s", name);
    if (strpbrk(name, " ="))
        return error_remedy(error,
                            "no shell is involved: give separate words, or use `sh -c` or `env`");
    return false;
}

bool child_run(const char *const *arguments, bool output_to_stderr, int *status, Error *error) {
    int failure[2]; /* exec closes it, or else it carries errno */
    if (pipe2(failure, O_CLOEXEC) != 0)
        return fail_to_start(arguments[0], errno, error);
    sigset_t held;
    SignalState before;
    hold_signals(&held, &before);
    pid_t parent = getpid();
    pid_t child = fork();
    if (child == 0) {
        restore_signals(&before);
        if (process_end_with(parent) &&
            (!output_to_stderr || dup2(STDERR_FILENO, STDOUT_FILENO) >= 0))
            execvp(arguments[0], (char *const *)arguments);
        _exit(write(failure[1], &errno, sizeof errno) < 0 ? 2 : 1);
    }
    int cause = child < 0 ? errno : 0;
    close(failure[1]);
    if (child > 0) {
        *status = wait_and_forward(child, &held);
        if (read(failure[0], &cause, sizeof cause) != sizeof cause)
            cause = 0;
    }
    close(failure[0]);
    restore_signals(&before);
    return !cause || fail_to_start(arguments[0], cause, error);
}

void child_exit_like(int status) {
    if (!WIFSIGNALED(status))
        exit(WEXITSTATUS(status));
    (void)fflush(NULL);
    prctl(PR_SET_DUMPABLE, 0); /* our core would replace the command's */
    sigset_t all;
    sigfillset(&all);
    (void)signal(WTERMSIG(status), SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &all, NULL);
    (void)raise(WTERMSIG(status));
    _exit(SIGNAL_STATUS_BASE + WTERMSIG(status));
}
