#include "traces/import/cuda_calls.h"

#include "base/memory.h"
#include "base/sort.h"
#include "traces/import/cuda_join.h"

#include <string.h>

/* Call i is at place 2i + 1. The even places are for work whose call is missing. */
typedef struct Placed {
    uint32_t place;
    int32_t work; /* NONE for a call that only orders */
} Placed;

typedef struct LaneState {
    uint32_t place;      /* of the neighbour in the lane, in the direction of the pass */
    uint32_t last_place; /* of a stream: the latest at which all its later work can still follow */
    bool launches, is_capturing;
} LaneState;

typedef struct Translation {
    CudaCalls *calls;
    CudaJoin join;
    CudaRank rank;
    Workload *workload;
    CudaTags *tags;
    LaneState *lanes;
    VECTOR(Placed) order;
    Map events;         /* from an awaited record call to its activity */
    int64_t busy_until; /* the end of all work so far */
} Translation;

static uint32_t place_of(size_t call) {
    return 2 * (uint32_t)call + 1;
}

static LaneState *lane_state(const Translation *translation, int32_t lane) {
    return &translation->lanes[lane - translation->join.first_lane];
}

static void reset_places(Translation *translation, uint32_t place) {
    for (size_t i = 0; i < translation->join.lane_count; i++)
        translation->lanes[i].place = translation->lanes[i].last_place = place;
}

/* For each call, the last place before its thread's next. */
static uint32_t *find_last_places(Translation *translation) {
    const CudaCalls *calls = translation->calls;
    uint32_t *last_places = allocate(calls->calls.count + 1, sizeof *last_places);
    reset_places(translation, UINT32_MAX);
    for (size_t i = calls->calls.count; i--;) {
        if (calls->calls.items[i].thread < 0 || translation->join.calls[i].owner != (int32_t)i)
            continue;
        LaneState *thread = lane_state(translation, calls->calls.items[i].thread);
        last_places[i] = thread->place - 1;
        thread->place = place_of(i);
        thread->launches |= translation->join.calls[i].launches;
    }
    return last_places;
}

/*
 * Work goes where its call is, unless its stream ran another thread's later call first. Work that
 * overtook a call which had long returned contradicts its own call, and loses it.
 */
static void place_work(Translation *translation) {
    const CudaCalls *calls = translation->calls;
    uint32_t *last_places = find_last_places(translation);
    size_t started = calls->calls.count;
    for (size_t i = calls->work.count; i--;) {
        const CudaWork *work = &calls->work.items[i];
        LaneState *stream = lane_state(translation, work->stream);
        int32_t *call = &translation->join.call_of[i];
        while (started && calls->calls.items[started - 1].span.start_ns > work->run.start_ns)
            started--;
        if (*call != NONE && place_of((size_t)*call) > stream->last_place)
            *call = NONE;
        uint32_t place = place_of(*call != NONE ? (size_t)*call : started);
        if (*call == NONE) {
            size_t before =
                work->correlation >= 0 ? cuda_calls_before(calls, work->correlation) : started;
            place = (before < started ? place_of(before) : place) - 1;
            place = place < stream->place ? place : stream->place;
        } else if (last_places[*call] < stream->last_place) {
            stream->last_place = last_places[*call];
        }
        stream->place = place < stream->place ? place : stream->place;
        VECTOR_PUSH(&translation->order, (Placed){place, (int32_t)i});
    }
    free(last_places);
    reset_places(translation, 0);
    for (size_t i = translation->order.count; i--;) {
        Placed *placed = &translation->order.items[i];
        LaneState *stream = lane_state(translation, calls->work.items[placed->work].stream);
        if (placed->place < stream->place)
            placed->place = stream->place;
        stream->place = placed->place;
    }
}

static int by_place(const void *left, const void *right) {
    const Placed *a = left, *b = right;
    return a->place != b->place ? COMPARE(a->place, b->place) : COMPARE(a->work, b->work);
}

static Activity activity_from(const Translation *translation, ActivityKind kind, const char *name,
                              const CudaCall *call) {
    Activity activity = activity_of(kind, translation->rank.rank, name);
    activity.file = translation->rank.file;
    if (call && call->thread >= 0) {
        activity.call = call->span;
        activity.thread = call->thread;
        activity.line = call->line;
    }
    return activity;
}

static void append(Translation *translation, const Activity *activity, uint32_t call_tag,
                   uint32_t work_tag) {
    uint32_t index = (uint32_t)translation->workload->activities.count;
    if (call_tag || work_tag)
        VECTOR_PUSH(translation->tags, (CudaTagged){index, call_tag, work_tag});
    VECTOR_PUSH(&translation->workload->activities, *activity);
}

static bool copy_blocks(const CudaWork *work, const CudaCall *call, CudaMeaning meaning) {
    bool may_wait =
        work->is_pageable || (meaning.role == ROLE_BLOCKING_COPY && !strstr(work->name, "DtoD"));
    /* A copy to the host is sure to wait, even where the clocks make it seem to end too late. */
    int64_t lead_ns = strstr(work->name, "DtoH") ? LONGEST_GPU_LEAD_NS : 0;
    return work->kind == ACTIVITY_COPY && may_wait && work->run.end_ns >= call->span.start_ns &&
           work->run.end_ns - lead_ns <= call->span.end_ns;
}

static void add_work(Translation *translation, size_t index) {
    const CudaWork *work = &translation->calls->work.items[index];
    int32_t launch = translation->join.call_of[index];
    const CudaCall *call = launch == NONE ? NULL : &translation->calls->calls.items[launch];
    Activity activity = activity_from(translation, (ActivityKind)work->kind, work->name, call);
    activity.run = work->run;
    activity.amount = work->bytes;
    activity.stream = work->stream;
    activity.line = work->line;
    activity.blocks = call && copy_blocks(work, call, translation->join.calls[launch].meaning);
    if (work->run.end_ns > translation->busy_until)
        translation->busy_until = work->run.end_ns;
    append(translation, &activity, call ? call->tag : 0, work->tag);
}

static bool orders(Translation *translation, const CudaCall *call, const JoinedCall *joined) {
    if (call->thread < 0)
        return joined->is_awaited;
    LaneState *thread = lane_state(translation, call->thread);
    CudaMeaning meaning = joined->meaning;
    if (meaning.role == ROLE_BEGIN_CAPTURE || meaning.role == ROLE_END_CAPTURE)
        thread->is_capturing = meaning.role == ROLE_BEGIN_CAPTURE;
    if (meaning.role == ROLE_FREE)
        return translation->busy_until > call->span.start_ns &&
               translation->busy_until <= call->span.end_ns;
    if (meaning.role != ROLE_ORDER)
        return false;
    if (meaning.kind == ACTIVITY_QUERY)
        return thread->launches || translation->rank.keeps_idle_queries;
    if (meaning.kind != ACTIVITY_RECORD && meaning.kind != ACTIVITY_WAIT)
        return true;
    /* While a graph is captured, they only draw its edges. */
    return !thread->is_capturing &&
           (!call->is_internal || joined->is_awaited || joined->record != UNKNOWN);
}

static bool extends_query(Workload *workload, const Activity *query) {
    Activity *last = workload->activities.count ? VECTOR_LAST(&workload->activities) : NULL;
    if (!last || last->kind != ACTIVITY_QUERY || last->thread != query->thread ||
        last->file != query->file || last->stream != query->stream || last->amount != query->amount)
        return false;
    if (query->call.end_ns > last->call.end_ns)
        last->call.end_ns = query->call.end_ns;
    return true;
}

static void add_ordering(Translation *translation, size_t index) {
    const CudaCall *call = &translation->calls->calls.items[index];
    const JoinedCall *joined = &translation->join.calls[index];
    if (!orders(translation, call, joined))
        return;
    Workload *workload = translation->workload;
    ActivityKind kind = (ActivityKind)joined->meaning.kind;
    const char *name = call->thread < 0 ? workload_intern_string(workload, call->name) : call->name;
    Activity activity = activity_from(translation, kind, name, call);
    bool needs_stream = kind == ACTIVITY_RECORD || kind == ACTIVITY_WAIT ||
                        kind == ACTIVITY_SYNC_STREAM ||
                        (kind == ACTIVITY_QUERY && strstr(name, "Stream"));
    if (needs_stream || (kind == ACTIVITY_SYNC_DEVICE && call->stream >= 0))
        activity.stream = call->stream >= 0 ? call->stream : UNKNOWN;
    if (joined->is_awaited) {
        activity.amount = (int64_t)workload->activities.count;
        *map_insert(&translation->events, key_of_word(index), NULL) = workload->activities.count;
    } else if (joined->record != UNKNOWN && kind != ACTIVITY_RECORD) {
        const uint64_t *event =
            map_find(&translation->events, key_of_word((uint64_t)joined->record));
        activity.amount = event ? (int64_t)*event : UNKNOWN;
    }
    if (kind != ACTIVITY_QUERY || !extends_query(workload, &activity))
        append(translation, &activity, call->tag, 0);
}

void cuda_calls_translate(CudaCalls *calls, CudaRank rank, Workload *workload, CudaTags *tags) {
    CudaJoin join = cuda_join(calls);
    Translation translation = {.calls = calls,
                               .join = join,
                               .rank = rank,
                               .workload = workload,
                               .tags = tags,
                               .lanes = allocate(join.lane_count + 1, sizeof(LaneState)),
                               .busy_until = NO_TIME};
    place_work(&translation);
    for (size_t i = 0; i < calls->calls.count; i++) {
        const JoinedCall *joined = &translation.join.calls[i];
        if (joined->owner == (int32_t)i && !joined->launches && joined->meaning.role != ROLE_OTHER)
            VECTOR_PUSH(&translation.order, (Placed){place_of(i), NONE});
    }
    VECTOR_SORT(&translation.order, by_place);
    for (size_t i = 0; i < translation.order.count; i++) {
        Placed placed = translation.order.items[i];
        if (placed.work == NONE)
            add_ordering(&translation, placed.place / 2);
        else
            add_work(&translation, (size_t)placed.work);
    }
    VECTOR_FREE(&translation.order);
    map_free(&translation.events);
    free(translation.lanes);
    cuda_join_free(&translation.join);
    cuda_calls_free(calls);
}

void cuda_calls_free(CudaCalls *calls) {
    VECTOR_FREE(&calls->calls);
    VECTOR_FREE(&calls->work);
    VECTOR_FREE(&calls->syncs);
}
