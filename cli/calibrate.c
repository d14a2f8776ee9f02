#include "cli/calibrate.h"

#include "base/memory.h"
#include "base/output_file.h"
#include "base/paths.h"
#include "cli/files.h"
#include "cli/output_path.h"

static const CalibrationSource *const sources[] = {&gpu_source, &timing_files_source};

static bool has_source(const Invocation *invocation, Error *error) {
    const Options *options = &invocation->options;
    if (!options_have(options, FLAG_GPU) &&
        !options_refuse(options, FLAG_BIT(FLAG_RUNS), "calibrate without --gpu", error))
        return false;
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (sources[i]->is_asked_for(invocation))
            return true;
    error_set(error, "calibrate needs measurements");
    return error_remedy(error, "for example: %s %s", invocation->tool,
                        invocation->command->examples[0].arguments);
}

/* The file of --platform may be the output: that adds to an earlier calibration. */
static bool output_is_fit(const Invocation *invocation, Error *error) {
    const char *path = invocation->options.output;
    if (!path)
        return true;
    if (!is_scenario_name(path)) {
        error_set(error, "-o writes a platform, but '%s' does not end in .yaml", path);
        return error_remedy(error, "choose a name such as cluster.yaml");
    }
    for (size_t i = 0; i < invocation->operands.count; i++)
        if (is_same_file(path, invocation->operands.items[i]))
            return refuse_overwrite(path, NULL, error);
    if (invocation->options.gpu_trace && is_same_file(path, invocation->options.gpu_trace))
        return refuse_overwrite(path, NULL, error);
    return output_path_can_be_written(path, error);
}

static bool fit_sources(const Invocation *invocation, Platform *platform, Report *report,
                        Error *error) {
    Text origin = {0};
    bool is_fitted = true;
    for (size_t i = 0; i < COUNT_OF(sources) && is_fitted; i++) {
        if (!sources[i]->is_asked_for(invocation))
            continue;
        text_append(&origin, "%s", origin.length ? "; " : "");
        is_fitted = sources[i]->fit(invocation, platform, &origin, report, error);
    }
    report->summary = pool_format(&report->pool, "fitted to %s", text_string(&origin));
    if (platform->calibrated_from)
        text_append(&origin, "; %s", platform->calibrated_from);
    platform->calibrated_from = pool_take(&platform->pool, &origin);
    report_assume(report, "What was not measured is as in %s.", platform->name);
    return is_fitted;
}

/* The text report has no control characters, so no line of it can leave its comment. */
static void write_as_comment(const Report *report, FILE *stream) {
    char *text = NULL, *rest = NULL;
    size_t length = 0;
    FILE *memory = open_memstream(&text, &length);
    if (!memory)
        out_of_memory();
    report_print_text(report, memory);
    if (fclose(memory) != 0)
        out_of_memory();
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        (void)fprintf(stream, "# %s\n", line);
    free(text);
}

static bool write_platform(const char *path, Platform *platform, Report *report, Error *error) {
    if (!path) {
        report_note(report, "without -o, nothing was written");
        return true;
    }
    const char *name = file_name_of(path);
    platform->description =
        pool_format(&platform->pool, "%s, fitted to measurements", platform->name);
    platform->name = pool_format(&platform->pool, "%.*s", (int)(strrchr(name, '.') - name), name);
    OutputFile *file = output_file_open(path, error);
    if (!file)
        return false;
    write_as_comment(report, output_file_stream(file));
    platform_write_yaml(platform, output_file_stream(file));
    if (!output_file_commit(file, error))
        return false;
    report_add_text(report, "platform_file", "platform", path);
    return true;
}

static Outcome run(const Invocation *invocation, Report *report) {
    Error error = {0};
    Platform *platform = has_source(invocation, &error) && output_is_fit(invocation, &error)
                             ? platform_load(invocation->options.platform, &error)
                             : NULL;
    if (!platform)
        return command_fail(report, &error);
    report->verdict = VERDICT_NO_HAZARD_SEEN;
    report->is_conversion = true;
    report->deed = "calibrated";
    if (!fit_sources(invocation, platform, report, &error) ||
        !write_platform(invocation->options.output, platform, report, &error))
        report_fail(report, &error);
    platform_free(platform);
    return OUTCOME_REPORT;
}

const Command calibrate_command = {
    .name = "calibrate",
    .operand = "FILE...",
    .takes_many = true,
    .summary = "fit a platform to measurements",
    .description =
        "A FILE is the output of nccl-tests, or a CSV file with a size and a time in each row.\n"
        "Each collective and GPU count gets a table of up to 8 size segments, and its errors.\n"
        "--platform gives the rest; -o writes the result, for `sim --platform`.\n"
        "-p says what a file leaves open: collective, gpus, nodes, time-unit, time-column and\n"
        "size-column. -p segments=N allows fewer segments.\n"
        "--gpu fits the costs of launches, copies, syncs and signals under `gpu --timed`.\n",
    .examples = {{"calibrate all_reduce.log all_gather.log -o cluster.yaml",
                  "from runs of nccl-tests"},
                 {"calibrate times.csv -p gpus=8 -p time-unit=ms --platform dgx-a100 -o a100.yaml",
                  "from your own timings"},
                 {"calibrate --gpu -o gpu.yaml", "from this machine's GPU"}},
    .flags = FLAG_BIT(FLAG_PARAM) | FLAG_BIT(FLAG_PLATFORM) | FLAG_BIT(FLAG_OUTPUT) |
             FLAG_BIT(FLAG_GPU) | FLAG_BIT(FLAG_GPU_TRACE) | FLAG_BIT(FLAG_RUNS),
    .run = run,
};
