#include "tests/sim/hazards/snippet.h"

#include "sim/explore/check.h"
#include "tests/support/test.h"

#include <ctype.h>

static int or_one(int count) {
    return count ? count : 1;
}

static const char *write_protocol(const Snippet *snippet) {
    Text text = {0};
    text_append(&text,
                "#include <crosstalk/protocol.h>\n"
                "CT_PARAM(ranks, %d, 1, 64, \"\");\n"
                "CT_BUFFER(data, int[4]); CT_BUFFER(more, int[4]); CT_BUFFER(flag, int[4]);\n",
                or_one(snippet->ranks));
    if (strstr(snippet->code, "CT_MAIN"))
        text_append(&text, "#line 1\n%s\n", snippet->code);
    else
        text_append(&text,
                    "CT_KERNEL(run) { int rank = ct_rank(), block = ct_block();\n#line 1\n%s\n}\n"
                    "CT_MAIN() { ct_launch(run, %d, %d, CT_DEFAULT_STREAM); }\n",
                    snippet->code, or_one(snippet->blocks), or_one(snippet->warps));
    const char *path = test_file("snippet.c", text_string(&text));
    text_free(&text);
    return path;
}

Program *load_snippet(const Snippet *snippet, Error *error) {
    Program *program = program_load(&(ProgramOptions){.path = write_protocol(snippet)}, error);
    if (program)
        program->fabric = snippet->fabric;
    return program;
}

static const char *outcome_of(Report *report) {
    Text text = {0};
    for (size_t i = 0; i < report->hazards.count; i++)
        text_append(&text, "%s%s", i ? " " : "",
                    name_of(&hazard_kind_names, report->hazards.items[i].kind));
    return text.length ? pool_take(&report->pool, &text) : name_of(&verdict_names, report->verdict);
}

static char *text_of(const Report *report) {
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    report_print_text(report, stream);
    (void)fclose(stream);
    return text;
}

static bool says(const char *text, const char *part) {
    Text joined = {0};
    for (; *text; text++)
        if (!isspace((unsigned char)*text) || !isspace((unsigned char)text[1]))
            text_append_bytes(&joined, isspace((unsigned char)*text) ? " " : text, 1);
    bool is_there = !part || strstr(text_string(&joined), part);
    text_free(&joined);
    return is_there;
}

/* Whatever is found must also survive the trip through a trace file. */
static bool replays_alike(const Program *program, const EventLog *log, const char *expected) {
    Trace trace = {0};
    Report report = {0};
    Error error = {0};
    TraceHeader header = {.protocol = "snippet",
                          .source_file = "snippet.c",
                          .source_hash = program->source_hash,
                          .ranks = program->ranks};
    for (size_t i = 0; i < program->buffers.count; i++)
        VECTOR_PUSH(&header.buffers, program->buffers.items[i].name);
    const char *path = test_path("snippet.jsonl");
    if (trace_write(path, &header, log, program_place_namer(program), &error) &&
        trace_read(path, &trace, &error))
        replay_trace(program, &trace, &(CheckOptions){0}, &report, NULL);
    else
        report_fail(&report, &error);
    bool is_alike = strcmp(outcome_of(&report), expected) == 0;
    if (!is_alike)
        report_print_text(&report, stdout);
    trace_header_free(&header);
    trace_free(&trace);
    report_free(&report);
    return is_alike;
}

void check_snippet(const Snippet *snippet, const char *file, int line) {
    Report report = {0};
    EventLog log = {0};
    Error error = {0};
    Program *program = load_snippet(snippet, &error);
    if (program) {
        check_program(program, &(CheckOptions){.max_steps = 100000, .wants_clean_log = true},
                      &report, &log);
    } else {
        report_fail(&report, &error);
    }
    char *text = text_of(&report);
    bool is_right = strcmp(outcome_of(&report), snippet->expected) == 0 &&
                    says(text, snippet->says) && says(text, snippet->also_says);
    if (is_right && program && log.events.count)
        is_right = replays_alike(program, &log,
                                 report.hazards.count ? snippet->expected : "no-hazard-seen");
    if (!is_right)
        printf("\n%s:%d: expected %s, got:\n%s", file, line, snippet->expected, text);
    CU_assertImplementation(is_right, (unsigned)line, snippet->expected, file, "", CU_FALSE);
    free(text);
    event_log_free(&log);
    report_free(&report);
    program_free(program);
}
