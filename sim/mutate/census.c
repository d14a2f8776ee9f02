#include "sim/mutate/census.h"

#include "base/sort.h"

static Call *call_at(Census *census, uintptr_t site, const Primitive *primitive) {
    bool is_new = false;
    uint64_t *index = map_insert(&census->call_by_site, (Key){(uintptr_t)primitive, site}, &is_new);
    if (is_new) {
        *index = census->calls.count;
        VECTOR_PUSH(&census->calls, (Call){.site = site,
                                           .line = program_line(census->program, site),
                                           .primitive = primitive});
    }
    return &census->calls.items[*index];
}

static Route *route_to(Census *census, Call *call, const Callers *callers) {
    Key key = key_of_bytes(callers, sizeof *callers);
    key.low += (uint64_t)(call - census->calls.items);
    bool is_new = false;
    uint64_t *index = map_insert(&census->route_by_path, key, &is_new);
    if (is_new) {
        *index = call->routes.count;
        VECTOR_PUSH(&call->routes, (Route){.callers = *callers});
    }
    return &call->routes.items[*index];
}

static void add_use(Usage *usage, const Request *request, bool in_kernel) {
    usage->orders |= 1U << request->order;
    usage->scopes |= 1U << request->scope;
    usage->runs_on_host |= !in_kernel;
}

static void note_remote_site(Census *census, uintptr_t site) {
    for (size_t i = 0; i < census->remote_sites.count; i++)
        if (census->remote_sites.items[i] == site)
            return;
    VECTOR_PUSH(&census->remote_sites, site);
}

void census_observe(void *census, const Request *request, const Callers *callers, bool in_kernel) {
    if (request->op == OP_FOLLOW_POSTS)
        note_remote_site(census, request->site);
    const Primitive *primitive = primitive_of(request);
    if (!primitive)
        return;
    Call *call = call_at(census, request->site, primitive);
    add_use(&call->usage, request, in_kernel);
    add_use(&route_to(census, call, callers)->usage, request, in_kernel);
}

static int compare_lines(SourceLine left, SourceLine right) {
    int order = strcmp(left.file ? left.file : "", right.file ? right.file : "");
    return order ? order : left.line - right.line;
}

static int compare_calls(const void *left_call, const void *right_call) {
    const Call *left = left_call, *right = right_call;
    int order = compare_lines(left->line, right->line);
    order = order ? order : COMPARE(left->site, right->site);
    return order ? order : strcmp(left->primitive->name, right->primitive->name);
}

static int compare_routes(const void *left_route, const void *right_route, void *census) {
    const Program *program = ((const Census *)census)->program;
    const uintptr_t *left = ((const Route *)left_route)->callers.sites;
    const uintptr_t *right = ((const Route *)right_route)->callers.sites;
    int order = 0;
    for (size_t i = 0; !order && i < MOST_CALLERS; i++) {
        order = compare_lines(program_line(program, left[i]), program_line(program, right[i]));
        order = order ? order : COMPARE(left[i], right[i]);
    }
    return order;
}

/* The macro follows its posts first, so its atomic is the next one in the code that fits. */
static void mark_remote_atomic(Census *census, uintptr_t site) {
    Call *next = NULL;
    for (size_t i = 0; i < census->calls.count; i++) {
        Call *call = &census->calls.items[i];
        bool fits = operation_is_atomic(call->primitive->op) && call->site > site &&
                    call->usage.orders == 1U << CT_ACQ_REL && call->usage.scopes == 1U << CT_SYS;
        if (fits && (!next || call->site < next->site))
            next = call;
    }
    if (next)
        next->is_remote = true;
}

void census_close(Census *census) {
    VECTOR_SORT(&census->calls, compare_calls);
    for (size_t i = 0; i < census->calls.count; i++) {
        Call *call = &census->calls.items[i];
        qsort_r(call->routes.items, call->routes.count, sizeof(Route), compare_routes, census);
    }
    for (size_t i = 0; i < census->remote_sites.count; i++)
        mark_remote_atomic(census, census->remote_sites.items[i]);
}

void census_free(Census *census) {
    for (size_t i = 0; i < census->calls.count; i++)
        VECTOR_FREE(&census->calls.items[i].routes);
    VECTOR_FREE(&census->calls);
    VECTOR_FREE(&census->remote_sites);
    map_free(&census->call_by_site);
    map_free(&census->route_by_path);
}
