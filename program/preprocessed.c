#include "program/preprocessed.h"

#include "base/paths.h"
#include "program/compiler.h"

#include <errno.h>
#include <unistd.h>

bool program_read_unit(const Program *program, Pool *pool, Unit *unit, Error *error) {
    Compiler compiler = {0};
    const char *folder = cache_folder(pool, "builds", error);
    if (!folder || !compiler_find(pool, &compiler, error))
        return false;
    Text text = {0};
    const char *path = file_write_temporary(pool, folder, &text);
    if (!path)
        return error_unavailable(error, "cannot write in '%s': %s", folder, strerror(errno));
    Recipe recipe = {.source = program->path,
                     .kind = BUILD_MODEL,
                     .defines = {.items = program->defines.items, .count = program->defines.count}};
    bool done =
        compiler_preprocess(&compiler, &recipe, path, error) &&
        (file_read(path, &text) ||
         error_unavailable(error, "cannot read the compiler's output: %s", strerror(errno)));
    if (done)
        unit_read(pool, text_string(&text), compiler.include_folder, unit);
    unlink(path);
    text_free(&text);
    return done;
}
