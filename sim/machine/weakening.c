#include "sim/machine/weakening.h"

#include "sim/machine/coroutine.h"

/* What a frame pointer points at. The protocol and the functions of protocol.h all keep one. */
typedef struct Frame {
    const struct Frame *outer;
    uintptr_t return_address;
} Frame;

/* More than the frame of any function of protocol.h. */
enum { FARTHEST_FRAME_BYTES = 512 };

static bool has_outer_frame(const Frame *frame) {
    uintptr_t outer = (uintptr_t)frame->outer;
    return outer > (uintptr_t)frame && outer % sizeof outer == 0 &&
           is_on_agent_stack(outer, sizeof *frame);
}

static bool returns_to(uintptr_t address, uintptr_t site) {
    const Frame *frame = (const Frame *)address;
    return is_on_agent_stack(address, sizeof *frame) && frame->return_address == site &&
           has_outer_frame(frame);
}

/* The request is a local of the function that was called. Which side it is on is the ABI's choice.
 */
static const Frame *frame_beside(const Request *submitted) {
    for (size_t gap = 0; gap < FARTHEST_FRAME_BYTES; gap += sizeof(uintptr_t)) {
        uintptr_t above = (uintptr_t)(submitted + 1) + gap;
        uintptr_t below = (uintptr_t)submitted - sizeof(Frame) - gap;
        if (returns_to(above, submitted->site))
            return (const Frame *)above;
        if (returns_to(below, submitted->site))
            return (const Frame *)below;
    }
    return NULL;
}

static Callers callers_of(const Program *program, const Request *submitted) {
    Callers callers = {0};
    const Frame *frame = frame_beside(submitted);
    for (size_t i = 0; frame && has_outer_frame(frame) && i < MOST_CALLERS; i++) {
        frame = frame->outer;
        if (frame->return_address <= program->image_begin ||
            frame->return_address > program->image_end)
            break;
        callers.sites[i] = frame->return_address;
    }
    return callers;
}

static void weaken(const Weakening *weakening, Request *request) {
    switch (weakening->kind) {
    case WEAKENING_DROP:
        /* The value is still wanted, so only the waiting can go. */
        if (request->op == OP_WAIT_FETCH)
            *request = (Request){.op = OP_LOAD,
                                 .site = request->site,
                                 .address = request->address,
                                 .type = request->type,
                                 .order = request->order,
                                 .scope = request->scope};
        else
            *request = (Request){.op = OP_COMPUTE, .site = request->site};
        break;
    case WEAKENING_RELAX:
        if (request->order == weakening->from)
            request->order = (ct_order)weakening->to;
        break;
    case WEAKENING_NARROW:
        if (request->scope == weakening->from)
            request->scope = (ct_scope)weakening->to;
        break;
    }
}

void mutate_request(const Program *program, Request *request, const Request *submitted,
                    bool in_kernel) {
    const Mutation *mutation = program->mutation;
    const Weakening *weakening = mutation->weakening;
    bool is_at_site = weakening && weakening->site == request->site;
    if (!operation_is_call(request->op) || !(is_at_site || mutation->observe))
        return;
    Callers callers = callers_of(program, submitted);
    if (mutation->observe)
        mutation->observe(mutation->context, request, &callers, in_kernel);
    if (is_at_site &&
        (!weakening->has_callers || !memcmp(&callers, &weakening->callers, sizeof callers)))
        weaken(weakening, request);
}
