#include "traces/import/cuda_names.h"

#include "base/memory.h"

#include <string.h>

static const struct {
    const char *stem;
    CudaRole role;
    ActivityKind kind;
} stems[] = {
    {"EventRecord", ROLE_ORDER, ACTIVITY_RECORD},
    {"EventRecordWithFlags", ROLE_ORDER, ACTIVITY_RECORD},
    {"StreamWaitEvent", ROLE_ORDER, ACTIVITY_WAIT},
    {"EventQuery", ROLE_ORDER, ACTIVITY_QUERY},
    {"StreamQuery", ROLE_ORDER, ACTIVITY_QUERY},
    {"EventSynchronize", ROLE_ORDER, ACTIVITY_SYNC_EVENT},
    {"StreamSynchronize", ROLE_ORDER, ACTIVITY_SYNC_STREAM},
    {"DeviceSynchronize", ROLE_ORDER, ACTIVITY_SYNC_DEVICE},
    {"CtxSynchronize", ROLE_ORDER, ACTIVITY_SYNC_DEVICE},
    {"ThreadSynchronize", ROLE_ORDER, ACTIVITY_SYNC_DEVICE},
    {"Free", ROLE_FREE, ACTIVITY_SYNC_DEVICE},
    {"FreeArray", ROLE_FREE, ACTIVITY_SYNC_DEVICE},
    {"FreeHost", ROLE_FREE, ACTIVITY_SYNC_DEVICE},
    {"HostFree", ROLE_FREE, ACTIVITY_SYNC_DEVICE},
    {"HostUnregister", ROLE_FREE, ACTIVITY_SYNC_DEVICE},
    {"MemFree", ROLE_FREE, ACTIVITY_SYNC_DEVICE},
    {"MemFreeHost", ROLE_FREE, ACTIVITY_SYNC_DEVICE},
    {"MemHostUnregister", ROLE_FREE, ACTIVITY_SYNC_DEVICE},
    {"DeviceReset", ROLE_FREE, ACTIVITY_SYNC_DEVICE},
    {"StreamBeginCapture", ROLE_BEGIN_CAPTURE, ACTIVITY_KIND_COUNT},
    {"StreamBeginCaptureToGraph", ROLE_BEGIN_CAPTURE, ACTIVITY_KIND_COUNT},
    {"StreamEndCapture", ROLE_END_CAPTURE, ACTIVITY_KIND_COUNT},
};

CudaMeaning cuda_call_meaning(const char *name) {
    CudaMeaning meaning = {.role = ROLE_OTHER, .kind = ACTIVITY_KIND_COUNT};
    const char *stem = name;
    if (!strncmp(name, "cuda", 4)) {
        stem += 4;
    } else if (!strncmp(name, "hip", 3)) {
        stem += 3;
    } else if (!strncmp(name, "cu", 2)) {
        stem += 2;
        meaning.is_driver = true;
    }
    size_t length = strcspn(stem, "_");
    for (size_t i = 0; i < COUNT_OF(stems); i++)
        if (!strncmp(stem, stems[i].stem, length) && !stems[i].stem[length]) {
            meaning.role = (uint8_t)stems[i].role;
            meaning.kind = (uint8_t)stems[i].kind;
        }
    if (!strncmp(stem, "Memcpy", 6) && !strstr(stem, "Async"))
        meaning.role = ROLE_BLOCKING_COPY;
    return meaning;
}

bool cuda_call_matters(const char *name) {
    static const char *const questions[] = {"Get",    "Attribute",   "IsCapturing",  "Occupancy",
                                            "Error",  "CaptureMode", "SetDevice",    "Elapsed",
                                            "Create", "Destroy",     "Configuration"};
    for (size_t i = 0; i < COUNT_OF(questions); i++)
        if (strstr(name, questions[i]))
            return false;
    return true;
}
