/* What a call of the CUDA runtime, the CUDA driver or HIP does, by its name. */
#ifndef TRACES_IMPORT_CUDA_NAMES_H
#define TRACES_IMPORT_CUDA_NAMES_H

#include "traces/workload/workload.h"

typedef enum CudaRole {
    ROLE_OTHER, /* it launches the work that has its correlation, if there is any */
    ROLE_ORDER,
    ROLE_BLOCKING_COPY,
    ROLE_FREE, /* it may wait for the device */
    ROLE_BEGIN_CAPTURE,
    ROLE_END_CAPTURE,
} CudaRole;

typedef struct CudaMeaning {
    uint8_t role;
    uint8_t kind; /* the ActivityKind of ROLE_ORDER */
    bool is_driver;
} CudaMeaning;

/* Suffixes such as _v3020 and _ptsz do not count. */
CudaMeaning cuda_call_meaning(const char *name);
/* Whether a call of this name can order or launch anything. An unknown one can. */
bool cuda_call_matters(const char *name);

#endif
