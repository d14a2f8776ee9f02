#include "base/memory.h"
#include "base/random.h"
#include "sim/machine/digest.h"
#include "tests/support/test.h"

enum { SLOTS = 2, EPOCHS = 3, VIEWS = 2, TICKS = 4, SCENES = 20000 };

typedef struct Scene {
    Epoch epochs[EPOCHS];
    View views[VIEWS];
} Scene;

static Scene random_scene(Heap *heap, Random *random) {
    Scene scene = {0};
    for (int i = 0; i < EPOCHS; i++)
        scene.epochs[i] = (Epoch){1 + (uint32_t)random_below(random, SLOTS),
                                  1 + (uint32_t)random_below(random, TICKS)};
    for (int i = 0; i < VIEWS; i++) {
        uint32_t own = (uint32_t)random_below(random, SLOTS + 1);
        scene.views[i].own = (Epoch){own, own ? 1 + (uint32_t)random_below(random, TICKS) : 0};
        for (uint32_t slot = 1; slot <= SLOTS; slot++)
            if (slot != own)
                view_join(heap, &scene.views[i],
                          &(View){.own = {slot, 1 + (uint32_t)random_below(random, TICKS)}});
    }
    return scene;
}

/* Whose each epoch is, and which views cover it. */
static Key meaning_of(const Scene *scene) {
    uint32_t facts[EPOCHS][VIEWS + 1];
    for (int i = 0; i < EPOCHS; i++) {
        facts[i][VIEWS] = scene->epochs[i].slot;
        for (int k = 0; k < VIEWS; k++)
            facts[i][k] = view_covers(&scene->views[k], scene->epochs[i]);
    }
    return key_of_bytes(facts, sizeof facts);
}

static Key digest_of(Digest *digest, const Scene *scene) {
    digest_begin(digest, SLOTS);
    for (int i = 0; i < EPOCHS; i++)
        digest_epoch(digest, scene->epochs[i]);
    for (int i = 0; i < VIEWS; i++)
        digest_view(digest, &scene->views[i]);
    return digest_end(digest);
}

/* Whether `from` has always come with the same `to`. */
static bool determines(Map *seen, Key from, Key to) {
    bool is_new = false;
    uint64_t *earlier = map_insert(seen, from, &is_new);
    if (is_new)
        *earlier = to.low;
    return *earlier == to.low;
}

TEST(a_digest_sees_exactly_who_is_ordered_after_what) {
    Heap *heap = heap_create();
    Digest *digest = digest_create();
    Random random = {1};
    Map by_meaning = {0};
    Map by_digest = {0};
    int disagreements = 0;
    for (int i = 0; i < SCENES; i++) {
        Scene scene = random_scene(heap, &random);
        Key meaning = meaning_of(&scene);
        Key key = digest_of(digest, &scene);
        disagreements += !determines(&by_meaning, meaning, key);
        disagreements += !determines(&by_digest, key, meaning);
    }
    CU_ASSERT_EQUAL(disagreements, 0);
    CU_ASSERT(by_meaning.count > 100 && by_meaning.count < SCENES / 10);
    map_free(&by_meaning);
    map_free(&by_digest);
    digest_free(digest);
    heap_destroy(heap);
}

/* Braces hold a set, and a semicolon ends a member. */
static Key digest_of_text(const char *text) {
    Digest *digest = digest_create();
    digest_begin(digest, 0);
    for (; *text; text++) {
        if (*text == '{')
            digest_begin_set(digest);
        else if (*text == '}')
            digest_end_set(digest);
        else if (*text == ';')
            digest_end_member(digest);
        else
            DIGEST_NUMBERS(digest, *text);
    }
    Key key = digest_end(digest);
    digest_free(digest);
    return key;
}

TEST(only_the_order_of_a_sets_members_does_not_count) {
    CU_ASSERT(key_equal(digest_of_text("a{b{c;d;}e;f;}g"), digest_of_text("a{f;;b{d;c;}e;}g")));
    const char *distinct[] = {"a{b{c;d;}e;f;}g",
                              "x{b{c;d;}e;f;}g",
                              "a{x{c;d;}e;f;}g",
                              "a{b{x;d;}e;f;}g",
                              "a{b{c;d;}x;f;}g",
                              "a{b{c;d;}e;x;}g",
                              "a{b{c;d;}e;f;}x",
                              "a{b{c;}e;d;f;}g",
                              "a{b{cd;}e;f;}g",
                              "a{b{c;d;};f;}g",
                              "a{b{}e;f;}g",
                              "a{b{};f;}g",
                              "a{{c;d;};f;}g",
                              "a{{};f;}g",
                              "a{f;}g",
                              "a{f;f;}g",
                              "a{}g",
                              "ag"};
    for (size_t i = 0; i < COUNT_OF(distinct); i++)
        for (size_t k = 0; k < i; k++)
            CU_ASSERT(!key_equal(digest_of_text(distinct[i]), digest_of_text(distinct[k])));
}
