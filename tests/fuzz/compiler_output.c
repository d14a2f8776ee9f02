/* The preprocessor's output and its audit, the compiler's messages, and the lines of a source. */
#include "program/audit.h"
#include "program/diagnostics.h"
#include "report/line_hash.h"
#include "sim/inspect/source_text.h"
#include "tests/fuzz/targets.h"

static void read_as_source(Case *input) {
    enum { LINE = 2 };
    case_write("p.c", input->data);
    (void)line_hash("p.c", LINE, &input->pool);
    (void)source_text(&input->pool, (SourceLine){.file = "p.c", .line = LINE});
}

void fuzz_compiler_output(Case *input) {
    const char *output = case_string(input);
    Unit unit = {0};
    Error error = {0};
    unit_read(&input->pool, output, "/tool/include", &unit);
    case_take_error(input, audit_source(&unit, &error), &error);
    unit_free(&unit);
    case_take_error(input, diagnostics_explain(output, "p.c", "/tool/include", &error), &error);
    if (input->is_thorough)
        read_as_source(input);
}
