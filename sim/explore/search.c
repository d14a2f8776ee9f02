#include "sim/explore/search.h"

#include "sim/explore/fan_in.h"
#include "sim/explore/worker.h"

enum { STATES_SEARCHED_FOR_LINES = 200 };

/* A state with more than one way to go on. */
typedef struct Branch {
    Snapshot snapshot;
    StepOptions options;
    size_t next_option, trail_length;
    Execution execution;
    Progress progress;
    Key key;
    Tally open_before, open_before_option;
    size_t senders;    /* of a fan-in, whose options each begin a rotation */
    bool has_moved_on; /* by a natural option that is more than an idle lap, or for want of one */
    bool is_notable;
} Branch;

typedef struct Search {
    Worker worker;
    Menu menu;
    Observer observer;
    bool has_new_conflict, has_just_branched;
    VECTOR(Branch) branches; /* those from `depth` on are kept for their memory */
    size_t depth;
    size_t rotation_left;
    int32_t last_sender;
    Random random;
    Branching branching;
} Search;

static void on_fault(void *context, const Fault *fault) {
    execution_note_fault(&((Search *)context)->worker.execution, fault);
}

static void on_conflict(void *context, uint64_t object) {
    Search *search = context;
    if (is_contended(&search->menu, object))
        return;
    search->has_new_conflict = true;
    if (!worker_leads(&search->worker))
        return;
    map_insert(&search->menu.contended, (Key){.low = object}, NULL);
    VECTOR_PUSH(&search->worker.ledger->contended, object);
}

static bool take(Search *search, Step step, const Offer *offer) {
    search->worker.execution.calls += operation_is_call(offer->op) &&
                                      offer->agent.kind != AGENT_STREAM &&
                                      step.choice != CHOICE_MISS;
    return worker_take(&search->worker, step);
}

/*
 * A rival that a lock or a pop leaves waiting for ever shows no conflict. That deadlock is a find
 * in itself, but a guide may ask for the execution in which the rival came first.
 */
static bool may_hide_rival(const Search *search, const Offer *offer) {
    return search->menu.guide && (offer->op == OP_LOCK || offer->op == OP_POP);
}

static bool take_confluent_steps(Search *search) {
    Machine *machine = search->worker.machine;
    Offer offer;
    for (ActorId actor = 0; (actor = machine_next_ready(machine));) {
        if (!machine_offer(machine, actor, &offer))
            continue;
        if ((offer.object == OBJECT_ALWAYS_CONTENDED && offer.op != OP_MATCH) ||
            may_hide_rival(search, &offer))
            on_conflict(search, offer.object);
        if (is_a_choice(&search->menu, &offer))
            continue;
        if (is_natural_choice_allowed(&search->menu, actor, &offer)) {
            if (!take(search, (Step){actor, offer.natural_choice}, &offer))
                return false;
        } else if (offer.object) {
            on_conflict(search, offer.object);
        }
    }
    return true;
}

static bool take_option(Search *search, Step step) {
    Offer offer;
    machine_offer(search->worker.machine, step.actor, &offer);
    search->last_sender = step.choice;
    return take(search, step, &offer);
}

static Branch *top_branch(const Search *search) {
    return &search->branches.items[search->depth - 1];
}

static bool take_next_option(Search *search) {
    Branch *branch = top_branch(search);
    branch->open_before_option = search->worker.open;
    worker_charge_for_state(&search->worker, branch->snapshot.size);
    search->has_just_branched = true;
    search->rotation_left = branch->senders ? branch->senders - 1 : 0;
    return take_option(search, branch->options.items[branch->next_option++].step);
}

/* A helper leaves what follows to the leader, and so cannot mark any state on the way as done. */
static void leave_to_leader(Search *search) {
    for (size_t i = 0; i < search->depth; i++)
        search->branches.items[i].is_notable = true;
}

static void note_branch_lines(Search *search, const Branch *branch) {
    Branching *branching = &search->branching;
    for (size_t i = 0; i < branch->options.count; i++) {
        Event step;
        machine_peek(search->worker.machine, branch->options.items[i].step.actor, &step, NULL);
        size_t known = 0;
        while (known < branching->line_count &&
               !lines_equal(branching->lines[known].line, step.line))
            known++;
        if (known == branching->line_count && known < MOST_BRANCH_LINES)
            branching->lines[branching->line_count++] =
                (BranchLine){step.line, event_subject(&step)};
    }
}

static bool use_symmetry(Search *search, Branch *branch) {
    if (!machine_program(search->worker.machine)->symmetric_count || search->menu.guide)
        return true;
    FanIn fan_in = examine_fan_in(&search->worker, &search->menu, &branch->options,
                                  &branch->snapshot, &search->observer);
    if (search->worker.end)
        return false;
    branch->senders = fan_in.kind == FAN_IN_ROTATES ? branch->options.count : 0;
    if (fan_in.kind > search->branching.fan_in.kind)
        search->branching.fan_in = fan_in;
    return fan_in.kind != FAN_IN_SENDERS_DIFFER || worker_stop(&search->worker, SEARCH_REFUSED);
}

static void shuffle(StepOptions *options, Random *random) {
    for (size_t i = options->count; i > 1; i--) {
        Option *other = &options->items[random_below(random, i)];
        Option spare = *other;
        *other = options->items[i - 1];
        options->items[i - 1] = spare;
    }
}

static bool open_branch(Search *search, Branch *branch) {
    Worker *worker = &search->worker;
    worker->other_bytes -= branch->snapshot.capacity;
    machine_save(worker->machine, &branch->snapshot);
    worker->other_bytes += branch->snapshot.capacity;
    branch->next_option = branch->senders = 0;
    branch->trail_length = worker->trail.count;
    branch->execution = worker->execution;
    branch->progress = machine_progress(worker->machine);
    branch->open_before = worker->open;
    branch->has_moved_on = branch->is_notable = false;
    worker->open.states += !worker->execution.has_fault;
    if (++worker->worked.states <= STATES_SEARCHED_FOR_LINES)
        note_branch_lines(search, branch);
    search->depth++;
    if (!use_symmetry(search, branch))
        return false;
    if (!worker_leads(worker))
        shuffle(&branch->options, &search->random);
    return worker_has_room(worker, 0);
}

static bool close_branch(Search *search) {
    Worker *worker = &search->worker;
    const Branch *branch = top_branch(search);
    search->depth--;
    if (branch->execution.has_fault)
        return true;
    Tally work = tally_since(worker->open, branch->open_before);
    worker->open = branch->open_before;
    return worker_mark(worker, branch->key, branch->is_notable ? MARK_NOTABLE : MARK_DONE, work,
                       NULL);
}

static bool is_on_the_way(const Search *search, Key key) {
    for (size_t i = 0; i < search->depth; i++)
        if (key_equal(search->branches.items[i].key, key))
            return true;
    return false;
}

/* A helper tries its other options first, by when the state may be done. */
static bool puts_off(Search *search) {
    if (worker_leads(&search->worker) || !search->depth)
        return false;
    Branch *branch = top_branch(search);
    Option option = branch->options.items[branch->next_option - 1];
    if (option.was_put_off || branch->next_option == branch->options.count)
        return false;
    option.was_put_off = true;
    VECTOR_PUSH(&branch->options, option);
    search->worker.open = branch->open_before_option;
    return true;
}

static bool may_skip(Search *search, Key key, Mark mark) {
    if (mark == MARK_NOTABLE && !worker_leads(&search->worker)) {
        leave_to_leader(search);
        return true;
    }
    return mark == MARK_DONE ||
           (mark != MARK_NONE && (is_on_the_way(search, key) || puts_off(search)));
}

/*
 * An agent whose poll has only taken it round a loop could as well have waited, which the other
 * options cover. If all the natural ones are like that, the last is followed after all: it may be a
 * deadlock. An old value that would end the loop does not count, since the loop can miss it. A lap
 * with further steps must stay, or nothing later could race or conflict with them.
 */
static bool ends_in_idle_lap(Search *search) {
    if (!search->has_just_branched)
        return false;
    search->has_just_branched = false;
    Branch *branch = top_branch(search);
    Progress now = machine_progress(search->worker.machine);
    bool is_idle = now.idle_laps > branch->progress.idle_laps &&
                   now.effects == branch->progress.effects && !search->worker.execution.has_fault &&
                   !search->menu.guide;
    is_idle &= search->worker.trail.count == branch->trail_length + 1;
    bool is_natural = branch->options.items[branch->next_option - 1].is_natural;
    bool is_needed = is_natural && !branch->has_moved_on;
    for (size_t i = branch->next_option; is_idle && i < branch->options.count; i++)
        is_needed &= !branch->options.items[i].is_natural;
    if (is_idle && !is_needed)
        return true;
    branch->has_moved_on |= is_natural;
    return false;
}

static bool finish_execution(Search *search) {
    if (worker_leads(&search->worker))
        return worker_visit(&search->worker);
    if (!worker_saw_nothing_new(&search->worker))
        leave_to_leader(search);
    return true;
}

/* The leader's next pass will branch here anyway, and a helper's find is complete as it is. */
static bool only_runs_to_the_end(const Search *search) {
    return search->has_new_conflict ||
           (search->worker.execution.has_fault && !worker_leads(&search->worker));
}

/* Goes on until the execution ends or meets a known state. False ends the search. */
static bool descend(Search *search) {
    Worker *worker = &search->worker;
    while (take_confluent_steps(search)) {
        if (ends_in_idle_lap(search))
            return true;
        if (search->depth == search->branches.count)
            VECTOR_PUSH(&search->branches, (Branch){0});
        Branch *branch = &search->branches.items[search->depth];
        list_options(&search->menu, &branch->options);
        if (branch->options.count == 0)
            return finish_execution(search);
        if (search->rotation_left || branch->options.count == 1 || only_runs_to_the_end(search)) {
            Step step = search->rotation_left
                            ? next_in_rotation(&branch->options, search->last_sender)
                            : branch->options.items[0].step;
            search->rotation_left -= search->rotation_left > 0;
            if (!take_option(search, step))
                return false;
            continue;
        }
        /* A fault is no part of the state, so a state reached with one is never skipped. */
        if (!worker->execution.has_fault) {
            Mark mark = MARK_NONE;
            branch->key = machine_fingerprint(worker->machine);
            if (!worker_mark(worker, branch->key, MARK_BUSY, (Tally){0}, &mark))
                return false;
            if (may_skip(search, branch->key, mark))
                return true;
        }
        if (!open_branch(search, branch) || !take_next_option(search))
            return false;
    }
    return false;
}

static bool backtrack(Search *search) {
    const Branch *branch = top_branch(search);
    machine_restore(search->worker.machine, &branch->snapshot);
    search->worker.trail.count = branch->trail_length;
    search->worker.execution = branch->execution;
    return take_next_option(search);
}

/* True if the pass is complete, or has to start over. */
static bool run_pass(Search *search) {
    Worker *worker = &search->worker;
    worker_restart(worker, &search->observer);
    machine_allow_futile_polls(worker->machine, search->menu.guide);
    search->has_new_conflict = search->has_just_branched = false;
    search->depth = search->rotation_left = 0;
    do {
        if (!descend(search))
            return false;
        if (search->has_new_conflict && worker_leads(worker))
            return true;
        if (worker_relied_on_more(worker) || search->has_new_conflict)
            leave_to_leader(search);
        search->has_new_conflict = false;
        while (search->depth &&
               top_branch(search)->next_option == top_branch(search)->options.count)
            if (!close_branch(search))
                return false;
        if (!search->depth)
            return true;
    } while (backtrack(search));
    return false;
}

static SearchResult run_search(Search *search) {
    Worker *worker = &search->worker;
    search->menu =
        (Menu){.machine = worker->machine,
               .guide = worker->plan->guide,
               .tries_every_send_mode = worker->plan->guide || worker->plan->looks_past_deadlocks};
    search->observer = (Observer){.context = search, .fault = on_fault, .conflict = on_conflict};
    search->random = (Random){worker->number};
    for (size_t i = 0; i < worker->ledger->contended.count; i++)
        map_insert(&search->menu.contended, (Key){.low = worker->ledger->contended.items[i]}, NULL);
    while (run_pass(search) && search->has_new_conflict)
        worker_begin_pass(worker);
    /* The marks were made with fewer objects contended, so nobody may carry on from them. */
    if (search->has_new_conflict && worker_leads(worker) && search_was_cut_short(worker->end))
        worker_begin_pass(worker);
    for (size_t i = 0; i < search->branches.count; i++) {
        free(search->branches.items[i].snapshot.bytes);
        VECTOR_FREE(&search->branches.items[i].options);
    }
    VECTOR_FREE(&search->branches);
    search->branching.contended_objects = search->menu.contended.count;
    menu_free(&search->menu);
    SearchResult result = worker_leave(worker);
    result.branching = search->branching;
    return result;
}

SearchResult search_all(Machine *machine, const SearchPlan *plan) {
    Search search = {0};
    worker_lead(&search.worker, machine, plan);
    return run_search(&search);
}

void search_help(Machine *machine, const SearchPlan *plan, Ledger *ledger, uint32_t number) {
    if (plan->samples) {
        search_help_with_samples(machine, plan, ledger, number);
        return;
    }
    Search search = {0};
    worker_help(&search.worker, machine, plan, ledger, number);
    run_search(&search);
}
