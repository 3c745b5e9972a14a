/* Sums and maxima over the unknowns, in float64. Terms are multiplied by `scale` before they are
 * squared, so that a caller can keep the squares in range. */
#ifndef KERNELS_OPERATIONS_NORMS_H
#define KERNELS_OPERATIONS_NORMS_H

#include "operation.h"

#include "matrix.h"

/* What any of them reads. */
struct norm_operands {
    struct matrix matrix;
    struct array u;
    struct array other; /* The source, or the earlier iterate. */
    double reference;
    /* A point's residual is nothing up to `rounding` times its source, and up to what moves it by
     * `negligible` in one sweep. */
    double rounding, negligible;
    bool as_residual; /* In the units of the residual, and not of u. */
    double scale;
};

#define NORM_ARGUMENTS(name)                                                                       \
    struct name##_args {                                                                           \
        struct norm_operands of;                                                                   \
    }

POISSON_INLINE double scaled_square(const struct norm_operands *of, double value) {
    return (of->scale * value) * (of->scale * value);
}

POISSON_INLINE bool touches_no_side(const poisson_layout *layout, int x, int y, int z) {
    return x != layout->first[0] && x != layout->last[0] && y != layout->first[1] &&
           y != layout->last[1] && z != layout->first[2] && z != layout->last[2];
}

/* Spares inner points the division. */
POISSON_INLINE double per_volume(const struct matrix *matrix, double value, int x, int y, int z) {
    if (touches_no_side(&matrix->layout, x, y, z))
        return value;
    return value / matrix_volume(matrix, x, y, z);
}

NORM_ARGUMENTS(residual_norm);

POISSON_INLINE void residual_norm_point(const struct residual_norm_args *a, int x, int y, int z,
                                        double *terms) {
    const struct matrix *matrix = &a->of.matrix;
    const double source = array_get(a->of.other, poisson_offset(&matrix->layout, x, y, z));
    const double residual = matrix_residual(matrix, a->of.u, source, x, y, z);
    terms[0] = scaled_square(&a->of, per_volume(matrix, residual, x, y, z));
}
SUM_OVER_POINTS(residual_norm, 1)

/* The faces along one axis that lead to a side or to a fixed point. */
POISSON_INLINE double faces_to_fixed(const struct matrix *matrix, int axis, int index, int x, int y,
                                     int z) {
    const poisson_layout *layout = &matrix->layout;
    const int64_t at = poisson_offset(layout, x, y, z), stride = layout->stride[axis];
    const bool low = index == layout->first[axis] || matrix_is_fixed(matrix, at - stride);
    const bool high = index == layout->last[axis] || matrix_is_fixed(matrix, at + stride);
    return (low ? matrix_face(matrix, axis, 0, x, y, z) : 0.0) +
           (high ? matrix_face(matrix, axis, 1, x, y, z) : 0.0);
}

/* A u at a point, with every unknown at 1. */
POISSON_INLINE double row_sum(const struct matrix *matrix, int x, int y, int z) {
    return matrix_shift(matrix, x, y, z) + faces_to_fixed(matrix, 0, x, x, y, z) +
           faces_to_fixed(matrix, 1, y, x, y, z) +
           (matrix->layout.dimensions == 3 ? faces_to_fixed(matrix, 2, z, x, y, z) : 0.0);
}

/* The residual with every unknown at `reference`; the source, whose rounding it inherits; and the
 * number of points at which that residual is more than nothing. */
NORM_ARGUMENTS(level_field_norm);

POISSON_INLINE void level_field_norm_point(const struct level_field_norm_args *a, int x, int y,
                                           int z, double *terms) {
    const struct matrix *matrix = &a->of.matrix;
    const int64_t at = poisson_offset(&matrix->layout, x, y, z);
    if (matrix_is_fixed(matrix, at))
        return;
    const double source = array_get(a->of.other, at);
    const double residual = source - row_sum(matrix, x, y, z) * a->of.reference;
    terms[0] = scaled_square(&a->of, per_volume(matrix, residual, x, y, z));
    terms[1] = scaled_square(&a->of, per_volume(matrix, source, x, y, z));
    const double excess = fabs(residual) - a->of.rounding * fabs(source);
    terms[2] = excess > 0 && (a->of.negligible == 0 ||
                              excess > a->of.negligible * matrix_diagonal(matrix, x, y, z));
}
SUM_OVER_POINTS(level_field_norm, 3)

/* The greatest, and minus the least, of the unknowns. */
NORM_ARGUMENTS(value_range);

POISSON_INLINE void value_range_point(const struct value_range_args *a, int x, int y, int z,
                                      double *terms) {
    const int64_t at = poisson_offset(&a->of.matrix.layout, x, y, z);
    if (matrix_is_fixed(&a->of.matrix, at))
        return;
    terms[0] = array_get(a->of.u, at);
    terms[1] = -terms[0];
}
MAX_OVER_POINTS(value_range, 2)

/* u less the other array, if that is there. */
POISSON_INLINE double difference_at(const struct norm_operands *of, int x, int y, int z) {
    const int64_t at = poisson_offset(&of->matrix.layout, x, y, z);
    return array_get(of->u, at) - (of->other.origin ? array_get(of->other, at) : 0.0);
}

NORM_ARGUMENTS(difference_norm);

POISSON_INLINE void difference_norm_point(const struct difference_norm_args *a, int x, int y, int z,
                                          double *terms) {
    double value = difference_at(&a->of, x, y, z);
    if (a->of.as_residual)
        value *= per_volume(&a->of.matrix, matrix_diagonal(&a->of.matrix, x, y, z), x, y, z);
    terms[0] = scaled_square(&a->of, value);
}
SUM_OVER_POINTS(difference_norm, 1)

NORM_ARGUMENTS(largest_difference);

POISSON_INLINE void largest_difference_point(const struct largest_difference_args *a, int x, int y,
                                             int z, double *terms) {
    terms[0] = fabs(difference_at(&a->of, x, y, z));
}
MAX_OVER_POINTS(largest_difference, 1)

/* The greatest, and minus the least, of the factors by which a norm's squares differ from
 * (b - A u)^2 / diagonal; or of their inverses, which have the same ratio. */
NORM_ARGUMENTS(emphasis_range);

POISSON_INLINE void emphasis_range_point(const struct emphasis_range_args *a, int x, int y, int z,
                                         double *terms) {
    const struct matrix *matrix = &a->of.matrix;
    if (matrix->region && matrix_is_fixed(matrix, poisson_offset(&matrix->layout, x, y, z)))
        return;
    double emphasis = matrix_diagonal(matrix, x, y, z);
    if (a->of.as_residual)
        emphasis = per_volume(matrix, per_volume(matrix, emphasis, x, y, z), x, y, z);
    if (emphasis > 0) {
        terms[0] = emphasis;
        terms[1] = -emphasis;
    }
}
MAX_OVER_POINTS(emphasis_range, 2)

#endif
