/* One sweep u += step (b - A u), for which a block copies its points and their halo into shared
 * memory. It loads the same bytes as `per_entry`, and adds a barrier. */
#include <cstdio>

#include "cuda/arithmetic.cuh"
#include "cuda/launch.cuh"

namespace {

template <class V>
__global__ void __launch_bounds__(1024) tiled(const __grid_constant__ poisson_pass pass) {
    using Real = typename V::Real;
    using Math = Arithmetic<Real>;
    extern __shared__ double tile_memory[];
    await_earlier_kernels();
    if (*pass.stop)
        return;

    const poisson_layout &layout = pass.stencil.layout;
    const int block[3] = {int(blockIdx.x), int(blockIdx.y), int(blockIdx.z)};
    const int thread[3] = {int(threadIdx.x), int(threadIdx.y), int(threadIdx.z)};
    const int tile_stride[3] = {1, pass.block[0] + 2, (pass.block[0] + 2) * (pass.block[1] + 2)};
    Real *cell = reinterpret_cast<Real *>(tile_memory);
    int at[3] = {0, 0, 0};
    bool inside = true;
#pragma unroll
    for (int axis = 0; axis < V::dimensions; axis++) {
        at[axis] = pass.box.lo[axis] + block[axis] * pass.block[axis] + thread[axis];
        inside &= at[axis] < pass.box.hi[axis];
        cell += (thread[axis] + 1) * tile_stride[axis];
    }

    if (inside) {
        const Real *u =
            static_cast<const Real *>(pass.in) + poisson_offset(&layout, at[0], at[1], at[2]);
        /* The threads on the tile's faces bring the halo; the box may end inside the block. All
         * loads come before any store, so that they wait for memory together. */
        bool brings_low[3], brings_high[3];
        Real low[3], high[3];
        const Real centre = *u;
#pragma unroll
        for (int axis = 0; axis < V::dimensions; axis++) {
            brings_low[axis] = thread[axis] == 0;
            brings_high[axis] =
                thread[axis] == pass.block[axis] - 1 || at[axis] == pass.box.hi[axis] - 1;
            low[axis] = brings_low[axis] ? u[-layout.stride[axis]] : 0;
            high[axis] = brings_high[axis] ? u[layout.stride[axis]] : 0;
        }
        *cell = centre;
#pragma unroll
        for (int axis = 0; axis < V::dimensions; axis++) {
            if (brings_low[axis])
                cell[-tile_stride[axis]] = low[axis];
            if (brings_high[axis])
                cell[tile_stride[axis]] = high[axis];
        }
    }
    __syncthreads();

    double part = 0;
    if (inside)
        part =
            Math::finish_point(&pass, V::form, V::dimensions, at[0], at[1], at[2],
                               Math::gather(cell, V::dimensions, tile_stride[1], tile_stride[2]));
    poisson_publish(&pass, part);
}

PassKernel kernel_for(poisson_precision precision, poisson_form form, int dimensions) {
    return for_variant(precision, form, dimensions,
                       [](auto variant) -> PassKernel { return tiled<decltype(variant)>; });
}

size_t tile_bytes(const int block[3], poisson_precision precision, int dimensions) {
    return precision_bytes(precision) * (block[0] + 2) * (block[1] + 2) *
           (dimensions == 3 ? block[2] + 2 : 1);
}

bool query(const poisson_request *request, poisson_offer *offer) {
    const index3 block = block_for_points(request->points, WARP);
    const int best[3] = {block.x, block.y, block.z};
    if (!offer_block(request, best, offer))
        return false;
    const size_t bytes = tile_bytes(offer->block, request->precision, request->dimensions);
    if (bytes <= dynamic_shared_limit(request->device))
        return true;
    snprintf(offer->reason, sizeof offer->reason,
             "this block's tile needs %zu bytes of shared memory and the device has %zu; use a "
             "smaller or squarer block",
             bytes, dynamic_shared_limit(request->device));
    return false;
}

const char *create(const poisson_request *request, const poisson_offer *, void **) {
    return allow_shared(kernel_for(request->precision, request->form, request->dimensions),
                        request->device);
}

const char *relax(void *, const poisson_pass *pass, int64_t *partials) {
    const poisson_stencil &stencil = pass->stencil;
    const int dimensions = stencil.layout.dimensions;
    return launch_over_box(kernel_for(stencil.precision, stencil.form, dimensions), *pass,
                           tile_bytes(pass->block, stencil.precision, dimensions), partials);
}

} // namespace

extern "C" const poisson_strategy cuda_tiled = {
    .size = sizeof(poisson_strategy),
    .name = "tiled",
    .summary = "a shared-memory tile with its halo",
    .backend = POISSON_CUDA,
    .options = POISSON_USES_BLOCK,
    .query = query,
    .create = create,
    .relax = relax,
};
