#include "sim/machine/fence_order.h"

#include "sim/machine/history.h"
#include "sim/machine/observe.h"

/* The fewest reads that order nothing on a way from a fence to a later step. */
typedef enum Gap { NO_GAP, ONE_READ, MORE_READS, NO_WAY } Gap;

static Gap gap_after(const OrderedFence *fence, const View *view) {
    if (view_covers(view, fence->view.own))
        return NO_GAP;
    Gap gap = NO_WAY;
    for (uint32_t slot = 0; slot < fence->relays.count; slot++) {
        Relay relay = fence->relays.items[slot];
        if (relay.direct && view_covers(view, (Epoch){slot, relay.direct}))
            return ONE_READ;
        if (relay.indirect && view_covers(view, (Epoch){slot, relay.indirect}))
            gap = MORE_READS;
    }
    return gap;
}

/* The cheap tests come first: every read of every rank can get here for every fence. */
static void relay_fence(Machine *machine, OrderedFence *fence, const View *reader,
                        const Write *write) {
    Epoch now = reader->own;
    Relay relay = now.slot < fence->relays.count ? fence->relays.items[now.slot] : (Relay){0};
    if (relay.direct || fence->event > write->event || view_covers(reader, fence->view.own))
        return;
    if (view_covers(&write->view, fence->view.own))
        relay.direct = now.tick;
    else if (!relay.indirect && gap_after(fence, &write->view) != NO_WAY)
        relay.indirect = now.tick;
    else
        return;
    while (fence->relays.count <= now.slot)
        LIST_PUSH(machine->heap, &fence->relays, (Relay){0});
    fence->relays.items[now.slot] = relay;
}

void relay_fences(Machine *machine, const Agent *agent, const Word *word, uint32_t index) {
    const State *state = machine->state;
    for (uint32_t link = word_chain_start(word, index); link <= index; link++) {
        const Write *write = &word->writes.items[link];
        if (!view_includes(&agent->view, &write->view))
            for (uint32_t i = 0; i < state->ordered_fences.count; i++)
                relay_fence(machine, &state->ordered_fences.items[i], &agent->view, write);
    }
}

void follow_earlier_fences(Machine *machine, Agent *agent) {
    State *state = machine->state;
    ct_scope scope = agent->request.scope;
    OrderedFence *own = NULL;
    View before = view_share(&agent->view);
    for (uint32_t i = 0; i < state->ordered_fences.count; i++) {
        OrderedFence *fence = &state->ordered_fences.items[i];
        if (fence->view.own.slot == agent->view.own.slot && fence->scope == scope)
            own = fence;
        if (!scopes_agree(agent->where, scope, fence->where, fence->scope) ||
            view_covers(&agent->view, fence->view.own))
            continue;
        observe_conflict(machine, FENCE_ORDER_OBJECT);
        if (gap_after(fence, &before) == MORE_READS)
            continue;
        observe_cause(machine, fence->event);
        view_join(machine->heap, &agent->view, &fence->view);
    }
    view_release(machine->heap, &before);
    if (!own) {
        LIST_PUSH(machine->heap, &state->ordered_fences, (OrderedFence){.scope = scope});
        own = &state->ordered_fences.items[state->ordered_fences.count - 1];
    }
    own->where = agent->where;
    own->event = state->events;
    LIST_FREE(machine->heap, &own->relays);
    view_assign(machine->heap, &own->view, share_view(agent));
}
