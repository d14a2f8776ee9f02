#include "sim/inspect/rules.h"

#include "base/memory.h"
#include "sim/inspect/phrases.h"

#include <fnmatch.h>

static bool fits(const char *glob, const char *text) {
    return text && (!strcmp(glob, text) || fnmatch(glob, text, 0) == 0);
}

/* In full, without its types and arguments, or also without its namespaces. */
static bool names_kernel(const char *glob, const char *name) {
    Pool pool = {0};
    const char *plain = phrase_kernel(&pool, name), *colon = strrchr(plain, ':');
    bool is_named = fits(glob, name) || fits(glob, plain) || (colon && fits(glob, colon + 1));
    pool_free(&pool);
    return is_named;
}

/* Leading folders may be left out. */
static bool names_path(const char *glob, const char *path) {
    for (; path; path = strchr(path, '/') ? strchr(path, '/') + 1 : NULL)
        if (fits(glob, path))
            return true;
    return false;
}

static bool names_place(const char *glob, const SourceLine *site) {
    if (!site || !site->file)
        return site && fits(glob, site->function);
    Text line = {0};
    text_append(&line, "%s:%d", site->file, site->line);
    bool is_named = names_path(glob, text_string(&line)) || names_path(glob, site->file) ||
                    fits(glob, site->function);
    text_free(&line);
    return is_named;
}

/* The first for this pointer, or null. */
static Declaration *find_declaration(const Rules *rules, const char *kernel,
                                     const MemoryAccess *access) {
    for (size_t i = 0; i < rules->declarations.count; i++) {
        Declaration *it = &rules->declarations.items[i];
        if (it->argument == access->argument && (!it->member || it->member == access->member) &&
            names_kernel(it->kernel, kernel))
            return it;
    }
    return NULL;
}

/* UNKNOWN if the recording lacks the value that it takes. */
static int64_t declared_bytes(const Declaration *declaration, const Activity *kernel) {
    if (!declaration->times_argument)
        return declaration->bytes;
    int64_t count = kernel->launch ? kernel->launch->values[declaration->times_argument - 1] : 0;
    int64_t bytes = 0;
    bool is_known = count > 0 && !__builtin_mul_overflow(count, declaration->bytes, &bytes);
    return is_known ? bytes : UNKNOWN;
}

/* Returns whether it got the size that was declared. */
static bool declare(Declaration *declaration, const Activity *kernel, MemoryAccess *access) {
    int64_t bytes = declared_bytes(declaration, kernel);
    declaration->was_used = true;
    access->kind = declaration->kind;
    if (bytes == UNKNOWN) {
        access->sure_bytes += !access->sure_bytes;
        return !declaration->times_argument;
    }
    uint64_t room = UINT64_MAX - access->address;
    access->bytes = (uint64_t)bytes < room ? (uint64_t)bytes : room;
    access->is_exact = true;
    return true;
}

static void declare_in(Rules *rules, Workload *workload, bool *lacks_value) {
    Map found = {0}; /* by kernel and pointer: an index + 1, or 0 for none */
    for (size_t i = 0; i < workload->accesses.count; i++) {
        MemoryAccess *access = &workload->accesses.items[i];
        const Activity *kernel = &workload->activities.items[access->activity];
        if (access->argument <= 0)
            continue;
        bool is_new = false;
        Key key = {(uintptr_t)kernel->name,
                   (uint64_t)access->argument << 32 | (uint32_t)access->member};
        uint64_t *number = map_insert(&found, key, &is_new);
        const Declaration *first = is_new ? find_declaration(rules, kernel->name, access) : NULL;
        if (first)
            *number = (uint64_t)(first - rules->declarations.items) + 1;
        if (*number && !declare(&rules->declarations.items[*number - 1], kernel, access))
            lacks_value[*number - 1] = true;
    }
    map_free(&found);
}

void rules_declare(Rules *rules, Capture *capture, Report *report) {
    size_t count = rules->declarations.count;
    bool *lacks_value = allocate(count, sizeof *lacks_value);
    for (size_t i = 0; i < capture->workloads.count && count; i++)
        declare_in(rules, &capture->workloads.items[i], lacks_value);
    for (size_t i = 0; i < count; i++)
        if (lacks_value[i])
            report_note(report,
                        "%s:%d: some launches have no positive number as argument %d, so they keep "
                        "the extent that was inferred.",
                        rules->path, rules->declarations.items[i].line,
                        rules->declarations.items[i].times_argument);
    free(lacks_value);
}

Suppression *rules_suppression(const Rules *rules, HazardKind kind, const Activity *const *calls,
                               size_t count) {
    for (size_t i = 0; rules && i < rules->suppressions.count; i++) {
        Suppression *it = &rules->suppressions.items[i];
        bool has_kernel = !it->kernel, has_place = !it->place;
        if (it->kind != NONE && it->kind != (int)kind)
            continue;
        for (size_t j = 0; j < count; j++) {
            has_kernel = has_kernel || names_kernel(it->kernel, calls[j]->name);
            has_place = has_place || names_place(it->place, calls[j]->site);
        }
        if (has_kernel && has_place)
            return it;
    }
    return NULL;
}

void rules_note_unused(const Rules *rules, Report *report) {
    for (size_t i = 0; i < rules->declarations.count; i++) {
        const Declaration *it = &rules->declarations.items[i];
        if (!it->was_used)
            report_note(
                report,
                "%s:%d matches nothing: no launch of '%s' has a pointer in argument %d that "
                "an earlier entry leaves to it.",
                rules->path, it->line, it->kernel, it->argument);
    }
    for (size_t i = 0; i < rules->suppressions.count; i++)
        if (!rules->suppressions.items[i].was_used)
            report_note(report, "%s:%d matches nothing: it suppresses no finding.", rules->path,
                        rules->suppressions.items[i].line);
}

void rules_free(Rules *rules) {
    VECTOR_FREE(&rules->declarations);
    VECTOR_FREE(&rules->suppressions);
}
