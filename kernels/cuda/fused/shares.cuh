/* Shares the rows of all strips out among the blocks, so that they end together.
 *
 * Rows whose coefficients repeat are quicker than others, and only the device knows which they are.
 * So each block samples the map, and all come to the same cuts. These depend on the map alone,
 * which keeps the parts of a measure the same from run to run.
 *
 *     strip 0            strip 1            strip 2
 *     [. . . . . . . .]  [. . # # # # . .]  [. # . . . . # .]     a cell of rows: # if they vary
 *     |--- block 0 --------|- block 1 -|------ block 2 ------|
 */
#ifndef KERNELS_CUDA_FUSED_SHARES_CUH
#define KERNELS_CUDA_FUSED_SHARES_CUH

#include "cuda/fused/registers.cuh"
#include "cuda/fused/shape.cuh"

/* Whether the coefficients of these columns, at most WIDTH, repeat in row y along all `axes`. */
template <int WIDTH>
__device__ __forceinline__ bool row_is_alike(const poisson_stencil &stencil, unsigned axes,
                                             Range columns, int y) {
    const poisson_layout &layout = stencil.layout;
    if (!stencil.alike || y <= layout.first[1] || y < 0 || y >= layout.size[1])
        return false;
    const int64_t row = poisson_offset(&layout, 0, y, 0);
    columns = columns.within(unknowns(layout, 0));
    unsigned alike = axes;
#pragma unroll
    for (int x = 0; x < WIDTH + POISSON_ROW_ALIGNMENT; x += POISSON_ROW_ALIGNMENT)
        alike &= poisson_alike(&stencil, row + min(columns.lo + x, columns.hi - 1));
    return alike == axes;
}

template <int WIDTH>
__device__ __forceinline__ bool row_is_usual(const poisson_stencil &stencil, Range columns, int y) {
    const int64_t at = poisson_offset(&stencil.layout, columns.lo, y, 0);
    return !touches_rim(stencil.layout, 0, columns.lo, columns.hi - columns.lo) &&
           row_is_alike<WIDTH>(stencil, POISSON_ALIKE_X | POISSON_ALIKE_Y, columns, y) &&
           static_cast<const double *>(stencil.face[0])[at] == stencil.usual.face[0];
}

/* The whole block sets bit k of `words` to `test(k)`, for k below `count`. */
template <class Test>
__device__ __forceinline__ void gather_bits(unsigned *words, int count, Test test) {
#pragma unroll 2
    for (int word = warp_number(); word * WARP < count; word += int(blockDim.y)) {
        const int k = word * WARP + int(threadIdx.x);
        const unsigned bits = __ballot_sync(ALL_LANES, k < count && test(k));
        if (threadIdx.x == 0)
            words[word] = bits;
    }
}

/* A block's rows, counted through one strip after another. */
struct Share {
    unsigned from, to;
};

/* The row before which `part` of so many `parts` of the work lies. */
__device__ __forceinline__ unsigned row_at_cost(const Cells &cells, const unsigned *varies,
                                                unsigned part, unsigned parts) {
    const int count = cells.count(), words = (count + WARP - 1) / WARP;
    const auto cost_of = [&](int all, int varying) {
        return int64_t(cells.height) * (all * Cells::REPEATING_COST + varying * Cells::EXTRA_COST);
    };
    int varying = 0;
    for (int word = int(threadIdx.x); word < words; word += WARP)
        varying += __popc(varies[word]);
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        varying += __shfl_xor_sync(ALL_LANES, varying, distance);
    int64_t left = cost_of(count, varying) * part / parts;
    int cell = 0;
    for (; cell + WARP < count && left >= cost_of(WARP, __popc(varies[cell / WARP])); cell += WARP)
        left -= cost_of(WARP, __popc(varies[cell / WARP]));
    unsigned bits = varies[cell / WARP];
    for (; left > cost_of(1, bits & 1); cell++, bits >>= 1)
        left -= cost_of(1, bits & 1);
    const unsigned row =
        cell * unsigned(cells.height) + unsigned(left * cells.height / cost_of(1, bits & 1));
    /* This tells the compiler that all lanes agree, so that the loops' counters stay uniform. */
    return __shfl_sync(ALL_LANES, row, 0);
}

/* The whole block calls this. `words` has a bit for each cell, and is free after a barrier. */
template <class S>
__device__ __forceinline__ Share share_of_block(const poisson_pass &pass, const Cells &cells,
                                                unsigned *words) {
    gather_bits(words, cells.count(), [&](int cell) {
        const int x0 = cells.x.start(cell / cells.in_strip);
        const int y = pass.box.lo[1] + cell % cells.in_strip * cells.height + cells.height / 2;
        const Range columns = cells.x.readable.within({x0, x0 + S::WIDTH});
        /* Rows that repeat but are not the usual ones cost between the two. */
        if (S::TAKES_USUAL && cell % 2)
            return !row_is_usual<S::WIDTH>(pass.stencil, columns, y);
        return !row_is_alike<S::WIDTH>(pass.stencil, POISSON_ALIKE_Y, columns, y);
    });
    block_barrier();
    return {row_at_cost(cells, words, blockIdx.x, gridDim.x),
            row_at_cost(cells, words, blockIdx.x + 1, gridDim.x)};
}

#endif
