#include "tests/sim/explore/random/compare.h"

#include "base/paths.h"
#include "sim/explore/check.h"
#include "tests/sim/explore/random/oracle.h"
#include "tests/sim/explore/random/walk.h"

#include <inttypes.h>

enum { MOST_STEPS = 8000, WALKS_PER_PROGRAM = 8 };

const Family *family_of(uint64_t seed) {
    static const Family *const ALL[FAMILIES] = {&mixed_warps,   &counters,     &relays,
                                                &litmus_shapes, &host_threads, &host_messages,
                                                &host_streams,  &handovers,    &fan_ins};
    return ALL[seed % FAMILIES];
}

static bool object(Text *reason, const char *disagreement) {
    text_append(reason, "%s\n", disagreement);
    return false;
}

static void note_walk(Tally *tally, const Walk *walk) {
    tally->figures[WALKS]++;
    tally->figures[WALKS_WITH_RACE] += walk->has_race;
    for (size_t i = 0; i < walk->log.events.count; i++) {
        const Event *event = &walk->log.events.items[i];
        tally->has_run[event->op] = true;
        tally->has_enqueued[event->work] |= event->op == OP_ENQUEUE;
    }
}

/* A walk uses no reduction and no fingerprint, so the search must have seen whatever it shows. */
static bool walks_agree(Machine *machine, Random *random, const Behaviour *explored, Tally *tally,
                        Text *reason) {
    bool agrees = true;
    for (int i = 0; agrees && i < WALKS_PER_PROGRAM; i++) {
        Walk walk = {0};
        agrees = walk_agrees(machine, random, &walk, reason);
        if (agrees && !explored->has_hazard && walk.has_hazard)
            agrees = object(reason, "random walk: the search misses a hazard");
        if (agrees && !explored->has_hazard && walk.is_finished &&
            !map_find(&explored->outcomes, outcome_of(machine)))
            agrees = object(reason, "random walk: the search misses an outcome");
        note_walk(tally, &walk);
        event_log_free(&walk.log);
    }
    return agrees;
}

/* Skipping known states trusts the fingerprint, so it is for what is too large without. */
static Behaviour find_truth(Machine *machine, const Family *family, Tally *tally) {
    BruteForce how = {.permutes_hosts = family->interpreter->permutes_hosts,
                      .most_steps = MOST_STEPS};
    Behaviour truth = behaviour_by_brute_force(machine, how);
    if (!truth.is_too_large)
        return truth;
    map_free(&truth.outcomes);
    how.skips_known_states = true;
    truth = behaviour_by_brute_force(machine, how);
    tally->figures[NEEDED_FINGERPRINTS] += !truth.is_too_large;
    return truth;
}

static bool brute_force_agrees(Machine *machine, const Family *family, const Behaviour *explored,
                               Tally *tally, Text *reason) {
    Behaviour truth = find_truth(machine, family, tally);
    tally->figures[truth.is_too_large ? TOO_LARGE : truth.has_hazard ? WITH_HAZARD : CLEAN]++;
    if (!truth.is_too_large && !truth.has_hazard) {
        tally->figures[WITH_SEVERAL_OUTCOMES] += truth.outcomes.count > 1;
        tally->figures[BRUTE_FORCE_EXECUTIONS] += truth.executions;
        tally->figures[EXPLORER_EXECUTIONS] += explored->executions;
    }
    map_free(&truth.outcomes);
    if (truth.is_too_large)
        return true;
    if (truth.parks_wrongly)
        return object(reason, "brute force: a spin loop is parked although it could end");
    if (truth.has_hazard != explored->has_hazard)
        return object(reason, truth.has_hazard ? "brute force: the search misses a hazard"
                                               : "brute force: only the search finds a hazard");
    return truth.has_hazard || key_equal(explored->outcome_sum, truth.outcome_sum) ||
           object(reason, "brute force: the search has another set of outcomes");
}

static bool weak_fences_agree(Machine *machine, const Behaviour *explored, Text *reason) {
    if (!machine_reliances(machine)->uses_sc_fences)
        return true;
    Behaviour weak = behaviour_by_explorer(machine, false);
    bool covers = weak.has_hazard ||
                  (!explored->has_hazard && weak.outcomes.count >= explored->outcomes.count);
    map_free(&weak.outcomes);
    return covers || object(reason, "weak fences: they allow less than ordered ones");
}

/* The whole of `check`, with its shortcuts and its diagnosis. */
static bool verdict_agrees(const Program *program, const Behaviour *explored, Text *reason) {
    Report report = {0};
    EventLog log = {0};
    check_program(program, &(CheckOptions){0}, &report, &log);
    bool is_safe = !explored->has_hazard && explored->outcomes.count == 1;
    bool agrees = report.verdict == (is_safe ? VERDICT_VERIFIED : VERDICT_HAZARD);
    if (!agrees)
        text_append(reason, "verdict: the program is %s, but check says: %s\n",
                    is_safe ? "safe" : "unsafe", report.summary ? report.summary : "nothing");
    report_free(&report);
    event_log_free(&log);
    return agrees;
}

static Program *load(Bench *bench, uint64_t seed, Error *error) {
    Program **loaded = bench->loaded;
    for (uint64_t first = 0; family_of(first)->interpreter != family_of(seed)->interpreter; first++)
        loaded++;
    Pool pool = {0};
    const char *file =
        pool_format(&pool, "tests/sim/explore/protocols/%s", family_of(seed)->interpreter->file);
    if (!*loaded)
        *loaded = program_load(&(ProgramOptions){.path = resource_path(&pool, file)}, error);
    pool_free(&pool);
    return *loaded;
}

static void describe_program(const Family *family, const Program *program, Text *text) {
    static const char *const SENDS[] = {
        [CT_EITHER] = "either", [CT_EAGER] = "eager", [CT_RENDEZVOUS] = "rendezvous"};
    text_append(text, "the program (%s fabric, sends %s%s%s):\n",
                name_of(&fabric_names, program->fabric), SENDS[program->sends],
                program->serial_streams ? ", serial streams" : "",
                program->multiprocessors ? ", one multiprocessor" : "");
    family->interpreter->print(text);
}

/* A refused declaration of symmetry is withdrawn, as its author would. */
static Behaviour explore(Machine *machine, Program *program, Tally *tally) {
    Behaviour explored = behaviour_by_explorer(machine, true);
    tally->figures[USED_SYMMETRY] += explored.used_symmetry;
    if (!explored.is_refused)
        return explored;
    map_free(&explored.outcomes);
    program->symmetric_count = 0;
    return behaviour_by_explorer(machine, true);
}

bool program_agrees(Bench *bench, uint64_t seed, Tally *tally, Text *reason) {
    const Family *family = family_of(seed);
    Random random = {mix_bits(seed)};
    Error error = {0};
    Program *program = load(bench, seed, &error);
    if (program)
        family->write(program, &random);
    Machine *machine = program ? machine_create(program, &error) : NULL;
    if (!machine) {
        text_append(reason, "cannot run %s: %s\n", family->interpreter->file,
                    text_string(&error.cause));
        error_free(&error);
        return false;
    }
    Behaviour explored = explore(machine, program, tally);
    bool agrees = walks_agree(machine, &random, &explored, tally, reason) &&
                  brute_force_agrees(machine, family, &explored, tally, reason) &&
                  weak_fences_agree(machine, &explored, reason);
    machine_free(machine);
    agrees = agrees && verdict_agrees(program, &explored, reason);
    map_free(&explored.outcomes);
    if (!agrees)
        describe_program(family, program, reason);
    return agrees;
}

void bench_free(Bench *bench) {
    for (int i = 0; i < FAMILIES; i++)
        if (bench->loaded[i])
            program_free(bench->loaded[i]);
    *bench = (Bench){0};
}

void tally_describe(const Tally *tally, Text *text) {
    const uint64_t *figures = tally->figures;
    text_append(text,
                "%" PRIu64 " programs: %" PRIu64 " with a hazard, %" PRIu64 " clean (%" PRIu64
                " with several outcomes), %" PRIu64 " too large for brute force\n",
                figures[WITH_HAZARD] + figures[CLEAN] + figures[TOO_LARGE], figures[WITH_HAZARD],
                figures[CLEAN], figures[WITH_SEVERAL_OUTCOMES], figures[TOO_LARGE]);
    text_append(text,
                "%" PRIu64 " were enumerated only by skipping known states; %" PRIu64
                " were searched by symmetry\n",
                figures[NEEDED_FINGERPRINTS], figures[USED_SYMMETRY]);
    text_append(
        text, "%" PRIu64 " executions were held against the naive order, %" PRIu64 " with a race\n",
        figures[WALKS], figures[WALKS_WITH_RACE]);
}
