/* A warp's calls that involve no other agent. */
#pragma once

#include "agent.cuh"

namespace ct_device {

/* 0 unless the address is in the own rank's memory. In a timed run that is all on one GPU. */
inline uint64_t nearby_peer_address(uint64_t address, int rank) {
    const MemoryMap &map = ct_world.map;
    for (uint64_t space = 0; space < SPACE_COUNT; space++)
        if (address - this_block.stretches[space] < map.stride[space])
            return address + (int64_t)(rank - ct_rank()) * map.stride[space];
    return 0;
}

__noinline__ void *peer_address(Site site, const void *pointer, int rank) {
    /* Finding the buffer takes a microsecond, where a real library only adds an offset. */
    if (ct_world.delays.is_timed && rank >= 0 && rank < ct_world.map.ranks)
        if (uint64_t address = nearby_peer_address((uint64_t)pointer, rank))
            return (void *)address;
    Location location = locate((uint64_t)pointer, 0);
    bool is_valid = location.inside && rank >= 0 && rank < ct_world.map.ranks;
    if (!is_valid || !is_in_process(&ct_world, rank)) {
        CallRecord call = call_at(site, OP_START);
        call.address = (uint64_t)pointer;
        call.peer = rank;
        refuse(call, is_valid ? CALL_OUT_OF_REACH : CALL_BAD_PEER);
    }
    return (void *)address_on_rank(&ct_world.map, (uint64_t)pointer, location, rank);
}

__noinline__ void compute(Site site, int64_t nanoseconds) {
    CallRecord call = call_at(site, OP_COMPUTE);
    call.operand = nanoseconds;
    if (nanoseconds < 0)
        refuse(call);
    begin(call);
    if (!spin_for(nanoseconds))
        give_up(call, CALL_INTERRUPTED);
    finish(call);
}

__noinline__ int choose(Site site, int count) {
    CallRecord call = call_at(site, OP_CHOOSE);
    call.operand = count;
    if (count < 1)
        refuse(call);
    begin(call);
    const Cue *cue = self().cue;
    call.result =
        cue && cue->choice < count ? cue->choice : choice_at(self().key, self().calls, count);
    return (int)finish(call);
}

/* The host reads the text after the kernel has ended, so it must not be a local variable. */
inline CallRecord call_with_text(Site site, int op, const char *text) {
    CallRecord call = call_at(site, op);
    if (!text || __isLocal(text))
        refuse(call);
    call.text = (uint64_t)text;
    return call;
}

__noinline__ void fail(Site site, const char *message) {
    CallRecord call = call_with_text(site, OP_FAIL, message);
    begin(call);
    stop_run();
    give_up(call, CALL_DONE);
}

__noinline__ void output_bits(Site site, const char *name, int index, int type, int64_t bits) {
    CallRecord call = call_with_text(site, OP_OUTPUT, name);
    call.operand = index;
    call.type = type;
    call.result = bits;
    begin(call);
    finish(call);
}

template <typename Integer> void output(Site site, const char *name, int index, Integer value) {
    bool is_u64 = sizeof(Integer) == 8 && (Integer)-1 > 0;
    output_bits(site, name, index, is_u64 ? CT_U64_ : CT_I64_, (int64_t)value);
}

inline void output(Site site, const char *name, int index, float value) {
    output_bits(site, name, index, CT_F32_, __float_as_uint(value));
}

inline void output(Site site, const char *name, int index, double value) {
    output_bits(site, name, index, CT_F64_, __double_as_longlong(value));
}

__noinline__ int refuse_host_call(Site site, int op) {
    CallRecord call = call_at(site, op);
    refuse(call);
    return 0;
}

} // namespace ct_device
