#include "sim/inspect/wildcards.h"

#include "base/memory.h"
#include "sim/inspect/choices.h"
#include "sim/inspect/opacity.h"
#include "sim/inspect/phrases.h"
#include "sim/inspect/ranks.h"
#include "sim/inspect/recording.h"
#include "sim/inspect/rematch.h"
#include "sim/inspect/rule_text.h"

enum { RERUNS_PER_LINE = 4 };

/* All the choices of the receives on one line. */
typedef struct Fork {
    Choice example;
    const char *doubt; /* null if the example is certain */
    bool is_first_change;
    uint64_t occurrences;
    RankList ranks;
    int reruns;
    bool starves;
} Fork;

typedef struct Hunt {
    Survey *survey;
    Precedence precedence;
    const char *doubt; /* of all choices; may be null */
    bool can_rerun;
    uint32_t *opacity;
    VECTOR(Fork) forks;
    Map numbers, starved; /* by site */
} Hunt;

static void find_doubts(Hunt *hunt, const Coverage *coverage) {
    const Workload *workload = hunt->survey->workload;
    int32_t *threads = allocate(workload->ranks.count, sizeof *threads); /* a lane + 1 */
    hunt->opacity = opacity_of(&hunt->precedence);
    for (uint32_t part = 0; part < workload->communications.count; part++) {
        const Activity *activity = activity_of_part(hunt->survey, part);
        if (activity->stream != NONE)
            continue;
        if (threads[activity->rank] && threads[activity->rank] != activity->thread + 1)
            hunt->doubt =
                "Several threads of a rank communicate, and what orders them is not recorded.";
        threads[activity->rank] = activity->thread + 1;
    }
    free(threads);
    if (!coverage_is_whole(coverage) || dropped_events(workload))
        hunt->doubt = "Some of the job's calls are missing, and may order the two sends.";
    hunt->can_rerun =
        coverage_is_whole(coverage) && !coverage->killed.count && !dropped_events(workload);
    for (size_t node = 0; node < hunt->precedence.graph.node_count; node++)
        hunt->can_rerun &= hunt->precedence.level[node] != NEVER;
}

static const char *doubt_of(const Hunt *hunt, Choice choice) {
    const Survey *survey = hunt->survey;
    const uint32_t *level = hunt->precedence.level;
    if (!meeting_of_part(survey, choice.receive)->is_proven && !hunt->doubt)
        return "The trace does not say which message the receive took.";
    if (level[match_node(survey, choice.receive)] <
        hunt->opacity[point_of(part_at(survey, choice.send)->activity, RUN_START)])
        return "Calls that are not modelled in full might hold the other send back.";
    return hunt->doubt;
}

static Fork *fork_of(Hunt *hunt, uint32_t receive) {
    uint64_t *number =
        map_insert(&hunt->numbers, site_key(activity_of_part(hunt->survey, receive)), NULL);
    if (!*number) {
        VECTOR_PUSH(&hunt->forks, (Fork){0});
        *number = hunt->forks.count;
    }
    return &hunt->forks.items[*number - 1];
}

static void count_choice(Hunt *hunt, Fork *fork, Choice choice) {
    fork->occurrences++;
    int32_t rank = rank_of_part(hunt->survey, choice.receive);
    if (!fork->ranks.count || *VECTOR_LAST(&fork->ranks) != rank)
        VECTOR_PUSH(&fork->ranks, rank);
}

static Moment receive_moment(const Survey *survey, uint32_t receive) {
    uint32_t send = (uint32_t)partner_of(survey, receive);
    return inspection_moment(survey->inspection, part_at(survey, receive)->activity,
                             "receives from any source, and %s the message of rank %d",
                             meeting_of_part(survey, receive)->is_proven ? "took" : "may take",
                             rank_of_part(survey, send));
}

static void add_deadlock(Hunt *hunt, Choice choice, uint32_t starved) {
    const Survey *survey = hunt->survey;
    bool is_new = false;
    map_insert(&hunt->starved, site_key(activity_of_part(survey, starved)), &is_new);
    if (!is_new)
        return;
    Hazard *hazard =
        &inspection_add(survey->inspection, CAUSE_WILDCARD, HAZARD_DEADLOCK, false)->hazard;
    hazard->summary = pool_format(survey->pool,
                                  "if an any-source receive of rank %d takes the message of rank "
                                  "%d, rank %d can wait for ever",
                                  rank_of_part(survey, choice.receive),
                                  rank_of_part(survey, choice.send), rank_of_part(survey, starved));
    VECTOR_PUSH(&hazard->accesses, receive_moment(survey, choice.receive));
    VECTOR_PUSH(&hazard->accesses, phrase_moment(survey, choice.send, "could come first with"));
    VECTOR_PUSH(&hazard->accesses, phrase_moment(survey, starved, "is then left waiting in"));
    VECTOR_PUSH(&hazard->culprit_ranks, rank_of_part(survey, choice.receive));
    hazard->doubt = "It holds if the ranks make the same calls after the other match.";
    hazard->remedy = "Name the source, or give the messages different tags.";
}

static void note_choice(Hunt *hunt, Choice choice) {
    Fork *fork = fork_of(hunt, choice.receive);
    const char *doubt = doubt_of(hunt, choice);
    if (!fork->is_first_change || (fork->doubt && !doubt)) {
        fork->example = choice;
        fork->doubt = doubt;
        fork->is_first_change = true;
    }
    count_choice(hunt, fork, choice);
    if (!hunt->can_rerun || fork->starves || fork->reruns == RERUNS_PER_LINE ||
        hunt->precedence.steps_left <= 0)
        return;
    fork->reruns++;
    int64_t starved = rematch(&hunt->precedence, choice.send, choice.receive);
    fork->starves = starved >= 0;
    if (fork->starves)
        add_deadlock(hunt, choice, (uint32_t)starved);
}

/* The receive that loses its message may get the one that is left over. */
static void note_exchange(Hunt *hunt, Choice choice) {
    const Survey *survey = hunt->survey;
    int64_t loser = partner_of(survey, choice.send);
    uint32_t spare = (uint32_t)partner_of(survey, choice.receive);
    if (loser == NONE ||
        !envelope_fits(envelope_of(survey, (uint32_t)loser), envelope_of(survey, spare)))
        return;
    Fork *fork = fork_of(hunt, (uint32_t)loser);
    if (fork->is_first_change)
        return;
    if (!fork->occurrences)
        fork->example = (Choice){(uint32_t)loser, spare};
    fork->doubt =
        "It takes another match of an earlier receive, after which the ranks may make other calls.";
    count_choice(hunt, fork, fork->example);
}

static void add_finding(const Survey *survey, Fork *fork) {
    Choice choice = fork->example;
    uint32_t taken = (uint32_t)partner_of(survey, choice.receive);
    Hazard *hazard =
        &inspection_add(survey->inspection, CAUSE_WILDCARD, HAZARD_NONDETERMINISM, !fork->doubt)
             ->hazard;
    hazard->summary = pool_format(
        survey->pool,
        "an any-source receive of rank %d can take the message of rank %d or of rank %d",
        rank_of_part(survey, choice.receive), rank_of_part(survey, taken),
        rank_of_part(survey, choice.send));
    VECTOR_PUSH(&hazard->accesses, receive_moment(survey, choice.receive));
    VECTOR_PUSH(&hazard->accesses, phrase_moment(survey, taken, "came first with"));
    VECTOR_PUSH(&hazard->accesses, phrase_moment(survey, choice.send, "could come first with"));
    hazard->harm = fork->starves ? "If the ranks go on to make the same calls, another match here "
                                   "can leave one of them waiting for ever."
                                 : "Timing decides the match. The trace does not show whether the "
                                   "result depends on it, as a sum of floats would.";
    hazard->doubt = fork->doubt;
    hazard->remedy = "Name the source, or keep each sender's data apart and combine them in rank "
                     "order. If any order is right, suppress this finding.";
    hazard->occurrences = fork->occurrences;
    hazard->rules = rules_for_suppression(survey->pool, HAZARD_NONDETERMINISM,
                                          activity_of_part(survey, choice.receive));
    ranks_sort(&fork->ranks);
    ranks_append(&hazard->culprit_ranks, &fork->ranks);
}

static void add_findings(Hunt *hunt, const Choices *choices) {
    for (size_t i = 0; i < choices->count; i++)
        note_choice(hunt, choices->items[i]);
    for (size_t i = 0; i < choices->count; i++)
        note_exchange(hunt, choices->items[i]);
    for (size_t i = 0; i < hunt->forks.count; i++) {
        add_finding(hunt->survey, &hunt->forks.items[i]);
        VECTOR_FREE(&hunt->forks.items[i].ranks);
    }
}

/* A cycle through a message is no deadlock if a wildcard can match that message otherwise. */
static void set_footing(Survey *survey, const Routes *routes, bool has_choices) {
    const Workload *workload = survey->workload;
    Footing *of_rank = allocate(workload->ranks.count, sizeof *of_rank);
    for (uint32_t part = 0; part < workload->communications.count; part++) {
        const Communication *call = part_at(survey, part);
        const IndexList *senders =
            call->is_any_source ? routes_into(routes, envelope_of(survey, part)) : NULL;
        if (!senders || senders->count < 2)
            continue;
        Footing footing = call->peer < 0 ? FOOTING_ARBITRARY
                          : has_choices  ? FOOTING_OPEN
                                         : FOOTING_FIRM;
        Footing *so_far = &of_rank[rank_of_part(survey, part)];
        *so_far = footing > *so_far ? footing : *so_far;
    }
    for (uint32_t part = 0; part < workload->communications.count; part++) {
        Footing *footing = &survey->footing[survey->meetings->meeting_of[part]];
        if (part_at(survey, part)->kind == COMMUNICATION_RECEIVE && *footing != FOOTING_SHUFFLED)
            *footing = of_rank[rank_of_part(survey, part)];
    }
    free(of_rank);
}

void wildcards_find(Survey *survey, const Coverage *coverage) {
    bool has_wildcards = false;
    for (uint32_t part = 0; part < survey->workload->communications.count; part++)
        has_wildcards |= part_at(survey, part)->is_any_source;
    if (!has_wildcards || inspection_is_out_of_time(survey->inspection))
        return;
    Hunt hunt = {survey, .precedence = precedence_of(survey)};
    Choices choices = choices_of(&hunt.precedence);
    bool gave_up = hunt.precedence.steps_left <= 0;
    if (gave_up)
        report_assume(survey->inspection->report,
                      "The search for other matches of any-source receives "
                      "stopped early, because it took too long.");
    survey->inspection->ran_out_of_time |= gave_up;
    find_doubts(&hunt, coverage);
    add_findings(&hunt, &choices);
    set_footing(survey, &hunt.precedence.routes, choices.count || gave_up);
    VECTOR_FREE(&choices);
    VECTOR_FREE(&hunt.forks);
    free(hunt.opacity);
    map_free(&hunt.numbers);
    map_free(&hunt.starved);
    precedence_free(&hunt.precedence);
}
