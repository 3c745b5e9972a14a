/* Points of conductivity 0. They are fixed points, with a label of their own and no face. */
#ifndef ASSEMBLE_VOIDS_H
#define ASSEMBLE_VOIDS_H

#include "assemble/problem.h"

/* The refusal of a conductivity that is 0 everywhere. Always false; not collective. */
bool voids_refuse_all(const struct model *model, struct error *error);

/* Labels the voids of a stored conductivity that has this range, and takes them out of the range.
 * With or without voids, it counts the points. */
bool voids_mark(struct problem *problem, struct extremes *conductivity, struct error *error);

#endif
