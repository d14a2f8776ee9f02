#include "traces/import/native_sites.h"

#include "base/paths.h"
#include "traces/import/library_code.h"
#include "traces/workload/capture_format.h"

#include <inttypes.h>

static const char *read_copy(Sites *sites, Fields *fields, const Value *value) {
    return has_kind(fields, value, VALUE_STRING) ? pool_format(&sites->pool, "%s", value->text)
                                                 : NULL;
}

/* A build id means one binary, wherever each host keeps it. */
uint32_t sites_read_module(Sites *sites, Fields *fields) {
    const char *path = as_string(fields, field_required(fields, "path"));
    const char *build = as_string(fields, field_required(fields, "build"));
    if (fields->failed)
        return 0;
    const char *name = file_name_of(path);
    Key key = {key_of_bytes(name, strlen(name)).high, key_of_bytes(build, strlen(build)).low};
    bool is_new = false;
    uint64_t *number = map_insert(&sites->module_numbers, key, &is_new);
    if (is_new) {
        *number = sites->modules.count;
        VECTOR_PUSH(&sites->modules, (SiteModule){.path = pool_format(&sites->pool, "%s", path),
                                                  .build = pool_format(&sites->pool, "%s", build)});
    } else if (name != path && !strchr(sites->modules.items[*number].path, '/')) {
        /* A "frame" line came first, and gave no folder. */
        sites->modules.items[*number].path = pool_format(&sites->pool, "%s", path);
    }
    return (uint32_t)*number;
}

static KnownFrame *known_frame(Sites *sites, uint32_t module, uint64_t offset) {
    bool is_new = false;
    uint64_t *number = map_insert(&sites->known_numbers, (Key){module, offset}, &is_new);
    if (is_new) {
        *number = sites->known.count;
        VECTOR_PUSH(&sites->known, (KnownFrame){module, offset, sites->places.count, 0});
    }
    return &sites->known.items[*number];
}

void sites_read_frame(Sites *sites, Fields *fields) {
    enum { MOST_INLINED = 200 };
    uint32_t module = sites_read_module(sites, fields);
    uint64_t offset = (uint64_t)required_integer(fields, "offset", 0, INT64_MAX);
    SourceLine place = {read_copy(sites, fields, field_optional(fields, "file")),
                        read_copy(sites, fields, field_optional(fields, "function")), 0};
    place.line = (int)as_integer(fields, field_optional(fields, "line"), NULL, 0, INT32_MAX);
    if (fields->failed)
        return;
    KnownFrame *frame = known_frame(sites, module, offset);
    if (frame->first + frame->count == sites->places.count && frame->count < MOST_INLINED) {
        VECTOR_PUSH(&sites->places, place);
        frame->count++;
    }
}

void sites_add_frame(Sites *sites, SourceLine *site, uint32_t module, uint64_t offset) {
    VECTOR_PUSH(&sites->frames, (SiteFrame){site, module, offset});
}

/* It has at least one place. */
static KnownFrame look_up(Sites *sites, const SiteFrame *frame) {
    KnownFrame *known = known_frame(sites, frame->module, frame->offset);
    if (known->count)
        return *known;
    SiteModule *module = &sites->modules.items[frame->module];
    if (!module->was_sought)
        module->binary = binary_open(module->path, module->build);
    module->was_sought = true;
    if (module->binary)
        binary_places(module->binary, frame->offset, &sites->pool, &sites->places);
    if (sites->places.count == known->first)
        VECTOR_PUSH(&sites->places, (SourceLine){.function = pool_format(
                                                     &sites->pool, "%s+0x%" PRIx64,
                                                     file_name_of(module->path), frame->offset)});
    known->count = sites->places.count - known->first;
    return *known;
}

static bool is_library(SourceLine place, const char *callee) {
    if (place.file && is_library_file(place.file))
        return true;
    return place.function &&
           (is_library_function(place.function) || (callee && is_twin_of(place.function, callee)));
}

/*
 * The innermost place of the application's own. One without a line yields to a caller that has
 * one, so that a call through cuBLAS or a language's bindings is shown where the user made it.
 */
static SourceLine choose_line(Sites *sites, const SiteFrame *frames, size_t count) {
    SourceLine script = *frames->site;
    SourceLine chosen = {0};
    SourceLine callee = {0};
    for (size_t i = 0; i < count; i++) {
        KnownFrame known = look_up(sites, &frames[i]);
        for (size_t j = 0; j < known.count; j++) {
            SourceLine place = sites->places.items[known.first + j];
            bool is_own = !is_library(place, callee.function);
            /* A Python script's line is better, unless it called compiled code of the user's. */
            if (is_own && script.file &&
                (!place.file || is_python_library(sites->modules.items[frames[i].module].path)))
                return script;
            if (is_own && place.file)
                return place;
            if (is_own && !chosen.function)
                chosen = place;
            callee = place;
        }
    }
    return script.file ? script : chosen.function ? chosen : callee;
}

void sites_resolve(Sites *sites, Workload *workload) {
    const SiteFrame *frames = sites->frames.items;
    for (size_t first = 0, end = 0; first < sites->frames.count; first = end) {
        while (end < sites->frames.count && frames[end].site == frames[first].site)
            end++;
        SourceLine line = choose_line(sites, frames + first, end - first);
        *frames[first].site =
            (SourceLine){workload_intern_string(workload, line.file),
                         workload_intern_string(workload, line.function), line.line};
    }
}

static void write_frame(Json *json, const SiteModule *module, uint64_t offset, SourceLine place) {
    json_begin_object(json, NULL);
    json_string(json, "is", line_kind_name(LINE_FRAME));
    json_string(json, "path", file_name_of(module->path));
    json_string(json, "build", module->build);
    json_wide(json, "offset", (int64_t)offset, false);
    if (place.file) {
        json_string(json, "file", place.file);
        json_integer(json, "line", place.line);
    }
    if (place.function)
        json_string(json, "function", place.function);
    json_end_object(json);
    json_end_line(json);
}

void sites_write_frames(const Sites *sites, Json *json) {
    for (size_t i = 0; i < sites->known.count; i++) {
        const KnownFrame *frame = &sites->known.items[i];
        const SiteModule *module = &sites->modules.items[frame->module];
        for (size_t j = 0; module->binary && j < frame->count; j++)
            write_frame(json, module, frame->offset, sites->places.items[frame->first + j]);
    }
}

void sites_free(Sites *sites) {
    for (size_t i = 0; i < sites->modules.count; i++)
        binary_close(sites->modules.items[i].binary);
    VECTOR_FREE(&sites->modules);
    VECTOR_FREE(&sites->frames);
    VECTOR_FREE(&sites->known);
    VECTOR_FREE(&sites->places);
    map_free(&sites->module_numbers);
    map_free(&sites->known_numbers);
    pool_free(&sites->pool);
}
