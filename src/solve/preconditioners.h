/* The list of preconditioners, and the choice of one for a matrix. */
#ifndef SOLVE_PRECONDITIONERS_H
#define SOLVE_PRECONDITIONERS_H

#include "solve/preconditioner.h"

/* The most that any of them would allocate, as the table's `bytes` gives it. */
size_t preconditioner_bytes(const struct partition *partition, const struct matrix *matrix,
                            bool variable, poisson_precision precision);

/* Creates the first that does not decline, the same on every rank. Collective. NULL after a
 * failure. */
struct preconditioner *preconditioner_create(const struct partition *partition,
                                             const struct matrix *matrix,
                                             const struct smoother *smoother, struct error *error);
void preconditioner_destroy(struct preconditioner *preconditioner); /* Takes NULL. */

#endif
