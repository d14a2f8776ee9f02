/* An agent's first and last steps, and the threads that a main thread spawns. */
#include "sim/machine/agents.h"
#include "sim/machine/bulk.h"
#include "sim/machine/gathering.h"
#include "sim/machine/kernels.h"
#include "sim/machine/markers.h"
#include "sim/machine/observe.h"
#include "sim/machine/ordering.h"
#include "sim/machine/pointers.h"
#include "sim/machine/residency.h"
#include "sim/machine/rules.h"

#include <inttypes.h>

static Outcome perform_start(Machine *machine, Agent *agent, int32_t choice) {
    if (agent->name.kind != AGENT_HOST)
        acquire_gathering(machine, agent, &agent->kernel->begun);
    if (agent->name.kind == AGENT_WARP)
        fence_at_kernel_start(machine, agent);
    take_multiprocessor(machine, agent, choice);
    return (Outcome){0};
}

const Rule start_rule = {.is_possible = has_room_to_start,
                         .offer = offer_placement,
                         .alternatives = list_placements,
                         .perform = perform_start};

static Outcome perform_exit(Machine *machine, Agent *agent, int32_t choice) {
    (void)choice;
    if (agent->name.kind != AGENT_HOST) {
        if (agent->name.kind == AGENT_WARP)
            fence_at_kernel_end(machine, agent);
        publish_bulk_copies(machine, agent);
        kernel_agent_returned(machine, agent);
        return (Outcome){0};
    }
    machine->state->unfinished--;
    if (agent->kernel)
        marker_reach(machine, rank_of(machine, agent)->threads.items[agent->name.launch - 1], agent,
                     share_view(agent));
    heap_release(machine->heap, agent->kernel, sizeof(Kernel));
    agent->kernel = NULL;
    return (Outcome){0};
}

const Rule exit_rule = {.perform = perform_exit};

static void admit_spawn(Machine *machine, Agent *agent) {
    check_arguments(machine, agent);
}

static Outcome perform_spawn(Machine *machine, Agent *agent, int32_t choice) {
    (void)choice;
    Rank *rank = rank_of(machine, agent);
    AgentName name = {
        .rank = agent->name.rank, .kind = AGENT_HOST, .launch = (int32_t)rank->threads.count + 1};
    Agent *thread = agent_create(machine, name, (Epoch){.slot = new_slot(machine)});
    thread->kernel = HEAP_NEW(machine->heap, Kernel);
    thread->kernel->launch = *agent->request.launch;
    thread->request.text = agent->request.text;
    thread->request.site = agent->request.site;
    gather(machine, &thread->granted, agent);
    LIST_PUSH(machine->heap, &rank->threads, marker_create(machine, thread, 0));
    machine->state->unfinished++;
    return (Outcome){.result = name.launch};
}

const Rule spawn_rule = {.admit = admit_spawn, .perform = perform_spawn};

static void admit_join(Machine *machine, Agent *agent) {
    const Markers *threads = &rank_of(machine, agent)->threads;
    int64_t number = agent->request.operand;
    if (number >= 1 && number <= threads->count)
        markers_add(machine, &agent->awaited, threads->items[number - 1]);
    else
        stop_agent(machine, agent, FAULT_MISUSE, "pass what ct_spawn returned",
                   "this rank has no thread %" PRId64, number);
}

const Rule join_rule = {.admit = admit_join, .perform = perform_nothing};
