#include "traces/import/json_stream.h"

#include "base/memory.h"
#include "traces/import/decimal.h"
#include "traces/import/json_escapes.h"

#include <limits.h>
#include <stdlib.h>
#include <strings.h>

enum { NO_BYTE = -1, LONGEST_LOOKAHEAD = 256 };

struct JsonStream {
    Input *input; /* null once it has ended */
    const char *name;
    char *buffer, *at, *end; /* the unread bytes are at..end, and a NUL follows them */
    size_t capacity;
    int64_t buffer_offset, line_offset, line; /* offsets are in the file */
    JsonState state;
    Error failure;
    int depth;
    unsigned char closers[JSON_DEEPEST + 1]; /* by depth; 0 at the top */
    bool is_first, needs_colon;
    unsigned slips;
    char word[JSON_LONGEST_NUMBER + 1];
};

static void append(JsonStream *json, Bytes block) {
    size_t kept = (size_t)(json->end - json->at);
    json->buffer_offset += json->at - json->buffer;
    if (json->at != json->buffer)
        memmove(json->buffer, json->at, kept);
    if (kept + block.length >= json->capacity) {
        json->capacity = 2 * kept + block.length + 1;
        json->buffer = reallocate(json->buffer, json->capacity, 1);
    }
    if (block.length)
        memcpy(json->buffer + kept, block.bytes, block.length);
    json->at = json->buffer;
    json->end = json->buffer + kept + block.length;
    *json->end = 0;
}

JsonStream *json_stream_open_bytes(Bytes bytes) {
    JsonStream *json = allocate(1, sizeof *json);
    json->buffer = json->at = json->end = allocate(1, 1);
    json->name = "";
    json->line = 1;
    append(json, bytes);
    return json;
}

JsonStream *json_stream_open(Input *input) {
    JsonStream *json = json_stream_open_bytes((Bytes){0});
    json->input = input;
    json->name = input_name(input);
    return json;
}

void json_stream_close(JsonStream *json) {
    error_free(&json->failure);
    free(json->buffer);
    free(json);
}

void json_stream_allow(JsonStream *json, JsonSlip slip) {
    json->slips |= slip;
}

JsonState json_stream_state(const JsonStream *json) {
    return json->state;
}

static int clamped(int64_t number) {
    return number < INT_MAX ? (int)number : INT_MAX;
}

int json_stream_line(const JsonStream *json) {
    return clamped(json->line);
}

int json_stream_column(const JsonStream *json) {
    return clamped(json->buffer_offset + (json->at - json->buffer) - json->line_offset + 1);
}

bool json_stream_error(const JsonStream *json, Error *error) {
    error_set(error, "%s",
              json->state == JSON_CUT ? "the file ends in the middle of a JSON value"
                                      : text_string(&json->failure.cause));
    if (json->failure.remedy.length)
        error_remedy(error, "%s", text_string(&json->failure.remedy));
    return error_locate(error, json->name, json_stream_line(json), json_stream_column(json));
}

bool json_stream_refuse(JsonStream *json, const char *format, ...) {
    if (json->state != JSON_GOOD)
        return false;
    json->state = JSON_INVALID;
    va_list arguments;
    va_start(arguments, format);
    text_append_list(&json->failure.cause, format, arguments);
    va_end(arguments);
    return false;
}

/* Moves the unread bytes, so positions in them are kept as distances from `at`. */
static bool refill(JsonStream *json) {
    Bytes block = {0};
    if (json->input && json->state == JSON_GOOD && !input_read(json->input, &block, &json->failure))
        json->state = JSON_INVALID;
    if (json->state != JSON_GOOD || !block.length) {
        json->input = NULL;
        return false;
    }
    append(json, block);
    return true;
}

static inline int byte_at(JsonStream *json, size_t distance) {
    while (distance >= (size_t)(json->end - json->at))
        if (!refill(json))
            return NO_BYTE;
    return (unsigned char)json->at[distance];
}

/* After a crash, a file system may give a file its full length and zeros for what was not written.
 */
static bool is_padding(JsonStream *json, size_t distance) {
    enum { LONGEST_PADDING = 1 << 24 };
    int c = 0;
    while (distance < LONGEST_PADDING && (c = byte_at(json, distance)) == 0)
        distance++;
    return c == NO_BYTE;
}

static bool expected(JsonStream *json, int found, const char *what) {
    if ((found == NO_BYTE || (found == 0 && is_padding(json, 0))) && json->state == JSON_GOOD)
        json->state = JSON_CUT;
    if (found > ' ' && found < 0x7f)
        return json_stream_refuse(json, "invalid JSON: expected %s, found '%c'", what, found);
    return json_stream_refuse(json, "invalid JSON: expected %s, found byte 0x%02x", what, found);
}

static void note_line_break(JsonStream *json, const char *line_break) {
    json->line++;
    json->line_offset = json->buffer_offset + (line_break - json->buffer) + 1;
}

/* The next byte that is no white space; it stays unread. */
static inline int next_byte(JsonStream *json) {
    do {
        char *at = json->at;
        for (; *at == ' ' || *at == '\n' || *at == '\r' || *at == '\t'; at++)
            if (*at == '\n')
                note_line_break(json, at);
        json->at = at;
        if (at < json->end)
            return (unsigned char)*at;
    } while (refill(json));
    return NO_BYTE;
}

static int byte_past_blanks(JsonStream *json, size_t *distance) {
    for (size_t last = *distance + LONGEST_LOOKAHEAD; *distance < last;) {
        int c = byte_at(json, (*distance)++);
        if (c != ' ' && c != '\t')
            return c;
    }
    return NO_BYTE;
}

static bool ends_line(int c) {
    return c == NO_BYTE || c == '\n' || c == '\r';
}

static bool key_follows(JsonStream *json, size_t distance) {
    int c = byte_past_blanks(json, &distance);
    if (c != '"')
        return ends_line(c) || c == '}';
    for (size_t last = distance + LONGEST_LOOKAHEAD; distance < last;)
        if (byte_at(json, distance++) == '"')
            return byte_past_blanks(json, &distance) == ':';
    return false;
}

/* Whether a quote ends its string, by what follows it. After a bare quote, that takes more proof.
 */
static bool quote_ends_value(JsonStream *json, size_t distance, bool had_bare_quote) {
    int c = byte_past_blanks(json, &distance), closer = json->closers[json->depth];
    if (ends_line(c) || !closer)
        return true;
    if (c != ',' && c != closer)
        return false;
    if (!had_bare_quote || closer == ']')
        return true;
    if (c == ',')
        return key_follows(json, distance);
    c = byte_past_blanks(json, &distance);
    return ends_line(c) || c == ',' || c == '}' || c == ']';
}

typedef struct StringScan {
    size_t length; /* from the opening quote to the closing one */
    size_t first_bare_quote;
    bool is_plain;
} StringScan;

static bool lacks_comma(JsonStream *json, size_t quote) {
    json->at += quote + 1;
    return expected(json, next_byte(json), "a comma after the string");
}

static bool is_at_key(const char *at, const char *end) {
    at += strspn(at, " \t\r\n");
    const char *quote = at < end && *at == '"' ? memchr(at + 1, '"', (size_t)(end - at)) : NULL;
    return quote && quote[1 + strspn(quote + 1, " ")] == ':';
}

/*
 * Damage after a string makes its closing quote look bare, and the string run on over the members
 * that follow. A name that only quotes some JSON has its keys within brackets.
 */
static bool swallows_members(const JsonStream *json, const StringScan *scan) {
    const char *bare = json->at + scan->first_bare_quote, *end = json->at + scan->length;
    int depth = 0;
    for (const char *at = json->at; scan->first_bare_quote && at < end; at++) {
        depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
        if (at > bare && depth <= 0 && (*at == ',' || *at == '{') && is_at_key(at + 1, end))
            return true;
    }
    return false;
}

/* Python's profiler names a function by its source text, which may have several lines. */
static bool line_starts_like_json(JsonStream *json, size_t distance) {
    int c = byte_past_blanks(json, &distance);
    return c == '"' || c == '{' || c == '}' || c == ']';
}

static bool scan_string(JsonStream *json, bool is_key, StringScan *scan) {
    static const bool stops[256] = {[0] = true, ['\n'] = true, ['"'] = true, ['\\'] = true};
    *scan = (StringScan){.length = 1, .is_plain = true};
    for (;; scan->length++) {
        const char *at = json->at + scan->length;
        while (!stops[(unsigned char)*at])
            at++;
        scan->length = (size_t)(at - json->at);
        if (scan->length > JSON_LONGEST_STRING)
            return json_stream_refuse(json, "a string is longer than %d MiB",
                                      JSON_LONGEST_STRING >> 20);
        int c = byte_at(json, scan->length);
        if (c == '"') {
            if (is_key || quote_ends_value(json, scan->length + 1, scan->first_bare_quote))
                return swallows_members(json, scan) ? lacks_comma(json, scan->first_bare_quote)
                                                    : json->state == JSON_GOOD;
            if (!scan->first_bare_quote && json->closers[json->depth] == '}' &&
                key_follows(json, scan->length + 1))
                return lacks_comma(json, scan->length);
            if (!scan->first_bare_quote)
                scan->first_bare_quote = scan->length;
        } else if (scan->first_bare_quote && c == '\n' &&
                   line_starts_like_json(json, scan->length + 1)) {
            return lacks_comma(json, scan->first_bare_quote);
        } else if (c == NO_BYTE || (c == '\\' && byte_at(json, ++scan->length) == NO_BYTE)) {
            if (swallows_members(json, scan))
                return lacks_comma(json, scan->first_bare_quote);
            json->at = json->end;
            return expected(json, NO_BYTE, "a quote");
        } else if (stops[c]) {
            scan->is_plain = false;
        }
    }
}

static bool take_string(JsonStream *json, bool is_key, Bytes *string) {
    StringScan scan;
    if (!scan_string(json, is_key, &scan))
        return false;
    char *bytes = json->at + 1;
    size_t length = scan.length - 1;
    json->at += scan.length + 1;
    if (!scan.is_plain) {
        for (size_t i = 0; i < length; i++)
            if (bytes[i] == '\n')
                note_line_break(json, bytes + i);
        length = json_unescape(bytes, length);
    }
    bytes[length] = 0;
    *string = (Bytes){bytes, length};
    return true;
}

static bool is_in_word(int c) {
    return (c >= '0' && c <= '9') || c == '.' || c == '-' || c == '+' ||
           ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

static bool is_known_word(const char *word) {
    static const char *const words[] = {"true", "false", "null", "nan", "inf", "infinity"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (!strcasecmp(word + (*word == '-'), words[i]))
            return true;
    return false;
}

static bool take_word(JsonStream *json, Bytes *word) {
    size_t length = 0;
    int c = 0;
    for (; is_in_word(c = byte_at(json, length)); length++) {
        if (length == JSON_LONGEST_NUMBER)
            return json_stream_refuse(json, "a number is longer than %d characters",
                                      JSON_LONGEST_NUMBER);
        json->word[length] = (char)c;
    }
    json->word[length] = 0;
    *word = (Bytes){json->word, length};
    bool is_cut = json->depth && (c == NO_BYTE || (c == 0 && is_padding(json, length)));
    if (!is_cut && length && !decimal_is_number(*word) && !is_known_word(json->word))
        return json_stream_refuse(json, "invalid JSON: expected a value, found '%.20s'",
                                  json->word);
    json->at += length;
    return is_cut ? expected(json, NO_BYTE, "a value") : json->state == JSON_GOOD;
}

JsonKind json_stream_peek(JsonStream *json) {
    if (json->state != JSON_GOOD)
        return JSON_END;
    int c = next_byte(json);
    if (json->needs_colon) {
        if (c != ':') {
            expected(json, c, "a colon");
            return JSON_END;
        }
        json->needs_colon = false;
        json->at++;
        c = next_byte(json);
    }
    if (c == '"')
        return JSON_STRING;
    if (c == '{' || c == '[')
        return c == '{' ? JSON_OBJECT : JSON_ARRAY;
    bool is_missing = json->slips & JSON_MISSING_VALUES && json->closers[json->depth] == '}' &&
                      (c == ',' || c == '}');
    if (is_in_word(c) || is_missing)
        return JSON_WORD;
    if (c != NO_BYTE || json->depth)
        expected(json, c, "a value");
    return JSON_END;
}

static bool enter(JsonStream *json, JsonKind kind) {
    if (json_stream_peek(json) != kind) {
        json_stream_skip(json);
        return false;
    }
    if (json->depth == JSON_DEEPEST)
        return json_stream_refuse(json, "values are nested more than %d deep", JSON_DEEPEST);
    json->closers[++json->depth] = kind == JSON_OBJECT ? '}' : ']';
    json->is_first = true;
    json->at++;
    return true;
}

bool json_stream_enter_object(JsonStream *json) {
    return enter(json, JSON_OBJECT);
}

bool json_stream_enter_array(JsonStream *json) {
    return enter(json, JSON_ARRAY);
}

bool json_stream_next_item(JsonStream *json) {
    if (json->state != JSON_GOOD || !json->depth)
        return false;
    int c = next_byte(json), closer = json->closers[json->depth];
    if (json->slips & JSON_LOOSE_COMMAS && closer == ']' && !json->is_first) {
        for (json->is_first = c == ',' || c == '{'; c == ','; c = next_byte(json))
            json->at++;
    }
    if (!json->is_first && c != closer) {
        if (c != ',')
            return expected(json, c, closer == '}' ? "a comma or '}'" : "a comma or ']'");
        json->at++;
        c = next_byte(json);
    }
    json->is_first = false;
    if (c != closer)
        return c != NO_BYTE || expected(json, c, "a value");
    json->at++;
    json->depth--;
    return false;
}

bool json_stream_next_key(JsonStream *json, Bytes *key) {
    if (!json_stream_next_item(json))
        return false;
    if (*json->at != '"')
        return expected(json, (unsigned char)*json->at, "a key in quotes");
    json->needs_colon = true;
    return take_string(json, true, key);
}

void json_stream_skip(JsonStream *json) {
    Bytes ignored;
    JsonKind kind = json_stream_peek(json);
    if (kind == JSON_STRING)
        take_string(json, false, &ignored);
    else if (kind == JSON_WORD)
        take_word(json, &ignored);
    else if (kind != JSON_END && enter(json, kind))
        while (kind == JSON_OBJECT ? json_stream_next_key(json, &ignored)
                                   : json_stream_next_item(json))
            json_stream_skip(json);
}

bool json_stream_string(JsonStream *json, Bytes *string) {
    if (json_stream_peek(json) == JSON_STRING)
        return take_string(json, false, string);
    json_stream_skip(json);
    return false;
}

bool json_stream_text(JsonStream *json, Bytes *text) {
    return json_stream_peek(json) == JSON_WORD ? take_word(json, text)
                                               : json_stream_string(json, text);
}

void json_stream_copy_text(JsonStream *json, Text *text) {
    Bytes bytes;
    text_clear(text);
    if (json_stream_text(json, &bytes))
        text_append_bytes(text, bytes.bytes, bytes.length);
}

bool json_stream_integer(JsonStream *json, int64_t *value) {
    Bytes text;
    return json_stream_text(json, &text) && decimal_to_integer(text, value);
}

bool json_stream_unsigned(JsonStream *json, uint64_t *value) {
    Bytes text;
    return json_stream_text(json, &text) && decimal_to_unsigned(text, value);
}

bool json_stream_fixed(JsonStream *json, int decimals, int64_t *value) {
    Bytes text;
    return json_stream_text(json, &text) && decimal_to_fixed(text, decimals, value);
}
