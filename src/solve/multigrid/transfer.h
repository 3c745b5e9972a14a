/* Restriction and prolongation between a level and the next coarser one.
 *
 * Prolongation P interpolates linearly along each halved axis, with weights that follow the faces
 * where they vary (Alcouffe, Brandt, Dendy and Painter, 1981). Restriction is its transpose.
 */
#ifndef SOLVE_MULTIGRID_TRANSFER_H
#define SOLVE_MULTIGRID_TRANSFER_H

#include "solve/multigrid/mg_level.h"

/* Takes an array of `coarse` whose points in the transfer's `coarse_box` are written. Gathers the
 * other ranks' points if need be, and fills the halo. Takes NULL. */
void transfer_complete(const struct mg_level *fine, const struct mg_level *coarse, void *origin,
                       size_t element_bytes);

/* Sets `offset`, `coarse_box` and `cells`, once both levels are partitioned. */
void transfer_place(struct mg_level *fine, const struct mg_level *coarse);

/* From the residual in `fine`'s spare array, halo filled, to the source of `coarse`. */
void transfer_restrict(const struct mg_level *fine, const struct mg_level *coarse);
/* Adds the correction of `coarse` to that of `fine`, and fills its halo. */
void transfer_prolong(const struct mg_level *fine, const struct mg_level *coarse);

/* Whether the strategy makes both transfers inside its sweeps; and what it needs for that. */
bool transfer_is_fused(const struct mg_level *fine, const struct mg_level *coarse);
poisson_transfer transfer_for_strategy(const struct mg_level *fine, const struct mg_level *coarse,
                                       struct array values);

#endif
