#include "sim/explore/verdict.h"

#include "base/stopwatch.h"
#include "base/units.h"

SearchLimits limits_of(const CheckOptions *options) {
    return (SearchLimits){.deadline_s =
                              options->time_limit_s > 0 ? seconds_now() + options->time_limit_s : 0,
                          .executions = options->max_executions};
}

const char *counted(Report *report, uint64_t count, const char *noun) {
    Text text = {0};
    format_count(&text, (int64_t)count);
    text_append(&text, " %s%s", noun, count == 1 ? "" : "s");
    return pool_take(&report->pool, &text);
}

void report_search_figures(Report *report, const SearchResult *result) {
    report_add_number(report, "executions", NULL, UNIT_COUNT, (double)result->executions);
    report_add_number(report, "states", NULL, UNIT_COUNT, (double)result->states);
    report_add_number(report, "steps", NULL, UNIT_COUNT, (double)result->steps);
}

static const char *cheaper_form(Operation op) {
    if (op == OP_LOAD)
        return "a loop of loads is a choice, and ct_wait mostly is not";
    if (op == OP_FETCH_ADD)
        return "where its result is unused, ct_add commutes";
    return operation_is_send(op) ? "the protocol's .sends can fix eager or rendezvous" : NULL;
}

static void advise_on_branching(Report *report, const Branching *branching) {
    Text lines = {0};
    for (size_t i = 0; i < branching->line_count; i++)
        text_append(&lines, "%s%d (%s)", i ? ", " : "", branching->lines[i].line.line,
                    name_of(&operation_names, branching->lines[i].op));
    report_note(report, "the search branches at line %s; try smaller parameters, or --sample N",
                text_string(&lines));
    text_free(&lines);
    for (size_t i = 0; i < branching->line_count; i++)
        if (cheaper_form(branching->lines[i].op))
            report_note(report, "line %d: %s", branching->lines[i].line.line,
                        cheaper_form(branching->lines[i].op));
}

void report_clean(Report *report, const CheckOptions *options, const SearchResult *result) {
    const char *executions = counted(report, result->executions, "execution");
    const char *steps = counted(report, result->steps, "step");
    if (options->samples) {
        report->verdict = VERDICT_NO_HAZARD_SEEN;
        report->summary =
            pool_format(&report->pool, "no hazard in %s drawn at random (%s); this is no proof",
                        executions, steps);
        report_add_number(report, "seed", NULL, UNIT_COUNT, (double)options->seed);
        return;
    }
    report->verdict = VERDICT_VERIFIED;
    report->summary =
        pool_format(&report->pool, "every schedule is free of hazards; %s (%s) stood for them all",
                    executions, steps);
}

static const char *cause_of_end(Report *report, SearchEnd end) {
    switch (end) {
    case SEARCH_OUT_OF_TIME:
        return "the time limit";
    case SEARCH_OUT_OF_EXECUTIONS:
        return "the limit on executions";
    case SEARCH_INTERRUPTED:
        return "an interrupt";
    case SEARCH_LOST_HELPER:
        return "the death of a worker";
    default:
        return pool_format(&report->pool, "the memory limit of %d GiB", SEARCH_MOST_GIB);
    }
}

void report_cut_short(Report *report, const CheckOptions *options, const SearchResult *result) {
    report->verdict = VERDICT_INCONCLUSIVE;
    report->summary = pool_format(
        &report->pool, "%s ended the search after %s, %s and %s, with no hazard so far",
        cause_of_end(report, result->end), counted(report, result->executions, "execution"),
        counted(report, result->states, "state"), counted(report, result->steps, "step"));
    if (result->branching.line_count)
        advise_on_branching(report, &result->branching);
    if (!options->checkpoint && result->executions && result->end != SEARCH_OUT_OF_MEMORY)
        report_note(report, "with --checkpoint FILE, the same command would carry on from here");
}

void report_asymmetry(Report *report, const Program *program, const FanIn *fan_in) {
    Error error = {0};
    error_set(&error, "ranks %d and %d are declared symmetric, but send different messages here",
              fan_in->ranks[0], fan_in->ranks[1]);
    error_locate(&error, fan_in->line.file ? fan_in->line.file : program->path, fan_in->line.line,
                 0);
    error_remedy(&error, "give them identical payloads, or leave them out of .symmetric");
    report_fail(report, &error);
}

void note_use_of_symmetry(Report *report, const Program *program, const CheckOptions *options,
                          const SearchResult *result) {
    const FanIn *fan_in = &result->branching.fan_in;
    bool is_too_early = fan_in->kind == FAN_IN_NONE && result->end != SEARCH_EXHAUSTED;
    if (!program->symmetric_count || options->samples || is_too_early)
        return;
    if (fan_in->kind == FAN_IN_NONE)
        report_note(report, "the declared symmetry saved nothing: it helps where a thread can "
                            "ct_recv from any of three or more of those ranks");
    else if (fan_in->kind == FAN_IN_ROTATES)
        report_note(report, "the declared symmetry was checked wherever it was used");
    else
        report_note(
            report, "the declared symmetry did not always help at line %d, because %s",
            fan_in->line.line,
            fan_in->kind == FAN_IN_TELLS_APART
                ? "the receiver keeps or uses the sender's rank, if only in a local variable"
                : "more than receiving happens while those messages wait");
}

static void assume_fabric(Report *report, const Program *program, const Reliances *reliances) {
    report_assume(report, "%s",
                  program->fabric == CT_ORDERED
                      ? "The fabric is ordered: a queue delivers posts in their happens-before "
                        "order, and loses none."
                      : "The fabric is unordered, but loses no post.");
    report_assume(report, "A delivered signal is an atomic release at system scope. To an NVLink "
                          "peer, NVSHMEM's is that only after a fence.");
    if (reliances->source_freed_by_causality)
        report_assume(report,
                      "The source of the put at line %d is reused without ct_quiet. That is safe "
                      "because its delivery is known, but OpenSHMEM does not promise it.",
                      program_line(program, reliances->source_freed_by_causality).line);
}

static void assume_scheduling(Report *report, const Program *program, const Reliances *reliances) {
    if (program->multiprocessors)
        report_assume(report, "A GPU has %d multiprocessors with room for %d warps each.",
                      program->multiprocessors, program->warps_per_multiprocessor);
    else
        report_assume(report, "All blocks of all running kernels are resident.");
    if (reliances->uses_several_streams && !program->serial_streams)
        report_assume(report, "Independent streams and host functions really run side by side; "
                              ".serial_streams checks the opposite.");
    if (reliances->copies_pageable_memory_async)
        report_assume(
            report,
            "An asynchronous copy of pageable memory does not block the host, though CUDA's may.");
    report_assume(report,
                  "A warp acts as one thread, and every agent that can run eventually does.");
    if (reliances->uses_spin_loops)
        report_assume(report, "A loop that polls without changing anything is a wait.");
}

static void assume_cuda(Report *report, const Program *program, const Reliances *reliances) {
    if (reliances->launches_early)
        report_assume(
            report, "A kernel that is launched early can start once its predecessor has triggered, "
                    "and counts as ended only after it, even if it never waits for it.");
    if (reliances->captures)
        report_assume(report, "A capture forbids no call on other streams, as in CUDA's relaxed "
                              "mode; its default mode forbids syncs and queries.");
    if (reliances->exhausts_pool)
        report_assume(
            report,
            "A pool ran out of blocks, so ct_alloc could wait for a freed one where PyTorch takes "
            "new memory. More blocks check the schedules that this rules out.");
    if (!reliances->enqueues_messages || program->serial_streams)
        return;
    if (program->multiprocessors)
        report_assume(report,
                      "An enqueued collective or message fills one multiprocessor while it runs.");
    if (reliances->uses_several_streams)
        report_assume(report, "Collectives and messages on different streams do not wait for each "
                              "other, though NCCL runs those of one communicator in order.");
}

static void assume_messages(Report *report, const Program *program, const Reliances *reliances) {
    static const char *const SENDS[] = {[CT_EITHER] = "may be eager or wait for its receive",
                                        [CT_EAGER] = "is eager",
                                        [CT_RENDEZVOUS] = "waits for its receive"};
    if (reliances->uses_messages)
        report_assume(report,
                      "Every standard send %s, and messages make progress outside MPI calls.",
                      SENDS[program->sends]);
    if (reliances->uses_collectives)
        report_assume(report,
                      "A collective may wait for all of its members, and sums in rank order.");
}

void report_assumptions(Report *report, const Machine *machine) {
    const Program *program = machine_program(machine);
    const Reliances *reliances = machine_reliances(machine);
    report_assume(report, "Bounds: only the parameter values above.");
    report_assume(report, "Memory follows the PTX model, without load buffering: no read returns a "
                          "write that is caused by a later step of the reader.");
    report_assume(report,
                  "A kernel's start acts as a release fence, and its end as an acquire fence.");
    assume_scheduling(report, program, reliances);
    assume_cuda(report, program, reliances);
    if (reliances->uses_fabric)
        assume_fabric(report, program, reliances);
    assume_messages(report, program, reliances);
    for (size_t i = 0; i < program->buffers.count; i++)
        if (program->buffers.items[i].waived)
            report_assume(report,
                          "Races on %s are waived; each access or copy is indivisible and takes "
                          "effect at once: %s",
                          program->buffers.items[i].name, program->buffers.items[i].waived);
}
