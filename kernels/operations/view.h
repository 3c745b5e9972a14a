/* Values at the points of a box, wherever and however they are stored. */
#ifndef KERNELS_OPERATIONS_VIEW_H
#define KERNELS_OPERATIONS_VIEW_H

#include "array.h"

/* A stride of 0 repeats the values along that axis. */
struct view {
    struct array values; /* If absent, every point holds `constant`. */
    int64_t start;       /* The offset of point (0, 0, 0), which need not be stored. */
    int64_t stride[3];
    double constant;
};

POISSON_INLINE int64_t view_offset(const struct view *view, int x, int y, int z) {
    return view->start + x * view->stride[0] + y * view->stride[1] + z * view->stride[2];
}

POISSON_INLINE double view_get(const struct view *view, int x, int y, int z) {
    if (!view->values.origin)
        return view->constant;
    return array_get(view->values, view_offset(view, x, y, z));
}

POISSON_INLINE void view_set(const struct view *view, int x, int y, int z, double value) {
    array_set(view->values, view_offset(view, x, y, z), value);
}

POISSON_INLINE bool box_contains(const poisson_box *box, int x, int y, int z) {
    return x >= box->lo[0] && x < box->hi[0] && y >= box->lo[1] && y < box->hi[1] &&
           z >= box->lo[2] && z < box->hi[2];
}

POISSON_INLINE double rounded_to(poisson_precision precision, double value) {
    return precision == POISSON_FLOAT32 ? (double)(float)value : value;
}

#endif
