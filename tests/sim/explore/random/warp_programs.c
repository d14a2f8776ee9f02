/* Random programs of warps, shaped like real protocols and often one link short of correct. */
#include "tests/sim/explore/random/warp_scripts.h"

typedef struct Author {
    Random *random;
    WarpProgram program;
    int warp;                      /* that is being written */
    int odds_relaxed, odds_narrow; /* one in so many orders and scopes is weak */
    int words;                     /* that are in use */
    int cell;                      /* of the data that a relay is about */
    int total;                     /* that a counter reaches when its writes run as written */
    bool uses_fabric, prefers_adds, wraps, relays_a_word;
    Instruction overflow;
} Author;

static ct_order order_for(Author *author, Opcode opcode) {
    Random *random = author->random;
    if (opcode == DO_FENCE)
        return (ct_order)PICK(random, CT_ACQUIRE, CT_RELEASE, CT_ACQ_REL, CT_ACQ_REL, CT_SEQ_CST,
                              CT_SEQ_CST);
    if (one_in(random, author->odds_relaxed))
        return CT_RELAXED;
    if (opcode == DO_STORE || opcode == DO_ADD || opcode == DO_ADD_FLOAT)
        return CT_RELEASE;
    if (opcode >= DO_FETCH_ADD && opcode <= DO_COMPARE_EXCHANGE)
        return (ct_order)PICK(random, CT_ACQUIRE, CT_RELEASE, CT_ACQ_REL, CT_ACQ_REL);
    return CT_ACQUIRE;
}

/* On rank 0's `index`, with the value 1. The caller may change that. */
static Instruction *append(Author *author, int opcode, int index) {
    WarpProgram *program = &author->program;
    Instruction *added = program->length < (int)COUNT_OF(program->instructions)
                             ? &program->instructions[program->length++]
                             : &author->overflow;
    *added = (Instruction){author->warp, (Opcode)opcode, index, .value = 1, .compare = CT_GE};
    added->order = order_for(author, (Opcode)opcode);
    added->scope =
        one_in(author->random, author->odds_narrow) ? (ct_scope)below(author->random, 2) : CT_SYS;
    return added;
}

static void maybe(Author *author, int odds, int opcode) {
    if (one_in(author->random, odds))
        append(author, opcode, 0);
}

static int any_value(Random *random) {
    return PICK(random, 1, 1, 1, 1, 1, 1, 2, 2, 2, 3, 0, -1);
}

static ct_compare any_compare(Random *random) {
    return (ct_compare)PICK(random, CT_GE, CT_GE, CT_GE, CT_GE, CT_GE, CT_GE, CT_EQ, CT_EQ, CT_EQ,
                            CT_NE, CT_LE, CT_GT, CT_LT);
}

static void append_any(Author *author, int opcode) {
    bool is_data = opcode == DO_READ || opcode == DO_WRITE || opcode == DO_PUT;
    Instruction *added = append(author, opcode, below(author->random, is_data ? 2 : author->words));
    added->rank = one_in(author->random, 16);
    added->value = any_value(author->random);
    added->compare = any_compare(author->random);
}

static Author begin_program(Program *interpreter, Random *random, int warps, int odds_of_rank_1) {
    Author author = {.random = random, .program.warps = warps};
    interpreter->fabric = (ct_fabric)below(random, 2);
    author.odds_relaxed = PICK(random, 2, 4, 4, 12);
    author.odds_narrow = PICK(random, 3, 12, 12, 100);
    author.words = 1 + below(random, 2);
    author.program.warps_per_block = PICK(random, 1, 1, 2, MOST_WARPS);
    author.program.telling = (Telling)PICK(random, TELLS_AT_ONCE, TELLS_AT_ONCE, TELLS_AT_ITS_END,
                                           TELLS_AT_ITS_END, TELLS_NOTHING);
    bool is_spread = one_in(random, odds_of_rank_1);
    for (int i = 0; is_spread && i < warps; i++)
        author.program.ranks[i] = below(random, 2);
    /* The search first runs the warps in lockstep, so some must be late to be seen late. */
    for (author.warp = 0; author.warp < warps; author.warp++)
        maybe(&author, 4, DO_PAUSE);
    author.warp = 0;
    return author;
}

static Instruction variant_of(Author *author, Instruction step) {
    Random *random = author->random;
    switch (below(random, 3)) {
    case 0:
        step.value = step.value == 1 ? 2 : 1;
        break;
    case 1:
        step.order = step.opcode == DO_FENCE ? order_for(author, DO_FENCE) : CT_RELAXED;
        break;
    default:
        step.opcode = (Opcode)PICK(random, DO_PAUSE, DO_PAUSE, DO_USE_QUEUE);
        step.value = 0;
    }
    return step;
}

static void insert(WarpProgram *program, int position, Instruction step) {
    Instruction *at = &program->instructions[position];
    memmove(at + 1, at, (size_t)(program->length++ - position) * sizeof *at);
    *at = step;
}

static void offer_a_variant(Author *author) {
    WarpProgram *program = &author->program;
    Random *random = author->random;
    if (program->length + 3 > (int)COUNT_OF(program->instructions))
        return;
    int at = below(random, program->length);
    Instruction step = program->instructions[at];
    bool swaps = at + 1 < program->length && program->instructions[at + 1].warp == step.warp &&
                 one_in(random, 3);
    if (!swaps) {
        Instruction variant = variant_of(author, step);
        insert(program, at + below(random, 2), variant);
    }
    insert(program, at, (Instruction){.warp = step.warp, .opcode = swaps ? DO_BOTH : DO_EITHER});
    /* At the start of another warp, the branch comes before that one sees any of the effects. */
    Instruction branch = {.warp = below(random, program->warps), .opcode = DO_BRANCH};
    insert(program, branch.warp == step.warp ? at + 3 : 0, branch);
    if (one_in(random, 3))
        program->telling = TELLS_NOTHING;
}

/* So that the first schedule is not always the one in which the program was written. */
static void end_program(Author *author, Program *interpreter) {
    if (one_in(author->random, 3))
        offer_a_variant(author);
    WarpProgram shuffled = author->program;
    int places[MOST_WARPS] = {0};
    for (int i = 0; i < shuffled.warps; i++) {
        int other = below(author->random, i + 1);
        places[i] = places[other];
        places[other] = i;
    }
    for (int i = 0; i < shuffled.warps; i++)
        shuffled.ranks[places[i]] = author->program.ranks[i];
    for (int i = 0; i < shuffled.length; i++)
        shuffled.instructions[i].warp = places[shuffled.instructions[i].warp];
    install_warp_program(interpreter, &shuffled);
}

/* ---- Producers and consumers of any kind ---- */

static void append_producer(Author *author) {
    Random *random = author->random;
    if (author->uses_fabric && !one_in(random, 3)) {
        if (one_in(random, 2))
            append_any(author, PICK(random, DO_PUT, DO_PUT_NBI, DO_GET, DO_GET_NBI));
        if (one_in(random, 2))
            append_any(author, PICK(random, DO_NET_FENCE, DO_QUIET, DO_USE_QUEUE));
        append_any(author, PICK(random, DO_SIGNAL, DO_SIGNAL, DO_PUT_SIGNAL, DO_PUT_SIGNAL_NBI,
                                DO_REMOTE_ATOMIC));
        return;
    }
    if (one_in(random, 3))
        append_any(author, DO_WRITE);
    maybe(author, 6, DO_FENCE);
    append_any(author, author->prefers_adds
                           ? DO_ADD
                           : PICK(random, DO_STORE, DO_STORE, DO_STORE, DO_ADD, DO_ADD,
                                  DO_FETCH_ADD, DO_EXCHANGE, DO_COMPARE_EXCHANGE));
}

static void append_consumer(Author *author) {
    Random *random = author->random;
    int opcode = PICK(random, DO_WAIT, DO_WAIT, DO_WAIT, DO_WAIT_FETCH, DO_LOAD, DO_LOAD, DO_LOAD,
                      DO_SPIN, DO_SPIN_ON_BOTH);
    append_any(author, opcode);
    if (opcode == DO_LOAD)
        maybe(author, 2, DO_STOP_IF_ZERO);
    maybe(author, 6, DO_FENCE);
    if (one_in(random, 2))
        append_any(author, PICK(random, DO_READ, DO_READ, DO_READ, DO_LOAD, DO_WRITE, DO_CLEAN));
}

/* Not those that could skip the end of the script, and run on into the next. */
static int any_opcode(Random *random) {
    int opcode = 1 + below(random, OPCODES - 1);
    return opcode == DO_EITHER || opcode == DO_BOTH ? DO_BRANCH : opcode;
}

static void append_piece(Author *author) {
    int kind = below(author->random, 20);
    if (kind < 9)
        append_producer(author);
    else if (kind < 17)
        append_consumer(author);
    else if (kind == 17)
        append_any(author, DO_CHOOSE);
    else
        append_any(author, any_opcode(author->random));
}

static void write_mixed(Program *interpreter, Random *random) {
    Author author = begin_program(interpreter, random, PICK(random, 2, 2, 3, 3, 3, 4), 2);
    int warps = author.program.warps;
    author.uses_fabric = one_in(random, 3);
    author.prefers_adds = one_in(random, 3);
    author.program.reads_final_values = !author.uses_fabric && one_in(random, 2);
    append_producer(&author);
    for (author.warp = 1; author.warp < warps; author.warp++)
        append_piece(&author);
    int for_all = one_in(random, 5) ? PICK(random, DO_SYNC_GRID, DO_ADD_FLOAT) : DO_END;
    for (author.warp = 0; for_all != DO_END && author.warp < warps; author.warp++)
        append_any(&author, for_all);
    for (int pieces = below(random, 3); pieces > 0; pieces--) {
        author.warp = below(random, warps);
        append_piece(&author);
    }
    end_program(&author, interpreter);
}

/* ---- One word with several writers and a wait: what the rules for commuting are about ---- */

static void append_count(Author *author) {
    Random *random = author->random;
    int opcode = author->uses_fabric && one_in(random, 2) ? DO_SIGNAL
                 : author->prefers_adds || one_in(random, 2)
                     ? DO_ADD
                     : PICK(random, DO_STORE, DO_STORE, DO_STORE, DO_EXCHANGE);
    Instruction *count = append(author, opcode, 0);
    count->value = author->wraps ? PICK(random, LARGEST_INT, LARGEST_INT, 1, 2)
                                 : PICK(random, 1, 1, 1, 1, 2, 2, 3, 0, -1, -1);
    count->compare = author->prefers_adds || one_in(random, 2) ? CT_GE : CT_EQ;
    if (one_in(random, 8))
        count->scope = CT_GPU;
    bool adds = opcode == DO_ADD || (opcode == DO_SIGNAL && count->compare == CT_GE);
    /* Two of the largest add up to -2. */
    author->total = (adds ? author->total : 0) + (count->value == LARGEST_INT ? -1 : count->value);
}

/* A writer may come after the one before it: through the counter itself, or a second word. */
static void write_counter(Program *interpreter, Random *random) {
    Author author = begin_program(interpreter, random, PICK(random, 2, 3, 3, 3, 4, 4), 2);
    int writers = author.program.warps - 1;
    author.uses_fabric = one_in(random, 5);
    author.wraps = one_in(random, 8);
    author.prefers_adds = author.wraps || one_in(random, 2);
    bool has_data = !one_in(random, 4);
    if (has_data)
        append(&author, DO_WRITE, 0);
    for (int i = writers == 1 ? 1 + below(random, 2) : one_in(random, author.wraps ? 1 : 4); i >= 0;
         i--)
        append_count(&author);
    for (int writer = 1; writer < writers; writer++) {
        int way = below(random, author.prefers_adds ? 10 : 4);
        if (way == 0)
            append(&author, DO_STORE, writer);
        author.warp = writer;
        if (way < 3)
            append(&author, DO_WAIT, way == 0 ? writer : 0);
        append_count(&author);
    }
    author.warp = writers;
    maybe(&author, 10, DO_LOAD);
    Instruction *wait =
        append(&author, one_in(random, 4) ? PICK(random, DO_WAIT_FETCH, DO_SPIN) : DO_WAIT, 0);
    wait->value = any_value(random);
    wait->compare = any_compare(random);
    if (author.total >= -VALUE_BIAS && author.total < LARGEST_INT && one_in(random, 2)) {
        wait->value = author.total;
        wait->compare = (ct_compare)PICK(random, CT_EQ, CT_GE);
    }
    if (wait->order == CT_RELAXED) {
        Instruction *fence = append(&author, DO_FENCE, 0);
        fence->order = CT_ACQ_REL;
        fence->scope = (ct_scope)PICK(random, CT_BLOCK, CT_GPU, CT_GPU, CT_SYS, CT_SYS);
    }
    if (has_data)
        append(&author, DO_READ, 0);
    maybe(&author, 8, DO_CLEAN);
    end_program(&author, interpreter);
}

/* ---- An access, a chain of hand-overs, and another access: what happens-before is about ---- */

static void append_access(Author *author) {
    Random *random = author->random;
    if (author->relays_a_word) {
        int opcode = PICK(random, DO_LOAD, DO_LOAD, DO_LOAD, DO_STORE, DO_ADD, DO_CLEAN);
        append(author, opcode, WORDS - 1);
    } else if (author->uses_fabric && !one_in(random, 3)) {
        int opcode = PICK(random, DO_PUT, DO_PUT, DO_PUT_NBI, DO_GET, DO_GET_NBI);
        append(author, opcode, author->cell)->value = opcode == DO_PUT && author->cell ? 2 : 1;
        maybe(author, 6, DO_USE_QUEUE);
        if (one_in(random, 2))
            append(author, PICK(random, DO_NET_FENCE, DO_QUIET), 0);
        if (one_in(random, 8))
            append(author, DO_SIGNAL, WORDS - 1);
    } else if (!author->uses_fabric && one_in(random, 4)) {
        maybe(author, 2, DO_PROXY_FENCE);
        Instruction *copy = append(author, DO_BULK_COPY, author->cell);
        copy->value = 1 + below(random, 2);
        if (!one_in(random, 4))
            append(author, DO_BULK_WAIT, 0);
        maybe(author, 2, DO_PROXY_FENCE);
    } else {
        append(author,
               PICK(random, DO_READ, DO_READ, DO_READ, DO_WRITE, DO_WRITE, DO_WRITE, DO_COPY,
                    DO_REFILL),
               author->cell);
    }
}

static void append_sending(Author *author, int word) {
    Random *random = author->random;
    if (author->uses_fabric && !one_in(random, 3)) {
        int opcode = PICK(random, DO_SIGNAL, DO_SIGNAL, DO_SIGNAL, DO_PUT_SIGNAL, DO_PUT_SIGNAL_NBI,
                          DO_REMOTE_ATOMIC);
        Instruction *signal = append(author, opcode, word);
        signal->compare = (ct_compare)PICK(random, CT_GE, CT_EQ, CT_NE);
        return;
    }
    maybe(author, author->odds_relaxed, DO_FENCE);
    if (one_in(random, 8))
        append(author, DO_STORE, word)->value = 0;
    append(author, PICK(random, DO_STORE, DO_STORE, DO_ADD, DO_FETCH_ADD, DO_EXCHANGE), word);
}

static void append_receiving(Author *author, int word) {
    int opcode = PICK(author->random, DO_WAIT, DO_WAIT, DO_WAIT, DO_SPIN, DO_LOAD, DO_FETCH_ADD);
    append(author, opcode, word);
    if (opcode == DO_LOAD || opcode == DO_FETCH_ADD)
        append(author, DO_STOP_IF_ZERO, 0);
    if (one_in(author->random, 12)) {
        append(author, DO_STORE, word)->order = CT_RELAXED;
        append(author, DO_LOAD, word)->order = CT_RELAXED;
        append(author, DO_LOAD, word);
    } else if (one_in(author->random, 8)) {
        append(author, DO_LOAD, word);
    }
    maybe(author, author->odds_relaxed, DO_FENCE);
}

static void hand_over(Author *author, int to) {
    int from = author->warp;
    if (one_in(author->random, 8)) {
        int barrier = PICK(author->random, DO_SYNC_BLOCK, DO_SYNC_BLOCK, DO_SYNC_GRID);
        for (author->warp = 0; author->warp < author->program.warps; author->warp++)
            if (barrier == DO_SYNC_GRID || author->warp >= from)
                append(author, barrier, 0);
        author->warp = to;
        return;
    }
    append_sending(author, from);
    if (one_in(author->random, author->relays_a_word ? 2 : 8))
        append_access(author);
    author->warp = to;
    append_receiving(author, from);
}

static void write_relay(Program *interpreter, Random *random) {
    Author author = begin_program(interpreter, random, PICK(random, 1, 2, 2, 2, 3, 3, 3), 4);
    author.uses_fabric = one_in(random, 2);
    author.relays_a_word = one_in(random, 8);
    author.cell = below(random, 2);
    author.program.idle_streams = one_in(random, 4) ? 26 + below(random, 4) : 0;
    append_access(&author);
    for (int next = 1; next < author.program.warps; next++) {
        if (one_in(random, 4))
            append_access(&author);
        hand_over(&author, next);
    }
    if (author.program.warps == 1)
        append_access(&author);
    maybe(&author, 8, DO_CLEAN);
    append_access(&author);
    if (author.relays_a_word) {
        author.warp = author.program.warps++;
        append(&author, DO_STORE, WORDS - 1)->value = 3;
    }
    end_program(&author, interpreter);
}

/* ---- Loads, stores and fences on two words: coherence, and the order of fences ---- */

static void append_exclusion(Author *author) {
    ct_order order = one_in(author->random, 8) ? CT_ACQ_REL : CT_SEQ_CST;
    append(author, DO_STORE, author->warp);
    if (!one_in(author->random, 8))
        append(author, DO_FENCE, 0)->order = order;
    append(author, DO_LOAD, 1 - author->warp);
    append(author, DO_STOP_UNLESS_ZERO, 0);
    append(author, DO_WRITE, 0);
}

/* Each warp but the first waits for a flag, so that it can see only what is older by then. */
static void write_flag_chain(Program *interpreter, Random *random) {
    Author author = begin_program(interpreter, random, 2 + below(random, 2), 4);
    bool has_fences = one_in(random, 2);
    author.odds_relaxed = PICK(random, 1, 1, 2, 8);
    for (; author.warp < author.program.warps; author.warp++) {
        bool is_last = author.warp + 1 == author.program.warps;
        if (author.warp)
            append(&author, DO_WAIT, author.warp);
        for (int i = author.warp ? one_in(random, 2) || is_last : 1 + below(random, 2); i > 0;
             i--) {
            if (has_fences && is_last)
                append(&author, DO_FENCE, 0)->order = CT_SEQ_CST;
            int opcode = author.warp ? PICK(random, DO_LOAD, DO_LOAD, DO_LOAD, DO_CLEAN)
                                     : PICK(random, DO_STORE, DO_STORE, DO_STORE, DO_LOAD);
            append(&author, opcode, 0)->value = i == 1 ? 3 : 1;
        }
        if (has_fences && !author.warp)
            append(&author, DO_FENCE, 0)->order = CT_SEQ_CST;
        if (!is_last)
            append(&author, DO_STORE, author.warp + 1);
        maybe(&author, 3, DO_LOAD);
    }
    end_program(&author, interpreter);
}

static void write_litmus_shape(Program *interpreter, Random *random) {
    if (one_in(random, 3)) {
        write_flag_chain(interpreter, random);
        return;
    }
    bool excludes = one_in(random, 6);
    Author author = begin_program(interpreter, random, excludes ? 2 : 2 + below(random, 2), 4);
    int warps = author.program.warps;
    if (excludes && one_in(random, 2))
        author.program.telling = TELLS_NOTHING;
    author.program.reads_final_values =
        author.program.telling != TELLS_NOTHING && one_in(random, 2);
    for (author.warp = 0; excludes && author.warp < warps; author.warp++)
        append_exclusion(&author);
    for (int i = 0, steps = excludes ? 0 : 4 + below(random, 3); i < steps; i++) {
        author.warp = i < warps ? i : below(random, warps);
        maybe(&author, 5, DO_FENCE);
        int opcode = PICK(random, DO_LOAD, DO_LOAD, DO_LOAD, DO_LOAD, DO_STORE, DO_STORE, DO_STORE,
                          DO_ADD, DO_FETCH_ADD, DO_COMPARE_EXCHANGE, DO_WAIT, DO_SPIN, DO_CHOOSE);
        Instruction *added = append(&author, opcode, below(random, author.words));
        added->value = opcode == DO_WAIT || opcode == DO_SPIN ? 1 : 1 + below(random, 3);
        if (opcode == DO_LOAD && one_in(random, 6))
            append(&author, DO_WAIT, added->index)->value = 0;
        else if (opcode == DO_LOAD || opcode == DO_CHOOSE)
            maybe(&author, 4, PICK(random, DO_STOP_IF_ZERO, DO_STOP_UNLESS_ZERO, DO_ASSERT));
    }
    end_program(&author, interpreter);
}

const Family mixed_warps = {"mixed", &warp_interpreter, write_mixed};
const Family counters = {"counters", &warp_interpreter, write_counter};
const Family relays = {"relays", &warp_interpreter, write_relay};
const Family litmus_shapes = {"litmus", &warp_interpreter, write_litmus_shape};
