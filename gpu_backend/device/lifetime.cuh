/* How a warp starts and ends: the gate of .multiprocessors, and the flags of an early launch. */
#pragma once

#include "posts.cuh"

namespace ct_device {

inline Notices &notices() {
    return mailbox().notices[this_block.channel];
}

/* Tries `tries` multiprocessors, from the one that `bits` picks on. */
inline bool take_seat(uint64_t bits, uint64_t tries) {
    uint64_t count = ct_world.multiprocessors, most = ct_world.warps_per_multiprocessor;
    for (uint64_t i = 0; i < tries; i++) {
        uint64_t *seat =
            (uint64_t *)ct_world.resident_warps + ct_rank() * count + (bits % count + i) % count;
        for (uint64_t warps = peek(*seat); warps + ct_warps() <= most; warps = peek(*seat))
            if (ptx::compare_exchange(seat, warps, warps + ct_warps(), CT_RELAXED, CT_GPU) ==
                warps) {
                this_block.seat = seat;
                return true;
            }
    }
    return false;
}

/* The block is resident all along. It only holds still until the modelled GPU has room. */
__noinline__ void pass_gate(uint64_t key, Site site) {
    const Cue *cue = own_cue(STEP_SEAT);
    if (cue && cue->is_pinned)
        await_cue(cue);
    else
        hold(cue);
    uint64_t attempt = 0;
    bool seated = poll_until([&] {
        if (cue && cue->is_pinned && is_steered())
            return take_seat(cue->choice, 1);
        spin_for(contest_delay(&ct_world.delays, key, attempt));
        return take_seat(scramble(key, attempt++), ct_world.multiprocessors);
    });
    if (seated)
        return mark(cue, MARK_PAST);
    CallRecord start = call_at(site, OP_START);
    give_up(start, CALL_BLOCKED);
}

inline void start_block(const KernelLaunch &launch, Site site) {
    this_block.rank = launch.rank;
    this_block.launch = launch.number;
    this_block.channel = launch.channel;
    this_block.live_warps = ct_warps();
    this_block.has_triggered = 0;
    this_block.seat = nullptr;
    this_block.first_broken_barrier = UINT32_MAX;
    for (uint64_t space = 0; space < SPACE_COUNT; space++)
        this_block.stretches[space] = stretch_of(&ct_world.map, space, launch.rank);
    bind_buffers();
    if (ct_world.multiprocessors)
        pass_gate(~self().key, site);
}

/* Returns on one lane of each warp. */
inline void start_agent(const KernelLaunch &launch, Site site) {
    if (launch.rank < 0 || threadIdx.x % WARP_LANES)
        ptx::exit_thread();
    uint64_t warps = ct_blocks() * ct_warps(), index = ct_block() * ct_warps() + ct_warp();
    self() = Agent{scramble(launch.key, index),
                   is_straggler(&ct_world.delays, launch.rank, launch.key, index, warps)};
    self().name = member_name(launch.name, ct_block(), ct_warp());
    if (threadIdx.x == 0)
        start_block(launch, site);
    ptx::block_barrier();
    if (stopping())
        abandon();
    CallRecord start = call_at(site, OP_START);
    stamp(start);
    record(start, CALL_DONE);
    show_progress();
    pause(start, UINT64_MAX);
    hold(own_cue(STEP_CODE));
}

inline void trigger_block() {
    if (atomicExch(&this_block.has_triggered, 1))
        return;
    uint64_t *blocks = &launch_counters(this_block.launch).triggered_blocks;
    if (ptx::fetch_add(blocks, 1, CT_RELAXED, CT_GPU) + 1 == ct_blocks())
        poke(notices().triggered, 1, CT_SYS);
}

/* In place of the driver's word that the kernel has ended, so it comes after every warp's writes.
 */
inline void tell_of_end() {
    ptx::fence(CT_ACQ_REL, CT_BLOCK);
    uint64_t *blocks = &launch_counters(this_block.launch).ended_blocks;
    if (ptx::fetch_add(blocks, 1, CT_ACQ_REL, CT_GPU) + 1 == ct_blocks())
        ptx::store(&notices().drained, 1, CT_RELEASE, CT_SYS);
}

inline void end_block() {
    trigger_block();
    if (this_block.seat)
        ptx::add(this_block.seat, -(uint64_t)ct_warps(), CT_RELAXED, CT_GPU);
    if (ct_world.delays.is_timed)
        tell_of_end();
}

__noinline__ void end_agent() {
    steer_into_call(OP_EXIT);
    poll_until(bulk_copies_are_done);
    CallRecord end = call_at(Site{}, OP_EXIT);
    stamp(end);
    record(end, stopping() ? CALL_LATE_EXIT : CALL_DONE);
    show_progress();
    if (ct_world.delays.is_timed)
        ptx::fence(CT_ACQ_REL, CT_BLOCK);
    if (atomicSub(&this_block.live_warps, 1) == 1)
        end_block();
}

__noinline__ void trigger_launch(Site site) {
    simple_call(site, OP_TRIGGER_LAUNCH, [](CallRecord &) { trigger_block(); });
}

__noinline__ void wait_for_predecessor(Site site) {
    simple_call(site, OP_WAIT_FOR_PREDECESSOR, [](CallRecord &call) {
        block_until(call,
                    [] { return ptx::load(&notices().predecessor_ended, CT_ACQUIRE, CT_SYS); });
    });
}

} // namespace ct_device
