/* What the user says of kernels and findings. docs/checking-recordings.md describes the file. */
#ifndef SIM_INSPECT_RULES_H
#define SIM_INSPECT_RULES_H

#include "report/report.h"
#include "traces/workload/capture.h"

typedef struct Declaration {
    const char *kernel;       /* a glob */
    int32_t argument, member; /* as in MemoryAccess; member 0 stands for all */
    AccessKind kind;
    int64_t bytes; /* 0 if the kernel does not touch it; UNKNOWN to keep what is inferred */
    int32_t times_argument; /* whose value multiplies the bytes; else 0 */
    int line;               /* in the file */
    bool was_used;
} Declaration;

/* All that it gives must hold. The kernel and the place may be those of either side. */
typedef struct Suppression {
    int kind;                   /* a HazardKind, or NONE */
    const char *kernel, *place; /* globs; may be null */
    const char *reason;
    int line;
    bool was_used;
} Suppression;

/* Zeroed, there are none. The strings must outlast the report. */
typedef struct Rules {
    const char *path;
    VECTOR(Declaration) declarations;
    VECTOR(Suppression) suppressions;
} Rules;

/* Replaces the inferred accesses by the declared ones. */
void rules_declare(Rules *rules, Capture *capture, Report *report);
/* The first that suppresses a finding about these calls, or null. */
Suppression *rules_suppression(const Rules *rules, HazardKind kind, const Activity *const *calls,
                               size_t count);
void rules_note_unused(const Rules *rules, Report *report);
void rules_free(Rules *rules);

#endif
