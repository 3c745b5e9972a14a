/* The lowered operator: (A u)_i = shift_i u_i + sum over faces of w (u_i - u_neighbour).
 *
 * It is symmetric. Beyond the sides and at fixed points u is 0, because their data are part of the
 * source b. Volumes count in full cells, and A and b share one arbitrary factor, chosen so that
 * weights are near 1 in any units. The equation's residual is (b - A u)_i / volume_i over that.
 */
#ifndef KERNELS_MATRIX_H
#define KERNELS_MATRIX_H

#include "array.h"

/* The label of a point that does not conduct. It is a fixed point whose faces are all 0. */
enum { VOID_LABEL = UINT16_MAX };

struct matrix_axis {
    /* Constant coefficients: faces of full area, between unknowns and to each side. */
    double inner, low, high;
    /* Either kind: the widths of the first and the last unknown; a single one has `low_width`. */
    double low_width, high_width;
};

struct matrix {
    poisson_layout layout;
    struct matrix_axis axis[3];
    double shift_per_volume; /* Constant coefficients. */

    /* Variable coefficients, if `face[0]` is there. Halos are filled. */
    struct array face[3];   /* Between a point and the one before it, so up to `last + 1`. */
    struct array shift;     /* May be absent. */
    const uint16_t *region; /* Not 0 at a fixed point, which has no equation; or NULL. */
};

POISSON_INLINE bool matrix_is_variable(const struct matrix *matrix) {
    return matrix->face[0].origin != NULL;
}

POISSON_INLINE bool matrix_is_fixed(const struct matrix *matrix, int64_t at) {
    return matrix->region && matrix->region[at];
}

POISSON_INLINE double matrix_width(const struct matrix *matrix, int axis, int index) {
    const int place = poisson_place(&matrix->layout, axis, index);
    return place == 1 ? 1.0 : place ? matrix->axis[axis].high_width : matrix->axis[axis].low_width;
}

POISSON_INLINE double matrix_volume(const struct matrix *matrix, int x, int y, int z) {
    return matrix_width(matrix, 0, x) * matrix_width(matrix, 1, y) * matrix_width(matrix, 2, z);
}

/* The weight of the face before (`upper` 0) or after (`upper` 1) a point. */
POISSON_INLINE double matrix_face(const struct matrix *matrix, int axis, int upper, int x, int y,
                                  int z) {
    const poisson_layout *layout = &matrix->layout;
    if (matrix_is_variable(matrix))
        return array_get(matrix->face[axis],
                         poisson_offset(layout, x, y, z) + upper * layout->stride[axis]);
    const int index = axis == 0 ? x : axis == 1 ? y : z;
    const double area = (axis == 0 ? 1.0 : matrix_width(matrix, 0, x)) *
                        (axis == 1 ? 1.0 : matrix_width(matrix, 1, y)) *
                        (axis == 2 ? 1.0 : matrix_width(matrix, 2, z));
    if (index != (upper ? layout->last[axis] : layout->first[axis]))
        return area * matrix->axis[axis].inner;
    return area * (upper ? matrix->axis[axis].high : matrix->axis[axis].low);
}

POISSON_INLINE double matrix_shift(const struct matrix *matrix, int x, int y, int z) {
    if (!matrix_is_variable(matrix))
        return matrix->shift_per_volume * matrix_volume(matrix, x, y, z);
    if (!matrix->shift.origin)
        return 0.0;
    return array_get(matrix->shift, poisson_offset(&matrix->layout, x, y, z));
}

/* The shift and the faces of a point. */
POISSON_INLINE poisson_star_f64 matrix_star(const struct matrix *matrix, int x, int y, int z) {
    const bool solid = matrix->layout.dimensions == 3;
    poisson_star_f64 star = {matrix_shift(matrix, x, y, z),
                             matrix_face(matrix, 0, 0, x, y, z),
                             matrix_face(matrix, 0, 1, x, y, z),
                             matrix_face(matrix, 1, 0, x, y, z),
                             matrix_face(matrix, 1, 1, x, y, z),
                             solid ? matrix_face(matrix, 2, 0, x, y, z) : 0.0,
                             solid ? matrix_face(matrix, 2, 1, x, y, z) : 0.0};
    return star;
}

POISSON_INLINE double matrix_diagonal(const struct matrix *matrix, int x, int y, int z) {
    const poisson_star_f64 w = matrix_star(matrix, x, y, z);
    return w.centre + (w.west + w.east) + (w.south + w.north) + (w.down + w.up);
}

/* (source - A u) at a point, in float64 whatever the arrays hold; 0 at a fixed point. */
POISSON_INLINE double matrix_residual(const struct matrix *matrix, struct array u, double source,
                                      int x, int y, int z) {
    const poisson_layout *layout = &matrix->layout;
    const int64_t at = poisson_offset(layout, x, y, z);
    const poisson_star_f64 values = array_star(u, layout->stride, layout->dimensions, at);
    const double step = matrix_is_fixed(matrix, at) ? 0.0 : 1.0;
    const poisson_star_f64 weights = matrix_star(matrix, x, y, z);
    return poisson_update_variable_f64(weights, layout->dimensions, step, values, source).defect;
}

/* The stencil of a matrix, whose arrays must be in `precision`.
 *
 * The scaled and variable forms read the array `step`. The others step by 1 / diagonal if
 * `step_per_volume` is 0, and else by that over the point's volume: an explicit time step. The
 * Jacobi form needs a matrix whose inner diagonal is 1, to rounding. */
poisson_stencil matrix_stencil(const struct matrix *matrix, poisson_precision precision,
                               poisson_form form, struct array step, double step_per_volume);

#endif
