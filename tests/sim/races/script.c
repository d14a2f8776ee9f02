#include "tests/sim/races/script.h"

void script_start(Script *script, int32_t ranks) {
    *script = (Script){.workload = {FORMAT_KINETO, TRAIT_WAITS | TRAIT_STREAMS}};
    Workload *workload = &script->workload;
    int32_t *members = pool_allocate(&workload->pool, (size_t)ranks, sizeof *members);
    for (int32_t rank = 0; rank < ranks; rank++) {
        *workload_rank(workload, rank) = (RankTrace){.is_present = true, .has_start = true};
        members[rank] = rank;
    }
    VECTOR_PUSH(&workload->groups, (RankGroup){"world", ranks, members, false});
}

void script_start_recording(Script *script, int32_t ranks) {
    script_start(script, ranks);
    script->workload.format = FORMAT_RECORDING;
    script->workload.traits |= TRAIT_BATCHES | TRAIT_END;
    for (int32_t rank = 0; rank < ranks; rank++) {
        RankTrace *trace = &script->workload.ranks.items[rank];
        trace->has_mpi = trace->has_cuda = trace->has_nccl = true;
    }
}

static int32_t lane_of(Script *script, LaneKind kind, int32_t digit) {
    char name[] = {(char)('0' + digit), 0};
    return digit < 0 ? digit : workload_lane(&script->workload, script->rank, kind, 0, name);
}

Activity *script_call(Script *script, ActivityKind kind, int32_t stream, int64_t amount) {
    Activity activity = activity_of(kind, script->rank, name_of(&activity_kind_names, kind));
    activity.thread = lane_of(script, LANE_THREAD, script->thread);
    activity.stream = lane_of(script, LANE_STREAM, stream);
    activity.amount = amount;
    VECTOR_PUSH(&script->workload.activities, activity);
    return VECTOR_LAST(&script->workload.activities);
}

static uint32_t last_call(const Script *script) {
    return (uint32_t)script->workload.activities.count - 1;
}

MemoryAccess *script_touch(Script *script, AccessKind kind, uint64_t address, uint64_t bytes) {
    VECTOR_PUSH(&script->workload.accesses,
                (MemoryAccess){last_call(script), kind, 0, address, bytes, .is_exact = true});
    return VECTOR_LAST(&script->workload.accesses);
}

void script_communicate(Script *script, CommunicationKind kind, int32_t peer) {
    Communication part = communication_of(kind, last_call(script));
    part.group = 0;
    part.peer = peer;
    VECTOR_PUSH(&script->workload.communications, part);
}

void script_await(Script *script, uint32_t activity) {
    script_call(script, ACTIVITY_AWAIT, NONE, UNKNOWN);
    VECTOR_PUSH(&script->workload.prerequisites, (Prerequisite){last_call(script), activity});
}

Inspection *script_open(Script *script) {
    static const InspectOptions defaults = {0};
    script->inspection = (Inspection){.capture = &script->capture,
                                      .workload = &script->workload,
                                      .options = &defaults,
                                      .report = &script->report,
                                      .findings = &script->findings};
    meetings_find(&script->workload, &script->inspection.meetings);
    dependencies_find(&script->workload, &script->inspection.dependencies);
    return &script->inspection;
}

const Report *script_check(Script *script) {
    VECTOR_PUSH(&script->capture.workloads, script->workload);
    script->workload = (Workload){0};
    inspect_capture(&script->capture, &(InspectOptions){0}, &script->report);
    return &script->report;
}

void script_free(Script *script) {
    for (size_t i = 0; i < script->findings.count; i++)
        hazard_free(&script->findings.items[i].hazard);
    VECTOR_FREE(&script->findings);
    meetings_free(&script->inspection.meetings);
    dependencies_free(&script->inspection.dependencies);
    report_free(&script->report);
    capture_free(&script->capture);
    workload_free(&script->workload);
}
