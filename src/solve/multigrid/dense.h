/* The inverse of the coarsest level's matrix. */
#ifndef SOLVE_MULTIGRID_DENSE_H
#define SOLVE_MULTIGRID_DENSE_H

#include "matrix.h"

/* Writes it to `inverse` in the back end's memory, and waits. The matrix is whole on this rank, and
 * small. A fixed point's row is 0, and a singular matrix gets its pseudo-inverse. */
bool dense_invert(struct backend *backend, const struct matrix *matrix, bool singular,
                  double *inverse, struct error *error);

#endif
