/* The calls of protocol.h that `mutate` weakens, and what can be taken from each. */
#ifndef SIM_MUTATE_PRIMITIVES_H
#define SIM_MUTATE_PRIMITIVES_H

#include "program/request.h"

typedef enum Form { FORM_DIRECT, FORM_ENQUEUED, FORM_EITHER, FORM_FLOAT } Form;

typedef struct Primitive {
    const char *name;
    const char *function; /* that the name expands to, if it is a macro */
    Operation op;
    Form form;
    bool can_be_dropped;
    bool takes_order; /* and a scope */
} Primitive;

/* Both return null for any other call. */
const Primitive *primitive_of(const Request *request);
const Primitive *primitive_with_function(const char *function);

/* The orders one notch below. Returns how many there are. */
size_t weaker_orders(Operation op, ct_order order, ct_order weaker[2]);

#endif
