/* A what-if in words, as it was understood. */
#include "sim/timing/what_if.h"

#include "base/units.h"

#include <inttypes.h>

static const char *joint(const Text *text) {
    return text->length ? ", " : "";
}

static void describe_network(const WhatIf *what_if, Text *text) {
    if (what_if->platform)
        text_append(text, "%sthe platform %s", joint(text), what_if->platform);
    for (size_t i = 0; i < what_if->settings.count; i++)
        text_append(text, "%s%s %s", joint(text), what_if->settings.items[i].key,
                    what_if->settings.items[i].value);
    if (what_if->sets_algorithm)
        text_append(text, "%s%s collectives", joint(text),
                    name_of(&algorithm_names, what_if->algorithm));
    if (what_if->bandwidth_factor > 0)
        text_append(text, "%sbandwidth %gx", joint(text), what_if->bandwidth_factor);
    if (what_if->latency_factor > 0)
        text_append(text, "%slatency %gx", joint(text), what_if->latency_factor);
    if (what_if->added_latency_s > 0) {
        text_append(text, "%slatency +", joint(text));
        format_seconds(text, what_if->added_latency_s);
    }
    for (size_t i = 0; i < what_if->links.count; i++) {
        const LinkSpeed *link = &what_if->links.items[i];
        text_append(text, "%s%s %s at %gx", joint(text), link->rank < 0 ? "link" : "links of rank",
                    link->name, link->factor);
    }
}

static void describe_delays(const WhatIf *what_if, Text *text) {
    for (size_t i = 0; i < what_if->delays.count; i++) {
        text_append(text, "%srank %d delayed by ", joint(text), what_if->delays.items[i].rank);
        format_seconds(text, what_if->delays.items[i].delay_s);
    }
    for (size_t i = 0; i < what_if->code_delays.count; i++) {
        const CodeDelay *delay = &what_if->code_delays.items[i];
        text_append(text, "%s%s", joint(text), delay->name);
        if (delay->line)
            text_append(text, ":%d", delay->line);
        if (delay->rank != EVERY_RANK)
            text_append(text, " on rank %d", delay->rank);
        text_append(text, " delayed by ");
        format_seconds(text, delay->delay_s);
    }
}

void what_if_describe(const WhatIf *what_if, Text *text) {
    size_t length_before = text->length;
    if (what_if->ranks)
        text_append(text, "%s%d rank%s", joint(text), what_if->ranks,
                    what_if->ranks == 1 ? "" : "s");
    describe_network(what_if, text);
    if (what_if->compute_factor > 0)
        text_append(text, "%scompute speed %gx", joint(text), what_if->compute_factor);
    for (size_t i = 0; i < what_if->kernels.count; i++)
        text_append(text, "%skernel %s at %gx", joint(text), what_if->kernels.items[i].name,
                    what_if->kernels.items[i].factor);
    for (size_t i = 0; i < what_if->rank_speeds.count; i++)
        text_append(text, "%srank %d at %gx", joint(text), what_if->rank_speeds.items[i].rank,
                    what_if->rank_speeds.items[i].factor);
    describe_delays(what_if, text);
    if (what_if->jitter > 0)
        text_append(text, "%sjitter %g%%", joint(text), 100 * what_if->jitter);
    if (what_if->jitter > 0 && what_if->jitter_seed)
        text_append(text, " with seed %" PRIu64, what_if->jitter_seed);
    /* Changes of size zero, as at the start of a sweep. */
    if (text->length == length_before && !what_if_is_empty(what_if))
        text_append(text, "%s%s %s", joint(text), what_if->given.items[what_if->given.count - 2],
                    *VECTOR_LAST(&what_if->given));
}
