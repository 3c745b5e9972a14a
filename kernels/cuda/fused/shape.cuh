/* The fused kernels as the planner sees them: each compiled instance with its shape. */
#ifndef KERNELS_CUDA_FUSED_SHAPE_CUH
#define KERNELS_CUDA_FUSED_SHAPE_CUH

#include "cuda/fused/cover.cuh"

/* Rounds need a grid barrier that is split into arriving and waiting. */
#define FIRST_CUDA_WITH_ROUNDS 12030

/* A tile is a warp wide, and as many warps high as the launch says. */
struct TileShape {
    int columns, rows;  /* Of a thread's patch. */
    int most_warps;     /* In a block. */
    int resident_warps; /* That a multiprocessor has registers for. */
    size_t shared_per_warp;

    Tiling tiling(const poisson_layout &layout, const poisson_box &box, int warps, int reach,
                  int alignment_y = 1) const {
        return {cover_axis(layout, box, 0, WARP * columns, reach, columns),
                cover_axis(layout, box, 1, warps * rows, reach, alignment_y)};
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
    void (*relax)(poisson_pass, Tiling, Cover layers);
};

/* Strips, cut across into pieces. The two outer strips are slower, and get more pieces. */
struct Strips {
    Cover x, outer, inner;

    __host__ __device__ int outer_blocks() const {
        return min(x.count, 2) * outer.count;
    }
    int blocks() const {
        return outer_blocks() + std::max(x.count - 2, 0) * inner.count;
    }
};

struct PipelineKernel {
    int width, alignment; /* Of a strip, in values. */
    int warps, depth;
    int lag; /* The rows that a piece streams beyond its own and its halo. */
    size_t shared_bytes;
    void (*relax)(poisson_pass, Strips); /* NULL if the form has none. */
};

constexpr int TILE_KERNELS = 2;

TileKernel find_tile_kernel(poisson_precision precision, poisson_form form, int number);
TransferKernels find_transfer_kernels();
PlaneKernel find_plane_kernel(poisson_precision precision, poisson_form form);
PipelineKernel find_pipeline_kernel(poisson_precision precision, poisson_form form);

#endif
