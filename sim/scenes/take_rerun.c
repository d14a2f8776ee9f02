/* What only the running machine can tell: the order, the contents, and who is waiting. */
#include "sim/machine/order_log.h"
#include "sim/scenes/contents.h"
#include "sim/scenes/take.h"

/* Among more actors, one is noticed to wait only once it has taken a step of its own. */
enum { MOST_ACTORS_POLLED = 512 };

typedef struct Rerun {
    Take *take;
    Contents contents;
    Indices waits;   /* by actor: the one that it is in, or NO_INDEX */
    Indices flights; /* by post */
} Rerun;

static uint32_t *entry_of(Indices *indices, uint32_t number) {
    while (indices->count <= number)
        VECTOR_PUSH(indices, NO_INDEX);
    return &indices->items[number];
}

static const char *flight_text(Take *take, const Event *post) {
    const char *kind = name_of(&operation_names, post->op == OP_ISSUE ? post->work : post->op);
    Place place = post->place.size ? post->place : post->word;
    if (!place.size)
        return words_format(take->words, "%s %s rank %d", kind,
                            operation_is_get(event_subject(post)) ? "from" : "to", post->peer);
    Text name = {0};
    program_name_place(take->run->program, place, &name);
    const char *text =
        words_format(take->words, "%s to %s on rank %d", kind, text_string(&name), place.rank);
    text_free(&name);
    return text;
}

static void note_flight(Rerun *rerun, const Offer *offer, uint32_t event) {
    Take *take = rerun->take;
    SceneExecution *execution = take->execution;
    uint32_t *flight = entry_of(&rerun->flights, offer->post);
    if (offer->starts_post && take->is_kept[event]) {
        *flight = (uint32_t)execution->flights.count;
        VECTOR_PUSH(&execution->flights,
                    (SceneFlight){take->kept_before[event], NO_INDEX, offer->from_rank,
                                  offer->to_rank, offer->bytes,
                                  flight_text(take, story_event(&take->story, event))});
    } else if ((offer->op == OP_DELIVER || offer->op == OP_DELIVER_SIGNAL) && *flight != NO_INDEX) {
        uint32_t next = take->kept_before[event];
        execution->flights.items[*flight].landed = next < execution->events.count ? next : NO_INDEX;
    }
}

static bool is_left_waiting(const Take *take, const Event *attempt, uint32_t since) {
    if (!take->story.findings.waiters.count)
        return false;
    uint32_t last = causality_last_event(&take->story.causality, &attempt->agent);
    return last == NO_EVENT || last < since;
}

static void note_wait(Rerun *rerun, ActorId actor) {
    Take *take = rerun->take;
    uint32_t now = machine_event_count(take->machine);
    Offer offer;
    Event attempt;
    const char *kernel = NULL;
    if (*entry_of(&rerun->waits, actor) != NO_INDEX || !take->is_kept[now - 1] ||
        machine_offer(take->machine, actor, &offer) ||
        !machine_peek(take->machine, actor, &attempt, &kernel) || event_is_engine(&attempt) ||
        !take->is_rank_kept[attempt.agent.rank] || is_left_waiting(take, &attempt, now))
        return;
    attempt.has_result = false; /* the word will not keep that value */
    rerun->waits.items[actor] = take_add_wait(take, &attempt, kernel, take->kept_before[now]);
}

static void end_wait(Rerun *rerun, ActorId actor, uint32_t event) {
    SceneExecution *execution = rerun->take->execution;
    uint32_t *wait = entry_of(&rerun->waits, actor), next = rerun->take->kept_before[event];
    if (*wait != NO_INDEX)
        execution->waits.items[*wait].until =
            next < execution->events.count ? next : (uint32_t)execution->events.count - 1;
    *wait = NO_INDEX;
}

static void follow_step(Rerun *rerun, Step step) {
    Take *take = rerun->take;
    uint32_t first = machine_event_count(take->machine);
    Offer offer;
    bool is_offered = machine_offer(take->machine, step.actor, &offer);
    machine_take(take->machine, step);
    uint32_t end = machine_event_count(take->machine);
    if (end == first)
        return;
    if (is_offered)
        note_flight(rerun, &offer, first);
    for (uint32_t i = first; take->keeps_start && i < end && take->is_kept[i]; i++)
        contents_note(&rerun->contents, story_event(&take->story, i), i);
    end_wait(rerun, step.actor, first);
    note_wait(rerun, step.actor);
    /* These give streams and warps a first step, which may have to wait. */
    const Event *event = story_event(&take->story, first);
    bool starts_work = operation_is_launch(event->op) || event->op == OP_ENQUEUE ||
                       event->op == OP_GRAPH_LAUNCH || event->op == OP_KERNEL_BEGIN;
    ActorId limit = machine_actor_limit(take->machine);
    for (ActorId actor = 1; starts_work && limit <= MOST_ACTORS_POLLED && actor < limit; actor++)
        note_wait(rerun, actor);
}

static SceneLinkKind kind_of(const Take *take, const OrderEdge *edge) {
    const Event *from = story_event(&take->story, edge->from);
    const Event *to = story_event(&take->story, edge->to);
    if (edge->is_queue)
        return SCENE_LINK_QUEUE;
    bool is_message =
        from->agent.rank != to->agent.rank && (operation_is_point_to_point(event_subject(from)) ||
                                               operation_is_collective(event_subject(from)));
    return is_message || event_is_engine(from) || event_is_engine(to) ? SCENE_LINK_MESSAGE
                                                                      : SCENE_LINK_SYNC;
}

/* A match and a blocking receive's delivery touch no memory, so the machine needs no order of them.
 */
static bool carries_message(const Take *take, uint32_t cause, uint32_t event) {
    const Event *from = story_event(&take->story, cause), *to = story_event(&take->story, event);
    return to->op == OP_MATCH ? !event_is_engine(from)
                              : to->op == OP_RECV && from->op == OP_DELIVER;
}

/* The log's causes that the order does not have are what was only observed. */
static void add_links(Take *take, const OrderLog *order) {
    size_t count = 0, next = 0;
    const OrderEdge *edges = order_log_edges(order, &count);
    const Causality *causality = &take->story.causality;
    for (uint32_t event = 0; event < take->story.log.events.count; event++) {
        uint32_t to = take_index(take, event);
        for (; next < count && edges[next].to == event; next++)
            VECTOR_PUSH(&take->execution->links, (SceneLink){take_index(take, edges[next].from), to,
                                                             kind_of(take, &edges[next])});
        for (uint32_t i = causality->first_edges[event];
             to != NO_INDEX && i < causality->first_edges[event + 1]; i++) {
            uint32_t cause = take->story.log.edges.items[i].from;
            if (take->is_kept[cause] && !order_log_orders(order, cause, event))
                VECTOR_PUSH(&take->execution->links,
                            (SceneLink){take->kept_before[cause], to,
                                        carries_message(take, cause, event) ? SCENE_LINK_MESSAGE
                                                                            : SCENE_LINK_OBSERVED});
        }
    }
}

void take_rerun(Take *take) {
    OrderLog *order = order_log_create(take->is_kept, take->story.log.events.count);
    Observer observer = {.order = order};
    Rerun rerun = {
        .take = take,
        .contents = {.machine = take->machine, .execution = take->execution, .words = take->words}};
    machine_restart(take->machine, &take->options, &observer);
    machine_allow_futile_polls(take->machine, true);
    for (size_t i = 0; i < take->schedule.count; i++)
        follow_step(&rerun, take->schedule.items[i]);
    add_links(take, order);
    if (rerun.contents.is_full)
        VECTOR_PUSH(&take->scene->notes,
                    "The buffers are large, so their contents are incomplete.");
    take->clash_cell = contents_finish(&rerun.contents, take_clash_place(take));
    machine_restart(take->machine, &take->options, NULL);
    order_log_free(order);
    VECTOR_FREE(&rerun.waits);
    VECTOR_FREE(&rerun.flights);
}
