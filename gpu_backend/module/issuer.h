/*
 * In a timed run, a thread of its own makes the driver's calls, in the order in which work became
 * free to run. A launch takes microseconds. Made by the dispatcher, under the run's lock, it would
 * hold up every host thread, message and stream, which in a real job it does not.
 */
#ifndef GPU_BACKEND_MODULE_ISSUER_H
#define GPU_BACKEND_MODULE_ISSUER_H

#include "gpu_backend/module/work.h"

/* Returns once the thread is ready. It ends after the dispatcher. */
bool issuer_start(Run *run, Error *error);
/* For work that has a channel. It needs the run's lock. */
void issuer_add(Run *run, const Work *work);

/* These two allow for a run that has none. Its failure becomes the run's. */
bool issuer_has_ended(const Run *run);
void issuer_join(Run *run);

#endif
