/* The pipeline's shared memory, and how rows travel between it and global memory. */
#ifndef KERNELS_CUDA_FUSED_ROW_BUFFER_CUH
#define KERNELS_CUDA_FUSED_ROW_BUFFER_CUH

#include "cuda/fused/bulk.cuh"
#include "cuda/fused/registers.cuh"

/* Some rows of a strip. */
struct Piece {
    int x0, y0;          /* The first point that streams in. */
    Range columns, rows; /* That it writes. */
    int beats;
    Range loaded_columns, loaded_rows;
};

/* A stage is a western and an eastern warp, and makes LEVELS sweeps. */
template <class Variant, int LEVELS_>
struct PipelineShape {
    using V = Variant;
    using Real = typename V::Real;
    static constexpr bool HAS_STEPS = V::form == POISSON_FORM_SCALED;
    static constexpr int LEVELS = LEVELS_, ABREAST = 2;
    static constexpr int WARPS = 8, STAGES = WARPS / ABREAST, DEPTH = STAGES * LEVELS;
    /* The rows that move in a beat, between two barriers: as many as shared memory allows. */
    static constexpr int BEAT = HAS_STEPS ? 2 : 3;
    static constexpr int AHEAD = 2; /* The beats that are loading at any time. */
    /* Of a lane. An odd number of packs keeps lanes from meeting in a bank. */
    static constexpr int PACKS = 3, PACK = 16 / sizeof(Real), COLUMNS = PACKS * PACK;
    /* Two warps abreast each compute this many of the other's columns, and so need not talk. */
    static constexpr int SEAM = round_up(LEVELS, PACK);
    static constexpr int SPAN = WARP * COLUMNS, WIDTH = ABREAST * (SPAN - SEAM);
    /* The beats after which each of a stage's values can be back in the register where it began. */
    static constexpr int PERIOD = (round_up(LEVELS, 2) + BEAT - 1) / BEAT;
    /* A row of the source stays until the last sweep has seen it. */
    static constexpr int SOURCE_ROWS = (AHEAD + STAGES + (DEPTH + BEAT - 2) / BEAT) * BEAT;
    /* A row of steps stays only until the last stage has taken it into registers. */
    static constexpr int STEP_ROWS =
        HAS_STEPS ? (AHEAD + STAGES + (DEPTH - LEVELS + BEAT - 1) / BEAT) * BEAT : 0;

    static __device__ __forceinline__ unsigned batch_made(int stage, int beat) {
        return AHEAD + 1 + 2 * stage + (beat & 1);
    }
    static __device__ __forceinline__ unsigned batch_taken(int stage, int beat) {
        return stage ? batch_made(stage - 1, beat - 1) : unsigned(beat) % (AHEAD + 1);
    }

    struct alignas(16) Shared {
        /* A ring of batches from global memory, and then two for each stage to fill in turn. */
        Real batches[AHEAD + 1 + 2 * STAGES][BEAT][WIDTH];
        /* A ring of rows of the source, and then one of steps. */
        Real data[SOURCE_ROWS + STEP_ROWS][WIDTH];
        LoadBarrier barriers[AHEAD + 1];
        /* The sweeps leave no registers for these. */
        Piece piece;
        double parts[WARPS][WARP]; /* Of the measure. */
    };
};

/* Where a warp's share of each batch lies, in global memory and in a ring of batches. */
template <class Real>
struct RowCopy {
    Real *far;
    unsigned near, ring_start, ring_end;
    int bytes;            /* Of a row. */
    unsigned count, rows; /* The next row, counted from the first that moves; and how many do. */
};

/* Two warps each move half of a batch of the source, two of the field, two of the result, and two
 * of any steps. Slow code in one warp would hold up the whole beat, so all run the same few
 * instructions with no branch, and the compiler spreads those among the arithmetic. */
template <class S>
struct RowBuffer {
    using Real = typename S::Real;
    /* The first stage alone reads the field, so another loads it. Racecheck loses track of a load
     * that only its own thread has read, and warns when the next piece overwrites it. */
    enum { SOURCE, FIELD, RESULT, STEPS };
    static constexpr unsigned BARRIERS = S::AHEAD + 1;
    static constexpr int ROW_BYTES = S::WIDTH * sizeof(Real), BATCH_BYTES = S::BEAT * ROW_BYTES;
    static constexpr int HALF_BATCH = (S::BEAT + 1) / 2;

    const poisson_pass &pass;
    typename S::Shared &shared;
    const int warp;

    const poisson_layout &layout = pass.stencil.layout;
    const Piece &piece = shared.piece;
    const int role = warp / 2, first_row = warp % 2 * HALF_BATCH;

    __device__ __forceinline__ Range whole_packs() const {
        return {round_up(piece.columns.lo, S::PACK), piece.columns.hi & -S::PACK};
    }

    /* The first that the last stage made in the beat before. */
    __device__ __forceinline__ int finished_row(int beat) const {
        return piece.y0 + (beat - S::STAGES) * S::BEAT - S::DEPTH;
    }

    /* Source and steps run a row behind the field, since a row is updated when the next arrives.
     * What is not loaded stays as it was: no written point depends on it. */
    __device__ __forceinline__ RowCopy<Real> copy_from(int beat) const {
        const auto copy = [&](const void *array, Range columns, Range rows, int y, const Real *ring,
                              unsigned batch, unsigned batches) -> RowCopy<Real> {
            Real *corner = static_cast<Real *>(const_cast<void *>(array)) + columns.lo;
            const unsigned start =
                shared_address(ring + first_row * S::WIDTH + (columns.lo - piece.x0));
            const bool moves = (S::HAS_STEPS || role != STEPS) && columns.lo < columns.hi;
            return {line_of(corner, layout, y + first_row),
                    start + batch % batches * BATCH_BYTES,
                    start,
                    start + batches * BATCH_BYTES,
                    (columns.hi - columns.lo) * int(sizeof(Real)),
                    unsigned(y + first_row - rows.lo),
                    unsigned(moves ? rows.hi - rows.lo : 0)};
        };
        const int batch = beat + S::AHEAD, y = piece.y0 + batch * S::BEAT;
        /* With FIELD first, the deepest float64 pipeline spills registers. */
        if (role == SOURCE)
            return copy(pass.source, piece.loaded_columns, piece.loaded_rows, y - 1, shared.data[0],
                        batch, S::SOURCE_ROWS / S::BEAT);
        if (role == FIELD)
            return copy(pass.in, piece.loaded_columns, piece.loaded_rows, y, shared.batches[0][0],
                        batch, BARRIERS);
        if constexpr (S::HAS_STEPS)
            if (role == STEPS)
                return copy(pass.stencil.step, piece.loaded_columns, piece.loaded_rows, y - 1,
                            shared.data[S::SOURCE_ROWS], batch, S::STEP_ROWS / S::BEAT);
        return copy(pass.out, whole_packs(), piece.rows, finished_row(beat),
                    shared.batches[S::batch_made(S::STAGES - 1, 0)][0], beat - 1, 2);
    }

    /* Once in each beat: loads what a later one needs, or writes what is finished. */
    __device__ __forceinline__ void move(int beat, RowCopy<Real> &copy) const {
        LoadBarrier &barrier = shared.barriers[unsigned(beat + S::AHEAD) % BARRIERS];
        const bool loads = S::HAS_STEPS ? role != RESULT : role < RESULT;
        const bool elected = is_elected_lane();
        int moved = 0;
#pragma unroll
        for (int row = 0; row < HALF_BATCH; row++) {
            const bool moves = copy.count + row < copy.rows && first_row + row < S::BEAT;
            Real *far = line_of(copy.far, layout, row);
            const unsigned near = copy.near + row * ROW_BYTES;
            barrier.load(near, far, copy.bytes, elected && moves && loads);
            bulk_store(far, near, copy.bytes, elected && moves && !loads);
            moved += moves ? copy.bytes : 0;
        }
        barrier.announce(moved, elected && loads);
        commit_bulk_stores();
        copy.far = line_of(copy.far, layout, S::BEAT);
        copy.near += BATCH_BYTES;
        copy.near = copy.near == copy.ring_end ? copy.ring_start : copy.near;
        copy.count += S::BEAT;
    }

    /* A lane takes a value of the pack before or after the whole ones, in one of the rows. */
    __device__ __forceinline__ void store_cut_packs(int beat) const {
        static_assert(2 * S::PACK * S::BEAT <= WARP);
        const unsigned lane = computed_here(threadIdx.x), row = lane / (2 * S::PACK);
        const int x =
            (lane & S::PACK ? whole_packs().hi : whole_packs().lo - S::PACK) + int(lane % S::PACK);
        const int y = finished_row(beat) + int(row);
        if (row < S::BEAT && piece.rows.holds(y) && piece.columns.holds(x))
            line_of(static_cast<Real *>(pass.out), layout, y)[x] =
                shared.batches[S::batch_made(S::STAGES - 1, beat - 1)][row][x - piece.x0];
    }

    __device__ __forceinline__ void start() const {
        const unsigned thread = warp * WARP + threadIdx.x;
        /* What lies beyond a side is multiplied by zero, so it must be a number. */
        if (touches_rim(layout, 0, piece.x0, S::WIDTH)) {
            auto *packs = reinterpret_cast<Run<Real, S::PACK> *>(&shared);
            for (unsigned k = thread; k < offsetof(typename S::Shared, barriers) / sizeof *packs;
                 k += S::WARPS * WARP)
                packs[k] = {};
        }
        constexpr int LOADING_WARPS = S::HAS_STEPS ? 6 : 4;
        if (thread < BARRIERS)
            shared.barriers[thread].open(LOADING_WARPS);
        show_to_copy_engine();
        block_barrier();
        RowCopy<Real> copy = copy_from(-S::AHEAD);
#pragma unroll 1
        for (int beat = -S::AHEAD; beat < 0; beat++)
            move(beat, copy);
    }

    /* Before the barrier that ends a beat. */
    __device__ __forceinline__ void finish(int beat) const {
        if (warp >= S::WARPS - S::ABREAST) {
            if (warp == S::WARPS - 1 && (piece.columns.lo | piece.columns.hi) % S::PACK)
                store_cut_packs(beat);
            show_to_copy_engine();
        }
        await_bulk_stores();
    }

    /* The barrier that begins a beat. */
    __device__ __forceinline__ void turn(int beat) const {
        finish(beat - 1);
        shared.barriers[unsigned(beat) % BARRIERS].await(unsigned(beat) / BARRIERS);
        block_barrier();
    }

    __device__ __forceinline__ void stop() const {
        finish(piece.beats - 1);
        block_barrier();
        if (warp == 0 && threadIdx.x < BARRIERS)
            shared.barriers[threadIdx.x].close();
    }
};

#endif
