#include "sim/machine/kernels.h"

#include "sim/machine/actors.h"
#include "sim/machine/agents.h"
#include "sim/machine/barriers.h"
#include "sim/machine/gathering.h"
#include "sim/machine/jobs.h"
#include "sim/machine/markers.h"
#include "sim/machine/objects.h"
#include "sim/machine/observe.h"
#include "sim/machine/ordering.h"
#include "sim/machine/residency.h"
#include "sim/machine/rules.h"
#include "sim/machine/streams.h"

static void queue_steps(Machine *machine, Stream *stream, Kernel *kernel, uintptr_t site) {
    Job step = {
        .request = {.op = OP_KERNEL_BEGIN, .site = site, .text = kernel->launch.kernel->name}};
    stream_add_step(machine, stream, &step, kernel);
    step.request.op = OP_KERNEL_END;
    stream_add_step(machine, stream, &step, kernel);
    stream_end_job(machine, stream);
    if (!kernel->launch.kernel->is_host_function)
        kernel->trigger = marker_create(machine, stream->agent, stream->markers++);
}

/* The stream's own agent is ordered after the predecessor's end, so another one runs the kernel. */
static void queue_early(Machine *machine, Agent *caller, Stream *stream, Kernel *kernel,
                        uintptr_t site) {
    AgentName name = stream->agent->name;
    name.launch = kernel->number + 1;
    Stream *lane = stream_create(machine, name, stream->kind);
    machine->reliances.launches_early = true;
    Markers awaited = stream->later_waits;
    stream->later_waits = (Markers){0};
    markers_add(machine, &awaited, stream->last_trigger);
    kernel->predecessor = marker_share(stream->tail);
    stream_begin_job(machine, lane, caller, site, awaited);
    queue_steps(machine, lane, kernel, site);
    queue_wait(machine, caller, stream, site, lane->tail);
}

void queue_kernel(Machine *machine, Agent *caller, Stream *stream, const Job *job) {
    Kernel *kernel = HEAP_NEW(machine->heap, Kernel);
    kernel->launch = *job->launch;
    kernel->number = stream->launches++;
    if (job->request.op == OP_LAUNCH_EARLY && stream->last_trigger) {
        queue_early(machine, caller, stream, kernel, job->request.site);
    } else {
        stream_begin_job(machine, stream, caller, job->request.site, (Markers){0});
        queue_steps(machine, stream, kernel, job->request.site);
    }
    marker_assign(machine, &stream->last_trigger, kernel->trigger);
}

/* The stream is ordered after every earlier user of its slots, so their ticks can just go on. */
static void start_agent(Machine *machine, Stream *stream, Kernel *kernel, int32_t block,
                        int32_t warp) {
    uint32_t first_of_block = (uint32_t)(block * kernel->launch.warps);
    uint32_t position = first_of_block + (uint32_t)warp;
    if (position == stream->warp_slots.count)
        LIST_PUSH(machine->heap, &stream->warp_slots, new_slot(machine));
    uint32_t slot = stream->warp_slots.items[position];
    const Agent *parent = stream->agent;
    AgentKind kind = kernel->launch.kernel->is_host_function ? AGENT_HOST_FUNCTION : AGENT_WARP;
    Agent *agent = agent_create(
        machine,
        (AgentName){parent->name.rank, kind, parent->name.stream, kernel->number, block, warp},
        (Epoch){slot, view_tick(&parent->view, slot)});
    agent->kernel = kernel;
    agent->where.block = kind == AGENT_WARP ? stream->warp_slots.items[first_of_block] : 0;
    agent->request.text = kernel->launch.kernel->name;
    agent->request.site = parent->request.site;
}

static Outcome perform_begin(Machine *machine, Agent *agent, int32_t choice) {
    (void)choice;
    Kernel *kernel = agent->stream->first->kernel;
    int32_t blocks = (int32_t)kernel->launch.blocks;
    int32_t warps = (int32_t)kernel->launch.warps;
    gather(machine, &kernel->begun, agent);
    kernel->running = kernel->grid_barrier.expected = (uint32_t)(blocks * warps);
    kernel->untriggered = (uint32_t)blocks;
    kernel->blocks = heap_allocate(machine->heap, (size_t)blocks * sizeof(Block));
    for (int32_t block = 0; block < blocks; block++) {
        kernel->blocks[block].running = kernel->blocks[block].barrier.expected = (uint32_t)warps;
        for (int32_t warp = 0; warp < warps; warp++)
            start_agent(machine, agent->stream, kernel, block, warp);
    }
    return (Outcome){0};
}

const Rule kernel_begin_rule = {.perform = perform_begin};

static bool follows_predecessor(const Agent *warp) {
    const Marker *predecessor = warp->kernel->predecessor;
    return predecessor && predecessor->is_reached &&
           view_covers(&warp->view, predecessor->view.own);
}

/*
 * The trigger publishes nothing that the kernel did: only what it was itself ordered after, and its
 * predecessor if some block triggered only after that had ended.
 */
static void complete_trigger(Machine *machine, Agent *agent) {
    Kernel *kernel = agent->kernel;
    bool is_informed = false;
    for (int64_t i = 0; kernel->predecessor && i < kernel->launch.blocks; i++)
        is_informed |= kernel->blocks[i].trigger_was_informed;
    View view = view_share(&kernel->begun.view);
    if (is_informed)
        view_join(machine->heap, &view, &kernel->predecessor->view);
    marker_reach(machine, kernel->trigger, agent, &view);
    view_release(machine->heap, &view);
}

static void trigger(Machine *machine, Agent *agent, bool is_informed) {
    Block *block = &agent->kernel->blocks[agent->name.block];
    if (block->has_triggered)
        return;
    block->has_triggered = true;
    block->trigger_was_informed = is_informed;
    if (--agent->kernel->untriggered == 0)
        complete_trigger(machine, agent);
}

void kernel_agent_returned(Machine *machine, Agent *agent) {
    Kernel *kernel = agent->kernel;
    Block *block = &kernel->blocks[agent->name.block];
    gather(machine, &kernel->returned, agent);
    barrier_drop_member(machine, &block->barrier);
    block->return_was_informed |= follows_predecessor(agent);
    if (--block->running == 0) {
        trigger(machine, agent, block->return_was_informed);
        leave_multiprocessor(machine, agent);
    }
    if (--kernel->running == 0)
        wake_all(machine, &kernel->waiters);
}

static bool all_agents_returned(Machine *machine, Agent *agent, Waiters **waiters) {
    (void)machine;
    Kernel *kernel = agent->stream->first->kernel;
    *waiters = &kernel->waiters;
    return kernel->running == 0;
}

static Outcome perform_end(Machine *machine, Agent *agent, int32_t choice) {
    (void)choice;
    Kernel *kernel = agent->stream->first->kernel;
    acquire_gathering(machine, agent, &kernel->returned);
    gathering_release(machine, &kernel->returned);
    gathering_release(machine, &kernel->begun);
    for (uint32_t i = 0; i < kernel->proxy_fences.count; i++)
        view_release(machine->heap, &kernel->proxy_fences.items[i]);
    LIST_FREE(machine->heap, &kernel->proxy_fences);
    marker_release(machine, kernel->trigger);
    marker_release(machine, kernel->predecessor);
    heap_release(machine->heap, kernel->blocks, (size_t)kernel->launch.blocks * sizeof(Block));
    heap_release(machine->heap, kernel, sizeof *kernel);
    return (Outcome){0};
}

const Rule kernel_end_rule = {.is_possible = all_agents_returned, .perform = perform_end};

static void offer_trigger(Machine *machine, Agent *agent, Offer *offer) {
    if (agent->kernel->predecessor && agent->kernel->launch.warps > 1)
        offer_cuda_call(machine, agent, offer);
}

/* A block's first trigger counts, so one that passes on less must get its chance to be first. */
static Outcome perform_trigger(Machine *machine, Agent *agent, int32_t choice) {
    (void)choice;
    bool is_informed = follows_predecessor(agent);
    if (agent->kernel->blocks[agent->name.block].trigger_was_informed && !is_informed)
        observe_conflict(machine, cuda_object(agent));
    trigger(machine, agent, is_informed);
    return (Outcome){0};
}

const Rule trigger_rule = {.offer = offer_trigger, .perform = perform_trigger};

static void await_predecessor(Machine *machine, Agent *agent) {
    markers_add(machine, &agent->awaited, agent->kernel->predecessor);
}

static Outcome follow_predecessor(Machine *machine, Agent *agent, int32_t choice) {
    (void)choice;
    if (agent->kernel->predecessor)
        fence_after_predecessor(machine, agent, &agent->kernel->predecessor->view);
    return (Outcome){0};
}

const Rule predecessor_rule = {.admit = await_predecessor, .perform = follow_predecessor};
