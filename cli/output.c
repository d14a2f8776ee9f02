#include "cli/output.h"

#include "base/map.h"
#include "base/paths.h"
#include "cli/files.h"
#include "cli/output_path.h"
#include "cli/platform_inputs.h"
#include "cli/shell.h"

#include <ctype.h>
#include <inttypes.h>

/* Beyond this, writing a file that nobody asked for takes more time and room than it is worth. */
enum { MOST_KEPT_EVENTS = 200000, LONGEST_STEM = 40 };

static bool spares_inputs(const Job *job, const char *path, Error *error) {
    if (is_same_file(path, job->target.path) || is_same_file(path, job->protocol_path) ||
        is_platform_input(&job->options, path))
        return refuse_overwrite(path, "such as trace.jsonl", error);
    if (!job->options.checkpoint || !is_same_place(path, job->options.checkpoint))
        return true;
    error_set(error, "-o '%s' is also the file of --checkpoint", path);
    return error_remedy(error, "choose another name, such as trace.jsonl");
}

bool output_is_usable(const Job *job, Error *error) {
    const char *path = job->options.output;
    return !path ||
           (spares_inputs(job, path, error) && output_path_is_usable(job->invocation, path, error));
}

static bool write_trace(const Job *job, const EventLog *log, TraceOrigin origin, const char *path,
                        Error *error) {
    const Program *program = job->program;
    TraceHeader header = {.origin = origin,
                          .protocol = program->name,
                          .bundled = program->bundled,
                          .source_file = file_name_of(program->path),
                          .source_hash = program->source_hash,
                          .ranks = program->ranks,
                          .fabric = program->fabric,
                          .traffic = program->traffic};
    if (origin != ORIGIN_CHECK)
        header.platform = report_text(job->report, origin == ORIGIN_SIM ? "platform" : "device");
    for (size_t i = 0; i < program->parameters.count; i++) {
        const Parameter *parameter = &program->parameters.items[i];
        VECTOR_PUSH(&header.parameters, (TraceParameter){parameter->name, parameter->spelling});
    }
    for (size_t i = 0; i < program->buffers.count; i++)
        VECTOR_PUSH(&header.buffers, program->buffers.items[i].name);
    bool written = trace_write(path, &header, log, program_place_namer(program), error);
    trace_header_free(&header);
    return written;
}

/* A hardware trace lacks the plain accesses, which `check` recovers. */
static void append_next_command(const Job *job, TraceOrigin origin, const char *path, Text *line) {
    shell_append(line, job->invocation->tool);
    shell_append(line, origin == ORIGIN_GPU ? "check" : "replay");
    shell_append_path(line, path);
    if (!job->program->bundled) {
        shell_append(line, flag_table[FLAG_PROTOCOL].name);
        shell_append_path(line, job->protocol_path);
    }
}

static void suggest_next_command(Job *job, TraceOrigin origin, const char *path) {
    Text line = {0};
    append_next_command(job, origin, path, &line);
    job->report->replay = pool_take(&job->report->pool, &line);
}

void output_write(Job *job, TraceOrigin origin) {
    Report *report = job->report;
    const char *path = job->options.output;
    if (!path || report_has_failed(report))
        return;
    if (job->log.events.count == 0) {
        report_note(report, "nothing was recorded, so '%s' was not written", path);
        return;
    }
    Error error = {0};
    if (!write_trace(job, &job->log, origin, path, &error)) {
        report_fail(report, &error);
        return;
    }
    report->trace_file = pool_copy(&report->pool, path);
    if (report->verdict == VERDICT_HAZARD && is_regular_file(path))
        suggest_next_command(job, origin, path);
}

/* The same for the same question, so that asking it again does not fill the cache. */
static const char *counterexample_name(const Job *job, Pool *pool) {
    const Program *program = job->program;
    Text question = {0};
    text_append(&question, "%s %s", program->source_hash, name_of(&fabric_names, program->fabric));
    for (size_t i = 0; i < program->parameters.count; i++)
        text_append(&question, " %s", program->parameters.items[i].spelling);
    text_append(&question, "%s", program->traffic_digest);
    if (job->target.kind == TARGET_TRACE) /* which may itself be a kept counterexample */
        text_append(&question, " %s", job->target.path);
    Key key = key_of_bytes(question.bytes, question.length);
    text_free(&question);

    Text name = {0};
    for (const char *next = program->name; *next && name.length < LONGEST_STEM; next++)
        text_append(&name, "%c", isalnum((unsigned char)*next) ? *next : '-');
    text_append(&name, "-%08" PRIx32 ".jsonl", (uint32_t)key.low);
    return pool_take(pool, &name);
}

/* The command as it was typed, with -o added, and then the replay. */
static void suggest_writing(Job *job, const char *path) {
    const Invocation *invocation = job->invocation;
    Text line = {0};
    shell_append(&line, invocation->tool);
    size_t index = 0;
    for (; index < invocation->word_count && strcmp(invocation->words[index], "--") != 0; index++)
        if (strcmp(invocation->words[index], flag_table[FLAG_JSON].name) != 0)
            shell_append(&line, invocation->words[index]);
    shell_append(&line, flag_spelling(FLAG_OUTPUT));
    shell_append_path(&line, path);
    for (; index < invocation->word_count; index++)
        shell_append(&line, invocation->words[index]);
    text_append(&line, ";"); /* not &&: a check that finds a hazard exits with 1 */
    append_next_command(job, ORIGIN_CHECK, path, &line);
    job->report->replay = pool_take(&job->report->pool, &line);
}

static const char *write_to_cache(Job *job, const EventLog *log, TraceOrigin origin,
                                  const char *name) {
    const char *what = origin == ORIGIN_GPU ? "disagreement" : "counterexample";
    Pool *pool = &job->report->pool;
    Error error = {0};
    const char *folder = cache_folder(pool, pool_format(pool, "%ss", what), &error);
    const char *path = folder ? pool_format(pool, "%s/%s", folder, name) : NULL;
    if (path && write_trace(job, log, origin, path, &error))
        return display_path(pool, path);
    report_note(job->report, "the %s was not kept in the cache: %s", what,
                text_string(&error.cause));
    error_free(&error);
    return NULL;
}

void output_keep_counterexample(Job *job) {
    Report *report = job->report;
    if (job->options.output || report->verdict != VERDICT_HAZARD || job->log.events.count == 0)
        return;
    const char *name = counterexample_name(job, &report->pool);
    report->trace_file = job->log.events.count <= MOST_KEPT_EVENTS
                             ? write_to_cache(job, &job->log, ORIGIN_CHECK, name)
                             : NULL;
    if (report->trace_file)
        suggest_next_command(job, ORIGIN_CHECK, report->trace_file);
    else
        suggest_writing(job, pool_format(&report->pool, "%s.gz", name));
}

const char *output_keep_disagreement(Job *job, const EventLog *log) {
    return write_to_cache(job, log, ORIGIN_GPU, counterexample_name(job, &job->report->pool));
}
