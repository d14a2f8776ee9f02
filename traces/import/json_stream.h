/*
 * Pulls JSON from a stream, value by value. It is our own because profilers write JSON that a
 * conforming parser such as yajl must refuse: bare quotes, backslashes, control characters and odd
 * bytes in strings, trailing commas, and nan or inf. Valid JSON is always read as such.
 *
 * After the first failure every call returns false or JSON_END, so loops end by themselves. Ask
 * for the state before using a record. Top-level values may follow one another, as in JSON Lines:
 *
 *     while (json_stream_peek(json) != JSON_END && json_stream_enter_object(json))
 *         for (Bytes key; json_stream_next_key(json, &key);)
 *             if (BYTES_ARE(key, "ts"))
 *                 has_time = json_stream_fixed(json, 3, &time_ns);
 *             else
 *                 json_stream_skip(json);
 */
#ifndef TRACES_IMPORT_JSON_STREAM_H
#define TRACES_IMPORT_JSON_STREAM_H

#include "base/input.h"

#include <string.h>

enum { JSON_DEEPEST = 256, JSON_LONGEST_STRING = 1 << 24, JSON_LONGEST_NUMBER = 400 };

#define BYTES_ARE(text, literal) \
    ((text).length == sizeof(literal) - 1 && !memcmp((text).bytes, literal, sizeof(literal) - 1))

typedef struct JsonStream JsonStream;

typedef enum JsonKind {
    JSON_END, /* of the input, or after a failure */
    JSON_OBJECT,
    JSON_ARRAY,
    JSON_STRING,
    JSON_WORD, /* a number, true, false, null, nan or inf */
} JsonKind;

typedef enum JsonState {
    JSON_GOOD,
    JSON_CUT,     /* the input ends inside a value */
    JSON_INVALID, /* bad syntax, a limit, or a failure to read */
} JsonState;

JsonStream *json_stream_open(Input *input);
/* For recognising a file by its head. */
JsonStream *json_stream_open_bytes(Bytes bytes);
void json_stream_close(JsonStream *json);

/* Faults that only some writers make. Elsewhere they mean damage. */
typedef enum JsonSlip {
    JSON_MISSING_VALUES = 1, /* `"key": ,` gives an empty word */
    JSON_LOOSE_COMMAS = 2,   /* objects in an array have any number of commas between them */
} JsonSlip;

void json_stream_allow(JsonStream *json, JsonSlip slip);

/* The kind of the next value, which stays unread. */
JsonKind json_stream_peek(JsonStream *json);
void json_stream_skip(JsonStream *json);

/* These use up the next value. If it is not what was asked for, they skip it and return false. */
bool json_stream_enter_object(JsonStream *json);
bool json_stream_enter_array(JsonStream *json);
/* Strings and keys are decoded, hold no NUL, end in one, and last until the next call. */
bool json_stream_string(JsonStream *json, Bytes *string);
/* A string, or a word as it is spelt. */
bool json_stream_text(JsonStream *json, Bytes *text);
/* The same, into `text`, which is left empty otherwise. */
void json_stream_copy_text(JsonStream *json, Text *text);
/* The next three also take a number in quotes, and fail on one out of range. */
/* A whole number, also when spelt 134.0 or 1e3. */
bool json_stream_integer(JsonStream *json, int64_t *value);
bool json_stream_unsigned(JsonStream *json, uint64_t *value);
/* The number times 10^decimals, rounded to the nearest. */
bool json_stream_fixed(JsonStream *json, int decimals, int64_t *value);

/* After true, read or skip exactly one value. False leaves the object or array. */
bool json_stream_next_key(JsonStream *json, Bytes *key);
bool json_stream_next_item(JsonStream *json);

JsonState json_stream_state(const JsonStream *json);
/* From 1; columns count bytes. After a peek, where the value starts; after a failure, where that
 * is. */
int json_stream_line(const JsonStream *json);
int json_stream_column(const JsonStream *json);
/* Says why and where the stream is not JSON_GOOD. Returns false. */
bool json_stream_error(const JsonStream *json, Error *error);
/* Makes the stream JSON_INVALID here, for the caller's own reason, unless it has already failed. */
bool json_stream_refuse(JsonStream *json, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
