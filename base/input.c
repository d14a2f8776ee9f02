#include "base/input.h"

#include "base/input_archive.h"
#include "base/memory.h"
#include "base/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Short lines cost more time than their bytes say. */
enum { LINE_SURCHARGE_BYTES = 16 };

struct Input {
    Text name;
    Layer *base, *top;
    bool owns_base;
    FILE *copy; /* a temporary file without a name; usually null */
    Text copy_path;
    Text lines;
    /* In `lines`: the first byte not handed out, and the first LF from there or else the end. */
    size_t start, feed;
    int line_count;
    bool has_feeds, is_exhausted;
};

static bool locate(const Input *input, int line, Error *error) {
    return error_locate(error, input_name(input), line, 0);
}

static bool starts_like_zstd(Bytes head) {
    bool is_skippable_frame = head.length >= 4 && (head.bytes[0] & 0xf0) == 0x50 &&
                              memcmp(head.bytes + 1, "\x2a\x4d\x18", 3) == 0;
    return is_skippable_frame || bytes_start_with(head, "\x28\xb5\x2f\xfd");
}

static Layer *decompressor(Layer *below, Bytes head) {
    if (bytes_start_with(head, "\x1f\x8b"))
        return gzip_layer(below);
    if (starts_like_zstd(head))
        return zstd_layer(below);
    bool is_bzip2 = bytes_start_with(head, "BZh") && head.length >= 10 &&
                    memcmp(head.bytes + 4, "1AY&SY", 6) == 0;
    return is_bzip2 || bytes_start_with(head, "\3757zXZ") ? filter_layer(below) : NULL;
}

static bool decode_text(Input *input, Bytes head, Error *error) {
    const char *encoding = NULL;
    if (head.length >= 4 &&
        (memcmp(head.bytes, "\xff\xfe\0\0", 4) == 0 || memcmp(head.bytes, "\0\0\xfe\xff", 4) == 0))
        encoding = "UTF-32";
    else if (bytes_start_with(head, "\xff\xfe") || bytes_start_with(head, "\xfe\xff"))
        encoding = "UTF-16";
    else if (bytes_start_with(head, "\xef\xbb\xbf"))
        layer_skip(input->top, 3);
    if (!encoding)
        return true;
    Layer *text = text_layer(input->top, encoding, error);
    if (text)
        input->top = text;
    return text != NULL;
}

static bool stack_layers(Input *input, Error *error) {
    while (input->top->depth <= MOST_WRAPPINGS) {
        Bytes head;
        if (!layer_peek(input->top, 16, &head, error))
            return false;
        Layer *next = decompressor(input->top, head);
        if (!next)
            return decode_text(input, head, error);
        input->top = next;
    }
    error_set(error, "archives and compression are nested deeper than the limit of %d levels",
              MOST_WRAPPINGS);
    return error_remedy(error, "unpack the outer ones first");
}

Input *input_over(Layer *base, const char *name, Error *error) {
    Input *input = allocate(1, sizeof *input);
    text_append(&input->name, "%s", name);
    input->base = input->top = base;
    if (stack_layers(input, error))
        return input;
    locate(input, 0, error);
    input_close(input);
    return NULL;
}

static Input *peeked_pipe;

bool input_peek_at_pipe(const char *path, Bytes *head, Error *error) {
    Input *input = input_open(path, error);
    input_close(peeked_pipe);
    peeked_pipe = input;
    return input && input_head(input, head, error);
}

Input *input_open(const char *path, Error *error) {
    if (peeked_pipe && strcmp(input_name(peeked_pipe), path) == 0) {
        Input *input = peeked_pipe;
        peeked_pipe = NULL;
        return input;
    }
    Layer *file = file_layer(path, error);
    Input *input = file ? input_over(file, path, error) : NULL;
    if (input)
        input->owns_base = true;
    else if (file)
        layer_free(file);
    return input;
}

void input_close(Input *input) {
    if (!input)
        return;
    while (input->top != input->base) {
        Layer *below = input->top->below;
        layer_free(input->top);
        input->top = below;
    }
    if (input->owns_base)
        layer_free(input->base);
    if (input->copy)
        (void)fclose(input->copy);
    text_free(&input->name);
    text_free(&input->copy_path);
    text_free(&input->lines);
    free(input);
}

Layer *input_top_layer(Input *input) {
    return input->top;
}

const char *input_name(const Input *input) {
    return text_string(&input->name);
}

bool input_head(Input *input, Bytes *head, Error *error) {
    return layer_peek(input->top, INPUT_HEAD_BYTES, head, error) || locate(input, 0, error);
}

bool input_read(Input *input, Bytes *block, Error *error) {
    return layer_read(input->top, block, error) || locate(input, 0, error);
}

static bool check_line_count(const Input *input, Error *error) {
    if (input->line_count < INT_MAX - 2 * LONGEST_LINE)
        return true;
    error_set(error, "the file has more than the limit of 2 billion lines");
    return locate(input, input->line_count, error);
}

bool input_skip_to_line_with(Input *input, const char *text, bool *is_found, Error *error) {
    enum { LONGEST_PREFIX = 1 << 12 }; /* that is kept of the line, before the text */
    Bytes head;
    while (check_line_count(input, error) && input_head(input, &head, error)) {
        const char *hit = memmem(head.bytes, head.length, text, strlen(text));
        *is_found = hit != NULL;
        if (!hit && head.length < INPUT_HEAD_BYTES)
            return true;
        size_t end = hit ? (size_t)(hit - head.bytes) : head.length - strlen(text);
        size_t start = end;
        while (start > 0 && end - start < LONGEST_PREFIX && head.bytes[start - 1] != '\n')
            start--;
        for (size_t i = 0; i < start; i++)
            input->line_count += head.bytes[i] == '\n';
        input->has_feeds = input->line_count > 0;
        layer_skip(input->top, start);
        if (hit)
            return true;
    }
    return false;
}

static void find_feed(Input *input, size_t from) {
    const Text *lines = &input->lines;
    const char *feed = memchr(lines->bytes + from, '\n', lines->length - from);
    input->feed = feed ? (size_t)(feed - lines->bytes) : lines->length;
    input->has_feeds |= feed != NULL;
}

/* Only while the unread bytes hold no LF. */
static bool refill(Input *input, Error *error) {
    Text *lines = &input->lines;
    if (input->start) {
        lines->length -= input->start;
        memmove(lines->bytes, lines->bytes + input->start, lines->length);
        input->start = 0;
    }
    Bytes block;
    if (!layer_read(input->top, &block, error))
        return locate(input, input->line_count + 1, error);
    input->is_exhausted = block.length == 0;
    text_append_bytes(lines, block.bytes, block.length);
    find_feed(input, lines->length - block.length);
    return check_line_count(input, error);
}

static void take_line(Input *input, size_t end, Line *line) {
    char *bytes = input->lines.bytes;
    bool is_last = end == input->lines.length;
    bool has_feed = input->feed < input->lines.length && input->feed <= end + 1;
    *line = (Line){bytes + input->start, end - input->start, input->line_count + 1, is_last};
    bytes[end] = '\0';
    input->start = has_feed ? input->feed + 1 : end + !is_last;
    input->line_count += has_feed || is_last || !input->has_feeds;
    if (input->top->depth > 0)
        layer_charge(input->top, LINE_SURCHARGE_BYTES);
    if (has_feed)
        find_feed(input, input->start);
}

bool input_read_line(Input *input, Line *line, Error *error) {
    for (;;) {
        const char *bytes = text_string(&input->lines);
        const char *carriage = memchr(bytes + input->start, '\r', input->feed - input->start);
        size_t end = carriage ? (size_t)(carriage - bytes) : input->feed;
        if (end - input->start > LONGEST_LINE) {
            error_set(error, "the line is longer than the limit of %d MiB", LONGEST_LINE >> 20);
            return locate(input, input->line_count + 1, error);
        }
        if (input->is_exhausted && input->start == input->lines.length) {
            *line = (Line){.number = input->line_count + 1};
            return true;
        }
        /* A CR at the very end may be half of a CRLF. */
        if (end + (carriage != NULL) < input->lines.length || input->is_exhausted) {
            take_line(input, end, line);
            return true;
        }
        if (!refill(input, error))
            return false;
    }
}

void input_count_records(Input *input, uint64_t more) {
    input->top->yield->records += more;
}

static bool is_plain_file(const Input *input, struct stat *status) {
    return input->top->depth == 0 && stat(input_name(input), status) == 0 &&
           S_ISREG(status->st_mode);
}

bool input_drain(Input *input, uint64_t *size, Error *error) {
    struct stat status;
    if (is_plain_file(input, &status)) {
        *size = (uint64_t)status.st_size;
        return true;
    }
    if (!layer_drain(input->top, error))
        return locate(input, 0, error);
    *size = input->top->produced;
    return true;
}

bool input_is_cut(const Input *input) {
    const Layer *layer = input->top;
    while (!layer->is_cut && layer != input->base)
        layer = layer->below;
    return layer->is_cut;
}

static bool cannot_copy(const Input *input, Error *error) {
    error_set(error, "cannot unpack the file into the temporary folder: %s", strerror(errno));
    error_remedy(error, "set TMPDIR to a folder with room for it, or unpack it yourself");
    return locate(input, 0, error);
}

static bool copy_into(Input *input, FILE *stream, Error *error) {
    Bytes block;
    while (input_read(input, &block, error)) {
        if (!block.length)
            return fflush(stream) == 0 || cannot_copy(input, error);
        if (fwrite(block.bytes, 1, block.length, stream) != block.length)
            return cannot_copy(input, error);
    }
    return false;
}

/* It loses its name at once, so that nothing is left however the process ends. */
static FILE *open_nameless(void) {
    Text name = {0};
    text_append(&name, "%s/crosstalk-XXXXXX", temporary_folder());
    int descriptor = mkostemp(name.bytes, O_CLOEXEC);
    if (descriptor >= 0)
        (void)unlink(name.bytes);
    text_free(&name);
    return descriptor < 0 ? NULL : fdopen(descriptor, "w");
}

const char *input_as_file(Input *input, Error *error) {
    struct stat status;
    if (is_plain_file(input, &status))
        return input_name(input);
    if (input->copy)
        return text_string(&input->copy_path);
    input->copy = open_nameless();
    if (!input->copy) {
        cannot_copy(input, error);
        return NULL;
    }
    text_append(&input->copy_path, "/proc/self/fd/%d", fileno(input->copy));
    return copy_into(input, input->copy, error) ? text_string(&input->copy_path) : NULL;
}
