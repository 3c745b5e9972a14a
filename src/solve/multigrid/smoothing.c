#include "solve/multigrid/smoothing.h"

/* Where the smoother's interval starts, measured over many kinds of problem. */
static const double reach = 1.6;

/* Sweeps inside a fused pass cost little, and a pass in 2D holds more of them. Each cycle that they
 * save is also three passes of conjugate gradients. */
static int grid_sweeps(int dimensions) {
    return dimensions == 2 ? 6 : 4;
}

void smoothing_request(poisson_request *request, bool variable) {
    const int sweeps = grid_sweeps(request->dimensions);
    request->precision = POISSON_FLOAT32;
    request->form = variable ? POISSON_FORM_VARIABLE : POISSON_FORM_DAMPED;
    if (request->max_sweeps > sweeps)
        request->max_sweeps = sweeps;
}

static void swap(double *a, double *b) {
    const double kept = *a;
    *a = *b;
    *b = kept;
}

/* The reciprocal roots of a Chebyshev polynomial, in Leja's order: each sweep aims at the root that
 * those before have damped least, so that no mode and no rounding error grows much on the way. */
struct smoothing chebyshev_smoothing(int sweeps, double low, double high) {
    struct smoothing smoothing = {.sweeps = sweeps};
    double roots[MOST_SWEEPS], left[MOST_SWEEPS];
    for (int i = 0; i < sweeps; i++) {
        roots[i] = (high + low + (high - low) * cos(M_PI * (i + 0.5) / sweeps)) / 2;
        left[i] = 1;
    }
    for (int sweep = 0; sweep < sweeps; sweep++) {
        smoothing.weights[sweep] = 1 / roots[sweep];
        for (int i = sweep + 1; i < sweeps; i++) {
            left[i] *= fabs(1 - roots[i] / roots[sweep]);
            if (left[i] > left[sweep + 1]) {
                swap(&left[i], &left[sweep + 1]);
                swap(&roots[i], &roots[sweep + 1]);
            }
        }
    }
    return smoothing;
}

/* The polynomial is over the eigenvalues of A over its diagonal, which never exceed 2. Its interval
 * starts below the roughest mode that the coarse level holds, because interpolation is poor near
 * that mode. */
struct smoothing smoothing_for_halving(const struct mg_shape *shape, const bool halved[3]) {
    const int sweeps = grid_sweeps(shape->dimensions);
    double weakest = HUGE_VAL, total = 0, diagonal = shape->shift_per_volume;
    for (int axis = 0; axis < shape->dimensions; axis++) {
        const double inner = shape->axis[axis].inner;
        weakest = halved[axis] ? fmin(weakest, inner) : weakest;
        total += shape->unknowns[axis] > 1 ? inner : 0;
        diagonal += 2 * inner;
    }
    const double rough = total > 0 ? fmin(weakest / total, 1) : 1;
    /* A shift draws all eigenvalues towards 1. */
    const double margin = shape->variable ? 0 : shape->shift_per_volume / diagonal;
    return chebyshev_smoothing(sweeps, fmax(reach * rough / sweeps, margin), 2 - margin);
}
