#include "tests/fuzz/targets.h"

/* An importer is picked by content, so those that share a function differ in their seeds. */
const FuzzTarget fuzz_targets[] = {
    {"arguments", fuzz_arguments},
    {"calibration", fuzz_calibration},
    {"chakra", fuzz_job_files},
    {"checkpoint", fuzz_checkpoint},
    {"compiler", fuzz_compiler_output},
    {"containers", fuzz_containers},
    {"flight", fuzz_job_files},
    {"job", fuzz_job_files},
    {"kineto", fuzz_job_files},
    {"names", fuzz_names},
    {"nccl-log", fuzz_job_files},
    {"nsight", fuzz_nsight},
    {"recording", fuzz_recording},
    {"requests", fuzz_job_files},
    {"simgrid", fuzz_job_files},
    {"trace", fuzz_protocol_trace},
    {"xml", fuzz_xml},
    {"yaml", fuzz_yaml},
    {NULL, NULL},
};
