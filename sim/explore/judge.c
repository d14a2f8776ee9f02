#include "sim/explore/judge.h"

#include "sim/hazards/reference.h"

/* A failed check or a hang often comes from a race that a neighbouring schedule shows. */
enum { STEPS_SPENT_ON_THE_CAUSE = 50000 };

static Suspicion suspicion_of(Judge *judge, const Execution *execution) {
    if (execution->has_race)
        return SUSPECT_RACE;
    if (!execution_is_clean(execution))
        return SUSPECT_FAULT;
    if (judge->suspicion)
        return SUSPECT_NOTHING;
    /* Two executions of one pass part at a real choice, which is what the report should show. */
    Key outcome = outcome_key(execution->machine);
    if (judge->first_pass != execution->pass) {
        judge->first_pass = execution->pass;
        judge->first_outcome = outcome;
        schedule_copy(&judge->first, execution->trail);
    }
    return key_equal(outcome, judge->first_outcome) ? SUSPECT_NOTHING : SUSPECT_OUTPUTS;
}

bool judge_execution(void *context, const Execution *execution) {
    Judge *judge = context;
    Suspicion suspicion = suspicion_of(judge, execution);
    bool is_halted = machine_halted(execution->machine);
    if (suspicion > judge->suspicion &&
        (judge->lists_outcomes || !judge->suspicion || suspicion == SUSPECT_RACE)) {
        judge->suspicion = suspicion;
        schedule_copy(&judge->suspect, execution->trail);
        if (!judge->lists_outcomes)
            judge->limits->steps = execution->steps + STEPS_SPENT_ON_THE_CAUSE;
    }
    if (!judge->lists_outcomes)
        return suspicion != SUSPECT_RACE && !is_halted;
    judge->saw_plain_race |= execution->has_plain_race;
    if (machine_finished(execution->machine))
        outcomes_add(&judge->outcomes, execution->machine);
    return !is_halted;
}

void judge_clear(Judge *judge) {
    VECTOR_FREE(&judge->first);
    VECTOR_FREE(&judge->suspect);
    outcomes_free(&judge->outcomes);
    judge->limits->steps = 0;
    *judge = (Judge){.limits = judge->limits, .lists_outcomes = judge->lists_outcomes};
}
