/* Chebyshev smoothing (Adams, Brezina, Hu and Tuminaro, 2003).
 *
 * Jacobi sweeps with weights w_k multiply the error by the product of (1 - w_k D^-1 A). With the
 * reciprocal roots of a Chebyshev polynomial as weights, that is least over a chosen interval.
 */
#ifndef SOLVE_MULTIGRID_SMOOTHING_H
#define SOLVE_MULTIGRID_SMOOTHING_H

#include "solve/multigrid/shape.h"

enum { MOST_SWEEPS = 6 };

/* The sweeps before the coarse correction, and again after it. */
struct smoothing {
    int sweeps;
    double weights[MOST_SWEEPS];
};

/* Gives a request the form, the depth and the usual precision of smoothing. */
void smoothing_request(poisson_request *request, bool variable);

/* The weights that damp the eigenvalues from `low` to `high` most. */
struct smoothing chebyshev_smoothing(int sweeps, double low, double high);

/* For a grid that is halved along these axes. */
struct smoothing smoothing_for_halving(const struct mg_shape *shape, const bool halved[3]);

#endif
