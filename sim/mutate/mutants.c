#include "sim/mutate/mutants.h"

/* Whether the weakening changes a call that is used so, and leaves it legal. */
static bool applies_to(const Weakening *weakening, const Usage *usage) {
    if (weakening->kind == WEAKENING_RELAX)
        return usage->orders & 1U << weakening->from;
    if (weakening->kind == WEAKENING_NARROW)
        return usage->scopes & 1U << weakening->from && !usage->runs_on_host;
    return true;
}

static void add_mutant(Mutants *mutants, const Call *call, WeakeningKind kind, unsigned from,
                       unsigned to) {
    Weakening weakening = {.kind = kind, .site = call->site, .from = from, .to = to};
    if (applies_to(&weakening, &call->usage))
        VECTOR_PUSH(mutants,
                    (Mutant){.call = call, .weakening = weakening, .ruling = ruling_out_of_time()});
}

static void add_mutants_of(const Call *call, Mutants *mutants) {
    if (call->primitive->can_be_dropped)
        add_mutant(mutants, call, WEAKENING_DROP, 0, 0);
    if (!call->primitive->takes_order || call->is_remote)
        return;
    for (unsigned order = CT_SEQ_CST; order > CT_RELAXED; order--) {
        ct_order weaker[2];
        size_t count = weaker_orders(call->primitive->op, (ct_order)order, weaker);
        for (size_t i = 0; i < count; i++)
            add_mutant(mutants, call, WEAKENING_RELAX, order, weaker[i]);
    }
    for (unsigned scope = CT_SYS; scope > CT_BLOCK; scope--)
        add_mutant(mutants, call, WEAKENING_NARROW, scope, scope - 1);
}

void add_mutants(const Census *census, Mutants *mutants) {
    for (size_t i = 0; i < census->calls.count; i++)
        add_mutants_of(&census->calls.items[i], mutants);
}

void add_route_mutants(Mutants *mutants, size_t whole) {
    const Call *call = mutants->items[whole].call;
    Mutant mutant = {.call = call,
                     .weakening = mutants->items[whole].weakening,
                     .whole = whole,
                     .ruling = ruling_out_of_time()};
    mutant.weakening.has_callers = true;
    size_t first = mutants->count;
    for (size_t i = 0; i < call->routes.count; i++) {
        mutant.weakening.callers = call->routes.items[i].callers;
        if (applies_to(&mutant.weakening, &call->routes.items[i].usage))
            VECTOR_PUSH(mutants, mutant);
    }
    if (mutants->count == first + 1)
        mutants->count = first;
}
