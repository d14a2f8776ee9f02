/* The small kernels by which a stream or a host thread reaches device memory and the NIC. */
#pragma once

#include "posts.cuh"

namespace ct_device {

inline CallRecord access_of(const Errand &errand, int order) {
    const Post &post = errand.post;
    return atomic_at(Site{}, errand.op, (void *)post.word, post.type, post.operand, order, CT_SYS);
}

inline void wait_for_value(const Errand &errand) {
    CallRecord poll = access_of(errand, CT_ACQUIRE);
    Notices &notices = mailbox().notices[errand.channel];
    if (poll_until([&] {
            poll.result = perform(poll);
            return satisfies(poll.type, poll.result, errand.compare, poll.operand);
        }))
        return;
    notices.last_value = poll.result;
    notices.gave_up = 1;
}

inline void post_for_host(const Errand &errand) {
    Post post = errand.post;
    if (errand.staging) {
        copy_payload(errand.staging, post.source, post.size);
        post.source = errand.staging;
    }
    uint64_t index = publish(errand.rank, post);
    if (errand.op == OP_GET)
        poll_until([&] { return is_delivered(errand.rank, index); });
    else if (errand.op == OP_PUT || errand.op == OP_PUT_SIGNAL)
        await_ballast(errand.rank, index);
}

inline void quiet_for_host(int rank, const Cue *cue) {
    uint64_t posted = peek(nic_counters(rank).posted);
    poll_until([&] { return are_delivered(rank, posted, cue); });
}

extern "C" __global__ void ct_errand(Errand errand) {
    if (errand.op == OP_WAIT)
        wait_for_value(errand);
    else if (errand.op == OP_STORE)
        perform(access_of(errand, CT_RELEASE));
    else if (errand.op == OP_QUIET)
        quiet_for_host(errand.rank, (const Cue *)errand.post.cue);
    else if (errand.op != OP_START)
        post_for_host(errand);
    if (errand.notice)
        ptx::store((uint64_t *)errand.notice, 1, CT_RELEASE, CT_SYS);
}

/* Follows a copy's ballast. The words cross the bus side by side. */
extern "C" __global__ void ct_finish_copy(Copy copy, uint64_t *notice) {
    if (threadIdx.x % WARP_LANES)
        ptx::exit_thread();
    uint64_t first = threadIdx.x / WARP_LANES * FINISHING_WORD_BYTES, left = copy.size - first;
    uint64_t size = left < FINISHING_WORD_BYTES ? left : FINISHING_WORD_BYTES;
    if (copy.source)
        copy_payload(copy.target + first, copy.source + first, size);
    for (uint64_t i = 0; i < size && !copy.source; i++)
        ((uint8_t *)copy.target)[first + i] = copy.byte;
    ptx::block_barrier();
    if (threadIdx.x == 0)
        ptx::store(notice, 1, CT_RELEASE, CT_SYS);
}

} // namespace ct_device
