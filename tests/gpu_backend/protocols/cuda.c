/* Events, copies, values, graphs, early launches and the allocator. Only `safe` never fails. */
#include <crosstalk/protocol.h>

CT_PROTOCOL("the CUDA calls");

CT_PARAM(ranks, 2, 1, 8, "ranks");
CT_CHOICE(variant, "the ordering that is left out", safe, no_event, no_copy_sync, no_predecessor,
          no_record_stream);

enum { SLOW_NS = 3000000, LAUNCHES = 2, ONES = 0x01010101 };

CT_BUFFER(cell, int[2]);
CT_BUFFER(gate, uint64_t[1]);
CT_BUFFER(pinned, int[2], .space = CT_PINNED);
CT_BUFFER(pageable, int[1], .space = CT_HOST);
CT_BUFFER(pool, int[2][1]);
CT_BUFFER(graph_pool, int[2][1]);
CT_BUFFER(parcel, int[3]);
CT_BUFFER(posted, int[2]);

CT_KERNEL(write_late, int *place, int value) {
    ct_compute(SLOW_NS);
    *place = value;
}

CT_KERNEL(expect, const int *place, int value, int64_t nanoseconds) {
    ct_compute(nanoseconds);
    ct_assert(*place == value, "a kernel sees what was ordered before it");
}

CT_KERNEL(increment, int *place) {
    ++*place;
}

/* It would hang unless its successor started early. */
CT_KERNEL(primary) {
    ct_trigger_launch();
    ct_wait(gate, CT_EQ, 2, CT_ACQUIRE, CT_GPU);
    ct_compute(SLOW_NS);
    cell[ct_block()] = 9;
}

CT_KERNEL(secondary) {
    ct_store(gate, 2, CT_RELEASE, CT_GPU);
    if (variant != no_predecessor)
        ct_wait_for_predecessor();
    ct_assert(cell[0] == 9 && cell[1] == 9, "the predecessor has ended");
}

CT_HOST_FUNCTION(twice, int *place) {
    *place *= 2;
}

static void order_by_events(ct_stream first, ct_stream second) {
    ct_event event = ct_event_create();
    ct_assert(ct_event_query(event), "an event without a record has happened");
    ct_launch(write_late, 1, 1, first, cell, 1);
    ct_event_record(event, first);
    if (variant != no_event)
        ct_stream_wait_event(second, event);
    ct_launch(expect, 1, 1, second, cell, 1, 0);
    ct_event_sync(event);
    while (!ct_stream_query(second))
        continue;
}

static void copy_around(ct_stream stream) {
    int local = 5;
    ct_memcpy(cell, &local, sizeof local);
    local = 0;
    ct_memcpy(&cell[1], cell, sizeof(int));
    ct_memset(cell, 1, sizeof(int));
    ct_memcpy(&local, &cell[1], sizeof local);
    ct_memcpy(pageable, cell, sizeof(int));
    ct_assert(local == 5 && *pageable == ONES, "blocking copies keep their order");
    ct_memset(pinned, 0, sizeof(int));
    ct_memcpy_async(&pinned[1], pageable, sizeof(int), stream);
    ct_assert(pinned[1] == ONES, "a copy from host to host is complete");

    ct_memset_async(&cell[1], 0, sizeof(int), stream);
    ct_launch(write_late, 1, 1, stream, cell, 21);
    ct_memcpy_async(pinned, cell, 2 * sizeof(int), stream);
    ct_launch_host(twice, stream, pinned);
    if (variant != no_copy_sync)
        ct_stream_sync(stream);
    ct_assert(pinned[0] == 42 && pinned[1] == 0, "a host function follows the copy");
}

static void order_by_value(ct_stream first, ct_stream second) {
    ct_stream_wait_value(second, gate, CT_GE, 1);
    ct_launch(expect, 1, 1, second, cell, 3, 0);
    ct_launch(write_late, 1, 1, first, cell, 3);
    ct_stream_write_value(first, gate, 1);
    ct_device_sync();
}

/* Each launch adds 1 to cell[0] in a branch, and passes it to cell[1] of the next rank. */
static void replay_graph(ct_stream origin, ct_stream branch) {
    ct_event fork = ct_event_create(), join = ct_event_create();
    ct_begin_capture(origin);
    ct_event_record(fork, origin);
    ct_stream_wait_event(branch, fork);
    ct_launch(increment, 1, 1, branch, cell);
    ct_event_record(join, branch);
    ct_request receive = ct_irecv_enqueue(&cell[1], sizeof(int), (ct_rank() + ranks - 1) % ranks, 0,
                                          CT_WORLD, origin);
    ct_stream_wait_event(origin, join);
    ct_send_enqueue(cell, sizeof(int), (ct_rank() + 1) % ranks, 0, CT_WORLD, origin);
    ct_request_wait_enqueue(receive, origin);
    ct_launch(increment, 1, 1, origin, &cell[1]);
    ct_barrier(CT_WORLD, origin);
    ct_graph graph = ct_end_capture(origin);
    for (int i = 0; i < LAUNCHES; i++)
        ct_graph_launch(graph, origin);
    ct_launch(expect, 1, 1, origin, &cell[1], 3 + LAUNCHES + 1, 0);
    ct_device_sync();
}

static void reuse_blocks(ct_stream owner, ct_stream user) {
    int *block = ct_alloc(pool, owner);
    ct_launch(expect, 1, 1, user, block, 0, (int64_t)2 * SLOW_NS);
    if (variant != no_record_stream)
        ct_record_stream(block, user);
    ct_free(block);
    int *first = ct_alloc(pool, owner);
    int *second = ct_alloc(pool, owner);
    ct_launch(increment, 1, 1, owner, first);
    ct_launch(increment, 1, 1, owner, second);
    ct_free(first);
    ct_assert(ct_alloc(pool, owner) == first, "a stream gets its own block back at once");
    ct_device_sync();
}

static void keep_block_for_graph(ct_stream stream) {
    ct_begin_capture(stream);
    int *kept = ct_alloc(graph_pool, stream);
    ct_launch(increment, 1, 1, stream, kept);
    ct_free(kept);
    ct_graph_launch(ct_end_capture(stream), stream);
    ct_assert(ct_alloc(graph_pool, stream) != kept, "a graph keeps the blocks of its capture");
    ct_device_sync();
}

/* Pushes parcel[0] to the next rank's parcel[1], and pulls that rank's into parcel[2]. */
static void copy_between_ranks(ct_stream stream) {
    int next = (ct_rank() + 1) % ranks;
    ct_launch(write_late, 1, 1, stream, parcel, 10 + ct_rank());
    ct_memcpy_async(ct_peer(&parcel[1], next), parcel, sizeof(int), stream);
    ct_stream_write_value(stream, ct_peer(&posted[0], next), 1);
    ct_stream_write_value(stream, &posted[1], 1);
    ct_stream_wait_value(stream, &posted[0], CT_EQ, 1);
    ct_launch(expect, 1, 1, stream, &parcel[1], 10 + (ct_rank() + ranks - 1) % ranks, 0);
    ct_stream_wait_value(stream, ct_peer(&posted[1], next), CT_EQ, 1);
    ct_memcpy_async(&parcel[2], ct_peer(parcel, next), sizeof(int), stream);
    ct_launch(expect, 1, 1, stream, &parcel[2], 10 + next, 0);
    ct_stream_sync(stream);
    int local = 0;
    ct_memcpy(&local, ct_peer(parcel, next), sizeof local);
    ct_assert(local == 10 + next, "a blocking copy reads a peer's memory");
}

CT_MAIN() {
    ct_stream first = ct_stream_create(CT_NON_BLOCKING);
    ct_stream second = ct_stream_create(CT_NON_BLOCKING);
    copy_between_ranks(first);
    keep_block_for_graph(first);
    order_by_events(first, second);
    copy_around(first);
    order_by_value(first, second);
    replay_graph(first, second);
    ct_launch(primary, 2, 1, first);
    ct_launch_early(secondary, 1, 1, first);
    reuse_blocks(first, second);
}
