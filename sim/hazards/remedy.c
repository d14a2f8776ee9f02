/* Guesses the missing ordering from the shape of a race. The first rule that fits wins. */
#include "sim/hazards/race.h"

#include "base/memory.h"

#define SAY(encounter, ...) pool_format((encounter)->story->narrator.pool, __VA_ARGS__)

static const char *const SCOPE_CONSTANTS[] = {"CT_BLOCK", "CT_GPU", "CT_SYS"};

static const Event *event_at(const Encounter *encounter, uint32_t number) {
    return story_event(encounter->story, number);
}

static const char *line_at(const Encounter *encounter, uint32_t number) {
    return story_line(encounter->story, event_at(encounter, number)->line);
}

static ct_scope scope_needed(const Event *left, const Event *right) {
    if (event_is_engine(left) || event_is_engine(right))
        return CT_SYS;
    return scope_between_agents(&left->agent, &right->agent);
}

static const char *widen_scope(const Encounter *encounter) {
    const Race *race = encounter->race;
    if (!race->earlier.is_atomic || !race->later.is_atomic)
        return NULL;
    const Event *earlier = event_at(encounter, race->earlier.event);
    ct_scope needed = scope_needed(earlier, event_at(encounter, race->later.event));
    bool earlier_is_narrow = !event_is_engine(earlier) && earlier->scope < needed;
    return SAY(encounter, "the scope at %s does not include the other agent: use %s on both sides",
               line_at(encounter, earlier_is_narrow ? race->earlier.event : race->later.event),
               SCOPE_CONSTANTS[needed]);
}

/* Whether the transfer was waited for on the way to the other access. */
static bool has_completion(const Encounter *encounter, uint32_t transfer) {
    const Story *story = encounter->story;
    if (encounter->origin->event != transfer || !encounter->path.count)
        return false;
    for (uint32_t i = transfer; i < encounter->path.items[0].from; i++)
        if (story_event(story, i)->op == OP_BULK_WAIT &&
            agent_name_equal(&story_event(story, i)->agent, &story_event(story, transfer)->agent))
            return true;
    return false;
}

static const char *complete_before_reuse(const Encounter *encounter) {
    static const char *const COMPLETIONS[] = {[ENGINE_NIC] = "ct_quiet",
                                              [ENGINE_BULK] = "ct_bulk_wait",
                                              [ENGINE_MESSAGES] = "ct_request_wait"};
    uint32_t events[] = {encounter->race->earlier.event, encounter->race->later.event};
    for (size_t i = 0; i < 2; i++) {
        const Event *transfer = event_at(encounter, events[i]);
        const Event *other = event_at(encounter, events[1 - i]);
        bool belongs_first =
            (transfer->op == OP_READ_SOURCE) == (encounter->kind == HAZARD_OVERWRITE);
        if (event_is_engine(transfer) && !event_is_engine(other) && belongs_first &&
            encounter->race->earlier.is_write != encounter->race->later.is_write &&
            transfer->agent.rank == other->agent.rank && !has_completion(encounter, events[i]) &&
            (transfer->engine != ENGINE_NIC || transfer->op == OP_READ_SOURCE ||
             transfer->source.rank != transfer->place.rank))
            return SAY(encounter,
                       "the transfer started at %s may still be under way: call %s before %s",
                       line_at(encounter, events[i]), COMPLETIONS[transfer->engine],
                       line_at(encounter, events[1 - i]));
    }
    return NULL;
}

static const char *complete_the_get(const Encounter *encounter) {
    const Event *get = event_at(encounter, encounter->origin->event);
    if (get->op != OP_READ_SOURCE || get->source.rank == get->agent.rank ||
        get->engine != ENGINE_NIC || encounter->kind != HAZARD_OVERWRITE || !encounter->path.count)
        return NULL;
    return SAY(encounter, "later posts can overtake the get at %s: call ct_quiet before %s",
               line_at(encounter, encounter->origin->event),
               line_at(encounter, encounter->path.items[0].from));
}

static const char *signal_the_flag(const Encounter *encounter) {
    const Race *race = encounter->race;
    const Event *write = event_at(encounter, race->earlier.event);
    bool is_put = write->op == OP_DELIVER && write->engine == ENGINE_NIC;
    if (!(is_put || write->op == OP_MEMCPY) || !race->earlier.is_write ||
        !operation_is_wait(event_at(encounter, race->later.event)->op))
        return NULL;
    return SAY(encounter, "the %s at %s is no atomic write: set a flag with %s",
               is_put ? "put" : "copy", line_at(encounter, race->earlier.event),
               is_put ? "ct_signal" : "ct_stream_write_value");
}

/* The access, or for an engine's its post, in the order of the agent that the path starts from. */
static uint32_t origin_step(const Encounter *encounter) {
    uint32_t event = encounter->origin->event;
    return event_is_engine(event_at(encounter, event))
               ? story_issuing_event(encounter->story, event)
               : event;
}

/* A path from the side that was meant to go second is the handshake of an earlier round. */
static bool path_was_meant_to_order(const Encounter *encounter) {
    return encounter->path.count &&
           (encounter->origin->is_write == encounter->destination->is_write ||
            encounter->origin->is_write == (encounter->kind == HAZARD_STALE_READ));
}

static bool is_in_earlier_iteration(const Encounter *encounter, uint32_t announcement) {
    const Causality *causality = &encounter->story->causality;
    SourceLine line = event_at(encounter, origin_step(encounter))->line;
    for (uint32_t i = announcement; i != NO_EVENT; i = causality->previous[i])
        if (lines_equal(event_at(encounter, i)->line, line))
            return true;
    return false;
}

static bool is_announcement(Operation op) {
    return operation_is_post(op) || operation_is_send(op) || op == OP_PUSH || op == OP_UNLOCK;
}

static const char *announce_later(const Encounter *encounter) {
    if (!path_was_meant_to_order(encounter))
        return NULL;
    uint32_t announcement = encounter->path.items[0].from;
    if (announcement >= origin_step(encounter) ||
        is_in_earlier_iteration(encounter, announcement) ||
        !(event_written_place(event_at(encounter, announcement)).size ||
          is_announcement(event_subject(event_at(encounter, announcement)))))
        return NULL;
    const char *access = encounter->origin->is_write ? "write" : "read";
    return SAY(
        encounter, "%s lets the other side go on before the %s at %s is done: do the %s first%s",
        line_at(encounter, announcement), access, line_at(encounter, encounter->origin->event),
        access, encounter->origin->is_write ? "" : ", or add a signal or barrier after it");
}

static bool has_fence(const Encounter *encounter, uint32_t from, uint32_t to,
                      const AgentName *agent, ct_order lacking, ct_scope needed) {
    for (uint32_t i = from; i < to; i++) {
        const Event *event = event_at(encounter, i);
        if (event->op == OP_FENCE && event->order != lacking && event->scope >= needed &&
            agent_name_equal(&event->agent, agent))
            return true;
    }
    return false;
}

static const char *strengthen_link(const Encounter *encounter) {
    if (!path_was_meant_to_order(encounter))
        return NULL;
    const Path *path = &encounter->path;
    for (size_t i = 0; i < path->count; i++) {
        Edge edge = path->items[i];
        const Event *write = event_at(encounter, edge.from);
        const Event *read = event_at(encounter, edge.to);
        if (!operation_is_atomic(read->op))
            continue;
        ct_scope needed = scope_needed(write, read);
        uint32_t before = i ? path->items[i - 1].to : origin_step(encounter);
        uint32_t after =
            i + 1 < path->count ? path->items[i + 1].from : encounter->destination->event;
        if (lines_equal(write->line, read->line) && write->order != CT_ACQ_REL &&
            !event_is_engine(write) &&
            !has_fence(encounter, before, after, &read->agent, CT_RELAXED, needed))
            return SAY(encounter, "%s hands over in both directions: use CT_ACQ_REL at %s",
                       line_at(encounter, edge.from), SCOPE_CONSTANTS[needed]);
        if (operation_is_atomic(write->op) && write->order < CT_RELEASE &&
            !has_fence(encounter, before, edge.from, &write->agent, CT_ACQUIRE, needed))
            return SAY(encounter,
                       "%s releases nothing: use CT_RELEASE, or a fence before it, at %s",
                       line_at(encounter, edge.from), SCOPE_CONSTANTS[needed]);
        if (read->order != CT_ACQUIRE && read->order != CT_ACQ_REL &&
            !has_fence(encounter, edge.to, after, &read->agent, CT_RELEASE, needed))
            return SAY(encounter, "%s acquires nothing: use CT_ACQUIRE, or a fence after it, at %s",
                       line_at(encounter, edge.to), SCOPE_CONSTANTS[needed]);
    }
    return NULL;
}

static const char *order_the_posts(const Encounter *encounter) {
    const Event *earlier = event_at(encounter, encounter->race->earlier.event);
    const Event *later = event_at(encounter, encounter->race->later.event);
    if (earlier->engine != ENGINE_NIC || later->engine != ENGINE_NIC)
        return NULL;
    bool both_posts = event_is_engine(earlier) && event_is_engine(later) &&
                      earlier->agent.rank == later->agent.rank;
    if (!both_posts && !(path_was_meant_to_order(encounter) &&
                         event_at(encounter, encounter->origin->event)->op == OP_DELIVER &&
                         encounter->path.items[0].from >= origin_step(encounter)))
        return NULL;
    uint32_t put = both_posts ? encounter->race->earlier.event : encounter->origin->event;
    const Event *news = both_posts ? NULL : event_at(encounter, encounter->path.items[0].from);
    bool can_fence = !news || (operation_is_post(news->op) &&
                               news->peer == event_at(encounter, put)->place.rank);
    return SAY(encounter,
               "the put at %s may still be in flight, and later posts can overtake it: follow it "
               "with ct_quiet%s",
               line_at(encounter, put),
               can_fence ? ", or with ct_net_fence before the next post to that peer"
                         : "; ct_net_fence orders only the posts to one peer");
}

static const char *fence_the_proxy(const Encounter *encounter) {
    const Event *origin = event_at(encounter, encounter->origin->event);
    if (!path_was_meant_to_order(encounter) || origin->op != OP_DELIVER ||
        origin->engine != ENGINE_BULK)
        return NULL;
    return SAY(encounter,
               "others see the bulk copy at %s only after ct_bulk_wait and ct_proxy_fence: call "
               "both before %s",
               line_at(encounter, encounter->origin->event),
               line_at(encounter, encounter->path.items[0].from));
}

static const char *wait_for_predecessor(const Encounter *encounter) {
    const AgentName *one = &event_at(encounter, encounter->race->earlier.event)->agent;
    const AgentName *other = &event_at(encounter, encounter->race->later.event)->agent;
    if (one->kind != AGENT_WARP || other->kind != AGENT_WARP || one->rank != other->rank ||
        one->stream != other->stream || one->launch == other->launch ||
        event_is_engine(event_at(encounter, encounter->race->earlier.event)) ||
        event_is_engine(event_at(encounter, encounter->race->later.event)))
        return NULL;
    return SAY(encounter, "the kernel was launched early: call ct_wait_for_predecessor before %s",
               line_at(encounter, one->launch > other->launch ? encounter->race->earlier.event
                                                              : encounter->race->later.event));
}

static const char *sync_the_stream(const Encounter *encounter) {
    const AgentName *one = &event_at(encounter, encounter->race->earlier.event)->agent;
    const AgentName *other = &event_at(encounter, encounter->race->later.event)->agent;
    bool has_host = one->kind == AGENT_HOST || other->kind == AGENT_HOST;
    if (one->rank != other->rank ||
        (has_host ? one->kind == other->kind : one->stream == other->stream))
        return NULL;
    if (!has_host)
        return SAY(encounter,
                   "the two streams are not ordered: use one stream, or make one of streams %d and "
                   "%d wait for an event of the other",
                   one->stream, other->stream);
    bool host_is_earlier = one->kind == AGENT_HOST;
    return SAY(encounter,
               "the return of a call that takes a stream orders nothing: synchronise the stream "
               "(%d) before %s",
               host_is_earlier ? other->stream : one->stream,
               line_at(encounter, host_is_earlier ? encounter->race->earlier.event
                                                  : encounter->race->later.event));
}

static const char *make_both_atomic(const Encounter *encounter) {
    const Race *race = encounter->race;
    if (race->earlier.is_atomic == race->later.is_atomic ||
        race->earlier.is_write == race->later.is_write)
        return NULL;
    return SAY(
        encounter,
        "the access at %s is plain and the other atomic: a flag needs atomics on both sides",
        line_at(encounter, race->earlier.is_atomic ? race->later.event : race->earlier.event));
}

static const char *record_the_stream(const Encounter *encounter) {
    uint32_t freeing = freeing_between(encounter);
    if (freeing == NO_EVENT)
        return NULL;
    return SAY(encounter,
               "the block freed at %s is handed out again while another stream still uses it: call "
               "ct_record_stream before the free",
               line_at(encounter, freeing));
}

static const char *fence_before_bulk_copy(const Encounter *encounter) {
    const Event *copy = event_at(encounter, encounter->destination->event);
    if (!event_is_engine(copy) || copy->engine != ENGINE_BULK || !encounter->path.count ||
        event_is_engine(event_at(encounter, encounter->origin->event)) ||
        encounter->path.items[0].from < encounter->origin->event)
        return NULL;
    return SAY(encounter,
               "a bulk copy follows ordinary accesses only through ct_proxy_fence: call it between "
               "%s and %s",
               line_at(encounter, encounter->origin->event),
               line_at(encounter, encounter->destination->event));
}

/* The call that queued the first access returned, and the host went on to tell another rank. */
static const char *sync_before_telling(const Encounter *encounter) {
    uint32_t events[] = {encounter->race->earlier.event, encounter->race->later.event};
    for (size_t i = 0; i < 2; i++) {
        const Event *access = event_at(encounter, events[i]);
        if ((access->op == OP_MEMSET || access->op == OP_MEMCPY) &&
            access->agent.kind == AGENT_STREAM &&
            access->agent.rank != event_at(encounter, events[1 - i])->agent.rank)
            return SAY(encounter,
                       "the call at %s returns before it is done: make it, and synchronise, before "
                       "the other rank may go on",
                       line_at(encounter, events[i]));
    }
    return NULL;
}

static const char *add_handshake(const Encounter *encounter) {
    const Race *race = encounter->race;
    if (race->earlier.is_write == race->later.is_write)
        return "order the two writes with a release and an acquire, or give each its own memory";
    const char *read =
        line_at(encounter, race->earlier.is_write ? race->later.event : race->earlier.event);
    const char *write =
        line_at(encounter, race->earlier.is_write ? race->earlier.event : race->later.event);
    if (vain_wait(encounter) != NO_EVENT)
        return SAY(encounter,
                   "the wait at %s can end on an older signal, or another agent's: make what it "
                   "waits for follow the write at %s",
                   line_at(encounter, vain_wait(encounter)), write);
    if (encounter->kind == HAZARD_STALE_READ)
        return SAY(encounter,
                   "before %s, wait for a signal or barrier that follows the write at %s", read,
                   write);
    return SAY(encounter, "before %s, wait for an acknowledgement that follows the read at %s",
               write, read);
}

const char *suggest_remedy(const Encounter *encounter) {
    static const char *(*const RULES[])(const Encounter *) = {
        widen_scope,         signal_the_flag,      complete_the_get,
        record_the_stream,   wait_for_predecessor, complete_before_reuse,
        announce_later,      strengthen_link,      fence_before_bulk_copy,
        fence_the_proxy,     order_the_posts,      sync_the_stream,
        sync_before_telling, make_both_atomic,     add_handshake};
    const char *remedy = NULL;
    for (size_t i = 0; !remedy && i < COUNT_OF(RULES); i++)
        remedy = RULES[i](encounter);
    return remedy;
}
