/* What time steps need beside the matrix. M is the diagonal matrix of capacities times volumes.
 *
 * An explicit step u += dt M^-1 (b - A u) is stable while dt is at most 2 over the greatest
 * eigenvalue of M^-1 A, which Gershgorin's theorem bounds by the greatest absolute row sum.
 */
#ifndef ASSEMBLE_TIME_TERMS_H
#define ASSEMBLE_TIME_TERMS_H

#include "assemble/problem.h"

/* The limit of explicit steps. It may be infinite. */
bool problem_stable_step(const struct problem *problem, double *limit, struct error *error);

/* Whether dt M^-1 needs an array. */
bool problem_steps_vary(const struct problem *problem);
/* Writes it into `step`, halos filled, and returns 0; or, if it needs none, returns its value for a
 * full cell. */
double problem_lower_step(const struct problem *problem, double time_step, struct array step);

/* Enqueues `residual = source_share * b + keep * residual - field_share * spatial u` on the owned
 * unknowns; `residual` is not read if `keep` is 0. The halos of u must be filled, and those of
 * `residual` are not. */
void problem_step_residual(const struct problem *problem, struct array residual, double keep,
                           struct array b, double source_share, struct array u, double field_share);

#endif
