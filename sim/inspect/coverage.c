#include "sim/inspect/coverage.h"

#include "base/memory.h"
#include "sim/inspect/ranks.h"

static bool is_selected(const InspectOptions *options, size_t rank) {
    return !options->is_selected || (rank < options->selected_count && options->is_selected[rank]);
}

/* For each rank: it used only MPI, and got through MPI_Finalize. How it left then hides nothing. */
static bool *find_finalised(const Workload *workload) {
    bool *is_finalised = allocate(workload->ranks.count, sizeof *is_finalised);
    for (size_t i = 0; workload->format == FORMAT_RECORDING && i < workload->activities.count;
         i++) {
        const Activity *activity = &workload->activities.items[i];
        const RankTrace *trace = &workload->ranks.items[activity->rank];
        if (trace->is_killed && !trace->has_cuda && !trace->has_nccl)
            is_finalised[activity->rank] |=
                activity->completion == COMPLETION_DONE && !strcmp(activity->name, "MPI_Finalize");
    }
    return is_finalised;
}

Coverage coverage_of(const Workload *workload, const InspectOptions *options) {
    Coverage coverage = {.reaches_end = workload->traits & TRAIT_END};
    bool has_done = false, has_issued = false;
    bool *is_finalised = find_finalised(workload);
    for (size_t rank = 0; rank < workload->ranks.count; rank++) {
        const RankTrace *trace = &workload->ranks.items[rank];
        RankList *gap = is_selected(options, rank) ? &coverage.absent : &coverage.unselected;
        RankList *short_of_end = trace->is_killed ? &coverage.killed : &coverage.cut;
        if (!trace->is_present)
            VECTOR_PUSH(gap, (int32_t)rank);
        else if (trace->is_cut && !is_finalised[rank])
            VECTOR_PUSH(short_of_end, (int32_t)rank);
    }
    free(is_finalised);
    for (size_t i = 0; i < workload->communications.count; i++) {
        const Communication *part = &workload->communications.items[i];
        Completion completion = workload->activities.items[part->activity].completion;
        has_done |= completion == COMPLETION_DONE;
        has_issued |= completion == COMPLETION_ISSUED;
        if (part->group >= 0 &&
            workload->groups.items[part->group].size > (int64_t)workload->ranks.count)
            coverage.has_strangers = true;
    }
    coverage.has_states = has_done || !has_issued || workload->counters.count;
    return coverage;
}

void coverage_free(Coverage *coverage) {
    VECTOR_FREE(&coverage->absent);
    VECTOR_FREE(&coverage->unselected);
    VECTOR_FREE(&coverage->cut);
    VECTOR_FREE(&coverage->killed);
}

bool coverage_is_whole(const Coverage *coverage) {
    return !coverage->absent.count && !coverage->unselected.count && !coverage->cut.count &&
           !coverage->has_strangers;
}

static void append_gap(Text *text, Pool *pool, const RankList *ranks, const char *one,
                       const char *several) {
    if (ranks->count)
        text_append(text, "%s%s %s", text->length ? ", and " : "", ranks_text(pool, ranks),
                    ranks_verb(ranks, one, several));
}

const char *coverage_gaps(Pool *pool, const Coverage *coverage) {
    Text text = {0};
    append_gap(&text, pool, &coverage->absent, "has no file", "have no file");
    append_gap(&text, pool, &coverage->cut, "has a file that is cut short",
               "have files that are cut short");
    append_gap(&text, pool, &coverage->unselected, "is not selected", "are not selected");
    if (coverage->has_strangers && !coverage->absent.count)
        text_append(&text, "%ssome ranks have no file", text.length ? ", and " : "");
    return pool_take(pool, &text);
}
