/* A workload's communication by group, and which of its meetings a finding already explains. */
#ifndef SIM_INSPECT_SURVEY_H
#define SIM_INSPECT_SURVEY_H

#include "sim/inspect/halts.h"
#include "sim/inspect/inspection.h"

typedef VECTOR(uint32_t) IndexList;

typedef struct Member {
    int32_t rank;
    IndexList calls;               /* its parts in the group's collectives, in order */
    const GroupCounters *counters; /* may be null */
} Member;

typedef struct Roster {
    VECTOR(Member) members; /* those that the trace lists, or shows in the group */
    IndexList collectives;  /* meetings, by number */
    bool has_messages;
} Roster;

/* Whether wildcard receives or threads can match a message otherwise. */
typedef enum Footing {
    FOOTING_FIRM,
    FOOTING_OPEN,      /* they may, in another run */
    FOOTING_ARBITRARY, /* even this run's match is a guess */
    FOOTING_SHUFFLED   /* and one that would make a healthy job look wrong; see shuffles.h */
} Footing;

typedef struct Survey {
    Inspection *inspection;
    const Workload *workload;
    const Meetings *meetings;
    Pool *pool;      /* the report's */
    Roster *rosters; /* for each group, and a last one for calls whose group is unknown */
    Map member_numbers;
    int32_t *explained_by; /* for each meeting, an index into the findings or NONE */
    bool *is_shifted;      /* for each meeting: a member had lost step with the others by then */
    Footing *footing;      /* for each meeting */
    Halts halts;
} Survey;

Survey survey_open(Inspection *inspection);
void survey_close(Survey *survey);

/* `group` may be UNKNOWN. */
Roster *survey_roster(const Survey *survey, int32_t group);
/* Null if the rank is not known to be one. */
const Member *survey_member(const Survey *survey, int32_t group, int32_t rank);

static inline const Communication *part_at(const Survey *survey, uint32_t part) {
    return &survey->workload->communications.items[part];
}

static inline const Activity *activity_of_part(const Survey *survey, uint32_t part) {
    return &survey->workload->activities.items[part_at(survey, part)->activity];
}

static inline int32_t rank_of_part(const Survey *survey, uint32_t part) {
    return activity_of_part(survey, part)->rank;
}

static inline const Meeting *meeting_at(const Survey *survey, uint32_t meeting) {
    return &survey->meetings->all.items[meeting];
}

static inline const Meeting *meeting_of_part(const Survey *survey, uint32_t part) {
    return meeting_at(survey, survey->meetings->meeting_of[part]);
}

static inline const uint32_t *parts_of(const Survey *survey, const Meeting *meeting) {
    return &survey->meetings->parts.items[meeting->first];
}

static inline Finding *finding_at(const Survey *survey, int32_t finding) {
    return &survey->inspection->findings->items[finding];
}

static inline int32_t last_finding(const Survey *survey) {
    return (int32_t)survey->inspection->findings->count - 1;
}

/* The trace says that it had not completed. */
static inline bool is_pending(const Activity *activity) {
    return activity->completion == COMPLETION_PENDING || activity->completion == COMPLETION_STARTED;
}

/* A call of a library, whose partners and arguments can be known. */
bool part_is_checkable(const Communication *part);

#endif
