#include "sim/inspect/race_text.h"

#include "sim/inspect/accesses.h"
#include "sim/inspect/phrases.h"
#include "sim/inspect/rule_text.h"
#include "sim/inspect/source_text.h"

#include <inttypes.h>

typedef struct Side {
    const MemoryAccess *access;
    const Activity *activity;
    const char *name;
    bool communicates;
} Side;

typedef struct Story {
    const Inspection *inspection;
    const Workload *workload;
    const Buffers *buffers;
    Pool *pool;
    Side first, second;
} Story;

/* An access of unknown direction is given the one that makes for a conflict. */
HazardKind race_kind(const Workload *workload, Conflict conflict) {
    if (activity_changes_lifetime(&workload->activities.items[conflict.first->activity]) ||
        activity_changes_lifetime(&workload->activities.items[conflict.second->activity]))
        return HAZARD_MISUSE;
    return conflict.second->kind == ACCESS_READ ? HAZARD_STALE_READ : HAZARD_OVERWRITE;
}

/* A collective goes by its kind, unless the application's own call is known. */
static Side side_of(const Workload *workload, Pool *pool, const MemoryAccess *access) {
    const Activity *activity = &workload->activities.items[access->activity];
    size_t count = 0, first = workload_communications_of(workload, access->activity, &count);
    bool is_call = workload->format == FORMAT_RECORDING && activity->kind == ACTIVITY_COMMUNICATE;
    return (Side){access, activity,
                  count == 1 && !is_call ? name_of(&communication_kind_names,
                                                   workload->communications.items[first].kind)
                                         : phrase_kernel(pool, activity->name),
                  count > 0};
}

/* "cudaMalloc at app.cu:12" */
static const char *call_text(const Story *story, uint32_t index) {
    const Activity *activity = &story->workload->activities.items[index];
    const char *place = source_place(story->pool, activity->site);
    return pool_format(story->pool, "%s%s%s", phrase_kernel(story->pool, activity->name),
                       place ? " at " : "", place ? place : "");
}

static const char *bytes_text(const Story *story, const Side *side) {
    const MemoryAccess *access = side->access;
    const MemoryAccess *allocation = buffer_of(story->buffers, access).allocation;
    if (!allocation)
        return access_text(story->pool, access);
    const char *buffer =
        pool_format(story->pool, "the buffer of %s from %s", access_size(story->pool, allocation),
                    call_text(story, allocation->activity));
    if (activity_changes_lifetime(side->activity))
        return buffer;
    return pool_format(
        story->pool, "%s%s at offset %" PRIu64 " of %s",
        access_is_known(access) || access->sure_bytes >= access->bytes ? "" : "up to ",
        access_size(story->pool, access), access->address - allocation->address, buffer);
}

static const char *verb_of(const Side *side) {
    static const char *const verbs[][2] = {
        [ACCESS_READ] = {"may read", "reads"},
        [ACCESS_WRITE] = {"may write", "writes"},
        [ACCESS_UNKNOWN] = {"may read or write", "reads or writes"}};
    if (activity_changes_lifetime(side->activity))
        return side->activity->kind == ACTIVITY_FREE ? "frees" : "allocates";
    return verbs[side->access->kind][access_is_known(side->access) || side->access->sure_bytes];
}

/* Tells apart the requests that one line starts. */
static const char *envelope_of(const Story *story, const Side *side) {
    size_t count = 0;
    size_t index = workload_communications_of(story->workload, side->access->activity, &count);
    const Communication *part = count == 1 ? &story->workload->communications.items[index] : NULL;
    if (!part || !communication_is_message(part->kind) || part->peer < 0 ||
        story->workload->format != FORMAT_RECORDING || side->activity->stream != NONE ||
        !key_equal(site_key(story->first.activity), site_key(story->second.activity)))
        return "";
    return pool_format(story->pool, ", for its %s rank %d with tag %d",
                       part->kind == COMMUNICATION_SEND ? "send to" : "receive from", part->peer,
                       part->tag);
}

static Moment moment_of(const Story *story, const Side *side) {
    const char *bytes = bytes_text(story, side), *argument = envelope_of(story, side);
    if (side->access->argument > 0)
        argument = pool_format(story->pool, ", through %sargument %d",
                               side->access->member ? "a pointer in " : "", side->access->argument);
    Moment moment = inspection_moment(story->inspection, side->access->activity, "%s %s %s%s",
                                      side->name, verb_of(side), bytes, argument);
    moment.buffer = bytes;
    return moment;
}

static const char *summary_of(const Story *story, HazardKind kind) {
    const char *first = story->first.name, *second = story->second.name;
    if (story->second.activity->kind == ACTIVITY_FREE)
        return pool_format(story->pool, "%s may free a buffer before %s is done with it", second,
                           first);
    if (kind == HAZARD_MISUSE)
        return pool_format(story->pool, "%s may use a buffer %s", second,
                           story->first.activity->kind == ACTIVITY_FREE
                               ? pool_format(story->pool, "after %s has freed it", first)
                               : pool_format(story->pool, "before %s has allocated it", first));
    if (kind == HAZARD_STALE_READ)
        return pool_format(story->pool, "%s may read a buffer before %s has written it", second,
                           first);
    return pool_format(story->pool, "%s may overwrite a buffer that %s still %s", second, first,
                       story->first.access->kind == ACCESS_READ    ? "reads"
                       : story->first.access->kind == ACCESS_WRITE ? "writes"
                                                                   : "uses");
}

static const char *stream_of(const Story *story, const Side *side) {
    return story->workload->lanes.items[side->activity->stream].name;
}

static const char *remedy_of(const Story *story) {
    const Side *first = &story->first, *second = &story->second;
    if (first->activity->kind == ACTIVITY_FREE)
        return pool_format(story->pool, "Call %s only after %s, and make it wait for that.",
                           first->name, second->name);
    if (!strcmp(first->name, "MPI_Startall") && first->activity->site == second->activity->site)
        return "Give the two requests buffers that do not overlap, or complete one before the "
               "other starts.";
    if (first->activity->stream < 0 && first->communicates)
        return pool_format(story->pool,
                           "Complete the request of %s before %s, by MPI_Wait or a successful "
                           "MPI_Test. Until then the buffer belongs to the request.",
                           first->name, second->name);
    if (first->activity->stream < 0)
        return "Wait for the first to finish before the second is launched.";
    if (second->activity->stream < 0)
        return pool_format(story->pool,
                           "Before %s, wait for %s: call cudaStreamSynchronize on its stream (%s), "
                           "or cudaEventSynchronize on an event that is recorded after it.",
                           second->name, first->name, stream_of(story, first));
    return pool_format(
        story->pool,
        "Make the stream of %s (%s) wait for that of %s (%s): call cudaEventRecord "
        "after the first and cudaStreamWaitEvent before the second. In PyTorch, use %s.",
        second->name, stream_of(story, second), first->name, stream_of(story, first),
        first->communicates ? "the handle's wait()"
                            : "wait_stream, and record_stream if the tensor is freed");
}

static const char *doubt_of(const Story *story, const Evidence *evidence) {
    Text text = {0};
    if (!evidence->conflict.is_sure)
        text_append(&text,
                    " The bytes that are touched, or whether they are written, are a guess.");
    if (evidence->unmodelled != NONE)
        text_append(&text, " %s the two lies %s, which is not modelled and might synchronise.",
                    (uint32_t)evidence->unmodelled < evidence->conflict.first->activity ? "Ahead of"
                                                                                        : "Between",
                    call_text(story, (uint32_t)evidence->unmodelled));
    if (evidence->crosses_threads)
        text_append(
            &text,
            " Different threads made the two calls, and what orders threads is not recorded.");
    if (evidence->lacks_events)
        text_append(&text, " The rank's recorders dropped events, and a sync may be among them.");
    return text.length ? pool_take(story->pool, &text) + 1 : NULL;
}

void race_describe(const Inspection *inspection, const Buffers *buffers, const Evidence *evidence,
                   Hazard *hazard) {
    const Workload *workload = inspection->workload;
    Pool *pool = &inspection->report->pool;
    Conflict conflict = evidence->conflict;
    Story story = {inspection,
                   workload,
                   buffers,
                   pool,
                   side_of(workload, pool, conflict.first),
                   side_of(workload, pool, conflict.second)};
    hazard->summary = summary_of(&story, hazard->kind);
    VECTOR_PUSH(&hazard->accesses, moment_of(&story, &story.first));
    VECTOR_PUSH(&hazard->accesses, moment_of(&story, &story.second));
    if (conflict.was_seen)
        hazard->harm = "In the recording, the second did start before the first had ended.";
    hazard->remedy = remedy_of(&story);
    hazard->doubt = doubt_of(&story, evidence);
    if (!conflict.is_sure)
        hazard->rules = rules_for_accesses(pool, workload, conflict.first, conflict.second);
}
