/*
 * Why something could not be done. A function that can fail takes an Error last, and returns false
 * or null after filling it. A zeroed Error holds nothing; error_free releases a filled one.
 */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include "base/text.h"

#include <stdbool.h>

typedef struct Error {
    bool unavailable; /* this machine lacks something; the input is not at fault */
    Text file;        /* empty, and line and column 0, where they do not apply */
    int line, column;
    Text cause;  /* one line, lower case, no full stop */
    Text remedy; /* one line, or empty */
    Text detail; /* further lines shown as they are, such as a compiler's output */
} Error;

/* These replace whatever the error held, and return false for `return error_set(...)`. */
bool error_set(Error *error, const char *format, ...) PRINTF_LIKE(2, 3);
bool error_unavailable(Error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* These add to an error that is already set, and return false too. */
bool error_locate(Error *error, const char *file, int line, int column);
bool error_remedy(Error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Replaces `error` with `source`, which is left empty. False. */
bool error_take(Error *error, Error *source);
void error_free(Error *error);

#endif
