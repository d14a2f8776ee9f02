/*
 * A discrete-event loop. The agenda holds what is due at a known time, and SimGrid the transfers,
 * whose ends depend on each other. Whether a step may happen is only ever asked of the machine:
 * once when it is priced, and again when it is due. 256 ranks take a few million steps.
 */
#include "sim/timing/timeline.h"

#include "base/group.h"
#include "base/memory.h"
#include "base/stopwatch.h"
#include "sim/timing/agenda.h"
#include "sim/timing/choice.h"
#include "sim/timing/one_gpu.h"

#include <math.h>

enum { TURNS_PER_CLOCK_CHECK = 256 };

/* A tag is one of these and the number of an actor, or of a post. */
typedef enum Occasion {
    STEP_DUE,
    PAUSE_OVER,
    ACCESS_SENT,
    POST_SENT,
    POST_ARRIVED,
    COLLECTIVE_ENDED
} Occasion;

typedef struct Pace {
    bool is_busy;        /* an appointment or a post will move the actor on */
    bool has_issued;     /* its last step was the first half of a call */
    bool has_paused;     /* before its next step */
    ActorId next_member; /* of the collective that it waits in */
    double latency_s;    /* of its access to a peer */
    double rest_s;       /* that its last step still takes */
    double rested_s;     /* when that was over */
} Pace;

typedef enum Stage { STAGE_HELD, STAGE_LEAVING, STAGE_SENT, STAGE_ARRIVED } Stage;

/* A post on its way. There is one for every post of the execution, so it is kept small. */
typedef struct Flight {
    double latency_s;
    Stage stage;
    ActorId sender;    /* held until it is sent: an agent that blocks, or an isend's reader */
    ActorId deliverer; /* held until it has arrived */
} Flight;

typedef struct Scheduler {
    Timeline *timeline;
    Machine *machine;
    const TimelineOptions *options;
    Network *network;
    OneGpu gpu;
    Agenda agenda;
    double now_s;
    VECTOR(Pace) paces;     /* by actor */
    VECTOR(Flight) flights; /* by post */
    VECTOR(Price) held;     /* by post, up to the last one that did not leave at once */
    Chooser chooser;
    double *last_step_s; /* by rank */
    /* The latest collective: the step that completed its arrivals, and its last member so far. */
    size_t collective_step;
    ActorId last_member;
} Scheduler;

static uint64_t tag_of(Occasion occasion, uint32_t number) {
    return (uint64_t)occasion << 32 | number;
}

static void add_after(Scheduler *scheduler, double delay_s, Occasion occasion, uint32_t number) {
    agenda_add(&scheduler->agenda, scheduler->now_s + delay_s, tag_of(occasion, number));
}

static void on_sent(void *context, uint64_t tag, double time_s) {
    Scheduler *scheduler = context;
    agenda_add(&scheduler->agenda, time_s, tag);
}

static bool shares_gpu(const Scheduler *scheduler) {
    return scheduler->options->platform->placement == PLACEMENT_ONE_GPU;
}

static double time_of_turn(Scheduler *scheduler, const Price *price) {
    return shares_gpu(scheduler)
               ? one_gpu_take_turn(&scheduler->gpu, &price->turn, scheduler->now_s)
               : 0;
}

static Pace *pace_of(Scheduler *scheduler, ActorId actor) {
    while (scheduler->paces.count <= actor)
        VECTOR_PUSH(&scheduler->paces, (Pace){0});
    return &scheduler->paces.items[actor];
}

static Flight *flight_of(Scheduler *scheduler, uint32_t post) {
    while (scheduler->flights.count <= post)
        VECTOR_PUSH(&scheduler->flights, (Flight){0});
    return &scheduler->flights.items[post];
}

static Price *held_price_of(Scheduler *scheduler, uint32_t post) {
    while (scheduler->held.count <= post)
        VECTOR_PUSH(&scheduler->held, (Price){0});
    return &scheduler->held.items[post];
}

static void send_post(Scheduler *scheduler, uint32_t post, const Price *price) {
    Flight *flight = flight_of(scheduler, post);
    flight->stage = STAGE_LEAVING;
    flight->latency_s = price->delay_s;
    scheduler->timeline->bytes_moved += price->bytes_moved;
    if (price->has_transfer)
        network_send(scheduler->network, &price->transfer, tag_of(POST_SENT, post),
                     scheduler->now_s);
    else
        add_after(scheduler, time_of_turn(scheduler, price), POST_SENT, post);
}

static void send_if_held(Scheduler *scheduler, uint32_t post) {
    if (flight_of(scheduler, post)->stage == STAGE_HELD)
        send_post(scheduler, post, held_price_of(scheduler, post));
}

static Price step_price(Scheduler *scheduler, ActorId actor, const Offer *offer) {
    Price price =
        price_of_step(scheduler->options->platform, offer, pace_of(scheduler, actor)->has_issued);
    if (shares_gpu(scheduler))
        one_gpu_price_step(&scheduler->gpu, actor, offer, &price);
    return price;
}

static Price post_price(const Scheduler *scheduler, ActorId actor, const Offer *offer) {
    Price price = price_of_post(scheduler->options->platform, offer);
    if (shares_gpu(scheduler))
        one_gpu_price_post(&scheduler->gpu, actor, offer, &price);
    return price;
}

/* Adds the route's latency, and applies the what-if. */
static Price settled(Scheduler *scheduler, ActorId actor, const Offer *offer, Price price) {
    if (price.hops > 0)
        price.delay_s += price.hops * network_latency(scheduler->network, &price.transfer);
    price.delay_s =
        perturb_delay(scheduler->options->perturbation, actor, offer, price.delay_s, price.work_s);
    return price;
}

/*
 * Most posts are sent now, not when their delivery is offered, so those of a queue overlap their
 * latencies. A get is held until its source is read, and a rendezvous message until it is matched.
 */
static void start_post(Scheduler *scheduler, Step step, const Offer *offer, Price price) {
    price = settled(scheduler, step.actor, offer, price);
    Operation op = offer_subject(offer);
    bool blocks = op == OP_PUT || op == OP_PUT_SIGNAL || op == OP_SEND || op == OP_SSEND;
    *flight_of(scheduler, offer->post) = (Flight){.sender = blocks ? step.actor : 0};
    pace_of(scheduler, step.actor)->is_busy = blocks;
    scheduler->timeline->messages += op != OP_BULK_COPY;
    if (operation_is_get(op) || (operation_is_send(op) && step.choice == CHOICE_RENDEZVOUS))
        *held_price_of(scheduler, offer->post) = price;
    else
        send_post(scheduler, offer->post, &price);
}

/* True if an engine's step must wait for its post to get further, which then moves it on. */
static bool waits_for_post(Scheduler *scheduler, ActorId actor, const Offer *offer) {
    bool delivers = offer->op == OP_DELIVER || offer->op == OP_DELIVER_SIGNAL;
    if (!delivers && offer->op != OP_READ_SOURCE)
        return false;
    Flight *flight = flight_of(scheduler, offer->post);
    if (!delivers && offer->engine != ENGINE_MESSAGES) {
        if (flight->stage != STAGE_HELD)
            return false;
        /* A get's request travels to the source. */
        add_after(scheduler, held_price_of(scheduler, offer->post)->delay_s, STEP_DUE, actor);
        return true;
    }
    if (delivers)
        send_if_held(scheduler, offer->post);
    if (flight->stage >= (delivers ? STAGE_ARRIVED : STAGE_SENT))
        return false;
    *(delivers ? &flight->deliverer : &flight->sender) = actor;
    return true;
}

static CollectiveKind collective_kind_of(Operation op) {
    static const CollectiveKind kinds[OPERATION_COUNT] = {
        [OP_BARRIER] = COLLECTIVE_BARRIER,       [OP_BROADCAST] = COLLECTIVE_BROADCAST,
        [OP_ALL_GATHER] = COLLECTIVE_ALL_GATHER, [OP_ALL_TO_ALL] = COLLECTIVE_ALL_TO_ALL,
        [OP_ALL_REDUCE] = COLLECTIVE_ALL_REDUCE, [OP_REDUCE_SCATTER] = COLLECTIVE_REDUCE_SCATTER};
    return kinds[op];
}

static void start_collective(Scheduler *scheduler, ActorId actor, const Offer *offer) {
    Event event;
    machine_peek(scheduler->machine, actor, &event, NULL);
    Group group = group_unpack(event.group, machine_program(scheduler->machine)->ranks);
    int32_t *ranks = allocate((size_t)group.count, sizeof *ranks);
    for (int32_t i = 0; i < group.count; i++)
        ranks[i] = group_rank_at(group, i);
    bool is_one_part = offer->op == OP_BROADCAST || offer->op == OP_ALL_REDUCE;
    Collective collective = {.kind = collective_kind_of(offer->op),
                             .ranks = ranks,
                             .count = group.count,
                             .root =
                                 offer->op == OP_BROADCAST ? group_position(group, event.peer) : 0,
                             .bytes = (double)offer->bytes * (is_one_part ? 1 : group.count),
                             .spent_s = scheduler->options->platform->costs.message_s};
    scheduler->timeline->bytes_moved += network_collective(
        scheduler->network, &collective, tag_of(COLLECTIVE_ENDED, actor), scheduler->now_s);
    perturb_note_collective(scheduler->options->perturbation, &collective);
    free(ranks);
}

/* The step of the last member to arrive offers all of them their results, and no one else. */
static void join_collective(Scheduler *scheduler, ActorId actor, const Offer *offer) {
    size_t step = scheduler->timeline->schedule.count;
    if (scheduler->collective_step == step)
        pace_of(scheduler, scheduler->last_member)->next_member = actor;
    else
        start_collective(scheduler, actor, offer);
    pace_of(scheduler, actor)->next_member = 0;
    scheduler->collective_step = step;
    scheduler->last_member = actor;
}

/* True if a what-if holds the actor back first. The second half of a call is never held. */
static bool pauses(Scheduler *scheduler, ActorId actor, const Offer *offer) {
    Pace *pace = pace_of(scheduler, actor);
    if (pace->has_paused || pace->has_issued)
        return false;
    double pause_s = perturb_pause(scheduler->options->perturbation, actor, offer);
    pace->has_paused = pause_s > 0;
    if (pace->has_paused)
        add_after(scheduler, pause_s, PAUSE_OVER, actor);
    return pace->has_paused;
}

static void rest_if_due(Scheduler *scheduler, ActorId actor) {
    Pace *pace = pace_of(scheduler, actor);
    pace->rested_s = scheduler->now_s + pace->rest_s;
    if (pace->is_busy || pace->rest_s == 0)
        return;
    pace->is_busy = true;
    add_after(scheduler, pace->rest_s, PAUSE_OVER, actor);
    pace->rest_s = 0;
}

/* Starts the wait for the actor's next step, if it has one. */
static void plan(Scheduler *scheduler, ActorId actor) {
    Pace *pace = pace_of(scheduler, actor);
    Offer offer;
    if (pace->is_busy || !machine_offer(scheduler->machine, actor, &offer))
        return;
    pace->is_busy = true;
    if (waits_for_post(scheduler, actor, &offer) || pauses(scheduler, actor, &offer))
        return;
    if (operation_is_collective(offer.op)) {
        join_collective(scheduler, actor, &offer);
        return;
    }
    Price price = settled(scheduler, actor, &offer, step_price(scheduler, actor, &offer));
    scheduler->timeline->bytes_moved += price.bytes_moved;
    if (price.lead_s > 0)
        price.delay_s += fmax(0, pace->rested_s + price.lead_s - scheduler->now_s);
    if (!price.has_transfer) {
        double turn_s = time_of_turn(scheduler, &price);
        if (price.turn.leads)
            turn_s = fmax(0, pace->rested_s + turn_s - scheduler->now_s);
        add_after(scheduler, turn_s + price.delay_s, STEP_DUE, actor);
        return;
    }
    pace->latency_s = price.delay_s;
    network_send(scheduler->network, &price.transfer, tag_of(ACCESS_SENT, actor), scheduler->now_s);
}

static void record(Scheduler *scheduler, Step step) {
    Timeline *timeline = scheduler->timeline;
    VECTOR_PUSH(&timeline->schedule, step);
    if (scheduler->options->wants_stamps && scheduler->now_s != timeline->time_s)
        VECTOR_PUSH(&timeline->stamps,
                    (Stamp){machine_event_count(scheduler->machine), scheduler->now_s});
    timeline->time_s = scheduler->now_s;
}

/* A closing barrier would make every rank seem as late as the last. */
static bool is_own_work(const Offer *offer) {
    Operation op = offer_subject(offer);
    return !operation_is_engine(op) && op != OP_BARRIER && op != OP_SYNC_ALL && op != OP_EXIT;
}

static void take_step(Scheduler *scheduler, ActorId actor) {
    pace_of(scheduler, actor)->is_busy = false;
    Offer offer;
    if (!machine_offer(scheduler->machine, actor, &offer))
        return;
    Alternative chosen = chooser_pick(&scheduler->chooser, scheduler->machine, actor, &offer);
    Step step = {actor, chosen.choice};
    record(scheduler, step);
    pace_of(scheduler, actor)->has_issued = offer.op == OP_ISSUE;
    pace_of(scheduler, actor)->has_paused = false;
    if (is_own_work(&offer))
        scheduler->last_step_s[offer.agent.rank] = scheduler->now_s;
    Price price = offer.starts_post ? post_price(scheduler, actor, &offer) : (Price){0};
    machine_take(scheduler->machine, step);
    if (machine_halted(scheduler->machine))
        return;
    if (offer.starts_post)
        start_post(scheduler, step, &offer, price);
    else if (offer.op == OP_MATCH)
        send_if_held(scheduler, (uint32_t)chosen.result);
    if (shares_gpu(scheduler)) {
        pace_of(scheduler, actor)->rest_s = one_gpu_note_step(&scheduler->gpu, &offer);
        rest_if_due(scheduler, actor);
    }
}

static void on_post_sent(Scheduler *scheduler, uint32_t post) {
    Flight *flight = flight_of(scheduler, post);
    flight->stage = STAGE_SENT;
    add_after(scheduler, flight->latency_s, POST_ARRIVED, post);
    if (flight->sender) {
        pace_of(scheduler, flight->sender)->is_busy = false;
        rest_if_due(scheduler, flight->sender);
        plan(scheduler, flight->sender);
    }
}

static void on_post_arrived(Scheduler *scheduler, uint32_t post) {
    Flight *flight = flight_of(scheduler, post);
    flight->stage = STAGE_ARRIVED;
    if (flight->deliverer && shares_gpu(scheduler)) /* a message has yet to leave host memory */
        add_after(scheduler, 0, PAUSE_OVER, flight->deliverer);
    else if (flight->deliverer)
        take_step(scheduler, flight->deliverer);
}

static void keep(Scheduler *scheduler, Appointment appointment) {
    /* SimGrid's clock can differ from the agenda's in the last bit. */
    scheduler->now_s = fmax(scheduler->now_s, appointment.time_s);
    uint32_t number = (uint32_t)appointment.tag;
    switch ((Occasion)(appointment.tag >> 32)) {
    case STEP_DUE:
        take_step(scheduler, number);
        break;
    case PAUSE_OVER:
        pace_of(scheduler, number)->is_busy = false;
        plan(scheduler, number);
        break;
    case COLLECTIVE_ENDED:
        for (ActorId member = number; member; member = pace_of(scheduler, member)->next_member)
            add_after(scheduler, 0, STEP_DUE, member);
        break;
    case ACCESS_SENT:
        add_after(scheduler, pace_of(scheduler, number)->latency_s, STEP_DUE, number);
        break;
    case POST_SENT:
        on_post_sent(scheduler, number);
        break;
    case POST_ARRIVED:
        on_post_arrived(scheduler, number);
        break;
    }
}

/* Once all else has stopped, lets the unmatched sends take what steps they have left. */
static bool release_unmatched(Scheduler *scheduler) {
    bool released = false;
    for (size_t post = 0; post < scheduler->held.count; post++) {
        Flight *flight = &scheduler->flights.items[post];
        ActorId sender = flight->sender;
        if (flight->stage != STAGE_HELD || !sender)
            continue;
        flight->sender = 0;
        add_after(scheduler, 0, STEP_DUE, sender);
        released = true;
    }
    return released;
}

/* Keeps the next appointment. False when nothing more can happen. */
static bool take_turn(Scheduler *scheduler) {
    if (machine_halted(scheduler->machine))
        return false;
    for (ActorId actor; (actor = machine_next_ready(scheduler->machine)) != 0;)
        plan(scheduler, actor);
    network_advance(scheduler->network, agenda_next_time(&scheduler->agenda));
    if (scheduler->agenda.heap.count == 0 && !release_unmatched(scheduler))
        return false;
    keep(scheduler, agenda_take(&scheduler->agenda));
    return true;
}

static int time_order(const void *left, const void *right) {
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

bool timeline_run(Timeline *timeline, Machine *machine, const TimelineOptions *options,
                  Error *error) {
    double stop_at = options->time_limit_s > 0 ? seconds_now() + options->time_limit_s : INFINITY;
    Scheduler scheduler = {
        .timeline = timeline,
        .machine = machine,
        .options = options,
        .gpu = {.platform = options->platform, .machine = machine},
        .chooser = {.random = {options->seed}, .eager_bytes = options->platform->eager_bytes}};
    int32_t ranks = machine_program(machine)->ranks;
    scheduler.network = network_open(options->platform, options->perturbation->what_if, ranks,
                                     (FlowListener){&scheduler, on_sent}, error);
    if (!scheduler.network)
        return false;
    scheduler.last_step_s = allocate((size_t)ranks, sizeof(double));

    for (uint64_t turn = 1; !timeline->out_of_time && take_turn(&scheduler); turn++)
        timeline->out_of_time = turn % TURNS_PER_CLOCK_CHECK == 0 && seconds_now() > stop_at &&
                                !machine_finished(machine);

    qsort(scheduler.last_step_s, (size_t)ranks, sizeof(double), time_order);
    timeline->median_rank_time_s = scheduler.last_step_s[(ranks - 1) / 2];
    free(scheduler.last_step_s);
    timeline->remarks = network_take_remarks(scheduler.network);
    network_close(scheduler.network);
    agenda_free(&scheduler.agenda);
    VECTOR_FREE(&scheduler.paces);
    VECTOR_FREE(&scheduler.flights);
    VECTOR_FREE(&scheduler.held);
    chooser_free(&scheduler.chooser);
    one_gpu_free(&scheduler.gpu);
    return true;
}

void timeline_stamp(const Timeline *timeline, EventLog *log) {
    double time_s = 0;
    size_t next = 0;
    for (size_t event = 0; event < log->events.count; event++) {
        while (next < timeline->stamps.count && timeline->stamps.items[next].first_event <= event)
            time_s = timeline->stamps.items[next++].time_s;
        log->events.items[event].time_s = time_s;
    }
}

void timeline_free(Timeline *timeline) {
    remarks_free(&timeline->remarks);
    VECTOR_FREE(&timeline->schedule);
    VECTOR_FREE(&timeline->stamps);
}
