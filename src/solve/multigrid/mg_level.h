/* One level of a hierarchy, and its transfer to the next coarser one. */
#ifndef SOLVE_MULTIGRID_MG_LEVEL_H
#define SOLVE_MULTIGRID_MG_LEVEL_H

#include "mesh/level.h"
#include "operations/transfer.h"
#include "solve/multigrid/smoothing.h"

struct mg_transfer {
    bool halved[3];
    int offset[3];          /* From a doubled coarse index to a fine one, as the layouts count. */
    poisson_box coarse_box; /* The coarse points that lie on this rank's slab. */
    poisson_box cells;      /* The cells that cover the slab. */
    /* Not NULL if the fine level is spread over ranks and each has all of the coarse one: pinned
     * room for one of its arrays. */
    char *gathering;

    struct transfer_map map; /* Its arrays of shares; the rest is filled in for each use. */
};

struct mg_level {
    struct mg_shape shape;
    const struct partition *partition; /* The caller's on the finest level, else `own`. */
    struct partition own;
    struct matrix matrix; /* In the cycle's precision. */
    struct array step;    /* Variable coefficients. */

    struct plan plan;
    struct level sweeper; /* Its source is the residual, and `current` the correction. */
    struct smoothing smoothing;
    struct array zeros; /* Shared between all levels, and never written. */

    struct mg_transfer transfer; /* Not on the coarsest. */
};

#endif
