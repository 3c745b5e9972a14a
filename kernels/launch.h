/* The launch grids and thread bodies of `per_entry` and `per_row`.
 *
 * CUDA launches these bodies and the CPU walks the same grids, so the sanitizers check the GPU's
 * index arithmetic on a machine without one.
 */
#ifndef KERNELS_LAUNCH_H
#define KERNELS_LAUNCH_H

#include "array.h"

#ifdef __cplusplus
extern "C" {
#endif

struct index3 {
    int x, y, z;
};

/* The blocks that cover a box, with one thread for each point. */
POISSON_INLINE struct index3 blocks_over(poisson_box box, const int block[3]) {
    struct index3 blocks = {(int)divide_up(box.hi[0] - box.lo[0], block[0]),
                            (int)divide_up(box.hi[1] - box.lo[1], block[1]),
                            (int)divide_up(box.hi[2] - box.lo[2], block[2])};
    return blocks;
}

POISSON_INLINE int64_t index3_count(struct index3 extent) {
    return (int64_t)extent.x * extent.y * extent.z;
}

POISSON_INLINE double relax_point(const poisson_pass *pass, poisson_precision precision,
                                  poisson_form form, int dimensions, int x, int y, int z) {
    return precision == POISSON_FLOAT32 ? poisson_relax_point_f32(pass, form, dimensions, x, y, z)
                                        : poisson_relax_point_f64(pass, form, dimensions, x, y, z);
}

/* One thread of `per_entry`. Returns its part of the measure. */
POISSON_INLINE double per_entry_thread(const poisson_pass *pass, poisson_precision precision,
                                       poisson_form form, int dimensions, struct index3 block,
                                       struct index3 thread) {
    const int x = pass->box.lo[0] + block.x * pass->block[0] + thread.x;
    const int y = pass->box.lo[1] + block.y * pass->block[1] + thread.y;
    const int z = pass->box.lo[2] + block.z * pass->block[2] + thread.z;
    if (x >= pass->box.hi[0] || y >= pass->box.hi[1] || z >= pass->box.hi[2])
        return 0.0;
    return relax_point(pass, precision, form, dimensions, x, y, dimensions == 3 ? z : 0);
}

/* The blocks of `threads` threads that cover a box, with one thread for each row. */
POISSON_INLINE int64_t per_row_blocks(poisson_box box, int threads) {
    return divide_up((int64_t)(box.hi[1] - box.lo[1]) * (box.hi[2] - box.lo[2]), threads);
}

/* One thread of `per_row`, whose block is `pass->block[0]` threads long. */
POISSON_INLINE double per_row_thread(const poisson_pass *pass, poisson_precision precision,
                                     poisson_form form, int dimensions, int64_t block, int thread) {
    const int64_t row = block * pass->block[0] + thread;
    const int rows = pass->box.hi[1] - pass->box.lo[1];
    const int y = pass->box.lo[1] + (int)(row % rows), z = pass->box.lo[2] + (int)(row / rows);
    double part = 0.0;
    if (z < pass->box.hi[2])
        for (int x = pass->box.lo[0]; x < pass->box.hi[0]; x++)
            part = poisson_combine(pass->measure, part,
                                   relax_point(pass, precision, form, dimensions, x, y, z));
    return part;
}

/* Offers one sweep a pass with the user's block, or else with `best`; or declines a block that the
 * device cannot launch. `partials` is set to one for each block of a grid with a thread a point. */
bool offer_block(const poisson_request *request, const int best[3], poisson_offer *offer);

/* The same for `per_row`, which uses the product of the user's numbers. */
bool offer_row_block(const poisson_request *request, int best, poisson_offer *offer);

#ifdef __cplusplus
}
#endif

#endif
