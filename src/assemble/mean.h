/* Singular problems. Constants are in the null space of A, so A u = b has a solution only if b sums
 * to zero, and we return the one whose mean over the volumes is zero. */
#ifndef ASSEMBLE_MEAN_H
#define ASSEMBLE_MEAN_H

#include "assemble/problem.h"

/* Takes the net amount off b, or refuses it. `gross` is the integral of the magnitudes of source
 * and fluxes, in full cells. */
bool mean_remove(struct problem *problem, struct array b, double gross, struct error *error);

/* Finds the shift to zero mean, which is 0 unless the problem is singular. */
bool problem_solution(struct problem *problem, struct array u, struct solution *solution,
                      struct error *error);

#endif
