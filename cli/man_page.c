#include "cli/man_page.h"

#include "base/memory.h"
#include "cli/help.h"

#include <ctype.h>
#include <time.h>

static const struct {
    const char *name, *meaning;
} variables[] = {
    {"CROSSTALK_CACHE", "the folder for compiled protocols and counterexamples, which is safe to "
                        "delete (default: ~/.cache/crosstalk)"},
    {"CROSSTALK_CC", "the compiler for protocols, gcc or clang"},
    {"CROSSTALK_GPUS", "which of the visible GPUs gpu may use, as in 0,1"},
    {"CROSSTALK_MPI", "0 keeps the tool from joining an MPI job"},
    {"CUDA_HOME", "the CUDA Toolkit, unless it is in /usr/local/cuda"},
    {"NO_COLOR", "if set, a terminal gets no colour either"},
};

/* A leading dot or quote would start a request, and a hyphen would not be pasted as a minus. */
static void put_bytes(const char *text, size_t length) {
    (void)fputs("\\&", stdout);
    for (size_t i = 0; i < length; i++) {
        const char *escape = text[i] == '\\'   ? "\\e"
                             : text[i] == '-'  ? "\\-"
                             : text[i] == '\'' ? "\\(aq"
                             : text[i] == '`'  ? "\\(ga"
                             : text[i] == '~'  ? "\\(ti"
                                               : NULL;
        (void)(escape ? fputs(escape, stdout) : putchar(text[i]));
    }
}

static void put_line(const char *request, const char *text) {
    if (request)
        (void)puts(request);
    put_bytes(text, strlen(text));
    (void)putchar('\n');
}

static void put_item(const char *term, const char *meaning) {
    put_line(".TP\n.B", term);
    put_line(NULL, meaning);
}

/* An indented line is an item: alone, or a term, two spaces and its meaning. The rest is prose. */
static void put_description(const char *text, Pool *pool) {
    for (bool starts_paragraph = true; *text;) {
        size_t length = strcspn(text, "\n");
        size_t indent = strspn(text, " ");
        const char *line = pool_format(pool, "%.*s", (int)(length - indent), text + indent);
        const char *gap = indent ? strstr(line, "  ") : NULL;
        if (gap)
            put_item(pool_format(pool, "%.*s", (int)(gap - line), line), gap + strspn(gap, " "));
        else if (indent)
            put_line(".IP \\(bu 2", line);
        else if (*line)
            put_line(starts_paragraph ? ".PP" : NULL, line);
        starts_paragraph = indent || !*line;
        text += length + (text[length] == '\n');
    }
}

static void put_examples(const Example *examples, Pool *pool) {
    for (size_t i = 0; i < MOST_EXAMPLES && examples[i].arguments; i++)
        put_item(pool_format(pool, "crosstalk %s", examples[i].arguments), examples[i].purpose);
}

static void put_command(const Command *command, Pool *pool) {
    put_line(".SS", pool_format(pool, command->takes_command ? "%s -- %s..." : "%s %s",
                                command->name, command->operand));
    put_line(NULL, pool_format(pool, "%c%s.", toupper(command->summary[0]), command->summary + 1));
    put_description(command->description, pool);
    Text flags = {0};
    for (Flag flag = 0; flag < FLAG_COUNT; flag++)
        if (command->flags & FLAG_BIT(flag))
            text_append(&flags, "%s %s", flags.length ? "," : "Flags:", flag_table[flag].name);
    if (flags.length)
        put_line(".PP", text_string(&flags));
    text_free(&flags);
    put_examples(command->examples, pool);
}

static void put_flags(Pool *pool) {
    put_line(".SH OPTIONS", "Flags go before or after the arguments, as --flag value or "
                            "--flag=value. Every command takes --json, --help and --version.");
    for (Flag flag = 0; flag < FLAG_COUNT; flag++)
        put_item(flag_usage(flag, pool), flag_meaning(flag, pool));
}

/* SOURCE_DATE_EPOCH makes a build reproducible. */
static void put_title(void) {
    const char *fixed = getenv("SOURCE_DATE_EPOCH");
    time_t now = fixed && *fixed ? (time_t)strtoll(fixed, NULL, 10) : time(NULL);
    struct tm day;
    char date[32] = "";
    if (gmtime_r(&now, &day))
        (void)strftime(date, sizeof date, "%Y-%m-%d", &day);
    (void)printf(".TH CROSSTALK 1 \"%s\" \"crosstalk %s\"\n.nh\n.ad l\n", date, CROSSTALK_VERSION);
}

void man_page_print(void) {
    Pool pool = {0};
    put_title();
    (void)puts(".SH NAME\ncrosstalk \\- find ordering bugs in GPU communication protocols");
    put_line(".SH SYNOPSIS\n.B crosstalk", "COMMAND [ARGUMENT...] [FLAG...]");
    put_line(
        ".SH DESCRIPTION",
        "A protocol is one C file that reads like the CUDA, NVSHMEM or MPI code it stands for.");
    put_line(NULL, "Crosstalk checks it under every schedule, times it on a simulated cluster and "
                   "runs it on a real GPU.");
    put_line(NULL, "It also replays and checks the traces of production jobs, and records "
                   "unmodified programs.");
    put_line(".PP", "A protocol file is code, and runs with your rights.");
    (void)puts(".SH COMMANDS");
    for (const Command *const *command = all_commands; *command; command++)
        put_command(*command, &pool);
    put_flags(&pool);
    (void)puts(".SH ENVIRONMENT");
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        put_item(variables[i].name, variables[i].meaning);
    put_line(".PP", "The manual's commands.md has the rest.");
    put_line(".SH FILES", "Below the prefix, such as /usr:");
    put_item("share/doc/crosstalk", "the manual; start with README.md and docs/tutorial.md");
    put_item("share/crosstalk", "bundled protocols, scenarios, platforms, lessons and samples");
    put_item("include/crosstalk/protocol.h", "everything that a protocol sees");
    (void)puts(".SH EXIT STATUS");
    for (int code = 0; code < EXIT_CODE_COUNT; code++)
        put_item(pool_format(&pool, "%d", code), exit_code_meanings[code]);
    (void)puts(".SH EXAMPLES");
    put_examples(first_steps, &pool);
    pool_free(&pool);
}
