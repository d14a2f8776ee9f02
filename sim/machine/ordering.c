#include "sim/machine/ordering.h"

#include "sim/machine/fence_order.h"
#include "sim/machine/history.h"
#include "sim/machine/posts.h"
#include "sim/machine/rules.h"

/* Whether the view has all that the write releases at this scope. */
static bool has_gained(const View *view, const Write *write, ct_scope scope) {
    return view_is_empty(&write->released[scope]) ||
           (view_includes(view, &write->released[scope]) &&
            (!write->post || post_is_known(write->post, view, false)));
}

static void acquire_or_keep(Machine *machine, Agent *agent, const Write *write) {
    const Request *request = &agent->request;
    ct_scope needed = scope_between(agent->where, write->where);
    if (has_gained(&agent->view, write, needed))
        return;
    if (order_acquires(request->order) && request->scope >= needed) {
        view_join(machine->heap, &agent->view, &write->released[needed]);
        if (write->post)
            post_witness_with_earlier(machine, write->post, agent, SAW_SIGNAL);
        return;
    }
    view_join(machine->heap, &agent->observed[needed], &write->released[needed]);
    if (!write->post || post_is_known(write->post, &agent->view, false))
        return;
    for (uint32_t i = 0; i < agent->signals.count; i++)
        if (agent->signals.items[i] == write->post)
            return;
    LIST_PUSH(machine->heap, &agent->signals, post_share(write->post));
}

/* Adds may have run in any order, so a link must agree with every later one, not just the next. */
static bool agrees_with_later(const Word *word, uint32_t index, uint32_t last) {
    const Write *write = &word->writes.items[index];
    for (uint32_t i = index + 1; i <= last; i++) {
        const Write *later = &word->writes.items[i];
        if (!scopes_agree(write->where, write->scope, later->where, later->scope))
            return false;
    }
    return true;
}

/* The writes from `first` to `last` begin a chain, or continue it from the agent's horizon. */
static void advance_horizon(Machine *machine, const Agent *agent, Word *word, uint32_t first,
                            uint32_t last) {
    if (last + 1 < first + HORIZON_LEAST_GAIN)
        return;
    uint32_t end = first;
    /* At every scope, since a later agent may be closer to the writer. */
    while (end <= last && has_gained(&agent->view, &word->writes.items[end], CT_BLOCK) &&
           has_gained(&agent->view, &word->writes.items[end], CT_GPU) &&
           has_gained(&agent->view, &word->writes.items[end], CT_SYS))
        end++;
    if (end >= first + HORIZON_LEAST_GAIN)
        horizon_set(machine->heap, &word->absorbed,
                    (Horizon){.epoch = agent->view.own, .position = end - 1});
}

static void acquire_chain(Machine *machine, Agent *agent, Word *word, uint32_t last) {
    const Write *newest = &word->writes.items[last];
    if (!scopes_agree(agent->where, agent->request.scope, newest->where, newest->scope))
        return;
    ct_scope narrowest = CT_SYS;
    ct_scope spread = CT_BLOCK;
    uint32_t horizon = horizon_for(&word->absorbed, 0, &agent->view);
    if (last < horizon && !word_has_store_between(word, last, horizon))
        return;
    uint32_t first = last + 1;
    for (uint32_t i = last; i > 0 && i != horizon; i--) {
        const Write *write = &word->writes.items[i];
        note_entry_visited(machine);
        ct_scope distance = scope_between(write->where, newest->where);
        narrowest = write->scope < narrowest ? write->scope : narrowest;
        spread = distance > spread ? distance : spread;
        if (narrowest < spread && !agrees_with_later(word, i, last))
            return;
        acquire_or_keep(machine, agent, write);
        first = i;
        if (write->kind == WRITE_STORE)
            break;
    }
    advance_horizon(machine, agent, word, first, last);
}

/* The reads before this index are not the agent's, or an acquire like this one has followed them.
 */
static uint32_t first_open_read(const Machine *machine, const Agent *agent, const Word *word) {
    uint32_t first = word->reads.count;
    for (; first > 0; first--) {
        const Read *read = &word->reads.items[first - 1];
        note_entry_visited(machine);
        if (read->epoch.slot == agent->view.own.slot &&
            (read->epoch.tick <= agent->first_tick ||
             (read->acquires && read->scope == agent->request.scope)))
            break;
    }
    return first;
}

/* An acquire also completes the pattern that the agent's relaxed reads of this word began. */
static void complete_patterns(Machine *machine, Agent *agent, Word *word) {
    for (uint32_t i = first_open_read(machine, agent, word); i < word->reads.count; i++) {
        const Read *read = &word->reads.items[i];
        if (read->epoch.slot == agent->view.own.slot && !read->acquires)
            acquire_chain(machine, agent, word, read->source);
    }
}

void acquire_through(Machine *machine, Agent *agent, Word *word, uint32_t index) {
    if (word->has_release && order_acquires(agent->request.order))
        complete_patterns(machine, agent, word);
    if (word->has_release)
        acquire_chain(machine, agent, word, index);
    if (machine->state->ordered_fences.count)
        relay_fences(machine, agent, word, index);
}

/* An agent's release of a word carries over to its later relaxed writes of that word. */
static const Write *own_last_write(const Agent *agent, const Word *word) {
    for (uint32_t i = word_newest(word); word->has_release && i > 0; i--) {
        const Write *write = &word->writes.items[i];
        if (!write->post && write->view.own.slot == agent->view.own.slot)
            return write->view.own.tick > agent->first_tick ? write : NULL;
    }
    return NULL;
}

void release_through(Machine *machine, Agent *agent, const Word *word, Write *write) {
    const Request *request = &agent->request;
    bool releases = order_releases(request->order);
    const Write *earlier =
        releases && request->scope == CT_SYS ? NULL : own_last_write(agent, word);
    for (unsigned scope = 0; scope < SCOPES; scope++) {
        const View *view = &agent->fenced[scope];
        if (earlier && earlier->released[scope].own.slot == agent->view.own.slot &&
            !view_covers(view, earlier->released[scope].own))
            view = &earlier->released[scope];
        if (releases && scope <= request->scope)
            view = share_view(agent);
        view_assign(machine->heap, &write->released[scope], view);
    }
}

static void forget_signals(Machine *machine, Agent *agent) {
    for (uint32_t i = 0; i < agent->signals.count; i++)
        post_release(machine, agent->signals.items[i]);
    LIST_FREE(machine->heap, &agent->signals);
}

void ordering_forget(Machine *machine, Agent *agent) {
    for (int scope = 0; scope < SCOPES; scope++) {
        view_release(machine->heap, &agent->fenced[scope]);
        view_release(machine->heap, &agent->observed[scope]);
    }
    view_release(machine->heap, &agent->inherited);
    forget_signals(machine, agent);
}

static void acquire_observed(Machine *machine, Agent *agent, ct_scope reach) {
    for (unsigned scope = 0; scope <= reach; scope++) {
        view_join(machine->heap, &agent->view, &agent->observed[scope]);
        view_release(machine->heap, &agent->observed[scope]);
    }
    if (reach != CT_SYS)
        return;
    for (uint32_t i = 0; i < agent->signals.count; i++)
        post_witness_with_earlier(machine, agent->signals.items[i], agent, SAW_SIGNAL);
    forget_signals(machine, agent);
}

static void release_view(Machine *machine, Agent *agent, ct_scope reach) {
    for (unsigned scope = 0; scope <= reach; scope++)
        view_assign(machine->heap, &agent->fenced[scope], share_view(agent));
}

void fence_at_kernel_start(Machine *machine, Agent *agent) {
    release_view(machine, agent, CT_SYS);
    view_assign(machine->heap, &agent->inherited, &agent->view);
}

/* It releases what the predecessor did, but not what this warp has done meanwhile. */
void fence_after_predecessor(Machine *machine, Agent *agent, const View *predecessor) {
    View started = agent->inherited;
    agent->inherited = (View){0};
    view_join(machine->heap, &agent->inherited, &started);
    view_join(machine->heap, &agent->inherited, predecessor);
    view_release(machine->heap, &started);
    for (unsigned scope = 0; scope < SCOPES; scope++)
        if (agent->fenced[scope].own.tick == agent->first_tick + 1)
            view_assign(machine->heap, &agent->fenced[scope], &agent->inherited);
}

void fence_at_kernel_end(Machine *machine, Agent *agent) {
    acquire_observed(machine, agent, CT_SYS);
}

static bool takes_part_in_fence_order(const Machine *machine, const Agent *agent) {
    return agent->request.order == CT_SEQ_CST && machine->options.orders_sc_fences;
}

static void offer_fence(Machine *machine, Agent *agent, Offer *offer) {
    if (takes_part_in_fence_order(machine, agent))
        offer->object = FENCE_ORDER_OBJECT;
}

static Outcome perform_fence(Machine *machine, Agent *agent, int32_t choice) {
    (void)choice;
    const Request *request = &agent->request;
    machine->reliances.uses_sc_fences |= request->order == CT_SEQ_CST;
    if (order_acquires(request->order))
        acquire_observed(machine, agent, request->scope);
    if (takes_part_in_fence_order(machine, agent))
        follow_earlier_fences(machine, agent);
    if (order_releases(request->order))
        release_view(machine, agent, request->scope);
    return (Outcome){.changed_nothing = true};
}

const Rule fence_rule = {.offer = offer_fence, .perform = perform_fence};
