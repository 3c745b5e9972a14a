/* Each rank numbers the parts of its own slab. Here those that meet where slabs do become one. */
#ifndef ASSEMBLE_SEAMS_H
#define ASSEMBLE_SEAMS_H

#include "assemble/problem.h"

/* Makes `parts.limbs[part]` 1 for each part that another rank anchors, remembers which of the
 * others belong together, and counts the isolated parts of the whole grid. */
bool seams_join(struct problem *problem, int64_t *isolated_parts, struct error *error);

/* Gives parts that belong together the sum of their limbs, or the largest. */
bool seams_share(const struct problem *problem, bool largest, struct error *error);

#endif
