/*
 * The agents that stay resident through a run: a NIC for each of the GPU's ranks, and a relay to
 * the host.
 *
 * A NIC takes posts in order into a window and gives each a random due time. It delivers any due
 * post that no earlier one holds back, and reads the source only then.
 */
#pragma once

#include "atomics.cuh"
#include "crew.cuh"

namespace ct_device {

enum { NIC_WINDOW = 32 };

struct PendingPost {
    uint64_t index, due_ns;
    uint32_t fences; /* how many came before it */
    int32_t peer, queue;
    const Cue *cue;
    bool is_held;
};

struct Nic {
    int rank, pending_count;
    uint32_t fences;
    uint64_t key, taken;
    PendingPost pending[NIC_WINDOW]; /* oldest first */
};

inline bool take_post(Nic &nic) {
    /* A timed run reorders nothing, and a post would cost more the more are pending. */
    int window = ct_world.delays.is_timed ? 1 : NIC_WINDOW;
    if (nic.pending_count == window || nic.taken == ct_world.capacities[STORE_POSTS])
        return false;
    const Post &post = posts_of(nic.rank)[nic.taken];
    /* An acquire empties the L1 cache that the protocol's warps share, so idle polls are relaxed.
     */
    if (!peek(post.state) || !ptx::load(&post.state, CT_ACQUIRE, CT_GPU))
        return false;
    uint64_t due_ns = ptx::now_ns() + delivery_delay(&ct_world.delays, nic.key, nic.taken);
    const Cue *cue = (const Cue *)post.cue;
    if (is_held(cue))
        mark(cue, MARK_HELD);
    if (post.peer == POST_IS_FENCE)
        nic.fences++;
    else
        nic.pending[nic.pending_count++] = {nic.taken,  due_ns, nic.fences,  post.peer,
                                            post.queue, cue,    is_held(cue)};
    nic.taken++;
    return true;
}

inline bool holds_back(const PendingPost &earlier, const PendingPost &later) {
    bool same_ordered_queue = ct_world.ordered_fabric && earlier.queue == later.queue;
    return earlier.peer == later.peer && later.peer != POST_IS_BULK_COPY &&
           (same_ordered_queue || earlier.fences != later.fences) &&
           !goes_ahead_of(later.cue, (uint64_t)earlier.cue);
}

inline void let_held_posts_go(Nic &nic) {
    for (int i = 0; i < nic.pending_count; i++) {
        PendingPost &post = nic.pending[i];
        if (!post.is_held || !may_go(post.cue))
            continue;
        post.is_held = false;
        post.due_ns = ptx::now_ns() + SETTLING_NS;
        mark(post.cue, MARK_LET_GO);
    }
}

/* The deliverable post that has been due longest, or -1. */
inline int next_delivery(const Nic &nic) {
    int best = -1;
    uint64_t best_due_ns = ptx::now_ns();
    for (int i = 0; i < nic.pending_count; i++) {
        bool eligible = !nic.pending[i].is_held && nic.pending[i].due_ns <= best_due_ns;
        for (int earlier = 0; eligible && earlier < i; earlier++)
            eligible = !holds_back(nic.pending[earlier], nic.pending[i]);
        if (eligible) {
            best = i;
            best_due_ns = nic.pending[i].due_ns;
        }
    }
    return best;
}

inline void deliver(const Post &post) {
    if (ct_world.delays.is_timed)
        haul_for(post, size_of(post.type));
    copy_payload(post.target, post.source, post.size);
    if (!post.word)
        return;
    int op = post.signal_op == CT_SIGNAL_ADD ? OP_ADD : OP_STORE;
    bool narrows =
        ct_world.narrows_host_adds && op == OP_ADD && is_on_host(&ct_world.map, post.word);
    int scope = narrows ? scope_for_host_add() : CT_SYS;
    perform(atomic_at(Site{}, op, (void *)post.word, post.type, post.operand, CT_RELEASE, scope));
}

inline void deliver_one(Nic &nic) {
    int chosen = next_delivery(nic);
    if (chosen < 0)
        return;
    Post &post = posts_of(nic.rank)[nic.pending[chosen].index];
    deliver(post);
    /* The releases below reach this GPU only, and a peer too must see deliveries in their order. */
    if (ct_world.map.gpus > 1)
        ptx::fence(CT_ACQ_REL, CT_SYS);
    ptx::store(&post.state, POST_DELIVERED, CT_RELEASE, CT_GPU);
    mark(nic.pending[chosen].cue, MARK_PAST);
    nic.pending_count--;
    for (int i = chosen; i < nic.pending_count; i++)
        nic.pending[i] = nic.pending[i + 1];
}

inline void run_nic(int rank) {
    __shared__ Nic nic;
    nic = {rank, 0, 0, scramble(ct_world.delays.seed, ~(uint64_t)rank)};
    ptx::add(&counters().nics_started, 1, CT_RELAXED, CT_GPU);
    uint64_t announced = 0;
    while (!stopping()) {
        while (take_post(nic))
            show_progress();
        let_held_posts_go(nic);
        deliver_one(nic);
        uint64_t delivered = nic.pending_count ? nic.pending[0].index : nic.taken;
        if (delivered != announced)
            ptx::store(&nic_counters(rank).delivered, delivered, CT_RELEASE, CT_GPU);
        announced = delivered;
        if (nic.pending_count)
            show_progress();
        else if (peek(counters().finish) && nic.taken == peek(nic_counters(rank).posted))
            return;
    }
}

/* Spares every other agent from polling across the bus. */
inline void run_relay() {
    Relayed &relayed = mailbox().relayed[ct_world.gpu];
    while (!stopping()) {
        poke(relayed.progress, peek(counters().progress), CT_SYS);
        poke(relayed.nics_started, peek(counters().nics_started), CT_SYS);
        poke(relayed.device_time_ns, ptx::now_ns(), CT_SYS);
        if (peek(mailbox().stop, CT_SYS))
            poke(counters().stop, 1);
        if (peek(mailbox().finish, CT_SYS)) {
            poke(counters().finish, 1);
            return;
        }
    }
}

/* A block for the relay, then one for each of the GPU's ranks: one thread, and any crew. */
extern "C" __global__ void ct_services() {
    if (threadIdx.x && (threadIdx.x < WARP_LANES || blockIdx.x == 0))
        ptx::exit_thread();
    if (blockIdx.x == 0) {
        run_relay();
    } else if (threadIdx.x) {
        run_crew(blockIdx.x - 1);
    } else {
        run_nic(ct_world.first_rank + (blockIdx.x - 1) * ct_world.map.gpus);
        if (ct_world.delays.is_timed)
            call_crew(0);
    }
}

/* Keeps a stream busy before the first run, unless the host raises `dismissed`, which may be null.
 */
extern "C" __global__ void ct_linger(uint64_t nanoseconds, const uint64_t *dismissed) {
    uint64_t start = ptx::now_ns();
    while (ptx::now_ns() - start < nanoseconds && !(dismissed && peek(*dismissed, CT_SYS)))
        continue;
}

/* The host cannot copy a string whose length it does not know. */
extern "C" __global__ void ct_fetch_string(const char *string) {
    int length = 0;
    for (; length < LONGEST_STRING - 1 && string[length]; length++)
        mailbox().string[length] = string[length];
    mailbox().string[length] = 0;
}

} // namespace ct_device
