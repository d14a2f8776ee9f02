/* A warp's atomics, waits, fences and barriers. */
#pragma once

#include "agent.cuh"

namespace ct_device {

/* clang-format off */
inline int type_of(int) { return CT_I32_; }
inline int type_of(unsigned) { return CT_U32_; }
inline int type_of(long) { return CT_I64_; }
inline int type_of(unsigned long) { return CT_U64_; }
inline int type_of(long long) { return CT_I64_; }
inline int type_of(unsigned long long) { return CT_U64_; }
/* clang-format on */

inline uint64_t size_of(int type) {
    return type == CT_I32_ || type == CT_U32_ || type == CT_F32_ ? 4 : 8;
}

inline int64_t wrap(int type, int64_t bits) {
    return type == CT_I32_   ? (int64_t)(int32_t)bits
           : type == CT_U32_ ? (int64_t)(uint32_t)bits
                             : bits;
}

inline bool satisfies(int type, int64_t value, int compare, int64_t operand) {
    bool equal = value == operand;
    bool less = type == CT_U64_ ? (uint64_t)value < (uint64_t)operand : value < operand;
    switch (compare) {
    case CT_EQ:
        return equal;
    case CT_NE:
        return !equal;
    case CT_GE:
        return !less;
    case CT_GT:
        return !less && !equal;
    case CT_LE:
        return less || equal;
    default:
        return less;
    }
}

template <typename Word> Word apply(const CallRecord &call) {
    Word *word = (Word *)call.address, value = (Word)call.operand;
    switch (call.op) {
    case OP_STORE:
        ptx::store(word, value, call.order, call.scope);
        return 0;
    case OP_ADD:
        ptx::add(word, value, call.order, call.scope);
        return 0;
    case OP_FETCH_ADD:
        return ptx::fetch_add(word, value, call.order, call.scope);
    case OP_EXCHANGE:
        return ptx::exchange(word, value, call.order, call.scope);
    case OP_COMPARE_EXCHANGE:
        return ptx::compare_exchange(word, (Word)call.expected, value, call.order, call.scope);
    default:
        return ptx::load(word, call.order, call.scope);
    }
}

/* Carries the call out once; for a wait, that is one poll. */
__noinline__ int64_t perform(const CallRecord &call) {
    if (call.type == CT_F32_ && call.op == OP_FETCH_ADD)
        return __float_as_uint(ptx::fetch_add((float *)call.address, __uint_as_float(call.operand),
                                              call.order, call.scope));
    return wrap(call.type, size_of(call.type) == 4 ? apply<uint32_t>(call) : apply<uint64_t>(call));
}

inline CallRecord atomic_at(Site site, int op, const void *word, int type, int64_t operand,
                            int order, int scope) {
    CallRecord call = call_at(site, op);
    call.address = (uint64_t)word;
    call.type = type;
    call.operand = wrap(type, operand);
    call.order = order;
    call.scope = scope;
    return call;
}

__noinline__ void begin_atomic(CallRecord &call) {
    Location location = locate(call.address, size_of(call.type));
    if (call.address % size_of(call.type) || !location.inside || location.space == CT_HOST)
        refuse(call);
    if (try_begin(call))
        return;
    CallRecord look = call;
    look.op = OP_LOAD;
    call.result = perform(look);
    give_up(call, CALL_INTERRUPTED);
}

inline int64_t run_atomic(CallRecord &call) {
    begin_atomic(call);
    call.result = perform(call);
    return finish(call);
}

__noinline__ int64_t update(Site site, int op, const void *word, int type, int64_t value, int order,
                            int scope) {
    CallRecord call = atomic_at(site, op, word, type, value, order, scope);
    return run_atomic(call);
}

inline int64_t load(Site site, const void *word, int type, int order, int scope) {
    return update(site, OP_LOAD, word, type, 0, order, scope);
}

inline void add_float(Site site, float *word, float value, int order, int scope) {
    update(site, OP_FETCH_ADD, word, CT_F32_, __float_as_uint(value), order, scope);
}

__noinline__ int64_t compare_exchange(Site site, void *word, int type, int64_t expected,
                                      int64_t value, int order, int scope) {
    CallRecord call = atomic_at(site, OP_COMPARE_EXCHANGE, word, type, value, order, scope);
    call.expected = wrap(type, expected);
    return run_atomic(call);
}

__noinline__ int64_t wait(Site site, int op, const void *word, int type, int compare, int64_t value,
                          int order, int scope) {
    CallRecord call = atomic_at(site, op, word, type, value, order, scope);
    call.compare = compare;
    begin_atomic(call);
    block_until(call, [&] {
        call.result = perform(call);
        return satisfies(type, call.result, compare, call.operand);
    });
    return finish(call);
}

__noinline__ void fence(Site site, int order, int scope) {
    CallRecord call = call_at(site, OP_FENCE);
    call.order = order;
    call.scope = scope;
    begin(call);
    ptx::fence(order, scope);
    finish(call);
}

/* It cannot outlast a stop: the warps that it waits for give up, and that releases it. */
__noinline__ void sync_block(Site site) {
    CallRecord call = call_at(site, OP_SYNC_BLOCK);
    begin(call);
    ptx::block_barrier();
    if (*(volatile uint32_t *)&this_block.first_broken_barrier <= self().block_barriers)
        give_up(call, CALL_BLOCKED);
    self().block_barriers++;
    stamp(call);
    finish(call);
}

/* The counter barrier that grid.sync() is, but one that a stop can end. */
__noinline__ void sync_grid(Site site) {
    CallRecord call = call_at(site, OP_SYNC_GRID);
    begin(call);
    uint64_t *arrivals = &launch_counters(this_block.launch).arrivals;
    uint64_t everyone = (uint64_t)++self().grid_barriers * ct_blocks() * ct_warps();
    ptx::add(arrivals, 1, CT_RELEASE, CT_GPU);
    block_until(call, [&] { return ptx::load(arrivals, CT_ACQUIRE, CT_GPU) >= everyone; });
    finish(call);
}

/*
 * The scope for the backend's own release that adds to host memory. Memcheck refuses sys scope over
 * PCIe. Under such a tool a fence stands in for it, though PTX then promises the host nothing.
 */
inline int scope_for_host_add() {
    if (!ct_world.narrows_host_adds)
        return CT_SYS;
    ptx::fence(CT_ACQ_REL, CT_SYS);
    return CT_GPU;
}

__noinline__ void sync_all(Site site) {
    simple_call(site, OP_SYNC_ALL, [](CallRecord &call) {
        if (ct_world.is_apart)
            refuse(call, CALL_OUT_OF_REACH);
        Arrivals *ranks = (Arrivals *)ct_world.arrivals, &own = ranks[ct_rank()];
        uint64_t round = peek(own.by_host, CT_SYS);
        round += ptx::fetch_add(&own.by_warps, 1, CT_RELEASE, scope_for_host_add()) + 1;
        for (int rank = 0; rank < ct_world.map.ranks; rank++)
            block_until(call, [&] {
                return ptx::load(&ranks[rank].by_host, CT_ACQUIRE, CT_SYS) +
                           ptx::load(&ranks[rank].by_warps, CT_ACQUIRE, CT_SYS) >=
                       round;
            });
    });
}

} // namespace ct_device
