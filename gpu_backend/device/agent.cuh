/*
 * A warp agent's state and the frame of each of its calls: delay, look at the stop flag, act,
 * record, delay. The device refuses only the calls that it cannot carry out safely. The host checks
 * every record afterwards, and finds the words for what was wrong.
 */
#pragma once

#include "steering.cuh"

namespace ct_device {

struct Site {
    const char *file, *function;
    int line;
};

struct Agent {
    uint64_t key; /* seeds its delays and choices */
    bool straggles;
    uint64_t last_address;
    int64_t last_result;
    bool was_idle;
    uint32_t calls, block_barriers, grid_barriers;
    int32_t queue;
    uint64_t bulk_end; /* just past its last bulk copy in the rank's posts */
    uint64_t name;
    const Cue *cue; /* of its current call */
};

struct Block {
    int32_t rank, launch, channel;
    uint32_t live_warps, has_triggered;
    uint64_t *seat;                  /* its multiprocessor's count of warps, if those are limited */
    uint32_t first_broken_barrier;   /* the first one that a warp gave up before reaching */
    uint64_t stretches[SPACE_COUNT]; /* its rank's; working one out takes two divisions */
    Agent agents[32];
};

__shared__ Block this_block;

/* Written by the host, which knows the buffers' names. */
void bind_buffers();

template <typename Type> struct Array;
template <typename Type, size_t count> struct Array<Type[count]> { using Element = Type; };

template <typename Type> void ct_bind(Type *&name, int buffer) {
    name = (Type *)with_slots([&](const BufferSlot *slots) {
        return this_block.stretches[slots[buffer].space] + slots[buffer].offset;
    });
}

template <typename Type> Type unpack(void (*)(Type), KernelArgument argument) {
    return (Type)argument.integer;
}

inline float unpack(void (*)(float), KernelArgument argument) {
    return (float)argument.real;
}

inline double unpack(void (*)(double), KernelArgument argument) {
    return argument.real;
}

inline Agent &self() {
    return this_block.agents[ct_warp()];
}

/* The hardware lets the block's barrier pass without a warp that has ended, so the others are told.
 */
__noinline__ void abandon() {
    atomicMin(&this_block.first_broken_barrier, self().block_barriers);
    ptx::fence(CT_SEQ_CST, CT_BLOCK);
    ptx::exit_thread();
}

/* The first of `count` entries of a store. Does not return if the store is full. */
__noinline__ uint64_t reserve(Store store, uint64_t &used, uint64_t count) {
    uint64_t first = ptx::fetch_add(&used, count, CT_RELAXED, CT_GPU);
    if (first + count > ct_world.capacities[store]) {
        poke(mailbox().full[store], 1, CT_SYS);
        stop_run();
        abandon();
    }
    return first;
}

inline CallRecord call_at(Site site, int op) {
    CallRecord call = {};
    call.op = op;
    call.file = (uint64_t)site.file;
    call.function = (uint64_t)site.function;
    call.line = site.line;
    return call;
}

inline void stamp(CallRecord &call) {
    call.time_ns = ptx::now_ns();
}

__noinline__ void record(CallRecord &call, CallState state) {
    call.state = state;
    call.rank = this_block.rank;
    call.launch = this_block.launch;
    call.block = ct_block();
    call.warp = ct_warp();
    call.call = self().calls;
    uint64_t index = reserve(STORE_RECORDS, counters().records, 1);
    ((CallRecord *)ct_world.stores[STORE_RECORDS])[index] = call;
}

/* Neither of these returns. */
__noinline__ void give_up(CallRecord &call, CallState state) {
    stamp(call);
    record(call, state);
    abandon();
}

inline void refuse(CallRecord &call, CallState state = CALL_REFUSED) {
    stop_run();
    give_up(call, state);
}

/* A delay counts as progress, so a stuck loop of polls must have none. */
inline void pause(const CallRecord &call, uint64_t point) {
    if (self().was_idle)
        return;
    if (uint64_t delay = delay_at(&ct_world.delays, self().key, self().straggles, call.line, point))
        spin_for(delay);
}

inline const Cue *own_cue(StepKind kind) {
    return cue_for(self().name, self().calls, kind);
}

inline void steer_into_call(int op) {
    if (ct_world.cues.slot_count)
        self().cue = reach_call(self().name, self().calls, op);
}

/* False if the run has been stopped. */
__noinline__ bool try_begin(CallRecord &call) {
    steer_into_call(call.op);
    pause(call, 2 * (uint64_t)self().calls);
    if (stopping())
        return false;
    stamp(call);
    return true;
}

inline void begin(CallRecord &call) {
    if (!try_begin(call))
        give_up(call, CALL_INTERRUPTED);
}

__noinline__ int64_t finish(CallRecord &call) {
    Agent &agent = self();
    record(call, CALL_DONE);
    mark(agent.cue, MARK_PAST);
    agent.was_idle = call_is_idle(&call, agent.last_address, agent.last_result);
    if (!agent.was_idle)
        show_progress();
    agent.last_address = call.address;
    agent.last_result = call.result;
    pause(call, 2 * (uint64_t)agent.calls++ + 1);
    hold(own_cue(STEP_CODE));
    return call.result;
}

template <typename Condition> void block_until(CallRecord &call, Condition holds) {
    if (!poll_until(holds))
        give_up(call, CALL_BLOCKED);
    stamp(call);
}

/* For a call without arguments. */
template <typename Action> void simple_call(Site site, int op, Action act) {
    CallRecord call = call_at(site, op);
    begin(call);
    act(call);
    finish(call);
}

} // namespace ct_device

int ct_rank(void) {
    return ct_device::this_block.rank;
}

int ct_block(void) {
    return blockIdx.x;
}

int ct_blocks(void) {
    return gridDim.x;
}

int ct_warp(void) {
    return threadIdx.x / ct_device::WARP_LANES;
}

int ct_warps(void) {
    return blockDim.x / ct_device::WARP_LANES;
}
