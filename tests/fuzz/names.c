/* What is read from the name of a kernel, a function or a file. */
#include "tests/fuzz/targets.h"
#include "traces/import/cuda_names.h"
#include "traces/import/file_names.h"
#include "traces/import/kernel_names.h"
#include "traces/import/kernel_signature.h"
#include "traces/import/library_code.h"
#include "traces/import/rank_names.h"
#include "traces/import/vocabulary.h"

static void read_as_kernel(Case *input, const char *name) {
    KernelSignature signature = kernel_signature_of(name);
    text_append(&input->said, "role %d, family %d, arguments", kernel_role(name).origin,
                signature.family != NULL);
    for (size_t number = 1; number <= signature.arguments.count + 1; number++)
        text_append(&input->said, " %d", kernel_argument(&signature, number).form);
    kernel_signature_free(&signature);
}

static void read_as_function(const char *name) {
    (void)cuda_call_meaning(name);
    (void)cuda_call_matters(name);
    (void)communication_kind_of(name);
    (void)element_type_named(name);
    (void)is_library_function(name);
    (void)is_twin_of(name, name + strlen(name) / 2);
    (void)is_twin_of(name + strlen(name) / 2, name);
}

static void read_as_file(Case *input, const char *name) {
    (void)is_library_file(name);
    (void)is_python_library(name);
    (void)is_named_like_trace(name, false);
    (void)rank_in_path(name);
    (void)key_of_copies(name);
    (void)key_of_siblings(name);
    if ((size_t)stem_length(name) > strlen(name))
        case_abort(input, "a stem is part of its name");
}

void fuzz_names(Case *input) {
    const char *name = case_string(input);
    read_as_kernel(input, name);
    read_as_function(name);
    read_as_file(input, name);
}
