/* The rows that multigrid's transfers combine, along one axis. */
#ifndef KERNELS_CPU_WAVEFRONT_TAPS_H
#define KERNELS_CPU_WAVEFRONT_TAPS_H

#include "poisson_strategy.h"

/* A tap that is not needed repeats another, with no weight. */
struct taps {
    int index[3];
    double weight[3];
};

/* The two coarse points that a fine one is interpolated from. */
POISSON_INLINE struct taps coarse_taps(const poisson_transfer *coarse, int axis, int fine) {
    const int last = coarse->layout.size[axis] - 1, half = fine / 2;
    if (!coarse->halved[axis])
        return (struct taps){{fine, fine}, {1.0, 0.0}};
    if (fine % 2)
        return (struct taps){{half, half}, {1.0, 0.0}};
    if (fine == 0)
        return (struct taps){{0, 0}, {coarse->low[axis], 0.0}};
    if (half > last)
        return (struct taps){{last, last}, {coarse->high[axis], 0.0}};
    return (struct taps){{half - 1, half}, {0.5, 0.5}};
}

/* The three fine points that a coarse one gathers. The third may be the zero beyond a side. */
POISSON_INLINE struct taps fine_taps(const poisson_transfer *coarse, int axis, int index) {
    if (!coarse->halved[axis])
        return (struct taps){{index, index, index}, {0.0, 1.0, 0.0}};
    return (struct taps){{2 * index, 2 * index + 1, 2 * index + 2},
                         {index == 0 ? coarse->low[axis] : 0.5, 1.0,
                          index == coarse->layout.size[axis] - 1 ? coarse->high[axis] : 0.5}};
}

/* The coarse points that lie on the fine points of a box. */
POISSON_INLINE poisson_box coarse_box(const poisson_transfer *coarse, poisson_box box) {
    for (int axis = 0; axis < 3; axis++)
        if (coarse->halved[axis]) {
            box.lo[axis] /= 2;
            box.hi[axis] /= 2;
        }
    return box;
}

#endif
