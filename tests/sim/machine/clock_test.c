#include "base/random.h"
#include "sim/machine/clock.h"
#include "tests/support/test.h"

enum { AGENTS = 3 * CHUNK_SLOTS, MAILBOXES = 8 };

typedef struct Twin {
    View view;
    uint32_t ticks[AGENTS + 1];
} Twin;

static void join_both(Heap *heap, Twin *into, const Twin *from) {
    view_join(heap, &into->view, &from->view);
    for (int slot = 0; slot <= AGENTS; slot++)
        into->ticks[slot] =
            from->ticks[slot] > into->ticks[slot] ? from->ticks[slot] : into->ticks[slot];
}

static bool is_consistent(const Twin *twin) {
    for (uint32_t slot = 1; slot <= AGENTS; slot++)
        if (view_tick(&twin->view, slot) != twin->ticks[slot])
            return false;
    return true;
}

TEST(shared_clocks_agree_with_plain_arrays) {
    static Twin agents[AGENTS + 1];
    static Twin mailboxes[MAILBOXES];
    Heap *heap = heap_create();
    Random random = {7};
    for (int i = 0; i < 5000; i++) {
        uint32_t slot = 1 + (uint32_t)random_below(&random, AGENTS);
        Twin *agent = &agents[slot];
        Twin *mailbox = &mailboxes[random_below(&random, MAILBOXES)];
        agent->view.own = (Epoch){slot, ++agent->ticks[slot]};
        uint64_t action = random_below(&random, 4);
        if (action == 0) {
            view_assign(heap, &mailbox->view, &agent->view);
            memcpy(mailbox->ticks, agent->ticks, sizeof agent->ticks);
        } else if (action == 1 && !mailbox->view.own.slot) {
            join_both(heap, mailbox, agent);
        } else {
            join_both(heap, agent, mailbox);
        }
        CU_ASSERT(is_consistent(agent) && is_consistent(mailbox));
    }
    for (int slot = 1; slot <= AGENTS; slot++)
        CU_ASSERT(is_consistent(&agents[slot]));
    heap_destroy(heap);
}
