#include "gpu_backend/gpu.h"
#include "base/launcher.h"
#include "cli/gpu_processes.h"
#include "cli/gpu_replays.h"
#include "cli/gpu_steering.h"
#include "cli/output.h"
#include "gpu_backend/steering_report.h"

/* The flags that say how to run, and so mean nothing when nothing runs. */
#define HARDWARE_FLAGS                                                        \
    (FLAG_BIT(FLAG_RUNS) | FLAG_BIT(FLAG_DELAYS) | FLAG_BIT(FLAG_MAX_DELAY) | \
     FLAG_BIT(FLAG_TIMEOUT) | FLAG_BIT(FLAG_SEED) | FLAG_BIT(FLAG_TIMED) | FLAG_BIT(FLAG_PAYLOAD))

/* It is the watcher's context. */
typedef struct Observations {
    Rates rates;
    Replays replays;
} Observations;

static void observe(void *context, const GpuRun *run) {
    Observations *observations = context;
    rates_add(&observations->rates, run);
    replays_add(&observations->replays, run);
}

static bool is_counterexample(const Job *job) {
    return job->target.kind == TARGET_TRACE;
}

static SeriesList series_asked_for(const Job *job) {
    const Options *given = &job->options;
    if (options_have(given, FLAG_DELAYS))
        return given->series;
    bool has_no_delays = options_have(given, FLAG_MAX_DELAY) && given->max_delay_s == 0;
    if (is_counterexample(job))
        return (SeriesList){{DELAYS_STEERED, DELAYS_NONE, DELAYS_RANDOM}, has_no_delays ? 2 : 3};
    if (has_no_delays || options_have(given, FLAG_TIMED))
        return (SeriesList){{DELAYS_NONE}, 1};
    return (SeriesList){{DELAYS_RANDOM, DELAYS_NONE, DELAYS_STEERED}, 3};
}

static GpuOptions options_of(const Job *job) {
    const Options *given = &job->options;
    return (GpuOptions){
        .series = series_asked_for(job),
        .runs = options_have(given, FLAG_RUNS) ? given->runs : GPU_DEFAULT_RUNS,
        .seed = given->seed,
        .max_delay_s =
            options_have(given, FLAG_MAX_DELAY) ? given->max_delay_s : GPU_DEFAULT_DELAY_US * 1e-6,
        .timeout_s =
            options_have(given, FLAG_TIMEOUT) ? given->timeout_s : GPU_DEFAULT_TIMEOUT_MS * 1e-3,
        .time_limit_s = given->time_limit_s,
        .compile_only = options_have(given, FLAG_COMPILE_ONLY),
        .is_timed = options_have(given, FLAG_TIMED),
    };
}

/* If nothing else was asked for, the runs are made with random delays instead. */
static void drop_steered_series(SeriesList *series) {
    size_t kept = 0;
    for (size_t i = 0; i < series->count; i++)
        if (series->items[i] != DELAYS_STEERED)
            series->items[kept++] = series->items[i];
    series->count = kept;
    if (!kept)
        *series = (SeriesList){{DELAYS_RANDOM}, 1};
}

static void run_and_observe(Job *job, GpuOptions options, const SteeringJob *steered,
                            Observations *observations) {
    Report *report = job->report;
    const Program *model = observations->replays.model;
    if (steered->why_not)
        drop_steered_series(&options.series);
    options.steering = &steered->steering;
    options.watcher = &(GpuWatcher){observations, observe};
    gpu_run_program(job->program, &options, report, job->options.output ? &job->log : NULL);
    if (report_has_failed(report))
        return;
    report_rates(&observations->rates, &options.series, report);
    if (series_include(&options.series, DELAYS_STEERED)) {
        report_steering(&observations->rates, &steered->steering, model,
                        steered->rehearsal.obstacle, report);
        report_interventions(&steered->steering, model, report);
    } else if (steered->why_not) {
        report_no_steering(steered->why_not, report);
    }
    replays_report(&observations->replays, job);
    expectation_judge(&job->scenario.expectation, false, report);
    output_write(job, ORIGIN_GPU);
}

/* The model only adds to what a protocol's runs show, so they go ahead without it. */
static void run_protocol(Job *job, const GpuOptions *options) {
    if (options->compile_only) {
        gpu_run_program(job->program, options, job->report, NULL);
        return;
    }
    Observations observations = {0};
    SteeringJob steered = {0};
    Program *model = job_load_again(job, BUILD_MODEL, &observations.replays.error);
    observations.replays.model = model;
    if (series_include(&options->series, DELAYS_STEERED) && model)
        steer_by_check(&steered, job, model);
    else if (series_include(&options->series, DELAYS_STEERED))
        steered.why_not = "`check` cannot load the protocol";
    run_and_observe(job, *options, &steered, &observations);
    replays_free(&observations.replays);
    steering_job_free(&steered);
    program_free(model);
}

static void show_plan(Job *job, const GpuOptions *options, const SteeringJob *steered,
                      const Program *model) {
    gpu_run_program(job->program, options, job->report, NULL);
    if (report_has_failed(job->report))
        return;
    report_plan(steered->rehearsal.obstacle, job->report);
    report_interventions(&steered->steering, model, job->report);
}

static bool holds_every_step(const Trace *trace, Error *error) {
    if (trace->header.origin != ORIGIN_GPU)
        return true;
    error_set(error, "this trace is a run of the GPU, not a counterexample");
    error_locate(error, trace->path, 0, 0);
    return error_remedy(error, "`check` it with -o FILE, and give that file to `gpu`");
}

static void run_counterexample(Job *job, const GpuOptions *options) {
    Error error = {0};
    SteeringJob steered = {0};
    Program *model = counterexample_fits_launch(&error) && holds_every_step(&job->trace, &error)
                         ? job_load_again(job, BUILD_MODEL, &error)
                         : NULL;
    Observations observations = {.replays.model = model};
    if (!model || !steer_by_trace(&steered, job, model, &error))
        report_fail(job->report, &error);
    else if (options->compile_only)
        show_plan(job, options, &steered, model);
    else
        run_and_observe(job, *options, &steered, &observations);
    replays_free(&observations.replays);
    steering_job_free(&steered);
    program_free(model);
}

/* The model's replays would take a core from the runs. */
static void run_timed(Job *job, const GpuOptions *options) {
    Report *report = job->report;
    gpu_run_program(job->program, options, report, job->options.output ? &job->log : NULL);
    if (report_has_failed(report))
        return;
    report_assume(report, "Copies, posts and messages moved their declared bytes. Plain and atomic "
                          "accesses moved only their real words.");
    report_assume(report, "A kernel's ct_peer was not checked against the bounds of its buffer.");
    expectation_judge(&job->scenario.expectation, false, report);
    output_write(job, ORIGIN_GPU);
}

static void run_on_gpu(Job *job) {
    GpuOptions options = options_of(job);
    if (launcher_size() > 1 && series_include(&options.series, DELAYS_STEERED) &&
        !options.compile_only) {
        drop_steered_series(&options.series);
        report_note(job->report, "Runs that span processes are not steered.");
    }
    if (is_counterexample(job))
        run_counterexample(job, &options);
    else if (options.is_timed)
        run_timed(job, &options);
    else
        run_protocol(job, &options);
}

static bool timing_flags_fit(const Options *options, Error *error) {
    if (!options_have(options, FLAG_TIMED))
        return options_refuse(options, FLAG_BIT(FLAG_PAYLOAD), "a run without --timed", error);
    if (launcher_size() == 1)
        return options_refuse(options, FLAG_BIT(FLAG_DELAYS) | FLAG_BIT(FLAG_MAX_DELAY),
                              "--timed, which has no delays", error);
    error_set(error, "--timed runs all ranks in one process");
    return error_remedy(error, "run it without mpirun");
}

static Outcome run(const Invocation *invocation, Report *report) {
    static const JobPlan plan = {
        .takes = TAKES_PROTOCOL | TAKES_TRACE, .build = BUILD_NATIVE, .work = run_on_gpu};
    const Options *options = &invocation->options;
    Error error = {0};
    if (options_have(options, FLAG_COMPILE_ONLY) &&
        !options_refuse(options, HARDWARE_FLAGS | FLAG_BIT(FLAG_OUTPUT),
                        "--compile-only, which runs nothing", &error))
        return command_fail(report, &error);
    if (!timing_flags_fit(options, &error))
        return command_fail(report, &error);
    return launcher_rank() ? follow_rank_zero(invocation, report)
                           : job_run(invocation, &plan, report);
}

const Command gpu_command = {
    .name = "gpu",
    .operand = "TARGET",
    .needs_operand = true,
    .summary = "run on a real GPU, with random or steered delays",
    .description =
        "TARGET is a bundled protocol's name, a .c file, a scenario (.yaml) or a trace from "
        "`check`.\n"
        "It is compiled with NVRTC, and its ranks share the GPUs. Without one: exit 4.\n"
        "Under mpirun each process runs one rank, and messages go through MPI.\n"
        "It runs without delays, with random ones, and steered into the counterexample, which\n"
        "for a protocol comes from a short `check`. Each run is held against the model.\n"
        "A DURATION has a unit: 500ns, 20us, 100ms, 2s.\n",
    .examples = {{"gpu finish-counter -p variant=early-notify", "see the race do harm"},
                 {"gpu race.jsonl", "steer the GPU into the order that `check` reported"},
                 {"gpu stream-mpi --timed --payload 4x", "measure it, to compare with `sim`"},
                 {"gpu my_protocol.c --max-delay 0 -o run.jsonl", "record a run for `check`"},
                 {"gpu my_protocol.c --compile-only", "does it build for the device?"}},
    .flags = RUN_FLAGS | SETUP_FLAGS | HARDWARE_FLAGS | FLAG_BIT(FLAG_PROTOCOL) |
             FLAG_BIT(FLAG_COMPILE_ONLY),
    .run = run,
};
