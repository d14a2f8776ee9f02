#include "sim/inspect/pending.h"

#include "base/bisect.h"
#include "base/memory.h"

static bool is_present(const Workload *workload, int32_t rank) {
    return rank >= 0 && (size_t)rank < workload->ranks.count &&
           workload->ranks.items[rank].is_present;
}

bool rank_is_seen(const Workload *workload, int32_t rank) {
    return is_present(workload, rank) &&
           (!workload->ranks.items[rank].is_cut || workload->ranks.items[rank].is_killed);
}

static bool has_completed(const Survey *survey, uint32_t part) {
    return activity_of_part(survey, part)->completion == COMPLETION_DONE;
}

/* It holds nobody up. */
static bool is_done(const Survey *survey, uint32_t part) {
    const bool *is_unheeded = survey->halts.is_unheeded;
    return has_completed(survey, part) ||
           (is_unheeded && is_unheeded[part_at(survey, part)->activity]);
}

static void add_part(const Survey *survey, Backlog *backlog, uint32_t part) {
    Pending *pending = VECTOR_LAST(&backlog->all);
    if (is_done(survey, part)) {
        pending->is_finishing = true;
        return;
    }
    VECTOR_PUSH(&backlog->parts, part);
    pending->count++;
    pending->has_state |= is_pending(activity_of_part(survey, part));
    backlog->pending_of[part] = (int32_t)backlog->all.count - 1;
}

static Pending *begin(const Survey *survey, Backlog *backlog, uint32_t meeting) {
    VECTOR_PUSH(&backlog->all, (Pending){.first = (uint32_t)backlog->parts.count,
                                         .meeting = meeting,
                                         .is_proven = meeting_at(survey, meeting)->is_proven});
    return VECTOR_LAST(&backlog->all);
}

/* Null if all its parts have completed. */
static Pending *add_meeting(const Survey *survey, Backlog *backlog, uint32_t index) {
    const Meeting *meeting = meeting_at(survey, index);
    Pending *pending = begin(survey, backlog, index);
    for (uint32_t i = 0; i < meeting->count; i++)
        add_part(survey, backlog, parts_of(survey, meeting)[i]);
    if (pending->count)
        return pending;
    backlog->all.count--;
    return NULL;
}

static const Communication *call_of(const Survey *survey, const Backlog *backlog,
                                    const Pending *pending) {
    return part_at(survey, pending_parts(backlog, pending)[0]);
}

/* The number of the member's last collective. Its entries outrank its counters. */
static int64_t progress_of(const Survey *survey, const Roster *roster, const Member *member) {
    if (member->calls.count)
        return meeting_of_part(survey, *VECTOR_LAST(&member->calls))->number;
    /* Sends and receives overwrite the counters with numbers of their own. */
    return member->counters && !roster->has_messages ? member->counters->last_issued : INT64_MIN;
}

/* The first of a group's pending collectives whose number is higher. */
static size_t first_beyond(const Survey *survey, const Backlog *backlog, size_t first,
                           int64_t number) {
    BISECT_PAST(first, backlog->all.count, i,
                meeting_at(survey, backlog->all.items[i].meeting)->number <= number);
    return first;
}

/* A collective that has completed anywhere was issued by all, and so were the ones before it. */
static int64_t reached_by_all(const Survey *survey, const Roster *roster) {
    for (size_t i = roster->collectives.count; i-- > 0;) {
        const Meeting *meeting = meeting_at(survey, roster->collectives.items[i]);
        if (survey->explained_by[roster->collectives.items[i]] != NONE)
            continue;
        for (uint32_t j = 0; j < meeting->count; j++) {
            uint32_t part = parts_of(survey, meeting)[j];
            if (has_completed(survey, part) &&
                communication_synchronises(part_at(survey, part)->kind))
                return meeting->number;
        }
    }
    return INT64_MIN;
}

/* The group's pending collectives are the backlog's from `first` on. */
static void find_missing(const Survey *survey, const Roster *roster, Backlog *backlog, size_t first,
                         int64_t reached) {
    for (size_t i = 0; i < roster->members.count; i++) {
        const Member *member = &roster->members.items[i];
        int64_t progress = progress_of(survey, roster, member);
        size_t next = first_beyond(survey, backlog, first, progress > reached ? progress : reached);
        if (next == backlog->all.count)
            continue;
        Pending *pending = &backlog->all.items[next];
        if (rank_is_seen(survey->workload, member->rank))
            VECTOR_PUSH(&pending->missing, member->rank);
        else if (pending->has_state || is_present(survey->workload, member->rank))
            pending->lacks_unseen = true;
    }
}

/* The members without entries whose counters say that they have issued it and not completed it. */
static size_t count_unlisted(const IndexList *busy, const Roster *roster, int64_t number) {
    size_t count = 0;
    for (size_t i = 0; i < busy->count; i++) {
        const GroupCounters *counters = roster->members.items[busy->items[i]].counters;
        count += counters->last_completed < number && number <= counters->last_issued;
    }
    return count;
}

/* A member that is neither in a collective nor missing from it has completed it. */
static void count_members(const Survey *survey, const Roster *roster, Backlog *backlog,
                          size_t first, int64_t reached) {
    size_t missing_count = 0, seen = 0;
    IndexList busy = {0};
    for (uint32_t i = 0; i < roster->members.count; i++) {
        const Member *member = &roster->members.items[i];
        if (!rank_is_seen(survey->workload, member->rank))
            continue;
        seen++;
        if (!member->calls.count && member->counters && !roster->has_messages &&
            member->counters->last_completed < member->counters->last_issued)
            VECTOR_PUSH(&busy, i);
    }
    for (size_t i = first; i < backlog->all.count; i++) {
        Pending *pending = &backlog->all.items[i];
        const Meeting *meeting = meeting_at(survey, pending->meeting);
        pending->missing_count = missing_count += pending->missing.count;
        size_t inside = meeting->count + count_unlisted(&busy, roster, meeting->number);
        pending->is_finishing |=
            meeting->number <= reached || meeting->size == 1 || seen > inside + missing_count;
        bool has_strangers = meeting->size == UNKNOWN
                                 ? roster->members.count == 1
                                 : meeting->size > (int64_t)roster->members.count;
        pending->lacks_unseen |= has_strangers && pending->has_state && !pending->is_finishing;
    }
    VECTOR_FREE(&busy);
}

static void add_collectives(const Survey *survey, int32_t group, Backlog *backlog) {
    const Roster *roster = survey_roster(survey, group);
    size_t first = backlog->all.count;
    for (size_t i = 0; i < roster->collectives.count; i++)
        add_meeting(survey, backlog, roster->collectives.items[i]);
    if (group < 0 || first == backlog->all.count)
        return;
    int64_t reached = reached_by_all(survey, roster);
    find_missing(survey, roster, backlog, first, reached);
    count_members(survey, roster, backlog, first, reached);
}

/* A receive from any source waits for whoever else is in the group. */
static void lack_any_sender(const Survey *survey, const Communication *call, Pending *pending) {
    const Roster *roster = survey_roster(survey, call->group);
    int32_t own = survey->workload->activities.items[call->activity].rank;
    for (size_t i = 0; i < roster->members.count; i++) {
        int32_t rank = roster->members.items[i].rank;
        if (!rank_is_seen(survey->workload, rank))
            pending->lacks_unseen = true;
        else if (rank != own || roster->members.count == 1)
            VECTOR_PUSH(&pending->missing, rank);
    }
    pending->missing_count = pending->missing.count;
}

static void lack_peer(const Survey *survey, const Backlog *backlog, Pending *pending) {
    const Communication *call = call_of(survey, backlog, pending);
    bool is_recorded = survey->workload->format == FORMAT_RECORDING && call->group >= 0 &&
                       !survey->workload->groups.items[call->group].is_guessed;
    pending->is_proven |= is_recorded;
    if (call->is_buffered) {
        pending->is_finishing = true;
    } else if (is_recorded && call->is_any_source && call->peer < 0) {
        lack_any_sender(survey, call, pending);
    } else if (rank_is_seen(survey->workload, call->peer)) {
        VECTOR_PUSH(&pending->missing, call->peer);
        pending->missing_count = 1;
    } else {
        bool takes_any_source = call->is_capacity && call->peer < 0;
        pending->lacks_unseen =
            pending->has_state || takes_any_source || is_present(survey->workload, call->peer);
    }
}

/* Its state says more than a matching that is only guessed. */
static bool is_loose(const Survey *survey, uint32_t part) {
    const Communication *call = part_at(survey, part);
    return communication_is_message(call->kind) && call->peer >= 0 && !call->is_custom &&
           !is_done(survey, part) && !meeting_of_part(survey, part)->is_proven &&
           is_pending(activity_of_part(survey, part));
}

static void add_messages(const Survey *survey, bool has_states, Backlog *backlog) {
    for (uint32_t part = 0; part < survey->workload->communications.count; part++) {
        const Communication *call = part_at(survey, part);
        if (call->kind < COMMUNICATION_EXCHANGE || call->is_custom || is_done(survey, part) ||
            backlog->pending_of[part] != NONE)
            continue;
        uint32_t index = survey->meetings->meeting_of[part];
        const Meeting *meeting = meeting_at(survey, index);
        /* A guess is no evidence against a trace that would have called it pending. */
        if (has_states && !meeting->is_proven && !is_pending(activity_of_part(survey, part)))
            continue;
        Pending *pending = add_meeting(survey, backlog, index);
        if (pending && call->kind == COMMUNICATION_EXCHANGE)
            pending->lacks_unseen = pending->has_state && (int32_t)meeting->count != meeting->size;
        else if (pending && meeting->count == 1)
            lack_peer(survey, backlog, pending);
    }
}

static Key channel_of(const Survey *survey, uint32_t part, bool is_partners) {
    const Communication *call = part_at(survey, part);
    int32_t rank = rank_of_part(survey, part);
    int32_t words[] = {call->group, call->tag, is_partners ? call->peer : rank,
                       is_partners ? rank : call->peer,
                       (call->kind == COMMUNICATION_SEND) != is_partners};
    return key_of_bytes(words, sizeof words);
}

/* For each rank, the first activity that is pending, plus 1. */
static uint32_t *first_pending(const Workload *workload) {
    uint32_t *firsts = allocate(workload->ranks.count, sizeof *firsts);
    for (size_t i = workload->activities.count; i-- > 0;)
        if (is_pending(&workload->activities.items[i]))
            firsts[workload->activities.items[i].rank] = (uint32_t)i + 1;
    return firsts;
}

/* A receive that is held up by its own rank may be due a send that was buffered long ago. */
static bool proves_absence(const Survey *survey, uint32_t part, const uint32_t *firsts) {
    const Communication *call = part_at(survey, part);
    return call->group >= 0 && !survey->workload->groups.items[call->group].is_guessed &&
           (call->kind == COMMUNICATION_SEND ||
            firsts[rank_of_part(survey, part)] == call->activity + 1);
}

/* The oldest pending send of a channel meets its oldest pending receive, and so on. */
static void add_loose_messages(const Survey *survey, Backlog *backlog) {
    size_t count = survey->workload->communications.count;
    Map oldest = {0}; /* a part + 1 */
    uint32_t *younger = allocate(count, sizeof *younger);
    uint32_t *firsts = first_pending(survey->workload);
    for (uint32_t part = (uint32_t)count; part-- > 0;) {
        if (!is_loose(survey, part))
            continue;
        uint64_t *head = map_insert(&oldest, channel_of(survey, part, false), NULL);
        younger[part] = (uint32_t)*head;
        *head = part + 1;
    }
    for (uint32_t part = 0; part < count; part++) {
        if (!is_loose(survey, part) || backlog->pending_of[part] != NONE)
            continue;
        *map_insert(&oldest, channel_of(survey, part, false), NULL) = younger[part];
        Pending *pending = begin(survey, backlog, survey->meetings->meeting_of[part]);
        add_part(survey, backlog, part);
        pending->is_proven = proves_absence(survey, part, firsts);
        uint64_t *partner = map_insert(&oldest, channel_of(survey, part, true), NULL);
        if (*partner) {
            add_part(survey, backlog, (uint32_t)*partner - 1);
            *partner = younger[*partner - 1];
        } else {
            lack_peer(survey, backlog, pending);
        }
    }
    free(younger);
    free(firsts);
    map_free(&oldest);
}

Backlog backlog_of(const Survey *survey, bool has_states) {
    size_t count = survey->workload->communications.count;
    Backlog backlog = {.pending_of = allocate(count, sizeof(int32_t))};
    for (size_t i = 0; i < count; i++)
        backlog.pending_of[i] = NONE;
    for (int32_t group = NONE; group < (int32_t)survey->workload->groups.count; group++)
        add_collectives(survey, group, &backlog);
    add_loose_messages(survey, &backlog);
    add_messages(survey, has_states, &backlog);
    return backlog;
}

void backlog_free(Backlog *backlog) {
    for (size_t i = 0; i < backlog->all.count; i++)
        VECTOR_FREE(&backlog->all.items[i].missing);
    VECTOR_FREE(&backlog->all);
    VECTOR_FREE(&backlog->parts);
    free(backlog->pending_of);
}
