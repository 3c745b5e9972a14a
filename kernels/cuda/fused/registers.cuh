/* What the fused kernels share: short runs of a row in registers, their update and measure. */
#ifndef KERNELS_CUDA_FUSED_REGISTERS_CUH
#define KERNELS_CUDA_FUSED_REGISTERS_CUH

#include <climits>

#include "cuda/arithmetic.cuh"
#include "cuda/fused/cover.cuh"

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

template <class Real, int COUNT>
__device__ __forceinline__ Run<Real, COUNT> load_run(const void *array, int64_t at, bool wanted) {
    Run<Real, COUNT> run = {};
    if (wanted)
        run = *reinterpret_cast<const Run<Real, COUNT> *>(static_cast<const Real *>(array) + at);
    return run;
}

/* Which of a patch's points are meant: those whose line and column both have their bit set. */
struct Selection {
    unsigned lines, columns;
};

/* Writes selected points; line i starts at `array + offset(i)`. */
template <class Real, int COUNT, int ROWS, class Offset>
__device__ __forceinline__ void
store_lines(Real *array, Offset offset, const Run<Real, COUNT> (&lines)[ROWS], Selection chosen) {
    constexpr unsigned WHOLE = (1U << COUNT) - 1;
    const unsigned whole_lines = chosen.columns == WHOLE ? chosen.lines : 0;
#pragma unroll
    for (int i = 0; i < ROWS; i++)
        if (whole_lines >> i & 1)
            *reinterpret_cast<Run<Real, COUNT> *>(array + offset(i)) = lines[i];
    if (chosen.columns == 0 || chosen.columns == WHOLE)
        return;
#pragma unroll
    for (int i = 0; i < ROWS; i++)
#pragma unroll
        for (int j = 0; j < COUNT; j++)
            if (chosen.lines >> i & chosen.columns >> j & 1)
                (array + offset(i))[j] = lines[i][j];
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

/* What the measure takes from an update, before `add_to_measure` scales and squares it. */
template <class V, class Update>
__device__ __forceinline__ typename V::Real raw_term(bool of_defect, const Update &update,
                                                     typename V::Real old) {
    return V::form == POISSON_FORM_JACOBI || of_defect ? update.defect : update.value - old;
}

/* Adds the selected raw terms of a patch that starts at (x, y, z). */
template <class Real, int COUNT, int ROWS>
__device__ __forceinline__ void add_to_measure(const poisson_pass &pass, double &part,
                                               Run<Real, COUNT> (&terms)[ROWS], Selection chosen,
                                               int x, int y, int z) {
    const poisson_stencil &stencil = pass.stencil;
    if (pass.measure == POISSON_MEASURE_MAX_CHANGE) {
        /* Magnitudes sort as their bits do, with NaN on top. */
        long long largest = __double_as_longlong(part);
#pragma unroll
        for (int i = 0; i < ROWS; i++)
#pragma unroll
            for (int j = 0; j < COUNT; j++)
                if (chosen.lines >> i & chosen.columns >> j & 1)
                    largest = max(largest, __double_as_longlong(terms[i][j]) & LLONG_MAX);
        part = __longlong_as_double(largest);
        return;
    }
    if (stencil.rows_differ && pass.measure == POISSON_MEASURE_RESIDUAL &&
        !(all_inner(stencil, 0, x, COUNT) && all_inner(stencil, 1, y, ROWS) &&
          all_inner(stencil, 2, z, 1)))
#pragma unroll
        for (int i = 0; i < ROWS; i++)
#pragma unroll
            for (int j = 0; j < COUNT; j++)
                terms[i][j] *=
                    Arithmetic<Real>::row(pass, poisson_row_kind(&stencil.layout, x + j, y + i, z))
                        .to_residual;
    part += dot_lines(terms, terms, chosen);
}

/* The lowest and highest row of each warp's patch, for the warps below and above it. */
template <class Real, int COUNT>
struct PatchEdges {
    /* Split so that a warp's accesses are contiguous, and meet in no bank. */
    static constexpr int PIECE = COUNT * sizeof(Real) > 16 ? 16 / sizeof(Real) : COUNT;
    using Piece = Run<Real, PIECE>;
    Piece pieces[2][COUNT / PIECE][WARP];

    template <int ROWS>
    __device__ __forceinline__ void put(const Run<Real, COUNT> (&lines)[ROWS]) {
#pragma unroll
        for (int k = 0; k < COUNT / PIECE; k++) {
            pieces[0][k][threadIdx.x] = reinterpret_cast<const Piece *>(&lines[0])[k];
            pieces[1][k][threadIdx.x] = reinterpret_cast<const Piece *>(&lines[ROWS - 1])[k];
        }
    }
    /* Beyond the tile there are zeros: right at a side, and elsewhere no worse than anything. */
    __device__ __forceinline__ Run<Real, COUNT> get(int upper, bool exists) const {
        Run<Real, COUNT> run = {};
        if (exists)
#pragma unroll
            for (int k = 0; k < COUNT / PIECE; k++)
                reinterpret_cast<Piece *>(&run)[k] = pieces[upper][k][threadIdx.x];
        return run;
    }
};

/* A barrier for the whole block that its warps may reach from different places in the code. */
__device__ __forceinline__ void meet() {
    __barrier_sync(0);
}

/* This warp's number in a block of 32 x n threads, in a form that the compiler knows is uniform. */
__device__ __forceinline__ int warp_number() {
    return __shfl_sync(ALL_LANES, int(threadIdx.y), 0);
}

#endif
