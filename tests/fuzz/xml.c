/* What is blanked in an XML platform before SimGrid sees it. */
#include "base/memory.h"
#include "tests/fuzz/inert_xml.h"
#include "tests/fuzz/targets.h"

#define SPACES " \t\r\n"

static bool differs_only_by_blanks(const char *text, Bytes original) {
    if (strlen(text) != original.length)
        return false;
    for (size_t i = 0; i < original.length; i++)
        if (text[i] != original.bytes[i] && (text[i] != ' ' || original.bytes[i] == '\n'))
            return false;
    return true;
}

static bool names_a_file(const char *text) {
    for (const char *next = text; (next = strstr(next, "_file"));) {
        next += strlen("_file");
        next += strspn(next, SPACES);
        if (*next != '=')
            continue;
        next += 1 + strspn(next + 1, SPACES);
        if (*next == '"' || *next == '\'')
            return true;
    }
    return strstr(text, "<config") || strstr(text, "<trace");
}

void fuzz_xml(Case *input) {
    const char *path = "platform.xml";
    case_write(path, input->data);
    bool is_refused = false;
    char *text = inert_xml(path, &is_refused);
    if (!text)
        out_of_memory();
    if (is_refused) {
        Error error = {0};
        case_take_error(input, error_set(&error, "%s", text), &error);
    } else if (!differs_only_by_blanks(text, input->data) || names_a_file(text)) {
        case_abort(input, "an XML platform keeps its lines, and names no other file");
    }
    free(text);
}
