/* Finds and reads platforms. A file's keys are laid over those of its base. */
#include "sim/timing/platform.h"

#include "base/format_version.h"
#include "base/memory.h"
#include "base/paths.h"
#include "base/sort.h"
#include "base/suggest.h"
#include "base/user_files.h"
#include "sim/timing/platform_keys.h"
#include "sim/timing/platform_times.h"
#include "sim/timing/xml_network.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#define PRESET_FOLDER "scenarios/platforms"
#define PRESET_EXTENSION ".yaml"
#define NO_BASE "none"

enum { PLATFORM_FORMAT_VERSION = 1, MOST_BASES = 16 };

static const char *stem_of(Pool *pool, const char *path) {
    const char *name = file_name_of(path);
    const char *dot = strrchr(name, '.');
    return dot && dot > name ? pool_format(pool, "%.*s", (int)(dot - name), name)
                             : pool_copy(pool, name);
}

static int is_preset(const struct dirent *entry) {
    return entry->d_name[0] != '.' && has_extension(entry->d_name, PRESET_EXTENSION);
}

/* Puts dgx-a100 before dgx-a100-roce. */
static int stem_order(const struct dirent **left, const struct dirent **right) {
    size_t left_length = strcspn((*left)->d_name, ".");
    size_t right_length = strcspn((*right)->d_name, ".");
    int order = strncmp((*left)->d_name, (*right)->d_name,
                        left_length < right_length ? left_length : right_length);
    return order ? order : COMPARE(left_length, right_length);
}

Names platform_presets(Pool *pool) {
    struct dirent **entries = NULL;
    int found = scandir(resource_path(pool, PRESET_FOLDER), &entries, is_preset, stem_order);
    const char **names = pool_allocate(pool, found > 0 ? (size_t)found + 1 : 1, sizeof *names);
    int count = 0;
    names[count++] = DEFAULT_PLATFORM;
    for (int i = 0; i < found; i++) {
        const char *name = stem_of(pool, entries[i]->d_name);
        if (strcmp(name, DEFAULT_PLATFORM) != 0)
            names[count++] = name;
        free(entries[i]);
    }
    free((void *)entries);
    return (Names){names, count};
}

/* `named_in` is the file that holds the name, or null. */
static const char *beside(Pool *pool, const char *named_in, const char *name) {
    return named_in ? path_beside(pool, named_in, name) : name;
}

static const char *find_file(Pool *pool, const char *name, const char *named_in, Error *error) {
    Names presets = platform_presets(pool);
    if (value_named(&presets, name) >= 0)
        return resource_path(pool, pool_format(pool, PRESET_FOLDER "/%s" PRESET_EXTENSION, name));
    const char *path = beside(pool, named_in, name);
    if (name[0] && access(path, R_OK) == 0)
        return path;
    if (strpbrk(name, "./")) {
        error_set(error, "cannot read the platform '%s': %s", path, strerror(errno));
    } else {
        error_set(error, "there is no platform named '%s'", name);
        error_suggest(error, name, presets.names, (size_t)presets.count);
    }
    return NULL;
}

/* Makes the path last, and reads the file far enough to tell of its faults. */
static bool open_simgrid_file(Platform *platform, const char *path, XmlNetwork *xml, Error *error) {
    platform->simgrid_file = real_path(&platform->pool, path);
    if (!platform->simgrid_file)
        return error_set(error, "cannot read the SimGrid platform '%s': %s", path, strerror(errno));
    VECTOR_PUSH(&platform->files, platform->simgrid_file);
    return xml_network_read(xml, platform->simgrid_file, 2, error);
}

/* The first route stands for all, where a single figure is needed. */
static void take_nic_from(Platform *platform, const XmlNetwork *xml) {
    if (xml->hosts < 2)
        return;
    const XmlRoute *route = xml_network_route(xml, 0, 1);
    platform->nic.latency_s = route->latency_s;
    for (size_t i = 0; i < route->count; i++) {
        double bandwidth = xml->links.items[xml->steps.items[route->first + i]].bandwidth;
        if (i == 0 || bandwidth < platform->nic.bandwidth)
            platform->nic.bandwidth = bandwidth;
    }
}

static bool set_value(Platform *platform, const char *key, const char *value, const char *named_in,
                      Error *error) {
    if (!platform_set(platform, key, value, error))
        return false;
    if (strcmp(key, "network.simgrid") != 0)
        return true;
    XmlNetwork xml = {0};
    bool is_read =
        open_simgrid_file(platform, beside(&platform->pool, named_in, value), &xml, error);
    if (is_read)
        take_nic_from(platform, &xml);
    xml_network_free(&xml);
    return is_read;
}

/* An error that already points into another file stays there. */
static bool locate(Error *error, const char *path, const YamlNode *node) {
    return error->file.length ? false : error_locate(error, path, node->line, node->column);
}

/* The keys that one file has set, with their sections. */
typedef VECTOR(const char *) KeyNames;

static bool read_value(Platform *platform, const char *name, const YamlNode *value,
                       const char *path, KeyNames *seen, Error *error) {
    for (size_t i = 0; i < seen->count; i++)
        if (names_alike(seen->items[i], name))
            return error_set(error, "%s is set twice", name);
    VECTOR_PUSH(seen, name);
    if (value->kind != YAML_TEXT && platform_has_key(name))
        return error_set(error, "%s needs one value", name);
    return set_value(platform, name, value->text, path, error);
}

static bool read_keys(Platform *platform, const YamlNode *mapping, const char *section,
                      const char *path, KeyNames *seen, Error *error) {
    for (const YamlNode *key = mapping->first; key; key = key->next) {
        const YamlNode *value = key->value;
        const char *name =
            section ? pool_format(&platform->pool, "%s.%s", section, key->text) : key->text;
        bool holds_keys = value->kind == YAML_MAPPING || value->kind == YAML_EMPTY;
        bool is_read = true;
        if (strcmp(name, "collectives") == 0)
            is_read = platform_read_times(platform, value, path, error);
        else if (holds_keys && platform_has_section(name))
            is_read = read_keys(platform, value, name, path, seen, error);
        else if (strcmp(name, "base") != 0 && strcmp(name, VERSION_KEY) != 0)
            is_read = read_value(platform, name, value, path, seen, error);
        if (!is_read)
            return locate(error, path, key);
    }
    return true;
}

static bool read_platform(Platform *platform, const char *name, const char *named_in, int depth,
                          Error *error);

static bool read_base(Platform *platform, const YamlNode *root, const char *path, int depth,
                      Error *error) {
    const YamlNode *base = yaml_tree_find(root, "base");
    if (!base)
        return read_platform(platform, DEFAULT_PLATFORM, NULL, depth + 1, error);
    if (strcmp(base->value->text, NO_BASE) == 0)
        return true;
    if (depth < MOST_BASES)
        return read_platform(platform, base->value->text, path, depth + 1, error) ||
               locate(error, path, base->value);
    error_set(error, "the platform is its own base, or has more than %d", MOST_BASES);
    return locate(error, path, base->value);
}

static bool read_yaml(Platform *platform, const char *path, int depth, Error *error) {
    const YamlNode *root = yaml_tree_read(path, &platform->pool, error);
    if (!root ||
        !format_version_is_known(root, path, "the platform", PLATFORM_FORMAT_VERSION, error))
        return false;
    VECTOR_PUSH(&platform->files, pool_copy(&platform->pool, path));
    if (root->kind != YAML_MAPPING) {
        error_set(error,
                  "a platform is YAML with keys and values, or SimGrid's XML in a .xml file");
        error_remedy(error, "start with `base: " DEFAULT_PLATFORM "`, and set what differs");
        return locate(error, path, root);
    }
    if (!read_base(platform, root, path, depth, error))
        return false;
    platform->name = stem_of(&platform->pool, path);
    platform->description = NULL;
    platform_inherit_times(platform);
    const Platform base = *platform;
    KeyNames seen = {0};
    bool is_read = read_keys(platform, root, NULL, path, &seen, error);
    VECTOR_FREE(&seen);
    platform_mark_ignored_changes(platform, &base);
    return is_read && (platform_is_complete(platform, error) || error_locate(error, path, 0, 0));
}

/* Each host is one rank, which otherwise is as on the default platform. */
static bool read_xml(Platform *platform, const char *path, int depth, Error *error) {
    XmlNetwork xml = {0};
    bool is_read = read_platform(platform, DEFAULT_PLATFORM, NULL, depth + 1, error) &&
                   open_simgrid_file(platform, path, &xml, error);
    if (is_read) {
        platform->name = stem_of(&platform->pool, path);
        platform->description = NULL;
        platform->gpus_per_node = 1;
        if (xml.host_flops >= 1)
            platform->host_flops = xml.host_flops;
        take_nic_from(platform, &xml);
    }
    xml_network_free(&xml);
    return is_read;
}

static bool read_platform(Platform *platform, const char *name, const char *named_in, int depth,
                          Error *error) {
    const char *path = find_file(&platform->pool, name, named_in, error);
    return path &&
           (has_extension(path, ".xml") ? read_xml : read_yaml)(platform, path, depth, error);
}

Platform *platform_load(const char *name, Error *error) {
    Platform *platform = allocate(1, sizeof *platform);
    if (read_platform(platform, name ? name : DEFAULT_PLATFORM, NULL, 0, error))
        return platform;
    platform_free(platform);
    return NULL;
}

/* It borrows the original's strings. */
static Platform *copy_without_times(const Platform *original) {
    Platform *copy = allocate(1, sizeof *copy);
    *copy = *original;
    copy->pool = (Pool){0};
    memset(&copy->collectives, 0, sizeof copy->collectives);
    memset(&copy->files, 0, sizeof copy->files);
    return copy;
}

/* The links of an XML file are its own, so such a setting would change nothing. */
static bool fits_network(const Platform *platform, const char *key, Error *error) {
    bool is_of_network = strncmp(key, "nic.", 4) == 0 || strncmp(key, "network.", 8) == 0;
    if (!platform->simgrid_file || !is_of_network || strcmp(key, "network.simgrid") == 0)
        return true;
    error_set(error, "%s does not apply to the network of a SimGrid file", key);
    return error_remedy(error, "use the what-ifs bandwidth, latency and link, or edit the file");
}

Platform *platform_load_for(const char *name, const WhatIf *what_if, Error *error) {
    Platform *platform = platform_load(what_if->platform ? what_if->platform : name, error);
    if (!platform || what_if->settings.count == 0)
        return platform;
    if (platform->collectives.count)
        platform->measured_on = copy_without_times(platform);
    bool is_set = true;
    for (size_t i = 0; is_set && i < what_if->settings.count; i++) {
        const PlatformSetting *setting = &what_if->settings.items[i];
        is_set = set_value(platform, setting->key, setting->value, NULL, error) &&
                 fits_network(platform, setting->key, error);
    }
    if (is_set && platform_is_complete(platform, error))
        return platform;
    platform_free(platform);
    return NULL;
}

void platform_write_yaml(const Platform *platform, FILE *stream) {
    (void)fputs("base: " NO_BASE "\n", stream);
    platform_write_keys(platform, stream);
    platform_write_times(platform, stream);
}
