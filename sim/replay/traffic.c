#include "sim/replay/traffic.h"

#include "base/input.h"
#include "base/memory.h"
#include "base/sort.h"
#include "sim/replay/skew.h"
#include "sim/workload/joined.h"

/* A protocol's trace keeps the numbers in its first line, beside a few other things. */
enum { MOST_CHARACTERS = LONGEST_LINE - LONGEST_LINE / 8 };

static const CommunicationKind recorded_kinds[] = {[CT_ALL_TO_ALL] = COMMUNICATION_ALL_TO_ALL,
                                                   [CT_ALL_REDUCE] = COMMUNICATION_ALL_REDUCE,
                                                   [CT_ALL_GATHER] = COMMUNICATION_ALL_GATHER,
                                                   [CT_REDUCE_SCATTER] =
                                                       COMMUNICATION_REDUCE_SCATTER};

typedef struct Call {
    const Meeting *meeting;
    const Communication *typical; /* a part with a size */
} Call;

typedef struct Extraction {
    Structure structure;
    Skew skew;
    Traffic *traffic;
    Report *report;
    VECTOR(Call) calls;
    size_t partial, elsewhere; /* calls that are left out */
    int32_t group;
    int32_t *position_of;      /* by rank, in the group; NONE for an outsider */
    const Meeting **first_met; /* by rank: where its late start shows */
    VECTOR(int64_t) bytes;     /* these two become the traffic's tables */
    VECTOR(int64_t) lateness_ns;
    bool lacks_ranks, lacks_splits, lacks_times;
} Extraction;

static bool is_wanted(const Communication *part, ct_traffic_kind kind) {
    return part->kind == recorded_kinds[kind] && part->input_bytes >= 0;
}

static bool has_wanted(const Workload *workload, ct_traffic_kind kind) {
    for (size_t i = 0; i < workload->communications.count; i++)
        if (is_wanted(&workload->communications.items[i], kind))
            return true;
    return false;
}

static const Communication *wanted_part(const Extraction *state, const Meeting *meeting) {
    for (uint32_t i = 0; i < meeting->count; i++) {
        const Communication *part = meeting_part(&state->structure, meeting, i);
        if (is_wanted(part, state->traffic->kind))
            return part;
    }
    return NULL;
}

/* Calls without a group are taken to span the job. */
static int32_t size_of_group(const Workload *workload, int32_t group) {
    int32_t size = group >= 0 ? workload->groups.items[group].size : UNKNOWN;
    return size > 0 ? size : (int32_t)workload->ranks.count;
}

/* Of those with several members, by their whole calls. NONE if there is none. */
static int32_t busiest_group(const Extraction *state) {
    const Workload *workload = state->structure.workload;
    const Meetings *meetings = state->structure.meetings;
    size_t ungrouped = workload->groups.count;
    double *bytes = allocate(ungrouped + 1, sizeof *bytes);
    int32_t busiest = NONE;
    double most = 0;
    for (size_t i = 0; i < workload->communications.count; i++) {
        const Communication *part = &workload->communications.items[i];
        if (!is_wanted(part, state->traffic->kind) || size_of_group(workload, part->group) < 2 ||
            meeting_lacks_traced_rank(&state->structure,
                                      &meetings->all.items[meetings->meeting_of[i]]))
            continue;
        double *sum = &bytes[part->group >= 0 ? (size_t)part->group : ungrouped];
        *sum += (double)part->input_bytes;
        if (*sum > most) {
            most = *sum;
            busiest = part->group >= 0 ? part->group : UNKNOWN;
        }
    }
    free(bytes);
    return busiest;
}

static int by_order(const void *left, const void *right) {
    const Call *first = left;
    const Call *second = right;
    if (first->meeting->number != second->meeting->number)
        return first->meeting->number < second->meeting->number ? -1 : 1;
    return COMPARE(first->meeting, second->meeting);
}

static void list_calls(Extraction *state) {
    const Meetings *meetings = state->structure.meetings;
    for (size_t i = 0; i < meetings->all.count; i++) {
        const Meeting *meeting = &meetings->all.items[i];
        const Communication *part = wanted_part(state, meeting);
        if (!part)
            continue;
        if ((part->group >= 0 ? part->group : UNKNOWN) != state->group)
            state->elsewhere++;
        else if (meeting_lacks_traced_rank(&state->structure, meeting))
            state->partial++;
        else
            VECTOR_PUSH(&state->calls, (Call){meeting, part});
    }
    VECTOR_SORT(&state->calls, by_order);
}

/* Members that the trace does not place take the free positions, in the order of their ranks. */
static void place_members(Extraction *state) {
    const Workload *workload = state->structure.workload;
    int32_t size = state->traffic->ranks;
    const RankGroup *group = state->group >= 0 ? &workload->groups.items[state->group] : NULL;
    const int32_t *members = group && group->size == size ? group->members : NULL;
    bool *calls = allocate(workload->ranks.count, sizeof *calls);
    for (size_t call = 0; call < state->calls.count; call++)
        for (uint32_t i = 0; i < state->calls.items[call].meeting->count; i++)
            calls[meeting_rank(&state->structure, state->calls.items[call].meeting, i)] = true;
    bool is_world = !members && (size_t)size == workload->ranks.count;
    state->position_of = allocate(workload->ranks.count, sizeof(int32_t));
    for (size_t rank = 0; rank < workload->ranks.count; rank++)
        state->position_of[rank] = is_world ? (int32_t)rank : NONE;
    for (int32_t i = 0; members && i < size; i++)
        if (members[i] >= 0 && (size_t)members[i] < workload->ranks.count)
            state->position_of[members[i]] = i;
    int32_t next = 0;
    for (size_t rank = 0; rank < workload->ranks.count; rank++) {
        while (members && next < size && members[next] >= 0)
            next++;
        if (calls[rank] && state->position_of[rank] == NONE && next < size)
            state->position_of[rank] = next++;
    }
    free(calls);
}

static void find_first_meetings(Extraction *state) {
    const Structure *structure = &state->structure;
    const Workload *workload = structure->workload;
    state->first_met = (const Meeting **)allocate(workload->ranks.count, sizeof(Meeting *));
    for (size_t i = 0; i < workload->communications.count; i++) {
        const Communication *part = &workload->communications.items[i];
        const Meeting *meeting =
            &structure->meetings->all.items[structure->meetings->meeting_of[i]];
        const Meeting **first = &state->first_met[part_activity(structure, part)->rank];
        double end_s = recorded_at(structure, point_of(part->activity, RUN_END));
        if (!*first && meeting->count > 1 && !skew_is_in_lead_in(&state->skew, end_s))
            *first = meeting;
    }
}

/* Without what the rank lost because its profiler started late. Minus infinity if unknown. */
static double arrival_of(const Extraction *state, const Meeting *meeting,
                         const Communication *part) {
    int32_t rank = part_activity(&state->structure, part)->rank;
    double head_start_s = state->first_met[rank] == meeting ? state->skew.head_start_s[rank] : 0;
    return recorded_at(&state->structure, point_of(part->activity, RUN_START)) - head_start_s;
}

static void add_lateness(Extraction *state, const Meeting *meeting,
                         const Communication *const *parts) {
    double first_s = INFINITY;
    for (int32_t i = 0; i < state->traffic->ranks; i++)
        if (parts[i] && isfinite(arrival_of(state, meeting, parts[i])))
            first_s = fmin(first_s, arrival_of(state, meeting, parts[i]));
    for (int32_t i = 0; i < state->traffic->ranks; i++) {
        double late_s = parts[i] ? arrival_of(state, meeting, parts[i]) - first_s : 0;
        state->lacks_times |= !isfinite(late_s);
        VECTOR_PUSH(&state->lateness_ns,
                    llround(fmin(fmax(1e9 * late_s, 0), (double)LONGEST_TRAFFIC_LATENESS_NS)));
    }
}

/* What a member that is not traced sent to a traced one shows in that one's output. */
static int64_t split_of(Extraction *state, const Communication *const *parts,
                        const Communication *typical, int32_t from, int32_t to) {
    const Communication *sender = parts[from];
    if (sender && sender->input_splits)
        return sender->input_splits[to];
    if (parts[to] && parts[to]->output_splits)
        return parts[to]->output_splits[from];
    const Communication *sized = sender && sender->input_bytes >= 0 ? sender : typical;
    state->lacks_splits |= sized->is_uneven;
    return sized->input_bytes / state->traffic->ranks;
}

static void add_call(Extraction *state, const Meeting *meeting, const Communication *typical) {
    int32_t ranks = state->traffic->ranks;
    const Communication **parts =
        (const Communication **)allocate((size_t)ranks, sizeof(Communication *));
    for (uint32_t i = 0; i < meeting->count; i++) {
        const Communication *part = meeting_part(&state->structure, meeting, i);
        int32_t position = state->position_of[meeting_rank(&state->structure, meeting, i)];
        if (position != NONE && part->group == typical->group)
            parts[position] = part;
    }
    for (int32_t from = 0; from < ranks; from++) {
        bool is_sized = parts[from] && parts[from]->input_bytes >= 0;
        state->lacks_ranks |= !parts[from];
        if (state->traffic->kind != CT_ALL_TO_ALL)
            VECTOR_PUSH(&state->bytes, (is_sized ? parts[from] : typical)->input_bytes);
        else
            for (int32_t to = 0; to < ranks; to++)
                VECTOR_PUSH(&state->bytes, split_of(state, parts, typical, from, to));
    }
    add_lateness(state, meeting, parts);
    free((void *)parts);
}

static size_t characters_of(const int64_t *numbers, size_t first, size_t end) {
    size_t count = 0;
    for (size_t i = first; i < end; i++) {
        count += 2; /* a digit and a comma */
        for (int64_t rest = numbers[i] / 10; rest; rest /= 10)
            count++;
    }
    return count;
}

/* As many calls as a protocol's trace can hold. */
static void fill_tables(Extraction *state) {
    Traffic *traffic = state->traffic;
    size_t characters = 0;
    if (traffic->ranks > MOST_TRAFFIC_RANKS ||
        (size_t)traffic->ranks * traffic_columns(traffic) > MOST_CHARACTERS)
        return;
    while ((size_t)traffic->calls < state->calls.count && traffic->calls < MOST_TRAFFIC_CALLS) {
        const Call *call = &state->calls.items[traffic->calls];
        add_call(state, call->meeting, call->typical);
        characters +=
            characters_of(state->bytes.items, traffic_cells(traffic), state->bytes.count) +
            characters_of(state->lateness_ns.items, traffic_rows(traffic),
                          state->lateness_ns.count);
        if (characters > MOST_CHARACTERS)
            break;
        traffic->calls++;
    }
    traffic->bytes = state->bytes.items;
    traffic->lateness_ns = state->lateness_ns.items;
}

static void add_assumptions(const Extraction *state) {
    Report *report = state->report;
    const Workload *workload = state->structure.workload;
    if (state->elsewhere)
        report_assume(report,
                      "The traffic is that of the group with the most bytes%s%s. Calls on other "
                      "groups are left out: %zu.",
                      state->group >= 0 ? ", " : "",
                      state->group >= 0 ? workload->groups.items[state->group].name : "",
                      state->elsewhere);
    if (state->partial)
        report_assume(report, "Calls that only some of the traced ranks show are left out: %zu.",
                      state->partial);
    if ((size_t)state->traffic->calls < state->calls.count)
        report_assume(report, "The traffic has room for only the first %d of the %zu calls.",
                      state->traffic->calls, state->calls.count);
    if (state->lacks_ranks)
        report_assume(report, "Members without a trace are taken to be on time, and to pass as "
                              "many bytes as a traced one.");
    if (state->lacks_splits)
        report_assume(report, "Where the trace has no splits, a rank's bytes are divided evenly "
                              "among the members.");
    if (state->lacks_times)
        report_assume(report, "Where the %s files have no arrival times, nobody is late.",
                      name_of(&format_names, workload->format));
}

static bool extract(Extraction *state, Error *error) {
    Traffic *traffic = state->traffic;
    const char *kind = name_of(&traffic_kind_names, traffic->kind);
    state->group = busiest_group(state);
    list_calls(state);
    if (state->calls.count == 0) {
        error_set(error, "no %s moves bytes between ranks and is in the traces of all its members",
                  kind);
        return error_remedy(error, "trace the same steps on every rank of a job of two or more");
    }
    traffic->ranks = size_of_group(state->structure.workload, state->group);
    place_members(state);
    find_first_meetings(state);
    fill_tables(state);
    if (traffic->calls == 0)
        return error_set(error, "an %s of %d ranks has too many sizes to drive a protocol", kind,
                         traffic->ranks);
    for (size_t i = 0; i < traffic_cells(traffic); i++)
        if (traffic->bytes[i] < 0 || traffic->bytes[i] > LARGEST_TRAFFIC_BYTES)
            return error_set(error, "the traces have a size of %s that is not from 0 to 1 TiB",
                             kind);
    if (traffic_summary(traffic).total_bytes == 0)
        return error_set(error, "no %s in the traces moves any bytes between ranks", kind);
    *traffic = traffic_copy(traffic, &state->report->pool);
    add_assumptions(state);
    return true;
}

static bool refuse_kind(const Capture *capture, ct_traffic_kind wanted, Error *error) {
    Text present = {0};
    for (ct_traffic_kind kind = CT_ALL_TO_ALL; kind < COUNT_OF(recorded_kinds); kind++) {
        bool is_present = false;
        for (size_t i = 0; i < capture->workloads.count; i++)
            is_present |= has_wanted(&capture->workloads.items[i], kind);
        if (is_present)
            text_append(&present, "%s%s", present.length ? " and " : "; they have ",
                        name_of(&traffic_kind_names, kind));
    }
    error_set(error,
              "the protocol takes %s traffic, and the traces have no such call with a size%s",
              name_of(&traffic_kind_names, wanted), text_string(&present));
    text_free(&present);
    return error_remedy(error, "give the traces of a job that makes such calls");
}

bool traffic_extract(Capture *capture, Traffic *traffic, Report *report, Error *error) {
    size_t best = 0;
    while (best < capture->workloads.count &&
           !has_wanted(&capture->workloads.items[best], traffic->kind))
        best++;
    if (best == capture->workloads.count)
        return refuse_kind(capture, traffic->kind, error);
    JoinedWorkload joined = workload_join(&capture->workloads.items[best]);
    Extraction state = {.structure = structure_of(joined.workload, &joined.meetings),
                        .traffic = traffic,
                        .report = report};
    state.skew = skew_find(&state.structure);
    bool is_extracted = extract(&state, error);
    VECTOR_FREE(&state.calls);
    VECTOR_FREE(&state.bytes);
    VECTOR_FREE(&state.lateness_ns);
    free(state.position_of);
    free((void *)state.first_met);
    skew_free(&state.skew);
    structure_free(&state.structure);
    joined_workload_free(&joined);
    return is_extracted;
}
