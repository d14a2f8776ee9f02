/*
 * The twin of ps_sync_merge.pml. Every worker pushes an integer, waits for the reply and pulls the
 * stored value. The server merges the pushes as they come, applies them and replies to all. Sends
 * are buffered, as that model's channels are.
 */
#include <crosstalk/protocol.h>

CT_PARAM(ranks, 4, 2, 1024, "the server and its workers");
CT_PARAM(rounds, 3, 1, 100, "pushes of each worker");
CT_CHOICE(variant, "arrival replies in order of arrival; broken replies before it applies", safe,
          arrival, broken);
CT_CHOICE(payloads, "whether the workers push the same value", distinct, identical);
CT_PARAM(symmetric, 0, 0, 1, "declare the workers interchangeable");

enum { SERVER, FIRST_WORKER, WORKERS = ranks - 1 };
enum { PUSH, REPLY };

CT_PROTOCOL("the parameter server, step for step as SPIN's model has it", .sends = CT_EAGER,
            .symmetric = {FIRST_WORKER, symmetric ? WORKERS : 0});

CT_BUFFER(stored, int[1], .space = CT_HOST);

static int value_of(int worker, int round) {
    return round + (payloads == identical ? 1 : worker);
}

/* The sum of value_of over all workers, and the rounds up to this one. */
static int expected_after(int round) {
    return (round + 1) * WORKERS * (round + 1 + (payloads == identical ? 1 : WORKERS)) / 2;
}

static void work(void) {
    for (int round = 0; round < rounds; round++) {
        int value = value_of(ct_rank(), round);
        ct_send(&value, sizeof value, SERVER, PUSH, CT_WORLD);
        ct_recv(NULL, 0, SERVER, REPLY, CT_WORLD);
        ct_get(&value, stored, sizeof value, SERVER);
        ct_assert(value == expected_after(round), "the pull has every push");
    }
}

/* Its locals end with it, so states do not differ by who came last. */
static int take_push(int *requester) {
    int value = 0;
    *requester = ct_source_of(ct_recv(&value, sizeof value, CT_ANY_SOURCE, PUSH, CT_WORLD));
    if (variant != arrival)
        *requester = 0;
    return value;
}

static void serve_round(void) {
    int requesters[WORKERS] = {0};
    int merged = 0;
    for (int held = 0; held < WORKERS; held++)
        merged += take_push(&requesters[held]);
    if (variant != broken)
        *stored += merged;
    for (int held = 0; held < WORKERS; held++)
        ct_send(NULL, 0, variant == arrival ? requesters[held] : FIRST_WORKER + held, REPLY,
                CT_WORLD);
    if (variant == broken)
        *stored += merged;
}

CT_MAIN() {
    if (ct_rank() != SERVER)
        work();
    for (int round = 0; ct_rank() == SERVER && round < rounds; round++)
        serve_round();
}
