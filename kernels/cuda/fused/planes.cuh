/* 3D: a tile marches along z with two planes of each time level in registers.
 *
 *     the tile, from above                     a step, from the side
 *     . . . . . . . . .   . spoilt             z + 1   U           U  arrives
 *     . o o[o o]o o o .   o written            z       u > 1       u  is held in registers
 *     . o o[o o]o o o .  [ ] a thread's patch  z - 1   u   u > 2   1  is made by sweep 1
 *     . . . . . . . . .                        z - 2       u
 *
 * Within a plane, threads trade neighbours as in a 2D tile. Each thread has rings of its own in
 * shared memory, into which field and source load ahead, and where the source waits for the later
 * sweeps. Coefficient arrays are read again for each sweep, which the caches serve.
 *
 * This is the 3.5-D blocking of Nguyen, Satish, Chhugani, Kim and Dubey (SC 2010). Memory sets the
 * limit: a 64 x 32 tile fills the registers, and at depth 4 a third of it is overlap.
 */
#ifndef KERNELS_CUDA_FUSED_PLANES_CUH
#define KERNELS_CUDA_FUSED_PLANES_CUH

#include <cuda_pipeline.h>

#include "cuda/fused/registers.cuh"
#include "cuda/fused/shape.cuh"

/* What a step must allow for: any row at any point; a row for each column and idle levels; or
 * neither, which leaves no branch between the levels. */
enum class StepKind { rim, columns, steady };

template <class V, int COLUMNS, int ROWS, int LEVELS, int AHEAD>
struct March {
    using Real = typename V::Real;
    using Math = Arithmetic<Real>;
    using Row = typename Math::Row;
    using Line = Run<Real, COLUMNS>;
    using TileEdges = Edges<Real, COLUMNS, 2 * LEVELS>;
    using Plane = Line[ROWS];
    static constexpr int SOURCE_PLANES = LEVELS + AHEAD - 1;

    /* One warp's. */
    struct Rings {
        Line in[AHEAD][ROWS][WARP], source[SOURCE_PLANES][ROWS][WARP];
    };

    const poisson_pass &pass;
    const Tiling &tiling;
    const AxisTiling &layers;
    const int tile_x, tile_y, layer;

    const poisson_layout &layout = pass.stencil.layout;
    const int warp = warp_number(), lane = int(threadIdx.x);
    const int x = tiling.x.start(tile_x) + lane * COLUMNS, y = tiling.y.start(tile_y) + warp * ROWS;
    const int corner = x + y * int(layout.stride[1]);
    const Range planes = layers.written(layer);
    const Selection written = {tiling.y.written(tile_y).mask(y, ROWS),
                               tiling.x.written(tile_x).mask(x, COLUMNS)};
    const unsigned readable_lines =
        tiling.x.readable.mask(x, COLUMNS) ? tiling.y.readable.mask(y, ROWS + 1) : 0;
    /* Even in inner planes. */
    const bool reads_source =
        __any_sync(ALL_LANES, pass.source_inside || touches_rim(layout, 0, x, COLUMNS) ||
                                  touches_rim(layout, 1, y, ROWS));
    const TileEdges edges{dynamic_shared_memory() + blockDim.y * sizeof(Rings), warp};
    Rings &rings = reinterpret_cast<Rings *>(dynamic_shared_memory())[warp];
    int in_slot = 0, source_slot = 0; /* Of the next planes to be read, and then loaded again. */
    Row column[COLUMNS];
    Plane down[LEVELS] = {}, centre[LEVELS] = {};
    double part = 0;

    /* The patch's corner in plane z; or in the nearest readable one, which nothing depends on. */
    __device__ __forceinline__ const Real *corner_of(const void *array, int z) const {
        return static_cast<const Real *>(array) +
               (int64_t(layers.readable.nearest(z)) * int(layout.stride[2]) + corner);
    }

    __device__ __forceinline__ Line load(const void *array, int i, int z,
                                         bool wanted = true) const {
        return load_run<Real, COLUMNS>(line_of(corner_of(array, z), layout, i),
                                       wanted && readable_lines >> i & 1);
    }

    /* Lines that cannot be read keep their zeros. */
    __device__ __forceinline__ void start_loading(Line (&slot)[ROWS][WARP],
                                                  const Real *from) const {
        from = global_once(from);
        Line *to = shared_once(&slot[0][lane]);
#pragma unroll
        for (int i = 0; i < ROWS; i++)
            if (readable_lines >> i & 1)
                __pipeline_memcpy_async(to + i * WARP, line_of(from, layout, i), sizeof(Line));
    }

    __device__ __forceinline__ void clear(Line (&slot)[ROWS][WARP]) const {
#pragma unroll
        for (int i = 0; i < ROWS; i++)
            slot[i][lane] = {};
    }

    /* Starts to load what the step that receives plane z needs, into the slots just freed. */
    __device__ __forceinline__ void load_ahead(int z) {
        const int wanted = min(z, planes.hi + pass.sweeps - 1);
        start_loading(rings.in[in_slot], corner_of(pass.in, wanted));
        if (reads_source || touches_rim(layout, 2, z - 1, 1))
            start_loading(rings.source[source_slot], corner_of(pass.source, wanted - 1));
        else
            clear(rings.source[source_slot]);
        __pipeline_commit();
        in_slot = in_slot == AHEAD - 1 ? 0 : in_slot + 1;
        source_slot = source_slot == SOURCE_PLANES - 1 ? 0 : source_slot + 1;
    }

    /* The updates of line i of plane z. */
    template <StepKind KIND>
    __device__ __forceinline__ void update_line(int i, int z, Real weight, const Line &source,
                                                const typename Math::Star (&u)[COLUMNS],
                                                typename Math::Update (&made)[COLUMNS]) const {
        constexpr bool RIM = KIND == StepKind::rim;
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
                made[j] = Math::update_variable(weights, 3, weighted_step<V>(step[j], weight), u[j],
                                                weighted_source<V>(source[j], weight));
            }
        } else {
#pragma unroll
            for (int j = 0; j < COLUMNS; j++) {
                Row row = RIM ? row_or_zeros<Real>(pass, x + j, kind_across(layout, y + i, z))
                              : column[j];
                if (V::form == POISSON_FORM_SCALED)
                    row.step = step[j];
                if (V::form == POISSON_FORM_JACOBI && KIND == StepKind::steady)
                    row.step = 1;
                if ((RIM && !unknowns(layout, 1).holds(y + i)) ||
                    (KIND != StepKind::steady && !unknowns(layout, 2).holds(z)))
                    row.step = 0;
                made[j] = update_uniform<V>(
                    row,
                    V::form == POISSON_FORM_JACOBI ? row.step : weighted_step<V>(row.step, weight),
                    u[j], weighted_source<V>(source[j], weight));
            }
        }
    }

    /* Takes plane z + 1 of a level in `plane`, and leaves there plane z of the next level. */
    template <StepKind KIND>
    __device__ __forceinline__ void advance(int level, int sweep, int z, Plane &plane, Plane &terms,
                                            int parity) {
        const int slot = source_slot - AHEAD - sweep;
        const auto &source = rings.source[slot < 0 ? slot + SOURCE_PLANES : slot];
        const Real weight = Math::weight(pass, sweep);
        Line south = edges.south(parity * LEVELS + level);
        const Line top = edges.north(parity * LEVELS + level);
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
            update_line<KIND>(i, z, weight, Line(source[i][lane]), u, made);
            south = down[level][i] = old;
            centre[level][i] = plane[i];
#pragma unroll
            for (int j = 0; j < COLUMNS; j++) {
                plane[i][j] = made[j].value;
                terms[i][j] =
                    raw_term<V>(pass.measure == POISSON_MEASURE_RESIDUAL, made[j], old[j]);
            }
        }
    }

    /* Receives plane z, and writes the plane `sweeps` below it. Fewer sweeps skip the first levels.
     */
    template <StepKind KIND>
    __device__ __forceinline__ void step(int z) {
        const int sweeps = KIND == StepKind::steady ? LEVELS : pass.sweeps, idle = LEVELS - sweeps;
#pragma unroll
        for (int level = 0; level < LEVELS; level++)
            edges.put((z & 1) * LEVELS + level, centre[level]);
        __pipeline_wait_prior(AHEAD - 1);
        block_barrier();
        Plane plane, terms;
#pragma unroll
        for (int i = 0; i < ROWS; i++)
            plane[i] = rings.in[in_slot][i][lane];
#pragma unroll
        for (int level = 0; level < LEVELS; level++)
            if (level >= idle || level == LEVELS - 1)
                advance<KIND>(level, level - idle, z - 1 - (level - idle), plane, terms, z & 1);
        load_ahead(z + AHEAD);
        if (z - sweeps < planes.lo)
            return;
        const int64_t at = int64_t(z - sweeps) * int(layout.stride[2]) + corner;
        store_lines(global_once(static_cast<Real *>(pass.out) + at), layout, plane, written);
        if (measure_of<V>(pass) == POISSON_MEASURE_NONE)
            return;
        if (KIND != StepKind::steady)
            scale_at_rim(pass, terms, x, y, z - sweeps);
        add_to_measure(pass, part, terms, written);
    }

    __device__ __forceinline__ void run() {
        const poisson_stencil &stencil = pass.stencil;
        /* The planes below a side hold the zeros that the march starts from. */
        const Range steps = {max(planes.lo - pass.sweeps, layout.first[2]),
                             planes.hi + pass.sweeps};
        /* The steps that make inner planes alone. */
        const Range inner = steps.within({layout.first[2] + stencil.rows_differ + pass.sweeps,
                                          layout.last[2] - stencil.rows_differ + 2});
        const bool inner_lines = all_inner(stencil, 1, y, ROWS);
        /* Alike for all warps, so that their loops fit the instruction cache. */
        const bool steady =
            V::form <= POISSON_FORM_DAMPED && pass.sweeps == LEVELS &&
            all_inner(stencil, 1, tiling.y.start(tile_y), int(blockDim.y) * ROWS) &&
            (!stencil.rows_differ || all_inner(stencil, 0, tiling.x.start(tile_x), WARP * COLUMNS));
#pragma unroll
        for (int j = 0; j < COLUMNS; j++)
            column[j] = row_or_zeros<Real>(pass, x + j, INNER_ACROSS);
        for (auto &slot : rings.in)
            clear(slot);
        for (auto &slot : rings.source)
            clear(slot);
        for (int ahead = 0; ahead < AHEAD; ahead++)
            load_ahead(steps.lo + ahead);
#pragma unroll 1
        for (int z = steps.lo; z < steps.hi;) {
            const int end = inner.holds(z) ? inner.hi : z + 1;
            if (V::form != POISSON_FORM_VARIABLE &&
                (!inner_lines || (stencil.rows_differ && !inner.holds(z)))) {
                step<StepKind::rim>(z++);
            } else if (steady && z + 1 < end) {
                /* After two steps each plane is back in the registers where it began. */
#pragma unroll 1
                do {
                    step<StepKind::steady>(z++);
                    step<StepKind::steady>(z++);
                } while (z + 1 < end);
            } else {
#pragma unroll 1
                do
                    step<StepKind::columns>(z++);
                while (z < end);
            }
        }
        __pipeline_wait_prior(0);
    }
};

template <class V, int COLUMNS, int ROWS, int LEVELS, int AHEAD, int WARPS>
__global__ void __launch_bounds__(WARP *WARPS, 1)
    relax_planes(const __grid_constant__ poisson_pass pass, const __grid_constant__ Tiling tiling,
                 const __grid_constant__ AxisTiling layers) {
    await_earlier_kernels();
    if (*pass.stop)
        return;
    const int line = int(blockIdx.x) / tiling.x.count, layer = line / tiling.y.count;
    March<V, COLUMNS, ROWS, LEVELS, AHEAD> march = {
        pass, tiling, layers, int(blockIdx.x) % tiling.x.count, line % tiling.y.count, layer};
    march.run();
    poisson_publish(&pass, march.part);
}

template <class V, int COLUMNS, int ROWS, int LEVELS, int AHEAD, int WARPS>
PlaneKernel plane_kernel() {
    using Marching = March<V, COLUMNS, ROWS, LEVELS, AHEAD>;
    return {{COLUMNS, ROWS, WARPS, WARPS,
             sizeof(typename Marching::Rings) + Marching::TileEdges::BYTES_PER_WARP},
            LEVELS,
            relax_planes<V, COLUMNS, ROWS, LEVELS, AHEAD, WARPS>};
}

#endif
