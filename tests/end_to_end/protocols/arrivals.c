/* A search that branches a lot, and whose one flaw needs the workers to arrive in reverse. */
#include <crosstalk/protocol.h>

CT_PROTOCOL("a server that notices one order of arrival", .sends = CT_EAGER);
CT_PARAM(ranks, 10, 2, 64, "the server and its workers");
CT_CHOICE(variant, "what that order leads to", safe, assertion, deadlock, race, output, ranking);

CT_BUFFER(word, int[1], .space = CT_PINNED);

static bool receives_from(int expected) {
    return ct_source_of(ct_recv(NULL, 0, CT_ANY_SOURCE, 0, CT_WORLD)) == expected;
}

CT_HOST_FUNCTION(scribble) {
    *word = 1;
}

static void misbehave(void) {
    ct_assert(variant != assertion, "the workers came in reverse");
    if (variant == deadlock)
        receives_from(1);
    if (variant == race) {
        ct_spawn(scribble);
        *word = 2;
    }
}

CT_MAIN() {
    if (ct_rank() > 0) {
        ct_send(NULL, 0, 0, 0, CT_WORLD);
        return;
    }
    int in_reverse = 0;
    for (int expected = ranks - 1; expected > 0; expected--)
        in_reverse += receives_from(expected);
    if (in_reverse == ranks - 1)
        misbehave();
    if (variant == output || variant == ranking)
        ct_output("in_reverse", 0, variant == ranking ? in_reverse : in_reverse == ranks - 1);
}
