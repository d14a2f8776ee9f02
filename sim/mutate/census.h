/* The synchronising calls that any execution of a check made. */
#ifndef SIM_MUTATE_CENSUS_H
#define SIM_MUTATE_CENSUS_H

#include "base/map.h"
#include "sim/machine/weakening.h"
#include "sim/mutate/primitives.h"

/* Sets of orders and scopes have one bit for each. */
typedef struct Usage {
    unsigned orders, scopes;
    bool runs_on_host;
} Usage;

/* One way in which a call is reached. */
typedef struct Route {
    Callers callers;
    Usage usage;
} Route;

/* One call in the compiled code. A line may have several. */
typedef struct Call {
    uintptr_t site;
    SourceLine line;
    const Primitive *primitive;
    bool is_remote; /* part of a ct_remote_ atomic, whose order and scope are not the user's */
    Usage usage;    /* of all routes */
    VECTOR(Route) routes;
} Call;

typedef struct Census {
    const Program *program;
    VECTOR(Call) calls;
    Map call_by_site, route_by_path;
    VECTOR(uintptr_t) remote_sites; /* of ct_follow_posts */
} Census;

/* For Mutation.observe. */
void census_observe(void *census, const Request *request, const Callers *callers, bool in_kernel);
/* Puts the calls and routes in the order of the source. Nothing may be observed afterwards. */
void census_close(Census *census);
void census_free(Census *census);

#endif
