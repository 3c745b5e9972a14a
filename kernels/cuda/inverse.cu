#include "cuda/launch.cuh"
#include "operations/inverse.h"

constexpr int ROWS_PER_BLOCK = 4;
constexpr int BATCH = 12 * WARP; /* The columns whose loads are in flight together. */

/* One warp for each row. */
static __global__ void apply_inverse_kernel(const apply_inverse_args args) {
    await_earlier_kernels();
    const int row = blockIdx.x * ROWS_PER_BLOCK + threadIdx.y;
    if (row >= args.unknowns)
        return;
    double sum = 0;
    for (int batch = 0; batch < args.unknowns; batch += BATCH)
#pragma unroll
        for (int first = 0; first < BATCH; first += WARP) {
            const int column = batch + first + threadIdx.x;
            const int within = min(column, args.unknowns - 1); /* Loads need no branch. */
            const double term = args.inverse[row * args.unknowns + within] *
                                array_get(args.source, unknown_offset(&args.layout, within));
            sum += column == within ? term : 0;
        }
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        sum += __shfl_down_sync(ALL_LANES, sum, distance);
    if (threadIdx.x == 0)
        array_set(args.solution, unknown_offset(&args.layout, row), sum);
}

void cuda_apply_inverse(struct backend *backend, const struct apply_inverse_args *args) {
    const Launch shape = {dim3(unsigned(divide_up(args->unknowns, ROWS_PER_BLOCK))),
                          dim3(WARP, ROWS_PER_BLOCK), 0, backend->stream};
    backend_check(backend, "apply_inverse", launch(apply_inverse_kernel, shape, *args));
}
