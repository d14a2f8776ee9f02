/* Whose dump a file is. It does not say so itself. */
#include "traces/import/flight_dump.h"
#include "traces/import/rank_names.h"

static const char naming_remedy[] = "put the global rank in the name, as in flight.rank3.pickle";

/* The ranks that are in all of the dump's groups. False if no group lists any. */
static bool find_common_members(const FlightJob *job, const FlightDump *dump, ListedRanks *common) {
    bool is_first = true;
    for (size_t i = 0; i < dump->listings.count; i++) {
        const GroupListing *listing = &dump->listings.items[i];
        if (!listing->size)
            continue;
        for (int32_t j = 0; is_first && j < listing->size; j++)
            VECTOR_PUSH(common, listing->members[j]);
        is_first = false;
        size_t kept = 0;
        for (size_t j = 0; j < common->count; j++)
            if (flight_local_rank(job, listing, common->items[j]) != NONE)
                common->items[kept++] = common->items[j];
        common->count = kept;
    }
    return !is_first;
}

/* The only one, or UNKNOWN. */
static int32_t common_member(const FlightJob *job, const FlightDump *dump) {
    ListedRanks common = {0};
    find_common_members(job, dump, &common);
    int32_t rank = common.count == 1 ? common.items[0] : UNKNOWN;
    VECTOR_FREE(&common);
    return rank;
}

/* A send or receive names its own rank within the group. */
static int32_t deduce_rank(const FlightJob *job, const FlightDump *dump) {
    for (size_t i = 0; i < dump->entries.count; i++) {
        const FlightEntry *entry = &dump->entries.items[i];
        const GroupListing *listing = flight_listing(dump, entry->group_name);
        if (listing && entry->own_rank >= 0 && entry->own_rank < listing->size)
            return listing->members[entry->own_rank];
    }
    return common_member(job, dump);
}

/* A group that the dump's writer must be in, and that this rank is not in; or null. */
static const GroupListing *group_without(FlightJob *job, const FlightDump *dump, int32_t rank) {
    const GroupListing *listing = flight_listing(dump, flight_id_name(job, 0));
    for (size_t i = 0;; i++) {
        if (listing && listing->size && flight_local_rank(job, listing, rank) == NONE)
            return listing;
        if (i == dump->entries.count)
            return NULL;
        listing = flight_listing(dump, dump->entries.items[i].group_name);
    }
}

bool flight_find_rank(FlightJob *job, FlightDump *dump, const char *path, Error *error) {
    int32_t named = rank_in_path(path);
    const GroupListing *excluding = named == UNKNOWN ? NULL : group_without(job, dump, named);
    dump->rank = named != UNKNOWN && !excluding ? named : deduce_rank(job, dump);
    if (dump->rank != UNKNOWN && excluding)
        capture_warn(job->capture, "%s: read as rank %d, which its content shows, not as rank %d",
                     path, dump->rank, named);
    if (dump->rank != UNKNOWN || !excluding)
        return true;
    error_set(error, "the file's name says rank %d, but that is no member of its group %s", named,
              excluding->name);
    return error_remedy(error, "%s", naming_remedy);
}

/* The JSON and the pickle of one process end alike. Only for a dump with entries. */
static Key key_of_process(const FlightDump *dump) {
    const FlightEntry *last = VECTOR_LAST(&dump->entries);
    return key_add((Key){(uint64_t)last->record, (uint64_t)last->created_ns},
                   key_of_word(last->created_ns == NO_TIME ? (uint64_t)dump->file + 1 : 0));
}

static Key key_of_place(const FlightDump *dump, int32_t rank) {
    return (Key){(uint64_t)rank, flight_is_on_gloo(dump)};
}

/* The lowest that is in all of the dump's groups, or UNKNOWN. Ranks below `*next` are taken. */
static int32_t free_rank(const FlightJob *job, const FlightDump *dump, const Map *taken,
                         int32_t *next) {
    ListedRanks common = {0};
    int32_t rank = UNKNOWN;
    if (!find_common_members(job, dump, &common)) {
        while (map_find(taken, key_of_place(dump, *next)))
            ++*next;
        rank = *next < MOST_RANKS ? *next : UNKNOWN;
    }
    for (size_t i = 0; i < common.count && rank == UNKNOWN; i++)
        if (!map_find(taken, key_of_place(dump, common.items[i])))
            rank = common.items[i];
    VECTOR_FREE(&common);
    return rank;
}

static void take_rank(const FlightDump *dump, Map *taken, Map *processes) {
    (void)map_insert(taken, key_of_place(dump, dump->rank), NULL);
    if (dump->entries.count)
        *map_insert(processes, key_of_process(dump), NULL) = (uint64_t)dump->rank;
}

bool flight_guess_ranks(FlightJob *job, Error *error) {
    Map taken = {0}, processes = {0};
    for (size_t i = 0; i < job->dumps.count; i++)
        if (job->dumps.items[i].rank != UNKNOWN)
            take_rank(&job->dumps.items[i], &taken, &processes);
    int32_t next[2] = {0};
    const char *unplaced = NULL;
    for (size_t i = 0; i < job->dumps.count && !unplaced; i++) {
        FlightDump *dump = &job->dumps.items[i];
        if (dump->rank != UNKNOWN)
            continue;
        const char *path = capture_file_name(job->capture, dump->file);
        /* An empty dump could stand in for a missing file, and get that rank blamed. */
        const uint64_t *twin = NULL;
        if (dump->entries.count) {
            twin = map_find(&processes, key_of_process(dump));
            dump->rank = twin ? (int32_t)*twin
                              : free_rank(job, dump, &taken, &next[flight_is_on_gloo(dump)]);
        }
        if (dump->rank == UNKNOWN) {
            unplaced = path;
        } else if (!twin) {
            capture_warn(job->capture,
                         "%s has no rank in its name, and was taken for rank %d; the job may "
                         "number it differently",
                         path, dump->rank);
            take_rank(dump, &taken, &processes);
        }
    }
    map_free(&taken);
    map_free(&processes);
    if (!unplaced)
        return true;
    error_set(error, "a flight recorder dump has its rank only in its name, and this has none");
    error_remedy(error, "%s", naming_remedy);
    return error_locate(error, unplaced, 0, 0);
}
