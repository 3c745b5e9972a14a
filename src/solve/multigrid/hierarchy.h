/* The levels of multigrid, and the V-cycle over them. */
#ifndef SOLVE_MULTIGRID_HIERARCHY_H
#define SOLVE_MULTIGRID_HIERARCHY_H

#include "solve/multigrid/mg_level.h"
#include "solve/multigrid/multigrid.h"
#include "solve/multigrid/pool.h"

struct hierarchy {
    struct pool pool;
    poisson_precision precision; /* Of the cycle. */
    bool singular;

    struct tier *tiers; /* From the finest on. */
    int count;
    double *inverse; /* Of the last tier's matrix. */

    double *fit; /* In the back end's memory; the owner sets it before the first cycle. */
    enum effort effort;
    struct recording *recordings[EFFORT_COUNT];
};

/* What hierarchy_build() allocates, roughly, for a finest level of this shape. */
size_t hierarchy_bytes(const struct partition *partition, struct shape shape,
                       poisson_precision precision);

/* Collective. */
bool hierarchy_build(struct hierarchy *hierarchy, const struct partition *partition,
                     const struct matrix *matrix, const struct smoother *smoother,
                     struct error *error);
/* Takes a hierarchy that is zeroed or half built. */
void hierarchy_release(struct hierarchy *hierarchy);

/* A new hierarchy smooths lightly. */
void hierarchy_set_effort(struct hierarchy *hierarchy, enum effort effort);

/* Enqueues one cycle from the finest tier's source to its `current`, halo filled, and leaves this
 * rank's part of their product in `*fit`. The cycle is a symmetric, positive operator. */
void hierarchy_cycle(struct hierarchy *hierarchy);

#endif
