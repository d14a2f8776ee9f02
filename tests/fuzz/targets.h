/* The fuzz targets. Each has its inputs in seeds/NAME and regressions/NAME: see docs/fuzzing.md. */
#ifndef TESTS_FUZZ_TARGETS_H
#define TESTS_FUZZ_TARGETS_H

#include "tests/fuzz/case.h"

typedef struct FuzzTarget {
    const char *name;
    RunCase *run;
} FuzzTarget;

/* Ends with one that has no name. */
extern const FuzzTarget fuzz_targets[];

RunCase fuzz_arguments, fuzz_calibration, fuzz_checkpoint, fuzz_compiler_output, fuzz_containers,
    fuzz_job_files, fuzz_names, fuzz_nsight, fuzz_protocol_trace, fuzz_recording, fuzz_xml,
    fuzz_yaml;

#endif
