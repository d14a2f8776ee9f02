/*
 * The columns differ between releases, and launchers put tags before the lines. So a row is known
 * by its element type: SIZE COUNT TYPE [REDOP] [ROOT] TIME ALGBW BUSBW. The bandwidth must agree
 * with the size and the time, which guards against a column that was misread.
 */
#include "sim/calibrate/nccl_tests.h"

#include "base/map.h"
#include "base/memory.h"
#include "sim/calibrate/headings.h"

#include <ctype.h>
#include <math.h>

enum { MOST_WORDS = 64 };

typedef struct Words {
    char *items[MOST_WORDS];
    size_t count;
} Words;

typedef struct Row {
    double bytes, time_s, algorithm_bandwidth, bus_bandwidth;
    bool reduces;
    int line;
} Row;

/* One run of one test. */
typedef struct Run {
    CollectiveKind kind;
    bool is_of_other_test; /* such as sendrecv_perf */
    bool has_groups;       /* NCCL_TESTS_SPLIT ran several side by side */
    Map ranks, hosts;      /* of the first group */
    double highest_rank;
    VECTOR(Row) rows;
} Run;

typedef struct Reader {
    const TimingFile *file;
    Run run;
    Text host;  /* that of the last whole line of NCCL's log */
    Text start; /* of a row that the log has broken into */
    size_t skipped;
    int first_skipped;
    int first_heading, first_of_other_test; /* lines, or 0 */
} Reader;

static Words words_of(char *text) {
    Words words = {0};
    char *rest = NULL;
    for (char *word = strtok_r(text, " \t", &rest); word && words.count < MOST_WORDS;
         word = strtok_r(NULL, " \t", &rest))
        words.items[words.count++] = word;
    return words;
}

static bool is_whole(const char *word) {
    return word[0] && !word[strspn(word, "0123456789")];
}

/* NaN if there is no number there. */
static double number_at(const Words *words, size_t index) {
    if (index >= words->count)
        return NAN;
    char *end = NULL;
    double number = strtod(words->items[index], &end);
    return *end || !isfinite(number) ? NAN : number;
}

/* 0 if the words are no row. */
static size_t type_position(const Words *words) {
    static const char *const stems[] = {"float", "half", "double", "int", "uint",
                                        "char",  "bf",   "f8",     "fp8"};
    for (size_t i = 2; i < words->count; i++)
        for (size_t k = 0; k < COUNT_OF(stems); k++)
            if (strncmp(words->items[i], stems[k], strlen(stems[k])) == 0 &&
                is_whole(words->items[i - 1]) && is_whole(words->items[i - 2]))
                return i;
    return 0;
}

/* Both figures are rounded in print. */
static bool is_consistent(const Row *row) {
    double expected = row->bytes / row->time_s / 1e9;
    return row->time_s > 0 && row->bus_bandwidth >= 0 &&
           fabs(row->algorithm_bandwidth - expected) <= 0.011 + 0.02 * expected;
}

static bool parse_row(const Words *words, size_t type, Row *row) {
    size_t next = type + 1;
    row->bytes = number_at(words, type - 2);
    if (next < words->count && isalpha((unsigned char)words->items[next][0]))
        row->reduces = strcmp(words->items[next++], "none") != 0;
    for (size_t time = next + 1; time >= next; time--) { /* with a root, and without */
        row->time_s = number_at(words, time) / 1e6;
        row->algorithm_bandwidth = number_at(words, time + 1);
        row->bus_bandwidth = number_at(words, time + 2);
        bool has_root = time > next;
        if (has_root && !is_whole(words->items[next < words->count ? next : type]) &&
            number_at(words, next) != -1)
            continue;
        if (is_consistent(row))
            return true;
    }
    return false;
}

/* Only an all-reduce has more bus bandwidth than algorithm bandwidth. */
static bool looks_like_all_reduce(const Run *run) {
    const Row *last = VECTOR_LAST(&run->rows);
    return last->reduces && last->algorithm_bandwidth >= 0.5 &&
           last->bus_bandwidth > 1.2 * last->algorithm_bandwidth;
}

static bool add_rows(const Reader *reader, Error *error) {
    const Run *run = &reader->run;
    Setup setup = {run->kind, (int32_t)run->ranks.count, (int32_t)run->hosts.count};
    if (!run->has_groups && setup.gpus && run->highest_rank >= setup.gpus) {
        if (!reader->file->hints->setup.gpus || !reader->file->hints->setup.nodes) {
            error_set(error, "the run lists %d ranks, but numbers them up to %.0f", setup.gpus,
                      run->highest_rank);
            error_remedy(error, "keep every Rank line, or add -p gpus=N -p nodes=N");
            return error_locate(error, reader->file->path, run->rows.items[0].line, 0);
        }
        setup.gpus = setup.nodes = 0;
    }
    if (setup.kind == COLLECTIVE_KIND_COUNT && looks_like_all_reduce(run))
        setup.kind = COLLECTIVE_ALL_REDUCE;
    if (run->has_groups)
        report_assume(reader->file->report,
                      "%s ran several groups side by side. Its times are taken as one group's on "
                      "an idle network.",
                      reader->file->path);
    for (size_t i = 0; i < run->rows.count; i++) {
        const Row *row = &run->rows.items[i];
        if (!timings_add(reader->file, (Timing){setup, row->bytes, row->time_s}, error))
            return error_locate(error, reader->file->path, row->line, 0);
    }
    return true;
}

static void run_free(Run *run) {
    map_free(&run->ranks);
    map_free(&run->hosts);
    VECTOR_FREE(&run->rows);
    *run = (Run){.kind = COLLECTIVE_KIND_COUNT};
}

/* A run that has no rows yet goes on: its heading has several lines. */
static bool end_run(Reader *reader, Error *error) {
    const Run *run = &reader->run;
    if (run->rows.count == 0)
        return true;
    if (run->is_of_other_test && !reader->first_of_other_test)
        reader->first_of_other_test = run->rows.items[0].line;
    if (run->is_of_other_test)
        report_note(reader->file->report,
                    "%s:%d: the test times no collective that a platform has, and was left out",
                    reader->file->path, run->rows.items[0].line);
    bool is_added = run->is_of_other_test || add_rows(reader, error);
    run_free(&reader->run);
    return is_added;
}

/* The word after `word`, or null. */
static const char *word_after(const Words *words, const char *word) {
    for (size_t i = 0; i + 1 < words->count; i++)
        if (strcmp(words->items[i], word) == 0)
            return words->items[i + 1];
    return NULL;
}

/* "#  Rank  0 Group  0 Pid  64904 on  HOST device  0 ..." */
static void take_rank(Run *run, const Words *words) {
    const char *rank = word_after(words, "Rank"), *host = word_after(words, "on");
    const char *group = word_after(words, "Group");
    if (group && strcmp(group, "0") != 0) {
        run->has_groups = true;
        return;
    }
    run->highest_rank = fmax(run->highest_rank, is_whole(rank) ? strtod(rank, NULL) : 0);
    bool is_new = false;
    map_insert(&run->ranks, key_of_bytes(rank, strlen(rank)), &is_new);
    if (is_new)
        map_insert(&run->hosts, key_of_bytes(host, strlen(host)), NULL);
}

/* From the test's own announcement, or from a command line that was kept with the output. */
static const char *test_named(const Words *words) {
    for (size_t i = 0; i < words->count; i++) {
        const char *slash = strrchr(words->items[i], '/');
        const char *name = slash ? slash + 1 : words->items[i];
        const char *end = strstr(name, "_perf");
        if (end && (strcmp(end, "_perf") == 0 || strcmp(end, "_perf_mpi") == 0))
            return word_after(words, "concluded:") ? NULL : name;
    }
    return NULL;
}

static bool take_heading(Reader *reader, const Words *words, int line, Error *error) {
    const char *test = test_named(words);
    bool is_rank = word_after(words, "Rank") && word_after(words, "Pid") && word_after(words, "on");
    if (word_after(words, "cputime") && word_after(words, "size")) {
        error_set(error, "these are the host's times, which --report_cputime asks for");
        return error_remedy(error, "run the test without that option");
    }
    bool is_heading = is_rank || word_after(words, "nThread");
    if (is_heading && !reader->first_heading)
        reader->first_heading = line;
    if ((test || is_heading) && !end_run(reader, error))
        return false;
    if (test) {
        reader->run.kind = collective_spelt(test);
        reader->run.is_of_other_test = reader->run.kind == COLLECTIVE_KIND_COUNT;
    }
    if (is_rank)
        take_rank(&reader->run, words);
    return true;
}

/* Where "HOST:PID:TID [DEVICE] NCCL INFO" begins, or null. A row's last digit may touch HOST. */
static const char *log_start(Reader *reader, const char *line) {
    const char *start = strstr(line, "] NCCL ");
    if (!start)
        return NULL;
    while (start > line && *start != '[')
        start--;
    while (start > line && strchr("0123456789: ", start[-1]) && (*start == '[' || start[-1] != ' '))
        start--;
    const char *end = start + strcspn(start, ":");
    for (start = end; start > line && !isspace((unsigned char)start[-1]);)
        start--;
    size_t length = (size_t)(end - start), known = reader->host.length;
    if (start == line) {
        text_clear(&reader->host);
        text_append_bytes(&reader->host, start, length);
    } else if (known && length > known && memcmp(end - known, reader->host.bytes, known) == 0) {
        return end - known;
    }
    return start;
}

static const char *without_tag(const char *line) {
    static const char tag_end[] = "<stdout>:";
    const char *tag = line[0] == '[' ? strstr(line, tag_end) : NULL;
    return tag ? tag + strlen(tag_end) : line;
}

static void skip_row(Reader *reader, int line) {
    reader->first_skipped = reader->skipped++ ? reader->first_skipped : line;
}

/* NCCL's log shares the stream, and lands in the middle of rows. */
static bool take_line(Reader *reader, const Line *line, Error *error) {
    const char *text = without_tag(line->bytes);
    const char *log = log_start(reader, text);
    size_t length = log ? (size_t)(log - text) : strlen(text);
    if (length == 0 && log)
        return true;
    Text whole = {0};
    text_append(&whole, "%s %.*s", text_string(&reader->start), (int)length, text);
    text_clear(&reader->start);
    text_append(&reader->start, "%s", whole.bytes);
    Words words = words_of(whole.bytes);
    size_t type = type_position(&words);
    Row row = {.line = line->number};
    bool is_row = type && parse_row(&words, type, &row);
    bool may_go_on = type && !is_row && log && words.count < MOST_WORDS;
    if (!may_go_on)
        text_clear(&reader->start);
    if (is_row && row.bytes > 0)
        VECTOR_PUSH(&reader->run.rows, row);
    else if (type && !is_row && !may_go_on)
        skip_row(reader, line->number);
    bool is_taken = type || take_heading(reader, &words, line->number, error);
    text_free(&whole);
    return is_taken ||
           (!error->file.length && error_locate(error, reader->file->path, line->number, 0));
}

static bool refuse_without_timings(const Reader *reader, Error *error) {
    int line = reader->first_heading;
    if (reader->first_of_other_test) {
        line = reader->first_of_other_test;
        error_set(error, "the test times no collective that a platform has");
    } else if (reader->skipped) {
        line = reader->first_skipped;
        error_set(error, "every row of the test is cut short, or its figures disagree");
    } else {
        error_set(error, "the test has no timings, so it may have failed or hung");
    }
    error_remedy(error, "give the whole output of a run like `all_reduce_perf -b 8 -e 8G -f 2`");
    return error_locate(error, reader->file->path, line, 0);
}

bool nccl_tests_read(const TimingFile *file, Input *input, Error *error) {
    Reader reader = {.file = file, .run = {.kind = COLLECTIVE_KIND_COUNT}};
    size_t earlier_timings = file->timings->count;
    Line line;
    bool is_read = true;
    do {
        size_t before = reader.run.rows.count;
        is_read = input_read_line(input, &line, error) &&
                  (line.bytes ? take_line(&reader, &line, error) : end_run(&reader, error));
        input_count_records(input, reader.run.rows.count > before);
    } while (is_read && line.bytes);
    if (reader.start.length)
        skip_row(&reader, line.number - 1);
    if (is_read && reader.first_heading && file->timings->count == earlier_timings)
        is_read = refuse_without_timings(&reader, error);
    if (is_read && reader.skipped)
        report_note(file->report,
                    "%s:%d: the row is cut short or its figures disagree, so it was left out (%zu "
                    "in all)",
                    file->path, reader.first_skipped, reader.skipped);
    run_free(&reader.run);
    text_free(&reader.host);
    text_free(&reader.start);
    return is_read;
}
