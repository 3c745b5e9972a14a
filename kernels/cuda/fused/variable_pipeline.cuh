/* 2D, large grids, variable coefficients: a pipeline whose stages keep the coefficients too.
 *
 *                   western warp       eastern warp        a lane holds COLUMNS columns
 *                 |  0  1 ...   31 |
 *                              |  0  1 ...   31 |          the seam is computed twice
 *     rows y+16..   ----- loading ---------------          by the copy engine, into rings
 *     stage 0       sweeps  1 to  4                        each sweep runs a row behind the last
 *     stage 1       sweeps  5 to  8                        and each stage a beat more
 *     stage 2       sweeps  9 to 12
 *     stage 3       sweeps 13 to 16
 *     row y           --- stored --------------            short of 16 columns at each edge
 *
 * When a row arrives, a sweep ends the row before, which lacked only its northern face, and begins
 * this one. A row's coefficients thus serve a stage's sweeps in turn, and then make way for those
 * of the row LEVELS further on. Where the map says that these are the same, nothing is loaded:
 * inside a material, and along sides and layers, only the field and the source move.
 *
 * A float64 operation waits a cycle for its third register. So a warp that holds the stencil's
 * usual coefficients takes them from the kernel's parameters, which need none.
 */
#ifndef KERNELS_CUDA_FUSED_VARIABLE_PIPELINE_CUH
#define KERNELS_CUDA_FUSED_VARIABLE_PIPELINE_CUH

#include <numeric>

#include "cuda/fused/bulk.cuh"
#include "cuda/fused/shares.cuh"

/* An odd number of columns keeps lanes from meeting in a bank. BEAT rows move between two barriers,
 * and AHEAD beats are loading at any time. */
template <class RealType, bool SHIFTED_, int COLUMNS_, int BEAT_, int AHEAD_, int LEVELS_ = 4,
          int STAGES_ = 4>
struct VariableShape {
    using Real = RealType;
    static constexpr bool SHIFTED = SHIFTED_, TAKES_USUAL = !SHIFTED && sizeof(Real) == 8;
    static constexpr int COLUMNS = COLUMNS_, BEAT = BEAT_, AHEAD = AHEAD_, LEVELS = LEVELS_;
    static constexpr int STAGES = STAGES_, WARPS = 2 * STAGES, DEPTH = STAGES * LEVELS;
    static constexpr int PACK = 16 / sizeof(Real), SPAN = WARP * COLUMNS;
    static constexpr int WIDTH = 2 * (SPAN - round_up(LEVELS, 2));
    /* The rows after which the coefficients are back in the same registers, at a beat's start. */
    static constexpr int PERIOD = std::lcm(LEVELS, BEAT);
    static_assert(PERIOD / BEAT % 2 == 0, "so that a beat's place in it tells its parity");
    enum { SOURCE, FACE_X, FACE_Y, STEP, SHIFT, FIELD, NOTHING };
    static constexpr int RINGS = 4 + SHIFTED;
    /* A row stays in its ring until the last stage has taken it. */
    static constexpr int RING_ROWS = (AHEAD + STAGES + (DEPTH - LEVELS + BEAT - 1) / BEAT) * BEAT;
    /* A period in which coefficients change matters to the stages for so many more, and is loaded
     * so many before. When loading stops, all of a ring's rows are alike. */
    static constexpr int AFTER = ((STAGES - 1) * BEAT + DEPTH + PERIOD) / PERIOD;
    static constexpr int BEFORE = (AHEAD * BEAT + PERIOD - 1) / PERIOD;
    static_assert(AFTER * PERIOD + AHEAD * BEAT >= RING_ROWS);
    static constexpr int MOST_ROWS = (Cells::MOST - 4 * WARP) * PERIOD; /* Of a piece. */

    /* Racecheck loses track of a load that only its own thread has read. An eastern warp's first
     * lane lies in the seam, and the first stage reads all of the field and the source. */
    static __device__ __forceinline__ int loaded_by(int warp) {
        const int ring = FACE_X + warp / 2;
        return warp == 4 ? SOURCE : warp == 2 ? FIELD : warp % 2 && ring < RINGS ? ring : NOTHING;
    }

    struct alignas(16) Shared {
        Real rings[RINGS][RING_ROWS][WIDTH];
        /* A ring of batches of the field, and then two for each stage to fill in turn. */
        Real batches[AHEAD + 1 + 2 * STAGES][BEAT][WIDTH];
        LoadBarrier barriers[AHEAD + 1];
        unsigned changes[Cells::MOST / WARP]; /* A bit for each period, from -AFTER on. */
    };
};

/* A warp's work on some rows of a strip. */
template <class S>
struct VariableStream {
    using Real = typename S::Real;
    using Math = Arithmetic<Real>;
    using Terms = Run<Real, S::COLUMNS>[1];
    static constexpr int COLUMNS = S::COLUMNS, LEVELS = S::LEVELS, BEAT = S::BEAT, WIDTH = S::WIDTH;
    static constexpr unsigned BARRIERS = S::AHEAD + 1, ROW_BYTES = WIDTH * sizeof(Real);

    /* What is needed when a row arrives. The step is that of the row before, with its weight. */
    struct Coefficients {
        Real face_x[COLUMNS + 1], face_y[COLUMNS], step[COLUMNS], shift[COLUMNS];
    };

    const poisson_pass &pass;
    typename S::Shared &shared;
    const int warp, x0;
    const Range columns, rows; /* That it writes. */
    const Range loaded_columns, loaded_rows;

    const poisson_layout &layout = pass.stencil.layout;
    const int y0 = loaded_rows.lo, stage = warp / 2;
    const int beats = (rows.hi - y0 + S::DEPTH + S::STAGES * BEAT + S::PERIOD - 1) / S::PERIOD *
                      (S::PERIOD / BEAT);
    /* Within the strip: this lane's first column, and those that the warp hands on. */
    const int column = warp % 2 * (WIDTH - S::SPAN) + int(threadIdx.x) * COLUMNS;
    const Range half = {warp % 2 * (WIDTH / 2), (warp % 2 + 1) * (WIDTH / 2)};
    const unsigned own_columns = half.mask(column, COLUMNS) & columns.mask(x0 + column, COLUMNS);

    Real u[LEVELS][COLUMNS] = {}, excess[LEVELS][COLUMNS] = {}; /* Of the rows that are begun. */
    Real source[LEVELS][COLUMNS] = {};
    Coefficients held[LEVELS] = {};
    int beat = 0;
    const Real *taken = nullptr; /* This lane's columns of the rows that the beat starts from. */
    unsigned slot = (S::RING_ROWS - stage * (BEAT + LEVELS)) * WIDTH; /* Of the stage's next row. */

    /* This warp's array from row y0 on, its ring, and the next batch's place there. */
    const int array = S::loaded_by(warp);
    const char *const far = reinterpret_cast<const char *>(
        line_of(static_cast<const Real *>(array_to_load()), layout, y0) + loaded_columns.lo);
    const unsigned ring_start =
        shared_address((array < S::RINGS ? shared.rings[array][0] : shared.batches[0][0]) +
                       loaded_columns.lo - x0);
    const unsigned ring_bytes = (array < S::RINGS ? S::RING_ROWS : BARRIERS * BEAT) * ROW_BYTES;
    unsigned near = 0;

    /* The next row to store, and this thread's first place in it. */
    int store_y = y0 - S::STAGES * BEAT - S::DEPTH;
    const int store_x = columns.lo + warp * WARP + int(threadIdx.x);
    Real *out = line_of(static_cast<Real *>(pass.out), layout, store_y) + store_x;

    __device__ __forceinline__ const void *array_to_load() const {
        const poisson_stencil &stencil = pass.stencil;
        return array == S::SOURCE   ? pass.source
               : array == S::FACE_X ? stencil.face[0]
               : array == S::FACE_Y ? stencil.face[1]
               : array == S::STEP   ? stencil.step
               : array == S::SHIFT  ? stencil.shift
                                    : pass.in;
    }

    static __device__ __forceinline__ unsigned batch_made(int stage, int beat) {
        return BARRIERS + 2 * stage + (beat & 1);
    }

    /* How many periods, from so many after this one, are sure to need no coefficients; or less. */
    __device__ __forceinline__ int steady_periods(int later) const {
        const unsigned bit = unsigned(beat) / (S::PERIOD / BEAT) + later,
                       *word = shared.changes + bit / WARP;
        const int unchanged = __ffs(__funnelshift_r(word[0], word[1], bit) | 1U << 31) - 1;
        /* This tells the compiler that all lanes agree, so that the loops stay uniform. */
        return __shfl_sync(ALL_LANES, unchanged, 0) - S::AFTER - S::BEFORE;
    }

    /* The other warps branch around this, and keep the float64 units busy meanwhile. Beyond the
     * rows that can be read, the nearest one stands in: at a side its steps are 0. Steady rows are
     * far from there. */
    template <bool VARIES>
    __device__ __forceinline__ void load(int batch) {
        LoadBarrier &barrier = shared.barriers[unsigned(batch) % BARRIERS];
        const int bytes = (loaded_columns.hi - loaded_columns.lo) * int(sizeof(Real));
        const unsigned pitch = unsigned(layout.stride[1] * sizeof(Real));
        const bool elected = is_elected_lane();
        if (array != S::NOTHING && (VARIES || warp % 2 == 0) && batch < beats) {
#pragma unroll
            for (int i = 0; i < BEAT; i++) {
                int row = batch * BEAT + i;
                if (VARIES)
                    row = min(max(row - (array == S::STEP), 0), loaded_rows.hi - 1 - y0);
                barrier.load(ring_start + near + i * ROW_BYTES,
                             far + uint64_t(unsigned(row)) * pitch, bytes, elected);
            }
            barrier.announce(BEAT * bytes, elected);
            __syncwarp();
        } else {
            barrier.announce(0, elected && array != S::NOTHING);
        }
        near = near + BEAT * ROW_BYTES == ring_bytes ? 0 : near + BEAT * ROW_BYTES;
    }

    /* A beat ends with this, so that its arithmetic hides the search for the next rows. */
    __device__ __forceinline__ void await_beat() {
        const unsigned batch = stage ? batch_made(stage - 1, beat - 1) : unsigned(beat) % BARRIERS;
        taken = shared.batches[batch][0] + column;
        slot -= slot >= S::RING_ROWS * WIDTH ? S::RING_ROWS * WIDTH : 0;
        shared.barriers[unsigned(beat) % BARRIERS].await(unsigned(beat) / BARRIERS);
        block_barrier();
    }

    /* The block's threads take a column each of what the last stage made in the beat before. */
    __device__ __forceinline__ void store(int parity) {
        const auto &made = shared.batches[batch_made(S::STAGES - 1, parity - 1)];
#pragma unroll
        for (int i = 0; i < BEAT; i++, store_y++, out += layout.stride[1])
#pragma unroll
            for (int x = 0; x < WIDTH; x += S::WARPS * WARP)
                if (store_x + x < columns.hi &&
                    unsigned(store_y - rows.lo) < unsigned(rows.hi - rows.lo))
                    out[x] = made[i][store_x + x - x0];
    }

    /* Row i of the beat, from the rings. */
    template <bool VARIES>
    __device__ __forceinline__ void take(int tick, int i) {
        const bool wraps = LEVELS % BEAT && slot + i * WIDTH >= S::RING_ROWS * WIDTH;
        const Real *row = shared.rings[0][i] + column + slot - (wraps ? S::RING_ROWS * WIDTH : 0);
        const auto read = [&](int ring, int j) { return row[ring * S::RING_ROWS * WIDTH + j]; };
#pragma unroll
        for (int j = 0; j < COLUMNS; j++)
            source[tick][j] = read(S::SOURCE, j);
        if constexpr (VARIES) {
            Coefficients &into = held[tick];
#pragma unroll
            for (int j = 0; j < COLUMNS; j++) {
                into.face_x[j] = read(S::FACE_X, j);
                into.face_y[j] = read(S::FACE_Y, j);
                into.step[j] = read(S::STEP, j) * Math::weight(pass, 0);
                into.shift[j] = S::SHIFTED ? read(S::SHIFT, j) : 0;
            }
            /* The strip's last column is spoilt, and the next row may still be loading. */
            into.face_x[COLUMNS] = read(S::FACE_X, min(COLUMNS, WIDTH - 1 - column));
        }
    }

    /* Takes a row of one level in `line`, and leaves there the row before of the next level. These
     * are the operations of poisson_update_by_rises(), in its order. */
    __device__ __forceinline__ void advance(int level, const Coefficients &c,
                                            const Real (&b)[COLUMNS], Real (&line)[COLUMNS],
                                            Terms &terms) {
        Real rise[COLUMNS + 1];
        rise[0] = line[0] - __shfl_up_sync(ALL_LANES, line[COLUMNS - 1], 1);
#pragma unroll
        for (int j = 1; j < COLUMNS; j++)
            rise[j] = line[j] - line[j - 1];
        rise[COLUMNS] = __shfl_down_sync(ALL_LANES, rise[0], 1);
#pragma unroll
        for (int j = 0; j < COLUMNS; j++) {
            const Real old = u[level][j], rise_y = line[j] - old;
            const Real ended = fma(-c.face_y[j], rise_y, excess[level][j]);
            Real begun = S::SHIFTED ? fma(c.shift[j], line[j], -b[j]) : -b[j];
            begun = fma(-c.face_x[j + 1], rise[j + 1], fma(c.face_x[j], rise[j], begun));
            excess[level][j] = fma(c.face_y[j], rise_y, begun);
            u[level][j] = line[j];
            line[j] = fma(-c.step[j], ended, old);
            terms[0][j] = pass.measure != POISSON_MEASURE_RESIDUAL ? line[j] - old
                          : c.step[j] == 0                         ? 0
                                                                   : ended;
        }
    }

    __device__ __forceinline__ void measure(Terms &terms, int y, double &part) const {
        scale_at_rim(pass, terms, x0 + column, y, 0);
        add_to_measure(pass, part, terms, {rows.holds(y), own_columns});
    }

    /* `first_tick` is the number of the beat's first row within a period. */
    template <bool VARIES, bool MEASURES>
    __device__ __forceinline__ void run_beat(int first_tick, const Coefficients &steady,
                                             double &part) {
        const int parity = first_tick / BEAT % 2, first_made = store_y + BEAT;
        auto &made = shared.batches[batch_made(stage, parity)];
        load<VARIES>(beat + S::AHEAD);
#pragma unroll
        for (int i = 0; i < BEAT; i++) {
            Real line[COLUMNS];
            Terms terms;
#pragma unroll
            for (int j = 0; j < COLUMNS; j++)
                line[j] = taken[i * WIDTH + j];
            take<VARIES>((first_tick + i) % LEVELS, i);
#pragma unroll
            for (int level = 0; level < LEVELS; level++) {
                const int tick = (first_tick + i + LEVELS - level) % LEVELS;
                advance(level, VARIES ? held[tick] : steady, source[tick], line, terms);
            }
            if (i == BEAT - 1)
                store(parity);
#pragma unroll
            for (int j = 0; j < COLUMNS; j++)
                if (half.holds(column + j))
                    made[i][column + j] = line[j];
            if (MEASURES)
                measure(terms, first_made + i, part);
        }
        slot += BEAT * WIDTH;
        beat++;
        await_beat();
    }

    template <bool VARIES, bool MEASURES>
    __device__ __forceinline__ void run_period(const Coefficients &steady, double &part) {
#pragma unroll
        for (int tick = 0; tick < S::PERIOD; tick += BEAT)
            run_beat<VARIES, MEASURES>(tick, steady, part);
    }

    template <bool MEASURES>
    __device__ __forceinline__ void run_steadily(const Coefficients &steady, double &part) {
#pragma unroll 1
        for (int periods; beat < beats && (periods = steady_periods(0)) > 0;) {
#pragma unroll 1
            for (const int end = min(beat + periods * (S::PERIOD / BEAT), beats); beat < end;)
                run_period<false, MEASURES>(steady, part);
        }
    }

    __device__ __forceinline__ Coefficients usual() const {
        const auto &given = pass.stencil.usual;
        Coefficients c = {};
#pragma unroll
        for (int j = 0; j < COLUMNS; j++) {
            c.face_x[j] = c.face_x[j + 1] = Real(given.face[0]);
            c.face_y[j] = Real(given.face[1]);
            c.step[j] = Real(given.step);
        }
        return c;
    }

    /* Whether the whole warp holds these. Zeros of different signs are equal, so 0 never counts. */
    __device__ __forceinline__ bool holds(const Coefficients &c) const {
        bool same = held[0].face_x[COLUMNS] == c.face_x[COLUMNS];
#pragma unroll
        for (int j = 0; j < COLUMNS; j++)
            same &= held[0].face_x[j] == c.face_x[j] && held[0].face_y[j] == c.face_y[j] &&
                    held[0].step[j] == c.step[j] && c.face_x[j] * c.face_y[j] * c.step[j] != 0;
        return __all_sync(ALL_LANES, same);
    }

    template <bool MEASURES>
    __device__ __forceinline__ void run_beats(double &part) {
#pragma unroll 1
        while (beat < beats) {
#pragma unroll
            for (int tick = 1; tick < LEVELS; tick++)
                held[tick] = held[0];
#pragma unroll 1
            for (bool varies = true; varies && beat < beats;) {
                varies = steady_periods(1) <= 0;
                run_period<true, MEASURES>(held[0], part);
            }
            if (S::TAKES_USUAL && !MEASURES && holds(usual()))
                run_steadily<false>(usual(), part);
            else
                run_steadily<MEASURES>(held[0], part);
        }
    }

    /* What is never loaded must be 0: it lies beyond a side, where it has to stay so. */
    __device__ __forceinline__ void start() {
        const int thread = warp * WARP + int(threadIdx.x);
        auto *packs = reinterpret_cast<Run<Real, S::PACK> *>(&shared);
        for (unsigned k = thread; k < offsetof(typename S::Shared, barriers) / sizeof *packs;
             k += S::WARPS * WARP)
            packs[k] = {};
        gather_bits(shared.changes, beats * BEAT / S::PERIOD + 2 * WARP, [&](int bit) {
            bool repeats = bit != S::AFTER;
#pragma unroll 2
            for (int i = 0; i < S::PERIOD; i++)
                repeats &= row_is_alike<WIDTH>(pass.stencil, POISSON_ALIKE_Y, loaded_columns,
                                               y0 + (bit - S::AFTER) * S::PERIOD + i);
            return !repeats;
        });
        if (thread < BARRIERS)
            shared.barriers[thread].open(S::RINGS + 1);
        show_to_copy_engine();
        block_barrier();
#pragma unroll 1
        for (int batch = 0; batch < S::AHEAD; batch++)
            load<true>(batch);
        await_beat();
    }

    __device__ __forceinline__ void run(double &part) {
        start();
        if (stage == S::STAGES - 1 && pass.measure != POISSON_MEASURE_NONE)
            run_beats<true>(part);
        else
            run_beats<false>(part);
        if (warp == 0 && threadIdx.x < BARRIERS)
            shared.barriers[threadIdx.x].close();
    }
};

/* Takes passes of exactly DEPTH sweeps, with one weight. The usual step comes multiplied by it. */
template <class S>
__global__ void __launch_bounds__(WARP *S::WARPS, 1)
    relax_variable_pipeline(const __grid_constant__ poisson_pass pass,
                            const __grid_constant__ Cells cells) {
#ifdef HAS_BULK_COPIES
    auto &shared = *reinterpret_cast<typename S::Shared *>(dynamic_shared_memory());
    await_earlier_kernels();
    if (*pass.stop)
        return;
    const Share share = share_of_block<S>(pass, cells, shared.changes);
    const int strip_rows = cells.in_strip * cells.height;
    const Range readable = {cells.x.readable.lo & -S::PACK, round_up(cells.x.readable.hi, S::PACK)};
    double part = 0;
#pragma unroll 1
    for (unsigned from = share.from; from < share.to;) {
        const int strip = int(from / strip_rows), lo = int(from % strip_rows);
        const int count = int(min(share.to - from, unsigned(min(strip_rows - lo, S::MOST_ROWS))));
        from += count;
        const Range rows = {pass.box.lo[1] + lo, min(pass.box.lo[1] + lo + count, pass.box.hi[1])};
        const int x0 = cells.x.start(strip);
        block_barrier();
        if (rows.lo < rows.hi)
            VariableStream<S>{pass,
                              shared,
                              warp_number(),
                              x0,
                              cells.x.written(strip),
                              rows,
                              readable.within({x0, x0 + S::WIDTH}),
                              cells.readable_rows.within(rows.grown(S::DEPTH))}
                .run(part);
    }
    poisson_publish(&pass, part);
#endif
}

template <class S>
VariablePipelineKernel variable_pipeline_kernel() {
    return {S::WIDTH,
            S::PACK,
            S::WARPS,
            S::DEPTH,
            S::STAGES * S::BEAT,
            sizeof(typename S::Shared),
            relax_variable_pipeline<S>};
}

#endif
