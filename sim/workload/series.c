#include "sim/workload/series.h"

#include "base/bisect.h"
#include "base/memory.h"

#include <math.h>

static int64_t common_bytes(const Communication *part) {
    if (part->is_uneven || part->is_capacity || part->kind == COMMUNICATION_ALL_TO_ALL ||
        part->kind == COMMUNICATION_GATHER || part->kind == COMMUNICATION_SCATTER ||
        part->kind == COMMUNICATION_EXCHANGE)
        return UNKNOWN;
    int64_t most = part->input_bytes > part->output_bytes ? part->input_bytes : part->output_bytes;
    return most > 0 ? most : UNKNOWN;
}

Series series_of(const Matcher *matcher, const Indexes *communications) {
    const Workload *workload = matcher->workload;
    size_t count = communications->count;
    Series series = {.marks = {allocate(count, sizeof(Mark)), count, count}};
    for (size_t i = 0; i < count; i++) {
        const Communication *part = &workload->communications.items[communications->items[i]];
        const Activity *activity = &workload->activities.items[part->activity];
        bool is_timed = (workload->traits & TRAIT_TIMES) && span_is_timed(activity->run);
        series.rank = activity->rank;
        series.marks.items[i] = (Mark){
            .start = is_timed ? (double)(activity->run.start_ns - matcher->origin_ns) / 1e3 : NAN,
            .end = is_timed ? (double)(activity->run.end_ns - matcher->origin_ns) / 1e3 : NAN,
            .bytes = common_bytes(part),
            .step = matcher_step_of(matcher, activity),
            .communication = communications->items[i],
            .parts = 1,
            .kind = part->kind,
            .role = role_of(workload, part)};
    }
    return series;
}

size_t series_search(const Series *series, double time) {
    size_t first = 0;
    BISECT_PAST(first, series->marks.count, i, series->marks.items[i].end < time);
    return first;
}

static void insert_unpaired(Series *left, const Series *right, const Pairs *pairs, double offset) {
    Series merged = {.rank = left->rank};
    size_t i = 0, j = 0;
    for (size_t k = 0; k <= pairs->count; k++, j++) {
        Pair next = k < pairs->count
                        ? pairs->items[k]
                        : (Pair){(uint32_t)left->marks.count, (uint32_t)right->marks.count};
        for (; j < next.right; j++) {
            Mark moved = right->marks.items[j];
            moved.start -= offset;
            moved.end -= offset;
            while (i < next.left && !(left->marks.items[i].end > moved.end))
                VECTOR_PUSH(&merged.marks, left->marks.items[i++]);
            VECTOR_PUSH(&merged.marks, moved);
        }
        while (i <= next.left && i < left->marks.count)
            VECTOR_PUSH(&merged.marks, left->marks.items[i++]);
    }
    VECTOR_FREE(&left->marks);
    *left = merged;
}

void series_join(Matcher *matcher, Series *left, const Series *right, const Pairs *pairs,
                 double offset) {
    for (size_t k = 0; k < pairs->count; k++) {
        Mark *leader = &left->marks.items[pairs->items[k].left];
        const Mark *other = &right->marks.items[pairs->items[k].right];
        matcher->joined_to[other->communication] = leader->communication;
        leader->parts += other->parts;
    }
    if (pairs->count < right->marks.count && left->marks.count <= 4 * right->marks.count + 64)
        insert_unpaired(left, right, pairs, offset);
}
