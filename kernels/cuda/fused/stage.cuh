/* One warp of a pipeline's stage: its rows in registers, and where in shared memory others wait. */
#ifndef KERNELS_CUDA_FUSED_STAGE_CUH
#define KERNELS_CUDA_FUSED_STAGE_CUH

#include "cuda/fused/row_buffer.cuh"

template <class S>
struct Stage {
    using V = typename S::V;
    using Real = typename S::Real;
    using Math = Arithmetic<Real>;
    using Line = Run<Real, S::COLUMNS>;
    using Pack = Run<Real, S::PACK>;
    static constexpr int COLUMNS = S::COLUMNS, LEVELS = S::LEVELS, BEAT = S::BEAT;

    const poisson_pass &pass;
    typename S::Shared &shared;
    const int warp;

    const Piece &piece = shared.piece;
    const int number = warp / S::ABREAST;
    const bool eastern = warp % S::ABREAST;
    /* Within the strip: this lane's first, and those that the warp hands on. */
    const int column = (eastern ? S::WIDTH - S::SPAN : 0) + int(threadIdx.x) * COLUMNS;
    const Range half = eastern ? Range{S::WIDTH / 2, S::WIDTH} : Range{0, S::WIDTH / 2};
    Line south[LEVELS] = {}, centre[LEVELS] = {};
    Line steps[LEVELS] = {}; /* If the form has them. */

    __device__ __forceinline__ int x() const {
        return piece.x0 + column;
    }

    /* Of this lane's, those that reach global memory. */
    __device__ __forceinline__ unsigned own_columns() const {
        return half.mask(column, COLUMNS) & piece.columns.mask(x(), COLUMNS);
    }

    __device__ __forceinline__ unsigned own_packs() const {
        unsigned packs = 0;
#pragma unroll
        for (int k = 0; k < S::PACKS; k++)
            packs |= (own_columns() >> k * S::PACK & 1) << k;
        return packs;
    }

    /* The rows that this stage has received before a beat. */
    __device__ __forceinline__ int received(int beat) const {
        return (beat - number) * BEAT - number * LEVELS;
    }

    /* The row that a level makes. */
    __device__ __forceinline__ int y_of(int beat, int row, int level) const {
        return piece.y0 + received(beat) + row - 1 - level;
    }

    __device__ __forceinline__ Range beats_making(int y) const {
        const int rows_before = y - y_of(0, 0, 0);
        return {rows_before / BEAT, (rows_before + LEVELS - 1) / BEAT + 1};
    }

    /* From the arrival of the piece's first row until the zeros beyond the high side are handed on.
     */
    __device__ __forceinline__ Range busy_beats() const {
        return {number + number * LEVELS / BEAT,
                min(beats_making(pass.stencil.layout.last[1] + 1).hi, piece.beats)};
    }

    /* A pass of fewer sweeps than the depth leaves its first levels idle. */
    __device__ __forceinline__ int sweep_of(int level) const {
        return number * LEVELS + level - (S::DEPTH - pass.sweeps);
    }

    __device__ __forceinline__ Real weight_of(int level) const {
        return Math::weight(pass, max(sweep_of(level), 0));
    }

    /* What a level multiplies the defect in column j by. */
    __device__ __forceinline__ Real step_of(int level, int j, const typename Math::Row &row) const {
        if (V::form == POISSON_FORM_JACOBI)
            return row.step;
        return weighted_step<V>(S::HAS_STEPS ? steps[level][j] : row.step, weight_of(level));
    }

    __device__ __forceinline__ Real source_of(int level, Real source) const {
        return weighted_source<V>(source, weight_of(level));
    }

    static __device__ __forceinline__ Line read(const Real *at) {
        return *reinterpret_cast<const Line *>(at);
    }

    /* From a ring of `data`, for the first level in a row of a beat. Rows before that beat's have
     * negative numbers. */
    template <int START, int ROWS>
    __device__ __forceinline__ Line read_ring(int beat, int row) const {
        const int slot = int(unsigned(received(beat) + ROWS) % ROWS) + row;
        if (row < 0)
            return read(shared.data[START + (slot < 0 ? slot + ROWS : slot)] + column);
        return read(shared.data[START + (LEVELS % BEAT && slot >= ROWS ? slot - ROWS : slot)] +
                    column);
    }

    __device__ __forceinline__ Line source_for(int beat, int row) const {
        return read_ring<0, S::SOURCE_ROWS>(beat, row);
    }

    /* The next row of the field. Steps move on with it. */
    __device__ __forceinline__ Line receive(int beat, int row) {
        if constexpr (S::HAS_STEPS) {
#pragma unroll
            for (int level = LEVELS - 1; level > 0; level--)
                steps[level] = steps[level - 1];
            steps[0] = read_ring<S::SOURCE_ROWS, S::STEP_ROWS>(beat, row);
        }
        return read(shared.batches[S::batch_taken(number, beat)][row] + column);
    }

    __device__ __forceinline__ void hand_on(int beat, int row, const Line &line) const {
        auto *packs =
            reinterpret_cast<Pack *>(shared.batches[S::batch_made(number, beat)][row] + column);
#pragma unroll
        for (int k = 0; k < S::PACKS; k++)
            if (half.holds(column + k * S::PACK))
                packs[k] = reinterpret_cast<const Pack *>(&line)[k];
    }

    /* Takes row y + 1 of a level in `line`, and leaves there row y of the next level. */
    template <class Update>
    __device__ __forceinline__ void advance(int level, Line &line, Line &terms, Update update) {
        const Line old = centre[level];
        const Real west = old.west(), east = old.east();
        centre[level] = line;
#pragma unroll
        for (int j = 0; j < COLUMNS; j++) {
            const auto made =
                update(j, star_in_plane(old, j, west, east, south[level][j], line[j]));
            line[j] = made.value;
            terms[j] = raw_term<V>(pass.measure == POISSON_MEASURE_RESIDUAL, made, old[j]);
        }
        south[level] = old;
    }
};

#endif
