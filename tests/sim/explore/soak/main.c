/* Compares numbered random programs with their oracles in several processes. See docs/trust.md. */
#include "tests/sim/explore/random/compare.h"

#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_JOBS = 1024, SECONDS_PER_PROGRAM = 120, PROGRAMS_PER_PROGRESS_LINE = 1000 };
enum { AGREED, DISAGREED, TROUBLE };

static const char USAGE[] =
    "Usage: soak [N] [--first SEED] [--family NAME] [-j JOBS]\n\n"
    "Holds N random programs (default: 100000) against the oracles, and stops at the first\n"
    "disagreement. Exit 0: all agreed. 1: one did not. 2: bad usage.\n\n"
    "  --first SEED    where to begin (default: 0)\n"
    "  --family NAME   take only that family's seeds\n"
    "  -j JOBS         processes (default: one per core)\n\n"
    "Families:";

typedef struct Options {
    uint64_t programs, first, stride, jobs;
} Options;

typedef struct Worker {
    pid_t process;
    uint64_t seed; /* in hand */
    Tally tally;
} Worker;

/* In memory that all processes share. */
typedef struct Shared {
    atomic_uint_fast64_t taken;
    atomic_bool has_failed;
    Worker workers[MOST_JOBS];
} Shared;

static void print_usage(FILE *stream) {
    (void)fputs(USAGE, stream);
    for (uint64_t i = 0; i < FAMILIES; i++)
        (void)fprintf(stream, " %s", family_of(i)->name);
    (void)fputs("\n", stream);
}

static bool refuse(const char *argument, const char *cause) {
    print_usage(stderr);
    (void)fprintf(stderr, "soak: '%s' %s\n", argument, cause);
    return false;
}

static bool parse_number(const char *text, uint64_t least, uint64_t most, uint64_t *number) {
    char *end = NULL;
    errno = 0;
    *number = strtoull(text, &end, 10);
    if (*text < '0' || *text > '9' || *end)
        return refuse(text, "is no option and no whole number");
    return (!errno && *number >= least && *number <= most) || refuse(text, "is out of range");
}

static bool keep_to_family(Options *options, const char *name) {
    options->stride = FAMILIES;
    for (int i = 0; i < FAMILIES; i++, options->first++)
        if (strcmp(family_of(options->first)->name, name) == 0)
            return true;
    return refuse(name, "is no family");
}

static bool parse_options(int count, char **arguments, Options *options) {
    const uint64_t most = (uint64_t)1 << 56;
    const char *family = NULL;
    bool is_valid = true;
    for (int i = 1; is_valid && i < count; i++) {
        const char *argument = arguments[i];
        bool is_first = strcmp(argument, "--first") == 0;
        bool is_jobs = strcmp(argument, "-j") == 0;
        if (!is_first && !is_jobs && strcmp(argument, "--family") != 0)
            is_valid = parse_number(argument, 1, most, &options->programs);
        else if (++i == count)
            is_valid = refuse(argument, "needs a value");
        else if (is_first)
            is_valid = parse_number(arguments[i], 0, most, &options->first);
        else if (is_jobs)
            is_valid = parse_number(arguments[i], 1, MOST_JOBS, &options->jobs);
        else
            family = arguments[i];
    }
    return is_valid && (!family || keep_to_family(options, family));
}

/* Only the first is printed. */
static void report_failure(Shared *shared, uint64_t seed, const char *reason) {
    if (!atomic_exchange(&shared->has_failed, true))
        printf("seed %" PRIu64 " (%s) disagrees: %sTo repeat it: scripts/soak 1 --first %" PRIu64
               "\n",
               seed, family_of(seed)->name, reason, seed);
}

static void work(Shared *shared, Worker *worker, const Options *options) {
    Bench bench = {0};
    Text reason = {0};
    for (uint64_t number = 0; !atomic_load(&shared->has_failed) &&
                              (number = atomic_fetch_add(&shared->taken, 1)) < options->programs;) {
        if (number && number % PROGRAMS_PER_PROGRESS_LINE == 0 && isatty(STDERR_FILENO))
            (void)fprintf(stderr, "%" PRIu64 " of %" PRIu64 "\r", number, options->programs);
        worker->seed = options->first + number * options->stride;
        alarm(SECONDS_PER_PROGRAM);
        if (!program_agrees(&bench, worker->seed, &worker->tally, &reason))
            report_failure(shared, worker->seed, text_string(&reason));
    }
    text_free(&reason);
    bench_free(&bench);
}

static bool start_workers(Shared *shared, const Options *options) {
    for (uint64_t i = 0; i < options->jobs; i++) {
        pid_t process = fork();
        if (process < 0)
            return false;
        if (process == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            work(shared, &shared->workers[i], options);
            exit(AGREED);
        }
        shared->workers[i].process = process;
    }
    return true;
}

static void await_workers(Shared *shared, uint64_t jobs) {
    int status = 0;
    for (pid_t process = 0; (process = wait(&status)) > 0;) {
        bool is_late = WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM;
        for (uint64_t i = 0; status != 0 && i < jobs; i++)
            if (shared->workers[i].process == process)
                report_failure(shared, shared->workers[i].seed,
                               is_late ? "hang: the comparison did not end\n"
                                       : "crash: the comparison died\n");
    }
}

static void print_figures(const Shared *shared, uint64_t jobs) {
    Tally total = {0};
    for (uint64_t i = 0; i < jobs; i++)
        for (int figure = 0; figure < FIGURES; figure++)
            total.figures[figure] += shared->workers[i].tally.figures[figure];
    Text text = {0};
    tally_describe(&total, &text);
    printf("%s%s", text_string(&text), atomic_load(&shared->has_failed) ? "" : "All agree.\n");
    text_free(&text);
}

int main(int count, char **arguments) {
    if (count == 2 && (strcmp(arguments[1], "--help") == 0 || strcmp(arguments[1], "-h") == 0)) {
        print_usage(stdout);
        return AGREED;
    }
    cpu_set_t usable;
    int cores = sched_getaffinity(0, sizeof usable, &usable) == 0 ? CPU_COUNT(&usable) : 1;
    Options options = {.programs = 100000, .stride = 1, .jobs = (uint64_t)cores};
    if (!parse_options(count, arguments, &options))
        return TROUBLE;
    Shared *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED || !start_workers(shared, &options)) {
        perror("soak: cannot start the workers");
        return TROUBLE;
    }
    await_workers(shared, options.jobs);
    print_figures(shared, options.jobs);
    return atomic_load(&shared->has_failed) ? DISAGREED : AGREED;
}
