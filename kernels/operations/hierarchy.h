/* What multigrid's set-up does besides coarsening. */
#ifndef KERNELS_OPERATIONS_HIERARCHY_H
#define KERNELS_OPERATIONS_HIERARCHY_H

#include "operations/coarsening.h"

/* ---- Copies an array into another precision. ---- */

struct change_precision_args {
    poisson_layout layout;
    struct array from, to;
};

POISSON_INLINE void change_precision_point(const struct change_precision_args *a, int x, int y,
                                           int z) {
    const int64_t at = poisson_offset(&a->layout, x, y, z);
    array_set(a->to, at, array_get(a->from, at));
}

FOR_EACH_POINT(change_precision)

/* ---- Writes what a smoother needs of an operator besides its faces. ---- */

struct prepare_smoother_args {
    struct coarse_operator op;
    struct array shift; /* With the sinks; or absent. */
    struct array step;
};

POISSON_INLINE void prepare_smoother_point(const struct prepare_smoother_args *a, int x, int y,
                                           int z) {
    const struct coarse_operator *op = &a->op;
    const struct mg_point p = {x, y, z};
    const int64_t at = operator_offset(op, p);
    const double sinks =
        operator_sink(op, 0, p) + operator_sink(op, 1, p) + operator_sink(op, 2, p);
    const double diagonal = matrix_diagonal(&op->matrix, x, y, z) + sinks;
    if (a->shift.origin)
        array_set(a->shift, at, matrix_shift(&op->matrix, x, y, z) + sinks);
    array_set(a->step, at, diagonal > 0 && !operator_is_fixed(op, p) ? 1 / diagonal : 0);
}

FOR_EACH_POINT(prepare_smoother)

/* ---- The sum of an array. ---- */

struct net_source_args {
    poisson_layout layout;
    struct array source;
};

POISSON_INLINE void net_source_point(const struct net_source_args *a, int x, int y, int z,
                                     double *terms) {
    terms[0] = array_get(a->source, poisson_offset(&a->layout, x, y, z));
}

SUM_OVER_POINTS(net_source, 1)

#endif
