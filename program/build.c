/*
 * The cache has one file per recipe, which a rebuild replaces whole:
 *
 *     checksum of the rest, stamp, source hash, input paths..., "", shared object
 *
 * All but the last are null-terminated. The stamp is the hash of the inputs' contents, so times
 * of modification play no part, and of the files that could be found in their place.
 */
#include "program/build.h"

#include "base/map.h"
#include "base/paths.h"
#include "base/user_files.h"
#include "program/audit.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

/* Raise this when the format above or the rules of audit_source change. */
enum { CACHE_REVISION = 3 };

typedef struct Inputs {
    Strings all;  /* as the compiler named them, since a link can be pointed elsewhere */
    Strings user; /* without the system's headers and ours; resolved */
    const char *stamp;
} Inputs;

typedef struct Scratch {
    const char *cache, *folder, *preprocessed, *compiled, *linked;
} Scratch;

static const char *hash_of_bytes(Pool *pool, const char *bytes, size_t length) {
    return pool_format(pool, "%016" PRIx64, key_of_bytes(bytes, length).low);
}

const char *hash_of_files(Pool *pool, const char *const *paths, size_t count) {
    Text contents = {0};
    bool readable = true;
    for (size_t i = 0; i < count && readable; i++) {
        readable = file_read(paths[i], &contents);
        text_append(&contents, "\n%zu\n", contents.length); /* so that boundaries count */
    }
    const char *hash = readable ? hash_of_bytes(pool, contents.bytes, contents.length) : NULL;
    text_free(&contents);
    return hash;
}

static bool add_once(Strings *strings, const char *string) {
    for (size_t i = 0; i < strings->count; i++)
        if (strcmp(strings->items[i], string) == 0)
            return false;
    VECTOR_PUSH(strings, string);
    return true;
}

/* An #include named some last parts of the header's path, and looks in `folder` too. */
static void append_rivals(Text *stamp, const char *folder, const char *header) {
    Text rival = {0};
    for (const char *slash = strchr(header, '/'); slash; slash = strchr(slash + 1, '/')) {
        text_clear(&rival);
        text_append(&rival, "%s%s", folder, slash + 1);
        if (access(text_string(&rival), F_OK) == 0)
            text_append(stamp, "%s\n", text_string(&rival));
    }
    text_free(&rival);
}

/* Null if an input cannot be read. */
static const char *stamp_of(Pool *pool, const Strings *paths) {
    const char *contents = hash_of_files(pool, paths->items, paths->count);
    if (!contents)
        return NULL;
    Text stamp = {0};
    Strings folders = {0};
    text_append(&stamp, "%s\n", contents);
    for (size_t i = 0; i < paths->count; i++) {
        const char *folder = path_beside(pool, paths->items[i], "");
        bool is_systems =
            path_below(paths->items[i], "/usr/include") || path_below(paths->items[i], "/usr/lib");
        if (is_systems || !add_once(&folders, folder))
            continue;
        for (size_t k = 1; k < paths->count; k++)
            append_rivals(&stamp, folder, paths->items[k]);
    }
    const char *hash = hash_of_bytes(pool, stamp.bytes, stamp.length);
    VECTOR_FREE(&folders);
    text_free(&stamp);
    return hash;
}

static bool inputs_are_unchanged(Pool *pool, const Inputs *inputs) {
    const char *stamp = stamp_of(pool, &inputs->all);
    return stamp && inputs->stamp && strcmp(stamp, inputs->stamp) == 0;
}

static const char *entry_path(const Compiler *compiler, const Recipe *recipe, const char *cache) {
    Text description = {0};
    text_append(&description, "%s %d\n", CROSSTALK_VERSION, CACHE_REVISION);
    compiler_describe(compiler, recipe, &description);
    Key key = key_of_bytes(description.bytes, description.length);
    text_free(&description);
    return pool_format(compiler->pool, "%s/%016" PRIx64 "%016" PRIx64, cache, key.high, key.low);
}

/* Empty at the end of the entry. */
static const char *next_field(const Text *entry, size_t *offset) {
    if (*offset >= entry->length)
        return "";
    const char *field = entry->bytes + *offset;
    *offset += strlen(field) + 1;
    return field;
}

static bool parse_entry(Pool *pool, const Text *entry, Build *build) {
    size_t offset = 0;
    const char *checksum = next_field(entry, &offset);
    if (offset >= entry->length ||
        strcmp(checksum, hash_of_bytes(pool, entry->bytes + offset, entry->length - offset)) != 0)
        return false;
    Inputs inputs = {.stamp = next_field(entry, &offset)};
    const char *source_hash = next_field(entry, &offset);
    for (const char *path = next_field(entry, &offset); *path; path = next_field(entry, &offset))
        VECTOR_PUSH(&inputs.all, path);
    bool current = offset < entry->length && inputs_are_unchanged(pool, &inputs);
    VECTOR_FREE(&inputs.all);
    if (current) {
        build->source_hash = pool_copy(pool, source_hash);
        text_append_bytes(&build->object, entry->bytes + offset, entry->length - offset);
    }
    return current;
}

static bool fetch(Pool *pool, const char *path, Build *build) {
    Text entry = {0};
    bool found = file_read(path, &entry) && parse_entry(pool, &entry, build);
    text_free(&entry);
    return found;
}

static void append_field(Text *entry, const char *field) {
    text_append_bytes(entry, field, strlen(field) + 1);
}

/* A failure costs only the next run's time. */
static void store(Pool *pool, const Scratch *scratch, const char *path, const Inputs *inputs,
                  const Build *build) {
    Text body = {0}, entry = {0};
    append_field(&body, inputs->stamp);
    append_field(&body, build->source_hash);
    for (size_t i = 0; i < inputs->all.count; i++)
        append_field(&body, inputs->all.items[i]);
    append_field(&body, "");
    text_append_bytes(&body, build->object.bytes, build->object.length);
    append_field(&entry, hash_of_bytes(pool, body.bytes, body.length));
    text_append_bytes(&entry, body.bytes, body.length);
    const char *temporary = file_write_temporary(pool, scratch->folder, &entry);
    if (temporary && rename(temporary, path) != 0)
        unlink(temporary);
    text_free(&body);
    text_free(&entry);
}

/* Compilers differ in whether they enter a guarded header again. */
static void add_input(Inputs *inputs, const char *path, const char *resolved, Origin origin) {
    add_once(&inputs->all, path);
    if (origin == ORIGIN_USER)
        add_once(&inputs->user, resolved);
}

/* The compiler does not say which files such a test looked for in vain. */
static bool tests_for_headers(const Inputs *inputs) {
    Text contents = {0};
    for (size_t i = 0; i < inputs->user.count; i++)
        file_read(inputs->user.items[i], &contents);
    static const char test[] = "__has_include";
    bool is_found = memmem(text_string(&contents), contents.length, test, strlen(test)) != NULL;
    text_free(&contents);
    return is_found;
}

/* Lists the inputs and audits their text. */
static bool survey(Compiler *compiler, const Recipe *recipe, const Scratch *scratch, Inputs *inputs,
                   Error *error) {
    Pool *pool = compiler->pool;
    Text preprocessed = {0};
    Unit unit = {0};
    bool done = compiler_preprocess(compiler, recipe, scratch->preprocessed, error) &&
                read_compiler_output(scratch->preprocessed, &preprocessed, error);
    unit_read(pool, text_string(&preprocessed), compiler->include_folder, &unit);
    add_input(inputs, recipe->source, recipe->source, ORIGIN_USER);
    for (size_t i = 0; i < unit.inclusions.count; i++) {
        const Inclusion *inclusion = &unit.inclusions.items[i];
        const char *resolved = real_path(pool, inclusion->path);
        /* A table of traffic is no part of the protocol's source. */
        bool is_generated = resolved && scratch->cache && path_below(resolved, scratch->cache);
        add_input(inputs, inclusion->path, resolved ? resolved : inclusion->path,
                  is_generated ? ORIGIN_TOOL : inclusion->origin);
    }
    inputs->stamp = stamp_of(pool, &inputs->all);
    done = done && audit_source(&unit, error);
    unit_free(&unit);
    text_free(&preprocessed);
    return done;
}

static bool make(Compiler *compiler, const Recipe *recipe, const Scratch *scratch, Inputs *inputs,
                 Build *build, Error *error) {
    if (!survey(compiler, recipe, scratch, inputs, error) ||
        !compiler_compile(compiler, recipe, scratch->compiled, error) ||
        !compiler_link(compiler, recipe, scratch->compiled, scratch->linked, error) ||
        !read_compiler_output(scratch->linked, &build->object, error))
        return false;
    build->source_hash = hash_of_files(compiler->pool, inputs->user.items, inputs->user.count);
    if (build->source_hash && inputs_are_unchanged(compiler->pool, inputs))
        return true;
    if (build->source_hash) {
        error_set(error, "the protocol changed while it was being compiled");
        error_remedy(error, "run the command again");
    } else {
        error_set(error, "a file of the protocol cannot be read: %s", strerror(errno));
    }
    return error_locate(error, recipe->source, 0, 0);
}

bool build_protocol(Compiler *compiler, const Recipe *recipe, const char *cache, Build *build,
                    Error *error) {
    const char *entry = entry_path(compiler, recipe, cache);
    if (fetch(compiler->pool, entry, build))
        return true;
    Scratch scratch = {real_path(compiler->pool, cache), janitor_path(compiler->scratch),
                       compiler_scratch_file(compiler, "protocol.i"),
                       compiler_scratch_file(compiler, "protocol.o"),
                       compiler_scratch_file(compiler, "protocol.so")};
    Inputs inputs = {0};
    bool done = make(compiler, recipe, &scratch, &inputs, build, error);
    if (done && !tests_for_headers(&inputs))
        store(compiler->pool, &scratch, entry, &inputs, build);
    VECTOR_FREE(&inputs.all);
    VECTOR_FREE(&inputs.user);
    return done;
}
