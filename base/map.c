#include "base/map.h"

#include "base/memory.h"

#include <stdlib.h>
#define XXH_INLINE_ALL /* most inputs are a few dozen words, for which the call itself counts */
#include <xxhash.h>

struct MapSlot {
    Key key;
    uint64_t value;
};

Key key_of_bytes(const void *bytes, size_t size) {
    XXH128_hash_t hash = XXH3_128bits(bytes, size);
    return (Key){hash.high64, hash.low64};
}

static size_t probe(const Map *map, Key key) {
    size_t index = mix_bits(key.low ^ mix_bits(key.high)) & (map->capacity - 1);
    while (map->used[index] && !key_equal(map->slots[index].key, key))
        index = (index + 1) & (map->capacity - 1);
    return index;
}

static void grow(Map *map) {
    Map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : 16;
    map->slots = allocate(map->capacity, sizeof *map->slots);
    map->used = allocate(map->capacity, sizeof *map->used);
    for (size_t i = 0; i < old.capacity; i++) {
        if (!old.used[i])
            continue;
        size_t index = probe(map, old.slots[i].key);
        map->slots[index] = old.slots[i];
        map->used[index] = true;
    }
    map_free(&old);
}

uint64_t *map_find(const Map *map, Key key) {
    if (!map->count)
        return NULL;
    size_t index = probe(map, key);
    return map->used[index] ? &map->slots[index].value : NULL;
}

uint64_t *map_insert(Map *map, Key key, bool *added) {
    if (4 * (map->count + 1) > 3 * map->capacity)
        grow(map);
    size_t index = probe(map, key);
    if (added)
        *added = !map->used[index];
    if (!map->used[index]) {
        map->used[index] = true;
        map->slots[index] = (struct MapSlot){.key = key};
        map->count++;
    }
    return &map->slots[index].value;
}

void map_free(Map *map) {
    free(map->slots);
    free(map->used);
    *map = (Map){0};
}
