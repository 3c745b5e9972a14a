/* 2D, constant coefficients, large grids: a block's warps form a pipeline over a strip of columns.
 *
 * Rows stream through the stages. Each stage is one warp, which applies a few sweeps to them with
 * two rows of each time level in registers, and hands them on through shared memory. Only the
 * strip's two edges are computed twice, so a pass can be deep enough to leave memory half idle.
 */
#ifndef KERNELS_CUDA_FUSED_PIPELINE_CUH
#define KERNELS_CUDA_FUSED_PIPELINE_CUH

#include "cuda/fused/conveyor.cuh"
#include "cuda/fused/shape.cuh"

/* What a stage must look out for: nothing; points that keep their value; or other rows too. */
enum class Care { none, frozen, rim };

template <class S>
struct Stage {
    using V = typename S::V;
    using Real = typename S::Real;
    using Math = Arithmetic<Real>;
    using Row = typename Math::Row;
    using Line = typename S::Line;
    using SharedRow = typename S::SharedRow;
    static constexpr int COLUMNS = S::COLUMNS, LEVELS = S::LEVELS, BEAT = S::BEAT;

    const poisson_pass &pass;
    typename S::Shared &shared;
    const Piece &piece;
    const int number;
    const poisson_layout &layout = pass.stencil.layout;
    const bool measures = number == S::STAGES - 1 && pass.measure != POISSON_MEASURE_NONE;
    int in_slot = 0, source_slot = S::SOURCE_ROWS - 1 - number * (BEAT + LEVELS);
    Line south[LEVELS] = {}, centre[LEVELS] = {}, source[LEVELS] = {};
    Real wests[LEVELS] = {}, easts[LEVELS] = {}; /* Fetched a row early, so that nothing waits. */

    /* The row that this stage receives first in a beat. */
    __device__ __forceinline__ int arriving(int beat) const {
        return piece.y0 + (beat - number) * BEAT - number * LEVELS;
    }

    /* A pass of fewer sweeps than the depth leaves its first levels idle. */
    __device__ __forceinline__ int sweep_of(int level) const {
        return number * LEVELS + level - (S::DEPTH - pass.sweeps);
    }

    __device__ __forceinline__ Real step_of(const Row &row, int level) const {
        if (V::form == POISSON_FORM_JACOBI)
            return row.step;
        return row.step * Math::weight(pass, max(sweep_of(level), 0));
    }

    /* Takes row y + 1 of a level in `line`, and leaves there row y of the next level. */
    template <Care CARE>
    __device__ __forceinline__ void advance(int level, int y, Line &line, const Line &b,
                                            SharedRow &evidence) {
        const int x = piece.x0 + int(threadIdx.x) * COLUMNS;
        const bool live = sweep_of(level) >= 0 && unknowns(layout, 1).holds(y);
        const unsigned moving = live ? unknowns(layout, 0).mask(x, COLUMNS) : 0;
        /* The grid is wider than a lane, so a lane has at most one column next to a side. */
        const bool low = x <= layout.first[0];
        const int rim_column = (low ? layout.first[0] : layout.last[0]) - x;
        const int across = CARE == Care::rim ? kind_across(layout, y, 0) : INNER_ACROSS;
        const Row inner = Math::row(pass, across + 1),
                  rim = Math::row(pass, across + (low ? 0 : 2));
        const bool unit_step = V::form == POISSON_FORM_JACOBI && CARE != Care::rim;
        const Real inner_step = unit_step ? 1 : step_of(inner, level),
                   rim_step = step_of(rim, level);

        const Line old = centre[level];
        const Real west = wests[level], east = easts[level];
        wests[level] = line.west();
        easts[level] = line.east();
        Line defect;
        centre[level] = line;
#pragma unroll
        for (int j = 0; j < COLUMNS; j++) {
            const bool at_rim = CARE == Care::rim && j == rim_column;
            const auto made = update_uniform<V>(
                at_rim ? rim : inner, at_rim ? rim_step : inner_step,
                star_in_plane(old, j, west, east, south[level][j], line[j]), b[j]);
            line[j] = CARE == Care::none || moving >> j & 1 ? made.value : old[j];
            defect[j] = made.defect;
        }
        south[level] = old;
        if (level == LEVELS - 1 && measures && S::measures_defect(pass))
            evidence.put(defect);
        if (level == LEVELS - 1 && measures && !S::measures_defect(pass))
            evidence.put(old);
    }

    template <Care CARE>
    __device__ __forceinline__ void run_beat(int beat, int phase) {
        meet();
        const SharedRow *from = number ? shared.handed[number - 1][~beat & 1] : shared.in[in_slot];
        in_slot = in_slot == S::AHEAD ? 0 : in_slot + 1;
#pragma unroll
        for (int row = 0; row < BEAT; row++) {
            const int turn = phase * BEAT + row;
            Line line = from[row].get();
            source[turn % LEVELS] = shared.source[source_slot].get();
            source_slot = source_slot == S::SOURCE_ROWS - 1 ? 0 : source_slot + 1;
#pragma unroll
            for (int level = 0; level < LEVELS; level++)
                advance<CARE>(level, arriving(beat) + row - 1 - level, line,
                              source[(turn + LEVELS - level) % LEVELS],
                              shared.evidence[beat & 1][row]);
            shared.handed[number][beat & 1][row].put(line);
        }
    }

    template <Care CARE>
    __device__ __forceinline__ void run_until(int &beat, int end) {
#pragma unroll 1
        for (; beat < end; beat += S::PERIOD)
#pragma unroll
            for (int phase = 0; phase < S::PERIOD; phase++)
                run_beat<CARE>(beat + phase, phase);
    }

    /* Careful at the low side, plain over the inner rows, careful at the high side. */
    __device__ __forceinline__ void run() {
        const bool plain = sweep_of(0) >= 0 && all_inner(pass.stencil, 0, piece.x0, S::WIDTH);
        const int plain_from = (layout.first[1] + LEVELS + BEAT - arriving(0)) / BEAT;
        const int plain_until = (layout.last[1] - arriving(0)) / BEAT - S::PERIOD;
        int end = plain ? min(plain_from, piece.beats) : piece.beats;
#pragma unroll 1
        for (int beat = 0; beat < piece.beats; end = piece.beats) {
            if (pass.stencil.rows_differ)
                run_until<Care::rim>(beat, end);
            else
                run_until<Care::frozen>(beat, end);
            run_until<Care::none>(beat, min(plain_until, piece.beats));
        }
    }
};

/* Blocks that start together are neighbours, so that the cache serves their overlap. */
template <class S>
__device__ __forceinline__ Piece piece_of_block(const poisson_pass &pass, const Strips &strips) {
    const int block = int(blockIdx.x), inner_block = block - strips.outer_blocks();
    const bool outer = inner_block < 0;
    const Cover &pieces = outer ? strips.outer : strips.inner;
    const int strip = outer ? block / pieces.count * (strips.x.count - 1)
                            : 1 + inner_block % (strips.x.count - 2);
    const Range rows =
        pieces.written(outer ? block % pieces.count : inner_block / (strips.x.count - 2));
    const int streamed = rows.hi - rows.lo + pass.sweeps + S::DEPTH + S::STAGES * S::BEAT;
    return {strips.x.start(strip),
            rows.lo - pass.sweeps,
            strips.x.written(strip),
            rows,
            (streamed + S::PERIOD * S::BEAT - 1) / (S::PERIOD * S::BEAT) * S::PERIOD,
            strips.x.readable,
            pieces.readable};
}

template <class S>
__global__ void __launch_bounds__(WARP *(S::STAGES + 1), 1)
    relax_pipeline(const __grid_constant__ poisson_pass pass,
                   const __grid_constant__ Strips strips) {

    auto &shared = *reinterpret_cast<typename S::Shared *>(dynamic_shared_memory());
    await_earlier_kernels();
    if (*pass.stop)
        return;
    const Piece piece = piece_of_block<S>(pass, strips);
    const int warp = warp_number();
    double part = 0;
    if (warp < S::STAGES)
        Stage<S>{pass, shared, piece, warp}.run();
    else
        part = carry<S>(pass, shared, piece);
    poisson_publish(&pass, part);
}

template <class S>
PipelineKernel pipeline_kernel() {
    return {S::WIDTH,
            S::PACK,
            S::STAGES + 1,
            S::DEPTH,
            S::STAGES * S::BEAT,
            sizeof(typename S::Shared),
            relax_pipeline<S>};
}

#endif
