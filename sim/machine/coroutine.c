#include "sim/machine/coroutine.h"

#include "base/fixed_addresses.h"
#include "base/range.h"
#include "sim/machine/crash.h"
#include "sim/machine/hooks.h"

#include <sys/mman.h>

/* The guard below is wide so that a huge frame cannot step over it. */
enum { GUARD_BELOW = 64 << 20, GUARD_ABOVE = 1 << 20 };
enum { MAPPED_BYTES = GUARD_BELOW + STACK_BYTES + GUARD_ABOVE };

static Heap *state_heap;
static Coroutine *resident;

bool coroutines_open(const Program *program, RankSpacing spacing, Heap *heap, Error *error) {
    if (state_heap)
        return error_set(error, "only one machine can exist at a time");
    char *mapping = mmap(AGENT_STACK_ADDRESS, MAPPED_BYTES, PROT_NONE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED)
        return error_set(error, "cannot reserve memory for the agents' stack");
    if (mprotect(mapping + GUARD_BELOW, STACK_BYTES, PROT_READ | PROT_WRITE) != 0) {
        munmap(mapping, MAPPED_BYTES);
        return error_set(error, "cannot reserve memory for the agents' stack");
    }
    uintptr_t bottom = (uintptr_t)mapping + GUARD_BELOW;
    hooks = (Hooks){.program = program,
                    .spacing = spacing,
                    .stack_bottom = bottom,
                    .stack_top = bottom + STACK_BYTES,
                    .deepest = bottom + STACK_BYTES};
    hooks_install_runtime();
    state_heap = heap;
    resident = NULL;
    crash_handlers_install(GUARD_BELOW);
    return true;
}

void coroutines_close(void) {
    crash_handlers_remove();
    munmap((void *)(hooks.stack_bottom - GUARD_BELOW), MAPPED_BYTES);
    hooks = (Hooks){0};
    state_heap = NULL;
}

static uint32_t live_size(const Coroutine *coroutine) {
    return coroutine->context ? (uint32_t)(hooks.stack_top - (uintptr_t)coroutine->context) : 0;
}

void coroutines_flush(void) {
    if (!resident)
        return;
    uint32_t size = live_size(resident);
    if (size != resident->saved_size) {
        heap_release(state_heap, resident->saved, resident->saved_size);
        resident->saved = heap_allocate(state_heap, size);
        resident->saved_size = size;
    }
    if (size)
        memcpy(resident->saved, resident->context, size);
    resident = NULL;
}

void coroutines_forget(void) {
    resident = NULL;
}

void coroutine_enter(Coroutine *coroutine) {
    if (resident == coroutine)
        return;
    coroutines_flush();
    if (coroutine->context)
        memcpy(coroutine->context, coroutine->saved, coroutine->saved_size);
    coroutine->has_saved_hash = false;
    resident = coroutine;
}

/* What others left below the live frames would end up in new frames, and so in fingerprints. */
static void wipe_dead_frames(const Coroutine *coroutine) {
    uintptr_t live = hooks.stack_top - live_size(coroutine);
    uintptr_t used = hooks.deepest - HOOK_FRAME_BYTES;
    if (used < hooks.stack_bottom)
        used = hooks.stack_bottom;
    if (used < live)
        memset((void *)used, 0, live - used);
    hooks.deepest = live;
}

Pause coroutine_run(Coroutine *coroutine, const Role *role, int64_t result) {
    coroutine_enter(coroutine);
    wipe_dead_frames(coroutine);
    if (!coroutine->context)
        coroutine->context = make_fcontext((void *)hooks.stack_top, STACK_BYTES, hooks_start_agent);
    hooks.runtime.rank = role->rank;
    hooks.runtime.block = role->block;
    hooks.runtime.blocks = role->blocks;
    hooks.runtime.warp = role->warp;
    hooks.runtime.warps = role->warps;
    hooks.role = role;
    hooks.result = result;
    hooks.pause = (Pause){0};
    hooks.range_write_site = 0;
    hooks.resumes++;
    hooks.blocks_left = MOST_BLOCKS_BETWEEN_PAUSES;
    current_runtime = &hooks.runtime;

    hooks.is_running = true;
    void *context = jump_fcontext(coroutine->context, NULL).context;
    hooks.is_running = false;

    hooks.role = NULL;
    coroutine->context = hooks.pause.kind == PAUSE_REQUEST ? context : NULL;
    return hooks.pause;
}

void coroutine_release(Coroutine *coroutine) {
    if (resident == coroutine)
        resident = NULL;
    heap_release(state_heap, coroutine->saved, coroutine->saved_size);
    *coroutine = (Coroutine){0};
}

Key coroutine_hash(Coroutine *coroutine) {
    size_t size = coroutine->context ? hooks.first_frame - (uintptr_t)coroutine->context : 0;
    if (resident == coroutine)
        return key_of_bytes(coroutine->context, size);
    if (!coroutine->has_saved_hash)
        coroutine->saved_hash = key_of_bytes(coroutine->saved, size);
    coroutine->has_saved_hash = true;
    return coroutine->saved_hash;
}

bool is_on_agent_stack(uintptr_t address, size_t size) {
    return bytes_lie_within(address, size, hooks.stack_bottom, hooks.stack_top);
}
