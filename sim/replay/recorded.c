#include "sim/replay/recorded.h"

#include "base/bisect.h"
#include "base/memory.h"
#include "base/sort.h"
#include "sim/replay/changes.h"
#include "sim/replay/priced.h"

/* Up to this size, a transfer's time is mostly latency on any link between GPUs. */
enum { SMALL_BYTES = 64 * 1024 };

/* Of one activity, which may be a batch of several meetings. */
typedef struct OwnTransfer {
    uint32_t activity;
    int32_t rank;
    const Communication *first; /* of its parts */
    bool only_receives, is_small;
    bool stays_in_node;
    bool lacks_member; /* so its duration may hide a wait */
    double duration_s;
    double latency_s; /* the part of that which bandwidth does not change */
    double alone_s;   /* what the rest would take on an otherwise idle port */
    double hops;      /* in that latency */
    double bandwidth_factor;
} OwnTransfer;

typedef struct Entrance {
    int64_t time_ns;
    uint32_t activity;
} Entrance;

struct RecordedTransfers {
    Graph *graph;
    const TransferPlan *plan;
    VECTOR(OwnTransfer) all;
    uint32_t *number_of;        /* by activity, from 1 */
    VECTOR(Entrance) entrances; /* of the meeting in hand, by time */
    Members members;
};

RecordedTransfers *recorded_open(Graph *graph, const TransferPlan *plan) {
    RecordedTransfers *transfers = allocate(1, sizeof *transfers);
    *transfers = (RecordedTransfers){
        .graph = graph,
        .plan = plan,
        .number_of = allocate(plan->structure->workload->activities.count, sizeof(uint32_t))};
    return transfers;
}

static bool is_small(const Communication *part) {
    int64_t bytes = part->input_bytes > part->output_bytes ? part->input_bytes : part->output_bytes;
    return part->kind == COMMUNICATION_BARRIER || (bytes >= 0 && bytes <= SMALL_BYTES);
}

/* A batch transfers only once the last of all its partners has arrived. */
static void note_transfer(RecordedTransfers *transfers, const Communication *part,
                          double duration_s) {
    uint32_t *number = &transfers->number_of[part->activity];
    if (*number == 0) {
        int32_t rank = part_activity(transfers->plan->structure, part)->rank;
        VECTOR_PUSH(&transfers->all, (OwnTransfer){.activity = part->activity,
                                                   .rank = rank,
                                                   .first = part,
                                                   .only_receives = true,
                                                   .is_small = true,
                                                   .stays_in_node = true,
                                                   .duration_s = INFINITY,
                                                   .bandwidth_factor = INFINITY});
        *number = (uint32_t)transfers->all.count;
    }
    OwnTransfer *transfer = &transfers->all.items[*number - 1];
    transfer->only_receives &= part->kind == COMMUNICATION_RECEIVE;
    transfer->is_small &= is_small(part);
    transfer->duration_s = fmin(transfer->duration_s, duration_s);
}

static int by_time(const void *left, const void *right) {
    const Entrance *first = left;
    const Entrance *second = right;
    return COMPARE(first->time_ns, second->time_ns);
}

/* The first, if all are later. */
static const Entrance *last_entrance_by(const RecordedTransfers *transfers, int64_t time_ns) {
    const Entrance *entrances = transfers->entrances.items;
    size_t next = 1;
    BISECT_PAST(next, transfers->entrances.count, i, entrances[i].time_ns <= time_ns);
    return &entrances[next - 1];
}

/*
 * A part that ended before the last arrival did not wait for it, like a buffered send or the root
 * of a broadcast. It is taken to have waited for the last arrival before its end.
 */
static void add_timed(RecordedTransfers *transfers, const Meeting *meeting, Node rendezvous) {
    const Structure *structure = transfers->plan->structure;
    transfers->entrances.count = 0;
    for (uint32_t i = 0; i < meeting->count; i++) {
        const Communication *part = meeting_part(structure, meeting, i);
        VECTOR_PUSH(&transfers->entrances,
                    (Entrance){part_activity(structure, part)->run.start_ns, part->activity});
    }
    qsort(transfers->entrances.items, meeting->count, sizeof(Entrance), by_time);
    for (uint32_t i = 0; i < meeting->count; i++) {
        const Communication *part = meeting_part(structure, meeting, i);
        int64_t end_ns = part_activity(structure, part)->run.end_ns;
        const Entrance *awaited = last_entrance_by(transfers, end_ns);
        Node end = point_of(part->activity, RUN_END);
        Entrance own = {part_activity(structure, part)->run.start_ns, part->activity};
        if (part->is_buffered)
            awaited = &own;
        if (awaited == VECTOR_LAST(&transfers->entrances))
            add_meeting_arc(transfers->graph, rendezvous, end);
        else if (awaited->activity != part->activity)
            add_meeting_arc(transfers->graph, point_of(awaited->activity, RUN_START), end);
        note_transfer(transfers, part, span_seconds((Span){awaited->time_ns, end_ns}));
    }
}

/* With durations alone, the shortest is that of the last to arrive, which waited for nobody. */
static void add_untimed(RecordedTransfers *transfers, const Meeting *meeting, Node rendezvous) {
    const Structure *structure = transfers->plan->structure;
    double shortest_s = INFINITY;
    for (uint32_t i = 0; i < meeting->count; i++) {
        const Activity *activity = part_activity(structure, meeting_part(structure, meeting, i));
        shortest_s = fmin(shortest_s, span_seconds(activity->run));
    }
    for (uint32_t i = 0; i < meeting->count; i++) {
        const Communication *part = meeting_part(structure, meeting, i);
        if (part->kind != COMMUNICATION_SEND)
            add_meeting_arc(transfers->graph, rendezvous, point_of(part->activity, RUN_END));
        note_transfer(transfers, part, shortest_s);
    }
}

/* As far as the trace names the hosts. */
static bool shares_host(const Structure *structure, const Meeting *meeting) {
    const RankTrace *ranks = structure->workload->ranks.items;
    const char *first = ranks[meeting_rank(structure, meeting, 0)].host;
    for (uint32_t i = 1; first && i < meeting->count; i++) {
        const char *host = ranks[meeting_rank(structure, meeting, i)].host;
        if (host && strcmp(host, first) != 0)
            return false;
    }
    return true;
}

void recorded_add(RecordedTransfers *transfers, const Meeting *meeting) {
    const Structure *structure = transfers->plan->structure;
    Node rendezvous = add_rendezvous(transfers->graph, structure, meeting);
    if (structure_is_timed(structure))
        add_timed(transfers, meeting, rendezvous);
    else
        add_untimed(transfers, meeting, rendezvous);
    const Conditions *conditions = transfers->plan->conditions;
    const Platform *platform = conditions->recorded_on;
    bool is_near = priced_stays_in_node(structure, platform, meeting);
    bool stays_in_node = is_near && shares_host(structure, meeting);
    double hops = priced_least_hops(structure, meeting);
    double latency_s = hops * (is_near ? platform->nvlink : platform->nic).latency_s;
    double factor = changes_bandwidth(structure, conditions->what_if, meeting, &transfers->members);
    for (uint32_t i = 0; i < meeting->count; i++) {
        uint32_t number = transfers->number_of[meeting_part(structure, meeting, i)->activity];
        OwnTransfer *transfer = &transfers->all.items[number - 1];
        transfer->latency_s = fmax(transfer->latency_s, latency_s);
        transfer->hops = fmax(transfer->hops, hops);
        transfer->bandwidth_factor = fmin(transfer->bandwidth_factor, factor);
        transfer->stays_in_node &= stays_in_node;
        transfer->lacks_member |= meeting->size > (int32_t)meeting->count;
    }
}

/* The quickest small transfer shows the latency. Without one, the platform's has to do. */
static void split_off_latency(RecordedTransfers *transfers) {
    double quickest_s = INFINITY;
    for (size_t i = 0; i < transfers->all.count; i++)
        if (transfers->all.items[i].is_small)
            quickest_s = fmin(quickest_s, transfers->all.items[i].duration_s);
    for (size_t i = 0; i < transfers->all.count; i++) {
        OwnTransfer *transfer = &transfers->all.items[i];
        double latency_s = isfinite(quickest_s) ? quickest_s : transfer->latency_s;
        transfer->latency_s = fmin(latency_s, transfer->duration_s);
        transfer->alone_s = transfer->duration_s - transfer->latency_s;
    }
}

static Key likeness(const OwnTransfer *transfer) {
    const Communication *part = transfer->first;
    int64_t words[] = {transfer->rank, part->kind,        part->group,
                       part->peer,     part->input_bytes, part->output_bytes};
    return key_of_bytes(words, sizeof words);
}

/*
 * Where windows end at different steps, a transfer's time includes the wait for a member that is no
 * longer traced. Bandwidth changes no more of it than the longest whole one of its kind took.
 */
static void split_off_hidden_waits(RecordedTransfers *transfers) {
    Map longest = {0}; /* by likeness: a transfer's number */
    OwnTransfer *all = transfers->all.items;
    for (size_t i = 0; i < transfers->all.count; i++) {
        if (all[i].lacks_member ||
            (all[i].first->input_bytes < 0 && all[i].first->output_bytes < 0))
            continue;
        uint64_t *number = map_insert(&longest, likeness(&all[i]), NULL);
        if (*number == 0 || all[i].alone_s > all[*number - 1].alone_s)
            *number = i + 1;
    }
    for (size_t i = 0; i < transfers->all.count; i++) {
        const uint64_t *number = all[i].lacks_member ? map_find(&longest, likeness(&all[i])) : NULL;
        if (number && all[i].alone_s > all[*number - 1].alone_s) {
            all[i].alone_s = all[*number - 1].alone_s;
            all[i].latency_s = all[i].duration_s - all[i].alone_s;
        }
    }
    map_free(&longest);
}

/* A rank has four: within its node and beyond, each way. */
static uint32_t port_of(const OwnTransfer *transfer) {
    return 4 * (uint32_t)transfer->rank + 2 * transfer->stays_in_node + transfer->only_receives;
}

/* A flow starts or ends. */
typedef struct Turn {
    uint32_t port;
    double time_s;
    OwnTransfer *transfer;
    bool is_end;
} Turn;

static int by_port_and_time(const void *left, const void *right) {
    const Turn *first = left;
    const Turn *second = right;
    if (first->port != second->port)
        return first->port < second->port ? -1 : 1;
    if (first->time_s != second->time_s)
        return first->time_s < second->time_s ? -1 : 1;
    return first->is_end - second->is_end;
}

/* Flows that overlapped shared the port equally, so SimGrid must not slow them a second time. */
static void undo_sharing(RecordedTransfers *transfers) {
    const Structure *structure = transfers->plan->structure;
    Turn *turns = allocate(2 * transfers->all.count, sizeof *turns);
    size_t count = 0;
    for (size_t i = 0; i < transfers->all.count; i++) {
        OwnTransfer *transfer = &transfers->all.items[i];
        Span run = structure->workload->activities.items[transfer->activity].run;
        double start_s = recorded_seconds(structure, run.end_ns) - transfer->duration_s;
        turns[count++] = (Turn){port_of(transfer), start_s, transfer, false};
        turns[count++] = (Turn){port_of(transfer), start_s + transfer->alone_s, transfer, true};
    }
    qsort(turns, count, sizeof *turns, by_port_and_time);
    double served_s = 0; /* to each flow that has been there since the port was last idle */
    for (size_t i = 0, sharers = 0; i < count; i++) {
        const Turn *turn = &turns[i];
        served_s = sharers ? served_s + (turn->time_s - turn[-1].time_s) / (double)sharers : 0;
        turn->transfer->alone_s = turn->is_end ? served_s - turn->transfer->alone_s : served_s;
        sharers = turn->is_end ? sharers - 1 : sharers + 1;
    }
    free(turns);
}

void recorded_close(RecordedTransfers *transfers) {
    split_off_latency(transfers);
    split_off_hidden_waits(transfers);
    if (structure_is_timed(transfers->plan->structure))
        undo_sharing(transfers);
    for (size_t i = 0; i < transfers->all.count; i++) {
        const OwnTransfer *transfer = &transfers->all.items[i];
        VECTOR_PUSH(
            &transfers->graph->flows,
            (Flow){.node = point_of(transfer->activity, RUN_END),
                   .kind = FLOW_RECORDED,
                   .port = port_of(transfer),
                   .bytes = transfer->alone_s * RECORDED_BANDWIDTH / transfer->bandwidth_factor,
                   .latency_s = what_if_latency(transfers->plan->conditions->what_if,
                                                transfer->latency_s, transfer->hops)});
    }
    VECTOR_FREE(&transfers->all);
    VECTOR_FREE(&transfers->entrances);
    members_free(&transfers->members);
    free(transfers->number_of);
    free(transfers);
}
