#include "sim/machine/matching.h"

#include "base/group.h"
#include "sim/machine/actors.h"
#include "sim/machine/objects.h"
#include "sim/machine/observe.h"
#include "sim/machine/posts.h"
#include "sim/machine/spin.h"

Key group_key(const Machine *machine, ct_group group) {
    Group parts = group_unpack(group, machine->program->ranks);
    return (Key){.low = (uint64_t)ct_group_of(parts.first, parts.count, parts.stride, parts.id)};
}

static bool fits(const Machine *machine, const Post *receive, const Post *send) {
    return !receive->is_matched && !send->is_matched && operation_is_send(send->op) &&
           (receive->peer == CT_ANY_SOURCE || receive->peer == send->agent.rank) &&
           (receive->tag == CT_ANY_TAG || receive->tag == send->tag) &&
           key_equal(group_key(machine, receive->group), group_key(machine, send->group));
}

/* Neither messages nor receives overtake: the oldest send that fits, unless an older receive does.
 */
Post *candidate_from(const Machine *machine, const Post *receive, int32_t sender) {
    Post *oldest = NULL;
    for (Post *send = *posts_between(machine, sender, receive->agent.rank); send && !send->is_past;
         send = send->earlier) {
        note_entry_visited(machine);
        if (fits(machine, receive, send))
            oldest = send;
    }
    for (const Post *rival = receive->earlier; oldest && rival && !rival->is_past;
         rival = rival->earlier) {
        note_entry_visited(machine);
        if (fits(machine, rival, oldest))
            return NULL;
    }
    return oldest;
}

/* In order of rank. Null when there is no more. */
static Post *next_candidate(const Machine *machine, const Post *receive, const Post *previous) {
    if (receive->peer != CT_ANY_SOURCE)
        return previous ? NULL : candidate_from(machine, receive, receive->peer);
    Post *send = NULL;
    for (int32_t rank = previous ? previous->agent.rank + 1 : 0;
         !send && rank < machine->program->ranks; rank++)
        send = candidate_from(machine, receive, rank);
    return send;
}

bool receive_is_possible(const Machine *machine, const Post *receive, Waiters **waiters) {
    if (receive->next_step == OP_DELIVER) {
        *waiters = &receive->sender->waiters;
        return !receive->sender->actor;
    }
    *waiters = &machine->state->ranks[receive->agent.rank].receivers;
    return next_candidate(machine, receive, NULL);
}

void offer_receive(const Machine *machine, const Post *receive, Offer *offer) {
    const Post *send = receive->sender ? receive->sender : next_candidate(machine, receive, NULL);
    offer->from_rank = send->agent.rank;
    offer->to_rank = receive->agent.rank;
    offer->bytes = declared_bytes(machine, send->source, send->size);
    offer->post = send->number;
    if (receive->next_step != OP_MATCH)
        return;
    offer->natural_choice = send->agent.rank;
    offer->object = receive->peer == CT_ANY_SOURCE ? OBJECT_ALWAYS_CONTENDED : 0;
}

void list_senders(const Machine *machine, const Post *receive, Alternatives *alternatives) {
    for (const Post *send = NULL; (send = next_candidate(machine, receive, send));)
        VECTOR_PUSH(alternatives,
                    (Alternative){.choice = send->agent.rank, .result = send->number});
}

static Key any_source_use(const Machine *machine, int32_t tag, ct_group group) {
    return (Key){USE_ANY_SOURCE + (uint64_t)(tag - CT_ANY_TAG), group_key(machine, group).low};
}

void note_any_source_receive(Machine *machine, const Agent *agent, const Post *receive) {
    rank_of(machine, agent)->open_any_source_receives--;
    note_use(machine, agent, any_source_use(machine, receive->tag, receive->group),
             OBJECT_ALWAYS_CONTENDED);
}

static bool would_fit(const Machine *machine, Key use, const Post *send) {
    return key_equal(use, any_source_use(machine, send->tag, send->group)) ||
           key_equal(use, any_source_use(machine, CT_ANY_TAG, send->group));
}

void check_for_missed_receive(Machine *machine, const Post *send) {
    if (!machine->observer->conflict)
        return;
    const Rank *rank = &machine->state->ranks[send->peer];
    bool has_missed = rank->open_any_source_receives > 0;
    for (uint32_t i = 0; i < rank->uses.count && !has_missed; i++) {
        const Use *use = &rank->uses.items[i];
        has_missed = use->what.high >= USE_ANY_SOURCE && would_fit(machine, use->what, send) &&
                     !view_covers(&send->view, use->epoch);
    }
    if (has_missed)
        observe_conflict(machine, OBJECT_ALWAYS_CONTENDED);
}

static void report_truncation(Machine *machine, const Post *receive, const Post *send) {
    text_clear(&machine->reason);
    text_append(&machine->reason, "a message of %u bytes meets a receive of %u", send->size,
                receive->size);
    observe_fault(machine, &(Fault){.kind = FAULT_MISMATCH,
                                    .earlier = {.event = send->first_event, .site = send->site},
                                    .cause = text_string(&machine->reason),
                                    .remedy = "make the receive at least as long as the message"});
}

void match_message(Machine *machine, Post *receive, int32_t sender) {
    Post *send = candidate_from(machine, receive, sender);
    receive->sender = send; /* takes over the count that kept it while unmatched */
    receive->is_matched = send->is_matched = true;
    post_note_closed(receive);
    post_note_closed(send);
    machine->state->unmatched_sends--;
    machine->state->ranks[receive->agent.rank].open_any_source_receives +=
        receive->peer == CT_ANY_SOURCE;
    observe_cause(machine, send->event);
    if (send->size > receive->size)
        report_truncation(machine, receive, send);
    if (send->op == OP_SSEND) {
        send->reply = view_share(&receive->view);
        send->event = machine->state->events;
    }
    wake_all(machine, &send->waiters);
    wake_all(machine, &machine->state->ranks[receive->agent.rank].receivers);
    spin_note_progress(machine, sender);
}

uint32_t collect_message(Machine *machine, Post *receive) {
    Post *send = receive->sender;
    uint32_t size = send->size < receive->size ? send->size : receive->size;
    if (size)
        memcpy(receive->payload, send->payload, size);
    receive->status = status_of(send->agent.rank, send->tag, size);
    receive->target.size = receive->target.size ? size : 0;
    if (view_is_empty(&receive->reply))
        receive->reply = view_share(&send->view);
    else
        view_join(machine->heap, &receive->reply, &send->view);
    /* The write into the buffer follows both posts, so this view is no longer one agent's. */
    View posted = receive->view;
    receive->view = (View){0};
    view_join(machine->heap, &receive->view, &posted);
    view_join(machine->heap, &receive->view, &send->view);
    view_release(machine->heap, &posted);
    view_release(machine->heap, &send->view);
    post_drop_payload(machine, send);
    post_release(machine, send);
    receive->sender = NULL;
    return size;
}

void report_lost_messages(Machine *machine) {
    size_t ranks = (size_t)machine->program->ranks;
    const Observer *observer = machine->observer;
    for (size_t pair = 0;
         observer->fault && machine->state->unmatched_sends && pair < ranks * ranks; pair++) {
        for (const Post *send = machine->state->latest_posts[pair]; send; send = send->earlier) {
            if (!operation_is_send(send->op) || send->is_matched)
                continue;
            Access access = {.event = send->first_event, .site = send->site};
            observer->fault(
                observer->context,
                &(Fault){
                    .kind = FAULT_MISMATCH,
                    .earlier = access,
                    .access = access,
                    .attempt = {.agent = send->agent,
                                .line = program_line(machine->program, send->site)},
                    .cause = "a message is never received",
                    .remedy =
                        "compare the peers, tags, groups and number of messages on both sides"});
        }
    }
}
