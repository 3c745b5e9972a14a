/* A CUDA strategy as a plugin: each thread walks up a short column, and keeps the two values that
 * it will need again in registers. `kernel.block` gives the threads along x and the column's
 * height.
 *
 *     nvcc -O3 -fmad=false -Xcompiler=-fPIC -shared \
 *         $(pkg-config --cflags poisson) columns.cu -o columns.so
 *     poisson verify --plugin columns.so
 *     poisson poisson.cfg --plugin columns.so --set kernel.strategy=columns
 */
#include <climits>
#include <cstdio>

#include <poisson_strategy.cuh>

namespace {

__host__ __device__ int cover(int points, int each) {
    return (points - 1) / each + 1;
}

int64_t count_blocks(const int points[3], const int block[3]) {
    return int64_t(cover(points[0], block[0])) * cover(points[1], block[1]) * points[2];
}

/* The library's point update takes values from wherever a strategy keeps them. It writes the new
 * value, and returns the point's part of the measure. */
__device__ double finish(const poisson_pass &pass, int x, int y, int z, poisson_star_f64 u) {
    return poisson_finish_point_f64(&pass, pass.stencil.form, pass.stencil.layout.dimensions, x, y,
                                    z, u);
}

__device__ double finish(const poisson_pass &pass, int x, int y, int z, poisson_star_f32 u) {
    return poisson_finish_point_f32(&pass, pass.stencil.form, pass.stencil.layout.dimensions, x, y,
                                    z, u);
}

template <class Real, class Star>
__device__ double sweep_column(const poisson_pass &pass, int x, int first, int end, int z) {
    const poisson_layout &layout = pass.stencil.layout;
    const int64_t row = layout.stride[1], plane = layout.dimensions == 3 ? layout.stride[2] : 0;
    const Real *u = static_cast<const Real *>(pass.in) + poisson_offset(&layout, x, first, z);
    Real south = u[-row], centre = u[0];
    double part = 0.0;
    for (int y = first; y < end; y++, u += row) {
        const Star star = {centre, u[-1], u[1], south, u[row], u[-plane], u[plane]};
        part = poisson_combine(pass.measure, part, finish(pass, x, y, z, star));
        south = centre;
        centre = star.north;
    }
    return part;
}

/* The grid is one line of blocks, because CUDA allows few along y and z. */
template <class Real, class Star>
__global__ void __launch_bounds__(1024) sweep(const __grid_constant__ poisson_pass pass) {
    /* Passes that were queued beyond the converged one must leave its field alone. */
    if (*pass.stop)
        return;
    const poisson_box &box = pass.box;
    const int across = cover(box.hi[0] - box.lo[0], pass.block[0]);
    const int along = cover(box.hi[1] - box.lo[1], pass.block[1]);
    const int x = box.lo[0] + blockIdx.x % across * pass.block[0] + threadIdx.x;
    const int y = box.lo[1] + blockIdx.x / across % along * pass.block[1];
    const int z = box.lo[2] + blockIdx.x / across / along;
    const int end = y + min(pass.block[1], box.hi[1] - y);
    /* Every thread of the block takes part in the reduction, also those beyond the box. */
    poisson_publish(&pass, x < box.hi[0] ? sweep_column<Real, Star>(pass, x, y, end, z) : 0.0);
}

/* Called for each level before anything is allocated: accept with an offer, or say why not. */
bool query(const poisson_request *request, poisson_offer *offer) {
    offer->block[0] = request->block[0] ? request->block[0] : 128;
    offer->block[1] = request->block[0] ? request->block[1] : 8;
    offer->block[2] = offer->depth = 1;
    offer->partials = count_blocks(request->points, offer->block);
    if (offer->block[0] <= request->device.max_threads && offer->partials <= INT_MAX)
        return true;
    snprintf(offer->reason, sizeof offer->reason,
             "the block cannot be launched over this grid; use one such as [128, 8]");
    return false;
}

/* The stream may be capturing a graph: launch on it, and neither allocate nor wait. */
const char *relax(void *, const poisson_pass *pass, int64_t *partials) {
    const int *lo = pass->box.lo, *hi = pass->box.hi;
    const int points[3] = {hi[0] - lo[0], hi[1] - lo[1], hi[2] - lo[2]};
    *partials = count_blocks(points, pass->block);
    const auto kernel = pass->stencil.precision == POISSON_FLOAT32
                            ? sweep<float, poisson_star_f32>
                            : sweep<double, poisson_star_f64>;
    kernel<<<unsigned(*partials), pass->block[0], 0, cudaStream_t(pass->stream)>>>(*pass);
    return poisson_cuda_failure(cudaGetLastError());
}

poisson_strategy make_table() {
    poisson_strategy table = {};
    table.size = sizeof table;
    table.name = "columns";
    table.summary = "each thread walks up a short column";
    table.backend = POISSON_CUDA;
    table.options = POISSON_USES_BLOCK;
    table.query = query;
    table.relax = relax;
    return table;
}

const poisson_strategy columns = make_table();

} // namespace

POISSON_PLUGIN(&columns);
