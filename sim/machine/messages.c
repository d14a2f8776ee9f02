#include "sim/machine/messages.h"

#include "sim/machine/actors.h"
#include "sim/machine/matching.h"
#include "sim/machine/objects.h"
#include "sim/machine/observe.h"
#include "sim/machine/pointers.h"
#include "sim/machine/posts.h"
#include "sim/machine/rules.h"
#include "sim/machine/spin.h"

#include <inttypes.h>

int64_t request_reserve(Machine *machine, const Agent *agent) {
    Rank *rank = rank_of(machine, agent);
    LIST_PUSH(machine->heap, &rank->requests, HEAP_NEW(machine->heap, RequestSlot));
    return rank->requests.count;
}

void admit_message_buffers(Machine *machine, Agent *agent, size_t source_size, size_t target_size) {
    const Request *request = &agent->request;
    bool blocks = !request->is_enqueued && request->op != OP_ISEND && request->op != OP_IRECV;
    if (!resolve(machine, agent, request->source, source_size,
                 blocks ? BY_ENGINE_NOW_READ : BY_ENGINE, &agent->source) ||
        !resolve(machine, agent, request->address, target_size,
                 blocks ? BY_ENGINE_NOW_WRITE : BY_ENGINE, &agent->place))
        return;
    if (agent->name.kind == AGENT_HOST_FUNCTION && (space_of(machine, agent->source) == CT_DEVICE ||
                                                    space_of(machine, agent->place) == CT_DEVICE))
        stop_agent(machine, agent, FAULT_MISUSE,
                   "copy the data to or from a host buffer on the stream",
                   "MPI calls CUDA for device memory, which a host function must not do");
}

static void admit(Machine *machine, Agent *agent) {
    bool sends = operation_is_send(agent->request.op);
    admit_message_buffers(machine, agent, sends ? agent->request.size : 0,
                          sends ? 0 : agent->request.size);
}

static bool may_send_as(const Machine *machine, const Agent *agent, int32_t choice) {
    if (!operation_is_send(agent->request.op) || agent->request.op == OP_SSEND)
        return choice == CHOICE_RENDEZVOUS;
    return machine->program->sends != (choice == CHOICE_EAGER ? CT_RENDEZVOUS : CT_EAGER);
}

static void offer_post(Machine *machine, Agent *agent, Offer *offer) {
    offer->object = message_object(agent);
    offer->engine = ENGINE_MESSAGES;
    if (!operation_is_send(agent->request.op))
        return;
    bool may_wait = may_send_as(machine, agent, CHOICE_RENDEZVOUS);
    offer->chooses_send_mode = may_wait && may_send_as(machine, agent, CHOICE_EAGER);
    offer->natural_choice = may_wait ? CHOICE_RENDEZVOUS : CHOICE_EAGER;
    offer->to_rank = agent->request.peer;
    offer->bytes = declared_bytes(machine, agent->source, agent->request.size);
    offer->starts_post = true;
    offer->post = machine->state->posts;
}

static void list_modes(Machine *machine, Agent *agent, Alternatives *alternatives) {
    for (int32_t choice = CHOICE_RENDEZVOUS; choice <= CHOICE_EAGER; choice++)
        if (may_send_as(machine, agent, choice))
            VECTOR_PUSH(alternatives, (Alternative){.choice = choice});
}

/* A blocking call's agent does nothing else meanwhile, so its buffer accesses can be its own. */
static Post *post_send(Machine *machine, Agent *agent, int32_t choice) {
    const Request *request = &agent->request;
    note_use(machine, agent, (Key){USE_SEND, (uint64_t)request->peer}, message_object(agent));
    Post *send = post_create(machine, agent, ENGINE_MESSAGES,
                             posts_between(machine, agent->name.rank, request->peer));
    machine->state->unmatched_sends++;
    send->is_eager = choice == CHOICE_EAGER;
    check_for_missed_receive(machine, send);
    Accessor accessor = accessor_of(agent);
    if (request->op == OP_ISEND)
        post_start(machine, send, OP_READ_SOURCE);
    else
        read_bytes(machine, &accessor, send->source, request->source, send->payload, send->size);
    wake_all(machine, &machine->state->ranks[request->peer].receivers);
    return post_share(send);
}

static Post *post_receive(Machine *machine, Agent *agent) {
    note_use(machine, agent, (Key){.high = USE_RECEIVE}, message_object(agent));
    Post *receive =
        post_create(machine, agent, ENGINE_MESSAGES, &rank_of(machine, agent)->latest_receive);
    if (agent->request.op == OP_RECV)
        receive->target = (Place){0};
    post_start(machine, receive, OP_MATCH);
    return receive;
}

static Post *post_message(Machine *machine, Agent *agent, int32_t choice) {
    machine->reliances.uses_messages = true;
    return post_share(operation_is_send(agent->request.op) ? post_send(machine, agent, choice)
                                                           : post_receive(machine, agent));
}

static bool is_complete(const Post *post) {
    return !post->actor && (post->is_matched || post->is_eager);
}

/* Gives up the caller's count of the post. */
static ct_status complete(Machine *machine, Agent *agent, Post *post) {
    ct_status status = post->status;
    if (post->event != agent->last_event)
        observe_cause(machine, post->event);
    if (!machine->uninformed_receiver ||
        !agent_name_equal(machine->uninformed_receiver, &agent->name))
        view_join(machine->heap, &agent->view, &post->reply);
    view_release(machine->heap, &post->reply);
    if (operation_is_receive(post->op) && post->peer == CT_ANY_SOURCE)
        note_any_source_receive(machine, agent, post);
    if (post->op == OP_ISEND || post->op == OP_IRECV)
        post_witness(machine, post, agent, SAW_COMPLETION);
    Accessor accessor = accessor_of(agent);
    if (post->op == OP_RECV)
        write_bytes(machine, &accessor, agent->place, agent->request.address, post->payload,
                    (size_t)ct_bytes_of(status));
    post_release(machine, post);
    return status;
}

static Outcome begin_blocking(Machine *machine, Agent *agent, int32_t choice) {
    agent->post = post_message(machine, agent, choice);
    return (Outcome){0};
}

static bool blocking_is_complete(Machine *machine, Agent *agent, Waiters **waiters) {
    (void)machine;
    *waiters = &agent->post->waiters;
    return is_complete(agent->post);
}

static void list_status(Machine *machine, Agent *agent, Alternatives *alternatives) {
    (void)machine;
    VECTOR_PUSH(alternatives, (Alternative){.has_result = true, .result = agent->post->status});
}

static Outcome finish_blocking(Machine *machine, Agent *agent, int32_t choice) {
    (void)choice;
    Post *post = agent->post;
    agent->post = NULL;
    return (Outcome){.result = complete(machine, agent, post)};
}

const Rule blocking_message_rule = {
    .admit = admit,
    .issue = &(Rule){.offer = offer_post, .alternatives = list_modes, .perform = begin_blocking},
    .is_possible = blocking_is_complete,
    .alternatives = list_status,
    .perform = finish_blocking};

static Outcome begin_request(Machine *machine, Agent *agent, int32_t choice) {
    int64_t number = agent->request.value ? agent->request.value : request_reserve(machine, agent);
    RequestSlot *slot = rank_of(machine, agent)->requests.items[number - 1];
    slot->post = post_message(machine, agent, choice);
    /* Whoever sees it complete knows that the stream has got this far. */
    if (agent->stream)
        view_join(machine->heap, &slot->post->reply, &agent->view);
    wake_all(machine, &slot->waiters);
    spin_note_progress(machine, agent->name.rank);
    return (Outcome){.result = number};
}

const Rule message_rule = {
    .admit = admit, .offer = offer_post, .alternatives = list_modes, .perform = begin_request};

/* Null for 0, which is MPI's null request, and for a number that is no open request. */
static RequestSlot *open_slot(const Machine *machine, const Agent *agent) {
    const Rank *rank = rank_of(machine, agent);
    uint64_t index = (uint64_t)agent->request.operand - 1;
    return index < rank->requests.count && !rank->requests.items[index]->is_spent
               ? rank->requests.items[index]
               : NULL;
}

static bool request_is_complete(Machine *machine, Agent *agent, Waiters **waiters) {
    RequestSlot *slot = open_slot(machine, agent);
    if (!slot)
        return true;
    *waiters = slot->post ? &slot->post->waiters : &slot->waiters;
    return slot->post && is_complete(slot->post);
}

static Outcome finish_request(Machine *machine, Agent *agent, int32_t choice) {
    (void)choice;
    RequestSlot *slot = open_slot(machine, agent);
    if (!slot && agent->request.operand)
        stop_agent(machine, agent, FAULT_MISUSE, "wait once for each request",
                   "request %" PRId64 " is not open", agent->request.operand);
    if (!slot)
        return (Outcome){.changed_nothing = true};
    Post *post = slot->post;
    slot->post = NULL;
    slot->is_spent = true;
    return (Outcome){.result = complete(machine, agent, post)};
}

static void list_request_status(Machine *machine, Agent *agent, Alternatives *alternatives) {
    const RequestSlot *slot = open_slot(machine, agent);
    VECTOR_PUSH(alternatives, (Alternative){ANSWER_DONE, true, slot ? slot->post->status : 0});
}

const Rule request_wait_rule = {.is_possible = request_is_complete,
                                .alternatives = list_request_status,
                                .perform = finish_request};

static bool test_succeeds(Machine *machine, Agent *agent) {
    Waiters *unused = NULL;
    return request_is_complete(machine, agent, &unused);
}

static void offer_test(Machine *machine, Agent *agent, Offer *offer) {
    offer->object = OBJECT_ALWAYS_CONTENDED;
    offer->natural_choice = test_succeeds(machine, agent) ? ANSWER_DONE : ANSWER_NOT_YET;
}

/* The library may be slow to notice, but not for ever. */
static void list_test_answers(Machine *machine, Agent *agent, Alternatives *alternatives) {
    bool succeeds = test_succeeds(machine, agent);
    if (succeeds)
        list_request_status(machine, agent, alternatives);
    if (!succeeds || (open_slot(machine, agent) && !spin_needs_news(machine, agent)))
        VECTOR_PUSH(alternatives, (Alternative){ANSWER_NOT_YET, true, CT_PENDING});
}

static Outcome perform_test(Machine *machine, Agent *agent, int32_t choice) {
    if (choice == ANSWER_DONE)
        return finish_request(machine, agent, choice);
    spin_note_repeated_poll(machine, agent);
    return (Outcome){.result = CT_PENDING, .changed_nothing = true};
}

const Rule request_test_rule = {
    .offer = offer_test, .alternatives = list_test_answers, .perform = perform_test};
