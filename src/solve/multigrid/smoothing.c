#include "solve/multigrid/smoothing.h"

/* Where the smoother's interval starts, measured over many kinds of problem. */
static const double reach = 1.6;

enum { HEAVY_SWEEPS = 72 }; /* On the finest level. */

/* Sweeps inside a fused pass cost little, and a pass in 2D holds more of them. Each cycle that they
 * save is also three passes of conjugate gradients. */
static int light_sweeps(int dimensions) {
    return dimensions == 2 ? 6 : 4;
}

void smoothing_request(poisson_request *request, bool variable) {
    const int sweeps = light_sweeps(request->dimensions);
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
static void chebyshev_weights(struct smoothing *smoothing, double low, double high) {
    const int sweeps = smoothing->sweeps;
    double roots[MOST_SWEEPS], left[MOST_SWEEPS];
    for (int i = 0; i < sweeps; i++) {
        roots[i] = (high + low + (high - low) * cos(M_PI * (i + 0.5) / sweeps)) / 2;
        left[i] = 1;
    }
    for (int sweep = 0; sweep < sweeps; sweep++) {
        smoothing->weights[sweep] = 1 / roots[sweep];
        for (int i = sweep + 1; i < sweeps; i++) {
            left[i] *= fabs(1 - roots[i] / roots[sweep]);
            if (left[i] > left[sweep + 1]) {
                swap(&left[i], &left[sweep + 1]);
                swap(&roots[i], &roots[sweep + 1]);
            }
        }
    }
}

/* The polynomial is over the eigenvalues of A over its diagonal, which never exceed 2. Its interval
 * starts below the roughest mode that the coarse level holds, because interpolation is poor near
 * that mode. */
void smoothing_choose(struct smoothing *smoothing, enum smoothing_effort effort,
                      const struct mg_shape *shape, const bool halved[3], double share) {
    const int light = light_sweeps(shape->dimensions);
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
    smoothing->sweeps = light;
    double low = reach * rough / light;
    if (effort == EFFORT_HEAVY && shape->variable) {
        /* Sweeps on coarse levels are cheap, so they get more; and all fill whole passes. */
        const double wanted = fmin(HEAVY_SWEEPS / pow(share, 0.25), MOST_SWEEPS);
        smoothing->sweeps = light * (int)lround(wanted / light);
        low = pow(reach / smoothing->sweeps, 2);
    }
    chebyshev_weights(smoothing, fmax(low, margin), 2 - margin);
}
