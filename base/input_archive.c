#include "base/input_archive.h"

#include "base/memory.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

struct Archive {
    struct archive *reader;
    Layer *below;
    Layer *content;
    locale_t utf8; /* libarchive spells names in the locale's encoding */
    Error fault;   /* of the layer below */
    bool is_filter, is_open, is_exhausted, is_cut;
};

typedef struct Content {
    Layer layer;
    Archive *archive;
    Bytes data; /* that follows a hole in a sparse file */
    uint64_t data_offset;
} Content;

bool starts_like_tar(Bytes head) {
    enum { SUM_AT = 148, SUM_BYTES = 8 };
    if (head.length < TAR_BLOCK_BYTES)
        return false;
    if (memcmp(head.bytes + 257, "ustar", 6) == 0 || memcmp(head.bytes + 257, "ustar  ", 8) == 0)
        return true;
    /* The oldest format has no mark but its checksum. */
    char digits[SUM_BYTES + 1] = {0};
    memcpy(digits, head.bytes + SUM_AT, SUM_BYTES);
    unsigned long sum = 0;
    for (size_t i = 0; i < TAR_BLOCK_BYTES; i++)
        sum += i >= SUM_AT && i < SUM_AT + SUM_BYTES ? ' ' : (unsigned char)head.bytes[i];
    return !head.bytes[TAR_BLOCK_BYTES - 1] && sum == strtoul(digits, NULL, 8);
}

bool starts_like_zip(Bytes head) {
    return bytes_start_with(head, "PK\3\4");
}

static la_ssize_t supply(struct archive *reader, void *context, const void **bytes) {
    (void)reader;
    Archive *archive = context;
    Bytes block;
    if (archive->fault.cause.length || !layer_read(archive->below, &block, &archive->fault))
        return ARCHIVE_FATAL;
    archive->is_exhausted = block.length == 0;
    *bytes = block.bytes;
    return (la_ssize_t)block.length;
}

/* After libarchive has failed. True if it only ran out of bytes. */
static bool accept_cut(Archive *archive, Error *error) {
    if (archive->fault.cause.length)
        return error_take(error, &archive->fault);
    archive->is_cut = archive->is_exhausted;
    const char *why = archive_error_string(archive->reader);
    return archive->is_cut ||
           layer_damaged(error, archive->is_filter ? "compressed data" : "archive",
                         archive->below->produced, why ? why : "it cannot be read");
}

/* `*entry` is null at the end. */
static bool next_entry(Archive *archive, struct archive_entry **entry, Error *error) {
    *entry = NULL;
    if (archive->is_cut)
        return true;
    if (!archive->is_open && archive_read_open(archive->reader, archive, NULL, supply, NULL) != 0)
        return accept_cut(archive, error);
    archive->is_open = true;
    int status = archive_read_next_header(archive->reader, entry);
    if (status == ARCHIVE_OK || status == ARCHIVE_WARN)
        return true;
    *entry = NULL;
    /* A whole archive marks its end before its bytes run out. */
    if (status != ARCHIVE_EOF || archive->is_exhausted || archive->fault.cause.length)
        return accept_cut(archive, error);
    return true;
}

static bool fetch_data(Content *content, Error *error) {
    Archive *archive = content->archive;
    int status = archive->is_cut ? ARCHIVE_EOF : ARCHIVE_OK;
    while (status == ARCHIVE_OK && !content->data.length) {
        const void *bytes = NULL;
        size_t length = 0;
        la_int64_t offset = 0;
        status = archive_read_data_block(archive->reader, &bytes, &length, &offset);
        if (status != ARCHIVE_OK && status != ARCHIVE_EOF)
            return accept_cut(archive, error);
        content->data_offset = offset > 0 ? (uint64_t)offset : 0;
        if (status == ARCHIVE_OK)
            content->data = (Bytes){bytes, length};
    }
    return true;
}

static bool read_content(Layer *layer, Bytes *block, Error *error) {
    static const char zeros[1 << 12];
    Content *content = (Content *)layer;
    if (content->data_offset <= layer->produced && !fetch_data(content, error))
        return false;
    if (content->data_offset > layer->produced) {
        uint64_t hole = content->data_offset - layer->produced;
        *block = (Bytes){zeros, hole < sizeof zeros ? hole : sizeof zeros};
        return true;
    }
    layer->is_cut = content->archive->is_cut;
    if (content->data.length)
        *block = content->data;
    content->data.length = 0;
    return true;
}

static Layer *content_of(Archive *archive) {
    Content *content = layer_above(archive->below, sizeof *content);
    content->layer.produce = read_content;
    content->archive = archive;
    return &content->layer;
}

static Archive *create(Layer *below) {
    Archive *archive = allocate(1, sizeof *archive);
    archive->below = below;
    archive->reader = archive_read_new();
    if (!archive->reader)
        out_of_memory();
    return archive;
}

Archive *archive_over(Layer *below) {
    Archive *archive = create(below);
    archive->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    (void)archive_read_support_format_tar(archive->reader);
    (void)archive_read_support_format_zip_streamable(archive->reader);
    return archive;
}

/* libarchive could skip it, but would then unpack it without any limit. */
static bool leave_content(Archive *archive, Error *error) {
    if (!archive->content)
        return true;
    bool is_drained = layer_drain(archive->content, error);
    layer_free(archive->content);
    archive->content = NULL;
    return is_drained;
}

static bool next_member(Archive *archive, Member *member, Error *error) {
    struct archive_entry *entry = NULL;
    do {
        if (!leave_content(archive, error) || !next_entry(archive, &entry, error))
            return false;
        if (!entry)
            return true;
        archive->content = content_of(archive);
        if (archive_format(archive->reader) == ARCHIVE_FORMAT_ZIP)
            archive->content->is_tight = false;
    } while (archive_entry_filetype(entry) == AE_IFDIR);
    const char *path = archive_entry_pathname(entry);
    member->path = path ? path : "?";
    if (archive_entry_filetype(entry) == AE_IFREG && !archive_entry_hardlink(entry))
        member->content = archive->content;
    if (archive_entry_is_encrypted(entry))
        return error_set(error, "the archive is encrypted") ||
               error_remedy(error, "unpack it first");
    return true;
}

bool archive_next(Archive *archive, Member *member, Error *error) {
    *member = (Member){0};
    locale_t before = uselocale(archive->utf8);
    bool is_read = next_member(archive, member, error);
    (void)uselocale(before);
    return is_read;
}

bool archive_is_cut(const Archive *archive) {
    return archive->is_cut;
}

void archive_close(Archive *archive) {
    if (archive->content)
        layer_free(archive->content);
    if (archive->utf8)
        freelocale(archive->utf8);
    (void)archive_read_free(archive->reader);
    error_free(&archive->fault);
    free(archive);
}

static bool read_filtered(Layer *layer, Bytes *block, Error *error) {
    Archive *archive = ((Content *)layer)->archive;
    struct archive_entry *entry = NULL;
    if (!archive->is_open && !next_entry(archive, &entry, error))
        return false;
    return read_content(layer, block, error);
}

static void release_filter(Layer *layer) {
    archive_close(((Content *)layer)->archive);
}

Layer *filter_layer(Layer *below) {
    Archive *archive = create(below);
    archive->is_filter = true;
    (void)archive_read_support_filter_xz(archive->reader);
    (void)archive_read_support_filter_bzip2(archive->reader);
    (void)archive_read_support_format_raw(archive->reader);
    Layer *layer = content_of(archive);
    layer->is_tight = true;
    layer->produce = read_filtered;
    layer->release = release_filter;
    return layer;
}
