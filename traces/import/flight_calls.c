/* Entries as activities: one for each call, where a batch is one call. */
#include "traces/import/flight_dump.h"

#include <stdio.h>

typedef struct Call {
    const FlightDump *dump;
    const FlightEntry *first, *last;
    size_t size;     /* its entries, without the one that ends a batch */
    bool is_latest;  /* of the dump's retired calls in its group */
    int64_t time_ns; /* never falls within a dump */
} Call;

typedef VECTOR(Call) Calls;

static void list_calls(const FlightDump *dump, Calls *calls) {
    Map latest = {0};
    size_t count_before = calls->count;
    int64_t time_ns = NO_TIME;
    for (size_t i = 0; i < dump->entries.count; i++) {
        const FlightEntry *entry = &dump->entries.items[i];
        if (entry->is_follower)
            continue;
        time_ns = entry->created_ns > time_ns ? entry->created_ns : time_ns;
        Call call = {dump, entry, entry, !entry->ends_batch, false, time_ns};
        for (; call.last->next; call.last = call.last->next)
            call.size += !call.last->next->ends_batch;
        VECTOR_PUSH(calls, call);
    }
    for (size_t i = calls->count; i-- > count_before;) {
        Call *call = &calls->items[i];
        if (call->last->is_retired)
            (void)map_insert(&latest, key_of_word((uint64_t)call->last->group), &call->is_latest);
    }
    map_free(&latest);
}

/*
 * A dump of unfinished entries keeps the members of every past batch, which never complete, and
 * leaves out the entry that ended it. A batch of one then looks just like a pending send.
 */
static Completion completion_without_end(const Call *call) {
    const FlightEntry *last = call->last;
    bool is_final = last == VECTOR_LAST(&call->dump->entries);
    if (is_final && call->dump->is_cut && communication_is_message(last->kind))
        return COMPLETION_ISSUED;
    if (!call->dump->has_gaps || (!is_final && last[1].record == last->record + 1))
        return COMPLETION_PENDING;
    if (call->size > 1 && !is_final)
        return COMPLETION_DONE;
    const GroupStatus *status = flight_status(call->dump, last->pg_id);
    if (!status || (call->size == 1 && !communication_is_message(last->kind)))
        return COMPLETION_PENDING;
    bool has_passed = last->message_sequence > 0 &&
                      status->last_completed >= last->message_sequence &&
                      status->last_completed != last->sequence;
    return has_passed || status->last_completed == status->last_issued ? COMPLETION_ISSUED
                                                                       : COMPLETION_PENDING;
}

static Completion completion_of(const Call *call) {
    const FlightEntry *last = call->last;
    if (last->completion != COMPLETION_PENDING)
        return last->completion;
    if (!last->is_retired)
        return last->is_closed ? COMPLETION_PENDING : completion_without_end(call);
    /* NCCL retires unfinished work at a timeout. Gloo never changes a state, and retires all. */
    const char *backend = call->dump->backend;
    if (!*backend || strstr(backend, "ccl"))
        return COMPLETION_PENDING;
    return call->is_latest ? COMPLETION_ISSUED : COMPLETION_DONE;
}

static int32_t global_peer(const Workload *workload, const FlightEntry *entry, int32_t rank) {
    const RankGroup *group = &workload->groups.items[entry->group];
    if (entry->peer >= 0)
        return entry->peer < group->size ? group->members[entry->peer] : UNKNOWN;
    return group->size == 2 ? group->members[group->members[0] == rank] : UNKNOWN;
}

static Communication message_of(const Workload *workload, const FlightEntry *entry, int32_t rank) {
    Communication part = communication_of(entry->kind, 0);
    bool is_send = entry->kind == COMMUNICATION_SEND;
    bool use_inputs = is_send ? entry->inputs.count : !entry->outputs.count;
    const Tensors *tensors = use_inputs ? &entry->inputs : &entry->outputs;
    part.peer = global_peer(workload, entry, rank);
    part.input_bytes = is_send ? tensors->bytes : 0;
    part.output_bytes = is_send ? 0 : tensors->bytes;
    part.type = tensors->type;
    return part;
}

static Communication collective_of(const FlightEntry *entry) {
    Communication part = communication_of(entry->kind, 0);
    Tensors inputs = entry->inputs, outputs = entry->outputs;
    /* PyTorch records a scatter's one output as its input. */
    if (part.kind == COMMUNICATION_SCATTER && inputs.count == 1 && inputs.bytes > 0 &&
        (outputs.count != 1 || outputs.bytes == 0)) {
        inputs = entry->outputs;
        outputs = entry->inputs;
    }
    part.peer = communication_has_root(part.kind) ? UNKNOWN : NONE;
    part.input_bytes = inputs.bytes;
    part.output_bytes = outputs.bytes;
    part.type = inputs.bytes > 0 || !outputs.type ? inputs.type : outputs.type;
    part.is_uneven =
        part.kind == COMMUNICATION_ALL_TO_ALL ||
        (part.kind == COMMUNICATION_ALL_GATHER && outputs.is_uneven && inputs.count == 1) ||
        (part.kind == COMMUNICATION_REDUCE_SCATTER && inputs.is_uneven && outputs.count == 1);
    return part;
}

static int64_t add_bytes(int64_t left, int64_t right) {
    return left < 0 || right < 0 || left > INT64_MAX - right ? UNKNOWN : left + right;
}

/* The collectives of a batch have one sequence number, so they count as one. */
static Communication merge_collectives(const Call *call) {
    Communication sum = collective_of(call->first);
    for (const FlightEntry *entry = call->first->next; entry && !entry->ends_batch;
         entry = entry->next) {
        Communication part = collective_of(entry);
        sum.kind = sum.kind == part.kind ? sum.kind : COMMUNICATION_OTHER;
        sum.type = sum.type == part.type ? sum.type : NULL;
        sum.input_bytes = add_bytes(sum.input_bytes, part.input_bytes);
        sum.output_bytes = add_bytes(sum.output_bytes, part.output_bytes);
        sum.is_uneven |= part.is_uneven;
    }
    /* An all-gather of unequal shapes is a batch of broadcasts; a reduce-scatter, of reduces. */
    if (strstr(call->first->name, "_oop") && communication_has_root(sum.kind)) {
        bool gathers = sum.kind == COMMUNICATION_BROADCAST;
        sum.kind = gathers ? COMMUNICATION_ALL_GATHER : COMMUNICATION_REDUCE_SCATTER;
        *(gathers ? &sum.input_bytes : &sum.output_bytes) = UNKNOWN;
        sum.peer = NONE;
        sum.is_uneven = true;
    }
    return sum;
}

/* The ring may have overwritten some or all of the members of the oldest batch. */
static bool may_lack_members(const Call *call) {
    return call->first == call->dump->entries.items && call->first->record != 0 &&
           call->first->is_closed;
}

static void add_communications(FlightJob *job, const Call *call, uint32_t activity) {
    Workload *workload = &job->workload;
    const FlightEntry *entry = call->first;
    const GroupFacts *facts = &job->facts.items[entry->group];
    size_t first = workload->communications.count;
    if (communication_is_message(entry->kind)) {
        for (; entry && !entry->ends_batch; entry = entry->next)
            VECTOR_PUSH(&workload->communications, message_of(workload, entry, call->dump->rank));
    } else if (entry->kind == COMMUNICATION_EXCHANGE ||
               (may_lack_members(call) && entry->kind == COMMUNICATION_OTHER && !call->size &&
                entry->message_sequence > 0)) {
        VECTOR_PUSH(&workload->communications, communication_of(COMMUNICATION_EXCHANGE, 0));
    } else {
        Communication part = merge_collectives(call);
        if (may_lack_members(call))
            part.input_bytes = part.output_bytes = UNKNOWN;
        part.sequence = facts->is_misnumbered ? UNKNOWN : entry->sequence;
        VECTOR_PUSH(&workload->communications, part);
    }
    for (size_t i = first; i < workload->communications.count; i++) {
        workload->communications.items[i].activity = activity;
        workload->communications.items[i].group = call->first->group;
    }
}

/* On a GPU, each group has a stream, and each pair of ranks one for its lone messages. */
static int32_t stream_of(FlightJob *job, const Call *call) {
    Workload *workload = &job->workload;
    const FlightEntry *entry = call->first;
    int32_t rank = call->dump->rank;
    Text name = {0};
    text_append(&name, "group %s", workload->groups.items[entry->group].name);
    if (job->facts.items[entry->group].repeats_name)
        text_append(&name, ", namesake %d", entry->group);
    if (communication_is_message(entry->kind) && !entry->next)
        text_append(&name, " with rank %d", global_peer(workload, entry, rank));
    int32_t lane = workload_lane(workload, rank, LANE_STREAM, 0, text_string(&name));
    text_free(&name);
    return lane;
}

static void add_activity(FlightJob *job, const Call *call) {
    Workload *workload = &job->workload;
    const FlightEntry *first = call->first, *last = call->last;
    int32_t rank = call->dump->rank;
    Activity activity = activity_of(ACTIVITY_COMMUNICATE, rank, last->name);
    activity.call = (Span){first->created_ns, first->created_ns};
    if (last->duration_ns != NO_TIME)
        activity.run = (Span){0, last->duration_ns};
    activity.site = first->site;
    activity.thread =
        workload_lane(workload, rank, LANE_THREAD, 0, first->thread ? first->thread : "main");
    activity.stream = flight_is_on_gloo(call->dump) ? NONE : stream_of(job, call);
    activity.file = call->dump->file;
    activity.completion = completion_of(call);
    add_communications(job, call, (uint32_t)workload->activities.count);
    VECTOR_PUSH(&workload->activities, activity);
}

static int compare_calls(const void *left_item, const void *right_item) {
    const Call *left = left_item, *right = right_item;
    if (left->time_ns != right->time_ns)
        return left->time_ns < right->time_ns ? -1 : 1;
    if (left->dump != right->dump)
        return left->dump < right->dump ? -1 : 1;
    return left->first < right->first ? -1 : left->first > right->first;
}

void flight_add_activities(FlightJob *job) {
    Calls calls = {0};
    for (size_t i = 0; i < job->dumps.count;) {
        /* Gloo's entries and NCCL's are in separate dumps. */
        int32_t rank = job->dumps.items[i].rank;
        for (calls.count = 0; i < job->dumps.count && job->dumps.items[i].rank == rank; i++)
            list_calls(&job->dumps.items[i], &calls);
        if (calls.count)
            qsort(calls.items, calls.count, sizeof *calls.items, compare_calls);
        for (size_t j = 0; j < calls.count; j++)
            add_activity(job, &calls.items[j]);
    }
    VECTOR_FREE(&calls);
}
