#include "traces/lines.h"

static bool is_blank(char byte) {
    return byte == ' ' || byte == '\t';
}

bool lines_next(LineReader *reader, uint64_t most_bytes, Line *line, Error *error) {
    do {
        if (!input_read_line(reader->input, line, error))
            return false;
        reader->total_bytes += line->length + 1;
        if (reader->total_bytes > most_bytes) {
            error_set(error,
                      "the file unpacks to more than the limit of %llu MiB for its content so far",
                      (unsigned long long)(most_bytes >> 20));
            return error_locate(error, input_name(reader->input), line->number, 0);
        }
        while (line->bytes && line->length && is_blank(line->bytes[line->length - 1]))
            line->length--;
    } while (line->bytes && line->length == 0);
    return true;
}

bool lines_finish(LineReader *reader, uint64_t most_bytes, Error *error) {
    Line line;
    if (!lines_next(reader, most_bytes, &line, error))
        return false;
    if (!line.bytes)
        return true;
    error_set(error, "the file goes on after its end line");
    error_remedy(error, "keep one trace to a file");
    return error_locate(error, input_name(reader->input), line.number, 0);
}
