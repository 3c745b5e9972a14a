/* A plane of a field, averaged down to no more values than its picture has pixels. */
#ifndef IO_PLOT_SLICE_H
#define IO_PLOT_SLICE_H

#include "io/plot/axis.h"
#include "io/snapshot.h"

/* Arrays of two hold the figure for the picture's horizontal axis, then for its vertical one. */
struct plot_slice {
    int axes[2], normal; /* The grid's axes. */
    int pixels[2];

    int64_t points[2], block[2], bins[2]; /* A bin is the mean of `block` points along each. */
    double *means;                        /* NaN where voids fill more than half of a bin. */
    double *voids;                        /* The share that they fill; in the same block. */
};

/* The side of the box: from the first point to the last, or from face to face. */
struct plot_extent box_extent(const struct snapshot *snapshot, int axis);

/* The index of the plane that slices take. */
static inline int64_t middle_index(const struct snapshot *snapshot, int axis) {
    return snapshot->shape.size[axis] / 2;
}

/* Fills in slices whose axes and pixels are set, and finds the range of their values before any
 * averaging. The caller frees the `means`, also after a failure. */
bool slices_gather(struct plot_slice *slices, int count, const struct snapshot *snapshot,
                   struct plot_extent *range, struct error *error);

/* The value at the middle of a pixel, counted from the lower left. */
double slice_sample(const struct plot_slice *slice, const struct snapshot *snapshot, int x, int y);

#endif
