/*
 * What steps cost when all ranks share one GPU, as they do under `gpu --timed`. One thread then
 * makes every driver call, copies take turns, and messages pass through host memory.
 */
#ifndef SIM_TIMING_ONE_GPU_H
#define SIM_TIMING_ONE_GPU_H

#include "sim/timing/price.h"

/* A zeroed one, with its first two members set, is idle. */
typedef struct OneGpu {
    const Platform *platform;
    Machine *machine;
    double driver_free_at_s, bus_free_at_s, copiers_free_at_s[COPIER_COUNT];
    bool driver_was_copying;
    Map receives_on_device; /* by agent, of its latest blocking receive */
} OneGpu;

/* These correct a price of price.h. The actor has yet to take the offered step. */
void one_gpu_price_step(OneGpu *gpu, ActorId actor, const Offer *offer, Price *price);
void one_gpu_price_post(const OneGpu *gpu, ActorId actor, const Offer *offer, Price *price);
/* For each step that has taken effect. Returns how long its actor is still busy with it. */
double one_gpu_note_step(OneGpu *gpu, const Offer *offer);

/* Joins the queues now, and returns how long it takes until the turn is over. */
double one_gpu_take_turn(OneGpu *gpu, const Turn *turn, double now_s);
void one_gpu_free(OneGpu *gpu);

#endif
