#include "sim/inspect/races.h"

#include "base/memory.h"
#include "sim/inspect/aliasing.h"
#include "sim/inspect/in_place.h"
#include "sim/inspect/race_text.h"
#include "sim/inspect/ranks.h"
#include "sim/inspect/recording.h"

enum { MOST_FINDINGS = 100 };

/* All conflicts between two sites, and the one that shows them best. */
typedef struct Race {
    Evidence example;
    uint64_t occurrences;
    RankList ranks;
    Suppression *suppression; /* may be null */
} Race;

typedef struct Races {
    const Workload *workload;
    const Rules *rules;
    Buffers buffers;
    int32_t *last_opaque; /* for each activity: its rank's latest such call before it, or NONE */
    int32_t *gates;       /* for each activity: a wait on a flag that may hold it back, or NONE */
    VECTOR(Race) all;
    Map numbers;
    Map counted;      /* pairs of activities */
    Map suppressions; /* by kind, names and sites: an index + 1, or 0 for none */
} Races;

static int32_t *find_opaque_calls(const Workload *workload) {
    int32_t *last = allocate(workload->activities.count, sizeof *last);
    int32_t *past_latest = allocate(workload->ranks.count, sizeof *past_latest);
    for (uint32_t i = 0; i < workload->activities.count; i++) {
        int32_t rank = workload->activities.items[i].rank;
        last[i] = past_latest[rank] - 1;
        if (activity_is_opaque(workload, i))
            past_latest[rank] = (int32_t)i + 1;
    }
    free(past_latest);
    return last;
}

/* The recorder does not say in which stream one waits. A sync shows that it is over for that one.
 */
static int32_t *find_gates(const Workload *workload) {
    int32_t *gates = allocate(workload->activities.count, sizeof *gates);
    int32_t *past_gate = allocate(workload->ranks.count, sizeof *past_gate);
    int32_t *synced_at = allocate(workload->lanes.count, sizeof *synced_at);
    for (int32_t i = 0; (size_t)i < workload->activities.count; i++) {
        const Activity *activity = &workload->activities.items[i];
        int32_t *past = &past_gate[activity->rank], stream = activity->stream;
        gates[i] = stream >= 0 && *past > synced_at[stream] ? *past - 1 : NONE;
        if (activity_is_gate(activity))
            *past = i + 1;
        else if (activity->kind == ACTIVITY_SYNC_DEVICE)
            *past = 0;
        else if (activity->kind == ACTIVITY_SYNC_STREAM && stream >= 0)
            synced_at[stream] = i;
    }
    free(past_gate);
    free(synced_at);
    return gates;
}

static Evidence evidence_of(const Races *races, Conflict conflict) {
    const Workload *workload = races->workload;
    const Activity *first = &workload->activities.items[conflict.first->activity];
    const Activity *second = &workload->activities.items[conflict.second->activity];
    int32_t opaque = races->last_opaque[conflict.second->activity];
    return (Evidence){conflict,
                      opaque > (int32_t)conflict.first->activity
                          ? opaque
                          : races->gates[conflict.first->activity],
                      workload->format == FORMAT_RECORDING && first->thread != second->thread,
                      workload->ranks.items[first->rank].dropped > 0};
}

/* An index + 1, or 0 for none. */
static uint64_t suppression_of(Races *races, Conflict conflict) {
    if (!races->rules || !races->rules->suppressions.count)
        return 0;
    const Activity *calls[] = {&races->workload->activities.items[conflict.first->activity],
                               &races->workload->activities.items[conflict.second->activity]};
    HazardKind kind = race_kind(races->workload, conflict);
    uintptr_t words[] = {kind, (uintptr_t)calls[0]->name, (uintptr_t)calls[0]->site,
                         (uintptr_t)calls[1]->name, (uintptr_t)calls[1]->site};
    bool is_new = false;
    uint64_t *number = map_insert(&races->suppressions, key_of_bytes(words, sizeof words), &is_new);
    const Suppression *found = is_new ? rules_suppression(races->rules, kind, calls, 2) : NULL;
    if (found)
        *number = (uint64_t)(found - races->rules->suppressions.items) + 1;
    return *number;
}

static bool is_suppressed(void *races, Conflict conflict) {
    return suppression_of(races, conflict) != 0;
}

static int weight_of(const Evidence *evidence) {
    return evidence_is_certain(evidence) + evidence->conflict.is_sure;
}

/* What works in place both reads and writes. It reads first, so that names the hazard. */
static int merit_of(const Evidence *evidence) {
    return 4 * weight_of(evidence) + 2 * (evidence->conflict.second->kind == ACCESS_READ) +
           evidence->conflict.was_seen;
}

static Race *race_of(Races *races, const Evidence *evidence) {
    const Activity *activities = races->workload->activities.items;
    Conflict conflict = evidence->conflict;
    uint64_t suppression = suppression_of(races, conflict);
    Key sites = key_add(site_key(&activities[conflict.first->activity]),
                        site_key(&activities[conflict.second->activity]));
    uint64_t *number = map_insert(&races->numbers, key_add(sites, key_of_word(suppression)), NULL);
    if (!*number) {
        VECTOR_PUSH(&races->all,
                    (Race){*evidence,
                           .suppression = suppression
                                              ? &races->rules->suppressions.items[suppression - 1]
                                              : NULL});
        *number = races->all.count;
    }
    return &races->all.items[*number - 1];
}

static void note_conflict(void *context, Conflict conflict) {
    Races *races = context;
    uint32_t first = conflict.first->activity, second = conflict.second->activity;
    const Activity *activities = races->workload->activities.items;
    Evidence evidence = evidence_of(races, conflict);
    Race *race = race_of(races, &evidence);
    /* The next round's first access races with this round's second: the first order names it. */
    bool keeps_order = key_equal(site_key(&activities[first]),
                                 site_key(&activities[race->example.conflict.first->activity]));
    if (keeps_order ? merit_of(&evidence) > merit_of(&race->example)
                    : weight_of(&evidence) > weight_of(&race->example))
        race->example = evidence;
    bool is_new = false;
    map_insert(&races->counted, (Key){first, second}, &is_new);
    race->occurrences += is_new;
    if (!race->ranks.count || *VECTOR_LAST(&race->ranks) != activities[first].rank)
        VECTOR_PUSH(&race->ranks, activities[first].rank);
}

static void add_finding(Inspection *inspection, const Races *races, const Race *race) {
    Conflict conflict = race->example.conflict;
    Finding *finding = inspection_add(inspection, CAUSE_RACE, race_kind(races->workload, conflict),
                                      evidence_is_certain(&race->example));
    race_describe(inspection, &races->buffers, &race->example, &finding->hazard);
    finding->hazard.occurrences = race->occurrences;
    ranks_append(&finding->hazard.culprit_ranks, &race->ranks);
}

/* The certain come first, and the suppressed last. */
static int turn_of(const Race *race) {
    return race->suppression ? 2 : !evidence_is_certain(&race->example);
}

static void add_findings(Inspection *inspection, const Races *races) {
    size_t added = 0;
    for (int turn = 0; turn <= 2; turn++)
        for (size_t i = 0; i < races->all.count; i++) {
            const Race *race = &races->all.items[i];
            if (race->suppression)
                race->suppression->was_used = true;
            if (turn_of(race) == turn && added++ < MOST_FINDINGS)
                add_finding(inspection, races, race);
        }
    if (added > MOST_FINDINGS)
        report_note(inspection->report, "Races between %zu more pairs of kernels are not listed.",
                    added - MOST_FINDINGS);
}

static void state_limits(Inspection *inspection, const ConflictSearch *search) {
    if (inspection->workload->format == FORMAT_RECORDING)
        report_assume(inspection->report,
                      "Nothing is taken to wait by a flag in memory, or to be ordered by a sleep.");
    else
        report_assume(inspection->report,
                      "Races were sought only among the buffers that the trace shows. Streams are "
                      "taken not to wait for each other implicitly, or by flags in memory.");
    if (search->doubts)
        report_assume(inspection->report,
                      "%s of accesses to one buffer %s taken to be ordered by a wait, sync, "
                      "query or thread of which the trace does not say what it waits for.",
                      count_text(&inspection->report->pool, search->doubts, "pair", "pairs"),
                      search->doubts == 1 ? "is" : "are");
    if (search->unchecked)
        report_assume(inspection->report,
                      "Accesses on unknown streams were not checked for races.");
    if (search->gave_up && !inspection->ran_out_of_time)
        report_assume(inspection->report,
                      "The search for races stopped early, because too much work "
                      "is unordered. Select a part with --step or --ranks.");
    inspection->ran_out_of_time |= search->gave_up;
}

bool races_can_show(const Workload *workload) {
    return workload->accesses.count && (workload->traits & TRAIT_WAITS) &&
           (workload->traits & TRAIT_STREAMS);
}

void races_find(Inspection *inspection) {
    const Workload *workload = inspection->workload;
    if (workload->format == FORMAT_NCCL_LOG || workload->format == FORMAT_RECORDING)
        in_place_check(inspection);
    if (workload->format == FORMAT_RECORDING)
        aliasing_check(inspection);
    if (!races_can_show(workload)) {
        if (workload->accesses.count)
            report_assume(inspection->report,
                          "The %s trace has buffer addresses but not the order between "
                          "streams, so races between its calls were not checked.",
                          name_of(&format_names, workload->format));
        return;
    }
    Races races = {workload, inspection->options->rules, buffers_of(workload),
                   .last_opaque = find_opaque_calls(workload), .gates = find_gates(workload)};
    ConflictSearch search = {.found = note_conflict,
                             .is_waived = is_suppressed,
                             .context = &races,
                             .buffers = races.buffers};
    conflicts_find(inspection, &search);
    add_findings(inspection, &races);
    state_limits(inspection, &search);
    for (size_t i = 0; i < races.all.count; i++)
        VECTOR_FREE(&races.all.items[i].ranks);
    VECTOR_FREE(&races.all);
    buffers_free(&races.buffers);
    free(races.last_opaque);
    free(races.gates);
    map_free(&races.suppressions);
    map_free(&races.numbers);
    map_free(&races.counted);
}
