/* 2D: a block keeps a tile in registers for all the sweeps of a pass. It serves every form, and is
 * the fastest way for small grids and short passes. */
#ifndef KERNELS_CUDA_FUSED_TILES_CUH
#define KERNELS_CUDA_FUSED_TILES_CUH

#include "cuda/fused/patch.cuh"
#include "cuda/fused/shape.cuh"

template <class V, int COLUMNS, int ROWS, int WARPS, int BLOCKS>
__global__ void __launch_bounds__(WARP *WARPS, BLOCKS)
    relax_tiles(const __grid_constant__ poisson_pass pass, const __grid_constant__ Tiling tiling) {
    Patch<V, COLUMNS, ROWS> patch(pass, tiling);
    await_earlier_kernels();
    if (*pass.stop)
        return;
    patch.load(patch.u, pass.in);
    patch.load_coefficients();

    const int last = pass.sweeps - 1;
    patch.sweep_all(last, Arithmetic<typename V::Real>::weight(pass, last),
                    pass.measure == POISSON_MEASURE_RESIDUAL);
    patch.store();
    if (pass.measure == POISSON_MEASURE_NONE)
        return;
    double part = 0;
    patch.for_written([&](int i, unsigned mask) {
        add_to_measure(pass, part, patch.source[i], mask, patch.x, patch.y + i, 0);
    });
    poisson_publish(&pass, part);
}

template <class V, int COLUMNS, int ROWS, int WARPS, int BLOCKS>
TileShape tile_shape() {
    return {COLUMNS, ROWS, WARPS, WARPS * BLOCKS,
            2 * sizeof(PatchEdges<typename V::Real, COLUMNS>)};
}

template <class V, int COLUMNS, int ROWS, int WARPS, int BLOCKS>
TileKernel tile_kernel() {
    return {tile_shape<V, COLUMNS, ROWS, WARPS, BLOCKS>(),
            relax_tiles<V, COLUMNS, ROWS, WARPS, BLOCKS>};
}

#endif
