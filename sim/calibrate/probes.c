#include "sim/calibrate/probes.h"

#include "base/sort.h"
#include "sim/timing/timeline.h"

typedef struct Lap {
    const char *name;
    size_t probe; /* numbered by first appearance */
    double duration_s;
} Lap;

typedef VECTOR(Lap) Laps;

static int compare_laps(const void *left, const void *right) {
    const Lap *first = left, *second = right;
    if (first->probe != second->probe)
        return first->probe < second->probe ? -1 : 1;
    return (first->duration_s > second->duration_s) - (first->duration_s < second->duration_s);
}

static bool is_mark(const Event *event) {
    return event->op == OP_OUTPUT && event->agent.rank == 0 && event->text;
}

static bool ends(const Event *end, const Event *begin) {
    return begin && end->operand % 2 == 1 && begin->operand == end->operand - 1 &&
           strcmp(begin->text, end->text) == 0;
}

static Laps laps_in_log(const EventLog *log) {
    Laps laps = {0};
    Map numbers = {0};
    const Event *last = NULL;
    for (size_t i = 0; i < log->events.count; i++) {
        const Event *event = &log->events.items[i];
        if (!is_mark(event))
            continue;
        if (ends(event, last)) {
            uint64_t *first =
                map_insert(&numbers, key_of_bytes(event->text, strlen(event->text)), NULL);
            if (!*first)
                *first = 1 + laps.count;
            VECTOR_PUSH(&laps, (Lap){event->text, *first, event->time_s - last->time_s});
        }
        last = event;
    }
    map_free(&numbers);
    return laps;
}

/*
 * A protocol adds up many costs, slow ones included, so a median would be too low. The slowest
 * tenth is left out, since one interruption can outweigh all the laps.
 */
static double usual_duration(const Lap *sorted, size_t count) {
    size_t kept = count - count / 10;
    double sum_s = 0;
    for (size_t i = 0; i < kept; i++)
        sum_s += sorted[i].duration_s;
    return sum_s / (double)kept;
}

Probes probes_in_log(const EventLog *log) {
    Laps laps = laps_in_log(log);
    VECTOR_SORT(&laps, compare_laps);
    Probes probes = {0};
    for (size_t first = 0, count = 0; first < laps.count; first += count) {
        const Lap *own = &laps.items[first];
        for (count = 1; first + count < laps.count && own[count].probe == own->probe;)
            count++;
        VECTOR_PUSH(&probes, (Probe){.name = own->name,
                                     .usual_s = usual_duration(own, count),
                                     .least_s = own->duration_s,
                                     .most_s = own[count - 1].duration_s,
                                     .rounds = count});
    }
    VECTOR_FREE(&laps);
    return probes;
}

bool probes_simulate(Machine *machine, const Platform *platform, Probes *probes, Error *error) {
    static const WhatIf no_change = {0};
    Perturbation perturbation = {0};
    Timeline timeline = {0};
    EventLog log = {0};
    Observer observer = {.log = &log};
    TimelineOptions options = {
        .platform = platform, .perturbation = &perturbation, .wants_stamps = true};
    machine_restart(machine, &(MachineOptions){0}, &observer);
    bool has_run = perturbation_open(&perturbation, &no_change, machine, 0, error) &&
                   timeline_run(&timeline, machine, &options, error) &&
                   ((machine_finished(machine) && !machine_halted(machine)) ||
                    error_set(error, "the probes do not finish under `sim`"));
    if (has_run) {
        timeline_stamp(&timeline, &log);
        *probes = probes_in_log(&log);
    }
    perturbation_close(&perturbation);
    timeline_free(&timeline);
    event_log_free(&log);
    return has_run;
}
