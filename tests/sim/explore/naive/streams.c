/* Streams, kernels, events, graphs and the allocator. Hosts' calls make jobs, which streams run. */
#include "tests/sim/explore/naive/rules.h"

static int stream_named(const Event *call) {
    bool is_operand = operation_is_launch(call->op) || call->op == OP_BEGIN_CAPTURE ||
                      call->op == OP_END_CAPTURE || call->op == OP_STREAM_QUERY ||
                      event_subject(call) == OP_STREAM_SYNC;
    return is_operand ? (int)call->operand : call->stream;
}

/* ---- Where a job is in the log ---- */

/* The job's last step that is `op`, or its very last for OPERATION_COUNT. */
static int step_of_job(const Relation *relation, const Streams *streams, int job, Operation op) {
    const AgentName *runner = &streams->jobs.items[job].runner;
    int joins_to_go = 1;
    for (int i = 0; i < job; i++)
        joins_to_go += agent_name_equal(&streams->jobs.items[i].runner, runner);
    int found = NONE;
    for (int i = 0; i < relation->count; i++) {
        const Event *event = &relation->events[i];
        if (event_is_engine(event) || !agent_name_equal(&event->agent, runner))
            continue;
        joins_to_go -= event->op == OP_STREAM_JOIN;
        if (joins_to_go == 0 && (op == OPERATION_COUNT || event->op == op))
            found = i;
    }
    return found;
}

static void follow_job(Relation *relation, const Streams *streams, int job, int now) {
    if (job != NONE)
        relate(relation, step_of_job(relation, streams, job, OPERATION_COUNT), now);
}

static int job_of_step(const Relation *relation, const Streams *streams, int step) {
    int joins = 0;
    for (int i = step; i != NONE; i = relation->previous[i])
        joins += relation->events[i].op == OP_STREAM_JOIN;
    for (int i = 0; i < (int)streams->jobs.count; i++)
        if (agent_name_equal(&streams->jobs.items[i].runner, &relation->events[step].agent) &&
            --joins == 0)
            return i;
    return NONE;
}

static bool is_on(const StreamJob *job, int rank, int stream) {
    return job->runner.rank == rank && job->runner.stream == stream;
}

static int job_of_launched(const Streams *streams, const AgentName *agent) {
    for (int i = 0; i < (int)streams->jobs.count; i++)
        if (is_on(&streams->jobs.items[i], agent->rank, agent->stream) &&
            streams->jobs.items[i].launch == agent->launch)
            return i;
    return NONE;
}

int call_behind(const Relation *relation, const Streams *streams, int step) {
    return streams->jobs.items[job_of_step(relation, streams, step)].call;
}

int predecessor_end(const Relation *relation, const Streams *streams, int wait) {
    int job = job_of_launched(streams, &relation->events[wait].agent);
    int predecessor = streams->jobs.items[job].predecessor;
    return predecessor == NONE ? NONE
                               : step_of_job(relation, streams, predecessor, OPERATION_COUNT);
}

/* ---- Making jobs ---- */

static int last_job_on(const Streams *streams, int rank, int stream) {
    int job = (int)streams->jobs.count - 1;
    while (job >= 0 && !is_on(&streams->jobs.items[job], rank, stream))
        job--;
    return job;
}

static int latest_record(const Streams *streams, const Event *wait, int before) {
    for (int i = (int)streams->jobs.count; i-- > 0;) {
        const StreamJob *job = &streams->jobs.items[i];
        if (job->call < before && event_subject(job->request) == OP_EVENT_RECORD &&
            same_rank(job->request, wait) && job->request->operand == wait->operand)
            return i;
    }
    return NONE;
}

static int launches_on(const Streams *streams, int rank, int stream) {
    AgentName next = {.rank = rank, .stream = stream};
    while (job_of_launched(streams, &next) != NONE)
        next.launch++;
    return next.launch;
}

static bool is_kernel(const StreamJob *job) {
    return job->request->op == OP_LAUNCH || job->request->op == OP_LAUNCH_EARLY;
}

static bool is_event_job(const StreamJob *job) {
    Operation op = event_subject(job->request);
    return op == OP_EVENT_RECORD || op == OP_EVENT_WAIT;
}

/* The stream's latest job up to `last` that is no event's record or wait. */
static int work_up_to(const Streams *streams, int last) {
    const StreamJob *jobs = streams->jobs.items;
    int job = last;
    while (job != NONE &&
           (is_event_job(&jobs[job]) || !agent_name_equal(&jobs[job].runner, &jobs[last].runner)))
        job--;
    return job;
}

/* An early kernel has a runner of its own, and the stream then waits for that. */
static void add_job(Streams *streams, const Event *request, int stream, int now) {
    int rank = request->agent.rank;
    int last = last_job_on(streams, rank, stream);
    StreamJob job = {{rank, AGENT_STREAM, stream, 0, 0, 0}, now, request, NONE, NONE, NONE};
    if (event_subject(request) == OP_EVENT_WAIT)
        job.awaited = latest_record(streams, request, now + 1);
    if (operation_is_launch(request->op))
        job.launch = launches_on(streams, rank, stream);
    int work = work_up_to(streams, last);
    if (request->op == OP_LAUNCH_EARLY && work != NONE && is_kernel(&streams->jobs.items[work])) {
        StreamJob early = job;
        early.runner.launch = job.launch + 1;
        early.predecessor = last;
        job.awaited = (int)streams->jobs.count;
        VECTOR_PUSH(&streams->jobs, early);
    }
    VECTOR_PUSH(&streams->jobs, job);
}

/* ---- Graphs ---- */

static int end_of_capture(const Relation *relation, int begin) {
    const Event *events = relation->events;
    int end = begin;
    while (end < relation->count &&
           !(events[end].op == OP_END_CAPTURE && same_rank(&events[end], &events[begin]) &&
             events[end].operand == events[begin].operand))
        end++;
    return end;
}

/* The beginning of the capture that takes the call in; NONE if it is to run. */
static int capture_taking(const Relation *relation, const Streams *streams, int now) {
    const Event *call = &relation->events[now];
    for (size_t i = 0; i < streams->captured.count; i++) {
        CapturedCall captured = streams->captured.items[i];
        const Event *other = &relation->events[captured.call];
        bool joins = event_subject(call) == OP_EVENT_WAIT &&
                     event_subject(other) == OP_EVENT_RECORD && other->operand == call->operand;
        if (same_rank(other, call) && (joins || stream_named(other) == stream_named(call)) &&
            end_of_capture(relation, captured.begin) > now)
            return captured.begin;
    }
    return NONE;
}

/* The place of `stream` among those of the capture, in order of joining; else their number. */
static int branch_of(const Relation *relation, const Streams *streams, int begin, int stream) {
    uint64_t joined = 0;
    for (size_t i = 0; i < streams->captured.count; i++) {
        int other = stream_named(&relation->events[streams->captured.items[i].call]);
        if (streams->captured.items[i].begin != begin)
            continue;
        if (other == stream)
            break;
        joined |= (uint64_t)1 << other;
    }
    return __builtin_popcountll(joined);
}

static int begin_of_capture(const Relation *relation, int end) {
    int begin = end;
    while (relation->events[begin].op != OP_BEGIN_CAPTURE || end_of_capture(relation, begin) != end)
        begin--;
    return begin;
}

static int streams_made_before(const Relation *relation, const Streams *streams, int end) {
    int count = 0;
    for (int i = 0; i < end; i++) {
        if (!same_rank(&relation->events[i], &relation->events[end]))
            continue;
        count += relation->events[i].op == OP_STREAM_CREATE;
        if (relation->events[i].op == OP_END_CAPTURE)
            count += branch_of(relation, streams, begin_of_capture(relation, i), NONE) - 1;
    }
    return count;
}

/* Launches of one graph run one after the other. */
static int end_of_last_launch(const Relation *relation, const Streams *streams, int now) {
    const Event *launch = &relation->events[now];
    for (int i = (int)streams->jobs.count; i-- > 0;) {
        const StreamJob *job = &streams->jobs.items[i];
        const Event *call = &relation->events[job->call];
        if (call->op == OP_GRAPH_LAUNCH && call->operand == launch->operand &&
            is_on(job, launch->agent.rank, call->stream))
            return i;
    }
    return NONE;
}

static void launch_graph(const Relation *relation, Streams *streams, int now) {
    const Event *events = relation->events;
    int end = 0;
    while (events[end].op != OP_END_CAPTURE || !same_rank(&events[end], &events[now]) ||
           events[end].result != events[now].operand)
        end++;
    int begin = begin_of_capture(relation, end);
    int last_launch = end_of_last_launch(relation, streams, now);
    add_job(streams, &events[now], events[now].stream, now);
    VECTOR_LAST(&streams->jobs)->awaited = last_launch;
    for (size_t i = 0; i < streams->captured.count; i++) {
        CapturedCall node = streams->captured.items[i];
        if (node.begin != begin || node.call == begin)
            continue;
        int branch = branch_of(relation, streams, begin, stream_named(&events[node.call]));
        add_job(streams, &events[node.call],
                branch ? streams_made_before(relation, streams, end) + branch : events[now].stream,
                now);
    }
}

bool is_staged_copy(const Relation *relation, const Event *event) {
    const Buffer *buffers = relation->program->buffers.items;
    return event->op == OP_MEMCPY && event->agent.kind != AGENT_STREAM && event->place.size &&
           buffers[event->place.buffer].space == CT_DEVICE &&
           (!event->source.size || buffers[event->source.buffer].space == CT_HOST);
}

static void make_jobs(const Relation *relation, Streams *streams, int now) {
    const Event *call = &relation->events[now];
    if (call->op == OP_BEGIN_CAPTURE)
        VECTOR_PUSH(&streams->captured, (CapturedCall){now, now});
    if (call->op == OP_GRAPH_LAUNCH)
        launch_graph(relation, streams, now);
    if (call->op != OP_ENQUEUE && !operation_is_launch(call->op) && !is_staged_copy(relation, call))
        return;
    int begin = capture_taking(relation, streams, now);
    if (begin == NONE)
        add_job(streams, call, stream_named(call), now);
    else
        VECTOR_PUSH(&streams->captured, (CapturedCall){now, begin});
}

/* ---- Edges ---- */

static bool is_blocking(const Relation *relation, int rank, int stream) {
    for (int i = 0; i < relation->count; i++) {
        const Event *event = &relation->events[i];
        if (event->op == OP_STREAM_CREATE && event->agent.rank == rank && event->result == stream)
            return event->operand == CT_BLOCKING;
    }
    return false;
}

static bool waits_implicitly(const Relation *relation, int rank, int stream, const StreamJob *job) {
    int other = job->runner.stream;
    return job->runner.rank == rank &&
           ((stream == CT_DEFAULT_STREAM && is_blocking(relation, rank, other)) ||
            (other == CT_DEFAULT_STREAM && is_blocking(relation, rank, stream)));
}

/* Whether one of the job's blocks had heard of `end` at its first trigger, or else on returning. */
static bool triggers_after(const Relation *relation, const Streams *streams, int job, int end) {
    uint64_t triggered = 0, informed_exits = 0;
    for (int i = 0; i < relation->count; i++) {
        const Event *event = &relation->events[i];
        if ((event->op != OP_TRIGGER_LAUNCH && event->op != OP_EXIT) || !is_launched(event) ||
            job_of_launched(streams, &event->agent) != job || triggered >> event->agent.block & 1)
            continue;
        bool is_informed = end < i && precedes(relation, end, i);
        if (event->op == OP_TRIGGER_LAUNCH && is_informed)
            return true;
        *(event->op == OP_EXIT ? &informed_exits : &triggered) |=
            (uint64_t)(event->op != OP_EXIT || is_informed) << event->agent.block;
    }
    return informed_exits & ~triggered;
}

static void begin_early(Relation *relation, const Streams *streams, int predecessor, int now) {
    const StreamJob *jobs = streams->jobs.items;
    int work = work_up_to(streams, predecessor);
    for (int i = work + 1; i <= predecessor; i++)
        if (agent_name_equal(&jobs[i].runner, &jobs[work].runner))
            follow_job(relation, streams, jobs[i].awaited, now);
    int kernel = jobs[work].awaited == NONE ? work : jobs[work].awaited;
    relate(relation, step_of_job(relation, streams, kernel, OP_KERNEL_BEGIN), now);
    if (jobs[kernel].predecessor == NONE)
        return;
    int end = step_of_job(relation, streams, jobs[kernel].predecessor, OPERATION_COUNT);
    if (end != NONE && triggers_after(relation, streams, kernel, end))
        relate(relation, end, now);
}

static void begin_job(Relation *relation, const Streams *streams, int now) {
    int number = job_of_step(relation, streams, now);
    if (number == NONE) {
        relation->objection = "the stream runs work that nobody queued";
        return;
    }
    const StreamJob *jobs = streams->jobs.items;
    const StreamJob *job = &jobs[number];
    relate(relation, job->call, now);
    follow_job(relation, streams, job->awaited, now);
    for (int i = 0; i < number; i++)
        if (waits_implicitly(relation, job->runner.rank, job->runner.stream, &jobs[i]))
            follow_job(relation, streams, i, now);
    if (job->predecessor != NONE)
        begin_early(relation, streams, job->predecessor, now);
}

/* A host waits for the work that was queued when it made the call. */
static void follow_queued_work(Relation *relation, const Streams *streams, int call, int now) {
    int rank = relation->events[call].agent.rank;
    int stream = stream_named(&relation->events[call]);
    for (int i = 0; i < (int)streams->jobs.count && streams->jobs.items[i].call < call; i++) {
        const StreamJob *job = &streams->jobs.items[i];
        if (relation->events[now].op == OP_DEVICE_SYNC
                ? job->runner.rank == rank
                : is_on(job, rank, stream) || (stream == CT_DEFAULT_STREAM &&
                                               waits_implicitly(relation, rank, stream, job)))
            follow_job(relation, streams, i, now);
    }
}

static bool names_block(const Event *event, const Event *alloc) {
    int64_t offset = event->op == OP_ALLOC ? event->result * event->place.size : 0;
    return (event->op == OP_ALLOC || event->op == OP_RECORD_STREAM || event->op == OP_FREE) &&
           same_rank(event, alloc) && event->place.buffer == alloc->place.buffer &&
           event->place.offset + offset == alloc->place.offset + alloc->result * alloc->place.size;
}

/* A block comes back once the streams that had it, other than the new one, are done with it. */
static bool alloc_awaited(const Relation *relation, const Streams *streams, int now, int access) {
    const Event *events = relation->events;
    int freed = NONE;
    uint64_t users = 0;
    for (int i = now - 1; i >= 0; i--) {
        if (!names_block(&events[i], &events[now]))
            continue;
        if (events[i].op == OP_FREE)
            freed = i;
        if (events[i].op == OP_RECORD_STREAM)
            users |= (uint64_t)1 << events[i].stream;
        if (events[i].op != OP_ALLOC)
            continue;
        users &= ~((uint64_t)1 << events[i].stream);
        users |= (uint64_t)(events[i].stream != events[now].stream) << events[i].stream;
        break;
    }
    for (int i = 0; i < (int)streams->jobs.count && streams->jobs.items[i].call < freed; i++)
        if (streams->jobs.items[i].runner.rank == events[now].agent.rank &&
            users >> streams->jobs.items[i].runner.stream & 1) {
            int end = step_of_job(relation, streams, i, OPERATION_COUNT);
            if (end == access || (end > access && precedes(relation, access, end)))
                return true;
        }
    return false;
}

bool block_changes_hands(const Relation *relation, const Streams *streams, Place place, int earlier,
                         int later) {
    for (int i = earlier; i < later; i++) {
        const Event *alloc = &relation->events[i];
        Place block = alloc->place;
        block.offset += (uint32_t)alloc->result * block.size;
        if (alloc->op == OP_ALLOC && places_overlap(block, place) && precedes(relation, i, later) &&
            alloc_awaited(relation, streams, i, earlier))
            return true;
    }
    return false;
}

static void relate_host_call(Relation *relation, const Streams *streams, int now) {
    const Event *event = &relation->events[now];
    Operation op = event->op;
    bool is_query = op == OP_STREAM_QUERY || op == OP_EVENT_QUERY;
    int call = is_query ? now : relation->previous[now];
    if (is_query && !event->result)
        return;
    if (op == OP_EVENT_WAIT || op == OP_EVENT_QUERY)
        follow_job(relation, streams, latest_record(streams, event, call), now);
    else if (op == OP_STREAM_SYNC || op == OP_STREAM_QUERY || op == OP_DEVICE_SYNC ||
             op == OP_MEMCPY || op == OP_MEMSET)
        follow_queued_work(relation, streams, call, now);
}

static void end_kernel(Relation *relation, const Streams *streams, int now) {
    int job = job_of_step(relation, streams, now);
    for (int i = 0; i < relation->count; i++)
        if (relation->events[i].op == OP_EXIT && is_launched(&relation->events[i]) &&
            job_of_launched(streams, &relation->events[i].agent) == job)
            relate(relation, i, now);
}

void relate_streams(Relation *relation, Streams *streams, int now) {
    const Event *event = &relation->events[now];
    if (event->op == OP_STREAM_JOIN) {
        begin_job(relation, streams, now);
    } else if (event->op == OP_KERNEL_END) {
        end_kernel(relation, streams, now);
    } else if (event->op == OP_START && is_launched(event)) {
        int job = job_of_launched(streams, &event->agent);
        relate(relation, step_of_job(relation, streams, job, OP_KERNEL_BEGIN), now);
    } else if (event->op == OP_WAIT_FOR_PREDECESSOR) {
        int job = job_of_launched(streams, &event->agent);
        follow_job(relation, streams, streams->jobs.items[job].predecessor, now);
    } else if (event->agent.kind == AGENT_HOST) {
        relate_host_call(relation, streams, now);
        make_jobs(relation, streams, now);
    }
}
