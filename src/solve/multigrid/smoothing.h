/* Chebyshev smoothing (Adams, Brezina, Hu and Tuminaro, 2003).
 *
 * Jacobi sweeps with weights w_k multiply the error by the product of (1 - w_k D^-1 A). With the
 * reciprocal roots of a Chebyshev polynomial as weights, that is least over a chosen interval.
 */
#ifndef SOLVE_MULTIGRID_SMOOTHING_H
#define SOLVE_MULTIGRID_SMOOTHING_H

#include "solve/multigrid/shape.h"

/* Light smoothing damps only the modes that the next level cannot represent. Heavy smoothing also
 * reaches those of the islands, walls and layers that coarsening has lost. */
enum smoothing_effort { EFFORT_LIGHT, EFFORT_HEAVY, EFFORT_COUNT };

enum { MOST_SWEEPS = 192 };

/* The sweeps before the coarse correction, and again after it. */
struct smoothing {
    int sweeps;
    double weights[MOST_SWEEPS];
};

/* Gives a request the form, the depth and the usual precision of smoothing. */
void smoothing_request(poisson_request *request, bool variable);

/* For a level that has `share` of the finest one's points, and is halved along these axes. */
void smoothing_choose(struct smoothing *smoothing, enum smoothing_effort effort,
                      const struct mg_shape *shape, const bool halved[3], double share);

#endif
