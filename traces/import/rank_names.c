#include "traces/import/rank_names.h"

#include "base/memory.h"

#include <ctype.h>
#include <strings.h>

/* Reads all the digits at `*at`. UNKNOWN if there are none, or if they are too many for a rank. */
static int32_t take_rank(const char **at) {
    const char *start = *at;
    int32_t rank = 0;
    for (; isdigit((unsigned char)**at); ++*at)
        if (rank < MOST_RANKS)
            rank = rank * 10 + (**at - '0');
    return *at > start && rank < MOST_RANKS ? rank : UNKNOWN;
}

/* Whether the word at `at` counts within a host or a group, as in "local_rank". */
static bool is_qualified(const char *name, const char *at) {
    static const char *const qualifiers[] = {"local", "node", "dp", "tp", "pp"};
    if (at > name && strchr("_-", at[-1]))
        at--;
    for (size_t i = 0; i < COUNT_OF(qualifiers); i++) {
        size_t length = strlen(qualifiers[i]);
        if ((size_t)(at - name) >= length && !strncasecmp(at - length, qualifiers[i], length) &&
            (at - length == name || !isalpha((unsigned char)*(at - length - 1))))
            return true;
    }
    return false;
}

/* The number after the last `word` between `name` and `end`. */
static int32_t rank_after(const char *name, const char *end, const char *word) {
    int32_t found = UNKNOWN;
    for (const char *at = name; (at = strcasestr(at, word)) && at < end; at++) {
        /* "16rank" is a count, and "frank" is a name. */
        bool begins_word = at == name || !isalnum((unsigned char)at[-1]) ||
                           (isupper((unsigned char)*at) && islower((unsigned char)at[-1]));
        const char *digits = at + strlen(word);
        if (*digits && strchr("_-.= ", *digits))
            digits++;
        int32_t rank = take_rank(&digits);
        if (rank != UNKNOWN && begins_word && !is_qualified(name, at))
            found = rank;
    }
    return found;
}

/* Where a tag such as "_pid" or ".v" begins that ends at `digits`, or null. */
static const char *tag_before(const char *name, const char *digits) {
    static const char *const tags[] = {"pid", "pid_", "pid-", "v"};
    for (size_t i = 0; i < COUNT_OF(tags); i++) {
        size_t length = strlen(tags[i]);
        if ((size_t)(digits - name) > length && !strncasecmp(digits - length, tags[i], length) &&
            strchr("_-.", *(digits - length - 1)))
            return digits - length - 1;
    }
    return NULL;
}

/* The number that ends the name, but for extensions, a process id and a version. */
static int32_t final_number(const char *name) {
    const char *end = name + strlen(name);
    for (const char *dot; (dot = memrchr(name, '.', (size_t)(end - name))) && dot > name &&
                          isalpha((unsigned char)dot[1]) && !isdigit((unsigned char)end[-1]);)
        end = dot;
    for (;;) {
        const char *start = end;
        while (start > name && isdigit((unsigned char)start[-1]))
            start--;
        if (start == end)
            return UNKNOWN;
        end = tag_before(name, start);
        if (!end)
            return take_rank(&start);
    }
}

/* After the last folder or archive. A colon within a time of day ends neither. */
static const char *name_in(const char *path) {
    const char *name = strrchr(path, '/');
    name = name ? name + 1 : path;
    for (const char *colon = name; (colon = strchr(colon, ':')); colon++)
        if (colon == name || !isdigit((unsigned char)colon[1]) ||
            !isdigit((unsigned char)colon[-1]))
            name = colon + 1;
    return name;
}

/* Where the innermost folder's name begins, or `name` if there is none. */
static const char *folder_in(const char *path, const char *name) {
    const char *folder = name > path && name[-1] == '/' ? name - 1 : name;
    while (folder > path && !strchr("/:", folder[-1]))
        folder--;
    return folder;
}

int32_t rank_spelt_in_path(const char *path) {
    const char *name = name_in(path);
    return rank_after(folder_in(path, name), name + strlen(name), "rank");
}

int32_t rank_in_path(const char *path) {
    const char *name = name_in(path), *end = name + strlen(name);
    int32_t rank = rank_after(name, end, "rank");
    if (rank == UNKNOWN)
        rank = rank_after(name, end, "worker");
    if (rank == UNKNOWN)
        rank = rank_spelt_in_path(path);
    if (rank == UNKNOWN)
        rank = final_number(name);
    return rank == UNKNOWN ? rank_after(folder_in(path, name), name, "worker") : rank;
}

bool rank_list_parse(const char *text, ListedRanks *ranks) {
    size_t count_before = ranks->count;
    const char *at = text + strspn(text, " ");
    bool is_open = *at && strchr("[({", *at);
    at += is_open;
    for (at += strspn(at, " "); isdigit((unsigned char)*at); at += strspn(at, ", ")) {
        int32_t rank = take_rank(&at);
        if (rank == UNKNOWN) {
            ranks->count = count_before;
            return false;
        }
        VECTOR_PUSH(ranks, rank);
    }
    bool is_closed = *at && strchr("])}", *at);
    at += is_closed;
    if (is_open == is_closed && !at[strspn(at, " ")])
        return true;
    ranks->count = count_before;
    return false;
}
