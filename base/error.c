#include "base/error.h"

/* Formats before freeing, so that the new cause may quote the old one. */
PRINTF_LIKE(2, 0) static void replace(Error *error, const char *format, va_list arguments) {
    Text cause = {0};
    text_append_list(&cause, format, arguments);
    error_free(error);
    error->cause = cause;
}

bool error_set(Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    replace(error, format, arguments);
    va_end(arguments);
    return false;
}

bool error_unavailable(Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    replace(error, format, arguments);
    va_end(arguments);
    error->unavailable = true;
    return false;
}

bool error_locate(Error *error, const char *file, int line, int column) {
    text_clear(&error->file);
    text_append(&error->file, "%s", file);
    error->line = line;
    error->column = column;
    return false;
}

bool error_remedy(Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_clear(&error->remedy);
    text_append_list(&error->remedy, format, arguments);
    va_end(arguments);
    return false;
}

bool error_take(Error *error, Error *source) {
    error_free(error);
    *error = *source;
    *source = (Error){0};
    return false;
}

void error_free(Error *error) {
    text_free(&error->file);
    text_free(&error->cause);
    text_free(&error->remedy);
    text_free(&error->detail);
    *error = (Error){0};
}
