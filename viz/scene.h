/*
 * What `view` shows, whatever it came from and however it is drawn: one execution, or two that
 * differ, and the hazard in them. Everything is in words already. Any string may hold a user's
 * text, with markup, control characters or broken UTF-8. A string may be null only where it says
 * so.
 */
#ifndef VIZ_SCENE_H
#define VIZ_SCENE_H

#include "report/report.h"
#include "viz/notes.h"

/* For any index below: there is none. */
#define NO_INDEX UINT32_MAX

typedef VECTOR(uint32_t) Indices;

bool indices_have(const Indices *indices, uint32_t index);
void indices_sort(Indices *indices);

typedef enum LaneRole {
    LANE_OF_HOST,
    LANE_OF_STREAM,
    LANE_OF_WARP,
    LANE_OF_ENGINE, /* a NIC, a copy engine, a message library or a communicator */
} LaneRole;

typedef struct SceneLane {
    int32_t rank; /* negative if it belongs to no one rank, as a communicator */
    LaneRole role;
    const char *name;   /* "cleaner", "host", "NIC", "stream 7" */
    const char *detail; /* "dispatch #0, block 0"; may be null */
} SceneLane;

typedef enum EventRole {
    EVENT_ROUTINE, /* starts, exits and the like, which say nothing about the logic */
    EVENT_READ,
    EVENT_WRITE,
    EVENT_SYNC, /* a wait, fence, barrier, lock or launch */
    EVENT_COMMUNICATE,
    EVENT_COMPUTE,
    EVENT_CHECK, /* an output, a choice or a failure */
} EventRole;

typedef struct SceneEvent {
    uint32_t lane;
    /* The event before it in its lane, if that one happens before it. An engine's have none. */
    uint32_t previous;
    EventRole role;
    const char *name;    /* a word or two: "put", "ncclAllReduce" */
    const char *action;  /* "writes 0 to sig[1][1] on rank 0" */
    const char *context; /* "dispatch #1": the launch that it belongs to; may be null */
    SourceLine line;
    const char *code;      /* the text of that line; may be null */
    double start_s, end_s; /* from the start of a timed execution; else 0. They may overlap */
} SceneEvent;

typedef enum SceneLinkKind {
    SCENE_LINK_SYNC,     /* a release and its acquire, a barrier, a launch, a stream's event */
    SCENE_LINK_MESSAGE,  /* a post, message or collective on its way, or its arrival being seen */
    SCENE_LINK_QUEUE,    /* the fabric keeps two posts in order */
    SCENE_LINK_OBSERVED, /* `to` saw what `from` did, but is NOT ordered after it */
} SceneLinkKind;

/*
 * One event happens before another exactly if a path of `previous` and of links that order leads
 * from it to the other. `from` is less than `to`.
 */
typedef struct SceneLink {
    uint32_t from, to;
    SceneLinkKind kind;
} SceneLink;

static inline bool link_orders(const SceneLink *link) {
    return link->kind != SCENE_LINK_OBSERVED;
}

/* One element or field of one rank's buffer. */
typedef struct SceneCell {
    int32_t rank;
    const char *buffer;  /* "sig" */
    const char *name;    /* "sig[1][3]" */
    const char *initial; /* its value before the first event; null if uninitialized */
} SceneCell;

typedef struct SceneWrite {
    uint32_t event, cell;
    const char *value;
} SceneWrite;

/* A put, get, signal, bulk copy or message. It is in flight after `posted` and before `landed`. */
typedef struct SceneFlight {
    uint32_t posted, landed; /* events; `landed` is NO_INDEX if it never does */
    int32_t from_rank, to_rank;
    int64_t bytes;
    const char *what; /* "put to data[1] on rank 0" */
} SceneFlight;

/* An agent cannot go on: once the first `since` events have happened, and before event `until`. */
typedef struct SceneWait {
    uint32_t lane;
    uint32_t since, until; /* `until` is NO_INDEX if it waits for ever */
    const char *action;    /* "waits for sig[1][0] != 0" */
    const char *context;   /* as in SceneEvent */
    SourceLine line;
    const char *code; /* may be null */
    bool is_averted;  /* a lucky run got past the event before `since`; another could stay in it */
} SceneWait;

/* Of two waits that never end: the first is for something that the second's agent would do. */
typedef struct WaitFor {
    uint32_t wait, awaited;
} WaitFor;

/* A wait that never ends is for a rank that does not wait itself. */
typedef struct SceneAbsence {
    uint32_t wait;
    int32_t rank;
    const char *action; /* "last completed all_reduce #3" */
} SceneAbsence;

/* Step n of an execution is the state after its first n events. A zeroed one is empty. */
typedef struct SceneExecution {
    VECTOR(SceneLane) lanes;     /* by rank, and in the order to show them */
    VECTOR(SceneEvent) events;   /* in an order that they could have happened in */
    VECTOR(SceneLink) links;     /* by `to` */
    VECTOR(SceneCell) cells;     /* those that an event touches, by rank and then address */
    VECTOR(SceneWrite) writes;   /* by `event` */
    VECTOR(SceneFlight) flights; /* by `posted` */
    VECTOR(SceneWait) waits;     /* in no order */
    VECTOR(WaitFor) waits_for;
    VECTOR(SceneAbsence) absences;
    Indices flow; /* events, ascending, that seem to feed an output which differs */
    bool is_timed;
    Indices critical_path; /* events, earliest first; empty unless timed */
} SceneExecution;

typedef struct EventRef {
    uint32_t execution, event; /* `event` may be NO_INDEX */
} EventRef;

/* The first finding of the report. Indices are those of the first execution unless it says so. */
typedef struct SceneHazard {
    HazardKind kind;
    bool is_possible; /* a trace does not prove it */
    const char *summary;
    const char *harm, *remedy; /* may be null */
    /*
     * The two sides of a race or a mismatch, earlier first; the two outputs that differ; or the one
     * faulty step, and then none.
     */
    EventRef clash[2];
    /* A race's missing edge: nothing orders `to` after `from`. Else both are NO_INDEX. */
    uint32_t missing_from, missing_to;
    uint32_t early_event; /* by which the agent of `missing_from` let the other go on, or none */
    uint32_t exposed[2];  /* the data accesses that two such atomics fail to order, or none */
    uint32_t cell;        /* that the two clash on, or NO_INDEX */
    Indices steps;        /* the events that lead there, ascending */
    uint32_t harm_event;  /* where the harm shows: a failing event, */
    uint32_t
        harm_wait; /* or a wait that never ends, as a deadlock's first; either may be NO_INDEX */
    Indices cycle; /* waits, each for the next and the last for the first; may be empty */
    RankList culprit_ranks;
    /* Nondeterminism: the executions are alike before this event of each. Else NO_INDEX. */
    uint32_t parting;
} SceneHazard;

typedef struct SceneSource {
    const char *file; /* as in the events' lines */
    const char *text;
} SceneSource;

/* A zeroed Scene is empty. */
typedef struct Scene {
    const char *title;    /* "finish-counter" */
    const char *subtitle; /* "ranks=2 rounds=2 variant=early-notify"; may be null */
    const char *about;    /* the protocol's own summary; may be null */
    const char *verdict;  /* "verified: ...", as a sentence; may be null */
    const char *timing;   /* the one of the notes that says what the times are; may be null */
    SceneExecution executions[2];
    size_t execution_count;
    bool has_hazard;
    SceneHazard hazard;
    VECTOR(SceneSource) sources; /* the files that could be read */
    Notes notes;
    Pool pool;
} Scene;

/* Copies its words and culprits. Every index says none. */
void scene_set_hazard(Scene *scene, const Hazard *hazard);
bool scene_blames(const Scene *scene, int32_t rank);
/* Orders the lanes by rank, role and then as they were, and renumbers them. */
void scene_sort_lanes(SceneExecution *execution);
/* For times that no replay gave: back from the event that ends last, always to the predecessor that
 * ends last. */
void scene_find_critical_path(SceneExecution *execution);
void scene_free(Scene *scene);

#endif
