#include "program/image.h"

#include "base/memory.h"
#include "program/audit.h"

#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

/* dlopen maps a file only once, so each image has its own copy, and thus its own buffer names. */
static bool map_copy(Image *image, const char *folder, Error *error) {
    const char *copy = file_write_temporary(&image->pool, folder, &image->object.bytes);
    if (!copy)
        return refuse_cache(folder, error);
    image->handle = dlopen(copy, RTLD_NOW | RTLD_LOCAL);
    unlink(copy);
    if (!image->handle) {
        error_unavailable(error, "cannot load the built protocol: %s", dlerror());
        return error_remedy(error, "if the cache is mounted noexec, set CROSSTALK_CACHE elsewhere");
    }
    image->base = (uintptr_t)image_descriptor(image, "ct_declared_main") -
                  object_symbol(&image->object, "ct_declared_main")->address;
    return true;
}

Image *image_load(const char *source, Text *bytes, const char *folder, Error *error) {
    Image *image = allocate(1, sizeof *image);
    pthread_mutex_init(&image->lock, NULL);
    if (object_open(&image->object, source, bytes, error) && audit_object(&image->object, error) &&
        map_copy(image, folder, error))
        return image;
    image_free(image);
    return NULL;
}

void image_free(Image *image) {
    if (!image)
        return;
    if (image->handle)
        dlclose(image->handle);
    object_close(&image->object);
    pthread_mutex_destroy(&image->lock);
    map_free(&image->line_by_address);
    map_free(&image->text_by_line);
    VECTOR_FREE(&image->lines);
    VECTOR_FREE(&image->texts);
    pool_free(&image->pool);
    free(image);
}

const void *image_descriptor(const Image *image, const char *symbol) {
    return dlsym(image->handle, symbol);
}

void *image_variable(const Image *image, const char *name) {
    const Symbol *symbol = object_symbol(&image->object, name);
    return symbol && symbol->kind == SYMBOL_VARIABLE ? (void *)(image->base + symbol->address)
                                                     : NULL;
}

/* Every descriptor that there can be several of begins with its position. */
static int by_position(const void *left, const void *right) {
    return **(const int *const *)left - **(const int *const *)right;
}

Descriptors image_descriptors(const Image *image, const char *prefix) {
    Descriptors found = {0};
    for (size_t i = 0; i < image->object.symbols.count; i++) {
        const char *name = image->object.symbols.items[i].name;
        const void *descriptor =
            strncmp(name, prefix, strlen(prefix)) == 0 ? image_descriptor(image, name) : NULL;
        if (descriptor)
            VECTOR_PUSH(&found, descriptor);
    }
    if (found.count)
        qsort((void *)found.items, found.count, sizeof(const void *), by_position);
    return found;
}
