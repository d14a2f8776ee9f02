/* What a range of a buffer's bytes is called, and what it holds. */
#include "program/layout.h"
#include "program/program.h"

#include <inttypes.h>

/* A range of bytes within one value. */
typedef struct Cursor {
    const Layout *layout;
    uint64_t offset, size;
} Cursor;

static bool lies_within(uint64_t offset, uint64_t size, uint64_t start, uint64_t length) {
    return size > 0 && offset >= start && offset + size <= start + length;
}

/* `name`, unless null, gains the step. False if no single element holds the range. */
static bool enter_element(Cursor *cursor, Text *name) {
    const Layout *element = cursor->layout->element;
    uint64_t first = cursor->offset / element->size;
    uint64_t last = (cursor->offset + cursor->size - 1) / element->size;
    if (first != last) {
        if (name && (last - first + 1) * element->size < cursor->layout->size)
            text_append(name, "[%" PRIu64 "..%" PRIu64 "]", first, last);
        return false;
    }
    if (name)
        text_append(name, "[%" PRIu64 "]", first);
    cursor->offset -= first * element->size;
    cursor->layout = element;
    return true;
}

static Cursor narrow(Cursor cursor, Text *name);

static Cursor within_field(const Cursor *cursor, const Field *field) {
    return (Cursor){field->layout, cursor->offset - field->offset, cursor->size};
}

/* Members of a union overlap: the first that leads to the narrowest part is taken. */
static bool enter_field(Cursor *cursor, Text *name) {
    const Field *best = NULL;
    uint64_t best_size = UINT64_MAX;
    for (const Field *field = cursor->layout->fields; field; field = field->next) {
        if (!lies_within(cursor->offset, cursor->size, field->offset, field->layout->size))
            continue;
        uint64_t size = narrow(within_field(cursor, field), NULL).layout->size;
        if (size < best_size) {
            best = field;
            best_size = size;
        }
    }
    if (!best)
        return false;
    if (name && best->name)
        text_append(name, ".%s", best->name);
    *cursor = within_field(cursor, best);
    return true;
}

static Cursor narrow(Cursor cursor, Text *name) {
    bool entered = true;
    while (entered)
        entered = (cursor.layout->kind == LAYOUT_ARRAY && enter_element(&cursor, name)) ||
                  (cursor.layout->kind == LAYOUT_RECORD && enter_field(&cursor, name));
    return cursor;
}

static const Buffer *buffer_of(const Program *program, Place place) {
    return place.buffer < program->buffers.count ? &program->buffers.items[place.buffer] : NULL;
}

void program_name_place(const Program *program, Place place, Text *text) {
    const Buffer *buffer = buffer_of(program, place);
    if (!buffer) {
        text_append(text, "buffer %" PRIu32, place.buffer);
        return;
    }
    text_append(text, "%s", buffer->name);
    if (!lies_within(place.offset, place.size, 0, buffer->size)) {
        if (place.size)
            text_append(text, " + %" PRIu32 " bytes", place.offset);
        return;
    }
    const Layout *layout = buffer->layout;
    if (layout->element->size == layout->size && layout->element->kind != LAYOUT_ARRAY)
        layout = layout->element;
    narrow((Cursor){layout, place.offset, place.size}, text);
}

static void name_place(const void *program, Place place, Text *text) {
    program_name_place(program, place, text);
}

PlaceNamer program_place_namer(const Program *program) {
    return (PlaceNamer){name_place, program};
}

bool program_place_type(const Program *program, Place place, ct_type *type) {
    const Buffer *buffer = buffer_of(program, place);
    if (!buffer || !lies_within(place.offset, place.size, 0, buffer->size))
        return false;
    const Layout *layout = narrow((Cursor){buffer->layout, place.offset, place.size}, NULL).layout;
    if (layout->kind != LAYOUT_NUMBER || layout->size != place.size)
        return false;
    *type = layout->type;
    return true;
}

bool program_is_padding(const Program *program, Place place) {
    const Buffer *buffer = buffer_of(program, place);
    return buffer && lies_within(place.offset, place.size, 0, buffer->size) &&
           narrow((Cursor){buffer->layout, place.offset, place.size}, NULL).layout->kind ==
               LAYOUT_RECORD;
}

int64_t program_place_bytes(const Program *program, Place place) {
    const Buffer *buffer = buffer_of(program, place);
    if (!buffer || buffer->element_bytes == buffer->element_size)
        return place.size;
    /* A part of an element gets its share, rounded up. The steps keep the products small. */
    int64_t size = buffer->element_size;
    int64_t whole = buffer->element_bytes / size * place.size;
    return whole + (buffer->element_bytes % size * place.size + size - 1) / size;
}

bool program_scale_payloads(Program *program, double factor, Error *error) {
    bool has_payload = false;
    for (size_t i = 0; i < program->buffers.count; i++) {
        Buffer *buffer = &program->buffers.items[i];
        if (buffer->element_bytes == buffer->element_size)
            continue;
        double bytes = (double)buffer->element_bytes * factor + 0.5;
        if (bytes * buffer->size / buffer->element_size >= 0x1p62)
            return error_set(error, "at %gx, the buffer '%s' stands for too many bytes", factor,
                             buffer->name);
        buffer->element_bytes = bytes < 1 ? 1 : (int64_t)bytes;
        has_payload = true;
    }
    if (has_payload)
        return true;
    error_set(error, "the protocol declares no size that a factor could change");
    return error_remedy(error, "give a buffer .stands_for = BYTES");
}
