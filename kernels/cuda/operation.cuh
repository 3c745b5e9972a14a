/* Turns the body of an operation into a kernel. */
#ifndef KERNELS_CUDA_OPERATION_CUH
#define KERNELS_CUDA_OPERATION_CUH

#include <cooperative_groups.h>

#include "cuda/launch.cuh"
#include "cuda/state.cuh"
#include "operation.h"

#define DEFINE_BODY(name, ...)                                                                     \
    struct name##_body {                                                                           \
        using Args = struct name##_args;                                                           \
        static __device__ __forceinline__ void at(const Args *args, int x, int y, int z,           \
                                                  [[maybe_unused]] double *terms) {                \
            name##_point(__VA_ARGS__);                                                             \
        }                                                                                          \
    };

#define DEFINE_FOR_EACH(name, early)                                                               \
    DEFINE_BODY(name, args, x, y, z)                                                               \
    OPERATION_LINKAGE FOR_EACH_SIGNATURE(cuda_##name, name) {                                      \
        launch_for_each<name##_body, early>(backend, #name, box, *args);                           \
    }

#define DEFINE_REDUCTION(name, count, largest)                                                     \
    DEFINE_BODY(name, args, x, y, z, terms)                                                        \
    OPERATION_LINKAGE REDUCTION_SIGNATURE(cuda_##name, name) {                                     \
        launch_reduction<name##_body, count, (largest) ? 0 : (count)>(backend, #name, box, *args,  \
                                                                      results);                    \
    }

#define DEFINE_ROUNDS(name)                                                                        \
    struct name##_body {                                                                           \
        using Args = struct name##_args;                                                           \
        static __device__ __forceinline__ void at(const Args *args, int round, int item) {         \
            name##_point(args, round, item);                                                       \
        }                                                                                          \
    };                                                                                             \
    OPERATION_LINKAGE ROUNDS_SIGNATURE(cuda_##name, name) {                                        \
        launch_rounds<name##_body>(backend, #name, rounds, items, *args);                          \
    }

constexpr int OPERATION_THREADS = 256;
/* A barrier across the grid is quickest with few blocks, so each multiprocessor has one. */
constexpr int MOST_ROUND_THREADS = 1024;

/* A box cut into bricks. A block takes one at a time, and each thread `rows` of its points. */
struct Bricks {
    poisson_box box;
    dim3 threads;
    int rows;
    unsigned along_x, along_y, count;
};

inline Bricks cut_into_bricks(const poisson_device &device, poisson_box box) {
    const int points[3] = {box.hi[0] - box.lo[0], box.hi[1] - box.lo[1], box.hi[2] - box.lo[2]};
    const index3 block = block_for_points(points, 128);
    /* Several rows spread a thread's overhead, once there is work enough to fill the device. */
    const int rows = box_points(box) > int64_t(8192) * device.processors ? 4 : 1;
    const int brick[3] = {block.x, block.y * rows, block.z};
    const index3 bricks = box_points(box) ? blocks_over(box, brick) : index3{1, 1, 0};
    return {box,
            dim3(block.x, block.y, block.z),
            rows,
            unsigned(bricks.x),
            unsigned(bricks.y),
            unsigned(index3_count(bricks))};
}

template <class Visit>
__device__ __forceinline__ void visit_brick(const Bricks &bricks, unsigned brick, Visit visit) {
    const poisson_box &box = bricks.box;
    const unsigned line = brick / bricks.along_x, layer = line / bricks.along_y;
    const int x = box.lo[0] + int((brick - line * bricks.along_x) * blockDim.x + threadIdx.x);
    const int z = box.lo[2] + int(layer * blockDim.z + threadIdx.z);
    const int first_y =
        box.lo[1] + int((line - layer * bricks.along_y) * blockDim.y + threadIdx.y) * bricks.rows;
    if (x < box.hi[0] && z < box.hi[2])
#pragma unroll 1
        for (int y = first_y; y < min(first_y + bricks.rows, box.hi[1]); y++)
            visit(x, y, z);
}

/* The value, once the whole warp is here. Around deeply nested calls, code from ptxas 13.0 lets
 * idle lanes run ahead, and those overwrite the warp's uniform registers. It takes the warp for
 * joined and drops __syncwarp(), but keeps a shuffle whose mask it cannot know. */
__device__ __forceinline__ unsigned after_whole_warp(unsigned value) {
    const unsigned thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    const unsigned lanes = min(blockDim.x * blockDim.y * blockDim.z - thread / WARP * WARP, WARP);
    return __shfl_sync(ALL_LANES >> (WARP - lanes), value, 0);
}

template <class Body, bool EARLY>
__global__ void __launch_bounds__(OPERATION_THREADS)
    for_each_point(const __grid_constant__ Bricks bricks,
                   const __grid_constant__ typename Body::Args args) {
    if (!EARLY)
        await_earlier_kernels();
    visit_brick(bricks, blockIdx.x,
                [&](int x, int y, int z) { Body::at(&args, x, y, z, nullptr); });
    /* The next kernel takes this one's end for the end of all before it. */
    if (EARLY)
        await_earlier_kernels();
}

template <class Body>
__global__ void __launch_bounds__(MOST_ROUND_THREADS)
    in_rounds(int rounds, int items, const __grid_constant__ typename Body::Args args) {
    await_earlier_kernels();
#pragma unroll 1
    for (int round = 0; round < rounds; round++) {
        if (round > 0)
            cooperative_groups::this_grid().sync();
#pragma unroll 1
        for (int item = int(blockIdx.x * blockDim.x + threadIdx.x); item < items;
             item += int(gridDim.x * blockDim.x))
            Body::at(&args, round, item);
    }
}

/* Joins every thread's `terms`, and has the first thread write them `stride` apart. The first SUMS
 * of them are summed, and the others maximised. */
template <int COUNT, int SUMS>
__device__ __forceinline__ void reduce_block(const double (&terms)[COUNT], double *to, int stride) {
#pragma unroll
    for (int k = 0; k < COUNT; k++) {
        const double joined = poisson_block_reduce(
            k >= SUMS ? POISSON_MEASURE_MAX_CHANGE : POISSON_MEASURE_CHANGE, terms[k]);
        if ((threadIdx.x | threadIdx.y | threadIdx.z) == 0)
            to[k * stride] = joined;
        __syncthreads();
    }
}

/* Joins the `terms` of all threads of a one-dimensional grid into `results`. The block that ends
 * last joins the blocks' parts, always in the same order. */
template <int COUNT, int SUMS>
__device__ __forceinline__ void reduce_grid(double (&terms)[COUNT], Scratch *scratch,
                                            double *results) {
    const unsigned thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    reduce_block<COUNT, SUMS>(terms, &scratch->parts[0][blockIdx.x], MAX_REDUCTION_BLOCKS);
    bool last = false;
    if (thread == 0) {
        __threadfence();
        last = atomicInc(&scratch->blocks_done, gridDim.x - 1) == gridDim.x - 1;
        __threadfence();
    }
    if (!__syncthreads_or(last))
        return;
#pragma unroll
    for (int k = 0; k < COUNT; k++) {
        terms[k] = reduction_identity(k >= SUMS);
#pragma unroll 8
        for (unsigned i = thread; i < gridDim.x; i += blockDim.x * blockDim.y * blockDim.z)
            terms[k] = reduction_join(k >= SUMS, terms[k], __ldcg(&scratch->parts[k][i]));
    }
    reduce_block<COUNT, SUMS>(terms, results, 1);
}

template <class Body, int COUNT, int SUMS>
__global__ void __launch_bounds__(OPERATION_THREADS)
    reduce_points(const __grid_constant__ Bricks bricks,
                  const __grid_constant__ typename Body::Args args, Scratch *scratch,
                  double *results) {
    static_assert(COUNT <= MAX_REDUCTION_TERMS);
    await_earlier_kernels();
    double joined[COUNT];
    for (int k = 0; k < COUNT; k++)
        joined[k] = reduction_identity(k >= SUMS);
    for (unsigned brick = blockIdx.x; brick < bricks.count;
         brick = after_whole_warp(brick + gridDim.x))
        visit_brick(bricks, brick, [&](int x, int y, int z) {
            double terms[COUNT];
            for (int k = 0; k < COUNT; k++)
                terms[k] = reduction_identity(k >= SUMS);
            Body::at(&args, x, y, z, terms);
#pragma unroll
            for (int k = 0; k < COUNT; k++)
                joined[k] = reduction_join(k >= SUMS, joined[k], terms[k]);
        });
    reduce_grid<COUNT, SUMS>(joined, scratch, results);
}

/* The blocks of a kernel that the device holds at once, and that a reduction has room for. */
template <class Kernel>
unsigned resident_blocks(backend *base, Kernel kernel, int threads) {
    int each = 1;
    backend_check(base, "asking for a kernel's occupancy",
                  poisson_cuda_failure(
                      cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, kernel, threads, 0)));
    return unsigned(std::min(each * base->device.processors, MAX_REDUCTION_BLOCKS));
}

template <class Body, bool EARLY>
void launch_for_each(backend *base, const char *name, poisson_box box,
                     const typename Body::Args &args) {
    const Bricks bricks = cut_into_bricks(base->device, box);
    if (bricks.count > 0)
        backend_check(base, name,
                      launch(for_each_point<Body, EARLY>,
                             {dim3(bricks.count), bricks.threads, 0, base->stream}, bricks, args));
}

template <class Body>
void launch_rounds(backend *base, const char *name, int rounds, int items,
                   const typename Body::Args &args) {
    if (items == 0)
        return;
    const int64_t processors = base->device.processors;
    const int64_t threads = std::min<int64_t>(
        divide_up(items, processors * OPERATION_THREADS) * OPERATION_THREADS, MOST_ROUND_THREADS);
    const int64_t blocks = std::min(divide_up(items, threads), processors);
    backend_check(base, name,
                  launch(in_rounds<Body>,
                         {dim3(unsigned(blocks)), dim3(unsigned(threads)), 0, base->stream, true},
                         rounds, items, args));
}

template <class Body, int COUNT, int SUMS>
void launch_reduction(backend *base, const char *name, poisson_box box,
                      const typename Body::Args &args, double *results) {
    const auto kernel = reduce_points<Body, COUNT, SUMS>;
    const Bricks bricks = cut_into_bricks(base->device, box);
    const unsigned blocks =
        std::max(1U, std::min(bricks.count, resident_blocks(base, kernel, OPERATION_THREADS)));
    backend_check(base, name,
                  launch(kernel, {dim3(blocks), bricks.threads, 0, base->stream}, bricks, args,
                         cuda_backend(base).scratch, results));
}

#endif
