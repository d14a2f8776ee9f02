#include "sim/inspect/inspection.h"

#include "base/stopwatch.h"
#include "sim/inspect/ranks.h"
#include "sim/inspect/source_text.h"

Finding *inspection_add(Inspection *inspection, Cause cause, HazardKind kind, bool is_certain) {
    VECTOR_PUSH(inspection->findings, (Finding){.hazard = {.kind = kind},
                                                .cause = cause,
                                                .is_certain = is_certain,
                                                .workload = inspection->workload});
    return VECTOR_LAST(inspection->findings);
}

void inspection_sort_culprits(Inspection *inspection, size_t first) {
    for (size_t i = first; i < inspection->findings->count; i++)
        ranks_sort(&inspection->findings->items[i].hazard.culprit_ranks);
}

bool inspection_is_out_of_time(Inspection *inspection) {
    if (inspection->deadline_s > 0 && seconds_now() > inspection->deadline_s)
        inspection->ran_out_of_time = true;
    return inspection->ran_out_of_time;
}

Key site_key(const Activity *activity) {
    const SourceLine *site = activity->site;
    const char *place = !site ? NULL : site->file ? site->file : site->function;
    if (!place)
        return key_of_word((uintptr_t)activity->name);
    return key_of_word(key_of_bytes(place, strlen(place)).low + (uint64_t)site->line);
}

static const char *agent_of(const Inspection *inspection, const Activity *activity) {
    const Workload *workload = inspection->workload;
    Pool *pool = &inspection->report->pool;
    if (activity->stream >= 0 && (workload->traits & TRAIT_STREAMS))
        return pool_format(pool, "rank %d (stream %s)", activity->rank,
                           workload->lanes.items[activity->stream].name);
    return pool_format(pool, "rank %d", activity->rank);
}

static SourceLine line_of(const Inspection *inspection, const Activity *activity) {
    Pool *pool = &inspection->report->pool;
    const SourceLine *site = activity->site;
    if (site && (site->file || site->function))
        return (SourceLine){pool_copy(pool, site->file), pool_copy(pool, site->function),
                            site->line};
    const char *file = capture_file_name(inspection->capture, activity->file);
    return (SourceLine){.file = pool_copy(pool, file), .line = activity->line};
}

Moment inspection_moment(const Inspection *inspection, uint32_t activity, const char *format, ...) {
    const Activity *it = &inspection->workload->activities.items[activity];
    Text action = {0};
    va_list arguments;
    va_start(arguments, format);
    text_append_list(&action, format, arguments);
    va_end(arguments);
    bool has_source = it->site && inspection->workload->format == FORMAT_RECORDING;
    return (Moment){.rank = it->rank,
                    .activity = it,
                    .agent = agent_of(inspection, it),
                    .action = pool_take(&inspection->report->pool, &action),
                    .line = line_of(inspection, it),
                    .code = has_source ? source_text(&inspection->report->pool, *it->site) : NULL};
}
