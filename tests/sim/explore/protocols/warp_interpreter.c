/* Runs small scripts that arrive as kernel arguments, so that one build serves every random test.
 */
#include "warp_script.h"

#include <crosstalk/protocol.h>

CT_PARAM(ranks, 2, 2, 2, "ranks");

CT_BUFFER(word, int[WORDS]);
CT_BUFFER(sum, float[1]);
CT_BUFFER(data, int[WORDS]);
CT_BUFFER(source, int[1]);

static int field(uint64_t instruction, int shift, int next_shift) {
    return (int)(instruction >> shift) & ((1 << (next_shift - shift)) - 1);
}

typedef struct Step {
    Opcode opcode;
    int index, rank, value;
    ct_order order;
    ct_scope scope;
    ct_compare compare;
} Step;

enum { NOTHING_LEARNT = -9 };

static void decode(Step *step, uint64_t instruction) {
    step->opcode = (Opcode)field(instruction, OPCODE_SHIFT, INDEX_SHIFT);
    step->index = field(instruction, INDEX_SHIFT, RANK_SHIFT);
    step->rank = field(instruction, RANK_SHIFT, ORDER_SHIFT);
    step->order = (ct_order)field(instruction, ORDER_SHIFT, SCOPE_SHIFT);
    step->scope = (ct_scope)field(instruction, SCOPE_SHIFT, COMPARE_SHIFT);
    step->compare = (ct_compare)field(instruction, COMPARE_SHIFT, VALUE_SHIFT);
    step->value = field(instruction, VALUE_SHIFT, INSTRUCTION_BITS) - VALUE_BIAS;
    if (step->value == LARGEST_INT)
        step->value = INT32_MAX;
}

static int run_memory_step(const Step *step) {
    int *flag = ct_peer(&word[step->index], step->rank);
    int *cell = ct_peer(&data[step->index], step->rank);
    int value = step->value;
    ct_order order = step->order;
    ct_scope scope = step->scope;
    switch (step->opcode) {
    case DO_READ:
        return *cell;
    case DO_LOAD:
        return ct_load(flag, order, scope);
    case DO_FETCH_ADD:
        return ct_fetch_add(flag, value, order, scope);
    case DO_EXCHANGE:
        return ct_exchange(flag, value, order, scope);
    case DO_COMPARE_EXCHANGE:
        return ct_compare_exchange(flag, (int)step->compare / 2, value, order, scope);
    case DO_WAIT_FETCH:
        return ct_wait_fetch(flag, step->compare, value, order, scope);
    case DO_CHOOSE:
        return ct_choose(2);
    case DO_WRITE:
        *cell = value;
        break;
    case DO_COPY:
        memcpy(ct_peer(data, step->rank), ct_peer(&data[2], step->rank), 2 * sizeof *data);
        break;
    case DO_CLEAN:
        *flag = 0;
        break;
    case DO_REFILL:
        *source = value;
        break;
    case DO_STORE:
        ct_store(flag, value, order, scope);
        break;
    case DO_ADD:
        ct_add(flag, value, order, scope);
        break;
    case DO_ADD_FLOAT: /* 2^24 swallows a 1, but not two that were added first */
        ct_add_float(ct_peer(sum, step->rank), value == 1 ? 1.0F : 16777216.0F, order, scope);
        break;
    case DO_WAIT:
        ct_wait(flag, step->compare, value, order, scope);
        break;
    case DO_SPIN:
        while (ct_load(flag, order, scope) < value)
            continue;
        break;
    case DO_SPIN_ON_BOTH:
        while (ct_load(flag, order, scope) < value &&
               ct_load(ct_peer(&word[step->index ^ 1], step->rank), order, scope) < value)
            continue;
        break;
    case DO_BRANCH: /* the first choice makes the machine forget that the agent may be polling */
        ct_choose(1);
        ct_choose(2);
        break;
    case DO_PAUSE:
        for (int i = 0; i < 4 * value; i++)
            ct_compute(1);
        break;
    case DO_FENCE:
        ct_fence(order, scope);
        break;
    default:
        break;
    }
    return NOTHING_LEARNT;
}

static int run_remote_atomic(const Step *step) {
    int *flag = &word[step->index];
    if (step->compare == CT_EQ)
        return ct_remote_exchange(flag, step->value, step->rank);
    if (step->compare == CT_NE)
        return ct_remote_compare_exchange(flag, 0, step->value, step->rank);
    return ct_remote_fetch_add(flag, step->value, step->rank);
}

static int run_transfer_step(const Step *step) {
    int *flag = &word[step->index];
    int *cell = &data[step->index];
    int value = step->value;
    int rank = step->rank;
    ct_signal_op signal_op = step->compare == CT_EQ ? CT_SIGNAL_SET : CT_SIGNAL_ADD;
    switch (step->opcode) {
    case DO_GET:
        ct_get(&value, cell, sizeof value, rank);
        return value;
    case DO_REMOTE_ATOMIC:
        return run_remote_atomic(step);
    case DO_SYNC_BLOCK:
        ct_sync_warp();
        ct_sync_block();
        break;
    case DO_SYNC_GRID:
        ct_sync_grid();
        break;
    case DO_PUT:
        ct_put(cell, value == 1 ? source : &value, sizeof value, rank);
        break;
    case DO_PUT_NBI:
        ct_put_nbi(cell, source, sizeof value, rank);
        break;
    case DO_PUT_SIGNAL:
        ct_put_signal(cell, &value, sizeof value, flag, signal_op, value, rank);
        break;
    case DO_PUT_SIGNAL_NBI:
        ct_put_signal_nbi(cell, source, sizeof value, flag, signal_op, value, rank);
        break;
    case DO_SIGNAL:
        ct_signal(flag, signal_op, value, rank);
        break;
    case DO_GET_NBI:
        ct_get_nbi(source, cell, sizeof value, rank);
        break;
    case DO_NET_FENCE:
        ct_net_fence();
        break;
    case DO_QUIET:
        ct_quiet();
        break;
    case DO_USE_QUEUE:
        ct_use_queue(value == 1);
        break;
    case DO_BULK_COPY:
        ct_bulk_copy(value == 2 ? source : ct_peer(cell, rank),
                     value == 2 ? ct_peer(cell, rank) : source, sizeof value);
        break;
    case DO_BULK_WAIT:
        ct_bulk_wait();
        break;
    default:
        ct_proxy_fence();
    }
    return NOTHING_LEARNT;
}

static void fetch(Step *step, const uint64_t *arguments, int i) {
    decode(step, arguments[i / INSTRUCTIONS_PER_ARGUMENT] >>
                     i % INSTRUCTIONS_PER_ARGUMENT * INSTRUCTION_BITS);
}

static int run_step(const Step *step) {
    return step->opcode < DO_SYNC_BLOCK ? run_memory_step(step) : run_transfer_step(step);
}

static void run_both(const uint64_t *arguments, int first) {
    Step step;
    for (int i = 0, swaps = ct_choose(2); i < 2; i++) {
        fetch(&step, arguments, first + (i ^ swaps));
        run_step(&step);
    }
}

CT_KERNEL(interpret, uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f,
          uint64_t g, uint64_t h) {
    const uint64_t arguments[] = {a, b, c, d, e, f, g, h};
    Telling telling = (Telling)(a >> TELLING_SHIFT);
    int scripts_to_skip = ct_block() * ct_warps() + ct_warp();
    int learnt = NOTHING_LEARNT;
    uint32_t untold = 0;
    Step step;
    int i = 0;
    for (; i < MOST_INSTRUCTIONS && scripts_to_skip > 0; i++) {
        fetch(&step, arguments, i);
        scripts_to_skip -= step.opcode == DO_END;
    }
    for (; i < MOST_INSTRUCTIONS; i++) {
        fetch(&step, arguments, i);
        if (step.opcode == DO_EITHER && i + 2 < MOST_INSTRUCTIONS) {
            i += 2;
            fetch(&step, arguments, i - ct_choose(2));
        } else if (step.opcode == DO_BOTH && i + 2 < MOST_INSTRUCTIONS) {
            run_both(arguments, i + 1);
            i += 2;
            continue;
        }
        if (step.opcode == DO_END ||
            step.opcode == (learnt ? DO_STOP_UNLESS_ZERO : DO_STOP_IF_ZERO))
            break;
        ct_assert(step.opcode != DO_ASSERT || learnt, "learnt a 0");
        learnt = run_step(&step);
        if (learnt != NOTHING_LEARNT && telling == TELLS_AT_ONCE)
            ct_output("learnt", i, learnt);
        if (learnt != NOTHING_LEARNT && telling == TELLS_AT_ITS_END)
            untold = untold * 31 + (uint32_t)learnt + 1;
    }
    if (untold)
        ct_output("learnt", ct_block() * ct_warps() + ct_warp(), untold);
}

CT_KERNEL(finish) {
    for (int i = 0; i < 2; i++)
        ct_output("word", i, ct_load(&word[i], CT_RELAXED, CT_SYS));
    ct_output("sum", 0, *sum);
}

/* The tests put their own in its place. */
CT_MAIN() {}
