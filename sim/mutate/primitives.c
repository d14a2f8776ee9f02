#include "sim/mutate/primitives.h"

#include "base/memory.h"

#include <string.h>

#define DROP .can_be_dropped = true
#define ORDER .takes_order = true

static const Primitive PRIMITIVES[] = {
    {"ct_load", "ct_word_load", OP_LOAD, ORDER},
    {"ct_store", "ct_word_store", OP_STORE, ORDER},
    {"ct_add", "ct_word_add", OP_ADD, ORDER},
    {"ct_fetch_add", "ct_word_fetch_add", OP_FETCH_ADD, ORDER},
    {"ct_add_float", NULL, OP_FETCH_ADD, FORM_FLOAT, ORDER},
    {"ct_exchange", "ct_word_exchange", OP_EXCHANGE, ORDER},
    {"ct_compare_exchange", "ct_word_compare_exchange", OP_COMPARE_EXCHANGE, ORDER},
    {"ct_wait", "ct_word_wait", OP_WAIT, DROP, ORDER},
    {"ct_wait_fetch", "ct_word_wait_fetch", OP_WAIT_FETCH, DROP, ORDER},
    {"ct_fence", NULL, OP_FENCE, DROP, ORDER},
    {"ct_net_fence", NULL, OP_NET_FENCE, DROP},
    {"ct_proxy_fence", NULL, OP_PROXY_FENCE, DROP},
    {"ct_quiet", NULL, OP_QUIET, DROP},
    {"ct_sync_block", NULL, OP_SYNC_BLOCK, DROP},
    {"ct_sync_grid", NULL, OP_SYNC_GRID, DROP},
    {"ct_sync_all", NULL, OP_SYNC_ALL, DROP},
    {"ct_barrier", NULL, OP_BARRIER, FORM_EITHER, DROP},
    {"ct_bulk_wait", NULL, OP_BULK_WAIT, DROP},
    {"ct_wait_for_predecessor", NULL, OP_WAIT_FOR_PREDECESSOR, DROP},
    {"ct_stream_sync", NULL, OP_STREAM_SYNC, DROP},
    {"ct_device_sync", NULL, OP_DEVICE_SYNC, DROP},
    {"ct_event_sync", NULL, OP_EVENT_WAIT, DROP},
    {"ct_stream_wait_event", NULL, OP_EVENT_WAIT, FORM_ENQUEUED, DROP},
    {"ct_stream_wait_value", "ct_word_stream_wait", OP_WAIT, FORM_ENQUEUED, DROP},
    {"ct_record_stream", NULL, OP_RECORD_STREAM, DROP},
    {"ct_request_wait", NULL, OP_REQUEST_WAIT, DROP},
    {"ct_request_wait_enqueue", NULL, OP_REQUEST_WAIT, FORM_ENQUEUED, DROP},
    {"ct_join", NULL, OP_JOIN, DROP},
};

const Primitive *primitive_of(const Request *request) {
    Form form = request->is_enqueued       ? FORM_ENQUEUED
                : request->type == CT_F32_ ? FORM_FLOAT
                                           : FORM_DIRECT;
    for (const Primitive *each = PRIMITIVES; each < PRIMITIVES + COUNT_OF(PRIMITIVES); each++)
        if (each->op == request->op && (each->form == form || each->form == FORM_EITHER))
            return each;
    return NULL;
}

const Primitive *primitive_with_function(const char *function) {
    for (const Primitive *each = PRIMITIVES; each < PRIMITIVES + COUNT_OF(PRIMITIVES); each++)
        if (strcmp(each->function ? each->function : each->name, function) == 0)
            return each;
    return NULL;
}

size_t weaker_orders(Operation op, ct_order order, ct_order weaker[2]) {
    switch (order) {
    case CT_SEQ_CST:
        weaker[0] = CT_ACQ_REL;
        return 1;
    case CT_ACQ_REL:
        weaker[0] = CT_RELEASE;
        weaker[1] = CT_ACQUIRE;
        return 2;
    case CT_ACQUIRE:
    case CT_RELEASE:
        weaker[0] = CT_RELAXED;
        return op != OP_FENCE; /* a relaxed fence is a dropped one */
    case CT_RELAXED:
        break;
    }
    return 0;
}
