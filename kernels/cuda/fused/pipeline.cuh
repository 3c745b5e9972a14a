/* 2D, large grids, no faces to read: a block's warps form a pipeline over a strip of columns.
 *
 *                  western warp       eastern warp         a lane holds COLUMNS columns
 *                |  0  1 ...   31 |
 *                             |  0  1 ...   31 |           the seam is computed twice
 *     newest rows  ----- loading ---------------           by the copy engine, into rings
 *     stage 0      warp 0             warp 1               LEVELS sweeps, a row apart
 *     stage 1      warp 2             warp 3               a beat later, the next LEVELS
 *     stage 2      warp 4             warp 5
 *     stage 3      warp 6             warp 7
 *     oldest rows    --- storing -------------             short of DEPTH columns at each edge
 *
 * Rows stream through the stages. Each stage applies a few sweeps to them, with two rows of each
 * time level in registers, and hands them on through shared memory. Only the strip's edges and seam
 * are computed twice, so a pass can be far deeper than a tile's.
 *
 * In float64, memory, shared memory and arithmetic set the limit together, for registers allow only
 * eight warps to overlap them. In float32, and with a capacity field, memory alone does.
 *
 * One of the loops below all but fills the instruction cache. A block's warps therefore run the
 * same one, except for the few beats in which a side passes through.
 */
#ifndef KERNELS_CUDA_FUSED_PIPELINE_CUH
#define KERNELS_CUDA_FUSED_PIPELINE_CUH

#include "cuda/fused/shape.cuh"
#include "cuda/fused/stage.cuh"

/* What a loop does with the terms of the measure. */
enum class Reduction { nothing, squares, largest };

/* A warp's work on one piece. */
template <class S>
struct Stream {
    using V = typename S::V;
    using Real = typename S::Real;
    using Math = Arithmetic<Real>;
    using Row = typename Math::Row;
    using Star = typename Math::Star;
    using Line = typename Stage<S>::Line;
    static constexpr int COLUMNS = S::COLUMNS, LEVELS = S::LEVELS, BEAT = S::BEAT;

    Stage<S> stage;

    const poisson_pass &pass = stage.pass;
    const poisson_layout &layout = pass.stencil.layout;
    const Piece &piece = stage.piece;
    const RowBuffer<S> buffer = {pass, stage.shared, stage.warp};
    const bool measures =
        stage.number == S::STAGES - 1 && measure_of<V>(pass) != POISSON_MEASURE_NONE;
    int beat = 0;

    __device__ __forceinline__ double &part() const {
        return stage.shared.parts[stage.warp][computed_here(threadIdx.x)];
    }

    /* Inner rows, unrolled so far that no value has to move to another register. */
    template <class Sweep>
    __device__ __forceinline__ void run_unrolled(int end, Sweep sweep) {
        RowCopy<Real> copy = buffer.copy_from(beat);
#pragma unroll 1
        while (beat < end)
#pragma unroll
            for (int phase = 0; phase < S::PERIOD; phase++, beat++) {
                buffer.turn(beat);
#pragma unroll
                for (int row = 0; row < BEAT; row++) {
                    Line line = stage.receive(beat, row);
                    sweep(row, line);
                    if (row == 1) /* Late enough for its addresses to be ready. */
                        buffer.move(beat, copy);
                    stage.hand_on(beat, row, line);
                }
            }
    }

    /* All columns are alike, but for those of a lane's last pack that lie beyond a side. */
    template <Reduction REDUCTION>
    __device__ __forceinline__ void run_plainly(int end) {
        const Row &inner = Math::row(pass, POISSON_INNER_ROW);
        Row columns[COLUMNS];
#pragma unroll
        for (int j = 0; j < COLUMNS; j++) {
            columns[j] = inner;
            if (j >= COLUMNS - S::PACK && !unknowns(layout, 0).holds(stage.x() + j))
                columns[j].along_x = 0;
        }
        const unsigned measured_packs = stage.own_packs();
        const unsigned measured_rows = measures ? piece.rows.hi - piece.rows.lo : 0;
        const int first_measured = piece.rows.lo - stage.y_of(0, 0, LEVELS - 1);
        double tally = part();
        Line source[LEVELS];
#pragma unroll
        for (int level = 0; level < LEVELS - 1; level++)
            source[level] = stage.source_for(beat, -1 - level);

        run_unrolled(end, [&](int row, Line &line) {
#pragma unroll
            for (int level = LEVELS - 1; level > 0; level--)
                source[level] = source[level - 1];
            source[0] = stage.source_for(beat, row);
            /* Reading the oldest row again leaves registers for the reduction. */
            if (REDUCTION != Reduction::nothing && LEVELS > 5)
                source[LEVELS - 1] = stage.source_for(beat, row - (LEVELS - 1));
            Line terms;
#pragma unroll
            for (int level = 0; level < LEVELS; level++)
                stage.advance(level, line, terms, [&](int j, Star u) {
                    const Real step =
                        V::form == POISSON_FORM_JACOBI ? 1 : stage.step_of(level, j, inner);
                    return update_uniform<V>(columns[j], step, u,
                                             stage.source_of(level, source[level][j]));
                });
            /* Every stage runs this, for a branch would cost more. */
            const auto &packs = reinterpret_cast<Run<Real, S::PACK>(&)[S::PACKS]>(terms);
            const bool counts = unsigned(beat * BEAT + row - first_measured) < measured_rows;
            const Selection chosen = {counts ? measured_packs : 0, ~0U};
            if (REDUCTION == Reduction::squares)
                tally += dot_lines(packs, packs, chosen);
            if (REDUCTION == Reduction::largest)
                tally = largest_of(tally, packs, chosen);
        });
        if (REDUCTION != Reduction::nothing)
            part() = tally;
    }

    __device__ __forceinline__ Row row_of_column(int j) const {
        return row_or_zeros<Real>(pass, stage.x() + j, INNER_ACROSS);
    }

    /* Columns at the ends of a lane have rows of their own, for which the source makes room by
     * staying in shared memory. Nothing is measured. */
    __device__ __forceinline__ void run_along_rim(int end) {
        Row columns[COLUMNS];
#pragma unroll
        for (int j = 0; j < COLUMNS; j++)
            columns[j] = j == 0 || j >= COLUMNS - S::PACK - 1 ? row_of_column(j)
                                                              : Math::row(pass, POISSON_INNER_ROW);
        run_unrolled(end, [&](int row, Line &line) {
            Line terms;
#pragma unroll
            for (int level = 0; level < LEVELS; level++) {
                const Line source = stage.source_for(beat, row - level);
                stage.advance(level, line, terms, [&](int j, Star u) {
                    return update_uniform<V>(columns[j], stage.step_of(level, j, columns[j]), u,
                                             stage.source_of(level, source[j]));
                });
            }
        });
    }

    template <class RowOf>
    __device__ __forceinline__ void sweep_carefully(int row, RowOf row_of) {
        Line line = stage.receive(beat, row), terms[1];
#pragma unroll
        for (int level = 0; level < LEVELS; level++) {
            const int y = stage.y_of(beat, row, level);
            const bool moves = stage.sweep_of(level) >= 0 && unknowns(layout, 1).holds(y);
            const Line source = stage.source_for(beat, row - level);
            stage.advance(level, line, terms[0], [&](int j, Star u) {
                const Row own = row_of(j, y);
                auto made = update_uniform<V>(own, stage.step_of(level, j, own), u,
                                              stage.source_of(level, source[j]));
                made.value = moves ? made.value : u.centre;
                return made;
            });
        }
        stage.hand_on(beat, row, line);
        const int y = stage.y_of(beat, row, LEVELS - 1);
        if (measures && piece.rows.holds(y)) {
            scale_at_rim(pass, terms, stage.x(), y, 0);
            add_to_measure(pass, part(), terms, {1, stage.own_columns()});
        }
    }

    /* Allows for idle levels, rows beyond the sides and any measure, at a third of the speed. */
    template <class RowOf>
    __device__ __forceinline__ void run_carefully(int end, RowOf row_of) {
        RowCopy<Real> copy = buffer.copy_from(beat);
#pragma unroll 1
        for (; beat < end; beat++) {
            buffer.turn(beat);
            buffer.move(beat, copy);
#pragma unroll 1
            for (int row = 0; row < BEAT; row++)
                sweep_carefully(in_each_lane(row), row_of);
        }
    }

    __device__ __forceinline__ void run_by_columns(int end) {
        Row columns[COLUMNS];
#pragma unroll
        for (int j = 0; j < COLUMNS; j++)
            columns[j] = row_of_column(j);
        run_carefully(end, [&](int j, int) { return columns[j]; });
    }

    __device__ __forceinline__ void run_by_points(int end) {
        run_carefully(end, [&](int j, int y) {
            return row_or_zeros<Real>(pass, stage.x() + j, kind_across(layout, y, 0));
        });
    }

    /* Keeps step with the other stages. */
    __device__ __forceinline__ void idle(int end) {
        RowCopy<Real> copy = buffer.copy_from(beat);
#pragma unroll 1
        for (; beat < end; beat++) {
            buffer.turn(beat);
            buffer.move(beat, copy);
        }
    }

    /* No level is idle, the measure can take whole packs, and sides lie at the ends of lanes. */
    __device__ __forceinline__ bool is_regular() const {
        const int first = layout.first[0], last = layout.last[0];
        return pass.sweeps == S::DEPTH && piece.columns.lo % S::PACK == 0 &&
               (piece.columns.hi % S::PACK == 0 || piece.columns.hi > last) &&
               (piece.x0 >= first || (first - piece.x0) % COLUMNS == 0) &&
               piece.x0 + S::WIDTH - S::PACK <= last + 1;
    }

    /* Some beats, in the quickest way that serves them. */
    __device__ __forceinline__ void run_stretch() {
        const Range busy = stage.busy_beats();
        const Range inner = {stage.beats_making(layout.first[1]).hi,
                             min(stage.beats_making(layout.last[1]).lo, piece.beats)};
        const int end = min(beat < inner.lo   ? inner.lo
                            : beat < inner.hi ? inner.hi
                                              : busy.hi,
                            busy.hi);
        const int last_period = inner.holds(beat) && is_regular() ? inner.hi - S::PERIOD : -1;
        const bool unrolled = beat <= last_period;
        const bool plain =
            unrolled && !(pass.stencil.rows_differ && touches_rim(layout, 0, piece.x0, S::WIDTH));
        if (plain && measure_of<V>(pass) == POISSON_MEASURE_NONE)
            run_plainly<Reduction::nothing>(last_period + 1);
        else if (plain && pass.measure == POISSON_MEASURE_MAX_CHANGE)
            run_plainly<Reduction::largest>(last_period + 1);
        else if (plain)
            run_plainly<Reduction::squares>(last_period + 1);
        else if (unrolled && measure_of<V>(pass) == POISSON_MEASURE_NONE)
            run_along_rim(last_period + 1);
        else if (!busy.holds(beat))
            idle(beat < busy.lo ? busy.lo : piece.beats);
        else if (pass.stencil.rows_differ && !inner.holds(beat))
            run_by_points(end);
        else
            run_by_columns(end);
    }

    __device__ __forceinline__ void run() {
        buffer.start();
#pragma unroll 1
        while (beat < piece.beats)
            run_stretch();
        buffer.stop();
    }
};

template <class S>
__device__ __forceinline__ Piece piece_of(const poisson_pass &pass, const Strips &strips, int strip,
                                          Range rows) {
    const int x0 = strips.x.start(strip);
    const Range needed = strips.whole.readable.within(rows.grown(pass.sweeps));
    const int streamed = rows.hi - needed.lo + S::DEPTH + S::STAGES * S::BEAT;
    const Range readable = {strips.x.readable.lo & -S::PACK,
                            round_up(strips.x.readable.hi, S::PACK)};
    return {x0,
            needed.lo,
            strips.x.written(strip),
            rows,
            (streamed + S::BEAT - 1) / S::BEAT,
            readable.within({x0, x0 + S::WIDTH}),
            needed};
}

template <class S>
__global__ void __launch_bounds__(WARP *S::WARPS, 1)
    relax_pipeline(const __grid_constant__ poisson_pass pass,
                   const __grid_constant__ Strips strips) {
#ifdef HAS_BULK_COPIES
    auto &shared = *reinterpret_cast<typename S::Shared *>(dynamic_shared_memory());
    await_earlier_kernels();
    if (*pass.stop)
        return;
    shared.parts[threadIdx.y][threadIdx.x] = 0;
#pragma unroll 1
    for (int turn = 0;; turn++) {
        const auto [strip, rows] = strips.job(int(blockIdx.x), turn);
        if (rows.lo >= rows.hi)
            break;
        if (threadIdx.x + threadIdx.y == 0)
            shared.piece = piece_of<S>(pass, strips, strip, rows);
        block_barrier();
        Stream<S>{{pass, shared, warp_number()}}.run();
    }
    poisson_publish(&pass, shared.parts[threadIdx.y][threadIdx.x]);
#endif
}

template <class S>
PipelineKernel pipeline_kernel() {
    return {S::WIDTH,
            S::COLUMNS,
            S::PACK,
            S::WARPS,
            S::DEPTH,
            S::STAGES * S::BEAT,
            sizeof(typename S::Shared),
            relax_pipeline<S>};
}

#endif
