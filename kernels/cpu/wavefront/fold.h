/* Reductions over two views: the sum of a b, the sum of (a - b)^2, or the largest |a - b|. */
#ifndef KERNELS_CPU_WAVEFRONT_FOLD_H
#define KERNELS_CPU_WAVEFRONT_FOLD_H

#include "cpu/wavefront/simd.h"

POISSON_INLINE double fold_in(enum fold fold, double so_far, REAL a, REAL b) {
    if (fold == FOLD_PRODUCT)
        return so_far + (double)a * b;
    const double change = a - b;
    if (fold == FOLD_SQUARED_CHANGE)
        return so_far + change * change;
    return poisson_combine(POISSON_MEASURE_MAX_CHANGE, so_far, fabs(change));
}

/* Each lane keeps a result of its own, so that the order is the same on every processor. */
POISSON_INLINE double fold_as(enum fold fold, const struct slice_view *a,
                              const struct slice_view *b, poisson_box region) {
    double lanes[LANES] = {0}, rest = 0.0;
    for (int slice = region.lo[2]; slice < region.hi[2]; slice++) {
        const int slot_a = view_slot(a, slice), slot_b = view_slot(b, slice);
        for (int row = region.lo[1]; row < region.hi[1]; row++) {
            const REAL *p = row_of(a, row, slot_a), *q = row_of(b, row, slot_b);
            int64_t x = region.lo[0];
            for (; x + LANES <= region.hi[0]; x += LANES) {
#pragma omp simd
                for (int lane = 0; lane < LANES; lane++)
                    lanes[lane] = fold_in(fold, lanes[lane], p[x + lane], q[x + lane]);
            }
            for (; x < region.hi[0]; x++)
                rest = fold_in(fold, rest, p[x], q[x]);
        }
    }
    for (int lane = 0; lane < LANES; lane++)
        rest = poisson_combine(fold_measure(fold), rest, lanes[lane]);
    return rest;
}

INSTRUCTIONS static double fold_views(enum fold fold, const struct slice_view *a,
                                      const struct slice_view *b, poisson_box region) {
    if (fold == FOLD_PRODUCT)
        return fold_as(FOLD_PRODUCT, a, b, region);
    if (fold == FOLD_SQUARED_CHANGE)
        return fold_as(FOLD_SQUARED_CHANGE, a, b, region);
    return fold_as(FOLD_LARGEST_CHANGE, a, b, region);
}

#endif
