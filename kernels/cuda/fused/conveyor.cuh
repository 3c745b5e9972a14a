/* The pipeline's shared memory, and the warps that carry rows between it and global memory. */
#ifndef KERNELS_CUDA_FUSED_CONVEYOR_CUH
#define KERNELS_CUDA_FUSED_CONVEYOR_CUH

#include <cuda_pipeline.h>

#include "cuda/fused/registers.cuh"

/* A lane has COLUMNS columns, and a stage LEVELS sweeps. BEAT rows move between two barriers, and
 * AHEAD beats are loading at any time. One carrier both loads and stores; two split the work. */
template <class Variant, int COLUMNS_, int LEVELS_, int STAGES_, int CARRIERS_, int BEAT_,
          int AHEAD_>
struct PipelineShape {
    using V = Variant;
    using Real = typename V::Real;
    static constexpr int COLUMNS = COLUMNS_, LEVELS = LEVELS_, STAGES = STAGES_;
    static constexpr int CARRIERS = CARRIERS_, BEAT = BEAT_, AHEAD = AHEAD_;
    static constexpr int PACK = 16 / sizeof(Real), PACKS = COLUMNS / PACK;
    static constexpr int WIDTH = WARP * COLUMNS, DEPTH = STAGES * LEVELS;
    /* The beats after which each of a stage's values is back in the register where it began. */
    static constexpr int PERIOD = LEVELS % BEAT ? LEVELS : LEVELS / BEAT;
    /* A row of the source stays until the last stage has seen it. */
    static constexpr int SOURCE_ROWS =
        (AHEAD + STAGES + ((STAGES - 1) * LEVELS + BEAT) / BEAT) * BEAT;
    using Line = Run<Real, COLUMNS>;
    using Pack = Run<Real, PACK>;

    /* Its packs are shuffled so that neither a stage's lanes nor a carrier's meet in a bank. */
    struct SharedRow {
        Pack packs[WARP * PACKS];

        static __device__ __forceinline__ unsigned slot(unsigned pack) {
            return PACKS % 2 ? pack : pack ^ (pack >> 3 & (PACKS % 4 ? 1 : 3));
        }
        /* For a carrier: this lane's pack in the k-th stretch of 32. */
        __device__ __forceinline__ Pack &stretch(int k) {
            return packs[slot(threadIdx.x) + k * WARP];
        }
        /* For a stage: this lane's columns. */
        __device__ __forceinline__ Line get() const {
            Line line;
#pragma unroll
            for (int k = 0; k < PACKS; k++)
                reinterpret_cast<Pack *>(&line)[k] = packs[slot(threadIdx.x * PACKS + k)];
            return line;
        }
        __device__ __forceinline__ void put(const Line &line) {
#pragma unroll
            for (int k = 0; k < PACKS; k++)
                packs[slot(threadIdx.x * PACKS + k)] = reinterpret_cast<const Pack *>(&line)[k];
        }
    };

    struct Shared {
        SharedRow in[AHEAD + 1][BEAT];
        SharedRow handed[STAGES][2][BEAT];
        SharedRow evidence[2][BEAT]; /* For the measure: the last sweep's defects or old values. */
        SharedRow source[SOURCE_ROWS];
    };

    static __device__ __forceinline__ bool measures_defect(const poisson_pass &pass) {
        return V::form != POISSON_FORM_JACOBI && pass.measure == POISSON_MEASURE_RESIDUAL;
    }
};

/* A block's piece of a strip. */
struct Piece {
    int x0, y0;          /* The first point that streams in. */
    Range columns, rows; /* That it writes. */
    int beats;           /* Whole periods. */
};

template <class S>
struct Loader {
    using Real = typename S::Real;
    const poisson_pass &pass;
    typename S::Shared &shared;
    int x[S::PACKS], y, in_slot = 0, source_slot = 0;

    /* Where nothing can be read, the nearest values stand in: no written point depends on them. */
    __device__ __forceinline__ Loader(const poisson_pass &pass, typename S::Shared &shared,
                                      const Piece &piece)
        : pass(pass), shared(shared), y(piece.y0) {
#pragma unroll
        for (int k = 0; k < S::PACKS; k++)
            x[k] = readable(pass.stencil.layout, 0)
                       .nearest(piece.x0 + (k * WARP + int(threadIdx.x)) * S::PACK) &
                   -S::PACK;
    }

    __device__ __forceinline__ void load_beat() {
        const poisson_layout &layout = pass.stencil.layout;
#pragma unroll
        for (int row = 0; row < S::BEAT; row++) {
            const int64_t at = readable(layout, 1).nearest(y + row) * layout.stride[1];
            const Real *in = static_cast<const Real *>(pass.in) + at;
            const Real *source = static_cast<const Real *>(pass.source) + at;
#pragma unroll
            for (int k = 0; k < S::PACKS; k++) {
                __pipeline_memcpy_async(&shared.in[in_slot][row].stretch(k), in + x[k], 16);
                __pipeline_memcpy_async(&shared.source[source_slot + row].stretch(k), source + x[k],
                                        16);
            }
        }
        __pipeline_commit();
        y += S::BEAT;
        in_slot = in_slot == S::AHEAD ? 0 : in_slot + 1;
        source_slot = source_slot == S::SOURCE_ROWS - S::BEAT ? 0 : source_slot + S::BEAT;
    }
};

template <class S>
struct Storer {
    using Real = typename S::Real;
    using Pack = typename S::Pack;
    static constexpr unsigned WHOLE = (1U << S::PACK) - 1;
    const poisson_pass &pass;
    typename S::Shared &shared;
    const Piece &piece;
    const int x = piece.x0 + int(threadIdx.x) * S::PACK;
    unsigned masks[S::PACKS];
    bool plain; /* No pack is cut, no column needs scaling, and the measure is a sum if any. */
    double parts[S::PACKS] = {};

    __device__ __forceinline__ Storer(const poisson_pass &pass, typename S::Shared &shared,
                                      const Piece &piece)
        : pass(pass), shared(shared), piece(piece) {
#pragma unroll
        for (int k = 0; k < S::PACKS; k++)
            masks[k] = piece.columns.mask(x + k * WARP * S::PACK, S::PACK);
        plain = (piece.columns.lo | piece.columns.hi) % S::PACK == 0 &&
                all_inner(pass.stencil, 0, piece.columns.lo, piece.columns.hi - piece.columns.lo) &&
                pass.measure != POISSON_MEASURE_MAX_CHANGE;
    }

    /* The plain form has no branch, which lets one warp keep up with the stages. */
    template <bool PLAIN>
    __device__ __forceinline__ void store_row(int y, typename S::SharedRow &made,
                                              typename S::SharedRow &evidence) {
        const bool measures = pass.measure != POISSON_MEASURE_NONE;
        Real *out = static_cast<Real *>(pass.out) + y * pass.stencil.layout.stride[1] + x;
        Pack values[S::PACKS], terms[S::PACKS] = {};
#pragma unroll
        for (int k = 0; k < S::PACKS; k++) {
            values[k] = made.stretch(k);
            if (measures)
                terms[k] = evidence.stretch(k);
        }
#pragma unroll
        for (int k = 0; k < S::PACKS; k++) {
            if (!PLAIN)
                store_run(out, k * WARP * S::PACK, values[k], masks[k]);
            else if (masks[k])
                reinterpret_cast<Pack *>(out)[k * WARP] = values[k];
        }
        if (!measures)
            return;
#pragma unroll
        for (int k = 0; k < S::PACKS; k++) {
#pragma unroll
            for (int j = 0; j < S::PACK; j++) {
                if (!S::measures_defect(pass))
                    terms[k][j] = values[k][j] - terms[k][j];
                if (PLAIN) /* Packs that are not written are dropped at the end. */
                    parts[k] = fma(double(terms[k][j]), double(terms[k][j]), parts[k]);
            }
            if (!PLAIN)
                add_to_measure(pass, parts[k], terms[k], masks[k], x + k * WARP * S::PACK, y, 0);
        }
    }

    /* Writes and measures what the last stage made in the beat before. */
    __device__ __forceinline__ void store_beat(int beat) {
        const int y = piece.y0 + (beat - S::STAGES) * S::BEAT - S::DEPTH;
        auto &made = shared.handed[S::STAGES - 1][~beat & 1];
        auto &evidence = shared.evidence[~beat & 1];
        if (plain && piece.rows.holds(y) && piece.rows.holds(y + S::BEAT - 1) &&
            all_inner(pass.stencil, 1, y, S::BEAT)) {
#pragma unroll
            for (int row = 0; row < S::BEAT; row++)
                store_row<true>(y + row, made[row], evidence[row]);
        } else {
#pragma unroll 1
            for (int row = 0; row < S::BEAT; row++)
                if (piece.rows.holds(y + row))
                    store_row<false>(y + row, made[row], evidence[row]);
        }
    }

    __device__ __forceinline__ double part() const {
        double all = 0;
#pragma unroll
        for (int k = 0; k < S::PACKS; k++)
            if (masks[k])
                all = poisson_combine(pass.measure, all, parts[k]);
        return all;
    }
};

/* The whole work of a carrier. Returns the lane's part of the measure. */
template <class S>
__device__ __forceinline__ double carry(const poisson_pass &pass, typename S::Shared &shared,
                                        const Piece &piece, int carrier) {
    const bool loads = carrier == 0, stores = carrier == S::CARRIERS - 1;
    Loader<S> loader(pass, shared, piece);
    Storer<S> storer(pass, shared, piece);
#pragma unroll 1
    for (int beat = -S::AHEAD; beat < piece.beats; beat++) {
        if (beat >= 0) {
            __pipeline_wait_prior(S::AHEAD - 1);
            meet();
        }
        if (loads)
            loader.load_beat();
        if (stores)
            storer.store_beat(beat);
    }
    __pipeline_wait_prior(0);
    return storer.part();
}

#endif
