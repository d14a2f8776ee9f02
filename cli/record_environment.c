#include "cli/record_environment.h"

#include "base/map.h"
#include "base/memory.h"
#include "base/paths.h"
#include "cli/files.h"
#include "traces/record/journal/journal.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct RecorderInfo {
    const char *name, *library, *variable, *needs;
} RecorderInfo;

static const RecorderInfo recorders[RECORDER_COUNT] = {
    [RECORDER_MPI] = {"MPI", "libcrosstalk-mpi.so", "LD_PRELOAD", "Open MPI's headers"},
    [RECORDER_CUDA] = {"CUDA", "libcrosstalk-cuda.so", "CUDA_INJECTION64_PATH",
                       "the CUDA Toolkit with CUPTI"},
    [RECORDER_NCCL] = {"NCCL", "libcrosstalk-nccl.so", "NCCL_PROFILER_PLUGIN", "its sources"},
};

/* The loader splits LD_PRELOAD at spaces and colons, and expands what follows a dollar sign. */
static bool suits_loader(const char *path) {
    return path && !strpbrk(path, " :$");
}

static const char *refuse_link(const char *library, Error *error) {
    error_set(error, "LD_PRELOAD cannot hold '%s', and no link to it could be made: %s", library,
              strerror(errno));
    error_remedy(error, "move the tool to a path without spaces, colons and dollar signs");
    return NULL;
}

/* The link is to the library's folder, in which it finds the journal. */
static const char *link_to(RecordEnvironment *environment, const char *library, Error *error) {
    Pool *pool = &environment->pool;
    const char *folder = path_beside(pool, library, ".");
    /* The cache comes first, since other nodes are likelier to share it. */
    const char *home = cache_folder(pool, "recorders", error);
    error_free(error);
    if (!environment->scratch && !suits_loader(home)) {
        environment->scratch = janitor_start("/tmp/crosstalk-");
        if (mkdir(janitor_path(environment->scratch), S_IRWXU) != 0)
            return refuse_link(library, error);
    }
    const char *link =
        environment->scratch
            ? pool_format(pool, "%s/link", janitor_path(environment->scratch))
            : pool_format(pool, "%s/%016" PRIx64, home, key_of_bytes(folder, strlen(folder)).low);
    if (symlink(folder, link) == 0 || (errno == EEXIST && is_same_file(link, folder)))
        return pool_format(pool, "%s/%s", link, file_name_of(library));
    return refuse_link(library, error);
}

static void append_to(Pool *pool, const char *name, char separator, const char *item) {
    const char *old = getenv(name);
    (void)setenv(name, old && *old ? pool_format(pool, "%s%c%s", old, separator, item) : item, 1);
}

static bool preload(RecordEnvironment *environment, const char *library, Error *error) {
    const char *path = suits_loader(library) ? library : link_to(environment, library, error);
    if (!path)
        return false;
    append_to(&environment->pool, "LD_PRELOAD", ':', path);
    /* A program built with AddressSanitizer would refuse to start. */
    if (!environment->has_preloaded)
        append_to(&environment->pool, "ASAN_OPTIONS", ':', "verify_asan_link_order=0");
    environment->has_preloaded = true;
    return true;
}

static void replace(RecordEnvironment *environment, const char *name, const char *library) {
    const char *old = getenv(name);
    if (old && *old && !is_same_file(old, library))
        VECTOR_PUSH(&environment->notes,
                    pool_format(&environment->pool, "%s was set, to %s; the recorder replaced it",
                                name, old));
    (void)setenv(name, library, 1);
}

bool record_environment_set(RecordEnvironment *environment, const char *folder, Error *error) {
    Pool *pool = &environment->pool;
    size_t found = 0;
    for (Recorder recorder = 0; recorder < RECORDER_COUNT; recorder++) {
        const RecorderInfo *info = &recorders[recorder];
        const char *library = module_path(pool, info->library);
        if (!library) {
            VECTOR_PUSH(
                &environment->notes,
                pool_format(
                    pool, "%s calls are not recorded: that recorder was not built, for want of %s",
                    info->name, info->needs));
            continue;
        }
        if (recorder != RECORDER_MPI)
            replace(environment, info->variable, library);
        /* Preloaded, the CUDA recorder can share CUPTI with a profiler in the program. */
        if (recorder != RECORDER_NCCL && !preload(environment, library, error))
            return false;
        found++;
    }
    if (!found) {
        error_unavailable(error, "none of the recorders is beside the tool");
        return error_remedy(error, "build the target `recorders`");
    }
    (void)setenv(JOURNAL_FOLDER_VARIABLE, folder, 1);
    return true;
}

void record_environment_free(RecordEnvironment *environment) {
    janitor_finish(environment->scratch);
    VECTOR_FREE(&environment->notes);
    pool_free(&environment->pool);
}
