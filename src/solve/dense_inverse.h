/* The inverse of a small matrix that is given by its ties (the negated entries off the diagonal)
 * and its sinks (the row sums).
 *
 * Gaussian elimination on those never subtracts (Grassmann, Taksar and Heyman, 1985). So a pivot is
 * accurate however weakly the matrix is held, and is exactly 0 at the last unknown of each part
 * that nothing holds. Such a part gets a pseudo-inverse.
 */
#ifndef SOLVE_DENSE_INVERSE_H
#define SOLVE_DENSE_INVERSE_H

#include "backend.h"

/* In host memory. */
struct dense_matrix {
    size_t count;
    double *ties; /* count x count, by rows. Only those to later unknowns are read. */
    double *sinks;
};

/* All zeros, for the caller to fill. */
bool dense_open(struct dense_matrix *matrix, size_t count, struct error *error);
/* Takes one that is zeroed or half open. */
void dense_close(struct dense_matrix *matrix);

/* Writes count x count values to `inverse` in the back end's memory, and waits. Spoils the matrix.
 */
bool dense_invert(struct dense_matrix *matrix, struct backend *backend, double *inverse,
                  struct error *error);

#endif
