#include "report/wording.h"

#include "base/units.h"

const char *count_text(Pool *pool, uint64_t count, const char *one, const char *several) {
    Text text = {0};
    format_count(&text, (int64_t)count);
    text_append(&text, " %s", count == 1 ? one : several);
    return pool_take(pool, &text);
}

const char *ranks_text(Pool *pool, const RankList *ranks) {
    Text text = {0};
    format_ranks(&text, ranks->items, ranks->count);
    return pool_take(pool, &text);
}
