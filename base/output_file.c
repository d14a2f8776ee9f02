/*
 * The bytes go to a file without a name in the target's folder, so that not even a killed process
 * leaves anything behind. Committing names it and renames it over the target. A file system that
 * lacks O_TMPFILE gets a hidden named file instead, in a janitor's care.
 */
#include "base/output_file.h"

#include "base/interrupt.h"
#include "base/janitor.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 40, MOST_NAME_ATTEMPTS = 1000 };

struct OutputFile {
    FILE *stream;
    Text path;        /* as the user gave it */
    Text target;      /* with links followed; empty when writing directly */
    Text temporary;   /* empty while the file has no name */
    Janitor *janitor; /* null unless it has had a name from the start */
    bool must_be_new;
};

static int folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

/* Renaming would replace a symbolic link itself. The last link may dangle. */
static void follow_links(Text *path) {
    char link[PATH_MAX];
    for (int i = 0; i < MOST_LINKS; i++) {
        ssize_t length = readlink(text_string(path), link, sizeof link);
        if (length <= 0)
            return;
        path->length = link[0] == '/' ? 0 : (size_t)folder_length(text_string(path));
        text_append_bytes(path, link, (size_t)length);
    }
}

static void descriptor_path(char path[32], int descriptor) {
    (void)snprintf(path, 32, "/proc/self/fd/%d", descriptor);
}

static bool give_name(OutputFile *file, int descriptor) {
    const char *target = text_string(&file->target);
    char source[32];
    descriptor_path(source, descriptor);
    for (int attempt = 0; attempt < MOST_NAME_ATTEMPTS; attempt++) {
        text_append(&file->temporary, "%.*s.crosstalk-%d-%d.tmp", folder_length(target), target,
                    (int)getpid(), attempt);
        if (linkat(AT_FDCWD, source, AT_FDCWD, file->temporary.bytes, AT_SYMLINK_FOLLOW) == 0)
            return true;
        text_clear(&file->temporary);
        if (errno != EEXIST)
            break;
    }
    return false;
}

static int open_named(OutputFile *file) {
    const char *target = text_string(&file->target);
    text_append(&file->temporary, "%.*s.crosstalk-", folder_length(target), target);
    file->janitor = janitor_start(text_string(&file->temporary));
    text_clear(&file->temporary);
    text_append(&file->temporary, "%s", janitor_path(file->janitor));
    return open(janitor_path(file->janitor), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

static int open_temporary(OutputFile *file) {
    const char *target = text_string(&file->target);
    Text folder = {0};
    text_append(&folder, "%.*s.", folder_length(target), target);
    bool can_link_later = access("/proc/self/fd", X_OK) == 0;
    int descriptor =
        can_link_later ? open(text_string(&folder), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666) : -1;
    text_free(&folder);
    return descriptor >= 0 ? descriptor : open_named(file);
}

/* Such as /dev/stdout redirected to a file, which must be added to and not replaced. */
static int standard_stream_of(const struct stat *status) {
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++) {
        struct stat other;
        if (fstat(descriptor, &other) == 0 && other.st_dev == status->st_dev &&
            other.st_ino == status->st_ino)
            return descriptor;
    }
    return -1;
}

static int open_descriptor(OutputFile *file, const char *path) {
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (!exists && (errno != ENOENT || !*path))
        return -1;
    if (exists && standard_stream_of(&status) >= 0)
        return fcntl(standard_stream_of(&status), F_DUPFD_CLOEXEC, 0);
    if (exists && !S_ISREG(status.st_mode))
        return open(path, O_WRONLY | O_CLOEXEC);
    if (exists && access(path, W_OK) != 0)
        return -1;
    text_append(&file->target, "%s", path);
    follow_links(&file->target);
    int descriptor = open_temporary(file);
    if (descriptor >= 0 && exists)
        (void)fchmod(descriptor, status.st_mode & 0777);
    return descriptor;
}

static bool fail(OutputFile *file, int number, Error *error) {
    error_set(error, "cannot write the file: %s", strerror(number));
    error_locate(error, text_string(&file->path), 0, 0);
    if (number == EEXIST)
        error_remedy(error, "choose another name");
    else if (number == ENOENT)
        error_remedy(error, "create its folder first, or choose another path");
    else if (number == EISDIR)
        error_remedy(error, "name a file inside the folder");
    else if (number == ENOSPC || number == EDQUOT)
        error_remedy(error, "free some space, or choose another disk");
    output_file_discard(file);
    return false;
}

static OutputFile *open_file(const char *path, bool must_be_new, Error *error) {
    OutputFile *file = allocate(1, sizeof *file);
    text_append(&file->path, "%s", path);
    file->must_be_new = must_be_new;
    struct stat status;
    if (must_be_new && lstat(path, &status) == 0) {
        fail(file, EEXIST, error);
        return NULL;
    }
    int descriptor = open_descriptor(file, path);
    if (descriptor < 0) {
        fail(file, errno, error);
        return NULL;
    }
    file->stream = fdopen(descriptor, "w");
    if (!file->stream)
        out_of_memory();
    return file;
}

OutputFile *output_file_open(const char *path, Error *error) {
    return open_file(path, false, error);
}

OutputFile *output_file_open_new(const char *path, Error *error) {
    return open_file(path, true, error);
}

FILE *output_file_stream(OutputFile *file) {
    return file->stream;
}

static bool rename_to_target(const OutputFile *file) {
    const char *from = text_string(&file->temporary);
    const char *to = text_string(&file->target);
    if (file->must_be_new && renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return true;
    /* Network file systems lack that flag. */
    return (!file->must_be_new || errno != EEXIST) && rename(from, to) == 0;
}

/* No signal may come while the file has a temporary name that no janitor knows. */
static bool put_in_place(OutputFile *file) {
    int descriptor = fileno(file->stream);
    if (fsync(descriptor) != 0 && errno != EINVAL)
        return false;
    sigset_t before = signals_block_all();
    bool is_in_place = (file->janitor || give_name(file, descriptor)) && rename_to_target(file);
    int cause = errno;
    if (!is_in_place && file->temporary.length)
        (void)unlink(text_string(&file->temporary));
    signals_restore(&before);
    errno = cause;
    return is_in_place;
}

bool output_file_commit(OutputFile *file, Error *error) {
    /* After an earlier failure, errno usually still holds its cause. */
    if (fflush(file->stream) != 0 || ferror(file->stream))
        return fail(file, errno ? errno : EIO, error);
    if (file->target.length && !put_in_place(file))
        return fail(file, errno, error);
    output_file_discard(file);
    return true;
}

void output_file_discard(OutputFile *file) {
    if (file->stream)
        (void)fclose(file->stream);
    janitor_finish(file->janitor);
    text_free(&file->path);
    text_free(&file->target);
    text_free(&file->temporary);
    free(file);
}
