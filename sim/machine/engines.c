#include "sim/machine/engines.h"

#include "sim/machine/actors.h"
#include "sim/machine/atomics.h"
#include "sim/machine/matching.h"
#include "sim/machine/objects.h"
#include "sim/machine/observe.h"
#include "sim/machine/pointers.h"
#include "sim/machine/posts.h"
#include "sim/machine/spin.h"

bool engine_is_possible(const Machine *machine, const Post *post, Waiters **waiters) {
    if (operation_is_receive(post->op))
        return receive_is_possible(machine, post, waiters);
    if (post->engine != ENGINE_NIC ||
        (post->next_step == OP_READ_SOURCE && !operation_is_get(post->op)))
        return true;
    Post *obstacle = post_held_up_by(machine, post);
    if (obstacle)
        *waiters = &obstacle->waiters;
    return !obstacle;
}

static Place place_of_step(const Post *post) {
    if (post->next_step == OP_READ_SOURCE)
        return post->source;
    return post->next_step == OP_DELIVER_SIGNAL ? post->word : post->target;
}

void engine_offer(const Machine *machine, const Post *post, Offer *offer) {
    *offer = (Offer){.op = post->next_step,
                     .agent = post->agent,
                     .call = post->call,
                     .from_rank = post->source.size ? post->source.rank : post->agent.rank,
                     .to_rank = post->engine == ENGINE_BULK ? post->target.rank : post->peer,
                     .bytes = declared_bytes(
                         machine, post->target.size ? post->target : post->source, post->size),
                     .engine = post->engine,
                     .post = post->number,
                     .queue = post->queue};
    if (operation_is_get(post->op))
        offer->to_rank = post->agent.rank;
    if (post->next_step == OP_DELIVER_SIGNAL) {
        offer->object = word_object(machine, post->word);
        offer->bytes = program_place_bytes(machine->program, post->word);
    }
    if (operation_is_receive(post->op))
        offer_receive(machine, post, offer);
    if (is_waived(machine, place_of_step(post)))
        offer->object = OBJECT_ALWAYS_CONTENDED;
}

void engine_alternatives(Machine *machine, Post *post, Alternatives *alternatives) {
    if (post->next_step == OP_DELIVER_SIGNAL)
        signal_alternatives(machine, post, alternatives);
    else if (post->next_step == OP_MATCH)
        list_senders(machine, post, alternatives);
    else
        VECTOR_PUSH(alternatives, (Alternative){0});
}

static void read_source(Machine *machine, Post *post) {
    Accessor accessor = accessor_of_post(post, operation_is_get(post->op));
    read_bytes(machine, &accessor, post->source, 0, post->payload, post->size);
}

/* Data for a blocking receive or a local variable stays with the post until its agent takes it. */
static void deliver_data(Machine *machine, Post *post) {
    uint32_t size = operation_is_receive(post->op) ? collect_message(machine, post) : post->size;
    if (!post->target.size)
        return;
    Accessor accessor = accessor_of_post(post, true);
    write_bytes(machine, &accessor, post->target, 0, post->payload, size);
    post_drop_payload(machine, post);
}

static void retire(Machine *machine, Post *post) {
    actor_retire(machine, post->actor);
    post->actor = 0;
    post_note_closed(post);
    machine->state->unfinished--;
    wake_all(machine, &post->waiters);
    spin_note_progress(machine, post->agent.rank);
    /* The others will be asked what precedes them, or acquired from. */
    if (!post->word.size && post->op != OP_GET && !operation_is_send(post->op))
        view_release(machine->heap, &post->view);
    view_release(machine->heap, &post->fenced);
    post_release(machine, post);
}

/* OP_EXIT when the post is done. */
static Operation step_after(const Post *post) {
    switch (post->next_step) {
    case OP_READ_SOURCE:
        return operation_is_send(post->op) ? OP_EXIT : OP_DELIVER;
    case OP_MATCH:
        return OP_DELIVER;
    case OP_DELIVER:
        return post->word.size ? OP_DELIVER_SIGNAL : OP_EXIT;
    default:
        return OP_EXIT;
    }
}

void engine_step(Machine *machine, Post *post, int32_t choice) {
    Operation op = post->next_step;
    int64_t result = 0;
    observe_cause(machine, post->event);
    if (op == OP_READ_SOURCE)
        read_source(machine, post);
    else if (op == OP_MATCH)
        match_message(machine, post, choice);
    else if (op == OP_DELIVER)
        deliver_data(machine, post);
    else
        result = deliver_signal(machine, post, choice);
    post->event = machine->state->events;
    Event *event = finish_event(machine, &(Actor){.post = post}, choice);
    if (event) {
        event->has_result = op == OP_DELIVER_SIGNAL;
        event->result = result;
    }
    post->next_step = step_after(post);
    if (post->next_step == OP_EXIT)
        retire(machine, post);
    else
        actor_join_line(machine, post->actor, true);
}
