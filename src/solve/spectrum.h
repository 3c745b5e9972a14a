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
    bool singular;               /* Nothing holds the grid, and all its points are solved for. */
    poisson_precision precision; /* For a cycle: float32, unless range or condition needs more. */

    /* Variable coefficients; else 0. */
    bool has_voids;      /* Some face within the grid is closed, so there may be separate parts. */
    double contrast;     /* The greatest conductivity over the least, but for zeros. */
    double roughness;    /* The steepest slope of its logarithm, per length of the grid. */
    double weakest_link; /* The least tie; or the least that may hold a part, if that is less. */
};

/* Whether float32 has the range for a cycle, and the condition number is below this one. */
bool spectrum_fits_float32(const struct spectrum *spectrum, double condition);

/* For constant coefficients. Of the partition it needs only the split. */
struct spectrum spectrum_constant(const struct partition *partition, const struct matrix *matrix);

/* For either kind of matrix. Collective. */
bool spectrum_estimate(struct spectrum *spectrum, const struct partition *partition,
                       const struct matrix *matrix, struct error *error);

#endif
