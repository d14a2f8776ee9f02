/* What a host asks of a stream, whether at once or through a graph. */
#ifndef SIM_MACHINE_JOBS_H
#define SIM_MACHINE_JOBS_H

#include "sim/machine/state.h"

/* Queues the job, which is no event record or wait. Returns the request that it makes, or 0. */
int64_t queue_job(Machine *machine, Agent *caller, Stream *stream, const Job *job);
/* Queues a step that only waits for the marker, which may be null. */
void queue_wait(Machine *machine, Agent *caller, Stream *stream, uintptr_t site, Marker *marker);
/* The same for an event's record or wait. */
void queue_event_step(Machine *machine, Agent *caller, Stream *stream, uintptr_t site,
                      Marker *awaited);

/* If there is no such event, it stops the agent and returns null. */
CudaEvent *event_numbered(Machine *machine, Agent *agent, int64_t number);

#endif
