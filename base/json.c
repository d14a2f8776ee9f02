#include "base/json.h"

#include "base/memory.h"
#include "base/utf8.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_gen.h>

struct Json {
    yajl_gen generator;
    Text *output;
    Text scratch;
};

static void collect(void *output, const char *bytes, size_t length) {
    text_append_bytes(output, bytes, length);
}

Json *json_create(Text *output) {
    Json *json = allocate(1, sizeof *json);
    json->output = output;
    json->generator = yajl_gen_alloc(NULL);
    if (!json->generator)
        out_of_memory();
    yajl_gen_config(json->generator, yajl_gen_print_callback, collect, output);
    return json;
}

void json_free(Json *json) {
    yajl_gen_free(json->generator);
    text_free(&json->scratch);
    free(json);
}

/* yajl refuses only calls that are out of order, whatever the data. */
static void expect_accepted(yajl_gen_status status) {
    assert(status == yajl_gen_status_ok);
    (void)status;
}

/* yajl passes invalid UTF-8 and the controls above 0x1f through, so they are mended afterwards. */
static void mend_output(Json *json, size_t start) {
    Text *output = json->output;
    text_clear(&json->scratch);
    text_append_bytes(&json->scratch, output->bytes + start, output->length - start);
    output->length = start;
    for (const char *next = text_string(&json->scratch); *next;) {
        uint32_t code = 0;
        size_t length = utf8_decode(next, &code);
        if (length == 0)
            text_append(output, "\\ufffd");
        else if (code >= ' ' && utf8_is_control(code))
            text_append(output, "\\u%04x", code);
        else
            text_append_bytes(output, next, length);
        next += length ? length : 1;
    }
}

static void put_string(Json *json, const char *string) {
    const unsigned char *bytes = (const unsigned char *)string;
    size_t start = json->output->length;
    size_t length = 0;
    bool is_ascii = true;
    for (; bytes[length]; length++)
        is_ascii = is_ascii && bytes[length] < 0x7f;
    expect_accepted(yajl_gen_string(json->generator, bytes, length));
    if (!is_ascii)
        mend_output(json, start);
}

static yajl_gen after_key(Json *json, const char *key) {
    if (key)
        put_string(json, key);
    return json->generator;
}

void json_begin_object(Json *json, const char *key) {
    expect_accepted(yajl_gen_map_open(after_key(json, key)));
}

void json_end_object(Json *json) {
    expect_accepted(yajl_gen_map_close(json->generator));
}

void json_begin_array(Json *json, const char *key) {
    expect_accepted(yajl_gen_array_open(after_key(json, key)));
}

void json_end_array(Json *json) {
    expect_accepted(yajl_gen_array_close(json->generator));
}

void json_end_line(Json *json) {
    yajl_gen_reset(json->generator, "\n");
}

void json_null(Json *json, const char *key) {
    expect_accepted(yajl_gen_null(after_key(json, key)));
}

void json_bool(Json *json, const char *key, bool value) {
    expect_accepted(yajl_gen_bool(after_key(json, key), value));
}

/* yajl_gen_integer goes through printf, which would dominate the time to write a trace. */
void json_integer(Json *json, const char *key, int64_t value) {
    char digits[24];
    size_t start = sizeof digits;
    uint64_t magnitude = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    do {
        digits[--start] = (char)('0' + magnitude % 10);
        magnitude /= 10;
    } while (magnitude);
    if (value < 0)
        digits[--start] = '-';
    expect_accepted(yajl_gen_number(after_key(json, key), digits + start, sizeof digits - start));
}

void json_wide(Json *json, const char *key, int64_t bits, bool is_unsigned) {
    if (bits <= JSON_LARGEST_EXACT && bits >= (is_unsigned ? 0 : -JSON_LARGEST_EXACT)) {
        json_integer(json, key, bits);
        return;
    }
    char digits[24];
    if (is_unsigned)
        (void)snprintf(digits, sizeof digits, "%" PRIu64, (uint64_t)bits);
    else
        (void)snprintf(digits, sizeof digits, "%" PRId64, bits);
    json_string(json, key, digits);
}

void json_number(Json *json, const char *key, double value) {
    if (!isfinite(value)) {
        json_null(json, key);
        return;
    }
    char digits[32];
    (void)snprintf(digits, sizeof digits, "%.15g", value);
    if (strtod(digits, NULL) != value)
        (void)snprintf(digits, sizeof digits, "%.17g", value);
    expect_accepted(yajl_gen_number(after_key(json, key), digits, strlen(digits)));
}

void json_string(Json *json, const char *key, const char *value) {
    if (!value) {
        json_null(json, key);
        return;
    }
    after_key(json, key);
    put_string(json, value);
}

void json_strings(Json *json, const char *key, const char *const *strings, size_t count) {
    json_begin_array(json, key);
    for (size_t i = 0; i < count; i++)
        json_string(json, NULL, strings[i]);
    json_end_array(json);
}
