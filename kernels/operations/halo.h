/* Copies values across periodic sides, into the halo at both ends of one axis. */
#ifndef KERNELS_OPERATIONS_HALO_H
#define KERNELS_OPERATIONS_HALO_H

#include "operation.h"

/* Along `axis` the box runs from `-depth` to `depth`, and its upper half stands for the points
 * beyond the period. Values come from owned points alone, so the axes can be filled in any order.
 */
struct wrap_halo_args {
    void *origin;
    int element_bytes;
    int axis;
    int period[3]; /* 0 if the axis does not wrap within this array. */
    int64_t stride_y, stride_z;
};

/* Dividing is slow, and needed only where the period is shorter than the halo. */
POISSON_INLINE int wrap_index(int index, int period) {
    if (period == 0)
        return index;
    const int once = index < 0 ? index + period : index >= period ? index - period : index;
    return once >= 0 && once < period ? once : (once % period + period) % period;
}

POISSON_INLINE void wrap_halo_point(const struct wrap_halo_args *a, int x, int y, int z) {
    x += a->axis == 0 && x >= 0 ? a->period[0] : 0;
    y += a->axis == 1 && y >= 0 ? a->period[1] : 0;
    z += a->axis == 2 && z >= 0 ? a->period[2] : 0;
    const int64_t to = x + y * a->stride_y + z * a->stride_z;
    const int64_t from = wrap_index(x, a->period[0]) + wrap_index(y, a->period[1]) * a->stride_y +
                         wrap_index(z, a->period[2]) * a->stride_z;
    if (a->element_bytes == 8)
        ((double *)a->origin)[to] = ((const double *)a->origin)[from];
    else if (a->element_bytes == 4)
        ((float *)a->origin)[to] = ((const float *)a->origin)[from];
    else if (a->element_bytes == 2)
        ((uint16_t *)a->origin)[to] = ((const uint16_t *)a->origin)[from];
    else
        ((uint8_t *)a->origin)[to] = ((const uint8_t *)a->origin)[from];
}
FOR_EACH_POINT(wrap_halo)

#endif
