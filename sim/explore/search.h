/*
 * Visits every execution that matters.
 *
 * A step whose object no two unordered steps conflict over commutes with everything that could run
 * before it, so it is taken at once and alone. When only steps on contended objects are left, the
 * search branches over all of them, and over all their alternatives, skipping states it has seen.
 * No object is contended at first. The machine reports each conflict that an execution shows; the
 * object is then marked and the search starts over. A pass that marks nothing has seen it all.
 */
#ifndef SIM_EXPLORE_SEARCH_H
#define SIM_EXPLORE_SEARCH_H

#include "sim/machine/machine.h"

/* An execution that has no step left, or none that the guide allows. */
typedef struct Execution {
    Machine *machine;
    const Schedule *trail;
    bool has_fault, has_race, has_plain_race;
    uint64_t steps; /* of the whole search so far */
    uint64_t calls; /* of protocol.h, that have returned */
    uint64_t pass;  /* how often the search has started over */
} Execution;

static inline void execution_note_fault(Execution *execution, const Fault *fault) {
    execution->has_fault = true;
    execution->has_race |= fault->kind == FAULT_RACE;
    execution->has_plain_race |=
        fault->kind == FAULT_RACE && !(fault->earlier.is_atomic && fault->access.is_atomic);
}

static inline bool execution_is_clean(const Execution *execution) {
    return !execution->has_fault && machine_finished(execution->machine);
}

/* Narrows the search to some executions. */
typedef struct Guide {
    void *context;
    /* Steps with the lowest priority are tried first. */
    bool (*allows)(void *context, ActorId actor, const Offer *offer, const Alternative *alternative,
                   double *priority);
} Guide;

/* Zero means no limit. */
typedef struct SearchLimits {
    double deadline_s; /* on the clock of seconds_now */
    uint64_t executions, steps;
} SearchLimits;

typedef struct SearchPlan {
    MachineOptions machine;
    SearchLimits limits; /* the visitor may lower them */
    const Guide *guide;  /* may be null */
    void *context;
    /* Returns whether to go on. It may take further steps, but must not restart the machine. */
    bool (*visit)(void *context, const Execution *execution);
} SearchPlan;

typedef enum SearchEnd {
    SEARCH_EXHAUSTED,
    SEARCH_STOPPED, /* by the visitor */
    SEARCH_OUT_OF_TIME,
    SEARCH_OUT_OF_EXECUTIONS,
    SEARCH_OUT_OF_STEPS,
    SEARCH_OUT_OF_MEMORY,
} SearchEnd;

enum { MOST_BRANCH_LINES = 6 };

/* A line at which the search had to branch. */
typedef struct BranchLine {
    SourceLine line;
    Operation op;
} BranchLine;

typedef struct SearchResult {
    SearchEnd end;
    uint64_t executions, states, steps;
    BranchLine branch_lines[MOST_BRANCH_LINES];
    size_t branch_line_count;
} SearchResult;

SearchResult search_all(Machine *machine, const SearchPlan *plan);
/* Visits `samples` executions, each step picked at random. It ignores the guide. */
SearchResult search_samples(Machine *machine, const SearchPlan *plan, uint64_t samples,
                            uint64_t seed);

/* Looks at the clock only now and then. */
bool search_is_late(const SearchLimits *limits, uint64_t steps);

#endif
