#include "base/memory.h"
#include "base/paths.h"
#include "base/process.h"
#include "base/utf8.h"
#include "cli/answer.h"
#include "cli/child.h"
#include "cli/command.h"
#include "cli/files.h"
#include "cli/output_path.h"
#include "cli/record_environment.h"
#include "cli/shell.h"
#include "cli/standard_streams.h"
#include "traces/import/recording_folder.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct Recording {
    const Invocation *invocation;
    const char *folder; /* absolute */
    RecordEnvironment environment;
    int status;
    RecordingSummary summary;
    Strings notes;
    const char *next; /* the command that checks it; null if nothing was recorded */
    Pool pool;
} Recording;

static bool is_under_launcher(void) {
    static const char *const variables[] = {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_STEP_ID",
                                            "RANK", "NODE_RANK"};
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        if (getenv(variables[i]))
            return true;
    return false;
}

/* A launcher may start one `record` for each rank or node, and some sooner than others. */
static bool is_free(const char *path, Error *error) {
    size_t files = 0;
    size_t in_use = 0;
    recording_count_files(path, &files, &in_use);
    if (!files || (in_use == files && is_under_launcher()))
        return true;
    error_set(error, "'%s' holds an earlier recording%s", path,
              in_use ? ", whose processes still run" : "");
    return error_remedy(error, "remove it, or name another folder");
}

static bool prepare(Recording *recording, Error *error) {
    const char *path = recording->invocation->options.output;
    if (!path) {
        error_set(error, "record needs -o DIR");
        return error_remedy(error, "for example: %s %s", recording->invocation->tool,
                            record_command.examples[0].arguments);
    }
    if (!make_output_folder(&recording->pool, path, error) || !is_free(path, error))
        return false;
    recording->folder = real_path(&recording->pool, path);
    if (!recording->folder)
        return error_set(error, "cannot find '%s': %s", path, strerror(errno));
    return record_environment_set(&recording->environment, recording->folder, error);
}

static bool run_command(Recording *recording, Error *error) {
    const Invocation *invocation = recording->invocation;
    size_t count = invocation->operands.count;
    const char **arguments = pool_allocate(&recording->pool, count + 1, sizeof *arguments);
    memcpy(arguments, invocation->operands.items, count * sizeof *arguments);
    return child_run(arguments, wants_json(invocation), &recording->status, error);
}

static void note_count(Recording *recording, int64_t count, const char *text) {
    if (count)
        VECTOR_PUSH(&recording->notes, pool_format(&recording->pool, "%s: %" PRId64, text, count));
}

/* An interrupted launcher exits a moment before its processes do. */
static void let_processes_end(const char *folder) {
    enum { MOST_POLLS = 60, POLL_US = 50000 };
    size_t files = 0;
    size_t in_use = 0;
    recording_count_files(folder, &files, &in_use);
    for (int i = 0; in_use && i < MOST_POLLS; i++) {
        (void)usleep(POLL_US);
        recording_count_files(folder, &files, &in_use);
    }
}

static void finish(Recording *recording) {
    const RecordingSummary *summary = &recording->summary;
    Error error = {0};
    if (recording->status != 0)
        let_processes_end(recording->folder);
    if (!recording_finish(recording->folder, &recording->summary, &error))
        VECTOR_PUSH(
            &recording->notes,
            pool_format(&recording->pool,
                        "source lines were not stored, so reading needs the program's files: %s",
                        text_string(&error.cause)));
    error_free(&error);
    for (size_t i = 0; i < recording->environment.notes.count; i++)
        VECTOR_PUSH(&recording->notes, recording->environment.notes.items[i]);
    note_count(recording, summary->killed, "processes that were killed, or left without exit()");
    note_count(recording, summary->running, "processes that still run and write");
    note_count(recording, summary->full,
               "processes whose files end early, because the disk was full");
    note_count(recording, summary->dropped, "events that were dropped");
    note_count(recording, summary->unmodelled, "calls that are counted but not modelled");
    if (summary->sites && !summary->sites_with_lines)
        VECTOR_PUSH(&recording->notes,
                    "findings will give symbols and offsets; build with -g for source lines");
    if (!summary->processes && !summary->full)
        VECTOR_PUSH(&recording->notes,
                    "only CUDA, NCCL and a dynamically linked Open MPI are seen, in processes that "
                    "keep their environment and can write to the folder");
    if (!summary->processes)
        return;
    Text line = {0};
    shell_append(&line, recording->invocation->tool);
    shell_append(&line, "check");
    shell_append_path(&line, recording->invocation->options.output);
    recording->next = pool_take(&recording->pool, &line);
}

static void print_line(const char *label, const char *text) {
    Text line = {0};
    utf8_append_visible(&line, text);
    (void)fprintf(stderr, "%s: %s\n", label, text_string(&line));
    text_free(&line);
}

static void print_text(const Recording *recording) {
    const RecordingSummary *summary = &recording->summary;
    Text line = {0};
    if (summary->processes)
        text_append(&line,
                    "%" PRId64 " call%s of %" PRId64 " process%s (MPI in %" PRId64
                    ", CUDA in %" PRId64 ", NCCL in %" PRId64 "), in %s",
                    summary->calls, summary->calls == 1 ? "" : "s", summary->processes,
                    summary->processes == 1 ? "" : "es", summary->with_mpi, summary->with_cuda,
                    summary->with_nccl, recording->invocation->options.output);
    print_line("recorded", summary->processes ? text_string(&line) : "nothing");
    text_free(&line);
    for (size_t i = 0; i < recording->notes.count; i++)
        print_line("  note", recording->notes.items[i]);
    if (recording->next)
        print_line("next", recording->next);
}

static void print_json(const Recording *recording) {
    const RecordingSummary *summary = &recording->summary;
    int signal_number = WIFSIGNALED(recording->status) ? WTERMSIG(recording->status) : 0;
    Answer answer;
    Json *json = answer_begin(&answer, record_command.name);
    json_string(json, "folder", recording->invocation->options.output);
    json_integer(json, "exit_status",
                 signal_number ? SIGNAL_STATUS_BASE + signal_number
                               : WEXITSTATUS(recording->status));
    if (signal_number)
        json_integer(json, "signal", signal_number);
    else
        json_null(json, "signal");
    const struct {
        const char *key;
        int64_t value;
    } counts[] = {
        {"processes", summary->processes},
        {"mpi", summary->with_mpi},
        {"cuda", summary->with_cuda},
        {"nccl", summary->with_nccl},
        {"killed", summary->killed},
        {"running", summary->running},
        {"full", summary->full},
        {"calls", summary->calls},
        {"unmodelled", summary->unmodelled},
        {"dropped", summary->dropped},
        {"bytes", summary->bytes},
    };
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        json_integer(json, counts[i].key, counts[i].value);
    json_strings(json, "notes", recording->notes.items, recording->notes.count);
    json_string(json, "next", recording->next);
    answer_end(&answer);
}

static Outcome run(const Invocation *invocation, Report *report) {
    Recording recording = {.invocation = invocation};
    Error error = {0};
    bool has_run = prepare(&recording, &error) && run_command(&recording, &error);
    if (has_run) {
        finish(&recording);
        (wants_json(invocation) ? print_json : print_text)(&recording);
        if (!stdout_is_written() && recording.status == 0)
            recording.status = W_EXITCODE(EXIT_ERROR, 0);
    }
    record_environment_free(&recording.environment);
    VECTOR_FREE(&recording.notes);
    pool_free(&recording.pool);
    if (has_run)
        child_exit_like(recording.status);
    return command_fail(report, &error);
}

const Command record_command = {
    .name = "record",
    .operand = "COMMAND",
    .needs_operand = true,
    .takes_command = true,
    .summary = "trace an unmodified CUDA, MPI or NCCL program",
    .description =
        "Runs COMMAND, without a shell, and writes one file for each process into the folder that\n"
        "-o names. `check`, `replay` and `view` take that folder. Build with -g for source lines.\n"
        "The exit status is the command's own. The summary goes to stderr; with --json it goes to\n"
        "stdout, and the command's output to stderr.\n",
    .examples = {{"record -o run/ -- mpirun -n 2 ./app", "an MPI program, with or without CUDA"},
                 {"record -o run/ -- python train.py", "a PyTorch job"}},
    .flags = FLAG_BIT(FLAG_OUTPUT),
    .run = run,
};
