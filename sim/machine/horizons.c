#include "sim/machine/horizons.h"

uint32_t horizon_for(const Horizons *horizons, int64_t topic, const View *view) {
    uint32_t furthest = 0;
    for (uint32_t i = 0; i < horizons->count; i++) {
        const Horizon *horizon = &horizons->items[i];
        if (horizon->topic == topic && horizon->position > furthest &&
            view_covers(view, horizon->epoch))
            furthest = horizon->position;
    }
    return furthest;
}

void horizon_set(Heap *heap, Horizons *horizons, Horizon horizon) {
    for (uint32_t i = 0; i < horizons->count; i++) {
        Horizon *old = &horizons->items[i];
        if (old->topic == horizon.topic && old->epoch.slot == horizon.epoch.slot) {
            *old = horizon;
            return;
        }
    }
    LIST_PUSH(heap, horizons, horizon);
}
