/* Lets long work end in good order on Ctrl-C, SIGTERM or SIGHUP. */
#ifndef BASE_INTERRUPT_H
#define BASE_INTERRUPT_H

#include <signal.h>
#include <stdbool.h>

void interrupts_catch(void);
void interrupts_release(void);
bool interrupt_is_pending(void);

/* Around a step that no signal may cut short. The first returns the mask for the second. */
sigset_t signals_block_all(void);
void signals_restore(const sigset_t *before);

#endif
