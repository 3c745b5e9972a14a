/* What mean.h does for a grid that is singular as a whole, for each of `problem->parts`. */
#ifndef ASSEMBLE_PART_MEANS_H
#define ASSEMBLE_PART_MEANS_H

#include "assemble/problem.h"

/* Finds the parts' volumes. */
bool part_means_prepare(const struct problem *problem, struct error *error);

/* Takes each part's net amount off b, or refuses the first that has too much. */
bool part_means_remove(struct problem *problem, struct array b, struct error *error);

/* Finds the means of the solution's field, which last until the next call of any of these. */
bool part_means_find(const struct problem *problem, struct solution *solution, struct error *error);

#endif
