#include "base/output_file.h"
#include "base/paths.h"
#include "cli/answer.h"
#include "cli/command.h"
#include "cli/files.h"
#include "cli/shell.h"

#include <errno.h>
#include <sys/stat.h>

static bool create_from(const Text *starter, const char *path, Error *error) {
    struct stat status;
    if (lstat(path, &status) == 0) {
        error_set(error, "'%s' already exists", path);
        return error_remedy(error, "choose another name; `new` never overwrites");
    }
    OutputFile *file = output_file_open_new(path, error);
    if (!file)
        return false;
    (void)fputs(text_string(starter), output_file_stream(file));
    return output_file_commit(file, error);
}

static bool write_starter(const char *path, Pool *pool, Error *error) {
    if (!has_extension(path, ".c") || strlen(file_name_of(path)) == strlen(".c")) {
        error_set(error, "a protocol's file is called NAME.c, not '%s'", path);
        bool has_stem = file_name_of(path)[0] && !strchr(file_name_of(path), '.');
        return error_remedy(error, "try '%s.c'", has_stem ? path : "my_protocol");
    }
    const char *source = resource_path(pool, STARTER_FILE);
    Text starter = {0};
    bool written = file_read(source, &starter);
    if (written) {
        written = create_from(&starter, path, error);
    } else {
        error_set(error, "cannot read the starter '%s': %s", source, strerror(errno));
        error_remedy(error, "the installation is incomplete; unpack or clone it again");
    }
    text_free(&starter);
    return written;
}

static void print_next_steps(const Invocation *invocation) {
    Text check = {0};
    shell_append(&check, invocation->tool);
    shell_append(&check, check_command.name);
    shell_append_path(&check, invocation->operand);
    answer_line("Wrote %s. Prove it, then break it:", invocation->operand);
    answer_line("  %s", text_string(&check));
    answer_line("  %s -p variant=broken", text_string(&check));
    text_free(&check);
}

static Outcome run(const Invocation *invocation, Report *report) {
    Error error = {0};
    if (!write_starter(invocation->operand, &report->pool, &error))
        return command_fail(report, &error);
    if (wants_json(invocation)) {
        Answer answer;
        json_string(answer_begin(&answer, new_command.name), "file", invocation->operand);
        answer_end(&answer);
    } else {
        print_next_steps(invocation);
    }
    return OUTCOME_PRINTED;
}

const Command new_command = {
    .name = "new",
    .operand = "FILE.c",
    .needs_operand = true,
    .summary = "write a starter protocol",
    .description = "The starter puts a value and then signals, in a safe and a broken variant.\n"
                   "A file that exists is never overwritten.\n",
    .examples = {{"new my_protocol.c", "write it"},
                 {"check my_protocol.c -p variant=broken", "and see its race"}},
    .run = run,
};
