/* Lowers a model to the matrix of A u = b: first on paper, and then on the back end. */
#ifndef ASSEMBLE_ASSEMBLE_H
#define ASSEMBLE_ASSEMBLE_H

#include "assemble/problem.h"

/* Says what a method needs to know of the system. It allocates nothing, is not collective, and
 * gives the same answer on every rank. Model and partition must outlive the problem, and the
 * partition need not be split yet. `threads` is for loops on the host. */
bool problem_plan(struct problem *problem, const struct model *model,
                  const struct partition *partition, poisson_precision precision, double mass_rate,
                  int threads, struct error *error);

/* What the problem will allocate on the back end, once the partition is open. */
size_t problem_bytes(struct problem *problem);

/* Samples and checks coefficients and regions, and builds the matrix, halos filled. */
bool problem_build(struct problem *problem, struct error *error);

/* What a built problem holds beyond problem_bytes(), because its conductivity had zeros. */
size_t problem_void_bytes(const struct problem *problem);

#endif
