#include "sim/mutate/trial.h"

#include "base/memory.h"
#include "base/process.h"
#include "base/stopwatch.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

_Static_assert(sizeof(Ruling) <= PIPE_BUF, "a ruling is written at once");

/* A search that is too large to finish may still have a hazard that samples find. */
static const double SHARE_OF_SEARCH = 0.8;
/* Explaining a hazard is not cut short by the time limit. */
static const double SPARE_SECONDS = 5;

static Ruling ruling_of(Need need, const char *format, ...) PRINTF_LIKE(2, 3);

static Ruling ruling_of(Need need, const char *format, ...) {
    Ruling ruling;
    memset(&ruling, 0, sizeof ruling);
    ruling.need = need;
    Text reason = {0};
    va_list arguments;
    va_start(arguments, format);
    text_append_list(&reason, format, arguments);
    va_end(arguments);
    (void)snprintf(ruling.reason, sizeof ruling.reason, "%s", text_string(&reason));
    text_free(&reason);
    return ruling;
}

Ruling ruling_out_of_time(void) {
    Ruling ruling = ruling_of(NEED_UNDECIDED, "the time ran out, with no hazard so far");
    ruling.is_out_of_time = true;
    return ruling;
}

Ruling ruling_interrupted(void) {
    return ruling_of(NEED_UNDECIDED, "an interrupt ended the run");
}

static bool assumes(const Report *report, const char *assumption) {
    for (size_t i = 0; i < report->assumptions.count; i++)
        if (strcmp(report->assumptions.items[i], assumption) == 0)
            return true;
    return false;
}

static void add_sentence(Text *text, const char *sentence) {
    text_append(text, "%s%s", text->length ? " " : "", sentence);
}

static bool waives_races(const Program *program) {
    for (size_t i = 0; i < program->buffers.count; i++)
        if (program->buffers.items[i].waived)
            return true;
    return false;
}

/*
 * The mutant may be safe only by a rule that the original does not rely on, or by a gap in the
 * memory model. It branches more if it leaves atomics unordered that were ordered.
 */
static Ruling ruling_not_needed(const Report *report, const Proof *proof, const Charge *charge) {
    Text added = {0};
    for (size_t i = 0; i < report->assumptions.count; i++)
        if (!assumes(charge->original, report->assumptions.items[i]))
            add_sentence(&added, report->assumptions.items[i]);
    bool branches_more = proof->states > charge->proof.states ||
                         proof->contended_objects > charge->proof.contended_objects;
    if (charge->orders_memory && branches_more)
        add_sentence(&added, "More atomics are unordered, and load buffering is not modelled: PTX "
                             "may let a relaxed load see a later store.");
    if (charge->orders_memory && waives_races(charge->program))
        add_sentence(&added, "Reads of a waived buffer may see old values, which is not modelled.");
    Ruling ruling = ruling_of(NEED_NOT_NEEDED, "%s", text_string(&added));
    text_free(&added);
    return ruling;
}

static Ruling check_once(const Program *program, CheckOptions *options, const Charge *charge) {
    Report report = {0};
    Proof proof = charge->proof;
    options->proof = &proof;
    double started_s = seconds_now();
    check_program(program, options, &report, NULL);
    options->proof = NULL;
    Ruling ruling;
    if (!key_equal(proof.outcome, charge->proof.outcome)) {
        ruling = ruling_of(NEED_NEEDED, "the outputs differ from those of the protocol as it is");
        ruling.hazard = HAZARD_NONDETERMINISM;
    } else if (report.verdict == VERDICT_VERIFIED) {
        ruling = ruling_not_needed(&report, &proof, charge);
    } else if (report.hazards.count) {
        ruling = ruling_of(NEED_NEEDED, "%s", report.hazards.items[0].summary);
        ruling.hazard = report.hazards.items[0].kind;
    } else if (report_has_failed(&report)) {
        ruling =
            ruling_of(NEED_UNDECIDED, "it cannot be checked: %s", text_string(&report.error.cause));
    } else if (seconds_now() - started_s >= options->time_limit_s) {
        ruling = ruling_out_of_time();
    } else {
        ruling = ruling_of(NEED_UNDECIDED, "%s", report.summary);
    }
    report_free(&report);
    return ruling;
}

static Ruling judge(const Charge *charge) {
    Program mutant = *charge->program;
    mutant.mutation = &(Mutation){.weakening = charge->weakening};
    CheckOptions options = charge->options;
    double budget_s = options.time_limit_s;
    options.time_limit_s = budget_s * SHARE_OF_SEARCH;
    Ruling searched = check_once(&mutant, &options, charge);
    if (!searched.is_out_of_time)
        return searched;
    options.time_limit_s = budget_s - options.time_limit_s;
    options.samples = UINT32_MAX;
    Ruling sampled = check_once(&mutant, &options, charge);
    return sampled.need == NEED_NEEDED ? sampled : searched;
}

/* The child must not outlive its parent, nor add to the parent's output. */
static bool become_child(pid_t parent) {
    set_out_of_memory_output("");
    return process_end_with(parent);
}

static bool refuse_start(Ruling *ruling, int cause) {
    *ruling = ruling_of(NEED_UNDECIDED, "no process could be started: %s", strerror(cause));
    return false;
}

bool trial_start(const Charge *charge, Trial *trial, Ruling *ruling) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return refuse_start(ruling, errno);
    (void)fflush(NULL);
    pid_t parent = getpid();
    pid_t child = fork();
    int cause = errno;
    if (child == 0) {
        if (!become_child(parent))
            _exit(EXIT_FAILURE);
        Ruling reached = judge(charge);
        _exit(write(ends[1], &reached, sizeof reached) < 0 ? EXIT_FAILURE : EXIT_SUCCESS);
    }
    close(ends[1]);
    if (child < 0) {
        close(ends[0]);
        return refuse_start(ruling, cause);
    }
    *trial = (Trial){child, ends[0], seconds_now() + charge->options.time_limit_s + SPARE_SECONDS};
    return true;
}

void trial_finish(const Trial *trial, bool has_ended, Ruling *ruling) {
    if (!has_ended)
        kill(trial->process, SIGKILL);
    int status = 0;
    while (waitpid(trial->process, &status, 0) < 0 && errno == EINTR)
        continue;
    bool has_ruled = read(trial->pipe, ruling, sizeof *ruling) == sizeof *ruling;
    close(trial->pipe);
    if (has_ruled)
        return;
    if (!has_ended)
        *ruling = ruling_out_of_time();
    else if (WIFSIGNALED(status))
        *ruling = ruling_of(NEED_UNDECIDED, "its process died: %s", strsignal(WTERMSIG(status)));
    else
        *ruling = ruling_of(NEED_UNDECIDED, "its process died with the exit status %d",
                            WEXITSTATUS(status));
}
