/* Fills an array's halo where the grid goes on: across periodic sides and from other ranks.
 *
 * Corners are included, and a periodic axis may be shorter than the halo. With one rank the work is
 * only enqueued, so it can be recorded. With more it is collective and waits for the back end.
 */
#ifndef MESH_HALO_H
#define MESH_HALO_H

#include "mesh/partition.h"

/* `origin` is point (0, 0, 0) of an array in the partition's layout, with elements of 1, 2, 4 or 8
 * bytes. `depth` is at most the partition's. */
void halo_fill_elements(const struct partition *partition, void *origin, size_t element_bytes,
                        int depth);

/* The same for an array of reals, to the partition's depth. Takes an absent array. */
void halo_fill(const struct partition *partition, struct array array);

/* Enqueues the writing of an array's points in `box`. */
typedef void halo_writer(void *context, poisson_box box);

/* Has `write` cover the slab, in up to three boxes, and fills the halo to the partition's depth.
 * Slices that other ranks need are written first, and travel while the rest is. */
void halo_overlap(const struct partition *partition, struct array array, halo_writer *write,
                  void *context);

#endif
