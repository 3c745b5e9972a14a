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

/* ---- The extremes of a variable matrix, from which its condition is estimated. ---- */

enum {
    EXTREME_DIAGONAL,
    EXTREME_MINUS_SHIFT,
    EXTREME_MINUS_FACE, /* One for each axis: of the faces between free points. */
    EXTREME_COUNT = EXTREME_MINUS_FACE + 3
};

struct spectrum_extremes_args {
    struct coarse_operator op;
};

/* Whether the face before or after a free point leads to a value that is held. */
POISSON_INLINE bool face_is_sink(const struct coarse_operator *op, int axis, int upper,
                                 struct mg_point p) {
    const poisson_layout *layout = &op->matrix.layout;
    return point_index(p, axis) == (upper ? layout->last : layout->first)[axis] ||
           operator_is_fixed(op, point_moved(p, axis, 2 * upper - 1));
}

POISSON_INLINE void spectrum_extremes_point(const struct spectrum_extremes_args *a, int x, int y,
                                            int z, double *terms) {
    const struct matrix *matrix = &a->op.matrix;
    const struct mg_point p = {x, y, z};
    if (operator_is_fixed(&a->op, p))
        return;
    terms[EXTREME_DIAGONAL] = matrix_diagonal(matrix, x, y, z);
    terms[EXTREME_MINUS_SHIFT] = -matrix_shift(matrix, x, y, z);
    for (int axis = 0; axis < 3; axis++)
        if (axis < matrix->layout.dimensions && !face_is_sink(&a->op, axis, 0, p))
            terms[EXTREME_MINUS_FACE + axis] = -operator_face(&a->op, axis, 0, p);
}

MAX_OVER_POINTS(spectrum_extremes, EXTREME_COUNT)

/* ---- The sum of all its entries, taken without cancellation. ---- */

struct spectrum_sinks_args {
    struct coarse_operator op;
};

POISSON_INLINE void spectrum_sinks_point(const struct spectrum_sinks_args *a, int x, int y, int z,
                                         double *terms) {
    const struct mg_point p = {x, y, z};
    if (operator_is_fixed(&a->op, p))
        return;
    terms[0] = matrix_shift(&a->op.matrix, x, y, z);
    for (int axis = 0; axis < a->op.matrix.layout.dimensions; axis++)
        for (int upper = 0; upper < 2; upper++)
            if (face_is_sink(&a->op, axis, upper, p))
                terms[0] += operator_face(&a->op, axis, upper, p);
}

SUM_OVER_POINTS(spectrum_sinks, 1)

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
