#include "program/files.h"

#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A device or a pipe may have no end. */
enum { LONGEST_STREAM = 64 << 20 };

bool file_read(const char *path, Text *content) {
    FILE *stream = fopen(path, "rbe");
    if (!stream)
        return false;
    struct stat status;
    bool is_regular = fstat(fileno(stream), &status) == 0 && S_ISREG(status.st_mode);
    size_t most = is_regular ? SIZE_MAX : content->length + LONGEST_STREAM;
    char chunk[16384];
    size_t length = sizeof chunk;
    while (length == sizeof chunk && content->length <= most) {
        length = fread(chunk, 1, sizeof chunk, stream);
        text_append_bytes(content, chunk, length);
    }
    bool complete = !ferror(stream);
    complete &= fclose(stream) == 0;
    if (content->length <= most)
        return complete;
    errno = EFBIG;
    return false;
}

static bool write_all(int descriptor, const Text *content) {
    for (size_t done = 0; done < content->length;) {
        ssize_t length = write(descriptor, content->bytes + done, content->length - done);
        if (length >= 0)
            done += (size_t)length;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

const char *file_write_temporary(Pool *pool, const char *folder, const Text *content) {
    Text name = {0};
    text_append(&name, "%s/temporary-XXXXXX", folder);
    int descriptor = mkstemp(name.bytes);
    const char *path = pool_take(pool, &name);
    if (descriptor < 0)
        return NULL;
    bool written = write_all(descriptor, content);
    if (close(descriptor) == 0 && written)
        return path;
    int cause = errno;
    unlink(path);
    errno = cause;
    return NULL;
}

bool refuse_cache(const char *folder, Error *error) {
    error_unavailable(error, "cannot write in '%s': %s", folder, strerror(errno));
    return error_remedy(error, "set CROSSTALK_CACHE to a folder that you can write");
}

bool read_compiler_output(const char *path, Text *content, Error *error) {
    return file_read(path, content) ||
           error_unavailable(error, "cannot read the compiler's output: %s", strerror(errno));
}
