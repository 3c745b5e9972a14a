/* What the fused kernels share: short runs of a row in registers, their update and measure. */
#ifndef KERNELS_CUDA_FUSED_REGISTERS_CUH
#define KERNELS_CUDA_FUSED_REGISTERS_CUH

#include <climits>
#include <cstring>

#include "cuda/arithmetic.cuh"
#include "cuda/fused/tiling.cuh"

/* The value, hidden from the optimiser. What a rare branch derives from it is then not hoisted out
 * of a loop into registers that the sweeps need, nor is the value worked out anew in each branch.
 */
template <class Value>
__device__ __forceinline__ Value computed_here(Value value) {
    if constexpr (sizeof value == 8)
        asm volatile("" : "+l"(value));
    else
        asm volatile("" : "+r"(value));
    return value;
}

/* The value, in a form that the compiler cannot tell is the same across a warp. If rare code runs
 * out of uniform registers, the hot loops beside it lose theirs too. */
__device__ __forceinline__ int in_each_lane(int value) {
    return value + int(threadIdx.x) / WARP;
}

/* Consecutive values of a row that move in one or two instructions. */
template <class Real, int COUNT>
struct alignas(sizeof(Real) * COUNT < 16 ? sizeof(Real) * COUNT : 16) Run {
    Real at[COUNT];

    __device__ __forceinline__ Real &operator[](int j) {
        return at[j];
    }
    __device__ __forceinline__ const Real &operator[](int j) const {
        return at[j];
    }
    /* The neighbours of the run's ends, when a warp holds a stretch of the row. */
    __device__ __forceinline__ Real west() const {
        return __shfl_up_sync(ALL_LANES, at[COUNT - 1], 1);
    }
    __device__ __forceinline__ Real east() const {
        return __shfl_down_sync(ALL_LANES, at[0], 1);
    }
};

/* Zeros unless wanted. */
template <class Real, int COUNT>
__device__ __forceinline__ Run<Real, COUNT> load_run(const Real *from, bool wanted) {
    Run<Real, COUNT> run = {};
    if (wanted)
        run = *reinterpret_cast<const Run<Real, COUNT> *>(from);
    return run;
}

/* The same place, i rows on. A row's length fits 32 bits, which makes this one instruction. */
template <class Real>
__device__ __forceinline__ Real *line_of(Real *corner, const poisson_layout &layout, int i) {
    return corner + int64_t(i) * int(layout.stride[1]);
}

/* Which of a patch's points are meant: those whose line and column both have their bit set. */
struct Selection {
    unsigned lines, columns;
};

template <class Real, int COUNT, int ROWS>
__device__ __forceinline__ void store_lines(Real *corner, const poisson_layout &layout,
                                            const Run<Real, COUNT> (&lines)[ROWS],
                                            Selection chosen) {
    constexpr unsigned WHOLE = (1U << COUNT) - 1;
    const unsigned whole_lines = chosen.columns == WHOLE ? chosen.lines : 0;
#pragma unroll
    for (int i = 0; i < ROWS; i++)
        if (whole_lines >> i & 1)
            *reinterpret_cast<Run<Real, COUNT> *>(line_of(corner, layout, i)) = lines[i];
    if (chosen.columns == 0 || chosen.columns == WHOLE)
        return;
    chosen = {computed_here(chosen.lines), computed_here(chosen.columns)};
#pragma unroll
    for (int i = 0; i < ROWS; i++)
#pragma unroll
        for (int j = 0; j < COUNT; j++)
            if (chosen.lines >> i & chosen.columns >> j & 1)
                line_of(corner, layout, i)[j] = lines[i][j];
}

/* The sum of `a * b` over selected points, in float64. */
template <class Real, int COUNT, int ROWS>
__device__ __forceinline__ double dot_lines(const Run<Real, COUNT> (&a)[ROWS],
                                            const Run<Real, COUNT> (&b)[ROWS], Selection chosen) {
    double sum = 0;
#pragma unroll
    for (int j = 0; j < COUNT; j++) {
        double column = 0;
#pragma unroll
        for (int i = 0; i < ROWS; i++)
            if (chosen.lines >> i & 1)
                column = fma(double(a[i][j]), double(b[i][j]), column);
        if (chosen.columns >> j & 1)
            sum += column;
    }
    return sum;
}

/* The point `j` of a run and its neighbours in the plane. */
template <class Real, int COUNT>
__device__ __forceinline__ typename Arithmetic<Real>::Star
star_in_plane(const Run<Real, COUNT> &centre, int j, Real west, Real east, Real south, Real north) {
    return {centre[j],
            j > 0 ? centre[j > 0 ? j - 1 : 0] : west,
            j < COUNT - 1 ? centre[j < COUNT - 1 ? j + 1 : 0] : east,
            south,
            north,
            0,
            0};
}

/* A sweep's weight multiplies one of these two. */
template <class V, class Real>
__device__ __forceinline__ Real weighted_step(Real step, Real weight) {
    return V::weighs_source ? step : step * weight;
}

template <class V, class Real>
__device__ __forceinline__ Real weighted_source(Real source, Real weight) {
    return V::weighs_source ? source * weight : source;
}

/* Kernels that weigh the source are compiled without the measures. */
template <class V>
__device__ __forceinline__ poisson_measure measure_of(const poisson_pass &pass) {
    return V::weighs_source ? POISSON_MEASURE_NONE : pass.measure;
}

/* The whole update with constant coefficients. */
template <class V, class Math = Arithmetic<typename V::Real>>
__device__ __forceinline__ typename Math::Update
update_uniform(const typename Math::Row &row, typename V::Real step, typename Math::Star u,
               typename V::Real source) {
    const auto begun = Math::begin_sum(&row, V::dimensions, u);
    const auto sum = Math::end_sum(&row, V::dimensions, begun, V::dimensions == 2 ? u.north : u.up);
    return Math::update_uniform(&row, V::form, step, sum, u.centre, source);
}

/* A point's row; or zeros beyond the sides, which keep a point at +0 with no test in the sweep. */
template <class Real>
__device__ __forceinline__ typename Arithmetic<Real>::Row row_or_zeros(const poisson_pass &pass,
                                                                       int x, int kind_across) {
    const poisson_layout &layout = pass.stencil.layout;
    auto row = Arithmetic<Real>::row(pass, kind_across + poisson_place(&layout, 0, x));
    if (!unknowns(layout, 0).holds(x))
        row.along_x = row.step = 0;
    return row;
}

/* The part of a row's kind that y and z decide. */
__device__ __forceinline__ int kind_across(const poisson_layout &layout, int y, int z) {
    return 3 * poisson_place(&layout, 1, y) + 9 * poisson_place(&layout, 2, z);
}

constexpr int INNER_ACROSS = POISSON_INNER_ROW - 1;

/* Whether `count` indices from `start` all have inner rows along an axis. */
__device__ __forceinline__ bool all_inner(const poisson_stencil &stencil, int axis, int start,
                                          int count) {
    const int rim = stencil.rows_differ;
    return start >= stencil.layout.first[axis] + rim &&
           start + count - 1 <= stencil.layout.last[axis] - rim;
}

/* Whether any of them lies next to a side, or beyond it. */
__device__ __forceinline__ bool touches_rim(const poisson_layout &layout, int axis, int start,
                                            int count) {
    return start <= layout.first[axis] || start + count > layout.last[axis];
}

/* What the measure takes from an update, before it is scaled and squared. */
template <class V, class Update>
__device__ __forceinline__ typename V::Real raw_term(bool of_defect, const Update &update,
                                                     typename V::Real old) {
    return V::form == POISSON_FORM_JACOBI || of_defect ? update.defect : update.value - old;
}

/* Scales the raw terms of a patch that starts at (x, y, z), where the rim has rows of its own. */
template <class Real, int COUNT, int ROWS>
__device__ __forceinline__ void scale_at_rim(const poisson_pass &pass,
                                             Run<Real, COUNT> (&terms)[ROWS], int x, int y, int z) {
    const poisson_stencil &stencil = pass.stencil;
    if (!stencil.rows_differ || pass.measure != POISSON_MEASURE_RESIDUAL ||
        (all_inner(stencil, 0, x, COUNT) && all_inner(stencil, 1, y, ROWS) &&
         all_inner(stencil, 2, z, 1)))
        return;
    x = computed_here(x);
    y = computed_here(y);
#pragma unroll
    for (int i = 0; i < ROWS; i++)
#pragma unroll
        for (int j = 0; j < COUNT; j++)
            terms[i][j] *=
                Arithmetic<Real>::row(pass, poisson_row_kind(&stencil.layout, x + j, y + i, z))
                    .to_residual;
}

/* Magnitudes sort as these do, with NaN on top. */
__device__ __forceinline__ long long magnitude_bits(double value) {
    return __double_as_longlong(value) & LLONG_MAX;
}
__device__ __forceinline__ int magnitude_bits(float value) {
    return __float_as_int(value) & INT_MAX;
}

/* The largest of `part` and the magnitudes of the selected terms. */
template <class Real, int COUNT, int ROWS>
__device__ __forceinline__ double largest_of(double part, const Run<Real, COUNT> (&terms)[ROWS],
                                             Selection chosen) {
    using Bits = decltype(magnitude_bits(Real()));
    Bits largest = 0;
#pragma unroll
    for (int i = 0; i < ROWS; i++) {
        Bits in_line = largest;
#pragma unroll
        for (int j = 0; j < COUNT; j++)
            if (chosen.columns >> j & 1)
                in_line = max(in_line, magnitude_bits(terms[i][j]));
        largest = chosen.lines >> i & 1 ? in_line : largest;
    }
    Real magnitude;
    memcpy(&magnitude, &largest, sizeof magnitude);
    return __longlong_as_double(max(magnitude_bits(part), magnitude_bits(double(magnitude))));
}

template <class Real, int COUNT, int ROWS>
__device__ __forceinline__ void add_to_measure(const poisson_pass &pass, double &part,
                                               const Run<Real, COUNT> (&terms)[ROWS],
                                               Selection chosen) {
    if (pass.measure == POISSON_MEASURE_MAX_CHANGE)
        part = largest_of(part, terms, {computed_here(chosen.lines), chosen.columns});
    else
        part += dot_lines(terms, terms, chosen);
}

/* The lowest and highest line of each warp's patch in shared memory, in SETS sets that do not
 * disturb one another. Nobody needs the tile's two outer edges, so those hold zeros, which the
 * outer warps take for their neighbours: right at a side, and elsewhere no worse than anything. */
template <class Real, int COUNT, int SETS>
struct Edges {
    using Line = Run<Real, COUNT>;
    /* Lines are split so that a warp's accesses are contiguous, and meet in no bank. */
    static constexpr int PIECES = sizeof(Line) > 16 ? sizeof(Line) / 16 : 1;
    using Piece = Run<Real, COUNT / PIECES>;
    static constexpr int EDGE = SETS * PIECES * WARP;
    static constexpr size_t BYTES_PER_WARP = 2 * EDGE * sizeof(Piece);

    Piece *const lower; /* This lane's; its upper edge follows. */
    const bool has_south, has_north;
    const Piece *const south_edge = has_south ? lower - EDGE : lower;
    const Piece *const north_edge = has_north ? lower + 2 * EDGE : lower + EDGE;

    __device__ __forceinline__ Edges(void *memory, int warp)
        : lower(static_cast<Piece *>(memory) + 2 * EDGE * warp + threadIdx.x), has_south(warp > 0),
          has_north(warp < int(blockDim.y) - 1) {
#pragma unroll
        for (int set = 0; set < SETS; set++) {
            write(lower, set, Line{}, !has_south);
            write(lower + EDGE, set, Line{}, !has_north);
        }
    }

    static __device__ __forceinline__ void write(Piece *edge, int set, const Line &line,
                                                 bool wanted) {
#pragma unroll
        for (int k = 0; k < PIECES; k++)
            if (wanted)
                edge[(set * PIECES + k) * WARP] = reinterpret_cast<const Piece *>(&line)[k];
    }

    static __device__ __forceinline__ Line read(const Piece *edge, int set) {
        Line line;
#pragma unroll
        for (int k = 0; k < PIECES; k++)
            reinterpret_cast<Piece *>(&line)[k] = edge[(set * PIECES + k) * WARP];
        return line;
    }

    template <int ROWS>
    __device__ __forceinline__ void put(int set, const Line (&lines)[ROWS]) const {
        write(lower, set, lines[0], has_south);
        write(lower + EDGE, set, lines[ROWS - 1], has_north);
    }
    __device__ __forceinline__ Line south(int set) const {
        return read(south_edge, set);
    }
    __device__ __forceinline__ Line north(int set) const {
        return read(north_edge, set);
    }
};

__device__ __forceinline__ char *dynamic_shared_memory() {
    extern __shared__ __align__(16) char memory[];
    return memory;
}

__device__ __forceinline__ int shared_offset(const void *address) {
    return int(static_cast<const char *>(address) - dynamic_shared_memory());
}

/* `computed_here` for an address in global memory, and for one in shared memory. */
template <class Value>
__device__ __forceinline__ Value *global_once(Value *address) {
    address = computed_here(address);
    __builtin_assume(__isGlobal(address));
    return address;
}

template <class Value>
__device__ __forceinline__ Value *shared_once(Value *address) {
    return reinterpret_cast<Value *>(dynamic_shared_memory() +
                                     computed_here(shared_offset(address)));
}

/* A barrier for the whole block that its warps may reach from different places in the code. */
__device__ __forceinline__ void block_barrier() {
    __barrier_sync(0);
}

/* This warp's number in a block of 32 x n threads, in a form that the compiler knows is uniform. */
__device__ __forceinline__ int warp_number() {
    return __shfl_sync(ALL_LANES, int(threadIdx.y), 0);
}

#endif
