/* The instructions that warp_interpreter.c runs, and that the random tests write. */
#ifndef TESTS_SIM_EXPLORE_PROTOCOLS_WARP_SCRIPT_H
#define TESTS_SIM_EXPLORE_PROTOCOLS_WARP_SCRIPT_H

/*
 * EITHER runs one of the next two instructions, BOTH runs them in either order, and the warp
 * forgets which. BRANCH then makes the search look for a known state, so the fingerprint must tell
 * the two ways apart by their effects alone.
 */
/* clang-format off */
#define WARP_OPCODES(each)                                                                         \
    each(END) each(READ) each(WRITE) each(COPY) each(CLEAN) each(REFILL) each(LOAD) each(STORE)    \
    each(ADD) each(ADD_FLOAT) each(FETCH_ADD) each(EXCHANGE) each(COMPARE_EXCHANGE) each(WAIT)     \
    each(WAIT_FETCH) each(SPIN) each(SPIN_ON_BOTH) each(FENCE) each(STOP_IF_ZERO)                  \
    each(STOP_UNLESS_ZERO) each(ASSERT) each(CHOOSE) each(EITHER) each(BOTH) each(BRANCH)          \
    each(PAUSE) each(SYNC_BLOCK) each(SYNC_GRID) each(PUT) each(PUT_NBI) each(PUT_SIGNAL)          \
    each(PUT_SIGNAL_NBI) each(SIGNAL) each(GET) each(GET_NBI) each(REMOTE_ATOMIC) each(NET_FENCE)  \
    each(QUIET) each(USE_QUEUE) each(BULK_COPY) each(BULK_WAIT) each(PROXY_FENCE)

/* clang-format on */

#define WARP_OPCODE_CONSTANT(name) DO_##name,
typedef enum Opcode { WARP_OPCODES(WARP_OPCODE_CONSTANT) OPCODES } Opcode;

/* An instruction's fields: each takes the bits from its shift up to the next one's. */
enum {
    OPCODE_SHIFT = 0,
    INDEX_SHIFT = 6,
    RANK_SHIFT = 8,
    ORDER_SHIFT = 9,
    SCOPE_SHIFT = 12,
    COMPARE_SHIFT = 14,
    VALUE_SHIFT = 17, /* plus VALUE_BIAS */
    INSTRUCTION_BITS = 20,
    VALUE_BIAS = 1,
    LARGEST_INT = 6, /* as a value, it stands for INT32_MAX */
};

/* A kernel's arguments hold its warps' scripts one after the other, each up to a DO_END. */
enum { INSTRUCTIONS_PER_ARGUMENT = 3, MOST_INSTRUCTIONS = 24, MOST_WARPS = 4, WORDS = 4 };
/* When a warp declares what it has learnt. It is in the first argument, from TELLING_SHIFT up. */
typedef enum Telling { TELLS_AT_ONCE, TELLS_AT_ITS_END, TELLS_NOTHING } Telling;
enum { TELLING_SHIFT = 60 };

#endif
