#include "sim/timing/platform_keys.h"

#include "base/memory.h"
#include "base/suggest.h"
#include "base/units.h"

#include <inttypes.h>
#include <math.h>
#include <stddef.h>
#include <string.h>

#define LONGEST_S 1e3
#define SHORTEST_TICK_S 1e-12
#define MOST_RATE 1e18

enum { MOST_COUNT = 1 << 16 };

typedef enum ValueKind {
    VALUE_TEXT,
    VALUE_COUNT,
    VALUE_SHAPE,
    VALUE_ALGORITHM,
    VALUE_PLACEMENT,
    VALUE_SIZE,
    VALUE_BANDWIDTH,
    VALUE_RATE,
    VALUE_RATIO,
    VALUE_DURATION,
    VALUE_TICK, /* a duration above zero */
} ValueKind;

typedef struct PlatformKey {
    const char *name;
    ValueKind kind;
    size_t offset;
} PlatformKey;

#define KEY(name, kind, member) \
    { name, kind, offsetof(Platform, member) }
#define COST(name, kind) KEY("costs." #name, kind, costs.name##_s)
#define ONE_GPU_COST(name) KEY("one_gpu." #name, VALUE_DURATION, one_gpu.name##_s)

/* The keys of a section are together. */
static const PlatformKey keys[] = {
    KEY("name", VALUE_TEXT, name),
    KEY("description", VALUE_TEXT, description),
    KEY("calibrated_from", VALUE_TEXT, calibrated_from),
    KEY("gpus_per_node", VALUE_COUNT, gpus_per_node),
    KEY("memory_bandwidth", VALUE_BANDWIDTH, memory_bandwidth),
    KEY("host_flops", VALUE_RATE, host_flops),
    KEY("eager_limit", VALUE_SIZE, eager_bytes),
    KEY("algorithm", VALUE_ALGORITHM, algorithm),
    KEY("placement", VALUE_PLACEMENT, placement),
    KEY("nvlink.bandwidth", VALUE_BANDWIDTH, nvlink.bandwidth),
    KEY("nvlink.latency", VALUE_DURATION, nvlink.latency_s),
    KEY("pcie.bandwidth", VALUE_BANDWIDTH, pcie.bandwidth),
    KEY("pcie.latency", VALUE_DURATION, pcie.latency_s),
    KEY("nic.per_node", VALUE_COUNT, nics_per_node),
    KEY("nic.bandwidth", VALUE_BANDWIDTH, nic.bandwidth),
    KEY("nic.latency", VALUE_DURATION, nic.latency_s),
    KEY("nic.loopback_latency", VALUE_DURATION, loopback_latency_s),
    KEY("network.shape", VALUE_SHAPE, network.shape),
    KEY("network.nodes_per_leaf", VALUE_COUNT, network.nodes_per_leaf),
    KEY("network.oversubscription", VALUE_RATIO, network.oversubscription),
    KEY("network.spine_latency", VALUE_DURATION, network.spine_latency_s),
    KEY("network.simgrid", VALUE_TEXT, simgrid_file),
    COST(launch, VALUE_DURATION),
    COST(kernel_start, VALUE_DURATION),
    COST(stream_sync, VALUE_DURATION),
    COST(host_barrier, VALUE_DURATION),
    COST(enqueue, VALUE_DURATION),
    COST(host_function, VALUE_DURATION),
    COST(message, VALUE_DURATION),
    COST(spawn, VALUE_DURATION),
    COST(atomic, VALUE_TICK),
    COST(query, VALUE_TICK),
    COST(thread_sync, VALUE_TICK),
    COST(fence, VALUE_DURATION),
    COST(block_barrier, VALUE_DURATION),
    COST(grid_barrier, VALUE_DURATION),
    COST(post, VALUE_DURATION),
    COST(quiet, VALUE_DURATION),
    ONE_GPU_COST(dispatch),
    ONE_GPU_COST(launch),
    ONE_GPU_COST(poll),
    ONE_GPU_COST(changeover),
    ONE_GPU_COST(kernel_end),
    ONE_GPU_COST(errand),
    ONE_GPU_COST(errand_return),
    ONE_GPU_COST(upload),
    ONE_GPU_COST(upload_per_mb),
    KEY("one_gpu.duplex_bandwidth", VALUE_BANDWIDTH, one_gpu.duplex_bandwidth),
    ONE_GPU_COST(copy_ramp),
    ONE_GPU_COST(device_copy),
    ONE_GPU_COST(host_copy),
    KEY("one_gpu.host_bandwidth", VALUE_BANDWIDTH, one_gpu.host_bandwidth),
    ONE_GPU_COST(message_leg),
    ONE_GPU_COST(host_call),
    ONE_GPU_COST(host_atomic),
    ONE_GPU_COST(thread_start),
    ONE_GPU_COST(warp_call),
    ONE_GPU_COST(address_check),
    ONE_GPU_COST(fetch),
    ONE_GPU_COST(read),
    ONE_GPU_COST(pinned_read),
    ONE_GPU_COST(acquire),
    ONE_GPU_COST(release),
    ONE_GPU_COST(system_release),
    ONE_GPU_COST(arrival),
    ONE_GPU_COST(nic_post),
    ONE_GPU_COST(nic_payload),
    ONE_GPU_COST(nic_signal),
    ONE_GPU_COST(put_return),
};

static const char *const shapes[] = {
    [SHAPE_SWITCH] = "switch", [SHAPE_FAT_TREE] = "fat-tree", [SHAPE_RAIL] = "rail"};
static const Names shape_names = {shapes, COUNT_OF(shapes)};
static const char *const placements[] = {
    [PLACEMENT_OWN_GPUS] = "own-gpus", [PLACEMENT_ONE_GPU] = "one-gpu"};
static const Names placement_names = {placements, COUNT_OF(placements)};

static const PlatformKey *key_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (names_alike(keys[i].name, name))
            return &keys[i];
    return NULL;
}

bool platform_has_key(const char *name) {
    return key_named(name) != NULL;
}

bool platform_has_section(const char *name) {
    size_t length = strlen(name);
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strncmp(keys[i].name, name, length) == 0 && keys[i].name[length] == '.')
            return true;
    return false;
}

bool read_whole_number(const char *key, const char *value, int32_t least, int32_t most,
                       int32_t *number, Error *error) {
    char *end = NULL;
    long long given = strtoll(value, &end, 10);
    if (end == value || *end || given < least || given > most)
        return error_set(error, "%s needs a whole number from %d to %d, not '%s'", key, least, most,
                         value);
    *number = (int32_t)given;
    return true;
}

static int read_choice(const char *key, const char *value, const Names *names, Error *error) {
    for (int i = 0; i < names->count; i++)
        if (names_alike(value, names->names[i]))
            return i;
    error_set(error, "%s cannot be '%s'", key, value);
    error_suggest(error, value, names->names, (size_t)names->count);
    return -1;
}

/* "4", or "4:1". NaN for anything else. */
static double plain_number(const char *value, bool is_ratio) {
    char *end = NULL;
    double number = strtod(value, &end);
    if (is_ratio && end > value && *end == ':')
        return number / plain_number(end + 1, false);
    return end > value && !*end ? number : NAN;
}

static bool read_real(const PlatformKey *key, const char *value, double *number, Error *error) {
    const char *range = NULL;
    if (key->kind == VALUE_BANDWIDTH) {
        if (!parse_bandwidth(value, number, error))
            return false;
        range = *number >= 1 && *number <= MOST_RATE ? NULL : "from 1B/s to 1000PB/s";
    } else if (key->kind == VALUE_SIZE) {
        if (!parse_size(value, number, error))
            return false;
        range = *number <= MOST_RATE ? NULL : "at most 1000PB";
    } else if (key->kind == VALUE_RATE) {
        *number = plain_number(value, false);
        range = *number >= 1 && *number <= MOST_RATE ? NULL : "a number from 1 to 1e18";
    } else if (key->kind == VALUE_RATIO) {
        *number = plain_number(value, true);
        range =
            *number >= 1 && *number <= MOST_COUNT ? NULL : "a ratio from 1 to 65536, like 4 or 4:1";
    } else if (!parse_duration(value, number, error)) {
        return false;
    } else if (key->kind == VALUE_TICK && *number < SHORTEST_TICK_S) {
        range = "at least 0.001ns, or a polling loop would stop the clock";
    } else {
        range = *number <= LONGEST_S ? NULL : "at most 1000s";
    }
    return !range || error_set(error, "%s must be %s, not '%s'", key->name, range, value);
}

static bool set_key(Platform *platform, const PlatformKey *key, const char *value, Error *error) {
    void *member = (char *)platform + key->offset;
    double number = 0;
    int choice = 0;
    switch (key->kind) {
    case VALUE_TEXT:
        *(const char **)member = pool_copy(&platform->pool, value);
        return value[0] || error_set(error, "%s is empty", key->name);
    case VALUE_COUNT:
        return read_whole_number(key->name, value, 1, MOST_COUNT, member, error);
    case VALUE_SHAPE:
        choice = read_choice(key->name, value, &shape_names, error);
        platform->network.shape = choice < 0 ? SHAPE_SWITCH : (Shape)choice;
        platform->simgrid_file = NULL;
        return choice >= 0;
    case VALUE_ALGORITHM:
        choice = read_choice(key->name, value, &algorithm_names, error);
        platform->algorithm = choice < 0 ? ALGORITHM_RING : (Algorithm)choice;
        return choice >= 0;
    case VALUE_PLACEMENT:
        choice = read_choice(key->name, value, &placement_names, error);
        platform->placement = choice < 0 ? PLACEMENT_OWN_GPUS : (Placement)choice;
        return choice >= 0;
    case VALUE_SIZE:
        if (!read_real(key, value, &number, error))
            return false;
        *(int64_t *)member = llround(number);
        return true;
    default:
        return read_real(key, value, member, error);
    }
}

/* Suggests among the keys of the same section, if there is one. */
static bool refuse_key(const char *name, Error *error) {
    size_t section = strcspn(name, ".");
    const char *names[COUNT_OF(keys) + 2] = {0};
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strncmp(keys[i].name, name, section) == 0 && keys[i].name[section] == '.')
            names[count++] = keys[i].name;
    if (count == 0) {
        for (; count < COUNT_OF(keys); count++)
            names[count] = keys[count].name;
        names[count++] = "base";
        names[count++] = "collectives";
    }
    if (strcmp(name, "base") == 0 || strcmp(name, "collectives") == 0) {
        error_set(error, "only a platform's file can set '%s'", name);
        return error_remedy(error, "write platform=NAME or platform=FILE");
    }
    if (platform_has_section(name))
        error_set(error, "'%s' is a section of a platform, and holds keys", name);
    else
        error_set(error, "a platform has no key '%s'", name);
    return error_suggest(error, name, names, count);
}

bool platform_set(Platform *platform, const char *key, const char *value, Error *error) {
    const PlatformKey *known = key_named(key);
    return known ? set_key(platform, known, value, error) : refuse_key(key, error);
}

/* Zero is no value for these kinds, and a null text is none. */
static bool is_unset(const Platform *platform, const PlatformKey *key) {
    const void *member = (const char *)platform + key->offset;
    switch (key->kind) {
    case VALUE_TEXT:
        return !*(const char *const *)member;
    case VALUE_COUNT:
        return *(const int32_t *)member == 0;
    case VALUE_BANDWIDTH:
    case VALUE_RATE:
    case VALUE_RATIO:
    case VALUE_TICK:
        return *(const double *)member == 0;
    default:
        return false;
    }
}

static bool is_needed(const Platform *platform, const PlatformKey *key) {
    switch (key->offset) {
    case offsetof(Platform, nics_per_node):
    case offsetof(Platform, one_gpu.duplex_bandwidth):
        return false;
    case offsetof(Platform, nvlink.bandwidth):
        return platform->gpus_per_node > 1;
    case offsetof(Platform, one_gpu.host_bandwidth):
        return platform->placement == PLACEMENT_ONE_GPU;
    case offsetof(Platform, network.nodes_per_leaf):
    case offsetof(Platform, network.oversubscription):
        return platform->network.shape != SHAPE_SWITCH;
    default:
        return key->kind != VALUE_TEXT;
    }
}

bool platform_is_complete(const Platform *platform, Error *error) {
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (is_needed(platform, &keys[i]) && is_unset(platform, &keys[i])) {
            error_set(error, "the platform lacks %s", keys[i].name);
            return error_remedy(error, "set it, or start from `base: " DEFAULT_PLATFORM "`");
        }
    }
    if (platform->network.oversubscription <= 1 ||
        (platform->network.shape != SHAPE_SWITCH && !platform->simgrid_file))
        return true;
    error_set(error, "network.oversubscription applies only to the shapes fat-tree and rail");
    return error_remedy(error, "set network.shape and network.nodes_per_leaf");
}

void yaml_write_text(const char *text, FILE *stream) {
    (void)fputc('"', stream);
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at < ' ' || *at == 0x7f)
            (void)fprintf(stream, "\\x%02x", *at);
        else
            (void)fprintf(stream, *at == '"' || *at == '\\' ? "\\%c" : "%c", *at);
    }
    (void)fputc('"', stream);
}

void yaml_write_duration(double seconds, FILE *stream) {
    (void)fprintf(stream, "%.15gus", seconds * 1e6);
}

static void write_value(const Platform *platform, const PlatformKey *key, FILE *stream) {
    const void *member = (const char *)platform + key->offset;
    switch (key->kind) {
    case VALUE_TEXT:
        yaml_write_text(*(const char *const *)member, stream);
        break;
    case VALUE_COUNT:
        (void)fprintf(stream, "%d", *(const int32_t *)member);
        break;
    case VALUE_SHAPE:
        (void)fputs(name_of(&shape_names, platform->network.shape), stream);
        break;
    case VALUE_ALGORITHM:
        (void)fputs(name_of(&algorithm_names, platform->algorithm), stream);
        break;
    case VALUE_PLACEMENT:
        (void)fputs(name_of(&placement_names, platform->placement), stream);
        break;
    case VALUE_SIZE:
        (void)fprintf(stream, "%" PRId64 "B", *(const int64_t *)member);
        break;
    case VALUE_BANDWIDTH:
        (void)fprintf(stream, "%.15gGB/s", *(const double *)member / 1e9);
        break;
    case VALUE_RATE:
    case VALUE_RATIO:
        (void)fprintf(stream, "%.15g", *(const double *)member);
        break;
    case VALUE_DURATION:
    case VALUE_TICK:
        yaml_write_duration(*(const double *)member, stream);
        break;
    }
}

static bool is_unused(const Platform *platform, const PlatformKey *key) {
    return platform->placement != PLACEMENT_ONE_GPU &&
           key->offset - offsetof(Platform, one_gpu) < sizeof platform->one_gpu;
}

void platform_write_keys(const Platform *platform, FILE *stream) {
    const char *previous = "";
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const char *name = keys[i].name;
        const char *dot = strchr(name, '.');
        if (is_unset(platform, &keys[i]) || is_unused(platform, &keys[i]))
            continue;
        if (dot && strncmp(name, previous, (size_t)(dot + 1 - name)) != 0)
            (void)fprintf(stream, "%.*s:\n", (int)(dot - name), name);
        (void)fprintf(stream, "%s%s: ", dot ? "  " : "", dot ? dot + 1 : name);
        write_value(platform, &keys[i], stream);
        (void)fputc('\n', stream);
        previous = name;
    }
}
