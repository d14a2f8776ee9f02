#include "cli/traffic.h"

#include "base/paths.h"
#include "base/units.h"
#include "cli/files.h"
#include "cli/output_path.h"
#include "sim/replay/traffic.h"
#include "traces/import/import.h"

static bool find_kind(const ProgramOptions *options, ct_traffic_kind *kind, Error *error) {
    Program *plain =
        program_load(&(ProgramOptions){.path = options->path, .kind = options->kind}, error);
    if (!plain)
        return false;
    *kind = plain->traffic_kind;
    if (*kind == CT_NO_TRAFFIC) {
        error_set(error, "--traffic does not apply to %s, which takes none", plain->name);
        error_remedy(error, "a protocol asks for it in CT_PROTOCOL, as in .traffic = "
                            "CT_ALL_TO_ALL; finish-counter and ps-merge do");
    }
    program_free(plain);
    return *kind != CT_NO_TRAFFIC;
}

static bool output_spares(const Capture *capture, const char *path, const char *output,
                          Error *error) {
    bool is_input = output && is_same_file(output, path);
    for (size_t i = 0; output && i < capture->files.count; i++)
        is_input |= capture->files.items[i].format != FORMAT_COUNT &&
                    is_same_file(output, capture->files.items[i].name);
    return !is_input || refuse_overwrite(output, "outside the traces' folder", error);
}

static bool read_traffic(const char *path, const char *output, Traffic *traffic, Report *report,
                         Error *error) {
    Capture capture = {0};
    const char *real = real_path(&report->pool, path);
    traffic->source = file_name_of(real ? real : path);
    bool is_read =
        require_path(path, error) && import_paths(&path, 1, &capture, error) &&
        output_spares(&capture, path, output, error) &&
        (traffic_extract(&capture, traffic, report, error) || error_locate(error, path, 0, 0));
    for (size_t i = 0; is_read && i < capture.warnings.count; i++)
        report_note(report, "%s", capture.warnings.items[i]);
    capture_free(&capture);
    return is_read;
}

Program *traffic_program_load(const ProgramOptions *options, const char *path, const char *output,
                              Report *report, Error *error) {
    Traffic traffic = {0};
    if (!find_kind(options, &traffic.kind, error) ||
        !read_traffic(path, output, &traffic, report, error))
        return NULL;
    ProgramOptions driven = *options;
    driven.traffic = &traffic;
    return program_load(&driven, error);
}

void traffic_describe(const Program *program, Report *report) {
    const Traffic *traffic = &program->traffic;
    if (traffic->kind == CT_NO_TRAFFIC)
        return;
    const char *kind = name_of(&traffic_kind_names, traffic->kind);
    TrafficSummary summary = traffic_summary(traffic);
    double lateness_s = (double)summary.longest_lateness_ns / 1e9;
    Text text = {0};
    text_append(&text, "%s: %d %s call%s of %d ranks, ", traffic->source, traffic->calls, kind,
                traffic->calls == 1 ? "" : "s", traffic->ranks);
    if (summary.smallest_bytes < summary.largest_bytes) {
        format_bytes(&text, (double)summary.smallest_bytes);
        text_append(&text, " to ");
    }
    format_bytes(&text, (double)summary.largest_bytes);
    text_append(&text, traffic->kind == CT_ALL_TO_ALL ? " a peer" : " each");
    if (lateness_s > 0) {
        text_append(&text, ", up to ");
        format_seconds(&text, lateness_s);
        text_append(&text, " late");
    }
    report_add_text(report, "traffic", "traffic", pool_take(&report->pool, &text));
    report_add_text(report, "traffic_kind", NULL, kind);
    report_add_number(report, "traffic_ranks", NULL, UNIT_COUNT, traffic->ranks);
    report_add_number(report, "traffic_calls", NULL, UNIT_COUNT, traffic->calls);
    report_add_number(report, "traffic_bytes", NULL, UNIT_BYTES, (double)summary.total_bytes);
    report_add_number(report, "traffic_lateness_s", NULL, UNIT_SECONDS, lateness_s);
}
