/*
 * A payload is a few real words. So that a timed run takes as long as its declared bytes would,
 * each copy also moves that many bytes of ballast, between the same kinds of memory.
 */
#ifndef GPU_BACKEND_MODULE_BALLAST_H
#define GPU_BACKEND_MODULE_BALLAST_H

#include "gpu_backend/module/work.h"

/* Before the first timed run, on a storage of one GPU. It lasts until the process ends. */
bool ballast_create(Storage *storage, Error *error);
/* Lets the calling thread make each kind of the driver's calls once, before a run's clock starts.
 */
bool ballast_rouse_driver(const Storage *storage, Error *error);

/* These are for the work's `copy`, in a timed run. */
uint64_t ballast_bytes_of(const Run *run, const Work *work);
/* For host memory alone. It is called until it is true. */
bool ballast_move_on_host(Run *run, Work *work);
bool ballast_enqueue(const Run *run, const Work *work, CUstream stream, Error *error);

#endif
