#include "sim/timing/perturb.h"

#include "base/memory.h"
#include "base/paths.h"
#include "base/suggest.h"
#include "sim/timing/price.h"

static bool is_named(const char *name, const char *wanted) {
    return name && strcmp(name, wanted) == 0;
}

static void note_name(Perturbation *perturbation, const char *name) {
    for (size_t i = 0; name && i < perturbation->names.count; i++)
        if (strcmp(perturbation->names.items[i], name) == 0)
            return;
    if (name)
        VECTOR_PUSH(&perturbation->names, name);
}

static bool is_kernel(const Perturbation *perturbation, const char *name) {
    const Program *program = machine_program(perturbation->machine);
    for (size_t i = 0; i < program->kernels.count; i++)
        if (is_named(program->kernels.items[i]->name, name))
            return true;
    return false;
}

bool perturbation_open(Perturbation *perturbation, const WhatIf *what_if, Machine *machine,
                       uint64_t seed, Error *error) {
    const Program *program = machine_program(machine);
    *perturbation =
        (Perturbation){.what_if = what_if,
                       .machine = machine,
                       .seed = seed,
                       .delays_applied = allocate(what_if->delays.count, sizeof(bool)),
                       .code_delays_applied = allocate(what_if->code_delays.count, sizeof(bool)),
                       .kernels_applied = allocate(what_if->kernels.count, sizeof(bool)),
                       .rank_speeds_applied = allocate(what_if->rank_speeds.count, sizeof(bool))};
    for (size_t i = 0; i < program->kernels.count; i++)
        note_name(perturbation, program->kernels.items[i]->name);
    if (!what_if->ranks)
        return what_if_fits_ranks(what_if, program->ranks, error);
    error_set(error, "the what-if 'ranks' scales traces, and a protocol has a parameter for that");
    return error_remedy(error, "write -p ranks=%d", what_if->ranks);
}

void perturbation_close(Perturbation *perturbation) {
    free(perturbation->delays_applied);
    free(perturbation->code_delays_applied);
    free(perturbation->kernels_applied);
    free(perturbation->rank_speeds_applied);
    VECTOR_FREE(&perturbation->last_lines);
    VECTOR_FREE(&perturbation->names);
}

/* Whether a host's step hands work to the GPU or reaches another rank. */
static bool reaches_out(const Offer *offer) {
    Operation op = offer_subject(offer);
    return operation_is_launch(op) || op == OP_GRAPH_LAUNCH || op == OP_ENQUEUE ||
           operation_is_post(op) || operation_is_point_to_point(op) ||
           operation_is_collective(op) || offer->from_rank != offer->to_rank;
}

static double pause_of_rank(Perturbation *perturbation, const Offer *offer) {
    const WhatIf *what_if = perturbation->what_if;
    for (size_t i = 0; i < what_if->delays.count; i++) {
        if (perturbation->delays_applied[i] || what_if->delays.items[i].rank != offer->agent.rank ||
            offer->agent.kind != AGENT_HOST || !reaches_out(offer))
            continue;
        perturbation->delays_applied[i] = true;
        return what_if->delays.items[i].delay_s;
    }
    return 0;
}

/* Whether the agent comes to this line from another. A stream only carries its host's lines. */
static bool enters_line(Perturbation *perturbation, ActorId actor, const Event *event) {
    while (perturbation->last_lines.count <= actor)
        VECTOR_PUSH(&perturbation->last_lines, (SourceLine){0});
    SourceLine *last = &perturbation->last_lines.items[actor];
    bool is_own =
        event->agent.kind != AGENT_STREAM && event->op != OP_START && event->op != OP_EXIT;
    bool is_new = is_own && event->line.file && !lines_equal(*last, event->line);
    *last = is_own ? event->line : (SourceLine){0};
    return is_new;
}

static bool delay_applies(const Perturbation *perturbation, const CodeDelay *delay,
                          const Event *event, bool is_new_line) {
    if (delay->rank != EVERY_RANK && delay->rank != event->agent.rank)
        return false;
    if (delay->line)
        return is_new_line && event->line.line == delay->line &&
               is_named(file_name_of(event->line.file), file_name_of(delay->name));
    if (event->op == OP_KERNEL_BEGIN)
        return is_named(event->text, delay->name);
    return is_new_line && is_named(event->line.function, delay->name) &&
           !is_kernel(perturbation, delay->name);
}

static double pause_of_code(Perturbation *perturbation, ActorId actor) {
    const WhatIf *what_if = perturbation->what_if;
    Event event;
    const char *kernel;
    if (!machine_peek(perturbation->machine, actor, &event, &kernel))
        return 0;
    bool is_new_line = enters_line(perturbation, actor, &event);
    if (is_new_line)
        note_name(perturbation, event.line.function);
    double pause_s = 0;
    for (size_t i = 0; i < what_if->code_delays.count; i++) {
        if (!delay_applies(perturbation, &what_if->code_delays.items[i], &event, is_new_line))
            continue;
        perturbation->code_delays_applied[i] = true;
        pause_s += what_if->code_delays.items[i].delay_s;
    }
    return pause_s;
}

double perturb_pause(Perturbation *perturbation, ActorId actor, const Offer *offer) {
    if (what_if_is_empty(perturbation->what_if) || operation_is_engine(offer->op))
        return 0;
    return pause_of_rank(perturbation, offer) +
           (perturbation->what_if->code_delays.count ? pause_of_code(perturbation, actor) : 0);
}

static double speed_of_code(Perturbation *perturbation, ActorId actor) {
    const WhatIf *what_if = perturbation->what_if;
    Event event;
    const char *kernel;
    double speed = 1;
    if (!what_if->kernels.count || !machine_peek(perturbation->machine, actor, &event, &kernel))
        return speed;
    note_name(perturbation, event.line.function);
    for (size_t i = 0; i < what_if->kernels.count; i++) {
        const KernelSpeed *change = &what_if->kernels.items[i];
        if (!is_named(kernel, change->name) && !is_named(event.line.function, change->name))
            continue;
        perturbation->kernels_applied[i] = true;
        speed *= change->factor;
    }
    return speed;
}

static double speed_of(Perturbation *perturbation, ActorId actor, int32_t rank) {
    const WhatIf *what_if = perturbation->what_if;
    perturbation->saw_work = true;
    for (size_t i = 0; i < what_if->rank_speeds.count; i++)
        perturbation->rank_speeds_applied[i] |= what_if->rank_speeds.items[i].rank == rank;
    return what_if_speed_of_rank(what_if, rank) * speed_of_code(perturbation, actor);
}

/* The same for one step of one agent in any schedule, so that runs with one seed compare. */
static uint64_t jitter_key(const Offer *offer) {
    uint64_t words[] = {key_of_bytes(&offer->agent, sizeof offer->agent).low, offer->call,
                        offer->op};
    return key_of_bytes(words, sizeof words).low;
}

double perturb_delay(Perturbation *perturbation, ActorId actor, const Offer *offer, double delay_s,
                     double work_s) {
    const WhatIf *what_if = perturbation->what_if;
    if (what_if_is_empty(what_if))
        return delay_s;
    if (work_s > 0)
        delay_s = delay_s - work_s + work_s / speed_of(perturbation, actor, offer->agent.rank);
    if (offer->op == OP_QUIET) /* it waits for an acknowledgement */
        delay_s = what_if_latency(what_if, delay_s, delay_s > 0);
    if (what_if->jitter > 0)
        delay_s *= what_if_jitter(what_if, perturbation->seed, jitter_key(offer));
    return delay_s;
}

void perturb_note_collective(Perturbation *perturbation, const Collective *collective) {
    Algorithm wanted = perturbation->what_if->algorithm;
    perturbation->saw_collective = true;
    perturbation->algorithm_applied |=
        wanted == ALGORITHM_AUTO || nearest_algorithm(collective->kind, wanted) == wanted;
}

static bool refuse_name(const Perturbation *perturbation, const char *name, Error *error) {
    return error_suggest(error, name, perturbation->names.items, perturbation->names.count);
}

static bool refuse_code_delay(const Perturbation *perturbation, const CodeDelay *delay,
                              Error *error) {
    if (delay->line)
        error_set(error, "there is no step to delay at %s:%d", delay->name, delay->line);
    else
        error_set(error, "there is no kernel or function '%s' to delay", delay->name);
    if (delay->rank != EVERY_RANK)
        text_append(&error->cause, " on rank %d", delay->rank);
    if (!delay->line)
        return refuse_name(perturbation, delay->name, error);
    return error_remedy(error, "name a line of %s that runs, and uses a buffer or makes a ct_ call",
                        file_name_of(machine_program(perturbation->machine)->path));
}

static bool speeds_were_applied(const Perturbation *perturbation, Error *error) {
    const WhatIf *what_if = perturbation->what_if;
    if (what_if->compute_factor > 0 && !perturbation->saw_work)
        return error_set(error, "the protocol has no compute to speed up or slow down");
    for (size_t i = 0; i < what_if->rank_speeds.count; i++)
        if (!perturbation->rank_speeds_applied[i])
            return error_set(error, "rank %d has no compute to speed up or slow down",
                             what_if->rank_speeds.items[i].rank);
    for (size_t i = 0; i < what_if->kernels.count; i++) {
        const char *name = what_if->kernels.items[i].name;
        if (perturbation->kernels_applied[i])
            continue;
        error_set(error, "no kernel or function '%s' computes or uses its rank's memory", name);
        return refuse_name(perturbation, name, error);
    }
    return true;
}

bool perturbation_was_applied(const Perturbation *perturbation, Error *error) {
    const WhatIf *what_if = perturbation->what_if;
    if (what_if->sets_algorithm && !perturbation->saw_collective)
        return error_set(error, "the protocol has no collective, so no algorithm applies");
    if (what_if->sets_algorithm && !perturbation->algorithm_applied) {
        error_set(error, "the protocol has no collective with the algorithm '%s'",
                  name_of(&algorithm_names, what_if->algorithm));
        return error_remedy(error, algorithm_remedy(what_if->algorithm));
    }
    for (size_t i = 0; i < what_if->delays.count; i++)
        if (!perturbation->delays_applied[i])
            return error_set(error, "rank %d has no launch, message or collective to delay",
                             what_if->delays.items[i].rank);
    for (size_t i = 0; i < what_if->code_delays.count; i++)
        if (!perturbation->code_delays_applied[i])
            return refuse_code_delay(perturbation, &what_if->code_delays.items[i], error);
    return speeds_were_applied(perturbation, error);
}
