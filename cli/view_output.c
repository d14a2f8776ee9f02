#include "cli/view_output.h"

#include "base/memory.h"
#include "base/output_file.h"
#include "cli/answer.h"
#include "cli/files.h"
#include "viz/dot.h"
#include "viz/html/html.h"
#include "viz/perfetto.h"
#include "viz/render.h"
#include "viz/scene_picture.h"

static const struct {
    const char *ending, *advice;
} formats[] = {
    [VIEW_HTML] = {".html", "Open it in a browser; it needs no network."},
    [VIEW_SVG] = {".svg", NULL},
    [VIEW_PNG] = {".png", NULL},
    [VIEW_DOT] = {".dot", "Render it with Graphviz, as by `dot -Tpdf`."},
    [VIEW_PERFETTO] = {".json", "Open it at https://ui.perfetto.dev or in chrome://tracing."},
};

bool view_format_of(const Invocation *invocation, ViewFormat *format, Error *error) {
    const char *path = invocation->options.output;
    for (*format = 0; path && *format < COUNT_OF(formats); ++*format)
        if (has_extension(path, formats[*format].ending))
            return true;
    if (path)
        error_set(error, "view tells the format from the end of the name, and '%s' names none",
                  path);
    else
        error_set(error, "view needs -o FILE");
    return error_remedy(error, "end the name in .html, .svg, .png, .dot, or .json for Perfetto");
}

static bool write_still(const Scene *scene, ViewFormat format, FILE *stream, Error *error) {
    Text dot = {0};
    dot_write(scene, &dot);
    if (format == VIEW_DOT)
        (void)fputs(text_string(&dot), stream);
    bool is_written = format == VIEW_DOT ||
                      render_dot(text_string(&dot), formats[format].ending + 1, stream, error);
    text_free(&dot);
    return is_written;
}

static bool write_file(const View *view, ViewFormat format, Error *error) {
    OutputFile *file = output_file_open(view->invocation->options.output, error);
    if (!file)
        return false;
    FILE *stream = output_file_stream(file);
    if (format == VIEW_PERFETTO) {
        perfetto_write(view->picture, stream);
    } else if (format == VIEW_HTML) {
        html_write(view->scene, stream);
    } else if (!write_still(view->scene, format, stream, error)) {
        output_file_discard(file);
        return false;
    }
    return output_file_commit(file, error);
}

static void write_scene_facts(Json *json, const Scene *scene) {
    size_t events = 0;
    for (size_t i = 0; i < scene->execution_count; i++)
        events += scene->executions[i].events.count;
    json_integer(json, "events", (int64_t)events);
    if (scene->has_hazard)
        json_string(json, "shows", name_of(&hazard_kind_names, scene->hazard.kind));
}

static void print_json(const View *view) {
    Answer answer;
    Json *json = answer_begin(&answer, view_command.name);
    json_string(json, "file", view->invocation->options.output);
    json_string(json, "times", view->times);
    if (view->scene)
        write_scene_facts(json, view->scene);
    if (view->picture) {
        json_integer(json, "slices", (int64_t)view->picture->slices.count);
        json_integer(json, "arrows", (int64_t)view->picture->arrows.count);
    }
    if (view->report->protocol)
        json_string(json, "protocol", view->report->protocol);
    else
        write_trace_facts(json, &view->report->trace);
    json_strings(json, "notes", view->notes->items, view->notes->count);
    answer_end(&answer);
}

static void print_line(Page *page, size_t indent, const char *line) {
    if (!line)
        return;
    page_pad_to(page, indent);
    page_wrap(page, indent + 2, line);
    page_end_line(page);
}

static void print_text(const View *view, ViewFormat format) {
    const Scene *scene = view->scene;
    Page page = page_open(stdout);
    print_line(
        &page, 0,
        pool_format(&page.pool, "Wrote %s: %s", view->invocation->options.output,
                    scene ? scene->title : trace_facts_heading(&view->report->trace, &page.pool)));
    if (scene && scene->has_hazard)
        print_line(&page, 2,
                   pool_format(&page.pool, "%s%s: %s", scene->hazard.is_possible ? "possible " : "",
                               name_of(&hazard_kind_names, scene->hazard.kind),
                               scene->hazard.summary));
    else if (scene)
        print_line(&page, 2, scene->verdict);
    print_line(&page, 0, formats[format].advice);
    if (!view->report->protocol)
        print_trace_files(&page, &view->report->trace);
    if (view->notes->count) {
        page_end_line(&page);
        page_put(&page, STYLE_BOLD, "Notes:");
        page_end_line(&page);
    }
    for (size_t i = 0; i < view->notes->count; i++)
        print_line(&page, 2, view->notes->items[i]);
    page_close(&page);
}

bool view_publish(const View *given, Error *error) {
    View view = *given;
    ViewFormat format;
    if (!view_format_of(view.invocation, &format, error))
        return false;
    Picture made = {0};
    if (format == VIEW_PERFETTO && !view.picture) {
        scene_picture_draw(&made, view.scene);
        view.picture = &made;
    }
    bool is_written = write_file(&view, format, error);
    if (is_written && wants_json(view.invocation))
        print_json(&view);
    else if (is_written)
        print_text(&view, format);
    picture_free(&made);
    return is_written;
}
