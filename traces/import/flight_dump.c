/* From one dump's plain data to its entries, groups and counters. */
#include "traces/import/flight_dump.h"

#include "traces/import/rank_names.h"

#include <math.h>
#include <stdio.h>

enum { LONGEST_NAME = 1024, ASSUMED_ELEMENT_BYTES = 4 };
/* Sums of sizes cannot overflow below this. */
#define MOST_BYTES (INT64_C(1) << 56)

typedef struct DumpReader {
    FlightJob *job;
    ValueTree *tree;
    FlightDump *dump;
} DumpReader;

static const char *intern(DumpReader *reader, const char *string) {
    return workload_intern(&reader->job->workload, string, strnlen(string, LONGEST_NAME));
}

const char *flight_id_name(FlightJob *job, int64_t number) {
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%lld", (long long)number);
    return workload_intern(&job->workload, digits, (size_t)length);
}

/* Of a string or an integer; else null. */
static const char *name_in(DumpReader *reader, ValueId id) {
    const Value *value = value_at(reader->tree, id);
    if (value->kind == VALUE_INTEGER)
        return flight_id_name(reader->job, value->integer);
    const char *string = value_string(reader->tree, id);
    return string ? intern(reader, string) : NULL;
}

static int64_t count_in(ValueTree *tree, ValueId dictionary, const char *key, int64_t otherwise) {
    int64_t count = value_integer(tree, value_find(tree, dictionary, key), otherwise);
    return count >= 0 && count < LATEST_TIME ? count : otherwise;
}

static int64_t shape_bytes(ValueTree *tree, ValueId shape, int64_t bytes) {
    if (value_at(tree, shape)->kind != VALUE_LIST)
        return UNKNOWN;
    for (size_t i = 0; i < value_count(tree, shape, VALUE_LIST); i++) {
        int64_t extent = value_integer(tree, value_item(tree, shape, i), UNKNOWN);
        if (extent < 0 || __builtin_mul_overflow(bytes, extent, &bytes) || bytes > MOST_BYTES)
            return UNKNOWN;
    }
    return bytes;
}

static Tensors read_tensors(DumpReader *reader, ValueId shapes, ValueId types) {
    ValueTree *tree = reader->tree;
    Tensors tensors = {.count = value_count(tree, shapes, VALUE_LIST)};
    int64_t first_bytes = 0;
    for (size_t i = 0; i < tensors.count; i++) {
        const char *spelling = value_string(tree, value_item(tree, types, i));
        ElementType type = element_type_named(spelling ? spelling : "");
        int64_t bytes = shape_bytes(tree, value_item(tree, shapes, i),
                                    type.bytes ? type.bytes : ASSUMED_ELEMENT_BYTES);
        if (bytes == UNKNOWN || tensors.bytes > MOST_BYTES)
            return (Tensors){.bytes = UNKNOWN};
        reader->dump->lacks_types |= bytes && !type.bytes;
        const char *name = spelling ? intern(reader, type.name ? type.name : spelling) : NULL;
        first_bytes = i ? first_bytes : bytes;
        tensors.type = !i || tensors.type == name ? name : NULL;
        tensors.is_uneven |= bytes != first_bytes;
        tensors.bytes += bytes;
    }
    return tensors.count ? tensors : (Tensors){.bytes = UNKNOWN};
}

static bool is_application(const char *file) {
    bool is_torch = strstr(file, "/torch/") || !strncmp(file, "torch/", strlen("torch/"));
    bool is_standard_library = strstr(file, "/lib/python3") && !strstr(file, "-packages/");
    return strstr(file, ".py") && !is_torch && !is_standard_library;
}

/* Frames are listed from the inside out. Those of C++ come first, if they were asked for. */
static const SourceLine *read_site(DumpReader *reader, ValueId frames) {
    ValueTree *tree = reader->tree;
    for (size_t i = 0; i < value_count(tree, frames, VALUE_LIST); i++) {
        ValueId frame = value_item(tree, frames, i);
        const char *file = value_string(tree, value_find(tree, frame, "filename"));
        if (!file || !is_application(file))
            continue;
        int64_t line = count_in(tree, frame, "line", 0);
        SourceLine site = {intern(reader, file), name_in(reader, value_find(tree, frame, "name")),
                           line < INT32_MAX ? (int)line : 0};
        const uintptr_t parts[] = {(uintptr_t)site.file, (uintptr_t)site.function, (uintptr_t)line};
        uint64_t *known = map_insert(&reader->job->sites, key_of_bytes(parts, sizeof parts), NULL);
        if (!*known) {
            SourceLine *kept = pool_allocate(&reader->job->workload.pool, 1, sizeof site);
            *kept = site;
            *known = (uintptr_t)kept;
        }
        return (const SourceLine *)(uintptr_t)*known;
    }
    return NULL;
}

/* "nccl:all_reduce", "nccl:send 0->1", "nccl:recv 1<-0". */
static void read_operation(FlightEntry *entry) {
    const char *colon = strchr(entry->name, ':');
    const char *operation = colon ? colon + 1 : entry->name;
    entry->kind = communication_kind_of(operation);
    entry->ends_batch = !strcmp(operation, "coalesced") ||
                        (strstr(operation, "_coalesced") && *operation >= 'A' && *operation <= 'Z');
    entry->own_rank = entry->peer = UNKNOWN;
    const char *space = strchr(operation, ' ');
    if (!communication_is_message(entry->kind) || !space)
        return;
    char *arrow = NULL;
    long own = strtol(space, &arrow, 10);
    if (arrow == space || (strncmp(arrow, "->", 2) != 0 && strncmp(arrow, "<-", 2) != 0))
        return;
    char *end = NULL;
    long peer = strtol(arrow + 2, &end, 10);
    if (end > arrow + 2 && own >= 0 && own < MOST_RANKS && peer >= 0 && peer < MOST_RANKS) {
        entry->own_rank = (int32_t)own;
        entry->peer = (int32_t)peer;
    }
}

static int64_t read_duration(ValueTree *tree, ValueId id) {
    const Value *value = value_at(tree, id);
    double ms = value->kind == VALUE_REAL ? value->real : (double)value_integer(tree, id, -1);
    return ms >= 0 && ms < 1e12 ? llround(ms * 1e6) : NO_TIME;
}

/* Returns what is wrong with the entry, or null. */
static const char *read_entry(DumpReader *reader, ValueId id, FlightEntry *entry) {
    ValueTree *tree = reader->tree;
    const char *state = value_string(tree, value_find(tree, id, "state"));
    const char *name = name_in(reader, value_find(tree, id, "profiling_name"));
    ValueId group = value_find(tree, id, "process_group");
    int64_t shared_sequence = count_in(tree, id, "seq_id", UNKNOWN);
    int64_t created_ns = count_in(tree, id, "time_created_ns", 0);
    *entry = (FlightEntry){
        .record = count_in(tree, id, "record_id", UNKNOWN),
        .pg_id = count_in(tree, id, "pg_id", UNKNOWN),
        .sequence = count_in(tree, id, "collective_seq_id", shared_sequence),
        .message_sequence = count_in(tree, id, "p2p_seq_id", UNKNOWN),
        .created_ns = created_ns ? created_ns : NO_TIME,
        .duration_ns = read_duration(tree, value_find(tree, id, "duration_ms")),
        .name = name ? name : intern(reader, "collective"),
        .group_name = name_in(
            reader, value_count(tree, group, VALUE_LIST) ? value_item(tree, group, 0) : group),
        .thread = name_in(reader, value_find(tree, id, "thread_id")),
        .site = read_site(reader, value_find(tree, id, "frames")),
        .inputs = read_tensors(reader, value_find(tree, id, "input_sizes"),
                               value_find(tree, id, "input_dtypes")),
        .outputs = read_tensors(reader, value_find(tree, id, "output_sizes"),
                                value_find(tree, id, "output_dtypes")),
        .is_retired = count_in(tree, id, "retired", 0),
        .shares_sequence = shared_sequence != UNKNOWN,
    };
    read_operation(entry);
    if (entry->kind == COMMUNICATION_OTHER && count_in(tree, id, "is_p2p", 0))
        entry->kind = COMMUNICATION_EXCHANGE;
    if (value_at(tree, id)->kind != VALUE_DICTIONARY)
        return "is not a dictionary";
    if (!entry->group_name && entry->pg_id == UNKNOWN)
        return "has neither a process_group nor a pg_id";
    if (state && !strcmp(state, "scheduled"))
        entry->completion = COMPLETION_PENDING;
    else if (state && !strcmp(state, "started"))
        entry->completion = COMPLETION_STARTED;
    else if (!state || strcmp(state, "completed") != 0)
        return "has no state that is scheduled, started or completed";
    return NULL;
}

/* The oldest dumps are the list of entries alone. */
static ValueId entries_in(ValueTree *tree) {
    bool is_list = value_at(tree, tree->root)->kind == VALUE_LIST;
    return is_list ? tree->root : value_find(tree, tree->root, "entries");
}

static bool are_of_one_batch(const FlightEntry *member, const FlightEntry *next) {
    if (member->ends_batch || member->sequence != next->sequence)
        return false;
    /* Only the closing entry is watched, so a member shows no progress. */
    bool is_idle = member->completion == COMPLETION_PENDING && !member->is_retired;
    bool is_numbered_alike = member->message_sequence == next->message_sequence;
    if (next->ends_batch)
        return is_idle || is_numbered_alike;
    bool is_message = communication_is_message(member->kind);
    if (!is_idle || !is_numbered_alike || is_message != communication_is_message(next->kind))
        return false;
    return next->is_closed || (is_message ? member->message_sequence : member->sequence) > 0;
}

/* Other threads' entries, for other groups, may lie between those of a batch. */
static void link_batches(FlightDump *dump) {
    Map following = {0};
    for (size_t i = dump->entries.count; i-- > 0;) {
        FlightEntry *entry = &dump->entries.items[i];
        Key group = {(uintptr_t)entry->group_name, (uint64_t)entry->pg_id};
        uint64_t *index = map_insert(&following, group, NULL);
        FlightEntry *next = &dump->entries.items[*index];
        entry->is_closed = entry->ends_batch;
        if (*index && are_of_one_batch(entry, next)) {
            entry->next = next;
            entry->is_closed = next->is_closed;
            next->is_follower = true;
        }
        *index = i;
    }
    map_free(&following);
}

static bool read_entries(DumpReader *reader, Error *error) {
    ValueTree *tree = reader->tree;
    FlightDump *dump = reader->dump;
    ValueId entries = entries_in(tree);
    if (entries && value_at(tree, entries)->kind != VALUE_LIST)
        return error_set(error, "the dump's entries are not a list");
    size_t count = value_count(tree, entries, VALUE_LIST);
    for (size_t i = 0; i < count; i++) {
        ValueId id = value_item(tree, entries, i);
        FlightEntry entry;
        const char *fault = read_entry(reader, id, &entry);
        bool is_at_cut = value_at(tree, entries)->is_cut && i + 1 == count;
        if (tree->budget < 0 || value_at(tree, id)->is_cut || (fault && is_at_cut))
            break;
        if (fault)
            return error_set(error, "entry %zu of the dump %s", i + 1, fault);
        int64_t previous = i ? VECTOR_LAST(&dump->entries)->record : UNKNOWN;
        dump->has_gaps |= previous != UNKNOWN && entry.record != previous + 1;
        VECTOR_PUSH(&dump->entries, entry);
    }
    link_batches(dump);
    if (dump->entries.count) {
        const char *name = dump->entries.items[0].name, *colon = strchr(name, ':');
        dump->backend =
            workload_intern(&reader->job->workload, name, colon ? (size_t)(colon - name) : 0);
    }
    return true;
}

static Key membership_key(const int32_t *members, int32_t rank) {
    return (Key){(uintptr_t)members, (uint64_t)rank};
}

/* Every dump lists the whole job, so each distinct list is kept once. */
static bool keep_members(FlightJob *job, const ListedRanks *ranks, GroupListing *listing) {
    size_t size = ranks->count * sizeof *ranks->items;
    if (!size)
        return true;
    uint64_t *known = map_insert(&job->member_lists, key_of_bytes(ranks->items, size), NULL);
    if (!*known) {
        int32_t *members = memcpy(pool_allocate(&job->workload.pool, size, 1), ranks->items, size);
        for (size_t i = 0; i < ranks->count; i++) {
            bool is_new = false;
            *map_insert(&job->memberships, membership_key(members, members[i]), &is_new) = i;
            if (!is_new)
                return false;
        }
        *known = (uintptr_t)members;
    }
    listing->members = (const int32_t *)(uintptr_t)*known;
    listing->size = (int32_t)ranks->count;
    return true;
}

static bool read_members(DumpReader *reader, ValueId id, GroupListing *listing) {
    ValueTree *tree = reader->tree;
    ListedRanks ranks = {0};
    const char *printed = value_string(tree, id);
    bool is_good = !printed || rank_list_parse(printed, &ranks);
    for (size_t i = 0; is_good && i < value_count(tree, id, VALUE_LIST); i++) {
        int64_t rank = value_integer(tree, value_item(tree, id, i), UNKNOWN);
        is_good = rank >= 0 && rank < MOST_RANKS;
        VECTOR_PUSH(&ranks, (int32_t)rank);
    }
    is_good = is_good && keep_members(reader->job, &ranks, listing);
    VECTOR_FREE(&ranks);
    return is_good;
}

static bool read_listings(DumpReader *reader, Error *error) {
    ValueTree *tree = reader->tree;
    FlightDump *dump = reader->dump;
    ValueId config = value_find(tree, tree->root, "pg_config");
    for (size_t i = 0; i < value_count(tree, config, VALUE_DICTIONARY); i++) {
        ValueId item = value_item(tree, config, 2 * i + 1);
        ValueId ranks = value_find(tree, item, "ranks");
        GroupListing listing = {.name = name_in(reader, value_item(tree, config, 2 * i)),
                                .description = name_in(reader, value_find(tree, item, "desc"))};
        if (!listing.name || value_at(tree, item)->is_cut)
            continue;
        if (!read_members(reader, ranks ? ranks : item, &listing) && tree->budget >= 0)
            return error_set(error, "in pg_config, group %s has no list of distinct ranks below %d",
                             listing.name, MOST_RANKS);
        *map_insert(&dump->listing_numbers, key_of_word((uintptr_t)listing.name), NULL) =
            dump->listings.count;
        VECTOR_PUSH(&dump->listings, listing);
    }
    return true;
}

static void read_statuses(ValueTree *tree, FlightDump *dump) {
    ValueId all = value_find(tree, tree->root, "pg_status");
    dump->has_statuses = all && !value_at(tree, all)->is_cut;
    for (size_t i = 0; i < value_count(tree, all, VALUE_DICTIONARY); i++) {
        ValueId item = value_item(tree, all, 2 * i + 1);
        GroupStatus status = {value_integer(tree, value_item(tree, all, 2 * i), UNKNOWN),
                              count_in(tree, item, "last_enqueued_collective", NONE),
                              count_in(tree, item, "last_completed_collective", NONE)};
        if (status.pg_id < 0 || !value_count(tree, item, VALUE_DICTIONARY) ||
            value_at(tree, item)->is_cut)
            continue;
        *map_insert(&dump->status_numbers, key_of_word((uint64_t)status.pg_id), NULL) =
            dump->statuses.count;
        VECTOR_PUSH(&dump->statuses, status);
    }
}

bool flight_is_dump(ValueTree *tree) {
    ValueId first = value_item(tree, entries_in(tree), 0);
    return value_find(tree, tree->root, "pg_config") || value_find(tree, tree->root, "pg_status") ||
           value_find(tree, first, "record_id") || value_find(tree, first, "profiling_name") ||
           (entries_in(tree) && !first && value_find(tree, tree->root, "version"));
}

bool flight_read_dump(FlightJob *job, ValueTree *tree, FlightDump *dump, Error *error) {
    DumpReader reader = {job, tree, dump};
    if (!read_entries(&reader, error) || !read_listings(&reader, error))
        return false;
    read_statuses(tree, dump);
    return tree->budget >= 0 ||
           error_set(error, "the pickle uses its values over and over, far more than a dump does");
}

void flight_free_dump(FlightDump *dump) {
    VECTOR_FREE(&dump->entries);
    VECTOR_FREE(&dump->listings);
    VECTOR_FREE(&dump->statuses);
    map_free(&dump->listing_numbers);
    map_free(&dump->status_numbers);
}

const GroupListing *flight_listing(const FlightDump *dump, const char *name) {
    const uint64_t *number = map_find(&dump->listing_numbers, key_of_word((uintptr_t)name));
    return number ? &dump->listings.items[*number] : NULL;
}

int32_t flight_local_rank(const FlightJob *job, const GroupListing *listing, int32_t rank) {
    const uint64_t *local = map_find(&job->memberships, membership_key(listing->members, rank));
    return local ? (int32_t)*local : NONE;
}

const GroupStatus *flight_status(const FlightDump *dump, int64_t pg_id) {
    const uint64_t *number = map_find(&dump->status_numbers, key_of_word((uint64_t)pg_id));
    return number ? &dump->statuses.items[*number] : NULL;
}
