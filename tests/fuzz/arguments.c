/* A command line with a word on each line, and the values in it. The command is never run. */
#include "cli/arguments.h"
#include "base/units.h"
#include "program/settings.h"
#include "sim/serving/settings.h"
#include "sim/timing/topology.h"
#include "tests/fuzz/targets.h"

static void read_quantities(Case *input, const char *word) {
    double amount = 0;
    Error error = {0};
    if (parse_duration(word, &amount, &error))
        format_seconds(&input->said, amount);
    if (parse_size(word, &amount, &error) || parse_bandwidth(word, &amount, &error))
        format_bytes(&input->said, amount);
    error_free(&error);
}

/* On a platform that has every kind of link. */
static void read_link_names(Case *input, const WhatIf *what_if) {
    enum { RANKS = 512 };
    static Platform *platform;
    Error error = {0};
    if (!platform)
        platform = platform_load("dgx-h100", &error);
    if (!case_take_error(input, platform, &error))
        case_abort(input, "a preset is a platform");
    Topology topology;
    case_take_error(input, topology_open(&topology, platform, what_if, RANKS, &error), &error);
    topology_close(&topology);
}

static void read_what_if(Case *input, const WhatIf *what_if) {
    what_if_describe(what_if, &input->said);
    if (what_if->links.count)
        read_link_names(input, what_if);
    if (!what_if->settings.count)
        return;
    Error error = {0};
    Platform *platform = platform_load_for("flat", what_if, &error);
    case_take_error(input, platform, &error);
    platform_free(platform);
}

static void read_axis(Case *input, const Axis *axis) {
    double *amounts = pool_allocate(&input->pool, axis->count, sizeof *amounts);
    Scale scale = axis_amounts(axis, amounts);
    text_append(&input->said, "%s\n", axis_label(axis, &input->pool));
    for (size_t i = 0; i < axis->count; i++)
        text_append(&input->said, "%s\n",
                    scale == SCALE_NONE ? axis_shorten(axis, axis->values[i])
                                        : axis_spell(axis, scale, amounts[i], &input->pool));
}

static void read_protocol_settings(Case *input, const Options *options) {
    static Program *program;
    if (!program)
        program = load_bundled("finish-counter", NULL);
    ProgramOptions wanted = {.settings = options->settings.items,
                             .setting_count = options->settings.count};
    Wishes wishes = {0};
    Error error = {0};
    case_take_error(input, wishes_read(program, &wanted, &wishes, &error), &error);
    VECTOR_FREE(&wishes);
}

static void read_server_setting(Case *input, const Setting *setting) {
    ServingOptions options = {&(ServingSetting){setting->name, setting->value}, 1, false};
    Server server = {0};
    Error error = {0};
    case_take_error(input, server_configure(&options, &server, NULL, &error), &error);
}

void fuzz_arguments(Case *input) {
    Strings words = {0};
    VECTOR_PUSH(&words, "crosstalk");
    for (char *rest = case_string(input); rest && *rest;) {
        VECTOR_PUSH(&words, pool_copy(&input->pool, strsep(&rest, "\n")));
        read_quantities(input, *VECTOR_LAST(&words));
    }
    VECTOR_PUSH(&words, NULL);
    Invocation invocation;
    Error error = {0};
    bool is_read = arguments_parse((int)words.count - 1, words.items, &invocation, &error);
    const Options *options = &invocation.options;
    if (case_take_error(input, is_read, &error)) {
        read_what_if(input, &options->what_if);
        for (size_t i = 0; i < options->sweep.count; i++)
            read_axis(input, &options->sweep.items[i]);
        read_protocol_settings(input, options);
        for (size_t i = 0; i < options->settings.count; i++)
            read_server_setting(input, &options->settings.items[i]);
    }
    invocation_free(&invocation);
    VECTOR_FREE(&words);
}
