/* The compiler drops the branches that a parameter rules out, so only the text has them all. */
#include "sim/mutate/unreached.h"

#include "base/paths.h"
#include "program/preprocessed.h"

static bool parts_statements(const Unit *unit, size_t index, const char *file) {
    const char *own_file = unit->tokens.items[index].where.file;
    return unit_token_is(unit, index, ";") || unit_token_is(unit, index, "{") ||
           unit_token_is(unit, index, "}") || !own_file || !file || strcmp(own_file, file) != 0;
}

/* Debug data may put a call on any line of its statement. */
static bool was_made(const Census *census, const Unit *unit, size_t index, const char *file) {
    const Token *tokens = unit->tokens.items;
    size_t first = index, last = index;
    while (first > 0 && !parts_statements(unit, first - 1, tokens[index].where.file))
        first--;
    while (last + 1 < unit->tokens.count &&
           !parts_statements(unit, last + 1, tokens[index].where.file))
        last++;
    const Primitive *primitive = primitive_with_function(tokens[index].text);
    for (size_t i = 0; i < census->calls.count; i++) {
        const Call *call = &census->calls.items[i];
        if (call->primitive == primitive && call->line.file && !strcmp(call->line.file, file) &&
            call->line.line >= tokens[first].where.line &&
            call->line.line <= tokens[last].where.line)
            return true;
    }
    return false;
}

static void add_unreached(const Census *census, const Unit *unit, Report *report) {
    for (size_t i = 0; i < unit->tokens.count; i++) {
        const Token *token = &unit->tokens.items[i];
        const Primitive *primitive = primitive_with_function(token->text);
        if (!primitive || !token->where.file || !unit_token_is(unit, i + 1, "("))
            continue;
        const char *file = real_path(&report->pool, token->where.file);
        SourceLine line = {.file = file ? file : pool_copy(&report->pool, token->where.file),
                           .line = token->where.line};
        if (!was_made(census, unit, i, line.file))
            VECTOR_PUSH(&report->unreached, (UnreachedCall){line, primitive->name});
    }
}

void report_unreached_calls(const Census *census, Report *report) {
    Pool pool = {0};
    Unit unit = {0};
    Error error = {0};
    if (program_read_unit(census->program, &pool, &unit, &error))
        add_unreached(census, &unit, report);
    else
        report_note(report, "the calls that never ran are not listed: %s",
                    text_string(&error.cause));
    error_free(&error);
    unit_free(&unit);
    pool_free(&pool);
}
