/* What the aggregation of a grid and that of a graph have in common. */
#ifndef KERNELS_OPERATIONS_AGGREGATION_RULES_H
#define KERNELS_OPERATIONS_AGGREGATION_RULES_H

#include "operations/graph.h"

/* A tie is strong for a node if it has this share of the node's strongest. Two nodes join if their
 * tie is strong for both, so a poor conductor never joins two good ones. */
POISSON_INLINE bool is_strong(double weight, double strongest) {
    return weight > 0 && weight >= 0.4 * strongest;
}

/* Sweeps alone settle a node whose diagonal is mostly sink, so it is in no aggregate. Nor is one
 * with no diagonal: a fixed point, or all of a part that nothing anchors. */
POISSON_INLINE bool needs_aggregate(double sink, double step) {
    return step > 0 && sink * step < 0.8;
}

/* The grid is divided into nested blocks of 2, 4, 8, ... points along each axis. A face's cut is
 * its axis, and the height of the largest blocks that it parts: 0 for single points. A coarse tie
 * has the least cut of the faces that make it up. */
enum { CUT_AXES = 4, HIGHEST_CUT = 31, NO_CUT = 255 };

/* Of the face before the point with this index in the whole grid. */
POISSON_INLINE int cut_of_face(int axis, int index) {
    const unsigned bits = (unsigned)index | 1U << HIGHEST_CUT;
#ifdef __CUDA_ARCH__
    const int height = __ffs((int)bits) - 1;
#else
    const int height = __builtin_ctz(bits);
#endif
    return CUT_AXES * height + axis;
}

/* The aggregates of this rank's nodes or points, and of those next to them. */
struct parent_map {
    const int *parent;  /* 1 + the aggregate, as its own rank numbers it; or 0. */
    int64_t begin, end; /* This rank's offsets in that array. */
    int below, above;   /* What brings the numbers before and after those to this rank's. */
};

POISSON_INLINE int aggregate_at(const struct parent_map *map, int64_t at) {
    return map->parent[at] - 1 + (at < map->begin ? map->below : at >= map->end ? map->above : 0);
}

POISSON_INLINE void set_diagonal(const struct matrix_graph *graph, int node, double sink,
                                 double ties) {
    array_set(graph->sink, node, sink);
    array_set(graph->step, node, sink + ties > 0 ? 1 / (sink + ties) : 0);
}

#endif
