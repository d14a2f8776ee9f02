#include "traces/import/file_names.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>

/* Where the part of the name that ends at `end` starts, in a folder or an archive. */
static size_t part_start(const char *name, size_t end) {
    while (end > 0 && name[end - 1] != '/' && name[end - 1] != ':')
        end--;
    return end;
}

static bool has_ending(const char *name, size_t length, const char *ending) {
    return length >= strlen(ending) &&
           strncasecmp(name + length - strlen(ending), ending, strlen(ending)) == 0;
}

size_t unpacked_length(const char *name) {
    static const char *const endings[] = {".gz", ".zst", ".zstd", ".xz", ".bz2", NULL};
    for (const char *const *ending = endings; *ending; ending++)
        if (has_ending(name, strlen(name), *ending))
            return strlen(name) - strlen(*ending);
    return strlen(name);
}

bool name_ends_with(const char *name, const char *ending) {
    return has_ending(name, unpacked_length(name), ending);
}

int stem_length(const char *name) {
    size_t length = unpacked_length(name);
    size_t start = part_start(name, length);
    const char *dot = memrchr(name + start, '.', length - start);
    return (int)(dot ? (size_t)(dot - name) : length);
}

/*
 * Two ranks may write the very same bytes, and be told apart only by a number in the name of the
 * file or of a folder. So the name counts from the last part that has a digit.
 */
Key key_of_copies(const char *name) {
    size_t end = unpacked_length(name);
    size_t digit = end;
    while (digit > 0 && !isdigit((unsigned char)name[digit - 1]))
        digit--;
    size_t start = part_start(name, digit ? digit : end);
    return key_of_bytes(name + start, end - start);
}

Key key_of_siblings(const char *name) {
    size_t end = unpacked_length(name);
    Text shape = {0};
    for (size_t i = part_start(name, end); i < end; i++) {
        if (!isdigit((unsigned char)name[i]))
            text_append_bytes(&shape, name + i, 1);
        else if (!isdigit((unsigned char)name[i + 1]))
            text_append_bytes(&shape, "0", 1);
    }
    Key key = key_of_bytes(text_string(&shape), shape.length);
    text_free(&shape);
    return key;
}

bool is_named_like_trace(const char *name, bool is_empty) {
    static const char *const words[] = {"trace", "kineto", "flight", "dump", "nccl", NULL};
    static const char *const endings[] = {".json", ".pickle", ".pkl", ".sqlite", NULL};
    const char *last_part = name + part_start(name, strlen(name));
    bool has_word = is_empty && strcasestr(last_part, "rank");
    for (const char *const *word = words; *word; word++)
        has_word |= strcasestr(last_part, *word) != NULL;
    bool holds_data = false;
    for (const char *const *ending = endings; *ending; ending++)
        holds_data |= name_ends_with(name, *ending);
    if (name_ends_with(name, ".et") || (is_empty && (has_word || holds_data)))
        return true;
    return has_word && (holds_data || (size_t)stem_length(name) == unpacked_length(name));
}
