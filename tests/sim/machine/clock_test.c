#include "base/random.h"
#include "sim/machine/clock.h"
#include "sim/machine/digest.h"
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

/* Two accesses by slot 1, and a view that knows slot 1 up to `cut`. */
typedef struct Scene {
    uint32_t first, second, cut;
} Scene;

static Key key_of_scene(Digest *digest, const Scene *scene) {
    digest_begin(digest, 1);
    digest_epoch(digest, (Epoch){1, scene->first});
    digest_epoch(digest, (Epoch){1, scene->second});
    digest_view(digest, &(View){.own = {1, scene->cut}});
    return digest_end(digest);
}

static bool look_alike(Scene left, Scene right) {
    Digest *digest = digest_create();
    Key one = key_of_scene(digest, &left);
    Key other = key_of_scene(digest, &right);
    digest_free(digest);
    return key_equal(one, other);
}

TEST(a_digest_sees_who_is_ordered_after_what_but_not_the_ticks) {
    CU_ASSERT(look_alike((Scene){1, 5, 3}, (Scene){10, 70, 10}));
    CU_ASSERT(look_alike((Scene){1, 2, 9}, (Scene){2, 1, 9}));
    CU_ASSERT(!look_alike((Scene){1, 5, 3}, (Scene){5, 1, 3}));
    CU_ASSERT(!look_alike((Scene){1, 5, 3}, (Scene){1, 5, 5}));
    CU_ASSERT(!look_alike((Scene){4, 5, 3}, (Scene){4, 5, 5}));
}
