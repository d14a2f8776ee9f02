#include "gpu_backend/module/compile.h"

#include "base/paths.h"
#include "gpu_backend/module/libraries.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>

typedef VECTOR(const char *) Options;

static bool append_file(Text *source, const char *path, Error *error) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    FILE *file = fopen(path, "rb");
    if (!file)
        return error_set(error, "cannot read %s: %s", path, strerror(errno));
    char chunk[4096];
    size_t length = fread(chunk, 1, strlen(byte_order_mark), file);
    if (length != strlen(byte_order_mark) || memcmp(chunk, byte_order_mark, length) != 0)
        text_append_bytes(source, chunk, length);
    while ((length = fread(chunk, 1, sizeof chunk, file)))
        text_append_bytes(source, chunk, length);
    bool complete = !ferror(file);
    (void)fclose(file);
    return complete || error_set(error, "cannot read %s", path);
}

static void append_line_directive(Text *source, const char *path) {
    text_append(source, "#line 1 \"");
    for (const char *next = path; *next; next++) {
        if (*next == '"' || *next == '\\')
            text_append(source, "\\%c", *next);
        else if (*next == '\n')
            text_append(source, "\\n");
        else
            text_append_bytes(source, next, 1);
    }
    text_append(source, "\"\n");
}

/* The file is pasted in because an #include cannot spell every path. */
static const char *translation_unit(const Program *program, Pool *pool, Error *error) {
    Text source = {0};
    text_append(&source, "#include <runtime.cuh>\nnamespace ct_protocol {\n");
    append_line_directive(&source, program->path);
    bool complete = append_file(&source, program->path, error);
    text_append(&source, "\n\n}\nvoid ct_device::bind_buffers() {\n");
    for (size_t i = 0; i < program->buffers.count; i++)
        text_append(&source, "    ct_device::ct_bind(ct_protocol::%s, %zu);\n",
                    program->buffers.items[i].name, i);
    text_append(&source, "}\n");
    const char *unit = pool_take(pool, &source);
    return complete ? unit : NULL;
}

static const char *operations_header(Pool *pool) {
    Text header = {0};
    text_append(&header, "enum {\n");
    for (int op = 0; op < operation_names.count; op++) {
        text_append(&header, "    OP_");
        for (const char *next = name_of(&operation_names, (unsigned)op); *next; next++)
            text_append(&header, "%c", toupper((unsigned char)*next));
        text_append(&header, ",\n");
    }
    text_append(&header, "};\n");
    return pool_take(pool, &header);
}

/* The newest that NVRTC knows and that is no newer than `wanted`; 0 on failure. */
static int nearest_architecture(int wanted, Pool *pool, Error *error) {
    int count = 0;
    if (!NVRTC_CALL(error, nvrtcGetNumSupportedArchs, &count))
        return 0;
    int *known = pool_allocate(pool, (size_t)count, sizeof *known);
    if (!NVRTC_CALL(error, nvrtcGetSupportedArchs, known))
        return 0;
    int nearest = 0;
    for (int i = 0; i < count; i++)
        if (known[i] <= wanted && known[i] > nearest && known[i] >= OLDEST_ARCHITECTURE)
            nearest = known[i];
    if (!nearest) {
        error_unavailable(error, "this NVRTC cannot build for sm_%d", wanted);
        error_remedy(error, "set CUDA_HOME to a CUDA Toolkit that supports this GPU");
    }
    return nearest;
}

static Options compiler_options(const Program *program, const char *target, Pool *pool) {
    static const char *const fixed[] = {
        "-default-device",    "--fmad=false",      "--std=c++20",
        "--disable-warnings", "--maxrregcount=64", /* so that a block of 32 warps fits */
    };
    static const char *const resources[] = {"include", "gpu_backend/device",
                                            "gpu_backend/device/std", "protocols"};
    Options options = {0};
    for (size_t i = 0; i < sizeof fixed / sizeof *fixed; i++)
        VECTOR_PUSH(&options, fixed[i]);
    VECTOR_PUSH(&options, target);
    for (size_t i = 0; i < sizeof resources / sizeof *resources; i++)
        VECTOR_PUSH(&options, pool_format(pool, "-I%s", resource_path(pool, resources[i])));
    for (size_t i = 0; i < program->defines.count; i++)
        VECTOR_PUSH(&options, program->defines.items[i]);
    return options;
}

/* The compiler's errors start `FILE(LINE): error` or `FILE(LINE): catastrophic error`. */
static void locate_first_error(const char *log, Pool *pool, Error *error) {
    const char *end = strstr(log, "): error");
    if (!end)
        end = strstr(log, "): catastrophic error");
    const char *open = end ? memrchr(log, '(', (size_t)(end - log)) : NULL;
    if (!open)
        return;
    const char *start = open;
    while (start > log && start[-1] != '\n')
        start--;
    error_locate(error, pool_format(pool, "%.*s", (int)(open - start), start),
                 (int)strtol(open + 1, NULL, 10), 0);
}

static void explain_failure(nvrtcProgram unit, Pool *pool, Error *error) {
    size_t size = 0;
    if (!NVRTC_CALL(error, nvrtcGetProgramLogSize, unit, &size))
        return;
    char *log = pool_allocate(pool, size + 1, 1);
    if (!NVRTC_CALL(error, nvrtcGetProgramLog, unit, log))
        return;
    error_set(error, "the protocol does not compile for the GPU");
    error_remedy(error, "keep to the common subset of C and C++, and to the headers in "
                        "docs/gpu.md");
    locate_first_error(log, pool, error);
    text_append(&error->detail, "%s", log);
}

static const void *take_image(nvrtcProgram unit, bool machine_code, Pool *pool, Error *error) {
    size_t size = 0;
    if (machine_code ? !NVRTC_CALL(error, nvrtcGetCUBINSize, unit, &size)
                     : !NVRTC_CALL(error, nvrtcGetPTXSize, unit, &size))
        return NULL;
    char *image = pool_allocate(pool, size + 1, 1);
    bool copied = machine_code ? NVRTC_CALL(error, nvrtcGetCUBIN, unit, image)
                               : NVRTC_CALL(error, nvrtcGetPTX, unit, image);
    return copied ? image : NULL;
}

static bool compile_unit(nvrtcProgram unit, const Program *program, const char *target, Pool *pool,
                         Error *error) {
    Options options = compiler_options(program, target, pool);
    nvrtcResult result = cuda.nvrtcCompileProgram(unit, (int)options.count, options.items);
    VECTOR_FREE(&options);
    if (result == NVRTC_ERROR_COMPILATION) {
        explain_failure(unit, pool, error);
        return false;
    }
    if (result == NVRTC_ERROR_INVALID_OPTION) {
        error_unavailable(error, "this NVRTC is too old");
        return error_remedy(error, "set CUDA_HOME to a CUDA Toolkit of version 12 or newer");
    }
    if (result == NVRTC_ERROR_BUILTIN_OPERATION_FAILURE) {
        error_unavailable(error, "NVRTC cannot load its libnvrtc-builtins.so");
        return error_remedy(error, "add the CUDA Toolkit's library folder to LD_LIBRARY_PATH");
    }
    return compiler_succeeded(result, "nvrtcCompileProgram", error);
}

const void *compile_for_device(const Program *program, int architecture, Pool *pool, Error *error) {
    int nearest = load_compiler(error) ? nearest_architecture(architecture, pool, error) : 0;
    const char *source = nearest ? translation_unit(program, pool, error) : NULL;
    const char *header = operations_header(pool), *header_name = "crosstalk_operations.h";
    nvrtcProgram unit = NULL;
    if (!source || !NVRTC_CALL(error, nvrtcCreateProgram, &unit, source, program->path, 1, &header,
                               &header_name))
        return NULL;
    bool machine_code = nearest == architecture;
    const char *target = pool_format(pool, "-arch=%s_%d", machine_code ? "sm" : "compute", nearest);
    const void *image = compile_unit(unit, program, target, pool, error)
                            ? take_image(unit, machine_code, pool, error)
                            : NULL;
    return NVRTC_CALL(error, nvrtcDestroyProgram, &unit) ? image : NULL;
}
