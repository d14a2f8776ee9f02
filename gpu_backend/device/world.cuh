/*
 * The state of the run, as the device sees it. All accesses here are relaxed, so that keeping the
 * books adds no ordering to the protocol.
 */
#pragma once

#include <ptx.cuh> /* the tests have one for the CPU */

namespace ct_device {

#include "crosstalk_operations.h" /* made by the host from enum Operation */
#include "shared.h"

extern "C" {
__constant__ World ct_world;
}

inline DeviceCounters &counters() {
    return *(DeviceCounters *)ct_world.counters;
}

inline Mailbox &mailbox() {
    return *(Mailbox *)ct_world.mailbox;
}

inline NicCounters &nic_counters(int rank) {
    return ((NicCounters *)ct_world.nics)[rank];
}

inline Post *posts_of(int rank) {
    return (Post *)ct_world.stores[STORE_POSTS] + rank * ct_world.capacities[STORE_POSTS];
}

inline LaunchCounters &launch_counters(int launch) {
    return ((LaunchCounters *)ct_world.stores[STORE_LAUNCHES])[launch];
}

/* Two calls, so that the compiler sees when the slots are in constant memory. */
template <typename Use> auto with_slots(Use use) {
    if (ct_world.map.buffer_count <= NEAR_SLOTS)
        return use(ct_world.near_slots);
    return use((const BufferSlot *)ct_world.slots);
}

__noinline__ Location locate(uint64_t address, uint64_t size) {
    return with_slots(
        [&](const BufferSlot *slots) { return locate(&ct_world.map, slots, address, size); });
}

inline uint64_t peek(const uint64_t &word, int scope = CT_GPU) {
    return ptx::load(&word, CT_RELAXED, scope);
}

inline void poke(uint64_t &word, uint64_t value, int scope = CT_GPU) {
    ptx::store(&word, value, CT_RELAXED, scope);
}

inline bool stopping() {
    return peek(counters().stop);
}

/* The host must learn of it no later than of the kernel's end, so it is told directly. */
inline void stop_run() {
    poke(mailbox().stop, 1, CT_SYS);
    poke(counters().stop, 1);
}

inline void show_progress() {
    ptx::add(&counters().progress, 1, CT_RELAXED, CT_GPU);
}

/* False if the run was stopped first. */
__noinline__ bool spin_for(uint64_t nanoseconds) {
    uint64_t start = ptx::now_ns(), last_beat = start;
    for (uint64_t now = start; now - start < nanoseconds; now = ptx::now_ns()) {
        if (now - last_beat < HEARTBEAT_NS)
            continue;
        if (stopping())
            return false;
        show_progress();
        last_beat = now;
    }
    return true;
}

/* False if the run was stopped. The flag is read first, so the condition failed after the stop. */
template <typename Condition> bool poll_until(Condition holds) {
    for (;;) {
        bool stopped = stopping();
        if (holds())
            return true;
        if (stopped)
            return false;
    }
}

template <typename Unit> void copy_units(uint64_t target, uint64_t source, uint64_t size) {
    for (uint64_t i = 0; i < size / sizeof(Unit); i++) {
        ((volatile Unit *)target)[i] = ((const volatile Unit *)source)[i];
        if (i % 256 == 255)
            show_progress();
    }
}

/* Payloads are a few words, so one lane is enough. */
__noinline__ void copy_payload(uint64_t target, uint64_t source, uint64_t size) {
    if ((target | source | size) % sizeof(uint32_t))
        copy_units<uint8_t>(target, source, size);
    else
        copy_units<uint32_t>(target, source, size);
}

} // namespace ct_device
