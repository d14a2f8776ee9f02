/*
 * Writes JSON. Strings may hold any bytes: invalid UTF-8 becomes U+FFFD, and controls are escaped.
 * `key` names the member inside an object, and is null inside an array and at the top.
 */
#ifndef BASE_JSON_H
#define BASE_JSON_H

#include "base/text.h"

#include <stdbool.h>
#include <stdint.h>

/* Many readers keep numbers as doubles, which hold every integer only up to here. */
#define JSON_LARGEST_EXACT ((INT64_C(1) << 53) - 1)

typedef struct Json Json;

/* Appends to `output`, which the caller may empty at any time. */
Json *json_create(Text *output);
void json_free(Json *json);

void json_begin_object(Json *json, const char *key);
void json_end_object(Json *json);
void json_begin_array(Json *json, const char *key);
void json_end_array(Json *json);
/* Ends a top-level value with a line break, and allows another. */
void json_end_line(Json *json);

void json_null(Json *json, const char *key);
void json_bool(Json *json, const char *key, bool value);
void json_integer(Json *json, const char *key, int64_t value);
/* What a double cannot hold goes into a string, so that jq and its kin do not round it. */
void json_wide(Json *json, const char *key, int64_t bits, bool is_unsigned);
/* Reads back as the same double. Infinities and NaN become null. */
void json_number(Json *json, const char *key, double value);
/* Null becomes null. */
void json_string(Json *json, const char *key, const char *value);
/* As one array. */
void json_strings(Json *json, const char *key, const char *const *strings, size_t count);

#endif
