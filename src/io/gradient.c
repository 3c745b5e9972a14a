#include "io/gradient.h"

#include <stdlib.h>

/* The slope is weight[0] (u[at[1]] - u[at[0]]) + weight[1] (u[at[2]] - u[at[0]]), over the spacing.
 * Built from differences, it is exactly 0 on a constant field. */
struct difference {
    int64_t at[3];
    double weight[2];
};

enum { TERMS = 3 };

static struct difference difference_at(const struct snapshot *field, int axis, int64_t i) {
    const int64_t n = field->shape.size[axis];
    if (i > 0 && i < n - 1)
        return (struct difference){{i - 1, i + 1, i + 1}, {0.5, 0}};
    if (field->periodic[axis])
        return (struct difference){{(i + n - 1) % n, (i + 1) % n, (i + 1) % n}, {0.5, 0}};
    if (n < 3)
        return (struct difference){{0, n - 1, n - 1}, {1, 0}};
    if (i == 0)
        return (struct difference){{0, 1, 2}, {2, -0.5}};
    return (struct difference){{i, i - 1, i - 2}, {-2, 0.5}};
}

static double slope(const struct snapshot *field, int axis, const struct difference *difference,
                    double base, double near, double far) {
    double value = difference->weight[0] * (near - base);
    if (difference->weight[1] != 0)
        value += difference->weight[1] * (far - base);
    value /= field->spacing[axis];
    return field->precision == POISSON_FLOAT32 ? (float)value : value;
}

/* The difference across rows, with row numbers in `at`. */
static struct difference row_difference(const struct snapshot *field, int axis, int64_t row) {
    const int64_t step = axis == 1 ? 1 : field->shape.size[1];
    const int64_t i = row / step % field->shape.size[axis];
    struct difference difference = difference_at(field, axis, i);
    for (int term = 0; term < TERMS; term++)
        difference.at[term] = row + (difference.at[term] - i) * step;
    return difference;
}

/* Reads one term's row for each of the rows, in runs as long as can be. */
static bool read_term(const struct snapshot *field, int axis, int term, int64_t first_row,
                      int64_t rows, double *values, struct error *error) {
    for (int64_t row = 0, run = 1; row < rows; row += run, run = 1) {
        const struct difference start = row_difference(field, axis, first_row + row);
        if (term > 0 && start.weight[term - 1] == 0)
            continue;
        while (row + run < rows &&
               row_difference(field, axis, first_row + row + run).at[term] == start.at[term] + run)
            run++;
        if (!field->source.read(field->source.context, start.at[term], run,
                                values + row * field->shape.size[0], error))
            return false;
    }
    return true;
}

static bool across_rows(const struct gradient *gradient, int axis, int64_t first_row, int64_t rows,
                        double *values, int64_t step, struct error *error) {
    const struct snapshot *field = gradient->field;
    const int64_t nx = field->shape.size[0];
    double *u[TERMS];
    for (int term = 0; term < TERMS; term++) {
        u[term] = gradient->scratch + term * rows * nx;
        if (!read_term(field, axis, term, first_row, rows, u[term], error))
            return false;
    }
    for (int64_t row = 0; row < rows; row++) {
        const struct difference difference = row_difference(field, axis, first_row + row);
        for (int64_t i = row * nx; i < (row + 1) * nx; i++)
            values[i * step] = slope(field, axis, &difference, u[0][i], u[1][i], u[2][i]);
    }
    return true;
}

static bool along_rows(const struct gradient *gradient, int64_t first_row, int64_t rows,
                       double *values, int64_t step, struct error *error) {
    const struct snapshot *field = gradient->field;
    const int64_t nx = field->shape.size[0];
    if (!field->source.read(field->source.context, first_row, rows, gradient->scratch, error))
        return false;
    for (int64_t row = 0; row < rows; row++) {
        const double *u = gradient->scratch + row * nx;
        for (int64_t x = 0; x < nx; x++) {
            const struct difference difference = difference_at(field, 0, x);
            const int64_t *at = difference.at;
            values[(row * nx + x) * step] =
                slope(field, 0, &difference, u[at[0]], u[at[1]], u[at[2]]);
        }
    }
    return true;
}

static bool read_component(void *context, int64_t first_row, int64_t rows, double *values,
                           struct error *error) {
    const struct gradient *gradient = context;
    if (gradient->axis == 0)
        return along_rows(gradient, first_row, rows, values, 1, error);
    return across_rows(gradient, gradient->axis, first_row, rows, values, 1, error);
}

static bool read_vectors(void *context, int64_t first_row, int64_t rows, double *values,
                         struct error *error) {
    const struct gradient *gradient = context;
    if (!along_rows(gradient, first_row, rows, values, 3, error) ||
        !across_rows(gradient, 1, first_row, rows, values + 1, 3, error))
        return false;
    if (gradient->field->shape.dimensions == 3)
        return across_rows(gradient, 2, first_row, rows, values + 2, 3, error);
    for (int64_t i = 0; i < rows * gradient->field->shape.size[0]; i++)
        values[3 * i + 2] = 0;
    return true;
}

bool gradient_open(struct gradient *gradient, const struct snapshot *field, int axis,
                   struct error *error) {
    *gradient = (struct gradient){.snapshot = *field, .field = field, .axis = axis};
    gradient->snapshot.gradient = false;
    gradient->snapshot.source =
        (struct row_source){axis == GRADIENT_VECTORS ? read_vectors : read_component, gradient};
    if (axis == GRADIENT_VECTORS)
        gradient->snapshot.shape.size[0] *= 3;
    const int64_t chunk = rows_per_chunk(&gradient->snapshot.shape) * field->shape.size[0];
    gradient->scratch = allocate((size_t)(TERMS * chunk), sizeof(double), error);
    return gradient->scratch != NULL;
}

void gradient_close(struct gradient *gradient) {
    free(gradient->scratch);
}

const char *gradient_suffix(int axis) {
    static const char *const suffixes[] = {"_gradient_x", "_gradient_y", "_gradient_z"};
    return suffixes[axis];
}
