#include "traces/import/simgrid_actions.h"

#include "base/memory.h"
#include "traces/import/any_tag.h"
#include "traces/import/vocabulary.h"

#include <math.h>
#include <stdio.h>

enum { TYPE_DOUBLE = 0, TYPE_BYTE = 6 };
/* SimGrid's MPI_ANY_TAG and MPI_PROC_NULL. Other negative tags mark a collective's request. */
enum { ANY_TAG = -444, NO_PROCESS = -666 };
#define LONGEST_SLEEP_S 1e9

typedef struct Request {
    uint32_t activity;
    size_t next;      /* the next with the same key; 0 if there is none */
    size_t tested_at; /* how many requests there were at its last test; 0 if it had none */
    bool is_done;
} Request;

typedef struct Process {
    VECTOR(size_t) open; /* its requests, among them some that are done */
    size_t open_count;   /* of those that are not */
    size_t unnamed_waits;
    const SourceLine *site;
    int32_t default_type;
} Process;

typedef struct Translator {
    const Script *script;
    Workload *workload;
    Process *processes;
    VECTOR(Request) requests; /* the first is unused */
    Map oldest, newest;       /* the ends of each key's queue of requests */
    const Action *action;
    Arguments arguments;
} Translator;

static ElementType type_numbered(int32_t number) {
    static const ElementType named[] = {
        {"f64", 8}, {"i32", 4}, {"i8", 1},   {"i16", 2}, {"i64", 8}, {"f32", 4},  {"u8", 1},
        {"i64", 8}, {"i8", 1},  {"u8", 1},   {"u16", 2}, {"u32", 4}, {"u64", 8},  {"u64", 8},
        {NULL, 16}, {NULL, 4},  {"bool", 1}, {"i8", 1},  {"i16", 2}, {"i32", 4},  {"i64", 8},
        {"u8", 1},  {"u16", 2}, {"u32", 4},  {"u64", 8}, {"c64", 8}, {"c128", 16}};
    /* Pairs, and the types of Fortran and C++, with the sizes that SimGrid 3.32 gives them. */
    static const int others[] = {32, 8, 8,  8,  16, 16, 8, 8, 8,  16, 16, 4, 4,  8,
                                 16, 8, 16, 16, 4,  2,  4, 8, 16, 32, 1,  8, 16, 32};
    size_t index = (size_t)number;
    if (number < 0 || index >= COUNT_OF(named) + COUNT_OF(others))
        return (ElementType){0};
    return index < COUNT_OF(named) ? named[index]
                                   : (ElementType){NULL, others[index - COUNT_OF(named)]};
}

static int64_t bytes_of(double count, int32_t type) {
    double bytes = count * type_numbered(type).bytes;
    bool is_known = count == 0 || (bytes > 0 && bytes < (double)LATEST_TIME);
    return is_known ? llround(bytes) : UNKNOWN;
}

static Process *process_of(const Translator *translator) {
    return &translator->processes[translator->action->rank];
}

static uint32_t last_activity(const Translator *translator) {
    return (uint32_t)translator->workload->activities.count - 1;
}

static Activity *add_activity(Translator *translator, ActivityKind kind) {
    const Action *action = translator->action;
    char name[32];
    (void)snprintf(name, sizeof name, "%s%s", action->blocks ? "" : "i", action->form->name);
    Activity activity =
        activity_of(kind, action->rank, workload_intern_string(translator->workload, name));
    activity.thread = workload_lane(translator->workload, action->rank, LANE_THREAD, 0, "0");
    activity.site = process_of(translator)->site;
    activity.file = action->file;
    activity.line = action->line;
    activity.completion = COMPLETION_ISSUED;
    activity.blocks = action->blocks && activity_kind_runs(kind);
    VECTOR_PUSH(&translator->workload->activities, activity);
    return VECTOR_LAST(&translator->workload->activities);
}

static Key request_key(const Translator *translator, int32_t source, int32_t destination,
                       int32_t tag) {
    int32_t words[] = {translator->action->rank, source < 0 ? NONE : source, destination, tag};
    if (tag < 0 && tag != ANY_TAG)
        words[1] = words[2] = words[3] = NONE;
    return key_of_bytes(words, sizeof words);
}

static void open_request(Translator *translator, Key key) {
    size_t index = translator->requests.count;
    VECTOR_PUSH(&translator->requests, (Request){.activity = last_activity(translator)});
    uint64_t *oldest = map_insert(&translator->oldest, key, NULL);
    uint64_t *newest = map_insert(&translator->newest, key, NULL);
    if (*oldest)
        translator->requests.items[*newest].next = index;
    else
        *oldest = index;
    *newest = index;
    VECTOR_PUSH(&process_of(translator)->open, index);
    process_of(translator)->open_count++;
}

/* The oldest request that the wait or test names; null if all such are done. */
static Request *named_request(Translator *translator) {
    const Arguments *named = &translator->arguments;
    uint64_t *oldest = map_find(&translator->oldest, request_key(translator, named->source,
                                                                 named->destination, named->tag));
    while (oldest && *oldest && translator->requests.items[*oldest].is_done)
        *oldest = translator->requests.items[*oldest].next;
    return oldest && *oldest ? &translator->requests.items[*oldest] : NULL;
}

static void await_request(Translator *translator, Request *request) {
    request->is_done = true;
    process_of(translator)->open_count--;
    VECTOR_PUSH(&translator->workload->prerequisites,
                (Prerequisite){last_activity(translator), request->activity});
}

static void await_newest(Translator *translator, size_t count) {
    Process *process = process_of(translator);
    add_activity(translator, ACTIVITY_AWAIT);
    while (count && process->open.count) {
        Request *request = &translator->requests.items[process->open.items[--process->open.count]];
        if (!request->is_done) {
            await_request(translator, request);
            count--;
        }
    }
    process->unnamed_waits = 0;
}

static void add_wait(Translator *translator) {
    if (translator->action->count < 3) {
        await_newest(translator, 1);
        return;
    }
    add_activity(translator, ACTIVITY_AWAIT);
    /* A request that was tested before the next one began is taken to have ended in that test. */
    for (Request *request; (request = named_request(translator));) {
        await_request(translator, request);
        if (!request->tested_at || request->next < request->tested_at)
            break;
    }
}

static void add_wait_all(Translator *translator) {
    size_t count = process_of(translator)->open_count;
    if (translator->action->count && translator->arguments.amount < (double)count) {
        count = (size_t)translator->arguments.amount;
        workload_caveat(translator->workload,
                        "A waitall of fewer requests than were open is taken to mean the newest.");
    }
    await_newest(translator, count);
}

static void add_wait_any(Translator *translator) {
    Process *process = process_of(translator);
    workload_caveat(translator->workload,
                    "A waitany names no request, so only the last of a series is taken to wait.");
    if (++process->unnamed_waits >= process->open_count)
        await_newest(translator, process->open_count);
}

static void add_message_part(Translator *translator, CommunicationKind kind) {
    const Arguments *arguments = &translator->arguments;
    bool sends = kind == COMMUNICATION_SEND;
    int32_t peer = sends ? arguments->destination : arguments->source;
    int32_t type = sends ? arguments->sent_type : arguments->received_type;
    Communication part = communication_of(kind, last_activity(translator));
    part.group = 0;
    part.peer = peer < 0 ? UNKNOWN : peer;
    part.tag = arguments->tag < 0 ? UNKNOWN : arguments->tag;
    part.input_bytes = sends ? bytes_of(arguments->sent, type) : 0;
    part.output_bytes = sends ? 0 : bytes_of(arguments->received, type);
    part.type = workload_intern_string(translator->workload, type_numbered(type).name);
    part.is_capacity = !sends;
    part.is_any_source = !sends && peer < 0;
    part.is_any_tag = !sends && arguments->tag < 0;
    part.is_synchronous = !strcmp(translator->action->form->name, "ssend");
    part.is_buffered = !strcmp(translator->action->form->name, "bsend");
    VECTOR_PUSH(&translator->workload->communications, part);
    if (peer < 0 || arguments->tag < 0)
        workload_caveat(translator->workload,
                        "The trace does not say which message a wildcard receive took.");
}

static void add_message(Translator *translator) {
    const Arguments *arguments = &translator->arguments;
    CommunicationKind kind = translator->action->form->kind;
    bool sends = kind != COMMUNICATION_RECEIVE && arguments->destination >= 0;
    bool receives = kind != COMMUNICATION_SEND && arguments->source != NO_PROCESS;
    if (!sends && !receives)
        return;
    add_activity(translator, ACTIVITY_COMMUNICATE);
    if (sends)
        add_message_part(translator, COMMUNICATION_SEND);
    if (receives)
        add_message_part(translator, COMMUNICATION_RECEIVE);
    if (!translator->action->blocks)
        open_request(translator, request_key(translator, arguments->source, arguments->destination,
                                             arguments->tag));
}

static const int64_t *splits_of(const Translator *translator, const double *list, int32_t type) {
    size_t ranks = (size_t)translator->script->rank_count;
    if (!type_numbered(type).bytes)
        return NULL;
    int64_t *splits = pool_allocate(&translator->workload->pool, ranks, sizeof *splits);
    for (size_t i = 0; i < ranks; i++)
        splits[i] = bytes_of(list[i], type);
    return splits;
}

static void size_collective(const Translator *translator, Communication *part) {
    const Arguments *given = &translator->arguments;
    int32_t rank = translator->action->rank, received_type = given->sent_type;
    double ranks = part->is_uneven ? 1 : translator->script->rank_count;
    double in = given->sent, out = given->sent;
    if (strchr(translator->action->form->letters, 'U')) {
        received_type = given->received_type;
        out = given->received;
    }
    if (part->kind == COMMUNICATION_ALL_TO_ALL || part->kind == COMMUNICATION_SCATTER)
        in *= ranks;
    if (part->kind == COMMUNICATION_ALL_TO_ALL || part->kind == COMMUNICATION_ALL_GATHER ||
        part->kind == COMMUNICATION_GATHER)
        out *= ranks;
    if (part->kind == COMMUNICATION_REDUCE_SCATTER && given->received_list) {
        in = given->received;
        out = given->received_list[rank];
    }
    /* MPI ignores these arguments except at the root. */
    if (part->kind == COMMUNICATION_GATHER && rank != given->root)
        out = 0;
    if (part->kind == COMMUNICATION_SCATTER && rank != given->root)
        in = 0;
    part->input_bytes = bytes_of(in, given->sent_type);
    part->output_bytes = bytes_of(out, received_type);
    int32_t type = part->kind == COMMUNICATION_SCATTER ? received_type : given->sent_type;
    part->type = workload_intern_string(translator->workload, type_numbered(type).name);
}

static void add_collective(Translator *translator) {
    const Arguments *arguments = &translator->arguments;
    const ActionForm *form = translator->action->form;
    add_activity(translator, ACTIVITY_COMMUNICATE);
    Communication part = communication_of(form->kind, last_activity(translator));
    part.group = 0;
    part.peer = !strchr(form->letters, 'o') ? NONE
                : arguments->root < 0       ? UNKNOWN
                                            : arguments->root;
    part.is_uneven = arguments->sent_list || arguments->received_list;
    if (form->kind == COMMUNICATION_BARRIER)
        part.input_bytes = part.output_bytes = 0;
    else
        size_collective(translator, &part);
    if (arguments->sent_list && arguments->received_list) {
        part.input_splits = splits_of(translator, arguments->sent_list, arguments->sent_type);
        part.output_splits =
            splits_of(translator, arguments->received_list, arguments->received_type);
    }
    VECTOR_PUSH(&translator->workload->communications, part);
    if (!translator->action->blocks)
        open_request(translator, request_key(translator, NONE, NONE, NONE));
    if (arguments->amount > 0) {
        Activity *reduction = add_activity(translator, ACTIVITY_COMPUTE);
        reduction->name = workload_intern_string(translator->workload, "reduction");
        reduction->amount = llround(arguments->amount);
        reduction->blocks = true;
    }
}

static bool add_sleep(Translator *translator, Error *error) {
    double seconds = translator->arguments.amount;
    if (seconds > LONGEST_SLEEP_S)
        return error_set(error, "a sleep of %.15g s is out of range", seconds);
    add_activity(translator, ACTIVITY_COMPUTE)->run = (Span){0, llround(seconds * 1e9)};
    return true;
}

static void note_test(Translator *translator) {
    Request *request = named_request(translator);
    /* As in a wait, one that a later request has followed since its last test is over. */
    if (request && request->tested_at && request->next >= request->tested_at) {
        request->is_done = true;
        process_of(translator)->open_count--;
        request = named_request(translator);
    }
    if (request)
        request->tested_at = translator->requests.count;
}

static bool translate_action(Translator *translator, const Action *action, Error *error) {
    translator->action = action;
    Process *process = process_of(translator);
    translator->arguments = (Arguments){.destination = action->rank,
                                        .source = action->rank,
                                        .sent_type = process->default_type,
                                        .received_type = process->default_type};
    if (!action_arguments(translator->script, action, &translator->arguments, error))
        return false;
    switch (action->form->verb) {
    case VERB_INIT:
        process->default_type = action->count ? TYPE_DOUBLE : TYPE_BYTE;
        break;
    case VERB_COMM_SPLIT:
        translator->workload->groups.items[0].is_guessed = true;
        break;
    case VERB_LOCATION:
        process->site = action->site;
        break;
    case VERB_COMPUTE:
        add_activity(translator, ACTIVITY_COMPUTE)->amount = llround(translator->arguments.amount);
        break;
    case VERB_SLEEP:
        return add_sleep(translator, error);
    case VERB_MESSAGE:
        add_message(translator);
        break;
    case VERB_COLLECTIVE:
        add_collective(translator);
        break;
    case VERB_TEST:
        note_test(translator);
        break;
    case VERB_WAIT:
        add_wait(translator);
        break;
    case VERB_WAIT_ANY:
        add_wait_any(translator);
        break;
    case VERB_WAIT_ALL:
        add_wait_all(translator);
        break;
    default:
        break;
    }
    return true;
}

static void add_world(Workload *workload, int32_t size) {
    int32_t *members = pool_allocate(&workload->pool, (size_t)size, sizeof *members);
    for (int32_t rank = 0; rank < size; rank++)
        members[rank] = rank;
    VECTOR_PUSH(&workload->groups, (RankGroup){"MPI_COMM_WORLD", size, members, false});
}

bool script_translate(const Script *script, const Capture *capture, Workload *workload,
                      Error *error) {
    size_t ranks = (size_t)script->rank_count;
    Translator translator = {
        .script = script, .workload = workload, .processes = allocate(ranks, sizeof(Process))};
    for (size_t rank = 0; rank < ranks; rank++)
        translator.processes[rank].default_type = TYPE_BYTE;
    VECTOR_PUSH(&translator.requests, (Request){0});
    add_world(workload, script->rank_count);
    bool is_good = true;
    for (size_t i = 0; is_good && i < script->actions.count; i++) {
        const Action *action = &script->actions.items[i];
        is_good = translate_action(&translator, action, error) ||
                  error_locate(error, capture_file_name(capture, action->file), action->line, 0);
    }
    guess_any_tags(workload, 0);
    for (size_t rank = 0; rank < ranks; rank++)
        VECTOR_FREE(&translator.processes[rank].open);
    free(translator.processes);
    VECTOR_FREE(&translator.requests);
    map_free(&translator.oldest);
    map_free(&translator.newest);
    return is_good;
}
