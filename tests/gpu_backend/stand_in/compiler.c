/* NVRTC's interface, over the host's C++ compiler. The image is a shared library. */
#include "base/janitor.h"
#include "base/memory.h"
#include "base/paths.h"
#include "base/process.h"

#include <nvrtc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { ARCHITECTURE = 90 };

struct _nvrtcProgram {
    Pool pool;
    Janitor *janitor;
    const char *folder;
    Text log, image;
};

static bool write_file(nvrtcProgram program, const char *name, const char *content) {
    FILE *file = fopen(pool_format(&program->pool, "%s/%s", program->folder, name), "w");
    if (!file)
        return false;
    bool written = fputs(content, file) >= 0;
    return !fclose(file) && written;
}

static bool read_image(nvrtcProgram program) {
    FILE *file = fopen(pool_format(&program->pool, "%s/image", program->folder), "rb");
    if (!file)
        return false;
    char chunk[4096];
    for (size_t length; (length = fread(chunk, 1, sizeof chunk, file));)
        text_append_bytes(&program->image, chunk, length);
    return !fclose(file);
}

const char *nvrtcGetErrorString(nvrtcResult result) {
    return result == NVRTC_SUCCESS ? "no error" : "the stand-in's compiler failed";
}

nvrtcResult nvrtcVersion(int *major, int *minor) {
    *major = 13;
    *minor = 0;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetNumSupportedArchs(int *numArchs) {
    *numArchs = 1;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetSupportedArchs(int *supportedArchs) {
    supportedArchs[0] = ARCHITECTURE;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram *prog, const char *src, const char *name,
                               int numHeaders, const char *const *headers,
                               const char *const *includeNames) {
    (void)name;
    nvrtcProgram program = *prog = allocate(1, sizeof *program);
    program->janitor =
        janitor_start(pool_format(&program->pool, "%s/crosstalk-stand-in-", temporary_folder()));
    program->folder = janitor_path(program->janitor);
    bool written = !mkdir(program->folder, S_IRWXU) && write_file(program, "source.cu", src);
    for (int i = 0; written && i < numHeaders; i++)
        written = write_file(program, includeNames[i], headers[i]);
    return written ? NVRTC_SUCCESS : NVRTC_ERROR_PROGRAM_CREATION_FAILURE;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram prog, int numOptions, const char *const *options) {
    const char **command = pool_allocate(&prog->pool, (size_t)numOptions + 4, sizeof *command);
    command[0] = STAND_IN_BUILD_SCRIPT;
    command[1] = STAND_IN_COMPILER;
    command[2] = prog->folder;
    memcpy((void *)&command[3], (const void *)options, (size_t)numOptions * sizeof *options);
    ProcessResult result = {0};
    Error error = {0};
    bool ran = process_run(command, &result, &error);
    error_free(&error);
    prog->log = result.output;
    if (!ran)
        return NVRTC_ERROR_INTERNAL_ERROR;
    return !result.status && read_image(prog) ? NVRTC_SUCCESS : NVRTC_ERROR_COMPILATION;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram *prog) {
    nvrtcProgram program = *prog;
    janitor_finish(program->janitor);
    text_free(&program->log);
    text_free(&program->image);
    pool_free(&program->pool);
    free(program);
    *prog = NULL;
    return NVRTC_SUCCESS;
}

static nvrtcResult give_size(const Text *text, size_t *size) {
    *size = text->length + 1;
    return NVRTC_SUCCESS;
}

static nvrtcResult give_bytes(const Text *text, char *bytes) {
    memcpy(bytes, text_string(text), text->length + 1);
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram prog, size_t *logSizeRet) {
    return give_size(&prog->log, logSizeRet);
}

nvrtcResult nvrtcGetProgramLog(nvrtcProgram prog, char *log) {
    return give_bytes(&prog->log, log);
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram prog, size_t *cubinSizeRet) {
    return give_size(&prog->image, cubinSizeRet);
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram prog, char *cubin) {
    return give_bytes(&prog->image, cubin);
}

nvrtcResult nvrtcGetPTXSize(nvrtcProgram prog, size_t *ptxSizeRet) {
    return give_size(&prog->image, ptxSizeRet);
}

nvrtcResult nvrtcGetPTX(nvrtcProgram prog, char *ptx) {
    return give_bytes(&prog->image, ptx);
}
