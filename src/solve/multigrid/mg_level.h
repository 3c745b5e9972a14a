/* One level of a hierarchy, and its link to the next coarser one. */
#ifndef SOLVE_MULTIGRID_MG_LEVEL_H
#define SOLVE_MULTIGRID_MG_LEVEL_H

#include "mesh/level.h"
#include "operations/transfer.h"
#include "solve/multigrid/smoothing.h"

struct link {
    bool halved[3];
    int offset[3];          /* From a doubled coarse index to a fine one, as the layouts count. */
    poisson_box coarse_box; /* The coarse points that lie on this rank's slab. */
    poisson_box cells;      /* The cells that cover the slab. */
    /* Not NULL if the fine level is spread over ranks and each has all of the coarse one: pinned
     * room for one of its arrays. */
    char *gathering;

    struct transfer_map map; /* Its arrays of shares; the rest is filled in for each use. */
};

struct tier {
    struct shape shape;
    const struct partition *partition; /* The caller's on the finest level, else `own`. */
    struct partition own;
    struct matrix matrix; /* In the cycle's precision. */
    struct array step;    /* Variable coefficients. */

    struct plan plan;
    struct level level; /* Its source is the residual, and `current` the correction. */
    struct smoothing smoothing;
    struct array zeros; /* Shared between all tiers, and never written. */

    struct link link; /* Not on the coarsest. */
};

/* Takes an array of `coarse` whose points in the link's `coarse_box` are written. Gathers the other
 * ranks' points if need be, and fills the halo. Takes NULL. */
void link_complete(const struct tier *fine, const struct tier *coarse, void *origin,
                   size_t element_bytes);

/* Sets `offset`, `coarse_box` and `cells`, once both tiers are partitioned. */
void link_place(struct tier *fine, const struct tier *coarse);

/* From the residual in `fine`'s spare array, halo filled, to the source of `coarse`. */
void link_restrict(const struct tier *fine, const struct tier *coarse);
/* Adds the correction of `coarse` to that of `fine`, and fills its halo. */
void link_prolong(const struct tier *fine, const struct tier *coarse);

/* Whether the strategy makes both transfers inside its sweeps; and what it needs for that. */
bool link_is_fused(const struct tier *fine, const struct tier *coarse);
poisson_transfer link_transfer(const struct tier *fine, const struct tier *coarse,
                               struct array values);

#endif
