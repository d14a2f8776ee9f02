#include "sim/inspect/rule_text.h"

#include "sim/inspect/phrases.h"
#include "sim/inspect/source_text.h"

#include <inttypes.h>

/* As a glob for just this text, in YAML's single quotes. */
static void append_quoted(Text *text, const char *key, const char *value) {
    text_append(text, "%s: '", key);
    for (; *value; value++)
        text_append(text, "%s%c",
                    *value == '\''            ? "'"
                    : strchr("*?[\\", *value) ? "\\"
                                              : "",
                    *value);
    text_append(text, "'");
}

static void append_access(Text *text, Pool *pool, const Workload *workload,
                          const MemoryAccess *access) {
    if (access->argument <= 0 || (access->is_exact && access->kind != ACCESS_UNKNOWN))
        return;
    text_append(
        text, "%s  - {",
        text->length ? "" : "accesses:  # correct these guesses; access is read, write or none\n");
    append_quoted(text, "kernel",
                  phrase_kernel(pool, workload->activities.items[access->activity].name));
    text_append(text, ", argument: %d", access->argument);
    if (access->member > 0)
        text_append(text, ", member: %d", access->member);
    text_append(text, ", access: %s, bytes: %" PRIu64 "}\n",
                access->kind == ACCESS_READ ? "read" : "write", access->bytes);
}

const char *rules_for_accesses(Pool *pool, const Workload *workload, const MemoryAccess *first,
                               const MemoryAccess *second) {
    const Activity *all = workload->activities.items;
    Text text = {0};
    append_access(&text, pool, workload, first);
    if (!text.length || all[first->activity].name != all[second->activity].name ||
        first->argument != second->argument || first->member != second->member)
        append_access(&text, pool, workload, second);
    return text.length ? pool_take(pool, &text) : NULL;
}

const char *rules_for_suppression(Pool *pool, HazardKind kind, const Activity *call) {
    const char *place = source_place(pool, call->site);
    Text text = {0};
    text_append(&text, "suppress:\n  - {kind: %s, ", name_of(&hazard_kind_names, kind));
    append_quoted(&text, place ? "at" : "kernel", place ? place : phrase_kernel(pool, call->name));
    text_append(&text, ", reason: 'say why it is safe'}\n");
    return pool_take(pool, &text);
}
