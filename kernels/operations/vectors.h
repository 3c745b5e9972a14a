/* Whole vectors, point by point. */
#ifndef KERNELS_OPERATIONS_VECTORS_H
#define KERNELS_OPERATIONS_VECTORS_H

#include "matrix.h"
#include "operation.h"

struct add_increment_args {
    poisson_layout layout;
    struct array field, increment;
};

POISSON_INLINE void add_increment_point(const struct add_increment_args *a, int x, int y, int z) {
    const int64_t at = poisson_offset(&a->layout, x, y, z);
    array_set(a->field, at, array_get(a->field, at) + array_get(a->increment, at));
}
FOR_EACH_POINT(add_increment)

/* 1 / diagonal, or 0 where there is nothing to solve for. */
struct invert_diagonal_args {
    struct matrix matrix;
    struct array step;
};

POISSON_INLINE void invert_diagonal_point(const struct invert_diagonal_args *a, int x, int y,
                                          int z) {
    const int64_t at = poisson_offset(&a->matrix.layout, x, y, z);
    const double diagonal = matrix_diagonal(&a->matrix, x, y, z);
    array_set(a->step, at, matrix_is_fixed(&a->matrix, at) || diagonal == 0 ? 0.0 : 1 / diagonal);
}
FOR_EACH_POINT(invert_diagonal)

#endif
