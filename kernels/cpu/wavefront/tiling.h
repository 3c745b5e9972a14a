/* How `fused` cuts a grid into tiles on the CPU. All sizes are upright: see stage.h. */
#ifndef KERNELS_CPU_WAVEFRONT_TILING_H
#define KERNELS_CPU_WAVEFRONT_TILING_H

#include "cpu/team.h"

/* The tiles whose slices in flight fit one core's cache. */
struct tile_shape {
    int dimensions;
    int stages;  /* The most that a pass has. */
    int size[2]; /* The most points along x, and the most rows. A tile has any number of slices. */
    int batch;   /* The slices that a stage takes at a time. */
    bool prefetches; /* Whether its rows are too short for the hardware to do so. */
    bool restarts;   /* Whether cutting a row breaks many streams from beyond the private caches. */
};

struct tiling {
    struct pieces tiles;
    int workers;
    double cost; /* Of one stage for the busiest worker, in point updates. */
};

struct tile_shape tile_shape_for(const poisson_request *request, int stages);

/* The same where a variable stencil's coefficients repeat, and so take no room in the cache. */
struct tile_shape repeating_shape_for(const poisson_request *request, int stages);

/* The tiles that let `threads` threads finish a pass soonest. */
struct tiling tiling_for(const struct tile_shape *shape, poisson_box box, int stages, int threads);

/* The depth at which a sweep costs least, up to `most`. */
int best_depth(const poisson_request *request, int most);

/* The box of a request's points. */
poisson_box upright_points(const poisson_request *request);

#endif
