#include "sim/timing/one_gpu.h"

#include <math.h>

/* A copy is two calls: the declared bytes, and a kernel for the real words. A product is six. */
enum { CALLS_PER_COPY = 2, CALLS_PER_PRODUCT = 6 };

static Event peek(const OneGpu *gpu, ActorId actor) {
    Event event = {0};
    (void)machine_peek(gpu->machine, actor, &event, NULL);
    return event;
}

static bool is_on_device(const OneGpu *gpu, Place place) {
    return place.size &&
           machine_program(gpu->machine)->buffers.items[place.buffer].space == CT_DEVICE;
}

static Turn turn_of_copy(const Platform *platform, bool from_device, bool to_device,
                         int64_t bytes) {
    const OneGpuCosts *costs = &platform->one_gpu;
    if (!bytes)
        return (Turn){0};
    if (!from_device && !to_device)
        return (Turn){.copier = COPIER_HOST,
                      .copy_s = (double)bytes / costs->host_bandwidth,
                      .latency_s = costs->host_copy_s};
    Turn turn = {.driver_s = CALLS_PER_COPY * costs->dispatch_s};
    if (from_device && to_device) {
        turn.copier = COPIER_DEVICE;
        turn.copy_s = (double)bytes / platform->memory_bandwidth;
        turn.latency_s = costs->device_copy_s;
    } else {
        turn.copier = to_device ? COPIER_UPLOAD : COPIER_DOWNLOAD;
        turn.copy_s = (double)bytes / platform->pcie.bandwidth +
                      (to_device ? (double)bytes * 1e-6 * costs->upload_per_mb_s : 0);
        turn.copy_s += fmin(turn.copy_s, costs->copy_ramp_s);
        turn.bus_s = costs->duplex_bandwidth > 0 ? (double)bytes / costs->duplex_bandwidth : 0;
        turn.latency_s = platform->pcie.latency_s + (to_device ? costs->upload_s : 0);
    }
    return turn;
}

/* To the host's memory, or from there. */
static Turn turn_of_leg(const Platform *platform, bool from_device, bool to_device, int64_t bytes) {
    Turn turn = turn_of_copy(platform, from_device, to_device, bytes);
    turn.latency_s += platform->one_gpu.message_leg_s;
    return turn;
}

static double cost_of_ordering(const OneGpuCosts *costs, const Event *event) {
    bool acquires = event->order != CT_RELAXED && event->order != CT_RELEASE;
    bool releases = event->order != CT_RELAXED && event->order != CT_ACQUIRE;
    double release_s = event->scope == CT_SYS ? costs->system_release_s : costs->release_s;
    return (acquires ? costs->acquire_s : 0) + (releases ? release_s : 0);
}

/* Only the real words are touched, and nobody waits for a plain write. */
static double cost_of_access(const OneGpu *gpu, const Event *event) {
    const Platform *platform = gpu->platform;
    Place read = event_read_place(event);
    double cost_s = read.size && !is_on_device(gpu, read) ? platform->one_gpu.pinned_read_s : 0;
    if (operation_is_plain(event->op))
        return cost_s + (read.size ? platform->one_gpu.read_s : 0);
    cost_s += read.size && event->op != OP_ADD ? platform->one_gpu.fetch_s : 0;
    return cost_s + platform->costs.atomic_s + cost_of_ordering(&platform->one_gpu, event);
}

/* The NIC sets to work while the warp is still at it. */
static bool rings_doorbell(Operation op) {
    return operation_is_post(op) || op == OP_BULK_COPY || op == OP_NET_FENCE;
}

/* How many addresses a warp looks up before it makes the call. */
static int addresses_of(Operation op) {
    if (operation_is_post(op) || op == OP_BULK_COPY)
        return (op == OP_SIGNAL ? 0 : 2) + operation_has_signal(op);
    return operation_is_atomic(op);
}

static void price_warp_step(const OneGpu *gpu, ActorId actor, const Offer *offer, Price *price) {
    const Platform *platform = gpu->platform;
    const OneGpuCosts *costs = &platform->one_gpu;
    Operation op = offer->op;
    price->lead_s = addresses_of(offer_subject(offer)) * costs->address_check_s;
    if (operation_is_plain(op) || operation_is_atomic(op)) {
        Event event = peek(gpu, actor);
        price->delay_s = price->work_s = cost_of_access(gpu, &event);
        /* A peer's memory is as near as one's own, once ct_peer has found it. */
        price->transfer.bytes = 0;
        price->hops = price->has_transfer;
    } else if (op == OP_FENCE) {
        Event event = peek(gpu, actor);
        price->delay_s = platform->costs.fence_s + cost_of_ordering(costs, &event);
    } else if (rings_doorbell(offer_subject(offer))) {
        price->delay_s = 0;
    } else if (op == OP_SYNC_ALL) {
        /* Every rank reads every rank's count, all over the one bus. */
        double ranks = machine_program(gpu->machine)->ranks;
        price->delay_s = ranks * ranks * costs->arrival_s;
    }
}

/* A host thread reaches the NIC through a kernel of one thread. */
static bool needs_errand(Operation op) {
    return operation_is_post(op) || op == OP_NET_FENCE || op == OP_QUIET;
}

/* One that waits is launched before what it waits for has happened. */
static void price_errand(const OneGpuCosts *costs, Operation op, Price *price) {
    price->turn = (Turn){.driver_s = costs->launch_s,
                         .latency_s = costs->errand_s,
                         .leads = op == OP_WAIT || op == OP_QUIET};
}

static void price_cuda_copy(const OneGpu *gpu, ActorId actor, const Offer *offer, Price *price) {
    Event event = peek(gpu, actor);
    bool to_device = is_on_device(gpu, event.place);
    bool from_device = offer->op == OP_MEMSET ? to_device : is_on_device(gpu, event.source);
    *price = (Price){.turn = turn_of_copy(gpu->platform, from_device, to_device, offer->bytes),
                     .bytes_moved = price->bytes_moved};
}

static void price_stream_step(const OneGpu *gpu, const Offer *offer, Price *price) {
    const OneGpuCosts *costs = &gpu->platform->one_gpu;
    if (operation_is_atomic(offer->op))
        *price = (Price){.bytes_moved = price->bytes_moved};
    if (offer->op == OP_STORE || offer->op == OP_WAIT)
        price_errand(costs, offer->op, price);
    else if (offer->op == OP_KERNEL_BEGIN)
        price->turn.driver_s = costs->launch_s;
    else if (offer->op == OP_MATMUL)
        price->turn.driver_s = CALLS_PER_PRODUCT * costs->dispatch_s;
    if (offer->op == OP_KERNEL_END || offer->op == OP_WAIT || offer->op == OP_MATMUL)
        price->delay_s += costs->kernel_end_s;
}

static void price_host_step(const OneGpu *gpu, const Offer *offer, Price *price) {
    Operation op = offer->op;
    if (operation_is_plain(op) || op == OP_FENCE)
        *price = (Price){0};
    else if (operation_is_atomic(op))
        price->delay_s = price->work_s = gpu->platform->one_gpu.host_atomic_s;
    else if (needs_errand(op))
        price_errand(&gpu->platform->one_gpu, op, price);
    else if (op == OP_START && offer->agent.kind == AGENT_HOST && offer->agent.launch)
        price->delay_s += gpu->platform->one_gpu.thread_start_s;
    else if (op == OP_SPAWN) /* no work can start meanwhile */
        *price = (Price){.turn.driver_s = price->delay_s};
}

static uint64_t *receives_on_device(OneGpu *gpu, const AgentName *agent) {
    return map_insert(&gpu->receives_on_device, key_of_bytes(agent, sizeof *agent), NULL);
}

/* The delivery for a blocking receive has no place: its agent writes the target afterwards. */
static bool delivers_to_device(OneGpu *gpu, ActorId actor, const Offer *offer) {
    Place target = peek(gpu, actor).place;
    return target.size ? is_on_device(gpu, target) : *receives_on_device(gpu, &offer->agent);
}

void one_gpu_price_step(OneGpu *gpu, ActorId actor, const Offer *offer, Price *price) {
    Operation op = offer->op;
    if (op == OP_ISSUE && offer->work == OP_RECV)
        *receives_on_device(gpu, &offer->agent) = is_on_device(gpu, peek(gpu, actor).place);
    if (op == OP_DELIVER && offer->engine == ENGINE_MESSAGES)
        price->turn =
            turn_of_leg(gpu->platform, false, delivers_to_device(gpu, actor, offer), offer->bytes);
    else if (operation_is_engine(op))
        return;
    else if ((op == OP_MEMCPY || op == OP_MEMSET) && offer->bytes)
        price_cuda_copy(gpu, actor, offer, price);
    else if (offer->agent.kind == AGENT_WARP)
        price_warp_step(gpu, actor, offer, price);
    else if (offer->agent.kind == AGENT_STREAM)
        price_stream_step(gpu, offer, price);
    else
        price_host_step(gpu, offer, price);
}

void one_gpu_price_post(const OneGpu *gpu, ActorId actor, const Offer *offer, Price *price) {
    const Platform *platform = gpu->platform;
    if (offer->engine == ENGINE_MESSAGES) {
        bool from_device = is_on_device(gpu, peek(gpu, actor).source);
        *price = (Price){.turn = turn_of_leg(platform, from_device, false, offer->bytes),
                         .bytes_moved = price->bytes_moved};
        return;
    }
    if (offer->engine == ENGINE_BULK) { /* the NIC's agent makes these too */
        Offer as_put = *offer;
        as_put.engine = ENGINE_NIC;
        *price = price_of_post(platform, &as_put);
    }
    /* The NIC moves nothing while it handles a post, so that time counts as bytes. */
    const OneGpuCosts *costs = &platform->one_gpu;
    Operation op = offer_subject(offer);
    double handling_s = costs->nic_post_s + (op == OP_SIGNAL ? 0 : costs->nic_payload_s) +
                        (operation_has_signal(op) ? costs->nic_signal_s : 0);
    price->transfer.bytes += llround(fmin(handling_s * platform->nic.bandwidth, 1e18));
}

double one_gpu_note_step(OneGpu *gpu, const Offer *offer) {
    const OneGpuCosts *costs = &gpu->platform->one_gpu;
    Operation op = offer->op;
    if (!operation_is_call(op) || op == OP_FAIL)
        return 0;
    if (offer->agent.kind == AGENT_STREAM)
        return op == OP_STORE ? costs->kernel_end_s : 0;
    double rest_s = op == OP_PUT || op == OP_PUT_SIGNAL ? costs->put_return_s : 0;
    if (offer->agent.kind == AGENT_WARP)
        return rest_s + costs->warp_call_s + (rings_doorbell(op) ? gpu->platform->costs.post_s : 0);
    return rest_s + costs->host_call_s + (needs_errand(op) ? costs->errand_return_s : 0);
}

static double queue_for(double *free_at_s, double from_s, double busy_s) {
    if (busy_s <= 0)
        return from_s;
    *free_at_s = fmax(*free_at_s, from_s) + busy_s;
    return *free_at_s;
}

static double time_in_driver(OneGpu *gpu, const Turn *turn) {
    bool copies = turn->copier != COPIER_HOST;
    if (turn->driver_s == 0 || copies == gpu->driver_was_copying)
        return turn->driver_s;
    gpu->driver_was_copying = copies;
    return turn->driver_s + gpu->platform->one_gpu.changeover_s;
}

double one_gpu_take_turn(OneGpu *gpu, const Turn *turn, double now_s) {
    double issued_s = queue_for(&gpu->driver_free_at_s, now_s, time_in_driver(gpu, turn));
    double copied_s = queue_for(&gpu->copiers_free_at_s[turn->copier], issued_s, turn->copy_s);
    double carried_s = queue_for(&gpu->bus_free_at_s, issued_s, turn->bus_s);
    return fmax(copied_s, carried_s) + turn->latency_s - now_s;
}

void one_gpu_free(OneGpu *gpu) {
    map_free(&gpu->receives_on_device);
}
