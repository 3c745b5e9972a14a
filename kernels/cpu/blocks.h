/* Walks the launch grid of a strategy that CUDA runs as blocks of threads. */
#ifndef KERNELS_CPU_BLOCKS_H
#define KERNELS_CPU_BLOCKS_H

#include "cpu/team.h"
#include "launch.h"

/* Runs the blocks from `first` to `end - 1`, and returns their part of the measure. */
typedef double block_walk(const poisson_pass *pass, int64_t first, int64_t end);

/* Shares the blocks between the threads, in runs that do not depend on their number. Returns the
 * parts of the measure: at most MAX_PIECES. */
int64_t walk_blocks(const poisson_pass *pass, int64_t blocks, block_walk *walk);

/* Which block of a grid has this number. */
static inline struct index3 block_at(struct index3 grid, int64_t number) {
    return (struct index3){(int)(number % grid.x), (int)(number / grid.x % grid.y),
                           (int)(number / grid.x / grid.y)};
}

/* Defines `name_portable` and `name_avx2` as block walks, from an inline function
 * `name(pass, precision, dimensions, block)` whose middle arguments are then constants. */
#define DEFINE_BLOCK_WALKS(name)                                                                   \
    DEFINE_BLOCK_WALK(name##_portable, name)                                                       \
    FOR_AVX2 DEFINE_BLOCK_WALK(name##_avx2, name)

#define DEFINE_BLOCK_WALK(function, name)                                                          \
    static double function(const poisson_pass *pass, int64_t first, int64_t end) {                 \
        const bool flat = pass->stencil.layout.dimensions == 2;                                    \
        double part = 0.0;                                                                         \
        for (int64_t block = first; block < end; block++)                                          \
            part = poisson_combine(pass->measure, part,                                            \
                                   pass->stencil.precision == POISSON_FLOAT32                      \
                                       ? (flat ? name(pass, POISSON_FLOAT32, 2, block)             \
                                               : name(pass, POISSON_FLOAT32, 3, block))            \
                                       : (flat ? name(pass, POISSON_FLOAT64, 2, block)             \
                                               : name(pass, POISSON_FLOAT64, 3, block)));          \
        return part;                                                                               \
    }

#endif
