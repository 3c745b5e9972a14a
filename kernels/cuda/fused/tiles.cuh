/* 2D: a block keeps a tile in registers for all the sweeps of a pass. It serves every form, and is
 * the fastest way for small grids and short passes. */
#ifndef KERNELS_CUDA_FUSED_TILES_CUH
#define KERNELS_CUDA_FUSED_TILES_CUH

#include <cooperative_groups.h>

#include "cuda/fused/patch.cuh"
#include "cuda/fused/shape.cuh"

/* Where all tiles run at once, they need not leave their registers when their margins are spoilt:
 * each puts the border of its middle in `out`, and takes its margins from there. */
struct Margins {
#if CUDART_VERSION >= FIRST_CUDA_WITH_ROUNDS
    cooperative_groups::grid_group::arrival_token all_have_read;

    /* Waits until the neighbours have read what is about to be overwritten. */
    __device__ __forceinline__ void await_readers() {
        cooperative_groups::this_grid().barrier_wait(std::move(all_have_read));
    }

    template <class V, int COLUMNS, int ROWS, int PARKED>
    __device__ __forceinline__ void refresh(Patch<V, COLUMNS, ROWS, PARKED> &patch) {
        using Real = typename V::Real;
        const int x = computed_here(patch.x), y = computed_here(patch.y);
        const poisson_layout &layout = patch.layout;
        const auto within = [&](int margins) -> Selection {
            return {patch.written_y.grown(margins * patch.tiling.y.margin).mask(y, ROWS),
                    patch.written_x.grown(margins * patch.tiling.x.margin).mask(x, COLUMNS)};
        };
        const Selection core = within(-1), own = within(0), wanted = within(1);
        const int64_t at = poisson_offset(&layout, x, y, 0);
        patch.store(
            {core.columns == own.columns ? own.lines & ~core.lines : own.lines, own.columns}, at);
        cooperative_groups::this_grid().sync();

        const unsigned inside = unknowns(layout, 0).mask(x, COLUMNS);
        const unsigned lines =
            wanted.columns & inside ? wanted.lines & unknowns(layout, 1).mask(y, ROWS) : 0;
        const unsigned stale = own.columns ? lines & ~own.lines : lines;
#pragma unroll
        for (int i = 0; i < ROWS; i++) {
            if (stale >> i & 1)
                patch.u[i] = load_run<Real, COLUMNS>(
                    line_of(static_cast<Real *>(patch.pass.out) + at, layout, i), true);
        }
        /* A run may reach beyond a side, where `out` holds nothing of ours. */
#pragma unroll
        for (int j = 1; j < COLUMNS; j++)
#pragma unroll
            for (int i = 0; i < ROWS; i++)
                if (!(inside >> j & 1))
                    patch.u[i][j] = 0;
        all_have_read = cooperative_groups::this_grid().barrier_arrive();
    }
#else
    __device__ void await_readers() {}
    template <class Patch>
    __device__ void refresh(Patch &) {}
#endif
};

/* The tiles' margins last for `round` sweeps. */
template <class V, int COLUMNS, int ROWS, int PARKED, int WARPS, int BLOCKS>
__global__ void __launch_bounds__(WARP *WARPS, BLOCKS)
    relax_tiles(const __grid_constant__ poisson_pass pass, const __grid_constant__ Tiling tiling,
                int round) {
    Patch<V, COLUMNS, ROWS, PARKED> patch(pass, tiling);
    await_earlier_kernels();
    if (*pass.stop)
        return;
    patch.load(patch.u, pass.in);
    patch.load_coefficients();

    /* Only a pass that measures treats its last sweep apart. */
    const int plain_sweeps = pass.sweeps - (pass.measure != POISSON_MEASURE_NONE);
    Margins margins;
#pragma unroll 1
    for (int done = 0; done < pass.sweeps; done += round) {
        if (done > 0)
            margins.refresh(patch);
        patch.sweep_on({done, min(done + round, plain_sweeps)});
        if (done > 0)
            margins.await_readers();
    }
    if (pass.measure == POISSON_MEASURE_NONE)
        return patch.store();
    patch.sweep_last(plain_sweeps, Arithmetic<typename V::Real>::weight(pass, plain_sweeps),
                     pass.measure == POISSON_MEASURE_RESIDUAL);
    patch.store();
    double part = 0;
    add_to_measure(pass, part, patch.source, patch.written(), patch.x, patch.y, 0);
    poisson_publish(&pass, part);
}

template <class V, int COLUMNS, int ROWS, int PARKED, int WARPS, int BLOCKS>
TileShape tile_shape() {
    return {COLUMNS, ROWS, WARPS, WARPS * BLOCKS, Patch<V, COLUMNS, ROWS, PARKED>::BYTES_PER_WARP};
}

template <class V, int COLUMNS, int ROWS, int PARKED, int WARPS, int BLOCKS>
TileKernel tile_kernel() {
    return {tile_shape<V, COLUMNS, ROWS, PARKED, WARPS, BLOCKS>(),
            relax_tiles<V, COLUMNS, ROWS, PARKED, WARPS, BLOCKS>};
}

#endif
