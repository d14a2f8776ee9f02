#include "sim/hardware/obstacles.h"

#include "base/paths.h"
#include "sim/hazards/race.h"

static const char *line_in_words(SourceLine line, Pool *pool) {
    return pool_format(pool, "%s:%d", line.file ? file_name_of(line.file) : "?", line.line);
}

/* A ct_wait takes the oldest value that will do, which is no weakness of the memory. */
static const Event *first_lagging_access(const EventLog *log) {
    for (size_t i = 0; i < log->events.count; i++)
        if (event_lags_behind_memory(&log->events.items[i]) && log->events.items[i].op != OP_WAIT)
            return &log->events.items[i];
    return NULL;
}

static bool is_narrower(const Event *event, ct_scope needed) {
    return (operation_is_atomic(event->op) || event->op == OP_FENCE) && event->scope < needed;
}

/* The event itself, or the fence of its agent that comes next in that direction. */
static const Event *narrow_end(const EventLog *log, uint32_t end, int direction, ct_scope needed) {
    const Event *events = log->events.items;
    if (is_narrower(&events[end], needed))
        return &events[end];
    if (!operation_is_atomic(events[end].op) || events[end].order != CT_RELAXED)
        return NULL;
    for (int64_t i = end; i >= 0 && i < (int64_t)log->events.count; i += direction)
        if (events[i].op == OP_FENCE && agent_name_equal(&events[i].agent, &events[end].agent))
            return is_narrower(&events[i], needed) ? &events[i] : NULL;
    return NULL;
}

static const Event *narrow_hand_over(const EventLog *log, const Path *path) {
    const Event *narrow = NULL;
    for (size_t i = 0; i < path->count && !narrow; i++) {
        Edge edge = path->items[i];
        const Event *from = &log->events.items[edge.from], *to = &log->events.items[edge.to];
        ct_scope needed =
            event_is_engine(from) ? CT_SYS : scope_between_agents(&from->agent, &to->agent);
        narrow = narrow_end(log, edge.from, -1, needed);
        if (!narrow)
            narrow = narrow_end(log, edge.to, 1, needed);
    }
    return narrow;
}

static const char *blame_scope(const Event *narrow, Pool *pool) {
    return pool_format(
        pool,
        narrow->scope == CT_GPU
            ? "it is a matter of gpu scope against sys scope, at %s: no delay "
              "brings that about, and ranks that share a GPU cannot tell the two apart"
            : "it is a matter of block scope against a wider one, at %s, which no "
              "delay brings about",
        line_in_words(narrow->line, pool));
}

/* Null if delays can turn the two accesses round. */
static const char *blame_memory_system(const EventLog *log, const Race *race, Pool *pool) {
    uint32_t earlier = race->earlier.event, later = race->later.event;
    if (later >= log->events.count)
        return NULL;
    const Event *first = &log->events.items[earlier], *second = &log->events.items[later];
    Causality causality;
    causality_build(&causality, log);
    Path path = {0};
    bool are_in_step = causality_leads_to(&causality, earlier, later);
    if (race->earlier.is_atomic && race->later.is_atomic)
        VECTOR_PUSH(&path, (Edge){earlier, later});
    else if (are_in_step)
        causality_path(&causality, &first->agent, later, &path);
    const Event *narrow = narrow_hand_over(log, &path);
    VECTOR_FREE(&path);
    causality_free(&causality);
    if (narrow)
        return blame_scope(narrow, pool);
    if (!are_in_step)
        return NULL;
    return pool_format(pool,
                       "the access at %s waits its turn after the one at %s, and only a fence is "
                       "missing: no delay turns them round, but the memory system may",
                       line_in_words(second->line, pool), line_in_words(first->line, pool));
}

static const char *blame_race(const Performance *reported, Pool *pool) {
    const char *reason = blame_memory_system(
        &reported->log, &reported->findings.races.items[0].races.items[0], pool);
    return reason ? reason
                  : "in the orders tried the race fails no check, changes no output and causes no "
                    "hang, so there is no damage to steer for";
}

const char *obstacle_to_order(const Performance *reported, size_t count, bool do_damage,
                              Pool *pool) {
    if (!do_damage && reported->findings.races.count)
        return blame_race(reported, pool);
    if (!do_damage)
        return "hardware does not notice a read of memory that nothing wrote, unless a check or an "
               "output depends on it";
    for (size_t i = 0; i < count; i++) {
        const Event *lagging = first_lagging_access(&reported[i].log);
        if (lagging)
            return pool_format(pool,
                               "the access at %s must miss a write that came before it: no delay "
                               "brings that about, but the memory system may",
                               line_in_words(lagging->line, pool));
    }
    return "the damage needs another agent to act between two plain accesses with no call between "
           "them, and delays can go only before and after calls";
}

static const char *blame_emulation(const Program *program, const Event *event, Pool *pool) {
    if (event->op == OP_OCCUPY && !program->serial_streams)
        return pool_format(
            pool, "the call at %s takes a multiprocessor in the model, but none on the GPU",
            line_in_words(event->line, pool));
    if (event->op == OP_ISSUE && event->work == OP_BROADCAST && event->choice == CHOICE_EAGER)
        return pool_format(pool,
                           "the broadcast at %s returns early in the model, but not on the GPU",
                           line_in_words(event->line, pool));
    return NULL;
}

const char *obstacle_to_damage(const Program *program, const Performance *rehearsed, Pool *pool) {
    const FaultGroup *fault = findings_first_damage(&rehearsed->findings);
    if (fault && !findings_fault_of_kind(&rehearsed->findings, FAULT_ASSERTION) &&
        fault->first.kind != FAULT_UNINITIALIZED)
        return pool_format(pool, "the model sees this at %s, and hardware need not: %s",
                           line_in_words(fault->first.attempt.line, pool), fault->first.cause);
    const char *reason = NULL;
    for (size_t i = 0; i < rehearsed->log.events.count && !reason; i++)
        reason = blame_emulation(program, &rehearsed->log.events.items[i], pool);
    return reason;
}
