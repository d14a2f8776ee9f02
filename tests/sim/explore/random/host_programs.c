/* Random programs of host threads, written in pairs of calls so that these have partners. */
#include "tests/sim/explore/protocols/host_script.h"
#include "tests/sim/explore/random/author.h"

typedef struct Script {
    int rank, length;
    int opcodes[HOST_SCRIPT_LENGTH], which[HOST_SCRIPT_LENGTH], values[HOST_SCRIPT_LENGTH];
    ct_launch_request spawn;
} Script;

static struct {
    Script scripts[MOST_SCRIPTS];
    int count;
    bool is_waived;
} current;

static void append(Script *script, int opcode, int which, int value) {
    if (script->length == HOST_SCRIPT_LENGTH)
        return;
    script->opcodes[script->length] = opcode;
    script->which[script->length] = which;
    script->values[script->length++] = value;
}

static Script *any_script(Random *random) {
    return &current.scripts[below(random, current.count)];
}

static void append_access(Random *random) {
    Script *script = any_script(random);
    append(script, PICK(random, HOST_READ, HOST_WRITE), 0, 0);
}

static void write_threads(Random *random) {
    current.count = 2 + below(random, 2);
    for (int pieces = 2 + below(random, 2); pieces > 0; pieces--) {
        int opcode = PICK(random, HOST_PUSH, HOST_PUSH, HOST_STORE, HOST_COUNT_LOCKED,
                          HOST_LOCK_BOTH, HOST_WRITE);
        Script *script = any_script(random);
        append(script, opcode, below(random, 2), 0);
        int partner = opcode == HOST_PUSH    ? PICK(random, HOST_POP, HOST_TRY_POP, HOST_POP_SPIN)
                      : opcode == HOST_STORE ? HOST_WAIT
                      : opcode == HOST_WRITE
                          ? HOST_READ
                          : PICK(random, opcode, opcode, opcode, HOST_POLL_LOCKED);
        if (partner == HOST_POP_SPIN && one_in(random, 2))
            append(script, HOST_WRITE, 0, 0);
        script = any_script(random);
        append(script, partner, below(random, 2), partner == HOST_POP_SPIN ? below(random, 8) : 0);
    }
}

static void append_completion(Random *random, Script *script, int opcode) {
    if (opcode == HOST_ISEND_ENQUEUE || opcode == HOST_IRECV_ENQUEUE)
        append(script, PICK(random, HOST_REQUEST_WAIT_ENQUEUE, HOST_REQUEST_WAIT), 1, 0);
    else if (opcode == HOST_ISEND || opcode == HOST_IRECV || opcode == HOST_IRECV_ANY)
        append(script,
               PICK(random, HOST_REQUEST_WAIT, HOST_REQUEST_WAIT, HOST_REQUEST_TEST,
                    HOST_REQUEST_SPIN),
               0, 0);
}

static int buffer_flag(Random *random) {
    return one_in(random, 6) ? IN_CELL : 0;
}

static void append_message(Random *random, Script *sender, Script *receiver) {
    int tag = one_in(random, 6) ? OTHER_TAG : 0;
    int send = one_in(random, 8)
                   ? PICK(random, HOST_SEND_ENQUEUE, HOST_ISEND_ENQUEUE)
                   : PICK(random, HOST_SEND, HOST_SEND, HOST_SEND, HOST_SSEND, HOST_ISEND);
    int receive = one_in(random, 8) ? PICK(random, HOST_RECV_ENQUEUE, HOST_IRECV_ENQUEUE)
                                    : PICK(random, HOST_RECV, HOST_RECV, HOST_RECV_ANY,
                                           HOST_RECV_ANY, HOST_IRECV, HOST_IRECV_ANY);
    append(sender, send, receiver->rank, tag | buffer_flag(random));
    tag |= one_in(random, 8) ? ANY_TAG : 0;
    append(receiver, receive, sender->rank, tag | buffer_flag(random));
    append_completion(random, sender, send);
    append_completion(random, receiver, receive);
}

/* The first two scripts must be on ranks 0 and 1. */
static void append_collective(Random *random) {
    int opcode = one_in(random, 4) ? HOST_BROADCAST
                                   : HOST_BARRIER + below(random, HOST_BARRIER_ALL - HOST_BARRIER);
    int root = below(random, 2);
    for (int i = 0; i < 2; i++) {
        int stream = one_in(random, 4) ? ON_STREAM : 0;
        append(&current.scripts[i], opcode, root, stream | buffer_flag(random));
    }
}

/* Blocking calls only, so that nothing but a send's mode decides what can reach a receive. */
static void write_blocking_messages(Random *random) {
    current.count = 3;
    for (int i = 0; i < current.count; i++)
        current.scripts[i].rank = i;
    for (int messages = 0; messages < 3; messages++) {
        int receiver = messages != 1 && !one_in(random, 4) ? 0 : below(random, current.count);
        int sender = (receiver + 1 + below(random, current.count - 1)) % current.count;
        int tag = one_in(random, 6) ? OTHER_TAG : 0;
        append(&current.scripts[sender], one_in(random, 8) ? HOST_SSEND : HOST_SEND, receiver, tag);
        tag |= one_in(random, 3) ? ANY_TAG : 0;
        append(&current.scripts[receiver],
               one_in(random, receiver ? 4 : 1) ? HOST_RECV_ANY : HOST_RECV, sender, tag);
    }
}

static void write_messages(Random *random) {
    if (one_in(random, 3)) {
        write_blocking_messages(random);
        return;
    }
    current.count = 2 + below(random, 3);
    for (int i = 0; i < current.count; i++)
        current.scripts[i].rank = i < 2 || (i == 2 && one_in(random, 2)) ? i : below(random, 3);
    for (int pieces = 2 + below(random, 2); pieces > 0; pieces--) {
        int kind = below(random, 8);
        if (kind == 0) {
            append_collective(random);
        } else if (kind == 1) {
            append_access(random);
            Script *script = any_script(random);
            append(script, PICK(random, HOST_PUT, HOST_GET, HOST_READ, HOST_QUIET), 0, 0);
        } else {
            int receiver = one_in(random, 2) ? 0 : below(random, current.count);
            int sender = (receiver + 1 + below(random, current.count - 1)) % current.count;
            append_message(random, &current.scripts[sender], &current.scripts[receiver]);
        }
    }
}

static int any_stream(Random *random) {
    return PICK(random, 0, 1, 1, 1, 2);
}

static void write_streams(Random *random) {
    current.count = 1 + below(random, 2);
    for (int pieces = 2 + below(random, 3); pieces > 0; pieces--) {
        int opcode = below(random, 3) ? HOST_LAUNCH + below(random, HOST_OPCODE_COUNT - HOST_LAUNCH)
                                      : PICK(random, HOST_LAUNCH, HOST_LAUNCH, HOST_LAUNCH_EARLY,
                                             HOST_READ, HOST_WRITE, HOST_TRY_POP, HOST_COMPUTE);
        Script *script = any_script(random);
        int stream = any_stream(random);
        append(script, opcode, stream, below(random, 4));
        if (opcode != HOST_WAIT_VALUE)
            continue;
        script = any_script(random);
        append(script, PICK(random, HOST_WRITE_VALUE, HOST_STORE), 2, 0);
    }
}

/* ---- Two accesses, and between them something that may or may not order them ---- */

static void append_stream_access(Random *random, Script *script, int stream) {
    int opcode = PICK(random, HOST_LAUNCH, HOST_LAUNCH, HOST_LAUNCH, HOST_LAUNCH_EARLY,
                      HOST_LAUNCH_EARLY, HOST_COPY_ASYNC, HOST_FILL_ASYNC, HOST_FILL, HOST_COPY,
                      HOST_GRAPH, HOST_READ, HOST_WRITE);
    append(script, opcode, stream, below(random, 4));
}

static void hand_over_between_streams(Random *random) {
    Script *script = current.scripts;
    int from = any_stream(random);
    int to = any_stream(random);
    current.count = 1;
    append_stream_access(random, script, from);
    switch (below(random, 5)) {
    case 0:
        append(script, HOST_RECORD, from, 0);
        append(script, PICK(random, HOST_STREAM_WAIT, HOST_EVENT_SYNC, HOST_EVENT_QUERY), to, 0);
        break;
    case 1:
        from = one_in(random, 2) ? from : to;
        append(
            script,
            PICK(random, HOST_STREAM_SYNC, HOST_STREAM_QUERY, HOST_STREAM_SPIN, HOST_DEVICE_SYNC),
            from, 0);
        break;
    case 2:
        append(script, PICK(random, HOST_WRITE_VALUE, HOST_LAUNCH, HOST_LAUNCH_EARLY), from,
               RAISES_FLAG);
        append(script, PICK(random, HOST_WAIT_VALUE, HOST_LAUNCH, HOST_WAIT), to, AWAITS_FLAG);
        break;
    case 3:
        append(script, HOST_LAUNCH_HOST, from, 0);
        append(script, PICK(random, HOST_POP, HOST_TRY_POP), 0, 0);
        break;
    default:
        break;
    }
    append_stream_access(random, script, to);
}

static void hand_over_between_threads(Random *random) {
    Script *first = &current.scripts[0];
    Script *second = &current.scripts[1];
    current.count = 2;
    append(first, PICK(random, HOST_READ, HOST_WRITE, HOST_WRITE), 0, 0);
    int kind = below(random, 6);
    if (kind < 2) {
        append_message(random, first, second);
    } else if (kind == 2) {
        append_message(random, second, first);
    } else if (kind == 3) {
        append(second, HOST_JOIN, 0, 0);
    } else {
        append(first, kind == 4 ? HOST_PUSH : HOST_COUNT_LOCKED, 0, 0);
        append(second, kind == 4 ? PICK(random, HOST_POP, HOST_TRY_POP) : HOST_POLL_LOCKED, 0, 0);
    }
    append(second, PICK(random, HOST_READ, HOST_WRITE), 0, 0);
}

static void hand_over_between_ranks(Random *random) {
    Script *owner = &current.scripts[0];
    Script *peer = &current.scripts[1];
    bool meets_all = one_in(random, 6);
    current.count = meets_all ? MOST_SCRIPTS : 2;
    for (int i = 0; i < current.count; i++)
        current.scripts[i].rank = i;
    append(peer, PICK(random, HOST_PUT, HOST_GET), 0, 0);
    if (!meets_all && !one_in(random, 4))
        append(peer, HOST_QUIET, 0, 0);
    for (int i = 0; meets_all && i < current.count; i++)
        append(&current.scripts[i], HOST_BARRIER_ALL, 0, 0);
    if (!meets_all)
        append_collective(random);
    if (one_in(random, 3))
        append(owner, HOST_STREAM_SYNC, 1, 0);
    append(owner, PICK(random, HOST_READ, HOST_WRITE), 0, 0);
}

static void hand_over_a_block(Random *random) {
    current.count = 1;
    for (int i = 2 + below(random, 2); i > 0; i--) {
        int stream = any_stream(random);
        append(current.scripts, HOST_ALLOCATE, stream, below(random, 4));
    }
}

/* ---- Ranks that are declared symmetric, rightly or not, and one that hears from them all ---- */

static void write_fan_in(Random *random) {
    int kind = one_in(random, 3) ? KEEPS_NOTHING : below(random, COLLECT_KINDS);
    int writers = one_in(random, 2) ? 0 : PICK(random, 1 << 1, 1 << 2, 1 << 3);
    current.count = MOST_SCRIPTS;
    append(current.scripts, HOST_COLLECT, writers ? 1 + below(random, 3) : 0, kind);
    for (int rank = 1; rank < current.count; rank++) {
        Script *script = &current.scripts[rank];
        script->rank = rank;
        if (writers >> rank & 1) {
            append(script, HOST_PUT, 0, 0);
            append(script, HOST_QUIET, 0, 0);
        }
        append(script, HOST_CONTRIBUTE, 1 + one_in(random, 12), kind);
    }
}

static void append_rest(Script *script, const Script *from, int first) {
    for (int i = first; i < from->length; i++)
        append(script, from->opcodes[i], from->which[i], from->values[i]);
}

/* The variant has another stream or value, or does nothing. */
static void offer_a_variant(Random *random) {
    Script *script = any_script(random);
    Script old = *script;
    if (old.length == 0 || old.length + 3 > HOST_SCRIPT_LENGTH)
        return;
    int varied = below(random, old.length);
    int first = below(random, 2);
    int opcode = old.opcodes[varied];
    bool keeps_opcode = opcode >= HOST_LAUNCH || opcode == HOST_PUSH || opcode == HOST_WRITE;
    int which = one_in(random, 2) ? old.which[varied] : any_stream(random);
    int value = one_in(random, 2) ? old.values[varied] : below(random, 4);
    script->length = varied;
    append(script, HOST_EITHER, 0, 0);
    for (int i = 0; i < 2; i++)
        if (i == first)
            append(script, opcode, old.which[varied], old.values[varied]);
        else
            append(script, keeps_opcode ? opcode : HOST_NOTHING, which, value);
    Script *branching = any_script(random);
    if (branching != script) {
        append_rest(script, &old, varied + 1);
        old = *branching;
        varied = -1;
        branching->length = 0;
    }
    append(branching, HOST_BRANCH, 0, 0);
    append_rest(branching, &old, varied + 1);
}

ON_AGENT_STACK static void host_main(void) {
    bool has_streams = false;
    for (int i = 0; i < current.count; i++) {
        if (current.scripts[i].rank != ct_rank())
            continue;
        if (!has_streams) {
            ct_stream_create(CT_BLOCKING);
            ct_stream_create(CT_NON_BLOCKING);
            ct_stream_create(CT_NON_BLOCKING);
            ct_event_create();
            ct_event_create();
        }
        has_streams = true;
        ct_submit_spawn(&current.scripts[i].spawn);
    }
}

static void install(Program *interpreter, Random *random, void (*theme)(Random *),
                    int odds_of_waiving) {
    memset(&current, 0, sizeof current);
    theme(random);
    if (theme != write_messages && theme != write_fan_in && one_in(random, 4))
        offer_a_variant(random);
    interpreter->main = host_main;
    interpreter->first_symmetric = 1;
    interpreter->symmetric_count = theme == write_fan_in ? MOST_SCRIPTS - 1 : 0;
    interpreter->fabric = (ct_fabric)below(random, 2);
    interpreter->sends = (ct_sends)PICK(random, CT_EITHER, CT_EITHER, CT_EAGER, CT_RENDEZVOUS);
    interpreter->serial_streams = one_in(random, 6);
    interpreter->multiprocessors = interpreter->warps_per_multiprocessor = one_in(random, 6);
    bool is_waived = current.is_waived = one_in(random, odds_of_waiving);
    for (int i = 0; i < current.count; i++) {
        Script *script = &current.scripts[i];
        script->spawn =
            (ct_launch_request){.kernel = *VECTOR_LAST(&interpreter->kernels),
                                .blocks = 1,
                                .warps = 1,
                                .arguments = {[2].integer = i, [3].integer = is_waived}};
        for (int k = 0; k < script->length; k++)
            script->spawn.arguments[k / HOST_INSTRUCTIONS_PER_ARGUMENT].integer |=
                (int64_t)(script->opcodes[k] | script->which[k] << WHICH_SHIFT |
                          script->values[k] << HOST_VALUE_SHIFT)
                << k % HOST_INSTRUCTIONS_PER_ARGUMENT * HOST_INSTRUCTION_BITS;
    }
}

static void install_threads(Program *interpreter, Random *random) {
    install(interpreter, random, write_threads, 2);
}

static void install_messages(Program *interpreter, Random *random) {
    install(interpreter, random, write_messages, 2);
}

static void install_streams(Program *interpreter, Random *random) {
    install(interpreter, random, write_streams, 2);
}

static void install_fan_in(Program *interpreter, Random *random) {
    install(interpreter, random, write_fan_in, 8);
}

static void install_handover(Program *interpreter, Random *random) {
    static void (*const THEMES[])(Random *) = {hand_over_between_streams, hand_over_between_streams,
                                               hand_over_between_streams, hand_over_between_threads,
                                               hand_over_between_threads, hand_over_between_ranks,
                                               hand_over_a_block};
    install(interpreter, random, THEMES[below(random, COUNT_OF(THEMES))], 8);
}

#define HOST_OPCODE_NAME(name) #name,

static void print(Text *text) {
    static const char *const NAMES[] = {HOST_OPCODES(HOST_OPCODE_NAME)};
    text_append(text, "  the cell is %s\n", current.is_waived ? "waived" : "checked");
    for (int i = 0; i < current.count; i++) {
        const Script *script = &current.scripts[i];
        for (int k = 0; k < script->length; k++)
            text_append(text, "  script %d on rank %d: %s %d %d\n", i, script->rank,
                        NAMES[script->opcodes[k]], script->which[k], script->values[k]);
    }
}

static const Interpreter HOSTS = {"host_interpreter.c", print, true};

const Family host_threads = {"threads", &HOSTS, install_threads};
const Family host_messages = {"messages", &HOSTS, install_messages};
const Family host_streams = {"streams", &HOSTS, install_streams};
const Family fan_ins = {"fan-ins", &HOSTS, install_fan_in};
const Family handovers = {"handovers", &HOSTS, install_handover};
