#include "traces/import/chakra_groups.h"

#include "traces/import/json_stream.h"
#include "traces/import/rank_names.h"

int32_t chakra_group_named(ChakraGroups *groups, const char *name) {
    bool is_new = false;
    uint64_t *index = map_insert(&groups->index_of, key_of_word((uintptr_t)name), &is_new);
    if (is_new) {
        *index = groups->workload->groups.count;
        VECTOR_PUSH(&groups->workload->groups, (RankGroup){.name = name, .size = UNKNOWN});
    }
    return (int32_t)*index;
}

/* Without a list, the members are the first `size` ranks. */
static void set_members(Workload *workload, int32_t index, const int32_t *list, size_t size) {
    if (workload->groups.items[index].members || !size || size > MOST_RANKS)
        return;
    int32_t *members = pool_allocate(&workload->pool, size, sizeof *members);
    for (size_t i = 0; i < size; i++) {
        members[i] = list ? list[i] : (int32_t)i;
        workload_rank(workload, members[i]);
    }
    workload->groups.items[index].members = members;
    workload->groups.items[index].size = (int32_t)size;
}

int32_t chakra_group_of_all(ChakraGroups *groups) {
    int32_t index = chakra_group_named(groups, "all ranks");
    set_members(groups->workload, index, NULL, groups->workload->ranks.count);
    return index;
}

static void read_ranks(JsonStream *json, ListedRanks *ranks) {
    int64_t rank = 0;
    if (!json_stream_enter_array(json))
        return;
    while (json_stream_next_item(json))
        if (json_stream_integer(json, &rank) && rank >= 0 && rank < MOST_RANKS)
            VECTOR_PUSH(ranks, (int32_t)rank);
        else
            json_stream_refuse(json, "no rank");
}

/* PyTorch lists no ranks for a group of all. `budget` bounds the members that are only implied. */
static void read_group(ChakraGroups *groups, JsonStream *json, int64_t *budget) {
    const char *name = NULL;
    ListedRanks ranks = {0};
    int64_t size = 0;
    bool has_list = false;
    Bytes text;
    for (Bytes key; json_stream_next_key(json, &key);) {
        if (BYTES_ARE(key, "pg_name")) {
            if (json_stream_text(json, &text))
                name = workload_intern(groups->workload, text.bytes, text.length);
        } else if (BYTES_ARE(key, "group_size")) {
            json_stream_integer(json, &size);
        } else if (BYTES_ARE(key, "ranks")) {
            has_list = json_stream_peek(json) == JSON_ARRAY;
            read_ranks(json, &ranks);
        } else {
            json_stream_skip(json);
        }
    }
    if (name && has_list && json_stream_state(json) == JSON_GOOD) {
        int32_t index = chakra_group_named(groups, name);
        if (ranks.count) {
            set_members(groups->workload, index, ranks.items, ranks.count);
        } else if (size > 0 && size <= *budget) {
            set_members(groups->workload, index, NULL, (size_t)size);
            *budget -= size;
        }
    }
    VECTOR_FREE(&ranks);
}

void chakra_groups_describe(ChakraGroups *groups, const char *table) {
    /* It is JSON, inside the quotes of a list that Python printed. */
    const char *start = strstr(table, "[{");
    if (!start)
        return;
    JsonStream *json = json_stream_open_bytes((Bytes){start, strlen(start)});
    int64_t budget = MOST_RANKS;
    for (json_stream_enter_array(json); json_stream_next_item(json);)
        if (json_stream_enter_object(json))
            read_group(groups, json, &budget);
    json_stream_close(json);
}
