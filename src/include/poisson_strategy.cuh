/* What a CUDA strategy needs beyond <poisson_strategy.h>: the reduction of its measure. */
#ifndef POISSON_STRATEGY_CUH
#define POISSON_STRATEGY_CUH

#include <cuda_runtime.h>

#include "poisson_strategy.h"

/** Combines one value from each of the first `lanes` lanes of a warp. Lane 0 gets the result. */
static __device__ __forceinline__ double poisson_warp_reduce(poisson_measure measure, double value,
                                                             int lane, int lanes) {
    if (lanes == 32 && measure != POISSON_MEASURE_MAX_CHANGE) {
#pragma unroll
        for (int distance = 16; distance > 0; distance /= 2)
            value += __shfl_down_sync(~0U, value, distance);
        return value;
    }
#pragma unroll 1
    for (int distance = 16; distance > 0; distance /= 2) {
        const double other = __shfl_down_sync(~0U >> (32 - lanes), value, distance);
        if (lane + distance < lanes)
            value = poisson_combine(measure, value, other);
    }
    return value;
}

/** Combines one value from every thread of a block of any shape, in a fixed order. The first thread
 * gets the result. Put a barrier between two calls. */
static __device__ __forceinline__ double poisson_block_reduce(poisson_measure measure,
                                                              double value) {
    __shared__ double of_warp[32];
    const int thread = (int)(threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z));
    const int threads = (int)(blockDim.x * blockDim.y * blockDim.z);
    const int lane = thread & 31, warps = (threads + 31) >> 5;
    value = poisson_warp_reduce(measure, value, lane, min(32, threads - (thread - lane)));
    if (lane == 0)
        of_warp[thread >> 5] = value;
    __syncthreads();
    /* For a few warps, one thread ends sooner than more shuffles would. */
    if (thread == 0 && measure != POISSON_MEASURE_MAX_CHANGE) {
        value = 0;
#pragma unroll 8
        for (int warp = 0; warp < warps; warp++)
            value += of_warp[warp];
    } else if (thread == 0) {
        for (int warp = 1; warp < warps; warp++)
            value = poisson_combine(POISSON_MEASURE_MAX_CHANGE, value, of_warp[warp]);
    }
    return value;
}

/** Writes the block's part of the measure, if the pass has one: one part for each block of the
 * grid. Every thread of the block calls it once, with its own part (0 if it has none). */
static __device__ __forceinline__ void poisson_publish(const poisson_pass *pass, double part) {
    if (pass->measure == POISSON_MEASURE_NONE)
        return;
    part = poisson_block_reduce(pass->measure, part);
    if ((threadIdx.x | threadIdx.y | threadIdx.z) == 0)
        pass->partials[blockIdx.x + gridDim.x * (blockIdx.y + (size_t)gridDim.y * blockIdx.z)] =
            part;
}

/** A CUDA status as the table's entries return it. */
static inline const char *poisson_cuda_failure(cudaError_t status) {
    return status == cudaSuccess ? NULL : cudaGetErrorString(status);
}

#endif
