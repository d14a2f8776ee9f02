#include "sim/inspect/buffers.h"

#include "base/bisect.h"
#include "base/memory.h"
#include "base/sort.h"
#include "sim/inspect/accesses.h"
#include "sim/inspect/range_marks.h"

typedef struct Border {
    int32_t rank;
    uint64_t address;
} Border;

/* Cell n lies between borders n - 1 and n, and is marked with its latest buffer. */
typedef struct Atlas {
    VECTOR(Border) borders;
    RangeMarks marks, freed;
} Atlas;

static int by_address(const void *left, const void *right) {
    const Border *a = left, *b = right;
    return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(a->address, b->address);
}

static uint32_t cell_at(const Atlas *atlas, Border place) {
    size_t count = 0;
    BISECT_PAST(count, atlas->borders.count, i, by_address(&atlas->borders.items[i], &place) <= 0);
    return (uint32_t)count;
}

static bool changes_lifetime(const Activity *activity, const MemoryAccess *access) {
    return activity_changes_lifetime(activity) && access_end(access) > access->address;
}

static void collect_borders(const Workload *workload, Atlas *atlas) {
    for (size_t i = 0; i < workload->accesses.count; i++) {
        const MemoryAccess *access = &workload->accesses.items[i];
        const Activity *activity = &workload->activities.items[access->activity];
        if (!changes_lifetime(activity, access))
            continue;
        VECTOR_PUSH(&atlas->borders, (Border){activity->rank, access->address});
        VECTOR_PUSH(&atlas->borders, (Border){activity->rank, access_end(access)});
    }
    VECTOR_SORT(&atlas->borders, by_address);
}

static uint32_t begin_buffer(Buffers *buffers, Atlas *atlas, CellRange cells,
                             const MemoryAccess *allocation) {
    uint32_t number = (uint32_t)buffers->all.count + 1;
    bool is_reused = range_marks_latest(&atlas->freed, cells);
    VECTOR_PUSH(&buffers->all, (Buffer){allocation, is_reused ? number : 0});
    range_marks_set(&atlas->marks, cells, number);
    return number;
}

/* What is freed in a stream's order stays itself until it is handed out again. */
static uint32_t place_access(Buffers *buffers, Atlas *atlas, const Activity *activity,
                             const MemoryAccess *access) {
    uint32_t cell = cell_at(atlas, (Border){activity->rank, access->address});
    uint32_t number = range_marks_latest(&atlas->marks, (CellRange){cell, cell + 1});
    if (!changes_lifetime(activity, access))
        return number;
    CellRange cells = {cell, cell_at(atlas, (Border){activity->rank, access_end(access)})};
    if (activity->kind == ACTIVITY_ALLOCATE)
        return begin_buffer(buffers, atlas, cells, access);
    range_marks_set(&atlas->freed, cells, 1);
    if (activity->stream == NONE)
        begin_buffer(buffers, atlas, cells, NULL);
    return number;
}

Buffers buffers_of(const Workload *workload) {
    Buffers buffers = {.accesses = workload->accesses.items};
    Atlas atlas = {0};
    collect_borders(workload, &atlas);
    if (!atlas.borders.count)
        return buffers;
    atlas.marks = range_marks_of(atlas.borders.count + 1);
    atlas.freed = range_marks_of(atlas.borders.count + 1);
    buffers.of_access = allocate(workload->accesses.count, sizeof *buffers.of_access);
    for (size_t i = 0; i < workload->accesses.count; i++) {
        const MemoryAccess *access = &workload->accesses.items[i];
        buffers.of_access[i] =
            place_access(&buffers, &atlas, &workload->activities.items[access->activity], access);
    }
    VECTOR_FREE(&atlas.borders);
    range_marks_free(&atlas.marks);
    range_marks_free(&atlas.freed);
    return buffers;
}

void buffers_free(Buffers *buffers) {
    VECTOR_FREE(&buffers->all);
    free(buffers->of_access);
    *buffers = (Buffers){0};
}
