/*
 * The twin of finish_counter.pml: a double-buffered all-to-all, in which a counter per destination
 * holds back the flag until the data is posted and the other buffer set is clean.
 */
#include <crosstalk/protocol.h>

CT_PROTOCOL("the finish counter, step for step as SPIN's model has it", .fabric = CT_ORDERED);
CT_PARAM(ranks, 2, 1, 1024, "number of ranks");
CT_PARAM(rounds, 3, 1, 100, "kernels that each rank runs");
CT_CHOICE(variant, "broken counts before it cleans", safe, broken);

CT_BUFFER(flag, int[2][ranks]); /* [set][source] */
CT_BUFFER(data, int[2][ranks]); /* [set][source], holds the round plus 1 */
CT_BUFFER(counter, int[ranks]); /* [destination] */

enum { TAG = 1 };
enum { CLEANER, SENDER, NOTIFIER, RECEIVER, ROLES };

static void count_all(void) {
    for (int peer = 0; peer < ranks; peer++)
        ct_add(&counter[peer], TAG, CT_RELEASE, CT_GPU);
}

static void clean(int other_set) {
    if (variant == broken)
        count_all();
    for (int source = 0; source < ranks; source++)
        flag[other_set][source] = 0;
    if (variant == safe)
        count_all();
}

static void send(int set, int payload) {
    for (int peer = 0; peer < ranks; peer++) {
        ct_put(&data[set][ct_rank()], &payload, sizeof payload, peer);
        ct_add(&counter[peer], TAG, CT_RELEASE, CT_GPU);
    }
}

static void notify(int set) {
    for (int peer = 0; peer < ranks; peer++) {
        ct_wait(&counter[peer], CT_EQ, 2 * TAG, CT_ACQUIRE, CT_GPU);
        ct_signal(&flag[set][ct_rank()], CT_SIGNAL_SET, 1, peer);
        counter[peer] = 0;
    }
}

static void receive(int set, int payload) {
    for (int source = 0; source < ranks; source++) {
        ct_wait(&flag[set][source], CT_NE, 0, CT_ACQUIRE, CT_SYS);
        ct_assert(data[set][source] == payload, "the data is this round's");
    }
}

CT_KERNEL(exchange, int round) {
    int set = round % 2;
    if (ct_block() == CLEANER)
        clean(1 - set);
    else if (ct_block() == SENDER)
        send(set, round + 1);
    else if (ct_block() == NOTIFIER)
        notify(set);
    else
        receive(set, round + 1);
}

CT_MAIN() {
    for (int round = 0; round < rounds; round++)
        ct_launch(exchange, ROLES, 1, CT_DEFAULT_STREAM, round);
}
