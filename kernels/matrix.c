/* The 27 rows of a matrix with constant coefficients, and their steps: 1 / A_ii for Jacobi's method
 * (Saad, Iterative Methods for Sparse Linear Systems, section 4.1), or dt / volume for Euler's. */
#include "matrix.h"

#include <float.h>

/* The index of a point that has this place, where the axis has one; else of an inner point. */
static int index_at(const poisson_layout *layout, int axis, int place) {
    if (place == 1 || layout->last[axis] == POISSON_ENDLESS)
        return POISSON_ENDLESS - 1;
    return place == 0 ? layout->first[axis] : layout->last[axis];
}

/* The matrix with each ratio between axes rounded so coarsely that sums of them are exact in the
 * precision. A row's centre then cancels its neighbours, and a constant field stays constant. */
static struct matrix in_ratios(const struct matrix *matrix, poisson_precision precision) {
    const int dimensions = matrix->layout.dimensions;
    const double unit = matrix->axis[0].inner;
    double total = 0;
    for (int axis = 0; axis < dimensions; axis++)
        total += 2 * matrix->axis[axis].inner / unit;
    const int digits = precision == POISSON_FLOAT32 ? FLT_MANT_DIG : DBL_MANT_DIG;
    const double grain = ldexp(1, ilogb(total) + 2 - digits); /* One bit spare for half volumes. */

    struct matrix ratios = *matrix;
    ratios.shift_per_volume /= unit;
    for (int axis = 0; axis < dimensions; axis++) {
        const struct matrix_axis *exact = &matrix->axis[axis];
        const double ratio = exact->inner / unit;
        /* An axis so weak that this would change it visibly keeps its own digits. */
        const double inner = ratio > 4096 * grain ? grain * nearbyint(ratio / grain) : ratio;
        ratios.axis[axis].inner = axis == 0 ? 1 : inner;
        ratios.axis[axis].low = exact->low / exact->inner * ratios.axis[axis].inner;
        ratios.axis[axis].high = exact->high / exact->inner * ratios.axis[axis].inner;
    }
    return ratios;
}

static poisson_row_f64 constant_row(const struct matrix *matrix, const struct matrix *ratios,
                                    const int at[3], double step_per_volume) {
    const double width[3] = {matrix_width(matrix, 0, at[0]), matrix_width(matrix, 1, at[1]),
                             matrix_width(matrix, 2, at[2])};
    const double area = width[1] * width[2], volume = width[0] * area;
    const bool solid = matrix->layout.dimensions == 3;
    return (poisson_row_f64){.along_x = matrix->axis[0].inner * area,
                             .ratio_y = ratios->axis[1].inner * width[0] / width[1],
                             .ratio_z = solid ? ratios->axis[2].inner * width[0] / width[2] : 0,
                             .centre = matrix_diagonal(ratios, at[0], at[1], at[2]) / area,
                             .step = step_per_volume > 0
                                         ? step_per_volume / volume
                                         : 1 / matrix_diagonal(matrix, at[0], at[1], at[2]),
                             .to_residual = 1 / volume};
}

static bool same_row(const poisson_row_f64 *a, const poisson_row_f64 *b) {
    return a->along_x == b->along_x && a->ratio_y == b->ratio_y && a->ratio_z == b->ratio_z &&
           a->centre == b->centre && a->step == b->step && a->to_residual == b->to_residual;
}

static void make_rows(const struct matrix *matrix, poisson_precision precision,
                      double step_per_volume, poisson_row_f64 rows[POISSON_ROW_KINDS]) {
    const poisson_layout *layout = &matrix->layout;
    const bool variable = matrix_is_variable(matrix);
    const struct matrix ratios = variable ? *matrix : in_ratios(matrix, precision);
    for (int kind = 0; kind < POISSON_ROW_KINDS; kind++) {
        const int at[3] = {index_at(layout, 0, kind % 3), index_at(layout, 1, kind / 3 % 3),
                           index_at(layout, 2, kind / 9)};
        if (variable)
            rows[kind] =
                (poisson_row_f64){.to_residual = 1 / matrix_volume(matrix, at[0], at[1], at[2])};
        else
            rows[kind] = constant_row(matrix, &ratios, at, step_per_volume);
        /* A lone insulated point has no equation. */
        if (!isfinite(rows[kind].step))
            rows[kind].step = 0;
    }
}

poisson_stencil matrix_stencil(const struct matrix *matrix, poisson_precision precision,
                               poisson_form form, struct array step, double step_per_volume) {
    poisson_stencil stencil = {
        .layout = matrix->layout,
        .precision = precision,
        .form = form,
        .step = step.origin,
        .face = {matrix->face[0].origin, matrix->face[1].origin, matrix->face[2].origin},
        .shift = matrix->shift.origin};
    /* Those of Jacobi's method, inside the best conductor. */
    double diagonal = 0;
    for (int axis = 0; axis < matrix->layout.dimensions; axis++) {
        stencil.usual.face[axis] = matrix->axis[axis].inner;
        diagonal += 2 * matrix->axis[axis].inner;
    }
    stencil.usual.step = 1 / diagonal;
    poisson_row_f64 rows[POISSON_ROW_KINDS];
    make_rows(matrix, precision, step_per_volume, rows);
    const poisson_row_f64 inner = rows[POISSON_INNER_ROW];
    for (int kind = 0; kind < POISSON_ROW_KINDS; kind++) {
        poisson_row_f64 row = rows[kind];
        stencil.rows_differ |= !same_row(&row, &inner);
        if (form == POISSON_FORM_JACOBI) {
            row.step /= inner.step;
            row.to_residual /= row.step;
        }
        if (precision == POISSON_FLOAT64)
            stencil.rows.f64[kind] = row;
        else
            stencil.rows.f32[kind] =
                (poisson_row_f32){(float)row.along_x, (float)row.ratio_y, (float)row.ratio_z,
                                  (float)row.centre,  (float)row.step,    (float)row.to_residual};
    }
    return stencil;
}
