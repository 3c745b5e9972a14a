/* A thread's patch of a 2D tile, held in registers with its coefficients for a whole pass.
 *
 * A warp's patches lie side by side and trade columns by shuffles. The warps of a block lie above
 * one another and trade rows through shared memory, with one barrier a sweep.
 */
#ifndef KERNELS_CUDA_FUSED_PATCH_CUH
#define KERNELS_CUDA_FUSED_PATCH_CUH

#include "cuda/fused/registers.cuh"

/* What a sweep leaves in place of the source. */
enum class Keep { source, defect, change };

/* Where registers would not suffice, the source of the first SHARED_LINES is in shared memory. */
template <class V, int COLUMNS, int ROWS, int SHARED_LINES = 0>
struct Patch {
    using Real = typename V::Real;
    using Math = Arithmetic<Real>;
    using Row = typename Math::Row;
    using Line = Run<Real, COLUMNS>;
    using TileEdges = Edges<Real, COLUMNS, 2>;

    static constexpr size_t BYTES_PER_WARP =
        TileEdges::BYTES_PER_WARP + SHARED_LINES * WARP * sizeof(Line);

    const poisson_pass &pass;
    const poisson_layout &layout;
    const Tiling &tiling;
    const int warp, x, y;
    const Range written_x, written_y;
    const TileEdges edges{dynamic_shared_memory(), warp};
    typename TileEdges::Piece *const shared_lines =
        reinterpret_cast<typename TileEdges::Piece *>(dynamic_shared_memory() +
                                                      blockDim.y * TileEdges::BYTES_PER_WARP +
                                                      warp * SHARED_LINES * WARP * sizeof(Line)) +
        threadIdx.x;
    Line u[ROWS], source[ROWS];
    /* A form keeps only those that it uses. */
    Row column[COLUMNS];
    Line step[ROWS], shift[ROWS], face_x[ROWS], face_y[ROWS + 1];
    Real east_face[ROWS];

    __device__ __forceinline__ Patch(const poisson_pass &pass, const Tiling &tiling)
        : Patch(pass, tiling, int(blockIdx.x % tiling.x.count), int(blockIdx.x / tiling.x.count)) {}

    __device__ __forceinline__ Patch(const poisson_pass &pass, const Tiling &tiling, int tile_x,
                                     int tile_y)
        : pass(pass), layout(pass.stencil.layout), tiling(tiling), warp(warp_number()),
          x(tiling.x.start(tile_x) + int(threadIdx.x) * COLUMNS),
          y(tiling.y.start(tile_y) + warp * ROWS), written_x(tiling.x.written(tile_x)),
          written_y(tiling.y.written(tile_y)) {}

    /* Zeros if `array` is absent, and wherever nothing can be read. */
    template <int COUNT>
    __device__ __forceinline__ void load(Line (&lines)[COUNT], const void *array) const {
        const bool wanted = array && tiling.x.readable.mask(x, COLUMNS);
        const unsigned rows = wanted ? tiling.y.readable.mask(y, COUNT) : 0;
        const Real *corner = static_cast<const Real *>(array) + poisson_offset(&layout, x, y, 0);
#pragma unroll
        for (int i = 0; i < COUNT; i++)
            lines[i] = load_run<Real, COLUMNS>(line_of(corner, layout, i), rows >> i & 1);
    }

    /* The Jacobi form's step is the same in every sweep, so it goes into the row and the source. */
    __device__ __forceinline__ Row row_at(int j, int across) const {
        Row row = row_or_zeros<Real>(pass, x + j, across);
        if (V::form == POISSON_FORM_JACOBI)
            row.along_x *= row.step;
        return row;
    }

    __device__ __forceinline__ void load_coefficients() {
        const poisson_stencil &stencil = pass.stencil;
        const bool at_rim = touches_rim(layout, 0, x, COLUMNS) || touches_rim(layout, 1, y, ROWS);
        load(source, pass.source_inside || at_rim ? pass.source : nullptr);
        if constexpr (V::form >= POISSON_FORM_SCALED)
            load(step, stencil.step);
        if constexpr (V::form == POISSON_FORM_VARIABLE) {
            load(shift, stencil.shift);
            load(face_x, stencil.face[0]);
            load(face_y, stencil.face[1]);
#pragma unroll
            for (int i = 0; i < ROWS; i++)
                east_face[i] = face_x[i].east();
        } else {
#pragma unroll
            for (int j = 0; j < COLUMNS; j++)
                column[j] = row_at(j, INNER_ACROSS);
        }
        if (V::form == POISSON_FORM_JACOBI && stencil.rows_differ && at_rim)
#pragma unroll
            for (int i = 0; i < ROWS; i++)
#pragma unroll
                for (int j = 0; j < COLUMNS; j++)
                    source[i][j] *=
                        Math::row(pass, poisson_row_kind(&layout, x + j, y + i, 0)).step;
#pragma unroll
        for (int i = 0; i < SHARED_LINES; i++)
            TileEdges::write(shared_lines, i, source[i], true);
    }

    __device__ __forceinline__ typename Math::Update
    update(int i, int j, const Row &row, Real weight, typename Math::Star star) const {
        if constexpr (V::form == POISSON_FORM_VARIABLE) {
            const typename Math::Star weights = {shift[i][j],
                                                 face_x[i][j],
                                                 j < COLUMNS - 1 ? face_x[i][(j + 1) % COLUMNS]
                                                                 : east_face[i],
                                                 face_y[i][j],
                                                 face_y[i + 1][j],
                                                 0,
                                                 0};
            return Math::update_variable(weights, 2, weighted_step<V>(step[i][j], weight), star,
                                         weighted_source<V>(source[i][j], weight));
        } else if constexpr (V::form == POISSON_FORM_SCALED) {
            return update_uniform<V>(row, weighted_step<V>(step[i][j], weight), star,
                                     weighted_source<V>(source[i][j], weight));
        } else {
            const Real whole_step =
                V::form == POISSON_FORM_JACOBI ? 1 : weighted_step<V>(row.step, weight);
            return update_uniform<V>(row, whole_step, star,
                                     weighted_source<V>(source[i][j], weight));
        }
    }

    /* The rows just below and above the patch. Turns alternate between two sets of edges. */
    __device__ __forceinline__ void trade_edges(const Line (&lines)[ROWS], int turn, Line &south,
                                                Line &north) const {
        edges.put(turn & 1, lines);
        block_barrier();
        south = edges.south(turn & 1);
        north = edges.north(turn & 1);
    }

    /* One sweep in place. With RIM, each point looks its row up and may lie beyond a side. */
    template <bool RIM>
    __device__ __forceinline__ void sweep(int turn, Real weight, Keep keep) {
        Line south, top;
        trade_edges(u, turn, south, top);
        const int y = RIM ? computed_here(this->y) : this->y;
#pragma unroll
        for (int i = 0; i < ROWS; i++) {
            const Line centre = u[i], north = i < ROWS - 1 ? u[(i + 1) % ROWS] : top;
            const Real west = centre.west(), east = centre.east();
            if (i < SHARED_LINES)
                source[i] = TileEdges::read(shared_lines, i);
            const bool moves = !RIM || unknowns(layout, 1).holds(y + i);
#pragma unroll
            for (int j = 0; j < COLUMNS; j++) {
                const Row row = RIM ? row_at(j, kind_across(layout, y + i, 0)) : column[j];
                const auto made = update(i, j, row, weight,
                                         star_in_plane(centre, j, west, east, south[j], north[j]));
                if (moves)
                    u[i][j] = made.value;
                if (keep != Keep::source)
                    source[i][j] = raw_term<V>(keep == Keep::defect, made, centre[j]);
            }
            south = centre;
        }
    }

    __device__ __forceinline__ bool has_rim_lines() const {
        return V::form != POISSON_FORM_VARIABLE && !all_inner(pass.stencil, 1, y, ROWS);
    }

    /* A long pass has more sweeps than weights, which are all alike. */
    __device__ __forceinline__ Real weight_of(int turn) const {
        return Math::weight(pass, turn % unsigned(POISSON_MAX_DEPTH));
    }

    /* The pass's sweeps with these numbers. */
    __device__ __forceinline__ void sweep_on(Range turns) {
        if (has_rim_lines()) {
#pragma unroll 1
            for (int turn = turns.lo; turn < turns.hi; turn++)
                sweep<true>(turn, weight_of(turn), Keep::source);
        } else {
#pragma unroll 1
            for (int turn = turns.lo; turn < turns.hi; turn++)
                sweep<false>(turn, weight_of(turn), Keep::source);
        }
    }

    /* A sweep that leaves its defects or its changes in place of the source. */
    __device__ __forceinline__ void sweep_last(int turn, Real weight, bool keep_defect) {
        const Keep keep = keep_defect ? Keep::defect : Keep::change;
        if (has_rim_lines())
            sweep<true>(turn, weight, keep);
        else
            sweep<false>(turn, weight, keep);
    }

    /* The points that this tile writes. */
    __device__ __forceinline__ Selection written() const {
        return {written_y.mask(y, ROWS), written_x.mask(x, COLUMNS)};
    }

    __device__ __forceinline__ void store() const {
        store_lines(static_cast<Real *>(pass.out) + poisson_offset(&layout, x, y, 0), layout, u,
                    written());
    }
};

#endif
