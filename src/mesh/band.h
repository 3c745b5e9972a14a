/* Passes of several sweeps whose source differs from one sweep to the next: freely in a few small
 * patches, and by a common weight elsewhere. They need one rank, and a level whose weight is 1. */
#ifndef MESH_BAND_H
#define MESH_BAND_H

#include "mesh/level.h"
#include "operations/box_list.h"

/* The depth, of at most `most` sweeps, at which such passes are quickest; or the greatest that has
 * room, if the user gave one. It is 1 if single steps, which each cost `single_cost` passes of one
 * sweep, are quicker. */
int band_depth(const struct level *level, const struct box_list *patches, int most,
               double single_cost);

/* The values of `scratch` that a pass of that depth needs. */
int64_t band_scratch_values(const struct partition *partition, const struct box_list *patches,
                            int depth);

struct band_pass {
    int sweeps;
    struct array source;            /* Outside the patches. */
    const double *source_weights;   /* One for each sweep; or NULL. */
    const struct box_list *patches; /* Of unknowns. It may be empty. */
    /* In the back end's memory, and in the level's precision. */
    void *table; /* The source on the patches: a row for each sweep. */
    void *scratch;
    const int *stop; /* If it is not 0, the grids trade places and are not written. */
};

/* Enqueues the pass. As with level_relax(), the result is in `current`, halo filled. */
void band_relax(struct level *level, const struct band_pass *pass);

#endif
