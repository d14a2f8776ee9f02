#include "sim/calibrate/collectives.h"

#include "base/memory.h"
#include "base/sort.h"
#include "sim/calibrate/fit.h"

#include <math.h>

enum { MOST_SETUPS = 256 };

static const double POOR_ERROR = 0.1;
static const double LARGE_BYTES = 0x1p25, TELLING_GROWTH = 8;
/* Far from what GPUs do, and passed when a unit is wrong by a factor of 1,000. */
static const double LEAST_LATENCY_S = 500e-9, MOST_LATENCY_S = 5e-3;
static const double LEAST_BANDWIDTH = 50e6, MOST_BANDWIDTH = 20e12;

static const Column columns[] = {
    {"collective", "collective", UNIT_TEXT}, {"gpus", "GPUs", UNIT_COUNT},
    {"nodes", "nodes", UNIT_COUNT},          {"timings", "timings", UNIT_COUNT},
    {"least_bytes", "from", UNIT_BYTES},     {"most_bytes", "to", UNIT_BYTES},
    {"segments", "segments", UNIT_COUNT},    {"mean_error", "mean error", UNIT_SHARE},
    {"worst_error", "worst", UNIT_SHARE},    {"held_out_error", "held out", UNIT_SHARE}};

/* What the timings say of the hardware; 0 where they say nothing. */
typedef struct Evidence {
    int32_t spread_per_node, most_in_one_node;
    double nvlink_bandwidth, bandwidth_of_one_gpu_between_nodes;
    double same_from_two_nodes; /* by an all-reduce, which may overstate it */
} Evidence;

static int compare_setups(Setup left, Setup right) {
    return left.kind != right.kind   ? COMPARE(left.kind, right.kind)
           : left.gpus != right.gpus ? COMPARE(left.gpus, right.gpus)
                                     : COMPARE(left.nodes, right.nodes);
}

static int compare_timings(const void *first, const void *second) {
    const Timing *left = first, *right = second;
    int order = compare_setups(left->setup, right->setup);
    return order                         ? order
           : left->bytes != right->bytes ? COMPARE(left->bytes, right->bytes)
                                         : COMPARE(left->time_s, right->time_s);
}

static size_t setup_length(const Timings *timings, size_t first) {
    size_t end = first + 1;
    while (end < timings->count &&
           compare_setups(timings->items[first].setup, timings->items[end].setup) == 0)
        end++;
    return end - first;
}

static const char *setup_name(Setup setup, Pool *pool) {
    return pool_format(pool, "%s on %d GPU%s", name_of(&collective_kind_names, setup.kind),
                       setup.gpus, setup.gpus == 1 ? "" : "s");
}

/*
 * Whether the size, and not the latency, makes up most of the largest time. Among small sizes a
 * short last segment can be steep by noise alone, so there the time must also have grown.
 */
static bool reaches_bandwidth(const Fit *fit, const Timing *timings, size_t count) {
    const Segment *last = &fit->times.segments[fit->times.segment_count - 1];
    double most_bytes = timings[count - 1].bytes;
    double least_s = collective_times_at(&fit->times, timings[0].bytes);
    return last->per_byte_s * most_bytes > last->base_s &&
           (most_bytes >= LARGE_BYTES ||
            collective_times_at(&fit->times, most_bytes) >= TELLING_GROWTH * least_s);
}

/* The bytes that a ring passes over each link, for one of the size; 0 for other collectives. */
static double ring_share(Setup setup) {
    double others = (setup.gpus - 1.0) / setup.gpus;
    if (setup.kind == COLLECTIVE_ALL_GATHER || setup.kind == COLLECTIVE_REDUCE_SCATTER)
        return others;
    return setup.kind == COLLECTIVE_ALL_REDUCE ? 2 * others : 0;
}

static int32_t per_node_of(const CollectiveTimes *times) {
    return (times->gpus + times->nodes - 1) / times->nodes;
}

/* Of all its tables, so that those of an earlier calibration still apply. */
static void gather_node_sizes(const Platform *platform, Evidence *evidence) {
    for (size_t i = 0; i < platform->collectives.count; i++) {
        const CollectiveTimes *times = &platform->collectives.items[i];
        int32_t *known =
            times->nodes > 1 ? &evidence->spread_per_node : &evidence->most_in_one_node;
        if (times->nodes && per_node_of(times) > *known)
            *known = per_node_of(times);
    }
}

/*
 * Between nodes the GPUs of a node each carry a share of the ring. A tree over two nodes sends
 * about half of what the ring would, and its bus bandwidth can exceed that of the NICs.
 */
static void gather_evidence(const Fit *fit, Setup setup, Evidence *evidence) {
    if (setup.nodes == 0 || fit->times.up_to_bytes > 0 || setup.kind == COLLECTIVE_BARRIER)
        return;
    int32_t per_node = per_node_of(&fit->times);
    double bus = ring_share(setup) / fit->times.segments[fit->times.segment_count - 1].per_byte_s;
    if (setup.nodes == 1)
        evidence->nvlink_bandwidth = fmax(evidence->nvlink_bandwidth, bus);
    else if (setup.nodes == 2 && per_node > 1 && setup.kind == COLLECTIVE_ALL_REDUCE)
        evidence->same_from_two_nodes = fmax(evidence->same_from_two_nodes, bus / per_node);
    else
        evidence->bandwidth_of_one_gpu_between_nodes =
            fmax(evidence->bandwidth_of_one_gpu_between_nodes, bus / per_node);
}

static void set_bandwidth(double *bandwidth, double measured, const char *key, const char *label,
                          Report *report) {
    if (measured == 0)
        return;
    *bandwidth = rounded_to_digits(measured, 4);
    report_add_number(report, key, NULL, UNIT_NUMBER, *bandwidth);
    report_add_text(report, NULL, label, pool_format(&report->pool, "%g GB/s", *bandwidth / 1e9));
}

/* Ranks fill nodes in order, so a node must be as large as in the runs for a table to apply. */
static void apply_evidence(const Evidence *evidence, Platform *platform, Report *report) {
    int32_t per_node =
        evidence->spread_per_node ? evidence->spread_per_node : platform->gpus_per_node;
    per_node = evidence->most_in_one_node > per_node ? evidence->most_in_one_node : per_node;
    if (per_node != platform->gpus_per_node) {
        platform->gpus_per_node = per_node;
        platform->nics_per_node = 0;
        report_add_number(report, "gpus_per_node", "GPUs per node", UNIT_COUNT, per_node);
    }
    double gpus_per_nic = platform->nics_per_node ? (double)per_node / platform->nics_per_node : 1;
    set_bandwidth(&platform->nvlink.bandwidth, evidence->nvlink_bandwidth, "nvlink_bandwidth",
                  "within a node", report);
    if (platform->simgrid_file)
        return;
    double between_nodes = evidence->bandwidth_of_one_gpu_between_nodes;
    if (between_nodes == 0 && evidence->same_from_two_nodes > 0) {
        between_nodes = evidence->same_from_two_nodes;
        report_note(report, "an all-reduce on 2 nodes can show up to twice the NICs' bandwidth, so "
                            "more nodes may be slower than predicted; add an all-gather, or a run "
                            "on more nodes");
    }
    set_bandwidth(&platform->nic.bandwidth, between_nodes * gpus_per_nic, "nic_bandwidth",
                  "each NIC", report);
}

static void add_row(Table *table, const Fit *fit, const Timing *timings, size_t count) {
    const CollectiveTimes *times = &fit->times;
    const double numbers[] = {times->gpus,
                              times->nodes ? (double)times->nodes : NAN,
                              (double)count,
                              timings[0].bytes,
                              timings[count - 1].bytes,
                              times->segment_count,
                              fit->mean_error,
                              fit->worst_error,
                              fit->held_out_error};
    _Static_assert(1 + COUNT_OF(numbers) == COUNT_OF(columns), "a cell for each column");
    table_add_text(table, name_of(&collective_kind_names, times->kind));
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        table_add_number(table, numbers[i]);
}

static const char *describe_errors(const Fit *fit, size_t count, Pool *pool) {
    Text text = {0};
    text_append(&text, "%zu timings, mean error %.1f%%, worst %.1f%%", count, 100 * fit->mean_error,
                100 * fit->worst_error);
    if (!isnan(fit->held_out_error))
        text_append(&text, ", held out %.1f%%", 100 * fit->held_out_error);
    return pool_take(pool, &text);
}

static void note_doubts(const Fit *fit, const Timing *timings, size_t count, Report *report) {
    const char *name = setup_name(timings[0].setup, &report->pool);
    const Timing *least = timings, *most = &timings[count - 1];
    if (fit->held_out_error > POOR_ERROR)
        report_note(report, "%s is noisy or has too few sizes: expect errors of %.0f%%", name,
                    100 * fit->held_out_error);
    if (least->setup.kind == COLLECTIVE_BARRIER)
        return;
    if (fit->times.up_to_bytes > 0)
        report_note(report, "%s is still bound by latency at %s, so larger sizes are a guess", name,
                    cell_text(&report->pool, UNIT_BYTES, (Cell){.number = most->bytes}));
    if (fit->times.segments[0].base_s < least->time_s / 2)
        report_note(report, "%s is already bound by bandwidth at %s, so smaller sizes are a guess",
                    name, cell_text(&report->pool, UNIT_BYTES, (Cell){.number = least->bytes}));
}

/* One GPU exchanges nothing, so its time may be next to none. */
static void note_odd_units(const Timing *timings, size_t count, Report *report) {
    const Timing *least = timings, *most = &timings[count - 1];
    if (least->setup.gpus == 1)
        return;
    const Timing *odd = NULL;
    if (least->time_s < LEAST_LATENCY_S ||
        least->time_s > MOST_LATENCY_S + least->bytes / LEAST_BANDWIDTH)
        odd = least;
    else if (most->bytes / most->time_s > MOST_BANDWIDTH)
        odd = most;
    if (odd)
        report_note(report, "%s takes %s for %s, which is unlike GPUs: check the units",
                    setup_name(odd->setup, &report->pool),
                    cell_text(&report->pool, UNIT_SECONDS, (Cell){.number = odd->time_s}),
                    cell_text(&report->pool, UNIT_BYTES, (Cell){.number = odd->bytes}));
}

static bool can_fit(const Timings *timings, Pool *pool, Error *error) {
    size_t setups = 0;
    for (size_t first = 0, count = 0; first < timings->count; first += count) {
        const Timing *own = &timings->items[first];
        count = setup_length(timings, first);
        if (++setups > MOST_SETUPS)
            return error_set(error, "the timings have more than %d collectives and GPU counts",
                             MOST_SETUPS);
        if (own[0].bytes == own[count - 1].bytes && own->setup.kind != COLLECTIVE_BARRIER) {
            error_set(error, "%s was timed at one size, which cannot tell latency from bandwidth",
                      setup_name(own->setup, pool));
            return error_remedy(error, "time a range, as with nccl-tests' -b 8 -e 8G -f 2");
        }
    }
    return true;
}

bool calibrate_collectives(Platform *platform, Timings *timings, int most_segments, Report *report,
                           Error *error) {
    VECTOR_SORT(timings, compare_timings);
    if (!can_fit(timings, &report->pool, error))
        return false;
    Table *table = report_add_table(report, "fits", "Fits", columns, COUNT_OF(columns));
    table->most_shown = MOST_SETUPS;
    Evidence evidence = {0};
    for (size_t first = 0, count = 0; first < timings->count; first += count) {
        const Timing *own = &timings->items[first];
        count = setup_length(timings, first);
        Fit fit = fit_timings(own, count, most_segments);
        fit.times.origin = describe_errors(&fit, count, &platform->pool);
        if (own->setup.kind != COLLECTIVE_BARRIER && !reaches_bandwidth(&fit, own, count))
            fit.times.up_to_bytes = own[count - 1].bytes;
        platform_put_times(platform, &fit.times);
        add_row(table, &fit, own, count);
        note_odd_units(own, count, report);
        note_doubts(&fit, own, count, report);
        gather_evidence(&fit, own->setup, &evidence);
    }
    gather_node_sizes(platform, &evidence);
    apply_evidence(&evidence, platform, report);
    if (platform->gpus_per_node == 1 || platform->nvlink.bandwidth > 0)
        return true;
    error_set(error,
              "the runs have %d GPUs in a node, and neither they nor the platform %s give "
              "the bandwidth between those",
              platform->gpus_per_node, platform->name);
    return error_remedy(error, "time large sizes within one node, or name a platform with NVLink");
}
