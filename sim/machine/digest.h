/*
 * Hashes data that holds epochs and views, so that only who is ordered after what counts, not the
 * ticks. Epochs that no view tells apart become equal, and so do views that no epoch tells apart.
 * That is known only once all the data is in, so until then they leave gaps on a tape of words.
 */
#ifndef SIM_MACHINE_DIGEST_H
#define SIM_MACHINE_DIGEST_H

#include "base/map.h"
#include "base/vector.h"
#include "sim/machine/clock.h"

typedef struct Digest {
    VECTOR(uint64_t) tape;
    struct DigestNotes *notes;
} Digest;

Digest *digest_create(void);
void digest_free(Digest *digest);

/* Slots are numbered from 1 to `slots`. The clocks that are fed must last until the end. */
void digest_begin(Digest *digest, uint32_t slots);
Key digest_end(Digest *digest);

static inline void digest_numbers(Digest *digest, const int64_t *numbers, size_t count) {
    while (digest->tape.count + count > digest->tape.capacity)
        digest->tape.items =
            vector_grow(digest->tape.items, &digest->tape.capacity, sizeof(uint64_t));
    uint64_t *words = &digest->tape.items[digest->tape.count];
    digest->tape.count += count;
    for (size_t i = 0; i < count; i++)
        words[i] = (uint64_t)numbers[i];
}

#define DIGEST_NUMBERS(digest, ...)                        \
    digest_numbers(digest, (const int64_t[]){__VA_ARGS__}, \
                   sizeof((const int64_t[]){__VA_ARGS__}) / sizeof(int64_t))

static inline void digest_key(Digest *digest, Key key) {
    DIGEST_NUMBERS(digest, (int64_t)key.high, (int64_t)key.low);
}

void digest_bytes(Digest *digest, const void *bytes, size_t size);
void digest_epoch(Digest *digest, Epoch epoch);
void digest_filled_view(Digest *digest, const View *view);

static inline void digest_view(Digest *digest, const View *view) {
    DIGEST_NUMBERS(digest, view_is_empty(view));
    if (!view_is_empty(view))
        digest_filled_view(digest, view);
}

/* A set: the order of its members does not count, nor does an empty member. Sets nest. */
void digest_begin_set(Digest *digest);
void digest_end_member(Digest *digest);
void digest_end_set(Digest *digest);

#endif
