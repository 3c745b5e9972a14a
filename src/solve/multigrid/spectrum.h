/* What must be known of a matrix before its hierarchy is built. */
#ifndef SOLVE_MULTIGRID_SPECTRUM_H
#define SOLVE_MULTIGRID_SPECTRUM_H

#include "solve/multigrid/shape.h"

struct survey {
    double largest_diagonal;
    double least_eigenvalue; /* An estimate, and not the 0 of a singular matrix. */
    double sinks;            /* The sum of all entries: exactly 0 if the matrix is singular. */
};

struct survey survey_constant(const struct shape *shape);

/* For either kind of matrix. Collective. */
bool survey_matrix(struct survey *survey, const struct partition *partition,
                   const struct matrix *matrix, struct error *error);

/* Float32, unless the matrix's range or condition needs more. */
poisson_precision cycle_precision(const struct survey *survey, const struct shape *shape);

#endif
