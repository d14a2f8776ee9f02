#include "sim/explore/meter.h"

#include "base/process.h"
#include "base/stopwatch.h"
#include "base/units.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

static const double SECONDS_BEFORE_SHOWING = 1, SECONDS_BETWEEN_UPDATES = 0.25;
static const char CLEAR_LINE[] = "\r\033[K";

void meter_start(Meter *meter) {
    *meter = (Meter){.started_s = seconds_now(), .is_on = process_can_show_progress()};
    meter->due_s = meter->started_s + SECONDS_BEFORE_SHOWING;
}

bool meter_is_due(const Meter *meter) {
    return meter->is_on && seconds_now() >= meter->due_s;
}

static void append_count(Text *line, const char *before, uint64_t count, const char *after) {
    text_append(line, "%s", before);
    format_count(line, (int64_t)count);
    text_append(line, "%s", after);
}

void meter_show(Meter *meter, Tally work, uint64_t samples, uint32_t workers) {
    double now_s = seconds_now();
    meter->due_s = now_s + SECONDS_BETWEEN_UPDATES;
    meter->is_shown = true;
    Text line = {0};
    text_append(&line, "%.0f s: ", now_s - meter->started_s);
    if (samples) {
        append_count(&line, "", work.executions, " of ");
        append_count(&line, "", samples, " samples");
    } else {
        append_count(&line, "", work.states, " states");
        append_count(&line, ", ", work.executions, " executions");
    }
    append_count(&line, ", ", work.steps, " steps");
    if (workers > 1)
        append_count(&line, ", ", workers, " workers");
    text_append(&line, "; Ctrl-C stops");
    /* A line that wraps could not be cleared. */
    struct winsize window = {0};
    int width =
        ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col ? window.ws_col : 80;
    (void)fprintf(stderr, "%s%.*s", CLEAR_LINE, width - 1, text_string(&line));
    text_free(&line);
}

void meter_stop(Meter *meter) {
    if (meter->is_shown)
        (void)fputs(CLEAR_LINE, stderr);
    *meter = (Meter){0};
}
