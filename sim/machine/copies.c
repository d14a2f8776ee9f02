/* ct_memcpy, ct_memset and their asynchronous forms, with CUDA's rules for when each returns. */
#include "sim/machine/jobs.h"
#include "sim/machine/objects.h"
#include "sim/machine/observe.h"
#include "sim/machine/pointers.h"
#include "sim/machine/rules.h"
#include "sim/machine/streams.h"
#include "sim/machine/syncs.h"

static bool is_on_device(const Machine *machine, Place place) {
    return space_of(machine, place) == CT_DEVICE;
}

/* Whether the call waits follows from the kinds of memory more than from its name. */
static void admit(Machine *machine, Agent *agent) {
    Request *request = &agent->request;
    bool is_copy = request->op == OP_MEMCPY;
    bool waits = !request->is_enqueued;
    if (!resolve(machine, agent, request->address, request->size,
                 waits ? BY_ENGINE_NOW_WRITE : BY_ENGINE, &agent->place) ||
        (is_copy && !resolve(machine, agent, request->source, request->size,
                             waits ? BY_ENGINE_NOW_READ : BY_ENGINE, &agent->source)))
        return;
    if (is_copy &&
        ranges_overlap(request->address, request->size, request->source, request->size)) {
        stop_agent(machine, agent, FAULT_MISUSE, "copy through another buffer",
                   "the source and the target of the copy overlap");
        return;
    }
    machine->reliances.copies_pageable_memory_async |=
        !waits && is_copy &&
        (space_of(machine, agent->place) == CT_HOST || space_of(machine, agent->source) == CT_HOST);
    bool to_device = is_on_device(machine, agent->place);
    if (!request->size || (to_device && (!is_copy || is_on_device(machine, agent->source))))
        request->is_enqueued = true;
    else if (is_copy && !to_device && !is_on_device(machine, agent->source) &&
             !capture_of(machine, agent))
        request->is_enqueued = false;
}

static bool is_staged(const Machine *machine, const Agent *agent) {
    return agent->request.op == OP_MEMCPY && is_on_device(machine, agent->place) &&
           space_of(machine, agent->source) == CT_HOST;
}

static void offer_transfer(Machine *machine, Agent *agent, Offer *offer) {
    offer->bytes = declared_bytes(machine, agent->place.size ? agent->place : agent->source,
                                  agent->request.size);
    if (agent->source.size)
        offer->from_rank = agent->source.rank;
    if (agent->place.size)
        offer->to_rank = agent->place.rank;
    if (agent->request.op == OP_MEMSET) /* no data travels */
        offer->from_rank = offer->to_rank;
    offer->crosses_pcie =
        agent->request.op == OP_MEMCPY &&
        is_on_device(machine, agent->place) != is_on_device(machine, agent->source);
}

static unsigned char *fetch(Machine *machine, Agent *agent) {
    const Request *request = &agent->request;
    unsigned char *bytes = heap_allocate(machine->heap, request->size);
    Accessor accessor = accessor_of(agent);
    if (request->op == OP_MEMCPY)
        read_bytes(machine, &accessor, agent->source, request->source, bytes, request->size);
    else if (bytes)
        memset(bytes, (int)request->operand, request->size);
    return bytes;
}

static Outcome transfer(Machine *machine, Agent *agent, int32_t choice) {
    (void)choice;
    const Request *request = &agent->request;
    const unsigned char *staged = agent->stream ? agent->stream->first->job.payload : NULL;
    unsigned char *fetched = staged ? NULL : fetch(machine, agent);
    Accessor accessor = accessor_of(agent);
    write_bytes(machine, &accessor, agent->place, request->address, staged ? staged : fetched,
                request->size);
    heap_release(machine->heap, fetched, request->size);
    return (Outcome){0};
}

const Rule stream_copy_rule = {.offer = offer_transfer, .perform = transfer};

static Outcome drain_stream(Machine *machine, Agent *agent, int32_t choice) {
    (void)choice;
    note_cuda_call(machine, agent);
    await_stream(machine, agent, agent->request.stream, &agent->awaited);
    return (Outcome){0};
}

static void offer_blocking(Machine *machine, Agent *agent, Offer *offer) {
    if (is_staged(machine, agent))
        offer_cuda_call(machine, agent, offer);
    else
        offer_transfer(machine, agent, offer);
}

static Outcome perform_blocking(Machine *machine, Agent *agent, int32_t choice) {
    if (!is_staged(machine, agent))
        return transfer(machine, agent, choice);
    note_cuda_call(machine, agent);
    Stream *stream = stream_numbered(machine, agent, CT_DEFAULT_STREAM);
    if (stream)
        queue_job(machine, agent, stream,
                  &(Job){.request = agent->request,
                         .place = agent->place,
                         .payload = fetch(machine, agent)});
    return (Outcome){0};
}

const Rule copy_rule = {.admit = admit,
                        .issue = &(Rule){.offer = offer_cuda_call, .perform = drain_stream},
                        .offer = offer_blocking,
                        .perform = perform_blocking};
