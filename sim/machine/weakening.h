/* Weakens one call of a loaded protocol, as an edit of its source would, with no new build. */
#ifndef SIM_MACHINE_WEAKENING_H
#define SIM_MACHINE_WEAKENING_H

#include "program/program.h"
#include "program/request.h"

enum { MOST_CALLERS = 6 };

/* The return addresses that lead to a call's function, innermost first; the rest are 0. */
typedef struct Callers {
    uintptr_t sites[MOST_CALLERS];
} Callers;

typedef enum WeakeningKind { WEAKENING_DROP, WEAKENING_RELAX, WEAKENING_NARROW } WeakeningKind;

typedef struct Weakening {
    WeakeningKind kind;
    uintptr_t site;
    unsigned from, to; /* orders or scopes; a call that has another than `from` is left alone */
    bool has_callers;  /* only when it is reached through `callers` */
    Callers callers;
} Weakening;

/* What a Program points at while it is mutated. Either part may be null. */
typedef struct Mutation {
    const Weakening *weakening;
    void *context;
    /* Told of every valid call of protocol.h. */
    void (*observe)(void *context, const Request *request, const Callers *callers, bool in_kernel);
} Mutation;

/*
 * Applies the program's mutation to `request`. That is a copy of `submitted`, which lies on the
 * stack of the agent that has just paused.
 */
void mutate_request(const Program *program, Request *request, const Request *submitted,
                    bool in_kernel);

#endif
