/* The ends of a matrix's spectrum, from which a preconditioner and its precision are chosen.
 *
 * The largest eigenvalue is at most twice the largest diagonal entry (Gershgorin). The least is
 * estimated by the softest mode: a quarter wave in the worst conductor, or a constant that only the
 * sinks hold.
 */
#ifndef SOLVE_SPECTRUM_H
#define SOLVE_SPECTRUM_H

#include "matrix.h"
#include "mesh/partition.h"

struct spectrum {
    double largest_diagonal;
    double least_eigenvalue;     /* An estimate, and not the 0 of a singular matrix. */
    double sinks;                /* The sum of all entries: exactly 0 if the matrix is singular. */
    poisson_precision precision; /* For a cycle: float32, unless range or condition needs more. */
};

/* For constant coefficients. Of the partition it needs only the split. */
struct spectrum spectrum_constant(const struct partition *partition, const struct matrix *matrix);

/* For either kind of matrix. Collective. */
bool spectrum_estimate(struct spectrum *spectrum, const struct partition *partition,
                       const struct matrix *matrix, struct error *error);

#endif
