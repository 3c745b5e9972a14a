/* Halves one axis of a matrix with variable coefficients.
 *
 * The matrix is taken as a network of conductances. The points of odd index stay. Each of the
 * others is eliminated exactly from its own line, and its ties across the line go to its two
 * neighbours by their shares. Nothing is subtracted, so weak ties keep their digits beside strong
 * ones, and a singular matrix stays exactly singular.
 */
#ifndef KERNELS_OPERATIONS_COARSENING_H
#define KERNELS_OPERATIONS_COARSENING_H

#include "matrix.h"
#include "operation.h"

struct coarse_operator {
    struct matrix matrix; /* Its shift is without the sinks. */
    /* Ties to fixed points that coarsening has dropped, by their direction; or absent. Only those
     * along an axis bend the interpolation along it. */
    struct array sink[3];
};

struct halving {
    struct coarse_operator fine;
    struct array share; /* Across each fine face of the axis: what the dropped point takes. */
    int axis;
    int start, count; /* Along the axis: the slab's first index, and the whole grid's unknowns. */
    /* A periodic axis whose first and last point are both dropped, or that ends with one point.
     * Nothing is interpolated across its seam. */
    bool cut;
};

struct mg_point {
    int x, y, z;
};

POISSON_INLINE struct mg_point point_moved(struct mg_point p, int axis, int by) {
    struct mg_point moved = {p.x + (axis == 0) * by, p.y + (axis == 1) * by,
                             p.z + (axis == 2) * by};
    return moved;
}

POISSON_INLINE int point_index(struct mg_point p, int axis) {
    return axis == 0 ? p.x : axis == 1 ? p.y : p.z;
}

POISSON_INLINE int64_t operator_offset(const struct coarse_operator *op, struct mg_point p) {
    return poisson_offset(&op->matrix.layout, p.x, p.y, p.z);
}

POISSON_INLINE double operator_face(const struct coarse_operator *op, int axis, int upper,
                                    struct mg_point p) {
    return matrix_face(&op->matrix, axis, upper, p.x, p.y, p.z);
}

POISSON_INLINE double operator_sink(const struct coarse_operator *op, int axis, struct mg_point p) {
    const struct array sink = op->sink[axis];
    return sink.origin ? array_get(sink, operator_offset(op, p)) : 0;
}

POISSON_INLINE bool operator_is_fixed(const struct coarse_operator *op, struct mg_point p) {
    return matrix_is_fixed(&op->matrix, operator_offset(op, p));
}

POISSON_INLINE double halving_share(const struct halving *h, struct mg_point p) {
    return array_get(h->share, operator_offset(&h->fine, p));
}

/* ---- On a cut axis, a tie across the seam to a fixed point becomes a sink. ---- */

struct sink_seam_args {
    struct halving halving;
};

POISSON_INLINE void sink_seam_point(const struct sink_seam_args *a, int x, int y, int z) {
    const struct halving *h = &a->halving;
    const struct mg_point p = {x, y, z};
    const int index = h->start + point_index(p, h->axis), upper = index != 0;
    if ((index == 0 || index == h->count - 1) && index % 2 == 0 &&
        operator_is_fixed(&h->fine, point_moved(p, h->axis, 2 * upper - 1)))
        array_set(h->fine.sink[h->axis], operator_offset(&h->fine, p),
                  operator_sink(&h->fine, h->axis, p) + operator_face(&h->fine, h->axis, upper, p));
}

FOR_EACH_POINT(sink_seam)

/* ---- Writes the share of the face before each fine point. ---- */

struct find_shares_args {
    struct halving halving;
};

POISSON_INLINE void find_shares_point(const struct find_shares_args *a, int x, int y, int z) {
    const struct halving *h = &a->halving;
    const struct mg_point p = {x, y, z};
    const int upper = (h->start + point_index(p, h->axis)) % 2;
    const struct mg_point dropped = point_moved(p, h->axis, -upper);
    const int index = h->start + point_index(dropped, h->axis);
    const double before = h->cut && index == 0 ? 0 : operator_face(&h->fine, h->axis, 0, dropped);
    const double after =
        h->cut && index == h->count - 1 ? 0 : operator_face(&h->fine, h->axis, 1, dropped);
    const double total = before + after + operator_sink(&h->fine, h->axis, dropped);
    const bool tied = total > 0 && !operator_is_fixed(&h->fine, dropped);
    array_set(h->share, operator_offset(&h->fine, p), tied ? (upper ? after : before) / total : 0);
}

FOR_EACH_POINT(find_shares)

/* ---- Writes the coarse operator at each point of the box. ---- */

struct coarsen_args {
    struct halving halving;
    struct coarse_operator coarse;
    uint16_t *region; /* The coarse matrix's, to write. */
    int offset[3];    /* Is added to the fine index, where the layouts start at different points. */
    bool closed[3];   /* A periodic axis is down to one point, which needs no ties to itself. */
};

/* Two dropped points that are tied across the axis, and lean different ways, join the coarse points
 * that they lean on. Without this a thin slanted conductor falls apart on the coarse level. */
POISSON_INLINE double leaning_ties(const struct halving *h, struct mg_point dropped) {
    const double before = halving_share(h, dropped);
    const double after = halving_share(h, point_moved(dropped, h->axis, 1));
    double ties = 0;
    for (int across = 0; across < h->fine.matrix.layout.dimensions; across++)
        for (int upper = 0; upper < 2 && across != h->axis; upper++) {
            const struct mg_point other = point_moved(dropped, across, 2 * upper - 1);
            const double lean = (before - halving_share(h, other)) *
                                (halving_share(h, point_moved(other, h->axis, 1)) - after);
            ties += lean > 0 ? 0.5 * lean * operator_face(&h->fine, across, upper, dropped) : 0;
        }
    return ties;
}

/* Three faces in series; but at least a third of the middle one, which interpolation tears. */
POISSON_INLINE double seam_face(const struct halving *h, struct mg_point first) {
    const struct mg_point last = point_moved(first, h->axis, -1);
    const double before = operator_face(&h->fine, h->axis, 0, last);
    const double seam = operator_face(&h->fine, h->axis, 0, first);
    const double after = operator_face(&h->fine, h->axis, 1, first);
    if (operator_is_fixed(&h->fine, first) || operator_is_fixed(&h->fine, last))
        return 0;
    const bool whole = before > 0 && seam > 0 && after > 0;
    return whole ? fmax(1 / (1 / before + 1 / seam + 1 / after), seam / 3) : seam / 3;
}

/* The coarse face before a kept point, or after the last one. */
POISSON_INLINE double face_along(const struct halving *h, struct mg_point kept, int upper) {
    const struct mg_point dropped = point_moved(kept, h->axis, 2 * upper - 1);
    const int index = h->start + point_index(dropped, h->axis);
    if (index == h->count)
        return operator_face(&h->fine, h->axis, 1, kept);
    if (h->cut && index == 0)
        return seam_face(h, dropped);
    const double series = operator_face(&h->fine, h->axis, 1, dropped) * halving_share(h, dropped);
    return upper ? series : series + leaning_ties(h, dropped);
}

/* The share that the dropped point before (`side` 0) or after (`side` 1) takes of a kept one. */
POISSON_INLINE double share_of(const struct halving *h, struct mg_point kept, int side) {
    return halving_share(h, point_moved(kept, h->axis, side));
}

POISSON_INLINE double face_across(const struct halving *h, struct mg_point kept, int across,
                                  int upper) {
    const poisson_layout *layout = &h->fine.matrix.layout;
    const bool at_side =
        point_index(kept, across) == (upper ? layout->last : layout->first)[across];
    const struct mg_point other = at_side ? kept : point_moved(kept, across, 2 * upper - 1);
    double face = operator_face(&h->fine, across, upper, kept);
    for (int side = 0; side < 2; side++) {
        const struct mg_point dropped = point_moved(kept, h->axis, 2 * side - 1);
        if (!operator_is_fixed(&h->fine, dropped) &&
            !operator_is_fixed(&h->fine, point_moved(other, h->axis, 2 * side - 1)))
            face += 0.5 * (share_of(h, kept, side) + share_of(h, other, side)) *
                    operator_face(&h->fine, across, upper, dropped);
    }
    return face;
}

POISSON_INLINE double coarse_sink(const struct halving *h, struct mg_point kept, int axis) {
    double sink = operator_sink(&h->fine, axis, kept);
    for (int side = 0; side < 2; side++) {
        const struct mg_point dropped = point_moved(kept, h->axis, 2 * side - 1);
        double ties = operator_sink(&h->fine, axis, dropped);
        for (int upper = 0; upper < 2 && axis != h->axis; upper++)
            if (operator_is_fixed(&h->fine, point_moved(dropped, axis, 2 * upper - 1)))
                ties += operator_face(&h->fine, axis, upper, dropped);
        sink += share_of(h, kept, side) * ties;
        if (axis == h->axis && operator_is_fixed(&h->fine, dropped))
            sink += operator_face(&h->fine, axis, side, kept);
    }
    return sink;
}

POISSON_INLINE double coarse_shift(const struct halving *h, struct mg_point kept) {
    double shift = matrix_shift(&h->fine.matrix, kept.x, kept.y, kept.z);
    for (int side = 0; side < 2; side++) {
        const struct mg_point dropped = point_moved(kept, h->axis, 2 * side - 1);
        shift += share_of(h, kept, side) *
                 matrix_shift(&h->fine.matrix, dropped.x, dropped.y, dropped.z);
    }
    return shift;
}

POISSON_INLINE void coarsen_point(const struct coarsen_args *a, int x, int y, int z) {
    const struct halving *h = &a->halving;
    const struct matrix *coarse = &a->coarse.matrix;
    const struct mg_point p = {x, y, z};
    const struct mg_point moved = {x + a->offset[0], y + a->offset[1], z + a->offset[2]};
    const struct mg_point kept = point_moved(moved, h->axis, point_index(p, h->axis) + 1);
    const int64_t at = operator_offset(&a->coarse, p);
    for (int axis = 0; axis < coarse->layout.dimensions; axis++) {
        const int faces = point_index(p, axis) == coarse->layout.last[axis] ? 2 : 1;
        for (int upper = 0; upper < faces && !a->closed[axis]; upper++)
            array_set(coarse->face[axis], at + upper * coarse->layout.stride[axis],
                      axis == h->axis ? face_along(h, kept, upper)
                                      : face_across(h, kept, axis, upper));
        if (a->region)
            array_set(a->coarse.sink[axis], at, coarse_sink(h, kept, axis));
    }
    if (coarse->shift.origin)
        array_set(coarse->shift, at, coarse_shift(h, kept));
    if (a->region)
        a->region[at] = operator_is_fixed(&h->fine, kept);
}

FOR_EACH_POINT(coarsen)

#endif
