#include "report/page.h"

#include "base/utf8.h"

#include <string.h>
#include <unistd.h>

enum { TAB_WIDTH = 8 };

Page page_open(FILE *stream) {
    const char *no_colour = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    bool is_refused = (no_colour && *no_colour) || (terminal && strcmp(terminal, "dumb") == 0);
    /* mpirun gives its ranks a terminal, wherever its own output goes. */
    is_refused |= getenv("OMPI_COMM_WORLD_SIZE") != NULL;
    return (Page){.stream = stream, .has_colour = !is_refused && isatty(fileno(stream))};
}

void page_close(Page *page) {
    pool_free(&page->pool);
}

static size_t count_characters(const Text *text) {
    size_t count = 0;
    for (size_t i = 0; i < text->length; i++)
        count += ((unsigned char)text->bytes[i] & 0xc0) != 0x80;
    return count;
}

size_t page_width_of(const char *string) {
    Text visible = {0};
    utf8_append_visible(&visible, string ? string : "");
    size_t width = count_characters(&visible);
    text_free(&visible);
    return width;
}

void page_put(Page *page, Style style, const char *string) {
    static const char *const codes[] = {
        [STYLE_BOLD] = "1",    [STYLE_FAINT] = "2",     [STYLE_BAD] = "1;31",
        [STYLE_GOOD] = "1;32", [STYLE_UNSURE] = "1;33",
    };
    Text visible = {0};
    utf8_append_visible(&visible, string ? string : "");
    if (page->has_colour && style != STYLE_PLAIN)
        (void)fprintf(page->stream, "\033[%sm%s\033[0m", codes[style], text_string(&visible));
    else
        (void)fputs(text_string(&visible), page->stream);
    page->column += count_characters(&visible);
    text_free(&visible);
}

static const char *first_bytes(Text *text, const char *string, size_t length) {
    text_clear(text);
    text_append_bytes(text, string, length);
    return text_string(text);
}

void page_wrap(Page *page, size_t indent, const char *string) {
    Text scratch = {0};
    for (const char *next = string ? string : ""; *next;) {
        size_t spaces = strspn(next, " ");
        size_t length = spaces + strcspn(next + spaces, " ");
        const char *word = first_bytes(&scratch, next, length);
        if (spaces && page->column > indent && page->column + page_width_of(word) > PAGE_WIDTH) {
            page_end_line(page);
            page_pad_to(page, indent);
            word += spaces;
        }
        page_put(page, STYLE_PLAIN, word);
        next += length;
    }
    text_free(&scratch);
}

void page_put_lines(Page *page, const char *string) {
    Text scratch = {0};
    while (*string) {
        size_t length = strcspn(string, "\t\n");
        bool is_crlf = length && string[length] == '\n' && string[length - 1] == '\r';
        page_put(page, STYLE_PLAIN, first_bytes(&scratch, string, length - is_crlf));
        string += length;
        if (*string == '\t')
            page_pad_to(page, (page->column / TAB_WIDTH + 1) * TAB_WIDTH);
        else if (*string == '\n')
            page_end_line(page);
        string += *string != '\0';
    }
    if (page->column)
        page_end_line(page);
    text_free(&scratch);
}

void page_pad_to(Page *page, size_t column) {
    for (; page->column < column; page->column++)
        (void)fputc(' ', page->stream);
}

void page_end_line(Page *page) {
    (void)fputc('\n', page->stream);
    page->column = 0;
}
