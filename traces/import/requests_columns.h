/* Finds a request trace's columns by the names in its header, or by the keys of its records. */
#ifndef TRACES_IMPORT_REQUESTS_COLUMNS_H
#define TRACES_IMPORT_REQUESTS_COLUMNS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum Field { FIELD_TIME, FIELD_DATE, FIELD_INPUT, FIELD_OUTPUT, FIELD_COUNT } Field;

typedef struct Heading {
    Field field;     /* FIELD_COUNT if the column is not read */
    int rank;        /* of two headings for a field, the lower is used */
    int64_t unit_ns; /* 0 if it names none */
    bool is_foreign; /* it is no name that request traces are known for */
    bool is_telling; /* other tables seldom have it */
    unsigned hints;  /* of the published layouts */
} Heading;

/* A zeroed Header has no columns. */
typedef struct Header {
    size_t width;
    struct {
        bool is_present;
        size_t index;
        Heading heading;
    } fields[FIELD_COUNT];
    bool has_foreign, has_telling;
    unsigned hints;
} Header;

/* A published layout, for the unit that its header leaves out. */
typedef struct Dialect {
    const char *name;
    int64_t unit_ns;
    unsigned hints;
    bool is_certain; /* else people use these names with other units too */
} Dialect;

void header_add(Header *header, const char *name);
/* Call after the last name. */
void header_complete(Header *header);
/* Logs and metrics have times too, so a time among foreign columns is not enough. */
bool header_is_of_requests(const Header *header);
/* Null if it is of none. */
const Dialect *header_dialect(const Header *header);

#endif
