/* A stream is an agent that takes its steps from a queue of work instead of from protocol code. */
#ifndef SIM_MACHINE_STREAMS_H
#define SIM_MACHINE_STREAMS_H

#include "sim/machine/state.h"

/* One that the rank does not list. */
Stream *stream_create(Machine *machine, AgentName name, ct_stream_kind kind);
/* One that it does. Returns its number. */
int32_t stream_add(Machine *machine, int32_t rank, ct_stream_kind kind);
/* If there is no such stream, it stops the agent and returns null. */
Stream *stream_numbered(Machine *machine, Agent *agent, int64_t number);
/* The number of the capture that the request's stream is in; 0 if none. */
uint32_t capture_of(const Machine *machine, const Agent *agent);

/*
 * A job is queued as: a step that orders the stream after the caller and `awaited`, which is taken
 * over; the job's own steps, if any; and its end.
 */
void stream_begin_job(Machine *machine, Stream *stream, Agent *caller, uintptr_t site,
                      Markers awaited);
void stream_add_step(Machine *machine, Stream *stream, const Job *job, Kernel *kernel);
void stream_end_job(Machine *machine, Stream *stream);

/* After the stream's agent has taken its step. */
void stream_finish_work(Machine *machine, Stream *stream);

#endif
