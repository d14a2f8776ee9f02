#include "program/bundled.h"

#include "base/paths.h"
#include "base/suggest.h"
#include "base/user_files.h"
#include "program/allowed.h"
#include "program/build.h"
#include "program/declarations.h"
#include "program/files.h"

const char *bundled_name_of(Pool *pool, const char *path) {
    const char *relative = path_below(path, resource_path(pool, "protocols"));
    if (!relative || !name_matches(relative, "?*.c"))
        return NULL;
    const char *versioned = path_below(relative, "previous");
    if (versioned && strchr(versioned, '/'))
        relative = strchr(versioned, '/') + 1;
    return with_hyphens(pool, pool_format(pool, "%.*s", (int)strlen(relative) - 2, relative));
}

static void list_protocols(Pool *pool, const char *folder, BundledList *list) {
    Strings files = {0};
    list_folder(pool, folder, &files);
    for (size_t i = 0; i < files.count; i++) {
        const char *path = path_in(pool, folder, files.items[i]);
        const char *name = bundled_name_of(pool, path);
        if (name)
            VECTOR_PUSH(list, (BundledProtocol){name, path});
    }
    VECTOR_FREE(&files);
}

static void list_release(Pool *pool, const char *folder, BundledList *list) {
    list_protocols(pool, folder, list);
    list_protocols(pool, pool_format(pool, "%s/bugs", folder), list);
}

static int by_name(const void *left, const void *right) {
    return strcmp(((const BundledProtocol *)left)->name, ((const BundledProtocol *)right)->name);
}

void bundled_list(Pool *pool, BundledList *list) {
    list_release(pool, resource_path(pool, "protocols"), list);
    if (list->count)
        qsort(list->items, list->count, sizeof *list->items, by_name);
}

const char *bundled_find(Pool *pool, const char *name, Error *error) {
    BundledList list = {0};
    Strings names = {0};
    const char *path = NULL;
    bundled_list(pool, &list);
    for (size_t i = 0; i < list.count; i++) {
        VECTOR_PUSH(&names, list.items[i].name);
        if (names_alike(list.items[i].name, name))
            path = list.items[i].path;
    }
    if (!path) {
        error_set(error, "there is no bundled protocol '%s'", name);
        error_suggest(error, name, names.items, names.count);
    }
    VECTOR_FREE(&names);
    VECTOR_FREE(&list);
    return path;
}

/* A bundled protocol's own headers lie beside it and nest no further, so no compiler is needed. */
static void add_headers(Pool *pool, const char *path, Strings *files) {
    static const char directive[] = "\n#include \"";
    int folder_length = (int)(file_name_of(path) - path);
    Text source = {0};
    const char *next = file_read(path, &source) ? text_string(&source) : "";
    while ((next = strstr(next, directive))) {
        next += strlen(directive);
        VECTOR_PUSH(files, pool_format(pool, "%.*s%.*s", folder_length, path,
                                       (int)strcspn(next, "\""), next));
    }
    text_free(&source);
}

static bool has_hash(Pool *pool, const char *path, const char *source_hash) {
    Strings files = {0};
    VECTOR_PUSH(&files, path);
    add_headers(pool, path, &files);
    const char *hash = hash_of_files(pool, files.items, files.count);
    VECTOR_FREE(&files);
    return hash && strcmp(hash, source_hash) == 0;
}

const char *bundled_find_version(Pool *pool, const char *name, const char *source_hash) {
    /* The hash comes from a trace, and is about to be part of a path. */
    if (!*source_hash || source_hash[strspn(source_hash, "0123456789abcdef")])
        return NULL;
    const char *folder = resource_path(pool, "protocols");
    BundledList list = {0};
    list_release(pool, folder, &list);
    list_release(pool, pool_format(pool, "%s/previous/%s", folder, source_hash), &list);
    const char *path = NULL;
    for (size_t i = 0; i < list.count && !path; i++)
        if (names_alike(list.items[i].name, name) &&
            has_hash(pool, list.items[i].path, source_hash))
            path = list.items[i].path;
    VECTOR_FREE(&list);
    return path;
}
