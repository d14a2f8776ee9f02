#include "sim/inspect/survey.h"

#include "base/memory.h"
#include "base/sort.h"

bool part_is_checkable(const Communication *part) {
    return !part->is_custom && part->kind != COMMUNICATION_EXCHANGE;
}

Roster *survey_roster(const Survey *survey, int32_t group) {
    return &survey->rosters[group >= 0 ? (size_t)group : survey->workload->groups.count];
}

static Key member_key(int32_t group, int32_t rank) {
    return key_of_word((uint64_t)(group >= 0 ? group + 1 : 0) << 32 | (uint32_t)rank);
}

static Member *enrol(Survey *survey, int32_t group, int32_t rank) {
    Roster *roster = survey_roster(survey, group);
    bool is_new = false;
    uint64_t *number = map_insert(&survey->member_numbers, member_key(group, rank), &is_new);
    if (is_new) {
        *number = roster->members.count;
        VECTOR_PUSH(&roster->members, (Member){.rank = rank});
    }
    return &roster->members.items[*number];
}

const Member *survey_member(const Survey *survey, int32_t group, int32_t rank) {
    const uint64_t *number = map_find(&survey->member_numbers, member_key(group, rank));
    return number ? &survey_roster(survey, group)->members.items[*number] : NULL;
}

static void enrol_listed(Survey *survey) {
    const Workload *workload = survey->workload;
    for (int32_t index = 0; (size_t)index < workload->groups.count; index++) {
        const RankGroup *group = &workload->groups.items[index];
        for (int32_t i = 0; group->members && i < group->size; i++)
            if (group->members[i] >= 0 && (size_t)group->members[i] < workload->ranks.count)
                enrol(survey, index, group->members[i]);
    }
    for (size_t i = 0; i < workload->counters.count; i++) {
        const GroupCounters *counters = &workload->counters.items[i];
        enrol(survey, counters->group, counters->rank)->counters = counters;
    }
}

static void enrol_callers(Survey *survey) {
    for (uint32_t i = 0; i < survey->workload->communications.count; i++) {
        const Communication *part = part_at(survey, i);
        if (part->is_custom)
            continue;
        Member *member = enrol(survey, part->group, rank_of_part(survey, i));
        Roster *roster = survey_roster(survey, part->group);
        if (part->kind >= COMMUNICATION_EXCHANGE) {
            roster->has_messages = true;
            continue;
        }
        VECTOR_PUSH(&member->calls, i);
        if (parts_of(survey, meeting_of_part(survey, i))[0] == i)
            VECTOR_PUSH(&roster->collectives, survey->meetings->meeting_of[i]);
    }
}

/* A group as large as the job has all its ranks, whether or not the trace lists them. */
static void enrol_world(Survey *survey) {
    const Workload *workload = survey->workload;
    RankList present = {0};
    for (size_t rank = 0; rank < workload->ranks.count; rank++)
        if (workload->ranks.items[rank].is_present)
            VECTOR_PUSH(&present, (int32_t)rank);
    for (int32_t group = 0; (size_t)group < workload->groups.count; group++) {
        int32_t size = workload->groups.items[group].size;
        if (size != (int32_t)workload->ranks.count || !survey->rosters[group].collectives.count)
            continue;
        for (size_t i = 0; i < present.count; i++)
            enrol(survey, group, present.items[i]);
    }
    VECTOR_FREE(&present);
}

static int compare_meetings(const void *left, const void *right, void *survey) {
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int64_t first = meeting_at(survey, a)->number, second = meeting_at(survey, b)->number;
    return first != second ? COMPARE(first, second) : COMPARE(a, b);
}

Survey survey_open(Inspection *inspection) {
    size_t group_count = inspection->workload->groups.count + 1;
    size_t meeting_count = inspection->meetings.all.count;
    Survey survey = {.inspection = inspection,
                     .workload = inspection->workload,
                     .meetings = &inspection->meetings,
                     .pool = &inspection->report->pool,
                     .rosters = allocate(group_count, sizeof(Roster)),
                     .explained_by = allocate(meeting_count, sizeof(int32_t)),
                     .footing = allocate(meeting_count, sizeof(Footing)),
                     .halts = halts_of(inspection->workload),
                     .is_shifted = allocate(meeting_count, sizeof(bool))};
    for (size_t i = 0; i < meeting_count; i++)
        survey.explained_by[i] = NONE;
    enrol_listed(&survey);
    enrol_callers(&survey);
    enrol_world(&survey);
    for (size_t i = 0; i < group_count; i++) {
        IndexList *list = &survey.rosters[i].collectives;
        if (list->count)
            qsort_r(list->items, list->count, sizeof(uint32_t), compare_meetings, &survey);
    }
    return survey;
}

void survey_close(Survey *survey) {
    for (size_t i = 0; i <= survey->workload->groups.count; i++) {
        Roster *roster = &survey->rosters[i];
        for (size_t j = 0; j < roster->members.count; j++)
            VECTOR_FREE(&roster->members.items[j].calls);
        VECTOR_FREE(&roster->members);
        VECTOR_FREE(&roster->collectives);
    }
    free(survey->rosters);
    free(survey->explained_by);
    free(survey->is_shifted);
    free(survey->footing);
    halts_free(&survey->halts);
    map_free(&survey->member_numbers);
}
