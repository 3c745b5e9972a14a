/* 3D: a tile marches along z with two planes of each time level in registers.
 *
 * Within a plane, threads trade neighbours as in a 2D tile. Source and coefficients are read again
 * for each sweep, which the caches serve, so that one kernel takes every form.
 */
#ifndef KERNELS_CUDA_FUSED_PLANES_CUH
#define KERNELS_CUDA_FUSED_PLANES_CUH

#include "cuda/fused/registers.cuh"
#include "cuda/fused/shape.cuh"

template <class V, int COLUMNS, int ROWS, int LEVELS, int AHEAD>
struct March {
    using Real = typename V::Real;
    using Math = Arithmetic<Real>;
    using Row = typename Math::Row;
    using Line = Run<Real, COLUMNS>;
    using Edges = PatchEdges<Real, COLUMNS>;
    using Plane = Line[ROWS];

    const poisson_pass &pass;
    const poisson_layout &layout;
    const int warp, x, y;
    const Range planes; /* That the block writes. */
    const unsigned written_columns, written_lines;
    const bool reads_source; /* Even in inner planes. */
    int line_offset[ROWS + 1];
    Row column[COLUMNS];
    Plane down[LEVELS] = {}, centre[LEVELS] = {};
    double part = 0;

    /* Where nothing can be read, the nearest values stand in: no written point depends on them. */
    __device__ __forceinline__ March(const poisson_pass &pass, const Tiling &tiling, int tile_x,
                                     int tile_y, Range planes)
        : pass(pass), layout(pass.stencil.layout), warp(warp_number()),
          x(tiling.x.start(tile_x) + int(threadIdx.x) * COLUMNS),
          y(tiling.y.start(tile_y) + warp * ROWS), planes(planes),
          written_columns(tiling.x.written(tile_x).mask(x, COLUMNS)),
          written_lines(tiling.y.written(tile_y).mask(y, ROWS)),
          reads_source(pass.source_inside || touches_rim(layout, 0, x, COLUMNS) ||
                       touches_rim(layout, 1, y, ROWS)) {
#pragma unroll
        for (int i = 0; i <= ROWS; i++)
            line_offset[i] = (readable(layout, 0).nearest(x) & -COLUMNS) +
                             readable(layout, 1).nearest(y + i) * int(layout.stride[1]);
#pragma unroll
        for (int j = 0; j < COLUMNS; j++)
            column[j] = row_or_zeros<Real>(pass, x + j, INNER_ACROSS);
    }

    __device__ __forceinline__ const Real *plane_of(const void *array, int z) const {
        return static_cast<const Real *>(array) + readable(layout, 2).nearest(z) * layout.stride[2];
    }

    __device__ __forceinline__ Line load(const void *array, int i, int z,
                                         bool wanted = true) const {
        return load_run<Real, COLUMNS>(plane_of(array, z), line_offset[i], wanted);
    }

    __device__ __forceinline__ void prefetch(const void *array, int z) const {
        if (array)
#pragma unroll
            for (int i = 0; i < ROWS; i++)
                asm volatile("prefetch.global.L2 [%0];" ::"l"(plane_of(array, z) + line_offset[i]));
    }

    /* Asks the L2 cache for what the step that receives plane z reads first. */
    __device__ __forceinline__ void prefetch_step(int z) const {
        const poisson_stencil &stencil = pass.stencil;
        prefetch(pass.in, z);
        prefetch(pass.source_inside ? pass.source : nullptr, z - 1);
        if (V::form >= POISSON_FORM_SCALED)
            prefetch(stencil.step, z - 1);
        if (V::form == POISSON_FORM_VARIABLE) {
            prefetch(stencil.shift, z - 1);
            prefetch(stencil.face[0], z - 1);
            prefetch(stencil.face[1], z - 1);
            prefetch(stencil.face[2], z);
        }
    }

    /* The updates of line i of plane z. */
    template <bool RIM>
    __device__ __forceinline__ void update_line(int i, int z, Real weight, const Line &source,
                                                const typename Math::Star (&u)[COLUMNS],
                                                typename Math::Update (&made)[COLUMNS]) const {
        const poisson_stencil &stencil = pass.stencil;
        const Line step = load(stencil.step, i, z, V::form >= POISSON_FORM_SCALED);
        if constexpr (V::form == POISSON_FORM_VARIABLE) {
            const Line shift = load(stencil.shift, i, z, stencil.shift);
            const Line west = load(stencil.face[0], i, z), south = load(stencil.face[1], i, z);
            const Line north = load(stencil.face[1], i + 1, z), below = load(stencil.face[2], i, z);
            const Line above = load(stencil.face[2], i, z + 1);
            const Real last_east = west.east();
#pragma unroll
            for (int j = 0; j < COLUMNS; j++) {
                const Real east = j < COLUMNS - 1 ? west[(j + 1) % COLUMNS] : last_east;
                const typename Math::Star weights = {shift[j], west[j],  east,    south[j],
                                                     north[j], below[j], above[j]};
                made[j] = Math::update_variable(weights, 3, step[j] * weight, u[j], source[j]);
            }
        } else {
#pragma unroll
            for (int j = 0; j < COLUMNS; j++) {
                Row row = RIM ? row_or_zeros<Real>(pass, x + j, kind_across(layout, y + i, z))
                              : column[j];
                if (V::form == POISSON_FORM_SCALED)
                    row.step = step[j];
                if (RIM && !(unknowns(layout, 1).holds(y + i) && unknowns(layout, 2).holds(z)))
                    row.step = 0;
                made[j] = update_uniform<V>(
                    row, V::form == POISSON_FORM_JACOBI ? row.step : row.step * weight, u[j],
                    source[j]);
            }
        }
    }

    /* Takes plane z + 1 of a level in `plane`, and leaves there plane z of the next level. */
    template <bool RIM>
    __device__ __forceinline__ void advance(int level, int z, Plane &plane, const Edges *edges) {
        const Real weight = Math::weight(pass, level - (LEVELS - pass.sweeps));
        const bool has_source = reads_source || touches_rim(layout, 2, z, 1);
        Plane source, terms;
#pragma unroll
        for (int i = 0; i < ROWS; i++)
            source[i] = load(pass.source, i, z, has_source);
        Line south = edges[-2 * LEVELS].get(1, warp > 0);
        const Line top = edges[2 * LEVELS].get(0, warp < int(blockDim.y) - 1);
#pragma unroll
        for (int i = 0; i < ROWS; i++) {
            const Line old = centre[level][i];
            const Line north = i < ROWS - 1 ? centre[level][(i + 1) % ROWS] : top;
            const Real west = old.west(), east = old.east();
            typename Math::Star u[COLUMNS];
            typename Math::Update made[COLUMNS];
#pragma unroll
            for (int j = 0; j < COLUMNS; j++) {
                u[j] = star_in_plane(old, j, west, east, south[j], north[j]);
                u[j].down = down[level][i][j];
                u[j].up = plane[i][j];
            }
            update_line<RIM>(i, z, weight, source[i], u, made);
            south = down[level][i] = old;
            centre[level][i] = plane[i];
#pragma unroll
            for (int j = 0; j < COLUMNS; j++) {
                plane[i][j] = made[j].value;
                terms[i][j] =
                    raw_term<V>(pass.measure == POISSON_MEASURE_RESIDUAL, made[j], old[j]);
            }
        }
        if (level == LEVELS - 1 && pass.measure != POISSON_MEASURE_NONE && z >= planes.lo)
#pragma unroll
            for (int i = 0; i < ROWS; i++)
                if (written_lines >> i & 1)
                    add_to_measure(pass, part, terms[i], written_columns, x, y + i, z);
    }

    /* Receives plane z, and writes the plane `sweeps` below it. Fewer sweeps skip the first levels.
     */
    template <bool RIM>
    __device__ __forceinline__ void step(int z) {
        extern __shared__ __align__(16) char planes_memory[];
        Edges *edges = reinterpret_cast<Edges *>(planes_memory) + (2 * warp + (z & 1)) * LEVELS;
        const int idle = LEVELS - pass.sweeps;
        Plane plane;
#pragma unroll
        for (int i = 0; i < ROWS; i++)
            plane[i] = load(pass.in, i, z);
        prefetch_step(min(z + AHEAD, planes.hi + pass.sweeps - 1));
#pragma unroll
        for (int level = 0; level < LEVELS; level++)
            edges[level].put(centre[level]);
        meet();
#pragma unroll
        for (int level = 0; level < LEVELS; level++)
            if (level >= idle || level == LEVELS - 1)
                advance<RIM>(level, z - 1 - (level - idle), plane, edges + level);
        if (z - pass.sweeps < planes.lo)
            return;
        Real *out = static_cast<Real *>(pass.out) + (z - pass.sweeps) * layout.stride[2];
#pragma unroll
        for (int i = 0; i < ROWS; i++)
            store_run(out, line_offset[i], plane[i], written_lines >> i & 1 ? written_columns : 0);
    }

    __device__ __forceinline__ void run() {
        const bool inner_lines = all_inner(pass.stencil, 1, y, ROWS);
        const int end = planes.hi + pass.sweeps;
        const auto plain = [&](int z) {
            return V::form == POISSON_FORM_VARIABLE ||
                   (inner_lines && all_inner(pass.stencil, 2, z - pass.sweeps, pass.sweeps));
        };
#pragma unroll 1
        for (int z = planes.lo - pass.sweeps; z < end;) {
#pragma unroll 1
            for (; z < end && !plain(z); z++)
                step<true>(z);
#pragma unroll 1
            for (; z < end && plain(z); z++)
                step<false>(z);
        }
    }
};

template <class V, int COLUMNS, int ROWS, int LEVELS, int AHEAD, int WARPS, int BLOCKS>
__global__ void __launch_bounds__(WARP *WARPS, BLOCKS)
    relax_planes(const __grid_constant__ poisson_pass pass, const __grid_constant__ Tiling tiling,
                 int planes_each) {
    await_earlier_kernels();
    if (*pass.stop)
        return;
    const int line = int(blockIdx.x) / tiling.x.count, layer = line / tiling.y.count;
    const int z = pass.box.lo[2] + layer * planes_each;
    March<V, COLUMNS, ROWS, LEVELS, AHEAD> march(pass, tiling, int(blockIdx.x) % tiling.x.count,
                                                 line % tiling.y.count,
                                                 {z, min(z + planes_each, pass.box.hi[2])});
    march.run();
    poisson_publish(&pass, march.part);
}

template <class V, int COLUMNS, int ROWS, int LEVELS, int AHEAD, int WARPS, int BLOCKS>
PlaneKernel plane_kernel() {
    return {{COLUMNS, ROWS, WARPS, WARPS * BLOCKS,
             2 * LEVELS * sizeof(PatchEdges<typename V::Real, COLUMNS>)},
            LEVELS,
            relax_planes<V, COLUMNS, ROWS, LEVELS, AHEAD, WARPS, BLOCKS>};
}

#endif
