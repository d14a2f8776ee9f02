/* One way to go wrong per variant. The tests find each line by the name in its comment. */
#include <crosstalk/protocol.h>

CT_PROTOCOL("faults that must end in a report");

CT_PARAM(ranks, 2, 1, 16, "ranks");
CT_CHOICE(variant, "the fault", none, lost_signal, polling, kernel_loop, kernel_crash, kernel_check,
          bad_order, bad_peer, bad_peer_address, put_overrun, atomic_overrun, local_nbi, host_call,
          chosen_output, rare_output, poison, host_wait, host_barrier, host_loop, host_crash,
          host_overflow, host_check, host_touch, host_atomic, bad_stream, kernel_call);

CT_BUFFER(word, int[4]);
CT_BUFFER(fresh, unsigned[1], .uninitialized = true);
CT_BUFFER(pinned, int[1], .space = CT_PINNED);

static void hang(void) {
    if (variant == lost_signal) {
        ct_store(&word[2], 7, CT_RELAXED, CT_GPU);
        ct_wait(&word[2], CT_EQ, 8, CT_ACQUIRE, CT_SYS); /* lost-signal */
    }
    while (variant == polling && !ct_load(word, CT_ACQUIRE, CT_GPU)) /* polling */
        continue;
    ct_fence(CT_SEQ_CST, CT_GPU); /* kernel-loop */
    while (variant == kernel_loop && !*(volatile int *)word)
        continue;
}

static void misbehave(int zero) {
    if (variant == kernel_crash)
        *(volatile int *)(intptr_t)zero = 1;
    ct_assert(variant != kernel_check, "a kernel's check"); /* kernel-check */
    if (variant == bad_order)
        ct_store(word, 1, CT_ACQUIRE, CT_GPU); /* bad-order */
    if (variant == bad_peer)
        ct_signal(word, CT_SIGNAL_SET, 1, ranks); /* bad-peer */
    if (variant == bad_peer_address)
        *ct_peer(word, -1) = 1; /* bad-peer-address */
    if (variant == put_overrun)
        ct_put(&word[3], word, 2 * sizeof(int), 0); /* put-overrun */
    if (variant == atomic_overrun)
        ct_add(&word[4 + zero], 1, CT_RELAXED, CT_GPU); /* atomic-overrun */
    if (variant == local_nbi)
        ct_put_nbi(word, &zero, sizeof zero, 0); /* local-nbi */
    if (variant == host_call)
        ct_device_sync(); /* host-call */
    if (variant == chosen_output)
        ct_output("pick", 0, ct_choose(1000)); /* chosen-output */
    if (variant == rare_output && ct_choose(2))
        ct_output("rare", 0, 1); /* rare-output */
    if (variant == poison)
        ct_assert(*fresh == 0, "uninitialized memory is not zero"); /* poison */
}

CT_KERNEL(trouble, int zero) {
    if (ct_block() == 0 && ct_warp() == 0) {
        hang();
        misbehave(zero);
    }
    ct_sync_block();
    ct_sync_grid();
}

static int descend(int depth) {
    volatile int frame[64] = {depth};
    return depth < 0 ? 0 : descend(depth + 1) + frame[0];
}

static void misbehave_on_host(void) {
    if (variant == host_wait)
        ct_wait(pinned, CT_EQ, 1, CT_ACQUIRE, CT_SYS); /* host-wait */
    if (variant == host_barrier)
        ct_sync_all(); /* host-barrier */
    /* clang-format off */
    while (variant == host_loop && !*(volatile int *)pinned) continue; /* host-loop */
    /* clang-format on */
    if (variant == host_crash)
        *(volatile int *)(intptr_t)*pinned = 1; /* host-crash */
    if (variant == host_overflow)
        *pinned = descend(0);
    ct_assert(variant != host_check, "the host's check"); /* host-check */
    if (variant == host_touch)
        word[1] = 1; /* host-touch */
    if (variant == host_atomic)
        ct_add(word, 1, CT_RELAXED, CT_SYS); /* host-atomic */
    if (variant == bad_stream)
        ct_stream_sync(5); /* bad-stream */
    if (variant == kernel_call)
        *pinned = ct_block(); /* kernel-call */
}

CT_MAIN() {
    ct_launch(trouble, 2, 2, CT_DEFAULT_STREAM, 0);
    if (ct_rank() == 0)
        misbehave_on_host();
    ct_device_sync();
}
