/* Differences of second order: (u[i+1] - u[i-1]) / 2h, and beside a side or a void
 * (4 (u[1] - u[0]) - (u[2] - u[0])) / 2h. Written so, they are exactly 0 on a constant field. A
 * line of two points has their difference, and one point alone has 0. */
#include "io/gradient.h"

#include <math.h>
#include <stdlib.h>

/* A slope is taken from the points up to two places below and above its own. */
enum { REACH = 2, TERMS = 2 * REACH + 1 };

/* How many of those the grid has. */
struct slope_reach {
    int below, above;
};

static struct slope_reach reach_at(const struct snapshot *field, int axis, int64_t i) {
    const int64_t above = field->shape.size[axis] - 1 - i;
    if (field->periodic[axis])
        return (struct slope_reach){REACH, REACH};
    return (struct slope_reach){i < REACH ? (int)i : REACH, above < REACH ? (int)above : REACH};
}

/* Away from sides and voids, the two neighbours are enough. */
static bool is_needed(const struct snapshot *field, struct slope_reach reach, int offset) {
    return offset >= -reach.below && offset <= reach.above &&
           (abs(offset) == 1 || field->has_voids || !reach.below || !reach.above);
}

static int64_t wrapped(int64_t i, int64_t n) {
    return i >= 0 && i < n ? i : (i + REACH * n) % n;
}

static int points_before_void(const double *u, int64_t step, int most) {
    int count = 0;
    while (count < most && !isnan(u[(count + 1) * step]))
        count++;
    return count;
}

/* At the point `u`, whose neighbours lie `step` values apart. */
static double slope(const struct snapshot *field, int axis, const double *u, int64_t step,
                    struct slope_reach reach) {
    if (field->has_voids) {
        if (isnan(*u))
            return NAN;
        reach = (struct slope_reach){points_before_void(u, -step, reach.below),
                                     points_before_void(u, step, reach.above)};
    }
    double rise = 0;
    if (reach.below && reach.above)
        rise = 0.5 * (u[step] - u[-step]);
    else if (reach.above)
        rise = reach.above == 1 ? u[step] - *u : 2 * (u[step] - *u) - 0.5 * (u[2 * step] - *u);
    else if (reach.below)
        rise = reach.below == 1 ? *u - u[-step] : -2 * (u[-step] - *u) + 0.5 * (u[-2 * step] - *u);
    const double value = rise / field->spacing[axis];
    return field->precision == POISSON_FLOAT32 ? (float)value : value;
}

static int64_t row_step(const struct snapshot *field, int axis) {
    return axis == 1 ? 1 : field->shape.size[1];
}

static int64_t row_index(const struct snapshot *field, int axis, int64_t row) {
    return row / row_step(field, axis) % field->shape.size[axis];
}

/* The row that lies `offset` places along the axis; or -1 if this row's slope does without it. */
static int64_t row_beside(const struct snapshot *field, int axis, int64_t row, int offset) {
    const int64_t i = row_index(field, axis, row);
    if (!is_needed(field, reach_at(field, axis, i), offset))
        return -1;
    return row + (wrapped(i + offset, field->shape.size[axis]) - i) * row_step(field, axis);
}

/* Reads that row for each of the rows, in runs as long as can be. */
static bool read_beside(const struct snapshot *field, int axis, int offset, int64_t first_row,
                        int64_t rows, double *values, struct error *error) {
    for (int64_t row = 0, run = 1; row < rows; row += run, run = 1) {
        const int64_t start = row_beside(field, axis, first_row + row, offset);
        if (start < 0)
            continue;
        while (row + run < rows &&
               row_beside(field, axis, first_row + row + run, offset) == start + run)
            run++;
        if (!field->source.read(field->source.context, start, run,
                                values + row * field->shape.size[0], error))
            return false;
    }
    return true;
}

/* `u` is the middle one of TERMS chunks. */
static bool across_rows(const struct snapshot *field, int axis, int64_t first_row, int64_t rows,
                        double *u, double *slopes, int64_t step, struct error *error) {
    const int64_t nx = field->shape.size[0], chunk = rows * nx;
    for (int offset = -REACH; offset <= REACH; offset++)
        if (!read_beside(field, axis, offset, first_row, rows, u + offset * chunk, error))
            return false;
    for (int64_t row = 0; row < rows; row++) {
        const struct slope_reach reach =
            reach_at(field, axis, row_index(field, axis, first_row + row));
        for (int64_t i = row * nx; i < (row + 1) * nx; i++)
            slopes[i * step] = slope(field, axis, u + i, chunk, reach);
    }
    return true;
}

static void along_row(const struct snapshot *field, const double *u, double *slopes, int64_t step) {
    const int64_t nx = field->shape.size[0];
    for (int64_t x = 0; x < nx; x++) {
        const bool near_end = x < REACH || x >= nx - REACH;
        double around[TERMS];
        for (int term = 0; near_end && term < TERMS; term++)
            around[term] = u[wrapped(x + term - REACH, nx)];
        slopes[x * step] =
            slope(field, 0, near_end ? around + REACH : u + x, 1, reach_at(field, 0, x));
    }
}

/* Puts the slopes `step` values apart. */
static bool differentiate(const struct snapshot *field, int axis, int64_t first_row, int64_t rows,
                          double *slopes, int64_t step, struct error *error) {
    const int64_t nx = field->shape.size[0];
    double *u = allocate((size_t)((axis ? TERMS : 1) * rows * nx), sizeof *u, error);
    const bool ok =
        u && (axis ? across_rows(field, axis, first_row, rows, u + REACH * rows * nx, slopes, step,
                                 error)
                   : field->source.read(field->source.context, first_row, rows, u, error));
    for (int64_t row = 0; ok && axis == 0 && row < rows; row++)
        along_row(field, u + row * nx, slopes + row * nx * step, step);
    free(u);
    return ok;
}

static bool read_gradient(void *context, int64_t first_row, int64_t rows, double *values,
                          struct error *error) {
    const struct gradient *gradient = context;
    const struct snapshot *field = gradient->field;
    if (gradient->axis != GRADIENT_VECTORS)
        return differentiate(field, gradient->axis, first_row, rows, values, 1, error);
    for (int64_t i = 0; i < rows * field->shape.size[0]; i++)
        values[3 * i + 2] = 0; /* It stays so in 2D. */
    for (int axis = 0; axis < field->shape.dimensions; axis++)
        if (!differentiate(field, axis, first_row, rows, values + axis, 3, error))
            return false;
    return true;
}

const struct snapshot *gradient_of(struct gradient *gradient, const struct snapshot *field,
                                   int axis) {
    *gradient = (struct gradient){*field, field, axis};
    gradient->snapshot.gradient = false;
    gradient->snapshot.source = (struct row_source){read_gradient, gradient};
    if (axis == GRADIENT_VECTORS)
        gradient->snapshot.shape.size[0] *= 3;
    return &gradient->snapshot;
}

const char *gradient_suffix(int axis) {
    static const char *const suffixes[] = {"_gradient_x", "_gradient_y", "_gradient_z"};
    return suffixes[axis];
}
