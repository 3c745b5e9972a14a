/* 3D with the copy engine: a tile marches along z, with each time level a plane behind the last.
 *
 *   the tile, from above                          a step, from the side
 *   + + + + + + + + + + +   + the first sweep's
 *   + . . . . . . . . . +     border, in shared     z + 1   U          U  arrives in the ring
 *   + . o o o o o o o . +     memory only           z       u > 1      u  is held in registers
 *   + . o o[o o]o o o . +   . spoilt by the         z - 1   u   u > 2  1  is made by sweep 1
 *   + . o o[o o]o o o . +     later sweeps          z - 2       u   u > 3, and written
 *   + . . . . . . . . . +   o written               z - 3           u
 *   + + + + + + + + + + +  [ ] a thread's patch     level   0   1   2
 *
 * A band is a row of patches. Its lanes trade columns by shuffles, and bands trade lines through
 * shared memory. Source, step and shift wait in their rings for the later sweeps, and the faces
 * move from level to level in registers. Where coefficients repeat along z, a ring already holds
 * the next plane's, and they are not loaded. Once all levels have the same, the steps are `steady`:
 * one plane of coefficients stays in registers, and serves them all.
 *
 * This is the 3.5-D blocking of Nguyen, Satish, Chhugani, Kim and Dubey (SC 2010).
 */
#ifndef KERNELS_CUDA_FUSED_TOWER_CUH
#define KERNELS_CUDA_FUSED_TOWER_CUH

#include "cuda/fused/plane_ring.cuh"

/* A kernel's view of a pass. Fewer sweeps than levels leave the first levels idle, and the pass's
 * weights are then by level. */
struct Towers {
    CUtensorMap arrays[TOWER_ARRAYS];
    int3 low; /* The point where those start. */
    Tiling tiling;
    AxisTiling layers;
    unsigned busy_levels; /* A bit for each. */
    int first_block;      /* Of this launch. */
};

template <class V, bool GENERAL, int COLUMNS, int ROWS, int LANES, int BANDS, int LEVELS>
struct Tower {
    using Real = typename V::Real;
    using Math = Arithmetic<Real>;
    using Star = typename Math::Star;
    using Line = Run<Real, COLUMNS>;
    using Plane = Line[ROWS];
    static constexpr int WIDTH = COLUMNS * LANES, HEIGHT = ROWS * BANDS, THREADS = LANES * BANDS;
    static constexpr int AHEAD = 2; /* The steps by which loads lead. */
    static constexpr int PAD = COPY_ALIGNMENT / sizeof(Real);
    static constexpr bool VARIABLE = V::form == POISSON_FORM_VARIABLE;
    static constexpr bool SHIFTED = GENERAL && VARIABLE, ROWS_DIFFER = GENERAL && !VARIABLE;

    using InRing = PlaneRing<Real, WIDTH + 2 * PAD, HEIGHT + 2, AHEAD + 1>;
    using WaitingRing = PlaneRing<Real, WIDTH, HEIGHT, AHEAD + LEVELS>;
    struct CoefficientRings {
        PlaneRing<Real, WIDTH + PAD, HEIGHT, AHEAD> x;
        PlaneRing<Real, WIDTH, HEIGHT + 1, AHEAD> y;
        PlaneRing<Real, WIDTH, HEIGHT, AHEAD> z;
        WaitingRing step;
    };
    struct alignas(16) RowTable {
        typename Math::Row at[POISSON_ROW_KINDS];
    };
    template <bool WANTED, class Part>
    using Optional = std::conditional_t<WANTED, Part, char>;

    struct Shared {
        InRing in;
        WaitingRing source;
        Optional<VARIABLE, CoefficientRings> rings;
        Optional<SHIFTED, WaitingRing> shift;
        /* For each later level and the parity of a step: the lines where two bands meet. */
        Line edges[LEVELS - 1][2][2 * BANDS - 2][LANES];
        Optional<ROWS_DIFFER, RowTable> rows;
        LoadBarrier loaded[AHEAD];
    };

    /* Of a patch. Those below it are the next level's `up`. */
    struct Faces {
        Plane west, up;
        Real east[ROWS];
        Line south[ROWS + 1];
    };
    struct Data {
        Plane source, step, shift;
    };
    /* The neighbours of a patch in its plane. */
    struct Border {
        Line south[1], north[1];
        Real west[ROWS], east[ROWS];
    };

    const poisson_pass &pass;
    const Towers &towers;
    Shared &shared;
    const int tile_x, tile_y, layer;

    const poisson_layout &layout = pass.stencil.layout;
    const int lane = int(threadIdx.x), band = int(threadIdx.y), thread = lane + LANES * band;
    const int left = towers.tiling.x.start(tile_x), front = towers.tiling.y.start(tile_y);
    const int column = lane * COLUMNS, row = band * ROWS, x = left + column, y = front + row;
    const bool loads = warp_number() == 0;
    const Range planes = towers.layers.written(layer);
    /* Level 0 works on this plane in step 0. Below a side lie the zeros that it starts from. */
    const int first_plane = max(planes.lo - pass.sweeps, layout.first[2]) - 1;
    const unsigned steps = planes.hi + LEVELS - 1 - first_plane;
    const Selection written = {towers.tiling.y.written(tile_y).mask(y, ROWS),
                               towers.tiling.x.written(tile_x).mask(x, COLUMNS)};
    const unsigned points_inside = find_points_inside();
    /* Even in inner planes. */
    const bool reads_source = pass.source_inside || touches_rim(layout, 0, left, WIDTH) ||
                              touches_rim(layout, 1, front, HEIGHT);
    const int watched = watched_point();
    unsigned alike = 0;         /* Of that point, in the next plane to be loaded. */
    int repeats = 0;            /* How many planes on end have had the same coefficients. */
    unsigned levels_inside = 0; /* A bit for each level whose plane lies between the sides. */
    /* In the variable form `down` holds the rise from that plane, which saves a subtraction. */
    Plane down[LEVELS] = {}, centre[LEVELS] = {};
    Faces faces[LEVELS + 1] = {};
    Data steady_data = {};
    double part = 0;

    /* A bit for each point of the patch that lies between the sides. */
    __device__ __forceinline__ unsigned find_points_inside() const {
        const unsigned columns = unknowns(layout, 0).mask(x, COLUMNS);
        unsigned points = 0;
#pragma unroll
        for (int i = 0; i < ROWS; i++)
            points |= unknowns(layout, 1).holds(y + i) ? columns << i * COLUMNS : 0;
        return computed_here(points);
    }

    /* Its offset in a plane. Between them, the threads watch all groups that the tile touches. */
    __device__ __forceinline__ int watched_point() const {
        constexpr int GROUPS = WIDTH / POISSON_ROW_ALIGNMENT + 1;
        static_assert(!VARIABLE || GROUPS * HEIGHT <= THREADS);
        const Range along_x = towers.tiling.x.readable.within(unknowns(layout, 0));
        const Range along_y = towers.tiling.y.readable.within(unknowns(layout, 1));
        return along_x.nearest(left + min(thread % GROUPS * POISSON_ROW_ALIGNMENT, WIDTH - 1)) +
               along_y.nearest(front + min(thread / GROUPS, HEIGHT - 1)) * int(layout.stride[1]);
    }

    /* A step is too short to wait for memory, so the map is fetched into the cache still earlier.
     */
    __device__ __forceinline__ void watch(unsigned number) {
        constexpr int EARLIER = 3;
        const int z = first_plane + int(number);
        const int64_t at = int64_t(z) * int(layout.stride[2]) + watched;
        alike = 0;
        if (z <= layout.first[2] || z < 0 || z >= layout.size[2] || !pass.stencil.alike)
            return;
        alike = poisson_alike(&pass.stencil, at);
        if (z + EARLIER < layout.size[2])
            asm volatile("prefetch.global.L2 [%0];" ::"l"(
                pass.stencil.alike + ((at + EARLIER * layout.stride[2]) >> 4)));
    }

    /* Starts to load what a step needs. */
    __device__ __forceinline__ void load(unsigned number) {
        if (!loads || number >= steps || !is_elected_lane())
            return;
        const int z = first_plane + int(number);
        const int3 at = {left - towers.low.x, front - towers.low.y, z - towers.low.z};
        LoadBarrier &barrier = shared.loaded[number % AHEAD];
        int bytes = 0;
        const auto fetch = [&](auto &ring, int array, int3 from) {
            if (array <= TOWER_SOURCE || repeats < ring.PLANES)
                bytes += ring.load(number, towers.arrays[array], from, barrier);
        };
        fetch(shared.in, TOWER_IN, {at.x - PAD, at.y - 1, at.z + 1});
        /* A plane outside the map comes as zeros, and costs no traffic. */
        fetch(shared.source, TOWER_SOURCE,
              {at.x, at.y, reads_source || touches_rim(layout, 2, z, 1) ? at.z : -1});
        if constexpr (VARIABLE) {
            fetch(shared.rings.x, TOWER_FACE, at);
            fetch(shared.rings.y, TOWER_FACE + 1, at);
            fetch(shared.rings.z, TOWER_FACE + 2, {at.x, at.y, at.z + 1});
            fetch(shared.rings.step, TOWER_STEP, at);
        }
        if constexpr (SHIFTED)
            fetch(shared.shift, TOWER_SHIFT, at);
        barrier.announce(bytes, true);
    }

    template <class Ring, class Values>
    __device__ __forceinline__ void read(const Ring &ring, unsigned number, int age, Values &values,
                                         int east = 0, int north = 0) const {
        ring.read(ring.find(number, age, column, row) + east + north * Ring::PITCH, values);
    }

    __device__ __forceinline__ void hand_faces_on(unsigned number) {
#pragma unroll
        for (int level = LEVELS; level > 0; level--)
            faces[level] = faces[level - 1];
        read(shared.rings.x, number, 0, faces[0].west);
        read(shared.rings.x, number, 0, faces[0].east, COLUMNS);
        read(shared.rings.y, number, 0, faces[0].south);
        read(shared.rings.z, number, 0, faces[0].up);
    }

    __device__ __forceinline__ Border first_border(unsigned number) const {
        Border border;
        read(shared.in, number, 1, border.south, PAD, 0);
        read(shared.in, number, 1, border.north, PAD, ROWS + 1);
        read(shared.in, number, 1, border.west, PAD - 1, 1);
        read(shared.in, number, 1, border.east, PAD + COLUMNS, 1);
        return border;
    }

    /* Also shows the other bands the plane that is the level's centre in the next step. What the
     * tile's outer patches take from beyond it is arbitrary. */
    __device__ __forceinline__ Border trade_border(unsigned number, int level, const Plane &next) {
        const auto &edges = shared.edges[level - 1][number & 1];
        auto &later = shared.edges[level - 1][~number & 1];
        Border border = {{edges[max(2 * band - 2, 0)][lane]},
                         {edges[min(2 * band + 1, 2 * BANDS - 3)][lane]}};
#pragma unroll
        for (int i = 0; i < ROWS; i++) {
            border.west[i] = centre[level][i].west();
            border.east[i] = centre[level][i].east();
        }
        if (band > 0)
            later[2 * band - 1][lane] = next[0];
        if (band < BANDS - 1)
            later[2 * band][lane] = next[ROWS - 1];
        return border;
    }

    /* Of point j in line i of the patch, in plane z. */
    template <bool STEADY>
    __device__ __forceinline__ typename Math::Update update(int level, int i, int j, int z,
                                                            const Data &data, Star u) const {
        const Real weight = Math::weight(pass, level);
        if constexpr (VARIABLE) {
            const Faces &face = faces[STEADY ? 0 : level], &below = faces[STEADY ? 0 : level + 1];
            const Real east = j < COLUMNS - 1 ? face.west[i][(j + 1) % COLUMNS] : face.east[i];
            const Star weights = {data.shift[i][j], face.west[i][j],      east,
                                  face.south[i][j], face.south[i + 1][j], below.up[i][j],
                                  face.up[i][j]};
            const Star rises = {u.centre,           u.centre - u.west,  u.east - u.centre,
                                u.centre - u.south, u.north - u.centre, u.down,
                                u.up - u.centre};
            return Math::update_by_rises(weights, 3, SHIFTED, data.step[i][j] * weight, rises,
                                         data.source[i][j]);
        } else {
            auto own = Math::row(pass, POISSON_INNER_ROW);
            if constexpr (ROWS_DIFFER)
                own = shared.rows.at[poisson_row_kind(&layout, x + j, y + i, z)];
            else if (V::form == POISSON_FORM_JACOBI)
                own.step = 1;
            return update_uniform<V>(own,
                                     V::form == POISSON_FORM_JACOBI ? own.step : own.step * weight,
                                     u, data.source[i][j]);
        }
    }

    __device__ __forceinline__ void read_coefficients(unsigned number, int level,
                                                      Data &data) const {
        if constexpr (VARIABLE)
            read(shared.rings.step, number, level, data.step);
        if constexpr (SHIFTED)
            read(shared.shift, number, level, data.shift);
    }

    /* Takes a level's newest plane in `plane`, and leaves there the next level's. Points beyond a
     * side, and all points of an idle level, keep their values. A steady step has no idle level,
     * and leaves the others to their step of 0. */
    template <bool STEADY>
    __device__ __forceinline__ void advance(unsigned number, int level, Plane &plane,
                                            Plane &terms) {
        const unsigned moving =
            (levels_inside & towers.busy_levels) >> level & 1 ? points_inside : 0;
        Data data = STEADY ? steady_data : Data{};
        read(shared.source, number, level, data.source);
        if constexpr (!STEADY)
            read_coefficients(number, level, data);
        const Border border =
            level == 0 ? first_border(number) : trade_border(number, level, plane);
        Line south = border.south[0];
#pragma unroll
        for (int i = 0; i < ROWS; i++) {
            const Line old = centre[level][i], up = plane[i];
            const Line north = i < ROWS - 1 ? centre[level][(i + 1) % ROWS] : border.north[0];
#pragma unroll
            for (int j = 0; j < COLUMNS; j++) {
                Star u = star_in_plane(old, j, border.west[i], border.east[i], south[j], north[j]);
                u.down = down[level][i][j];
                u.up = up[j];
                const auto made =
                    update<STEADY>(level, i, j, first_plane + int(number) - level, data, u);
                plane[i][j] = STEADY || moving >> (i * COLUMNS + j) & 1 ? made.value : old[j];
                terms[i][j] = raw_term<V>(pass.measure == POISSON_MEASURE_RESIDUAL, made, old[j]);
                down[level][i][j] = VARIABLE ? up[j] - old[j] : old[j];
            }
            south = old;
            centre[level][i] = up;
        }
    }

    __device__ __forceinline__ void write(int z, const Plane &plane, Plane &terms) {
        const int64_t at = int64_t(z) * int(layout.stride[2]) + (x + y * int(layout.stride[1]));
        store_lines(global_once(static_cast<Real *>(pass.out) + at), layout, plane, written);
        if (pass.measure == POISSON_MEASURE_NONE)
            return;
        if (VARIABLE || ROWS_DIFFER)
            scale_at_rim(pass, terms, x, y, z);
        add_to_measure(pass, part, terms, written);
    }

    /* One barrier serves, since a whole step lies between the writing and the reading of an edge.
     * After level 0 it frees that level's slots soonest. */
    template <bool STEADY>
    __device__ __forceinline__ void step(unsigned number) {
        const int z = first_plane + int(number);
        levels_inside = 2 * levels_inside + unknowns(layout, 2).holds(z);
        shared.loaded[number % AHEAD].await(number / AHEAD);
        if constexpr (VARIABLE && !STEADY)
            hand_faces_on(number);
        Plane plane, terms;
        read(shared.in, number, 0, plane, PAD, 1);
        advance<STEADY>(number, 0, plane, terms);
        if constexpr (VARIABLE) {
            /* The vote tells the compiler that all lanes agree, so that loops stay uniform. */
            const bool all_alike = __syncthreads_and(alike & POISSON_ALIKE_Z);
            repeats = __any_sync(ALL_LANES, all_alike) ? repeats + 1 : 0;
            watch(number + AHEAD + 1);
        } else {
            __syncthreads();
        }
        load(number + AHEAD);
#pragma unroll
        for (int level = 1; level < LEVELS; level++)
            advance<STEADY>(number, level, plane, terms);
        if (z - (LEVELS - 1) >= planes.lo)
            write(z - (LEVELS - 1), plane, terms);
    }

    /* `repeats` looks AHEAD steps on. */
    __device__ __forceinline__ bool next_two_are_steady(unsigned number) const {
        return repeats >= LEVELS + AHEAD - 2 && number + 2 <= steps && pass.sweeps == LEVELS;
    }

    /* Both return the number of the next step. */
    __device__ __forceinline__ unsigned take_steady_steps(unsigned number) {
        read_coefficients(number - 1, 0, steady_data);
#pragma unroll 1
        while (next_two_are_steady(number)) {
            step<true>(number++);
            step<true>(number++);
        }
        return number;
    }

    __device__ __forceinline__ unsigned take_varying_steps(unsigned number) {
#pragma unroll
        for (int level = 1; level < LEVELS; level++)
            faces[level] = faces[0];
#pragma unroll 1
        while (number < steps && !next_two_are_steady(number))
            step<false>(number++);
        return number;
    }

    __device__ __forceinline__ void run() {
        if (thread == 0) {
            for (LoadBarrier &barrier : shared.loaded)
                barrier.open(1);
            show_to_copy_engine();
        }
        if constexpr (ROWS_DIFFER)
            if (thread < POISSON_ROW_KINDS)
                shared.rows.at[thread] = Math::row(pass, thread);
        __syncthreads();
        for (int number = 0; number < AHEAD; number++)
            load(number);
        if constexpr (VARIABLE) {
            watch(AHEAD);
#pragma unroll 1
            for (unsigned number = 0; number < steps;)
                number = take_steady_steps(take_varying_steps(number));
        } else {
            /* After two steps each plane of the field is back in the registers where it began. */
#pragma unroll GENERAL ? 1 : 2
            for (unsigned number = 0; number < steps; number++)
                step<false>(number);
        }
    }

    static TowerKernel kernel();
};

template <class T>
__global__ void __launch_bounds__(T::THREADS, 1)
    relax_towers(const __grid_constant__ poisson_pass pass, const __grid_constant__ Towers towers) {
#ifdef HAS_BULK_COPIES
    extern __shared__ __align__(128) char tower_memory[];
    await_earlier_kernels();
    if (*pass.stop)
        return;
    const Tiling &tiling = towers.tiling;
    /* A wave covers whole rows, which memory serves up to a seventh faster than columns. */
    const int block = towers.first_block + int(blockIdx.x), line = block / tiling.x.count;
    T tower = {pass,
               towers,
               *reinterpret_cast<typename T::Shared *>(tower_memory),
               block % tiling.x.count,
               line % tiling.y.count,
               line / tiling.y.count};
    tower.run();
    poisson_publish(&pass, tower.part);
#endif
}

template <class V, bool GENERAL, int COLUMNS, int ROWS, int LANES, int BANDS, int LEVELS>
TowerKernel Tower<V, GENERAL, COLUMNS, ROWS, LANES, BANDS, LEVELS>::kernel() {
    const PlaneBox tile = WaitingRing::BOX, none = {}, step = VARIABLE ? tile : none;
    return {{LANES, BANDS},
            LEVELS,
            sizeof(Shared),
            {InRing::BOX, tile, step, SHIFTED ? tile : none,
             VARIABLE ? decltype(CoefficientRings::x)::BOX : none,
             VARIABLE ? decltype(CoefficientRings::y)::BOX : none, step},
            relax_towers<Tower>};
}

#endif
