#include "sim/inspect/mismatch.h"

#include "base/memory.h"
#include "sim/inspect/agreement.h"
#include "sim/inspect/balance.h"
#include "sim/inspect/phrases.h"
#include "sim/inspect/quarrels.h"
#include "sim/inspect/ranks.h"
#include "sim/inspect/slip.h"

enum { MOST_SIDES_NAMED = 4 };

static const char *const aspect_words[ASPECT_COUNT] = {
    [ASPECT_KIND] = "operation",     [ASPECT_TYPE] = "data type", [ASPECT_INPUT] = "size",
    [ASPECT_OUTPUT] = "output size", [ASPECT_ROOT] = "root",      [ASPECT_REDUCTION] = "reduction",
};

static const char order_remedy[] =
    "Every member must call a group's collectives in one order. Look for a branch that depends on "
    "the rank or its data just before this call.";

typedef struct Hunt {
    Survey *survey;
    Map findings; /* by each of their likenesses */
} Hunt;

/* What makes another mismatch a repeat: the same ranks at fault, or the same wrong values. */
typedef struct Likeness {
    Aspect aspect;
    int32_t group;
    const RankList *culprits;
    int64_t values[3];
    bool is_doubtful;
} Likeness;

static const char *remedy_for(const Survey *survey, Aspect aspect) {
    if (aspect == ASPECT_KIND)
        return order_remedy;
    return pool_format(survey->pool,
                       "The ranks must agree on the %s. Look at how each derives it for this call.",
                       aspect_words[aspect]);
}

/* Counts the meeting towards its finding. Returns the hazard if that is new, and needs its text. */
static Hazard *record(Hunt *hunt, uint32_t meeting, Likeness likeness) {
    Survey *survey = hunt->survey;
    bool is_certain = meeting_at(survey, meeting)->is_proven && !likeness.is_doubtful;
    const RankList *culprits = likeness.culprits;
    uint64_t sort = (uint64_t)likeness.aspect << 1 | is_certain;
    Key keys[] = {
        key_add(key_of_bytes(culprits->items, culprits->count * sizeof(int32_t)),
                key_of_word((uint64_t)likeness.group << 8 | sort)),
        key_add(key_of_bytes(likeness.values, sizeof likeness.values), key_of_word(sort << 48))};
    const uint64_t *known = map_find(&hunt->findings, keys[0]);
    bool has_these_culprits = known != NULL;
    known = known ? known : map_find(&hunt->findings, keys[1]);
    bool is_new = !known;
    if (is_new) {
        Finding *added =
            inspection_add(survey->inspection, CAUSE_MISMATCH, HAZARD_MISMATCH, is_certain);
        added->variety = (int)(likeness.aspect == ASPECT_OUTPUT ? ASPECT_INPUT : likeness.aspect);
        added->hazard.remedy = remedy_for(survey, likeness.aspect);
    }
    int32_t index = is_new ? last_finding(survey) : (int32_t)*known;
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        *map_insert(&hunt->findings, keys[i], NULL) = (uint64_t)index;
    survey->explained_by[meeting] = index;
    Hazard *hazard = &finding_at(survey, index)->hazard;
    hazard->occurrences++;
    if (!has_these_culprits)
        ranks_append(&hazard->culprit_ranks, culprits);
    return is_new ? hazard : NULL;
}

/* The minority first. */
static const Side *side_to_name(const Dispute *dispute, size_t position) {
    return &dispute->sides.items[(position + dispute->has_majority) % dispute->sides.count];
}

static const char *sides_text(const Survey *survey, const Dispute *dispute) {
    Text text = {0};
    size_t count = dispute->sides.count;
    for (size_t i = 0; i < count; i++) {
        const Side *side = side_to_name(dispute, i);
        if (i + 1 < MOST_SIDES_NAMED || i + 1 == count)
            text_append(&text, "%s%s on %s", i ? ", " : "",
                        aspect_text(survey->pool, part_at(survey, side->part), dispute->aspect),
                        ranks_text(survey->pool, &side->ranks));
        else if (i + 1 == MOST_SIDES_NAMED)
            text_append(&text, ", %zu more", count - MOST_SIDES_NAMED);
    }
    return pool_take(survey->pool, &text);
}

static const char *slip_text(const Survey *survey, const Dispute *dispute, Slip slip) {
    Pool *pool = survey->pool;
    const Side *model = &dispute->sides.items[0], *odd = &dispute->sides.items[1];
    const char *who = ranks_text(pool, &odd->ranks), *others = ranks_text(pool, &model->ranks);
    const char *more =
        slip.distance > 1 ? pool_format(pool, " and %zu more", slip.distance - 1) : "";
    if (slip.kind == SLIP_SWAPPED)
        return pool_format(pool, "%s swapped %s with the later %s, compared with %s", who,
                           phrase_call(survey, model->part), phrase_kind(survey, slip.other),
                           others);
    if (slip.kind == SLIP_SKIPPED)
        return pool_format(pool, "%s skipped %s%s, which %s called", who,
                           phrase_call(survey, model->part), more, others);
    return pool_format(pool, "%s called an extra %s%s, which %s skipped", who,
                       phrase_call(survey, odd->part), more, others);
}

static void describe_dispute(const Survey *survey, const Dispute *dispute, Slip slip,
                             Hazard *hazard) {
    Pool *pool = survey->pool;
    uint32_t model = dispute->sides.items[0].part;
    const char *text = NULL;
    if (slip.kind != SLIP_NONE)
        text = slip_text(survey, dispute, slip);
    else if (dispute->aspect == ASPECT_KIND)
        text = pool_format(pool, "call %s is %s", phrase_position(survey, model),
                           sides_text(survey, dispute));
    else
        text = pool_format(pool, "the %s of %s differs: %s", aspect_words[dispute->aspect],
                           phrase_call(survey, model), sides_text(survey, dispute));
    hazard->summary =
        pool_format(pool, "%s%s", text, dispute->has_majority ? "" : "; there is no majority");
    for (size_t i = 0; i < dispute->sides.count; i++)
        VECTOR_PUSH(&hazard->accesses,
                    phrase_moment(survey, side_to_name(dispute, i)->part, "calls"));
    if (slip.kind == SLIP_SKIPPED || slip.kind == SLIP_ADDED)
        hazard->harm = "From here on, each call in this group meets the wrong one.";
}

/* A swap spoils the meetings up to its second call, and a skipped or added call all later ones. */
static size_t explain_slip(Survey *survey, const IndexList *collectives, size_t first, Slip slip) {
    size_t end = collectives->count;
    if (slip.kind == SLIP_SWAPPED && first + slip.distance < end)
        end = first + slip.distance + 1;
    for (size_t i = first; i < end; i++) {
        survey->explained_by[collectives->items[i]] =
            survey->explained_by[collectives->items[first]];
        survey->is_shifted[collectives->items[i]] = slip.kind != SLIP_SWAPPED;
    }
    return end - first;
}

static Slip check_dispute(Hunt *hunt, uint32_t meeting, const Dispute *dispute) {
    Survey *survey = hunt->survey;
    uint32_t model = dispute->sides.items[0].part, odd = dispute->sides.items[1].part;
    Slip slip = dispute->sides.count == 2
                    ? slip_find(survey, &dispute->sides.items[1], &dispute->sides.items[0])
                    : (Slip){0};
    RankList culprits = {0};
    for (size_t i = dispute->has_majority; i < dispute->sides.count; i++)
        ranks_append(&culprits, &dispute->sides.items[i].ranks);
    ranks_sort(&culprits);
    Likeness likeness = {slip.kind == SLIP_NONE ? dispute->aspect : ASPECT_KIND,
                         part_at(survey, model)->group,
                         &culprits,
                         {part_at(survey, model)->kind,
                          aspect_value(part_at(survey, model), dispute->aspect),
                          aspect_value(part_at(survey, odd), dispute->aspect)},
                         false};
    Hazard *hazard = record(hunt, meeting, likeness);
    if (hazard)
        describe_dispute(survey, dispute, slip, hazard);
    VECTOR_FREE(&culprits);
    return slip;
}

static void describe_imbalance(const Survey *survey, const Imbalance *imbalance, Hazard *hazard) {
    Pool *pool = survey->pool;
    const char *call = phrase_call(survey, imbalance->sender);
    const char *sent = phrase_bytes(pool, imbalance->sent);
    const char *expected = phrase_bytes(pool, imbalance->expected);
    const char *tie = imbalance->has_culprit ? "" : "; no one rank stands out";
    if (imbalance->is_of_pair)
        hazard->summary =
            pool_format(pool, "in %s, rank %d sends %s to rank %d, which expects %s%s", call,
                        rank_of_part(survey, imbalance->sender), sent,
                        rank_of_part(survey, imbalance->receiver), expected, tie);
    else
        hazard->summary = pool_format(pool, "in %s, the ranks send %s in all, but expect %s%s",
                                      call, sent, expected, tie);
    VECTOR_PUSH(&hazard->accesses, phrase_moment(survey, imbalance->sender, "calls"));
    if (imbalance->receiver != imbalance->sender)
        VECTOR_PUSH(&hazard->accesses, phrase_moment(survey, imbalance->receiver, "calls"));
    hazard->remedy = "What each rank expects from a peer must be what that peer sends it. Look at "
                     "how the split sizes are exchanged.";
}

static bool has_completed(const Survey *survey, const Meeting *meeting) {
    for (uint32_t i = 0; i < meeting->count; i++)
        if (activity_of_part(survey, parts_of(survey, meeting)[i])->completion != COMPLETION_DONE)
            return false;
    return true;
}

/* Totals are the sizes of whole buffers, and a call that completed may not have used all of one. */
static void check_balance(Hunt *hunt, uint32_t meeting) {
    Survey *survey = hunt->survey;
    Imbalance imbalance;
    if (!imbalance_find(survey, meeting_at(survey, meeting), &imbalance))
        return;
    Likeness likeness = {ASPECT_INPUT,
                         part_at(survey, imbalance.sender)->group,
                         &imbalance.ranks,
                         {COMMUNICATION_ALL_TO_ALL, imbalance.sent, imbalance.expected},
                         !imbalance.is_of_pair &&
                             has_completed(survey, meeting_at(survey, meeting))};
    Hazard *hazard = record(hunt, meeting, likeness);
    if (hazard)
        describe_imbalance(survey, &imbalance, hazard);
    VECTOR_FREE(&imbalance.ranks);
}

static void check_collectives(Hunt *hunt, const IndexList *collectives) {
    Survey *survey = hunt->survey;
    for (size_t i = 0; i < collectives->count;) {
        uint32_t meeting = collectives->items[i];
        Slip slip = {0};
        Dispute dispute;
        if (dispute_find(survey, meeting_at(survey, meeting), &dispute)) {
            slip = check_dispute(hunt, meeting, &dispute);
            dispute_free(&dispute);
        } else {
            check_balance(hunt, meeting);
        }
        i += slip.kind == SLIP_NONE ? 1 : explain_slip(survey, collectives, i, slip);
    }
}

static void record_quarrel(Hunt *hunt, const Quarrel *quarrel) {
    Survey *survey = hunt->survey;
    Pool *pool = survey->pool;
    const uint32_t *parts = parts_of(survey, meeting_at(survey, quarrel->meeting));
    const Communication *send = part_at(survey, parts[0]), *receive = part_at(survey, parts[1]);
    int outvoted = quarrel->outvoted;
    int first = outvoted != NONE ? outvoted : quarrel->ranks[1] < quarrel->ranks[0];
    int32_t culprits[] = {quarrel->ranks[first], quarrel->ranks[!first]};
    int order = outvoted == 1;
    Likeness likeness = {quarrel->aspect,
                         send->group,
                         &(RankList){culprits, outvoted == NONE ? 2 : 1, 2},
                         {COMMUNICATION_SEND, quarrel->values[order], quarrel->values[!order]},
                         false};
    Hazard *hazard = record(hunt, quarrel->meeting, likeness);
    if (!hazard)
        return;
    bool is_type = quarrel->aspect == ASPECT_TYPE;
    hazard->summary = pool_format(
        pool, "rank %d sends %s to rank %d, which %s %s; %s", quarrel->ranks[0],
        is_type ? send->type : phrase_bytes(pool, send->input_bytes), quarrel->ranks[1],
        receive->is_capacity && !is_type ? "has room for" : "expects",
        is_type ? receive->type : phrase_bytes(pool, receive->output_bytes),
        outvoted == NONE ? "either may be wrong"
                         : pool_format(pool, "rank %d disagrees with others too", culprits[0]));
    for (size_t i = 0; i < 2; i++)
        VECTOR_PUSH(&hazard->accesses, phrase_moment(survey, parts[i], "calls"));
}

static void check_messages(Hunt *hunt) {
    Quarrels quarrels = quarrels_of(hunt->survey);
    for (size_t i = 0; i < quarrels.count; i++)
        record_quarrel(hunt, &quarrels.items[i]);
    VECTOR_FREE(&quarrels);
}

void mismatches_find(Survey *survey) {
    Hunt hunt = {.survey = survey};
    size_t first = survey->inspection->findings->count;
    for (size_t group = 0; group <= survey->workload->groups.count; group++)
        check_collectives(&hunt, &survey->rosters[group].collectives);
    check_messages(&hunt);
    inspection_sort_culprits(survey->inspection, first);
    map_free(&hunt.findings);
}
