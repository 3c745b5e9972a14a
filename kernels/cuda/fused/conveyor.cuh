/* The pipeline's shared memory, and the warp that carries rows between it and global memory. */
#ifndef KERNELS_CUDA_FUSED_CONVEYOR_CUH
#define KERNELS_CUDA_FUSED_CONVEYOR_CUH

#include <cuda_pipeline.h>

#include "cuda/fused/registers.cuh"

/* A lane has COLUMNS columns, and a stage LEVELS sweeps. BEAT rows move between two barriers, and
 * AHEAD beats are loading at any time. */
template <class Variant, int COLUMNS_, int LEVELS_, int STAGES_, int BEAT_, int AHEAD_>
struct PipelineShape {
    using V = Variant;
    using Real = typename V::Real;
    static constexpr int COLUMNS = COLUMNS_, LEVELS = LEVELS_, STAGES = STAGES_;
    static constexpr int BEAT = BEAT_, AHEAD = AHEAD_;
    static constexpr int PACK = 16 / sizeof(Real), PACKS = COLUMNS / PACK;
    static constexpr int WIDTH = WARP * COLUMNS, STRETCH = WARP * PACK, DEPTH = STAGES * LEVELS;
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
    Range readable_columns, readable_rows;
};

/* What cannot be read is left as it is: no written point depends on it. */
template <class S>
struct Loader {
    using Real = typename S::Real;
    const poisson_pass &pass;
    typename S::Shared &shared;
    const Piece &piece;
    const int x = piece.x0 + int(threadIdx.x) * S::PACK;
    const unsigned readable = readable_packs();
    const int64_t start = poisson_offset(&pass.stencil.layout, x, piece.y0, 0);
    const Real *in = static_cast<const Real *>(pass.in) + start;
    const Real *source = static_cast<const Real *>(pass.source) + start;
    int y = piece.y0, in_slot = 0, source_slot = 0;

    __device__ __forceinline__ unsigned readable_packs() const {
        unsigned packs = 0;
#pragma unroll
        for (int k = 0; k < S::PACKS; k++)
            packs |= unsigned(piece.readable_columns.mask(x + k * S::STRETCH, S::PACK) != 0) << k;
        return computed_here(packs);
    }

    /* Each address is worked out once for all its copies: a lone warp issues few instructions. */
    __device__ __forceinline__ void load_rows(typename S::SharedRow *rows, const Real *&from,
                                              unsigned wanted_rows) {
        char *memory = dynamic_shared_memory();
        char *to =
            memory + computed_here(int(reinterpret_cast<char *>(&rows->stretch(0)) - memory));
#pragma unroll
        for (int row = 0; row < S::BEAT; row++) {
            const unsigned wanted = wanted_rows >> row & 1 ? readable : 0;
#pragma unroll
            for (int k = 0; k < S::PACKS; k++)
                if (wanted >> k & 1)
                    __pipeline_memcpy_async(to + (row * S::WIDTH + k * S::STRETCH) * sizeof(Real),
                                            from + k * S::STRETCH, sizeof(typename S::Pack));
            from = computed_here(line_of(from, pass.stencil.layout, 1));
        }
    }

    __device__ __forceinline__ void load_beat() {
        const unsigned wanted_rows = piece.readable_rows.mask(y, S::BEAT);
        load_rows(shared.in[in_slot], in, wanted_rows);
        load_rows(&shared.source[source_slot], source, wanted_rows);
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
    using Rows = typename S::SharedRow[S::BEAT];
    using Packs = Pack[S::BEAT];
    static constexpr int STRETCH = S::STRETCH;
    const poisson_pass &pass;
    typename S::Shared &shared;
    const Piece &piece;
    const int x = piece.x0 + int(threadIdx.x) * S::PACK;
    /* No pack is cut, no column needs scaling, and the measure is a sum if any. */
    const bool plain_columns =
        (piece.columns.lo | piece.columns.hi) % S::PACK == 0 &&
        all_inner(pass.stencil, 0, piece.columns.lo, piece.columns.hi - piece.columns.lo) &&
        pass.measure != POISSON_MEASURE_MAX_CHANGE;
    double part = 0;

    static __device__ __forceinline__ void take(Rows &rows, int k, Packs &packs) {
#pragma unroll
        for (int row = 0; row < S::BEAT; row++)
            packs[row] = rows[row].stretch(k);
    }

    __device__ __forceinline__ void to_raw_terms(Packs &evidence, const Packs &values) const {
#pragma unroll
        for (int row = 0; row < S::BEAT; row++)
#pragma unroll
            for (int j = 0; j < S::PACK; j++)
                if (!S::measures_defect(pass))
                    evidence[row][j] = values[row][j] - evidence[row][j];
    }

    /* With all loads first and no branch between, one warp keeps up with the stages. */
    __device__ __forceinline__ void store_plainly(Real *out, Rows &made, Rows &evidence) {
        Packs values[S::PACKS], terms[S::PACKS];
#pragma unroll
        for (int k = 0; k < S::PACKS; k++)
            take(made, k, values[k]);
        const bool measures = pass.measure != POISSON_MEASURE_NONE;
        if (measures)
#pragma unroll
            for (int k = 0; k < S::PACKS; k++)
                take(evidence, k, terms[k]);
#pragma unroll
        for (int row = 0; row < S::BEAT; row++)
#pragma unroll
            for (int k = 0; k < S::PACKS; k++)
                if (piece.columns.holds(x + k * STRETCH))
                    reinterpret_cast<Pack *>(line_of(out, pass.stencil.layout, row))[k * WARP] =
                        values[k][row];
        if (measures)
#pragma unroll
            for (int k = 0; k < S::PACKS; k++) {
                to_raw_terms(terms[k], values[k]);
                const double squares = dot_lines(terms[k], terms[k], {~0U, ~0U});
                part += piece.columns.holds(x + k * STRETCH) ? squares : 0;
            }
    }

    __device__ __forceinline__ void store_carefully(Real *out, int y, Rows &made, Rows &evidence) {
#pragma unroll
        for (int k = 0; k < S::PACKS; k++) {
            const Selection written = {piece.rows.mask(y, S::BEAT),
                                       piece.columns.mask(x + k * STRETCH, S::PACK)};
            Packs values, terms;
            take(made, k, values);
            take(evidence, k, terms);
            store_lines(out + k * STRETCH, pass.stencil.layout, values, written);
            if (pass.measure != POISSON_MEASURE_NONE) {
                to_raw_terms(terms, values);
                add_to_measure(pass, part, terms, written, x + k * STRETCH, y, 0);
            }
        }
    }

    /* Writes and measures what the last stage made in the beat before. */
    __device__ __forceinline__ void store_beat(int beat) {
        const int y = piece.y0 + (beat - S::STAGES) * S::BEAT - S::DEPTH;
        Real *out = static_cast<Real *>(pass.out) + poisson_offset(&pass.stencil.layout, x, y, 0);
        Rows &made = shared.handed[S::STAGES - 1][~beat & 1],
             &evidence = shared.evidence[~beat & 1];
        const unsigned written = piece.rows.mask(y, S::BEAT);
        if (plain_columns && written == (1U << S::BEAT) - 1 &&
            all_inner(pass.stencil, 1, y, S::BEAT))
            store_plainly(out, made, evidence);
        else if (written)
            store_carefully(out, y, made, evidence);
    }
};

/* The whole work of the carrier. Returns the lane's part of the measure. */
template <class S>
__device__ __forceinline__ double carry(const poisson_pass &pass, typename S::Shared &shared,
                                        const Piece &piece) {
    Loader<S> loader = {pass, shared, piece};
    Storer<S> storer = {pass, shared, piece};
#pragma unroll 1
    for (int beat = -S::AHEAD; beat < piece.beats; beat++) {
        if (beat >= 0) {
            __pipeline_wait_prior(S::AHEAD - 1);
            meet();
        }
        loader.load_beat();
        storer.store_beat(beat);
    }
    __pipeline_wait_prior(0);
    return storer.part;
}

#endif
