/* The wavefront: all the stages of a pass march through a tile together, each one slice behind
 * the one before. What lies between them stays in two small rings, and so in the cache. */
#ifndef KERNELS_CPU_WAVEFRONT_MARCH_H
#define KERNELS_CPU_WAVEFRONT_MARCH_H

#include "cpu/wavefront/stage.h"
#include "cpu/wavefront/tiling.h"

enum march_kind { MARCH_RELAX, MARCH_DESCEND, MARCH_ASCEND };

/* The stages that a transfer adds to the sweeps, at most: the residual and its restriction. */
enum { TRANSFER_STAGES = 2 };

struct march {
    enum march_kind kind;
    const struct stage_loops *loops;
    struct wave wave; /* But for its scratch rows. */
    int batch;
    bool prefetches;
};

static inline int march_stages(enum march_kind kind, int sweeps) {
    return sweeps + (kind == MARCH_DESCEND ? TRANSFER_STAGES : kind == MARCH_ASCEND);
}

/* The memory that one thread needs for any tile of this shape: a multiple of the cache line. */
size_t march_workspace(const struct tile_shape *shape, poisson_precision precision);

/* Does the pass in one tile, and returns its part of the measure, or of the sum. */
double march_through(const struct march *march, poisson_box tile, void *workspace);

#endif
