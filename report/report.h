/* What a command found, as data. All strings belong to the report's pool. */
#ifndef REPORT_REPORT_H
#define REPORT_REPORT_H

#include "base/error.h"
#include "base/operation.h"
#include "base/pool.h"
#include "base/source.h"
#include "report/table.h"
#include "report/trace_facts.h"

#include <stdio.h>

enum { REPORT_SCHEMA_VERSION = 1 };

typedef enum Verdict {
    VERDICT_VERIFIED,
    VERDICT_NO_HAZARD_SEEN,
    VERDICT_HAZARD,
    VERDICT_ERROR,
    VERDICT_INCONCLUSIVE,
    VERDICT_UNAVAILABLE,
} Verdict;

typedef enum HazardKind {
    HAZARD_OVERWRITE,
    HAZARD_STALE_READ,
    HAZARD_UNINITIALIZED,
    HAZARD_DEADLOCK,
    HAZARD_NONDETERMINISM,
    HAZARD_MISMATCH,
    HAZARD_MISUSE,
    HAZARD_ASSERTION,
} HazardKind;

extern const Names verdict_names, hazard_kind_names;

/* One agent doing one thing. Any string but `agent` and `action` may be null. */
typedef struct Moment {
    int32_t rank;
    const char *agent;  /* "rank 0 cleaner (dispatch #0, block 0)" */
    const char *action; /* "writes 0 to sig[1][1] on rank 0" */
    const char *buffer; /* "sig[1][1] on rank 0" */
    SourceLine line;
    const char *code;                /* the text of that line */
    const struct Activity *activity; /* of a job's trace, while it is checked; may be null */
    /* In a protocol's execution: 1 + its number in the log, or the actor that waits. Else 0. */
    uint32_t event, waiter;
    /* In a job's deadlock: what it waits in, such as "all_reduce #4 for rank 1". Else null. */
    const char *waits_in;
    bool speaks_for_all; /* every rank that has made this call waits alike */
} Moment;

typedef VECTOR(Moment) Moments;
typedef VECTOR(int32_t) RankList; /* ascending */

typedef struct Hazard {
    HazardKind kind;
    const char *summary;  /* one line */
    Moments accesses;     /* both sides of a race, the waiting agents, or the one faulty step */
    Moments steps;        /* the few steps that lead there, in order */
    const char *harm;     /* one line on what follows from a race; may be null */
    Moments consequences; /* the steps of that harm */
    const char *remedy;   /* may be null */
    uint64_t occurrences; /* in one execution; 0 if not counted */
    /* In a trace: the ranks at fault, and those that only wait for them. */
    RankList culprit_ranks, waiting_ranks;
    bool is_possible;   /* a trace does not prove it */
    const char *doubt;  /* why not; may be null */
    const char *rules;  /* whole lines for a rules file that would settle it; may be null */
    const char *reason; /* of a suppressed one: the user's */
} Hazard;

typedef VECTOR(Hazard) Hazards;

/* A top-level JSON field if it has a key, and a row of the text if it has a label. */
typedef struct Figure {
    const char *key, *label;
    FigureUnit unit;
    double number;
    const char *text;
} Figure;

typedef struct ReportParameter {
    const char *name, *value;
    bool is_number;
} ReportParameter;

typedef struct ReportOutput {
    const char *name;
    int32_t rank, index;
    ct_type type;
    int64_t bits;
} ReportOutput;

/* The outputs of one execution. */
typedef VECTOR(ReportOutput) ReportOutcome;

typedef enum Change { CHANGE_DROP, CHANGE_RELAX, CHANGE_NARROW } Change;
typedef enum Need { NEED_UNDECIDED, NEED_NEEDED, NEED_NOT_NEEDED, NEED_COUNT } Need;

/* One call made weaker, and whether what that takes away is needed. */
typedef struct ReportWeakening {
    SourceLine line;
    const char *code; /* may be null */
    const char *call; /* "ct_fence" */
    Operation op;
    int position; /* from 1, among such calls on the line; 0 if there is no other */
    /* The call is weakened only when it is reached through these lines, innermost first. */
    bool is_for_one_route;
    const SourceLine *callers;
    size_t caller_count;
    Change change;
    unsigned from, to; /* orders or scopes */
    Need need;
    HazardKind hazard; /* if needed */
    /* That hazard's summary, why it is undecided, or what more must be assumed; else null. */
    const char *reason;
} ReportWeakening;

typedef struct UnreachedCall {
    SourceLine line;
    const char *call;
} UnreachedCall;

/* A zeroed Report is empty. */
typedef struct Report {
    Verdict verdict;
    const char *command;  /* "check" */
    const char *protocol; /* null when no protocol was loaded */
    const char *source_hash;
    const char *fabric;
    VECTOR(ReportParameter) parameters;
    const char *summary; /* one line after the verdict: what was done, or how far it got */
    TraceFacts trace;
    Hazards hazards;
    Hazards possible_hazards;   /* a trace does not prove these; they leave the verdict be */
    Hazards suppressed_hazards; /* by a rules file; likewise */
    bool lists_outcomes, outcomes_are_complete;
    VECTOR(ReportOutcome) outcomes;
    bool lists_weakenings;
    VECTOR(ReportWeakening) weakenings; /* those of one line are together */
    VECTOR(UnreachedCall) unreached;
    VECTOR(Figure) figures;
    VECTOR(Table) tables;
    VECTOR(const char *) assumptions; /* what a clean verdict rests on */
    VECTOR(const char *) notes;
    const char *trace_file;  /* the trace that was written; may be null */
    const char *replay;      /* a command line; may be null */
    const char *explanation; /* likewise, and only in the text */
    struct Suite *suite;     /* the scenarios that the report sums up; else null */
    /* A scenario's expectation; null without one. */
    const char *expected;
    bool as_expected;
    bool is_conversion; /* nothing was looked for, so the text shows no verdict */
    const char *deed;   /* what it shows then; null for "read" */
    bool is_anothers;   /* this process only helped the one that reports */
    Error error;        /* for VERDICT_ERROR and VERDICT_UNAVAILABLE */
    Pool pool;
} Report;

/* Also sets the verdict. The pointer lasts until the next hazard is added. */
Hazard *report_add_hazard(Report *report, HazardKind kind);
Hazard *report_add_possible_hazard(Report *report, HazardKind kind);
/* For one that no report has taken over. */
void hazard_free(Hazard *hazard);
bool report_has_hazard(const Report *report, HazardKind kind);
/* `key` and `label` are literals. A key that is already there gets the new value. */
void report_add_number(Report *report, const char *key, const char *label, FigureUnit unit,
                       double number);
void report_add_text(Report *report, const char *key, const char *label, const char *text);
/* NaN if there is no such figure. */
double report_number(const Report *report, const char *key);
/* Null if there is no such figure. */
const char *report_text(const Report *report, const char *key);
/* The pointer lasts until the next table is added. The arguments must outlast the report. */
Table *report_add_table(Report *report, const char *key, const char *title, const Column *columns,
                        size_t column_count);
void report_assume(Report *report, const char *format, ...) PRINTF_LIKE(2, 3);
void report_note(Report *report, const char *format, ...) PRINTF_LIKE(2, 3);
/* Unless the run that is compared with the baseline has the same note. */
void report_note_of_baseline(Report *report, const char *note);
/* Takes the error over, and sets the verdict to error or unavailable. */
void report_fail(Report *report, Error *error);

static inline bool report_has_failed(const Report *report) {
    return report->verdict == VERDICT_ERROR || report->verdict == VERDICT_UNAVAILABLE;
}

/* Whether its figures are those of a run that ended as it should, be it with a race. */
bool report_is_whole_run(const Report *report);
/* Follows the verdict alone, whatever a scenario expected. */
int report_exit_code(const Report *report);
void report_print_text(const Report *report, FILE *stream);
void report_print_json(const Report *report, FILE *stream);
void report_free(Report *report);

#endif
