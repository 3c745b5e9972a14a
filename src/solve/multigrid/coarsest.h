/* The inverse of the coarsest grid's matrix. */
#ifndef SOLVE_MULTIGRID_COARSEST_H
#define SOLVE_MULTIGRID_COARSEST_H

#include "matrix.h"

/* Writes it to `inverse` in the back end's memory, and waits. The matrix is whole on this rank, and
 * small. A fixed point's row is 0, and a singular matrix gets a pseudo-inverse. */
bool coarsest_invert(struct backend *backend, const struct matrix *matrix, double *inverse,
                     struct error *error);

#endif
