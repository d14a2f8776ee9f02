/* The trials that need no CUDA. */
#include "base/memory.h"
#include "base/paths.h"
#include "base/process.h"
#include "cli/doctor_part.h"
#include "cli/files.h"
#include "cli/samples.h"
#include "program/bundled.h"
#include "program/compiler.h"
#include "sim/explore/mpi/module.h"
#include "sim/timing/platform.h"
#include "viz/render.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define SAMPLE SAMPLES_FOLDER "/ddp-2"
#define OPEN_MPI "Open MPI (Debian: libopenmpi-dev and openmpi-bin)"

bool try_files(Trial *trial, Error *error) {
    static const char *const needed[] = {"include/crosstalk/protocol.h",
                                         "protocols",
                                         STARTER_FILE,
                                         "scenarios/hazards",
                                         "scenarios/platforms",
                                         "scenarios/lessons",
                                         "gpu_backend/device",
                                         (SAMPLE)};
    Pool *pool = &trial->pool;
    for (size_t i = 0; i < COUNT_OF(needed); i++) {
        const char *path = resource_path(pool, needed[i]);
        if (access(path, R_OK) != 0) {
            error_unavailable(error, "cannot read '%s': %s", path, strerror(errno));
            return error_remedy(error, "install Crosstalk again; move its whole prefix, or link to "
                                       "the executable, but do not copy that alone");
        }
    }
    BundledList protocols = {0};
    Strings lessons = {0};
    bundled_list(pool, &protocols);
    list_folder(pool, resource_path(pool, "scenarios/lessons"), &lessons);
    text_append(&trial->found, "%zu protocols, %d platforms, %zu lessons and the samples, in %s",
                protocols.count, platform_presets(pool).count, lessons.count,
                resource_path(pool, "."));
    VECTOR_FREE(&lessons);
    VECTOR_FREE(&protocols);
    return true;
}

static bool holds_code(int file, const char *folder, Error *error) {
    if (file < 0 || write(file, "", 1) != 1)
        return error_set(error, "cannot write in '%s': %s", folder, strerror(errno));
    void *code = mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, file, 0);
    if (code == MAP_FAILED)
        return error_set(error, "code cannot be loaded from '%s', which may be mounted noexec: %s",
                         folder, strerror(errno));
    (void)munmap(code, 1);
    return true;
}

bool try_cache(Trial *trial, Error *error) {
    const char *folder = cache_folder(&trial->pool, ".", error);
    if (!folder)
        return false;
    const char *path = path_in(&trial->pool, trial->scratch ? trial->scratch : folder, "code");
    int file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool works = holds_code(file, folder, error);
    if (file >= 0) {
        (void)close(file);
        (void)unlink(path);
    }
    if (works && !trial->scratch)
        works = error_set(error, "cannot make a folder in '%s'", folder);
    text_append(&trial->found, "%s", folder);
    return works || error_remedy(error, "set CROSSTALK_CACHE to another folder");
}

bool try_compiler(Trial *trial, Error *error) {
    const char *safe[] = {"check", trial_starter(trial), NULL};
    const char *broken[] = {"check", trial_starter(trial), "-p", "variant=broken", NULL};
    Compiler compiler;
    if (!compiler_find(&trial->pool, &compiler, error))
        return false;
    if (!trial_command(trial, safe, VERDICT_VERIFIED, error) ||
        !trial_command(trial, broken, VERDICT_HAZARD, error))
        return !error->unavailable &&
               error_remedy(error, "install gcc and the C library's headers (Debian: gcc and "
                                   "libc6-dev), or name another compiler in CROSSTALK_CC");
    const char *version =
        trial_program(trial, (const char *[]){compiler.path, "--version", NULL}, error);
    if (version)
        text_append(&trial->found, "%s: %.*s", compiler.path, (int)strcspn(version, "\n"), version);
    return version != NULL;
}

bool try_simgrid(Trial *trial, Error *error) {
    const char *words[] = {"sim", resource_path(&trial->pool, SAMPLE), NULL};
    if (!trial_command(trial, words, VERDICT_NO_HAZARD_SEEN, error))
        return false;
    text_append(&trial->found, "%s", trial_library_file(trial, "libsimgrid"));
    return true;
}

bool try_graphviz(Trial *trial, Error *error) {
    /* Each layout and each format is a plugin of its own. */
    static const char wait_graph[] = "digraph { layout=dot; a -> b }";
    static const char lanes[] = "digraph { layout=nop2; a [pos=\"0,0\"] }";
    FILE *nowhere = fopen("/dev/null", "we");
    if (!nowhere)
        return error_set(error, "cannot open /dev/null: %s", strerror(errno));
    bool works =
        render_dot(wait_graph, "svg", nowhere, error) && render_dot(lanes, "png", nowhere, error);
    (void)fclose(nowhere);
    text_append(&trial->found, "%s", trial_library_file(trial, "libgvc"));
    return works;
}

enum { MPI_RANKS = 2 };

/* A killed mpirun leaves its files. They need a local disk, which the cache may not be on. */
static void take_in_mpi_files(Trial *trial) {
    trial->janitor = janitor_start(path_in(&trial->pool, temporary_folder(), "crosstalk-"));
    const char *path = janitor_path(trial->janitor);
    if (mkdir(path, S_IRWXU) != 0)
        return;
    (void)setenv("TMPDIR", path, 1);
    (void)setenv("OMPI_MCA_btl_vader_backing_directory", path, 1);
}

/* A search by two ranks, on this host even inside a batch job. Null on failure. */
static const char *const *mpi_job(Trial *trial, Error *error) {
    Pool *pool = &trial->pool;
    const char *mpirun = process_find(pool, "mpirun");
    if (!mpirun) {
        error_unavailable(error, "there is no mpirun in PATH");
        error_remedy(error, "install Open MPI (Debian: openmpi-bin), or load its module");
        return NULL;
    }
    take_in_mpi_files(trial);
    (void)unsetenv("CROSSTALK_MPI");
    (void)setenv("OMPI_ALLOW_RUN_AS_ROOT", "1", 1);
    (void)setenv("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1", 1);
    const char *job[] = {mpirun,
                         "-host",
                         "localhost:2",
                         "--bind-to",
                         "none",
                         "-n",
                         "2",
                         executable_path(pool),
                         "check",
                         "--json",
                         trial_starter(trial),
                         NULL};
    return memcpy(pool_allocate(pool, 1, sizeof job), job, sizeof job);
}

bool try_mpi(Trial *trial, Error *error) {
    static const char verified[] = "\"verdict\":\"verified\"";
    const char *const *job =
        trial_module(trial, MPI_MODULE_FILE, OPEN_MPI, error) ? mpi_job(trial, error) : NULL;
    if (!job)
        return false;
    const char *output = trial_program(trial, job, error);
    const char *answer = output ? strstr(output, verified) : NULL;
    if (answer && !strstr(answer + 1, verified)) {
        text_append(&trial->found, "%s ran one search on %d ranks%s", job[0], MPI_RANKS,
                    geteuid() == 0 ? "; as root, give it --allow-run-as-root" : "");
        return true;
    }
    if (output)
        error_set(error, "the ranks that %s started did not search together", job[0]);
    return error_remedy(error, "put the mpirun of the MPI that Crosstalk was built with first in "
                               "PATH, and see that it can start a job on this host");
}

bool try_mpi_recorder(Trial *trial, Error *error) {
    const char *const *job =
        trial_module(trial, "libcrosstalk-mpi.so", OPEN_MPI, error) ? mpi_job(trial, error) : NULL;
    RecordingSummary summary = {0};
    if (!job || !trial_recording(trial, job, &summary, error))
        return false;
    text_append(&trial->found, "recorded the calls of %d ranks", MPI_RANKS);
    if (summary.with_mpi == MPI_RANKS && summary.calls > 0)
        return true;
    error_set(error, "a job of %d ranks ran, but its MPI calls were not recorded", MPI_RANKS);
    return error_remedy(error, "build Crosstalk against the Open MPI that mpirun belongs to");
}

bool try_nccl_recorder(Trial *trial, Error *error) {
    const char *path = trial_module(trial, "libcrosstalk-nccl.so", "nothing more", error);
    if (!path)
        return error_remedy(error, "install Crosstalk again");
    void *plugin = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!plugin || !dlsym(plugin, "ncclProfiler_v3")) {
        error_set(error, "cannot load the NCCL recorder: %s", dlerror());
        return error_remedy(error, "install Crosstalk again");
    }
    text_append(&trial->found, "the plugin loads; a program brings its own NCCL, 2.26 or later");
    return true;
}
