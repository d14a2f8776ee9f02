#include "traces/import/simgrid_list.h"

#include "base/paths.h"
#include "base/user_files.h"
#include "traces/import/file_names.h"

#include <limits.h>

static Bytes trimmed(Bytes line) {
    while (line.length && strchr(" \t\r", line.bytes[line.length - 1]))
        line.length--;
    while (line.length && strchr(" \t", *line.bytes))
        line = (Bytes){line.bytes + 1, line.length - 1};
    return line;
}

static bool is_entry(Bytes line) {
    char path[PATH_MAX] = "";
    if (line.length >= sizeof path || memchr(line.bytes, 0, line.length))
        return false;
    memcpy(path, line.bytes, line.length);
    /* A sentence that ends in a file's name is no entry. */
    return !strchr(file_name_of(path), ' ') &&
           (name_ends_with(path, ".txt") || name_ends_with(path, ".trace"));
}

bool is_file_list(Bytes head) {
    bool has_entry = false;
    for (const char *at = head.bytes, *end = at + head.length; at < end;) {
        const char *stop = memchr(at, '\n', (size_t)(end - at));
        if (!stop && head.length == INPUT_HEAD_BYTES)
            break;
        Bytes line = trimmed((Bytes){at, (size_t)((stop ? stop : end) - at)});
        if (line.length && !is_entry(line))
            return false;
        has_entry |= line.length > 0;
        at = stop ? stop + 1 : end;
    }
    return has_entry;
}

bool file_lists_read(FileLists *lists, Input *input, int32_t file, Error *error) {
    for (Line line; input_read_line(input, &line, error);) {
        if (!line.bytes)
            return true;
        Bytes path = trimmed((Bytes){line.bytes, line.length});
        if (lists->entries.count >= MOST_RANKS)
            return error_set(error, "the list has more than %d entries", MOST_RANKS) ||
                   error_locate(error, input_name(input), line.number, 0);
        if (path.length)
            VECTOR_PUSH(&lists->entries,
                        (ListEntry){pool_format(&lists->pool, "%.*s", (int)path.length, path.bytes),
                                    file, line.number});
    }
    return false;
}

/* It outlasts moving the files, packing them into an archive and compressing them. */
static Key key_of_name(const char *path) {
    const char *name = file_name_of(path), *member = strrchr(name, ':');
    name = member ? member + 1 : name;
    return key_of_bytes(name, unpacked_length(name));
}

void file_lists_note_read(FileLists *lists, const char *path) {
    map_insert(&lists->read_names, key_of_name(path), NULL);
}

/* Entries are relative to where smpirun ran, so ever shorter ends are tried beside the list. */
static const char *find_entry(FileLists *lists, const char *list, const char *entry) {
    enum { MOST_TRIES = 32 };
    int folder_length = (int)(file_name_of(list) - list);
    const char *end = entry;
    for (int tries = 0; end && tries < MOST_TRIES; tries++) {
        const char *path =
            *end == '/' ? end : pool_format(&lists->pool, "%.*s%s", folder_length, list, end);
        if (is_regular_file(path))
            return path;
        end = strchr(end, '/');
        end = end ? end + 1 : NULL;
    }
    return NULL;
}

static bool follow(const char *path, ListFollower *follower, bool *is_trace, Error *error) {
    Input *input = input_open(path, error);
    Bytes head;
    bool is_good = input && input_head(input, &head, error);
    *is_trace = is_good && follower->is_trace(head);
    if (*is_trace) {
        Capture *capture = follower->capture;
        VECTOR_PUSH(&capture->files,
                    (CapturedFile){pool_copy(&capture->pool, path), FORMAT_SIMGRID, NULL});
        is_good =
            follower->read(follower->context, input, (int32_t)capture->files.count - 1, error);
    }
    input_close(input);
    return is_good;
}

static bool follow_list(FileLists *lists, const ListEntry *entries, size_t count,
                        ListFollower *follower, Error *error) {
    Capture *capture = follower->capture;
    const char *list = capture_file_name(capture, entries->list);
    const ListEntry *lacking = NULL;
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        Key entry = key_of_bytes(entries[i].path, strlen(entries[i].path));
        bool is_trace = map_find(&lists->read_names, key_of_name(entries[i].path)) ||
                        map_find(&lists->followed, entry);
        const char *path = is_trace ? NULL : find_entry(lists, list, entries[i].path);
        if (path && !follow(path, follower, &is_trace, error))
            return false;
        if (is_trace)
            map_insert(&lists->followed, entry, NULL);
        found += is_trace;
        if (!is_trace && !lacking)
            lacking = &entries[i];
    }
    if (!found) {
        capture->files.items[entries->list].skipped = pool_format(
            &capture->pool, "a list of files such as %s, but none is a SimGrid trace beside it",
            entries->path);
        return true;
    }
    if (lacking)
        capture_warn(capture, "%s:%d: %s is absent or no trace (%zu of the %zu listed are)", list,
                     lacking->line, lacking->path, count - found, count);
    if (lacking && count > follower->most_listed)
        follower->most_listed = count;
    return true;
}

bool file_lists_follow(FileLists *lists, ListFollower *follower, Error *error) {
    const ListEntry *entries = lists->entries.items;
    for (size_t first = 0, end = 0; first < lists->entries.count; first = end) {
        while (end < lists->entries.count && entries[end].list == entries[first].list)
            end++;
        if (!follow_list(lists, &entries[first], end - first, follower, error))
            return false;
    }
    return true;
}

void file_lists_free(FileLists *lists) {
    VECTOR_FREE(&lists->entries);
    map_free(&lists->read_names);
    map_free(&lists->followed);
    pool_free(&lists->pool);
}
