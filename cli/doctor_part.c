#include "cli/doctor_part.h"

#include "base/paths.h"
#include "base/process.h"
#include "cli/arguments.h"
#include "cli/files.h"
#include "cli/record_environment.h"

#include <errno.h>
#include <link.h>

const PartInfo part_table[PART_COUNT] = {
    [PART_FILES] = {"files", .run = try_files},
    [PART_CACHE] = {"cache", .run = try_cache},
    [PART_COMPILER] = {"compiler", "check protocols", PART_BIT(PART_FILES) | PART_BIT(PART_CACHE),
                       try_compiler},
    [PART_SIMGRID] = {"simgrid", "predict times", PART_BIT(PART_FILES), try_simgrid},
    [PART_GRAPHVIZ] = {"graphviz", "draw SVG and PNG", .run = try_graphviz},
    [PART_MPI] = {"mpi", "spread work over MPI", PART_BIT(PART_COMPILER), try_mpi},
    [PART_DRIVER] = {"driver", .run = try_driver},
    [PART_DEVICES] = {"devices", .needs = PART_BIT(PART_DRIVER), .run = try_devices},
    [PART_NVRTC] = {"nvrtc", "build for a GPU", PART_BIT(PART_COMPILER), try_nvrtc},
    [PART_GPU] = {"gpu", "run on a GPU", PART_BIT(PART_DEVICES) | PART_BIT(PART_NVRTC), try_gpu},
    [PART_CUBLAS] = {"cublas", "multiply with cuBLAS", PART_BIT(PART_GPU), try_cublas},
    [PART_CUPTI] = {"cupti", .run = try_cupti},
    [PART_MPI_RECORDER] = {"mpi-recorder", "record MPI", PART_BIT(PART_MPI), try_mpi_recorder},
    [PART_CUDA_RECORDER] = {"cuda-recorder", "record CUDA",
                            PART_BIT(PART_CACHE) | PART_BIT(PART_DEVICES) | PART_BIT(PART_CUPTI),
                            try_cuda_recorder},
    [PART_NCCL_RECORDER] = {"nccl-recorder", "record NCCL", PART_BIT(PART_DEVICES),
                            try_nccl_recorder},
};

const char *trial_starter(Trial *trial) {
    return resource_path(&trial->pool, STARTER_FILE);
}

static bool has_verdict(Report *report, Verdict expected, Error *error) {
    if (report_has_failed(report))
        return error_take(error, &report->error);
    return report->verdict == expected ||
           error_set(error, "a trial that should give '%s' gave '%s'",
                     name_of(&verdict_names, expected), name_of(&verdict_names, report->verdict));
}

bool trial_command(Trial *trial, const char *const *words, Verdict expected, Error *error) {
    int count = 0;
    while (words[count])
        count++;
    const char **line = pool_allocate(&trial->pool, (size_t)count + 1, sizeof *line);
    line[0] = "crosstalk";
    memcpy(line + 1, words, (size_t)count * sizeof *line);
    Invocation invocation;
    Report report = {.command = words[0]};
    bool works = arguments_parse(count + 1, line, &invocation, error);
    if (works) {
        (void)invocation.command->run(&invocation, &report);
        works = has_verdict(&report, expected, error);
    }
    report_free(&report);
    invocation_free(&invocation);
    return works;
}

const char *trial_program(Trial *trial, const char *const *arguments, Error *error) {
    ProcessResult result;
    if (!process_run(arguments, &result, error))
        return NULL;
    const char *output = pool_take(&trial->pool, &result.output);
    if (result.status == 0)
        return output;
    error_set(error, "%s ended with status %d", arguments[0], result.status);
    text_append(&error->detail, "%s", output);
    return NULL;
}

bool trial_recording(Trial *trial, const char *const *arguments, RecordingSummary *summary,
                     Error *error) {
    char *folder = (char *)pool_format(&trial->pool, "%s/recording-XXXXXX", trial->scratch);
    if (!mkdtemp(folder))
        return error_set(error, "cannot make '%s': %s", folder, strerror(errno));
    RecordEnvironment environment = {0};
    bool works = record_environment_set(&environment, folder, error) &&
                 trial_program(trial, arguments, error) && recording_finish(folder, summary, error);
    record_environment_free(&environment);
    return works;
}

const char *trial_module(Trial *trial, const char *file_name, const char *needs, Error *error) {
    const char *path = module_path(&trial->pool, file_name);
    if (!path) {
        error_unavailable(error, "this build of Crosstalk has no %s", file_name);
        error_remedy(error, "install %s, and build Crosstalk again in a new build folder", needs);
    }
    return path;
}

static int find_library(struct dl_phdr_info *library, size_t size, void *name_in_out) {
    (void)size;
    const char **name = name_in_out;
    if (strncmp(file_name_of(library->dlpi_name), *name, strlen(*name)) != 0)
        return 0;
    *name = library->dlpi_name;
    return 1;
}

const char *trial_library_file(Trial *trial, const char *prefix) {
    const char *name = prefix;
    const char *path =
        dl_iterate_phdr(find_library, (void *)&name) ? real_path(&trial->pool, name) : NULL;
    return path ? path : prefix;
}
