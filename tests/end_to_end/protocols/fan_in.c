/*
 * Four workers are declared symmetric. The flaws from `remembers` on need workers 2 and 4 to arrive
 * first, which no rotation of 1, 2, 3, 4 has.
 */
#include <crosstalk/protocol.h>

CT_PARAM(ranks, 5, 5, 200, "the server and its workers");
CT_CHOICE(variant, "how the symmetry is false", safe, waiting_sends, payloads, late_payload,
          chosen_payloads, quorum, remembers, records, footprint, knowledge);
CT_PROTOCOL("a fan-in", .sends = variant == waiting_sends ? CT_RENDEZVOUS : CT_EAGER,
            .symmetric = {1, ranks - 1});

CT_BUFFER(parities, int[2], .space = CT_HOST, .uninitialized = variant == footprint);
CT_BUFFER(gift, int[1], .space = CT_HOST);

enum { SERVER, ROUNDS = 2 };
enum { PUSH, NEWS, REPLY };

static void push(int round) {
    int value = variant == payloads || (variant == late_payload && round == 1 && ct_rank() == 3)
                    ? ct_rank()
                    : 0;
    if (variant == chosen_payloads)
        value = ct_choose(2);
    ct_send(&value, sizeof value, SERVER, PUSH, CT_WORLD);
}

/* Worker 1 writes the gift, and tells worker 3. */
static void give(void) {
    int one = 1;
    if (ct_rank() == 1) {
        ct_put(gift, &one, sizeof one, SERVER);
        ct_quiet();
        ct_send(NULL, 0, 3, NEWS, CT_WORLD);
    }
    if (ct_rank() == 3)
        ct_recv(NULL, 0, 1, NEWS, CT_WORLD);
}

static void work(void) {
    if (variant == knowledge)
        give();
    for (int round = 0; round < ROUNDS; round++) {
        push(round);
        ct_recv(NULL, 0, SERVER, REPLY, CT_WORLD);
    }
}

static int take_push(int from) {
    int value = 0;
    return ct_source_of(ct_recv(&value, sizeof value, from, PUSH, CT_WORLD));
}

/* Returns whether the sender was odd, if this variant remembers that. */
static int take_early_push(void) {
    int is_odd = take_push(CT_ANY_SOURCE) % 2;
    if (variant == footprint)
        parities[is_odd] = 0;
    if (variant == records)
        parities[1] += is_odd;
    return is_odd && variant == remembers;
}

static void serve_round(void) {
    int odd = 0;
    for (int held = 0; held < 2; held++)
        odd += take_early_push();
    ct_assert(variant != knowledge || *gift, "the gift has come");
    for (int held = 2; held < ranks - 1; held++)
        take_push(variant == quorum && held == 2 ? 1 : CT_ANY_SOURCE);
    ct_assert(variant != remembers || odd, "an odd worker came early");
    ct_assert(variant != records || parities[1], "an odd worker came early");
    ct_assert(variant != footprint || parities[1] == 0, "nothing else is written there");
    for (int worker = 1; worker < ranks; worker++)
        ct_send(NULL, 0, worker, REPLY, CT_WORLD);
}

CT_MAIN() {
    if (ct_rank() != SERVER)
        work();
    for (int round = 0; ct_rank() == SERVER && round < ROUNDS; round++)
        serve_round();
}
