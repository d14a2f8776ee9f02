#include "sim/machine/pointers.h"

#include "base/range.h"
#include "sim/machine/observe.h"
#include "sim/machine/shadow.h"

static bool is_constant(const Program *program, uintptr_t address, size_t size) {
    return bytes_lie_within(address, size, program->image_begin, program->image_end);
}

/* Of one that overruns its buffer, the first byte will do. */
static void locate(const Machine *machine, uintptr_t address, size_t size, Place *place) {
    Text unused = {0};
    if (size && !place->size && !place_at(&machine->space, address, size, place, &unused))
        place_at(&machine->space, address, 1, place, &unused);
    text_free(&unused);
}

/* The cause is in `reason`. A report takes an empty place for a local variable, so both ends of a
 * transfer are found first. */
static void refuse(Machine *machine, Agent *agent, const char *remedy) {
    const Request *request = &agent->request;
    if (request->source || operation_is_receive(request->op) || request->op == OP_MEMSET) {
        locate(machine, request->source, request->size, &agent->source);
        locate(machine, request->address, request->size, &agent->place);
    }
    stop_agent(machine, agent, FAULT_MISUSE, remedy, "%s", text_string(&machine->reason));
}

static void check_reach(Machine *machine, Agent *agent, Place place, Reach reach) {
    const Buffer *buffer = &machine->program->buffers.items[place.buffer];
    bool on_gpu = reach == BY_GPU || (reach == BY_AGENT && agent->name.kind == AGENT_WARP);
    bool copies = agent->request.op == OP_MEMCPY || agent->request.op == OP_MEMSET;
    if (on_gpu && buffer->space == CT_HOST) {
        text_append(&machine->reason, "the GPU touches %s, which is pageable host memory",
                    buffer->name);
        refuse(machine, agent, "copy it, or declare it with .space = CT_PINNED");
    } else if (!on_gpu && reach == BY_AGENT && buffer->space == CT_DEVICE) {
        text_append(&machine->reason, "the host touches %s, which is device memory", buffer->name);
        refuse(machine, agent, "use ct_memcpy or a kernel, or declare it with .space = CT_PINNED");
    } else if (place.rank != agent->name.rank && !on_gpu &&
               !(copies && buffer->space == CT_DEVICE)) {
        text_append(&machine->reason, "the pointer is into another rank's copy of %s",
                    buffer->name);
        refuse(machine, agent,
               "ct_peer is for a kernel's own accesses, a stream's values, and copies of device "
               "memory");
    }
}

bool resolve(Machine *machine, Agent *agent, uintptr_t address, size_t size, Reach reach,
             Place *place) {
    if (!size || (reach >= BY_ENGINE_NOW_READ && is_on_agent_stack(address, size)) ||
        (reach == BY_ENGINE_NOW_READ && is_constant(machine->program, address, size)))
        return true;
    text_clear(&machine->reason);
    if (place_at(&machine->space, address, size, place, &machine->reason))
        check_reach(machine, agent, *place, reach);
    else
        refuse(machine, agent, NULL);
    return !agent->is_stopped;
}

bool resolve_word(Machine *machine, Agent *agent, uintptr_t address, Reach reach, Place *place) {
    size_t size = type_size(agent->request.type);
    if (resolve(machine, agent, address, size, reach, place) && place->offset % size != 0)
        stop_agent(machine, agent, FAULT_MISUSE, NULL,
                   "the word is not aligned to its size of %zu bytes", size);
    return !agent->is_stopped;
}

bool check_arguments(Machine *machine, Agent *agent) {
    const ct_launch_request *launch = agent->request.launch;
    for (int i = 0; i < launch->kernel->argument_count && !agent->is_stopped; i++)
        if (is_on_agent_stack((uintptr_t)launch->arguments[i].integer, 1))
            stop_agent(machine, agent, FAULT_MISUSE, "pass its value, or a pointer into a buffer",
                       "argument %d of %s points at a local variable of the host", i + 1,
                       launch->kernel->name);
    return !agent->is_stopped;
}

void read_bytes(Machine *machine, const Accessor *accessor, Place place, uintptr_t address,
                void *bytes, size_t size) {
    if (!size)
        return;
    if (place.size)
        shadow_access(machine, accessor, place, false);
    memcpy(bytes, place.size ? place_memory(&machine->space, place) : (void *)address, size);
}

void write_bytes(Machine *machine, const Accessor *accessor, Place place, uintptr_t address,
                 const void *bytes, size_t size) {
    if (!size)
        return;
    if (place.size) {
        place.size = (uint32_t)size;
        shadow_access(machine, accessor, place, true);
    }
    memcpy(place.size ? place_memory(&machine->space, place) : (void *)address, bytes, size);
}
