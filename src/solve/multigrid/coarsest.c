#include "solve/multigrid/coarsest.h"

#include <stdlib.h>

#include "solve/dense_inverse.h"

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

static void read_row(const struct dense_matrix *dense, const struct matrix *matrix, size_t row) {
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

bool coarsest_invert(struct backend *backend, const struct matrix *matrix, double *inverse,
                     struct error *error) {
    const size_t bytes = layout_length(&matrix->layout) * sizeof(double);
    struct dense_matrix dense = {0};
    char *room = allocate(MATRIX_ARRAYS, bytes, error);
    bool ok = room && dense_open(&dense, (size_t)box_points(layout_box(&matrix->layout)), error);
    if (ok) {
        const struct matrix on_host = fetch_matrix(backend, matrix, room, bytes);
        ok = backend_wait(backend, error);
        for (size_t row = 0; ok && row < dense.count; row++)
            read_row(&dense, &on_host, row);
    }
    ok = ok && dense_invert(&dense, backend, inverse, error);
    dense_close(&dense);
    free(room);
    return ok;
}
