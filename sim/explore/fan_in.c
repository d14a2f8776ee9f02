#include "sim/explore/fan_in.h"

#include "base/memory.h"
#include "sim/explore/worker.h"
#include "sim/machine/senders.h"

/* With fewer, the rotations are all the orders. */
enum { FEWEST_SENDERS = 3, LONGEST_TURN = 10000 };

typedef struct Probe {
    Worker *worker;
    Menu *menu;
    AgentName receiver;
    Alternatives senders; /* in order of rank, with their posts' numbers */
    ActorId receive;      /* the next to be matched */
    Key *turns;           /* what the receiver does with its first message, its second, ... */
    bool is_disturbed;    /* by a fault or a new conflict */
} Probe;

static void on_fault(void *context, const Fault *fault) {
    (void)fault;
    ((Probe *)context)->is_disturbed = true;
}

static void on_conflict(void *context, uint64_t object) {
    Probe *probe = context;
    probe->is_disturbed |= !is_contended(probe->menu, object);
}

/* Steps that pass nothing on to anybody, and so commute with the other senders' turns. */
static bool is_private(const Offer *offer, bool by_sender) {
    Operation op = offer->op == OP_ISSUE && offer->work == OP_RECV ? OP_RECV : offer->op;
    if (operation_is_plain(op) || op == OP_COMPUTE || op == OP_RECV)
        return true;
    return by_sender ? op == OP_SEND || op == OP_IRECV || op == OP_REQUEST_WAIT || op == OP_EXIT
                     : op == OP_DELIVER;
}

static Key extend(Key key, const Event *step) {
    uint64_t words[] = {key.high,
                        key.low,
                        step->op,
                        step->place.buffer,
                        step->place.offset,
                        step->place.size,
                        step->source.buffer,
                        step->source.offset};
    return key_of_bytes(words, sizeof words);
}

/* Matches one message, and runs on to the next match. `turn` sums up the receiver's part. */
static bool take_turn(Probe *probe, int32_t sender, Key *turn) {
    Machine *machine = probe->menu->machine;
    machine_take(machine, (Step){probe->receive, sender});
    probe->receive = 0;
    Offer offer;
    size_t steps = 0;
    for (ActorId actor = 0; (actor = machine_next_ready(machine));) {
        machine_offer(machine, actor, &offer);
        bool by_receiver = agent_name_equal(&offer.agent, &probe->receiver);
        bool by_sender = offer.agent.rank == sender && offer.agent.kind == AGENT_HOST;
        if (by_receiver && is_blocking_any_source_match(machine, actor)) {
            probe->receive = actor;
            continue;
        }
        if (!(by_receiver || by_sender) || !is_private(&offer, by_sender) ||
            is_a_choice(probe->menu, &offer) || ++steps > LONGEST_TURN)
            return false;
        Event step;
        if (by_receiver && machine_peek(machine, actor, &step, NULL))
            *turn = extend(*turn, &step);
        machine_take(machine, (Step){actor, offer.natural_choice});
    }
    *turn = key_add(*turn, key_of_private_state(machine, &probe->receiver));
    return probe->receive && !probe->is_disturbed;
}

/* Whether the next receive can take exactly the messages that the rotation has left. */
static bool awaits_the_rest(Probe *probe, size_t first, size_t taken) {
    Alternatives *offered = &probe->menu->alternatives;
    machine_alternatives(probe->menu->machine, probe->receive, offered);
    size_t count = probe->senders.count;
    size_t next = 0;
    for (size_t i = 0; i < count; i++)
        if ((i + count - first) % count >= taken &&
            (next == offered->count ||
             offered->items[next++].result != probe->senders.items[i].result))
            return false;
    return next == offered->count;
}

static FanInKind try_rotation(Probe *probe, size_t first) {
    size_t count = probe->senders.count;
    for (size_t position = 0; position + 1 < count; position++) {
        Key turn = {0};
        if (!take_turn(probe, probe->senders.items[(first + position) % count].choice, &turn) ||
            !awaits_the_rest(probe, first, position + 1))
            return FAN_IN_INTERLEAVED;
        if (first == 0)
            probe->turns[position] = turn;
        else if (!key_equal(turn, probe->turns[position]))
            return FAN_IN_TELLS_APART;
    }
    return FAN_IN_ROTATES;
}

/*
 * What the receiver knows depends on who has come so far, and the rotations do not cover every such
 * set. So its accesses must be free of races even if it learns nothing from the messages.
 */
static FanInKind try_rotations(Probe *probe, const Snapshot *snapshot) {
    Machine *machine = probe->menu->machine;
    Observer observer = {.context = probe, .fault = on_fault, .conflict = on_conflict};
    Reliances reliances = *machine_reliances(machine);
    ActorId receive = probe->receive;
    probe->turns = allocate(probe->senders.count, sizeof(Key));
    machine_observe(machine, &observer);
    withhold_senders_views(machine, &probe->receiver);
    FanInKind kind = FAN_IN_ROTATES;
    for (size_t first = 0; first < probe->senders.count && kind == FAN_IN_ROTATES; first++) {
        probe->receive = receive;
        kind = worker_has_time(probe->worker) ? try_rotation(probe, first) : FAN_IN_NONE;
        machine_restore(machine, snapshot);
    }
    withhold_senders_views(machine, NULL);
    machine_set_reliances(machine, &reliances);
    free(probe->turns);
    return kind;
}

static bool is_symmetric(const Program *program, int32_t rank) {
    return rank >= program->first_symmetric &&
           rank - program->first_symmetric < program->symmetric_count;
}

static FanInKind compare_senders(const Probe *probe, FanIn *fan_in) {
    Machine *machine = probe->menu->machine;
    const Alternatives *senders = &probe->senders;
    FanInKind kind = senders->count < FEWEST_SENDERS ? FAN_IN_NONE : FAN_IN_ROTATES;
    for (size_t i = 0; i < senders->count; i++)
        if (!is_symmetric(machine_program(machine), senders->items[i].choice))
            return FAN_IN_NONE;
    for (size_t i = 1; i < senders->count; i++) {
        fan_in->ranks[0] = senders->items[0].choice;
        fan_in->ranks[1] = senders->items[i].choice;
        SourceLine sent_at;
        Likeness likeness = compare_messages(machine, probe->receive, fan_in->ranks, &sent_at);
        if (likeness == MESSAGES_DIFFER) {
            fan_in->line = sent_at;
            return FAN_IN_SENDERS_DIFFER;
        }
        if (likeness == MESSAGES_UNRELATED && kind == FAN_IN_ROTATES)
            kind = FAN_IN_INTERLEAVED;
    }
    return kind;
}

FanIn examine_fan_in(Worker *worker, Menu *menu, const StepOptions *options,
                     const Snapshot *snapshot, const Observer *observer) {
    Machine *machine = menu->machine;
    Probe probe = {.worker = worker, .menu = menu};
    for (size_t i = 0; i < options->count && !probe.receive; i++)
        if (is_blocking_any_source_match(machine, options->items[i].step.actor))
            probe.receive = options->items[i].step.actor;
    Event match;
    if (!probe.receive || !machine_peek(machine, probe.receive, &match, NULL))
        return (FanIn){FAN_IN_NONE};
    probe.receiver = match.agent;
    machine_alternatives(machine, probe.receive, &probe.senders);
    FanIn fan_in = {.line = match.line};
    fan_in.kind = compare_senders(&probe, &fan_in);
    if (fan_in.kind == FAN_IN_ROTATES)
        fan_in.kind = probe.senders.count == options->count ? try_rotations(&probe, snapshot)
                                                            : FAN_IN_INTERLEAVED;
    machine_observe(machine, observer);
    VECTOR_FREE(&probe.senders);
    return fan_in;
}

Step next_in_rotation(const StepOptions *options, int32_t sender) {
    for (size_t i = 0; i < options->count; i++)
        if (options->items[i].step.choice > sender)
            return options->items[i].step;
    return options->items[0].step;
}
