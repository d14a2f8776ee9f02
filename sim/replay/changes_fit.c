#include "sim/replay/changes_fit.h"

#include "base/suggest.h"
#include "sim/replay/changes.h"
#include "sim/replay/priced.h"

#include <string.h>

static bool rank_delays_fit(const Structure *structure, const WhatIf *what_if, Error *error) {
    const Workload *workload = structure->workload;
    for (size_t delay = 0; delay < what_if->delays.count; delay++) {
        int32_t rank = what_if->delays.items[delay].rank;
        bool communicates = false;
        for (size_t i = 0; i < workload->communications.count && !communicates; i++)
            communicates =
                part_activity(structure, &workload->communications.items[i])->rank == rank;
        if (!communicates) {
            error_set(error, "the trace has no collective or message of rank %d to delay", rank);
            return error_remedy(error, "name a rank that the report lists without --what-if");
        }
    }
    return true;
}

/* `name` may be null, and `rank` EVERY_RANK. */
static bool has_compute(const Structure *structure, const char *name, int32_t rank) {
    const Workload *workload = structure->workload;
    for (uint32_t i = 0; i < workload->activities.count; i++) {
        const Activity *activity = &workload->activities.items[i];
        if (activity_computes(structure, i) && (rank == EVERY_RANK || rank == activity->rank) &&
            (!name || activity_is_named(activity, name)))
            return true;
    }
    return false;
}

static bool has_run(const Workload *workload, const CodeDelay *delay) {
    for (size_t i = 0; i < workload->activities.count; i++)
        if (activity_is_delayed(&workload->activities.items[i], delay))
            return true;
    return false;
}

static bool ask_for_name(Error *error) {
    return error_remedy(error, "give a part of a kernel's name; without --what-if, the report "
                               "lists those on the critical path");
}

static bool code_delays_fit(const Workload *workload, const WhatIf *what_if, Error *error) {
    for (size_t i = 0; i < what_if->code_delays.count; i++) {
        const CodeDelay *delay = &what_if->code_delays.items[i];
        if (delay->line) {
            error_set(error, "a job's traces cannot be delayed at a line, as in '%s:%d'",
                      delay->name, delay->line);
            return error_remedy(error, "write delay=RANK:20ms or delay=KERNEL:20ms");
        }
        if (!has_run(workload, delay)) {
            error_set(error, "the trace has no kernel to delay with '%s' in its name%s",
                      delay->name, delay->rank == EVERY_RANK ? "" : " on that rank");
            return ask_for_name(error);
        }
    }
    return true;
}

static bool speeds_fit(const Structure *structure, const WhatIf *what_if, Error *error) {
    if (what_if->jitter > 0 && !has_compute(structure, NULL, EVERY_RANK)) {
        error_set(error, "the trace shows no compute for the what-if 'jitter' to change");
        return error_remedy(error, "give a profiler's traces, which have the kernels' times");
    }
    for (size_t i = 0; i < what_if->rank_speeds.count; i++) {
        int32_t rank = what_if->rank_speeds.items[i].rank;
        if (!has_compute(structure, NULL, rank)) {
            error_set(error, "the trace shows no compute of rank %d to change", rank);
            return error_remedy(error, "name a rank whose compute the report lists without "
                                       "--what-if");
        }
    }
    for (size_t i = 0; i < what_if->kernels.count; i++) {
        const char *name = what_if->kernels.items[i].name;
        if (has_compute(structure, name, EVERY_RANK))
            continue;
        error_set(error, "the trace has no kernel that computes with '%s' in its name", name);
        if (has_run(structure->workload, &(CodeDelay){.name = name, .rank = EVERY_RANK}))
            return error_remedy(error, "for one that communicates, change bandwidth or latency");
        return ask_for_name(error);
    }
    return true;
}

static bool is_member(const Structure *structure, int32_t rank) {
    Members members = {0};
    bool is_found = false;
    for (size_t i = 0; i < structure->meetings->all.count && !is_found; i++) {
        members_find(&members, structure, &structure->meetings->all.items[i]);
        is_found = (size_t)rank < members.is_listed.count && members.is_listed.items[rank];
    }
    members_free(&members);
    return is_found;
}

static bool has_sizes(const Structure *structure) {
    for (size_t i = 0; i < structure->meetings->all.count; i++)
        if (priced_knows_sizes(structure, &structure->meetings->all.items[i]))
            return true;
    return false;
}

static bool algorithm_fits(const Structure *structure, Algorithm algorithm, Error *error) {
    bool has_collective = false;
    for (size_t i = 0; i < structure->meetings->all.count; i++) {
        const Meeting *meeting = &structure->meetings->all.items[i];
        CommunicationKind kind = meeting_part(structure, meeting, 0)->kind;
        if (communication_is_message(kind) || !priced_knows_sizes(structure, meeting))
            continue;
        if (algorithm == ALGORITHM_AUTO ||
            nearest_algorithm(priced_kind(kind), algorithm) == algorithm)
            return true;
        has_collective = true;
    }
    if (!has_collective)
        return error_set(error, "the trace has no collective with a size, so no algorithm applies");
    error_set(error,
              "the trace has no collective with a size that the algorithm '%s' can carry out",
              name_of(&algorithm_names, algorithm));
    return error_remedy(error, algorithm_remedy(algorithm));
}

static bool network_changes_fit(const Structure *structure, const WhatIf *what_if, Error *error) {
    bool is_priced = what_if->platform || changes_need_platform(what_if);
    bool changes_network = is_priced || what_if->links.count || what_if->latency_factor > 0 ||
                           what_if->added_latency_s > 0;
    if (changes_network && structure->meetings->all.count == 0)
        return error_set(error, "the trace has no collective or message, so the network cannot "
                                "change it");
    if (is_priced && !has_sizes(structure)) {
        error_set(error, "the trace has no sizes of transfers, so no platform can time them");
        return error_remedy(error, "bandwidth=FACTOR and latency=FACTOR need no sizes");
    }
    if (what_if->sets_algorithm && !algorithm_fits(structure, what_if->algorithm, error))
        return false;
    for (size_t i = 0; i < what_if->links.count; i++) {
        int32_t rank = what_if->links.items[i].rank;
        if (rank >= 0 && !is_member(structure, rank))
            return error_set(error, "no transfer of the trace uses the links of rank %d", rank);
    }
    return true;
}

static bool settings_fit(const WhatIf *what_if, Error *error) {
    for (size_t i = 0; i < what_if->settings.count; i++) {
        const char *key = what_if->settings.items[i].key;
        if (strncmp(key, "costs.", strlen("costs.")) == 0 ||
            strncmp(key, "pcie.", strlen("pcie.")) == 0 ||
            names_alike(key, "nic.loopback_latency")) {
            error_set(error, "platform.%s times a protocol's steps, and not a job's traces", key);
            return error_remedy(error, "host calls and copies keep their recorded times; "
                                       "delay=KERNEL:5us makes a kernel start late");
        }
    }
    return true;
}

void changes_note_idle(const Structure *structure, const WhatIf *what_if, Report *report) {
    if (what_if->compute_factor > 0 && !has_compute(structure, NULL, EVERY_RANK))
        report_note(report, "compute changes nothing: the trace shows none");
    if (what_if->bandwidth_factor > 0 && structure->meetings->all.count == 0)
        report_note(report, "bandwidth changes nothing: the trace has no collective or message");
}

bool changes_fit(const Structure *structure, const WhatIf *what_if, Error *error) {
    return settings_fit(what_if, error) && rank_delays_fit(structure, what_if, error) &&
           what_if_fits_ranks(what_if, (int32_t)structure->workload->ranks.count, error) &&
           code_delays_fit(structure->workload, what_if, error) &&
           speeds_fit(structure, what_if, error) && network_changes_fit(structure, what_if, error);
}
