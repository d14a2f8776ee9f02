/* Lets long work end in good order on Ctrl-C, SIGTERM or SIGHUP. */
#ifndef BASE_INTERRUPT_H
#define BASE_INTERRUPT_H

#include <stdbool.h>

void interrupts_catch(void);
void interrupts_release(void);
bool interrupt_is_pending(void);

#endif
