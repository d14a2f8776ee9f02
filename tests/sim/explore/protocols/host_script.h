/* The instructions that host_interpreter.c runs, and that the random tests write. */
#ifndef TESTS_SIM_EXPLORE_PROTOCOLS_HOST_SCRIPT_H
#define TESTS_SIM_EXPLORE_PROTOCOLS_HOST_SCRIPT_H

/* `which` picks a stream, peer or lock; `value` is a small number, a tag or a second pick. */
/* EITHER and BRANCH are as in warp_script.h. */
/* clang-format off */
#define HOST_OPCODES(each)                                                                         \
    each(NOTHING) each(READ) each(WRITE) each(STORE) each(WAIT) each(COUNT_LOCKED) each(LOCK_BOTH) \
    each(POLL_LOCKED) each(PUSH) each(POP) each(TRY_POP) each(POP_SPIN) each(JOIN) each(COMPUTE)   \
    each(EITHER) each(BRANCH) each(PUT) each(GET) each(QUIET) each(CONTRIBUTE) each(COLLECT)       \
    each(SEND) each(SSEND) each(ISEND) each(SEND_ENQUEUE) each(ISEND_ENQUEUE) each(RECV)           \
    each(IRECV) each(RECV_ANY) each(IRECV_ANY) each(RECV_ENQUEUE) each(IRECV_ENQUEUE)              \
    each(REQUEST_WAIT_ENQUEUE) each(REQUEST_WAIT) each(REQUEST_TEST) each(REQUEST_SPIN)            \
    each(BARRIER) each(BROADCAST) each(ALL_GATHER) each(ALL_TO_ALL) each(ALL_REDUCE)               \
    each(REDUCE_SCATTER) each(BARRIER_ALL) each(LAUNCH) each(LAUNCH_EARLY) each(LAUNCH_HOST)       \
    each(RECORD) each(STREAM_WAIT) each(EVENT_SYNC) each(EVENT_QUERY) each(STREAM_SYNC)            \
    each(STREAM_QUERY) each(STREAM_SPIN) each(DEVICE_SYNC) each(COPY) each(COPY_ASYNC) each(FILL)  \
    each(FILL_ASYNC) each(WAIT_VALUE) each(WRITE_VALUE) each(GRAPH) each(ALLOCATE)

/* clang-format on */

#define HOST_OPCODE_CONSTANT(name) HOST_##name,
typedef enum HostOpcode { HOST_OPCODES(HOST_OPCODE_CONSTANT) HOST_OPCODE_COUNT } HostOpcode;

/* The `value` of a message or collective is a set of these. Only a message has a tag. */
enum { OTHER_TAG = 1, ON_STREAM = 1, IN_CELL = 2, ANY_TAG = 4 };
/* The `value` of a launch: what the kernel does. */
enum { READS, WRITES, COPIES_IN_BULK, READS_AFTER_WAITING, RAISES_FLAG, AWAITS_FLAG, KERNEL_KINDS };
/* The `value` of a COLLECT: what the receiver keeps of each message, besides the sum. */
enum { KEEPS_NOTHING, KEEPS_ORDER, KEEPS_ORDER_IN_MEMORY, KEEPS_LAST, REPLIES, COLLECT_KINDS };

/* An instruction is 16 bits: the opcode, then `which` and `value`. A script is two arguments. */
enum { WHICH_SHIFT = 8, HOST_VALUE_SHIFT = 12, HOST_INSTRUCTION_BITS = 16 };
enum { HOST_INSTRUCTIONS_PER_ARGUMENT = 4, HOST_SCRIPT_LENGTH = 8, MOST_SCRIPTS = 4 };

#endif
