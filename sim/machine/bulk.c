#include "sim/machine/bulk.h"

#include "sim/machine/observe.h"
#include "sim/machine/pointers.h"
#include "sim/machine/posts.h"
#include "sim/machine/rules.h"

static void admit(Machine *machine, Agent *agent) {
    const Request *request = &agent->request;
    if (resolve(machine, agent, request->source, request->size, BY_AGENT, &agent->source))
        resolve(machine, agent, request->address, request->size, BY_AGENT, &agent->place);
}

static void offer(Machine *machine, Agent *agent, Offer *offer) {
    if (agent->place.size) {
        offer->from_rank = agent->source.rank;
        offer->to_rank = agent->place.rank;
    }
    offer->bytes = declared_bytes(machine, agent->place, agent->request.size);
    offer->starts_post = true;
    offer->engine = ENGINE_BULK;
    offer->post = machine->state->posts;
}

static Outcome start_copy(Machine *machine, Agent *agent, int32_t choice) {
    (void)choice;
    Post *post =
        post_create(machine, agent, ENGINE_BULK, &rank_of(machine, agent)->latest_bulk_copy);
    view_join(machine->heap, &post->fenced, &agent->inherited);
    for (uint32_t i = 0; i < agent->kernel->proxy_fences.count; i++)
        if (view_covers(&agent->view, agent->kernel->proxy_fences.items[i].own))
            view_join(machine->heap, &post->fenced, &agent->kernel->proxy_fences.items[i]);
    post_start(machine, post, OP_READ_SOURCE);
    return (Outcome){0};
}

const Rule bulk_copy_rule = {.admit = admit, .offer = offer, .perform = start_copy};

static Post *next_own_copy(const Machine *machine, const Agent *agent, const Post *previous) {
    Post *post = previous ? previous->earlier : rank_of(machine, agent)->latest_bulk_copy;
    while (post && !agent_name_equal(&post->agent, &agent->name))
        post = post->earlier;
    return post;
}

static bool bulk_copies_are_done(Machine *machine, Agent *agent, Waiters **waiters) {
    for (Post *post = NULL; (post = next_own_copy(machine, agent, post));) {
        if (post->actor) {
            *waiters = &post->waiters;
            return false;
        }
    }
    return true;
}

void publish_bulk_copies(Machine *machine, Agent *agent) {
    for (Post *post = NULL; (post = next_own_copy(machine, agent, post));)
        if (post_has_witness(post, &agent->view, SAW_BULK_WAIT))
            post_witness(machine, post, agent, SAW_COMPLETION);
}

static Outcome finish_copies(Machine *machine, Agent *agent, int32_t choice) {
    (void)choice;
    for (Post *post = NULL; (post = next_own_copy(machine, agent, post));) {
        if (!post_is_known(post, &agent->view, true))
            observe_cause(machine, post->event);
        post_witness(machine, post, agent, SAW_BULK_WAIT);
    }
    return (Outcome){.changed_nothing = true};
}

const Rule bulk_wait_rule = {.is_possible = bulk_copies_are_done, .perform = finish_copies};

/* It covers the copies whose wait is ordered before it, another warp's too. */
static Outcome fence_proxy(Machine *machine, Agent *agent, int32_t choice) {
    (void)choice;
    for (Post *post = rank_of(machine, agent)->latest_bulk_copy; post; post = post->earlier)
        if (post_has_witness(post, &agent->view, SAW_BULK_WAIT))
            post_witness(machine, post, agent, SAW_COMPLETION);
    LIST_PUSH(machine->heap, &agent->kernel->proxy_fences, view_share(share_view(agent)));
    return (Outcome){.changed_nothing = true};
}

const Rule proxy_fence_rule = {.perform = fence_proxy};
