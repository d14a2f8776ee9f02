#include "report/outcomes.h"

static void describe_outcome(Text *text, const ReportOutcome *outcome) {
    if (outcome->count == 0)
        text_append(text, "no output");
    for (size_t i = 0; i < outcome->count; i++) {
        const ReportOutput *output = &outcome->items[i];
        if (i == 0 || output->rank != outcome->items[i - 1].rank)
            text_append(text, "%srank %d:", i ? "; " : "", output->rank);
        text_append(text, " %s[%d]=", output->name, output->index);
        value_describe(text, output->type, output->bits);
    }
}

void print_outcomes(Page *page, const Report *report) {
    if (!report->lists_outcomes)
        return;
    page_end_line(page);
    page_put(page, STYLE_BOLD,
             pool_format(&page->pool, "Outcomes (%zu%s):", report->outcomes.count,
                         report->outcomes_are_complete ? "" : " seen; there may be more"));
    page_end_line(page);
    for (size_t i = 0; i < report->outcomes.count; i++) {
        Text text = {0};
        describe_outcome(&text, &report->outcomes.items[i]);
        page_put(page, STYLE_PLAIN, "  - ");
        page_wrap(page, page->column, pool_take(&page->pool, &text));
        page_end_line(page);
    }
}

static void write_output(Json *json, const ReportOutput *output) {
    json_begin_object(json, NULL);
    json_integer(json, "rank", output->rank);
    json_string(json, "name", output->name);
    json_integer(json, "index", output->index);
    if (output->type == CT_I64_ || (output->type == CT_U64_ && output->bits >= 0))
        json_integer(json, "value", output->bits);
    else
        json_number(json, "value", value_as_real(output->type, output->bits));
    Text text = {0};
    value_describe(&text, output->type, output->bits);
    json_string(json, "text", text_string(&text));
    text_free(&text);
    json_end_object(json);
}

void write_outcomes(Json *json, const Report *report) {
    if (!report->lists_outcomes)
        return;
    json_begin_array(json, "outcomes");
    for (size_t i = 0; i < report->outcomes.count; i++) {
        json_begin_object(json, NULL);
        json_begin_array(json, "outputs");
        for (size_t k = 0; k < report->outcomes.items[i].count; k++)
            write_output(json, &report->outcomes.items[i].items[k]);
        json_end_array(json);
        json_end_object(json);
    }
    json_end_array(json);
    json_bool(json, "outcomes_complete", report->outcomes_are_complete);
}
