/* Gaussian elimination on ties (the negated entries off the diagonal) and sinks (the row sums),
 * after Grassmann, Taksar and Heyman (1985). It never subtracts, so a pivot is accurate however
 * weakly the level is held, and is exactly 0 if it is not held at all. */
#include "solve/multigrid/dense.h"

#include <stdlib.h>

struct dense {
    size_t count;
    double *ties, *inverse; /* count x count; of the ties only those to later unknowns are kept. */
    double *sinks, *pivots;
};

enum { MATRIX_ARRAYS = 5 };

/* Enqueues the copying of an array to `room`, and returns its origin there. */
static void *fetch(struct backend *backend, const poisson_layout *layout, const void *origin,
                   size_t element_bytes, char *room) {
    if (!origin)
        return NULL;
    const size_t lead = layout_lead(layout) * element_bytes;
    backend->type->copy(backend, room, (const char *)origin - lead,
                        layout_length(layout) * element_bytes);
    return room + lead;
}

static struct matrix fetch_matrix(struct backend *backend, const struct matrix *matrix, char *room,
                                  size_t room_each) {
    struct matrix copy = *matrix;
    struct array *arrays[] = {&copy.face[0], &copy.face[1], &copy.face[2], &copy.shift};
    copy.region = fetch(backend, &copy.layout, copy.region, sizeof *copy.region, room);
    for (int i = 1; i < MATRIX_ARRAYS; i++) {
        struct array *array = arrays[i - 1];
        array->origin = fetch(backend, &copy.layout, array->origin,
                              precision_bytes(array->precision), room + i * room_each);
    }
    return copy;
}

static bool is_fixed(const struct matrix *matrix, const int at[3]) {
    return matrix_is_fixed(matrix, poisson_offset(&matrix->layout, at[0], at[1], at[2]));
}

static void read_row(const struct dense *dense, const struct matrix *matrix, size_t row) {
    const poisson_layout *layout = &matrix->layout;
    const int *size = layout->size;
    const int at[3] = {(int)row % size[0], (int)row / size[0] % size[1],
                       (int)row / size[0] / size[1]};
    if (is_fixed(matrix, at))
        return;
    dense->sinks[row] = matrix_shift(matrix, at[0], at[1], at[2]);
    for (int face = 0; face < 2 * layout->dimensions; face++) {
        const int axis = face / 2, upper = face % 2;
        const double weight = matrix_face(matrix, axis, upper, at[0], at[1], at[2]);
        int to[3] = {at[0], at[1], at[2]};
        to[axis] = (at[axis] + size[axis] + 2 * upper - 1) % size[axis];
        if (at[axis] == (upper ? layout->last : layout->first)[axis] || is_fixed(matrix, to))
            dense->sinks[row] += weight;
        else
            dense->ties[row * dense->count +
                        (size_t)(to[0] + size[0] * (to[1] + size[1] * to[2]))] += weight;
    }
}

static void add_multiple(double *restrict to, const double *restrict from, double factor,
                         size_t count) {
    for (size_t i = 0; i < count; i++)
        to[i] += factor * from[i];
}

static void eliminate(const struct dense *dense, size_t k) {
    const size_t n = dense->count;
    const double *ties = dense->ties + k * n;
    dense->pivots[k] = dense->sinks[k];
    for (size_t i = k + 1; i < n; i++)
        dense->pivots[k] += ties[i];
    dense->inverse[k * n + k] = 1;
    for (size_t i = k + 1; i < n; i++) {
        if (ties[i] == 0)
            continue;
        const double share = ties[i] / dense->pivots[k];
        dense->sinks[i] += share * dense->sinks[k];
        add_multiple(dense->ties + i * n + i + 1, ties + i + 1, share, n - i - 1);
        add_multiple(dense->inverse + i * n, dense->inverse + k * n, share, k + 1);
    }
}

static void substitute(const struct dense *dense, size_t k) {
    const size_t n = dense->count;
    double *row = dense->inverse + k * n;
    for (size_t i = k + 1; i < n; i++)
        if (dense->ties[k * n + i] != 0)
            add_multiple(row, dense->inverse + i * n, dense->ties[k * n + i], n);
    for (size_t i = 0; i < n; i++)
        row[i] = dense->pivots[k] > 0 ? row[i] / dense->pivots[k] : 0;
}

/* Subtracts its mean from each line: rows have `along` 1, and columns have `across` 1. */
static void remove_means(const struct dense *dense, size_t along, size_t across) {
    for (size_t line = 0; line < dense->count; line++) {
        double *values = dense->inverse + line * across, sum = 0;
        for (size_t i = 0; i < dense->count; i++)
            sum += values[i * along];
        for (size_t i = 0; i < dense->count; i++)
            values[i * along] -= sum / (double)dense->count;
    }
}

static void invert(const struct dense *dense, const struct matrix *matrix, bool singular) {
    for (size_t row = 0; row < dense->count; row++)
        read_row(dense, matrix, row);
    for (size_t k = 0; k < dense->count; k++)
        eliminate(dense, k);
    for (size_t k = dense->count; k-- > 0;)
        substitute(dense, k);
    if (singular) {
        remove_means(dense, 1, dense->count);
        remove_means(dense, dense->count, 1);
    }
}

bool dense_invert(struct backend *backend, const struct matrix *matrix, bool singular,
                  double *inverse, struct error *error) {
    const size_t n = (size_t)box_points(layout_box(&matrix->layout));
    const size_t length = matrix_is_variable(matrix) ? layout_length(&matrix->layout) : 0;
    double *room = allocate(2 * n * (n + 1) + MATRIX_ARRAYS * length, sizeof *room, error);
    if (!room)
        return false;
    const struct dense dense = {n, room, room + n * n, room + 2 * n * n, room + 2 * n * n + n};
    const struct matrix on_host =
        fetch_matrix(backend, matrix, (char *)(dense.pivots + n), length * sizeof *room);
    bool ok = backend_wait(backend, error);
    if (ok) {
        invert(&dense, &on_host, singular);
        backend->type->copy(backend, inverse, dense.inverse, n * n * sizeof *inverse);
        ok = backend_wait(backend, error);
    }
    free(room);
    return ok;
}
