#include "traces/import/native_workload.h"

#include <inttypes.h>

int64_t optional_integer(Fields *fields, const char *key, int64_t least, int64_t most,
                         int64_t usual) {
    const Value *value = field_optional(fields, key);
    return value ? as_integer(fields, value, NULL, least, most) : usual;
}

int32_t read_rank(Section *section) {
    if (section->processes)
        return (int32_t)section->processes->all.count - 1;
    return (int32_t)required_integer(section->fields, "rank", 0, MOST_RANKS - 1);
}

void read_flags(Fields *fields, const StoredFlag *flags, void *owner) {
    for (; flags->key; flags++)
        *(bool *)((char *)owner + flags->offset) |=
            as_bool(fields, field_optional(fields, flags->key));
}

const char *read_text(Section *section, const Value *value) {
    if (!has_kind(section->fields, value, VALUE_STRING))
        return NULL;
    return workload_intern_string(section->workload, value->text);
}

static void read_time(Section *section, const Value *value, int64_t *time) {
    if (value && value->kind != VALUE_NULL)
        *time = section->base_ns + as_integer(section->fields, value, "a time",
                                              1 - LATEST_TIME - section->base_ns,
                                              LATEST_TIME - 1 - section->base_ns);
}

void read_span(Section *section, const char *key, Span *span) {
    const Value *pair = field_optional(section->fields, key);
    if (!has_kind(section->fields, pair, VALUE_ARRAY))
        return;
    if (pair->span != 3) {
        fields_fail(section->fields, pair, "'%s' must be [start, end]", key);
        return;
    }
    read_time(section, pair + 1, &span->start_ns);
    read_time(section, pair + 2, &span->end_ns);
    if (span_is_timed(*span) && span->end_ns < span->start_ns)
        fields_fail(section->fields, pair, "'%s' ends before it starts", key);
}

uint64_t read_declared(Section *section, LineKind kind, const Value *value) {
    int64_t id = as_integer(section->fields, value, NULL, 0, INT64_MAX);
    const uint64_t *found = map_find(&section->numbers, (Key){kind, (uint64_t)id});
    if (!found)
        fields_fail(section->fields, value, "no earlier line declares %s %" PRId64,
                    line_kind_name(kind), id);
    return found && !section->fields->failed ? *found : 0;
}

static void declare(Section *section, LineKind kind, uint64_t thing) {
    int64_t id = required_integer(section->fields, "id", 0, INT64_MAX);
    bool is_new = false;
    *map_insert(&section->numbers, (Key){kind, (uint64_t)id}, &is_new) = thing;
    if (!is_new)
        fields_fail(section->fields, NULL, "%s %" PRId64 " is declared twice", line_kind_name(kind),
                    id);
}

static bool add_items(Section *section, ListKind kind, const Value *items) {
    if (!has_kind(section->fields, items, VALUE_ARRAY))
        return false;
    for (const Value *item = first_member(items); item; item = next_member(items, item))
        VECTOR_PUSH(&section->lists[kind],
                    as_integer(section->fields, item, NULL, UNKNOWN,
                               kind == LIST_MEMBERS ? MOST_RANKS - 1 : INT64_MAX));
    if (section->lists[kind].count > MOST_RANKS)
        fields_fail(section->fields, items, "the list is longer than the limit of %d", MOST_RANKS);
    return !section->fields->failed;
}

const int64_t *read_list(Section *section, ListKind kind, int32_t count) {
    const Value *items = field_optional(section->fields, name_of(&list_kind_names, kind));
    bool is_given = add_items(section, kind, items);
    if (is_given && (count < 1 || section->lists[kind].count != (size_t)count))
        fields_fail(section->fields, items,
                    "'%s' must have one number for each of the group's 'size'", items->key);
    section->lists[kind].count = 0;
    return is_given && !section->fields->failed ? section->lists[kind].items : NULL;
}

static void add_module(Section *section) {
    declare(section, LINE_MODULE, sites_read_module(section->sites, section->fields));
}

static void read_frames(Section *section, const Value *frames, SourceLine *site) {
    Fields *fields = section->fields;
    for (const Value *pair = first_member(frames); pair; pair = next_member(frames, pair)) {
        if (pair->kind != VALUE_ARRAY || pair->span != 3) {
            fields_fail(fields, pair, "a frame must be [module, offset]");
            return;
        }
        uint64_t module = read_declared(section, LINE_MODULE, pair + 1);
        int64_t offset = as_integer(fields, pair + 2, "an offset", 0, INT64_MAX);
        if (!fields->failed)
            sites_add_frame(section->sites, site, (uint32_t)module, (uint64_t)offset);
    }
}

static void add_site(Section *section) {
    Fields *fields = section->fields;
    SourceLine *site = pool_allocate(&section->workload->pool, 1, sizeof *site);
    site->file = read_text(section, field_optional(fields, "file"));
    site->function = read_text(section, field_optional(fields, "function"));
    site->line = (int)optional_integer(fields, "line", 0, INT32_MAX, 0);
    const Value *frames = field_optional(fields, "frames");
    if (has_kind(fields, frames, VALUE_ARRAY) && section->processes)
        read_frames(section, frames, site);
    declare(section, LINE_SITE, (uintptr_t)site);
}

static void add_lane(Section *section) {
    Fields *fields = section->fields;
    int32_t rank = read_rank(section);
    LaneKind kind = required_name(fields, "kind", &lane_kind_names);
    int32_t device = (int32_t)optional_integer(fields, "device", INT32_MIN, INT32_MAX, 0);
    const char *name = read_text(section, field_required(fields, "name"));
    if (!name)
        return;
    int32_t lane = workload_lane(section->workload, rank, kind, device, name);
    read_flags(fields, lane_flags, &section->workload->lanes.items[lane]);
    declare(section, LINE_LANE, (uint64_t)lane);
}

/* Each file may know only some of the members. */
static void merge_members(Section *section, RankGroup *group, const int64_t *given) {
    int32_t *members = (int32_t *)group->members;
    if (!members) {
        members = pool_allocate(&section->workload->pool, (size_t)group->size, sizeof *members);
        for (int32_t i = 0; i < group->size; i++)
            members[i] = UNKNOWN;
        group->members = members;
    }
    for (int32_t i = 0; i < group->size; i++) {
        if (members[i] == UNKNOWN)
            members[i] = (int32_t)given[i];
        else if (given[i] != UNKNOWN && given[i] != members[i])
            fields_fail(section->fields, NULL,
                        "the group has other members where its 'key' was first used");
    }
}

static void add_group(Section *section) {
    Fields *fields = section->fields;
    Workload *workload = section->workload;
    const char *name = read_text(section, field_required(fields, "name"));
    const char *key = read_text(section, field_optional(fields, "key"));
    int32_t size = (int32_t)optional_integer(fields, "size", 1, MOST_RANKS, UNKNOWN);
    const int64_t *members = read_list(section, LIST_MEMBERS, size);
    uint64_t index = workload->groups.count;
    if (key) {
        bool is_new = false;
        uint64_t job = section->processes && members ? processes_job(section->processes) : 0;
        uint64_t *known = map_insert(section->shared, (Key){job << 32, (uintptr_t)key}, &is_new);
        index = *known = is_new ? index : *known;
    }
    if (index == workload->groups.count)
        VECTOR_PUSH(&workload->groups, (RankGroup){.name = name, .size = UNKNOWN});
    RankGroup *group = &workload->groups.items[index];
    if (group->size == UNKNOWN)
        group->size = size;
    if (size != UNKNOWN && size != group->size)
        fields_fail(fields, NULL, "the group has another size where its 'key' was first used");
    else if (members)
        merge_members(section, group, members);
    read_flags(fields, group_flags, group);
    if (section->processes)
        processes_join(
            section->processes, (int32_t)index,
            (int32_t)optional_integer(fields, "self", 0, (size > 0 ? size : MOST_RANKS) - 1, NONE));
    declare(section, LINE_GROUP, index);
}

/* Totals stop at a limit that leaves room to add up those of all ranks. */
static void add_count(Section *section, const char *key, int64_t *total) {
    const int64_t most = INT64_C(1) << 40;
    int64_t count = optional_integer(section->fields, key, 0, INT64_MAX, 0);
    *total = count < most - *total ? *total + count : most;
}

static void add_calls(Section *section) {
    Workload *workload = section->workload;
    int32_t rank = read_rank(section);
    const char *name = read_text(section, field_required(section->fields, "name"));
    if (!name)
        return;
    bool is_new = false;
    uint64_t *index =
        map_insert(section->shared, (Key){1 + (uint64_t)rank, (uintptr_t)name}, &is_new);
    if (is_new) {
        *index = workload->unmodelled.count;
        VECTOR_PUSH(&workload->unmodelled, (UnmodelledCalls){.rank = rank, .name = name});
        (void)workload_rank(workload, rank);
    }
    add_count(section, "count", &workload->unmodelled.items[*index].count);
    read_flags(section->fields, unmodelled_flags, &workload->unmodelled.items[*index]);
}

static void add_rank(Section *section) {
    int32_t number = read_rank(section);
    RankTrace *rank = workload_rank(section->workload, number);
    read_flags(section->fields, rank_flags, rank);
    const char *host = read_text(section, field_optional(section->fields, "host"));
    if (host)
        rank->host = host;
    add_count(section, "dropped", &rank->dropped);
    int64_t began = NO_TIME;
    read_time(section, field_optional(section->fields, "began"), &began);
    if (began != NO_TIME && (rank->began_ns == NO_TIME || began < rank->began_ns))
        rank->began_ns = began;
    VECTOR_PUSH(&section->ranks, number);
}

static void add_process(Section *section) {
    if (!section->processes) {
        fields_fail(section->fields, NULL, "only a 'local' workload has 'process' lines");
        return;
    }
    add_rank(section);
    processes_read_line(section->processes, section->fields);
}

static void add_counters(Section *section) {
    Fields *fields = section->fields;
    GroupCounters counters = {.rank = read_rank(section)};
    counters.group = (int32_t)read_declared(section, LINE_GROUP, field_required(fields, "group"));
    counters.last_issued = optional_integer(fields, "last_issued", UNKNOWN, INT64_MAX, NONE);
    counters.last_completed = optional_integer(fields, "last_completed", UNKNOWN, INT64_MAX, NONE);
    VECTOR_PUSH(&section->workload->counters, counters);
}

static void add_step(Section *section) {
    TrainingStep step = {.rank = read_rank(section), .span = NO_SPAN};
    step.number = required_integer(section->fields, "number", INT64_MIN, INT64_MAX);
    read_span(section, "span", &step.span);
    VECTOR_PUSH(&section->workload->steps, step);
}

static void add_caveat(Section *section) {
    enum { MOST_CAVEATS = 1 << 12 };
    const char *text = read_text(section, field_required(section->fields, "text"));
    if (section->workload->caveats.count >= MOST_CAVEATS)
        fields_fail(section->fields, NULL, "more than the limit of %d caveats", MOST_CAVEATS);
    else if (text)
        workload_caveat(section->workload, "%s", text);
}

static void add_name(Section *section) {
    declare(section, LINE_NAME,
            (uintptr_t)read_text(section, field_required(section->fields, "text")));
}

static void add_list(Section *section) {
    ListKind kind = required_name(section->fields, "for", &list_kind_names);
    (void)add_items(section, kind, field_required(section->fields, "items"));
}

void section_add_line(Section *section, unsigned kind) {
    static void (*const adders[LINE_WORKLOAD])(Section *) = {
        [LINE_NAME] = add_name,   [LINE_SITE] = add_site,         [LINE_LANE] = add_lane,
        [LINE_GROUP] = add_group, [LINE_LIST] = add_list,         [LINE_RANK] = add_rank,
        [LINE_STEP] = add_step,   [LINE_COUNTERS] = add_counters, [LINE_CAVEAT] = add_caveat,
        [LINE_CALLS] = add_calls, [LINE_PROCESS] = add_process,   [LINE_MODULE] = add_module,
    };
    if (adders[kind])
        adders[kind](section);
    else
        section_add_activity_line(section, kind);
}

void section_free(Section *section) {
    map_free(&section->numbers);
    VECTOR_FREE(&section->ranks);
    for (size_t i = 0; i < LIST_KIND_COUNT; i++)
        VECTOR_FREE(&section->lists[i]);
    VECTOR_FREE(&section->communications);
    VECTOR_FREE(&section->accesses);
    VECTOR_FREE(&section->prerequisites);
    *section = (Section){0};
}
