/* Reads the changes of a what-if. */
#include "sim/timing/what_if.h"

#include "base/memory.h"
#include "base/suggest.h"
#include "base/units.h"

#include <ctype.h>
#include <string.h>

#define LARGEST_FACTOR 1e6
#define LONGEST_DELAY_S 1e6
#define SETTING_PREFIX "platform."

enum { MOST_RANKS = 1 << 16 };

/* Replaces the item for which `is_same` holds, calling it `old`, or else adds one. */
#define PUT(vector, item, is_same)                              \
    do {                                                        \
        size_t at = 0;                                          \
        for (; at < (vector)->count; at++) {                    \
            const __typeof__(item) *old = &(vector)->items[at]; \
            if (is_same)                                        \
                break;                                          \
        }                                                       \
        if (at == (vector)->count)                              \
            VECTOR_PUSH(vector, item);                          \
        (vector)->items[at] = (item);                           \
    } while (0)

/* -1 unless the whole text is a number that fits 31 bits. */
static int32_t whole_number(const char *text) {
    char *end = NULL;
    long long number = isdigit((unsigned char)text[0]) ? strtoll(text, &end, 10) : -1;
    return number >= 0 && number <= INT32_MAX && !*end ? (int32_t)number : -1;
}

/* -1 unless the text is a decimal number, followed by the suffix or by nothing. */
static double decimal_number(const char *text, const char *suffix) {
    char *end = NULL;
    double number = strtod(text, &end);
    bool is_decimal = (isdigit((unsigned char)text[0]) || text[0] == '.') && end > text &&
                      strspn(text, "0123456789.eE+-") >= (size_t)(end - text);
    return is_decimal && (!*end || strcmp(end, suffix) == 0) ? number : -1;
}

/* Cuts `*text` at its last `separator`, and returns what followed; null if there is none. */
static const char *cut_last(const char **text, char separator, Pool *pool) {
    const char *found = strrchr(*text, separator);
    if (!found)
        return NULL;
    *text = pool_format(pool, "%.*s", (int)(found - *text), *text);
    return found + 1;
}

bool parse_factor(const char *name, const char *value, double *factor, Error *error) {
    double number = decimal_number(value, "x");
    if (number < 1 / LARGEST_FACTOR || number > LARGEST_FACTOR)
        return error_set(error, "%s needs a factor from 0.000001x to 1000000x, not '%s'", name,
                         value);
    *factor = number;
    return true;
}

/* `example` is what goes before the factor in the remedy. */
static bool read_factor(const char *name, const char *example, const char *value, double *factor,
                        Error *error) {
    return parse_factor(name, value, factor, error) ||
           error_remedy(error, "write %s=%s0.5x for half the speed, or %s=%s2x for twice", name,
                        example, name, example);
}

static bool read_wait(const char *value, double *delay_s, Error *error) {
    if (!parse_duration(value, delay_s, error))
        return false;
    return *delay_s <= LONGEST_DELAY_S ||
           error_set(error, "a delay may be 1,000,000 s at most, not '%s'", value);
}

static bool read_bandwidth(WhatIf *what_if, const char *value, Error *error) {
    if (read_factor("bandwidth", "", value, &what_if->bandwidth_factor, error))
        return true;
    if (strstr(value, "ps") || strstr(value, "/s"))
        error_remedy(error, "write bandwidth=0.5x, or platform.nic.bandwidth=%s", value);
    return false;
}

static bool read_compute(WhatIf *what_if, const char *value, Error *error) {
    return read_factor("compute", "", value, &what_if->compute_factor, error);
}

static bool read_latency(WhatIf *what_if, const char *value, Error *error) {
    if (value[0] == '+')
        return read_wait(value + 1, &what_if->added_latency_s, error);
    return read_factor("latency", "", value, &what_if->latency_factor, error) ||
           error_remedy(error, "write latency=2x for twice as long, latency=+5us for 5 us more, "
                               "or platform.nic.latency=5us");
}

static bool read_platform(WhatIf *what_if, const char *value, Error *error) {
    what_if->platform = value;
    return value[0] || error_set(error, "platform needs a name or a file");
}

static bool read_algorithm(WhatIf *what_if, const char *value, Error *error) {
    int algorithm = value_named(&algorithm_names, value);
    if (algorithm < 0) {
        error_set(error, "there is no algorithm named '%s'", value);
        return error_suggest(error, value, algorithm_names.names, (size_t)algorithm_names.count);
    }
    what_if->sets_algorithm = true;
    what_if->algorithm = (Algorithm)algorithm;
    return true;
}

static bool read_kernel(WhatIf *what_if, const char *value, Error *error) {
    KernelSpeed speed = {.name = value};
    const char *factor = cut_last(&speed.name, ':', &what_if->pool);
    if (!factor || !speed.name[0]) {
        error_set(error, "kernel needs NAME:FACTOR, not '%s'", value);
        return error_remedy(error, "write kernel=gemm:2x to run gemm twice as fast");
    }
    if (!read_factor("kernel", "gemm:", factor, &speed.factor, error))
        return false;
    PUT(&what_if->kernels, speed, strcmp(old->name, speed.name) == 0);
    return true;
}

static bool read_rank(WhatIf *what_if, const char *value, Error *error) {
    const char *rank = value;
    const char *factor = cut_last(&rank, ':', &what_if->pool);
    RankSpeed speed = {.rank = whole_number(rank)};
    if (!factor || speed.rank < 0) {
        error_set(error, "rank needs RANK:FACTOR, not '%s'", value);
        return error_remedy(error, "write rank=3:0.5x to let rank 3 compute at half the speed");
    }
    if (!read_factor("rank", "3:", factor, &speed.factor, error))
        return false;
    PUT(&what_if->rank_speeds, speed, old->rank == speed.rank);
    return true;
}

static bool read_link(WhatIf *what_if, const char *value, Error *error) {
    LinkSpeed speed = {.name = value};
    const char *factor = cut_last(&speed.name, ':', &what_if->pool);
    if (!factor || !speed.name[0]) {
        error_set(error, "link needs RANK:FACTOR or LINK:FACTOR, not '%s'", value);
        return error_remedy(error, "write link=3:0.5x to halve the bandwidth of rank 3's ports");
    }
    speed.rank = whole_number(speed.name);
    if (!read_factor("link", "3:", factor, &speed.factor, error))
        return false;
    PUT(&what_if->links, speed, strcmp(old->name, speed.name) == 0);
    return true;
}

static bool read_jitter(WhatIf *what_if, const char *value, Error *error) {
    const char *amount = value;
    const char *seed = cut_last(&amount, ':', &what_if->pool);
    double percent = decimal_number(amount, "%");
    if (percent < 0 || percent > 100 || (percent > 0 && !strchr(amount, '%')) ||
        (seed && whole_number(seed) < 0)) {
        error_set(error, "jitter needs a share from 0%% to 100%%, not '%s'", value);
        return error_remedy(error, "write jitter=5%%, or jitter=5%%:7 for the seed 7");
    }
    what_if->jitter = percent / 100;
    what_if->jitter_seed = seed ? (uint64_t)whole_number(seed) : 0;
    return true;
}

static bool read_ranks(WhatIf *what_if, const char *value, Error *error) {
    int32_t ranks = whole_number(value);
    if (ranks < 1 || ranks > MOST_RANKS)
        return error_set(error, "ranks needs a number from 1 to 65,536, not '%s'", value);
    what_if->ranks = ranks;
    return true;
}

static bool refuse_delay(const char *value, Error *error) {
    error_set(error, "delay needs RANK:DURATION, NAME:DURATION or FILE:LINE:DURATION, not '%s'",
              value);
    return error_remedy(error, "write delay=3:20ms to hold rank 3 back for 20 ms, or "
                               "delay=cleaner@0:5us for that function on rank 0");
}

/* NAME or FILE:LINE, either followed by @RANK. */
static bool read_code(const char *target, CodeDelay *delay, Pool *pool) {
    const char *rank = cut_last(&target, '@', pool);
    delay->rank = rank ? whole_number(rank) : EVERY_RANK;
    delay->name = target;
    const char *line = cut_last(&target, ':', pool);
    if (line && whole_number(line) > 0) {
        delay->name = target;
        delay->line = whole_number(line);
    }
    bool is_named = delay->line ? delay->name[0]
                                : isalpha((unsigned char)delay->name[0]) || delay->name[0] == '_';
    return is_named && (!rank || delay->rank >= 0);
}

static bool read_delay(WhatIf *what_if, const char *value, Error *error) {
    const char *target = value;
    const char *duration = cut_last(&target, ':', &what_if->pool);
    RankDelay of_rank = {.rank = whole_number(target)};
    CodeDelay of_code = {0};
    if (!duration || (of_rank.rank < 0 && !read_code(target, &of_code, &what_if->pool)))
        return refuse_delay(value, error);
    if (!read_wait(duration, of_code.name ? &of_code.delay_s : &of_rank.delay_s, error))
        return false;
    if (of_code.name)
        PUT(&what_if->code_delays, of_code,
            strcmp(old->name, of_code.name) == 0 && old->line == of_code.line &&
                old->rank == of_code.rank);
    else
        PUT(&what_if->delays, of_rank, old->rank == of_rank.rank);
    return true;
}

static const char *const names[] = {"bandwidth", "latency", "platform", "algorithm",
                                    "compute",   "kernel",  "rank",     "link",
                                    "jitter",    "ranks",   "delay"};
/* In the order of `names`. The value belongs to the what-if's pool. */
static bool (*const readers[COUNT_OF(names)])(WhatIf *, const char *, Error *) = {
    read_bandwidth, read_latency, read_platform, read_algorithm, read_compute, read_kernel,
    read_rank,      read_link,    read_jitter,   read_ranks,     read_delay};

const Names what_if_names = {names, COUNT_OF(names)};

static bool is_setting(const char *name) {
    return strncmp(name, SETTING_PREFIX, strlen(SETTING_PREFIX)) == 0;
}

/* Of the name up to its first colon; -1 if there is no such what-if. */
static int index_of(const char *name) {
    size_t length = strcspn(name, ":");
    for (int i = 0; i < what_if_names.count; i++)
        if (strlen(names[i]) == length && strncmp(name, names[i], length) == 0)
            return i;
    return -1;
}

bool what_if_is_name(const char *name) {
    return is_setting(name) || index_of(name) >= 0;
}

static bool read_change(WhatIf *what_if, const char *name, const char *value, Error *error) {
    if (is_setting(name)) {
        PlatformSetting setting = {name + strlen(SETTING_PREFIX), value};
        PUT(&what_if->settings, setting, names_alike(old->key, setting.key));
        return true;
    }
    int index = index_of(name);
    if (index < 0) {
        error_set(error, "there is no what-if named '%s'", name);
        return error_suggest(error, name, names, COUNT_OF(names));
    }
    const char *colon = strchr(name, ':');
    return readers[index](
        what_if, colon ? pool_format(&what_if->pool, "%s:%s", colon + 1, value) : value, error);
}

bool what_if_add(WhatIf *what_if, const char *name, const char *value, Error *error) {
    name = pool_copy(&what_if->pool, name);
    value = pool_copy(&what_if->pool, value);
    if (!read_change(what_if, name, value, error))
        return false;
    VECTOR_PUSH(&what_if->given, name);
    VECTOR_PUSH(&what_if->given, value);
    return true;
}

void what_if_add_all(WhatIf *what_if, const WhatIf *from) {
    Error never = {0}; /* they were all read once */
    for (size_t i = 0; i < from->given.count; i += 2)
        what_if_add(what_if, from->given.items[i], from->given.items[i + 1], &never);
}

bool what_if_is_empty(const WhatIf *what_if) {
    return what_if->given.count == 0;
}

static size_t count_listed(const WhatIf *what_if) {
    return what_if->settings.count + what_if->delays.count + what_if->code_delays.count +
           what_if->kernels.count + what_if->rank_speeds.count + what_if->links.count;
}

bool what_if_replaces(const char *name, const char *value, const char *other_name,
                      const char *other_value) {
    if (index_of(name) != index_of(other_name))
        return false;
    /* A factor and an addition both apply. */
    if (strcmp(name, "latency") == 0 && (value[0] == '+') != (other_value[0] == '+'))
        return false;
    WhatIf both = {0};
    Error ignored = {0};
    bool replaces = what_if_add(&both, other_name, other_value, &ignored) &&
                    what_if_add(&both, name, value, &ignored) && count_listed(&both) <= 1;
    error_free(&ignored);
    what_if_free(&both);
    return replaces;
}

void what_if_free(WhatIf *what_if) {
    VECTOR_FREE(&what_if->settings);
    VECTOR_FREE(&what_if->delays);
    VECTOR_FREE(&what_if->code_delays);
    VECTOR_FREE(&what_if->kernels);
    VECTOR_FREE(&what_if->rank_speeds);
    VECTOR_FREE(&what_if->links);
    VECTOR_FREE(&what_if->given);
    pool_free(&what_if->pool);
    *what_if = (WhatIf){0};
}
