/* Sweeps at full speed until a measure falls to a threshold, without the back end ever idling.
 *
 * Sweeps go in strides, measured at their ends. The stride that reaches the threshold raises a flag
 * on the back end, and those already queued behind it do nothing; so it can be taken back.
 */
#ifndef METHODS_CRUISE_H
#define METHODS_CRUISE_H

#include "grid/level.h"

struct cruise {
    struct level *level;
    int stride;              /* In sweeps. */
    int batch;               /* The strides between two looks at the monitor. */
    struct array scratch;    /* For strides of several passes. */
    struct monitor *monitor; /* In the back end's memory. */
    struct monitor *pinned;  /* Two copies of it on their way out, and one on its way in. */
};

struct leg {
    int64_t sweeps; /* The most to run; at least 1. */
    int64_t quiet;  /* The first so many cannot reach the threshold, and are seldom measured. */
    poisson_measure measure;
    double threshold; /* As in a monitor. */
    /* Called now and then, with the sweeps done and the latest measure. True ends the leg early. */
    bool (*poll)(void *context, int64_t done, double measured);
    void *context;
};

struct arrival {
    int64_t done;
    int last_stride;  /* The sweeps that level_swap() would take back. */
    double measured;  /* By the latest stride to be measured, over all ranks. */
    bool flagged;     /* That measure reached the threshold, or is not finite. */
    bool interrupted; /* On any rank. */
};

/* What cruise_open() allocates on the back end. */
size_t cruise_bytes(const struct partition *partition, poisson_precision precision);

bool cruise_open(struct cruise *cruise, struct level *level, struct error *error);
/* Takes a cruise that is zeroed or half open. */
void cruise_close(struct cruise *cruise);

/* Launches each kind of stride with the flag up, so that nothing is written. */
void cruise_rehearse(struct cruise *cruise, poisson_measure measure);

/* Collective. It returns once the back end has finished, and has agreed on any failure. */
bool cruise_run(struct cruise *cruise, const struct leg *leg, struct arrival *arrival,
                struct error *error);

#endif
