option(CROSSTALK_FUZZ "Link the fuzz targets with libFuzzer; scripts/fuzz sets it" OFF)

crosstalk_library(fuzz_targets tests/fuzz USES cli)
set(xml_scanner ${PROJECT_SOURCE_DIR}/sim/timing/simgrid_text.cpp)
target_sources(fuzz_targets PRIVATE inert_xml.cpp ${xml_scanner})

if(CROSSTALK_FUZZ)
  crosstalk_executable(fuzzer SOURCES libfuzzer/entry.c libfuzzer/mutator.c USES fuzz_targets
                       EXPORTS base program traces report machine)
  # Instrumented, its mention of the counters would hide them from libFuzzer.
  set_source_files_properties(libfuzzer/entry.c libfuzzer/mutator.c PROPERTIES
    COMPILE_OPTIONS -fno-sanitize=fuzzer-no-link)
  set_source_files_properties(${xml_scanner} PROPERTIES
    COMPILE_OPTIONS "-O1;-gline-tables-only;-fsanitize=fuzzer-no-link")
  set_property(SOURCE ${PROJECT_SOURCE_DIR}/base/vector.c TARGET_DIRECTORY base APPEND
    PROPERTY COMPILE_DEFINITIONS CROSSTALK_FUZZ)
  # SimGrid's module needs the C++ part of the runtimes.
  set_target_properties(fuzzer PROPERTIES LINKER_LANGUAGE CXX)
  # Clang's static runtimes define two of the machine's hooks too. Protocols need the first of ours.
  set_property(SOURCE ${PROJECT_SOURCE_DIR}/sim/machine/hooks.c TARGET_DIRECTORY machine APPEND
    PROPERTY COMPILE_DEFINITIONS
    __sanitizer_cov_trace_pc=hook_for_blocks __ubsan_handle_out_of_bounds=hook_for_bounds)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer
                      LINKER:--defsym=__sanitizer_cov_trace_pc=hook_for_blocks)
else()
  # So that these are compiled, and linted, without libFuzzer too.
  add_library(fuzzer_entry OBJECT libfuzzer/entry.c libfuzzer/mutator.c)
  target_link_libraries(fuzzer_entry PRIVATE base)
endif()
