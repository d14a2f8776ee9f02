/* What the exhaustive and the sampling search share: counts, limits, marks and the crew. */
#ifndef SIM_EXPLORE_WORKER_H
#define SIM_EXPLORE_WORKER_H

#include "sim/explore/crew.h"
#include "sim/explore/meter.h"
#include "sim/explore/search.h"

/* One process's part in one search. */
struct Worker {
    Machine *machine;
    const SearchPlan *plan;
    Ledger *ledger;
    uint32_t number; /* 0 for the leader */
    SearchEnd end;
    Execution execution;
    Schedule trail;
    Tally worked;       /* by this process */
    Tally open;         /* the part of that which no mark has been credited with */
    size_t other_bytes; /* that count towards the memory limit */

    uint64_t steps_before_pass, steps_since_chores;
    Crew *crew; /* the plan's, during a shift */
    bool is_alone;
    Reliances reliances; /* at the start of the shift */
    Ledger own_ledger;   /* if the plan has none */
    Observer observer;
    Meter meter;
    double saved_s, save_interval_s;
};

static inline bool worker_leads(const Worker *worker) {
    return worker->number == 0;
}

/* Neither may be moved afterwards. The leader first visits the ledger's witnesses again. */
void worker_lead(Worker *worker, Machine *machine, const SearchPlan *plan);
void worker_help(Worker *worker, Machine *machine, const SearchPlan *plan, Ledger *ledger,
                 uint32_t number);
/* Releases the worker. Only the leader's result means anything. */
SearchResult worker_leave(Worker *worker);

/* The functions that return a bool return false to end the search, with `end` set. */
bool worker_stop(Worker *worker, SearchEnd end);

/* With no observer, only faults are noted. */
void worker_restart(Worker *worker, const Observer *observer);
/* Forgets all marks, because the search is going to branch on more. */
void worker_begin_pass(Worker *worker);
/* Now and then it also looks at the clock, and keeps in touch with the crew. */
bool worker_take(Worker *worker, Step step);
/* Restoring and fingerprinting a large state takes as long as many steps. */
void worker_charge_for_state(Worker *worker, size_t bytes);
bool worker_has_time(Worker *worker);
/* The leader hands the finished execution to the plan's visitor. */
bool worker_visit(Worker *worker);
/* Whether a helper's finished execution would tell the leader nothing. */
bool worker_saw_nothing_new(Worker *worker);
/* Whether a helper has relied on more than the leader had. It forgets that. */
bool worker_relied_on_more(Worker *worker);

/* `before`, unless null, receives the mark that the key had. */
bool worker_mark(Worker *worker, Key key, Mark mark, Tally work, Mark *before);
/* The same for a mark that another worker has made. */
bool worker_copy_mark(Worker *worker, Key key, Mark mark, Tally work);
bool worker_has_room(Worker *worker, size_t more_bytes);

#endif
