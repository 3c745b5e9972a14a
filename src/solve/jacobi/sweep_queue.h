/* Sweeps at full speed until a measure falls to a threshold, without the back end ever idling.
 *
 * Sweeps go in strides, measured at their ends. The stride that reaches the threshold raises a flag
 * on the back end, and those already queued behind it do nothing; so it can be taken back.
 */
#ifndef SOLVE_JACOBI_SWEEP_QUEUE_H
#define SOLVE_JACOBI_SWEEP_QUEUE_H

#include "mesh/level.h"

struct sweep_queue {
    struct level *level;
    int stride;              /* In sweeps. */
    int batch;               /* The strides between two looks at the monitor. */
    struct array scratch;    /* For strides of several passes. */
    struct monitor *monitor; /* In the back end's memory. */
    struct monitor *pinned;  /* Two copies of it on their way out, and one on its way in. */
};

struct sweep_order {
    int64_t sweeps; /* The most to run; at least 1. */
    int64_t quiet;  /* The first so many cannot reach the threshold, and are seldom measured. */
    poisson_measure measure;
    double threshold; /* As in a monitor. */
    /* Called now and then, with the sweeps done and the latest measure. True ends the order early.
     */
    bool (*poll)(void *context, int64_t done, double measured);
    void *context;
};

struct sweep_outcome {
    int64_t done;
    int last_stride;  /* The sweeps that level_swap() would take back. */
    double measured;  /* By the latest stride to be measured, over all ranks. */
    bool flagged;     /* That measure reached the threshold, or is not finite. */
    bool interrupted; /* On any rank. */
};

/* What sweep_queue_open() allocates on the back end. */
size_t sweep_queue_bytes(const struct partition *partition, poisson_precision precision);

bool sweep_queue_open(struct sweep_queue *queue, struct level *level, struct error *error);
/* Takes a sweep_queue that is zeroed or half open. */
void sweep_queue_close(struct sweep_queue *queue);

/* Launches each kind of stride with the flag up, so that nothing is written. */
void sweep_queue_rehearse(struct sweep_queue *queue, poisson_measure measure);

/* Collective. It returns once the back end has finished, and has agreed on any failure. */
bool sweep_queue_run(struct sweep_queue *queue, const struct sweep_order *order,
                     struct sweep_outcome *outcome, struct error *error);

#endif
