#include "sim/workload/matcher.h"

#include "base/bisect.h"
#include "base/memory.h"
#include "base/sets.h"
#include "base/sort.h"

static int compare_steps(const void *left, const void *right) {
    const TrainingStep *a = left, *b = right;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return COMPARE(a->span.start_ns, b->span.start_ns);
}

static void sort_steps(Matcher *matcher) {
    const Workload *workload = matcher->workload;
    matcher->steps = allocate(workload->steps.count, sizeof *matcher->steps);
    for (size_t i = 0; i < workload->steps.count; i++)
        if (span_is_timed(workload->steps.items[i].span))
            matcher->steps[matcher->step_count++] = workload->steps.items[i];
    qsort(matcher->steps, matcher->step_count, sizeof *matcher->steps, compare_steps);
}

void matcher_start(Matcher *matcher, const Workload *workload, Meetings *meetings) {
    size_t count = workload->communications.count;
    *matcher = (Matcher){.workload = workload,
                         .meetings = meetings,
                         .joined_to = allocate(count, sizeof(uint32_t)),
                         .facts = allocate(count, sizeof(Meeting)),
                         .is_settled = allocate(count, sizeof(bool)),
                         .clocks = allocate(workload->ranks.count, sizeof(ClockLink))};
    for (uint32_t i = 0; i < count; i++) {
        matcher->joined_to[i] = i;
        if (!matcher->origin_ns && span_is_timed(activity_of_communication(workload, i)->run))
            matcher->origin_ns = activity_of_communication(workload, i)->run.start_ns;
    }
    int32_t *owners = clock_owners(workload);
    for (size_t rank = 0; rank < workload->ranks.count; rank++)
        matcher->clocks[rank].parent = owners[rank];
    free(owners);
    sort_steps(matcher);
}

void matcher_free(Matcher *matcher) {
    free(matcher->joined_to);
    free(matcher->facts);
    free(matcher->is_settled);
    free(matcher->clocks);
    free(matcher->steps);
}

uint32_t matcher_leader(Matcher *matcher, uint32_t communication) {
    return set_leader(matcher->joined_to, communication);
}

void matcher_assume(Matcher *matcher, const char *sentence) {
    for (size_t i = 0; i < matcher->meetings->assumptions.count; i++)
        if (matcher->meetings->assumptions.items[i] == sentence)
            return;
    VECTOR_PUSH(&matcher->meetings->assumptions, sentence);
}

static ClockLink root_clock(Matcher *matcher, int32_t rank) {
    ClockLink *clocks = matcher->clocks;
    double ahead = 0;
    for (; clocks[rank].parent != rank; rank = clocks[rank].parent) {
        ClockLink above = clocks[clocks[rank].parent];
        clocks[rank] = (ClockLink){above.parent, clocks[rank].ahead + above.ahead};
        ahead += clocks[rank].ahead;
    }
    return (ClockLink){rank, ahead};
}

bool matcher_offset(Matcher *matcher, int32_t left, int32_t right, double *offset) {
    ClockLink a = root_clock(matcher, left), b = root_clock(matcher, right);
    *offset = a.parent == b.parent ? b.ahead - a.ahead : 0;
    return a.parent == b.parent;
}

void matcher_learn_offset(Matcher *matcher, int32_t left, int32_t right, double offset) {
    ClockLink a = root_clock(matcher, left), b = root_clock(matcher, right);
    if (a.parent != b.parent)
        matcher->clocks[b.parent] = (ClockLink){a.parent, offset + a.ahead - b.ahead};
}

int64_t matcher_step_of(const Matcher *matcher, const Activity *activity) {
    TrainingStep call = {.rank = activity->rank, .span = activity->call};
    size_t after = 0;
    BISECT_PAST(after, matcher->step_count, i, compare_steps(&matcher->steps[i], &call) <= 0);
    const TrainingStep *step = after ? &matcher->steps[after - 1] : NULL;
    bool holds = step && step->rank == call.rank && call.span.start_ns <= step->span.end_ns;
    return holds ? step->number : UNKNOWN;
}
