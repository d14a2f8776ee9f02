/*
 * In a timed run, the further warps of a NIC's block copy the bytes that a post stands for. They go
 * from one half of the NIC's ballast to the other, so nothing depends on what they hold.
 */
#pragma once

#include "world.cuh"

namespace ct_device {

enum { LOADS_IN_FLIGHT = 8, HALF_BALLAST_WORDS = NIC_BALLAST_BYTES / 2 / sizeof(uint64_t) };

/* Set before the first of two barriers. 0 sends the crew home. */
__shared__ uint32_t words_to_haul;

inline void haul_share(volatile uint64_t *ballast, uint32_t member, uint32_t words) {
    for (uint32_t first = member; first < words; first += LOADS_IN_FLIGHT * CREW_THREADS) {
        uint64_t loaded[LOADS_IN_FLIGHT];
        for (uint32_t i = 0; i < LOADS_IN_FLIGHT; i++)
            loaded[i] = first + i * CREW_THREADS < words ? ballast[first + i * CREW_THREADS] : 0;
        for (uint32_t i = 0; i < LOADS_IN_FLIGHT; i++)
            if (first + i * CREW_THREADS < words)
                ballast[HALF_BALLAST_WORDS + first + i * CREW_THREADS] = loaded[i];
    }
}

__noinline__ void run_crew(uint64_t nic) {
    for (;;) {
        ptx::block_barrier();
        uint32_t words = *(volatile uint32_t *)&words_to_haul;
        if (!words)
            return;
        haul_share((volatile uint64_t *)(ct_world.nic_ballast + nic * NIC_BALLAST_BYTES),
                   threadIdx.x - WARP_LANES, words);
        ptx::block_barrier();
    }
}

inline void call_crew(uint32_t words) {
    *(volatile uint32_t *)&words_to_haul = words;
    ptx::block_barrier();
}

inline uint64_t bytes_beyond(uint64_t address, uint64_t size) {
    auto declared = [&](const BufferSlot *slots) {
        return declared_size(&ct_world.map, slots, address, size);
    };
    return size ? with_slots(declared) - size : 0;
}

/* A blocking get lands in staging memory, which stands for nothing. */
__noinline__ void haul_for(const Post &post, uint64_t word_size) {
    bool is_staged =
        post.target - ct_world.stores[STORE_STAGING] < ct_world.capacities[STORE_STAGING] ||
        post.target - ct_world.stores[STORE_TRANSIT] < ct_world.capacities[STORE_TRANSIT];
    uint64_t bytes = bytes_beyond(is_staged ? post.source : post.target, post.size) +
                     bytes_beyond(post.word, post.word ? word_size : 0);
    for (uint64_t left = bytes / sizeof(uint64_t); left;) {
        uint32_t words = left < HALF_BALLAST_WORDS ? left : HALF_BALLAST_WORDS;
        call_crew(words);
        show_progress();
        left = stopping() ? 0 : left - words;
        ptx::block_barrier();
    }
}

} // namespace ct_device
