/* The lines of a native file that are not blank, without the blanks at their ends. */
#ifndef TRACES_LINES_H
#define TRACES_LINES_H

#include "base/input.h"

typedef struct LineReader {
    Input *input;
    uint64_t total_bytes;
} LineReader;

/* Fails once more than `most_bytes` have come out of the file in all. */
bool lines_next(LineReader *reader, uint64_t most_bytes, Line *line, Error *error);
/* After the end line: fails unless nothing follows it. */
bool lines_finish(LineReader *reader, uint64_t most_bytes, Error *error);

#endif
