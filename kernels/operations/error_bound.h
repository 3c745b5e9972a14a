/* Bounds on the error from the residual alone, by the maximum principle: the inverse of A has no
 * negative entry. src/solve/jacobi/error_bound.c has the mathematics.
 */
#ifndef KERNELS_OPERATIONS_ERROR_BOUND_H
#define KERNELS_OPERATIONS_ERROR_BOUND_H

#include "operations/norms.h"

/* (b - A u), or that over the diagonal. */
struct write_residual_args {
    struct matrix matrix;
    struct array u, b, out;
    bool over_diagonal;
};

POISSON_INLINE void write_residual_point(const struct write_residual_args *a, int x, int y, int z) {
    const int64_t at = poisson_offset(&a->matrix.layout, x, y, z);
    const double residual = matrix_residual(&a->matrix, a->u, array_get(a->b, at), x, y, z);
    const bool divides = a->over_diagonal && residual != 0;
    array_set(a->out, at, divides ? residual / matrix_diagonal(&a->matrix, x, y, z) : residual);
}
FOR_EACH_POINT(write_residual)

struct error_bound_args {
    struct matrix matrix;
    struct array change; /* Of an undamped sweep, with its halo filled. */
    double sink_per_volume;
};

/* The residual after half of that change, which has lost the checkerboard. */
POISSON_INLINE double smooth_residual(const struct error_bound_args *a, double change, int x, int y,
                                      int z) {
    const double residual = change * matrix_diagonal(&a->matrix, x, y, z);
    return matrix_residual(&a->matrix, a->change, 2 * residual, x, y, z) / 2;
}

POISSON_INLINE double sink_at(const struct error_bound_args *a, int x, int y, int z) {
    return row_sum(&a->matrix, x, y, z) + a->sink_per_volume * matrix_volume(&a->matrix, x, y, z);
}

/* The greatest smooth residual over its sink, and the greatest half change. */
POISSON_INLINE void error_bound_point(const struct error_bound_args *a, int x, int y, int z,
                                      double *terms) {
    const int64_t at = poisson_offset(&a->matrix.layout, x, y, z);
    if (matrix_is_fixed(&a->matrix, at))
        return;
    const double change = array_get(a->change, at);
    terms[0] = fabs(smooth_residual(a, change, x, y, z)) / sink_at(a, x, y, z);
    terms[1] = fabs(change) / 2;
}
MAX_OVER_POINTS(error_bound, 2)

struct flow_bound_args {
    struct error_bound_args of;
};

POISSON_INLINE void flow_bound_point(const struct flow_bound_args *a, int x, int y, int z,
                                     double *terms) {
    const struct matrix *matrix = &a->of.matrix;
    const int64_t at = poisson_offset(&matrix->layout, x, y, z);
    if (matrix_is_fixed(matrix, at))
        return;
    const double change = array_get(a->of.change, at);
    terms[0] = fabs(smooth_residual(&a->of, change, x, y, z)) +
               row_sum(matrix, x, y, z) * fabs(change) / 2;
}
SUM_OVER_POINTS(flow_bound, 1)

/* The greatest ratio of a diagonal to its sink. */
struct weakest_sink_args {
    struct error_bound_args of;
};

POISSON_INLINE void weakest_sink_point(const struct weakest_sink_args *a, int x, int y, int z,
                                       double *terms) {
    const struct matrix *matrix = &a->of.matrix;
    if (matrix_is_fixed(matrix, poisson_offset(&matrix->layout, x, y, z)))
        return;
    const double sink = sink_at(&a->of, x, y, z);
    terms[0] = sink > 0 ? matrix_diagonal(matrix, x, y, z) / sink : HUGE_VAL;
}
MAX_OVER_POINTS(weakest_sink, 1)

#endif
