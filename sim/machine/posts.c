#include "sim/machine/posts.h"

#include "sim/machine/actors.h"
#include "sim/machine/order_log.h"

Post **posts_between(const Machine *machine, int32_t from, int32_t to) {
    return &machine->state
                ->latest_posts[(size_t)from * (size_t)machine->program->ranks + (size_t)to];
}

static void hand_over_horizons(Post *from, Post *to) {
    to->horizons = from->horizons;
    from->horizons = (Horizons){0};
}

Post *post_create(Machine *machine, Agent *poster, Engine engine, Post **list) {
    const Request *request = &poster->request;
    Post *post = HEAP_NEW(machine->heap, Post);
    *post = (Post){.list = list,
                   .earlier = *list,
                   .op = request->op,
                   .engine = engine,
                   .number = machine->state->posts++,
                   .agent = poster->name,
                   .call = poster->calls,
                   .site = request->site,
                   .first_event = machine->state->events,
                   .event = machine->state->events,
                   .peer = request->peer,
                   .queue = poster->queue,
                   .epoch = poster->view.own,
                   .view = view_share(share_view(poster)),
                   .source = poster->source,
                   .target = poster->place,
                   .word = poster->word,
                   .payload = heap_allocate(machine->heap, request->size),
                   .size = (uint32_t)request->size,
                   .type = request->type,
                   .signal_op = request->signal_op,
                   .operand = request->operand,
                   .tag = request->tag,
                   .group = request->group};
    if (*list) {
        (*list)->later = post;
        hand_over_horizons(*list, post);
    }
    *list = post;
    return post;
}

void post_start(Machine *machine, Post *post, Operation first_step) {
    post->next_step = first_step;
    post->actor = actor_create(machine, NULL, post_share(post));
    machine->state->unfinished++;
}

static bool is_open(const Post *post) {
    return post->engine == ENGINE_MESSAGES ? !post->is_matched : post->actor != 0;
}

void post_note_closed(Post *post) {
    if (post->is_past || (post->earlier && !post->earlier->is_past))
        return;
    for (; post && !is_open(post); post = post->later)
        post->is_past = true;
}

Post *post_share(Post *post) {
    if (post)
        post->owners++;
    return post;
}

void post_drop_payload(Machine *machine, Post *post) {
    heap_release(machine->heap, post->payload, post->size);
    post->payload = NULL;
}

void post_release(Machine *machine, Post *post) {
    if (!post || --post->owners > 0)
        return;
    if (post->earlier)
        post->earlier->later = post->later;
    if (post->earlier && !post->later)
        hand_over_horizons(post, post->earlier);
    *(post->later ? &post->later->earlier : post->list) = post->earlier;
    post_drop_payload(machine, post);
    view_release(machine->heap, &post->view);
    view_release(machine->heap, &post->reply);
    view_release(machine->heap, &post->fenced);
    LIST_FREE(machine->heap, &post->horizons);
    LIST_FREE(machine->heap, &post->witnesses);
    LIST_FREE(machine->heap, &post->fences);
    LIST_FREE(machine->heap, &post->followers);
    heap_release(machine->heap, post, sizeof *post);
}

void posts_sweep(Machine *machine, const Sweep *sweep, Post *newest) {
    if (!newest)
        return;
    const View *view = &sweep->agent->view;
    Horizons *horizons = &(*newest->list)->horizons;
    uint32_t old = horizon_for(horizons, sweep->topic, view);
    uint32_t position = 0;
    uint32_t gain = 0;
    for (Post *post = newest; post && post->number >= old; post = post->earlier) {
        note_entry_visited(machine);
        if (post->engine == ENGINE_NIC && !sweep->visit(machine, sweep, post))
            gain = 0;
        else if (gain++ == 0)
            position = post->number + 1;
    }
    if (gain >= HORIZON_LEAST_GAIN)
        horizon_set(machine->heap, horizons, (Horizon){view->own, sweep->topic, position});
}

bool post_is_fenced(const Post *post, const View *view) {
    for (uint32_t i = 0; i < post->fences.count; i++)
        if (view_covers(view, post->fences.items[i]))
            return true;
    return false;
}

/* On an ordered fabric: whether `later` queues up behind the post, or behind a follower of it. */
static bool is_queued_behind(const Post *post, const Post *later) {
    for (uint32_t i = 0; i < post->followers.count; i++)
        if (post->followers.items[i].queue == later->queue &&
            view_covers(&later->view, post->followers.items[i].epoch))
            return true;
    return post->queue == later->queue && view_covers(&later->view, post->epoch);
}

static bool follow_if_fenced(Machine *machine, const Sweep *sweep, Post *earlier) {
    const Post *post = sweep->later;
    if (is_queued_behind(earlier, post))
        return true;
    if (!post_is_fenced(earlier, &post->view))
        return false;
    LIST_PUSH(machine->heap, &earlier->followers, (Follower){post->epoch, post->queue});
    return true;
}

void post_follow_fenced(Machine *machine, const Post *post, const Agent *poster) {
    if (machine->program->fabric != CT_ORDERED || operation_is_get(post->op) ||
        !machine->state->has_net_fence)
        return;
    int64_t topic = SWEEP_FOLLOWS + (int64_t)(uint32_t)post->queue;
    posts_sweep(machine, &(Sweep){topic, poster, post, follow_if_fenced}, post->earlier);
}

static bool any_may_precede(const Machine *machine) {
    return machine->program->fabric == CT_ORDERED || machine->state->has_net_fence;
}

/* Later operations may overtake a get, and a fence does not hold one back. */
bool post_precedes(const Machine *machine, const Post *earlier, const Post *later) {
    if (earlier->list != later->list || earlier->engine != ENGINE_NIC ||
        later->engine != ENGINE_NIC || operation_is_get(earlier->op))
        return false;
    return (machine->program->fabric == CT_ORDERED && is_queued_behind(earlier, later)) ||
           (!operation_is_get(later->op) && post_is_fenced(earlier, &later->view));
}

Post *post_held_up_by(const Machine *machine, const Post *post) {
    if (!any_may_precede(machine))
        return NULL;
    for (Post *earlier = post->earlier; earlier && !earlier->is_past; earlier = earlier->earlier) {
        note_entry_visited(machine);
        if (earlier->actor && post_precedes(machine, earlier, post))
            return earlier;
    }
    return NULL;
}

bool post_has_witness(const Post *post, const View *view, Evidence evidence) {
    for (uint32_t i = 0; i < post->witnesses.count; i++) {
        const Witness *witness = &post->witnesses.items[i];
        if (witness->evidence == evidence && view_covers(view, witness->epoch))
            return true;
    }
    return false;
}

bool post_is_known(const Post *post, const View *view, bool only_source_read) {
    for (uint32_t i = 0; i < post->witnesses.count; i++) {
        const Witness *witness = &post->witnesses.items[i];
        bool counts = witness->evidence != SAW_BULK_WAIT || only_source_read ||
                      view->own.slot == witness->epoch.slot;
        if (counts && view_covers(view, witness->epoch))
            return true;
    }
    return false;
}

void post_witness(Machine *machine, Post *post, const Agent *agent, Evidence evidence) {
    if (post_has_witness(post, &agent->view, evidence) ||
        post_has_witness(post, &agent->view, SAW_COMPLETION))
        return;
    LIST_PUSH(machine->heap, &post->witnesses, (Witness){agent->view.own, evidence});
    if (machine->observer->order)
        order_log_witness(machine->observer->order, post, evidence == SAW_BULK_WAIT);
}

static bool see_if_ahead(Machine *machine, const Sweep *sweep, Post *earlier) {
    if (post_precedes(machine, earlier, sweep->later))
        post_witness(machine, earlier, sweep->agent, SAW_SIGNAL);
    return operation_is_get(earlier->op) || post_is_known(earlier, &sweep->agent->view, false);
}

static bool complete_if_ahead(Machine *machine, const Sweep *sweep, Post *earlier) {
    if (post_precedes(machine, earlier, sweep->later))
        post_witness(machine, earlier, sweep->agent, SAW_COMPLETION);
    return post_has_witness(earlier, &sweep->agent->view, SAW_COMPLETION);
}

void post_witness_earlier(Machine *machine, const Post *post, const Agent *agent,
                          Evidence evidence) {
    Sweep sweep = evidence == SAW_SIGNAL ? (Sweep){SWEEP_SEES, agent, post, see_if_ahead}
                                         : (Sweep){SWEEP_COMPLETES, agent, post, complete_if_ahead};
    if (any_may_precede(machine))
        posts_sweep(machine, &sweep, post->earlier);
}

void post_witness_with_earlier(Machine *machine, Post *post, const Agent *agent,
                               Evidence evidence) {
    if (post_is_known(post, &agent->view, false))
        return;
    post_witness_earlier(machine, post, agent, evidence);
    post_witness(machine, post, agent, evidence);
}
