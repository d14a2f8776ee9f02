#include "program/preprocessed.h"

#include "base/paths.h"

static bool read_unit(Compiler *compiler, const Recipe *recipe, Unit *unit, Error *error) {
    const char *path = compiler_scratch_file(compiler, "protocol.i");
    Text text = {0};
    bool done = compiler_preprocess(compiler, recipe, path, error) &&
                read_compiler_output(path, &text, error);
    if (done)
        unit_read(compiler->pool, text_string(&text), compiler->include_folder, unit);
    text_free(&text);
    return done;
}

bool recipe_read_unit(const Recipe *recipe, Pool *pool, Unit *unit, Error *error) {
    Compiler compiler = {0};
    const char *folder = cache_folder(pool, "builds", error);
    bool done = folder && compiler_find(pool, &compiler, error) &&
                compiler_open_scratch(&compiler, folder, error) &&
                read_unit(&compiler, recipe, unit, error);
    compiler_close_scratch(&compiler);
    return done;
}

bool program_read_unit(const Program *program, Pool *pool, Unit *unit, Error *error) {
    Recipe recipe = {.source = program->path,
                     .kind = BUILD_MODEL,
                     .defines = {.items = program->defines.items, .count = program->defines.count}};
    return recipe_read_unit(&recipe, pool, unit, error);
}
