/* The fused kernels as the planner sees them: each compiled instance with its shape. */
#ifndef KERNELS_CUDA_FUSED_SHAPE_CUH
#define KERNELS_CUDA_FUSED_SHAPE_CUH

#include "cuda/fused/tiling.cuh"

/* The pipeline needs them. */
#define FIRST_CUDA_WITH_BULK_COPIES 12000
#define FIRST_CAPABILITY_WITH_BULK_COPIES 90
/* Towers also need its way to find a function of the driver. */
#define FIRST_CUDA_WITH_TOWERS 12050

/* A tile is a warp wide, and as many warps high as the launch says. */
struct TileShape {
    int columns, rows;  /* Of a thread's patch. */
    int most_warps;     /* In a block. */
    int resident_warps; /* That a multiprocessor has registers for. */
    size_t shared_per_warp;

    Tiling tiling(const poisson_layout &layout, const poisson_box &box, int warps, int reach,
                  int sector, int alignment_y = 1) const {
        return {tile_axis(layout, box, 0, WARP * columns, reach, {columns, sector}),
                tile_axis(layout, box, 1, warps * rows, reach, {alignment_y})};
    }
    Launch launch(int64_t blocks, int warps, void *stream, bool cooperative = false) const {
        return {dim3(unsigned(blocks)), dim3(WARP, warps), warps * shared_per_warp, stream,
                cooperative};
    }
};

struct TileKernel {
    TileShape shape;
    void (*relax)(poisson_pass, Tiling, int round);
};

/* Multigrid's passes. */
struct TransferKernels {
    TileShape shape;
    void (*descend)(poisson_pass, Tiling, poisson_transfer);
    void (*ascend)(poisson_pass, Tiling, poisson_transfer);
};

/* 3D: a tile marches through a layer of planes. */
struct PlaneKernel {
    TileShape shape;
    int depth;
    void (*relax)(poisson_pass, Tiling, AxisTiling layers);
};

/* The arrays that a tower loads; there is a face for each axis. */
enum { TOWER_IN, TOWER_SOURCE, TOWER_STEP, TOWER_SHIFT, TOWER_FACE, TOWER_ARRAYS = TOWER_FACE + 3 };

/* The rows that a tower loads start and end at multiples of so many bytes. */
constexpr int COPY_ALIGNMENT = 16;

struct PlaneBox {
    int width, height;
};

struct TowerKernel {
    dim3 threads;
    int depth;
    size_t shared_bytes;
    PlaneBox boxes[TOWER_ARRAYS]; /* What a load brings of a plane. The source's is the tile. */
    void (*relax)(poisson_pass, struct Towers); /* NULL if the form or the device has none. */
};

/* Strips, cut across so that all multiprocessors end together. A block takes one whole piece; or,
 * if pieces do not come out even, its share of the rows left over from all strips. */
struct Strips {
    AxisTiling x;
    int slow; /* The outer strips, if they are slower; or 0. */
    AxisTiling slow_pieces, whole;
    Range left_over;
    int64_t share;

    struct Job {
        int strip;
        Range rows;
    };

    __host__ __device__ int fast() const {
        return x.count - slow;
    }
    __host__ __device__ int64_t rows_left_over() const {
        return int64_t(fast()) * (left_over.hi - left_over.lo);
    }
    int64_t blocks() const {
        return slow * slow_pieces.count + fast() * whole.count + divide_up(rows_left_over(), share);
    }

    /* A block's jobs in turn, and then no rows. Neighbours in x run together, so that the cache
     * serves their overlap. */
    __device__ Job job(int block, int turn) const {
        if (block < slow * slow_pieces.count)
            return {block % slow * (x.count - 1),
                    turn ? Range{} : slow_pieces.written(block / slow)};
        block -= slow * slow_pieces.count;
        if (block < fast() * whole.count)
            return {slow / 2 + block % fast(), turn ? Range{} : whole.written(block / fast())};
        const int64_t from = (block - fast() * whole.count) * share;
        const int64_t to = min(from + share, rows_left_over());
        const int64_t height = left_over.hi - left_over.lo, strip = from / height + turn;
        return {slow / 2 + int(strip),
                {left_over.lo + int(max(from - strip * height, int64_t(0))),
                 left_over.lo + int(min(to - strip * height, height))}};
    }
};

struct PipelineKernel {
    int width, columns, alignment; /* Of a strip and of a lane, in values. */
    int warps, depth;
    int lag; /* The rows that a piece streams beyond its own and its halo. */
    size_t shared_bytes;
    void (*relax)(poisson_pass, Strips); /* NULL if the form has no such pipeline. */
};

/* Strips, cut across into cells of rows, each of which is sampled for its cost. */
struct Cells {
    static constexpr int MOST = 4096, LEAST_HEIGHT = 128;
    /* Of a row whose coefficients are not read, and what reading them adds. */
    static constexpr int REPEATING_COST = 16, EXTRA_COST = 4;

    AxisTiling x;
    Range readable_rows;
    int in_strip, height;

    __host__ __device__ int count() const {
        return x.count * in_strip;
    }
};

struct VariablePipelineKernel {
    int width, alignment, warps, depth, lag;
    size_t shared_bytes;
    void (*relax)(poisson_pass, Cells);

    /* There may be too many, if the box is very wide. */
    Cells cells(const poisson_layout &layout, const poisson_box &box, int sector) const {
        const AxisTiling x = tile_axis(layout, box, 0, width, depth, {alignment, sector});
        const int rows = box.hi[1] - box.lo[1];
        const int in_strip =
            std::max(std::min(Cells::MOST / x.count, rows / Cells::LEAST_HEIGHT), 1);
        return {x, readable(layout, 1), in_strip, int(divide_up(rows, in_strip))};
    }
};

constexpr int TILE_KERNELS = 2, PIPELINE_KERNELS = 5;

/* The passes that a kernel serves. */
struct KernelKind {
    poisson_precision precision;
    poisson_form form;
    bool weighs_source;
};

/* Calls `choose` with the kind's Variant. Sources are weighed in the forms from the damped one to
 * LAST, and any other gets no kernel. */
template <int DIMENSIONS, poisson_form LAST, class Choose>
auto for_kind(KernelKind kind, Choose choose) {
    return for_variant<DIMENSIONS>(kind.precision, kind.form, [&](auto variant) {
        using V = decltype(variant);
        if constexpr (V::form >= POISSON_FORM_DAMPED && V::form <= LAST)
            if (kind.weighs_source)
                return choose(WeighingSource<V>{});
        return kind.weighs_source ? decltype(choose(variant)){} : choose(variant);
    });
}

TileKernel find_tile_kernel(KernelKind kind, int number);
TransferKernels find_transfer_kernels();
PlaneKernel find_plane_kernel(KernelKind kind);
PipelineKernel find_pipeline_kernel(KernelKind kind, int number);
VariablePipelineKernel find_variable_pipeline_kernel(poisson_precision precision, bool shifted);

#endif
