#include "sim/machine/atomics.h"

#include "sim/machine/commute.h"
#include "sim/machine/objects.h"
#include "sim/machine/observe.h"
#include "sim/machine/ordering.h"
#include "sim/machine/pointers.h"
#include "sim/machine/posts.h"
#include "sim/machine/rules.h"
#include "sim/machine/spin.h"

static Demand demand_of(const Request *request) {
    return (Demand){.returns_value = request->op != OP_WAIT,
                    .is_wait = operation_is_wait(request->op),
                    .type = request->type,
                    .compare = request->compare,
                    .operand = operation_is_wait(request->op) ? request->operand : 0};
}

static bool is_blind_write(Operation op) {
    return op == OP_STORE || op == OP_ADD;
}

static bool writes_after(const Request *request, int64_t found) {
    if (request->op == OP_COMPARE_EXCHANGE)
        return value_wrap(request->type, found) == request->expected;
    return request->op != OP_LOAD && !operation_is_wait(request->op);
}

static int32_t choice_of(const Word *word, uint32_t index) {
    return (int32_t)(word_newest(word) - index);
}

static void refuse_mixed_sizes(Machine *machine) {
    machine->state->is_halted = true;
    observe_fault(machine, &(Fault){.kind = FAULT_UNSUPPORTED,
                                    .cause = "atomics of two sizes are used on the same bytes",
                                    .remedy = "PTX promises nothing for that; use one size"});
}

/* False if the word cannot be modelled; performing the step then says so. */
static bool agent_knowledge(Machine *machine, Agent *agent, Word **word, Knowledge *knowledge) {
    *word = word_at(machine, agent->place, agent->request.type);
    Accessor accessor = accessor_of(agent);
    if (*word)
        *knowledge = knowledge_of(machine, *word, &accessor);
    return *word;
}

static void admit(Machine *machine, Agent *agent) {
    Request *request = &agent->request;
    request->operand = value_wrap(request->type, request->operand);
    request->expected = value_wrap(request->type, request->expected);
    resolve_word(machine, agent, request->address, request->is_enqueued ? BY_GPU : BY_AGENT,
                 &agent->place);
}

/* The oldest or newest write in sight that ends the wait; -1 if none does. */
static int64_t find_satisfying(const Knowledge *knowledge, const Demand *demand, bool oldest) {
    const Word *word = knowledge->word;
    int64_t found = -1;
    for (uint32_t i = knowledge_floor(knowledge); i < word->writes.count; i++) {
        if (!demand_is_met(demand, word->writes.items[i].value))
            continue;
        found = i;
        if (oldest)
            break;
    }
    return found;
}

static bool is_possible(Machine *machine, Agent *agent, Waiters **waiters) {
    Word *word = NULL;
    Knowledge knowledge;
    Demand demand = demand_of(&agent->request);
    if (!demand.is_wait || !agent_knowledge(machine, agent, &word, &knowledge))
        return true;
    *waiters = &word->waiters;
    return find_satisfying(&knowledge, &demand, true) >= 0;
}

/* A ct_wait that ends at the oldest possible write acquires least, and so hides no race. */
static void offer(Machine *machine, Agent *agent, Offer *offer) {
    Operation op = agent->request.op;
    offer->object = word_object(machine, agent->place);
    offer->bytes = program_place_bytes(machine->program, agent->place);
    *(op == OP_LOAD || operation_is_wait(op) ? &offer->from_rank : &offer->to_rank) =
        agent->place.rank;
    Word *word = NULL;
    Knowledge knowledge;
    Demand demand = demand_of(&agent->request);
    if (demand.is_wait && agent_knowledge(machine, agent, &word, &knowledge))
        offer->natural_choice =
            choice_of(word, (uint32_t)find_satisfying(&knowledge, &demand, !demand.returns_value));
}

static void alternatives(Machine *machine, Agent *agent, Alternatives *list) {
    Word *word = NULL;
    Knowledge knowledge;
    if (!agent_knowledge(machine, agent, &word, &knowledge)) {
        VECTOR_PUSH(list, (Alternative){0});
        return;
    }
    const Request *request = &agent->request;
    Demand demand = demand_of(request);
    bool tells = demand.returns_value && !is_blind_write(request->op);
    uint32_t newest = word_newest(word);
    uint32_t floor = spin_needs_news(machine, agent) ? newest : knowledge_floor(&knowledge);
    for (uint32_t i = newest + 1; i-- > floor;) {
        int64_t value = value_wrap(request->type, word->writes.items[i].value);
        if (writes_after(request, value) ? word_has_room_after(word, i)
                                         : demand_is_met(&demand, value))
            VECTOR_PUSH(list, (Alternative){choice_of(word, i), tells, tells ? value : 0});
    }
    if (!demand_is_met(&demand, word->writes.items[newest].value))
        VECTOR_PUSH(list, (Alternative){.choice = CHOICE_MISS});
}

static void check_initialized(Machine *machine, const Word *word, uint32_t index) {
    if (word->starts_unwritten && !word_has_store_between(word, 0, index))
        observe_fault(machine, &(Fault){.kind = FAULT_UNINITIALIZED, .place = word->place});
}

/* Nobody can be ordered after the old read without the new one, which notices no fewer writes. */
static bool supersedes(const Word *word, const Read *read, const Read *old, uint32_t last_shared) {
    bool keeps_pattern = old->acquires || old->source == 0 || read->is_part_of_write ||
                         !word_has_store_between(word, old->source, read->source);
    return old->epoch.tick > last_shared && read->demand.returns_value &&
           old->scope == read->scope && old->is_part_of_write == read->is_part_of_write &&
           keeps_pattern;
}

/* `last_shared` is the agent's from before this step. */
static void add_read(Machine *machine, Agent *agent, Word *word, const Read *read,
                     uint32_t last_shared) {
    for (uint32_t i = word->reads.count; i-- > 0;) {
        Read *old = &word->reads.items[i];
        if (old->epoch.slot != read->epoch.slot)
            continue;
        if (old->source == read->source && !read->is_part_of_write)
            spin_note_repeated_poll(machine, agent);
        if (!supersedes(word, read, old, last_shared))
            break;
        word_put_read(machine, word, i, read);
        return;
    }
    word_put_read(machine, word, word->reads.count, read);
}

static Read read_of(const Machine *machine, const Agent *agent, uint32_t source) {
    const Request *request = &agent->request;
    return (Read){.epoch = agent->view.own,
                  .where = agent->where,
                  .scope = request->scope,
                  .acquires = order_acquires(request->order),
                  .source = source,
                  .demand = demand_of(request),
                  .site = request->site,
                  .event = machine->state->events};
}

static void note_causes(Machine *machine, const Knowledge *knowledge, uint32_t index) {
    if (!machine->observer->log)
        return;
    const Word *word = knowledge->word;
    for (uint32_t i = index; i > knowledge->seen; i--) {
        if (!knows_write(knowledge, i))
            observe_cause(machine, word->writes.items[i].event);
        if (word->writes.items[i].kind == WRITE_STORE)
            break;
    }
}

static void perform_read(Machine *machine, Agent *agent, Word *word, const Knowledge *knowledge,
                         uint32_t index, bool is_miss) {
    Read read = read_of(machine, agent, index);
    word->writes.items[index].was_read = word->writes.items[index].kind == WRITE_ADD;
    if (is_miss) {
        read.acquires = false;
        read.demand = (Demand){.returns_value = true};
    }
    if (word->starts_unwritten)
        check_initialized(machine, word, read.demand.is_wait ? knowledge_floor(knowledge) : index);
    note_causes(machine, knowledge, index);
    commute_read(machine, knowledge, &read);
    if (!is_miss)
        acquire_through(machine, agent, word, index);
    add_read(machine, agent, word, &read, agent->last_shared);
}

static Write write_of(const Machine *machine, const Request *request, int64_t found) {
    bool adds = request->op == OP_ADD || request->op == OP_FETCH_ADD;
    return (Write){.kind = request->op == OP_STORE ? WRITE_STORE
                           : request->op == OP_ADD ? WRITE_ADD
                                                   : WRITE_UPDATE,
                   .scope = request->scope,
                   .value =
                       adds ? value_add(request->type, found, request->operand) : request->operand,
                   .site = request->site,
                   .event = machine->state->events};
}

static int64_t perform_write(Machine *machine, Agent *agent, Word *word, const Knowledge *knowledge,
                             uint32_t index) {
    int64_t found = word->writes.items[index].value;
    Write write = write_of(machine, &agent->request, found);
    write.where = agent->where;
    uint32_t last_shared = agent->last_shared;
    if (write.kind != WRITE_STORE)
        check_initialized(machine, word, index);
    if (write.kind == WRITE_UPDATE) {
        /* Conflicts are judged by what the agent knew before this step acquired anything. */
        commute_write(machine, word, knowledge, &write, found);
        note_causes(machine, knowledge, index);
        acquire_through(machine, agent, word, index);
        release_through(machine, agent, word, &write);
    } else {
        release_through(machine, agent, word, &write);
        commute_write(machine, word, knowledge, &write, found);
    }
    write.view = view_share(&agent->view);
    word_insert(machine, word, index, &write);
    if (write.kind == WRITE_UPDATE) {
        Read read = read_of(machine, agent, index);
        read.is_part_of_write = true;
        add_read(machine, agent, word, &read, last_shared);
    }
    return write.value;
}

static Outcome perform(Machine *machine, Agent *agent, int32_t choice) {
    const Request *request = &agent->request;
    Word *word = NULL;
    Knowledge knowledge;
    if (!agent_knowledge(machine, agent, &word, &knowledge)) {
        refuse_mixed_sizes(machine);
        return (Outcome){.must_retry = true};
    }
    bool is_miss = choice == CHOICE_MISS;
    uint32_t index = word_newest(word) - (is_miss ? 0 : (uint32_t)choice);
    int64_t found = value_wrap(request->type, word->writes.items[index].value);
    bool writes = writes_after(request, found);
    word_check_atomic(machine, &knowledge, request->scope, writes);
    if (!writes) {
        perform_read(machine, agent, word, &knowledge, index, is_miss);
        return (Outcome){.result = found, .changed_nothing = true, .must_retry = is_miss};
    }
    int64_t written = perform_write(machine, agent, word, &knowledge, index);
    if (is_blind_write(request->op))
        return (Outcome){0};
    return (Outcome){.result = found, .changed_nothing = written == found};
}

const Rule atomic_rule = {.admit = admit,
                          .is_possible = is_possible,
                          .offer = offer,
                          .alternatives = alternatives,
                          .perform = perform};

static bool post_knowledge(Machine *machine, Post *post, Word **word, Knowledge *knowledge) {
    *word = word_at(machine, post->word, post->type);
    Accessor accessor = accessor_of_post(post, true);
    if (*word)
        *knowledge = knowledge_of(machine, *word, &accessor);
    return *word;
}

void signal_alternatives(Machine *machine, Post *post, Alternatives *list) {
    Word *word = NULL;
    Knowledge knowledge;
    VECTOR_PUSH(list, (Alternative){0});
    if (!post_knowledge(machine, post, &word, &knowledge))
        return;
    for (uint32_t i = word_newest(word), floor = knowledge_floor(&knowledge); i-- > floor;)
        if (word_has_room_after(word, i))
            VECTOR_PUSH(list, (Alternative){.choice = choice_of(word, i)});
}

int64_t deliver_signal(Machine *machine, Post *post, int32_t choice) {
    Word *word = NULL;
    Knowledge knowledge;
    if (!post_knowledge(machine, post, &word, &knowledge)) {
        refuse_mixed_sizes(machine);
        return 0;
    }
    uint32_t index = word_newest(word) - (uint32_t)choice;
    int64_t found = word->writes.items[index].value;
    Request request = {.op = post->signal_op == CT_SIGNAL_ADD ? OP_ADD : OP_STORE,
                       .type = post->type,
                       .scope = CT_SYS,
                       .operand = post->operand,
                       .site = post->site};
    Write write = write_of(machine, &request, found);
    write.where = knowledge.accessor.where;
    write.post = post_share(post);
    write.view = view_share(&post->view);
    write.released[CT_SYS] = view_share(&post->view);
    word_check_atomic(machine, &knowledge, CT_SYS, true);
    if (write.kind == WRITE_ADD)
        check_initialized(machine, word, index);
    commute_write(machine, word, &knowledge, &write, found);
    word_insert(machine, word, index, &write);
    return write.value;
}
