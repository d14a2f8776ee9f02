#include "traces/import/kineto_ranks.h"

#include "base/sort.h"
#include "traces/import/rank_names.h"

typedef struct Unranked {
    Profile *profile;
    const char *path;
} Unranked;

static int by_path(const void *left, const void *right) {
    return strverscmp(((const Unranked *)left)->path, ((const Unranked *)right)->path);
}

static int by_rank_and_time(const void *left, const void *right) {
    const Profile *a = left, *b = right;
    if (a->rank != b->rank)
        return COMPARE(a->rank, b->rank);
    if (a->span.start_ns != b->span.start_ns)
        return COMPARE(a->span.start_ns, b->span.start_ns);
    return a->event_count != b->event_count ? COMPARE(b->event_count, a->event_count)
                                            : COMPARE(a->file, b->file);
}

static Key process_key(const Profile *profile) {
    return (Key){(uintptr_t)profile->host, (uintptr_t)profile->process};
}

static bool overlap(Span a, Span b) {
    return a.start_ns < b.end_ns && b.start_ns < a.end_ns;
}

/* Ranks in containers can have equal process ids, but they run at the same time. */
static bool is_same_process(const Profile *a, const Profile *b) {
    return key_equal(process_key(a), process_key(b)) &&
           (a->span.start_ns == b->span.start_ns || !overlap(a->span, b->span));
}

/* A bare number in a name may as well be a step or a date. */
static int32_t plain_rank_in(const char *path) {
    int32_t rank = rank_in_path(path);
    for (const char *at = path; rank >= 0 && (at = strcasestr(at, "rank")); at++) {
        const char *digits = at + strlen("rank");
        digits += strspn(digits, "_-=. ");
        if (*digits >= '0' && *digits <= '9' && strtol(digits, NULL, 10) == rank)
            return rank;
    }
    return UNKNOWN;
}

static void guess_ranks(Profiles *profiles, const Capture *capture, Workload *workload) {
    VECTOR(Unranked) unranked = {0};
    Map taken = {0}, latest_of_process = {0};
    for (size_t i = 0; i < profiles->count; i++) {
        Profile *profile = &profiles->items[i];
        const char *path = capture_file_name(capture, profile->file);
        if (profile->rank == UNKNOWN)
            profile->rank = plain_rank_in(path);
        if (profile->rank == UNKNOWN)
            VECTOR_PUSH(&unranked, (Unranked){profile, path});
        else
            map_insert(&taken, key_of_word((uint64_t)profile->rank), NULL);
    }
    VECTOR_SORT(&unranked, by_path);
    int32_t next = 0;
    for (size_t i = 0; i < unranked.count; i++) {
        Profile *profile = unranked.items[i].profile;
        bool is_new = false;
        uint64_t *latest = map_insert(&latest_of_process, process_key(profile), &is_new);
        if (!is_new && is_same_process(unranked.items[*latest].profile, profile)) {
            profile->rank = unranked.items[*latest].profile->rank;
            continue;
        }
        *latest = i;
        while (next < MOST_RANKS - 1 && map_find(&taken, key_of_word((uint64_t)next)))
            next++;
        profile->rank = next;
        map_insert(&taken, key_of_word((uint64_t)next), NULL);
    }
    if (unranked.count && taken.count > 1)
        workload_caveat(
            workload,
            "Files that name no rank were given the free ranks in the order of their names.");
    VECTOR_FREE(&unranked);
    map_free(&taken);
    map_free(&latest_of_process);
}

static bool refuse_two_runs(const Capture *capture, const Profile *a, const Profile *b,
                            const char *evidence, Error *error) {
    error_set(error, "this file and %s are of different runs: %s",
              capture_file_name(capture, a->file), evidence);
    error_remedy(error, "give the files of one run at a time");
    return error_locate(error, capture_file_name(capture, b->file), 0, 0);
}

static bool check_one_run(const Profiles *profiles, const Capture *capture, Error *error) {
    const Profile *sized = NULL;
    for (size_t i = 0; i < profiles->count; i++) {
        const Profile *profile = &profiles->items[i], *before = i ? profile - 1 : NULL;
        if (sized && profile->world_size > 0 && profile->world_size != sized->world_size)
            return refuse_two_runs(capture, sized, profile, "their world sizes differ", error);
        if (profile->world_size > 0)
            sized = profile;
        if (before && before->rank == profile->rank && before->process && profile->process &&
            (before->process != profile->process ||
             (before->host && profile->host && before->host != profile->host)))
            return refuse_two_runs(capture, before, profile, "they show one rank in two processes",
                                   error);
    }
    return true;
}

/* A process has one profiler, so files of one rank that overlap show the same window. */
static void drop_repeats(Profiles *profiles, Capture *capture) {
    size_t kept = 0;
    for (size_t i = 0; i < profiles->count; i++) {
        Profile profile = profiles->items[i], *last = kept ? &profiles->items[kept - 1] : NULL;
        if (!last || last->rank != profile.rank ||
            (span_is_timed(last->span) && last->span.start_ns != profile.span.start_ns &&
             !overlap(last->span, profile.span))) {
            profiles->items[kept++] = profile;
            continue;
        }
        if (profile.event_count > last->event_count) {
            Profile smaller = *last;
            *last = profile;
            profile = smaller;
        }
        capture->files.items[profile.file].skipped =
            pool_format(&capture->pool, "it repeats %s", capture_file_name(capture, last->file));
        profile_free(&profile);
    }
    profiles->count = kept;
}

static void mark_shared_process_ids(Profiles *profiles) {
    Map first_of_process = {0};
    for (size_t i = 0; i < profiles->count; i++) {
        Profile *profile = &profiles->items[i];
        bool is_new = false;
        uint64_t *first =
            map_insert(&first_of_process, key_of_word((uintptr_t)profile->process), &is_new);
        if (is_new)
            *first = i;
        else if (profiles->items[*first].rank != profile->rank)
            profiles->items[*first].shares_process_id = profile->shares_process_id = true;
    }
    map_free(&first_of_process);
}

bool profiles_assign_ranks(Profiles *profiles, Capture *capture, Workload *workload, Error *error) {
    guess_ranks(profiles, capture, workload);
    VECTOR_SORT(profiles, by_rank_and_time);
    if (!check_one_run(profiles, capture, error))
        return false;
    drop_repeats(profiles, capture);
    mark_shared_process_ids(profiles);
    for (size_t i = 0; i < profiles->count; i++) {
        const Profile *profile = &profiles->items[i];
        if (profile->world_size > 0)
            workload_rank(workload, (int32_t)profile->world_size - 1);
        RankTrace *rank = workload_rank(workload, profile->rank);
        if (rank->is_present)
            workload_caveat(workload, "Several profiling windows of a rank were joined. What ran "
                                      "between them is not seen, and counts as time on the host.");
        else
            *rank = (RankTrace){
                .is_present = true, .host = profile->host, .began_ns = profile->began_ns};
        rank->is_cut |= profile->is_cut;
    }
    return true;
}
