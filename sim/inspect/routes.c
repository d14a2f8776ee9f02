#include "sim/inspect/routes.h"

#include "base/bisect.h"

Envelope envelope_of(const Survey *survey, uint32_t part) {
    const Communication *call = part_at(survey, part);
    int32_t rank = rank_of_part(survey, part);
    if (call->kind == COMMUNICATION_SEND)
        return (Envelope){call->peer, call->group, rank, call->tag};
    return (Envelope){rank, call->group, call->is_any_source ? ANY : call->peer,
                      call->is_any_tag ? ANY : call->tag};
}

bool envelope_fits(Envelope asked, Envelope sent) {
    return asked.destination == sent.destination && asked.group == sent.group &&
           (asked.source == ANY || asked.source == sent.source) &&
           (asked.tag == ANY || asked.tag == sent.tag);
}

int64_t partner_of(const Survey *survey, uint32_t part) {
    const Meeting *meeting = meeting_of_part(survey, part);
    const uint32_t *parts = parts_of(survey, meeting);
    return meeting->count == 2 ? (int64_t)parts[parts[0] == part] : NONE;
}

static Key key_of(Envelope envelope) {
    return (Key){(uint64_t)(uint32_t)envelope.destination << 32 | (uint32_t)envelope.group,
                 (uint64_t)(uint32_t)envelope.source << 32 | (uint32_t)envelope.tag};
}

static Route *add_part(Routes *routes, Map *numbers, Envelope envelope, uint32_t part) {
    uint64_t *number = map_insert(numbers, key_of(envelope), NULL);
    if (!*number) {
        VECTOR_PUSH(&routes->all, (Route){0});
        *number = routes->all.count;
    }
    Route *route = &routes->all.items[*number - 1];
    VECTOR_PUSH(&route->parts, part);
    return route;
}

static void add_send(Routes *routes, Envelope envelope, uint32_t send, int64_t receive) {
    Route *route = add_part(routes, &routes->of_sends, envelope, send);
    uint32_t taker = receive == NONE ? UINT32_MAX : (uint32_t)receive;
    uint32_t before = route->taken_by.count ? *VECTOR_LAST(&route->taken_by) : 0;
    VECTOR_PUSH(&route->taken_by, taker > before ? taker : before);
    if (route->parts.count > 1)
        return;
    envelope.source = ANY;
    uint64_t *number = map_insert(&routes->of_senders, key_of(envelope), NULL);
    if (!*number) {
        VECTOR_PUSH(&routes->senders, (IndexList){0});
        *number = routes->senders.count;
    }
    VECTOR_PUSH(&routes->senders.items[*number - 1], (uint32_t)(route - routes->all.items));
}

Routes routes_of(const Survey *survey) {
    Routes routes = {0};
    for (uint32_t part = 0; part < survey->workload->communications.count; part++) {
        Envelope envelope = envelope_of(survey, part);
        if (part_at(survey, part)->kind == COMMUNICATION_RECEIVE)
            add_part(&routes, &routes.of_receives, envelope, part);
        if (part_at(survey, part)->kind != COMMUNICATION_SEND)
            continue;
        if (envelope.tag != ANY)
            add_send(&routes, envelope, part, partner_of(survey, part));
        envelope.tag = ANY;
        add_send(&routes, envelope, part, partner_of(survey, part));
    }
    return routes;
}

void routes_free(Routes *routes) {
    for (size_t i = 0; i < routes->all.count; i++) {
        VECTOR_FREE(&routes->all.items[i].parts);
        VECTOR_FREE(&routes->all.items[i].taken_by);
    }
    for (size_t i = 0; i < routes->senders.count; i++)
        VECTOR_FREE(&routes->senders.items[i]);
    VECTOR_FREE(&routes->all);
    VECTOR_FREE(&routes->senders);
    map_free(&routes->of_sends);
    map_free(&routes->of_receives);
    map_free(&routes->of_senders);
}

static size_t count_below(const IndexList *ascending, uint32_t limit) {
    size_t count = 0;
    BISECT_PAST(count, ascending->count, i, ascending->items[i] < limit);
    return count;
}

static int64_t last_before(const Routes *routes, const uint64_t *number, uint32_t part) {
    const IndexList *parts = number ? &routes->all.items[*number - 1].parts : NULL;
    size_t count = parts ? count_below(parts, part) : 0;
    return count ? (int64_t)parts->items[count - 1] : NONE;
}

int64_t routes_send_before(const Routes *routes, Envelope envelope, uint32_t part) {
    return last_before(routes, map_find(&routes->of_sends, key_of(envelope)), part);
}

int64_t routes_receive_before(const Routes *routes, Envelope envelope, uint32_t part) {
    return last_before(routes, map_find(&routes->of_receives, key_of(envelope)), part);
}

const IndexList *routes_into(const Routes *routes, Envelope asked) {
    const uint64_t *number = map_find(&routes->of_senders, key_of(asked));
    return number ? &routes->senders.items[*number - 1] : NULL;
}

int64_t route_next_send(const Route *route, uint32_t receive) {
    size_t taken = count_below(&route->taken_by, receive);
    return taken < route->parts.count ? (int64_t)route->parts.items[taken] : NONE;
}
