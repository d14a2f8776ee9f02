/* Boost.Context's C entry points. Its own header is C++. */
#ifndef SIM_MACHINE_BOOST_CONTEXT_H
#define SIM_MACHINE_BOOST_CONTEXT_H

#include <stddef.h>

typedef struct Transfer {
    void *context, *data;
} Transfer;

Transfer jump_fcontext(void *context, void *data);
void *make_fcontext(void *stack_top, size_t size, void (*entry)(Transfer));

#endif
