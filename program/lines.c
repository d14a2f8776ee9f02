/* Source lines of a loaded program, each looked up once. Any thread may ask. */
#include "program/image.h"
#include "program/program.h"

#include <ctype.h>

SourceLine program_line(const Program *program, uintptr_t return_address) {
    if (return_address <= program->image_begin || return_address > program->image_end)
        return (SourceLine){0};
    Image *image = program->image;
    pthread_mutex_lock(&image->lock);
    bool added = false;
    uint64_t *index = map_insert(&image->line_by_address, (Key){.low = return_address}, &added);
    if (added) {
        *index = image->lines.count;
        VECTOR_PUSH(&image->lines, object_line(&image->object, return_address - 1 - image->base));
    }
    SourceLine line = image->lines.items[*index];
    pthread_mutex_unlock(&image->lock);
    return line;
}

/* Null if there are fewer lines. */
static const char *find_line(const char *text, int number) {
    for (; number > 1 && *text; text++)
        number -= *text == '\n';
    return *text ? text : NULL;
}

static const char *copy_trimmed_line(Pool *pool, const char *line) {
    line += strspn(line, " \t");
    size_t length = strcspn(line, "\n");
    while (length && isspace((unsigned char)line[length - 1]))
        length--;
    return pool_format(pool, "%.*s", (int)length, line);
}

static const char *read_line(Pool *pool, SourceLine line) {
    Text content = {0};
    const char *start =
        file_read(line.file, &content) ? find_line(text_string(&content), line.line) : NULL;
    const char *text = start ? copy_trimmed_line(pool, start) : NULL;
    text_free(&content);
    return text;
}

const char *program_line_text(const Program *program, SourceLine line) {
    if (!line.file || line.line < 1)
        return NULL;
    Image *image = program->image;
    Key key = {key_of_bytes(line.file, strlen(line.file)).high, (uint64_t)line.line};
    pthread_mutex_lock(&image->lock);
    bool added = false;
    uint64_t *index = map_insert(&image->text_by_line, key, &added);
    if (added) {
        *index = image->texts.count;
        VECTOR_PUSH(&image->texts, read_line(&image->pool, line));
    }
    const char *text = image->texts.items[*index];
    pthread_mutex_unlock(&image->lock);
    return text;
}

const char *program_quote_line(const void *program, SourceLine line) {
    return program_line_text(program, line);
}
