/* What a search asks in order to tell whether the senders to one receive are interchangeable. */
#ifndef SIM_MACHINE_SENDERS_H
#define SIM_MACHINE_SENDERS_H

#include "sim/machine/machine.h"

/* Whether the actor's next step matches a host thread's ct_recv from any source. */
bool is_blocking_any_source_match(const Machine *machine, ActorId actor);

typedef enum Likeness {
    MESSAGES_ALIKE,
    MESSAGES_DIFFER,    /* although their senders have made equally many calls, and no choice */
    MESSAGES_UNRELATED, /* or one is synchronous, and would tell its sender about the others */
} Likeness;

/* Of the messages that the match could take from two ranks. `line` is where the second was sent. */
Likeness compare_messages(const Machine *machine, ActorId receive, const int32_t ranks[2],
                          SourceLine *line);

/* Covers the agent's locals and its rank's buffers. */
Key key_of_private_state(Machine *machine, const AgentName *name);

/* Until this is called with null, that agent's receives order it after nothing. */
void withhold_senders_views(Machine *machine, const AgentName *receiver);

#endif
