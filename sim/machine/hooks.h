/* What coroutine.c shares with the code that runs on an agent's stack. */
#ifndef SIM_MACHINE_HOOKS_H
#define SIM_MACHINE_HOOKS_H

#include "sim/machine/boost_context.h"
#include "sim/machine/coroutine.h"

/* More than the hooks use below the protocol's own frames. */
enum { HOOK_FRAME_BYTES = 512 };

/* The hooks get no context from the compiler, so there is one of these for the process. */
typedef struct Hooks {
    Runtime runtime;
    const Program *program;
    RankSpacing spacing;
    uintptr_t stack_bottom, stack_top;
    uintptr_t first_frame; /* above it is nothing of the protocol's */
    bool is_running;
    const Role *role;
    void *machine_context;
    int64_t result;
    Pause pause;
    uint64_t resumes;
    uint32_t blocks_left;
    uintptr_t last_site;        /* of the basic block last entered */
    uintptr_t deepest;          /* the lowest frame since the stack was last wiped */
    uintptr_t range_write_site; /* of the pause before this one, if that was a struct's write */
} Hooks;

extern Hooks hooks;

void hooks_install_runtime(void);
void hooks_start_agent(Transfer transfer);
/* Leaves the agent for good, with `hooks.pause` set to this kind and site. */
_Noreturn void hooks_abandon_agent(PauseKind kind, uintptr_t site);

#endif
