/* The host's side of the kernel that stays on each GPU through a run: its NICs and its relay. */
#ifndef GPU_BACKEND_MODULE_SERVICES_H
#define GPU_BACKEND_MODULE_SERVICES_H

#include "gpu_backend/module/run.h"

/*
 * Finds out whether a kernel can stay while others come and go. If not, the services end before
 * each run starts: nothing is delivered, and no kernel can be stopped.
 */
bool services_probe(const Storage *storage, Error *error);
/* Returns once they are all resident, and each GPU's clock is known. */
bool services_start(Run *run, Error *error);
/* Unless the run was stopped, the NICs first deliver what is left. */
void services_dismiss(Run *run);
bool services_await(const Run *run, Error *error);
/* For a run that fell silent without them. False. */
bool services_explain_absence(Error *error);

#endif
