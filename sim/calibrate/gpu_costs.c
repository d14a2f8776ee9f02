/*
 * A simulated time is a sum of costs along the critical path, so it is linear in them until that
 * path changes. The fit is therefore Levenberg-Marquardt, with `sim` itself as the function: no
 * probe needs a formula. It takes some 500 executions of a few thousand steps.
 */
#include "sim/calibrate/gpu_costs.h"

#include "base/memory.h"
#include "sim/calibrate/fit.h"
#include "sim/calibrate/least_squares.h"

#include <math.h>
#include <stddef.h>

enum { MOST_ITERATIONS = 16, MOST_STALLS = 2, DAMPINGS = 7, MOST_RANKS = 1024, DIGITS = 4 };

/* A bandwidth is fitted as the time for this many bytes. */
static const double RATE_BYTES = 1e6;
/* Every cost stays above zero, or a polling loop would stop the clock. */
static const double LEAST_S = 1e-9;
/* A cost changes by shares of itself plus this, so that one near zero can recover. */
static const double SMALLEST_SCALE_S = 500e-9;
static const double FIRST_NUDGE = 0.1, LEAST_NUDGE = 0.01;
static const double MOST_DAMPING = 1, DAMPING_RATIO = 3;
static const double LEAST_GAIN = 0.005, SMALLEST_LOSS = 1e-6;
static const double LARGE_ERROR = 0.1, DOUBTFUL_ERROR = 0.25;

typedef struct Unknown {
    const char *key;
    size_t offset;
    bool is_bandwidth;
    double first_guess_s;
} Unknown;

#define TIME(key, microseconds) \
    { #key, offsetof(Platform, key##_s), false, (microseconds)*1e-6 }
#define BANDWIDTH(key, gigabytes) \
    { #key, offsetof(Platform, key), true, 1e-3 / (gigabytes) }

/* The first guesses are orders of magnitude. From further off, the fit finds a worse minimum. */
/* clang-format off */
static const Unknown unknowns[] = {
    TIME(costs.launch, 1), TIME(one_gpu.launch, 10), TIME(one_gpu.dispatch, 5),
    TIME(one_gpu.changeover, 2), TIME(costs.kernel_start, 2), TIME(one_gpu.kernel_end, 2),
    TIME(costs.host_function, 100), TIME(one_gpu.errand, 2), TIME(one_gpu.errand_return, 5),
    TIME(pcie.latency, 5), TIME(one_gpu.upload, 2), TIME(one_gpu.upload_per_mb, 2),
    BANDWIDTH(pcie.bandwidth, 50), BANDWIDTH(one_gpu.duplex_bandwidth, 50),
    TIME(one_gpu.copy_ramp, 2), TIME(one_gpu.device_copy, 10), BANDWIDTH(memory_bandwidth, 2000),
    TIME(one_gpu.host_copy, 1), BANDWIDTH(one_gpu.host_bandwidth, 20), TIME(costs.message, 2),
    TIME(one_gpu.message_leg, 2), TIME(costs.stream_sync, 2), TIME(costs.query, 0.2),
    TIME(costs.enqueue, 1), TIME(costs.host_barrier, 1), TIME(costs.block_barrier, 0.2),
    TIME(costs.grid_barrier, 1), TIME(costs.thread_sync, 0.2), TIME(costs.spawn, 20),
    TIME(one_gpu.thread_start, 50), TIME(one_gpu.host_call, 0.5), TIME(one_gpu.host_atomic, 0.2),
    TIME(one_gpu.warp_call, 2), TIME(one_gpu.address_check, 1), TIME(one_gpu.read, 0.2),
    TIME(one_gpu.pinned_read, 0.5), TIME(costs.atomic, 0.5), TIME(one_gpu.fetch, 0.5),
    TIME(costs.fence, 0.2), TIME(one_gpu.acquire, 0.2), TIME(one_gpu.release, 0.2),
    TIME(one_gpu.system_release, 1), TIME(nvlink.latency, 1), TIME(costs.post, 0.5),
    TIME(one_gpu.put_return, 0.5), TIME(costs.quiet, 0.5), TIME(nic.latency, 0.5),
    BANDWIDTH(nic.bandwidth, 50), TIME(one_gpu.nic_post, 3), TIME(one_gpu.nic_payload, 1),
    TIME(one_gpu.nic_signal, 1),
    TIME(one_gpu.arrival, 2),
};
/* clang-format on */

enum { UNKNOWNS = COUNT_OF(unknowns) };

typedef struct Guess {
    double times_s[UNKNOWNS];
} Guess;

typedef struct Fitter {
    Platform *platform;
    Machine *machine;
    const Probes *measured;
    Guess best;
    double loss;
    /* By probe, as log(simulated / measured): of the best guess, and of the one being tried. */
    double *errors, *trial_errors;
    /* These have a row for each probe, and then one for each unknown. */
    double *weighted_errors;
    double *slopes; /* [row][unknown] */
} Fitter;

static double *value_in(Platform *platform, const Unknown *unknown) {
    return (double *)(void *)((char *)platform + unknown->offset);
}

static void make_one_gpu(Platform *platform) {
    platform->placement = PLACEMENT_ONE_GPU;
    platform->gpus_per_node = MOST_RANKS;
    platform->nics_per_node = 0;
    platform->network = (Switches){.shape = SHAPE_SWITCH};
    platform->simgrid_file = NULL;
    if (platform->nvlink.bandwidth == 0)
        platform->nvlink.bandwidth = platform->memory_bandwidth;
}

/* Rounded only at the end, so that the smallest nudge shows. */
static void apply(Platform *platform, const Guess *guess, bool rounds) {
    for (size_t i = 0; i < UNKNOWNS; i++) {
        double value =
            unknowns[i].is_bandwidth ? RATE_BYTES / guess->times_s[i] : guess->times_s[i];
        *value_in(platform, &unknowns[i]) = rounds ? rounded_to_digits(value, DIGITS) : value;
    }
    platform->loopback_latency_s = platform->nic.latency_s;
}

static bool are_same_probes(const Probes *simulated, const Probes *measured, Error *error) {
    for (size_t i = 0; i < simulated->count; i++) {
        const Probe *probe = i < measured->count ? &measured->items[i] : NULL;
        if (!probe || strcmp(probe->name, simulated->items[i].name) != 0)
            return error_set(error, "the probe '%s' was not measured", simulated->items[i].name);
        if (!(probe->usual_s >= LEAST_S && probe->usual_s <= 1))
            return error_set(error, "the probe '%s' took %g s, which cannot be right", probe->name,
                             probe->usual_s);
    }
    return simulated->count == measured->count ||
           error_set(error, "there is no probe '%s'", measured->items[simulated->count].name);
}

static bool find_errors(const Fitter *fitter, double *errors, Error *error) {
    Probes simulated = {0};
    bool is_found = probes_simulate(fitter->machine, fitter->platform, &simulated, error) &&
                    are_same_probes(&simulated, fitter->measured, error);
    for (size_t i = 0; is_found && i < simulated.count; i++)
        errors[i] = log(simulated.items[i].usual_s / fitter->measured->items[i].usual_s);
    VECTOR_FREE(&simulated);
    return is_found;
}

static bool try_guess(Fitter *fitter, const Guess *guess, Error *error) {
    apply(fitter->platform, guess, false);
    return find_errors(fitter, fitter->trial_errors, error);
}

/*
 * The pseudo-Huber loss is this less 1: square for a small error, and linear for a large one. So a
 * probe that the model cannot follow, or that was disturbed, does not spoil the others' fit.
 */
static double softening(double error) {
    return hypot(1, error / LARGE_ERROR);
}

/* As in iteratively reweighted least squares. */
static double weight_of(double error) {
    return 1 / sqrt(softening(error));
}

static bool keep_if_better(Fitter *fitter, const Guess *guess, Error *error) {
    if (!try_guess(fitter, guess, error))
        return false;
    double loss = 0;
    for (size_t i = 0; i < fitter->measured->count; i++)
        loss += softening(fitter->trial_errors[i]) - 1;
    if (loss < fitter->loss) {
        fitter->best = *guess;
        fitter->loss = loss;
        memcpy(fitter->errors, fitter->trial_errors, fitter->measured->count * sizeof(double));
    }
    return true;
}

static double scale_of(double time_s) {
    return time_s + SMALLEST_SCALE_S;
}

/* `share` may be negative: where two paths are equally long, the slopes differ on either side. */
static bool find_slopes(Fitter *fitter, double share, Error *error) {
    for (size_t k = 0; k < UNKNOWNS; k++) {
        Guess nudged = fitter->best;
        double nudge_s = share * scale_of(nudged.times_s[k]);
        if (nudged.times_s[k] + nudge_s < LEAST_S)
            nudge_s = -nudge_s;
        nudged.times_s[k] += nudge_s;
        if (!try_guess(fitter, &nudged, error))
            return false;
        for (size_t i = 0; i < fitter->measured->count; i++)
            fitter->slopes[i * UNKNOWNS + k] = weight_of(fitter->errors[i]) *
                                               (fitter->trial_errors[i] - fitter->errors[i]) /
                                               nudge_s;
    }
    return true;
}

/* A long step may cross to another critical path, where it does harm. So several are tried. */
static bool take_step(Fitter *fitter, int iteration, Error *error) {
    double share = fmax(LEAST_NUDGE, FIRST_NUDGE / (1 + iteration));
    if (!find_slopes(fitter, iteration % 2 ? -share : share, error))
        return false;
    size_t probes = fitter->measured->count;
    for (size_t i = 0; i < probes; i++)
        fitter->weighted_errors[i] = weight_of(fitter->errors[i]) * fitter->errors[i];
    Guess start = fitter->best;
    for (int i = 0; i < DAMPINGS && i <= iteration + 1; i++) {
        double damping = MOST_DAMPING / pow(DAMPING_RATIO, i);
        /* A further row for each unknown makes its relative change an error. */
        for (size_t k = 0; k < UNKNOWNS; k++)
            fitter->slopes[(probes + k) * UNKNOWNS + k] = damping / scale_of(start.times_s[k]);
        Guess next = start;
        least_squares_improve(
            &(LinearErrors){fitter->slopes, fitter->weighted_errors, probes + UNKNOWNS, UNKNOWNS},
            LEAST_S, next.times_s);
        if (!keep_if_better(fitter, &next, error))
            return false;
    }
    return true;
}

/* Leaves the errors as shares of the measured times. */
static bool fit(Fitter *fitter, Error *error) {
    Guess first;
    for (size_t k = 0; k < UNKNOWNS; k++)
        first.times_s[k] = unknowns[k].first_guess_s;
    if (!keep_if_better(fitter, &first, error))
        return false;
    for (int i = 0, stalls = 0;
         i < MOST_ITERATIONS && stalls < MOST_STALLS && fitter->loss > SMALLEST_LOSS; i++) {
        double before = fitter->loss;
        if (!take_step(fitter, i, error))
            return false;
        stalls = fitter->loss < (1 - LEAST_GAIN) * before ? 0 : stalls + 1;
    }
    apply(fitter->platform, &fitter->best, true);
    if (!find_errors(fitter, fitter->errors, error))
        return false;
    for (size_t i = 0; i < fitter->measured->count; i++)
        fitter->errors[i] = expm1(fitter->errors[i]);
    return true;
}

static void report_costs(Platform *platform, Report *report) {
    static const Column columns[] = {{"key", "key", UNIT_TEXT},
                                     {"time_s", "time", UNIT_SECONDS},
                                     {"bandwidth", "a second", UNIT_BYTES}};
    Table *table = report_add_table(report, "costs", "Costs", columns, COUNT_OF(columns));
    table->most_shown = UNKNOWNS;
    for (const Unknown *unknown = unknowns; unknown < unknowns + UNKNOWNS; unknown++) {
        double value = *value_in(platform, unknown);
        table_add_text(table, unknown->key);
        table_add_number(table, unknown->is_bandwidth ? NAN : value);
        table_add_number(table, unknown->is_bandwidth ? value : NAN);
    }
}

static void report_errors(const Probes *measured, const double *errors, Report *report) {
    static const Column columns[] = {{"probe", "probe", UNIT_TEXT},
                                     {"rounds", NULL, UNIT_COUNT},
                                     {"least_s", NULL, UNIT_SECONDS},
                                     {"most_s", NULL, UNIT_SECONDS},
                                     {"measured_s", "measured", UNIT_SECONDS},
                                     {"fitted_s", "fitted", UNIT_SECONDS},
                                     {"error", "error", UNIT_CHANGE}};
    Table *table = report_add_table(report, "probes", "Probes", columns, COUNT_OF(columns));
    table->most_shown = measured->count;
    double sum = 0;
    size_t worst = 0;
    for (size_t i = 0; i < measured->count; i++) {
        const Probe *probe = &measured->items[i];
        const double numbers[] = {(double)probe->rounds,
                                  probe->least_s,
                                  probe->most_s,
                                  probe->usual_s,
                                  probe->usual_s * (1 + errors[i]),
                                  errors[i]};
        table_add_text(table, pool_copy(&report->pool, probe->name));
        for (size_t k = 0; k < COUNT_OF(numbers); k++)
            table_add_number(table, numbers[k]);
        sum += fabs(errors[i]);
        worst = fabs(errors[i]) > fabs(errors[worst]) ? i : worst;
    }
    report_add_number(report, "mean_probe_error", "mean error", UNIT_SHARE,
                      sum / (double)measured->count);
    report_add_number(report, "worst_probe_error", "worst error", UNIT_SHARE, fabs(errors[worst]));
    if (fabs(errors[worst]) > DOUBTFUL_ERROR)
        report_note(report,
                    "the probe '%s' fits badly; other work on the GPU or on the host's cores can "
                    "cause that",
                    measured->items[worst].name);
}

bool calibrate_gpu_costs(Platform *platform, const Program *program, const Probes *measured,
                         Report *report, Error *error) {
    Machine *machine = machine_create(program, error);
    if (!machine)
        return false;
    make_one_gpu(platform);
    Fitter fitter = {.platform = platform,
                     .machine = machine,
                     .measured = measured,
                     .loss = INFINITY,
                     .errors = allocate(measured->count, sizeof(double)),
                     .trial_errors = allocate(measured->count, sizeof(double)),
                     .weighted_errors = allocate(measured->count + UNKNOWNS, sizeof(double)),
                     .slopes = allocate((measured->count + UNKNOWNS) * UNKNOWNS, sizeof(double))};
    bool is_fitted = fit(&fitter, error);
    if (is_fitted) {
        report_costs(platform, report);
        report_errors(measured, fitter.errors, report);
    }
    free(fitter.slopes);
    free(fitter.weighted_errors);
    free(fitter.trial_errors);
    free(fitter.errors);
    machine_free(machine);
    return is_fitted;
}
