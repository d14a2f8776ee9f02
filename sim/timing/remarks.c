#include "sim/timing/remarks.h"

#include "base/suggest.h"
#include "base/units.h"
#include "sim/timing/link_changes.h"

#include <stdarg.h>
#include <string.h>

/* A job with many groups could otherwise fill the report. */
enum { MOST_ESTIMATES = 4 };

PRINTF_LIKE(2, 3) static void remark(Remarks *remarks, const char *format, ...) {
    Text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_append_list(&text, format, arguments);
    va_end(arguments);
    bool is_new = true;
    for (size_t i = 0; i < remarks->lines.count; i++)
        is_new = is_new && strcmp(remarks->lines.items[i], text_string(&text)) != 0;
    if (is_new)
        VECTOR_PUSH(&remarks->lines, pool_take(&remarks->pool, &text));
    text_free(&text);
}

static bool is_in(const char *section, const char *key) {
    return strncmp(key, section, strlen(section)) == 0;
}

/* Why the key has nothing to act on; null if it has. */
static const char *why_idle(const Topology *topology, const char *key) {
    if (is_in("nvlink.", key))
        return topology->has_used_nvlink ? NULL : "no traffic uses NVLink";
    bool is_of_nic = is_in("nic.", key) && !names_alike(key, "nic.loopback_latency");
    if ((is_of_nic || is_in("network.", key)) && !topology->has_used_nics)
        return "no traffic uses the NICs";
    bool is_of_spine =
        names_alike(key, "network.oversubscription") || names_alike(key, "network.spine_latency");
    return is_of_spine && !topology->has_used_spine
               ? "all traffic stays within its leaf (see network.nodes_per_leaf)"
               : NULL;
}

static void remark_on_key(Remarks *remarks, const Topology *topology, const char *key) {
    const char *reason = why_idle(topology, key);
    if (reason)
        remark(remarks, "%s changes nothing: %s", key, reason);
}

void remark_on_idle_changes(Remarks *remarks, const Topology *topology, const WhatIf *what_if) {
    bool changes_all = what_if->bandwidth_factor > 0 || what_if->latency_factor > 0 ||
                       what_if->added_latency_s > 0;
    if (changes_all && !topology->has_used_nics && !topology->has_used_nvlink)
        remark(remarks, "the what-if on the network changes nothing: no traffic uses it");
    for (size_t i = 0; i < what_if->links.count; i++)
        if (!link_change_was_met(topology, i))
            remark(remarks, "link=%s changes nothing: no traffic crosses it",
                   what_if->links.items[i].name);
    for (size_t i = 0; i < what_if->settings.count; i++)
        remark_on_key(remarks, topology, what_if->settings.items[i].key);
    /* A file that sets only this inherits leaves that hold hundreds of GPUs. */
    if (topology->platform->network.oversubscription > 1 && topology->has_used_nics)
        remark_on_key(remarks, topology, "network.oversubscription");
}

static void remark_on_table(Remarks *remarks, const Collective *collective,
                            const CollectiveCost *cost, const char *kind) {
    const CollectiveTimes *times = cost->measured;
    if (!collective_times_reach(times, collective->bytes)) {
        Text limit = {0};
        format_bytes(&limit, times->up_to_bytes);
        remark(remarks, "%s on %d GPUs was measured only up to %s; larger sizes are a guess", kind,
               times->gpus, text_string(&limit));
        text_free(&limit);
    } else if (times->ignores_algorithm || (times->ignores_nics && cost->plan.nodes > 1) ||
               (times->ignores_nvlink && cost->plan.nodes < collective->count)) {
        remark(remarks,
               "%s on %d GPUs keeps its measured time, whatever links or algorithm a later file "
               "sets; move those from that file to --what-if platform.KEY=VALUE",
               kind, times->gpus);
    }
}

void remark_on_estimate(Remarks *remarks, const Platform *platform, const Collective *collective,
                        const CollectiveCost *cost) {
    if (!platform->collectives.count || collective->count <= 1 ||
        remarks->lines.count >= MOST_ESTIMATES)
        return;
    const char *kind = name_of(&collective_kind_names, collective->kind);
    if (cost->measured)
        remark_on_table(remarks, collective, cost, kind);
    else if (cost->borrowed)
        remark(remarks,
               "%s on %d GPUs in %d node%s was not measured, and is estimated from that on %d GPUs",
               kind, collective->count, cost->plan.nodes, cost->plan.nodes == 1 ? "" : "s",
               cost->borrowed->gpus);
    else
        remark(remarks, "%s was not measured, and is estimated from the links alone", kind);
}

void remarks_free(Remarks *remarks) {
    VECTOR_FREE(&remarks->lines);
    pool_free(&remarks->pool);
}
