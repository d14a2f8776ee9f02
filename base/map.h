/* A hash map from 128-bit keys to 64-bit values. A zeroed Map is empty. Nothing is ever removed. */
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include "base/random.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Key {
    uint64_t high, low;
} Key;

typedef struct Map {
    struct MapSlot *slots;
    bool *used;
    size_t count, capacity;
} Map;

static inline bool key_equal(Key left, Key right) {
    return left.high == right.high && left.low == right.low;
}

/* Sums stand for sets: the order of the terms does not show. */
static inline Key key_add(Key left, Key right) {
    return (Key){left.high + right.high, left.low + right.low};
}

static inline Key key_of_word(uint64_t word) {
    return (Key){mix_bits(word + 0x9e3779b97f4a7c15U), mix_bits(~word * 0xd1342543de82ef95U)};
}

Key key_of_bytes(const void *bytes, size_t size);

/* Null when absent. Pointers to values last until the next insertion. */
uint64_t *map_find(const Map *map, Key key);
/* The key's value, which starts as 0. `added`, unless null, says whether the key was new. */
uint64_t *map_insert(Map *map, Key key, bool *added);
void map_free(Map *map);

#endif
