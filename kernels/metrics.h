/* The lengths along one axis of a mesh, in the form that kernels take. Indices are a level's. */
#ifndef KERNELS_METRICS_H
#define KERNELS_METRICS_H

#include "poisson_strategy.h"

struct axis_metrics {
    double unit;     /* The width of a full cell. */
    double coupling; /* 1 / unit^2. */
    int halved[2];   /* The nodes on the two sides; indices that no point has if there are none. */
};

/* The width of a point's volume, in full cells. */
POISSON_INLINE double metrics_width(const struct axis_metrics *axis, int index) {
    return index == axis->halved[0] || index == axis->halved[1] ? 0.5 : 1.0;
}

/* What a flow through a face of full area adds to a point, per full cell's volume. */
POISSON_INLINE double metrics_per_volume(const struct axis_metrics *axis, double flow) {
    return flow / axis->unit;
}

/* The weight of such a face, for this conductivity over the distance between two points. */
POISSON_INLINE double metrics_conductance(const struct axis_metrics *axis, double conductivity) {
    return conductivity * axis->coupling;
}

#endif
