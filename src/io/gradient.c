/* Differences of second order: (u[i+1] - u[i-1]) / 2h, and at the end of an axis that has ends,
 * (4 (u[1] - u[0]) - (u[2] - u[0])) / 2h. Written so, they are exactly 0 on a constant field. */
#include "io/gradient.h"

#include <stdlib.h>

enum { TERMS = 3 };

/* h times the slope is weight[0] (u[at[1]] - u[at[0]]) + weight[1] (u[at[2]] - u[at[0]]). */
struct finite_difference {
    int64_t at[TERMS];
    double weight[2];
};

static struct finite_difference difference_at(const struct snapshot *field, int axis, int64_t i) {
    const int64_t n = field->shape.size[axis];
    if (i > 0 && i < n - 1)
        return (struct finite_difference){{i - 1, i + 1, i + 1}, {0.5, 0}};
    if (field->periodic[axis])
        return (struct finite_difference){{(i + n - 1) % n, (i + 1) % n, (i + 1) % n}, {0.5, 0}};
    if (n < 3)
        return (struct finite_difference){{0, n - 1, n - 1}, {1, 0}};
    if (i == 0)
        return (struct finite_difference){{0, 1, 2}, {2, -0.5}};
    return (struct finite_difference){{i, i - 1, i - 2}, {-2, 0.5}};
}

/* The difference across rows, with row numbers in `at`. Along x, the row itself comes first. */
static struct finite_difference row_difference(const struct snapshot *field, int axis,
                                               int64_t row) {
    if (axis == 0)
        return (struct finite_difference){{row, row, row}, {0, 0}};
    const int64_t step = axis == 1 ? 1 : field->shape.size[1];
    const int64_t i = row / step % field->shape.size[axis];
    struct finite_difference difference = difference_at(field, axis, i);
    for (int term = 0; term < TERMS; term++)
        difference.at[term] = row + (difference.at[term] - i) * step;
    return difference;
}

/* Reads one term's row for each of the rows that needs it, in runs as long as can be. */
static bool read_term(const struct snapshot *field, int axis, int term, int64_t first_row,
                      int64_t rows, double *values, struct error *error) {
    for (int64_t row = 0, run = 1; row < rows; row += run, run = 1) {
        const struct finite_difference start = row_difference(field, axis, first_row + row);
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

/* Puts the slopes `step` values apart. */
static bool differentiate(const struct snapshot *field, int axis, int64_t first_row, int64_t rows,
                          double *slopes, int64_t step, struct error *error) {
    const int64_t nx = field->shape.size[0];
    double *terms = allocate((size_t)(TERMS * rows * nx), sizeof *terms, error);
    bool ok = terms != NULL;
    for (int term = 0; ok && term < TERMS; term++)
        ok = read_term(field, axis, term, first_row, rows, terms + term * rows * nx, error);
    for (int64_t row = 0; ok && row < rows; row++) {
        struct finite_difference difference = row_difference(field, axis, first_row + row);
        for (int64_t x = 0; x < nx; x++) {
            if (axis == 0)
                difference = difference_at(field, 0, x);
            double u[TERMS];
            for (int term = 0; term < TERMS; term++)
                u[term] =
                    terms[row * nx + (axis == 0 ? difference.at[term] : term * rows * nx + x)];
            double slope = difference.weight[0] * (u[1] - u[0]);
            if (difference.weight[1] != 0)
                slope += difference.weight[1] * (u[2] - u[0]);
            slope /= field->spacing[axis];
            slopes[(row * nx + x) * step] =
                field->precision == POISSON_FLOAT32 ? (float)slope : slope;
        }
    }
    free(terms);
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
