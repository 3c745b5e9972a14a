/* Combines the parts that a pass wrote, and decides on the device whether to stop. */
#include "cuda/launch.cuh"
#include "cuda/state.cuh"

namespace {

constexpr int THREADS = 256;
/* Up to here one block is quicker than a second launch. */
constexpr int64_t FEW_PARTS = 16 * THREADS;

/* This block's share of the parts, in its first thread. */
__device__ double combine_share(poisson_measure measure, const double *parts, int64_t count) {
    double value = 0;
#pragma unroll 4
    for (int64_t i = blockIdx.x * THREADS + threadIdx.x; i < count; i += gridDim.x * THREADS)
        value = poisson_combine(measure, value, parts[i]);
    return poisson_block_reduce(measure, value);
}

__global__ void combine(poisson_measure measure, const double *parts, int64_t count,
                        const int *stop, double *combined) {
    await_earlier_kernels();
    if (*stop)
        return;
    const double value = combine_share(measure, parts, count);
    if (threadIdx.x == 0)
        combined[blockIdx.x] = value;
}

__global__ void judge(poisson_measure measure, const double *parts, int64_t count, monitor *watch) {
    await_earlier_kernels();
    const monitor before = threadIdx.x == 0 ? *watch : monitor{};
    const double value = combine_share(measure, parts, count);
    if (threadIdx.x == 0 && !before.stop) {
        watch->measured = value;
        watch->passes = before.passes + 1;
        watch->stop = value <= before.threshold || !isfinite(value);
    }
}

/* Leaves few enough parts for one block. */
void condense(backend *base, poisson_measure measure, const int *stop, const double *&parts,
              int64_t &count) {
    if (count <= FEW_PARTS)
        return;
    double *fewer = cuda_backend(base).scratch->parts[0];
    const int blocks = int(std::min<int64_t>(divide_up(count, 4 * THREADS), FEW_PARTS / 2));
    backend_check(base, "reducing the norm",
                  launch(combine, {dim3(blocks), dim3(THREADS), 0, base->stream}, measure, parts,
                         count, stop, fewer));
    parts = fewer;
    count = blocks;
}

} // namespace

void cuda_judge(backend *base, poisson_measure measure, const double *partials, int64_t count,
                monitor *watch) {
    condense(base, measure, &watch->stop, partials, count);
    backend_check(
        base, "judging the norm",
        launch(judge, {dim3(1), dim3(THREADS), 0, base->stream}, measure, partials, count, watch));
}

void cuda_add_up(backend *base, const double *partials, int64_t count, double *sum) {
    condense(base, POISSON_MEASURE_CHANGE, base->never, partials, count);
    backend_check(base, "adding up",
                  launch(combine, {dim3(1), dim3(THREADS), 0, base->stream}, POISSON_MEASURE_CHANGE,
                         partials, count, base->never, sum));
}

const char *cuda_preload_monitor() {
    const char *failure = preload(combine);
    return failure ? failure : preload(judge);
}
