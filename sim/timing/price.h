/* What each step costs on a platform. */
#ifndef SIM_TIMING_PRICE_H
#define SIM_TIMING_PRICE_H

#include "sim/machine/machine.h"
#include "sim/timing/network.h"

typedef enum Copier {
    COPIER_HOST,
    COPIER_UPLOAD,
    COPIER_DOWNLOAD,
    COPIER_DEVICE,
    COPIER_COUNT
} Copier;

/* On a GPU that the ranks share: a time in the driver, one in a copier, and then a latency. */
typedef struct Turn {
    double driver_s, copy_s, latency_s;
    double bus_s; /* of an upload or download, on a bus that both share */
    Copier copier;
    bool leads; /* like Price.lead_s */
} Turn;

/* First the transfer leaves its source, or else the turn is taken; then the delay passes. */
typedef struct Price {
    bool has_transfer;
    Transfer transfer;
    Turn turn;
    double delay_s;
    double lead_s;      /* comes first, and passes even while the step is not yet possible */
    double hops;        /* how many times the transfer's latency adds to the delay */
    double work_s;      /* the part of the delay that faster compute shortens */
    double bytes_moved; /* between different ranks */
} Price;

/* The call that a step carries out, in whole or as its first half. */
static inline Operation offer_subject(const Offer *offer) {
    return offer->op == OP_ISSUE ? offer->work : offer->op;
}

/*
 * From when a step becomes possible until it takes effect, without a collective's flows. If
 * `was_issued`, the step is the second half of a call.
 */
Price price_of_step(const Platform *platform, const Offer *offer, bool was_issued);
/* From when a post starts to leave until it has arrived. `offer` is the step that starts it. */
Price price_of_post(const Platform *platform, const Offer *offer);

#endif
