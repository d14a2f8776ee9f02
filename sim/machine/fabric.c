/* One-sided operations, as their agent sees them. engines.c carries them out. */
#include "sim/machine/observe.h"
#include "sim/machine/pointers.h"
#include "sim/machine/posts.h"
#include "sim/machine/rules.h"

static bool is_blocking_put(Operation op) {
    return op == OP_PUT || op == OP_PUT_SIGNAL;
}

static void admit_post(Machine *machine, Agent *agent) {
    Request *request = &agent->request;
    Operation op = request->op;
    request->operand = value_wrap(request->type, request->operand);
    if (!resolve(machine, agent, request->address, request->size,
                 op == OP_GET ? BY_ENGINE_NOW_WRITE : BY_ENGINE, &agent->place) ||
        !resolve(machine, agent, request->source, request->size,
                 is_blocking_put(op) ? BY_ENGINE_NOW_READ : BY_ENGINE, &agent->source) ||
        (operation_has_signal(op) &&
         !resolve_word(machine, agent, request->word, BY_ENGINE, &agent->word)))
        return;
    (operation_is_get(op) ? &agent->source : &agent->place)->rank = request->peer;
    agent->word.rank = request->peer;
}

static void offer_post(Machine *machine, Agent *agent, Offer *offer) {
    bool is_get = operation_is_get(agent->request.op);
    *(is_get ? &offer->from_rank : &offer->to_rank) = agent->request.peer;
    offer->bytes =
        declared_bytes(machine, agent->word, agent->word.size) +
        declared_bytes(machine, is_get ? agent->source : agent->place, agent->request.size);
    offer->starts_post = true;
    offer->post = machine->state->posts;
    offer->queue = agent->queue;
}

static Outcome perform_post(Machine *machine, Agent *agent, int32_t choice) {
    (void)choice;
    const Request *request = &agent->request;
    machine->reliances.uses_fabric = true;
    Post **list = posts_between(machine, agent->name.rank, request->peer);
    size_t pair = (size_t)(list - machine->state->latest_posts);
    machine->state->nic_pairs[pair / PAIRS_PER_WORD] |= UINT64_C(1) << pair % PAIRS_PER_WORD;
    Post *post = post_create(machine, agent, ENGINE_NIC, list);
    post_follow_fenced(machine, post, agent);
    Operation first_step = OP_READ_SOURCE;
    if (!post->size) {
        first_step = post->word.size ? OP_DELIVER_SIGNAL : OP_DELIVER;
    } else if (is_blocking_put(request->op)) {
        Accessor accessor = accessor_of(agent);
        read_bytes(machine, &accessor, post->source, request->source, post->payload, post->size);
        first_step = OP_DELIVER;
    }
    post_start(machine, post, first_step);
    if (request->op == OP_GET)
        agent->post = post_share(post);
    return (Outcome){0};
}

const Rule post_rule = {.admit = admit_post, .offer = offer_post, .perform = perform_post};

static bool get_is_done(Machine *machine, Agent *agent, Waiters **waiters) {
    (void)machine;
    *waiters = &agent->post->waiters;
    return !agent->post->actor;
}

static Outcome finish_get(Machine *machine, Agent *agent, int32_t choice) {
    (void)choice;
    Post *post = agent->post;
    observe_cause(machine, post->event);
    post_witness_with_earlier(machine, post, agent, SAW_COMPLETION);
    if (post->payload)
        memcpy((void *)agent->request.address, post->payload, post->size);
    post_drop_payload(machine, post);
    post_release(machine, post);
    agent->post = NULL;
    return (Outcome){0};
}

const Rule get_rule = {
    .admit = admit_post, .issue = &post_rule, .is_possible = get_is_done, .perform = finish_get};

static Outcome perform_use_queue(Machine *machine, Agent *agent, int32_t choice) {
    (void)machine, (void)choice;
    agent->queue = (int32_t)agent->request.operand;
    return (Outcome){0};
}

const Rule use_queue_rule = {.perform = perform_use_queue};

/* Walks the newest posts to each peer that the agent's rank has sent one-sided posts to. */
static Post *next_newest_post(const Machine *machine, const Agent *agent, const Post *previous) {
    const State *state = machine->state;
    Post **row = posts_between(machine, agent->name.rank, 0);
    size_t end = (size_t)(row - state->latest_posts) + (size_t)machine->program->ranks;
    size_t pair = (size_t)((previous ? previous->list + 1 : row) - state->latest_posts);
    while (pair < end) {
        uint64_t bits = state->nic_pairs[pair / PAIRS_PER_WORD] >> pair % PAIRS_PER_WORD;
        if ((bits & 1) && state->latest_posts[pair])
            return state->latest_posts[pair];
        pair += bits >> 1 ? 1 + (size_t)__builtin_ctzll(bits >> 1)
                          : PAIRS_PER_WORD - pair % PAIRS_PER_WORD;
    }
    return NULL;
}

static void sweep_all_peers(Machine *machine, const Sweep *sweep) {
    for (Post *newest = NULL; (newest = next_newest_post(machine, sweep->agent, newest));)
        posts_sweep(machine, sweep, newest);
}

static bool was_posted_before(const Post *post, const Agent *agent) {
    return post->engine == ENGINE_NIC && view_covers(&agent->view, post->epoch);
}

static bool fence_post(Machine *machine, const Sweep *sweep, Post *post) {
    if (!was_posted_before(post, sweep->agent))
        return false;
    if (!post_is_fenced(post, &sweep->agent->view))
        LIST_PUSH(machine->heap, &post->fences, sweep->agent->view.own);
    return true;
}

static Outcome perform_net_fence(Machine *machine, Agent *agent, int32_t choice) {
    (void)choice;
    machine->state->has_net_fence = true;
    sweep_all_peers(machine, &(Sweep){.topic = SWEEP_FENCES, .agent = agent, .visit = fence_post});
    return (Outcome){.changed_nothing = true};
}

const Rule net_fence_rule = {.perform = perform_net_fence};

static bool quiet_is_possible(Machine *machine, Agent *agent, Waiters **waiters) {
    for (Post *newest = NULL; (newest = next_newest_post(machine, agent, newest));) {
        for (Post *post = newest; post && !post->is_past; post = post->earlier) {
            note_entry_visited(machine);
            if (post->actor && was_posted_before(post, agent)) {
                *waiters = &post->waiters;
                return false;
            }
        }
    }
    return true;
}

static bool complete_post(Machine *machine, const Sweep *sweep, Post *post) {
    if (!was_posted_before(post, sweep->agent))
        return false;
    if (!post_has_witness(post, &sweep->agent->view, SAW_COMPLETION))
        observe_cause(machine, post->event);
    post_witness(machine, post, sweep->agent, SAW_COMPLETION);
    return true;
}

static Outcome perform_quiet(Machine *machine, Agent *agent, int32_t choice) {
    (void)choice;
    sweep_all_peers(machine,
                    &(Sweep){.topic = SWEEP_COMPLETES, .agent = agent, .visit = complete_post});
    return (Outcome){.changed_nothing = true};
}

const Rule quiet_rule = {.is_possible = quiet_is_possible, .perform = perform_quiet};

/* The signal that the agent would post now. */
static Post imaginary_signal(const Machine *machine, const Agent *agent) {
    Post **list = posts_between(machine, agent->name.rank, agent->request.peer);
    return (Post){.list = list,
                  .earlier = *list,
                  .op = OP_SIGNAL,
                  .queue = agent->queue,
                  .view = agent->view};
}

static bool queue_is_drained(Machine *machine, Agent *agent, Waiters **waiters) {
    Post signal = imaginary_signal(machine, agent);
    Post *obstacle = post_held_up_by(machine, &signal);
    if (obstacle)
        *waiters = &obstacle->waiters;
    return !obstacle;
}

static Outcome follow_posts(Machine *machine, Agent *agent, int32_t choice) {
    (void)choice;
    Post signal = imaginary_signal(machine, agent);
    machine->reliances.uses_fabric = true;
    post_witness_earlier(machine, &signal, agent, SAW_SIGNAL);
    return (Outcome){.changed_nothing = true};
}

const Rule follow_posts_rule = {.is_possible = queue_is_drained, .perform = follow_posts};
