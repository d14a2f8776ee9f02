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

/*
 * For a copy of `size` real bytes; the source of a fill is 0. In a run that is not timed they do
 * nothing. The first is for host memory alone, and is called until it is true.
 */
bool ballast_move_on_host(Run *run, Work *work, uint64_t target, uint64_t source, size_t size);
void ballast_enqueue(Run *run, Work *work, CUstream stream, uint64_t target, uint64_t source,
                     size_t size);

#endif
