#include "cli/scenario.h"

#include "base/format_version.h"
#include "base/memory.h"
#include "base/yaml_tree.h"
#include "cli/files.h"
#include "cli/values.h"
#include "program/bundled.h"

/* Each reader gets the key's node, and through it the value. */
typedef struct Field {
    const char *key;
    bool (*read)(Scenario *scenario, const YamlNode *key, Error *error);
} Field;

enum { MOST_FIELDS = 16 };

static bool locate(const Scenario *scenario, const YamlNode *node, Error *error) {
    return error_locate(error, scenario->path, node->line, node->column);
}

static bool has_text(const Scenario *scenario, const YamlNode *key, Error *error) {
    YamlKind kind = key->value->kind;
    if (kind == YAML_TEXT)
        return true;
    if (kind == YAML_EMPTY)
        error_set(error, "'%s' has no value", key->text);
    else
        error_set(error, "'%s' takes one value, not a %s", key->text,
                  kind == YAML_LIST ? "list" : "mapping");
    error_remedy(error, "write `%s: VALUE`", key->text);
    return locate(scenario, key->value, error);
}

/* A key with nothing under it is an empty mapping. */
static bool is_mapping(const Scenario *scenario, const YamlNode *node, const char *what,
                       const char *example, Error *error) {
    if (node->kind == YAML_MAPPING || node->kind == YAML_EMPTY)
        return true;
    error_set(error, "%s must be a mapping, not %s", what,
              node->kind == YAML_LIST ? "a list" : "plain text");
    error_remedy(error, "write lines like `%s`, with a space after the colon", example);
    return locate(scenario, node, error);
}

static bool read_fields(Scenario *scenario, const YamlNode *mapping, const Field *fields,
                        size_t count, Error *error) {
    const char *keys[MOST_FIELDS];
    for (size_t i = 0; i < count; i++)
        keys[i] = fields[i].key;
    for (const YamlNode *key = mapping->first; key; key = key->next) {
        int index = read_choice("key", key->text, &(Names){keys, (int)count}, error);
        if (index < 0)
            return locate(scenario, key, error);
        if (!fields[index].read(scenario, key, error))
            return false;
    }
    return true;
}

static bool read_as_flag(Scenario *scenario, const YamlNode *key, Flag flag, Error *error) {
    if (!has_text(scenario, key, error))
        return false;
    const char *value = key->value->text;
    return options_set(&scenario->options, flag, key->text, value, &scenario->pool, error) ||
           locate(scenario, key->value, error);
}

static bool read_fabric(Scenario *scenario, const YamlNode *key, Error *error) {
    return read_as_flag(scenario, key, FLAG_FABRIC, error);
}

/* A platform's file is found from the scenario's folder. */
static const char *value_of(Scenario *scenario, const YamlNode *key, const char *text) {
    if (strcmp(key->text, "platform") != 0 || !strpbrk(text, "./"))
        return text;
    return path_beside(&scenario->pool, scenario->path, text);
}

static bool read_platform(Scenario *scenario, const YamlNode *key, Error *error) {
    if (!read_as_flag(scenario, key, FLAG_PLATFORM, error))
        return false;
    scenario->options.platform = value_of(scenario, key, key->value->text);
    return true;
}

static bool read_metric(Scenario *scenario, const YamlNode *key, Error *error) {
    return read_as_flag(scenario, key, FLAG_METRIC, error);
}

static bool read_baseline(Scenario *scenario, const YamlNode *key, Error *error) {
    return read_as_flag(scenario, key, FLAG_BASELINE, error);
}

static bool read_what_ifs(Scenario *scenario, const YamlNode *key, Error *error) {
    if (!is_mapping(scenario, key->value, "'what-if'", "bandwidth: 0.5x", error))
        return false;
    for (const YamlNode *name = key->value->first; name; name = name->next) {
        if (!has_text(scenario, name, error))
            return false;
        if (!what_if_add(&scenario->options.what_if, name->text,
                         value_of(scenario, name, name->value->text), error))
            return locate(scenario, what_if_is_name(name->text) ? name->value : name, error);
        scenario->options.given |= FLAG_BIT(FLAG_WHAT_IF);
    }
    return true;
}

/* A list, or its values with commas as on the command line. */
static bool read_axis(Scenario *scenario, const YamlNode *name, Axis *axis, Error *error) {
    if (name->value->kind != YAML_LIST)
        return has_text(scenario, name, error) &&
               (axis_parse(axis, name->text, name->value->text, &scenario->pool, error) ||
                locate(scenario, name->value, error));
    size_t count = 0;
    for (const YamlNode *item = name->value->first; item; item = item->next)
        count++;
    const char **values = pool_allocate(&scenario->pool, count, sizeof *values);
    count = 0;
    for (const YamlNode *item = name->value->first; item; item = item->next)
        values[count++] = item->kind == YAML_TEXT ? item->text : "";
    return axis_of_values(axis, name->text, values, count, &scenario->pool, error) ||
           locate(scenario, name->value, error);
}

static bool read_sweep(Scenario *scenario, const YamlNode *key, Error *error) {
    if (!is_mapping(scenario, key->value, "'sweep'", "ranks: [8, 16, 32]", error))
        return false;
    for (const YamlNode *name = key->value->first; name; name = name->next) {
        Axis axis;
        if (!read_axis(scenario, name, &axis, error))
            return false;
        for (size_t i = 0; i < axis.count; i++)
            axis.values[i] = value_of(scenario, name, axis.values[i]);
        axis.file = scenario->path;
        axis.line = name->line;
        axis.column = name->column;
        if (!axes_add(&scenario->options.sweep, &axis, error))
            return locate(scenario, name, error);
    }
    return true;
}

static bool read_time(Scenario *scenario, const YamlNode *key, Error *error) {
    return read_as_flag(scenario, key, FLAG_TIME_LIMIT, error);
}

static bool read_executions(Scenario *scenario, const YamlNode *key, Error *error) {
    return read_as_flag(scenario, key, FLAG_MAX_EXECUTIONS, error);
}

static bool read_steps(Scenario *scenario, const YamlNode *key, Error *error) {
    return read_as_flag(scenario, key, FLAG_MAX_STEPS, error);
}

static bool read_limits(Scenario *scenario, const YamlNode *key, Error *error) {
    static const Field fields[] = {
        {"time", read_time}, {"executions", read_executions}, {"steps", read_steps}};
    return is_mapping(scenario, key->value, "'limits'", "time: 60", error) &&
           read_fields(scenario, key->value, fields, COUNT_OF(fields), error);
}

/* It was read before all other keys. */
static bool skip_version(Scenario *scenario, const YamlNode *key, Error *error) {
    (void)scenario, (void)key, (void)error;
    return true;
}

static bool read_description(Scenario *scenario, const YamlNode *key, Error *error) {
    if (key->value->kind == YAML_EMPTY)
        return true;
    scenario->description = key->value->text;
    return has_text(scenario, key, error);
}

static bool read_protocol(Scenario *scenario, const YamlNode *key, Error *error) {
    if (!has_text(scenario, key, error))
        return false;
    const char *name = key->value->text;
    if (has_extension(name, ".c")) {
        const char *path = path_beside(&scenario->pool, scenario->path, name);
        scenario->protocol_path = require_file(path, error) ? path : NULL;
    } else {
        scenario->protocol_path = bundled_find(&scenario->pool, name, error);
    }
    return scenario->protocol_path || locate(scenario, key->value, error);
}

static bool read_traffic(Scenario *scenario, const YamlNode *key, Error *error) {
    if (!has_text(scenario, key, error))
        return false;
    scenario->options.traffic = path_beside(&scenario->pool, scenario->path, key->value->text);
    scenario->options.given |= FLAG_BIT(FLAG_TRAFFIC);
    return require_path(scenario->options.traffic, error) || locate(scenario, key->value, error);
}

static bool read_parameters(Scenario *scenario, const YamlNode *key, Error *error) {
    if (!is_mapping(scenario, key->value, "'parameters'", "ranks: 8", error))
        return false;
    for (const YamlNode *name = key->value->first; name; name = name->next) {
        if (!has_text(scenario, name, error))
            return false;
        VECTOR_PUSH(&scenario->options.settings, (Setting){.name = name->text,
                                                           .value = name->value->text,
                                                           .file = scenario->path,
                                                           .name_line = name->line,
                                                           .name_column = name->column,
                                                           .value_line = name->value->line,
                                                           .value_column = name->value->column});
    }
    return true;
}

/* Reads one of the verdicts that a run can reach, or one of the hazard kinds, or either. */
static bool read_outcome(Scenario *scenario, const YamlNode *key, bool verdicts, bool kinds,
                         Error *error) {
    if (!has_text(scenario, key, error))
        return false;
    VECTOR(const char *) names = {0};
    for (unsigned i = 0; verdicts && i < (unsigned)verdict_names.count; i++)
        if (i != VERDICT_ERROR && i != VERDICT_UNAVAILABLE)
            VECTOR_PUSH(&names, name_of(&verdict_names, i));
    for (unsigned i = 0; kinds && i < (unsigned)hazard_kind_names.count; i++)
        VECTOR_PUSH(&names, name_of(&hazard_kind_names, i));
    const char *what = !kinds ? "verdict" : verdicts ? "verdict or hazard kind" : "hazard kind";
    const char *text = key->value->text;
    int index = read_choice(what, text, &(Names){names.items, (int)names.count}, error);
    VECTOR_FREE(&names);
    if (index < 0)
        return locate(scenario, key->value, error);

    int kind = value_named(&hazard_kind_names, text);
    if (kind < 0) {
        scenario->expectation.verdict = (Verdict)value_named(&verdict_names, text);
    } else {
        scenario->expectation.has_kind = true;
        scenario->expectation.kind = (HazardKind)kind;
    }
    return true;
}

static bool read_verdict(Scenario *scenario, const YamlNode *key, Error *error) {
    return read_outcome(scenario, key, true, false, error);
}

static bool read_kind(Scenario *scenario, const YamlNode *key, Error *error) {
    return read_outcome(scenario, key, false, true, error);
}

static bool read_expect(Scenario *scenario, const YamlNode *key, Error *error) {
    static const Field fields[] = {{"verdict", read_verdict}, {"kind", read_kind}};
    Expectation *expectation = &scenario->expectation;
    *expectation = (Expectation){.stated = true, .verdict = VERDICT_HAZARD};
    if (key->value->kind != YAML_MAPPING)
        return read_outcome(scenario, key, true, true, error);
    if (!read_fields(scenario, key->value, fields, COUNT_OF(fields), error))
        return false;
    if (!key->value->first)
        error_set(error, "'expect' needs a verdict or a kind");
    else if (expectation->has_kind && expectation->verdict != VERDICT_HAZARD)
        error_set(error, "a kind goes only with the verdict 'hazard', not with '%s'",
                  name_of(&verdict_names, expectation->verdict));
    else
        return true;
    return locate(scenario, key->value, error);
}

bool scenario_read(const char *path, Scenario *scenario, Error *error) {
    static const Field fields[] = {
        {"protocol", read_protocol},     {"description", read_description},
        {"parameters", read_parameters}, {"fabric", read_fabric},
        {"platform", read_platform},     {"limits", read_limits},
        {"expect", read_expect},         {VERSION_KEY, skip_version},
        {"what-if", read_what_ifs},      {"sweep", read_sweep},
        {"metric", read_metric},         {"baseline", read_baseline},
        {"traffic", read_traffic},
    };
    _Static_assert(COUNT_OF(fields) <= MOST_FIELDS, "read_fields has room for the keys");
    *scenario = (Scenario){0};
    scenario->path = pool_copy(&scenario->pool, path);
    const YamlNode *root = yaml_tree_read(path, &scenario->pool, error);
    if (!root || !is_mapping(scenario, root, "a scenario", "protocol: NAME", error))
        return false;
    if (!format_version_is_known(root, path, "the scenario", SCENARIO_FORMAT_VERSION, error))
        return false;
    if (!read_fields(scenario, root, fields, COUNT_OF(fields), error))
        return false;
    if (scenario->protocol_path)
        return true;
    error_set(error, "the scenario names no protocol");
    error_remedy(error, "add `protocol: NAME`, with a bundled name or a .c file");
    return locate(scenario, root, error);
}

void scenario_free(Scenario *scenario) {
    options_free(&scenario->options);
    pool_free(&scenario->pool);
}
