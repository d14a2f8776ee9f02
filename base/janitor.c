/*
 * The janitor waits on a socket. It starts work when a byte comes, or when the owner's end closes.
 * On a signal that would end the owner, a handler waits for that work, so that it is done by the
 * time that the owner is seen to have ended.
 */
#include "base/janitor.h"

#include "base/interrupt.h"
#include "base/memory.h"
#include "base/text.h"

#include <errno.h>
#include <ftw.h>
#include <inttypes.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MOST_SWEEPS = 100, MOST_OPEN_FOLDERS = 8 };

struct Janitor {
    Text path;
    pid_t owner, process;
    int lifeline;
    Janitor *next;
};

static const int ENDING_SIGNALS[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

static Janitor *on_duty;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    (void)remove(path);
    return 0;
}

/* A helper may still be adding files, but cannot once the folder itself has gone. */
static void sweep(const Janitor *janitor) {
    for (int i = 0; janitor->path.length && i < MOST_SWEEPS; i++)
        if (nftw(janitor->path.bytes, remove_entry, MOST_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) != 0 &&
            access(janitor->path.bytes, F_OK) != 0)
            return;
}

/* Every signal is blocked. Any other descriptor would keep its reader waiting. */
static _Noreturn void serve(const Janitor *janitor, int lifeline) {
    if (setpgid(0, 0) != 0 || dup2(lifeline, STDIN_FILENO) < 0)
        _exit(EXIT_FAILURE);
    closefrom(STDOUT_FILENO);
    char byte = 0;
    while (read(STDIN_FILENO, &byte, 1) < 0 && errno == EINTR)
        continue;
    sweep(janitor);
    kill(0, SIGKILL);
    _exit(EXIT_FAILURE);
}

/* A fork of the owner inherits the list, but not the janitors. */
static void dismiss(const Janitor *janitor) {
    if (!janitor->process || janitor->owner != getpid())
        return;
    (void)send(janitor->lifeline, "", 1, MSG_NOSIGNAL);
    while (waitpid(janitor->process, NULL, 0) < 0 && errno == EINTR)
        continue;
}

static void end_tidily(int number) {
    for (const Janitor *janitor = on_duty; janitor; janitor = janitor->next)
        dismiss(janitor);
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

static void replace_handlers(void (*from)(int), void (*to)(int)) {
    struct sigaction action = {.sa_handler = to, .sa_flags = SA_ONSTACK};
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < COUNT_OF(ENDING_SIGNALS); i++) {
        struct sigaction now;
        if (sigaction(ENDING_SIGNALS[i], NULL, &now) == 0 && now.sa_handler == from)
            sigaction(ENDING_SIGNALS[i], &action, NULL);
    }
}

/* Hosts can share a folder, so a process id would not do. */
static uint64_t random_ending(void) {
    uint64_t number = 0;
    if (getrandom(&number, sizeof number, 0) == sizeof number)
        return number;
    struct timespec now;
    (void)clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)getpid() << 32 | (uint64_t)now.tv_nsec;
}

static void start_process(Janitor *janitor) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    pid_t process = fork();
    if (process == 0) {
        close(ends[1]);
        serve(janitor, ends[0]);
    }
    close(ends[0]);
    janitor->lifeline = ends[1];
    if (process > 0 && setpgid(process, process) == 0) /* whichever of the two comes first */
        janitor->process = process;
}

Janitor *janitor_start(const char *prefix) {
    Janitor *janitor = allocate(1, sizeof *janitor);
    *janitor = (Janitor){.owner = getpid(), .lifeline = -1, .next = on_duty};
    if (prefix)
        text_append(&janitor->path, "%s%016" PRIx64, prefix, random_ending());
    sigset_t before = signals_block_all();
    start_process(janitor);
    on_duty = janitor;
    replace_handlers(SIG_DFL, end_tidily);
    signals_restore(&before);
    return janitor;
}

const char *janitor_path(const Janitor *janitor) {
    return text_string(&janitor->path);
}

pid_t janitor_group(const Janitor *janitor) {
    return janitor->process;
}

void janitor_finish(Janitor *janitor) {
    if (!janitor)
        return;
    int cause = errno;
    sigset_t before = signals_block_all();
    dismiss(janitor);
    if (janitor->owner == getpid())
        sweep(janitor); /* in case it could not start, or was killed */
    Janitor **link = &on_duty;
    while (*link != janitor)
        link = &(*link)->next;
    *link = janitor->next;
    if (!on_duty)
        replace_handlers(end_tidily, SIG_DFL);
    signals_restore(&before);
    if (janitor->lifeline >= 0)
        close(janitor->lifeline);
    text_free(&janitor->path);
    free(janitor);
    errno = cause;
}
