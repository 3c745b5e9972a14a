/* What two passes over a variable matrix tell of its spectrum. */
#ifndef KERNELS_OPERATIONS_SPECTRUM_H
#define KERNELS_OPERATIONS_SPECTRUM_H

#include "matrix.h"
#include <streaming.h>

/* The faces of a point that is solved for. Each is a tie to another such point, or a sink. */
struct sorted_faces {
    double ties[3][2]; /* By axis, before and after; 0 for a sink. */
    double sink;       /* With the shift. */
    int closed;        /* How many of those within the grid have no weight. */
};

POISSON_INLINE struct sorted_faces sort_faces(const struct matrix *matrix, int x, int y, int z) {
    const poisson_layout *layout = &matrix->layout;
    const int64_t at = poisson_offset(layout, x, y, z);
    const int index[3] = {x, y, z};
    struct sorted_faces faces = {{{0}}, matrix_shift(matrix, x, y, z), 0};
    UNROLLED
    for (int face = 0; face < 6; face++) {
        const int axis = face / 2, upper = face % 2;
        if (axis >= layout->dimensions)
            continue;
        const double weight = array_get(matrix->face[axis], at + upper * layout->stride[axis]);
        const bool side = index[axis] == (upper ? layout->last : layout->first)[axis];
        const bool held =
            side || matrix_is_fixed(matrix, at + (2 * upper - 1) * layout->stride[axis]);
        faces.ties[axis][upper] = held ? 0 : weight;
        faces.sink += held ? weight : 0;
        faces.closed += !side && weight == 0;
    }
    return faces;
}

/* ---- The extremes. The least of anything is found as minus the largest of its negative. Ties are
 * taken per area, and only those that are not 0 count. ---- */

enum {
    EXTREME_DIAGONAL,
    EXTREME_MINUS_SHIFT,
    EXTREME_MINUS_SINK,   /* Among those that are not 0. */
    EXTREME_JUMP,         /* The ratio of two conductivities around a point. */
    EXTREME_CONDUCTIVITY, /* A tie over the `inner` of its axis. */
    EXTREME_MINUS_TIE,    /* One for each axis. */
    EXTREME_COUNT = EXTREME_MINUS_TIE + 3
};

struct spectrum_extremes_args {
    struct matrix matrix;
    double per_inner[3];
};

POISSON_INLINE void spectrum_extremes_point(const struct spectrum_extremes_args *a, int x, int y,
                                            int z, double *terms) {
    const struct matrix *matrix = &a->matrix;
    if (matrix_is_fixed(matrix, poisson_offset(&matrix->layout, x, y, z)))
        return;
    const struct sorted_faces faces = sort_faces(matrix, x, y, z);
    const int index[3] = {x, y, z};
    const double per_volume = 1 / matrix_volume(matrix, x, y, z);
    terms[EXTREME_DIAGONAL] = faces.sink;
    terms[EXTREME_MINUS_SHIFT] = -matrix_shift(matrix, x, y, z);
    terms[EXTREME_MINUS_SINK] = faces.sink > 0 ? -faces.sink : -HUGE_VAL;
    double most = 0, least = HUGE_VAL;
    UNROLLED
    for (int face = 0; face < 6; face++) {
        const int axis = face / 2;
        const double weight = faces.ties[axis][face % 2];
        const double tie = weight * matrix_width(matrix, axis, index[axis]) * per_volume;
        const double conductivity = tie * a->per_inner[axis];
        terms[EXTREME_DIAGONAL] += weight;
        most = conductivity > most ? conductivity : most;
        least = weight > 0 && conductivity < least ? conductivity : least;
        if (face % 2 == 0)
            terms[EXTREME_MINUS_TIE + axis] = weight > 0 ? -tie : -HUGE_VAL;
    }
    terms[EXTREME_CONDUCTIVITY] = most;
    terms[EXTREME_JUMP] = most / least;
}

MAX_OVER_POINTS(spectrum_extremes, EXTREME_COUNT)

/* ---- The sum of all entries, taken without cancellation; and the count of closed faces. ---- */

enum { TOTAL_SINKS, TOTAL_CLOSED, TOTAL_COUNT };

struct spectrum_totals_args {
    struct matrix matrix;
};

POISSON_INLINE void spectrum_totals_point(const struct spectrum_totals_args *a, int x, int y, int z,
                                          double *terms) {
    if (matrix_is_fixed(&a->matrix, poisson_offset(&a->matrix.layout, x, y, z)))
        return;
    const struct sorted_faces faces = sort_faces(&a->matrix, x, y, z);
    terms[TOTAL_SINKS] = faces.sink;
    terms[TOTAL_CLOSED] = faces.closed;
}

SUM_OVER_POINTS(spectrum_totals, TOTAL_COUNT)

#endif
