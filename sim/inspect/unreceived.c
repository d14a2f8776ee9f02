#include "sim/inspect/unreceived.h"

#include "base/memory.h"
#include "sim/inspect/phrases.h"
#include "sim/inspect/ranks.h"
#include "sim/inspect/recording.h"

static bool is_alone(const Survey *survey, uint32_t part, CommunicationKind kind) {
    return part_at(survey, part)->kind == kind && meeting_of_part(survey, part)->count == 1;
}

/* For each rank: it may have taken a message of which the recording does not know. */
static bool *find_unsure_ranks(const Survey *survey) {
    const Workload *workload = survey->workload;
    bool *is_unsure = allocate(workload->ranks.count, sizeof *is_unsure);
    for (size_t rank = 0; rank < workload->ranks.count; rank++)
        is_unsure[rank] = !workload->ranks.items[rank].has_mpi;
    for (uint32_t i = 0; i < workload->activities.count; i++)
        is_unsure[workload->activities.items[i].rank] |= activity_is_opaque(workload, i);
    for (uint32_t part = 0; part < workload->communications.count; part++)
        is_unsure[rank_of_part(survey, part)] |= is_alone(survey, part, COMMUNICATION_RECEIVE);
    return is_unsure;
}

static void add_finding(const Survey *survey, uint32_t send, bool is_certain) {
    Hazard *hazard =
        &inspection_add(survey->inspection, CAUSE_LUCK, HAZARD_DEADLOCK, is_certain)->hazard;
    hazard->summary = pool_format(survey->pool, "rank %d never receives a message of rank %d",
                                  part_at(survey, send)->peer, rank_of_part(survey, send));
    VECTOR_PUSH(&hazard->accesses, phrase_moment(survey, send, "completed"));
    hazard->harm = "This run was lucky: it gets through only if the send is buffered, which "
                   "nothing guarantees.";
    hazard->remedy = "Receive the message, or do not send it.";
    if (!is_certain)
        hazard->doubt =
            "The peer has calls that are not modelled, or receives whose match is not known.";
}

void unreceived_find(Survey *survey, const Coverage *coverage) {
    const Workload *workload = survey->workload;
    if (workload->format != FORMAT_RECORDING || !coverage->reaches_end ||
        !coverage_is_whole(coverage) || coverage->killed.count || dropped_events(workload))
        return;
    bool *is_unsure = find_unsure_ranks(survey);
    size_t first = survey->inspection->findings->count;
    Map findings = {0}; /* by site and certainty: an index + 1 */
    for (uint32_t part = 0; part < workload->communications.count; part++) {
        const Communication *call = part_at(survey, part);
        const Activity *activity = activity_of_part(survey, part);
        if (!is_alone(survey, part, COMMUNICATION_SEND) || call->is_buffered || call->peer < 0 ||
            activity->stream != NONE || activity->completion != COMPLETION_DONE)
            continue;
        uint64_t *number = map_insert(
            &findings, key_add(site_key(activity), key_of_word(is_unsure[call->peer])), NULL);
        if (!*number) {
            add_finding(survey, part, !is_unsure[call->peer]);
            *number = (uint64_t)last_finding(survey) + 1;
        }
        Hazard *hazard = &finding_at(survey, (int32_t)*number - 1)->hazard;
        hazard->occurrences++;
        VECTOR_PUSH(&hazard->culprit_ranks, call->peer);
    }
    inspection_sort_culprits(survey->inspection, first);
    map_free(&findings);
    free(is_unsure);
}
