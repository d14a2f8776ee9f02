#include "sim/hazards/findings.h"

#include "base/sort.h"
#include "sim/hazards/reference.h"

enum { MOST_RACES_KEPT = 1 << 16 };

static bool has_lines(const RaceGroup *group, const SourceLine lines[2]) {
    return (lines_equal(group->lines[0], lines[0]) && lines_equal(group->lines[1], lines[1])) ||
           (lines_equal(group->lines[0], lines[1]) && lines_equal(group->lines[1], lines[0]));
}

static RaceGroup *group_between(const Findings *findings, const SourceLine lines[2]) {
    for (size_t i = 0; i < findings->races.count; i++)
        if (has_lines(&findings->races.items[i], lines))
            return &findings->races.items[i];
    return NULL;
}

const RaceGroup *findings_race_between(const Findings *findings, const SourceLine lines[2]) {
    return group_between(findings, lines);
}

const FaultGroup *findings_fault_of_kind(const Findings *findings, FaultKind kind) {
    for (size_t i = 0; i < findings->faults.count; i++)
        if (findings->faults.items[i].first.kind == kind)
            return &findings->faults.items[i];
    return NULL;
}

const FaultGroup *findings_first_damage(const Findings *findings) {
    for (size_t i = 0; i < findings->faults.count; i++) {
        FaultKind kind = findings->faults.items[i].first.kind;
        if (kind != FAULT_LIMIT && kind != FAULT_UNSUPPORTED)
            return &findings->faults.items[i];
    }
    return NULL;
}

static void add_race(Findings *findings, const Fault *fault) {
    SourceLine lines[2] = {program_line(findings->program, fault->earlier.site),
                           fault->attempt.line};
    RaceGroup *group = group_between(findings, lines);
    if (!group) {
        VECTOR_PUSH(&findings->races, (RaceGroup){.lines = {lines[0], lines[1]}});
        group = VECTOR_LAST(&findings->races);
    }
    if (group->occurrences++ < MOST_RACES_KEPT)
        VECTOR_PUSH(&group->races,
                    (Race){fault->earlier, fault->access, fault->place, fault->nothing_written});
}

static void on_fault(void *context, const Fault *fault) {
    Findings *findings = context;
    if (fault->kind == FAULT_RACE) {
        add_race(findings, fault);
        return;
    }
    for (size_t i = 0; i < findings->faults.count; i++) {
        FaultGroup *group = &findings->faults.items[i];
        if (group->first.kind == fault->kind &&
            lines_equal(group->first.attempt.line, fault->attempt.line)) {
            group->occurrences++;
            return;
        }
    }
    VECTOR_PUSH(&findings->faults, (FaultGroup){*fault, 1});
    VECTOR_LAST(&findings->faults)->first.cause = pool_copy(&findings->pool, fault->cause);
}

void findings_begin(Findings *findings, Machine *machine, const MachineOptions *options,
                    EventLog *log) {
    findings_free(findings);
    findings->program = machine_program(machine);
    findings->observer = (Observer){.context = findings, .log = log, .fault = on_fault};
    if (log)
        log->events.count = log->edges.count = 0;
    machine_restart(machine, options, &findings->observer);
}

void findings_end(Findings *findings, Machine *machine) {
    findings->is_finished = machine_finished(machine);
    outputs_copy_sorted(machine, &findings->outputs);
    if (findings->is_finished || machine_halted(machine) || has_possible_step(machine))
        return;
    for (Waiter waiter = {.actor = 1}; waiter.actor < machine_actor_limit(machine); waiter.actor++)
        if (machine_peek(machine, waiter.actor, &waiter.attempt, &waiter.kernel))
            VECTOR_PUSH(&findings->waiters, waiter);
}

void findings_of_schedule(Findings *findings, Machine *machine, const MachineOptions *options,
                          const Schedule *schedule, EventLog *log) {
    findings_begin(findings, machine, options, log);
    for (size_t i = 0; i < schedule->count; i++)
        machine_take(machine, schedule->items[i]);
    findings_end(findings, machine);
}

void findings_free(Findings *findings) {
    for (size_t i = 0; i < findings->races.count; i++)
        VECTOR_FREE(&findings->races.items[i].races);
    VECTOR_FREE(&findings->races);
    VECTOR_FREE(&findings->faults);
    VECTOR_FREE(&findings->waiters);
    VECTOR_FREE(&findings->outputs);
    pool_free(&findings->pool);
}

static int compare_outputs(const void *left, const void *right) {
    return output_order(left, right);
}

void outputs_copy_sorted(const Machine *machine, Outputs *outputs) {
    size_t count = 0;
    const Output *declared = machine_outputs(machine, &count);
    outputs->count = 0;
    for (size_t i = 0; i < count; i++)
        VECTOR_PUSH(outputs, declared[i]);
    VECTOR_SORT(outputs, compare_outputs);
}

bool outputs_differ(const Outputs *left, const Outputs *right, const Output *differing[2]) {
    for (size_t i = 0; i < left->count || i < right->count; i++) {
        const Output *one = i < left->count ? &left->items[i] : NULL;
        const Output *other = i < right->count ? &right->items[i] : NULL;
        int order = one && other ? output_order(one, other) : one ? -1 : 1;
        differing[0] = order <= 0 ? one : NULL;
        differing[1] = order >= 0 ? other : NULL;
        if (order != 0 || one->value != other->value || one->type != other->type)
            return true;
    }
    return false;
}
