#include "sim/timing/platform_times.h"

#include "base/memory.h"
#include "base/suggest.h"
#include "base/units.h"
#include "sim/timing/platform_keys.h"

#include <math.h>
#include <string.h>

#define GIGABYTE 1e9
#define LONGEST_S 1e9

enum { MOST_GPUS = 1 << 20 };

typedef struct Source {
    const char *path;
    Error *error;
} Source;

static bool locate(const Source *source, const YamlNode *node) {
    return error_locate(source->error, source->path, node->line, node->column);
}

/* A mapping with no keys but `names`, of which it has the first `needed`. */
static bool has_keys(const Source *source, const YamlNode *node, const char *what,
                     const Names *names, int needed) {
    const YamlNode *key = node->kind == YAML_MAPPING ? node->first : NULL;
    for (; key; key = key->next) {
        if (value_named(names, key->text) < 0) {
            error_set(source->error, "%s has no key '%s'", what, key->text);
            error_suggest(source->error, key->text, names->names, (size_t)names->count);
            return locate(source, key);
        }
        bool is_nested = key->value->kind == YAML_LIST || key->value->kind == YAML_MAPPING;
        if (is_nested && strcmp(key->text, "segments") != 0 && strcmp(key->text, "origin") != 0) {
            error_set(source->error, "%s needs one value", key->text);
            return locate(source, key->value);
        }
    }
    for (int i = 0; i < needed; i++) {
        if (node->kind != YAML_MAPPING || !yaml_tree_find(node, names->names[i])) {
            error_set(source->error, "%s needs the key '%s'", what, names->names[i]);
            return locate(source, node);
        }
    }
    return true;
}

static const YamlNode *value_of(const YamlNode *mapping, const char *name) {
    const YamlNode *key = yaml_tree_find(mapping, name);
    return key ? key->value : NULL;
}

/* A line that fits one range of sizes may fall, or start below zero. */
static bool read_signed_duration(const Source *source, const YamlNode *node, double *seconds) {
    bool is_negative = node->text[0] == '-';
    if (!parse_duration(node->text + is_negative, seconds, source->error))
        return locate(source, node);
    *seconds = is_negative ? -*seconds : *seconds;
    if (fabs(*seconds) <= LONGEST_S)
        return true;
    error_set(source->error, "the duration '%s' is too long", node->text);
    return locate(source, node);
}

static bool read_segment(const Source *source, const YamlNode *node, Segment *segment) {
    static const char *const names[] = {"from", "base", "per_gb"};
    if (!has_keys(source, node, "a segment", &(Names){names, COUNT_OF(names)}, COUNT_OF(names)))
        return false;
    if (!parse_size(value_of(node, "from")->text, &segment->from_bytes, source->error))
        return locate(source, value_of(node, "from"));
    double per_gigabyte_s = 0;
    bool is_read = read_signed_duration(source, value_of(node, "base"), &segment->base_s) &&
                   read_signed_duration(source, value_of(node, "per_gb"), &per_gigabyte_s);
    segment->per_byte_s = per_gigabyte_s / GIGABYTE;
    return is_read;
}

static bool read_segments(const Source *source, const YamlNode *list, CollectiveTimes *times) {
    if (list->kind != YAML_LIST || !list->first) {
        error_set(source->error, "segments needs a list");
        error_remedy(source->error, "write each like `- {from: 0, base: 20us, per_gb: 4ms}`");
        return locate(source, list);
    }
    for (const YamlNode *node = list->first; node; node = node->next) {
        if (times->segment_count == MOST_SEGMENTS) {
            error_set(source->error, "a collective has %d segments at most", MOST_SEGMENTS);
            return locate(source, node);
        }
        Segment *segment = &times->segments[times->segment_count++];
        if (!read_segment(source, node, segment))
            return false;
        if (node != list->first && segment->from_bytes <= segment[-1].from_bytes) {
            error_set(source->error, "a segment must start at a larger size than the one before");
            return locate(source, node);
        }
    }
    return true;
}

static bool read_limit(const Source *source, const YamlNode *node, CollectiveTimes *times) {
    if (!parse_size(node->text, &times->up_to_bytes, source->error))
        return locate(source, node);
    if (times->up_to_bytes > 0 &&
        times->up_to_bytes >= times->segments[times->segment_count - 1].from_bytes)
        return true;
    error_set(source->error, "up_to must be above 0, and not before the last segment's start");
    error_remedy(source->error, "give the largest size that was measured, or leave it out");
    return locate(source, node);
}

static bool read_table(const Source *source, const YamlNode *node, CollectiveTimes *times) {
    static const char *const names[] = {"kind", "gpus", "segments", "nodes", "up_to", "origin"};
    if (!has_keys(source, node, "a collective", &(Names){names, COUNT_OF(names)}, 3))
        return false;
    const YamlNode *kind = value_of(node, "kind");
    const YamlNode *gpus = value_of(node, "gpus");
    const YamlNode *nodes = value_of(node, "nodes");
    const YamlNode *up_to = value_of(node, "up_to");
    int number = value_named(&collective_kind_names, kind->text);
    if (number < 0) {
        error_set(source->error, "there is no collective named '%s'", kind->text);
        error_suggest(source->error, kind->text, collective_kind_names.names,
                      COLLECTIVE_KIND_COUNT);
        return locate(source, kind);
    }
    times->kind = (CollectiveKind)number;
    if (!read_whole_number("gpus", gpus->text, 1, MOST_GPUS, &times->gpus, source->error))
        return locate(source, gpus);
    if (nodes &&
        !read_whole_number("nodes", nodes->text, 1, times->gpus, &times->nodes, source->error))
        return locate(source, nodes);
    return read_segments(source, value_of(node, "segments"), times) &&
           (!up_to || read_limit(source, up_to, times));
}

bool platform_read_times(Platform *platform, const YamlNode *list, const char *path, Error *error) {
    Source source = {path, error};
    if (list->kind != YAML_LIST) {
        error_set(error, "collectives needs a list");
        error_remedy(error, "start each entry with `- kind: all-reduce`");
        return locate(&source, list);
    }
    for (const YamlNode *node = list->first; node; node = node->next) {
        CollectiveTimes times = {0};
        if (!read_table(&source, node, &times))
            return false;
        const YamlNode *origin = value_of(node, "origin");
        times.origin = origin ? pool_copy(&platform->pool, origin->text) : NULL;
        platform_put_times(platform, &times);
    }
    return true;
}

void platform_inherit_times(Platform *platform) {
    for (size_t i = 0; i < platform->collectives.count; i++)
        platform->collectives.items[i].is_inherited = true;
}

static bool are_same_links(Interconnect left, Interconnect right) {
    return left.bandwidth == right.bandwidth && left.latency_s == right.latency_s;
}

static bool have_same_network(const Platform *left, const Platform *right) {
    const Switches *own = &left->network, *other = &right->network;
    return are_same_links(left->nic, right->nic) && left->nics_per_node == right->nics_per_node &&
           left->simgrid_file == right->simgrid_file && own->shape == other->shape &&
           own->nodes_per_leaf == other->nodes_per_leaf &&
           own->oversubscription == other->oversubscription &&
           own->spine_latency_s == other->spine_latency_s;
}

void platform_mark_ignored_changes(Platform *heir, const Platform *base) {
    for (size_t i = 0; i < heir->collectives.count; i++) {
        CollectiveTimes *times = &heir->collectives.items[i];
        if (!times->is_inherited)
            continue;
        times->ignores_nvlink |= !are_same_links(heir->nvlink, base->nvlink);
        times->ignores_nics |= !have_same_network(heir, base);
        times->ignores_algorithm |= heir->algorithm != base->algorithm;
    }
}

static void write_table(const CollectiveTimes *times, FILE *stream) {
    (void)fprintf(stream, "  - kind: %s\n    gpus: %d\n",
                  name_of(&collective_kind_names, times->kind), times->gpus);
    if (times->nodes)
        (void)fprintf(stream, "    nodes: %d\n", times->nodes);
    if (times->up_to_bytes > 0)
        (void)fprintf(stream, "    up_to: %.15gB\n", times->up_to_bytes);
    if (times->origin) {
        (void)fputs("    origin: ", stream);
        yaml_write_text(times->origin, stream);
        (void)fputc('\n', stream);
    }
    (void)fputs("    segments:\n", stream);
    for (int32_t i = 0; i < times->segment_count; i++) {
        (void)fprintf(stream, "      - {from: %.15gB, base: ", times->segments[i].from_bytes);
        yaml_write_duration(times->segments[i].base_s, stream);
        (void)fputs(", per_gb: ", stream);
        yaml_write_duration(times->segments[i].per_byte_s * GIGABYTE, stream);
        (void)fputs("}\n", stream);
    }
}

void platform_write_times(const Platform *platform, FILE *stream) {
    if (platform->collectives.count)
        (void)fputs("collectives:\n", stream);
    for (size_t i = 0; i < platform->collectives.count; i++)
        write_table(&platform->collectives.items[i], stream);
}
