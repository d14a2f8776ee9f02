/* A built protocol, audited and mapped into this process. */
#ifndef PROGRAM_IMAGE_H
#define PROGRAM_IMAGE_H

#include "base/map.h"
#include "program/object.h"

#include <pthread.h>

typedef VECTOR(const void *) Descriptors;

typedef struct Image {
    Object object;
    void *handle;
    uintptr_t base;
    /* What lines.c has looked up so far. */
    pthread_mutex_t lock;
    Map line_by_address, text_by_line; /* indices into the two vectors */
    VECTOR(SourceLine) lines;
    Strings texts;
    Pool pool;
} Image;

/* Takes over `bytes`. `folder` briefly holds a copy of them. */
Image *image_load(const char *source, Text *bytes, const char *folder, Error *error);
void image_free(Image *image);

/* The descriptor with that symbol, or null. */
const void *image_descriptor(const Image *image, const char *symbol);
/* Where the file-scope variable is, or null. Only for a model build, whose variables are shared. */
void *image_variable(const Image *image, const char *name);
/* The descriptors whose symbols have the prefix, in order of declaration. The caller frees them. */
Descriptors image_descriptors(const Image *image, const char *prefix);

#endif
