/* Resident blocks. Each warp is a coroutine, whose turns have random lengths. */
#include "tests/gpu_backend/stand_in/driver/driver.h"

#include "base/memory.h"
#include "base/vector.h"
#include "sim/machine/boost_context.h"

#include <string.h>
#include <sys/mman.h>
#include <time.h>

enum { STACK_BYTES = 1 << 17, LONGEST_TURN = 1024, STALE_BYTE = 0xcd };
/* GPUs do not share a clock. */
static const unsigned long CLOCK_OFFSET_NS = 7000000000000;

typedef struct Warp {
    void *coroutine;
    char *stack;
    bool is_at_barrier, has_ended;
} Warp;

typedef struct Block {
    struct Block *next;
    Grid *grid;
    unsigned index, warp_count;
    char *shared;
    Warp warps[];
} Block;

static _Thread_local struct {
    const Grid *grid;
    Warp *warp;
    void *scheduler;
    unsigned seed;
    VECTOR(char *) spare_stacks;
} running;

static void yield(void) {
    running.scheduler = jump_fcontext(running.scheduler, NULL).context;
}

static void wait_at_barrier(void) {
    running.warp->is_at_barrier = true;
    yield();
}

static void end_warp(void) {
    running.warp->has_ended = true;
    yield();
}

static unsigned long clock_ns(void) {
    struct timespec now;
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    CUdevice device = running.grid->function->module->context->device;
    return (unsigned long)now.tv_sec * 1000000000U + (unsigned long)now.tv_nsec +
           CLOCK_OFFSET_NS * (unsigned long)(device + 1);
}

static void start_warp(Transfer from) {
    running.scheduler = from.context;
    running.grid->function->entry->call((void **)running.grid->parameters);
    end_warp();
}

static char *take_stack(void) {
    if (running.spare_stacks.count)
        return running.spare_stacks.items[--running.spare_stacks.count];
    char *stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (stack == MAP_FAILED)
        out_of_memory();
    return stack;
}

static Block *new_block(Grid *grid, unsigned warps) {
    Block *block = allocate(1, sizeof *block + warps * sizeof(Warp));
    block->grid = grid;
    block->index = grid->admitted++;
    block->warp_count = warps;
    size_t shared_size = grid->function->module->shared_size;
    block->shared = memset(allocate(1, shared_size), STALE_BYTE, shared_size);
    for (Warp *warp = block->warps; warp < block->warps + warps; warp++) {
        warp->stack = take_stack();
        warp->coroutine = make_fcontext(warp->stack + STACK_BYTES, STACK_BYTES, start_warp);
    }
    return block;
}

void admit_blocks(CUcontext context, Grid *grid) {
    attach_module(grid->function->module);
    unsigned warps = (grid->threads + LANES - 1) / LANES;
    unsigned room = (unsigned)multiprocessor_count() * WARPS_PER_MULTIPROCESSOR;
    while (grid->admitted < grid->blocks && context->resident_warps + warps <= room &&
           (grid->admitted || context->resident_kernels < MOST_KERNELS)) {
        context->resident_kernels += !grid->admitted;
        context->resident_warps += warps;
        Block *block = new_block(grid, warps);
        block->next = context->blocks;
        context->blocks = block;
    }
}

static void give_turn(Block *block, unsigned index) {
    const Grid *grid = running.grid = block->grid;
    Warp *warp = running.warp = &block->warps[index];
    *grid->function->module->warp = (RunningWarp){
        .thread = {index * LANES, 0, 0},
        .block = {block->index, 0, 0},
        .block_size = {grid->threads, 1, 1},
        .grid_size = {grid->blocks, 1, 1},
        .stack_begin = warp->stack,
        .stack_end = warp->stack + STACK_BYTES,
        .branches_left = 1 + (unsigned)rand_r(&running.seed) % LONGEST_TURN,
        .yield = yield,
        .barrier = wait_at_barrier,
        .exit = end_warp,
        .clock_ns = clock_ns,
        .check_system_atomic = check_system_atomic,
    };
    warp->coroutine = jump_fcontext(warp->coroutine, NULL).context;
}

/* Whether any warp is left. As on the hardware, a barrier does not wait for those that ended. */
static bool run_block(Block *block) {
    CUmodule module = block->grid->function->module;
    unsigned live = 0, waiting = 0;
    memcpy(module->shared, block->shared, module->shared_size);
    for (unsigned i = 0; i < block->warp_count; i++) {
        const Warp *warp = &block->warps[i];
        if (!warp->has_ended && !warp->is_at_barrier)
            give_turn(block, i);
        live += !warp->has_ended;
        waiting += warp->is_at_barrier;
    }
    memcpy(block->shared, module->shared, module->shared_size);
    for (unsigned i = 0; waiting == live && i < block->warp_count; i++)
        block->warps[i].is_at_barrier = false;
    return live;
}

static void retire(CUcontext context, Block *block) {
    context->resident_warps -= block->warp_count;
    context->resident_kernels -= ++block->grid->ended == block->grid->blocks;
    for (unsigned i = 0; i < block->warp_count; i++)
        VECTOR_PUSH(&running.spare_stacks, block->warps[i].stack);
    free(block->shared);
    free(block);
}

void run_blocks(CUcontext context) {
    for (Block **link = &context->blocks, *block = NULL; (block = *link);) {
        if (run_block(block)) {
            link = &block->next;
        } else {
            *link = block->next;
            retire(context, block);
        }
    }
}
