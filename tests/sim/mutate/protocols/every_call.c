/* Uses every call that can be weakened. Each guards a word of its own, so none is to spare. */
#include <crosstalk/protocol.h>

CT_PROTOCOL("every call that mutate weakens, where it is needed");
CT_PARAM(ranks, 2, 2, 2, "ranks");
CT_CHOICE(part, "which calls", atomics, fences, network, blocks, streams, messages);

CT_BUFFER(data, int[8], .space = CT_PINNED);
CT_BUFFER(flag, int[8], .space = CT_PINNED);
CT_BUFFER(sum, float[1]);
CT_BUFFER(pool, int[1][1]);

CT_KERNEL(set, int *word) {
    *word = 1;
}

CT_HOST_FUNCTION(set_on_host, int *word) {
    *word = 1;
}

CT_KERNEL(publish) {
    int *theirs = ct_peer(data, 1), *flags = ct_peer(flag, 1);
    theirs[0] = 1;
    ct_store(&flags[0], 1, CT_RELEASE, CT_SYS);
    theirs[1] = 1;
    ct_add(&flags[1], 1, CT_RELEASE, CT_SYS);
    theirs[2] = 1;
    (void)ct_exchange(&flags[2], 1, CT_RELEASE, CT_SYS);
    theirs[3] = 1;
    (void)ct_compare_exchange(&flags[3], 0, 1, CT_RELEASE, CT_SYS);
}

CT_KERNEL(consume) {
    ct_wait(&flag[0], CT_EQ, 1, CT_ACQUIRE, CT_SYS);
    data[0]++;
    data[1] += ct_wait_fetch(&flag[1], CT_EQ, 1, CT_ACQUIRE, CT_SYS);
    if (ct_load(&flag[2], CT_ACQUIRE, CT_SYS))
        data[2]++;
    ct_wait(&flag[3], CT_EQ, 1, CT_ACQUIRE, CT_SYS);
    data[3]++;
}

/* Store buffering: at least one rank sees the other's flag. */
CT_KERNEL(see_each_other) {
    int me = ct_rank();
    ct_store(ct_peer(&flag[me], 0), 1, CT_RELAXED, CT_SYS);
    ct_fence(CT_SEQ_CST, CT_SYS);
    if (!ct_load(ct_peer(&flag[1 - me], 0), CT_RELAXED, CT_SYS))
        *ct_peer(&data[0], 0) = 1;
}

CT_KERNEL(exchange) {
    int peer = 1 - ct_rank();
    ct_put_nbi(&data[1], &data[0], sizeof(int), peer);
    ct_net_fence();
    ct_signal(&flag[0], CT_SIGNAL_SET, 1, peer);
    ct_wait(&flag[0], CT_EQ, 1, CT_ACQUIRE, CT_SYS);
    data[1]++;
    ct_put_nbi(&data[3], &data[2], sizeof(int), peer);
    ct_barrier_all();
    data[3]++;
    (void)ct_remote_fetch_add(&flag[1], 1, peer);
}

CT_KERNEL(cooperate) {
    int block = ct_block();
    if (ct_warp() == 1)
        data[block] = 1;
    ct_sync_block();
    if (ct_warp() == 0) {
        data[block]++;
        ct_add_float(sum, 1, CT_RELAXED, CT_GPU);
        if (ct_fetch_add(&flag[0], 1, CT_ACQ_REL, CT_GPU) == 1)
            data[1 - block]++;
        data[2 + block] = 1;
    }
    ct_sync_grid();
    if (ct_warp() == 1)
        data[3 - block]++;
}

CT_KERNEL(follow) {
    ct_wait_for_predecessor();
    data[0]++;
    ct_proxy_fence();
    ct_bulk_copy(&data[4], &data[0], sizeof(int));
    ct_bulk_wait();
    data[0]++;
}

static void use_streams(ct_stream first, ct_stream second) {
    ct_event event = ct_event_create();
    ct_launch(set, 1, 1, first, &data[0]);
    ct_stream_sync(first);
    data[0]++;
    ct_launch(set, 1, 1, first, &data[1]);
    ct_device_sync();
    data[1]++;
    ct_launch(set, 1, 1, first, &data[2]);
    ct_event_record(event, first);
    ct_event_sync(event);
    data[2]++;
    ct_launch(set, 1, 1, first, &data[3]);
    ct_event_record(event, first);
    ct_stream_wait_event(second, event);
    ct_launch(set, 1, 1, second, &data[3]);
    ct_launch(set, 1, 1, first, &data[4]);
    ct_stream_write_value(first, &flag[0], 1);
    ct_stream_wait_value(second, &flag[0], CT_EQ, 1);
    ct_launch(set, 1, 1, second, &data[4]);
    int *block = ct_alloc(pool, first);
    ct_launch(set, 1, 1, second, block);
    ct_record_stream(block, second);
    ct_free(block);
    ct_launch(set, 1, 1, first, ct_alloc(pool, first));
    ct_join(ct_spawn(set_on_host, &data[5]));
    data[5]++;
}

static void use_messages(ct_stream stream) {
    int peer = 1 - ct_rank();
    ct_request request = ct_irecv(&data[1], sizeof(int), peer, 0, CT_WORLD);
    ct_send(&data[0], sizeof(int), peer, 0, CT_WORLD);
    ct_request_wait(request);
    data[1]++;
    ct_put(&data[2], &data[0], sizeof(int), peer);
    ct_quiet();
    ct_barrier(CT_WORLD, CT_NO_STREAM);
    data[2]++;
    request = ct_irecv_enqueue(&data[3], sizeof(int), peer, 1, CT_WORLD, stream);
    ct_send_enqueue(&data[0], sizeof(int), peer, 1, CT_WORLD, stream);
    ct_request_wait_enqueue(request, stream);
    ct_launch(set, 1, 1, stream, &data[3]);
}

CT_MAIN() {
    ct_stream stream = ct_stream_create(CT_NON_BLOCKING);
    if (part == atomics && ct_rank() == 0)
        ct_launch(publish, 1, 1, stream);
    if (part == atomics && ct_rank() == 1)
        ct_launch(consume, 1, 1, stream);
    if (part == fences)
        ct_launch(see_each_other, 1, 1, stream);
    if (part == network)
        ct_launch(exchange, 1, 1, stream);
    if (part == blocks && ct_rank() == 0) {
        ct_launch(cooperate, 2, 2, stream);
        ct_launch_early(follow, 1, 1, stream);
    }
    if (part == streams && ct_rank() == 0)
        use_streams(stream, ct_stream_create(CT_NON_BLOCKING));
    if (part == messages)
        use_messages(stream);
}
