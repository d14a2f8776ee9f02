/* `calibrate --gpu`, and `--gpu-trace`, which fits the probes of an earlier run. */
#include "cli/calibrate.h"

#include "base/launcher.h"
#include "base/paths.h"
#include "cli/files.h"
#include "gpu_backend/gpu.h"
#include "sim/calibrate/gpu_costs.h"
#include "traces/trace.h"

#include <inttypes.h>

#define PROBES_FILE "scenarios/probes/gpu_costs.c"

/* Only the last run's times count. The others bring the GPU's clocks up. */
enum { PROBE_RUNS = 3 };

typedef struct Measurement {
    const char *device;
    Probes probes;
    /* One of these two holds the strings. */
    Report run;
    Trace trace;
} Measurement;

static Program *load_probes(BuildKind kind, const char *rounds, Pool *pool, Error *error) {
    Setting setting = {.name = "rounds", .value = rounds};
    return program_load(&(ProgramOptions){.path = resource_path(pool, PROBES_FILE),
                                          .kind = kind,
                                          .settings = &setting,
                                          .setting_count = rounds != NULL},
                        error);
}

static bool has_passed(Report *run, Error *error) {
    if (report_has_failed(run))
        return error_take(error, &run->error);
    if (run->verdict == VERDICT_NO_HAZARD_SEEN)
        return true;
    error_set(error, "the probes failed on the GPU: %s",
              run->hazards.count ? run->hazards.items[0].summary : run->summary);
    return error_remedy(error, "use a GPU and a host that nothing else is using");
}

static bool measure(const Options *given, Measurement *measurement, Pool *pool, Error *error) {
    const char *rounds =
        options_have(given, FLAG_RUNS) ? pool_format(pool, "%" PRIu64, given->runs) : NULL;
    Program *program = load_probes(BUILD_NATIVE, rounds, pool, error);
    if (!program)
        return false;
    GpuOptions options = {.series = {{DELAYS_NONE}, 1},
                          .runs = PROBE_RUNS,
                          .timeout_s = GPU_DEFAULT_TIMEOUT_MS * 1e-3,
                          .is_timed = true};
    EventLog log = {0};
    gpu_run_program(program, &options, &measurement->run, &log);
    measurement->device = report_text(&measurement->run, "device");
    measurement->probes = probes_in_log(&log);
    for (size_t i = 0; i < measurement->probes.count; i++)
        measurement->probes.items[i].name = pool_copy(pool, measurement->probes.items[i].name);
    event_log_free(&log);
    program_free(program);
    return has_passed(&measurement->run, error);
}

static bool recall(const char *path, const Program *model, Measurement *measurement, Error *error) {
    const Trace *trace = &measurement->trace;
    if (!require_file(path, error) || !trace_read(path, &measurement->trace, error))
        return false;
    const char *flaw = NULL;
    if (strcmp(trace->header.source_hash, model->source_hash) != 0)
        flaw = "is not of this release's probes";
    else if (trace->header.origin == ORIGIN_CHECK)
        flaw = "has no times";
    else if (trace->cut_at_line)
        flaw = "is cut short";
    if (flaw) {
        error_set(error, "this trace %s", flaw);
        error_locate(error, path, trace->cut_at_line, 0);
        return error_remedy(error, "record one with `crosstalk gpu %s --timed --runs %d -o FILE`",
                            model->path, PROBE_RUNS);
    }
    measurement->device = trace->header.platform;
    measurement->probes = probes_in_log(&trace->log);
    return true;
}

static bool is_asked_for(const Invocation *invocation) {
    return options_have(&invocation->options, FLAG_GPU) || invocation->options.gpu_trace;
}

static bool flags_fit(const Invocation *invocation, Error *error) {
    const Options *given = &invocation->options;
    if (invocation->operands.count) {
        error_set(error, "one GPU and a cluster's timings do not make one platform");
        return error_remedy(error, "calibrate them in turn, into two files");
    }
    if (!given->gpu_trace && launcher_size() > 1) {
        error_set(error, "the probes need the GPU to themselves");
        return error_remedy(error, "run it without mpirun");
    }
    return options_refuse(given, FLAG_BIT(FLAG_PARAM), "the GPU's probes", error) &&
           (!given->gpu_trace ||
            options_refuse(given, FLAG_BIT(FLAG_GPU), "--gpu-trace, which runs nothing", error));
}

static void describe(const Measurement *measurement, Text *origin, Report *report) {
    const char *device = measurement->device ? measurement->device : "GPU";
    text_append(origin, "%zu probes on the %s", measurement->probes.count, device);
    report_add_text(report, "device", "device", device);
    report_assume(report,
                  "All ranks share this GPU, as under `gpu --timed`. The costs include that "
                  "backend's dispatching and recording, and its NICs are blocks of the GPU.");
    for (size_t i = 0; i < measurement->run.assumptions.count; i++)
        report_assume(report, "%s", measurement->run.assumptions.items[i]);
}

static bool fit_gpu(const Invocation *invocation, Platform *platform, Text *origin, Report *report,
                    Error *error) {
    const Options *given = &invocation->options;
    Program *model =
        flags_fit(invocation, error) ? load_probes(BUILD_MODEL, "1", &report->pool, error) : NULL;
    if (!model)
        return false;
    Measurement measurement = {0};
    platform->eager_bytes = GPU_TIMED_EAGER_BYTES;
    bool is_fitted = (given->gpu_trace ? recall(given->gpu_trace, model, &measurement, error)
                                       : measure(given, &measurement, &report->pool, error)) &&
                     calibrate_gpu_costs(platform, model, &measurement.probes, report, error);
    if (is_fitted)
        describe(&measurement, origin, report);
    else if (given->gpu_trace && !error->file.length && !error->unavailable)
        error_locate(error, given->gpu_trace, 0, 0);
    VECTOR_FREE(&measurement.probes);
    trace_free(&measurement.trace);
    report_free(&measurement.run);
    program_free(model);
    return is_fitted;
}

const CalibrationSource gpu_source = {is_asked_for, fit_gpu};
