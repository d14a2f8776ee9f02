#include "base/paths.h"
#include "cli/baseline.h"
#include "cli/capture_work.h"
#include "cli/files.h"
#include "cli/output.h"
#include "cli/sweep.h"
#include "traces/import/import.h"

static void simulate(Job *job) {
    SimulateOptions options = job_simulate_options(job);
    simulate_with_baseline(job->program, &options, job->report,
                           job->options.output ? &job->log : NULL);
    expectation_judge(&job->scenario.expectation, false, job->report);
    output_write(job, ORIGIN_SIM);
}

/* The sweep runs the baselines, since its points share them. */
static void simulate_point(Job *job) {
    SimulateOptions options = job_simulate_options(job);
    simulate_program(job->program, &options, job->report, NULL);
}

static void run_point(const void *job, const Options *options, Report *report) {
    static const JobPlan plan = {.build = BUILD_MODEL, .work = simulate_point};
    job_run_point(job, &plan, options, report);
}

/* Only the points read the traffic, so any trace in its folder counts. */
static bool is_of_traffic(const Job *job, const char *path) {
    const char *traffic = job->options.traffic;
    const char *folder = traffic ? real_path(&job->report->pool, traffic) : NULL;
    const char *file = folder ? real_path(&job->report->pool, path) : NULL;
    return file &&
           (is_same_file(path, traffic) || (path_below(file, folder) && import_recognises(path)));
}

static bool reads(const void *context, const char *path) {
    const Job *job = context;
    return is_same_file(path, job->target.path) || is_same_file(path, job->protocol_path) ||
           is_of_traffic(job, path);
}

/* The protocol is built with its defaults, for the names of its parameters. */
static void sweep(Job *job) {
    Report *report = job->report;
    Program *program = program_load(&(ProgramOptions){.path = job->protocol_path}, &report->error);
    if (!program) {
        report_fail(report, &report->error);
        return;
    }
    int count = (int)program->parameters.count;
    const char **names = pool_allocate(&report->pool, (size_t)count, sizeof *names);
    for (int i = 0; i < count; i++)
        names[i] = pool_copy(&report->pool, program->parameters.items[i].name);
    report->protocol = pool_copy(&report->pool, program->name);
    report->source_hash = pool_copy(&report->pool, program->source_hash);
    program_free(program);
    if (options_have(&job->options, FLAG_FABRIC))
        report->fabric = name_of(&fabric_names, job->options.fabric);
    bool is_as_described = !options_have(&job->invocation->options, FLAG_SWEEP);
    sweep_perform(&(SweepPlan){.invocation = job->invocation,
                               .options = &job->options,
                               .title = is_as_described ? job->scenario.description : NULL,
                               .subject = report->protocol,
                               .expectation = &job->scenario.expectation,
                               .parameters = {names, count},
                               .run = run_point,
                               .reads = reads,
                               .context = job},
                  report);
}

static Outcome run(const Invocation *invocation, Report *report) {
    static const JobPlan plan = {
        .takes = TAKES_PROTOCOL, .build = BUILD_MODEL, .work = simulate, .sweep = sweep};
    if (names_capture(invocation))
        return capture_job_run(invocation, &replay_plan, report);
    return job_run(invocation, &plan, report);
}

const Command sim_command = {
    .name = "sim",
    .operand = "TARGET",
    .needs_operand = true,
    .takes_many = true,
    .summary = "predict times on a simulated cluster",
    .description =
        "TARGET is a bundled protocol's name, a .c file, a scenario (.yaml) or a job's traces.\n"
        "A protocol runs once on SimGrid, with hazard detection on. One run is no proof.\n"
        "Traces are replayed, as by `replay`.\n"
        "A --what-if is shown beside its baseline. Several --sweep run every combination, on -j\n"
        "cores or the ranks of mpirun; -o NAME then writes NAME.csv, NAME.json and NAME.svg.\n",
    .examples = {{"sim finish-counter -p ranks=64", "time per round and bytes moved"},
                 {"sim ps-merge -p ranks=16 --what-if bandwidth=0.5x", "against the baseline"},
                 {"sim ps-merge --sweep ranks=4,8,16 --sweep mode=sync,async -o merge",
                  "a table and a plot"},
                 {"sim my_protocol.c -o timed.jsonl", "keep every event with its time"},
                 {"sim traces/samples/ddp-2 --platform dgx-h100",
                  "a recorded job on another network"}},
    .flags = RUN_FLAGS | SETUP_FLAGS | CAPTURE_FLAGS | FLAG_BIT(FLAG_PLATFORM) | SWEEP_FLAGS |
             FLAG_BIT(FLAG_SEED) | FLAG_BIT(FLAG_MAX_STEPS) | FLAG_BIT(FLAG_PAYLOAD),
    .run = run,
};
